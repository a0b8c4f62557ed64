//! Sparse tensors through real kernels, against dense arithmetic.

use mlir_memref::num_complex::Complex64;
use mlir_memref::signature::{Encoding, IndexWidth};
use mlir_memref::{Buffer, Compiler, ErrorKind, In, LoadOptions, Sparse, SparseIn, args};
use ndarray::{Array1, ArrayD, Ix1, Ix2, array};
use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use crate::sparse_data::{WIDTHS, matrix_formats, mostly_zero};
use crate::support::*;

pub fn matrix(dense: &ArrayD<f64>) -> ndarray::ArrayView2<'_, f64> {
    dense.view().into_dimensionality::<Ix2>().unwrap()
}

pub fn for_random_shapes(check: impl Fn([usize; 2], u64)) {
    check([0, 0], 0);
    // Over 127 entries, where a narrow index read as signed would go wrong.
    check([2, 252], 1);
    let run = |(rows, columns, seed): (usize, usize, u32)| {
        check([2 * rows, 3 * columns], seed.into());
        Ok(())
    };
    TestRunner::new(seeded(16)).run(&(0..5usize, 0..5usize, any::<u32>()), run).unwrap();
}

#[test]
fn one_kernel_adds_matrices_of_every_shape_in_each_format() {
    for (number, format) in matrix_formats().into_iter().take(7).enumerate() {
        let encoding = format.with_widths(WIDTHS[number % 5], WIDTHS[2 * number % 5]);
        for compiler in [Compiler::new(), plain()] {
            let add = function_with(
                &compiler,
                &format!("!T = tensor<?x?xf64, {encoding}> {ADD_MATRICES}"),
            );
            let add = add.typed::<(SparseIn<f64>, SparseIn<f64>), Sparse<'static, f64>>().unwrap();
            for_random_shapes(|shape, seed| {
                let dense = [seed, seed + 1].map(|seed| mostly_zero(&shape, seed));
                let [a, b] =
                    dense.each_ref().map(|dense| Sparse::from_dense(&encoding, dense).unwrap());
                let sum = add.call((&add.call((&a, &b)).unwrap(), &a)).unwrap();
                assert_eq!(sum.to_dense().unwrap(), &dense[0] * 2.0 + &dense[1], "{encoding}");
            });
        }
    }
}

const TIMES_VECTOR: &str = "
    func.func @f(%a: !T, %x: tensor<?xf64>, %y: tensor<?xf64>) -> tensor<?xf64> {
      %product = linalg.matvec ins(%a, %x : !T, tensor<?xf64>) outs(%y : tensor<?xf64>) -> tensor<?xf64>
      %r = tosa.add %product, %y : (tensor<?xf64>, tensor<?xf64>) -> tensor<?xf64>
      return %r : tensor<?xf64>
    }";

#[test]
fn each_format_multiplies_a_vector_beside_tosa_and_on_threads() {
    for encoding in matrix_formats() {
        let f = function_with(
            &Compiler::new().threads(3),
            &format!("!T = tensor<?x?xf64, {encoding}> {TIMES_VECTOR}"),
        );
        let f = f.typed::<(SparseIn<f64>, In<f64, Ix1>, In<f64, Ix1>), Buffer<f64, Ix1>>().unwrap();
        let check = |shape: [usize; 2], seed| {
            let (dense, [y, x]) = (
                mostly_zero(&shape, seed),
                shape.map(|size| Array1::from_iter(noise::<f64>(&[size], seed))),
            );
            assert_eq!(
                f.call((&Sparse::from_dense(&encoding, &dense).unwrap(), &x, &y)).unwrap(),
                matrix(&dense).dot(&x) + &y * 2.0,
                "{encoding}"
            );
        };
        for_random_shapes(check);
        // Long enough for threads, along the rows of CSR and the racing columns of CSC.
        check([20_000, 3], 5);
        check([2, 21_000], 6);
        let three_columns = Sparse::from_dense(&encoding, &mostly_zero(&[2, 3], 0)).unwrap();
        assert_fails(
            f.call((&three_columns, &array![1.0], &array![0.0, 0.0])),
            ErrorKind::CheckFailed,
            &["size 1", "size 3"],
        );
    }
}

