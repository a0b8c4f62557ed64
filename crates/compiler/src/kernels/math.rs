//! Floating-point liberties: fused multiply-adds, reordered sums, and elementary functions that
//! vectorise. docs/pipelines.md states their errors.
//!
//! The coefficients are minimax fits, for relative error, over the ranges given.

use mlir_memref_ir::{Builder, Op, Predicate, Value};

use crate::analysis::structured::{Generic, touches_sparse};
use crate::marks::{APPROXIMATION, SPARSE_SUM};

/// `(exp(r) - 1 - r) / r²` for `|r| ≤ ln 2 / 2`.
const EXP: [f64; 5] = [0.499_999_94, 0.166_665_21, 0.041_668_39, 0.008_368_736, 0.001_381_455_9];
/// `(log(1 + r) - r) / r²` for `√½ ≤ 1 + r ≤ √2`.
const LOG: [f64; 9] = [
    -0.499_999_88,
    0.333_333_25,
    -0.250_015_85,
    0.200_019_82,
    -0.166_090_65,
    0.141_816_81,
    -0.132_429_69,
    0.129_052_43,
    -0.076_227_81,
];

/// `f(x) / x` as a ratio of polynomials in `x²`, up to where `f` rounds to 1.
struct OddRatio {
    numerator: &'static [f64],
    denominator: &'static [f64],
    limit: f64,
}

const TANH: OddRatio = OddRatio {
    numerator: &[1.0, 0.133_797_2, 0.003_494_036_4, 2.058_351e-5, 1.331_910_8e-8],
    denominator: &[1.0, 0.467_130_33, 0.025_871_081, 0.000_328_309_57, 7.762_035e-7],
    limit: 9.02,
};
const ERF: OddRatio = OddRatio {
    numerator: &[
        std::f64::consts::FRAC_2_SQRT_PI,
        0.190_407,
        0.052_748_796,
        0.003_765_640_3,
        0.000_284_883_43,
        2.050_085_4e-6,
    ],
    denominator: &[1.0, 0.502_076_57, 0.114_109_33, 0.014_969_263, 0.001_162_541_4, 3.809_173_4e-5],
    limit: 3.92,
};

/// ln 2 in two parts. The first is short, so that its product with an exponent is exact.
const LN_2: [f64; 2] = [355.0 / 512.0, std::f64::consts::LN_2 - 355.0 / 512.0];

/// The predicates of `arith.cmpf`, by their numbers.
#[derive(Clone, Copy)]
enum Order {
    Equal = 1,
    Greater = 2,
    Less = 4,
}

pub(crate) fn relax(module: Op) {
    for op in module.descendants().into_iter().filter(|op| op.dialect() == "math") {
        // Elsewhere a scalar call would not be vectorised, and libm's is more accurate.
        let is_vectorised = op.ancestors().any(|outer| outer.is("linalg.generic"))
            || op.operand(0).ty().is_vector();
        let b = Builder::before(op).located(op.location().marked(APPROXIMATION));
        if let Some(replacement) =
            is_vectorised.then(|| Floats { b, like: op.operand(0) }.expand(op)).flatten()
        {
            op.replace_with(&[replacement]);
        }
    }
    for step in module.find(&["arith.addf", "arith.subf"]).into_iter().filter(is_sparse_sum) {
        if let Some(sum) = step.operands().into_iter().find(|&sum| is_running(sum, step)) {
            fuse(sum, step);
        }
    }
}

/// If `accumulator` is the running value of a linalg reduction, lets LLVM split the sum or product
/// that takes it to `next` over vector lanes, and fuse the sum with the product that it adds.
/// Returns whether it may be split.
pub(crate) fn reassociate(accumulator: Value, next: Value) -> bool {
    let step = next.definition().filter(|op| op.operands().contains(&accumulator));
    let Some(step) = step.filter(|_| is_reduction(accumulator.block().parent())) else {
        return false;
    };
    let may_split = matches!(step.name(), "arith.addf" | "arith.mulf");
    if may_split {
        step.allow("reassoc");
    }
    fuse(accumulator, step);
    may_split
}

