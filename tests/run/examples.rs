//! The example that the README runs.

#[test]
fn the_example_kernel_passes_its_launch_on_every_processor() {
    for processor in wavec::processors() {
        let options = wavec::Options::for_processor(processor);
        let code = wavec::compile(include_str!("../../examples/saxpy.ll"), &options).unwrap();
        let launches = include_str!("../../examples/saxpy.json");
        assert_eq!(wavec::run(&code, launches, &Default::default()).unwrap().launches, 1);
    }
}
