//! The fast pipeline gives what the plain one gives.
//!
//! The data are small whole numbers, so sums are exact in any order and results must be equal.

use mlir_memref::{Arg, Compiler, Element, Function, args};
use ndarray::{Array1, ArrayD, Ix2};
use proptest::test_runner::TestRunner;

use crate::support::*;

/// `@f` under the plain pipeline, and then under the fast one with one thread and with three.
fn variants(source: &str) -> [Function; 3] {
    [plain(), Compiler::new(), Compiler::new().threads(3)]
        .map(|compiler| function_with(&compiler, source))
}

#[track_caller]
fn assert_agree<T: Element + From<i8>>(variants: &[Function; 3], shapes: &[Vec<usize>]) {
    let inputs: Vec<ArrayD<T>> =
        shapes.iter().zip(1..).map(|(shape, seed)| noise(shape, seed)).collect();
    let [expected, rest @ ..] = variants
        .each_ref()
        .map(|f| array::<T>(f.call(inputs.iter().map(Arg::from).collect::<Vec<_>>())));
    assert!(rest.iter().all(|result| *result == expected), "the results differ for {shapes:?}");
}

/// Compares the pipelines on random sizes, from which `shapes` makes the arguments' shapes.
fn compare<T: Element + From<i8>, const N: usize>(
    source: &str,
    largest: [usize; N],
    shapes: fn([usize; N]) -> Vec<Vec<usize>>,
) {
    let variants = variants(source);
    let check = |sizes| {
        assert_agree::<T>(&variants, &shapes(sizes));
        Ok(())
    };
    check(largest).unwrap();
    TestRunner::new(seeded(24)).run(&largest.map(|size| 0..size), check).unwrap();
}

fn tensor(shape: &str, element: &str) -> String {
    format!("tensor<{shape}x{element}>")
}

/// `@f` applies one linalg operation to its three arguments.
fn operation(name: &str, element: &str, shapes: [&str; 3]) -> String {
    let [a, b, c] = shapes.map(|shape| tensor(shape, element));
    format!(
        "func.func @f(%a: {a}, %b: {b}, %c: {c}) -> {c} {{ %r = {name} ins(%a, %b : {a}, {b}) outs(%c : {c}) -> {c} return %r : {c} }}"
    )
}

fn contraction(maps: [&str; 3]) -> String {
    let [a, b, c] = maps.map(|map| format!("affine_map<(b, m, n, k) -> ({map})>"));
    format!("linalg.contract indexing_maps = [{a}, {b}, {c}]")
}

#[test]
fn matrix_products_of_any_size() {
    let shapes = |[m, n, k]: [usize; 3]| vec![vec![m, k], vec![k, n], vec![m, n]];
    compare::<f32, 3>(&operation("linalg.matmul", "f32", ["?x?"; 3]), [31, 300, 900], shapes);
    compare::<f64, 3>(&operation("linalg.matmul", "f64", ["?x?"; 3]), [15, 40, 9], shapes);
    compare::<i32, 3>(&operation("linalg.matmul", "i32", ["?x?"; 3]), [3, 40, 3], shapes);
}

#[test]
fn batched_transposed_and_vector_products() {
    let transposed =
        operation(&contraction(["k, b, m", "b, n, k", "n, b, m"]), "f32", ["?x?x?"; 3]);
    compare::<f32, 4>(&transposed, [4, 40, 40, 70], |[b, m, n, k]| {
        vec![vec![k, b, m], vec![b, n, k], vec![n, b, m]]
    });
    compare::<f32, 2>(
        &operation("linalg.matvec", "f32", ["?x?", "?", "?"]),
        [500, 500],
        |[m, k]| vec![vec![m, k], vec![k], vec![m]],
    );
    compare::<f32, 2>(&operation("linalg.vecmat", "f32", ["?", "?x?", "?"]), [90, 90], |[n, k]| {
        vec![vec![k], vec![k, n], vec![n]]
    });
}

