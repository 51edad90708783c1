//! The layouts of instruction formats.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use proc_macro2::{Literal, TokenStream};
use quote::quote;
use wavec_target_desc::formats::{self, Bits, Layout};
use wavec_target_desc::processors::Tree;
use wavec_target_desc::{Files, Result};

use crate::expand::{array, camel, option};

pub fn generate(files: &Files, tree: &Tree) -> Result<TokenStream> {
    let formats = formats::load(files, tree)?;
    let all_layouts = formats.iter().flat_map(|format| format.layouts.iter().flatten());
    let fields: BTreeSet<&String> = all_layouts.flat_map(|layout| layout.fields.keys()).collect();
    let generations = 0..tree.generations.len();

    let layouts = array(generations.clone().map(|generation| {
        array(formats.iter().map(|format| {
            let layout = format.layouts[generation].clone().unwrap_or_default();
            let Layout { dwords, fixed, fixed_mask, offset_unit, no_base, no_address, offsets: [least, greatest], .. } = layout;
            let fixed = fixed | layout.filler;
            let vop3_base = layout.vop3_base.unwrap_or(0);
            let bits = fields.iter().flat_map(|field| {
                let Bits { low, width } = layout.fields.get(*field).copied().unwrap_or_default();
                [low, width]
            });
            let bits = Literal::byte_string(&bits.collect::<Vec<_>>());
            quote!(Layout {
                fixed: #fixed, fixed_mask: #fixed_mask, dwords: #dwords, vop3_base: #vop3_base,
                offsets: [#least, #greatest], offset_unit: #offset_unit, no_base: #no_base, no_address: #no_address, fields: *#bits,
            })
        }))
    }));
    let match_order = array(generations.map(|generation| {
        let mask = |format: &formats::Format| {
            format.unit.and(format.layouts[generation].as_ref()).map(|it| it.fixed_mask)
        };
        let mut order: Vec<_> = formats.iter().collect();
        order.sort_by_key(|format| Reverse(mask(format).map(u64::count_ones)));
        array(order.iter().map(|format| {
            option(mask(format).map(|_| camel(&format.name)).map(|it| quote!(Format::#it)))
        }))
    }));
    let format_names = formats.iter().map(|format| camel(&format.name));
    let field_names = fields.iter().map(|field| camel(field));
    let (format_count, field_count) = (formats.len(), fields.len());

    Ok(quote! {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Format { #(#format_names),* }
        pub(crate) const FORMATS: usize = #format_count;

        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Field { #(#field_names),* }
        const FIELDS: usize = #field_count;

        static LAYOUTS: [[Layout; FORMATS]; GENERATIONS] = #layouts;
        /// The formats that start an instruction, those with the most fixed bits first.
        static MATCH_ORDER: [[Option<Format>; FORMATS]; GENERATIONS] = #match_order;
    })
}
