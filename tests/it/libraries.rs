//! Libraries that we write, and open again.

use std::fs;
use std::path::{Path, PathBuf};

use mlir_memref::half::bf16;
use mlir_memref::signature::Encoding;
use mlir_memref::{Compiler, ErrorKind, LoadOptions, Module, Result, Sparse, args};
use ndarray::array;

use crate::support::*;

fn write(folder: &Path, name: &str, compiler: &Compiler, source: &str) -> PathBuf {
    compiler.compile(source).unwrap().write_library(folder.join(name)).unwrap();
    folder.join(name)
}

fn open(path: &Path, options: &LoadOptions) -> Result<Module> {
    // SAFETY: the tests' libraries keep the contract, or are refused before they run.
    unsafe { Module::open_with(path, options) }
}

fn counter(start: i32) -> String {
    format!(
        "memref.global @count : memref<i32> = dense<{start}>
         func.func @f() -> i32 {{
           %g = memref.get_global @count : memref<i32>
           %one = arith.constant 1 : i32
           %old = memref.atomic_rmw addi %one, %g[] : (i32, memref<i32>) -> i32
           return %old : i32
         }}"
    )
}

#[test]
fn a_library_does_all_that_the_jit_does_and_needs_no_llvm() {
    let source = format!(
        "!T = tensor<?x?xf64, {}> {ADD_MATRICES}
         func.func private @host(f32) -> f32
         func.func private @rtclock() -> f64
         func.func @round(%x: f32) -> (bf16, f64) {{
           %y = call @host(%x) : (f32) -> f32
           %z = math.cos %y : f32
           %r = arith.truncf %z : f32 to bf16
           %now = call @rtclock() : () -> f64
           return %r, %now : bf16, f64
         }}",
        Encoding::csr()
    );
    let folder = tempfile::tempdir().unwrap();
    let path = write(folder.path(), "all.so", &Compiler::new().threads(2), &source);
    let needed =
        String::from_utf8(tool("llvm-readelf", &["--needed-libs", path.to_str().unwrap()], ""))
            .unwrap();
    assert!(
        needed.lines().filter(|line| line.contains(".so")).all(|line| [
            "libm.so",
            "libc.so",
            "libgcc_s.so"
        ]
        .iter()
        .any(|name| line.contains(name))),
        "{needed}"
    );
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);

    assert_fails(open(&path, &LoadOptions::new()), ErrorKind::Load, &["`host`"]);
    let module =
        open(&path, &LoadOptions::new().bind::<f32, f32>("host", |x| Ok(x - 1.0))).unwrap();
    let results = module.function("round").unwrap().call(args![1.0f32]).unwrap();
    assert!(
        results[0].scalar::<bf16>().unwrap() == bf16::ONE
            && results[1].scalar::<f64>().unwrap() > 1e9
    );
    let [small, large] = [array![[0.0, 1.0]], array![[0.0, 1.0, 2.0]]]
        .map(|dense| Sparse::from_dense(&Encoding::csr(), &dense).unwrap());
    assert_fails(
        module.function("f").unwrap().call(args![&small, &large]),
        ErrorKind::CheckFailed,
        &["<source>:", "size 3"],
    );
    let sum = module.function("f").unwrap().call(args![&large, &large]).unwrap();
    drop(module);
    assert_eq!(sum[0].sparse::<f64>().unwrap().values(), [2.0, 4.0]);
}

#[test]
fn each_open_has_its_own_globals_and_the_code_now_in_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let function = |path: &Path| {
        open(path, &LoadOptions::new()).unwrap().function("f").unwrap().typed::<(), i32>().unwrap()
    };
    let path = write(folder.path(), "count.so", &Compiler::new(), &counter(10));
    let (first, second) = (function(&path), function(&path));
    let rebuilt = function(&write(folder.path(), "count.so", &Compiler::new(), &counter(20)));
    assert_eq!(
        [&first, &first, &second, &rebuilt, &first].map(|f| f.call(()).unwrap()),
        [10, 11, 10, 20, 12]
    );
}

#[cfg(target_arch = "x86_64")]
#[test]
fn a_baseline_cpu_is_honoured() {
    let source = "func.func @f(%a: tensor<?xf32>) -> tensor<?xf32> { %r = math.exp %a : tensor<?xf32> return %r : tensor<?xf32> }";
    let folder = tempfile::tempdir().unwrap();
    for (cpu, widest) in [("x86-64", "xmm"), ("x86-64-v3", "ymm")] {
        let path = write(folder.path(), cpu, &Compiler::new().cpu(cpu), source);
        let code =
            String::from_utf8(tool("llvm-objdump", &["-d", path.to_str().unwrap()], "")).unwrap();
        assert_eq!(
            ["zmm", "ymm", "xmm"].into_iter().find(|register| code.contains(register)),
            Some(widest)
        );
    }
    assert_eq!(
        elements::<f32>(
            open(&folder.path().join("x86-64"), &LoadOptions::new())
                .unwrap()
                .function("f")
                .unwrap()
                .call(args![&[0.0f32]])
        ),
        [1.0]
    );
}

