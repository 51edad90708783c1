//! The cache rules of the memory model.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use wavec_target_desc::instructions::InstructionSet;
use wavec_target_desc::memory_model::{self, CacheBit, Rule};
use wavec_target_desc::processors::Tree;
use wavec_target_desc::{Files, Result};

use crate::expand::array;

pub fn generate(files: &Files, tree: &Tree) -> Result<TokenStream> {
    let set = InstructionSet::load(files, tree)?;
    let names: Vec<String> = set.instructions.iter().map(|row| row.name.clone()).collect();
    let kinds = memory_model::load(files, tree, &names)?;
    let count = kinds.len();
    let rules = array(kinds.iter().map(|rules| array(rules.iter().map(rule))));
    Ok(quote!(static RULES: [[CacheRule; GENERATIONS]; #count] = #rules;))
}

fn rule(rule: &Rule) -> TokenStream {
    let Rule { load, store, atomic, write_back, waits, invalidate, maintenance } = rule;
    let [load, store, atomic, maintenance] = [load, store, atomic, maintenance].map(|it| flags(it));
    let [write_back, invalidate] = [write_back, invalidate].map(|names| {
        let names = names.iter().map(|name| format_ident!("{name}"));
        quote!(&[#(Opcode::#names),*])
    });
    quote!(CacheRule {
        load: #load, store: #store, atomic: #atomic, maintenance: #maintenance,
        write_back: #write_back, waits: #waits, invalidate: #invalidate,
    })
}

fn flags(bits: &[CacheBit]) -> TokenStream {
    let bits = bits.iter().map(|bit| match bit {
        CacheBit::Scope(code) => quote!(Flags::scope(#code)),
        CacheBit::Th(code) => quote!(Flags::th(#code)),
        _ => {
            let name = format_ident!("{}", format!("{bit:?}").to_uppercase());
            quote!(Flags::#name)
        }
    });
    quote!(Flags::NONE #(.union(#bits))*)
}
