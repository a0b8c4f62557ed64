//! A `Buffer` among ndarray's own arrays. The allocator checks the layout of all that is freed.

use std::fmt::Debug;

use mlir_memref::half::f16;
use mlir_memref::{Buffer, Element, ErrorKind};
use ndarray::{Array, Axis, Dimension, Order, Slice, array};
use proptest::prelude::*;

use crate::common::*;

/// Converts the buffer, and says whether its elements stayed where they were.
#[track_caller]
fn stays_in_place<T: Element + Debug, D: Dimension>(buffer: Buffer<T, D>) -> bool {
    let (expected, address) = (buffer.to_owned(), buffer.as_ptr());
    let array = Array::from(buffer);
    assert_eq!(array, expected);
    assert_eq!(array.clone(), expected);
    array.as_ptr() == address
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn an_array_of_any_layout_comes_back_and_is_copied_only_for_gaps(
        axes in prop::collection::vec((0..4usize, 0..2isize, prop::sample::select(&[1, 1, -1, 2][..])), 0..4),
        swap in (0..4usize, 0..4usize),
    ) {
        let shape: Vec<_> = axes.iter().map(|axis| axis.0 + axis.1 as usize).collect();
        let mut array = noise::<i16>(&shape, 1);
        for (axis, &(_, start, step)) in axes.iter().enumerate() {
            array.slice_axis_inplace(Axis(axis), Slice::new(start, None, step));
        }
        if swap.0.max(swap.1) < axes.len() {
            array.swap_axes(swap.0, swap.1);
        }
        let (is_empty, has_gaps) = (array.is_empty(), array.as_slice_memory_order().is_none());
        let stayed = stays_in_place(array.into());
        prop_assert!(is_empty || stayed != has_gaps);
    }
}

#[cfg(target_arch = "x86_64")]
#[test]
fn the_results_of_a_released_library_become_arrays_under_any_allocator() {
    use mlir_memref::args;
    use ndarray::{Ix1, Ix2, IxDyn, s};

    use crate::counting::{measure, with_least_alignment};
    use crate::released_format_1::function;

    let [add, zeros, unranked, odd] =
        ["add", "zeros", "unranked", "odd_elements"].map(|name| function("values", name));
    let check = || {
        let a = array![[1.0f32, 2.0], [3.0, 4.0], [5.0, 6.0]];
        // The second takes the general path.
        for b in [a.view(), a.slice(s![..;-1, ..])] {
            let sum = add.call(args![&a, b]).unwrap().remove(0).into_buffer::<f32, Ix2>().unwrap();
            assert!(sum == &a + &b && sum.as_ptr().addr().is_multiple_of(16));
            assert!(stays_in_place(sum));
        }
        let bytes = zeros.call(args![5usize]).unwrap().remove(0);
        assert!(stays_in_place(bytes.into_buffer::<u8, Ix1>().unwrap()));
        for result in unranked.call(args![&[7i64, 8]]).unwrap().drain(1..) {
            assert!(stays_in_place(result.into_buffer::<i64, IxDyn>().unwrap()));
        }
        let spaced = odd.call(args![&[0, 1, 2, 3, 4, 5]]).unwrap().remove(0);
        assert_eq!(spaced.into_buffer::<i32, Ix1>().unwrap().into_array(), array![1, 3, 5]);
    };
    check();
    assert_eq!(measure(check).live, 0);
    assert_eq!(measure(|| with_least_alignment(check)).live, 0);
}

#[test]
fn a_buffer_is_reshaped_in_place_or_not_at_all() {
    let buffer = Buffer::from(array![[1, 2, 3], [4, 5, 6]]);
    let (columns, address) = (Buffer::from(buffer.t().to_owned()), buffer.as_ptr());
    assert_fails(buffer.clone().into_shape_with_order(5), ErrorKind::Mismatch, &["[2, 3]", "[5]"]);
    assert_fails(columns.clone().into_shape_with_order(6), ErrorKind::CopyNeeded, &["[1, 3]"]);
    let flat = columns.into_shape_with_order((6, Order::ColumnMajor)).unwrap();
    assert_eq!(flat, array![1, 2, 3, 4, 5, 6]);
    let tall = buffer.into_shape_with_order((3, 2)).unwrap().into_array();
    assert_eq!((tall.as_ptr(), tall), (address, array![[1, 2], [3, 4], [5, 6]]));
}

#[test]
fn a_borrowed_buffer_iterates_and_computes() {
    let (mut a, row) = (Buffer::from(array![[0.0f64, 1.0], [3.0, 7.0]]), array![8.0, 4.0]);
    for element in &mut a {
        *element += 1.0;
    }
    // The method borrows, as it does through `Deref`.
    assert_eq!(a.into_iter().copied().collect::<Vec<_>>(), [1.0, 2.0, 4.0, 8.0]);
    assert_eq!(std::iter::zip(&a, &row).map(|(x, y)| x * y).sum::<f64>(), 16.0);

    let (b, difference) = (Buffer::from(row.clone()), array![[-7.0, -2.0], [-4.0, 4.0]]);
    for result in [&a - &b, &a - &row, &a - &*row, &*a - &b, &a.view() - &b, -&b + &a] {
        assert_eq!(result, difference);
    }
    assert_eq!(&a * 2.0 / &b, array![[0.25, 1.0], [1.0, 4.0]]);
    assert_eq!(1.0 / &b, array![0.125, 0.25]);
    assert_eq!(&Buffer::from(array![f16::ONE]) - f16::ONE, array![f16::ZERO]);
}
