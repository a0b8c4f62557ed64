//! Arithmetic on sizes and indices that cannot wrap unnoticed.

use std::ops::{Add, Mul, Sub};

use mlir_memref_ir::{Builder, Expr, Operator, Predicate, Value};

const LOWEST: i128 = i64::MIN as i128;
const HIGHEST: i128 = i64::MAX as i128;

/// A signed index in generated code, with the condition that no step towards it overflowed.
///
/// A step that the known bounds show to be safe costs no test, so constants cost nothing.
#[derive(Clone, Copy)]
pub(crate) struct Size {
    b: Builder,
    value: Value,
    /// Absent if it is known to hold.
    is_exact: Option<Value>,
    /// The least and the most that it can be, if it is exact.
    bounds: (i128, i128),
}

impl Size {
    /// Any index. Arithmetic on it is built with `b`.
    pub fn new(b: Builder, value: Value) -> Self {
        let is_dim =
            value.definition().is_some_and(|op| op.is("tensor.dim") || op.is("memref.dim"));
        let bounds = match value.integer() {
            Some(known) => (known.into(), known.into()),
            None if is_dim => (0, HIGHEST),
            None => loop_bounds(value).unwrap_or((LOWEST, HIGHEST)),
        };
        Self { b, value, is_exact: None, bounds }
    }

    /// An array's size, or a number that has been checked not to be negative.
    pub fn length(b: Builder, value: Value) -> Self {
        let size = Self::new(b, value);
        Self { bounds: (size.bounds.0.max(0).min(size.bounds.1), size.bounds.1), ..size }
    }

    pub fn constant(b: Builder, value: i64) -> Self {
        Self::new(b, b.index(value))
    }

    pub fn product(b: Builder, lengths: &[Value]) -> Self {
        let factors = lengths.iter().map(|&length| Self::length(b, length));
        factors.reduce(Mul::mul).unwrap_or_else(|| Self::constant(b, 1))
    }

    pub fn evaluate(b: Builder, expr: &Expr, inputs: &[Value]) -> Self {
        match expr {
            Expr::Input(input) => Self::new(b, inputs[*input]),
            Expr::Constant(value) => Self::constant(b, *value),
            Expr::Binary(operator, left, right) => {
                Self::evaluate(b, left, inputs).apply(*operator, Self::evaluate(b, right, inputs))
            }
        }
    }

    /// The number, and the condition without which it means nothing.
    pub fn split(self) -> (Value, Value) {
        (self.value, self.is_exact.unwrap_or_else(|| self.b.boolean(true)))
    }

    pub fn may_be_negative(self) -> bool {
        self.bounds.0 < 0
    }

    /// An operator of affine maps. Only a positive divisor gives an exact result.
    pub fn apply(self, operator: Operator, other: Self) -> Self {
        let b = self.b;
        let bounds = match operator {
            Operator::Add => return self + other,
            Operator::Mul => return self * other,
            Operator::Mod => (0, (other.bounds.1 - 1).max(0)),
            _ => (self.bounds.0.min(0), self.bounds.1.max(0)),
        };
        let (divisor, is_positive) = match other.bounds.0 > 0 && other.is_exact.is_none() {
            true => (other.value, None),
            false => (
                b.max(other.value, b.index(1)),
                Some(b.compare(b.index(0), Predicate::Slt, other.value)),
            ),
        };
        let result = self.step(other, b.affine(operator, self.value, divisor), bounds);
        is_positive.map_or(result, |holds| result.provided(holds))
    }

    pub fn min(self, other: Self) -> Self {
        let bounds = (self.bounds.0.min(other.bounds.0), self.bounds.1.min(other.bounds.1));
        self.step(other, self.b.min(self.value, other.value), bounds)
    }

    pub fn max(self, other: Self) -> Self {
        let bounds = (self.bounds.0.max(other.bounds.0), self.bounds.1.max(other.bounds.1));
        self.step(other, self.b.max(self.value, other.value), bounds)
    }

    /// `if_equal` if this equals `other`, and else `otherwise`.
    pub fn choose(self, other: Self, if_equal: Self, otherwise: Self) -> Self {
        let is_equal = self.b.compare(self.value, Predicate::Eq, other.value);
        let value = self.b.select(is_equal, if_equal.value, otherwise.value);
        let (one, two) = (if_equal.bounds, otherwise.bounds);
        let chosen = if_equal.step(otherwise, value, (one.0.min(two.0), one.1.max(two.1)));
        [self.is_exact, other.is_exact].into_iter().flatten().fold(chosen, Self::provided)
    }

    /// The same, exact only if it fits in a signed integer of this width.
    pub fn fitting(self, bits: u32) -> Self {
        self.provided(self.is_within(-(1 << (bits - 1)), (1 << (bits - 1)) - 1))
    }

    pub fn provided(self, holds: Value) -> Self {
        Self { is_exact: Some(self.is_exact.map_or(holds, |own| self.b.and(own, holds))), ..self }
    }

