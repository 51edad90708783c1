//! Loads, stores and copies in every address space, constant tables, and barriers.

use crate::lines;
use wavec_tests::{Arg, Items, Launch, Processor, Program};

/// The bytes of each work-item's own area.
const AREA: u32 = 96;

/// A way to reach writable memory: where it is, and whether through a flat pointer.
#[derive(Clone, Copy)]
pub struct Route {
    pub space: u32,
    pub is_flat: bool,
}

impl Route {
    pub fn all() -> impl Iterator<Item = Self> {
        [1, 3, 5].into_iter().flat_map(|space| [false, true].map(|is_flat| Self { space, is_flat }))
    }

    pub fn pointer(self) -> String {
        format!("ptr addrspace({})", if self.is_flat { 0 } else { self.space })
    }

    /// Instructions that define `%area`, in a way that hides where it points. `@tiles` must exist.
    pub fn area(self) -> String {
        let own = match self.space {
            1 => format!("getelementptr [{AREA} x i8], ptr addrspace(1) %memory, i32 %id"),
            3 => format!("getelementptr [{AREA} x i8], ptr addrspace(3) @tiles, i32 %local"),
            _ => format!("alloca [{AREA} x i8], align 32, addrspace(5)"),
        };
        let (from, to) = (format!("ptr addrspace({})", self.space), self.pointer());
        let cast = if self.is_flat { "addrspacecast" } else { "bitcast" };
        format!(
            "%own = {own}
             %cast = {cast} {from} %own to {to}
             %hidden = alloca {to}, addrspace(5)
             store volatile {to} %cast, ptr addrspace(5) %hidden
             %area = load volatile {to}, ptr addrspace(5) %hidden\n"
        )
    }

    /// `instructions` with `@tiles`, on the processors that have this route.
    pub fn items(self, instructions: &str) -> Items {
        Items::with(&Self::tiles(), instructions)
            .only(|it| it.has_flat_addresses() || !self.is_flat)
    }

    pub fn tiles() -> String {
        format!(
            "@tiles = internal addrspace(3) global [{} x i8] poison, align 32",
            AREA * Items::GROUP
        )
    }

    /// Runs `instructions` on an area of known bytes, and compares it with what `change` leaves.
    fn changes(self, instructions: &str, change: impl Fn(&mut [u8], u32)) {
        let pointer = self.pointer();
        let text = format!(
            "{area}
             br label %fill
           fill:
             %fill.i = phi i32 [ 0, %entry ], [ %fill.next, %fill ]
             %fill.at = getelementptr i8, {pointer} %area, i32 %fill.i
             %fill.sum = add i32 %fill.i, %id
             %fill.word = mul i32 %fill.sum, 2654435761
             store i32 %fill.word, {pointer} %fill.at
             %fill.next = add i32 %fill.i, 4
             %fill.more = icmp ult i32 %fill.next, {AREA}
             br i1 %fill.more, label %fill, label %change
           change:
             {instructions}
             br label %digest
           digest:
             %digest.i = phi i32 [ 0, %change ], [ %digest.next, %digest ]
             %digest.old = phi i32 [ 0, %change ], [ %r, %digest ]
             %digest.at = getelementptr i8, {pointer} %area, i32 %digest.i
             %digest.word = load i32, {pointer} %digest.at
             %digest.scaled = mul i32 %digest.old, 31
             %r = add i32 %digest.scaled, %digest.word
             %digest.next = add i32 %digest.i, 4
             %digest.more = icmp ult i32 %digest.next, {AREA}
             br i1 %digest.more, label %digest, label %done
           done:",
            area = self.area()
        );
        self.items(&text).gives(|id, x| {
            let word = |at: u32| (at + id).wrapping_mul(2654435761).to_le_bytes();
            let mut bytes: Vec<u8> = (0..AREA).step_by(4).flat_map(word).collect();
            change(&mut bytes, x);
            let words = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
            words.fold(0, |digest: u32, word| digest.wrapping_mul(31).wrapping_add(word))
        });
    }
}

