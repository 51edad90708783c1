//! Accesses through a descriptor: addresses, range checks, formats and atomics.

use wavec_target::BufferField::{self, AddLane, IndexStride, PieceSize, Records, Stride, Swizzle};
use wavec_target::Opcode::*;
use wavec_target::{
    BufferDescriptor, BufferFormat, BufferSelect, Counter, Flags, Inst, Modifiers, NumberKind,
    Opcode, Operand, Reg,
};

use crate::kernel::*;

const SCALED: Operand = v(3);

fn descriptor(kernel: &Kernel, fields: &[(BufferField, u32)]) -> BufferDescriptor {
    let plain = kernel.target.plain_descriptor().with_selects(BufferSelect::COMPONENTS);
    fields.iter().fold(plain, |descriptor, &(field, value)| descriptor.with(field, value))
}

fn get(opcode: Opcode, result: Operand, address: Operand, flags: Flags) -> Inst {
    flagged(op(opcode, &[result], &[address, DESCRIPTOR, NONE, int(0)]), flags)
}

fn put(opcode: Opcode, data: Operand) -> Inst {
    flagged(op(opcode, &[], &[OFFSET, DESCRIPTOR, data, int(0)]), Flags::OFFEN)
}

fn drain() -> Inst {
    Inst::immediate(s_waitcnt, 0)
}

/// `body`, with each dword of the buffer holding its own number, and a descriptor with these fields.
fn numbered(kernel: &Kernel, fields: &[(BufferField, u32)], body: &[Inst]) -> Vec<Inst> {
    let fill = Kernel::describe(descriptor(kernel, &[]), &[put(buffer_store_dword, ID), drain()]);
    let body = [&[mov(RESULT, ID)], body, &[drain()]].concat();
    [fill, Kernel::describe(descriptor(kernel, fields), &body)].concat()
}

/// The numbers of the first `count` dwords, and then zeros.
fn first(count: u32) -> impl Fn(u32) -> u32 {
    move |id| if id < count { id } else { 0 }
}

#[test]
fn a_raw_load_is_range_checked_dword_by_dword() {
    for kernel in Kernel::generations() {
        let pair = get(buffer_load_dwordx2, Operand::vgpr(3, 2), OFFSET, Flags::OFFEN);
        let taking =
            |half| numbered(&kernel, &[(Records, 40)], &[pair, drain(), mov(RESULT, half)]);
        kernel.gives(&taking(v(3)), first(10));
        kernel.gives(&taking(v(4)), |id| first(10)(id + 1));
    }
}

#[test]
fn stores_and_atomics_out_of_range_change_nothing() {
    for kernel in Kernel::generations() {
        let limited = descriptor(&kernel, &[(Records, 40)]);
        let reload = Kernel::describe(
            descriptor(&kernel, &[]),
            &[get(buffer_load_dword, RESULT, OFFSET, Flags::OFFEN), drain()],
        );
        let body = [put(buffer_store_dword, ID), put(buffer_atomic_add, OFFSET), drain()];
        let body = [Kernel::describe(limited, &body), reload].concat();
        kernel.gives(&body, |id| if id < 10 { 5 * id } else { FILL });

        let swap =
            Inst { defs: [RESULT, NONE], ..flagged(put(buffer_atomic_swap, RESULT), Flags::GLC) };
        let body = Kernel::describe(limited, &[mov(RESULT, ID), swap, drain()]);
        kernel.gives(&body, |id| if id < 10 { FILL } else { 0 });
    }
}

#[test]
fn a_compare_and_swap_takes_the_new_value_first() {
    for kernel in Kernel::generations() {
        let body = [
            mov(v(3), int(99)),
            mov(v(4), int(5)),
            put(buffer_atomic_cmpswap, Operand::vgpr(3, 2)),
            get(buffer_load_dword, RESULT, OFFSET, Flags::OFFEN),
        ];
        kernel.gives(&numbered(&kernel, &[], &body), |id| if id == 5 { 99 } else { id });
    }
}