pub(crate) fn mark_sparse_sums(module: Op) {
    let generics = module.find(&["linalg.generic"]).into_iter();
    for generic in generics.filter(|&op| touches_sparse(op) && is_reduction(op)) {
        // The sparsifier copies the bodies of `sparse_tensor.reduce` and its like, with their locations.
        for op in generic.find(&["arith.addf", "arith.subf"]).into_iter().chain([generic]) {
            op.set_location(op.location().marked(SPARSE_SUM));
        }
    }
}

fn is_reduction(op: Op) -> bool {
    Generic::of(op).is_some_and(|generic| generic.reductions.contains(&true))
}

fn is_sparse_sum(op: &Op) -> bool {
    op.location().has_mark(SPARSE_SUM)
}

/// Whether the sparsifier's loops carry `sum`, or keep it in the place where `step` is stored.
fn is_running(sum: Value, step: Op) -> bool {
    let Some(load) = sum.definition() else {
        let owner = sum.block().parent();
        return owner.dialect() == "scf" && is_sparse_sum(&owner);
    };
    let stores_back = |(user, _): &(Op, usize)| {
        user.is("memref.store") && user.operands()[1..] == load.operands()
    };
    load.is("memref.load") && step.result().uses().iter().any(stores_back)
}

/// LLVM fuses a multiply with an add only if both allow it, so flags in pairs reach no further.
fn fuse(sum: Value, step: Op) {
    let term = match (step.name(), &step.operands()[..]) {
        ("arith.addf" | "arith.subf", &[first, term]) if first == sum => term,
        ("arith.addf", &[term, _]) => term,
        _ => return,
    };
    // Any other use would see the product rounded, and the sum would not.
    let is_free =
        |product: &Op| term.uses().len() == 1 && !product.location().has_mark(APPROXIMATION);
    if let Some(product) = term.defined_by("arith.mulf").filter(is_free) {
        product.allow("contract");
        step.allow("contract");
    }
}

/// Arithmetic on values of the type of `like`, a float or a vector of them.
#[derive(Clone, Copy)]
struct Floats {
    b: Builder,
    like: Value,
}

impl Floats {
    fn expand(self, op: Op) -> Option<Value> {
        let (x, is_f32) = (self.like, self.like.ty().element() == self.b.context.ty("f32"));
        Some(match op.name() {
            "math.exp" if is_f32 => self.exp(x),
            "math.log" if is_f32 => self.log(x),
            "math.tanh" if is_f32 => self.odd_ratio(x, &TANH),
            "math.erf" if is_f32 => self.odd_ratio(x, &ERF),
            "math.fpowi" | "math.powf" => {
                let exponent = op.operand(1).constant()?;
                let exponent =
                    exponent.float().or(exponent.integer().map(|integer| integer as f64))?;
                let factors = [1.0, 2.0, 3.0, 4.0].iter().position(|&small| small == exponent)?;
                (0..factors).fold(x, |power, _| self.mul(power, x))
            }
            _ => return None,
        })
    }

    fn number(self, value: f64) -> Value {
        self.b.float(value, self.like.ty())
    }

    fn bits(self, value: i64) -> Value {
        self.b.integer(value, self.like.ty().with_element(self.b.context.integer(32)))
    }

    fn to_bits(self, x: Value) -> Value {
        self.b.cast("arith.bitcast", x, self.bits(0).ty())
    }

    fn with_bits(self, bits: Value) -> Value {
        self.b.cast("arith.bitcast", bits, self.like.ty())
    }

    fn add(self, a: Value, b: Value) -> Value {
        self.b.apply("arith.addf", &[a, b])
    }

    fn mul(self, a: Value, b: Value) -> Value {
        self.b.apply("arith.mulf", &[a, b])
    }

    /// `a b + c`, which LLVM may fuse. No other operation of an approximation allows that.
    fn mul_add(self, a: Value, b: Value, c: Value) -> Value {
        let product = self.mul(a, b);
        let sum = self.add(product, c);
        [product, sum]
            .into_iter()
            .filter_map(Value::definition)
            .for_each(|op| op.allow("contract"));
        sum
    }

    /// False for NaN, so a `select` that keeps `x` otherwise lets NaN through.
    fn is(self, x: Value, order: Order, limit: f64) -> Value {
        let (b, predicate) = (self.b, self.b.context.integer(64).integer_attr(order as i64));
        b.op("arith.cmpf", &[x, self.number(limit)])
            .attr("predicate", predicate)
            .value(x.ty().with_element(b.context.integer(1)))
    }

