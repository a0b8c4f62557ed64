//! Floating-point operations keep the bounds that docs/pipelines.md states.
//!
//! The references are Rust's `f64` functions for the narrower types, and a table from
//! `scripts/math-reference.py`. Every number travels as an `f64`.

use half::{bf16, f16};
use mlir_memref::{Compiler, LoadOptions, Module, args};
use ndarray::Array2;
use num_complex::Complex64;

use crate::support::*;

const TABLE: &str = include_str!("../fixtures/math.txt");

struct Float {
    name: &'static str,
    digits: i32,
    smallest_normal: f64,
    round: fn(f64) -> f64,
    /// The largest errors of real functions, of a complex product, and of complex functions.
    bounds: [f64; 3],
}

#[rustfmt::skip]
const FLOATS: [Float; 4] = [
    Float { name: "f16", digits: 11, smallest_normal: f16::MIN_POSITIVE.to_f64_const(), round: |x| f16::from_f64(x).into(), bounds: [0.51; 3] },
    Float { name: "bf16", digits: 8, smallest_normal: f32::MIN_POSITIVE as f64, round: |x| bf16::from_f64(x).into(), bounds: [0.51; 3] },
    Float { name: "f32", digits: 24, smallest_normal: f32::MIN_POSITIVE as f64, round: |x| (x as f32).into(), bounds: [3.0, 4.0, 0.51] },
    Float { name: "f64", digits: 53, smallest_normal: f64::MIN_POSITIVE, round: |x| x, bounds: [5.0, 4.0, 8.0] },
];

type Reference = fn(&[f64]) -> f64;

/// Each with its number of operands. `f64` computes these with one rounding at most.
const EXACT: [(&str, usize, Reference); 14] = [
    ("arith.addf", 2, |x| x[0] + x[1]),
    ("arith.subf", 2, |x| x[0] - x[1]),
    ("arith.mulf", 2, |x| x[0] * x[1]),
    ("arith.divf", 2, |x| x[0] / x[1]),
    ("arith.remf", 2, |x| x[0] % x[1]),
    ("math.absf", 1, |x| x[0].abs()),
    ("math.ceil", 1, |x| x[0].ceil()),
    ("math.copysign", 2, |x| x[0].copysign(x[1])),
    ("math.floor", 1, |x| x[0].floor()),
    ("math.fma", 3, |x| x[0].mul_add(x[1], x[2])),
    ("math.round", 1, |x| x[0].round()),
    ("math.roundeven", 1, |x| x[0].round_ties_even()),
    ("math.sqrt", 1, |x| x[0].sqrt()),
    ("math.trunc", 1, |x| x[0].trunc()),
];

const ROUNDED: [(&str, usize, Reference); 23] = [
    ("math.acos", 1, |x| x[0].acos()),
    ("math.acosh", 1, |x| x[0].acosh()),
    ("math.asin", 1, |x| x[0].asin()),
    ("math.asinh", 1, |x| x[0].asinh()),
    ("math.atan", 1, |x| x[0].atan()),
    ("math.atan2", 2, |x| x[0].atan2(x[1])),
    ("math.atanh", 1, |x| x[0].atanh()),
    ("math.cbrt", 1, |x| x[0].cbrt()),
    ("math.cos", 1, |x| x[0].cos()),
    ("math.cosh", 1, |x| x[0].cosh()),
    ("math.exp", 1, |x| x[0].exp()),
    ("math.exp2", 1, |x| x[0].exp2()),
    ("math.expm1", 1, |x| x[0].exp_m1()),
    ("math.log", 1, |x| x[0].ln()),
    ("math.log10", 1, |x| x[0].log10()),
    ("math.log1p", 1, |x| x[0].ln_1p()),
    ("math.log2", 1, |x| x[0].log2()),
    ("math.powf", 2, |x| x[0].powf(x[1])),
    ("math.rsqrt", 1, |x| x[0].sqrt().recip()),
    ("math.sin", 1, |x| x[0].sin()),
    ("math.sinh", 1, |x| x[0].sinh()),
    ("math.tan", 1, |x| x[0].tan()),
    ("math.tanh", 1, |x| x[0].tanh()),
];

const SPECIAL: [f64; 7] = [0.0, -0.0, 1.0, -1.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];

