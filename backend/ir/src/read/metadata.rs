//! Metadata. The first walk notes where each node is; the few that matter are parsed on demand.

use super::cursor::unescape;
use super::types::Written;
use super::{Reader, Result};
use crate::{Flags, KernelMetadata, Kind, Op, Orders, PalMetadata, Space, Type, Value, spelling};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

#[derive(Default)]
pub(super) struct Index {
    /// Where each `!N` is defined, by `N`; 0 where it is not.
    dense: Vec<u32>,
    /// The same, for numbers out of proportion to the source.
    sparse: FxHashMap<u64, u32>,
    module_flags: Option<usize>,
    opencl_version: Option<usize>,
    pal_pairs: Option<usize>,
    pal_message_pack: Option<usize>,
}

/// A member of a tuple.
#[derive(Clone, Copy, PartialEq)]
enum Item<'a> {
    String(&'a [u8]),
    Integer(u64),
    Float(f32),
    /// A node, by where it is written.
    Node(usize),
    Other,
}

type Tuple<'a> = SmallVec<[Item<'a>; 4]>;

impl<'a> Reader<'a> {
    /// `!N = ...` or `!name = !{...}`
    pub(super) fn metadata_definition(&mut self) -> Result<()> {
        let start = self.text.at;
        let number = self.text.digits(1);
        let name = self.text.name()?;
        self.text.expect(b'=')?;
        self.text.eat_word(b"distinct");
        let at = self.text.at;
        if let Some((number, _)) = number {
            let index = &mut self.metadata;
            let place = if number < self.text.source.len() as u64 / 4 {
                index.dense.resize(index.dense.len().max(number as usize + 1), 0);
                &mut index.dense[number as usize]
            } else {
                index.sparse.entry(number).or_default()
            };
            if std::mem::replace(place, at as u32) != 0 {
                return Err(self.text.error_at(start, format!("`!{number}` is defined twice")));
            }
        } else if name == b"llvm.module.flags" {
            self.metadata.module_flags = Some(at);
        } else if name == b"opencl.ocl.version" {
            self.metadata.opencl_version = Some(at);
        } else if name == b"amdgpu.pal.metadata" {
            self.metadata.pal_pairs = Some(at);
        } else if name == b"amdgpu.pal.metadata.msgpack" {
            self.metadata.pal_message_pack = Some(at);
        }
        self.skip_node()
    }

    /// Steps over `!N`, `!"text"`, `!{...}` or `!Kind(...)`.
    pub(super) fn skip_node(&mut self) -> Result<()> {
        self.text.expect(b'!')?;
        match self.text.peek() {
            b'"' => self.text.raw_string().map(drop),
            b'0'..=b'9' => self.text.number().map(drop),
            _ => {
                self.text.take_word();
                self.text.skip_brackets()
            }
        }
    }

    /// Takes a node or a reference to one, and gives where the node is written.
    #[inline]
    fn node(&mut self) -> Result<usize> {
        let at = self.text.at;
        let (b'!', Some((number, len))) = (self.text.peek(), self.text.digits(1)) else {
            return self.skip_node().map(|()| at);
        };
        let dense = usize::try_from(number).ok().and_then(|index| self.metadata.dense.get(index));
        match dense.or_else(|| self.metadata.sparse.get(&number)) {
            None | Some(0) => Err(self.text.error(format!("`!{number}` is not defined"))),
            Some(&definition) => {
                self.text.advance(1 + len);
                Ok(definition as usize)
            }
        }
    }