    fn clamp(self, x: Value, low: f64, high: f64) -> Value {
        let x = self.b.select(self.is(x, Order::Less, low), self.number(low), x);
        self.b.select(self.is(x, Order::Greater, high), self.number(high), x)
    }

    fn polynomial(self, x: Value, coefficients: &[f64]) -> Value {
        let terms = coefficients.iter().rev().map(|&coefficient| self.number(coefficient));
        terms.reduce(|sum, term| self.mul_add(sum, x, term)).expect("there are coefficients")
    }

    /// `exp(x) = 2ⁿ exp(r)`, where `x = n ln 2 + r`.
    fn exp(self, x: Value) -> Value {
        // Adding this rounds to an integer, and leaves it in the low bits.
        const ROUNDER: f32 = 12_582_912.0;
        let (b, x) = (self.b, self.clamp(x, -104.0, 89.0));
        let shifted =
            self.mul_add(x, self.number(std::f64::consts::LOG2_E), self.number(ROUNDER.into()));
        let n = self.add(shifted, self.number((-ROUNDER).into()));
        let r = LN_2.iter().fold(x, |rest, part| self.mul_add(n, self.number(-part), rest));
        let reduced =
            self.add(self.mul_add(self.mul(r, r), self.polynomial(r, &EXP), r), self.number(1.0));

        // Two factors, each a normal float, reach both the subnormals and infinity.
        let biased = b.apply(
            "arith.subi",
            &[self.to_bits(shifted), self.bits(i64::from(ROUNDER.to_bits()) - 2 * 127)],
        );
        let half = b.apply("arith.shrui", &[biased, self.bits(1)]);
        let power = |biased| self.with_bits(b.apply("arith.shli", &[biased, self.bits(23)]));
        self.mul(self.mul(reduced, power(half)), power(b.apply("arith.subi", &[biased, half])))
    }

    /// `log(x) = n ln 2 + log(1 + r)`, where `x = 2ⁿ (1 + r)`.
    fn log(self, x: Value) -> Value {
        let b = self.b;
        let is_subnormal = self.is(x, Order::Less, f32::MIN_POSITIVE.into());
        let bits =
            self.to_bits(b.select(is_subnormal, self.mul(x, self.number(f64::from(1 << 23))), x));
        let from_root_half = b.apply(
            "arith.subi",
            &[bits, self.bits(std::f32::consts::FRAC_1_SQRT_2.to_bits().into())],
        );
        let exponent = b.apply("arith.shrsi", &[from_root_half, self.bits(23)]);
        let mantissa = self.with_bits(
            b.apply("arith.subi", &[bits, b.apply("arith.shli", &[exponent, self.bits(23)])]),
        );
        let n = self.add(
            b.cast("arith.sitofp", exponent, x.ty()),
            b.select(is_subnormal, self.number(-23.0), self.number(0.0)),
        );
        let r = self.add(mantissa, self.number(-1.0));
        let small = self.mul_add(
            self.mul(r, r),
            self.polynomial(r, &LOG),
            self.mul(n, self.number(LN_2[1])),
        );
        let finite = self.mul_add(n, self.number(LN_2[0]), self.add(small, r));

        let is_positive_finite = b.compare(
            b.apply("arith.subi", &[self.to_bits(x), self.bits(1)]),
            Predicate::Ult,
            self.bits(f32::MAX.to_bits().into()),
        );
        let special = b.select(self.is(x, Order::Less, 0.0), self.number(f64::NAN), x);
        b.select(
            is_positive_finite,
            finite,
            b.select(self.is(x, Order::Equal, 0.0), self.number(f64::NEG_INFINITY), special),
        )
    }

    fn odd_ratio(self, x: Value, ratio: &OddRatio) -> Value {
        let b = self.b;
        let square = self.mul(x, x);
        let quotient = b.apply(
            "arith.divf",
            &[self.polynomial(square, ratio.numerator), self.polynomial(square, ratio.denominator)],
        );
        // Past the limit, clamping `x` itself gives exactly ±1, whatever the polynomials did.
        self.clamp(
            b.select(
                self.is(square, Order::Less, ratio.limit * ratio.limit),
                self.mul(x, quotient),
                x,
            ),
            -1.0,
            1.0,
        )
    }
}
