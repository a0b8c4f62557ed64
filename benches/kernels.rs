//! The default pipeline beside ndarray, faer and sprs. Each result is checked before it is timed.

mod support;

use mlir_memref::ndarray::{Array, Array2, ArrayD, Axis, Dimension, IxDyn, ShapeBuilder};
use mlir_memref::signature::{Encoding, IndexWidth};
use mlir_memref::{Arg, Compiler, Element, Sparse, Value, args};
use sprs::{CsMatI, TriMatI};
use support::{contender, load, race};

const CSR: &str = "tensor<?x?xf64, #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed), posWidth = 32, crdWidth = 32 }>>";

fn random_numbers(mut state: u64) -> impl FnMut() -> u32 {
    move || {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as u32
    }
}

fn dense<T: From<f32>, D: Dimension>(shape: impl ShapeBuilder<Dim = D>, seed: u64) -> Array<T, D> {
    let mut next = random_numbers(seed);
    Array::from_shape_simple_fn(shape, || T::from((next() % 2001) as f32 / 1000.0 - 1.0))
}

/// Twenty entries in each row.
fn sparse(size: usize, seed: u64) -> CsMatI<f64, u32> {
    let (mut triplets, mut next) = (TriMatI::<f64, u32>::new((size, size)), random_numbers(seed));
    (0..20 * size).for_each(|entry| {
        triplets.add_triplet(entry / 20, next() as usize % size, f64::from(1 + next() % 9))
    });
    triplets.to_csr()
}

fn borrow(matrix: &CsMatI<f64, u32>) -> Sparse<'_, f64> {
    Sparse::csr(
        [matrix.rows(), matrix.cols()],
        matrix.indptr().into_raw_storage(),
        matrix.indices(),
        matrix.data(),
    )
    .unwrap()
}

/// A dense result's elements, or a sparse result's values.
fn numbers<T: Element + Into<f64>>(value: &Value) -> Vec<f64> {
    match value.view::<T, IxDyn>() {
        Ok(view) => view.iter().map(|&number| number.into()).collect(),
        Err(_) => {
            value.sparse::<T>().unwrap().values().iter().map(|&number| number.into()).collect()
        }
    }
}

fn compare<'a, T: Element + Into<f64>, R: IntoIterator<Item = T>, const N: usize>(
    name: &str,
    source: &str,
    arguments: impl Fn() -> [Arg<'a>; N],
    peer_name: &str,
    peer: impl Fn() -> R,
) {
    if std::env::args().skip(1).any(|filter| !filter.starts_with('-') && !name.contains(&filter)) {
        return;
    }
    let [one, two] = [1, 2].map(|threads| load(&Compiler::new().threads(threads), source));
    let expected: Vec<f64> = peer().into_iter().map(Into::into).collect();
    let tolerance = 1e-4 * expected.iter().fold(0.0, |largest, number| number.abs().max(largest));
    for got in [&one, &two].map(|function| numbers::<T>(&function.call(arguments()).unwrap()[0])) {
        assert!(
            got.len() == expected.len()
                && got
                    .iter()
                    .zip(&expected)
                    .all(|(got, expected)| (got - expected).abs() <= tolerance),
            "{name} is wrong"
        );
    }
    let [ours, threaded, theirs] = race([
        contender(|| one.call(arguments())),
        contender(|| two.call(arguments())),
        contender(&peer),
    ]);
    println!(
        "{name:24} {:8.2} ms   {:5.2}x {peer_name:8}   two threads {:4.2}x one",
        ours * 1e3,
        theirs / ours,
        ours / threaded
    );
}

/// `@f` applies a product to its two arguments. The result has rank 1 or 2.
fn product(operation: &str, element: &str, a: &str, result_rank: usize) -> String {
    let (b, sizes) = (
        format!("tensor<{}{element}>", "?x".repeat(result_rank)),
        ["%rows", "%rows, %columns"][result_rank - 1],
    );
    format!(
        "func.func @f(%a: {a}, %b: {b}) -> {b} {{
           %first = arith.constant 0 : index
           %last = arith.constant {} : index
           %rows = tensor.dim %a, %first : {a}
           %columns = tensor.dim %b, %last : {b}
           %zero = arith.constant 0.0 : {element}
           %zeros = tensor.empty({sizes}) : {b}
           %start = linalg.fill ins(%zero : {element}) outs(%zeros : {b}) -> {b}
           %r = linalg.{operation} ins(%a, %b : {a}, {b}) outs(%start : {b}) -> {b}
           return %r : {b}
         }}",
        result_rank - 1
    )
}

