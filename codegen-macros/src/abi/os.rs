//! The tables of each operating system, and of what holds under all of them.

use super::reports::note;
use super::{Place, bits, first};
use crate::expand::{array, camel, option};
use proc_macro2::TokenStream;
use quote::quote;
use wavec_target_desc::Spanned;
use wavec_target_desc::abi::{self, StoredAperture};

impl Place<'_> {
    fn rules(&self, rules: &[abi::InputRule]) -> TokenStream {
        array(rules.iter().map(|rule| {
            let (input, field) = (camel(rule.input.get_ref()), camel(rule.field.get_ref()));
            let (level, always) = (rule.level.unwrap_or(1), rule.always);
            let place = option(rule.register.map(|it| bits(&it, rule.bit, rule.width)));
            let (when, source) = (self.when(&rule.when), self.source(&rule.input));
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
        let (when, source) = (self.when(&argument.when), self.source(name));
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
        let (when, source) = (self.when(&rule.when), self.source(shared.1));
        let (shared, private) = (shared.0, private.0);
        quote!(ApertureRule { shared: #shared, private: #private, when: #when, source: #source })
    }

    fn scratch_base(&self, row: &Spanned<abi::ScratchBase>) -> TokenStream {
        let rule = row.get_ref();
        let (base, source) = match rule {
            abi::ScratchBase { input: Some(name), .. } => {
                let input = camel(name.get_ref());
                (quote!(Input(Input::#input)), self.source(name))
            }
            abi::ScratchBase { memory: Some(abi::BehindPointer { pointer, offset }), .. } => {
                let input = camel(pointer.get_ref());
                (quote!(Memory { pointer: Input::#input, offset: #offset }), self.source(pointer))
            }
            abi::ScratchBase { table: Some(table), wave_size, .. } => {
                let (offset, wave_size) = (table.get_ref(), option(*wave_size));
                (quote!(Table { offset: #offset, wave_size: #wave_size }), self.source(table))
            }
            abi::ScratchBase { symbols, .. } => {
                let symbols = symbols.as_ref().expect("loading checks that a rule has a way");
                let names = array(symbols.iter().map(Spanned::get_ref));
                (quote!(Symbols(#names)), self.source(&symbols[0]))
            }
        };
        let when = self.when(&rule.when);
        quote!(ScratchRule { base: ScratchBase::#base, when: #when, source: #source })
    }

    /// An OS without versions gets one, numbered 0.
    fn code_objects(os: &abi::Os) -> TokenStream {
        let spell = |version: u32,
                     abi: u8,
                     metadata: [u32; 2],
                     hidden: u32,
                     [dynamic, generic]: [bool; 2]| {
            let metadata = array(metadata);
            quote!(CodeObjectVersion {
                version: #version,
                abi_version: #abi,
                metadata_version: #metadata,
                hidden_bytes: #hidden,
                reports_dynamic_stack: #dynamic,
                has_generic_version: #generic,
            })
        };
        let stated = os.code_objects.iter().map(|row| {
            let (version, has) =
                (*row.version.get_ref(), [row.reports_dynamic_stack, row.has_generic_version]);
            spell(version, row.abi_version, row.metadata_version, row.hidden_bytes, has)
        });
        let only = os.code_objects.is_empty();
        array(stated.chain(only.then(|| spell(0, 0, [0; 2], os.kernel.hidden_bytes, [false; 2]))))
    }

    pub fn os(&self, os: &abi::Os) -> TokenStream {
        let abi::Os { elf, kernel, is_fallback, prefetched_lines, absolute_addresses, .. } = os;
        let loader_places_lds = os.loader_places_lds;
        let abi::Elf { os_abi, loads_shared_objects, exact_settings, .. } = elf;
        let (triple, note) = (os.triple.get_ref(), option(elf.metadata_note.as_ref().map(note)));
        let (roles, roles_source) =
            (self.named_roles(os.conventions.get_ref()), self.source(&os.conventions));
        let code_objects = Self::code_objects(os);
        let allows_unaligned_access = os.allows_unaligned_access;
        let trap_handler = option(os.trap_handler.as_ref().map(|handler| {
            let (queue_ptr, abort) = (first(handler.queue_ptr.get_ref()), &handler.abort);
            quote!(TrapHandler { queue_ptr: #queue_ptr, abort: #abort })
        }));
        let [kernarg, hidden] =
            [&kernel.kernarg_alignment, &kernel.hidden_alignment].map(Spanned::get_ref);
        let kernarg_source = self.source(&kernel.kernarg_alignment);
        let (user, follow) = (self.rules(&kernel.user_sgprs), kernel.inputs_follow_attributes);
        let header = array(kernel.header.iter().map(|abi::HeaderDword { intrinsic, offset }| {
            let (name, source) = (intrinsic.get_ref(), self.source(intrinsic));
            quote!(HeaderDword { intrinsic: #name, offset: #offset, source: #source })
        }));
        let shader_sgprs = array(os.shader.user_sgprs.iter().map(|rule| {
            let input = camel(rule.input.get_ref());
            let (when, source) = (self.when(&rule.when), self.source(&rule.input));
            quote!(ShaderInputRule { input: Input::#input, when: #when, source: #source })
        }));
        let enables_interpolation = os.shader.enables_interpolation;
        let table_pointers = array(os.table_pointer.iter().map(|rule| {
            let (low, high) = (first(rule.low.get_ref()), &rule.high);
            let (when, source) = (self.when(&rule.when), self.source(&rule.low));
            quote!(TablePointerRule { low: #low, high: #high, when: #when, source: #source })
        }));
        let scratch_bases = array(os.scratch_base.iter().map(|rule| self.scratch_base(rule)));
        let arguments = array(kernel.hidden_arguments.iter().map(|it| self.hidden_argument(it)));
        let apertures = array(os.apertures.iter().map(|rule| self.apertures(rule)));
        let descriptor =
            os.descriptor.as_ref().map_or(quote!(DescriptorLayout::NONE), |it| self.descriptor(it));
        let config = option(os.config.as_ref().map(|config| &config.section));
        let kernel_header = option(os.kernel_header.as_ref().map(|it| self.kernel_header(it)));
        let pipeline = option(os.pipeline.as_ref().map(|it| self.pipeline(it)));
        let reported = os.config.iter().flat_map(|config| &config.registers);
        let reported = reported.chain(os.pipeline.iter().flat_map(|it| &it.registers));
        let reported = array(reported.map(|row| self.reported(row)));
        quote!(Os {
            triple: #triple,
            is_fallback: #is_fallback,
            roles: (#roles, #roles_source),
            elf_os_abi: #os_abi,
            loads_shared_objects: #loads_shared_objects,
            exact_settings: #exact_settings,
            absolute_addresses: #absolute_addresses,
            loader_places_lds: #loader_places_lds,
            allows_unaligned_access: #allows_unaligned_access,
            trap_handler: #trap_handler,
            note: #note,
            code_objects: &#code_objects,
            code_alignment: CODE_ALIGNMENT,
            kernarg_alignment: #kernarg,
            kernarg_source: #kernarg_source,
            hidden_alignment: #hidden,
            prefetched_lines: #prefetched_lines,
            inputs_follow_attributes: #follow,
            user_sgprs: &#user,
            kernarg_header: &#header,
            hidden_arguments: &#arguments,
            shader_sgprs: &#shader_sgprs,
            enables_interpolation: #enables_interpolation,
            table_pointers: &#table_pointers,
            scratch_bases: &#scratch_bases,
            apertures: &#apertures,
            descriptor: #descriptor,
            config_section: #config,
            kernel_header: #kernel_header,
            pipeline: #pipeline,
            reported: &#reported,
        })
    }

    pub fn dispatch(&self, dispatch: &abi::Dispatch) -> TokenStream {
        let alignment = dispatch.code_alignment.get_ref();
        let [system, vgprs] = [&dispatch.system_sgprs, &dispatch.vgprs].map(|it| self.rules(it));
        let least = option(dispatch.least_initial_sgprs.as_ref().map(|least| {
            let (count, wave_size, when) = (least.count, least.wave_size, self.when(&least.when));
            quote!(LeastInitialSgprs { count: #count, wave_size: #wave_size, when: #when })
        }));
        let generic_bit = self.abis.elf.generic_version_bit;
        let target_note = note(&self.abis.elf.target_note);
        let flat = &dispatch.flat_scratch;
        let (address_bits, offset_shift) = (flat.address_bits.get_ref(), flat.offset_shift);
        let settings = array(self.abis.elf.settings.iter().map(|setting| {
            let [feature, supported] = [&setting.feature, &setting.supported].map(|it| camel(it.get_ref()));
            let (bit, flag) = (setting.bit, setting.flag);
            quote!(Setting { feature: Feature::#feature, supported: Feature::#supported, bit: #bit, flag: #flag })
        }));
        quote! {
            const GENERIC_VERSION_BIT: u8 = #generic_bit;
            pub const TARGET_NOTE: Note = #target_note;
            const CODE_ALIGNMENT: u32 = #alignment;
            static SETTINGS: &[Setting] = &#settings;
            static SYSTEM_SGPRS: &[InputRule] = &#system;
            static VGPR_INPUTS: &[InputRule] = &#vgprs;
            static LEAST_INITIAL_SGPRS: Option<LeastInitialSgprs> = #least;
            pub const FLAT_SCRATCH: FlatScratch =
                FlatScratch { address_bits: #address_bits, offset_shift: #offset_shift };
        }
    }
}
