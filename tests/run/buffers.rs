//! The buffer intrinsics, with descriptors that are scalar, uniform in VGPRs, or different by lane.

use wavec_tests::{Items, Processor, generations};

/// A descriptor's last dword, with which every generation moves plain dwords.
const FLAGS: u32 = 0x3102_7fac;

fn describe(name: &str, base: &str, stride: u32, size: u32) -> String {
    format!(
        "%{name} = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(\
         ptr addrspace(1) {base}, i16 {stride}, i64 {size}, i32 {FLAGS})"
    )
}

/// Checks `items` on every generation that `keep` accepts.
#[track_caller]
fn check_on(items: Items, keep: fn(&Processor) -> bool, wanted: impl Fn(u32, u32) -> u32) {
    items.program(wanted).on(generations().into_iter().filter(keep).collect()).check();
}

#[test]
fn a_raw_load_past_the_end_gives_zero() {
    let descriptor = describe("d", "%in", 0, 400);
    Items::new(&format!(
        "{descriptor}
         %at = shl i32 %id, 2
         %next = add i32 %at, 8
         %r = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %d, i32 %next, i32 0, i32 0)"
    ))
    .gives(|id, _| if id < 98 { Items::input(id + 2) } else { 0 });
}

#[test]
fn a_structured_load_scales_its_index_by_the_stride() {
    let descriptor = describe("d", "%in", 12, 1000);
    Items::new(&format!(
        "{descriptor}
         %index = and i32 %x, 31
         %v = call <3 x i32> @llvm.amdgcn.struct.ptr.buffer.load.v3i32(ptr addrspace(8) %d, i32 %index, i32 0, i32 0, i32 0)
         %a = extractelement <3 x i32> %v, i32 0
         %c = extractelement <3 x i32> %v, i32 2
         %r = sub i32 %a, %c"
    ))
    .gives(|_, x| Items::input(x % 32 * 3).wrapping_sub(Items::input(x % 32 * 3 + 2)));
}

#[test]
fn each_lane_uses_its_own_descriptor_and_conditions_survive() {
    let descriptor = describe("d", "%base", 0, 64);
    Items::new(&format!(
        "%start = and i32 %x, 7
         %base = getelementptr i32, ptr addrspace(1) %in, i32 %start
         %skip = and i32 %id, 12
         %uniform = icmp eq i32 %n, 7
         %odd = trunc i32 %id to i1
         {descriptor}
         %v = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %d, i32 4, i32 %skip, i32 0)
         %bias = select i1 %uniform, i32 1000, i32 2000
         %sum = add i32 %v, %bias
         %r = select i1 %odd, i32 %sum, i32 %v"
    ))
    .gives(|id, x| Items::input(x % 8 + 1 + id % 16 / 4).wrapping_add(id % 2 * 1000));
}

#[test]
fn a_scalar_load_works_at_a_uniform_offset_and_at_any_other() {
    Items::new(&format!(
        "%address = ptrtoint ptr addrspace(1) %in to i64
         %words = insertelement <2 x i64> <i64 0, i64 {}>, i64 %address, i32 0
         %d = bitcast <2 x i64> %words to <4 x i32>
         %at = shl i32 %n, 2
         %u = call <8 x i32> @llvm.amdgcn.s.buffer.load.v8i32(<4 x i32> %d, i32 %at, i32 0)
         %own = and i32 %x, 60
         %v = call <8 x i32> @llvm.amdgcn.s.buffer.load.v8i32(<4 x i32> %d, i32 %own, i32 0)
         %a = extractelement <8 x i32> %u, i32 5
         %b = extractelement <8 x i32> %v, i32 6
         %r = xor i32 %a, %b",
        u64::from(FLAGS) << 32 | 512
    ))
    .gives(|_, x| Items::input(Items::N + 5) ^ Items::input(x % 64 / 4 + 6));
}

#[test]
fn stores_and_atomics_change_the_buffer() {
    let descriptor = describe("d", "%memory", 0, 4096);
    Items::new(&format!(
        "{descriptor}
         %at = shl i32 %id, 2
         call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 %x, ptr addrspace(8) %d, i32 %at, i32 0, i32 0)
         call void @llvm.amdgcn.raw.ptr.buffer.store.i8(i8 1, ptr addrspace(8) %d, i32 %at, i32 0, i32 0)
         %old = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.add.i32(i32 5, ptr addrspace(8) %d, i32 %at, i32 0, i32 0)
         %now = add i32 %old, 5
         %seen = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.cmpswap.i32(i32 %id, i32 %now, ptr addrspace(8) %d, i32 %at, i32 0, i32 0)
         %last = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %d, i32 %at, i32 0, i32 1)
         %r = xor i32 %seen, %last"
    ))
    .gives(|id, x| (x & !0xff | 6) ^ id);
}