#[test]
fn convolutions_and_pooling() {
    let window =
        "{strides = dense<[2, 1]> : vector<2xi64>, dilations = dense<[1, 2]> : vector<2xi64>}";
    let with = |name: &str, shapes| operation(&format!("linalg.{name} {window}"), "f32", shapes);
    compare::<f32, 5>(
        &with("conv_2d_nchw_fchw", ["?x?x?x?", "?x?x3x2", "?x?x?x?"]),
        [3, 9, 20, 9, 20],
        |[n, c, f, h, w]| vec![vec![n, c, 2 * h + 2, w + 2], vec![f, c, 3, 2], vec![n, f, h, w]],
    );
    compare::<f32, 5>(
        &with("conv_2d_nhwc_hwcf", ["?x?x?x?", "3x2x?x?", "?x?x?x?"]),
        [3, 9, 20, 9, 9],
        |[n, c, f, h, w]| vec![vec![n, 2 * h + 1, w + 2, c], vec![3, 2, c, f], vec![n, h, w, f]],
    );
    compare::<f32, 3>(
        &with("depthwise_conv_2d_nhwc_hwc", ["1x?x?x?", "3x2x?", "1x?x?x?"]),
        [20, 9, 9],
        |[c, h, w]| vec![vec![1, 2 * h + 1, w + 2, c], vec![3, 2, c], vec![1, h, w, c]],
    );
    compare::<f32, 3>(
        &with("pooling_nchw_max", ["1x?x?x?", "3x2", "1x?x?x?"]),
        [40, 30, 50],
        |[c, h, w]| vec![vec![1, c, 2 * h + 1, w + 2], vec![3, 2], vec![1, c, h, w]],
    );
}

#[test]
fn constant_weights_are_packed_at_load() {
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
    compare::<f32, 1>(&source, [200], |[n]| vec![vec![n, 800]]);
    assert!(ir_after("tile", Compiler::new(), &source).contains("mlir_memref.packed"));
}

