//! The few pieces of metadata that have an effect.

use super::{Lower, Result, fault};
use crate::{Flags, FunctionId, Kind, Op, Orders, PalMetadata, Space, Type, Value, spelling};
use smallvec::SmallVec;
use std::borrow::Cow;

const MODULE_FLAGS: &[u8] = b"llvm.module.flags";
const OPENCL_VERSION: &[u8] = b"opencl.ocl.version";
const PRINTF_FORMATS: &[u8] = b"llvm.printf.fmts";
const PAL_PAIRS: &[u8] = b"amdgpu.pal.metadata";
const PAL_MESSAGE_PACK: &[u8] = b"amdgpu.pal.metadata.msgpack";
/// The named nodes that [`Metadata::apply_named`] needs.
pub const NAMED: [&[u8]; 5] =
    [PRINTF_FORMATS, MODULE_FLAGS, OPENCL_VERSION, PAL_PAIRS, PAL_MESSAGE_PACK];

/// A member of a tuple.
#[derive(Clone, Copy, PartialEq)]
pub enum Item<'a> {
    String(&'a [u8]),
    Integer(u64),
    Float(f32),
    Node(usize),
    Other,
}

pub type Tuple<'a> = SmallVec<[Item<'a>; 4]>;

impl Item<'_> {
    pub fn number(ty: Type, bits: u64) -> Self {
        match ty {
            Type::F32 => Item::Float(f32::from_bits(bits as u32)),
            _ if ty.kind() == Kind::Int => Item::Integer(bits),
            _ => Item::Other,
        }
    }
}

