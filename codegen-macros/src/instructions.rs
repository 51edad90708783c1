//! Opcodes: their meanings, their encodings, and the way back from an encoding.
//!
//! The tables by generation are byte strings of little-endian `u16`s. rustc reads such a string as one token, where
//! an array of thousands of expressions would take it seconds.

use std::collections::HashMap;

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};
use wavec_target_desc::instructions::{Instruction, InstructionSet};
use wavec_target_desc::processors::Tree;
use wavec_target_desc::signature::Slot;
use wavec_target_desc::{Files, Result};

use crate::expand::{array, camel, number, option, variant};

const ABSENT: u16 = u16::MAX;

pub fn generate(files: &Files, tree: &Tree) -> Result<TokenStream> {
    let set = InstructionSet::load(files, tree)?;
    let names: Vec<Ident> =
        set.instructions.iter().map(|it| format_ident!("{}", it.name)).collect();
    let count = names.len();
    let infos =
        array(set.instructions.iter().map(|instruction| info(tree, &set, &names, instruction)));
    let properties = set.properties.iter().enumerate().map(|(bit, property)| {
        let (name, doc, mask) = (format_ident!("{}", property.name), &property.doc, 1u128 << bit);
        quote!(#[doc = #doc] #[inline] pub const fn #name(&self) -> bool { self.properties & #mask != 0 })
    });
    let duals = set.instructions.iter().zip(&names).filter_map(|(instruction, name)| {
        let code = u32::from(instruction.dual?);
        Some(quote!(#code => Some(Opcode::#name)))
    });
    let matrices = set.instructions.iter().zip(&names);
    let passes =
        matrices.filter(|(it, _)| it.passes.iter().any(|&it| it != 0)).map(|(it, name)| {
            let passes = Literal::byte_string(&it.passes);
            quote!(Opcode::#name => #passes[generation])
        });
    let lacks = set.instructions.iter().zip(&names).flat_map(|(it, name)| lacks(it, name));
    let (encodings, decodings) = (encodings(tree, &set), decodings(tree, &set));

    Ok(quote! {
        /// The meaning of an instruction, whatever its number and spelling on a given processor.
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u16)]
        pub enum Opcode { #(#names),* }

        impl Opcode {
            pub const COUNT: usize = #count;

            pub(crate) fn from_dual_code(code: u32) -> Option<Opcode> {
                match code { #(#duals,)* _ => None }
            }

            pub(crate) fn passes(self, generation: usize) -> u8 {
                match self { #(#passes,)* _ => 0 }
            }

            #[inline]
            pub(crate) fn lacks(self, what: Lack, generation: usize) -> bool {
                match (self, what) { #(#lacks,)* _ => false }
            }
        }

        impl OpcodeInfo { #(#properties)* }

        const ABSENT: u16 = #ABSENT;
        static OPCODES: [Opcode; #count] = [#(Opcode::#names),*];
        static INFOS: [OpcodeInfo; #count] = #infos;
        #encodings
        #decodings
    })
}

/// A match arm for each thing that the instruction lacks on some generation.
fn lacks(instruction: &Instruction, name: &Ident) -> Vec<TokenStream> {
    let mut all = instruction.lacks.concat();
    all.sort_by_key(|&lack| lack as u8);
    all.dedup();
    let arm = |lack| {
        let flags: Vec<u8> = instruction.lacks.iter().map(|it| it.contains(&lack).into()).collect();
        let (lack, flags) = (variant(lack), Literal::byte_string(&flags));
        quote!((Opcode::#name, Lack::#lack) => #flags[generation] != 0)
    };
    all.into_iter().map(arm).collect()
}

fn info(
    tree: &Tree,
    set: &InstructionSet,
    names: &[Ident],
    instruction: &Instruction,
) -> TokenStream {
    let types = |slots: &[Option<Slot>]| {
        array(
            slots
                .iter()
                .map(|slot| camel(slot.map_or("none", |slot| slot.ty)))
                .map(|ty| quote!(OperandType::#ty)),
        )
    };
    let accepts = |slots: &[Option<Slot>]| {
        let variants =
            slots.iter().map(|slot| slot.map_or(camel("nothing"), |slot| variant(slot.accepts)));
        array(variants.map(|accepts| quote!(Accepts::#accepts)))
    };
    let Instruction { signature, properties, bytes, .. } = instruction;
    let (defs, srcs) = (types(&signature.defs), types(&signature.srcs));
    let (def_accepts, src_accepts) = (accepts(&signature.defs), accepts(&signature.srcs));
    let (unit, immediate) = (variant(instruction.unit), variant(instruction.immediate));
    let cost = camel(&set.costs[instruction.cost].name);
    let commuted =
        option(instruction.commuted.map(|index| &names[index]).map(|name| quote!(Opcode::#name)));
    let needs = option(
        instruction
            .needs
            .map(|index| camel(&tree.features[index].name))
            .map(|it| quote!(Feature::#it)),
    );
    let (tied, dual) = (option(signature.tied), option(instruction.dual));
    quote!(OpcodeInfo {
        unit: Unit::#unit, defs: #defs, srcs: #srcs, def_accepts: #def_accepts, src_accepts: #src_accepts,
        commuted: #commuted, tied: #tied, cost: CostClass::#cost, immediate: Immediate::#immediate, bytes: #bytes,
        dual: #dual, needs: #needs, properties: #properties,
    })
}

fn words(values: &[u16]) -> Literal {
    Literal::byte_string(&values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<u8>>())
}

/// For each generation and instruction: the format, the opcode and the spelling's index. Instruction i's own name
/// is spelling i. Each alias is a generation, an instruction and a spelling.
fn encodings(tree: &Tree, set: &InstructionSet) -> TokenStream {
    let mut spellings: Vec<&str> = set.instructions.iter().map(|it| it.name.as_str()).collect();
    let mut indices: HashMap<&str, u16> = spellings.iter().copied().zip(0..).collect();
    let mut intern = |text| {
        *indices.entry(text).or_insert_with(|| {
            spellings.push(text);
            spellings.len() as u16 - 1
        })
    };
    let (mut rows, mut aliases) = (Vec::new(), Vec::new());
    for generation in 0..tree.generations.len() {
        for (instruction, index) in set.instructions.iter().zip(0..) {
            let spelling = intern(&instruction.spellings[generation]);
            for alias in &instruction.aliases[generation] {
                aliases.extend([generation as u16, index, intern(alias)]);
            }
            let encoding = instruction.encodings[generation].as_ref();
            let (format, code) =
                encoding.map_or((ABSENT, ABSENT), |it| (it.format as u16, it.code));
            rows.extend([format, code, spelling]);
        }
    }
    let mut text = String::new();
    let mut bounds = vec![number(0)];
    for spelling in spellings {
        text += spelling;
        bounds.push(number(text.len() as u64));
    }
    let (row_bytes, rows, bound_count) = (2 * rows.len(), words(&rows), bounds.len());
    let (alias_bytes, aliases) = (2 * aliases.len(), words(&aliases));
    let formats = array(
        set.formats.iter().map(|format| camel(&format.name)).map(|name| quote!(Format::#name)),
    );
    quote! {
        static ENCODINGS: [u8; #row_bytes] = *#rows;
        static FORMAT_BY_INDEX: [Format; FORMATS] = #formats;
        static ALIASES: [u8; #alias_bytes] = *#aliases;
        const SPELLINGS: &str = #text;
        static SPELLING_BOUNDS: [u32; #bound_count] = [#(#bounds),*];
    }
}

/// For each generation and format, a run of `DECODINGS` with the instruction that each opcode stands for.
fn decodings(tree: &Tree, set: &InstructionSet) -> TokenStream {
    let mut table = Vec::new();
    let mut all_starts = Vec::new();
    for generation in 0..tree.generations.len() {
        let mut starts = Vec::new();
        for format in &set.formats {
            starts.push(table.len());
            let layout = format.layouts[generation].as_ref();
            table.resize(table.len() + layout.map_or(0, |it| 1 << it.opcode_width()), ABSENT);
        }
        for (instruction, index) in set.instructions.iter().zip(0..) {
            let Some(encoding) = &instruction.encodings[generation] else { continue };
            for (format, code) in
                [Some((encoding.format, encoding.code)), set.vop3().zip(encoding.vop3_code)]
                    .into_iter()
                    .flatten()
            {
                table[starts[format] + usize::from(code)] = index;
            }
        }
        all_starts.push(array(starts));
    }
    let (bytes, table) = (2 * table.len(), words(&table));
    quote! {
        static DECODINGS: [u8; #bytes] = *#table;
        static DECODING_STARTS: [[usize; FORMATS]; GENERATIONS] = [#(#all_starts),*];
    }
}
