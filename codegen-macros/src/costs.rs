//! The cycle model.

use proc_macro2::TokenStream;
use quote::quote;
use wavec_target_desc::costs::{self, Cycles};
use wavec_target_desc::processors::Tree;
use wavec_target_desc::{Files, Result};

use crate::expand::{array, documented_enum};

pub fn generate(files: &Files, tree: &Tree) -> Result<TokenStream> {
    let classes = costs::load(files, tree)?;
    let variants = classes.iter().map(|class| (&class.name, &class.doc));
    let class = documented_enum(
        "CostClass",
        "Instructions that cost the same in the cycle model.",
        variants,
    );
    let costs = array(classes.iter().map(|class| {
        array(
            class
                .cycles
                .iter()
                .map(|Cycles { issue, latency }| quote!(Cost { issue: #issue, latency: #latency })),
        )
    }));
    Ok(quote! {
        #class
        static COSTS: [[Cost; GENERATIONS]; CostClass::ALL.len()] = #costs;
    })
}
