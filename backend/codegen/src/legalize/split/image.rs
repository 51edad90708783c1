//! The image intrinsics. A name gives the instruction and the dimension, and those give the address.

use super::{Parts, Result, Splitter};
use smallvec::SmallVec;
use wavec_ir::{Flags, ImageAccess, Kind, Op, TargetOp, Type, Value};
use wavec_target::Opcode::{self, *};
use wavec_target::{AddressPart, Dimension, Feature, Flags as Bits, Target};

const CHANNELS: u32 = 4;

#[derive(Clone, Copy)]
pub struct ImageIntrinsic {
    opcode: Opcode,
    dimension: Dimension,
    /// The instructions for gradients of 16 bits, and for a level of zero.
    with_half_gradients: Option<Opcode>,
    at_level_zero: Option<Opcode>,
}

fn dimension(word: &str) -> Option<Dimension> {
    let word = if word == "2darraymsaa" { "2dmsaaarray" } else { word };
    let letters = |it: &Dimension| it.spelling().bytes().filter(|&letter| letter != b'_');
    Dimension::ALL
        .into_iter()
        .find(|it| letters(it).map(|it| it.to_ascii_lowercase()).eq(word.bytes()))
}

pub fn resolve(name: &str, target: &Target) -> Option<ImageIntrinsic> {
    let named =
        |key: &str| Opcode::all().find(|it| it.name() == key).filter(|&it| target.supports(it));
    let plain = |opcode, dimension| ImageIntrinsic {
        opcode,
        dimension,
        with_half_gradients: None,
        at_level_zero: None,
    };
    let name = name.strip_prefix("llvm.amdgcn.image.")?;
    if let Some(types) = name.strip_prefix("bvh.intersect.ray.") {
        let is_wide = types.starts_with("i64");
        let opcode = if is_wide { image_bvh64_intersect_ray } else { image_bvh_intersect_ray };
        return target.supports(opcode).then(|| plain(opcode, Dimension::ALL[0]));
    }
    let words: SmallVec<[&str; 10]> = name.split('.').collect();
    let (end, dimension) = (0..).zip(&words).find_map(|(at, word)| Some((at, dimension(word)?)))?;
    let key = match &*words[..end].join("_") {
        "getresinfo" => "image_get_resinfo".into(),
        "getlod" => "image_get_lod".into(),
        "msaa_load" => "image_msaa_gather".into(),
        "msaa_load_x" => "image_msaa_load".into(),
        "atomic_min_flt" => "image_atomic_fmin".into(),
        "atomic_max_flt" => "image_atomic_fmax".into(),
        other => format!("image_{other}"),
    };
    let mut intrinsic = plain(named(&key)?, dimension);
    let info = intrinsic.opcode.info();
    if info.gradients() {
        intrinsic.with_half_gradients = named(&format!("{key}_g16"));
    } else if info.level() && (key.ends_with("_l") || key.contains("_l_")) {
        intrinsic.at_level_zero = named(&key.replace("_l", "_lz"));
    } else if info.level() && key.contains("_mip") {
        intrinsic.at_level_zero = named(&key.replace("_mip", ""));
    }
    (!info.multisampled() || dimension.is_multisampled()).then_some(intrinsic)
}

/// The arguments of a call, by their roles.
struct Arguments<'a> {
    data: &'a [Value],
    channels: Option<Value>,
    address: &'a [Value],
    descriptor: Value,
    /// With whether coordinates count texels.
    sampler: Option<[Value; 2]>,
    status: Value,
    policy: Value,
}

impl<'a> Arguments<'a> {
    fn of(opcode: Opcode, mut args: &'a [Value]) -> Option<Self> {
        let info = opcode.info();
        let data = args.split_off(..usize::from(info.srcs[2].dwords(u32::BITS)))?;
        let channels = if info.atomic() { None } else { Some(*args.split_off_first()?) };
        let (rest, &[status, policy]) = args.split_last_chunk()?;
        let (rest, sampler) = match info.has_sampler() {
            true => rest.split_last_chunk().map(|(rest, &sampler)| (rest, Some(sampler)))?,
            false => (rest, None),
        };
        let (&descriptor, address) = rest.split_last()?;
        Some(Self { data, channels, address, descriptor, sampler, status, policy })
    }
}