/// A reader gives the members of its nodes, and gets their effects.
pub trait Metadata<'a> {
    fn lower(&mut self) -> &mut Lower;

    /// What an [`Item::String`] stands for.
    fn bytes(written: &[u8]) -> Cow<'_, [u8]>;

    /// The members of a node; none unless it is a tuple.
    fn tuple(&mut self, node: usize) -> Result<Tuple<'a>>;

    /// The tuples among `items`.
    fn tuples(&mut self, items: &[Item<'a>]) -> Result<Vec<Tuple<'a>>> {
        let nodes = items.iter().filter_map(|item| match *item {
            Item::Node(node) => Some(self.tuple(node)),
            _ => None,
        });
        nodes.collect()
    }

    /// Keeps a string, or the first member of a tuple, for the call whose argument it is.
    fn note_word(&mut self, mut item: Item<'a>) -> Result<()> {
        if let Item::Node(node) = item {
            item = self.tuple(node)?.first().copied().unwrap_or(Item::Other);
        }
        let Item::String(word) = item else { return Err(fault("this metadata must be a string")) };
        self.lower().word = Self::bytes(word).into_owned();
        Ok(())
    }

    fn apply_named(&mut self, name: &[u8], members: &[Item<'a>]) -> Result<()> {
        let tuples = self.tuples(members)?;
        let module = &mut self.lower().module;
        let is_packed = matches!(module.pal_metadata, Some(PalMetadata::MessagePack(_)));
        match (name, tuples.first().map(|first| &first[..])) {
            (MODULE_FLAGS, _) => {
                for flag in &tuples {
                    if let [_, Item::String(key), Item::Integer(version)] = flag[..]
                        && let b"amdhsa_code_object_version" | b"amdgpu_code_object_version" = key
                    {
                        module.code_object_version = Some(version as u32);
                    }
                }
            }
            (OPENCL_VERSION, Some(&[Item::Integer(major), Item::Integer(minor), ..])) => {
                module.opencl_version = Some((major as u32, minor as u32));
            }
            (PRINTF_FORMATS, _) => {
                module.printf_formats.extend(tuples.iter().filter_map(|tuple| match tuple[..] {
                    [Item::String(raw), ..] => {
                        Some(String::from_utf8_lossy(&Self::bytes(raw)).into_owned())
                    }
                    _ => None,
                }));
            }
            (PAL_PAIRS, Some(items)) if !is_packed => {
                let pairs = items.chunks(2).filter_map(|pair| match *pair {
                    [Item::Integer(key), Item::Integer(value)] => Some((key as u32, value as u32)),
                    _ => None,
                });
                module.pal_metadata = Some(PalMetadata::Pairs(pairs.collect()));
            }
            (PAL_MESSAGE_PACK, Some(&[Item::String(raw), ..])) => {
                module.pal_metadata = Some(PalMetadata::MessagePack(Self::bytes(raw).to_vec()));
            }
            _ => {}
        }
        Ok(())
    }

    fn attach_to_function(&mut self, id: FunctionId, name: &[u8], node: usize) -> Result<()> {
        let is_size = matches!(name, b"reqd_work_group_size" | b"work_group_size_hint");
        if !is_size && !name.starts_with(b"kernel_arg_") {
            return Ok(());
        }
        let items = self.tuple(node)?;
        let function = &mut self.lower().module.functions[id];
        let kernel = &mut function.kernel;
        let list = match name {
            b"kernel_arg_name" => &mut kernel.arg_names,
            b"kernel_arg_type" => &mut kernel.arg_types,
            b"kernel_arg_base_type" => &mut kernel.arg_base_types,
            b"kernel_arg_access_qual" => &mut kernel.arg_access,
            b"kernel_arg_type_qual" => &mut kernel.arg_qualifiers,
            _ if is_size => {
                let [Item::Integer(x), Item::Integer(y), Item::Integer(z)] = items[..] else {
                    return Err(fault("a workgroup size is three integers"));
                };
                let size = Some([x, y, z].map(|n| u32::try_from(n).unwrap_or(u32::MAX)));
                match name {
                    b"reqd_work_group_size" => kernel.required_size = size,
                    _ => kernel.size_hint = size,
                }
                return Ok(());
            }
            _ => return Ok(()),
        };
        let strings = items.into_iter().map(|item| match item {
            Item::String(raw) => String::from_utf8_lossy(&Self::bytes(raw)).into_owned(),
            _ => String::new(),
        });
        let params = function.signature.params.len();
        *list = strings.chain(std::iter::repeat(String::new())).take(params).collect();
        Ok(())
    }

    /// `subject` is the first instruction that was made of the one that has the node.
    #[inline]
    fn attach(&mut self, subject: Value, name: &[u8], node: usize) -> Result<()> {
        let (mut op, mut flags) = (self.lower().body[subject].op, Flags::NONE);
        match (&mut op, name) {
            (_, b"tbaa" | b"dbg") => return Ok(()),
            (Op::FDiv { ulp_tenths } | Op::Sqrt { ulp_tenths }, b"fpmath") => {
                if let [Item::Float(ulps)] = self.tuple(node)?[..] {
                    *ulp_tenths = (ulps * 10.0) as u8;
                }
            }
            (Op::Fence(access), b"mmra") => {
                access.orders = self.fenced_memory(node)?.unwrap_or(access.orders);
            }
            (Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::CmpXchg(_), _) => {
                flags = spelling::access_hint::parse(name).unwrap_or_default();
                if flags == Flags::INVARIANT && !matches!(op, Op::Load(_)) {
                    return Ok(());
                }
                if name == b"noalias.addrspace" && self.excludes_private(node)? {
                    flags = Flags::NOT_PRIVATE;
                }
            }
            _ => return Ok(()),
        }
        let inst = &mut self.lower().body[subject];
        (inst.op, inst.flags) = (op, inst.flags | flags);
        Ok(())
    }

    /// The one kind of memory to which a tag, or a list of tags, narrows a fence.
    fn fenced_memory(&mut self, node: usize) -> Result<Option<Orders>> {
        let whole = self.tuple(node)?;
        let mut tags = self.tuples(&whole)?;
        tags.push(whole);
        let names = |memory: &[u8]| {
            tags.iter().any(|tag| {
                matches!(tag[..], [Item::String(b"amdgpu-synchronize-as" | b"amdgpu-as"), named]
                    if named == Item::String(memory))
            })
        };
        Ok(match (names(b"local"), names(b"global")) {
            (true, false) => Some(Orders::Local),
            (false, true) => Some(Orders::Global),
            _ => None,
        })
    }

    fn excludes_private(&mut self, ranges: usize) -> Result<bool> {
        Ok(self.tuple(ranges)?.chunks(2).any(|range| {
            matches!(*range, [Item::Integer(low), Item::Integer(high)]
                if (low..high).contains(&Space::PRIVATE.0.into()))
        }))
    }
}
