//! The bitcode reader, on what LLVM made of a module of our own.

const TEXT: &[u8] = include_bytes!("common.ll");
/// With typed pointers, and with opaque ones.
const BITCODE: [&[u8]; 2] = [include_bytes!("common.14.bc"), include_bytes!("common.22.bc")];

fn bodies(source: &[u8]) -> Result<Vec<String>, wavec_ir::Error> {
    let module = wavec_ir::read(source)?;
    wavec_ir::verify(&module)?;
    let print = |id| Some(wavec_ir::print_body(&module, id, module.functions[id].body.as_ref()?));
    Ok(module.functions.ids().filter_map(print).collect())
}

#[test]
fn bitcode_reads_as_its_text_does() {
    for bitcode in BITCODE {
        assert_eq!(bodies(bitcode).unwrap(), bodies(TEXT).unwrap());
    }
}

#[test]
fn damaged_bitcode_gives_an_error_or_a_valid_module() {
    let mut random = fastrand::Rng::with_seed(5);
    let mut is_refused = |bitcode: &[u8]| {
        let mut damaged = bitcode.to_vec();
        damaged[random.usize(4..bitcode.len())] ^= 1 << random.u8(..8);
        bodies(&damaged).is_err()
    };
    let refused = BITCODE.iter().cycle().take(4000).filter(|it| is_refused(it)).count();
    assert!(refused > 1000, "{refused}");
    assert!((4..BITCODE[1].len() / 2).all(|len| bodies(&BITCODE[1][..len]).is_err()));
}
