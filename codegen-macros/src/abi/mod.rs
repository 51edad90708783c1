//! The ABI tables: inputs, calling conventions and operating systems.

mod conventions;
mod os;
mod reports;

use crate::expand::{array, camel, number, option};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use wavec_target_desc::abi::{self, Abis, MAX_CONDITIONS, Registers};
use wavec_target_desc::processors::Tree;
use wavec_target_desc::{File, Files, Name, Result, Spanned};

pub fn generate(files: &Files, tree: &Tree) -> Result<TokenStream> {
    let abis = Abis::load(files, tree)?;
    let stated = abis.conventions.iter().map(|it| it.0).chain(abis.oses.iter().map(|it| it.0));
    let controls = files.get("controls.toml")?;
    let paths: Vec<&str> =
        stated.chain([abis.dispatch.0, controls]).flat_map(File::layer_names).collect();
    let place = |file| Place { file, paths: &paths, abis: &abis, tree };

    let enums = enums(&abis);
    let callables = abis.conventions.iter().filter_map(|(file, convention)| {
        let (name, value) = (static_name(file.stem()), place(file).callable(convention)?);
        Some(quote!(static #name: Convention = #value;))
    });
    let roles = array(abis.conventions.iter().flat_map(|(file, it)| place(file).roles(it)));
    let oses = array(abis.oses.iter().map(|(file, os)| place(file).os(os)));
    let dispatch = place(abis.dispatch.0).dispatch(&abis.dispatch.1);
    let program = place(abis.program.0).program(&abis.program.1);
    let rows = crate::controls::load(files, tree)?.aperture_rows;
    let (segments, generations) = (rows.0.len(), tree.generations.len());
    let aperture = |row: &Option<Name>| option(row.as_ref().map(|it| place(controls).source(it)));
    let apertures = array(rows.iter().map(|(_, rows)| array(rows.iter().map(aperture))));
    let (file_count, role_count, os_count) = (paths.len(), abis.roles.len(), abis.oses.len());
    Ok(quote! {
        const MAX_CONDITIONS: usize = #MAX_CONDITIONS;
        static FILES: [&str; #file_count] = [#(#paths),*];
        #enums
        #(#callables)*
        static ROLES: [Role; #role_count] = #roles;
        static OSES: [Os; #os_count] = #oses;
        static APERTURE_ROWS: [[Option<Source>; #generations]; #segments] = #apertures;
        #dispatch
        #program
    })
}

/// An enum of the distinct `names`, and a method for each list of values, one value a name.
fn listing<'a>(
    (name, doc): (&str, &str),
    rows: impl Iterator<Item = (&'a Name, Vec<TokenStream>)>,
    methods: &[TokenStream],
) -> TokenStream {
    let mut distinct: Vec<(&Name, Vec<TokenStream>)> = Vec::new();
    for row in rows {
        if distinct.iter().all(|seen| seen.0 != row.0) {
            distinct.push(row);
        }
    }
    let names: Vec<_> = distinct.iter().map(|row| row.0.get_ref()).collect();
    let variants: Vec<_> = names.iter().map(|name| camel(name)).collect();
    let methods = methods.iter().enumerate().map(|(index, signature)| {
        let values = distinct.iter().map(|row| &row.1[index]);
        quote!(#signature { match self { #(Self::#variants => #values),* } })
    });
    let (name, count) = (format_ident!("{name}"), names.len());
    quote! {
        #[doc = #doc]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum #name { #(#variants),* }

        impl #name {
            pub const ALL: [Self; #count] = [#(Self::#variants),*];

            /// Its name in the description.
            pub fn name(self) -> &'static str { match self { #(Self::#variants => #names),* } }

            #(#methods)*
        }
    }
}

fn enums(abis: &Abis) -> TokenStream {
    let oses = || abis.oses.iter().map(|it| &it.1);
    let inputs = listing(
        ("Input", "What a function may find in its registers on entry, beside its arguments."),
        abis.inputs.iter().map(|(name, abi::Input { dwords, intrinsic, unused })| {
            (name, vec![quote!(#dwords), option(intrinsic.as_ref()), option(unused.as_ref())])
        }),
        &[
            quote!(pub fn dwords(self) -> u8),
            quote!(#[doc = "The intrinsic that reads it."] pub fn intrinsic(self) -> Option<&'static str>),
            quote!(#[doc = "The attribute of a function that does without it."] pub fn unused(self) -> Option<&'static str>),
        ],
    );
    let hidden = listing(
        ("Hidden", "A kernel argument that the runtime supplies."),
        oses().flat_map(|os| &os.kernel.hidden_arguments).map(|argument| {
            let kind = format!("hidden_{}", argument.name);
            (&argument.name, vec![quote!(#kind)])
        }),
        &[quote!(#[doc = "Its name in the metadata."] pub fn value_kind(self) -> &'static str)],
    );
    let descriptor = listing(
        ("DescriptorField", "What a driver may be told of a kernel or a shader."),
        (oses().flat_map(|os| &os.descriptor).flat_map(|it| &it.fields).map(|field| &field.name))
            .chain(abis.program.1.fields.iter().map(|field| &field.0))
            .map(|name| (name, Vec::new())),
        &[],
    );
    let relocations = listing(
        ("RelocationKind", "An ELF relocation."),
        abis.elf.relocations.iter().map(|(name, it)| (name, vec![quote!(#it)])),
        &[quote!(pub fn number(self) -> u32)],
    );
    let record = |(name, doc), record: fn(&abi::Os) -> &abi::Record| {
        let fields = oses().flat_map(|os| record(os).fields.iter());
        let rows = fields.map(|(name, abi::RecordField { offset, size })| {
            (name, vec![quote!(#offset), quote!(#size)])
        });
        let methods = [quote!(pub fn offset(self) -> u32), quote!(pub fn size(self) -> u32)];
        let fields = listing((name, doc), rows, &methods);
        let size = oses().map(|os| record(os).size).max().unwrap_or(0);
        let name = format_ident!("{name}");
        quote!(#fields impl #name { #[doc = "The bytes of the whole."] pub const SIZE: u32 = #size; })
    };
    let packet = record(("PacketField", "A field of a dispatch packet."), |os| &os.dispatch_packet);
    let queue = record(("QueueField", "A field of a queue."), |os| &os.queue);
    quote!(#inputs #hidden #descriptor #relocations #packet #queue)
}

fn static_name(stem: &str) -> proc_macro2::Ident {
    format_ident!("CONVENTION_{}", stem.to_uppercase().replace(|c: char| !c.is_alphanumeric(), "_"))
}

fn first(registers: &Registers) -> TokenStream {
    let index = u16::from(registers.first);
    match registers {
        Registers { vector: true, .. } => quote!(Reg::vgpr(#index)),
        Registers { trap: true, .. } => quote!(Reg::TTMP.offset(#index)),
        _ => quote!(Reg::sgpr(#index)),
    }
}

fn range(registers: &Registers) -> TokenStream {
    let (first, count) = (first(registers), registers.count);
    quote!(Registers { first: #first, count: #count })
}

fn bits(registers: &Registers, shift: u8, width: u8) -> TokenStream {
    let (reg, dwords) = (first(registers), number(registers.count));
    quote!(Place { reg: #reg, dwords: #dwords, shift: #shift, width: #width })
}

/// The file whose rows are being spelled.
struct Place<'a> {
    file: &'a File,
    paths: &'a [&'a str],
    abis: &'a Abis<'a>,
    tree: &'a Tree,
}

impl Place<'_> {
    fn source<T>(&self, row: &Spanned<T>) -> TokenStream {
        let (layer, line) = self.file.place(row.span());
        let (file, line) =
            (self.paths.iter().take_while(|&&path| path != layer).count() as u16, line as u16);
        quote!(Source { file: #file, line: #line })
    }

    fn sourced(&self, registers: &Spanned<Registers>) -> TokenStream {
        let (range, source) = (range(registers.get_ref()), self.source(registers));
        quote!((#range, #source))
    }

    fn role_set<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> TokenStream {
        let index = |name| self.abis.roles.iter().take_while(|&role| role != name).count();
        let bits = names.into_iter().fold(0u32, |bits, name| bits | 1 << index(name));
        quote!(Roles(#bits))
    }

    fn named_roles(&self, names: &[Name]) -> TokenStream {
        self.role_set(names.iter().map(|name| name.get_ref().as_str()))
    }

    fn when(&self, when: &abi::When) -> TokenStream {
        let stated = when.features().map(|(name, has)| {
            let feature = camel(name.get_ref());
            quote!(Some((Feature::#feature, #has)))
        });
        let features = array(stated.chain(std::iter::repeat(quote!(None))).take(MAX_CONDITIONS));
        let versions = when.code_objects.iter().map(|version| 1u32 << version.get_ref());
        let code_objects = versions.reduce(|a, b| a | b).unwrap_or(u32::MAX);
        let roles = match when.conventions.is_empty() {
            true => quote!(Roles(u32::MAX)),
            false => self.named_roles(&when.conventions),
        };
        let all = &self.tree.generations;
        let generations = all.iter().rev().fold(0u32, |bits, generation| {
            let inherits = |from: &Name| {
                generation.lineage.iter().any(|&ancestor| all[ancestor].name == *from.get_ref())
            };
            bits << 1 | u32::from(when.from.as_ref().is_none_or(inherits))
        });
        let wave_size = option(when.wave_size);
        quote!(When {
            features: #features,
            code_objects: #code_objects,
            roles: #roles,
            generations: #generations,
            wave_size: #wave_size,
        })
    }
}
