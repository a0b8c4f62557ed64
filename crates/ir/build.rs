//! With `MLIR_SYS_LINK_SHARED=1`, mlir-sys links to `libMLIR-C.so`, which Debian does not ship. A
//! linker script of that name takes the thin C API from its archives instead.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-env-changed=MLIR_SYS_LINK_SHARED");
    println!("cargo::rerun-if-env-changed=MLIR_SYS_220_PREFIX");
    let is = |name, value: &str| env::var(name).is_ok_and(|own| own == value);
    if !is("MLIR_SYS_LINK_SHARED", "1") || !is("CARGO_CFG_TARGET_OS", "linux") {
        return Ok(());
    }
    let programs = env::var_os("MLIR_SYS_220_PREFIX").map(|prefix| Path::new(&prefix).join("bin"));
    let printed =
        Command::new(programs.unwrap_or_default().join("llvm-config")).arg("--libdir").output()?;
    let libraries = PathBuf::from(String::from_utf8_lossy(&printed.stdout).trim());
    if libraries.join("libMLIR-C.so").exists() {
        return Ok(());
    }
    let mut archives = String::new();
    for entry in fs::read_dir(libraries)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if name.starts_with("libMLIRCAPI") && name.ends_with(".a") {
            archives += &format!("-l:{name} ");
        }
    }
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it"));
    let script = format!("GROUP({archives}-lMLIR -lMLIRExecutionEngineShared)\n");
    println!("cargo::rustc-link-search=native={}", folder.display());
    fs::write(folder.join("libMLIR-C.so"), script)
}
