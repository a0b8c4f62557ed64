//! Slices and long lists in typed calls, sparse values that change, and showing a `Value`.

use mlir_memref::half::bf16;
use mlir_memref::num_complex::Complex32;
use mlir_memref::{Convention, ErrorKind, Sparse, Value};
use ndarray::{Array1, Array2, Ix2, array, s};

use crate::common::*;
use crate::counting::measure;
use crate::open_foreign::open;

#[test]
fn a_typed_call_takes_slices_and_vectors() {
    let folder = tempfile::tempdir().unwrap();
    let c = "void f(const int *x, int *y) { for (int i = 0; i < 2; i++) y[i] += x[i]; }";
    let signature = "(memref<2xi32> {readonly}, memref<2xi32>)";
    let f =
        open(&link(folder.path(), "add.c", c, &[]), signature, Convention::BarePointers).unwrap();
    let add = f.typed::<(&[i32], &mut [i32]), ()>().unwrap();
    let (x, mut y) = (Vec::from([1, 2, 3]), vec![10, 20]);
    add.call((&x[1..], &mut y)).unwrap();
    add.call((&[100, 200], &mut y[..])).unwrap();
    assert_eq!(y, [112, 223]);
    assert_fails(add.call((&x, &mut y)), ErrorKind::Mismatch, &["argument 0", "memref<3x"]);
    assert_fails(f.typed::<(&[i32], &[i32]), ()>(), ErrorKind::Mismatch, &["argument 1", "&mut"]);
    assert_fails(
        f.typed::<(&[f32], &mut [i32]), ()>(),
        ErrorKind::Mismatch,
        &["argument 0", "f32"],
    );
}

#[test]
fn sparse_values_change_in_place_unless_others_see_them() {
    let (positions, columns, values) = ([0u32, 1, 3], [1u32, 0, 2], [5, 6, 7]);
    let mut matrix = Sparse::csr([2, 3], &positions, &columns, &values).unwrap();
    matrix.values_mut()[0] = 1;
    assert_eq!(measure(|| matrix.values_mut()[1] = 2).allocations, 0);
    let before = matrix.clone();
    matrix.values_mut()[2] = 3;
    assert_eq!((values, before.values()), ([5, 6, 7], &[1, 2, 7][..]));
    assert_eq!(matrix.to_dense().unwrap(), array![[0, 1, 0], [2, 0, 3]].into_dyn());

    let mut empty = Sparse::csr([1, 1], &[0u32, 0], &[0u32; 0], &[0.0; 0]).unwrap();
    assert!(empty.values_mut().is_empty());
}

#[test]
fn a_clone_of_a_value_has_memory_of_its_own() {
    let whole = array![[1, 2, 3], [4, 5, 6]];
    let layouts: [(Array2<i32>, [isize; 2]); 3] = [
        (whole.clone().reversed_axes(), [1, 3]),
        (whole.clone().slice_move(s![.., ..;2]), [2, 1]),
        (whole.slice_move(s![..;-1, ..]), [3, 1]),
    ];
    for (array, strides) in layouts {
        let value = Value::from(array.clone());
        let mut clone = value.clone().into_buffer::<i32, Ix2>().unwrap();
        assert!(clone == array && clone.strides() == strides, "{clone:?}");
        clone.fill(0);
        assert_eq!(value.view::<i32, Ix2>().unwrap(), array);
    }
}

#[test]
fn a_value_shows_its_elements() {
    let sparse = Sparse::csr([2, 3], vec![0u32, 1, 2], vec![1u32, 0], vec![5.0, 0.25]).unwrap();
    for (value, text) in [
        (Value::from(-3i8), "-3"),
        (Value::from(u64::MAX), "18446744073709551615"),
        (Value::from(Complex32::new(1.0, -2.0)), "1-2i"),
        (Value::from(array![bf16::from_f32(1.5)]), "[1.5]"),
        (Value::from(array![[true], [false]]), "[[true],\n [false]]"),
        (Value::from(sparse), "{[0, 1]: 5, [1, 0]: 0.25}"),
    ] {
        assert_eq!(value.clone().to_string(), text);
        assert_eq!(format!("{value:?}"), format!("Value({text} : {})", value.ty()));
    }
    let ones = Sparse::vector(999, (0..999u32).collect::<Vec<_>>(), vec![true; 999]).unwrap();
    for long in [Value::from(Array1::from_elem(999, true)), Value::from(ones)] {
        assert!(long.to_string().contains("...") && long.to_string().len() < 300);
        assert_eq!(format!("{long:#}").matches("true").count(), 999);
    }
}