#[test]
fn a_value_of_any_size_and_alignment_moves_only_its_own_bytes() {
    #[rustfmt::skip]
    let types = [
        ("i8", 1), ("half", 2), ("i24", 3), ("float", 4), ("i48", 6), ("<3 x i16>", 6), ("<7 x i8>", 7),
        ("double", 8), ("<3 x i32>", 12), ("i128", 16), ("<5 x float>", 20), ("<4 x i64>", 32),
    ];
    for route in Route::all() {
        let pointer = route.pointer();
        for align in [1, 2, 4, 8, 16] {
            // Each copy goes to the other half of the area, so later ones carry earlier results on.
            let places = |index: u32| {
                if index.is_multiple_of(2) { (align, 48 + align) } else { (64 - align, align) }
            };
            let copies = lines(types.len() as u32, |index| {
                let (ty, (from, to)) = (types[index as usize].0, places(index));
                format!(
                    "%from{index} = getelementptr i8, {pointer} %area, i32 {from}
                     %to{index} = getelementptr i8, {pointer} %area, i32 {to}
                     %v{index} = load {ty}, {pointer} %from{index}, align {align}
                     store {ty} %v{index}, {pointer} %to{index}, align {align}"
                )
            });
            // Every prefix is checked, or a wide copy would hide the faults of the narrow ones.
            for count in [3, 6, 9, 12] {
                let text: Vec<_> = copies.lines().take(4 * count).collect();
                route.changes(&text.join("\n"), |bytes, _| {
                    for (index, (_, size)) in (0..).zip(&types[..count]) {
                        let (from, to) = places(index);
                        bytes.copy_within(from as usize..from as usize + size, to as usize);
                    }
                });
            }
        }
    }
}

#[test]
fn narrow_loads_extend_with_zeros_or_their_sign() {
    for route in Route::all() {
        let pointer = route.pointer();
        let kinds = [("zext", "i8"), ("sext", "i8"), ("zext", "i16"), ("sext", "i16")];
        let text = lines(4, |index| {
            let (extend, ty) = kinds[index as usize];
            format!(
                "%from{index} = getelementptr i16, {pointer} %area, i32 {}
                 %narrow{index} = load {ty}, {pointer} %from{index}
                 %wide{index} = {extend} {ty} %narrow{index} to i32
                 %to{index} = getelementptr i32, {pointer} %area, i32 {index}
                 store i32 %wide{index}, {pointer} %to{index}",
                20 + index
            )
        });
        route.changes(&text, |bytes, _| {
            let short = |at: usize| u16::from_le_bytes([bytes[at], bytes[at + 1]]);
            let words = [
                bytes[40].into(),
                bytes[42] as i8 as u32,
                short(44).into(),
                short(46) as i16 as u32,
            ];
            bytes[..16].copy_from_slice(words.map(u32::to_le_bytes).as_flattened());
        });
    }
}

#[test]
fn a_store_at_a_variable_index_is_seen_by_later_loads() {
    for route in Route::all() {
        let pointer = route.pointer();
        let text = format!(
            "%second = getelementptr i32, {pointer} %area, i32 1
             %before = load i32, {pointer} %area
             %index = and i32 %x, 3
             %end = getelementptr i32, {pointer} %area, i32 3
             %back = sub i32 0, %index
             %at = getelementptr i32, {pointer} %end, i32 %back
             store i32 %x, {pointer} %at
             %after = load i32, {pointer} %second
             %again = load i32, {pointer} %area
             %mixed = xor i32 %before, %after
             %sum = add i32 %mixed, %again
             store i32 %sum, {pointer} %area"
        );
        route.changes(&text, |bytes, x| {
            let words = bytes.as_chunks_mut().0;
            let before = u32::from_le_bytes(words[0]);
            words[3 - x as usize % 4] = x.to_le_bytes();
            let sum =
                (before ^ u32::from_le_bytes(words[1])).wrapping_add(u32::from_le_bytes(words[0]));
            words[0] = sum.to_le_bytes();
        });
    }
}

