// Each macro, and the function that makes its code. `lib.rs` and `print.rs` include this list.
macros! {
    /// `Feature`, `Limits` and the table of processors.
    processors = processors::generate;
    /// The constants of `Reg`, the inline floats, and the codes of registers on each generation.
    registers = registers::generate;
    /// `Format`, `Field` and the layouts of each generation.
    formats = formats::generate;
    /// `Opcode`, what each one means, and its encoding on each generation.
    instructions = instructions::generate;
    /// `CostClass` and the cycles of each generation.
    costs = costs::generate;
    /// `Counter`, `Dependency`, `Delay` and where the immediates of waits hold them.
    waits = waits::generate;
    /// `Keywords`, and the spellings of cache flags and temporal hints.
    keywords = keywords::generate;
    /// `HwRegister`, `HwField`, `Message`, `Segment` and the apertures.
    hardware_registers = controls::hardware_registers;
    /// `LanePattern` and its DPP controls.
    lane_patterns = controls::lane_patterns;
    /// `ExportKind` and the targets that each generation has.
    export_targets = controls::export_targets;
    /// `Dimension` and the shape of each.
    dimensions = controls::dimensions;
    /// Where the offset of `ds_swizzle_b32` holds the parts of a pattern.
    swizzle_fields = controls::swizzle_fields;
    /// `BufferField`, the descriptors that code builds, and the codes of formats.
    buffers = buffers::generate;
    /// `Hazard` and the rule of each.
    hazards = hazards::generate;
    /// The intrinsics that are one instruction, in order of name.
    intrinsics = intrinsics::generate;
    /// The intrinsics that are a piece of assembly, in order of name.
    sequences = sequences::generate;
    /// `Input` and the other names of the ABIs, and the tables of conventions and operating systems.
    abi_tables = abi::generate;
    /// The cache rules of the memory model.
    memory_model = memory_model::generate;
}
