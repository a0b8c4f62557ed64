//! Checked arithmetic on shapes and strides. Strides count elements.
#![forbid(unsafe_code)]

use smallvec::{SmallVec, smallvec};

pub(crate) type Shape = SmallVec<[usize; 6]>;
pub(crate) type Strides = SmallVec<[isize; 6]>;

/// The number of elements, unless the nonzero sizes span more than `isize::MAX` bytes.
pub(crate) fn element_count(shape: &[usize], element_size: usize) -> Option<usize> {
    let bytes =
        shape.iter().try_fold(element_size, |bytes, &size| bytes.checked_mul(size.max(1)))?;
    (bytes <= isize::MAX as usize).then(|| shape.iter().product())
}

/// The strides of a contiguous row-major array, whose [`element_count`] must exist.
#[inline]
pub(crate) fn row_major_strides(shape: &[usize]) -> Strides {
    let mut strides: Strides = smallvec![1; shape.len()];
    for axis in (1..shape.len()).rev() {
        strides[axis - 1] = strides[axis] * shape[axis] as isize;
    }
    strides
}

/// Whether the elements lie in row-major order with no gaps. The strides of an empty array, and
/// of an axis of length 1, address nothing and so do not matter.
#[inline]
pub(crate) fn is_row_major(shape: &[usize], strides: &[isize]) -> bool {
    let mut expected = 1;
    for (&size, &stride) in shape.iter().zip(strides).rev() {
        if stride != expected && size != 1 {
            return shape.contains(&0);
        }
        expected = expected.wrapping_mul(size as isize);
    }
    true
}

/// The lowest and the highest offset of any element of a non-empty array, unless they overflow.
pub(crate) fn offset_range(shape: &[usize], strides: &[isize]) -> Option<(isize, isize)> {
    shape.iter().zip(strides).try_fold((0isize, 0isize), |(low, high), (&size, &stride)| {
        let reach = isize::try_from(size.saturating_sub(1)).ok()?.checked_mul(stride)?;
        Some((low.checked_add(reach.min(0))?, high.checked_add(reach.max(0))?))
    })
}

/// Whether two indices might address one element. `false` is certain; `true` may be cautious.
pub(crate) fn may_overlap_itself(shape: &[usize], strides: &[isize]) -> bool {
    if shape.contains(&0) {
        return false;
    }
    // There are few axes, and a sort would add kilobytes to every program.
    let mut axes = SmallVec::<[(usize, usize); 4]>::new();
    for (stride, &size) in strides.iter().zip(shape).filter(|&(_, &size)| size > 1) {
        let axis = (stride.unsigned_abs(), size);
        axes.insert(axes.iter().take_while(|&&own| own < axis).count(), axis);
    }
    let mut reach = 0usize;
    axes.into_iter().any(|(stride, size)| {
        let overlaps = stride <= reach;
        reach = reach.saturating_add(stride.saturating_mul(size - 1));
        overlaps
    })
}

/// Strides that agree with the `declared` ones and keep all elements apart, if any are found.
pub(crate) fn complete_strides(shape: &[usize], declared: &[Option<isize>]) -> Option<Strides> {
    let mut strides: Strides = declared.iter().map(|stride| stride.unwrap_or(0)).collect();
    for axis in (0..shape.len()).rev().filter(|&axis| declared[axis].is_none()) {
        let (low, high) = offset_range(shape, &strides)?;
        strides[axis] = high.checked_sub(low)?.checked_add(1)?;
    }
    (!may_overlap_itself(shape, &strides)).then_some(strides)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn offsets(shape: &[usize], strides: &[isize]) -> Vec<isize> {
        let offset =
            |index: ndarray::IxDyn| (0..shape.len()).map(|i| index[i] as isize * strides[i]).sum();
        ndarray::indices(shape).into_iter().map(offset).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(2000) })]

        #[test]
        fn predicates_agree_with_listing_every_offset(axes in prop::collection::vec((0..4usize, -3..10isize), 0..4)) {
            let (shape, strides): (Vec<_>, Vec<_>) = axes.into_iter().unzip();
            let all = offsets(&shape, &strides);
            prop_assert_eq!(is_row_major(&shape, &strides), all.iter().copied().eq(0..all.len() as isize));
            prop_assert!(is_row_major(&shape, &row_major_strides(&shape)));
            if !may_overlap_itself(&shape, &strides) {
                prop_assert_eq!(all.iter().collect::<HashSet<_>>().len(), all.len());
            }
            if let (Some(&low), Some(&high)) = (all.iter().min(), all.iter().max()) {
                prop_assert_eq!(offset_range(&shape, &strides), Some((low, high)));
            }
        }
    }

    #[test]
    fn sizes_that_overflow_are_refused_even_when_empty() {
        assert_eq!(element_count(&[1 << 32, 1 << 32], 1), None);
        assert_eq!(element_count(&[0, 1 << 62], 4), None);
        assert_eq!(element_count(&[0, 3], 4), Some(0));
    }
}
