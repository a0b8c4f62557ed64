//! Shorthands for the arithmetic that we create.
//!
//! Index arithmetic on constants is folded at once, so static shapes cost no code.
#![forbid(unsafe_code)]

use crate::ty::DYNAMIC;
use crate::{Attr, Builder, Expr, Map, Op, Operator, Ty, Value};

/// The predicates of `arith.cmpi`, by their numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Predicate {
    Eq = 0,
    Ne = 1,
    Slt = 2,
    Sle = 3,
    Ult = 6,
    Ule = 7,
}

/// The predicates of `arith.cmpf`, by their numbers. Only the last two hold for NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Equal = 1,
    Greater = 2,
    AtLeast = 3,
    Less = 4,
    Different = 6,
    Unequal = 13,
    Unordered = 14,
}

/// The rounding modes of `arith.truncf`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    NearestEven,
    Downward,
    Upward,
    TowardZero,
    NearestAway,
}

impl Op {
    pub fn rounding(self) -> Option<Rounding> {
        use Rounding::*;
        let number = self.attr("roundingmode")?.integer()? as usize;
        [NearestEven, Downward, Upward, TowardZero, NearestAway].get(number).copied()
    }
}

impl Builder {
    pub fn constant(self, value: Attr, ty: Ty) -> Value {
        self.op("arith.constant", &[]).attr("value", value).value(ty)
    }

    pub fn integer(self, value: i64, ty: Ty) -> Value {
        self.constant(ty.integer_attr(value), ty)
    }

    pub fn index(self, value: i64) -> Value {
        self.integer(value, self.context.index())
    }

    pub fn boolean(self, value: bool) -> Value {
        self.integer(-i64::from(value), self.context.integer(1))
    }

    pub fn float(self, value: f64, ty: Ty) -> Value {
        self.constant(ty.float_attr(value), ty)
    }

    /// The zero of any number type, or of a vector of them.
    pub fn zero(self, ty: Ty) -> Option<Value> {
        let element = if ty.is_vector() { ty.element() } else { ty };
        Some(if element.is_signless() {
            self.integer(0, ty)
        } else if element.float_bits().is_some() {
            self.float(0.0, ty)
        } else if let Some(bits) = element.integer_bits() {
            self.reinterpret(self.integer(0, ty.with_element(self.context.integer(bits))), ty)
        } else {
            self.op("complex.create", &[self.zero(ty.complex_part()?)?; 2]).value(ty)
        })
    }

    /// Gives a value another type that lowers to the same LLVM type.
    pub fn reinterpret(self, value: Value, ty: Ty) -> Value {
        self.op("builtin.unrealized_conversion_cast", &[value]).value(ty)
    }

    /// An operation whose result has the type of its first operand.
    pub fn apply(self, name: &str, operands: &[Value]) -> Value {
        self.op(name, operands).value(operands[0].ty())
    }

    pub fn cast(self, name: &str, value: Value, ty: Ty) -> Value {
        if value.ty() == ty { value } else { self.op(name, &[value]).value(ty) }
    }

    pub fn to_index(self, value: Value) -> Value {
        value.integer().map_or_else(
            || self.cast("arith.index_cast", value, self.context.index()),
            |known| self.index(known),
        )
    }

    /// Gives a number another width of its own kind, where an index counts as an integer.
    pub fn resize(self, value: Value, ty: Ty, is_unsigned: bool) -> Value {
        let from = value.ty();
        let name = match (from.bits() < ty.bits(), is_unsigned) {
            (_, true) if from.is_index() || ty.is_index() => "arith.index_castui",
            _ if from.is_index() || ty.is_index() => "arith.index_cast",
            (true, _) if ty.float_bits().is_some() => "arith.extf",
            _ if ty.float_bits().is_some() => "arith.truncf",
            (true, true) => "arith.extui",
            (true, false) => "arith.extsi",
            (false, _) => "arith.trunci",
        };
        self.cast(name, value, ty)
    }

    /// `add`, `sub` or `mul`, on integers, floats or complex numbers.
    pub fn arithmetic(self, operation: &str, x: Value, y: Value) -> Value {
        let name = match x.ty() {
            ty if ty.complex_part().is_some() => format!("complex.{operation}"),
            ty if ty.is_signless() => format!("arith.{operation}i"),
            _ => format!("arith.{operation}f"),
        };
        self.apply(&name, &[x, y])
    }

    fn folded(self, name: &str, a: Value, b: Value, fold: fn(i64, i64) -> Option<i64>) -> Value {
        match a
            .integer()
            .zip(b.integer())
            .and_then(|(a, b)| fold(a, b))
            .filter(|_| a.ty().is_index())
        {
            Some(folded) => self.index(folded),
            None => self.apply(name, &[a, b]),
        }
    }

    pub fn add(self, a: Value, b: Value) -> Value {
        match (a.integer(), b.integer()) {
            (Some(0), _) => b,
            (_, Some(0)) => a,
            _ => self.folded("arith.addi", a, b, i64::checked_add),
        }
    }

    pub fn sub(self, a: Value, b: Value) -> Value {
        if b.integer() == Some(0) { a } else { self.folded("arith.subi", a, b, i64::checked_sub) }
    }