#[test]
fn the_scalar_offset_counts_against_the_records_where_it_can() {
    let load = op(buffer_load_dword, &[RESULT], &[OFFSET, DESCRIPTOR, NONE, int(8)]);
    let body = |kernel: &Kernel| numbered(kernel, &[(Records, 40)], &[flagged(load, Flags::OFFEN)]);
    let [faulty @ .., a, b, c, d, e] = &Kernel::generations();
    for kernel in faulty {
        kernel.refuses(&body(kernel), "range check mishandles a scalar offset");
    }
    for kernel in [a, b, c, d, e] {
        kernel.gives(&body(kernel), |id| first(10)(id + 2));
    }
}

#[test]
fn records_count_bytes_or_elements_by_generation() {
    // Of 12 records with a stride of 4: the dwords in range by index, and those by offset.
    for (processor, by_index, by_offset) in
        [("gfx700", 12, 16), ("gfx803", 3, 3), ("gfx900", 12, 3)]
    {
        let kernel = Kernel { work_items: 16, ..Kernel::on(processor) };
        for (address, flags, count) in
            [(ID, Flags::IDXEN, by_index), (OFFSET, Flags::OFFEN, by_offset)]
        {
            let load = get(buffer_load_dword, RESULT, address, flags);
            kernel.gives(&numbered(&kernel, &[(Stride, 4), (Records, 12)], &[load]), first(count));
        }
    }
}

#[test]
fn a_field_chooses_the_range_check_where_there_is_one() {
    for kernel in ["gfx1010", "gfx1100"].map(Kernel::on) {
        // Each lane reads the dword after its element, which lies beyond the stride.
        let load = offset(get(buffer_load_dword, RESULT, SCALED, Flags::IDXEN), 4);
        let body = [op(v_and_b32, &[SCALED], &[int(15), ID]), load];
        for (check, records, count) in
            [(0, 12, 0), (1, 12, 12), (2, 1, 16), (2, 0, 0), (3, 8, 16), (3, 4, 0)]
        {
            let fields = [(Stride, 4), (Records, records), (BufferField::RangeCheck, check)];
            let wanted = |id| if id % 16 < count { id % 16 + 1 } else { 0 };
            kernel.gives(&numbered(&kernel, &fields, &body), wanted);
        }
    }
}

#[test]
fn a_descriptor_with_no_format_is_empty() {
    for kernel in Kernel::generations() {
        let load = get(buffer_load_dword, RESULT, OFFSET, Flags::OFFEN);
        kernel.gives(&numbered(&kernel, &[(BufferField::Format, 0)], &[load]), |_| 0);
    }
}

#[test]
fn a_wide_address_is_added_to_the_base_unchecked() {
    let kernel = Kernel::on("gfx600");
    let load = get(buffer_load_dword, RESULT, Operand::vgpr(3, 2), Flags::ADDR64);
    let body = [mov(v(3), OFFSET), mov(v(4), int(0)), load];
    kernel.gives(&numbered(&kernel, &[(Records, 0)], &body), |id| id);
}

#[test]
fn a_swizzled_buffer_interleaves_the_dwords_of_eight_elements() {
    let fields = [(Stride, 8), (Swizzle, 1), (PieceSize, 1), (IndexStride, 0)];
    let second_dword = |id: u32| id % 16 / 8 * 16 + 8 + id % 8;
    let index = op(v_and_b32, &[SCALED], &[int(15), ID]);
    for kernel in Kernel::generations() {
        let load = offset(get(buffer_load_dword, RESULT, SCALED, Flags::IDXEN), 4);
        kernel.gives(&numbered(&kernel, &fields, &[index, load]), second_dword);
    }
    let pair = get(buffer_load_dwordx2, Operand::vgpr(4, 2), SCALED, Flags::IDXEN);
    let body = |kernel| numbered(kernel, &fields, &[index, pair, drain(), mov(RESULT, v(5))]);
    let [whole, split] = &["gfx803", "gfx900"].map(Kernel::on);
    whole.refuses(&body(whole), "wider than a swizzled piece");
    split.gives(&body(split), second_dword);
}

