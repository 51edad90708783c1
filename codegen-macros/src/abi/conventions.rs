//! The tables of calling conventions.

use super::{Place, bits, first, range, static_name};
use crate::expand::{array, camel, option};
use proc_macro2::TokenStream;
use quote::quote;
use wavec_target_desc::{Name, Spanned, abi};

impl Place<'_> {
    /// One role for each stage of shaders, or else one for the file.
    pub fn roles(&self, convention: &abi::Convention) -> Vec<TokenStream> {
        let ieee_mode = convention.ieee_mode;
        let role = |name: &str, names: &[Name], size, kind, calls: &str, shader| {
            let (names, size) = (array(names.iter().map(Spanned::get_ref)), option(size));
            let (set, calls, shader) = (self.role_set([name]), static_name(calls), option(shader));
            quote!(Role {
                name: #name,
                names: &#names,
                kind: RoleKind::#kind,
                convention: &#calls,
                shader: #shader,
                ieee_mode: #ieee_mode,
                max_workgroup_size: #size,
                set: #set,
            })
        };
        let Some(shader) = &convention.shader else {
            let stem = self.file.stem();
            let (kind, calls) = match &convention.kernel {
                Some(entry) => (quote!(Kernel), entry.calls.get_ref().as_str()),
                None => (quote!(Callable), stem),
            };
            let size = convention.max_workgroup_size;
            return vec![role(stem, &convention.names, size, kind, calls, None)];
        };
        let stages = shader.stages.iter().map(|(name, stage)| {
            let (size, calls) = (stage.max_workgroup_size, shader.calls.get_ref());
            let rules = Some(self.shader(shader, stage));
            role(name.get_ref(), &stage.names, size, quote!(Shader), calls, rules)
        });
        stages.collect()
    }

    fn shader(&self, shader: &abi::Shader, stage: &abi::Stage) -> TokenStream {
        let [scalar_arguments, vector_arguments, scalar_results, vector_results] = [
            &shader.scalar_arguments,
            &shader.vector_arguments,
            &shader.scalar_results,
            &shader.vector_results,
        ]
        .map(|registers| self.sourced(registers));
        let wave_offset = array(shader.wave_offset.iter().map(|row| {
            let rule = row.get_ref();
            let reg = option(rule.register.as_ref().map(|register| first(register.get_ref())));
            let (when, source) = (self.when(&rule.when), self.source(row));
            quote!(WaveOffsetRule { reg: #reg, when: #when, source: #source })
        }));
        let pixel_inputs = option(stage.pixel_inputs.as_ref().map(|it| self.pixel_inputs(it)));
        let float_bits = array(&shader.vector_float_bits);
        quote!(&ShaderConvention {
            scalar_arguments: #scalar_arguments,
            vector_arguments: #vector_arguments,
            scalar_results: #scalar_results,
            vector_results: #vector_results,
            vector_float_bits: &#float_bits,
            wave_offset: &#wave_offset,
            pixel_inputs: #pixel_inputs,
        })
    }

    fn pixel_inputs(&self, inputs: &abi::PixelInputs) -> TokenStream {
        let bit = |name: &Name| {
            1u32 << inputs.names.iter().take_while(|&known| known != name.get_ref()).count()
        };
        let required = array(inputs.required.iter().map(|rule| {
            let any = rule.any.iter().fold(0, |bits, name| bits | bit(name));
            let with = rule.with.as_ref().map_or(0, bit);
            quote!(RequiredInputs { any: #any, with: #with })
        }));
        let (attribute, names) = (inputs.attribute.get_ref(), array(&inputs.names));
        let (vgprs, forced) = (inputs.vgprs.get_ref()[0], self.source(&inputs.vgprs));
        let sizes = array(inputs.vgprs.get_ref());
        let source = self.source(&inputs.attribute);
        quote!(PixelInputRules {
            attribute: #attribute,
            names: &#names,
            vgprs: &#sizes,
            required: &#required,
            forced_vgprs: (#vgprs, #forced),
            source: #source,
        })
    }

    pub fn callable(&self, convention: &abi::Convention) -> Option<TokenStream> {
        let callable = convention.callable.as_ref()?;
        let frame =
            [&callable.scratch_descriptor, &callable.return_address, &callable.stack_pointer];
        let frame_sources = array(frame.map(|row| self.source(row)));
        let [vectors, scalars, results] =
            [&callable.vector_arguments, &callable.scalar_arguments, &callable.results]
                .map(|it| self.sourced(it));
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
        let abi::Callable {
            booleans_on_stack,
            inreg_overflows_to_stack,
            byval_by_address,
            exports_own_lds,
            first_preserved_agpr,
            ..
        } = callable;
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
            frame_sources: #frame_sources,
            stack_alignment: #alignment,
            stack_slot: (#slot, #slot_source),
            booleans_on_stack: #booleans_on_stack,
            inreg_overflows_to_stack: #inreg_overflows_to_stack,
            byval_by_address: #byval_by_address,
            exports_own_lds: #exports_own_lds,
            preserved: &#preserved,
            first_preserved_agpr: #first_preserved_agpr,
            inputs: &#inputs,
            reserved: &#reserved,
            unknown_callee: UnknownCallee { vgprs: #vgprs, sgprs: #sgprs, stack: #bytes },
        }))
    }
}