#[test]
fn a_failed_write_leaves_the_old_file_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = write(folder.path(), "kept.so", &Compiler::new(), &counter(1));
    let unlinkable = "llvm.mlir.global external @nowhere() : i32 llvm.func @f() -> i32 { %p = llvm.mlir.addressof @nowhere : !llvm.ptr %x = llvm.load %p : !llvm.ptr -> i32 llvm.return %x : i32 }";
    assert_fails(
        Compiler::new().compile(unlinkable).unwrap().write_library(&path),
        ErrorKind::Compile,
        &["nowhere"],
    );
    assert_eq!(
        scalar::<i32>(
            open(&path, &LoadOptions::new()).unwrap().function("f").unwrap().call(args![])
        ),
        1
    );
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

fn open_bytes(bytes: &[u8]) -> Result<Module> {
    // SAFETY: as for `open`.
    unsafe { Module::open_bytes(bytes) }
}

#[test]
fn a_library_opens_from_bytes_at_any_alignment() {
    let folder = tempfile::tempdir().unwrap();
    let path = write(folder.path(), "count.so", &Compiler::new(), &counter(7));
    let padded = [vec![0], fs::read(path).unwrap()].concat();
    assert_fails(open_bytes(&padded[1..2000]), ErrorKind::Load, &["cut off"]);
    let universal = [&[0xca, 0xfe, 0xba, 0xbe], &padded[1..]].concat();
    assert_fails(open_bytes(&universal), ErrorKind::Load, &["universal", "lipo -thin"]);
    let module = open_bytes(&padded[1..]).unwrap();
    drop(padded);
    assert_eq!(scalar::<i32>(module.function("f").unwrap().call(args![])), 7);
}

#[cfg(target_arch = "x86_64")]
#[test]
fn the_best_level_that_fits_runs_and_all_share_their_weights() {
    const WEIGHTS: usize = 1 << 18;
    let hex: String = (0..WEIGHTS).map(|index| format!("{:02X}", index % 251)).collect();
    // Only a level with FMA keeps the product's lowest bit.
    let source = format!(
        "func.func @f(%x: f32, %y: f32, %i: index) -> (f32, i8) {{
           %weights = arith.constant dense<\"0x{hex}\"> : tensor<{WEIGHTS}xi8>
           %weight = tensor.extract %weights[%i] : tensor<{WEIGHTS}xi8>
           %square = arith.mulf %x, %x fastmath<contract> : f32
           %rest = arith.subf %square, %y fastmath<contract> : f32
           return %rest, %weight : f32, i8
         }}"
    );
    let is_fused = |module: Result<Module>| {
        let f = module.unwrap().function("f").unwrap().typed::<(f32, f32, usize), (f32, i8)>();
        let (rest, weight) = f.unwrap().call((4097.0, 4097.0 * 4097.0, 260)).unwrap();
        assert_eq!(weight, 9);
        rest == 1.0
    };
    let compiler = Compiler::new().cpus(["x86-64-v3", "x86-64", "x86-64-v2", "x86-64"]);
    let folder = tempfile::tempdir().unwrap();
    let mut bytes = fs::read(write(folder.path(), "levels.so", &compiler, &source)).unwrap();
    assert!(bytes.len() < WEIGHTS * 3 / 2);
    let has_fma = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
    assert_eq!(is_fused(open_bytes(&bytes)), has_fma);
    assert_eq!(is_fused(try_load(&compiler, &source, &LoadOptions::new())), has_fma);

    let feature = bytes.windows(6).position(|text| text == b",avx2,").unwrap();
    bytes[feature + 4] = b'9';
    assert!(!is_fused(open_bytes(&bytes)));
    let none = Compiler::new().cpus([""; 0]).compile(&source);
    assert_fails(none, ErrorKind::Compile, &["the list of CPUs is empty"]);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn each_cpu_level_reads_the_constants_that_were_packed_for_it() {
    let weights: Vec<_> = (0..64 * 64).map(|index| format!("{}.0", index % 7)).collect();
    let rows: Vec<_> = weights.chunks(64).map(|row| format!("[{}]", row.join(", "))).collect();
    let source = format!(
        "func.func @f(%a: tensor<64x64xf32>) -> tensor<64x64xf32> {{
           %w = arith.constant dense<[{}]> : tensor<64x64xf32>
           %r = linalg.matmul ins(%a, %w : tensor<64x64xf32>, tensor<64x64xf32>) outs(%a : tensor<64x64xf32>) -> tensor<64x64xf32>
           return %r : tensor<64x64xf32> }}",
        rows.join(", ")
    );
    let compiled = Compiler::new().cpus(["x86-64", "x86-64-v3"]).compile(source).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("levels.so");
    compiled.write_library(&path).unwrap();
    let identity = mlir_memref::ndarray::Array2::<f32>::eye(64);
    let expected: Vec<_> =
        (0..64 * 64).map(|index| (index % 7 + i32::from(index % 65 == 0)) as f32).collect();
    // SAFETY: the module is verified, and the file is the one just written.
    for module in [compiled.load_verified(), unsafe { Module::open(&path) }] {
        let function = module.unwrap().function("f").unwrap();
        assert_eq!(elements::<f32>(function.call(args![&identity])), expected);
    }
}