#[test]
fn lane_numbers_are_added_to_the_index() {
    let load = op(buffer_load_dword, &[RESULT], &[NONE, DESCRIPTOR, NONE, int(0)]);
    let fields = [(Stride, 4), (AddLane, 1)];
    for kernel in ["gfx700", "gfx1030"].map(Kernel::on) {
        kernel.gives(&numbered(&kernel, &fields, &[load]), |id| id);
    }
    // Here the format's field extends the stride, so it must be zero.
    let kernel = Kernel::on("gfx900");
    kernel.refuses(&numbered(&kernel, &fields, &[load]), "at offset 16388");
    let fields = [fields[0], fields[1], (BufferField::Format, 0)];
    kernel.gives(&numbered(&kernel, &fields, &[load]), |id| id);
}

#[test]
fn a_scalar_load_reads_zero_beyond_the_records() {
    for kernel in Kernel::generations() {
        let pair = offset(op(s_buffer_load_dwordx2, &[Operand::sgpr(8, 2)], &[DESCRIPTOR]), 8);
        for (fields, half, wanted) in [
            ([(Records, 12), (Stride, 0)], s(8), FILL),
            ([(Records, 12), (Stride, 0)], s(9), 0),
            ([(Records, 2), (Stride, 8)], s(9), FILL),
        ] {
            let body = [nop(4), pair, drain(), mov(RESULT, half)];
            kernel.gives(&Kernel::describe(descriptor(&kernel, &fields), &body), |_| wanted);
        }
    }
}

#[test]
fn a_load_into_lds_is_waited_for_like_any_other() {
    for kernel in ["gfx900", "gfx1030"].map(Kernel::on) {
        let kernel = Kernel { lds: 512, ..kernel };
        let load = op(buffer_load_dword, &[], &[SCALED, DESCRIPTOR, NONE, int(0)]);
        let body = [
            mov(Operand::reg(Reg::M0, 1), int(16)),
            op(v_xor_b32, &[SCALED], &[int(4), OFFSET]),
            flagged(flagged(load, Flags::OFFEN), Flags::LDS),
            kernel.wait(Counter::Vm, 0),
            offset(op(ds_read_b32, &[RESULT], &[OFFSET]), 16),
        ];
        let body = numbered(&kernel, &[], &body);
        kernel.needs(
            &body,
            body.len() - 3,
            |id| id ^ 1,
            "before the wait for a load that writes it",
        );
    }
}

fn format_code(kernel: &Kernel, bits: [u8; 4], kind: NumberKind) -> u8 {
    kernel.target.buffer_format_code(BufferFormat { bits, kind }).unwrap()
}

fn typed(inst: Inst, code: u8) -> Inst {
    inst.with_mods(Modifiers { offset1: code, ..inst.mods })
}

/// A dword in memory, its format, and its components in registers.
fn elements() -> [(u32, [u8; 4], NumberKind, [u32; 4]); 8] {
    use NumberKind::*;
    let floats = |values: [f32; 4]| values.map(f32::to_bits);
    [
        (0xff33_6600, [8; 4], Unorm, floats([0.0, 0.4, 0.2, 1.0])),
        (0x8001_7fff, [16, 16, 0, 0], Snorm, floats([1.0, -1.0, 0.0, 0.0])),
        (0x80ff_7f01, [8; 4], Sint, [1, 127, -1, -128].map(i32::cast_unsigned)),
        (0xfffe_0003, [16, 16, 0, 0], Sscaled, floats([3.0, -2.0, 0.0, 0.0])),
        (0xc000_3e00, [16, 16, 0, 0], Float, floats([1.5, -2.0, 0.0, 0.0])),
        (2 << 30 | 1023 << 20 | 5 << 10 | 9, [10, 10, 10, 2], Uint, [9, 5, 1023, 2]),
        (7 << 22 | 6 << 12 | 5 << 2 | 3, [2, 10, 10, 10], Uint, [3, 5, 6, 7]),
        (0x1c0 << 22 | 0x400 << 11 | 0x3e0, [11, 11, 10, 0], Float, floats([1.5, 2.0, 0.5, 0.0])),
    ]
}

