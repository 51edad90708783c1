//! Assembled inline assembly, as instructions between which waits can still be put.

use crate::mir::RegSet;
use wavec_asm::Instruction;
use wavec_target::{Immediate, Inst, Opcode, Operand, Reg, Target};

const WORD_BYTES: usize = 4;

#[derive(Clone, Debug)]
pub enum Piece {
    Single(Inst),
    /// Two that nothing may come between.
    Pair([Inst; 2]),
    /// To the piece of this index, or to the end.
    Branch(Inst, usize),
    /// Words that must stay exactly as they are.
    Opaque(Vec<u32>),
}

#[derive(Clone, Debug)]
pub struct Fragment {
    pub pieces: Vec<Piece>,
    /// The registers that its instructions write, whether or not the constraints say so. It must
    /// itself leave EXEC as it found it.
    pub written: RegSet,
    /// Its lines that are only a comment, for the listing.
    pub comments: Vec<String>,
}

impl Fragment {
    pub fn assemble(text: &str, target: &Target) -> Result<Self, String> {
        let bytes = wavec_asm::assemble_fragment(target, text)?;
        let (words, []) = bytes.as_chunks::<WORD_BYTES>() else {
            return Err(format!(
                "it makes {} bytes, and code comes in words of {WORD_BYTES}",
                bytes.len()
            ));
        };
        let (mut pieces, mut starts, mut at) = (Vec::new(), vec![0], 0);
        let (mut written, mut is_opaque) = (RegSet::default(), false);
        while at < bytes.len() {
            let Some((instruction, len)) = Instruction::decode(target, &bytes[at..]) else {
                (is_opaque, at) = (true, at + WORD_BYTES);
                continue;
            };
            let Instruction { first, second, .. } = instruction;
            for def in [first].iter().chain(&second).flat_map(|inst| inst.defs) {
                if let Operand::Reg { reg, dwords } = def
                    && reg != Reg::NULL
                {
                    written.insert(reg, dwords);
                }
            }
            let mut again = Vec::new();
            is_opaque |=
                instruction.encode(target, &mut again).is_err() || again != bytes[at..at + len];
            // What counts from the program counter counts the bytes as they are written.
            is_opaque |= first.opcode == Opcode::s_getpc_b64;
            // No wait may be put inside a clause.
            is_opaque |= first.opcode == Opcode::s_clause;
            pieces.push(second.map_or(Piece::Single(first), |second| Piece::Pair([first, second])));
            at += len;
            starts.push(at);
        }
        if is_opaque {
            pieces = vec![Piece::Opaque(words.iter().copied().map(u32::from_le_bytes).collect())];
        }
        for (piece, &end) in pieces.iter_mut().zip(&starts[1..]) {
            if let Piece::Single(inst) = *piece
                && inst.opcode.info().immediate == Immediate::Branch
            {
                let to = end
                    .checked_add_signed(WORD_BYTES as isize * isize::from(inst.mods.offset as i16));
                let to = to.and_then(|to| starts.binary_search(&to).ok());
                *piece = Piece::Branch(
                    inst,
                    to.ok_or("a branch must go to one of its own instructions, or to its end")?,
                );
            }
        }
        let comments = text.lines().map(str::trim).filter(|line| line.starts_with(';'));
        let printable = |line: &str| line.replace(|it: char| it.is_control(), " ");
        Ok(Self { pieces, written, comments: comments.map(printable).collect() })
    }
}
