//! Descriptors have MLIR's layout, and convert to and from views.

use mlir_memref::ErrorKind;
use mlir_memref::abi::{DynMemRef, MemRef};
use ndarray::{ArrayD, arr0, array, s};

use crate::common::*;

/// # Safety
///
/// `descriptor` points to `count` words.
unsafe fn words<T>(descriptor: *const T, count: usize) -> Vec<isize> {
    // SAFETY: passed on to the caller.
    unsafe { std::slice::from_raw_parts(descriptor.cast(), count) }.to_vec()
}

#[test]
fn fixed_dynamic_and_unranked_descriptors_have_the_c_layout() {
    let matrix = array![[1u8, 2, 3], [4, 5, 6]];
    let view = matrix.slice(s![.., 1..]).reversed_axes();
    let start = view.as_ptr() as isize;
    let (fixed, dynamic) = (MemRef::from(view), DynMemRef::from(view));
    assert_eq!(
        (size_of_val(&fixed), size_of::<MemRef<&u8, 0>>(), size_of_val(&dynamic.unranked())),
        (56, 24, 16)
    );
    // SAFETY: a descriptor of rank 2 has seven words, and an unranked one has two.
    unsafe {
        assert_eq!(words(&fixed, 7), [start, start, 0, 2, 2, 1, 3]);
        assert_eq!(words(dynamic.as_ptr(), 7), words(&fixed, 7));
        assert_eq!(words(&dynamic.unranked(), 2), [2, dynamic.as_ptr() as isize]);
    }
    assert_eq!(dynamic.unranked().view(), view.into_dyn());
}

#[test]
fn views_of_any_layout_come_back_the_same() {
    let cube: ArrayD<i32> = noise(&[3, 4, 2], 1);
    for view in [
        cube.slice(s![..;-1, 1..;2, ..]),
        cube.slice(s![..0, .., ..;-1]),
        cube.slice(s![1..2, ..;-3, ..]).reversed_axes(),
    ] {
        assert_eq!(MemRef::from(view).view(), view.into_dyn());
        assert_eq!(DynMemRef::from(view).view(), view.into_dyn());
    }
    assert_eq!(MemRef::from(arr0(5).view()).view(), arr0(5).into_dyn());
    assert_eq!(MemRef::from(array![1, 2].broadcast((2, 2)).unwrap()).strides(), [0, 1]);
}

#[test]
fn a_fixed_rank_can_be_above_six() {
    let tensor: ArrayD<i32> = noise(&[1, 2, 1, 2, 1, 2, 1, 2], 1);
    assert_eq!(MemRef::<&i32, 8>::try_from(tensor.view()).unwrap().view(), tensor);
    assert_fails(
        MemRef::<&i32, 7>::try_from(tensor.view()),
        ErrorKind::Mismatch,
        &["rank 7", "rank 8"],
    );
}

#[test]
fn a_mutable_descriptor_writes_through() {
    let mut data = [1, 2, 3];
    MemRef::from(&mut data[1..]).view_mut().fill(0);
    assert_eq!(data, [1, 0, 0]);
}

#[test]
fn a_broadcast_of_any_size_can_be_viewed() {
    let row = array![1, 2];
    for rows in [3, 1 << 61] {
        let view = row.slice(s![..;-1]);
        let view = view.broadcast((rows, 2)).unwrap();
        let (fixed, dynamic) = (MemRef::from(view), DynMemRef::from(view));
        for seen in [fixed.view(), dynamic.view(), dynamic.unranked().view()] {
            assert_eq!(seen.shape(), [rows, 2]);
            assert_eq!([seen[[0, 0]], seen[[rows - 1, 0]], seen[[rows - 1, 1]]], [2, 2, 1]);
        }
    }
}
