//! The immediates of hardware-register moves, messages and DPP.

use proc_macro2::TokenStream;
use quote::quote;
use wavec_target_desc::controls::{Aperture, Controls, Dimension, LanePattern, Numbered};
use wavec_target_desc::formats::Bits;
use wavec_target_desc::processors::Tree;
use wavec_target_desc::{Files, Result, Table, keywords, registers};

use crate::expand::{array, camel, documented_enum, option, upper};

pub fn load(files: &Files, tree: &Tree) -> Result<Controls> {
    Controls::load(files, tree, &registers::load(files, tree)?)
}

pub fn hardware_registers(files: &Files, tree: &Tree) -> Result<TokenStream> {
    let controls = load(files, tree)?;
    keywords::load(files, tree)?.check_operations(files, &controls)?;
    let Controls { hardware_registers, hardware_fields, apertures, messages, fields, .. } =
        controls;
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
    let respellings = hardware_registers.iter().flat_map(|(name, row)| {
        let (key, register) = (name.get_ref(), camel(name.get_ref()));
        let changed = row.spellings.iter().enumerate().filter(move |it| it.1 != key);
        changed.map(move |(generation, text)| quote!((HwRegister::#register, #generation) => #text))
    });
    let operations = array(messages.iter().map(|(_, it)| {
        let list = it.operations.as_ref().map(|name| camel(name.get_ref()));
        let (list, streams) = (option(list.map(|list| quote!(Keywords::#list))), it.streams);
        quote!((#list, #streams))
    }));
    let message_fields = constants(&fields, "message_");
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
        #register #field #message #fields #m0_fields #message_fields

        fn register_spelling(register: HwRegister, generation: usize) -> &'static str {
            match (register, generation) { #(#respellings,)* _ => register.name() }
        }

        const OPERATIONS: [(Option<Keywords>, bool); Message::ALL.len()] = #operations;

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

pub fn dimensions(files: &Files, tree: &Tree) -> Result<TokenStream> {
    let dimensions = load(files, tree)?.dimensions;
    let dimension = enum_of("Dimension", "The shape of an image.", &dimensions, |it| &it.doc);
    let shapes = array(dimensions.iter().map(|(_, it)| {
        let Dimension { spelling, coordinates, gradient_axes, layered, multisampled, .. } = it;
        quote!(Shape {
            spelling: #spelling, coordinates: #coordinates, gradient_axes: #gradient_axes,
            layered: #layered, multisampled: #multisampled,
        })
    }));
    Ok(quote! {
        #dimension
        const SHAPES: [Shape; Dimension::ALL.len()] = #shapes;
    })
}

pub fn swizzle_fields(files: &Files, tree: &Tree) -> Result<TokenStream> {
    Ok(constants(&load(files, tree)?.fields, "swizzle_"))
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

pub fn enum_of<T>(
    name: &str,
    doc: &str,
    table: &Table<T>,
    row_doc: fn(&T) -> &String,
) -> TokenStream {
    documented_enum(name, doc, table.iter().map(|(name, row)| (name.get_ref(), row_doc(row))))
}

pub fn bits(Bits { low, width }: Bits) -> TokenStream {
    quote!(Bits::new(#low, #width))
}

/// A constant for each field whose name starts with `prefix`.
pub fn constants(fields: &Table<Bits>, prefix: &str) -> TokenStream {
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
