//! Libraries for other platforms are linked and inspected. `make check-platforms` runs them.

use std::fs;
use std::path::Path;

use mlir_memref::{Compiler, ErrorKind, Module, OptLevel};
use mlir_memref_build::Kernels;

use crate::bindings::package::Package;
use crate::support::*;

const KERNELS: &str = include_str!("../platforms/kernels.mlir");
/// Each triple, with its libraries' extension, and what LLVM and our errors call them.
const PLATFORMS: [(&str, &str, &str, &str); 6] = [
    ("x86_64-unknown-linux-gnu", "so", "elf64-x86-64", "x86_64-linux"),
    ("aarch64-unknown-linux-gnu", "so", "elf64-littleaarch64", "aarch64-linux"),
    ("x86_64-apple-darwin", "dylib", "Mach-O 64-bit x86-64", "x86_64-macos"),
    ("aarch64-apple-darwin", "dylib", "Mach-O arm64", "aarch64-macos"),
    ("x86_64-pc-windows-gnu", "dll", "COFF-x86-64", "x86_64-windows"),
    ("x86_64-pc-windows-msvc", "dll", "COFF-x86-64", "x86_64-windows"),
];

fn print(program: &str, flag: &str, path: &Path) -> String {
    String::from_utf8(tool(program, &[flag, path.to_str().unwrap()], "")).unwrap()
}

#[test]
fn each_platform_gets_its_format_with_a_manifest_and_needs_only_its_system() {
    let folder = tempfile::tempdir().unwrap();
    for (triple, extension, format, name) in PLATFORMS {
        let compiled = Compiler::new().target(triple).compile(KERNELS).unwrap();
        let path = folder.path().join(format!("{triple}.{extension}"));
        compiled.write_library(&path).unwrap();

        let needs = print("llvm-readobj", "--needed-libs", &path);
        let (system, lacking): (_, &[_]) = match extension {
            "so" => ("libm.so.6", &[]),
            "dylib" => ("/usr/lib/libSystem.B.dylib", &["_roundeven", "_sincos", "___truncsfbf2"]),
            _ => ("ucrtbase.dll", &[]),
        };
        assert!(
            needs.contains(&format!("Format: {format}\n")) && needs.contains(system),
            "{needs}"
        );
        if !lacking.is_empty() {
            let undefined = print("llvm-nm", "--undefined-only", &path);
            assert!(undefined.contains("_cbrt"), "{undefined}");
            let is_lacking = |symbol: &str| lacking.iter().any(|start| symbol.starts_with(start));
            assert!(!undefined.lines().any(is_lacking), "{undefined}");
        }

        let read = Module::signatures_in(&path).unwrap();
        assert_eq!(read.len(), compiled.function_names().len());
        for (function, signature) in read {
            assert_eq!(&signature.unwrap(), compiled.signature(&function).unwrap());
        }
        if name != format!("{}-{}", std::env::consts::ARCH, std::env::consts::OS) {
            // SAFETY: both are refused.
            for loaded in unsafe { [Module::open(&path), compiled.load()] } {
                assert_fails(loaded, ErrorKind::Load, &[&format!("built for {name}")]);
            }
        }

        let whole = fs::read(&path).unwrap();
        for length in (4..whole.len()).step_by(997) {
            fs::write(&path, &whole[..length]).unwrap();
            assert_fails(Module::signatures_in(&path), ErrorKind::Load, &["cut off"]);
        }
    }
}

#[test]
fn windows_has_every_function_that_arithmetic_calls() {
    let unary = "absf acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 \
        floor log log10 log1p log2 round roundeven rsqrt sin sinh sqrt tan tanh trunc";
    let binary = "math.atan2 math.copysign math.powf arith.remf arith.maxnumf arith.minimumf";
    let complex = "cos exp expm1 log log1p rsqrt sign sin sqrt tan tanh";
    let mut source = String::new();
    let mut add = |operation: &str, operands: &str, ty: &str| {
        source += &format!(
            "func.func @f{}(%x: {ty}, %y: {ty}) -> {ty} {{
               %r = {operation} {operands} : {ty}
               return %r : {ty}
             }}",
            source.len()
        );
    };
    for ty in ["f16", "f32", "f64"] {
        unary.split(' ').for_each(|name| add(&format!("math.{name}"), "%x", ty));
        binary.split(' ').for_each(|name| add(name, "%x, %y", ty));
        add("math.fma", "%x, %y, %y", ty);
    }
    complex.split(' ').for_each(|name| add(&format!("complex.{name}"), "%x", "complex<f64>"));
    for name in ["complex.atan2", "complex.div", "complex.pow"] {
        add(name, "%x, %y", "complex<f64>");
    }
    let folder = tempfile::tempdir().unwrap();
    for triple in ["x86_64-pc-windows-gnu", "x86_64-pc-windows-msvc"] {
        let compiled = Compiler::new().target(triple).opt_level(OptLevel::O1).compile(&source);
        let path = folder.path().join("all.dll");
        compiled.unwrap().write_library(&path).unwrap();
        let imports = print("llvm-readobj", "--coff-imports", &path);
        assert!(imports.contains("Symbol: cpow") && imports.contains("Symbol: erfcf"), "{imports}");
    }
}

#[test]
fn what_a_platform_cannot_have_is_named() {
    let windows = || Compiler::new().target("x86_64-pc-windows-msvc");
    let refused = |compiler: Compiler, source: &str, file: &str, words: &[&str]| {
        let folder = tempfile::tempdir().unwrap();
        let written =
            compiler.compile(source).and_then(|code| code.write_library(folder.path().join(file)));
        assert_fails(written, ErrorKind::Compile, words);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    };
    refused(
        Compiler::new().target("wasm32"),
        "module {}",
        "k.so",
        &["`wasm32`", "aarch64-apple-darwin"],
    );
    refused(windows(), "module {}", "k.so", &["k.so", "ends in .dll"]);
    refused(windows().cpu("apple-m1"), "module {}", "k.dll", &["`apple-m1`", "x86-64-v4"]);
    let other = if cfg!(target_arch = "x86_64") { "aarch64" } else { "x86_64" };
    let native = Compiler::new().target(format!("{other}-apple-darwin")).cpu("native");
    refused(native, "module {}", "k.dylib", &["name a CPU"]);

    let long = "func.func @f(%x: f64) -> f64 {
        %long = arith.extf %x : f64 to f80
        %power = math.exp %long : f80
        %y = arith.truncf %power : f80 to f64
        return %y : f64
      }";
    refused(windows(), long, "k.dll", &["<source>:2:", "f80", "only on Linux"]);
    let external = "llvm.mlir.global external @nowhere() : i32
      llvm.func @f() -> i32 {
        %p = llvm.mlir.addressof @nowhere : !llvm.ptr
        %x = llvm.load %p : !llvm.ptr -> i32
        llvm.return %x : i32
      }";
    refused(windows(), external, "k.dll", &["k.dll", "nowhere"]);
}

#[test]
#[ignore = "scripts/check-platforms.sh runs this, and then the package that it leaves"]
fn the_example_is_prebuilt_for_every_platform() {
    let package = Package::copy("examples/shipped");
    for name in ["blas", "sparse"] {
        let kernels = Kernels::new(format!("kernels/{name}.mlir")).cpus(["x86-64", "x86-64-v3"]);
        package.prebuild(&kernels.prebuilt("prebuilt", PLATFORMS.map(|(triple, ..)| triple)));
    }
    let answers = package.run(&["run", "--example", "shipped"]);
    assert!(answers.ends_with("[402, 60]\n"), "{answers}");
    fs::write(package.root.join("answers"), answers).unwrap();
}
