//! The ABI tables: inputs, calling conventions and operating systems.

use crate::expand::{array, camel, number, option};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use wavec_target_desc::abi::{self, Abis, MAX_CONDITIONS, Registers, StoredAperture};
use wavec_target_desc::processors::Tree;
use wavec_target_desc::{File, Files, Name, Result, Spanned};

pub fn generate(files: &Files, tree: &Tree) -> Result<TokenStream> {
    let abis = Abis::load(files, tree)?;
    let stated = abis.conventions.iter().map(|it| it.0).chain(abis.oses.iter().map(|it| it.0));
    let paths: Vec<&str> = stated.map(|file| file.path.as_str()).collect();
    let place = |file| Place { file, paths: &paths };

    let enums = enums(&abis);
    let callables = abis.conventions.iter().filter_map(|(file, convention)| {
        let (name, value) = (static_name(file.stem()), place(file).callable(convention)?);
        Some(quote!(static #name: Convention = #value;))
    });
    let roles = array(abis.conventions.iter().map(|(file, convention)| role(file, convention)));
    let oses = array(abis.oses.iter().map(|(file, os)| place(file).os(os)));
    let (file_count, role_count, os_count) = (paths.len(), abis.conventions.len(), abis.oses.len());
    Ok(quote! {
        const MAX_CONDITIONS: usize = #MAX_CONDITIONS;
        static FILES: [&str; #file_count] = [#(#paths),*];
        #enums
        #(#callables)*
        static ROLES: [Role; #role_count] = #roles;
        static OSES: [Os; #os_count] = #oses;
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
        ("DescriptorField", "A field of a kernel descriptor."),
        oses().flat_map(|os| &os.descriptor.fields).map(|field| (&field.name, Vec::new())),
        &[],
    );
    let relocations = listing(
        ("RelocationKind", "An ELF relocation."),
        oses().flat_map(|os| os.elf.relocations.iter()).map(|(name, it)| (name, vec![quote!(#it)])),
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

fn role(file: &File, convention: &abi::Convention) -> TokenStream {
    let abi::Convention { ieee_mode, max_workgroup_size, .. } = convention;
    let names = array(convention.names.iter().map(Spanned::get_ref));
    let (kind, calls) = match &convention.kernel {
        Some(entry) => (quote!(Kernel), static_name(entry.calls.get_ref())),
        None => (quote!(Callable), static_name(file.stem())),
    };
    quote!(Role {
        names: &#names,
        kind: RoleKind::#kind,
        convention: &#calls,
        ieee_mode: #ieee_mode,
        max_workgroup_size: #max_workgroup_size,
    })
}

fn first(registers: &Registers) -> TokenStream {
    let index = u16::from(registers.first);
    if registers.vector { quote!(Reg::vgpr(#index)) } else { quote!(Reg::sgpr(#index)) }
}

fn range(registers: &Registers) -> TokenStream {
    let (first, count) = (first(registers), registers.count);
    quote!(Registers { first: #first, count: #count })
}

fn bits(registers: &Registers, shift: u8, width: u8) -> TokenStream {
    let (reg, dwords) = (first(registers), number(registers.count));
    quote!(Place { reg: #reg, dwords: #dwords, shift: #shift, width: #width })
}

fn when(when: &abi::When) -> TokenStream {
    let stated = when.features().map(|(name, has)| {
        let feature = camel(name.get_ref());
        quote!(Some((Feature::#feature, #has)))
    });
    let features = array(stated.chain(std::iter::repeat(quote!(None))).take(MAX_CONDITIONS));
    let versions = when.code_objects.iter().map(|version| 1u32 << version.get_ref());
    let code_objects = versions.reduce(|a, b| a | b).unwrap_or(u32::MAX);
    quote!(When { features: #features, code_objects: #code_objects })
}

/// The file whose rows are being spelled.
struct Place<'a> {
    file: &'a File,
    paths: &'a [&'a str],
}

impl Place<'_> {
    fn source<T>(&self, row: &Spanned<T>) -> TokenStream {
        let file = self.paths.iter().take_while(|&&path| path != self.file.path).count() as u16;
        let line = self.file.error(row, "").line as u16;
        quote!(Source { file: #file, line: #line })
    }

    fn callable(&self, convention: &abi::Convention) -> Option<TokenStream> {
        let callable = convention.callable.as_ref()?;
        let sourced = |registers: &Spanned<Registers>| {
            let (range, source) = (range(registers.get_ref()), self.source(registers));
            quote!((#range, #source))
        };
        let [vectors, scalars, results] =
            [&callable.vector_arguments, &callable.scalar_arguments, &callable.results]
                .map(sourced);
        let [return_address, stack, frame, base, descriptor] = [
            &callable.return_address,
            &callable.stack_pointer,
            &callable.frame_pointer,
            &callable.base_pointer,
            &callable.scratch_descriptor,
        ]
        .map(|registers| first(registers.get_ref()));
        let (alignment, slot) = (callable.stack_alignment.get_ref(), callable.stack_slot.get_ref());
        let slot_source = self.source(&callable.stack_slot);
        let preserved = array(callable.preserved.iter().map(range));
        let reserved = array(callable.reserved.iter().map(range));
        let inputs = array(callable.inputs.iter().map(|row| {
            let (input, source) = (camel(row.input.get_ref()), self.source(&row.input));
            let place = bits(&row.register, row.bit, row.width);
            quote!(PlacedInput { input: Input::#input, place: #place, source: #source })
        }));
        let abi::UnknownCallee { vgprs, sgprs, stack: bytes } = callable.unknown_callee;
        Some(quote!(Convention {
            vector_arguments: #vectors,
            scalar_arguments: #scalars,
            results: #results,
            return_address: #return_address,
            stack_pointer: #stack,
            frame_pointer: #frame,
            base_pointer: #base,
            scratch_descriptor: #descriptor,
            stack_alignment: #alignment,
            stack_slot: (#slot, #slot_source),
            preserved: &#preserved,
            inputs: &#inputs,
            reserved: &#reserved,
            unknown_callee: UnknownCallee { vgprs: #vgprs, sgprs: #sgprs, stack: #bytes },
        }))
    }

    fn rules(&self, rules: &[abi::InputRule]) -> TokenStream {
        array(rules.iter().map(|rule| {
            let (input, field) = (camel(rule.input.get_ref()), camel(rule.field.get_ref()));
            let (level, always) = (rule.level.unwrap_or(1), rule.always);
            let place = option(rule.register.map(|it| bits(&it, rule.bit, rule.width)));
            let (when, source) = (when(&rule.when), self.source(&rule.input));
            quote!(InputRule {
                input: Input::#input,
                field: DescriptorField::#field,
                level: #level,
                always: #always,
                place: #place,
                when: #when,
                source: #source,
            })
        }))
    }

    fn hidden_argument(&self, argument: &abi::HiddenArgument) -> TokenStream {
        let abi::HiddenArgument { name, offset, size, .. } = argument;
        let (kind, unused) = (camel(name.get_ref()), option(argument.unused.as_ref()));
        let (when, source) = (when(&argument.when), self.source(name));
        quote!(HiddenArgument {
            kind: Hidden::#kind,
            offset: #offset,
            size: #size,
            unused: #unused,
            when: #when,
            source: #source,
        })
    }

    fn apertures(&self, rule: &abi::Apertures) -> TokenStream {
        let [shared, private] = [&rule.shared, &rule.private].map(|aperture| match aperture {
            StoredAperture::Queue(name) => {
                let field = camel(name.get_ref());
                (quote!(StoredAperture::Queue(QueueField::#field)), name)
            }
            StoredAperture::HiddenArgument(name) => {
                let kind = camel(name.get_ref());
                (quote!(StoredAperture::HiddenArgument(Hidden::#kind)), name)
            }
        });
        let (when, source) = (when(&rule.when), self.source(shared.1));
        let (shared, private) = (shared.0, private.0);
        quote!(ApertureRule { shared: #shared, private: #private, when: #when, source: #source })
    }

    fn os(&self, os: &abi::Os) -> TokenStream {
        let abi::Os { elf, kernel, .. } = os;
        let (triple, os_abi) = (os.triple.get_ref(), elf.os_abi);
        let abi::Note { owner, r#type: note_type } = &elf.metadata_note;
        let settings = array(elf.settings.iter().map(|abi::Setting { feature, supported, bit }| {
            let (feature, supported) = (camel(feature.get_ref()), camel(supported.get_ref()));
            quote!(Setting { feature: Feature::#feature, supported: Feature::#supported, bit: #bit })
        }));
        let code_objects = array(os.code_objects.iter().map(|row| {
            let abi::CodeObject { abi_version, hidden_bytes, reports_dynamic_stack, .. } = row;
            let (version, metadata_version) = (row.version.get_ref(), array(row.metadata_version));
            quote!(CodeObjectVersion {
                version: #version,
                abi_version: #abi_version,
                metadata_version: #metadata_version,
                hidden_bytes: #hidden_bytes,
                reports_dynamic_stack: #reports_dynamic_stack,
            })
        }));
        let [code, kernarg, hidden] =
            [&kernel.code_alignment, &kernel.kernarg_alignment, &kernel.hidden_alignment]
                .map(Spanned::get_ref);
        let prefetched_lines = kernel.prefetched_lines;
        let [user, system, vgprs] =
            [&kernel.user_sgprs, &kernel.system_sgprs, &kernel.vgprs].map(|it| self.rules(it));
        let least = option(kernel.least_initial_sgprs.as_ref().map(|least| {
            let (count, wave_size, when) = (least.count, least.wave_size, when(&least.when));
            quote!(LeastInitialSgprs { count: #count, wave_size: #wave_size, when: #when })
        }));
        let arguments = array(kernel.hidden_arguments.iter().map(|it| self.hidden_argument(it)));
        let apertures = array(os.apertures.iter().map(|rule| self.apertures(rule)));
        let descriptor = descriptor(&os.descriptor);
        quote!(Os {
            triple: #triple,
            elf_os_abi: #os_abi,
            note_owner: #owner,
            note_type: #note_type,
            code_objects: &#code_objects,
            code_alignment: #code,
            kernarg_alignment: #kernarg,
            hidden_alignment: #hidden,
            prefetched_lines: #prefetched_lines,
            settings: &#settings,
            user_sgprs: &#user,
            system_sgprs: &#system,
            vgprs: &#vgprs,
            least_initial_sgprs: #least,
            hidden_arguments: &#arguments,
            apertures: &#apertures,
            descriptor: #descriptor,
        })
    }
}

fn descriptor(descriptor: &abi::Descriptor) -> TokenStream {
    let fields = array(descriptor.fields.iter().map(|row| {
        let (name, bit, width) = (row.name.get_ref(), row.bit, row.width());
        let directive = option((!row.computed).then(|| row.directive.as_ref().unwrap_or(name)));
        let word = descriptor.words.iter().find(|word| Some(&word.0) == row.word.as_ref());
        let (field, word, when) = (camel(name), word.map_or(0, |word| word.1), when(&row.when));
        quote!(DescriptorRow {
            field: DescriptorField::#field,
            directive: #directive,
            word: #word,
            bit: #bit,
            width: #width,
            when: #when,
        })
    }));
    let abi::Descriptor { size, entry_offset, .. } = descriptor;
    let (alignment, unit) = (descriptor.alignment.get_ref(), descriptor.prefetch_unit.get_ref());
    quote!(DescriptorLayout {
        size: #size,
        alignment: #alignment,
        entry_offset: #entry_offset,
        prefetch_unit: #unit,
        fields: &#fields,
    })
}