fn conversion(
    element: &str,
    shape: &str,
    from: Option<&Encoding>,
    to: Option<&Encoding>,
) -> String {
    let [from, to] = [from, to].map(|encoding| {
        format!(
            "tensor<{shape}x{element}{}>",
            encoding.map_or(String::new(), |encoding| format!(", {encoding}"))
        )
    });
    format!(
        "func.func @f(%t: {from}) -> {to} {{ %r = sparse_tensor.convert %t : {from} to {to} return %r : {to} }}"
    )
}

#[test]
fn other_ranks_and_element_types_go_in_and_out() {
    for (encoding, shape) in [
        (Encoding::csf(1), &[9][..]),
        (Encoding::csf(3), &[3, 4, 5]),
        (Encoding::coo(4), &[2, 3, 2, 3]),
    ] {
        let (dense, sizes) = (
            mostly_zero(shape, 2).mapv(|x| Complex64::new(0.0, x)),
            vec!["?"; shape.len()].join("x"),
        );
        let sparse = function(&conversion("complex<f64>", &sizes, None, Some(&encoding)))
            .call(args![&dense])
            .unwrap();
        assert_eq!(sparse[0].sparse().unwrap(), Sparse::from_dense(&encoding, &dense).unwrap());
        assert_eq!(
            array::<Complex64>(
                function(&conversion("complex<f64>", &sizes, Some(&encoding), None))
                    .call(args![&sparse[0]])
            ),
            dense
        );
    }
    let flags = Sparse::vector(3, &[1usize], &[true]).unwrap();
    assert_eq!(
        elements::<bool>(
            function(&conversion("i1", "3", Some(flags.encoding()), None)).call(args![&flags])
        ),
        [false, true, false]
    );
}

#[test]
fn an_unordered_argument_is_not_sorted_in_place() {
    let (encoding, coordinates, values) =
        (Encoding::coo(2).unordered(), vec![1usize, 1, 0, 1, 1, 0], vec![1.0, 2.0, 3.0]);
    let input = Sparse::from_buffers(
        &encoding,
        &[2, 2],
        [vec![0usize, 3].into(), (&coordinates).into()],
        &values,
    )
    .unwrap();
    for target in [Encoding::csr(), Encoding::coo(2)] {
        let sorted = function(&conversion("f64", "?x?", Some(&encoding), Some(&target)))
            .call(args![&input])
            .unwrap();
        assert_eq!(sorted[0].sparse::<f64>().unwrap().values(), [2.0, 3.0, 1.0]);
        assert_eq!(
            (&coordinates[..], &values[..]),
            (&[1, 1, 0, 1, 1, 0][..], &[1.0, 2.0, 3.0][..])
        );
    }
}

#[test]
fn a_result_too_large_for_its_widths_is_an_error_even_without_checks() {
    let (narrow_positions, narrow_coordinates) = (
        Encoding::csr().with_widths(IndexWidth::U8, IndexWidth::U16),
        Encoding::csr().with_widths(IndexWidth::U16, IndexWidth::U8),
    );
    for encoding in [&narrow_positions, &narrow_coordinates] {
        let compress = function_with(
            &Compiler::new().checks(false),
            &conversion("f64", "?x?", None, Some(encoding)),
        );
        assert_eq!(
            compress.call(args![&ArrayD::<f64>::ones(&[1, 255][..])]).unwrap()[0]
                .sparse::<f64>()
                .unwrap()
                .values()
                .len(),
            255
        );
        assert_fails(
            compress.call(args![&ArrayD::<f64>::ones(&[1, 300][..])]),
            ErrorKind::CheckFailed,
            &["8 bits"],
        );
    }
    let [even, odd] = [0, 1].map(|first| {
        Sparse::from_triplets(
            &narrow_positions,
            &[1, 400],
            (0..200).map(|n| ([0, 2 * n + first], 1.0)),
        )
        .unwrap()
    });
    assert_fails(
        function(&format!("!T = tensor<?x?xf64, {narrow_positions}> {ADD_MATRICES}"))
            .call(args![&even, &odd]),
        ErrorKind::CheckFailed,
        &["400", "8 bits"],
    );
}