#[test]
fn three_dwords_move_on_every_generation() {
    let (from, to) = (describe("from", "%in", 0, 768), describe("to", "%memory", 0, 4096));
    let items = Items::new(&format!(
        "{from}
         {to}
         %at = shl i32 %id, 2
         %own = mul i32 %id, 12
         %v = call <3 x i32> @llvm.amdgcn.raw.ptr.buffer.load.v3i32(ptr addrspace(8) %from, i32 %at, i32 0, i32 0)
         call void @llvm.amdgcn.raw.ptr.buffer.store.v3i32(<3 x i32> %v, ptr addrspace(8) %to, i32 %own, i32 0, i32 0)
         %last = add i32 %own, 8
         %r = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %to, i32 %last, i32 0, i32 1)"
    ));
    check_on(items, |_| true, |id, _| if id + 2 < Items::COUNT { Items::input(id + 2) } else { 0 });
}

#[test]
fn a_clamped_subtraction_works_with_its_result_unused() {
    let descriptor = describe("d", "%memory", 0, 4096);
    let items = Items::new(&format!(
        "{descriptor}
         %at = shl i32 %id, 2
         call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 %id, ptr addrspace(8) %d, i32 %at, i32 0, i32 0)
         %old = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.sub.clamp.u32.i32(i32 %n, ptr addrspace(8) %d, i32 %at, i32 0, i32 0)
         %r = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %d, i32 %at, i32 0, i32 1)"
    ));
    let has_it = |processor: &Processor| matches!(processor.name(), "gfx1030" | "gfx1100");
    check_on(items, has_it, |id, _| id.saturating_sub(Items::N));
}

#[test]
fn the_status_word_of_a_load_that_succeeds_is_zero() {
    // Its format is one unsigned integer: of 16 bits on some generations, and of 32 on the others.
    const UNSIGNED: u32 = 0x3101_4fac;
    let plain = describe("plain", "%in", 0, 768);
    let formatted = describe("d", "%in", 4, 768).replace(&FLAGS.to_string(), &UNSIGNED.to_string());
    let items = Items::new(&format!(
        "{plain}
         {formatted}
         %start = and i32 %x, 60
         %one = call {{i32, i32}} @llvm.amdgcn.struct.ptr.buffer.load.format.sl_i32i32s(ptr addrspace(8) %d, i32 %id, i32 0, i32 0, i32 0)
         %three = call {{<3 x i32>, i32}} @llvm.amdgcn.raw.ptr.buffer.load.sl_v3i32i32s(ptr addrspace(8) %plain, i32 %start, i32 0, i32 0)
         %four = call {{<4 x i32>, i32}} @llvm.amdgcn.raw.ptr.buffer.load.sl_v4i32i32s(ptr addrspace(8) %plain, i32 %start, i32 0, i32 0)
         %s1 = extractvalue {{i32, i32}} %one, 1
         %s3 = extractvalue {{<3 x i32>, i32}} %three, 1
         %s4 = extractvalue {{<4 x i32>, i32}} %four, 1
         %element = extractvalue {{i32, i32}} %one, 0
         %a = and i32 %element, 65535
         %v3 = extractvalue {{<3 x i32>, i32}} %three, 0
         %v4 = extractvalue {{<4 x i32>, i32}} %four, 0
         %b = extractelement <3 x i32> %v3, i32 2
         %c = extractelement <4 x i32> %v4, i32 3
         %s13 = add i32 %s1, %s3
         %status = add i32 %s13, %s4
         %ab = xor i32 %a, %b
         %abc = xor i32 %ab, %c
         %r = add i32 %abc, %status"
    ));
    check_on(
        items,
        |processor| !["gfx90a", "gfx942", "gfx950"].contains(&processor.name()),
        |_, x| x & 0xffff ^ Items::input(x % 64 / 4 + 2) ^ Items::input(x % 64 / 4 + 3),
    );
}

/// `body`, with a dword of `@lds` for each work-item. Its own is `%own`, and its wave's start at `%wave`.
fn with_lds(body: &str) -> Items {
    let (raw, strided) = (describe("d", "%in", 0, 768), describe("strided", "%in", 4, 768));
    Items::with(
        "@lds = internal addrspace(3) global [2048 x i32] poison",
        &format!(
            "{raw}
             {strided}
             %at = shl i32 %id, 2
             %first = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %local)
             %wave = getelementptr i32, ptr addrspace(3) @lds, i32 %first
             %own = getelementptr i32, ptr addrspace(3) @lds, i32 %local
             {body}"
        ),
    )
}

