//! Comparing values within a tolerance.
#![forbid(unsafe_code)]

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use half::{bf16, f16};
use ndarray::{ArrayRef, Dimension, IxDyn};
use num_complex::{Complex32, Complex64};

use crate::call::Value;
use crate::element::{Element, ElementType, Scalar, with_element};
use crate::error::{Result, bail};
use crate::signature::Type;
use crate::sparse::Sparse;

/// How far a value may be from the one expected: `atol + rtol * |expected|`, plus so many units in
/// the last place.
///
/// Once any of the three is given, the others are 0. Until then, `rtol` and `atol` are 1e-10 for
/// `f64`, 1e-5 for `f32`, 4e-3 for `f16` and 3e-2 for `bf16`. Integers are allowed only `atol`, and by
/// default must be equal. A NaN matches any NaN, and an infinity only itself.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[must_use]
pub struct Tolerance(Option<Limits>);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Limits {
    rtol: f64,
    atol: f64,
    ulps: u32,
}

impl Tolerance {
    /// The tolerance that suits the elements' type.
    pub fn new() -> Self {
        Self(None)
    }

    /// Allows this fraction of the expected value.
    pub fn rtol(self, rtol: f64) -> Self {
        Self(Some(Limits { rtol, ..self.0.unwrap_or_default() }))
    }

    /// Allows this difference.
    pub fn atol(self, atol: f64) -> Self {
        Self(Some(Limits { atol, ..self.0.unwrap_or_default() }))
    }

    /// Allows this many times the gap between neighbouring floats, at the expected value and in the
    /// actual value's type.
    pub fn ulps(self, ulps: u32) -> Self {
        Self(Some(Limits { ulps, ..self.0.unwrap_or_default() }))
    }
}

/// Panics unless two values are [close](crate::testing::compare_values).
///
/// Each is a [result](crate::Value), a scalar, an array, a slice or a [sparse tensor](crate::Sparse).
/// Any of `rtol`, `atol` and `ulps` may follow, as the [tolerance](crate::testing::Tolerance).
///
/// ```should_panic
/// // 1 of 2 elements differ by more than rtol 0.001. The worst is at [1]: got 2.5, expected 2.0
/// mlir_memref::assert_close!([1.0, 2.5], [1.0, 2.0], rtol = 1e-3);
/// ```
#[macro_export]
macro_rules! assert_close {
    ($actual:expr, $expected:expr $(, $limit:ident = $value:expr)* $(,)?) => {{
        use $crate::testing::Compared as _;
        let tolerance = $crate::testing::Tolerance::new()$(.$limit($value))*;
        let (actual, expected) = ($actual.to_compared(), $expected.to_compared());
        if let ::core::result::Result::Err(difference) =
            $crate::testing::compare_values(&actual, &expected, tolerance)
        {
            let names = [::core::stringify!($actual), ::core::stringify!($expected)];
            ::core::panic!("`{}` is not close to `{}`: {}", names[0], names[1], difference);
        }
    }};
}

#[allow(missing_docs, reason = "only the macro uses it")]
pub trait Compared {
    fn to_compared(&self) -> Value;
}

impl Compared for Value {
    fn to_compared(&self) -> Value {
        self.clone()
    }
}

impl<T: Element> Compared for T {
    fn to_compared(&self) -> Value {
        (*self).into()
    }
}

impl<T: Element> Compared for [T] {
    fn to_compared(&self) -> Value {
        ndarray::arr1(self).into()
    }
}

impl<T: Element, D: Dimension> Compared for ArrayRef<T, D> {
    fn to_compared(&self) -> Value {
        self.to_owned().into()
    }
}

impl<T: Element> Compared for Sparse<'_, T> {
    fn to_compared(&self) -> Value {
        self.clone().into_owned().into()
    }
}

