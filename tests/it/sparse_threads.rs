//! Which loops of sparse kernels threads share.

use mlir_memref::signature::Encoding;
use mlir_memref::{Compiler, Function, Sparse, args};
use ndarray::{ArrayD, Axis};

use crate::support::*;

/// `@f` on three threads, and how many loops over sparse rows they share.
fn threaded(source: &str) -> (Function, usize) {
    let compiler = Compiler::new().threads(3);
    let (f, ir) = (function_with(&compiler, source), ir_after("tile", compiler, source));
    let is_shared = |kernel: &&str| {
        let call = format!("call {}(", kernel.split('(').next().unwrap());
        ir.lines().any(|line| line.contains(&call) && line.contains("mlir_memref.parallel"))
    };
    // Only those loops prefetch.
    let kernels =
        ir.split("func.func private ").filter(|kernel| kernel.contains("memref.prefetch"));
    (f, kernels.filter(is_shared).count())
}

#[test]
fn the_entries_of_a_wide_sampled_product_are_shared_between_threads() {
    let source = include_str!("../compiler/kernels/sparse/slabs.mlir");
    for encoding in [Encoding::csr(), Encoding::csc()] {
        let (_, shared) = threaded(&source.replace("$E", &encoding.to_string()));
        assert_eq!(shared, 2, "the entries, with and without transposition");
    }
}

#[test]
fn the_products_of_a_solvers_steps_are_shared_between_threads() {
    let source = include_str!("../compiler/kernels/sparse/steps.mlir");
    let (f, shared) = threaded(&source.replace("$csr", &Encoding::csr().to_string()));
    assert_eq!(shared, 1);
    // Each row takes the element before its own, so a step that read its own output would show.
    let size = 20_000;
    let shift: Vec<_> = (0..size).map(|row| (row + size - 1) % size).collect();
    let positions: Vec<_> = (0..=size).collect();
    let a = Sparse::csr([size, size], &positions, &shift, vec![1.0; size]).unwrap();
    let b = noise::<f64>(&[size], 1);
    let step = |x: ArrayD<f64>, _| x.select(Axis(0), &shift) + &b;
    assert_eq!(array::<f64>(f.call(args![&a, &b, 3usize])), (0..3).fold(b.clone(), step));
}

#[test]
fn the_rows_of_merges_and_products_are_shared_between_threads() {
    let (csr, dense) = (format!("tensor<908x908xf32, {}>", Encoding::csr()), "tensor<908x908xf32>");
    // A sparse result has a loop that counts and one that fills.
    for (name, left, loops) in [("add", &csr[..], 2), ("matmul", &csr, 2), ("matmul", dense, 1)] {
        let source = format!(
            "func.func @f(%a: {left}, %b: {csr}) -> {left} {{
               %e = tensor.empty() : {left}
               %r = linalg.{name} ins(%a, %b : {left}, {csr}) outs(%e : {left}) -> {left}
               return %r : {left}
             }}"
        );
        let ir = ir_after("tile", Compiler::new().threads(3), &source);
        let shared = ir
            .lines()
            .filter(|line| line.contains("call @") && line.contains("mlir_memref.parallel"));
        assert!(shared.count() >= loops, "{name} of {left}");
    }
}