fn dense_kernels() {
    let matmul = product("matmul", "f32", "tensor<?x?xf32>", 2);
    for (m, k, n) in [(768, 768, 768), (1001, 777, 515), (64, 64, 64)] {
        let (a, b, name) =
            (dense::<f32, _>((m, k), 1), dense::<f32, _>((k, n), 2), format!("matmul {m}x{k}x{n}"));
        compare(&name, &matmul, || args![&a, &b], "ndarray", || a.dot(&b));
        compare(
            &name,
            &matmul,
            || args![&a, &b],
            "faer",
            || {
                let mut c = vec![0.0f32; m * n];
                let [a, b] = [&a, &b].map(|matrix| {
                    faer::MatRef::from_row_major_slice(
                        matrix.as_slice().unwrap(),
                        matrix.nrows(),
                        matrix.ncols(),
                    )
                });
                faer::linalg::matmul::matmul(
                    faer::MatMut::from_row_major_slice_mut(&mut c, m, n),
                    faer::Accum::Replace,
                    a,
                    b,
                    1.0,
                    faer::Par::Seq,
                );
                c
            },
        );
    }
    let (a, x) = (dense::<f32, _>((2000, 2000), 1), dense::<f32, _>(2000, 2));
    compare(
        "matvec 2000x2000",
        &product("matvec", "f32", "tensor<?x?xf32>", 1),
        || args![&a, &x],
        "ndarray",
        || a.dot(&x),
    );

    let x: ArrayD<f32> = dense(&[4_000_000][..], 1);
    let chain = "!T = tensor<?xf32> func.func @f(%x: !T) -> !T { %e = math.exp %x : !T %t = math.tanh %e : !T %r = arith.mulf %x, %t : !T return %r : !T }";
    compare("x tanh(exp x), 4M", chain, || args![&x], "ndarray", || x.mapv(|x| x * x.exp().tanh()));

    let [q, k, v]: [Array2<f32>; 3] = [1, 2, 3].map(|seed| dense((1024, 64), seed));
    compare(
        "attention 1024x64",
        include_str!("../examples/kernels/attention.mlir"),
        || args![&q, &k, &v],
        "ndarray",
        || {
            let mut weights = q.dot(&k.t());
            for mut row in weights.axis_iter_mut(Axis(0)) {
                let largest = row.fold(f32::MIN, |largest, &score| largest.max(score));
                row.mapv_inplace(|score| ((score - largest) / 8.0).exp());
                row /= row.sum();
            }
            weights.dot(&v)
        },
    );
}

/// `@f` takes `%x` of one type, and returns `%r` of another.
fn unary(from: &str, to: &str, body: &str) -> String {
    format!(
        "!X = tensor<{from}> !R = tensor<{to}> func.func @f(%x: !X) -> !R {{ {body} return %r : !R }}"
    )
}