/// Checks that two values have one shape, and elements that are within a tolerance of each other.
///
/// They are compared as numbers, so their element types and their storage may differ.
///
/// # Errors
///
/// Gives [`Mismatch`](crate::ErrorKind::Mismatch), with how many elements differ, and the worst of
/// them with its index.
pub fn compare_values(actual: &Value, expected: &Value, tolerance: Tolerance) -> Result<()> {
    let (narrow, wide) = (actual.ty().element(), [actual, expected].map(Value::widened));
    let (actual, expected) =
        (wide[0].as_ref().unwrap_or(actual), wide[1].as_ref().unwrap_or(expected));
    let (ours, theirs) = (actual.ty(), expected.ty());
    if ours.shape() != theirs.shape() {
        bail!(Mismatch, "the shapes differ: got {ours}, expected {theirs}");
    }
    let shape: Vec<_> = ours.shape().into_iter().flatten().flatten().copied().collect();
    // A signless integer takes the sign of what it is compared with.
    let elements = match (ours.element(), theirs.element()) {
        (own, other) if own.is_compatible_with(other) => {
            [if own.is_signless() { other } else { own }; 2]
        }
        (own, other) => [own, other],
    };
    let mut tally = Tally::new(elements[0], tolerance);
    tally.spacing = float8_spacing(narrow).unwrap_or(tally.spacing);
    if let (Type::Sparse(_), Type::Sparse(_)) = (&ours, &theirs) {
        let mut pairs = BTreeMap::<_, [Number; 2]>::new();
        for (side, value) in [actual, expected].into_iter().enumerate() {
            with_element!(elements[side], T => {
                for (index, element) in summed_entries(&value.sparse::<T>()?) {
                    pairs.entry(index).or_default()[side] = Number::of(element);
                }
            });
        }
        pairs.into_iter().for_each(|(index, pair)| tally.add(pair, || index));
    } else {
        let pairs = numbers(actual, elements[0])?.zip(numbers(expected, elements[1])?);
        for (position, pair) in pairs.enumerate() {
            tally.add(pair.into(), || index_at(position, &shape));
        }
    }
    tally.verdict()
}

/// As [`Tally::spacing`], if this is a float of 8 bits.
fn float8_spacing(element: ElementType) -> Option<(f64, f64)> {
    let gap = element.float8_from_bits(element.float8_to_bits(1.0)? + 1)? - 1.0;
    // The bits of each power of two are that many steps above those of the one before.
    let smallest = element.float8_from_bits(gap.recip() as u8)?;
    Some((gap.into(), smallest.into()))
}

/// A format that is not unique may store one place several times.
fn summed_entries<T: Element>(tensor: &Sparse<'_, T>) -> BTreeMap<Vec<usize>, T> {
    let mut sums = BTreeMap::new();
    for (index, element) in tensor.entries() {
        let entry = sums.entry(index.slice().to_vec());
        entry.and_modify(|sum: &mut T| *sum = sum.plus(element)).or_insert(element);
    }
    sums
}

/// In row-major order.
fn numbers(value: &Value, element: ElementType) -> Result<Box<dyn Iterator<Item = Number> + '_>> {
    with_element!(element, T => Ok(match value.ty() {
        Type::Scalar(_) => Box::new([Number::of(value.scalar::<T>()?)].into_iter()),
        Type::Sparse(_) => Box::new(value.sparse::<T>()?.to_dense()?.into_iter().map(Number::of)),
        _ => Box::new(value.view::<T, IxDyn>()?.into_iter().copied().map(Number::of)),
    }))
}

fn index_at(mut position: usize, shape: &[usize]) -> Vec<usize> {
    let mut index = shape.to_vec();
    for size in index.iter_mut().rev() {
        (*size, position) = (position % *size, position / *size);
    }
    index
}

/// An element of any type, exactly.
#[derive(Clone, Copy)]
enum Number {
    Integer(i128),
    /// An integer above all of those.
    Large(u128),
    Single(Complex32),
    Double(Complex64),
}

impl Default for Number {
    fn default() -> Self {
        Self::Integer(0)
    }
}

impl Number {
    fn of<T: Element>(element: T) -> Self {
        let [re, im] = element.to_words();
        match T::TYPE {
            ElementType::F16 => Self::Single(f16::from_bits(re as u16).to_f32().into()),
            ElementType::Bf16 => Self::Single(bf16::from_bits(re as u16).to_f32().into()),
            ElementType::F32 | ElementType::ComplexF32 => {
                Self::Single(Complex32::new(f32::from_bits(re as u32), f32::from_bits(im as u32)))
            }
            ElementType::F64 | ElementType::ComplexF64 => {
                Self::Double(Complex64::new(f64::from_bits(re), f64::from_bits(im)))
            }
            ElementType::Ui128 if im >> 63 == 1 => {
                Self::Large(u128::from(im) << 64 | u128::from(re))
            }
            _ => Self::Integer(Scalar::new(element).to_integer()),
        }
    }

    fn widened(self) -> Complex64 {
        match self {
            Self::Integer(integer) => (integer as f64).into(),
            Self::Large(integer) => (integer as f64).into(),
            Self::Single(z) => Complex64::new(z.re.into(), z.im.into()),
            Self::Double(z) => z,
        }
    }