struct Case {
    operation: &'static str,
    arguments: Vec<f64>,
    expected: Vec<f64>,
}

impl Float {
    fn cases(&self) -> Vec<Case> {
        let numbers = |text: &str| text.split(' ').map(|word| word.parse().unwrap()).collect();
        let read = |line: &'static str| {
            let (operation, rest) = line.split_once(' ').unwrap();
            let (arguments, expected) = rest.split_once(" = ").unwrap();
            Case { operation, arguments: numbers(arguments), expected: numbers(expected) }
        };
        let fits = |case: &Case| {
            // A wider type's product may overflow midway in this one.
            let overflows =
                case.expected.iter().any(|&part| (self.round)(2.0 * part).is_infinite());
            case.arguments.iter().all(|&x| (self.round)(x) == x)
                && !(case.operation == "complex.mul" && overflows)
        };
        let mut cases: Vec<_> = TABLE.lines().map(read).filter(fits).collect();
        let mut seed = 1;
        for (position, &(operation, count, reference)) in EXACT.iter().chain(&ROUNDED).enumerate() {
            let special = (0..SPECIAL.len().pow(count as u32)).map(|number| {
                let digit = |place| number / SPECIAL.len().pow(place) % SPECIAL.len();
                (0..count as u32).map(|place| SPECIAL[digit(place)]).collect::<Vec<_>>()
            });
            let draws = if self.name != "f64" || position < EXACT.len() { 2000 } else { 0 };
            let drawn = (0..draws).map(|_| (0..count).map(|_| self.draw(&mut seed)).collect());
            cases.extend(special.chain(drawn).map(|arguments| Case {
                operation,
                expected: vec![reference(&arguments)],
                arguments,
            }));
        }
        cases.sort_by_key(|case| case.operation);
        cases
    }

    /// Half are of ordinary size, and the others are spread over the whole range.
    fn draw(&self, seed: &mut u64) -> f64 {
        *seed =
            seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        let range = f64::from(self.digits) - self.smallest_normal.log2();
        let spread = if *seed >> 62 & 1 == 0 { 6.0 } else { range };
        let place = f64::from((*seed >> 28) as i32) / f64::from(i32::MAX);
        (self.round)((place * spread).exp2()) * if *seed >> 63 == 0 { 1.0 } else { -1.0 }
    }

    /// The largest error of any part, in ulp of the largest part.
    fn error(&self, got: &[f64], expected: &[f64]) -> f64 {
        let size = expected.iter().fold(self.smallest_normal, |size, part| size.max(part.abs()));
        let binade = f64::from_bits(size.min(f64::MAX).to_bits() & f64::INFINITY.to_bits());
        let ulp = binade * 0.5f64.powi(self.digits - 1);
        let error = |(&got, &exact): (&f64, &f64)| {
            let rounded = (self.round)(exact);
            if got.is_finite() && rounded.is_finite() && (exact != 0.0 || expected.len() > 1) {
                (got - exact).abs() / ulp
            } else if got.to_bits() == rounded.to_bits() || (got.is_nan() && exact.is_nan()) {
                0.0
            } else {
                f64::INFINITY
            }
        };
        got.iter().zip(expected).map(error).fold(0.0, f64::max)
    }

    fn bound(&self, case: &Case, is_fast: bool) -> f64 {
        let ([real, product, complex], is_relaxed) = (self.bounds, is_fast && self.name == "f32");
        match case.operation {
            name if EXACT.iter().any(|exact| exact.0 == name) => 0.5,
            "math.exp" | "math.log" if is_relaxed => 2.0,
            "math.tanh" if is_relaxed => 7.0,
            "math.erf" if is_relaxed => 8.0,
            "complex.mul" => product,
            "complex.pow" if self.name == "f64" => {
                let [x, y] =
                    [0, 2].map(|i| Complex64::new(case.arguments[i], case.arguments[i + 1]));
                complex * (1.0 + y.norm() * (1.0 + x.ln().norm()))
            }
            name if name.starts_with("complex.") => complex,
            _ => real,
        }
    }
}

