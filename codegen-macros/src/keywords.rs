//! The words that assembly has for numbers and flags.

use proc_macro2::TokenStream;
use quote::quote;
use wavec_target_desc::keywords::{self, Keywords};
use wavec_target_desc::processors::Tree;
use wavec_target_desc::{Files, Result};

use crate::controls::enum_of;
use crate::expand::{array, camel, number, upper, variant};

pub fn generate(files: &Files, tree: &Tree) -> Result<TokenStream> {
    let Keywords { cache_flags, temporal_hints, lists } = keywords::load(files, tree)?;
    let keywords =
        enum_of("Keywords", "The words for one place in assembly.", &lists, |it| &it.doc);
    let words = lists.iter().map(|(name, list)| {
        let rows = array(list.codes.iter().map(|(word, codes)| {
            let codes = array(codes.iter().map(|code| number(code.map_or(-1, i32::from))));
            let word = word.get_ref();
            quote!((#word, #codes))
        }));
        let name = camel(name.get_ref());
        quote!(Keywords::#name => &#rows)
    });
    let flags = cache_flags.iter().map(|(name, spellings)| {
        let flag = upper(name.get_ref());
        let changed = spellings.iter().enumerate().filter(|it| it.1 != name.get_ref());
        let changed =
            changed.map(|(generation, text)| quote!((Flags::#flag, #generation) => #text));
        let key = name.get_ref();
        quote!(#(#changed,)* (Flags::#flag, _) => #key)
    });
    let hints = array(temporal_hints.iter().map(|(name, hint)| {
        let (name, access, code) = (name.get_ref(), variant(hint.access), hint.code);
        let scopes = array(hint.scopes.unwrap_or([0, u8::MAX]));
        quote!(TemporalHint { name: #name, access: Access::#access, code: #code, scopes: #scopes })
    }));
    Ok(quote! {
        #keywords
        const TEMPORAL_HINTS: &[TemporalHint] = &#hints;

        /// Each word with its number on each generation, or -1.
        fn words(list: Keywords) -> &'static [(&'static str, [i32; GENERATIONS])] {
            match list { #(#words),* }
        }

        #[inline]
        fn cache_flag_spelling(flag: Flags, generation: usize) -> &'static str {
            match (flag, generation) { #(#flags,)* _ => "" }
        }
    })
}
