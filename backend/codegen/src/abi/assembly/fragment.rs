//! Assembled inline assembly, as instructions between which waits can still be put.

use crate::mir::RegSet;
use wavec_target::{Immediate, Inst, Operand, Reg, Target, Unit};

const WORD_BYTES: usize = 4;

#[derive(Clone, Copy, Debug)]
pub enum Piece {
    Single(Inst),
    Pair([Inst; 2]),
    /// To the piece of this index, or to the end.
    Branch(Inst, usize),
    /// A word that is no instruction.
    Data(u32),
}

#[derive(Clone, Debug)]
pub struct Fragment {
    pub pieces: Vec<Piece>,
    /// Its lines that are only a comment, for the listing.
    pub comments: Vec<String>,
}

impl Fragment {
    pub fn assemble(text: &str, target: &Target) -> Result<Self, String> {
        let bytes = super::text::assemble_fragment(target, text)?;
        if !bytes.len().is_multiple_of(WORD_BYTES) {
            return Err(format!(
                "it makes {} bytes, and code comes in words of {WORD_BYTES}",
                bytes.len()
            ));
        }
        let (mut pieces, mut starts, mut at) = (Vec::new(), vec![0], 0);
        while let rest = &bytes[at..]
            && let Some(&word) = rest.first_chunk()
        {
            let (piece, len) = match (target.decode_dual(rest), target.decode(rest)) {
                (Some((pair, len)), _) => (Piece::Pair(pair), len),
                (None, Some((inst, len))) => (Piece::Single(inst), len),
                (None, None) => (Piece::Data(u32::from_le_bytes(word)), WORD_BYTES),
            };
            if let Piece::Single(inst) = piece
                && matches!(inst.opcode.info().unit, Unit::Image | Unit::LdsDirect)
            {
                let name = target.mnemonic(inst.opcode);
                return Err(format!("the waits and hazards of `{name}` are not supported"));
            }
            at += len;
            pieces.push(piece);
            starts.push(at);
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
        Ok(Self { pieces, comments: comments.map(printable).collect() })
    }

    /// The registers that its instructions write, whether or not the constraints say so. It must
    /// itself leave EXEC as it found it.
    pub fn written(&self) -> RegSet {
        let insts = self.pieces.iter().flat_map(|piece| match piece {
            Piece::Single(inst) | Piece::Branch(inst, _) => std::slice::from_ref(inst),
            Piece::Pair(pair) => pair,
            Piece::Data(_) => &[],
        });
        let mut written = RegSet::default();
        for def in insts.flat_map(|inst| inst.defs) {
            if let Operand::Reg { reg, dwords } = def
                && reg != Reg::NULL
            {
                written.insert(reg, dwords);
            }
        }
        written
    }
}