    pub fn mul(self, a: Value, b: Value) -> Value {
        match (a.integer(), b.integer()) {
            (Some(1), _) | (_, Some(0)) => b,
            (_, Some(1)) | (Some(0), _) => a,
            _ => self.folded("arith.muli", a, b, i64::checked_mul),
        }
    }

    pub fn product(self, factors: impl IntoIterator<Item = Value>) -> Value {
        factors.into_iter().fold(self.index(1), |product, factor| self.mul(product, factor))
    }

    /// Divides numbers that are not negative.
    pub fn div(self, a: Value, b: Value) -> Value {
        self.folded("arith.divui", a, b, |a, b| a.checked_div(b).filter(|_| a >= 0 && b > 0))
    }

    pub fn rem(self, a: Value, b: Value) -> Value {
        self.folded("arith.remui", a, b, |a, b| a.checked_rem(b).filter(|_| a >= 0 && b > 0))
    }

    pub fn div_ceil(self, a: Value, b: Value) -> Value {
        self.div(self.add(a, self.sub(b, self.index(1))), b)
    }

    pub fn min(self, a: Value, b: Value) -> Value {
        self.folded("arith.minsi", a, b, |a, b| Some(a.min(b)))
    }

    pub fn max(self, a: Value, b: Value) -> Value {
        self.folded("arith.maxsi", a, b, |a, b| Some(a.max(b)))
    }

    pub fn compare(self, a: Value, predicate: Predicate, b: Value) -> Value {
        let known =
            a.integer().zip(b.integer()).or((a == b && !a.ty().is_vector()).then_some((0, 0)));
        if let Some((a, b)) = known {
            return self.boolean(match predicate {
                Predicate::Eq => a == b,
                Predicate::Ne => a != b,
                Predicate::Slt => a < b,
                Predicate::Sle => a <= b,
                Predicate::Ult => (a as u64) < b as u64,
                Predicate::Ule => a as u64 <= b as u64,
            });
        }
        let predicate = self.context.integer(64).integer_attr(predicate as i64);
        self.op("arith.cmpi", &[a, b])
            .attr("predicate", predicate)
            .value(a.ty().with_element(self.context.integer(1)))
    }

    pub fn compare_floats(self, a: Value, order: Order, b: Value) -> Value {
        let (ty, bit) = (a.ty(), self.context.integer(1));
        self.op("arith.cmpf", &[a, b])
            .attr("predicate", self.context.integer(64).integer_attr(order as i64))
            .value(if ty.is_tensor() { ty.tensor_with(bit) } else { ty.with_element(bit) })
    }

    pub fn and(self, a: Value, b: Value) -> Value {
        match (a.integer(), b.integer()) {
            (Some(-1), _) | (_, Some(0)) => b,
            (_, Some(-1)) | (Some(0), _) => a,
            _ => self.apply("arith.andi", &[a, b]),
        }
    }

    pub fn or(self, a: Value, b: Value) -> Value {
        match (a.integer(), b.integer()) {
            (Some(0), _) | (_, Some(-1)) => b,
            (_, Some(0)) | (Some(-1), _) => a,
            _ => self.apply("arith.ori", &[a, b]),
        }
    }

    pub fn select(self, condition: Value, if_true: Value, if_false: Value) -> Value {
        match condition.integer() {
            Some(0) => if_false,
            Some(_) => if_true,
            None => self.op("arith.select", &[condition, if_true, if_false]).value(if_true.ty()),
        }
    }

    pub fn evaluate(self, expr: &Expr, inputs: &[Value]) -> Value {
        match expr {
            Expr::Input(input) => inputs[*input],
            Expr::Constant(value) => self.index(*value),
            Expr::Binary(operator, left, right) => {
                self.affine(*operator, self.evaluate(left, inputs), self.evaluate(right, inputs))
            }
        }
    }

    pub fn evaluate_map(self, map: &Map, inputs: &[Value]) -> Vec<Value> {
        map.results.iter().map(|result| self.evaluate(result, inputs)).collect()
    }

    pub fn affine(self, operator: Operator, a: Value, b: Value) -> Value {
        match operator {
            Operator::Add => self.add(a, b),
            Operator::Mul => self.mul(a, b),
            Operator::FloorDiv => {
                self.folded("arith.floordivsi", a, b, |a, b| (b > 0).then(|| a.div_euclid(b)))
            }
            Operator::CeilDiv => self.folded("arith.ceildivsi", a, b, |a, b| {
                (b > 0).then(|| a.div_euclid(b) + i64::from(a % b != 0))
            }),
            Operator::Mod => self.sub(a, self.mul(self.affine(Operator::FloorDiv, a, b), b)),
        }
    }

    /// The values of a list that is part attribute and part operands, such as a slice's sizes.
    pub fn mixed(self, statics: &[i64], dynamics: &[Value]) -> Vec<Value> {
        let mut dynamics = dynamics.iter().copied();
        statics
            .iter()
            .filter_map(
                |&value| if value == DYNAMIC { dynamics.next() } else { Some(self.index(value)) },
            )
            .collect()
    }
}
