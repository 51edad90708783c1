//! Places the arguments and results of a shader.
//!
//! Values are split as for a callable function. The OS's user SGPRs come first, then the arguments,
//! and there is no stack for those that do not fit. The hardware hands a pixel shader only the
//! inputs that are switched on, so there an argument's register depends on which others are used.

use super::arguments::{Halves, dwords, for_each_leaf};
use super::attributes::number;
use super::{Location, Part, Passes, Plan};
use wavec_ir::{Body, FunctionId, Module, Op, Type};
use wavec_target::Reg;
use wavec_target::abi::{Abi, Input, Inputs, PixelInputRules, Registers, ShaderConvention, Source};

#[derive(Clone, Debug, Default)]
pub struct Shader {
    /// The SGPRs that the OS puts before the arguments.
    pub user_sgprs: u32,
    /// The arguments that take no register, since nothing uses them.
    pub skipped: Vec<u32>,
    pub pixel_inputs: Option<PixelInputs>,
    /// The VGPRs that the hardware may set.
    pub vgprs: u32,
}

/// One bit for each input of a pixel shader.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PixelInputs {
    /// Those that the hardware computes: SPI_PS_INPUT_ENA.
    pub enabled: u32,
    /// Those that take registers: SPI_PS_INPUT_ADDR.
    pub allocated: u32,
    /// Whether the first input is on only because the hardware needs one.
    pub is_forced: bool,
}

/// The registers of a range that are still free.
struct Free {
    range: Registers,
    source: Source,
    rule: &'static str,
    taken: u16,
}

impl Free {
    fn new((range, source): (Registers, Source), rule: &'static str, taken: u32) -> Self {
        Self { range, source, rule, taken: taken as u16 }
    }

    fn next(&self) -> Reg {
        self.range.first.offset(self.taken)
    }

    fn take(&mut self) -> Result<(Reg, Source), String> {
        let Self { range, source, rule, .. } = *self;
        if self.taken >= range.count {
            let file = if range.first.is_vgpr() { "VGPRs" } else { "SGPRs" };
            return Err(format!(
                "it needs more than the {} {file} of `{rule}` ({source})",
                range.count
            ));
        }
        self.taken += 1;
        Ok((range.first.offset(self.taken - 1), source))
    }
}

fn used_parameters(body: &Body) -> Vec<bool> {
    let mut used = vec![false; body.params.len()];
    for &inst in body.blocks.iter().flat_map(|block| &block.insts) {
        let mut mark = |value| {
            if let Op::Param(index) = body[value].op {
                used[index as usize] = true;
            }
        };
        match body[inst].op {
            Op::Phi(_) => body.incoming(inst).for_each(|(_, value)| mark(value)),
            _ => body.args(inst).iter().copied().for_each(mark),
        }
    }
    used
}

impl Shader {
    /// `sizes` are the dwords of each argument.
    fn choose_pixel_inputs(
        &mut self,
        abi: &Abi,
        rules: &PixelInputRules,
        module: &Module,
        id: FunctionId,
        sizes: &[u32],
    ) {
        let function = &module.functions[id];
        let used = function.body.as_ref().map(used_parameters).unwrap_or_default();
        let allocated = number(module.attributes_of(id), rules.attribute, 0).unwrap_or(0);
        let mut inputs = PixelInputs { allocated, ..PixelInputs::default() };
        let is_input = |&index: &usize| !function.signature.params[index].inreg && sizes[index] > 0;
        for (bit, index) in (0..rules.names.len()).zip((0..used.len()).filter(is_input)) {
            inputs.enabled |= u32::from(used[index]) << bit;
            inputs.allocated |= inputs.enabled;
            self.skipped.extend((inputs.allocated >> bit & 1 == 0).then_some(index as u32));
        }
        if !rules.are_enough(inputs.allocated) {
            (inputs.enabled, inputs.allocated) = (inputs.enabled | 1, inputs.allocated | 1);
            (inputs.is_forced, self.vgprs) = (true, rules.forced_vgprs.0.into());
        }
        if abi.os.enables_interpolation && !rules.are_enough(inputs.enabled) {
            inputs.enabled |= 1 << inputs.allocated.trailing_zeros();
        }
        self.pixel_inputs = Some(inputs);
    }
}

impl Plan {
    pub(super) fn place_shader(
        &mut self,
        abi: &Abi,
        module: &Module,
        id: FunctionId,
        mut needs: Inputs,
    ) -> Result<(), String> {
        let rules = self.role.shader.expect("a shader has a convention for shaders");
        let (signature, halves) = (&module.functions[id].signature, Halves::of(&abi.target));
        if signature.variadic || signature.params.iter().any(|param| param.byval.is_some()) {
            return Err("a shader has no stack for variadic or `byval` arguments".into());
        }
        let sizes = signature.params.iter().map(|param| dwords(&module.types, param.ty, halves));
        let sizes: Vec<u32> =
            sizes.collect::<Result<_, _>>().map_err(|cause| format!("an argument {cause}"))?;

        self.provided = abi.shader_inputs(self.role);
        needs.remove(Input::FlatScratchInit);
        self.take_inputs(abi, self.provided.clone().into_iter(), needs);
        let user_sgprs = self.provided.iter().map(|it| u32::from(it.place.dwords)).sum();
        let mut shader = Shader { user_sgprs, ..Shader::default() };
        if let Some(inputs) = &rules.pixel_inputs {
            shader.choose_pixel_inputs(abi, inputs, module, id, &sizes);
        }

        let mut scalars = Free::new(rules.scalar_arguments, "scalar_arguments", user_sgprs);
        let mut vectors = Free::new(rules.vector_arguments, "vector_arguments", shader.vgprs);
        let mut parts = Vec::with_capacity(signature.params.len());
        for (index, (param, size)) in (0..).zip(signature.params.iter().zip(sizes)) {
            let free = if param.inreg { &mut scalars } else { &mut vectors };
            for _ in 0..if shader.skipped.contains(&index) { 0 } else { size } {
                let (reg, source) = free.take()?;
                let (passes, location) = (Passes::Argument(index), Location::Register(reg));
                parts.push(Part { passes, location, source });
            }
        }
        self.take_arguments(parts);
        self.provided.extend(abi.wave_offset(self.role, scalars.next()));
        shader.vgprs = vectors.next().index().into();
        self.shader = Some(shader);
        self.place_shader_results(rules, module, signature.result.ty, halves)
    }

    fn place_shader_results(
        &mut self,
        rules: &ShaderConvention,
        module: &Module,
        ty: Type,
        halves: Halves,
    ) -> Result<(), String> {
        let mut leaves = Vec::new();
        for_each_leaf(&module.types, ty, halves, |leaf| leaves.push(leaf))
            .map_err(|cause| format!("a result {cause}"))?;
        let mut scalars = Free::new(rules.scalar_results, "scalar_results", 0);
        let mut vectors = Free::new(rules.vector_results, "vector_results", 0);
        for leaf in leaves {
            // The type of the part decides, and a pair of bfloats is an integer.
            let is_float = match leaf.element() {
                Type::BF16 => !halves.pairs(leaf),
                element => element.kind() == wavec_ir::Kind::Float,
            } && rules.vector_float_bits.contains(&leaf.element_bits());
            for _ in 0..halves.dwords(leaf) {
                let (reg, source) = if is_float { vectors.take() } else { scalars.take() }?;
                self.results.push((reg, 1));
                self.result_sources.push(source);
            }
        }
        Ok(())
    }
}
