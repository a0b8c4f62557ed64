//! Sparse modules that upstream's sparsifier refuses, miscompiles or crashes on.

use mlir_memref::signature::Encoding;
use mlir_memref::{Compiler, ErrorKind, OptLevel, Sparse, args};
use ndarray::{Array1, ArrayD, Axis, s};

use crate::sparse_calls::matrix;
use crate::sparse_data::{matrix_formats, mostly_zero};
use crate::support::*;

/// Runs `body`, which makes the sparse `%r` from the sparse 6 x 6 matrices `%a` and `%b`.
#[track_caller]
fn computes(
    formats: &[Encoding],
    body: &str,
    expected: impl Fn(&ArrayD<f64>, &ArrayD<f64>) -> ArrayD<f64>,
) {
    let dense = [1, 2].map(|seed| mostly_zero(&[6, 6], seed));
    for (encoding, compiler) in
        formats.iter().flat_map(|encoding| [(encoding, Compiler::new()), (encoding, plain())])
    {
        let source = format!(
            "!T = tensor<?x?xf64, {encoding}> #same = affine_map<(i, j) -> (i, j)>
             func.func @f(%a: !T, %b: !T) -> !T {{ {body} return %r : !T }}"
        );
        let [a, b] = dense.each_ref().map(|dense| Sparse::from_dense(encoding, dense).unwrap());
        let result = function_with(&compiler, &source).call(args![&a, &b]).unwrap()[0]
            .sparse::<f64>()
            .unwrap();
        assert_eq!(result.to_dense().unwrap(), expected(&dense[0], &dense[1]), "{encoding}");
        assert_eq!([a, b].map(|matrix| matrix.to_dense().unwrap()), dense);
    }
}

#[test]
fn an_output_that_has_entries_keeps_them() {
    let accumulate = "%r = linalg.generic {indexing_maps = [#same, #same], iterator_types = [\"parallel\", \"parallel\"]} ins(%a : !T) outs(%b : !T) {
      ^bb0(%x: f64, %y: f64): %sum = arith.addf %x, %y : f64 linalg.yield %sum : f64 } -> !T";
    computes(&[Encoding::csr(), Encoding::csf(2)], accumulate, |a, b| a + b);
    computes(
        &[Encoding::csr()],
        "%r = linalg.matmul ins(%a, %a : !T, !T) outs(%b : !T) -> !T",
        |a, b| matrix(a).dot(&matrix(a)) + b,
    );
}

