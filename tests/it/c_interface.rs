//! Real C programs and Python's ctypes call what the compiler writes, with no Rust in the process.

use std::path::Path;
use std::process::Command;

use mlir_memref::{Compiled, Compiler, ErrorKind, Module, args};

use crate::support::*;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/c_interface");
const STRICT: &str = "-Wall -Wextra -Werror -pthread -I. -o main";

/// Runs words that are separated by spaces, of which the first may name one of LLVM's programs.
#[track_caller]
fn run(folder: &Path, line: &str) {
    let mut words = line.split(' ');
    let program = words.next().unwrap();
    let of_llvm = Path::new(env!("MLIR_MEMREF_LIBRARY_DIR")).with_file_name("bin").join(program);
    let program = if program.starts_with("ll") { of_llvm.as_path() } else { program.as_ref() };
    let mut command = Command::new(program);
    let ran =
        command.args(words).current_dir(folder).env("LD_LIBRARY_PATH", folder).output().unwrap();
    assert!(
        ran.status.success(),
        "{line}: {}\n{}",
        ran.status,
        String::from_utf8_lossy(&ran.stderr)
    );
}

fn compile(compiler: Compiler, name: &str) -> Compiled {
    compiler.c_interface(name).compile_file(format!("{FIXTURES}/{name}.mlir")).unwrap()
}

#[test]
fn c_and_python_call_every_kind_of_file() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    for file in ["main.c", "main.py"] {
        std::fs::copy(format!("{FIXTURES}/{file}"), folder.join(file)).unwrap();
    }
    for name in ["kernels", "state"] {
        let compiled = compile(Compiler::new().threads(2), name);
        std::fs::write(folder.join(format!("{name}.h")), compiled.c_header().unwrap()).unwrap();
        for extension in ["so", "a", "o", "ll", "s"] {
            compiled.write_library(folder.join(format!("lib{name}.{extension}"))).unwrap();
        }
        run(
            folder,
            &format!("llc -O0 -relocation-model=pic -filetype=obj lib{name}.ll -o {name}.ll.o"),
        );
        run(folder, &format!("llvm-mc -filetype=obj lib{name}.s -o {name}.s.o"));
    }
    assert!(std::fs::read(folder.join("libkernels.a")).unwrap().starts_with(b"!<arch>\n"));
    for inputs in [
        "-L. -lkernels -lstate",
        "libkernels.a libstate.a -lm",
        "libkernels.o libstate.o -lm",
        "kernels.ll.o state.ll.o -lm",
        "kernels.s.o state.s.o -lm",
    ] {
        run(folder, &format!("cc -std=c99 {STRICT} main.c {inputs}"));
        run(folder, &folder.join("main").to_string_lossy());
    }
    run(folder, &format!("c++ {STRICT} -x c++ main.c -L. -lkernels -lstate"));
    run(folder, "python3 main.py");
}

const TWICE: &str = "func.func @twice(%x: tensor<?xf32>) -> tensor<?xf32> {
    %y = arith.addf %x, %x : tensor<?xf32>
    return %y : tensor<?xf32> }";

#[test]
fn rust_still_loads_code_that_c_can_call() {
    let compiled = Compiler::new().c_interface("3 kernels").compile(TWICE).unwrap();
    assert!(compiled.c_header().unwrap().contains("\nint k3_kernels_twice("));
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("twice.so");
    compiled.write_library(&path).unwrap();
    // SAFETY: the module is verified, and the file is the one just written.
    for module in [compiled.load_verified(), unsafe { Module::open(&path) }] {
        let twice = module.unwrap().function("twice").unwrap();
        assert_eq!(elements::<f32>(twice.call(args![&[1.0f32, 2.0]])), [2.0, 4.0]);
    }
}

#[test]
fn only_a_shared_library_can_do_without_the_c_interface() {
    let (compiled, folder) =
        (Compiler::new().compile(TWICE).unwrap(), tempfile::tempdir().unwrap());
    assert!(compiled.c_header().is_none());
    for name in ["k.a", "k.lib", "k.o", "k.obj", "k.ll", "k.s"] {
        let written = compiled.write_library(folder.path().join(name));
        assert_fails(written, ErrorKind::Compile, &[name, "Compiler::c_interface"]);
    }
    assert_fails(compiled.write_library(folder.path().join("k.bc")), ErrorKind::Compile, &[".ll"]);
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
}

/// Each level's kernel tells whether it has fused multiply-adds.
#[test]
#[cfg(target_arch = "x86_64")]
fn c_gets_the_best_cpu_level_or_an_error() {
    const SOURCE: &str = "func.func @residue(%x: f32, %y: f32) -> f32 {
        %square = arith.mulf %x, %x fastmath<contract> : f32
        %r = arith.subf %square, %y fastmath<contract> : f32
        return %r : f32 }";
    let has_v3 = is_x86_feature_detected!("avx2");
    let has_v4 = is_x86_feature_detected!("avx512vl");
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    for (cpus, runs, is_fused) in [
        (&["x86-64"][..], true, false),
        (&["x86-64", "x86-64-v3", "x86-64-v4"], true, has_v3),
        (&["x86-64-v4"], has_v4, true),
    ] {
        let compiled =
            Compiler::new().cpus(cpus.to_vec()).c_interface("k").compile(SOURCE).unwrap();
        compiled.write_library(folder.join("k.o")).unwrap();
        let program = format!(
            "{}int main(void) {{ float r; int status = k_residue(4097, 4097.0f * 4097.0f, &r, 0);
               return {runs} ? status || (r != 0) != {is_fused} : status != k_cannot_run; }}",
            compiled.c_header().unwrap()
        );
        std::fs::write(folder.join("main.c"), program).unwrap();
        run(folder, &format!("cc {STRICT} main.c k.o"));
        run(folder, &folder.join("main").to_string_lossy());
    }
}

#[test]
fn c_passes_pointers_small_floats_and_vectors_but_no_wide_integers() {
    let source = "
        func.func @f(%p: !llvm.ptr, %x: f8E4M3FN, %v: vector<2xf32>) -> (f8E4M3FN, !llvm.ptr) {
          %second = vector.extract %v[1] : f32 from vector<2xf32>
          llvm.store %second, %p : f32, !llvm.ptr
          %twice = arith.addf %x, %x : f8E4M3FN
          return %twice, %p : f8E4M3FN, !llvm.ptr
        }
        func.func @wide(%x: i128) { return }";
    let program = "
        #include \"k.h\"
        int main(void) {
          float cell = 0, lanes[] = {1, 2};
          uint8_t twice = 0;
          void *same = 0;
          k_error error;
          int status = k_f(&cell, 0x38, &(k_array_f32_1d){.data = lanes, .sizes = {2}}, &twice, &same, &error);
          return status != 0 || cell != 2 || twice != 0x40 || same != &cell;
        }";
    let compiled = Compiler::new().c_interface("k").compile(source).unwrap();
    let (header, folder) = (compiled.c_header().unwrap(), tempfile::tempdir().unwrap());
    assert!(header.contains("an integer of 128 bits") && !header.contains("k_wide"));
    std::fs::write(folder.path().join("k.h"), header).unwrap();
    std::fs::write(folder.path().join("main.c"), program).unwrap();
    compiled.write_library(folder.path().join("k.o")).unwrap();
    run(folder.path(), &format!("cc {STRICT} main.c k.o -lm"));
    run(folder.path(), &folder.path().join("main").to_string_lossy());
}