fn row_kernels() {
    let x: Array2<f32> = dense((2048, 1000), 1);
    let softmax = "%r = linalg.softmax dimension(1) ins(%x : !X) outs(%x : !X) -> !X";
    compare(
        "softmax 2048x1000",
        &unary("?x?xf32", "?x?xf32", softmax),
        || args![&x],
        "ndarray",
        || {
            let mut weights = x.clone();
            for mut row in weights.rows_mut() {
                let largest = row.fold(f32::MIN, |largest, &score| largest.max(score));
                row.mapv_inplace(|score| (score - largest).exp());
                row /= row.sum();
            }
            weights
        },
    );

    let normalise = r#"%shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
        %squares = tosa.mul %x, %x, %shift : (!X, !X, tensor<1xi8>) -> !X
        %sums = tosa.reduce_sum %squares {axis = 1 : i32} : (!X) -> tensor<2048x1xf32>
        %scales = tosa.rsqrt %sums : (tensor<2048x1xf32>) -> tensor<2048x1xf32>
        %r = tosa.mul %x, %scales, %shift : (!X, tensor<2048x1xf32>, tensor<1xi8>) -> !X"#;
    let whole = "2048x1000xf32";
    compare(
        "normalise 2048x1000",
        &unary(whole, whole, normalise),
        || args![&x],
        "ndarray",
        || {
            let mut unit = x.clone();
            unit.rows_mut().into_iter().for_each(|mut row| row *= row.dot(&row).sqrt().recip());
            unit
        },
    );

    let argmax = "%r = tosa.argmax %x {axis = 1 : i32} : (!X) -> !R";
    compare(
        "argmax 2048x1000",
        &unary(whole, "2048xi32", argmax),
        || args![&x],
        "ndarray",
        || {
            let better =
                |best: (i32, f32), (place, &own)| if own > best.1 { (place, own) } else { best };
            x.map_axis(Axis(1), |row| (0..).zip(row).fold((0, f32::MIN), better).0)
        },
    );

    let image: ArrayD<f32> = dense(&[64, 56, 56][..], 1);
    let turn = "%r = tosa.transpose %x {perms = array<i32: 1, 2, 0>} : (!X) -> !R";
    compare(
        "transpose 64x56x56",
        &unary("64x56x56xf32", "56x56x64xf32", turn),
        || args![&image],
        "ndarray",
        || image.view().permuted_axes(&[1, 2, 0][..]).as_standard_layout().into_owned(),
    );

    let (narrow, wide) = (dense::<f32, _>(1_000_000, 1) * 30.0, dense::<f64, _>(1_000_000, 1));
    let apply = |name: &str, ty: &str| unary(ty, ty, &format!("%r = math.{name} %x : !X"));
    compare("sin f32, 1M", &apply("sin", "?xf32"), || args![&narrow], "ndarray", || narrow.sin());
    compare("exp f64, 1M", &apply("exp", "?xf64"), || args![&wide], "ndarray", || wide.exp());
}

fn sparse_kernels() {
    let (a, b) = (sparse(200_000, 1), sparse(200_000, 2));
    let (ours_a, ours_b, x, columns) =
        (borrow(&a), borrow(&b), dense::<f64, _>(200_000, 3), dense::<f64, _>((200_000, 16), 4));
    compare(
        "spmv 200k",
        &product("matvec", "f64", CSR, 1),
        || args![&ours_a, &x],
        "sprs",
        || &a * &x,
    );
    compare(
        "spmm 200k x 16",
        &product("matmul", "f64", CSR, 2),
        || args![&ours_a, &columns],
        "sprs",
        || &a * &columns,
    );
    let add = format!("!Matrix = {CSR}\n{}", include_str!("../examples/kernels/sparse_add.mlir"));
    compare(
        "sparse add 200k",
        &add,
        || args![&ours_a, &ours_b],
        "sprs",
        || (&a + &b).into_raw_storage().2,
    );

    let (sample, left, right) =
        (sparse(20_000, 1), dense::<f64, _>((20_000, 128), 2), dense::<f64, _>((128, 20_000), 3));
    let ours = borrow(&sample);
    compare(
        "sddmm 20k x 128",
        include_str!("../examples/kernels/sddmm.mlir"),
        || args![&left, &right, &ours],
        "ndarray",
        || {
            let turned = right.t().as_standard_layout().into_owned();
            sample
                .iter()
                .map(|(weight, (row, column))| {
                    weight * left.row(row as usize).dot(&turned.row(column as usize))
                })
                .collect::<Vec<_>>()
        },
    );
}

/// `@f` has two arguments, and computes `%r` into an empty matrix with the rows of one and the columns
/// of the other.
fn into_empty([a, b, result]: [&str; 3], operation: &str) -> String {
    format!(
        "!A = {a} !B = {b} !R = {result}
         func.func @f(%a: !A, %b: !B) -> !R {{
           %c0 = arith.constant 0 : index
           %c1 = arith.constant 1 : index
           %rows = tensor.dim %a, %c0 : !A
           %columns = tensor.dim %b, %c1 : !B
           %empty = tensor.empty(%rows, %columns) : !R
           {operation}
           return %r : !R
         }}"
    )
}

