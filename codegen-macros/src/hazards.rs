//! Hazards and their remedies.

use proc_macro2::TokenStream;
use quote::quote;
use wavec_target_desc::hazards::{self, Hazard, Remedy, Window};
use wavec_target_desc::processors::Tree;
use wavec_target_desc::{Files, Result};

use crate::controls;
use crate::expand::{array, camel, documented_enum, option, variant};

pub fn generate(files: &Files, tree: &Tree) -> Result<TokenStream> {
    let hazards = hazards::load(files, tree, &controls::load(files, tree)?)?;
    let variants = hazards.iter().map(|hazard| (&hazard.name, &hazard.doc));
    let kinds =
        documented_enum("Hazard", "A dependence that the hardware does not track.", variants);
    let rows = array(hazards.iter().map(|Hazard { llvm_follows, needs, wave_size, window, remedies, .. }| {
        let needs = option(needs.map(|index| camel(&tree.features[index].name)).map(|it| quote!(Feature::#it)));
        let (wave_size, llvm_follows) = (option(*wave_size), array(llvm_follows));
        let Window { valu, transcendental, valu_between_writes } = window;
        let remedies = array(remedies.iter().map(|it| option(it.as_ref().map(remedy))));
        quote!(Row {
            llvm_follows: #llvm_follows, needs: #needs, wave_size: #wave_size, remedies: #remedies,
            window: Window { valu: #valu, transcendental: #transcendental, valu_between_writes: #valu_between_writes },
        })
    }));
    Ok(quote! {
        #kinds
        static ROWS: [Row; Hazard::ALL.len()] = #rows;
    })
}

fn remedy(remedy: &Remedy) -> TokenStream {
    match remedy {
        Remedy::WaitStates(count) => quote!(Remedy::WaitStates(#count)),
        Remedy::ByPasses { xdl, other, double } => {
            let [xdl, other, double] = [xdl, other, double].map(array);
            quote!(Remedy::ByPasses { xdl: #xdl, other: #other, double: #double })
        }
        Remedy::Depctr(dependency) => {
            let dependency = camel(dependency);
            quote!(Remedy::Depctr(Dependency::#dependency))
        }
        Remedy::OtherDistance(dwords) => quote!(Remedy::OtherDistance(#dwords)),
        Remedy::Valu
        | Remedy::Salu
        | Remedy::StoreWait
        | Remedy::RewriteVcc
        | Remedy::SeparateRegisters => {
            let name = variant(remedy);
            quote!(Remedy::#name)
        }
    }
}