#[test]
fn a_typed_load_converts_each_component() {
    for kernel in Kernel::generations() {
        for (stored, bits, kind, values) in elements() {
            let load = get(tbuffer_load_format_xyzw, Operand::vgpr(3, 4), OFFSET, Flags::OFFEN);
            let load = typed(load, format_code(&kernel, bits, kind));
            for (at, wanted) in (3..).zip(values) {
                let store = [mov(RESULT, int(stored.into())), put(buffer_store_dword, RESULT)];
                let body = [&store[..], &[drain(), load, drain(), mov(RESULT, v(at))]].concat();
                kernel.gives(&Kernel::describe(descriptor(&kernel, &[]), &body), |_| wanted);
            }
        }
    }
}

#[test]
fn a_store_converts_to_the_descriptors_format() {
    let saturating = [
        (0x00ff_00ff, [8; 4], NumberKind::Unorm, [2.0, -1.0, 1.0, f32::NAN].map(f32::to_bits)),
        (0x0001_ffff, [16, 16, 0, 0], NumberKind::Uint, [70_000, 1, 0, 0]),
    ];
    for kernel in Kernel::generations() {
        for (wanted, bits, kind, values) in elements().into_iter().chain(saturating) {
            let mut body: Vec<_> =
                (3..).zip(values).map(|(at, it)| mov(v(at), int(it.into()))).collect();
            body.extend([
                put(buffer_store_format_xyzw, Operand::vgpr(3, 4)),
                get(buffer_load_dword, RESULT, OFFSET, Flags::OFFEN),
                drain(),
            ]);
            let described = descriptor(&kernel, &[]).with_format(format_code(&kernel, bits, kind));
            kernel.gives(&Kernel::describe(described, &body), |_| wanted);
        }
    }
}

#[test]
fn a_format_load_follows_the_selects_and_is_in_range_only_as_a_whole() {
    use BufferSelect::*;
    for kernel in Kernel::generations() {
        let code = format_code(&kernel, [16, 16, 0, 0], NumberKind::Uint);
        let described = descriptor(&kernel, &[(Records, 42)]).with_format(code);
        let load = get(buffer_load_format_xyzw, Operand::vgpr(3, 4), OFFSET, Flags::OFFEN);
        let taking = |at| {
            let body = [load, drain(), mov(RESULT, v(at))];
            Kernel::describe(described.with_selects([One, X, Zero, W]), &body)
        };
        kernel.gives(&taking(3), |_| 1);
        kernel.gives(&taking(4), |id| if id < 10 { 0x0707 } else { 0 });
        kernel.gives(&taking(5), |_| 0);
        kernel.refuses(&taking(6), "never-written");
        let unaligned = Kernel::describe(described, &[offset(load, 1)]);
        kernel.refuses(&unaligned, "aligned to 2 bytes");
    }
}

#[test]
fn half_precision_components_are_packed_where_the_processor_packs_them() {
    const SEVEN: u32 = 0x4700;
    let run = |processor, body: &[Inst], wanted: &dyn Fn(u32) -> u32| {
        let kernel = Kernel::on(processor);
        let code = format_code(&kernel, [8; 4], NumberKind::Uscaled);
        let body = [body, &[drain()]].concat();
        kernel.gives(&Kernel::describe(descriptor(&kernel, &[]).with_format(code), &body), wanted);
    };
    let load = |opcode, result| get(opcode, result, OFFSET, Flags::OFFEN);
    for processor in ["gfx810", "gfx900", "gfx1100"] {
        run(processor, &[load(buffer_load_format_d16_xy, RESULT)], &|_| SEVEN << 16 | SEVEN);
    }
    let high = [mov(RESULT, ID), load(buffer_load_format_d16_hi_x, RESULT)];
    run("gfx900", &high, &|id| SEVEN << 16 | id);
    let unpacked = load(buffer_load_format_d16_xy_unpacked, Operand::vgpr(3, 2));
    let low_half = op(v_and_b32, &[RESULT], &[int(0xffff), v(4)]);
    run("gfx803", &[unpacked, drain(), low_half], &|_| SEVEN);
}
