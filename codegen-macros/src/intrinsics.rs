//! Intrinsics that are one instruction.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use wavec_target_desc::instructions::InstructionSet;
use wavec_target_desc::intrinsics::{Intrinsic, MAX_ARGUMENTS, Role};
use wavec_target_desc::processors::Tree;
use wavec_target_desc::{Files, Result, intrinsics};

use crate::expand::{array, camel, number};

pub fn generate(files: &Files, tree: &Tree) -> Result<TokenStream> {
    let set = InstructionSet::load(files, tree)?;
    let intrinsics = intrinsics::load(files, &set)?;
    let mut names = String::new();
    let rows = array(intrinsics.iter().map(|Intrinsic { name, instruction, roles }| {
        let start = number(names.len() as u64);
        names += name;
        let (end, opcode) =
            (number(names.len() as u64), format_ident!("{}", set.instructions[*instruction].name));
        let count = number(roles.len() as u64);
        let padded = roles.iter().copied().chain(std::iter::repeat(Role::Named("unused")));
        let roles = array(padded.take(MAX_ARGUMENTS).map(|role| match role {
            Role::Source(index) => quote!(Role::Source(#index)),
            Role::Named(name) => {
                let variant = camel(name);
                quote!(Role::#variant)
            }
        }));
        quote!(Row { start: #start, end: #end, opcode: Opcode::#opcode, roles: #roles, count: #count })
    }));
    let count = intrinsics.len();
    Ok(quote! {
        const NAMES: &str = #names;
        const MAX_ARGUMENTS: usize = #MAX_ARGUMENTS;
        static INTRINSICS: [Row; #count] = #rows;
    })
}
