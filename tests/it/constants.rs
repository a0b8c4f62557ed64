//! Constants too large to write in a file under `tests/compiler`.

use mlir_memref::half::bf16;
use mlir_memref::{Compiler, Element, ErrorKind, LoadOptions, OptLevel, args};
use ndarray::Ix2;

use crate::support::*;

/// `@f` picks elements from a constant of three columns, which has these bytes.
fn table_lookups(element: &str, rows: usize, bytes: &[u8]) -> [String; 2] {
    let digits: String = bytes.iter().map(|byte| format!("{byte:02X}")).collect();
    let source = |value: &str| {
        format!(
            "func.func @f(%row: index, %column: index) -> {element} {{
               %table = arith.constant {value} : tensor<{rows}x3x1x{element}>
               %c0 = arith.constant 0 : index
               %r = tensor.extract %table[%row, %column, %c0] : tensor<{rows}x3x1x{element}>
               return %r : {element}
             }}"
        )
    };
    let resources =
        format!("{{-# dialect_resources: {{ builtin: {{ table: \"0x08000000{digits}\" }} }} #-}}");
    [source(&format!("dense<\"0x{digits}\">")), source("dense_resource<table>") + &resources]
}

#[test]
fn large_constants_keep_every_element() {
    fn check<T: Element + From<i8>, const N: usize>(element: &str, to_bytes: fn(T) -> [u8; N]) {
        let table = noise::<T>(&[6000, 3], 1);
        let bytes: Vec<_> = table.iter().copied().flat_map(to_bytes).collect();
        for source in table_lookups(element, 6000, &bytes) {
            let f = function(&source).typed::<(usize, usize), T>().unwrap();
            assert!(table.indexed_iter().all(|(at, &x)| f.call((at[0], at[1])).unwrap() == x));
        }
    }
    check("i8", i8::to_le_bytes);
    check("bf16", bf16::to_le_bytes);
    check("f32", f32::to_le_bytes);
    check("i64", i64::to_le_bytes);
}

#[test]
fn a_large_global_is_aligned_for_vectors() {
    let source = format!(
        "llvm.mlir.global @before(1 : i8) : i8
         llvm.mlir.global @large(dense<{:?}> : tensor<4096xi32>) : !llvm.array<4096 x i32>
         llvm.func @f() -> i64 {{
           %pointer = llvm.mlir.addressof @large : !llvm.ptr
           %address = llvm.ptrtoint %pointer : !llvm.ptr to i64
           llvm.return %address : i64
         }}",
        Vec::from_iter(0..4096)
    );
    let f = function_with(&Compiler::new().opt_level(OptLevel::O0), &source);
    assert_eq!(scalar::<i64>(f.call(args![])) % 16, 0);
}

#[test]
fn a_resource_that_is_short_or_missing_is_an_error() {
    let [_, short] = table_lookups("f32", 6000, &[1; 40_000]);
    let missing = short.split("{-#").next().unwrap();
    assert_fails(Compiler::new().compile(&short), ErrorKind::Compile, &["size"]);
    assert_fails(Compiler::new().compile(missing), ErrorKind::Compile, &["resource"]);
}

/// The CPUs for which this machine can load code.
fn runnable_cpus() -> Vec<&'static str> {
    let loads =
        |cpu: &&str| try_load(&Compiler::new().cpu(*cpu), "module {}", &LoadOptions::new()).is_ok();
    ["x86-64", "x86-64-v3", "x86-64-v4"].into_iter().filter(loads).chain(["native"]).collect()
}

#[test]
fn constant_weights_are_packed_ahead() {
    let weights = noise::<i32>(&[19, 800], 3)
        .into_dimensionality::<Ix2>()
        .unwrap()
        .mapv(|weight| weight as f32);
    let rows: Vec<_> =
        weights.rows().into_iter().map(|row| format!("{:?}", row.to_vec())).collect();
    let source = format!(
        "func.func @f(%x: tensor<?x800xf32>) -> tensor<?x19xf32> {{
           %w = arith.constant dense<[{}]> : tensor<19x800xf32>
           %room = tensor.empty() : tensor<800x19xf32>
           %turned = linalg.transpose ins(%w : tensor<19x800xf32>) outs(%room : tensor<800x19xf32>) permutation = [1, 0]
           %c0 = arith.constant 0 : index
           %two = arith.constant 2.0 : f32
           %n = tensor.dim %x, %c0 : tensor<?x800xf32>
           %empty = tensor.empty(%n) : tensor<?x19xf32>
           %start = linalg.fill ins(%two : f32) outs(%empty : tensor<?x19xf32>) -> tensor<?x19xf32>
           %r = linalg.matmul ins(%x, %turned : tensor<?x800xf32>, tensor<800x19xf32>) outs(%start : tensor<?x19xf32>) -> tensor<?x19xf32>
           return %r : tensor<?x19xf32>
         }}",
        rows.join(", ")
    );
    let inputs =
        (0..14).chain([47, 48, 49, 101, 199, 200]).map(|n| noise::<f32>(&[n, 800], n as u64));
    let cases = Vec::from_iter(inputs.map(|x| {
        let x = x.into_dimensionality::<Ix2>().unwrap();
        (x.dot(&weights.t()).into_dyn() + 2.0, x)
    }));
    let levels = runnable_cpus().into_iter().map(|cpu| Compiler::new().cpu(cpu));
    for compiler in levels.chain([plain(), Compiler::new().threads(3)]) {
        let f = function_with(&compiler, &source);
        for (expected, x) in &cases {
            assert!(
                array::<f32>(f.call(args![x])) == *expected,
                "{} rows: {compiler:?}",
                x.nrows()
            );
        }
    }
    assert!(ir_after("tile", Compiler::new(), &source).contains("mlir_memref.packed"));
}
