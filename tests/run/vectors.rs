//! Moving elements of vectors and members of aggregates.

use crate::lines;
use wavec_tests::Items;

/// Instructions that leave `x + lane`, cut to `element`, in each lane of `%v`.
fn counting_vector(element: &str, lanes: u32) -> String {
    let ty = format!("<{lanes} x {element}>");
    let steps: Vec<_> = (0..lanes).map(|lane| format!("i128 {lane}")).collect();
    format!(
        "%wide = zext i32 %x to i128
         %first = insertelement <{lanes} x i128> poison, i128 %wide, i32 0
         %all = shufflevector <{lanes} x i128> %first, <{lanes} x i128> poison, <{lanes} x i32> zeroinitializer
         %counted = add <{lanes} x i128> %all, <{}>
         %v = trunc <{lanes} x i128> %counted to {ty}",
        steps.join(", ")
    )
}

const SHAPES: [(u32, u32); 8] =
    [(1, 5), (8, 4), (8, 11), (16, 3), (16, 8), (32, 4), (32, 32), (64, 3)];

fn low_bits(value: u32, bits: u32) -> u32 {
    value & u32::MAX >> 32u32.saturating_sub(bits)
}

#[test]
fn an_element_is_read_at_a_uniform_or_a_divergent_index() {
    for ((bits, lanes), source) in
        SHAPES.into_iter().flat_map(|shape| [(shape, "%n"), (shape, "%id")])
    {
        Items::new(&format!(
            "{}
             %index = urem i32 {source}, {lanes}
             %element = extractelement <{lanes} x i{bits}> %v, i32 %index
             %extended = zext i{bits} %element to i128
             %r = trunc i128 %extended to i32",
            counting_vector(&format!("i{bits}"), lanes)
        ))
        .gives(|id, x| {
            low_bits(x.wrapping_add(if source == "%n" { Items::N } else { id } % lanes), bits)
        });
    }
}

#[test]
fn an_element_is_replaced_at_a_uniform_or_a_divergent_index() {
    for ((bits, lanes), source) in
        SHAPES.into_iter().flat_map(|shape| [(shape, "%n"), (shape, "%id")])
    {
        let ty = format!("<{lanes} x i{bits}>");
        let digest = lines(lanes, |lane| {
            format!(
                "%e{lane} = extractelement {ty} %w, i32 {lane}
                 %z{lane} = zext i{bits} %e{lane} to i128
                 %t{lane} = trunc i128 %z{lane} to i32
                 %m{lane} = mul i32 %h{lane}, 31
                 %h{} = add i32 %m{lane}, %t{lane}",
                lane + 1
            )
        });
        Items::new(&format!(
            "{}
             %index = urem i32 {source}, {lanes}
             %w = insertelement {ty} %v, i{bits} 1, i32 %index
             %h0 = add i32 0, 0
             {digest}
             %r = add i32 %h{lanes}, 0",
            counting_vector(&format!("i{bits}"), lanes)
        ))
        .gives(|id, x| {
            let index = if source == "%n" { Items::N } else { id } % lanes;
            let element =
                |lane| if lane == index { 1 } else { low_bits(x.wrapping_add(lane), bits) };
            (0..lanes)
                .fold(0u32, |digest, lane| digest.wrapping_mul(31).wrapping_add(element(lane)))
        });
    }
}

#[test]
fn a_shuffle_draws_from_both_vectors_and_changes_the_length() {
    Items::new(
        "%a = bitcast i32 %x to <4 x i8>
         %b = bitcast i32 %id to <4 x i8>
         %long = shufflevector <4 x i8> %a, <4 x i8> %b, <7 x i32> <i32 3, i32 4, i32 poison, i32 0, i32 0, i32 2, i32 7>
         %short = shufflevector <7 x i8> %long, <7 x i8> splat (i8 9), <4 x i32> <i32 5, i32 1, i32 13, i32 0>
         %r = bitcast <4 x i8> %short to i32",
    )
    .gives(|id, x| u32::from_le_bytes([(x >> 16) as u8, id as u8, 9, (x >> 24) as u8]));
}

#[test]
fn one_condition_selects_a_whole_vector() {
    Items::new(
        "%odd = trunc i32 %x to i1
         %a = bitcast i32 %x to <2 x i16>
         %v = select i1 %odd, <2 x i16> %a, <2 x i16> <i16 1, i16 2>
         %r = bitcast <2 x i16> %v to i32",
    )
    .gives(|_, x| if x & 1 == 1 { x } else { 0x2_0001 });
}

