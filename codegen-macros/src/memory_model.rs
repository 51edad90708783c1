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

fn rule(Rule { load, store, waits, invalidate }: &Rule) -> TokenStream {
    let [load, store] = [load, store].map(|bits| flags(bits));
    let invalidate = invalidate.iter().map(|name| format_ident!("{name}"));
    quote!(CacheRule { load: #load, store: #store, waits: #waits, invalidate: &[#(Opcode::#invalidate),*] })
}

fn flags(bits: &[CacheBit]) -> TokenStream {
    let names = bits.iter().map(|bit| format_ident!("{}", format!("{bit:?}").to_uppercase()));
    quote!(&[#(Flags::#names),*])
}
