//! Builds a kernel with one buffer around a few instructions, and runs it.

use wavec_emulator::{Error, Options, Report};
use wavec_object::Relocation;
use wavec_object::{
    Argument, Binding, KernelDescriptor, KernelMetadata, Metadata, Object, RegisterCounts, Section,
    SectionKind, Symbol, SymbolKind, ValueKind, Visibility,
};
use wavec_target::abi::{Abi, DescriptorField, Input, RelocationKind};
use wavec_target::{
    BufferDescriptor, Counter, Dependency, Feature, Flags, Form, Inst, Modifiers, Opcode, Operand,
    Reg, Target, Waitcnt,
};

pub const NONE: Operand = Operand::None;
/// The work-item's number.
pub const ID: Operand = v(0);
/// The offset of the work-item's element in the buffer.
pub const OFFSET: Operand = v(1);
/// Stored to the work-item's element at the end.
pub const RESULT: Operand = v(2);
pub const BUFFER: Operand = Operand::sgpr(20, 2);
/// The descriptor that [`Kernel::describe`] makes.
pub const DESCRIPTOR: Operand = Operand::sgpr(24, 4);
/// A descriptor of the whole buffer, on processors that have no global instructions.
pub const PLAIN: Operand = Operand::sgpr(28, 4);
/// Every byte of the buffer at the start.
pub const FILL: u32 = 0x0707_0707;

pub const fn v(index: u16) -> Operand {
    Operand::vgpr(index, 1)
}

pub const fn a(index: u16) -> Operand {
    Operand::agpr(index, 1)
}

pub const fn s(index: u16) -> Operand {
    Operand::sgpr(index, 1)
}

pub fn int(value: i64) -> Operand {
    Operand::inline_integer(value).unwrap_or(Operand::Literal(value as u32))
}

pub fn op(opcode: Opcode, defs: &[Operand], srcs: &[Operand]) -> Inst {
    Inst::new(opcode, defs, srcs)
}

pub fn mov(to: Operand, from: Operand) -> Inst {
    op(if to.is_vgpr() { Opcode::v_mov_b32 } else { Opcode::s_mov_b32 }, &[to], &[from])
}

pub fn load(to: Operand) -> Inst {
    op(Opcode::global_load_dword, &[to], &[OFFSET, BUFFER])
}

pub fn offset(inst: Inst, bytes: i32) -> Inst {
    inst.with_mods(Modifiers { offset: bytes, ..inst.mods })
}

pub fn flagged(inst: Inst, flags: Flags) -> Inst {
    inst.with_mods(inst.mods.with(flags))
}

pub fn nop(states: i32) -> Inst {
    Inst::immediate(Opcode::s_nop, states - 1)
}

pub fn depctr(dependency: Dependency) -> Inst {
    Inst::immediate(Opcode::s_waitcnt_depctr, dependency.wait_for_zero().into())
}

/// Puts `descriptor` in `registers`, with the buffer's address as its base.
fn describe(registers: Operand, descriptor: BufferDescriptor) -> Vec<Inst> {
    let dword = |at| Operand::reg(registers.register().unwrap().offset(at), 1);
    let field = |at: usize| int((descriptor.dwords[at] as i32).into());
    vec![
        mov(dword(0), s(20)),
        op(Opcode::s_or_b32, &[dword(1)], &[s(21), field(1)]),
        mov(dword(2), field(2)),
        mov(dword(3), field(3)),
    ]
}

#[derive(Clone)]
pub struct Kernel {
    pub target: Target,
    pub work_items: u32,
    pub block: u32,
    pub lds: u32,
    pub scratch: u32,
    pub vgprs: u16,
    pub agprs: u16,
    /// Whether the buffer's address is preloaded, or loaded by the code that preloading skips.
    pub preloads: bool,
    pub options: Options,
}

impl Kernel {
    pub const SGPRS: u16 = 32;
    pub const VGPRS: u16 = 7;

    /// One full wave.
    pub fn on(processor: &str) -> Kernel {
        Kernel::for_target(Target::new(processor).unwrap())
    }

    pub fn for_target(target: Target) -> Kernel {
        let lanes = target.wave_size();
        Kernel {
            target,
            work_items: lanes,
            block: lanes,
            lds: 0,
            scratch: 0,
            vgprs: Kernel::VGPRS,
            agprs: 0,
            preloads: false,
            options: Options::default(),
        }
    }

    pub fn each() -> [Kernel; 2] {
        ["gfx900", "gfx1100"].map(Kernel::on)
    }

    pub fn generations() -> [Kernel; 7] {
        ["gfx600", "gfx700", "gfx803", "gfx900", "gfx1010", "gfx1030", "gfx1100"].map(Kernel::on)
    }

