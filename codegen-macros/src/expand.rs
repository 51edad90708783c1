//! What every macro does: load the description, report its mistakes, and spell its names and numbers as Rust.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};
use wavec_target_desc::processors::Tree;
use wavec_target_desc::{Files, Result, overlay};

pub type Generate = fn(&Files, &Tree) -> Result<TokenStream>;

pub fn expand(generate: Generate) -> std::result::Result<TokenStream, String> {
    overlay::with_configured(|files| generate(files, &Tree::load(files)?))
}

/// `flat_scratch` as `FlatScratch`.
pub fn camel(name: &str) -> Ident {
    let words = name.split('_').filter(|word| !word.is_empty());
    format_ident!("{}", words.map(|word| word[..1].to_uppercase() + &word[1..]).collect::<String>())
}

/// `flat_scratch` as `FLAT_SCRATCH`.
pub fn upper(name: &str) -> Ident {
    format_ident!("{}", name.to_uppercase())
}

/// The variant that has the same name as this one of the schema's.
pub fn variant(value: impl std::fmt::Debug) -> Ident {
    format_ident!("{}", format!("{value:?}"))
}

/// An integer that takes its type from where it stands.
pub fn number(value: impl Into<i128>) -> Literal {
    Literal::i128_unsuffixed(value.into())
}

pub fn option(value: Option<impl ToTokens>) -> TokenStream {
    value.map_or(quote!(None), |value| quote!(Some(#value)))
}

pub fn array(items: impl IntoIterator<Item: ToTokens>) -> TokenStream {
    let items = items.into_iter();
    quote!([#(#items),*])
}

/// A public enum with a variant for each name and explanation, and `ALL` and `name` to list them.
pub fn documented_enum<'a>(
    name: &str,
    doc: &str,
    variants: impl Iterator<Item = (&'a String, &'a String)>,
) -> TokenStream {
    let name = format_ident!("{name}");
    let (names, docs): (Vec<_>, Vec<_>) = variants.unzip();
    let variants: Vec<_> = names.iter().map(|name| camel(name)).collect();
    let count = variants.len();
    quote! {
        #[doc = #doc]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum #name { #(#[doc = #docs] #variants),* }

        impl #name {
            pub const ALL: [#name; #count] = [#(#name::#variants),*];

            /// Its name in the description.
            pub fn name(self) -> &'static str {
                match self { #(#name::#variants => #names),* }
            }

            /// What the description says of it.
            pub fn doc(self) -> &'static str {
                match self { #(#name::#variants => #docs),* }
            }
        }
    }
}
