//! The matrices of faer and nalgebra, as arguments and as views of results.

use faer::{ColRef, Mat, MatMut, MatRef, col, mat};
use mlir_memref::{Buffer, ErrorKind, Function, LoadOptions, args};
use nalgebra::{DMatrix, DMatrixView, DMatrixViewMut, DVector, DVectorView, Matrix2, Vector2};
use ndarray::{Array2, Ix1, Ix2, array, s};

use crate::common::*;
use crate::released_format_1::{function, open};

fn without_copies(name: &str) -> Function {
    open("values", &LoadOptions::new().allow_copies(false)).function(name).unwrap()
}

#[test]
fn faer_matrices_are_written_in_place() {
    let (fill, mut m) = (without_copies("fill_column"), Mat::<i32>::from_fn(2, 3, |_, _| 0));
    fill.call(args![&mut m, 0usize, 1]).unwrap();
    let typed = fill.typed::<(MatMut<'_, i32>, usize, i32), Buffer<i32, Ix1>>().unwrap();
    typed.call((m.submatrix_mut(1, 1, 1, 2), 1, 2)).unwrap();
    assert_eq!(m, mat![[1, 0, 0], [1, 0, 2]]);
    assert_fails(fill.call(args![&m, 0usize, 1]), ErrorKind::Mismatch, &["&mut"]);

    let (pick, column) = (without_copies("pick"), col![4, 6]);
    assert_eq!(scalar::<i32>(pick.call(args![&column, 1usize])), 6);
    let typed = pick.typed::<(ColRef<'_, i32>, usize), i32>().unwrap();
    assert_eq!(typed.call((m.col(2), 1)).unwrap(), 2);
}

#[test]
fn a_row_major_parameter_takes_a_transpose_and_copies_the_rest() {
    type Pair<'a> = (MatRef<'a, f32>, MatRef<'a, f32>);
    let m = mat![[1.0f32, 2.0], [3.0, 4.0]];
    let add = function("values", "add").typed::<Pair<'_>, Buffer<f32, Ix2>>().unwrap();
    let mut sum = add.call((m.transpose(), m.reverse_rows())).unwrap();
    assert_eq!(sum.as_faer(), mat![[4.0, 7.0], [3.0, 6.0]]);
    sum.as_faer_mut()[(0, 1)] = 0.0;
    assert_eq!(sum, array![[4.0, 0.0], [3.0, 6.0]]);

    let (strict, rows) =
        (without_copies("add"), MatRef::from_row_major_slice(&[1.0f32, 2.0], 1, 2));
    assert_eq!(elements::<f32>(strict.call(args![rows, rows])), [2.0, 4.0]);
    assert_fails(strict.call(args![&m, &m]), ErrorKind::CopyNeeded, &["argument 0"]);
}

#[test]
fn nalgebra_matrices_are_written_in_place_and_its_vectors_have_rank_1() {
    let (fill, mut m) = (without_copies("fill_column"), DMatrix::<i32>::zeros(2, 3));
    fill.call(args![&mut m, 0usize, 1]).unwrap();
    let typed = fill.typed::<(DMatrixViewMut<'_, i32>, usize, i32), Buffer<i32, Ix1>>().unwrap();
    typed.call((m.view_mut((1, 1), (1, 2)), 1, 2)).unwrap();
    assert_eq!(m, DMatrix::from_row_slice(2, 3, &[1, 0, 0, 1, 0, 2]));
    assert_fails(fill.call(args![&m, 0usize, 1]), ErrorKind::Mismatch, &["&mut"]);
    let mut fixed = Matrix2::new(1, 2, 3, 4);
    fill.call(args![&mut fixed, 1usize, 9]).unwrap();
    assert_eq!(fixed, Matrix2::new(1, 9, 3, 9));

    let pick = without_copies("pick");
    assert_eq!(scalar::<i32>(pick.call(args![&Vector2::new(4, 6), 1usize])), 6);
    let typed = pick.typed::<(DVectorView<'_, i32>, usize), i32>().unwrap();
    assert_eq!(typed.call((m.column(2), 1)).unwrap(), 2);
    let matrix = pick.typed::<(DMatrixView<'_, i32>, usize), i32>();
    assert_fails(matrix, ErrorKind::Mismatch, &["?x?x"]);
}

#[test]
fn results_are_viewed_where_they_lie() {
    let rows = Buffer::from(array![[1, 2, 3], [4, 5, 6]].slice_move(s![.., 1..]));
    let transposed = rows.as_nalgebra_transposed().unwrap();
    assert_eq!(transposed * DVector::from_column_slice(&[1, 10]), Vector2::new(52, 63));
    assert_eq!([transposed.as_ptr(), rows.as_faer().as_ptr()], [rows.as_ptr(); 2]);
    assert_fails(rows.as_nalgebra(), ErrorKind::CopyNeeded, &["[3, 1]", "as_nalgebra_transposed"]);

    let columns = array![[1, 2], [3, 4]].reversed_axes();
    assert_eq!(Buffer::from(columns.clone()).as_nalgebra().unwrap(), Matrix2::new(1, 3, 2, 4));
    let reversed = Buffer::from(columns.slice_move(s![.., ..;-1]));
    assert_fails(reversed.as_nalgebra(), ErrorKind::CopyNeeded, &["[1, -2]"]);
    assert_eq!(reversed.as_faer(), mat![[3, 1], [4, 2]]);

    let empty = Buffer::from(Array2::<f32>::zeros((3, 0)));
    assert_eq!([empty.as_nalgebra().unwrap().shape(), empty.as_faer().shape()], [(3, 0); 2]);
}
