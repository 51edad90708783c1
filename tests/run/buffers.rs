//! The buffer intrinsics, with descriptors that are scalar, uniform in VGPRs, or different by lane.

use wavec_tests::Items;

/// A descriptor's last dword, with which every generation moves plain dwords.
const FLAGS: u32 = 0x3102_7fac;

fn describe(name: &str, base: &str, stride: u32, size: u32) -> String {
    format!(
        "%{name} = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(\
         ptr addrspace(1) {base}, i16 {stride}, i64 {size}, i32 {FLAGS})"
    )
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
