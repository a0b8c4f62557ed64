//! Libraries that were built with `mlir-opt`, `mlir-translate` and a C compiler.

use mlir_memref::half::f16;
use mlir_memref::num_complex::Complex32;
use mlir_memref::signature::Encoding;
use mlir_memref::{Convention, Sparse, args};
use ndarray::{Ix1, Ix2, array};

use crate::open_foreign::open;
use crate::sparse_data::mostly_zero;
use crate::support::*;

#[test]
fn the_c_interface_takes_and_returns_any_mix() {
    let source = "
        memref.global \"private\" constant @table : memref<2xi32> = dense<[5, 6]>
        func.func @f(%m: memref<?x?xi32>, %b: i8, %z: complex<f32>, %h: f16, %u: memref<*xi32>) -> (i8, memref<?x?xi32>, complex<f32>, f16, memref<2xi32>, memref<*xi32>, memref<?x?xi32>)
          attributes {llvm.emit_c_interface} {
          %copy = bufferization.clone %m : memref<?x?xi32> to memref<?x?xi32>
          %g = memref.get_global @table : memref<2xi32>
          return %b, %copy, %z, %h, %g, %u, %copy : i8, memref<?x?xi32>, complex<f32>, f16, memref<2xi32>, memref<*xi32>, memref<?x?xi32>
        }";
    let folder = tempfile::tempdir().unwrap();
    let path = build_by_hand(
        folder.path(),
        "mixed",
        source,
        &format!("convert-bufferization-to-memref,{TO_LLVM}"),
    );
    let signature = "(memref<?x?xi32> {readonly}, i8, complex<f32>, f16, memref<*xi32> {readonly}) -> (i8, memref<?x?xi32>, complex<f32>, f16, memref<2xi32>, memref<*xi32>, memref<?x?xi32>)";
    let (matrix, z, half) = (array![[1, 2], [3, 4]], Complex32::new(1.0, 2.0), f16::from_f32(0.5));
    let results = open(&path, signature, Convention::CInterface)
        .unwrap()
        .call(args![matrix.t(), -3i8, z, half, &[9]])
        .unwrap();
    assert_eq!(
        (results[0].scalar().unwrap(), results[2].scalar().unwrap(), results[3].scalar().unwrap()),
        (-3i8, z, half)
    );
    assert_eq!([1, 6].map(|result| results[result].view::<i32, Ix2>().unwrap()), [matrix.t(); 2]);
    assert_eq!(
        [4, 5].map(|result| results[result].view::<i32, Ix1>().unwrap().to_vec()),
        [vec![5, 6], vec![9]]
    );
}

#[test]
fn sparse_tensors_cross_with_and_without_the_assembler() {
    let folder = tempfile::tempdir().unwrap();
    let conventions = [
        ("", Convention::CInterface),
        ("sparse-assembler{direct-out=true},", Convention::AssemblerDirectOut),
        ("sparse-assembler{direct-out=false},", Convention::AssemblerCopyOut { capacity: 30 }),
    ];
    for ((assembler, convention), encoding) in conventions.into_iter().flat_map(|convention| {
        [Encoding::csr(), Encoding::csf(2)].map(|encoding| (convention, encoding))
    }) {
        let ty = format!("!T = tensor<5x6xf64, {encoding}>");
        let source = ADD_MATRICES
            .replace("(%rows, %columns)", "()")
            .replace("-> !T {", "-> !T attributes {llvm.emit_c_interface} {");
        let passes = format!(
            "{assembler}linalg-generalize-named-ops,sparsification-and-bufferization,sparse-storage-specifier-to-llvm,expand-realloc,canonicalize,convert-bufferization-to-memref,{TO_LLVM}"
        );
        let add = open(
            &build_by_hand(folder.path(), "add", &format!("{ty} {source}"), &passes),
            &format!("{ty} (!T, !T) -> !T"),
            convention,
        )
        .unwrap();
        let dense = [1, 2].map(|seed| mostly_zero(&[5, 6], seed));
        let [a, b] = dense.each_ref().map(|dense| Sparse::from_dense(&encoding, dense).unwrap());
        assert_eq!(
            add.call(args![&a, &b]).unwrap()[0].sparse::<f64>().unwrap().to_dense().unwrap(),
            &dense[0] + &dense[1],
            "{convention:?}"
        );
    }
}

#[test]
fn bare_pointers_serve_mlir() {
    let folder = tempfile::tempdir().unwrap();
    let source = "func.func @f(%m: memref<2x2xf32>) -> f32 { %x = affine.load %m[0, 1] : memref<2x2xf32> return %x : f32 }";
    let lowered = build_by_hand(
        folder.path(),
        "bare",
        source,
        "lower-affine,convert-func-to-llvm{use-bare-ptr-memref-call-conv},convert-to-llvm,reconcile-unrealized-casts",
    );
    let corner =
        open(&lowered, "(memref<2x2xf32> {readonly}) -> f32", Convention::BarePointers).unwrap();
    assert_eq!(scalar::<f32>(corner.call(args![array![[1.0f32, 2.0], [3.0, 4.0]].t()])), 3.0);
}
