//! A proc macro cannot watch a folder, so this script rebuilds the tables when the description or its overlay changes.

use wavec_target_desc::{Files, overlay};

fn main() {
    println!("cargo::rerun-if-changed={}", Files::BUILT_IN);
    println!("cargo::rerun-if-env-changed={}", overlay::VARIABLE);
    // Checking here gives one message, where every macro would give its own.
    let checked = overlay::folder(std::env::var_os(overlay::VARIABLE)).and_then(|folder| {
        let Some(folder) = folder else { return Ok(()) };
        println!("cargo::rerun-if-changed={}", folder.display());
        overlay::with_configured(wavec_target_desc::check)
    });
    if let Err(message) = checked {
        println!("cargo::error={}", message.replace('\n', " "));
    }
}
