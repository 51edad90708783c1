//! The examples that the README and the docs run.

#[test]
fn the_example_kernel_passes_its_launch_on_every_processor() {
    for processor in wavec::processors() {
        let options = wavec::Options::for_processor(processor);
        let code = wavec::compile(include_str!("../../examples/saxpy.ll"), &options).unwrap();
        let launches = include_str!("../../examples/saxpy.json");
        assert_eq!(wavec::run(&code, launches, &Default::default()).unwrap().launches, 1);
    }
}

#[test]
fn an_old_name_gives_the_code_of_its_processor() {
    let code = |name| {
        let options = wavec::Options::for_processor(name);
        wavec::compile(include_str!("../../examples/saxpy.ll"), &options).unwrap()
    };
    for line in [
        "gfx600 tahiti",
        "gfx601 pitcairn verde",
        "gfx602 hainan oland",
        "gfx700 kaveri",
        "gfx701 hawaii",
        "gfx703 kabini mullins",
        "gfx704 bonaire",
        "gfx801 carrizo",
        "gfx802 iceland tonga",
        "gfx803 fiji polaris10 polaris11",
        "gfx805 tongapro",
        "gfx810 stoney",
    ] {
        let (name, aliases) = line.split_once(' ').unwrap();
        aliases.split(' ').for_each(|alias| assert!(code(alias) == code(name), "{alias}"));
    }
}

#[test]
fn the_example_shader_passes_its_launch_on_every_processor_that_exports() {
    for processor in wavec::processors() {
        let options = wavec::Options::for_processor(processor);
        let code = wavec::compile(include_str!("../../examples/tint.ll"), &options);
        if ["gfx90a", "gfx942", "gfx950", "gfx9-4-generic"].contains(&processor) {
            assert!(code.unwrap_err().to_string().contains("has no export instruction"));
            continue;
        }
        let code = code.unwrap();
        let launches = include_str!("../../examples/tint.json");
        assert_eq!(wavec::run(&code, launches, &Default::default()).unwrap().launches, 1);
    }
}
