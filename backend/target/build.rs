//! A proc macro cannot watch a folder, so this script rebuilds the tables when a file of the description changes.

fn main() {
    println!("cargo::rerun-if-changed={}", wavec_target_desc::Files::BUILT_IN);
}
