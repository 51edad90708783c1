//! What inline assembly uses.

use wavec_asm::{assemble_fragment, parse_register, print_register};
use wavec_target::{Operand, Target};

fn fragment(text: &str) -> Result<Vec<u32>, String> {
    let bytes = assemble_fragment(&Target::new("gfx900").unwrap(), text)?;
    Ok(bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect())
}

#[test]
fn a_fragment_settles_its_own_labels() {
    let text = "1: ; again\n.rept 2\ns_nop 1\n.endr\ns_cbranch_scc0 1b\ns_add_u32 s0, s0, end@rel32@lo+4\nend:";
    assert_eq!(fragment(text).unwrap(), [0xbf80_0001, 0xbf80_0001, 0xbf84_fffd, 0x8000_ff00, 8]);
}

#[test]
fn a_fragment_refers_to_nothing_outside_itself() {
    assert_eq!(
        fragment("s_nop 0\ns_mov_b32 s0, x").unwrap_err(),
        "line 2, column 15: `x` is not defined"
    );
    assert!(fragment("a: .long a").unwrap_err().contains("cannot hold the address"));
    assert!(fragment(".data\n.long 1").unwrap_err().contains("another section"));
}

#[test]
fn a_register_s_name_reads_back() {
    let target = Target::new("gfx90a").unwrap();
    for name in ["v[0:1]", "s4", "vcc", "vcc_hi", "a3", "a[4:7]", "ttmp[4:5]", "m0"] {
        let Some(Operand::Reg { reg, dwords }) = parse_register(&target, name) else {
            panic!("{name}")
        };
        let mut text = String::new();
        print_register(&target, reg, dwords, &mut text);
        assert_eq!(text, name);
    }
    for name in ["", "v256", "s4 x", "memory", "v[3:1]"] {
        assert_eq!(parse_register(&target, name), None, "{name}");
    }
}