    /// `body`, after code that puts `descriptor` of the buffer in [`DESCRIPTOR`].
    pub fn describe(descriptor: BufferDescriptor, body: &[Inst]) -> Vec<Inst> {
        [&describe(DESCRIPTOR, descriptor), body].concat()
    }

    pub fn wait(&self, counter: Counter, count: u8) -> Inst {
        self.target.wait_instructions(Waitcnt::NONE.with(counter, count)).next().unwrap()
    }

    pub fn wait_for_scalars(&self) -> Inst {
        let has_own = self.target.counter_max(Counter::Km).is_some();
        self.wait(if has_own { Counter::Km } else { Counter::Lgkm }, 0)
    }

    fn counts(&self) -> RegisterCounts {
        let (sgprs, vgprs, agprs) = (Self::SGPRS.into(), self.vgprs.into(), self.agprs.into());
        RegisterCounts { sgprs, vgprs, agprs, vcc: true, flat_scratch: false }
    }

    fn user_sgprs(&self) -> u16 {
        if self.target.has(Feature::ArchitectedFlatScratch) { 2 } else { 6 }
    }

    fn descriptor(&self) -> KernelDescriptor {
        let mut descriptor = KernelDescriptor::new(Abi::default_for(self.target));
        let by_descriptor = !self.target.has(Feature::ArchitectedFlatScratch);
        let preloaded = if self.preloads { 2 } else { 0 };
        for (field, value) in [
            (DescriptorField::UserSgprPrivateSegmentBuffer, by_descriptor.into()),
            (DescriptorField::UserSgprKernargSegmentPtr, 1),
            (DescriptorField::UserSgprCount, u32::from(self.user_sgprs()) + preloaded),
            (DescriptorField::UserSgprKernargPreloadLength, preloaded),
            (DescriptorField::SystemSgprWorkgroupIdX, 1),
            (DescriptorField::EnablePrivateSegment, 1),
            (DescriptorField::GroupSegmentFixedSize, self.lds),
            (DescriptorField::PrivateSegmentFixedSize, self.scratch),
            (DescriptorField::FloatDenormMode1664, 3),
            (DescriptorField::IeeeMode, 1),
        ] {
            descriptor.set(field, value);
        }
        if self.target.has(Feature::WorkgroupProcessors) {
            descriptor.set(DescriptorField::WorkgroupProcessorMode, true);
        }
        descriptor.set_registers(self.counts());
        descriptor
    }

    pub fn input(&self, input: Input) -> Operand {
        let (_, place) = self.descriptor().inputs().into_iter().find(|it| it.0 == input).unwrap();
        Operand::reg(place.reg, place.dwords)
    }

    /// Two neighbours in the dual-issue form become a pair.
    fn encode(&self, body: &[Inst]) -> Vec<u8> {
        let has_global = self.target.supports(Opcode::global_store_dword);
        let mut prologue = vec![
            op(Opcode::s_load_dwordx2, &[BUFFER], &[self.input(Input::KernargSegmentPtr)]),
            op(
                Opcode::s_mul_i32,
                &[s(22)],
                &[self.input(Input::WorkgroupIdX), int(self.block.into())],
            ),
            match self.target.supports(Opcode::v_add_nc_u32) {
                true => op(Opcode::v_add_nc_u32, &[ID], &[s(22), ID]),
                false => op(Opcode::v_add_co_u32, &[ID, self.target.vcc()], &[s(22), ID]),
            },
            op(Opcode::v_lshlrev_b32, &[OFFSET], &[int(2), ID]),
            self.wait_for_scalars(),
        ];
        if self.preloads {
            let (load, arrival) = (prologue[0], Operand::sgpr(self.user_sgprs(), 2));
            prologue[0] = op(Opcode::s_mov_b64, &[BUFFER], &[arrival]);
            let header = [Inst { defs: [arrival, NONE], ..load }, self.wait_for_scalars()];
            // The load takes two dwords.
            let padding = self.target.limits().preload_entry_offset as usize / 4 - 3;
            prologue.splice(..0, header.into_iter().chain(vec![nop(1); padding]));
        }
        let mut store = op(Opcode::global_store_dword, &[], &[OFFSET, BUFFER, RESULT]);
        if !has_global {
            prologue.extend(describe(PLAIN, self.target.plain_descriptor()));
            store = op(Opcode::buffer_store_dword, &[], &[OFFSET, PLAIN, RESULT, int(0)]);
            store = flagged(store, Flags::OFFEN);
        }
        let epilogue = [store, Inst::immediate(Opcode::s_endpgm, 0)];
        let (mut insts, mut code) = (prologue.iter().chain(body).chain(&epilogue), Vec::new());
        while let Some(inst) = insts.next() {
            if inst.form == Form::Vopd {
                self.target.encode_dual(inst, insts.next().unwrap(), &mut code).unwrap();
            } else {
                let shortest = self
                    .target
                    .shortest_form(inst)
                    .unwrap_or_else(|| panic!("{inst:?} has no encoding"));
                self.target.encode(&shortest, &mut code).unwrap();
            }
        }
        code
    }

