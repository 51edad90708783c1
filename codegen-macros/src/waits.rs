//! Counters, the instructions that wait for them, and the immediates of the other waits.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use wavec_target_desc::instructions::InstructionSet;
use wavec_target_desc::processors::Tree;
use wavec_target_desc::waits::{self, WaitForm};
use wavec_target_desc::{Files, Result};

use crate::controls::{self, bits, constants, enum_of};
use crate::expand::array;

pub fn generate(files: &Files, tree: &Tree) -> Result<TokenStream> {
    let (controls, set) = (controls::load(files, tree)?, InstructionSet::load(files, tree)?);
    let waits = waits::load(files, tree, &controls, &set)?;
    let about = "A count of operations that are still in flight.";
    let counter = enum_of("Counter", about, &controls.counters, |doc| doc);
    let about = "A field of `s_waitcnt_depctr`.";
    let dependency = enum_of("Dependency", about, &controls.dependencies, |it| &it.doc);
    let delay = enum_of("Delay", "What `s_delay_alu` can wait for.", &controls.delays, |doc| doc);
    let dependency_bits = array(controls.dependencies.iter().map(|(_, it)| bits(it.bits)));
    let dependency_is_named = array(controls.dependencies.iter().map(|(_, row)| {
        let is_first = |&it: &usize| {
            row.named_from.iter().all(|name| *name.get_ref() == tree.generations[it].name)
        };
        array(tree.generations.iter().map(|it| it.lineage.iter().any(is_first)))
    }));
    let fields = constants(&controls.fields, "delay_");

    let mut forms: Vec<&WaitForm> = waits.iter().flat_map(|wait| &wait.forms).collect();
    forms.dedup();
    let generations = 0..tree.generations.len();
    let indices = array(generations.clone().map(|generation| {
        let index = |form| forms.iter().position(|it| *it == form).unwrap_or(0) as u8;
        array(waits.iter().map(|wait| index(&wait.forms[generation])))
    }));
    let maxima = array(generations.map(|generation| {
        let exact = waits.iter().map(|wait| &wait.forms[generation]).filter(|form| !form.drains);
        array((0..controls.counters.0.len()).map(|counter| {
            let widths =
                exact.clone().map(|it| it.counts[counter][0].width + it.counts[counter][1].width);
            (1u8 << widths.max().unwrap_or(0)) - 1
        }))
    }));
    let names: Vec<_> =
        waits.iter().map(|it| format_ident!("{}", set.instructions[it.instruction].name)).collect();
    let (count, form_count, rows) = (names.len(), forms.len(), 0..names.len());
    let forms = array(forms.into_iter().map(form));
    Ok(quote! {
        #counter #dependency #delay #fields
        const DEPENDENCY_BITS: [Bits; Dependency::ALL.len()] = #dependency_bits;
        static DEPENDENCY_IS_NAMED: [[bool; GENERATIONS]; Dependency::ALL.len()] = #dependency_is_named;
        static COUNTER_MAXIMA: [[u8; Counter::ALL.len()]; GENERATIONS] = #maxima;
        const WAITS: [Opcode; #count] = [#(Opcode::#names),*];
        static FORMS: [WaitForm; #form_count] = #forms;
        static FORM_INDICES: [[u8; #count]; GENERATIONS] = #indices;

        /// Where `opcode` is in `WAITS`.
        #[inline]
        fn wait_index(opcode: Opcode) -> Option<usize> {
            match opcode { #(Opcode::#names => Some(#rows),)* _ => None }
        }
    })
}

fn form(WaitForm { counts, drains }: &WaitForm) -> TokenStream {
    let named = counts.iter().enumerate().filter(|(_, [low, _])| low.width != 0 && !drains);
    let counters: u8 = named.map(|(index, _)| 1 << index).sum();
    let counts = array(counts.iter().map(|parts| array(parts.map(bits))));
    quote!(WaitForm { counts: #counts, counters: #counters, drains: #drains })
}
