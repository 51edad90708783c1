//! What linking takes from inputs and libraries, and what it refuses.

use wavec::{Argument, Compiler, Error, Input, Launch, Library};

const KERNEL: &str = "declare i32 @answer()
define amdgpu_kernel void @test(ptr addrspace(1) %out) {
  %value = call i32 @answer()
  store i32 %value, ptr addrspace(1) %out
  ret void
}";

/// What `@answer` gives, with these inputs beside the kernel and these libraries.
fn answer(inputs: &[&str], libraries: &[&str]) -> Result<i32, Error> {
    let mut compiler = Compiler::for_processor("gfx1030")?;
    for (index, &text) in libraries.iter().enumerate() {
        compiler.add_library(Library::new(&format!("library{index}"), text)?);
    }
    let inputs = [KERNEL].iter().chain(inputs).enumerate();
    let code =
        compiler.link(inputs.map(|(index, &it)| Input::named(format!("input{index}"), it)))?;
    let mut out = [0; 4];
    Launch::new([1, 1, 1], [1, 1, 1]).run(&code.bytes, &mut [Argument::Buffer(&mut out)])?;
    Ok(i32::from_le_bytes(out))
}

fn gives(linkage: &str, number: i32) -> String {
    format!("define {linkage} i32 @answer() {{ ret i32 {number} }}")
}

#[test]
fn a_strong_definition_beats_a_weak_one_and_an_input_beats_a_library() {
    let (weak, strong, other) = (gives("weak", 1), gives("", 2), gives("", 3));
    assert_eq!(answer(&[&weak, &strong], &[]), Ok(2));
    assert_eq!(answer(&[&strong, &weak], &[&other]), Ok(2));
    assert_eq!(answer(&[], &[&other, &strong]), Ok(3));
}

#[test]
fn local_names_of_different_modules_stay_apart() {
    let part = |name: &str, number: i32, rest: &str| {
        format!(
            "@own = internal addrspace(4) constant i32 {number}
             define i32 @{name}() {{ %a = load volatile i32, ptr addrspace(4) @own \n {rest} }}"
        )
    };
    let first = part("answer", 40, "%b = call i32 @more() \n %c = add i32 %a, %b \n ret i32 %c");
    let (first, second) = (first + "\ndeclare i32 @more()", part("more", 2, "ret i32 %a"));
    assert_eq!(answer(&[&first, &second], &[]), Ok(42));
    assert_eq!(answer(&[], &[&second, &first]), Ok(42));
}

#[test]
fn controls_fold_before_the_calls_behind_them_are_looked_for() {
    let library = "@__oclc_ISA_version = external addrspace(4) constant i32
        declare i32 @nowhere()
        define i32 @answer() {
          %version = load i32, ptr addrspace(4) @__oclc_ISA_version
          %is_old = icmp slt i32 %version, 10000
          br i1 %is_old, label %old, label %new
        old:
          %lost = call i32 @nowhere()
          ret i32 %lost
        new:
          ret i32 %version
        }";
    assert_eq!(answer(&[], &[library]), Ok(10300));
    let control = |number| format!("@__oclc_ISA_version = addrspace(4) constant i32 {number}");
    assert_eq!(answer(&[], &[library, &control(10301)]), Ok(10301));
    assert!(answer(&[], &[library, &control(9000)]).unwrap_err().cause().contains("`@nowhere`"));
}

#[test]
fn an_undefined_or_doubled_symbol_is_named_with_its_module() {
    let place = |error: &Error| (error.input().map(String::from), error.line());
    let error = answer(&[""], &[]).unwrap_err();
    assert!(error.cause().contains("`@answer`") && error.input() == Some("input0"), "{error}");
    let error = answer(&[&gives("", 1), &format!("\n{}", gives("", 2))], &[]).unwrap_err();
    assert!(error.cause().contains("`@answer`") && error.cause().contains("input1:1"), "{error}");
    assert_eq!(place(&error), (Some("input2".into()), Some(2)));
    let error = answer(&[], &["\n\ndefine i32 @answer() { ret i32 %what }"]).unwrap_err();
    assert_eq!(place(&error), (Some("library0".into()), Some(3)));
}