    /// It is infinite if only one of them is a NaN.
    fn distance(self, other: Self) -> f64 {
        match (self, other) {
            (Self::Integer(a), Self::Integer(b)) => return a.abs_diff(b) as f64,
            (Self::Large(a), Self::Large(b)) => return a.abs_diff(b) as f64,
            (Self::Large(a), Self::Integer(b)) | (Self::Integer(b), Self::Large(a)) => {
                return a.saturating_sub_signed(b) as f64;
            }
            _ => {}
        }
        let apart = |a: f64, b: f64| match a - b {
            _ if a == b || (a.is_nan() && b.is_nan()) => 0.0,
            difference if difference.is_nan() => f64::INFINITY,
            difference => difference,
        };
        let (a, b) = (self.widened(), other.widened());
        apart(a.re, b.re).hypot(apart(a.im, b.im))
    }
}

impl Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(integer) => write!(f, "{integer}"),
            Self::Large(integer) => write!(f, "{integer}"),
            Self::Single(z) if z.im == 0.0 => write!(f, "{:?}", z.re),
            Self::Double(z) if z.im == 0.0 => write!(f, "{:?}", z.re),
            Self::Single(z) => write!(f, "{:?}{:+?}i", z.re, z.im),
            Self::Double(z) => write!(f, "{:?}{:+?}i", z.re, z.im),
        }
    }
}

struct Tally {
    limits: Limits,
    /// The gap between floats at 1, and the smallest normal float.
    spacing: (f64, f64),
    count: usize,
    misses: usize,
    /// By how much it misses, its index, and both elements.
    worst: Option<(f64, Vec<usize>, [Number; 2])>,
}

impl Tally {
    fn new(element: ElementType, tolerance: Tolerance) -> Self {
        use ElementType::{Bf16, ComplexF32, ComplexF64, F16, F32, F64};
        let (usual, spacing) = match element {
            F16 => (4e-3, (f16::EPSILON.into(), f16::MIN_POSITIVE.into())),
            Bf16 => (3e-2, (bf16::EPSILON.into(), bf16::MIN_POSITIVE.into())),
            F32 | ComplexF32 => (1e-5, (f32::EPSILON.into(), f32::MIN_POSITIVE.into())),
            F64 | ComplexF64 => (1e-10, (f64::EPSILON, f64::MIN_POSITIVE)),
            _ => (0.0, (0.0, 0.0)),
        };
        let limits = match tolerance.0 {
            None => Limits { rtol: usual, atol: usual, ulps: 0 },
            Some(Limits { atol, .. }) if usual == 0.0 => Limits { atol, ..Limits::default() },
            Some(given) => given,
        };
        Self { limits, spacing, count: 0, misses: 0, worst: None }
    }

    fn allowance(&self, expected: Number) -> f64 {
        let (Limits { rtol, atol, ulps }, (gap, smallest)) = (self.limits, self.spacing);
        let size = Some(expected.widened().norm()).filter(|size| size.is_finite()).unwrap_or(0.0);
        let power_of_two = f64::from_bits(size.max(smallest).to_bits() & f64::INFINITY.to_bits());
        // An infinite distance is never allowed.
        (atol + rtol * size + f64::from(ulps) * gap * power_of_two).clamp(0.0, f64::MAX)
    }

    fn add(&mut self, pair: [Number; 2], index: impl FnOnce() -> Vec<usize>) {
        self.count += 1;
        let distance = pair[0].distance(pair[1]);
        if distance == 0.0 || distance <= self.allowance(pair[1]) {
            return;
        }
        self.misses += 1;
        let excess = distance - self.allowance(pair[1]);
        if self.worst.as_ref().is_none_or(|worst| excess > worst.0) {
            self.worst = Some((excess, index(), pair));
        }
    }

    fn verdict(self) -> Result<()> {
        let Some((_, index, [actual, expected])) = self.worst else { return Ok(()) };
        let Limits { rtol, atol, ulps } = self.limits;
        let limits = [("rtol", rtol), ("atol", atol)].into_iter().filter(|limit| limit.1 != 0.0);
        let mut given: Vec<_> = limits.map(|(name, limit)| format!("{name} {limit:?}")).collect();
        given.extend((ulps > 0).then(|| format!("ulps {ulps}")));
        // The shortest digits of an `f32` may be those of an `f64` that differs from it.
        let [actual, expected] = match (actual, expected) {
            (Number::Single(_), Number::Double(_)) | (Number::Double(_), Number::Single(_)) => {
                [actual, expected].map(|number| Number::Double(number.widened()))
            }
            _ => [actual, expected],
        };
        bail!(
            Mismatch,
            "{} of {} elements differ{}{}. The worst is at {index:?}: got {actual}, expected {expected}",
            self.misses,
            self.count,
            if given.is_empty() { "" } else { " by more than " },
            given.join(" and ")
        )
    }
}
