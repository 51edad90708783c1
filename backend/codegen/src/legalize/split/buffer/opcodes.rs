//! The instructions that move each amount of data.

use wavec_target::Opcode::{self, *};

/// By channels: of 32 bits, of 16 bits in pairs, and of 16 bits with a dword each.
pub const FORMAT_LOADS: [[Opcode; 4]; 3] = [
    [buffer_load_format_x, buffer_load_format_xy, buffer_load_format_xyz, buffer_load_format_xyzw],
    [
        buffer_load_format_d16_x,
        buffer_load_format_d16_xy,
        buffer_load_format_d16_xyz,
        buffer_load_format_d16_xyzw,
    ],
    [
        buffer_load_format_d16_x_unpacked,
        buffer_load_format_d16_xy_unpacked,
        buffer_load_format_d16_xyz_unpacked,
        buffer_load_format_d16_xyzw_unpacked,
    ],
];
pub const FORMAT_STORES: [[Opcode; 4]; 3] = [
    [
        buffer_store_format_x,
        buffer_store_format_xy,
        buffer_store_format_xyz,
        buffer_store_format_xyzw,
    ],
    [
        buffer_store_format_d16_x,
        buffer_store_format_d16_xy,
        buffer_store_format_d16_xyz,
        buffer_store_format_d16_xyzw,
    ],
    [
        buffer_store_format_d16_x_unpacked,
        buffer_store_format_d16_xy_unpacked,
        buffer_store_format_d16_xyz_unpacked,
        buffer_store_format_d16_xyzw_unpacked,
    ],
];
pub const TYPED_LOADS: [[Opcode; 4]; 3] = [
    [
        tbuffer_load_format_x,
        tbuffer_load_format_xy,
        tbuffer_load_format_xyz,
        tbuffer_load_format_xyzw,
    ],
    [
        tbuffer_load_format_d16_x,
        tbuffer_load_format_d16_xy,
        tbuffer_load_format_d16_xyz,
        tbuffer_load_format_d16_xyzw,
    ],
    [
        tbuffer_load_format_d16_x_unpacked,
        tbuffer_load_format_d16_xy_unpacked,
        tbuffer_load_format_d16_xyz_unpacked,
        tbuffer_load_format_d16_xyzw_unpacked,
    ],
];
pub const TYPED_STORES: [[Opcode; 4]; 3] = [
    [
        tbuffer_store_format_x,
        tbuffer_store_format_xy,
        tbuffer_store_format_xyz,
        tbuffer_store_format_xyzw,
    ],
    [
        tbuffer_store_format_d16_x,
        tbuffer_store_format_d16_xy,
        tbuffer_store_format_d16_xyz,
        tbuffer_store_format_d16_xyzw,
    ],
    [
        tbuffer_store_format_d16_x_unpacked,
        tbuffer_store_format_d16_xy_unpacked,
        tbuffer_store_format_d16_xyz_unpacked,
        tbuffer_store_format_d16_xyzw_unpacked,
    ],
];

/// Bytes, with the load, the store and the scalar load of that size; widest first.
pub const PIECES: [(u32, [Option<Opcode>; 3]); 8] = [
    (64, [None, None, Some(s_buffer_load_dwordx16)]),
    (32, [None, None, Some(s_buffer_load_dwordx8)]),
    (16, [Some(buffer_load_dwordx4), Some(buffer_store_dwordx4), Some(s_buffer_load_dwordx4)]),
    (12, [Some(buffer_load_dwordx3), Some(buffer_store_dwordx3), None]),
    (8, [Some(buffer_load_dwordx2), Some(buffer_store_dwordx2), Some(s_buffer_load_dwordx2)]),
    (4, [Some(buffer_load_dword), Some(buffer_store_dword), Some(s_buffer_load_dword)]),
    (2, [Some(buffer_load_ushort), Some(buffer_store_short), Some(buffer_load_ushort)]),
    (1, [Some(buffer_load_ubyte), Some(buffer_store_byte), Some(buffer_load_ubyte)]),
];

/// The load like `opcode` that gives so many dwords, if there is one.
pub fn resized_load(opcode: Opcode, dwords: u32) -> Option<Opcode> {
    let by_channels = [FORMAT_LOADS[0], TYPED_LOADS[0]].into_iter().find(|it| it.contains(&opcode));
    let column = |column: usize| PIECES.iter().any(|piece| piece.1[column] == Some(opcode));
    let piece = PIECES.iter().find(|piece| piece.0 == 4 * dwords);
    by_channels
        .map(|row| row[dwords as usize - 1])
        .or_else(|| piece?.1[[0, 2].into_iter().find(|&it| column(it))?])
}
