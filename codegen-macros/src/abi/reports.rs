//! The tables that say how a driver learns of each kernel and shader.

use super::Place;
use crate::expand::{array, camel, option, upper};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use wavec_target_desc::{Name, abi};

pub fn note(abi::Note { owner, r#type }: &abi::Note) -> TokenStream {
    quote!(Note { owner: #owner, kind: #r#type })
}

fn field(name: &Name) -> TokenStream {
    let name = camel(name.get_ref());
    quote!(DescriptorField::#name)
}

fn layout(name: &Name) -> Ident {
    upper(&format!("layout_{name}"))
}

impl Place<'_> {
    pub fn program(&self, program: &abi::Program) -> TokenStream {
        let layouts = program.layouts.iter().map(|(name, rows)| {
            let (name, count) = (layout(name), rows.len());
            let rows = array(rows.iter().map(|row| {
                let (field, bit, width) = (field(&row.field), row.bit, row.width.unwrap_or(1));
                let (unit, when) = (row.unit.map_or(1, u32::from), self.when(&row.when));
                quote!(LayoutRow { field: #field, bit: #bit, width: #width, unit: #unit, when: #when })
            }));
            quote!(static #name: [LayoutRow; #count] = #rows;)
        });
        quote!(#(#layouts)*)
    }

    pub fn reported(&self, row: &abi::Reported) -> TokenStream {
        let registers = self.abis.program.1.registers.iter().filter(|it| it.1.layout == row.layout);
        let registers = array(registers.map(|(name, register)| {
            let (name, address) = (name.get_ref(), register.address);
            let roles = self.named_roles(&register.conventions);
            quote!((#roles, #name, #address))
        }));
        let (rows, only) = (layout(&row.layout), array(row.only.iter().map(field)));
        let when = self.when(&row.when);
        quote!(Reported { registers: &#registers, rows: &#rows, only: &#only, when: #when })
    }

    pub fn kernel_header(&self, header: &abi::KernelHeader) -> TokenStream {
        let abi::KernelHeader { size, symbol_type, .. } = header;
        let layouts = array(header.layouts.iter().map(|(name, word)| {
            let rows = layout(name);
            quote!((#word, &#rows))
        }));
        let fields = array(header.fields.iter().map(|row| {
            let abi::HeaderField { word, bit, value, rare, .. } = row;
            let (directive, width) = (row.directive.get_ref(), row.width.unwrap_or(1));
            let field = option(row.field.as_ref().map(field));
            quote!(HeaderRow {
                directive: #directive,
                word: #word,
                bit: #bit,
                width: #width,
                field: #field,
                value: #value,
                is_rare: #rare,
            })
        }));
        let as_words = option(header.as_words.as_ref().map(|when| self.when(when)));
        quote!(&KernelHeader {
            as_words: #as_words,
            size: #size,
            symbol_type: #symbol_type,
            layouts: &#layouts,
            fields: &#fields,
        })
    }

    fn keys(&self, keys: &[abi::Key]) -> TokenStream {
        array(keys.iter().map(|row| {
            let (key, field, when) = (&row.key, field(&row.field), self.when(&row.when));
            let multiple = row.multiple.map_or(1, u32::from);
            let kind = match (row.flag, row.pixel_inputs) {
                (true, _) => quote!(Flag),
                (_, true) => quote!(PixelInputs),
                _ => quote!(Number { multiple: #multiple }),
            };
            quote!(Key { key: #key, field: #field, kind: KeyKind::#kind, when: #when })
        }))
    }

    pub fn pipeline(&self, pipeline: &abi::Pipeline) -> TokenStream {
        let stages = array(pipeline.stages.iter().map(|(name, stage)| {
            let abi::PipelineStage { key, entry_point, .. } = stage;
            let roles = self.role_set([name.get_ref().as_str()]);
            let pairs = array(stage.pairs.iter().map(|(name, key)| {
                let field = field(name);
                quote!((#key, #field))
            }));
            quote!(PipelineStage { roles: #roles, key: #key, entry_point: #entry_point, pairs: &#pairs })
        }));
        let [stage, function, named_stage, named_graphics] = [
            &pipeline.stage_keys,
            &pipeline.function_keys,
            &pipeline.named_stage_keys,
            &pipeline.named_graphics_keys,
        ]
        .map(|keys| self.keys(keys));
        let (functions, version) =
            (self.named_roles(&pipeline.functions), pipeline.named_from_version);
        let pairs_note = note(&pipeline.pairs_note);
        let functions_stage = pipeline
            .stages
            .iter()
            .position(|it| it.0 == pipeline.functions_stage)
            .expect("the description is checked");
        quote!(&Pipeline {
            stages: &#stages,
            stage_keys: &#stage,
            functions: #functions,
            functions_stage: #functions_stage,
            function_keys: &#function,
            named_from_version: #version,
            named_stage_keys: &#named_stage,
            named_graphics_keys: &#named_graphics,
            pairs_note: #pairs_note,
        })
    }

    pub fn descriptor(&self, descriptor: &abi::Descriptor) -> TokenStream {
        let fields = array(descriptor.fields.iter().map(|row| {
            let (name, bit, width) = (row.name.get_ref(), row.bit, row.width());
            let directive = option((!row.computed).then(|| row.directive.as_ref().unwrap_or(name)));
            let word = descriptor.words.iter().find(|word| Some(&word.0) == row.word.as_ref());
            let (field, word, when) =
                (camel(name), word.map_or(0, |word| word.1), self.when(&row.when));
            let (default, rare) = (row.default, row.rare);
            quote!(DescriptorRow {
                default: #default,
                is_rare: #rare,
                field: DescriptorField::#field,
                directive: #directive,
                word: #word,
                bit: #bit,
                width: #width,
                when: #when,
            })
        }));
        let abi::Descriptor { size, entry_offset, .. } = descriptor;
        let (alignment, unit) =
            (descriptor.alignment.get_ref(), descriptor.prefetch_unit.get_ref());
        quote!(DescriptorLayout {
            size: #size,
            alignment: #alignment,
            entry_offset: #entry_offset,
            prefetch_unit: #unit,
            fields: &#fields,
        })
    }
}