#[test]
fn nested_aggregates_pass_through_selects_phis_and_memory() {
    Items::with(
        "%record = type { i8, [2 x { i1, i64 }], <3 x i16> }",
        "%wide = zext i32 %x to i64
         %odd = trunc i32 %id to i1
         %a = insertvalue %record zeroinitializer, i64 %wide, 1, 1, 1
         %b = insertvalue %record %a, i8 5, 0
         %chosen = select i1 %odd, %record %a, %record %b
         %small = icmp ult i32 %local, 40
         br i1 %small, label %mark, label %join
       mark:
         %marked = insertvalue %record %chosen, i1 true, 1, 0, 0
         br label %join
       join:
         %joined = phi %record [ %marked, %mark ], [ %chosen, %entry ]
         %at = getelementptr %record, ptr addrspace(1) %memory, i32 %id
         store volatile %record %joined, ptr addrspace(1) %at
         %back = load volatile %record, ptr addrspace(1) %at
         %byte = extractvalue %record %back, 0
         %flag = extractvalue %record %back, 1, 0, 0
         %long = extractvalue %record %back, 1, 1, 1
         %low = trunc i64 %long to i32
         %extra = zext i8 %byte to i32
         %sum = xor i32 %low, %extra
         %r = select i1 %flag, i32 %sum, i32 %extra",
    )
    .gives(|id, x| (if id % 2 == 0 { 5 } else { 0 }) ^ if id % Items::GROUP < 40 { x } else { 0 });
}

#[test]
fn a_vector_of_pointers_is_offset_lane_by_lane() {
    Items::new(
        "%indices = insertelement <2 x i32> <i32 3, i32 0>, i32 %local, i32 1
         %pointers = getelementptr i32, ptr addrspace(1) %in, <2 x i32> %indices
         %p = extractelement <2 x ptr addrspace(1)> %pointers, i32 0
         %q = extractelement <2 x ptr addrspace(1)> %pointers, i32 1
         %a = load i32, ptr addrspace(1) %p
         %b = load i32, ptr addrspace(1) %q
         %r = xor i32 %a, %b",
    )
    .gives(|id, _| Items::input(3) ^ Items::input(id % Items::GROUP));
}

#[test]
fn a_constant_half_is_cut_from_a_dword_that_is_not_constant() {
    wavec_tests::Items::new(
        "%byte = trunc i32 %x to i8
         %bytes = insertelement <4 x i8> <i8 0, i8 64, i8 64, i8 0>, i8 %byte, i32 3
         %halves = bitcast <4 x i8> %bytes to <2 x half>
         %two = extractelement <2 x half> %halves, i32 0
         %number = uitofp i32 %id to half
         %product = fmul half %number, %two
         %r = fptoui half %product to i32",
    )
    .gives(|id, _| 2 * id);
}

#[test]
fn a_constant_of_one_element_is_that_element() {
    for ty in ["half", "float", "double"] {
        Items::new(&format!(
            "%odd = trunc i32 %x to i1
             br i1 %odd, label %load, label %join
           load:
             %loaded = load volatile <1 x i32>, ptr addrspace(1) %in
             %small = and <1 x i32> %loaded, <i32 15>
             %real = uitofp <1 x i32> %small to <1 x {ty}>
             br label %again
           again:
             br i1 %odd, label %join, label %two
           two:
             br label %join
           join:
             %v = phi <1 x {ty}> [ zeroinitializer, %entry ], [ %real, %again ], [ <{ty} 2.0>, %two ]
             %sum = fadd <1 x {ty}> %v, splat ({ty} 3.0)
             %whole = fptoui <1 x {ty}> %sum to <1 x i32>
             %r = bitcast <1 x i32> %whole to i32"
        ))
        .gives(|_, x| if x & 1 == 1 { (Items::input(0) & 15) + 3 } else { 3 });
    }
}

#[test]
fn an_insertion_leaves_a_large_array_as_it_was_for_its_other_users() {
    Items::new(
        "%a = insertvalue [40 x i32] zeroinitializer, i32 %x, 39
         %b = insertvalue [40 x i32] %a, i32 %n, 0
         %c = insertvalue [40 x i32] %b, i32 5, 39
         %old = extractvalue [40 x i32] %b, 39
         %kept = extractvalue [40 x i32] %c, 0
         %new = extractvalue [40 x i32] %c, 39
         %zero = extractvalue [40 x i32] zeroinitializer, 39
         %product = mul i32 %old, %new
         %sum = add i32 %product, %kept
         %r = add i32 %sum, %zero",
    )
    .gives(|_, x| x.wrapping_mul(5).wrapping_add(Items::N));
}