#[test]
fn copies_and_fills_take_constant_and_variable_lengths() {
    for route in Route::all() {
        let pointer = route.pointer();
        let space = if route.is_flat { 0 } else { route.space };
        for (length, constant) in
            [("0", Some(0)), ("7", Some(7)), ("39", Some(39)), ("%length", None)]
        {
            let start = format!(
                "%length = urem i32 %x, 40\n%low = getelementptr i8, {pointer} %area, i32 4"
            );
            let copy = |name: &str, to: &str, from: &str| {
                format!(
                    "call void @llvm.{name}.p{space}.p{space}.i32({pointer} {to}, {pointer} {from}, i32 {length}, i1 false)"
                )
            };
            let len = |x: u32| constant.unwrap_or(x as usize % 40);
            let high = format!("%high = getelementptr i8, {pointer} %area, i32 48");
            let fill = format!(
                "call void @llvm.memset.p{space}.i32({pointer} align 4 %low, i8 171, i32 {length}, i1 false)"
            );
            let text =
                [start.clone(), high, copy("memcpy", "align 16 %high", "align 4 %low"), fill];
            route.changes(&text.join("\n"), |bytes, x| {
                bytes.copy_within(4..4 + len(x), 48);
                bytes[4..4 + len(x)].fill(171);
            });
            let other = format!(
                "%shift = and i32 %x, 7\n%other = getelementptr i8, {pointer} %area, i32 %shift"
            );
            route.changes(
                &[start, other, copy("memmove", "%other", "%low")].join("\n"),
                |bytes, x| {
                    bytes.copy_within(4..4 + len(x), x as usize % 8);
                },
            );
        }
    }
}

#[test]
fn one_flat_access_reaches_a_different_space_in_each_lane() {
    Items::with(
        &Route::tiles(),
        "%stack = alloca i32, addrspace(5)
         %tile = getelementptr i32, ptr addrspace(3) @tiles, i32 %local
         %cell = getelementptr i32, ptr addrspace(1) %memory, i32 %id
         store i32 1, ptr addrspace(5) %stack
         store i32 2, ptr addrspace(3) %tile
         %p = addrspacecast ptr addrspace(5) %stack to ptr
         %q = addrspacecast ptr addrspace(3) %tile to ptr
         %g = addrspacecast ptr addrspace(1) %cell to ptr
         %which = urem i32 %x, 3
         %is.p = icmp eq i32 %which, 0
         %is.q = icmp eq i32 %which, 1
         %shared = select i1 %is.q, ptr %q, ptr %g
         %flat = select i1 %is.p, ptr %p, ptr %shared
         store i32 %id, ptr %flat
         %a = load i32, ptr addrspace(5) %stack
         %b = load i32, ptr addrspace(3) %tile
         %c = load i32, ptr addrspace(1) %cell
         %b.up = shl i32 %b, 8
         %c.up = shl i32 %c, 16
         %ab = or i32 %a, %b.up
         %abc = or i32 %ab, %c.up
         %private = call i1 @llvm.amdgcn.is.private(ptr %flat)
         %lds = call i1 @llvm.amdgcn.is.shared(ptr %flat)
         %private.bit = select i1 %private, i32 16777216, i32 0
         %bits = select i1 %lds, i32 33554432, i32 %private.bit
         %r = or i32 %abc, %bits",
    )
    .only(Processor::has_flat_addresses)
    .gives(|id, x| {
        let (mut bytes, which) = ([1, 2, 0, 0], x as usize % 3);
        (bytes[which], bytes[3]) = (id as u8, [1, 2, 0][which]);
        u32::from_le_bytes(bytes)
    });
}

#[test]
fn a_null_pointer_stays_null_across_address_spaces() {
    for space in [3, 5] {
        Items::new(&format!(
            "%odd = trunc i32 %x to i1
             %number = select i1 %odd, i32 -1, i32 0
             %narrow = inttoptr i32 %number to ptr addrspace({space})
             %flat = addrspacecast ptr addrspace({space}) %narrow to ptr
             %null = icmp eq ptr %flat, null
             %slot = getelementptr ptr, ptr addrspace(1) %memory, i32 %id
             store volatile ptr %flat, ptr addrspace(1) %slot
             %same = load volatile ptr, ptr addrspace(1) %slot
             %back = addrspacecast ptr %same to ptr addrspace({space})
             %bits = ptrtoint ptr addrspace({space}) %back to i32
             %flag = zext i1 %null to i32
             %r = xor i32 %bits, %flag"
        ))
        .only(Processor::has_flat_addresses)
        .gives(|_, x| if x & 1 == 1 { !1 } else { 0 });
    }
}

#[test]
fn an_aligned_scalar_address_may_be_the_sum_of_two_that_are_not() {
    Items::new(
        "%constant = addrspacecast ptr addrspace(1) %in to ptr addrspace(4)
         %bytes = zext i32 %n to i64
         %odd = getelementptr i8, ptr addrspace(4) %constant, i64 %bytes
         %rest = sub i32 16, %n
         %more = zext i32 %rest to i64
         %at = getelementptr i8, ptr addrspace(4) %odd, i64 %more
         %r = load i32, ptr addrspace(4) %at",
    )
    .gives(|_, _| Items::input(4));
}

