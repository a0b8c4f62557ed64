//! Building, validating and converting sparse tensors.

use mlir_memref::signature::{Encoding, IndexWidth};
use mlir_memref::{ErrorKind, Sparse};
use ndarray::{ArrayD, array};
use proptest::prelude::*;

use crate::common::*;
use crate::sparse_data::*;

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_format_converts_to_any_other(from in 0..9usize, to in 0..9usize, widths in (0..5usize, 0..5usize), blocks in (0..5usize, 0..5usize), seed: u64) {
        let dense = mostly_zero(&[2 * blocks.0, 3 * blocks.1], seed);
        let target = matrix_formats()[to].clone().with_widths(WIDTHS[widths.0], WIDTHS[widths.1]);
        let converted = Sparse::from_dense(&matrix_formats()[from], &dense).unwrap().convert(&target).unwrap();
        prop_assert_eq!(&converted, &Sparse::from_dense(&target, &dense).unwrap());
        prop_assert_eq!(converted.to_dense().unwrap(), dense);
    }

    #[test]
    fn triplets_are_sorted_and_summed(triplets in prop::collection::vec((prop::array::uniform3(0..3usize), -5..5i32), 0..30), is_coo: bool) {
        let mut expected = ArrayD::zeros(&[3, 3, 3][..]);
        triplets.iter().for_each(|(index, value)| expected[*index] += value);
        let tensor = Sparse::from_triplets(&if is_coo { Encoding::coo(3) } else { Encoding::csf(3) }, &[3, 3, 3], triplets).unwrap();
        prop_assert_eq!(tensor.to_dense().unwrap(), expected);
    }

    #[test]
    fn csr_is_accepted_exactly_when_it_is_valid(middle in (0..5u8, 0..5u8), columns in prop::array::uniform4(0..5u8)) {
        let positions = [0, middle.0, middle.1, 4];
        let is_valid = positions.is_sorted()
            && columns.iter().all(|&column| column < 4)
            && positions.windows(2).all(|row| columns[row[0].into()..row[1].into()].is_sorted_by(|a, b| a < b));
        prop_assert_eq!(Sparse::csr([3, 4], &positions, &columns, &[1; 4]).is_ok(), is_valid);
    }
}

#[test]
fn each_constructor_borrows_the_documented_buffers() {
    let (dense, values) = (array![[0, 5, 0, 0], [0, 0, 0, 0], [6, 0, 0, 7]].into_dyn(), [5, 6, 7]);
    let tensors = [
        Sparse::csr([3, 4], &[0, 1, 1, 3], &[1, 0, 3], &values),
        Sparse::coo(&[3, 4], &[0, 1, 2, 0, 2, 3], &values),
        Sparse::coo_soa(&[3, 4], [&[0, 2, 2], &[1, 0, 3]], &values),
        Sparse::csf(&[3, 4], [(vec![0, 2], vec![0, 2]), (vec![0, 1, 3], vec![1, 0, 3])], &values),
    ];
    for tensor in tensors.map(Result::unwrap) {
        assert_eq!(
            (tensor.to_dense().unwrap(), tensor.values().as_ptr()),
            (dense.clone(), values.as_ptr())
        );
        assert_eq!(tensor.clone().into_owned(), tensor);
    }
    assert_eq!(
        Sparse::csc([3, 4], &[0, 1, 2, 2, 3], &[2, 0, 2], &[6, 5, 7]).unwrap().to_dense().unwrap(),
        dense
    );
    assert_eq!(
        Sparse::bsr([3, 4], [1, 2], &[0, 1, 1, 3], &[0, 0, 1], &[0, 5, 6, 0, 0, 7])
            .unwrap()
            .to_dense()
            .unwrap(),
        dense
    );
    assert_eq!(
        Sparse::vector(3, &[2], &[9]).unwrap().to_dense().unwrap(),
        array![0, 0, 9].into_dyn()
    );
}