    /// The members of the node at `at`; none unless it is a tuple.
    fn tuple(&mut self, at: usize) -> Result<Tuple<'a>> {
        let mut items = Tuple::new();
        self.visit(at, |reader| {
            if !(reader.text.eat(b'!') && reader.text.eat(b'{')) {
                return Ok(());
            }
            reader.list(b'}', |reader| {
                items.push(reader.item()?);
                Ok(())
            })
        })?;
        Ok(items)
    }

    fn item(&mut self) -> Result<Item<'a>> {
        if self.text.rest().starts_with(b"!\"") {
            self.text.advance(1);
            return self.text.raw_string().map(Item::String);
        }
        if self.text.peek() == b'!' {
            return self.node().map(Item::Node);
        }
        if self.text.eat_word(b"null") {
            return Ok(Item::Other);
        }
        if let Written::Type(ty) = self.written_type()?
            && let Some(bits) = self.scalar_literal(ty)?
        {
            return Ok(match ty {
                Type::F32 => Item::Float(f32::from_bits(bits as u32)),
                _ if ty.kind() == Kind::Int => Item::Integer(bits),
                _ => Item::Other,
            });
        }
        self.skip_operand().map(|()| Item::Other)
    }

    /// Steps to the comma or closing bracket that ends an operand.
    pub(super) fn skip_operand(&mut self) -> Result<()> {
        loop {
            match self.text.peek() {
                b',' | b')' | b'}' | 0 => return Ok(()),
                b'(' | b'[' | b'{' | b'<' => self.text.skip_brackets()?,
                b'"' => drop(self.text.raw_string()?),
                _ => self.text.advance(1),
            }
        }
    }

    /// The tuples that the tuple at `at` lists.
    fn tuples(&mut self, at: Option<usize>) -> Result<Vec<Tuple<'a>>> {
        let items = at.map(|at| self.tuple(at)).transpose()?.unwrap_or_default();
        let nodes = items.into_iter().filter_map(|item| match item {
            Item::Node(at) => Some(self.tuple(at)),
            _ => None,
        });
        nodes.collect()
    }

    pub(super) fn module_metadata(&mut self) -> Result<()> {
        for flag in self.tuples(self.metadata.module_flags)? {
            if let [_, Item::String(key), Item::Integer(version)] = flag[..]
                && matches!(key, b"amdhsa_code_object_version" | b"amdgpu_code_object_version")
            {
                self.module.code_object_version = Some(version as u32);
            }
        }
        if let Some(version) = self.tuples(self.metadata.opencl_version)?.first()
            && let [Item::Integer(major), Item::Integer(minor), ..] = version[..]
        {
            self.module.opencl_version = Some((major as u32, minor as u32));
        }
        if let Some(items) = self.tuples(self.metadata.pal_pairs)?.first() {
            let pairs = items.chunks(2).filter_map(|pair| match *pair {
                [Item::Integer(key), Item::Integer(value)] => Some((key as u32, value as u32)),
                _ => None,
            });
            self.module.pal_metadata = Some(PalMetadata::Pairs(pairs.collect()));
        }
        if let Some(items) = self.tuples(self.metadata.pal_message_pack)?.first()
            && let [Item::String(raw), ..] = items[..]
        {
            self.module.pal_metadata = Some(PalMetadata::MessagePack(unescape(raw).to_vec()));
        }
        Ok(())
    }

    /// The `!name !N` pairs before a function's body.
    pub(super) fn function_metadata(&mut self, params: usize) -> Result<KernelMetadata> {
        let mut kernel = KernelMetadata::default();
        while self.text.peek() == b'!' {
            let (name, at, node) = (self.text.name()?, self.text.at, self.node()?);
            let list = match name {
                b"kernel_arg_name" => &mut kernel.arg_names,
                b"kernel_arg_type" => &mut kernel.arg_types,
                b"kernel_arg_base_type" => &mut kernel.arg_base_types,
                b"kernel_arg_access_qual" => &mut kernel.arg_access,
                b"kernel_arg_type_qual" => &mut kernel.arg_qualifiers,
                b"reqd_work_group_size" | b"work_group_size_hint" => {
                    use Item::Integer;
                    let [Integer(x), Integer(y), Integer(z)] = self.tuple(node)?[..] else {
                        return Err(self.text.error_at(at, "a workgroup size is three integers"));
                    };
                    let size = Some([x, y, z].map(|n| u32::try_from(n).unwrap_or(u32::MAX)));
                    match name {
                        b"reqd_work_group_size" => kernel.required_size = size,
                        _ => kernel.size_hint = size,
                    }
                    continue;
                }
                _ => continue,
            };
            let strings = self.tuple(node)?.into_iter().map(|item| match item {
                Item::String(raw) => String::from_utf8_lossy(&unescape(raw)).into_owned(),
                _ => String::new(),
            });
            *list = strings.chain(std::iter::repeat(String::new())).take(params).collect();
        }
        Ok(kernel)
    }

    /// The `, !name !N` pairs after an instruction. They apply to `subject`.
    pub(super) fn attachments(&mut self, subject: Option<Value>) -> Result<()> {
        while self.text.eat(b',') {
            if self.text.peek() != b'!' {
                return Err(self.text.expected("metadata"));
            }
            let (name, node) = (self.text.name()?, self.node()?);
            let Some(subject) = subject else { continue };
            let (mut op, mut flags) = (self.function.body[subject].op, Flags::NONE);
            match (&mut op, name) {
                (_, b"tbaa" | b"dbg") => continue,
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
                        continue;
                    }
                    if name == b"noalias.addrspace" && self.excludes_private(node)? {
                        flags = Flags::NOT_PRIVATE;
                    }
                }
                _ => continue,
            }
            let inst = &mut self.function.body[subject];
            (inst.op, inst.flags) = (op, inst.flags | flags);
        }
        Ok(())
    }

    /// The one kind of memory to which a tag, or a list of tags, narrows a fence.
    fn fenced_memory(&mut self, node: usize) -> Result<Option<Orders>> {
        let mut tags = self.tuples(Some(node))?;
        tags.push(self.tuple(node)?);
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