#[test]
fn offsets_beyond_an_instructions_field_are_added_in_full() {
    let offsets = [-4100, -2052, -4, 252, 1024, 2048, 4092, 4096, 8192, 20000];
    for (space, base) in [(1, "%memory"), (3, "@big"), (5, "%stack")] {
        let pointer = format!("ptr addrspace({space})");
        let at = |index: u32| {
            format!(
                "%at{index} = getelementptr i8, {pointer} %base, i32 {}",
                offsets[index as usize]
            )
        };
        let count = offsets.len() as u32;
        let stores = lines(count, |index| {
            format!("{}\nstore volatile i32 {index}, {pointer} %at{index}", at(index))
        });
        let loads = lines(count, |index| {
            format!(
                "%far{index} = add i32 %start, {}
                 %again{index} = getelementptr i8, {pointer} {base}, i32 %far{index}
                 %v{index} = load volatile i32, {pointer} %again{index}
                 %scaled{index} = mul i32 %sum{index}, 10
                 %sum{} = add i32 %scaled{index}, %v{index}",
                offsets[index as usize],
                index + 1
            )
        });
        let source = format!(
            "@big = internal addrspace(3) global [8192 x i32] poison
             define amdgpu_kernel void @test(ptr addrspace(1) %out, ptr addrspace(1) %memory, i32 %start) {{
               %stack = alloca [8192 x i32], addrspace(5)
               %item = call i32 @llvm.amdgcn.workitem.id.x()
               %divergent = add i32 %start, %item
               %base = getelementptr i8, {pointer} {base}, i32 %divergent
               {stores}
               %sum0 = add i32 0, 0
               {loads}
               store i32 %sum{count}, ptr addrspace(1) %out
               ret void
             }}"
        );
        let args = [Arg::output(&[123456789u32]), Arg::zeros(1 << 15), Arg::value(&[5000u32])];
        Program::new(&source).launch(Launch::new("test", 1, args)).check();
    }
}

#[test]
fn a_uniform_load_sees_an_earlier_store_of_the_kernel() {
    Items::new(
        "%cell = getelementptr i32, ptr addrspace(1) %memory, i32 %group
         %before = load i32, ptr addrspace(1) %cell
         call void @barrier()
         store i32 %n, ptr addrspace(1) %cell
         call void @barrier()
         %after = load i32, ptr addrspace(1) %cell
         %r = sub i32 %after, %before",
    )
    .gives(|_, _| Items::N);
}

#[test]
fn a_small_private_array_is_indexed_by_a_variable() {
    for (len, source) in [(4, "%x"), (4, "%n"), (16, "%x"), (40, "%x")] {
        let fill = lines(len, |index| {
            format!(
                "%at{index} = getelementptr [{len} x i32], ptr addrspace(5) %array, i32 0, i32 {index}
                 %v{index} = mul i32 %id, {index}
                 store i32 %v{index}, ptr addrspace(5) %at{index}"
            )
        });
        Items::new(&format!(
            "%array = alloca [{len} x i32], addrspace(5)
             {fill}
             %put = urem i32 %id, {len}
             %put.at = getelementptr i32, ptr addrspace(5) %array, i32 %put
             store i32 -1, ptr addrspace(5) %put.at
             %get = urem i32 {source}, {len}
             %get.at = getelementptr i32, ptr addrspace(5) %array, i32 %get
             %r = load i32, ptr addrspace(5) %get.at"
        ))
        .gives(|id, x| {
            let index = if source == "%n" { Items::N } else { x } % len;
            if index == id % len { u32::MAX } else { id * index }
        });
    }
}

#[test]
fn a_constant_table_is_read_at_any_index_and_width() {
    for (bits, source) in
        [8, 16, 32, 64].into_iter().flat_map(|bits| [(bits, "%x"), (bits, "%n"), (bits, "9")])
    {
        let entry = |index: u32| (index * 37 + 11) % 256;
        let entries: Vec<_> = (0..13).map(|index| format!("i{bits} {}", entry(index))).collect();
        Items::with(
            &format!(
                "@table = private addrspace(4) constant [13 x i{bits}] [{}]",
                entries.join(", ")
            ),
            &format!(
                "%index = urem i32 {source}, 13
                 %at = getelementptr i{bits}, ptr addrspace(4) @table, i32 %index
                 %value = load i{bits}, ptr addrspace(4) %at
                 %wide = zext i{bits} %value to i128
                 %r = trunc i128 %wide to i32"
            ),
        )
        .gives(|_, x| {
            entry(source.parse().unwrap_or(if source == "%n" { Items::N } else { x }) % 13)
        });
    }
}