fn sparse_results() {
    let (a, b) = (sparse(100_000, 1), sparse(100_000, 2));
    let (ours_a, ours_b) = (borrow(&a), borrow(&b));
    let axpy = "%three = arith.constant 3.0 : f64
        %r = linalg.map ins(%a, %b : !A, !B) outs(%empty : !R) (%x: f64, %y: f64, %unused: f64) {
          %scaled = arith.mulf %y, %three : f64
          %sum = arith.addf %x, %scaled : f64
          linalg.yield %sum : f64
        }";
    compare(
        "sparse a + 3b 100k",
        &into_empty([CSR; 3], axpy),
        || args![&ours_a, &ours_b],
        "sprs",
        || sprs::binop::csmat_binop(a.view(), b.view(), |x, y| x + 3.0 * y).into_raw_storage().2,
    );

    let coo = CSR.replace("dense, j : compressed", "compressed(nonunique), j : singleton");
    let list = Encoding::coo(2).with_widths(IndexWidth::U32, IndexWidth::U32);
    let [list_a, list_b] = [&ours_a, &ours_b].map(|matrix| matrix.convert(&list).unwrap());
    let add = into_empty(
        [&coo; 3].map(String::as_str),
        "%r = linalg.add ins(%a, %b : !A, !B) outs(%empty : !R) -> !R",
    );
    compare(
        "COO add 100k",
        &add,
        || args![&list_a, &list_b],
        "sprs CSR",
        || (&a + &b).into_raw_storage().2,
    );

    let csc = CSR.replace("i : dense, j : compressed", "j : dense, i : compressed");
    let convert = format!(
        "func.func @f(%a: {CSR}) -> {csc} {{
           %r = sparse_tensor.convert %a : {CSR} to {csc}
           return %r : {csc}
         }}"
    );
    compare(
        "CSR to CSC 100k",
        &convert,
        || args![&ours_a],
        "sprs",
        || a.to_csc().into_raw_storage().2,
    );

    let matmul = "%r = linalg.matmul ins(%a, %b : !A, !B) outs(%empty : !R) -> !R";
    let (a, b, x) = (sparse(10_000, 1), sparse(10_000, 2), dense::<f64, _>((64, 10_000), 3));
    let (ours_a, ours_b, matrix) = (borrow(&a), borrow(&b), "tensor<?x?xf64>");
    compare(
        "sparse x sparse 10k",
        &into_empty([CSR; 3], matmul),
        || args![&ours_a, &ours_b],
        "sprs",
        || (&a * &b).into_raw_storage().2,
    );
    compare(
        "dense x sparse 64 x 10k",
        &into_empty([matrix, CSR, matrix], matmul),
        || args![&x, &ours_b],
        "sprs",
        || (&b.transpose_view() * &x.t()).reversed_axes(),
    );
}

/// Loops as a user writes them, with checks, beside the same in safe Rust.
fn written_loops() {
    let grid = dense::<f32, _>((600, 600), 1);
    compare(
        "loops: stencil 600",
        include_str!("modules/stencil.mlir"),
        || args![&grid],
        "Rust",
        || {
            let mut result = Vec::with_capacity(598 * 598);
            for rows in grid.as_slice().unwrap().windows(3 * 600).step_by(600) {
                let columns = rows[1..].iter().zip(&rows[1201..]).zip(rows[600..1200].windows(3));
                result.extend(
                    columns.map(|((up, down), own)| up + down + (own[0] + own[2]) - own[1] * 4.0),
                );
            }
            result
        },
    );
    let (a, b) = (dense::<f32, _>((300, 300), 1), dense::<f32, _>((300, 300), 2));
    compare(
        "loops: matmul 300",
        include_str!("modules/loops_product.mlir"),
        || args![&a, &b],
        "Rust",
        || {
            let mut result = vec![0.0; 300 * 300];
            for (sums, factors) in result.chunks_mut(300).zip(a.as_slice().unwrap().chunks(300)) {
                for (factor, row) in factors.iter().zip(b.as_slice().unwrap().chunks(300)) {
                    sums.iter_mut().zip(row).for_each(|(sum, other)| *sum += factor * other);
                }
            }
            result
        },
    );
}

fn main() {
    dense_kernels();
    row_kernels();
    sparse_kernels();
    sparse_results();
    written_loops();
}
