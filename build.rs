//! Records where MLIR's runtime libraries are, so that the JIT can find them unasked.

use std::env;
use std::path::PathBuf;
use std::process::Command;

const PREFIX_VARIABLE: &str = "MLIR_SYS_220_PREFIX";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed={PREFIX_VARIABLE}");
    if env::var_os("CARGO_FEATURE_JIT").is_none() {
        return;
    }
    // The same search as mlir-sys makes, so that both find the same MLIR.
    let folder = env::var_os(PREFIX_VARIABLE).map(|prefix| PathBuf::from(prefix).join("bin"));
    match Command::new(folder.unwrap_or_default().join("llvm-config")).arg("--libdir").output() {
        Ok(output) if output.status.success() => {
            println!(
                "cargo::rustc-env=MLIR_MEMREF_LIBRARY_DIR={}",
                String::from_utf8_lossy(&output.stdout).trim()
            );
        }
        _ => println!(
            "cargo::error=MLIR 22 was not found: set {PREFIX_VARIABLE} and TABLEGEN_220_PREFIX to its prefix \
             (such as /usr/lib/llvm-22), or build with `default-features = false`"
        ),
    }
}
