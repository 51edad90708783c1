//! The facts that passes ask a target for.

use wavec_target::OperandType::{B16, B32, B64, F16, F16x2, F32, F64};
use wavec_target::*;

fn both<T>(ask: impl Fn(Target) -> T) -> [T; 2] {
    ["gfx900", "gfx1100"].map(|name| ask(Target::new(name).unwrap()))
}

#[test]
fn processors_are_found_by_name_and_by_elf_machine() {
    for target in Target::all() {
        assert_eq!(Target::new(target.name()), Some(target));
        assert_eq!(Target::from_elf_machine(target.elf_machine()), Some(target));
    }
    assert_eq!(Target::new("gfx1"), None);
}

#[test]
fn a_feature_is_switched_only_where_the_hardware_allows() {
    let switch = |name| both(|mut target| target.set_feature(name, true));
    assert_eq!(switch("xnack"), [Ok(()), Err(FeatureError::Unsupported)]);
    assert_eq!(switch("wavefrontsize32"), [Err(FeatureError::Unsupported), Ok(())]);
    assert_eq!(switch("sparkle"), [Err(FeatureError::Unknown); 2]);
}

#[test]
fn a_constant_gives_back_the_bits_that_it_was_made_from() {
    let target = Target::new("gfx900").unwrap();
    let cases = [
        (F32, 0x3f80_0000, true),
        (B32, 0x3f80_0000, true),
        (F32, 0x8000_0000, false),
        (B32, 0xffff_fff0, true),
        (B32, 0xffff_ffef, false),
        (F16, 0x3c00, true),
        (B16, 0x3c00, false),
        (B16, 0xffff, true),
        (F16x2, 0x3c00, true),
        (F16x2, 0x3c00_3c00, false),
        (F64, 0x3fc4_5f30_6dc9_c882, true),
        (F64, 0x4008_0000_0000_0000, false),
        (B64, u64::MAX, true),
        (B64, 65, false),
    ];
    for (ty, bits, inline) in cases {
        let operand = target.constant(bits, ty).unwrap();
        assert_eq!(matches!(operand, Operand::Inline(_)), inline, "{ty:?} {bits:#x}");
        assert_eq!(operand.constant_bits(ty), Some(bits), "{ty:?}");
    }
    assert_eq!(target.constant(0x4008_0000_0000_0001, F64), None);
    assert_eq!(target.constant(0x8000_0000, B64), None);
}

#[test]
fn wait_counts_go_where_each_processor_keeps_them() {
    let wait = Waitcnt::NONE.with(Counter::Vm, 17).with(Counter::Lgkm, 2);
    assert_eq!(both(|target| target.pack_waitcnt(wait)), [0x4271, 0x4427]);
    assert_eq!(both(|target| target.unpack_waitcnt(target.pack_waitcnt(wait))), [wait; 2]);
    assert_eq!(both(|target| target.counter_max(Counter::Vs)), [None, Some(63)]);
    assert_eq!(Dependency::VmVsrc.wait_for_zero(), 0xffe3);
}

#[test]
fn a_delay_names_only_recent_instructions() {
    assert_eq!(
        [0, 1, 4, 5].map(Delay::valu),
        [None, Some(Delay::ValuDep1), Some(Delay::ValuDep4), None]
    );
}

#[test]
fn hazards_depend_on_the_processor_and_the_wave_size() {
    let remedy = |hazard| both(|target| target.hazard(hazard).map(|rule| rule.remedy));
    assert_eq!(remedy(Hazard::ValuSgprThenVmem), [Some(Remedy::WaitStates(5)), None]);
    assert_eq!(
        remedy(Hazard::TranscendentalThenValu),
        [None, Some(Remedy::Depctr(Dependency::VaVdst))]
    );
    assert_eq!(remedy(Hazard::PartialForwarding), [None, None]);
    let in_wave64 = both(|target| {
        target.with_wave_size(64).unwrap().hazard(Hazard::PartialForwarding).is_some()
    });
    assert_eq!(in_wave64, [false, true]);
}

#[test]
fn apertures_come_from_a_hardware_register_or_a_source() {
    let expected = [
        Aperture::Hwreg { field: HwField::SharedBase, shift: 16 },
        Aperture::Source(Reg::SHARED_BASE),
    ];
    assert_eq!(both(|target| target.aperture(Segment::Shared)), expected.map(Some));
}

#[test]
fn an_intrinsic_is_found_only_where_its_instruction_exists() {
    assert_eq!(
        both(|target| target.intrinsic("llvm.amdgcn.rcp.f32").map(|it| it.opcode())),
        [Some(Opcode::v_rcp_f32); 2]
    );
    assert_eq!(
        both(|target| target.intrinsic("llvm.amdgcn.fma.legacy").map(|it| it.opcode())),
        [None, Some(Opcode::v_fma_legacy_f32)]
    );
    assert_eq!(both(|target| target.intrinsic("llvm.amdgcn.rcp").map(|it| it.opcode())), [None; 2]);
}

#[test]
fn occupancy_is_bounded_by_registers_and_by_lds() {
    assert_eq!(both(|target| target.occupancy(16, 24, 0, 256)), [10, 16]);
    assert_eq!(both(|target| target.occupancy(16, 97, 0, 256)), [2, 12]);
    assert_eq!(both(|target| target.occupancy(100, 8, 0, 256)), [7, 16]);
    assert_eq!(both(|target| target.occupancy(16, 8, 32768, 256)), [2, 8]);
}

#[test]
fn a_register_budget_reaches_the_occupancy_that_it_is_for() {
    for target in Target::all() {
        // A processor that must declare a fixed number of SGPRs never fills its SIMD.
        for waves in 1..=target.waves_for_registers(1, 1) {
            let extra = target.extra_sgprs(true, true);
            let (sgprs, vgprs) = (target.max_sgprs(waves, extra) + extra, target.max_vgprs(waves));
            assert!(target.waves_for_registers(sgprs, vgprs) >= waves);
            assert!(
                vgprs == target.limits().vgprs || target.waves_for_registers(1, vgprs + 1) < waves
            );
        }
    }
}
