//! Special registers and inline constants.

use proc_macro2::TokenStream;
use quote::quote;
use wavec_target_desc::processors::Tree;
use wavec_target_desc::registers::{self, InlineFloat, Register, Registers};
use wavec_target_desc::{Files, Result};

use crate::expand::{array, camel, option, upper};

/// In the maps between numbers and codes: no such register.
const ABSENT: u8 = u8::MAX;

pub fn generate(files: &Files, tree: &Tree) -> Result<TokenStream> {
    let registers = registers::load(files, tree)?;
    let constants =
        registers.special.iter().map(|Register { name, doc, number, dwords, .. }| {
            let (whole, high, number) =
                (upper(name), upper(&format!("{name}_hi")), u16::from(*number));
            let high = (*dwords == 2).then(|| quote!(pub const #high: Reg = Reg(#number + 1);));
            quote!(#[doc = #doc] pub const #whole: Reg = Reg(#number); #high)
        });
    let special = registers.special.iter().map(|Register { name, number, dwords, any_width, read_only, .. }| {
        let (first, name) = (u16::from(*number), if *read_only { format!("src_{name}") } else { name.clone() });
        let last = first + u16::from(*dwords) - 1;
        let numbers = if first == last { quote!(#first) } else { quote!(#first..=#last) };
        quote!(#numbers => Some(SpecialRegister {
            name: #name, first: Reg(#first), dwords: #dwords, any_width: #any_width, read_only: #read_only,
        }))
    });
    let codes = registers.codes.iter().map(|(name, code)| {
        let name = upper(name);
        quote!(pub const #name: u16 = #code;)
    });
    let floats = array(registers.floats.iter().map(|InlineFloat { code, bf16, f16, f32, f64, needs, .. }| {
        let f64 = u64::from(f64[0]) << 32 | u64::from(f64[1]);
        let needs = option(needs.as_ref().map(|name| camel(name.get_ref())).map(|name| quote!(Feature::#name)));
        quote!(InlineFloat { code: #code, bf16: #bf16, f16: #f16, f32: #f32, f64: #f64, needs: #needs })
    }));
    let texts = registers.floats.iter().map(|InlineFloat { code, text, text64, .. }| {
        let text64 = text64.as_ref().unwrap_or(text);
        quote!(#code => Some([#text, #text64]))
    });
    let (float_count, sgprs) =
        (registers.floats.len(), u16::from(registers.sgprs.iter().copied().max().unwrap_or(0)));
    let (to_code, from_code): (Vec<_>, Vec<_>) =
        (0..tree.generations.len()).map(|it| code_maps(&registers, it)).unzip();

    Ok(quote! {
        impl Reg {
            /// The most SGPRs that any processor has. Special registers are numbered from here on.
            pub const SGPR_END: u16 = #sgprs;
            #(#constants)*

            /// The special register that this is, or is a part of.
            pub fn special(self) -> Option<SpecialRegister> {
                match self.0 { #(#special,)* _ => None }
            }
        }

        /// Source codes that are not registers.
        pub(crate) mod code { #(#codes)* }

        pub(crate) static INLINE_FLOATS: [InlineFloat; #float_count] = #floats;

        /// An inline float's spelling in single and in double precision.
        pub(crate) fn inline_float_text(code: u8) -> Option<[&'static str; 2]> {
            match code { #(#texts,)* _ => None }
        }

        const ABSENT: u8 = #ABSENT;
        static NUMBER_TO_CODE: [[u8; 256]; GENERATIONS] = [#(#to_code),*];
        static CODE_TO_NUMBER: [[u8; 256]; GENERATIONS] = [#(#from_code),*];
    })
}

fn code_maps(registers: &Registers, generation: usize) -> (TokenStream, TokenStream) {
    let (mut to_code, mut from_code) = ([ABSENT; 256], [ABSENT; 256]);
    let special = registers
        .special
        .iter()
        .filter_map(|it| Some((it.number, it.codes[generation]?, it.present[generation])));
    for (number, code, dwords) in special.chain([(0, 0, registers.sgprs[generation])]) {
        for part in 0..dwords {
            to_code[usize::from(number + part)] = code + part;
            from_code[usize::from(code + part)] = number + part;
        }
    }
    (array(to_code), array(from_code))
}