/// A function that applies the case's operation to each row of four numbers, and gives rows of two.
fn source(case: &Case, float: &str) -> String {
    let name = case.operation;
    let (narrow, widen) = match float {
        "f64" => ("arith.bitcast", "arith.bitcast"),
        _ => ("arith.truncf", "arith.extf"),
    };
    let list =
        |prefix, count| Vec::from_iter((0..count).map(|i| format!("%{prefix}{i}"))).join(", ");
    let read = |i| {
        format!(
            "%i{i} = arith.constant {i} : index
             %w{i} = tensor.extract %rows[%row, %i{i}] : tensor<?x4xf64>
             %x{i} = {narrow} %w{i} : f64 to {float}\n"
        )
    };
    let complex = format!("complex<{float}>");
    let pairs = format!(
        "%z0 = complex.create %x0, %x1 : {complex}  %z1 = complex.create %x2, %x3 : {complex}"
    );
    let count = case.arguments.len();
    let body = match name {
        "complex.abs" | "complex.angle" => {
            format!("{pairs} %re = {name} %z0 : {complex}  %im = arith.constant 0.0 : {float}")
        }
        _ if name.starts_with("complex.") => format!(
            "{pairs} %z = {name} {} : {complex}
             %re = complex.re %z : {complex}  %im = complex.im %z : {complex}",
            list("z", count / 2)
        ),
        _ => format!(
            "%re = {name} {} : {float}  %im = arith.constant 0.0 : {float}",
            list("x", count)
        ),
    };
    format!(
        r#"func.func @{name}(%rows: tensor<?x4xf64>, %a: !T, %b: !T) -> (!T, !T) {{
             %r:2 = linalg.generic {{indexing_maps = [#each, #each], iterator_types = ["parallel"]}}
                 outs(%a, %b : !T, !T) {{
             ^bb0(%old_re: f64, %old_im: f64):
               %row = linalg.index 0 : index
               {}
               {body}
               %wide_re = {widen} %re : {float} to f64
               %wide_im = {widen} %im : {float} to f64
               linalg.yield %wide_re, %wide_im : f64, f64
             }} -> (!T, !T)
             return %r#0, %r#1 : !T, !T
           }}"#,
        String::from_iter((0..4).map(read))
    )
}

fn evaluate(module: &Module, cases: &[Case]) -> Vec<[f64; 2]> {
    let rows = Array2::from_shape_fn([cases.len(), 4], |(row, column)| {
        cases[row].arguments.get(column).copied().unwrap_or(0.0)
    });
    let (function, blank) =
        (module.function(cases[0].operation).unwrap(), vec![0.0f64; cases.len()]);
    let results = function.call(args![&rows, &blank[..], &blank[..]]).unwrap();
    let [re, im] = [0, 1].map(|part| results[part].view::<f64, ndarray::Ix1>().unwrap());
    re.iter().zip(im).map(|(&re, &im)| [re, im]).collect()
}

fn assert_accurate(float: &Float) {
    let cases = float.cases();
    let groups: Vec<_> = cases.chunk_by(|a, b| a.operation == b.operation).collect();
    assert_eq!(groups.len(), 56, "each operation has cases in {}", float.name);
    let functions: String = groups.iter().map(|group| source(&group[0], float.name)).collect();
    let text = format!("!T = tensor<?xf64> #each = affine_map<(i) -> (i)> {functions}");
    for (compiler, is_fast) in [(Compiler::new(), true), (plain(), false)] {
        let module = try_load(&compiler, &text, &LoadOptions::new()).unwrap();
        for (case, got) in
            groups.iter().flat_map(|group| group.iter().zip(evaluate(&module, group)))
        {
            let Case { operation, arguments, expected } = case;
            let error = float.error(&got, expected);
            assert!(
                error <= float.bound(case, is_fast),
                "{operation}{arguments:?} in {} gave {got:?}, not {expected:?}: {error} ulp",
                float.name
            );
        }
    }
}

#[test]
fn f16_operations_keep_their_bounds() {
    assert_accurate(&FLOATS[0]);
}

#[test]
fn bf16_operations_keep_their_bounds() {
    assert_accurate(&FLOATS[1]);
}

#[test]
fn f32_operations_keep_their_bounds() {
    assert_accurate(&FLOATS[2]);
}

#[test]
fn f64_operations_keep_their_bounds() {
    assert_accurate(&FLOATS[3]);
}