    /// A number made from this and `other`, which is exact if they are.
    fn step(self, other: Self, value: Value, bounds: (i128, i128)) -> Self {
        let bounds = match value.integer() {
            Some(known) => (known.into(), known.into()),
            None => (bounds.0.clamp(LOWEST, HIGHEST), bounds.1.clamp(LOWEST, HIGHEST)),
        };
        other.is_exact.into_iter().fold(Self { value, bounds, ..self }, Self::provided)
    }

    /// The same, where the true result lies within `bounds`, and fits if `fits` holds.
    fn guarded_step(
        self,
        other: Self,
        value: Value,
        bounds: (i128, i128),
        fits: impl FnOnce() -> Value,
    ) -> Self {
        let result = self.step(other, value, bounds);
        if LOWEST <= bounds.0 && bounds.1 <= HIGHEST { result } else { result.provided(fits()) }
    }

    fn known(self) -> Option<i128> {
        self.value.integer().map(i128::from)
    }

    /// Whether it lies in a range that has zero in it. LLVM can move such a test out of a loop.
    fn is_within(self, least: i128, most: i128) -> Value {
        let b = self.b;
        let above = (self.bounds.0 < least)
            .then(|| b.compare(b.index(least as i64), Predicate::Sle, self.value));
        let below = (most < self.bounds.1)
            .then(|| b.compare(self.value, Predicate::Sle, b.index(most as i64)));
        above.into_iter().chain(below).fold(b.boolean(true), |all, one| b.and(all, one))
    }

    /// Whether going from `before` to `after` is a fall exactly when this is negative.
    fn has_sign_of_change(self, before: Value, after: Value) -> Value {
        let b = self.b;
        if !self.may_be_negative() {
            return b.compare(before, Predicate::Sle, after);
        }
        let is_negative = b.compare(self.value, Predicate::Slt, b.index(0));
        b.compare(b.compare(after, Predicate::Slt, before), Predicate::Eq, is_negative)
    }
}

/// The range of the variable of an `affine.for` whose bounds are constant.
fn loop_bounds(value: Value) -> Option<(i128, i128)> {
    let is_variable = value.definition().is_none() && value.position() == 0;
    let owner = is_variable.then(|| value.block().parent()).filter(|op| op.is("affine.for"))?;
    let bound = |name| match owner.attr(name)?.map().results[..] {
        [Expr::Constant(bound)] => Some(i128::from(bound)),
        _ => None,
    };
    let least = bound("lowerBoundMap").unwrap_or(LOWEST);
    Some((least, (bound("upperBoundMap").unwrap_or(HIGHEST) - 1).max(least)))
}

impl Add for Size {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let sum = self.b.add(self.value, other.value);
        let bounds = (self.bounds.0 + other.bounds.0, self.bounds.1 + other.bounds.1);
        self.guarded_step(other, sum, bounds, || match (self.known(), other.known()) {
            (_, Some(term)) => self.is_within(LOWEST - term, HIGHEST - term),
            (Some(term), _) => other.is_within(LOWEST - term, HIGHEST - term),
            _ => other.has_sign_of_change(self.value, sum),
        })
    }
}

impl Sub for Size {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        let difference = self.b.sub(self.value, other.value);
        let bounds = (self.bounds.0 - other.bounds.1, self.bounds.1 - other.bounds.0);
        self.guarded_step(other, difference, bounds, || match other.known() {
            Some(term) => self.is_within(LOWEST + term, HIGHEST + term),
            None => other.has_sign_of_change(difference, self.value),
        })
    }
}

impl Mul for Size {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let (b, (p, q), (r, s)) = (self.b, self.bounds, other.bounds);
        let corners = [p * r, p * s, q * r, q * s];
        let bounds = corners.into_iter().fold((i128::MAX, i128::MIN), |(least, most), corner| {
            (least.min(corner), most.max(corner))
        });
        let allows = |size: Self, factor: i128| {
            let (one, two) = (LOWEST / factor, HIGHEST / factor);
            size.is_within(one.min(two), one.max(two))
        };
        let fits = || match (self.known(), other.known()) {
            (_, Some(factor)) => allows(self, factor),
            (Some(factor), _) => allows(other, factor),
            _ => {
                let word = b.context.integer(64);
                let factors =
                    [self, other].map(|size| b.cast("arith.index_cast", size.value, word));
                let halves =
                    b.op("arith.mulsi_extended", &factors).results(&[word; 2]).build().results();
                let sign = b.apply("arith.shrsi", &[halves[0], b.integer(63, word)]);
                b.compare(halves[1], Predicate::Eq, sign)
            }
        };
        self.guarded_step(other, b.mul(self.value, other.value), bounds, fits)
    }
}

macro_rules! with_constants {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator<i64> for Size {
            type Output = Self;

            fn $method(self, other: i64) -> Self {
                self.$method(Self::constant(self.b, other))
            }
        }
    )*};
}

with_constants!(Add add, Sub sub, Mul mul);
