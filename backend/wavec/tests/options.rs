//! How the options and the module settle the target, and what is refused.

use wavec::{FileType, Options};

const KERNEL: &str = "define amdgpu_kernel void @k() #0 { ret void }\n";

fn assembly(source: &str, change: impl FnOnce(&mut Options)) -> Result<String, String> {
    let mut options = Options::default();
    options.file_type = FileType::Assembly;
    change(&mut options);
    let bytes = wavec::compile(source, &options).map_err(|error| error.to_string())?;
    Ok(String::from_utf8(bytes).unwrap())
}

fn on(processor: &str, features: &str) -> impl FnOnce(&mut Options) {
    move |options| (options.processor, options.features) = (Some(processor.into()), features.into())
}

#[test]
fn the_module_chooses_the_target_where_the_options_do_not() {
    let source = format!(
        r#"{KERNEL}attributes #0 = {{ "target-cpu"="gfx1100" "target-features"="+dpp,+wavefrontsize64" }}"#
    );
    let own = assembly(&source, |_| ()).unwrap();
    assert!(own.contains("--gfx1100\"") && own.contains(".amdhsa_wavefront_size32 0"));
    assert!(assembly(&source, on("gfx1100", "+wavefrontsize32")).unwrap().contains("size32 1"));
    assert!(
        assembly(&source, on("gfx900", "+xnack,-promote-alloca"))
            .unwrap()
            .contains("--gfx900:xnack+\"")
    );
}

#[test]
fn functions_for_different_targets_are_refused() {
    let source = r#"define void @a() "target-cpu"="gfx900" { ret void }
                    define void @b() "target-cpu"="gfx1100" { ret void }"#;
    assert!(assembly(source, |_| ()).unwrap_err().starts_with("line 2: `@b` differs"));
}

#[test]
fn an_unknown_name_is_refused_with_the_nearest() {
    let error = |processor, features| assembly("", on(processor, features)).unwrap_err();
    assert_eq!(error("gfx1110", ""), "unknown processor `gfx1110`; did you mean `gfx1100`?");
    assert_eq!(error("gfx900", "+xnak"), "unknown feature `xnak`; did you mean `xnack`?");
    assert_eq!(
        error("gfx900", "+wavefrontsize32"),
        "gfx900 does not have the feature `wavefrontsize32`"
    );
    assert!(assembly("", |_| ()).unwrap_err().starts_with("no processor is given"));
    let other = assembly("target triple = \"x86_64-pc-linux-gnu\"", on("gfx900", "")).unwrap_err();
    assert!(other.starts_with("the triple `x86_64-pc-linux-gnu` is not supported"));
}

#[test]
fn the_module_s_code_object_version_wins_over_the_option() {
    let version = |source: &str, option| {
        let text = assembly(source, |options| {
            (options.processor, options.code_object_version) = (Some("gfx900".into()), option)
        })?;
        Ok::<_, String>(text.lines().nth(1).unwrap().rsplit(' ').next().unwrap().to_owned())
    };
    let stated =
        "!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"amdhsa_code_object_version\", i32 500}";
    assert_eq!(version("", None).unwrap(), "6");
    assert_eq!(version("", Some(4)).unwrap(), "4");
    assert_eq!(version(stated, Some(4)).unwrap(), "5");
    assert!(
        version("", Some(3)).unwrap_err().starts_with("code object version 3 is not supported")
    );
}

#[test]
fn what_no_loader_could_resolve_is_refused_at_its_line() {
    let cases = [
        (
            "@v = external hidden addrspace(1) global i32\n@p = addrspace(1) global ptr addrspace(1) @v",
            "`@v` is hidden",
        ),
        (
            "@k.kd = addrspace(1) global i32 0\ndefine amdgpu_kernel void @k() { ret void }",
            "`@k.kd` is the name",
        ),
        ("@v = addrspace(4) constant [1099511627776 x i8] zeroinitializer", "`@v` is too large"),
        ("@v = addrspace(1) global i32 1, section \".text\"", "`@v` cannot be in the section"),
        ("@v = addrspace(1) global i32 1, section \"a\\00b\"", "`@v` has a zero byte"),
    ];
    for (source, cause) in cases {
        let error = wavec::compile(source, &Options::for_processor("gfx900")).unwrap_err();
        assert!(error.line() == Some(1) && error.cause().starts_with(cause), "{error}");
    }
}

#[test]
fn a_name_that_assembly_cannot_spell_is_refused_only_there() {
    let source = "@.text = addrspace(1) global i32 1";
    let error = assembly(source, on("gfx900", "")).unwrap_err();
    assert_eq!(error, "line 1: assembly cannot name a symbol `.text`");
    let error = assembly("@.Lx = addrspace(1) global i32 1", on("gfx900", "")).unwrap_err();
    assert_eq!(error, "line 1: assembly cannot name a symbol `.Lx`");
    assert!(wavec::compile(source, &Options::for_processor("gfx900")).is_ok());
}

#[test]
fn the_output_does_not_depend_on_the_thread_count() {
    let kernel = |index| {
        format!(
            "define amdgpu_kernel void @k{index}(ptr addrspace(1) %out) {{ store i32 {index}, ptr addrspace(1) %out ret void }}\n"
        )
    };
    let source: String = (0..20).map(kernel).collect();
    let mut options = Options::for_processor("gfx1100");
    let alone = wavec::compile(&source, &options).unwrap();
    options.threads = 4;
    assert_eq!(wavec::compile(&source, &options).unwrap(), alone);
}

#[test]
fn the_queue_is_among_the_hidden_arguments_unless_an_attribute_rules_it_out() {
    for (attribute, is_listed) in [("", true), ("\"amdgpu-no-queue-ptr\"", false)] {
        let source = format!(
            "define amdgpu_kernel void @k(ptr %out) {attribute} {{
               %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
               store ptr addrspace(4) %hidden, ptr %out
               ret void
             }}"
        );
        let text = assembly(&source, on("gfx900", "")).unwrap();
        assert_eq!(text.contains("hidden_queue_ptr"), is_listed);
    }
}