const NORMALISE: &str = "
    !M = tensor<?x?xf32>
    #rows = affine_map<(i, j) -> (i)>
    #both = affine_map<(i, j) -> (i, j)>
    func.func @f(%a: !M, %b: !M, %sums: tensor<?xf32>, %columns: tensor<?xf32>) -> !M {
      %turned = linalg.transpose ins(%b : !M) outs(%a : !M) permutation = [1, 0]
      %product = arith.mulf %a, %turned : !M
      %row_sums = linalg.reduce { arith.addf } ins(%product : !M) outs(%sums : tensor<?xf32>) dimensions = [1]
      %largest = linalg.reduce { arith.maximumf } ins(%product : !M) outs(%columns : tensor<?xf32>) dimensions = [0]
      %spread = linalg.broadcast ins(%largest : tensor<?xf32>) outs(%a : !M) dimensions = [0]
      %shifted = linalg.generic {indexing_maps = [#both, #rows, #both], iterator_types = [\"parallel\", \"parallel\"]}
        ins(%product, %row_sums : !M, tensor<?xf32>) outs(%a : !M) {
      ^bb0(%x: f32, %sum: f32, %unused: f32):
        %j = linalg.index 1 : index
        %integer = arith.index_cast %j : index to i32
        %column = arith.sitofp %integer : i32 to f32
        %y = arith.subf %x, %sum : f32
        %z = arith.addf %y, %column : f32
        linalg.yield %z : f32
      } -> !M
      %r = arith.addf %shifted, %spread : !M
      return %r : !M
    }";

#[test]
fn chains_of_broadcasts_transpositions_and_reductions() {
    compare::<f32, 2>(NORMALISE, [400, 400], |[m, n]| {
        vec![vec![m, n], vec![n, m], vec![m], vec![n]]
    });
    assert_eq!(ir_after("fuse", Compiler::new(), NORMALISE).matches("linalg.generic").count(), 4);
}

#[test]
fn overlapping_buffers_keep_the_order_of_plain_loops() {
    let source = "
        !Window = memref<?xf32, strided<[1], offset: ?>>
        func.func @f(%start: tensor<?xf32>, %square: tensor<20x20xf32>) -> memref<?xf32> {
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %m = bufferization.to_buffer %start : tensor<?xf32> to memref<?xf32>
          %length = memref.dim %m, %c0 : memref<?xf32>
          %n = arith.subi %length, %c1 : index
          %before = memref.subview %m[%c0] [%n] [1] : memref<?xf32> to !Window
          %after = memref.subview %m[%c1] [%n] [1] : memref<?xf32> to !Window
          linalg.add ins(%before, %after : !Window, !Window) outs(%after : !Window)
          scf.for %i = %c1 to %length step %c1 {
            %j = arith.subi %i, %c1 : index
            %x = memref.load %m[%j] : memref<?xf32>
            %y = memref.load %m[%i] : memref<?xf32>
            %larger = arith.maximumf %x, %y : f32
            memref.store %larger, %m[%i] : memref<?xf32>
          }
          return %m : memref<?xf32>
        }";
    assert_agree::<f32>(&variants(source), &[vec![300_000], vec![20, 20]]);
}

#[test]
fn exact_arithmetic_matches_plain_loops_bit_for_bit() {
    let product = operation("linalg.matmul", "f32", ["?x?"; 3]);
    for (source, shapes) in [
        (product.as_str(), vec![vec![9, 900], vec![900, 33], vec![9, 33]]),
        (NORMALISE, vec![vec![9, 900], vec![900, 9], vec![9], vec![900]]),
    ] {
        let inputs: Vec<_> = shapes
            .iter()
            .zip(1..)
            .map(|(shape, seed)| noise::<f32>(shape, seed).mapv(|x| x / 7.0 + 0.1))
            .collect();
        let run = |compiler| {
            array::<f32>(
                function_with(&compiler, source)
                    .call(inputs.iter().map(Arg::from).collect::<Vec<_>>()),
            )
        };
        assert_eq!(run(Compiler::new().exact_arithmetic(true).threads(2)), run(plain()));
    }
}

#[test]
fn elementary_functions_keep_their_stated_errors() {
    // Every 4099th float, and the special ones.
    let special = [
        0.0,
        -0.0,
        1.0,
        f32::INFINITY,
        f32::NEG_INFINITY,
        f32::NAN,
        f32::MAX,
        f32::MIN_POSITIVE,
        88.72,
        -103.9,
    ];
    let inputs: Array1<f32> =
        (0..u32::MAX).step_by(4099).map(f32::from_bits).chain(special).collect();
    for (name, most_ulps) in [("exp", 2.0), ("log", 2.0), ("tanh", 7.0), ("erf", 8.0)] {
        let source = |ty| {
            format!(
                "func.func @f(%x: tensor<?x{ty}>) -> tensor<?x{ty}> {{ %y = math.{name} %x : tensor<?x{ty}> return %y : tensor<?x{ty}> }}"
            )
        };
        let exact = elements::<f64>(
            function_with(&plain(), &source("f64")).call(args![&inputs.mapv(f64::from)]),
        );
        for ((x, got), exact) in inputs
            .iter()
            .zip(elements::<f32>(function(&source("f32")).call(args![&inputs])))
            .zip(exact)
        {
            let rounded = exact as f32;
            let ulps =
                (f64::from(got) - exact).abs() / f64::from(rounded.abs().next_up() - rounded.abs());
            let is_right = if rounded.is_finite() && exact != 0.0 {
                ulps <= most_ulps
            } else {
                got.to_bits() == rounded.to_bits() || (got.is_nan() && rounded.is_nan())
            };
            assert!(is_right, "{name}({x:e}) gave {got:e}, not {exact:e}: {ulps} ulps");
        }
    }
}

#[test]
fn a_chain_of_dynamic_tosa_broadcasts_each_argument_once() {
    let step = |n: usize| format!("%v{} = tosa.add %v{n}, %w : (!T, !T) -> !T\n", n + 1);
    let source = format!(
        "!T = tensor<?x?xf32> func.func @f(%v0: !T, %w: !T) -> !T {{ {} return %v20 : !T }}",
        (0..20).map(step).collect::<String>()
    );
    assert!(ir_after("tosa", Compiler::new(), &source).matches("scf.if").count() <= 6);
    let f = function(&source);
    for shapes in [[[2, 3], [2, 3]], [[1, 3], [2, 1]], [[2, 1], [1, 1]], [[1, 1], [2, 3]]] {
        let [v, w] = [0, 1].map(|n| noise::<f32>(&shapes[n], n as u64));
        assert_eq!(array::<f32>(f.call(args![&v, &w])), &v + &(&w * 20.0));
    }
    assert!(f.call(args![&noise::<f32>(&[2, 3], 0), &noise::<f32>(&[2, 2], 0)]).is_err());
}
