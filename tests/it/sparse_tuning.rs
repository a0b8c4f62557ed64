//! What the fast pipeline does to sparse kernels, and which of their loops threads share.

use mlir_memref::signature::{Encoding, IndexWidth};
use mlir_memref::{Compiler, Function, Sparse, args};
use ndarray::{Array1, ArrayD, Axis};

use crate::sparse_calls::{for_random_shapes, matrix};
use crate::sparse_data::mostly_zero;
use crate::support::*;

#[test]
fn a_sampled_product_agrees_under_every_pipeline() {
    let source = include_str!("../../examples/kernels/sddmm.mlir").replace("@sddmm", "@f");
    let encoding = Encoding::csr().with_widths(IndexWidth::U32, IndexWidth::U32);
    for compiler in [plain(), Compiler::new(), Compiler::new().threads(3)] {
        let f = function_with(&compiler, &source);
        let check = |[rows, columns]: [usize; 2], seed: u64| {
            let depth = seed as usize % 40;
            let (a, b, sample) = (
                noise::<f64>(&[rows, depth], seed),
                noise::<f64>(&[depth, columns], seed + 1),
                mostly_zero(&[rows, columns], seed),
            );
            let result =
                f.call(args![&a, &b, &Sparse::from_dense(&encoding, &sample).unwrap()]).unwrap();
            assert_eq!(
                matrix(&result[0].sparse().unwrap().to_dense().unwrap()),
                matrix(&a).dot(&matrix(&b)) * matrix(&sample)
            );
        };
        for_random_shapes(check);
        check([2000, 12], 39);
    }
}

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
fn a_wide_sampled_product_is_summed_in_slabs() {
    // The sample is a temporary, both factors are read across, and the body uses the depth's index.
    let source = |encoding: &Encoding| {
        format!(
            "!S = tensor<?x?xf64, {encoding}>
             !D = tensor<?x?xf64>
             func.func @f(%a: !D, %b: !D, %dense: !D, %scale: tensor<?xf64>) -> !S {{
               %c0 = arith.constant 0 : index
               %c1 = arith.constant 1 : index
               %rows = tensor.dim %dense, %c0 : !D
               %columns = tensor.dim %dense, %c1 : !D
               %s = sparse_tensor.convert %dense : !D to !S
               %empty = tensor.empty(%rows, %columns) : !S
               %r = linalg.generic {{
                 indexing_maps = [affine_map<(i, j, k) -> (i, j)>, affine_map<(i, j, k) -> (k, i)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (k)>, affine_map<(i, j, k) -> (i, j)>],
                 iterator_types = [\"parallel\", \"parallel\", \"reduction\"]
               }} ins(%s, %a, %b, %scale : !S, !D, !D, tensor<?xf64>) outs(%empty : !S) {{
               ^bb0(%w: f64, %x: f64, %y: f64, %z: f64, %sum: f64):
                 %k = linalg.index 2 : index
                 %ki = arith.index_cast %k : index to i64
                 %kf = arith.sitofp %ki : i64 to f64
                 %xy = arith.mulf %x, %y : f64
                 %zk = arith.addf %z, %kf : f64
                 %all = arith.mulf %xy, %zk : f64
                 %term = arith.mulf %w, %all : f64
                 %next = arith.addf %sum, %term : f64
                 linalg.yield %next : f64
               }} -> !S
               return %r : !S
             }}"
        )
    };
    for encoding in [Encoding::csr(), Encoding::csc()] {
        let (on_threads, shared) = threaded(&source(&encoding));
        assert_eq!(shared, 2, "the entries, with and without transposition");
        let exact = function_with(&Compiler::new().exact_arithmetic(true), &source(&encoding));
        // So many columns leave room for slabs only 64 deep.
        let (rows, columns) = (3, 9000);
        for depth in [0, 64, 65, 140] {
            let (a, b) = (noise::<f64>(&[depth, rows], 1), noise::<f64>(&[depth, columns], 2));
            let (sample, scale) = (mostly_zero(&[rows, columns], 3), noise::<f64>(&[depth], 4));
            let factors = Array1::from_shape_fn(depth, |k| scale[k] + k as f64);
            let expected = (&matrix(&a).t() * &factors).dot(&matrix(&b)) * matrix(&sample);
            for f in [&on_threads, &exact] {
                let result = f.call(args![&a, &b, &sample, &scale]).unwrap();
                let result = result[0].sparse::<f64>().unwrap().to_dense().unwrap();
                assert!(matrix(&result) == expected, "depth {depth} in {encoding}");
            }
        }
    }
}

#[test]
fn the_products_of_a_solvers_steps_are_shared_between_threads() {
    let (f, shared) = threaded(&format!(
        "!A = tensor<?x?xf64, {}>
         !V = tensor<?xf64>
         func.func @f(%a: !A, %b: !V, %steps: index) -> !V {{
           %c0 = arith.constant 0 : index
           %c1 = arith.constant 1 : index
           %r = scf.for %step = %c0 to %steps step %c1 iter_args(%x = %b) -> !V {{
             %next = linalg.matvec ins(%a, %x : !A, !V) outs(%b : !V) -> !V
             scf.yield %next : !V
           }}
           return %r : !V
         }}",
        Encoding::csr()
    ));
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
fn column_sums_and_totals_stay_serial() {
    let source = format!(
        "!T = tensor<?x?xf64, {}>
         func.func @f(%a: !T, %y: tensor<?xf64>, %z: tensor<f64>) -> (tensor<?xf64>, tensor<f64>) {{
           %columns = linalg.reduce {{ arith.addf }} ins(%a : !T) outs(%y : tensor<?xf64>) dimensions = [0]
           %total = linalg.reduce {{ arith.addf }} ins(%a : !T) outs(%z : tensor<f64>) dimensions = [0, 1]
           return %columns, %total : tensor<?xf64>, tensor<f64>
         }}",
        Encoding::csr()
    );
    let dense = mostly_zero(&[100_000, 2], 1);
    let results = function_with(&Compiler::new().threads(3), &source)
        .call(args![
            &Sparse::from_dense(&Encoding::csr(), &dense).unwrap(),
            &[0.0; 2],
            &ndarray::arr0(0.0)
        ])
        .unwrap();
    assert_eq!(results[0].view::<f64, _>().unwrap(), dense.sum_axis(Axis(0)));
    assert_eq!(results[1].view::<f64, _>().unwrap(), ndarray::arr0(dense.sum()));
}
