//! Arithmetic that goes through the system's libraries, or through our stand-ins for them.

use mlir_memref::half::{bf16, f16};
use mlir_memref::{Element, Function, InOut, LoadOptions, args};
use ndarray::{Array2, Ix1, Ix2};

use crate::common::*;
use crate::released_format_1::open;

pub fn options() -> LoadOptions {
    LoadOptions::new().bind::<InOut<i32, Ix1>, ()>("edit", |mut numbers| {
        numbers.iter_mut().zip(0..).for_each(|(number, index)| *number = index);
        Ok(())
    })
}

/// The function, for the baseline CPU and for a better one.
pub fn each(name: &str) -> [Function; 2] {
    ["kernels", "kernels_tuned"].map(|library| open(library, &options()).function(name).unwrap())
}

#[test]
fn every_half_widens_exactly() {
    let halves: Vec<_> = (0..=u16::MAX).map(f16::from_bits).collect();
    for widen in each("widen") {
        for (half, wide) in halves.iter().zip(elements::<f32>(widen.call(args![&halves[..]]))) {
            let is_same = wide.to_bits() == half.to_f32().to_bits();
            assert!(is_same || (half.is_nan() && wide.is_nan()), "{half} gave {wide}");
        }
    }
}

/// Tries each number of the narrow type, and those at and just beside the middle of each gap.
fn check_rounding<Wide: Element, Narrow: Element + Into<f64>>(
    name: &str,
    (wide, nudge): (fn(f64) -> Wide, f64),
    narrow: fn(u16) -> Narrow,
) {
    let value = |bits| -> f64 { narrow(bits).into() };
    let mut cases = vec![(f64::MAX, f64::INFINITY), (f64::NAN, f64::NAN), (1e-300, 0.0)];
    for bits in (0..).take_while(|&bits| value(bits).is_finite()) {
        let (low, high) = (value(bits), value(bits + 1));
        let gap = if high.is_finite() { high - low } else { low - value(bits - 1) };
        let (middle, even) = (low + gap / 2.0, value(bits + bits % 2));
        cases.extend([(low, low), (middle, even)]);
        cases.extend([(middle - gap * nudge, low), (middle + gap * nudge, high)]);
    }
    let cases: Vec<_> = cases.into_iter().flat_map(|(x, y)| [(x, y), (-x, -y)]).collect();
    let inputs: Vec<_> = cases.iter().map(|&(input, _)| wide(input)).collect();
    for round in each(name) {
        let results = elements::<Narrow>(round.call(args![&inputs[..]]));
        for (&(input, expected), result) in cases.iter().zip(results) {
            let result: f64 = result.into();
            let is_same = result.to_bits() == expected.to_bits();
            assert!(
                is_same || (input.is_nan() && result.is_nan()),
                "{name}: {input} gave {result}"
            );
        }
    }
}

#[test]
fn narrowing_rounds_once_and_ties_go_to_even() {
    let single: (fn(f64) -> f32, _) = (|x| x as f32, 2f64.powi(-13));
    let double: (fn(f64) -> f64, _) = (|x| x, 2f64.powi(-40));
    check_rounding("f32_to_f16", single, f16::from_bits);
    check_rounding("f64_to_f16", double, f16::from_bits);
    check_rounding("f32_to_bf16", single, bf16::from_bits);
    check_rounding("f64_to_bf16", double, bf16::from_bits);
}

#[test]
fn the_maths_library_is_reached() {
    for (x, n) in [(2.5f64, 3), (-3.5, -2), (0.75, 0)] {
        let expected = [x.round_ties_even(), x.sin(), x.cos(), x.powi(n), 2f64.powi(n), x.cbrt()];
        for (single, double) in each("libm_f32").into_iter().zip(each("libm_f64")) {
            let singles = single.call(args![x as f32, n]).unwrap();
            let doubles = double.call(args![x, n]).unwrap();
            for (index, expected) in expected.into_iter().enumerate() {
                let single = f64::from(singles[index].scalar::<f32>().unwrap());
                let double = doubles[index].scalar::<f64>().unwrap();
                assert!((single / expected - 1.0).abs() < 3e-7, "{index}: {single}");
                assert!((double / expected - 1.0).abs() < 1e-15, "{index}: {double}");
            }
        }
    }
}

#[test]
fn products_are_exact_at_the_edges_of_tiles() {
    let matrix =
        |shape: [_; 2], seed| noise::<f32>(&shape, seed).into_dimensionality::<Ix2>().unwrap();
    for product in each("product") {
        for [m, n, k] in [[1, 1, 1], [6, 16, 9], [37, 70, 23]] {
            let (a, b, mut c) =
                (matrix([m, k], 1), matrix([k, n], 2), Array2::<f32>::zeros((m, n)));
            product.call(args![&a, &b, &mut c]).unwrap();
            assert_eq!(c, a.dot(&b));
        }
    }
}
