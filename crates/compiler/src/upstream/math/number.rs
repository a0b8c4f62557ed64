//! Floats and complex numbers of the IR, with operators, so that formulas read as formulas.

use std::ops::{Add, Div, Mul, Sub};

use mlir_memref_ir::{Builder, Order, Ty, Value};

/// A float, or a vector or tensor of them, and the place where operations on it go.
#[derive(Clone, Copy)]
pub(crate) struct Real {
    pub b: Builder,
    pub value: Value,
}

/// What can stand beside a [`Real`] in an operation.
pub(crate) trait Term {
    fn beside(self, other: Real) -> Value;
}

impl Term for Real {
    fn beside(self, _: Real) -> Value {
        self.value
    }
}

impl Term for f64 {
    fn beside(self, other: Real) -> Value {
        other.b.float(self, other.value.ty())
    }
}

impl Real {
    pub fn with(self, value: Value) -> Self {
        Self { value, ..self }
    }

    pub fn constant(self, value: f64) -> Self {
        self.with(value.beside(self))
    }

    pub fn width(self) -> u32 {
        self.value.ty().element().float_bits().expect("it is a float")
    }

    /// The type of this shape with other elements.
    pub fn shaped(self, element: Ty) -> Ty {
        let ty = self.value.ty();
        if ty.is_tensor() { ty.tensor_with(element) } else { ty.with_element(element) }
    }

    pub fn unary(self, name: &str) -> Self {
        self.with(self.b.apply(name, &[self.value]))
    }

    pub fn binary(self, name: &str, other: impl Term) -> Self {
        self.with(self.b.apply(name, &[self.value, other.beside(self)]))
    }

    pub fn abs(self) -> Self {
        self.unary("math.absf")
    }

    pub fn is(self, order: Order, other: impl Term) -> Value {
        self.b.compare_floats(self.value, order, other.beside(self))
    }

    pub fn unless(self, condition: Value, other: impl Term) -> Self {
        self.with(self.b.select(condition, other.beside(self), self.value))
    }

    /// Widens or rounds each element to `element`.
    pub fn to(self, element: Ty) -> Self {
        let is_wider = element.float_bits() > Some(self.width());
        let name = if is_wider { "arith.extf" } else { "arith.truncf" };
        self.with(self.b.cast(name, self.value, self.shaped(element)))
    }

    /// The same number with at least `bits` bits, which is 32 or 64.
    pub fn at_least(self, bits: u32) -> Self {
        if self.width() < bits { self.to(self.b.context.ty(&format!("f{bits}"))) } else { self }
    }
}

macro_rules! operator {
    ($trait:ident, $method:ident, $name:literal) => {
        impl<T: Term> $trait<T> for Real {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.binary($name, other)
            }
        }
    };
}

operator!(Add, add, "arith.addf");
operator!(Sub, sub, "arith.subf");
operator!(Mul, mul, "arith.mulf");
operator!(Div, div, "arith.divf");

#[derive(Clone, Copy)]
pub(super) struct Complex {
    pub re: Real,
    pub im: Real,
}

impl Complex {
    pub fn of(b: Builder, value: Value) -> Self {
        let ty = value.ty().complex_part().expect("it is complex");
        let part = |name| Real { b, value: b.op(name, &[value]).value(ty) };
        Self { re: part("complex.re"), im: part("complex.im") }
    }

    pub fn value(self) -> Value {
        let (b, part) = (self.re.b, self.re.value.ty());
        let ty = b.context.ty(&format!("complex<{part}>"));
        b.op("complex.create", &[self.re.value, self.im.value]).value(ty)
    }

    pub fn map(self, change: impl Fn(Real) -> Real) -> Self {
        Self { re: change(self.re), im: change(self.im) }
    }

    /// One of upstream's own operations.
    pub fn binary(self, name: &str, other: Self) -> Self {
        Self::of(self.re.b, self.re.b.apply(name, &[self.value(), other.value()]))
    }

    pub fn constant(self, re: f64, im: f64) -> Self {
        Self { re: self.re.constant(re), im: self.re.constant(im) }
    }

    pub fn equals(self, re: f64) -> Value {
        self.re.b.and(self.re.is(Order::Equal, re), self.im.is(Order::Equal, 0.0))
    }

    pub fn unless(self, condition: Value, other: Self) -> Self {
        Self { re: self.re.unless(condition, other.re), im: self.im.unless(condition, other.im) }
    }

    /// Computes only one of two functions of this number.
    pub fn branch(
        self,
        condition: Value,
        then: impl FnOnce(Self) -> Self,
        otherwise: impl FnOnce(Self) -> Self,
    ) -> Self {
        let inside = |b| self.map(|part| Real { b, ..part });
        let parts = |z: Self| vec![z.re.value, z.im.value];
        let choice = self.re.b.choose(
            condition,
            &[self.re.value.ty(); 2],
            |b| parts(then(inside(b))),
            |b| parts(otherwise(inside(b))),
        );
        Self { re: self.re.with(choice.result()), im: self.re.with(choice.results()[1]) }
    }

    /// The larger of the two parts' magnitudes.
    pub fn size(self) -> Real {
        self.re.abs().binary("arith.maxnumf", self.im.abs())
    }

    pub fn angle(self) -> Real {
        self.im.binary("math.atan2", self.re)
    }
}
