//! With `examples/overlay` the ABIs differ, and `wavec abi` and the emulator follow.

use crate::{Wavec, overlaid_program, overlay};
use serde_json::{Value, json};
use std::fs;
use std::path::Path;
use tempfile::TempDir;

/// Stores its lane's argument in LDS and on the stack, by flat pointers, and returns their sum.
const SHADER: &str = "
@tile = internal addrspace(3) global [64 x i32] poison
define amdgpu_cs float @main(i32 inreg, i32 inreg, i32 inreg, i32 %x) {
  %stack = alloca i32, addrspace(5)
  %cell = getelementptr inbounds i32, ptr addrspace(3) @tile, i32 %x
  %private = addrspacecast ptr addrspace(5) %stack to ptr
  %shared = addrspacecast ptr addrspace(3) %cell to ptr
  %odd = trunc i32 %x to i1
  %one = select i1 %odd, ptr %shared, ptr %private
  %other = select i1 %odd, ptr %private, ptr %shared
  store volatile i32 %x, ptr %one
  store volatile i32 %x, ptr %other
  %a = load volatile i32, ptr addrspace(5) %stack
  %b = load volatile i32, ptr addrspace(3) %cell
  %sum = add i32 %a, %b
  %r = bitcast i32 %sum to float
  ret float %r
}";

const FEATURES: &str = "+enable-flat-scratch";
const PAL: &str = "-mtriple=amdgcn-amd-amdpal";
const MESA: &str = "-mtriple=amdgcn-mesa-mesa3d";

impl Wavec<'_> {
    fn compile(&self, triple: &str, output: &str) -> String {
        self.command(&format!("main.ll {triple} -mcpu=gfx900 -mattr={FEATURES} -o {output}"))
            .unwrap()
    }

    /// The row of `wavec abi` with this name.
    fn row(&self, triple: &str, name: &str) -> Value {
        let text =
            self.command(&format!("abi main.ll {triple} -mcpu=gfx900 -mattr={FEATURES} --json"));
        let abi: Value = serde_json::from_str(&text.unwrap()).unwrap();
        let rows =
            [&abi["apertures"], &abi["functions"][0]["entry"]].map(|it| it.as_array().unwrap());
        rows.into_iter().flatten().find(|row| row["name"] == name).unwrap().clone()
    }
}

#[test]
#[ignore = "builds wavec a second time"]
fn an_overlay_moves_the_table_pointer_reorders_user_sgprs_and_changes_an_aperture() {
    let folder = TempDir::new().unwrap();
    let ours = Wavec { program: env!("CARGO_BIN_EXE_wavec").into(), folder: folder.path() };
    let theirs = Wavec { program: overlaid_program(), ..ours };
    let shader = json!({
        "name": "main", "stage": "cs", "sgprs": [null, null, null], "vgprs": [[0, 1, 2, 3]],
        "returns": { "vgprs": [[0, 2, 4, 6]] },
    });
    let launch =
        json!({ "grid": [4, 1, 1], "block": [4, 1, 1], "features": FEATURES, "shader": shader });
    fs::write(folder.path().join("main.ll"), SHADER).unwrap();
    fs::write(folder.path().join("main.json"), json!({ "launches": [launch] }).to_string())
        .unwrap();

    for (triple, name, before, after, stated) in [
        (PAL, "global_table_low", "s0", "s2", "low ="),
        (MESA, "implicit_buffer_ptr", "s[0:1]", "s[2:3]", "\"implicit_buffer_ptr\""),
        (MESA, "flat_scratch_init", "s[2:3]", "s[0:1]", "\"flat_scratch_init\""),
        (MESA, "shared", "hardware field", "src_shared_base", "shared.gfx9"),
    ] {
        let (old, new) = (ours.row(triple, name), theirs.row(triple, name));
        for (row, place) in [(&old, before), (&new, after)] {
            assert!(row["location"]["text"].as_str().unwrap().contains(place), "{row}");
        }
        let (file, line) =
            (Path::new(new["file"].as_str().unwrap()), new["line"].as_u64().unwrap());
        assert!(file.starts_with(overlay()), "{new}");
        let text = fs::read_to_string(file).unwrap();
        assert!(text.lines().nth(line as usize - 1).unwrap().contains(stated), "{new}");
    }
    assert_eq!(theirs.row(MESA, "argument"), ours.row(MESA, "argument"));

    for (triple, before, after) in [
        (PAL, "s_mov_b32 s4, s0", "s_mov_b32 s4, s2"),
        (MESA, "flat_scratch_lo, s2, s7", "flat_scratch_lo, s0, s7"),
        (MESA, "HW_REG_SH_MEM_BASES", "src_shared_base"),
    ] {
        let (old, new) = (ours.compile(triple, "-"), theirs.compile(triple, "-"));
        assert!(old.contains(before) && !old.contains(after), "{old}");
        assert!(new.contains(after) && !new.contains(before), "{new}");
    }

    for triple in [PAL, MESA] {
        ours.compile(triple, "ours.o");
        theirs.compile(triple, "theirs.o");
        assert_eq!(ours.command("run ours.o main.json").as_deref(), Ok("1 launch passed\n"));
        assert_eq!(theirs.command("run theirs.o main.json").as_deref(), Ok("1 launch passed\n"));
    }
    // Under Mesa both pairs hold the base of scratch, but for the descriptor's flags.
    assert!(ours.command("run theirs.o main.json").unwrap_err().contains("FLAT_SCRATCH"));
}