#[test]
fn an_output_is_scaled_by_a_dense_operand() {
    let update = |body: &str| {
        format!(
            "%d = sparse_tensor.convert %b : !T to tensor<?x?xf64>
             %r = linalg.generic {{indexing_maps = [#same, #same], iterator_types = [\"parallel\", \"parallel\"]}}
               ins(%d : tensor<?x?xf64>) outs(%a : !T) {{ ^bb0(%y: f64, %x: f64): {body} linalg.yield %p : f64 }} -> !T"
        )
    };
    let formats = [Encoding::csr(), Encoding::csc(), Encoding::csf(2), Encoding::coo(2)];
    computes(&formats, &update("%p = arith.mulf %x, %y : f64"), |a, b| a * b);
    let where_present = "%p = sparse_tensor.unary %x : f64 to f64
        present = { ^bb0(%v: f64): %sum = arith.addf %v, %y : f64 sparse_tensor.yield %sum : f64 } absent = {}";
    computes(&formats, &update(where_present), |a, b| a + b * a.mapv(|x| f64::from(x != 0.0)));
}

#[test]
fn a_conversion_may_change_which_sizes_are_static() {
    let source = |from: &str| {
        format!(
            "%dense = sparse_tensor.convert %a : !T to tensor<?x?xf64> %fixed = tensor.cast %dense : tensor<?x?xf64> to tensor<6x6xf64>
             %s = sparse_tensor.convert %fixed : tensor<6x6xf64> to {from}
             %twice = arith.addf %s, %s : {from} %r = sparse_tensor.convert %twice : {from} to !T"
        )
    };
    let csr = Encoding::csr();
    for from in ["tensor<6x6xf64>".into(), format!("tensor<6x6xf64, {csr}>")] {
        computes(&[csr.clone(), Encoding::csc()], &source(&from), |a, _| a * 2.0);
    }
}

#[test]
fn tensors_whose_levels_are_not_their_axes_can_be_copied() {
    let formats = [Encoding::csc(), Encoding::bsr([2, 3]), Encoding::csr()];
    let in_place = "%r = linalg.generic {indexing_maps = [#same], iterator_types = [\"parallel\", \"parallel\"]} outs(%a : !T) {
      ^bb0(%x: f64): %square = arith.mulf %x, %x : f64 linalg.yield %square : f64 } -> !T";
    computes(&formats, in_place, |a, _| a * a);
    computes(&formats, "%r = arith.negf %b : !T", |_, b| -b);
}

#[test]
fn sparse_tensors_are_chosen_and_carried_round_loops() {
    let formats = [Encoding::csr(), Encoding::csc(), Encoding::coo(2)];
    let choose = "%n = sparse_tensor.number_of_entries %a : !T %c0 = arith.constant 0 : index %none = arith.cmpi eq, %n, %c0 : index %r = arith.select %none, %a, %b : !T";
    computes(&formats, choose, |_, b| b.clone());
    computes(
        &formats,
        "%r = affine.for %i = 0 to 3 iter_args(%sum = %a) -> !T { %next = arith.addf %sum, %b : !T affine.yield %next : !T }",
        |a, b| a + b * 3.0,
    );
}

#[test]
fn a_sparse_product_inside_a_loop_or_a_branch() {
    let product = |left: &str| {
        format!(
            "%c0 = arith.constant 0 : index %n = tensor.dim %b, %c0 : !T %e = tensor.empty(%n, %n) : !T
             %p = linalg.matmul ins({left}, %b : !T, !T) outs(%e : !T) -> !T"
        )
    };
    let times = |a: &ArrayD<f64>, b: &ArrayD<f64>| matrix(a).dot(&matrix(b)).into_dyn();
    let formats = [Encoding::csr(), Encoding::csc(), Encoding::csf(2)];
    let repeated = format!(
        "%r = affine.for %i = 0 to 2 iter_args(%v = %a) -> !T {{ {} affine.yield %p : !T }}",
        product("%v")
    );
    computes(&formats, &repeated, |a, b| times(&times(a, b), b));
    let chosen = format!(
        "%count = sparse_tensor.number_of_entries %a : !T %one = arith.constant 1 : index %many = arith.cmpi ugt, %count, %one : index
         %r = scf.if %many -> !T {{ {} scf.yield %p : !T }} else {{ scf.yield %a : !T }}",
        product("%a")
    );
    computes(&formats, &chosen, times);
}

/// Makes `%p` from the entry `%x`, times ten times its row plus its column.
const WEIGHED: &str =
    "%i = linalg.index 0 : index %j = linalg.index 1 : index %ten = arith.constant 10 : index
    %tens = arith.muli %i, %ten : index %place = arith.addi %tens, %j : index
    %whole = arith.index_cast %place : index to i64 %weight = arith.sitofp %whole : i64 to f64
    %p = arith.mulf %x, %weight : f64";

fn weighed(dense: &ArrayD<f64>) -> ArrayD<f64> {
    ArrayD::from_shape_fn(dense.shape(), |at| dense[&at] * (10 * at[0] + at[1]) as f64)
}

#[test]
fn a_loops_index_is_right_whatever_order_the_levels_run_in() {
    let dense = mostly_zero(&[6, 6], 1);
    for encoding in matrix_formats() {
        let source = format!(
            "!T = tensor<?x?xf64, {encoding}>
             func.func @f(%a: !T, %y: tensor<?xf64>) -> tensor<?xf64> {{
               %r = linalg.generic {{indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>], iterator_types = [\"parallel\", \"reduction\"]}}
                 ins(%a : !T) outs(%y : tensor<?xf64>) {{
               ^bb0(%x: f64, %sum: f64): {WEIGHED} %next = arith.addf %sum, %p : f64 linalg.yield %next : f64
               }} -> tensor<?xf64>
               return %r : tensor<?xf64>
             }}"
        );
        let a = Sparse::from_dense(&encoding, &dense).unwrap();
        let sums = array::<f64>(function(&source).call(args![&a, &[0.0; 6]]));
        assert_eq!(sums, weighed(&dense).sum_axis(Axis(1)), "{encoding}");
    }
    let in_place = format!(
        "%r = linalg.generic {{indexing_maps = [#same], iterator_types = [\"parallel\", \"parallel\"]}} outs(%a : !T) {{
         ^bb0(%x: f64): {WEIGHED} linalg.yield %p : f64 }} -> !T"
    );
    computes(&[Encoding::csr(), Encoding::csc(), Encoding::bsr([2, 3])], &in_place, |a, _| {
        weighed(a)
    });
    // The sparsifier folds the conversion into the dense operation.
    let converted = format!(
        "%dense = sparse_tensor.convert %a : !T to tensor<?x?xf64> %d = tensor.cast %dense : tensor<?x?xf64> to tensor<6x6xf64> %e = tensor.empty() : tensor<6x6xf64>
         %w = linalg.generic {{indexing_maps = [#same, #same], iterator_types = [\"parallel\", \"parallel\"]}} ins(%d : tensor<6x6xf64>) outs(%e : tensor<6x6xf64>) {{
         ^bb0(%x: f64, %unused: f64): {WEIGHED} linalg.yield %p : f64 }} -> tensor<6x6xf64>
         %r = sparse_tensor.convert %w : tensor<6x6xf64> to !T"
    );
    computes(&[Encoding::csr(), Encoding::csc()], &converted, |a, _| weighed(a));
}

#[test]
fn a_static_shape_may_have_a_single_block_along_an_axis() {
    let encoding = Encoding::bsr([2, 3]);
    for [rows, columns] in [[2, 3], [2, 6], [4, 3]] {
        let source = format!(
            "!T = tensor<{rows}x{columns}xf64, {encoding}> !X = tensor<{columns}xf64> !Y = tensor<{rows}xf64>
             func.func @f(%a: !T, %x: !X, %y: !Y) -> (!T, !Y) {{
               %twice = arith.addf %a, %a : !T
               %r = linalg.matvec ins(%twice, %x : !T, !X) outs(%y : !Y) -> !Y
               return %twice, %r : !T, !Y
             }}"
        );
        let (dense, x) =
            (noise::<f64>(&[rows, columns], 1), Array1::from_iter(noise(&[columns], 2)));
        let a = Sparse::from_dense(&encoding, &dense).unwrap();
        let results = function(&source).call(args![&a, &x, &vec![0.0; rows]]).unwrap();
        assert_eq!(results[0].sparse::<f64>().unwrap().to_dense().unwrap(), &dense * 2.0);
        assert_eq!(results[1].view::<f64, _>().unwrap(), matrix(&dense).dot(&x) * 2.0);
    }
}

/// `@f` makes `%p` from the entries `%x` and `%y`, the row's `%v`, and the dense output's `%old`.
fn pointwise(encoding: &Encoding, body: &str) -> String {
    format!(
        "!T = tensor<?x?xf64, {encoding}> !D = tensor<?x?xf64> #same = affine_map<(i, j) -> (i, j)>
         func.func @f(%a: !T, %b: !T, %rows: tensor<?xf64>, %out: !D) -> !D {{
           %one = arith.constant 1.0 : f64
           %r = linalg.generic {{indexing_maps = [#same, #same, affine_map<(i, j) -> (i)>, #same], iterator_types = [\"parallel\", \"parallel\"]}}
             ins(%a, %b, %rows : !T, !T, tensor<?xf64>) outs(%out : !D) {{
           ^bb0(%x: f64, %y: f64, %v: f64, %old: f64): {body} linalg.yield %p : f64
           }} -> !D
           return %r : !D
         }}"
    )
}

const WHERE_ABSENT: &str = "%absent = sparse_tensor.unary %x : f64 to f64
    present = {} absent = { sparse_tensor.yield %one : f64 }";

#[test]
fn absent_elements_count_as_zeros() {
    type Reference = fn([f64; 4]) -> f64;
    let cases: [(&str, Reference); 8] = [
        ("%p = arith.mulf %old, %x : f64", |[x, _, _, old]| old * x),
        ("%p = arith.subf %x, %old : f64", |[x, _, _, old]| x - old),
        ("%p = arith.addf %x, %v : f64", |[x, _, v, _]| x + v),
        ("%m = arith.mulf %x, %v : f64 %p = arith.subf %one, %m : f64", |[x, _, v, _]| 1.0 - x * v),
        ("%p = arith.addf %x, %one : f64", |[x, ..]| x + 1.0),
        ("%c = arith.cmpf oge, %x, %y : f64 %p = arith.uitofp %c : i1 to f64", |[x, y, ..]| {
            f64::from(x >= y)
        }),
        (
            "%c = arith.cmpf ogt, %x, %one : f64 %p = arith.select %c, %x, %v : f64",
            |[x, _, v, _]| if x > 1.0 { x } else { v },
        ),
        (&format!("{WHERE_ABSENT} %p = arith.mulf %absent, %y : f64"), |[x, y, ..]| {
            if x == 0.0 { y } else { 0.0 }
        }),
    ];
    let [a, b] = [1, 2].map(|seed| mostly_zero(&[6, 6], seed));
    let (rows, out) = (noise::<f64>(&[6], 3), noise::<f64>(&[6, 6], 4));
    for (body, reference) in cases {
        let expected = ArrayD::from_shape_fn(a.shape(), |at| {
            reference([a[&at], b[&at], rows[at[0]], out[&at]])
        });
        // A block stores its zeros, so there they are present.
        let formats = [Encoding::csr(), Encoding::csf(2), Encoding::bsr([2, 3])];
        for encoding in &formats[..if body.contains("absent") { 2 } else { 3 }] {
            let [a, b] = [&a, &b].map(|dense| Sparse::from_dense(encoding, dense).unwrap());
            let result = function(&pointwise(encoding, body)).call(args![&a, &b, &rows, &out]);
            assert_eq!(array::<f64>(result), expected, "{body} in {encoding}");
        }
    }
}

#[test]
fn a_sparse_result_may_be_dense_and_an_operand_may_be_read_at_an_offset() {
    let body = "%c0 = arith.constant 0 : index %n = tensor.dim %a, %c0 : !T %c1 = arith.constant 1 : index %m = arith.subi %n, %c1 : index
        %e = tensor.empty(%n, %m) : !T
        %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j + 1)>, #same], iterator_types = [\"parallel\", \"parallel\"]}
          ins(%a : !T) outs(%e : !T) { ^bb0(%x: f64, %unused: f64): %p = arith.negf %x : f64 linalg.yield %p : f64 } -> !T";
    computes(&[Encoding::csr(), Encoding::coo(2)], body, |a, _| {
        (-&a.slice(s![.., 1..])).into_dyn()
    });
}

#[test]
fn a_selection_keeps_the_upper_triangle() {
    let body = "%n = arith.constant 6 : index %e = tensor.empty(%n, %n) : !T
        %r = linalg.generic {indexing_maps = [#same, #same], iterator_types = [\"parallel\", \"parallel\"]} ins(%a : !T) outs(%e : !T) {
        ^bb0(%x: f64, %unused: f64):
          %i = linalg.index 0 : index %j = linalg.index 1 : index
          %p = sparse_tensor.select %x : f64 { ^bb0(%v: f64): %keep = arith.cmpi ugt, %j, %i : index sparse_tensor.yield %keep : i1 }
          linalg.yield %p : f64 } -> !T";
    computes(&[Encoding::csr(), Encoding::csc(), Encoding::csf(2)], body, |a, _| {
        ArrayD::from_shape_fn(a.shape(), |at| if at[1] > at[0] { a[&at] } else { 0.0 })
    });
}

#[test]
fn each_pass_of_a_loop_gets_an_empty_output() {
    let body = "%n = arith.constant 6 : index %e = bufferization.alloc_tensor(%n, %n) : !T
        %r = affine.for %i = 0 to 2 iter_args(%sum = %a) -> !T {
          %next = linalg.add ins(%sum, %b : !T, !T) outs(%e : !T) -> !T affine.yield %next : !T }";
    computes(&[Encoding::csr(), Encoding::csf(2)], body, |a, b| a + b * 2.0);
}

#[test]
fn an_operation_that_changes_nothing() {
    let body = "%zero = arith.constant 0.0 : f64 %zeros = linalg.fill ins(%zero : f64) outs(%b : !T) -> !T
        %r = linalg.generic {indexing_maps = [#same, #same], iterator_types = [\"parallel\", \"parallel\"]}
          ins(%a : !T) outs(%zeros : !T) { ^bb0(%x: f64, %old: f64): linalg.yield %old : f64 } -> !T";
    computes(&[Encoding::csr()], body, |a, _| a * 0.0);
}

#[test]
fn reshapes_go_by_axes_and_not_by_levels() {
    let dense = mostly_zero(&[4, 6], 1);
    for encoding in [Encoding::csc(), Encoding::bsr([2, 3])] {
        let source = format!(
            "!T = tensor<4x6xf64, {encoding}> !U = tensor<2x12xf64, {encoding}> !V = tensor<24xf64, {}>
             func.func @f(%a: !T) -> (!V, !U) {{
               %flat = tensor.collapse_shape %a [[0, 1]] : !T into !V
               %r = tensor.expand_shape %flat [[0, 1]] output_shape [2, 12] : !V into !U
               return %flat, %r : !V, !U
             }}",
            Encoding::dense(1)
        );
        let a = Sparse::from_dense(&encoding, &dense).unwrap();
        let results = function(&source).call(args![&a]).unwrap();
        for result in results.iter() {
            let result = result.sparse::<f64>().unwrap().to_dense().unwrap();
            assert!(result.iter().eq(&dense), "{encoding}");
        }
    }
}

#[test]
fn what_the_sparsifier_would_miscompile_is_refused() {
    let refuses = |source: String, words: &str| {
        assert_fails(Compiler::new().compile(source), ErrorKind::Compile, &[words, "<source>:"]);
    };
    let (csr, bsr, vector) = (Encoding::csr(), Encoding::bsr([2, 3]), Encoding::csf(1));
    refuses(
        pointwise(&csr, &format!("{WHERE_ABSENT} %p = arith.addf %absent, %v : f64")),
        "of its own",
    );
    let select = "%p = sparse_tensor.select %x : f64 {
        ^bb0(%e: f64): %keep = arith.cmpf ogt, %e, %one : f64 sparse_tensor.yield %keep : i1 }";
    refuses(pointwise(&csr, select), "straight into a sparse output");
    refuses(
        format!(
            "!V = tensor<?xf64, {vector}> !T = tensor<?x?xf64, {csr}>
             func.func @f(%a: !V, %m: index, %n: index) -> !T {{
               %r = tensor.expand_shape %a [[0, 1]] output_shape [%m, %n] : !V into !T return %r : !T }}"
        ),
        "several of dynamic size",
    );
    refuses(
        format!(
            "!T = tensor<?x?xf64, {bsr}>
             func.func @f(%a: !T, %y: tensor<?xf64>, %zero: f64) -> tensor<?xf64> {{
               %r = linalg.reduce ins(%a : !T) outs(%y : tensor<?xf64>) dimensions = [1] (%x: f64, %sum: f64) {{
                 %next = sparse_tensor.reduce %x, %sum, %zero : f64 {{
                 ^bb0(%p: f64, %q: f64): %both = arith.addf %p, %q : f64 sparse_tensor.yield %both : f64 }}
                 linalg.yield %next : f64 }}
               return %r : tensor<?xf64> }}"
        ),
        "restart this reduction",
    );
}

#[test]
fn nothing_is_hoisted_out_of_a_loop() {
    let source = format!(
        "!T = tensor<?x?xf64, {}> !V = tensor<?xf64>
         func.func @f(%a: !T, %start: !V, %at: index, %steps: index) -> (!V, f64) {{
           %c0 = arith.constant 0 : index %c1 = arith.constant 1 : index %zero = arith.constant 0.0 : f64
           %n = tensor.dim %start, %c0 : !V %empty = tensor.empty(%n) : !V
           %r:2 = scf.for %i = %c0 to %steps step %c1 iter_args(%x = %start, %total = %zero) -> (!V, f64) {{
             %zeros = linalg.fill ins(%zero : f64) outs(%empty : !V) -> !V
             %next = linalg.matvec ins(%a, %x : !T, !V) outs(%zeros : !V) -> !V
             %picked = tensor.extract %start[%at] : !V
             %sum = arith.addf %total, %picked : f64
             scf.yield %next, %sum : !V, f64
           }}
           return %r#0, %r#1 : !V, f64
         }}",
        Encoding::csr()
    );
    let (dense, start) = (noise::<f64>(&[4, 4], 1), Array1::from_iter(noise::<f64>(&[4], 2)));
    let a = Sparse::from_dense(&Encoding::csr(), &dense).unwrap();
    let expected = (0..3).fold(start.clone(), |x, _| matrix(&dense).dot(&x));
    for compiler in [Compiler::new(), plain(), Compiler::new().opt_level(OptLevel::O0)] {
        let f = function_with(&compiler, &source);
        let results = f.call(args![&a, &start, 0usize, 3usize]).unwrap();
        assert_eq!(results[0].view::<f64, _>().unwrap(), expected);
        let far = 1usize << 44;
        assert_fails(f.call(args![&a, &start, far, 1usize]), ErrorKind::CheckFailed, &["index"]);
        f.call(args![&a, &start, far, 0usize]).unwrap();
    }
}

#[test]
fn an_iterative_solver_carries_new_dense_tensors() {
    let source = format!(
        "!T = tensor<?x?xf64, {}> !V = tensor<?xf64>
         func.func @f(%a: !T, %start: !V) -> !V {{
           %r:2 = affine.for %i = 0 to 3 iter_args(%x = %start, %before = %start) -> (!V, !V) {{
             %next = linalg.matvec ins(%a, %x : !T, !V) outs(%before : !V) -> !V
             affine.yield %next, %x : !V, !V
           }}
           return %r#0 : !V
         }}",
        Encoding::csr()
    );
    let (dense, start) = (mostly_zero(&[6, 6], 1), Array1::from_iter(noise::<f64>(&[6], 2)));
    let (expected, _) = (0..3).fold((start.clone(), start.clone()), |(x, before), _| {
        (matrix(&dense).dot(&x) + before, x)
    });
    assert_eq!(
        array::<f64>(
            function(&source)
                .call(args![&Sparse::from_dense(&Encoding::csr(), &dense).unwrap(), &start])
        ),
        expected.into_dyn()
    );
}

#[test]
fn an_unused_sparse_argument_is_passed_and_what_cannot_be_sparsified_is_explained() {
    let ty = format!("!T = tensor<2xf64, {}>", Encoding::csf(1));
    let vector = Sparse::vector(2, &[1usize], &[1.0]).unwrap();
    assert_eq!(
        scalar::<i32>(
            function(&format!("{ty} func.func @f(%a: !T, %n: i32) -> i32 {{ return %n : i32 }}"))
                .call(args![&vector, 3])
        ),
        3
    );
    let exponential =
        format!("{ty} func.func @f(%a: !T) -> !T {{ %r = math.exp %a : !T return %r : !T }}");
    assert_fails(
        Compiler::new().compile(exponential),
        ErrorKind::Compile,
        &["keep zeros zero", "<source>:1:"],
    );
}
