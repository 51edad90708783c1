//! Buffer descriptors and formats.

use proc_macro2::TokenStream;
use quote::quote;
use wavec_target_desc::buffers::{self, CachePolicy, Format};
use wavec_target_desc::formats::Bits;
use wavec_target_desc::processors::Tree;
use wavec_target_desc::{Files, Result};

use crate::expand::{array, camel, documented_enum, variant};

pub fn generate(files: &Files, tree: &Tree) -> Result<TokenStream> {
    let buffers = buffers::load(files, tree)?;
    let names = buffers.fields.iter().map(|field| (&field.name, &field.doc));
    let field = documented_enum("BufferField", "A field of a buffer descriptor.", names);
    let dwords = array(buffers.fields.iter().map(|field| field.dword));
    let bits = array(buffers.fields.iter().map(|field| {
        array(field.bits.iter().map(|Bits { low, width }| quote!(Bits::new(#low, #width))))
    }));
    let checks = buffers
        .range_checks
        .iter()
        .map(|checks| array(checks.iter().map(variant).map(|check| quote!(RangeCheck::#check))));
    let selects = array(buffers.selects.iter().map(|(name, code)| {
        let name = camel(name);
        quote!((#code, BufferSelect::#name))
    }));
    let [plain, scratch] =
        [&buffers.plain, &buffers.scratch].map(|rows| array(rows.iter().map(array)));
    let formats = buffers.formats.iter().map(|formats| {
        array(formats.iter().map(|Format { code, bits, kind }| {
            let (bits, kind) = (array(bits), camel(kind));
            quote!((#code, BufferFormat { bits: #bits, kind: NumberKind::#kind }))
        }))
    });
    let policies = array(buffers.cache_policies.iter().map(|policy| {
        let CachePolicy { glc, slc, dlc, scc, th, scope, volatile } = *policy;
        let flags = [quote!(GLC), quote!(SLC), quote!(DLC), quote!(SCC)]
            .into_iter()
            .zip([glc, slc, dlc, scc]);
        let flags = flags.filter_map(|(flag, bit)| bit.map(|bit| quote!((Flags::#flag, #bit))));
        let th = (0u8..)
            .zip(th.into_iter().flatten())
            .map(|(at, bit)| quote!((Flags::th(1 << #at), #bit)));
        let scope = (0u8..)
            .zip(scope.into_iter().flatten())
            .map(|(at, bit)| quote!((Flags::scope(1 << #at), #bit)));
        let bits = array(flags.chain(th).chain(scope));
        quote!(CachePolicy { bits: &#bits, volatile: #volatile })
    }));
    Ok(quote! {
        #field
        const FIELD_DWORDS: [usize; BufferField::ALL.len()] = #dwords;
        static FIELD_BITS: [[Bits; GENERATIONS]; BufferField::ALL.len()] = #bits;
        const SELECTS: &[(u8, BufferSelect)] = &#selects;
        static RANGE_CHECKS: [&[RangeCheck]; GENERATIONS] = [#(&#checks),*];
        static CACHE_POLICIES: [CachePolicy; GENERATIONS] = #policies;
        static PLAIN: [[u32; 4]; GENERATIONS] = #plain;
        static SCRATCH: [[u32; 4]; GENERATIONS] = #scratch;
        static FORMATS: [&[(u8, BufferFormat)]; GENERATIONS] = [#(&#formats),*];
    })
}
