//! Features, limits and processors.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use wavec_target_desc::processors::Tree;
use wavec_target_desc::{Files, Result};

use crate::expand::{array, camel, documented_enum, number, option};

pub fn generate(_: &Files, tree: &Tree) -> Result<TokenStream> {
    let features = tree.features.iter().map(|feature| (&feature.name, &feature.doc));
    let features =
        documented_enum("Feature", "Something that a processor may have or lack.", features);
    let switches = tree.features.iter().filter_map(|feature| {
        let (llc, name) = (feature.llc.as_ref()?, camel(&feature.name));
        let needs = option(
            feature
                .needs
                .map(|needs| camel(&tree.features[needs].name))
                .map(|it| quote!(Feature::#it)),
        );
        Some(quote!(#llc => Some((Feature::#name, #needs))))
    });

    let limit_names: Vec<_> =
        tree.limits.iter().map(|limit| format_ident!("{}", limit.name)).collect();
    let limit_docs = tree.limits.iter().map(|limit| &limit.doc);
    let processors = array(tree.processors.iter().map(|processor| {
        let limits = array([0, 1].map(|wave| {
            let values = processor.capabilities.limits.iter().map(|values| values[wave]);
            quote!(Limits { #(#limit_names: #values),* })
        }));
        let (generation, features) = (number(processor.generation as u64), processor.capabilities.features);
        let generic_version = processor.generic_version;
        let (elf_machine, version) = (processor.elf_machine, array(processor.version));
        quote!(Processor { generation: #generation, elf_machine: #elf_machine, version: #version, generic_version: #generic_version, features: #features, limits: #limits })
    }));
    let switch_names = array(tree.features.iter().filter_map(|feature| feature.llc.as_ref()));
    let names = array(tree.processors.iter().map(|processor| &processor.name));
    let aliases = tree.processors.iter().enumerate().flat_map(|(index, processor)| {
        processor.aliases.iter().map(move |alias| quote!((#alias, #index)))
    });
    let (count, generations) = (tree.processors.len(), tree.generations.len());

    Ok(quote! {
        #features

        /// The feature that llc calls `name`, and the one without which it cannot be switched on.
        fn switchable_feature(name: &str) -> Option<(Feature, Option<Feature>)> {
            match name { #(#switches,)* _ => None }
        }

        const SWITCHABLE_FEATURES: &[&str] = &#switch_names;

        /// The numbers of a processor at one wave size.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct Limits { #(#[doc = #limit_docs] pub #limit_names: u32),* }

        pub(crate) const GENERATIONS: usize = #generations;
        static PROCESSORS: [Processor; #count] = #processors;
        static NAMES: [&str; #count] = #names;
        static ALIASES: &[(&str, usize)] = &[#(#aliases),*];
    })
}