impl Splitter<'_> {
    pub(super) fn image(&mut self, value: Value, intrinsic: ImageIntrinsic) -> Result {
        let done = match intrinsic.opcode.info().ray_query() {
            true => self.ray_query(value, intrinsic.opcode),
            false => self.texels(value, intrinsic),
        };
        done.unwrap_or_else(|| Err(self.unsupported(value)))
    }

    fn texels(&mut self, value: Value, intrinsic: ImageIntrinsic) -> Option<Result> {
        let (old, target, info) = (self.old, self.cx.target, intrinsic.opcode.info());
        let args = Arguments::of(intrinsic.opcode, old.args(value))?;
        let (status, policy) = (old.as_constant(args.status)?, old.as_constant(args.policy)?);
        let (mut access, address) = self.image_address(intrinsic, args.address)?;
        let unnormalized = args.sampler.map_or(Some(1), |it| old.as_constant(it[1]))?;

        let leaves = self.leaves(old[value].ty).ok()?;
        let ty = args.data.first().map_or(leaves.first()?.0, |&data| old[data].ty);
        let has_halves = !info.atomic() && ty.element_bits() == 16;
        let packs = has_halves && target.supports(buffer_load_format_d16_xy);
        let is_possible = (has_halves || ty.bits() > 0 && ty.bits().is_multiple_of(32))
            && (!has_halves || info.converts() && target.holds_flag(intrinsic.opcode, Bits::D16))
            && !(packs && target.has(Feature::ImageHalvesBug) && (info.store() || info.gather()))
            && (status == 0 || status <= 0b11 && !info.store() && leaves.len() == 2)
            && args.data.iter().all(|&data| old[data].ty == ty);
        is_possible.then_some(())?;
        for (holds, bit) in [
            (target.cache_policy().is_volatile(policy), ImageAccess::VOLATILE),
            (unnormalized != 0, ImageAccess::UNNORMALIZED),
            (has_halves, ImageAccess::HALF_DATA),
            (status != 0, ImageAccess::STATUS),
            (status & 0b10 != 0, ImageAccess::LEVEL_STATUS),
        ] {
            access.traits |= if holds { bit } else { 0 };
        }

        let mut data: Parts = args.data.iter().flat_map(|&arg| self.dwords(arg)).collect();
        let channels = match args.channels {
            Some(channels) => old.as_constant(channels)? % (1 << CHANNELS),
            None => Some((1 << data.len().min(8)) - 1).filter(|_| matches!(ty.bits(), 32 | 64))?,
        };
        (access.cache, access.channels) = (policy as u8, channels.max(1) as u8);
        (!info.gather() || access.channels.is_power_of_two()).then_some(())?;
        let count = if info.gather() { CHANNELS } else { access.channels.count_ones() };
        let dwords = if packs { count.div_ceil(2) } else { count };
        let undef = self.builder.undef(Type::I32);
        if has_halves && !packs && info.store() {
            data = (0..ty.lanes()).map(|at| self.builder.field(&data, 16 * at, 16)).collect();
        }
        let results = match (info.load(), info.store()) {
            (true, true) => ty.bits() / 32,
            (_, true) => {
                data.resize(dwords as usize, undef);
                0
            }
            // Only a fault writes the status word, and then nothing writes the rest.
            _ if status != 0 => {
                data.resize(dwords as usize + 1, self.builder.int(0));
                dwords + 1
            }
            _ => dwords,
        };

        let descriptors = [Some(args.descriptor), args.sampler.map(|it| it[0])];
        let result = self.image_instruction(access, descriptors, &data, &address, results)?;
        if results == 0 {
            return Some(Ok(()));
        }
        let mut loaded: Parts = (0..results).map(|at| self.builder.dword(result, at)).collect();
        let word = if status != 0 { loaded.pop() } else { (leaves.len() > 1).then_some(undef) };
        loaded.resize(loaded.len().max(ty.lanes() as usize * 2), undef);
        if has_halves && !packs {
            loaded =
                self.builder.join(Type::I16.vector(ty.lanes()), &loaded[..ty.lanes() as usize]);
        }
        (loaded.len() as u32 * 32 >= ty.bits()).then_some(())?;
        let mut parts = self.builder.separate(ty, &loaded);
        parts.extend(word);
        Some(self.define(value, &parts))
    }

    /// Chooses the instruction by the widths of the address's parts, and packs those.
    fn image_address(
        &mut self,
        ImageIntrinsic { mut opcode, dimension, with_half_gradients, at_level_zero }: ImageIntrinsic,
        mut args: &[Value],
    ) -> Option<(ImageAccess, Parts)> {
        let (old, target, info) = (self.old, self.cx.target, opcode.info());
        let is_half = |&arg: &Value| old[arg].ty.bits() == 16;
        let is_scalar =
            |arg: &Value| (is_half(arg) || old[*arg].ty.bits() == 32) && !old[*arg].ty.is_vector();
        let has_halves = is_half(args.last().filter(|_| args.iter().all(is_scalar))?);
        let leading = [info.texel_offset(), info.bias(), info.depth_compare()];
        let leading = leading.into_iter().filter(|&has| has).count();
        if info.gradients() && is_half(args.get(leading)?) {
            opcode = with_half_gradients.or(has_halves.then_some(opcode))?;
        } else if info.gradients() && has_halves {
            with_half_gradients?;
        }
        if let Some(shorter) = at_level_zero
            && self.builder.as_constant(self.part(*args.last()?)) == Some(0)
        {
            (opcode, args) = (shorter, &args[..args.len() - 1]);
        }

        let mut address = Parts::new();
        let counts = target.address_parts(opcode, dimension, false);
        for ((part, dwords), (_, count)) in
            target.address_parts(opcode, dimension, has_halves).zip(counts)
        {
            let end = address.len() + usize::from(dwords);
            let (groups, count) = match part {
                AddressPart::Gradients => (2, dimension.gradient_axes()),
                _ => (1, count),
            };
            for _ in 0..groups {
                let group = args.split_off(..usize::from(count))?;
                let ty = old[group[0]].ty;
                group.iter().all(|&arg| old[arg].ty == ty).then_some(())?;
                let parts: Parts = group.iter().map(|&arg| self.part(arg)).collect();
                address.extend(self.builder.join(ty.vector(count.into()), &parts));
            }
            (address.len() == end).then_some(())?;
        }
        let traits = if has_halves { ImageAccess::HALF_ADDRESS } else { 0 };
        let access = ImageAccess {
            opcode: opcode as u16,
            dimension: dimension as u8,
            traits,
            ..<_>::default()
        };
        let fits = args.is_empty() && (!has_halves || target.holds_flag(opcode, Bits::A16));
        fits.then_some((access, address))
    }

    /// The arguments are the node, the extent, the origin, the direction, its inverse and the descriptor.
    fn ray_query(&mut self, value: Value, opcode: Opcode) -> Option<Result> {
        const AXES: usize = 3;
        let (old, target) = (self.old, self.cx.target);
        let &[node, extent, origin, direction, inverse, descriptor] = old.args(value) else {
            return None;
        };
        let element = old[direction].ty.element();
        let is_vector =
            |arg: Value| old[arg].ty.kind() == Kind::Float && old[arg].ty.lanes() >= AXES as u32;
        let are_vectors =
            is_vector(origin) && is_vector(direction) && old[inverse].ty == old[direction].ty;
        (are_vectors && old[node].ty.bits() > 0 && old[extent].ty == Type::F32).then_some(())?;
        let mut address: Parts =
            [node, extent].into_iter().flat_map(|it| self.dwords(it)).collect();
        address.extend(self.dwords(origin).into_iter().take(AXES));
        let both = [direction, inverse].map(|arg| self.parts(arg));
        let alternates = element == Type::F16 && target.has(Feature::RayHalvesAlternate);
        let pick =
            |at: usize| if alternates { both[at % 2][at / 2] } else { both[at / AXES][at % AXES] };
        let parts: Parts = (0..2 * AXES).map(pick).collect();
        address.extend(self.builder.join(element.vector(parts.len() as u32), &parts));

        let wanted = target.address_parts(opcode, Dimension::ALL[0], element == Type::F16);
        let fits = wanted.map(|part| usize::from(part.1)).sum::<usize>() == address.len();
        (fits && old[value].ty == Type::I32.vector(CHANNELS)).then_some(())?;
        let traits = if element == Type::F16 { ImageAccess::HALF_ADDRESS } else { 0 };
        let access = ImageAccess { opcode: opcode as u16, traits, ..<_>::default() };
        let result =
            self.image_instruction(access, [Some(descriptor), None], &[], &address, CHANNELS)?;
        Some(self.define_from_register(value, result))
    }

    fn image_instruction(
        &mut self,
        mut access: ImageAccess,
        descriptors: [Option<Value>; 2],
        data: &[Value],
        address: &[Value],
        results: u32,
    ) -> Option<Value> {
        let info = Opcode::ALL[usize::from(access.opcode)].info();
        let mut args = Parts::new();
        for (descriptor, ty) in descriptors.into_iter().zip([info.srcs[1], info.srcs[3]]) {
            let dwords = descriptor.map(|it| self.dwords(it)).unwrap_or_default();
            (dwords.len() == usize::from(ty.dwords(u32::BITS))).then_some(())?;
            args.push(if dwords.is_empty() {
                self.builder.undef(Type::I32)
            } else {
                self.builder.tuple(&dwords)
            });
        }
        args.extend(data.iter().chain(address).copied());
        access.data_dwords = data.len() as u8;
        let ty = match results {
            0 => Type::VOID,
            1 => Type::I32,
            2 => Type::I64,
            _ => Type::I32.vector(results),
        };
        Some(self.builder.append(Op::Target(TargetOp::Image(access)), ty, &args, Flags::NONE))
    }
}
