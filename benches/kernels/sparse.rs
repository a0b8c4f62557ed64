//! Sparse operands and results.

use mlir_memref::signature::{Encoding, IndexWidth};
use mlir_memref::{Sparse, args};
use sprs::{CsMatI, TriMatI};

use crate::{compare, dense, product, random_numbers};

const CSR: &str = "tensor<?x?xf64, #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed), posWidth = 32, crdWidth = 32 }>>";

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

pub fn sparse_kernels() {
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
    let add =
        format!("!Matrix = {CSR}\n{}", include_str!("../../examples/kernels/sparse_add.mlir"));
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
        include_str!("../../examples/kernels/sddmm.mlir"),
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

pub fn sparse_results() {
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