#[test]
fn a_table_of_pointers_is_relocated() {
    Items::with(
        "@first = internal addrspace(4) constant [2 x i32] [i32 10, i32 20]
         @second = protected addrspace(4) constant i32 30
         @third = addrspace(4) constant i32 40
         @pointers = internal addrspace(4) constant [3 x ptr addrspace(4)] [
           ptr addrspace(4) getelementptr (i32, ptr addrspace(4) @first, i32 1),
           ptr addrspace(4) @second, ptr addrspace(4) @third ]",
        "%index = urem i32 %x, 3
         %at = getelementptr ptr addrspace(4), ptr addrspace(4) @pointers, i32 %index
         %pointer = load ptr addrspace(4), ptr addrspace(4) %at
         %r = load i32, ptr addrspace(4) %pointer",
    )
    .gives(|_, x| 20 + 10 * (x % 3));
}

#[test]
fn variables_in_global_memory_start_with_their_initializers() {
    for linkage in ["internal", "protected", ""] {
        Items::with(
            &format!(
                "@zeros = {linkage} addrspace(1) global [200 x i32] zeroinitializer
                 @five = {linkage} addrspace(1) global i32 5"
            ),
            "%at = getelementptr i32, ptr addrspace(1) @zeros, i32 %id
             %zero = atomicrmw add ptr addrspace(1) %at, i32 %x monotonic
             %stored = load volatile i32, ptr addrspace(1) %at
             %five = load volatile i32, ptr addrspace(1) @five
             %sum = add i32 %zero, %five
             %r = xor i32 %sum, %stored",
        )
        .gives(|_, x| x ^ 5);
    }
}

#[test]
fn a_barrier_lets_waves_exchange_values_in_lds() {
    Items::with(
        "@bytes = internal addrspace(3) global [97 x i8] poison
         @words = internal addrspace(3) global [96 x i64] poison",
        "%byte.at = getelementptr i8, ptr addrspace(3) @bytes, i32 %local
         %word.at = getelementptr i64, ptr addrspace(3) @words, i32 %local
         %byte = trunc i32 %local to i8
         %word = zext i32 %x to i64
         store i8 %byte, ptr addrspace(3) %byte.at
         store i64 %word, ptr addrspace(3) %word.at
         call void @barrier()
         %mirror = sub i32 95, %local
         %mirror.at = getelementptr i8, ptr addrspace(3) @bytes, i32 %mirror
         %index = load i8, ptr addrspace(3) %mirror.at
         %other.at = getelementptr i64, ptr addrspace(3) @words, i8 %index
         %other = load i64, ptr addrspace(3) %other.at
         %r = trunc i64 %other to i32",
    )
    .gives(|id, _| Items::input(id / 96 * 96 + 95 - id % 96));
}

#[test]
fn a_loop_with_barriers_sums_a_group() {
    Items::with(
        "@sums = internal addrspace(3) global [96 x i32] poison",
        "%own = getelementptr i32, ptr addrspace(3) @sums, i32 %local
         store i32 %x, ptr addrspace(3) %own
         br label %round
       round:
         %step = phi i32 [ 64, %entry ], [ %half, %join ]
         call void @barrier()
         %partner = add i32 %local, %step
         %low = icmp ult i32 %local, %step
         %exists = icmp ult i32 %partner, 96
         %works = and i1 %low, %exists
         br i1 %works, label %add, label %join
       add:
         %partner.at = getelementptr i32, ptr addrspace(3) @sums, i32 %partner
         %a = load i32, ptr addrspace(3) %own
         %b = load i32, ptr addrspace(3) %partner.at
         %sum = add i32 %a, %b
         store i32 %sum, ptr addrspace(3) %own
         br label %join
       join:
         %half = lshr i32 %step, 1
         %more = icmp ne i32 %half, 0
         br i1 %more, label %round, label %done
       done:
         call void @barrier()
         %r = load i32, ptr addrspace(3) @sums",
    )
    .gives(|id, _| {
        (0..96).map(|item| Items::input(id / 96 * 96 + item)).fold(0, u32::wrapping_add)
    });
}
