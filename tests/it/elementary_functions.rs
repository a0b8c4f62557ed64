//! The fast pipeline's own elementary functions, against libm's in the plain pipeline.

use mlir_memref::{Compiler, Element, Function, LoadOptions, Module, args};
use ndarray::{Array1, Ix1};

use crate::support::*;

/// Each with its number of operands.
#[rustfmt::skip]
const FUNCTIONS: [(&str, usize); 24] = [
    ("acos", 1), ("acosh", 1), ("asin", 1), ("asinh", 1), ("atan", 1), ("atan2", 2), ("atanh", 1),
    ("cbrt", 1), ("cos", 1), ("cosh", 1), ("erf", 1), ("erfc", 1), ("exp", 1), ("exp2", 1),
    ("expm1", 1), ("log", 1), ("log10", 1), ("log1p", 1), ("log2", 1), ("powf", 2), ("sin", 1),
    ("sinh", 1), ("tan", 1), ("tanh", 1),
];
const DRAWS: usize = 1 << 18;

trait Float: Element + Copy + Into<f64> {
    const NAME: &str;
    /// A type with at least eleven more digits, in which the reference is computed.
    const WIDER: &str;
    const DIGITS: i32;
    const SMALLEST_NORMAL: f64;
    const LARGEST: f64;
    fn round(x: f64) -> Self;
    fn with_bits(bits: u64) -> Self;
}

impl Float for f32 {
    const NAME: &str = "f32";
    const WIDER: &str = "f64";
    const DIGITS: i32 = 24;
    const SMALLEST_NORMAL: f64 = f32::MIN_POSITIVE as f64;
    const LARGEST: f64 = f32::MAX as f64;
    fn round(x: f64) -> Self {
        x as f32
    }
    fn with_bits(bits: u64) -> Self {
        Self::from_bits((bits >> 32) as u32)
    }
}

impl Float for f64 {
    const NAME: &str = "f64";
    const WIDER: &str = if cfg!(target_arch = "x86_64") { "f80" } else { "f128" };
    const DIGITS: i32 = 53;
    const SMALLEST_NORMAL: f64 = f64::MIN_POSITIVE;
    const LARGEST: f64 = f64::MAX;
    fn round(x: f64) -> Self {
        x
    }
    fn with_bits(bits: u64) -> Self {
        Self::from_bits(bits)
    }
}

fn bound<T: Float>(name: &str) -> f64 {
    match (name, T::NAME) {
        ("exp" | "log", _) => 2.0,
        ("tanh", "f32") => 7.0,
        ("erf", "f32") => 8.0,
        _ => 4.0,
    }
}

/// Every pair of special values, and then draws: of any bits, of ordinary sizes, near 1, near the
/// multiples of π/2, near where `exp` ends, and whose power is anywhere in the range.
fn operands<T: Float>() -> [Array1<T>; 2] {
    let sizes =
        [0.0, 0.5, 1.0, 2.0, 3.0, 2.5, T::SMALLEST_NORMAL, T::LARGEST, f64::INFINITY, f64::NAN];
    let special = || sizes.into_iter().flat_map(|size| [size, -size]).map(T::round);
    let mut state = 1u64;
    let mut bits = move || {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        state ^ state >> 29
    };
    let draw = |number: usize| {
        let [any, other] = [(); 2].map(|()| T::with_bits(bits()));
        let [u, v, w] = [(); 3].map(|()| bits() as i64 as f64 / i64::MAX as f64);
        let end = T::LARGEST.ln();
        let x = match number % 8 {
            0 | 1 => return (any, other),
            2 => u,
            3 => u * (6.0 * w).exp2(),
            4 => u.signum() * (1.0 + w * (-u.abs() * f64::from(T::DIGITS)).exp2()),
            5 => (24.0 * u.abs()).exp2().round() * std::f64::consts::FRAC_PI_2,
            6 => u * end * 1.2,
            _ => return (T::round(1.0 + u), T::round(v * end / (1.0 + u).ln())),
        };
        (T::round(x), T::round(if w < 0.0 { v * 8.0 } else { (v * 8.0).round() }))
    };
    let pairs = special().flat_map(|x| special().map(move |y| (x, y)));
    let (x, y): (Vec<_>, Vec<_>) = pairs.chain((0..DRAWS).map(draw)).unzip();
    [x.into(), y.into()]
}

