//! What a compiler learns of an image instruction. The lengths are those that llvm-mc 22 accepts.

use wavec_target::AddressPart::*;
use wavec_target::Opcode::*;
use wavec_target::{Counter, Dimension, Flags, Inst, Opcode, Operand, Target};

fn target(processor: &str) -> Target {
    Target::new(processor).unwrap()
}

fn access(target: Target, opcode: Opcode, dmask: u8, dimension: Dimension) -> Inst {
    Inst::new(opcode, &[], &[]).with_mods(target.image_modifiers(opcode, dmask, dimension))
}

#[test]
fn an_address_has_its_parts_in_order() {
    let parts = |processor, opcode, dimension, a16| -> Vec<_> {
        target(processor).address_parts(opcode, dimension, a16).collect()
    };
    assert_eq!(
        parts("gfx1030", image_sample_c_d_cl_o, Dimension::Volume, false),
        [(TexelOffset, 1), (Compare, 1), (Gradients, 6), (Coordinates, 4)]
    );
    assert_eq!(parts("gfx1030", image_get_resinfo, Dimension::Cube, false), [(Coordinates, 1)]);
    assert_eq!(
        parts("gfx1100", image_bvh64_intersect_ray, Dimension::Line, true),
        [(Node, 2), (Extent, 1), (Origin, 3), (Direction, 3)]
    );
}

#[test]
fn gradients_follow_a16_only_where_they_have_no_instructions_of_their_own() {
    let gradients = |processor, opcode| {
        target(processor).address_parts(opcode, Dimension::Volume, true).next().unwrap()
    };
    assert_eq!(gradients("gfx900", image_sample_d), (Gradients, 4));
    assert_eq!(gradients("gfx1030", image_sample_d), (Gradients, 6));
    assert_eq!(gradients("gfx1030", image_sample_d_g16), (Gradients, 4));
}

#[test]
fn the_last_piece_of_a_list_takes_what_has_no_room() {
    let pieces = |processor| -> Vec<_> {
        let target = target(processor);
        target.address_pieces(&access(target, image_sample_d, 1, Dimension::Plane)).collect()
    };
    assert_eq!(pieces("gfx1030"), [1; 6]);
    assert_eq!(pieces("gfx1100"), [1, 1, 1, 1, 2]);
    assert_eq!(pieces("gfx1200"), [1, 1, 1, 3]);
}

#[test]
fn a_list_must_be_divided_as_the_processor_has_it() {
    let target = target("gfx1100");
    let load = access(target, image_load, 1, Dimension::Plane);
    let [a, b, wide] = [Operand::vgpr(9, 1), Operand::vgpr(3, 1), Operand::vgpr(4, 2)];
    let listed = target.with_image_addresses(load, &[a, b]).unwrap();
    assert_eq!(target.image_addresses(&listed).collect::<Vec<_>>(), [a, b]);
    assert_eq!(target.with_image_addresses(load, &[a, wide]), None);
    assert_eq!(target.with_image_addresses(load, &[a, b, b]), None);
    assert_eq!(target.with_image_addresses(load, &[a, Operand::sgpr(3, 1)]), None);
}

#[test]
fn layers_set_da_where_the_dimension_is_not_named() {
    let has_da = |processor, dimension| {
        access(target(processor), image_load, 1, dimension).mods.has(Flags::DA)
    };
    assert!(has_da("gfx900", Dimension::Cube));
    assert!(!has_da("gfx900", Dimension::Volume) && !has_da("gfx1030", Dimension::Cube));
}

#[test]
fn halves_of_data_are_packed_where_the_processor_packs_them() {
    let dwords = |processor| {
        let mut load = access(target(processor), image_load, 0b0111, Dimension::Line);
        load.mods.flags |= Flags::D16 | Flags::TFE;
        target(processor).image_data_dwords(&load)
    };
    assert_eq!([dwords("gfx803"), dwords("gfx810")], [4, 3]);
}

#[test]
fn each_kind_of_access_has_its_counter() {
    let counters = |processor| {
        let result = [Operand::vgpr(0, 1)];
        let loads = [image_load, image_sample, image_bvh_intersect_ray];
        let [a, b, c] = loads.map(|opcode| Inst::new(opcode, &result, &[]));
        [a, b, c, Inst::new(image_store, &[], &[])].map(|it| target(processor).image_counter(&it))
    };
    assert_eq!(counters("gfx900"), [Counter::Vm; 4]);
    assert_eq!(counters("gfx1100"), [Counter::Vm, Counter::Vm, Counter::Vm, Counter::Vs]);
    assert_eq!(counters("gfx1200"), [Counter::Vm, Counter::Sample, Counter::Bvh, Counter::Vs]);
}
