//! The immediates of waits, hardware-register moves, messages and DPP.

use proc_macro2::TokenStream;
use quote::quote;
use wavec_target_desc::controls::{Aperture, Controls, LanePattern, Numbered};
use wavec_target_desc::formats::Bits;
use wavec_target_desc::processors::Tree;
use wavec_target_desc::{Files, Result, Table, registers};

use crate::expand::{array, camel, documented_enum, option, upper};

pub fn load(files: &Files, tree: &Tree) -> Result<Controls> {
    Controls::load(files, tree, &registers::load(files, tree)?)
}

pub fn waits(files: &Files, tree: &Tree) -> Result<TokenStream> {
    let Controls { counters, dependencies, delays, fields, .. } = load(files, tree)?;
    let counter =
        enum_of("Counter", "A count of operations that are still in flight.", &counters, |it| {
            &it.doc
        });
    let dependency =
        enum_of("Dependency", "A field of `s_waitcnt_depctr`.", &dependencies, |it| &it.doc);
    let delay = enum_of("Delay", "What `s_delay_alu` can wait for.", &delays, |doc| doc);
    let counter_bits = array(
        counters.iter().map(|(_, it)| array(it.bits.iter().map(|parts| array(parts.map(bits))))),
    );
    let separate = array(counters.iter().map(|(_, it)| it.separate));
    let dependency_bits = array(dependencies.iter().map(|(_, it)| bits(it.bits)));
    let fields = constants(&fields, "delay_");
    Ok(quote! {
        #counter #dependency #delay #fields
        static COUNTER_BITS: [[[Bits; 2]; GENERATIONS]; Counter::ALL.len()] = #counter_bits;
        const SEPARATE: [bool; Counter::ALL.len()] = #separate;
        const DEPENDENCY_BITS: [Bits; Dependency::ALL.len()] = #dependency_bits;
    })
}

pub fn hardware_registers(files: &Files, tree: &Tree) -> Result<TokenStream> {
    let Controls { hardware_registers, hardware_fields, apertures, messages, fields, .. } =
        load(files, tree)?;
    let register = enum_of(
        "HwRegister",
        "A register of `s_getreg` and `s_setreg`.",
        &hardware_registers,
        |it| &it.doc,
    );
    let field =
        enum_of("HwField", "A field of a hardware register.", &hardware_fields, |it| &it.doc);
    let message = enum_of("Message", "A message of `s_sendmsg`.", &messages, |it| &it.doc);
    let ids = |table: &Table<Numbered>| {
        array(table.iter().map(|(_, it)| array(it.ids.iter().map(|id| option(*id)))))
    };
    let (register_ids, message_ids) = (ids(&hardware_registers), ids(&messages));
    let field_places = array(hardware_fields.iter().map(|(_, field)| {
        let (register, bits) = (camel(field.register.get_ref()), bits(field.bits));
        quote!((HwRegister::#register, #bits))
    }));
    let (segments, segment_count) = (apertures.names().map(camel), apertures.0.len());
    let rows = array(
        apertures
            .iter()
            .map(|(_, row)| array(row.iter().map(|it| option(it.as_ref().map(aperture))))),
    );
    let (m0_fields, fields) = (constants(&fields, "m0_"), constants(&fields, "hwreg_"));
    Ok(quote! {
        #register #field #message #fields #m0_fields

        /// Memory that has a window in the flat address space.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Segment { #(#segments),* }

        static REGISTER_IDS: [[Option<u8>; GENERATIONS]; HwRegister::ALL.len()] = #register_ids;
        static MESSAGE_IDS: [[Option<u8>; GENERATIONS]; Message::ALL.len()] = #message_ids;
        const FIELD_PLACES: [(HwRegister, Bits); HwField::ALL.len()] = #field_places;
        static APERTURES: [[Option<Aperture>; GENERATIONS]; #segment_count] = #rows;
    })
}

pub fn export_targets(files: &Files, tree: &Tree) -> Result<TokenStream> {
    let targets = load(files, tree)?.export_targets;
    let kind = enum_of("ExportKind", "A kind of export target.", &targets, |it| &it.doc);
    let rows = array(targets.iter().map(|(_, it)| {
        let (code, counts) = (it.code, array(&it.counts));
        quote!((#code, #counts))
    }));
    Ok(quote! {
        #kind
        static TARGETS: [(u8, [u8; GENERATIONS]); ExportKind::ALL.len()] = #rows;
    })
}

pub fn lane_patterns(files: &Files, tree: &Tree) -> Result<TokenStream> {
    let patterns = load(files, tree)?.lane_patterns;
    let pattern =
        enum_of("LanePattern", "Which lane each lane reads under DPP.", &patterns, |it| &it.doc);
    let rows = array(patterns.iter().map(|(_, LanePattern { code, arguments, needs, .. })| {
        let arguments = option(arguments.map(array));
        let needs = option(
            needs.as_ref().map(|name| camel(name.get_ref())).map(|name| quote!(Feature::#name)),
        );
        quote!(Row { code: #code, arguments: #arguments, needs: #needs })
    }));
    Ok(quote! {
        #pattern
        static ROWS: [Row; LanePattern::ALL.len()] = #rows;
    })
}

fn enum_of<T>(name: &str, doc: &str, table: &Table<T>, row_doc: fn(&T) -> &String) -> TokenStream {
    documented_enum(name, doc, table.iter().map(|(name, row)| (name.get_ref(), row_doc(row))))
}

fn bits(Bits { low, width }: Bits) -> TokenStream {
    quote!(Bits::new(#low, #width))
}

/// A constant for each field whose name starts with `prefix`.
fn constants(fields: &Table<Bits>, prefix: &str) -> TokenStream {
    let chosen = fields.iter().filter(|(name, _)| name.get_ref().starts_with(prefix));
    let (names, values): (Vec<_>, Vec<_>) =
        chosen.map(|(name, it)| (upper(name.get_ref()), bits(*it))).unzip();
    quote!(#(const #names: Bits = #values;)*)
}

fn aperture(aperture: &Aperture) -> TokenStream {
    match aperture {
        Aperture::Hwreg { field, shift } => {
            let field = camel(field);
            quote!(Aperture::Hwreg { field: HwField::#field, shift: #shift })
        }
        Aperture::Source(register) => {
            let register = upper(register);
            quote!(Aperture::Source(Reg::#register))
        }
    }
}