    pub fn code_object(&self, body: &[Inst]) -> Vec<u8> {
        let (abi, code) = (Abi::default_for(self.target), self.encode(body));
        let mut text = Section::new(".text", SectionKind::Code);
        text.append(&code, code.len() as u64, abi.os.code_alignment.into());
        let mut data = Section::new(".rodata", SectionKind::ReadOnly);
        let layout = &abi.os.descriptor;
        data.append(
            &self.descriptor().to_bytes().unwrap(),
            layout.size.into(),
            layout.alignment.into(),
        );
        let (offset, addend) = (layout.entry_offset.into(), layout.entry_offset.into());
        data.relocations.push(Relocation {
            offset,
            kind: RelocationKind::Rel64,
            symbol: 0,
            addend,
        });
        let symbol = |name: &str, section, size, kind| Symbol {
            name: name.into(),
            section: Some(section),
            offset: 0,
            size,
            kind,
            binding: Binding::Global,
            visibility: Visibility::Protected,
        };
        let kernel = KernelMetadata {
            name: "test".into(),
            symbol: "test.kd".into(),
            args: vec![Argument { size: 8, kind: ValueKind::GlobalBuffer, ..Argument::default() }],
            kernarg_segment_size: 8,
            sgpr_count: self.counts().all_sgprs(&abi),
            vgpr_count: self.counts().all_vgprs(&abi),
            agpr_count: self.agprs.into(),
            max_flat_workgroup_size: 256,
            ..KernelMetadata::default()
        };
        let symbols = vec![
            symbol("test", 0, text.size, SymbolKind::Function),
            symbol("test.kd", 1, data.size, SymbolKind::Variable),
        ];
        let metadata = Metadata { kernels: vec![kernel], printf: Vec::new() }.to_message_pack(&abi);
        Object { abi, sections: vec![text, data], symbols, metadata }.to_loadable().unwrap()
    }

    pub fn launch(&self, wanted: impl Fn(u32) -> u32) -> String {
        let data: Vec<u8> = (0..self.work_items).flat_map(|id| wanted(id).to_le_bytes()).collect();
        let expect = serde_json::json!({"type": "u32", "data": hex::encode(&data)});
        serde_json::json!({"launches": [{
            "name": "tiny", "kernel": "test", "grid": [self.work_items, 1, 1], "block": [self.block, 1, 1],
            "args": [{"buffer": data.len(), "init": "07", "expect": expect}],
        }]})
        .to_string()
    }

    pub fn run(&self, body: &[Inst], wanted: impl Fn(u32) -> u32) -> Result<Report, Error> {
        wavec_emulator::run(&self.code_object(body), &self.launch(wanted), &self.options)
    }

    #[track_caller]
    pub fn gives(&self, body: &[Inst], wanted: impl Fn(u32) -> u32) -> Report {
        match self.run(body, wanted) {
            Ok(report) => report,
            Err(error) => panic!("{:?}: {error}", self.target),
        }
    }

    #[track_caller]
    pub fn refuses(&self, body: &[Inst], cause: &str) {
        let message = self.run(body, |_| 0).expect_err("the run should fail").to_string();
        assert!(message.contains(cause), "{:?}: {message}", self.target);
    }

    /// The body passes, and fails for `cause` without its instruction at `index`.
    #[track_caller]
    pub fn needs(&self, body: &[Inst], index: usize, wanted: impl Fn(u32) -> u32, cause: &str) {
        self.gives(body, wanted);
        self.refuses(&[&body[..index], &body[index + 1..]].concat(), cause);
    }

    /// The body passes, and with a warning for `cause` without its instruction at `index`.
    #[track_caller]
    pub fn prefers(&self, body: &[Inst], index: usize, wanted: impl Fn(u32) -> u32, cause: &str) {
        assert_eq!(self.gives(body, &wanted).warnings, [""; 0]);
        let report = self.gives(&[&body[..index], &body[index + 1..]].concat(), wanted);
        assert!(matches!(&report.warnings[..], [only] if only.contains(cause)), "{report:?}");
    }

    pub fn set_exec(&self, lanes: i64) -> Inst {
        let opcode =
            if self.target.wave_size() == 64 { Opcode::s_mov_b64 } else { Opcode::s_mov_b32 };
        op(opcode, &[Operand::reg(Reg::EXEC, self.target.mask_dwords())], &[int(lanes)])
    }
}
