//! Seeded values, and comparisons.

use mlir_memref::half::f16;
use mlir_memref::ndarray::{Ix1, Ix2, array};
use mlir_memref::num_complex::Complex32;
use mlir_memref::signature::{Encoding, Signature, Type};
use mlir_memref::testing::{Tolerance, compare_values, random_arguments, random_value};
use mlir_memref::{ErrorKind, Sparse, Value, assert_close};

use crate::common::{assert_fails, encoding};

fn difference(actual: impl Into<Value>, expected: impl Into<Value>, limit: Tolerance) -> String {
    compare_values(&actual.into(), &expected.into(), limit).unwrap_err().to_string()
}

#[test]
fn random_arguments_fit_their_signature_and_follow_the_seed() {
    let signature: Signature = format!(
        "(tensor<?x3xf32>, memref<*xi8>, index {{sizes = [[0, 0]]}}, complex<f64>, tensor<?xi1>,
          tensor<?x?xf16, {}>, tensor<?x?xi32, {}>) -> ()",
        Encoding::bsr([2, 3]),
        Encoding::coo(2)
    )
    .parse()
    .unwrap();
    let [first, again, other] = [1, 1, 2].map(|seed| random_arguments(&signature, seed).unwrap());
    assert_eq!(format!("{first:#?}"), format!("{again:#?}"));
    for (index, (own, other)) in first.iter().zip(&other).enumerate() {
        assert_eq!(compare_values(own, other, Tolerance::new()).is_ok(), index == 2);
    }
    let floats = first[0].view::<f32, Ix2>().unwrap();
    assert_eq!((floats.dim(), first[2].scalar::<usize>().unwrap()), ((18, 3), 18));
    assert!(floats.iter().all(|x| x.abs() <= 1.0) && floats.iter().any(|&x| x < -0.5));
    assert_eq!(first[5].sparse::<f16>().unwrap().encoding(), &Encoding::bsr([2, 3]));
    let integers = first[6].sparse::<i32>().unwrap();
    assert!((40..=81).contains(&integers.values().len()));
    assert!(integers.values().iter().all(|value| (1..=9).contains(value)));
}

#[test]
fn a_random_value_keeps_to_its_type_and_to_memory() {
    let ty = |text: &str| text.parse::<Type>().unwrap();
    assert_fails(
        random_value(&ty("tensor<?x3xf32>"), &[2, 4], 0),
        ErrorKind::Mismatch,
        &["[2, 4]"],
    );
    for size in [1 << 25, 1 << 40] {
        let huge = random_value(&ty("tensor<?x?xf32>"), &[size, size], 0);
        assert_fails(huge, ErrorKind::OutOfMemory, &["too large"]);
    }
    let narrow =
        encoding("i : dense, j : compressed").replace(" }", ", posWidth = 8, crdWidth = 8 }");
    let narrow = ty(&format!("tensor<?x?xf32, {narrow}>"));
    let count =
        |shape| random_value(&narrow, shape, 0).unwrap().sparse::<f32>().unwrap().values().len();
    assert!((200..=255).contains(&count(&[1000, 1000])));
    assert_eq!(count(&[0, 5]), 0);
    // Tests record their seeds, so these numbers must never change.
    let pinned = random_value(&ty("tensor<3xi8>"), &[3], 0).unwrap();
    assert_eq!(pinned.view::<i8, Ix1>().unwrap(), array![0xafu8 as i8, 0xf4u8 as i8, 0x4f]);
}

#[test]
fn a_difference_gives_the_count_and_the_worst_element() {
    let (actual, expected) = (array![[1.0f32, 2.5], [4.0, 4.0]], array![[1.0f32, 2.0], [3.0, 4.0]]);
    assert_eq!(
        difference(actual.clone(), expected.clone(), Tolerance::new().rtol(0.1)),
        "2 of 4 elements differ by more than rtol 0.1. The worst is at [1, 0]: got 4.0, expected 3.0"
    );
    assert_close!(actual, expected, rtol = 0.1, atol = 0.75);
    assert_close!(actual.t(), &expected.t().to_owned(), atol = 1.0);
    assert!(difference(actual, array![1.0f32], Tolerance::new()).contains("tensor<2x2xf32>"));
}