fn loads_into_lds(processor: &Processor) -> bool {
    ["gfx9", "gfx10"].iter().any(|prefix| processor.name().starts_with(prefix))
}

#[test]
fn a_load_into_lds_keeps_its_place_among_lds_accesses() {
    let items = with_lds(
        "%next = getelementptr i32, ptr addrspace(3) %own, i32 128
         %second = getelementptr i32, ptr addrspace(3) %wave, i32 128
         store i32 %id, ptr addrspace(3) %own
         store i32 0, ptr addrspace(3) %next
         %before = load i32, ptr addrspace(3) %own
         call void @llvm.amdgcn.struct.ptr.buffer.load.lds(ptr addrspace(8) %strided, ptr addrspace(3) %second, i32 4, i32 %id, i32 0, i32 0, i32 0, i32 0)
         %whole = load i32, ptr addrspace(3) %next
         call void @llvm.amdgcn.raw.ptr.buffer.load.lds(ptr addrspace(8) %d, ptr addrspace(3) %wave, i32 1, i32 %at, i32 0, i32 0, i32 0)
         %flat = addrspacecast ptr addrspace(3) %own to ptr
         %byte = load volatile i32, ptr %flat
         %sum = add i32 %before, %whole
         %r = sub i32 %sum, %byte",
    );
    check_on(items, loads_into_lds, |id, x| id.wrapping_add(x & !0xff));
}

#[test]
fn only_the_immediate_offset_of_a_load_into_lds_applies_on_both_sides() {
    for immediate in [0, 8, 4100] {
        let items = with_lds(&format!(
            "%start = and i32 %x, 60
             %back = sub i32 %start, {immediate}
             %offset = add i32 %back, 16
             %words = ptrtoint ptr addrspace(8) %d to i128
             %v4 = bitcast i128 %words to <4 x i32>
             call void @llvm.amdgcn.raw.buffer.load.lds(<4 x i32> %v4, ptr addrspace(3) %wave, i32 2, i32 %offset, i32 4, i32 {immediate}, i32 0)
             %landed = getelementptr i8, ptr addrspace(3) %own, i32 {immediate}
             %r = load i32, ptr addrspace(3) %landed"
        ));
        check_on(items, loads_into_lds, |_, x| Items::input(x % 64 / 4 + 5) & 0xffff);
    }
}

#[test]
fn another_wave_sees_a_load_into_lds_after_a_barrier() {
    let descriptor = describe("each", "%base", 0, 4);
    let items = with_lds(&format!(
        "%base = getelementptr i32, ptr addrspace(1) %in, i32 %id
         {descriptor}
         %words = ptrtoint ptr addrspace(8) %each to i128
         %v4 = bitcast i128 %words to <4 x i32>
         call void @llvm.amdgcn.struct.buffer.load.lds(<4 x i32> %v4, ptr addrspace(3) %wave, i32 4, i32 0, i32 0, i32 0, i32 0, i32 0)
         call void @barrier()
         %mirror = sub i32 95, %local
         %other = getelementptr i32, ptr addrspace(3) @lds, i32 %mirror
         %r = load i32, ptr addrspace(3) %other"
    ));
    let mirror = |id| id / Items::GROUP * Items::GROUP + Items::GROUP - 1 - id % Items::GROUP;
    check_on(items, loads_into_lds, |id, _| Items::input(mirror(id)));
}

#[test]
fn neighbouring_loads_see_a_store_between_them_and_the_end_of_the_buffer() {
    let descriptor = describe("d", "%memory", 0, 16 * Items::COUNT - 4);
    let access = "ptr addrspace(8) %d";
    Items::new(&format!(
        "{descriptor}
         %at = shl i32 %id, 4
         %second = add i32 %at, 4
         %third = add i32 %at, 8
         %fourth = add i32 %at, 12
         %a = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32({access}, i32 %at, i32 0, i32 0)
         call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 %x, {access}, i32 %second, i32 0, i32 0)
         call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 5, {access}, i32 %third, i32 0, i32 0)
         call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 70, {access}, i32 %fourth, i32 0, i32 0)
         %d3 = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32({access}, i32 %fourth, i32 0, i32 0)
         %b = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32({access}, i32 %second, i32 0, i32 0)
         %c = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32({access}, i32 %third, i32 0, i32 0)
         %ab = add i32 %a, %b
         %abc = mul i32 %ab, %c
         %r = sub i32 %abc, %d3"
    ))
    .gives(|id, x| x.wrapping_mul(5).wrapping_sub(if id + 1 < Items::COUNT { 70 } else { 0 }));
}