#[test]
fn errors_say_which_entry_is_wrong() {
    let csr = |positions: &[i32], columns: &[i32], count| {
        Sparse::csr([2, 3], positions.to_vec(), columns.to_vec(), vec![1.0; count])
    };
    let unordered = |coordinates: Vec<usize>| {
        Sparse::from_buffers(
            &Encoding::coo(2).unordered(),
            &[2, 2],
            [vec![0usize, 3].into(), coordinates.into()],
            vec![1.0; 3],
        )
    };
    unordered(vec![1, 1, 0, 0, 1, 0]).unwrap();
    // Two columns in each of many rows, with one coordinate changed.
    let list = |place: usize, coordinate: u32| {
        let mut coordinates: Vec<u32> =
            (0..3000).flat_map(|entry| [entry / 2, entry % 2]).collect();
        coordinates[place] = coordinate;
        let encoding = Encoding::coo(2).with_widths(IndexWidth::U32, IndexWidth::U32);
        let buffers = [vec![0u32, 3000].into(), coordinates.into()];
        Sparse::from_buffers(&encoding, &[1500, 2], buffers, vec![1.0; 3000])
    };
    list(0, 0).unwrap();
    for (result, words) in [
        (csr(&[0, 1], &[0], 1), "expected 3 positions"),
        (csr(&[1, 1, 1], &[0], 1), "entry 0 of the positions"),
        (csr(&[0, 2, 1], &[0], 1), "entry 2 of the positions"),
        (csr(&[0, 1, 2], &[0], 1), "call for 2 coordinates"),
        (csr(&[0, 1, 2], &[0, 3], 2), "entry 1 of level 1 has the coordinate 3"),
        (csr(&[0, 1, 2], &[0, -1], 2), "entry 1 of the coordinates of level 1 is negative"),
        (csr(&[0, 2, 2], &[1, 0], 2), "entry 1 of level 1 is out of order"),
        (csr(&[0, 2, 2], &[1, 1], 2), "entry 1 of level 1 repeats"),
        (csr(&[0, 1, 2], &[0, 0], 3), "expected 2 values"),
        (unordered(vec![1, 1, 0, 0, 1, 1]), "entry 2 of level 0 repeats"),
        (list(2 * 1024, 510), "entry 1024 of level 0 is out of order"),
        (list(2 * 1025 + 1, 0), "entry 1025 of level 0 repeats"),
        (list(2 * 2999 + 1, 2), "entry 2999 of level 1 has the coordinate 2"),
        (list(2 * 2999, 1500), "entry 2999 of level 0 has the coordinate 1500"),
        (
            Sparse::from_triplets(&Encoding::csr(), &[2, 2], [([0, 2], 1.0)]),
            "[0, 2] is out of range",
        ),
        (Sparse::from_triplets(&Encoding::bsr([2, 2]), &[3, 2], [([0, 0], 1.0)]), "not a multiple"),
        (
            Sparse::from_triplets(
                &Encoding::csr().with_widths(IndexWidth::U8, IndexWidth::U8),
                &[1, 999],
                [([0, 998], 1.0)],
            ),
            "998 does not fit in 8 bits",
        ),
    ] {
        assert_fails(result, ErrorKind::InvalidData, &[words]);
    }
    assert_fails(
        Sparse::from_triplets(&Encoding::csr(), &[1 << 58, 1], [([0, 0], 1.0)]),
        ErrorKind::OutOfMemory,
        &[],
    );
}

#[cfg(feature = "sprs")]
#[test]
fn sprs_goes_in_and_out_with_no_copy() {
    use sprs::{CsMatI, CsMatViewI, CsVec, CsVecView};

    let matrix =
        CsMatI::<f64, u32>::new_csc((2, 3), vec![0, 1, 1, 3], vec![1, 0, 1], vec![1.0, 2.0, 3.0]);
    let tensor = Sparse::try_from(matrix.view()).unwrap();
    let back = CsMatViewI::<f64, u32>::try_from(&tensor).unwrap();
    assert_eq!(
        (&back, back.data().as_ptr(), back.indices().as_ptr()),
        (&matrix.view(), matrix.data().as_ptr(), matrix.indices().as_ptr())
    );
    assert_fails(CsMatViewI::<f64, usize>::try_from(&tensor), ErrorKind::Mismatch, &["usize"]);
    assert_eq!(
        Sparse::try_from(matrix.slice_outer(2..)).unwrap().to_dense().unwrap(),
        array![[2.0], [3.0]].into_dyn()
    );
    assert_eq!(Sparse::try_from(matrix.clone()).unwrap(), tensor);

    let vector = CsVec::new(5, vec![1, 4], vec![2.0, 3.0]);
    assert_eq!(
        CsVecView::try_from(&Sparse::try_from(vector.view()).unwrap()).unwrap(),
        vector.view()
    );
}