/// Each function gives its result, and what rounding that took away if it is computed `in_wider`.
fn load_functions<T: Float>(compiler: &Compiler, in_wider: bool) -> Module {
    let (own, wide) = (T::NAME, format!("tensor<?x{}>", T::WIDER));
    let function = |&(name, count): &(&str, usize)| match in_wider {
        false => format!(
            "func.func @{name}_of(%x: !T, %y: !T) -> !T {{ %r = math.{name} {} : !T return %r : !T }}\n",
            ["%x", "%y"][..count].join(", ")
        ),
        true => format!(
            "func.func @{name}_of(%x: !T, %y: !T) -> (!T, tensor<?xf64>) {{
               %u = arith.extf %x : !T to {wide}
               %v = arith.extf %y : !T to {wide}
               %exact = math.{name} {} : {wide}
               %r = arith.truncf %exact : {wide} to !T
               %back = arith.extf %r : !T to {wide}
               %lost = arith.subf %exact, %back : {wide}
               %rest = {} %lost : {wide} to tensor<?xf64>
               return %r, %rest : !T, tensor<?xf64>
             }}\n",
            ["%u", "%v"][..count].join(", "),
            if own == "f32" { "arith.bitcast" } else { "arith.truncf" },
        ),
    };
    let source =
        format!("!T = tensor<?x{own}>\n{}", String::from_iter(FUNCTIONS.iter().map(function)));
    try_load(compiler, &source, &LoadOptions::new()).unwrap()
}

fn named(module: &Module, name: &str) -> Function {
    module.function(&format!("{name}_of")).unwrap()
}

fn assert_accurate<T: Float>() {
    // The oldest x86 has no fused multiply-add, for which the formulas differ.
    let oldest = if cfg!(target_arch = "x86_64") { "x86-64" } else { "generic" };
    let ours =
        [Compiler::new(), Compiler::new().cpu(oldest)].map(|own| load_functions::<T>(&own, false));
    let (reference, [xs, ys]) = (load_functions::<T>(&plain(), true), operands::<T>());
    for (name, _) in FUNCTIONS {
        let expected = named(&reference, name).call(args![&xs, &ys]).unwrap();
        let rounded = expected[0].view::<T, Ix1>().unwrap();
        let rests = expected[1].view::<f64, Ix1>().unwrap();
        for module in &ours {
            let results = elements::<T>(named(module, name).call(args![&xs, &ys]));
            let error = |index: usize| {
                let (got, rounded): (f64, f64) = (results[index].into(), rounded[index].into());
                if got.is_finite() && rounded.is_finite() && (rounded != 0.0 || got != 0.0) {
                    let size = rounded.abs().max(T::SMALLEST_NORMAL);
                    let binade = f64::from_bits(size.to_bits() & f64::INFINITY.to_bits());
                    (got - rounded - rests[index]).abs() / binade * 2f64.powi(T::DIGITS - 1)
                } else if got.to_bits() == rounded.to_bits() || (got.is_nan() && rounded.is_nan()) {
                    0.0
                } else {
                    f64::INFINITY
                }
            };
            let errors = (0..results.len()).map(|index| (error(index), index));
            let (ulps, worst) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
            let [x, y, got, exact]: [f64; 4] =
                [xs[worst], ys[worst], results[worst], rounded[worst]].map(Into::into);
            assert!(
                ulps <= bound::<T>(name),
                "{name}({x:e}, {y:e}) gave {got:e}, not {exact:e}: {ulps} ulp"
            );
        }
    }
}

#[test]
fn f32_functions_keep_their_stated_errors() {
    assert_accurate::<f32>();
}

#[test]
fn f64_functions_keep_their_stated_errors() {
    assert_accurate::<f64>();
}