#[test]
fn another_format_or_width_is_never_converted_silently() {
    let f = function(&conversion("f64", "?x?", Some(&Encoding::csr()), None));
    for encoding in [
        Encoding::csc(),
        Encoding::csr().with_widths(IndexWidth::U32, IndexWidth::U32),
        Encoding::csr().unordered(),
    ] {
        let wrong = Sparse::from_dense(&encoding, &mostly_zero(&[2, 2], 0)).unwrap();
        assert_fails(
            f.call(args![&wrong]),
            ErrorKind::Mismatch,
            &[&Encoding::csr().to_string(), &encoding.to_string(), "`Sparse::convert`"],
        );
    }
    let wide_positions = Encoding::coo(2).with_widths(IndexWidth::U64, IndexWidth::U8);
    let list = Sparse::coo(&[1, 2], &[0u8, 1], &[4.0]).unwrap();
    assert_eq!(
        elements::<f64>(
            function(&conversion("f64", "?x?", Some(&wide_positions), None)).call(args![&list])
        ),
        [0.0, 4.0]
    );
}

#[test]
fn indices_and_divisors_in_a_sparse_body_are_checked_and_hosts_are_called() {
    let source = format!(
        "!V = tensor<?xi64, {}>
         func.func private @host(i64) -> i64
         func.func @f(%v: !V, %table: tensor<?xi64>) -> !V {{
           %r = linalg.generic {{indexing_maps = [affine_map<(i) -> (i)>], iterator_types = [\"parallel\"]}} outs(%v : !V) {{
           ^bb0(%x: i64):
             %y = sparse_tensor.unary %x : i64 to i64 present = {{
             ^bb0(%p: i64):
               %i = arith.index_cast %p : i64 to index
               %divisor = tensor.extract %table[%i] : tensor<?xi64>
               %quotient = arith.divsi %p, %divisor : i64
               %answer = func.call @host(%quotient) : (i64) -> i64
               sparse_tensor.yield %answer : i64
             }} absent = {{}}
             linalg.yield %y : i64
           }} -> !V
           return %r : !V
         }}",
        Encoding::csf(1)
    );
    let f = try_load(
        &Compiler::new(),
        &source,
        &LoadOptions::new().bind::<i64, i64>("host", |x| Ok(10 * x)),
    )
    .unwrap()
    .function("f")
    .unwrap();
    let vector = Sparse::vector(9, &[4usize], vec![2i64]).unwrap();
    assert_eq!(
        f.call(args![&vector, &[0i64, 0, 1]]).unwrap()[0].sparse::<i64>().unwrap().values(),
        [20]
    );
    assert_eq!(vector.values(), [2]);
    assert_fails(f.call(args![&vector, &[1i64]]), ErrorKind::CheckFailed, &["index 2"]);
    assert_fails(f.call(args![&vector, &[0i64; 3]]), ErrorKind::CheckFailed, &["by zero"]);
}

/// One with this many lines and entries goes through a list, by groups of lines.
#[test]
fn a_large_conversion_puts_each_entry_in_its_place() {
    let (rows, columns, per_row) = (600, 1 << 15, 900);
    let [csr, csc] = [Encoding::csr(), Encoding::csc()].map(|encoding| {
        format!("tensor<?x?xi32, {}>", encoding.with_widths(IndexWidth::U32, IndexWidth::U16))
    });
    let f = function(&format!(
        "func.func @f(%a: {csr}) -> {csc} {{
           %r = sparse_tensor.convert %a : {csr} to {csc}
           return %r : {csc}
         }}"
    ));
    let column = |entry: usize| entry % per_row * 36 + entry / per_row * 7 % 400;
    let positions = Vec::from_iter((0..=rows).map(|row| (row * per_row) as u32));
    let coordinates = Vec::from_iter((0..rows * per_row).map(|entry| column(entry) as u16));
    let values = Vec::from_iter(0..(rows * per_row) as i32);
    let a = Sparse::csr([rows, columns], positions, coordinates, values).unwrap();
    let results = f.call(args![&a]).unwrap();
    let converted = results[0].sparse::<i32>().unwrap();
    assert_eq!(converted.values().len(), rows * per_row);
    for (index, entry) in converted.entries() {
        assert_eq!([index[0], index[1]], [entry as usize / per_row, column(entry as usize)]);
    }
}
