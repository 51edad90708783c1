//! Intrinsics that are one instruction.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use wavec_target_desc::instructions::InstructionSet;
use wavec_target_desc::processors::Tree;
use wavec_target_desc::{Files, Result, intrinsics};

use crate::expand::{array, number};

pub fn generate(files: &Files, tree: &Tree) -> Result<TokenStream> {
    let set = InstructionSet::load(files, tree)?;
    let intrinsics = intrinsics::load(files, &set)?;
    let mut names = String::new();
    let rows = array(intrinsics.iter().map(|(name, instruction)| {
        let start = number(names.len() as u64);
        names += name;
        let (end, opcode) =
            (number(names.len() as u64), format_ident!("{}", set.instructions[*instruction].name));
        quote!(Intrinsic { start: #start, end: #end, opcode: Opcode::#opcode })
    }));
    let count = intrinsics.len();
    Ok(quote! {
        const NAMES: &str = #names;
        static INTRINSICS: [Intrinsic; #count] = #rows;
    })
}
