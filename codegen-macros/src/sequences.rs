//! Intrinsics that are a piece of inline assembly.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use wavec_target_desc::instructions::InstructionSet;
use wavec_target_desc::processors::Tree;
use wavec_target_desc::sequences::{self, PLACEHOLDER, Sequence, Sequences};
use wavec_target_desc::{Files, Result};

use crate::expand::{array, option};

pub fn generate(files: &Files, tree: &Tree) -> Result<TokenStream> {
    let set = InstructionSet::load(files, tree)?;
    let Sequences { rows, texts } = sequences::load(files, tree, &set)?;
    let (row_count, text_count) = (rows.len(), texts.len());
    let rows = array(rows.iter().map(|row| {
        let Sequence { name, ty, constraints, instruction, operands, group } = row;
        let opcode = format_ident!("{}", set.instructions[*instruction].name);
        quote!(Row {
            name: #name, ty: #ty, constraints: #constraints,
            opcode: Opcode::#opcode, operands: #operands, group: #group,
        })
    }));
    let texts = array(texts.iter().map(|it| array(it.iter().map(|text| option(text.as_ref())))));
    Ok(quote! {
        const PLACEHOLDER: &str = #PLACEHOLDER;
        static ROWS: [Row; #row_count] = #rows;
        static TEXTS: [[Option<&str>; GENERATIONS]; #text_count] = #texts;
    })
}