#[test]
fn a_difference_shows_numbers_briefly_and_tells_them_apart() {
    assert_eq!(
        difference(array![0.1f64], array![0.1f32], Tolerance::new()),
        "1 of 1 elements differ by more than rtol 1e-10 and atol 1e-10. \
         The worst is at [0]: got 0.1, expected 0.10000000149011612"
    );
    let complex =
        difference(Complex32::new(1e30, -2.0), Complex32::new(1.0, 2.0), Tolerance::new());
    assert!(complex.ends_with("got 1e30-2.0i, expected 1.0+2.0i"), "{complex}");
}

#[test]
fn ulps_count_neighbouring_floats_of_eight_bits() {
    for name in ["f8E4M3FN", "f8E5M2", "f8E8M0FNU"] {
        let element = name.parse().unwrap();
        let value = |bits: u8| Value::from(bits).with_element(element).unwrap();
        for bits in 1..120 {
            let within_one =
                |other| compare_values(&value(other), &value(bits), Tolerance::new().ulps(1));
            assert!(within_one(bits + 1).is_ok() && within_one(bits + 2).is_err(), "{name} {bits}");
        }
    }
}

#[test]
fn ulps_count_neighbouring_floats_of_the_actual_type() {
    for x in [1.0f32, 1000.0, 0.0, 1e-40] {
        let further = x.next_up().next_up();
        assert_close!(further, x, ulps = 2);
        assert!(difference(further, x, Tolerance::new().ulps(1)).contains("ulps 1"));
    }
    assert_close!(0.1f32, 0.1f64, ulps = 1);
    assert_close!(f16::from_f32(0.1), 0.1f64, ulps = 1);
    difference(0.1f64, 0.1f32, Tolerance::new().ulps(1));
}

#[test]
fn special_values_and_integers_are_never_close_by_accident() {
    let wide = Tolerance::new().rtol(1.0).atol(1e300);
    assert_close!([f64::NAN, f64::INFINITY, -0.0], [f64::NAN, f64::INFINITY, 0.0]);
    for (a, b) in
        [(f64::NAN, 1.0), (1.0, f64::NAN), (1.0, f64::INFINITY), (-f64::INFINITY, f64::INFINITY)]
    {
        difference(a, b, wide);
    }
    difference(Complex32::new(f32::NAN, 1.0), Complex32::new(f32::NAN, 2.0), Tolerance::new());
    difference(i64::MAX, i64::MAX - 1, Tolerance::new().rtol(0.5));
    difference(-1i8, 255u8, Tolerance::new());
    difference(true, false, Tolerance::new());
    difference(f64::INFINITY, f64::MAX, Tolerance::new().rtol(2.0));
    difference(f32::NAN, 1.0f32, Tolerance::new().atol(f64::INFINITY));
    let wrapped = difference(u128::MAX, 1u128, Tolerance::new().atol(5.0));
    assert!(wrapped.contains(&format!("got {}, expected 1", u128::MAX)), "{wrapped}");
    difference(u128::MAX, -1i128, Tolerance::new());
    difference(u128::MAX, u128::MAX - 2, Tolerance::new().atol(1.0));
    assert_close!(1u128 << 127, i128::MAX, atol = 1.0);
    assert_close!(127i8, 126i32, atol = 1.0);
}

#[test]
fn sparse_tensors_compare_by_their_elements() {
    let build = |encoding, size: usize, entries: &[([usize; 2], f64)]| {
        Sparse::from_triplets(&encoding, &[size, size], entries.iter().copied()).unwrap()
    };
    let (entry, huge) = (([0, 1], 2.0), 1 << 40);
    assert_close!(build(Encoding::csc(), 2, &[entry]), array![[0.0, 2.0], [0.0, 0.0]]);
    let coo = |entries| build(Encoding::coo(2), huge, entries);
    let (plain, padded, other) = ([entry], [entry, ([5, 5], 0.0)], [entry, ([7, 5], 1.0)]);
    assert_close!(coo(&plain), coo(&padded));
    assert!(difference(coo(&padded), coo(&other), Tolerance::new()).contains("[7, 5]: got 0,"));
}

#[test]
#[should_panic = "`[1.0, 2.5]` is not close to `[1.0, 2.0]`: 1 of 2 elements"]
fn the_macro_panics_with_the_difference() {
    assert_close!([1.0, 2.5], [1.0, 2.0]);
}
