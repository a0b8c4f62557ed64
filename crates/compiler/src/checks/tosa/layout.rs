//! The operations that only move elements.

use mlir_memref_ir::{Operator, Predicate, Value};

use super::Rules;
use crate::checks::{Size, shapes};

/// In a shape operand: whatever size is left.
const INFERRED: i64 = -1;

impl Rules<'_> {
    pub(super) fn concat(&mut self) -> Option<Vec<Value>> {
        let axis = self.axis()?;
        Some(shapes::joined_sizes(self.checker, self.op, axis))
    }

    pub(super) fn pad(&mut self) -> Option<Vec<Value>> {
        let (amounts, mut sizes) = (self.shape(1)?, self.sizes(0));
        for (size, amounts) in sizes.iter_mut().zip(amounts.chunks(2)) {
            for &amount in amounts {
                *size = shapes::padded(self.checker, self.op, *size, self.b.index(amount));
            }
        }
        Some(sizes)
    }

    pub(super) fn reshape(&mut self) -> Option<Vec<Value>> {
        let (b, shape, before) = (self.b, self.shape(1)?, self.sizes(0));
        let given: Vec<_> =
            shape.iter().filter(|&&size| size != INFERRED).map(|&size| b.index(size)).collect();
        self.checker.not_negative(self.op, &given);
        let [count, product] = [&before, &given].map(|sizes| self.checker.product(self.op, sizes));
        let mut sizes = given;
        let Some(open) = shape.iter().position(|&size| size == INFERRED) else {
            let message = "the source has {a} elements, but the new shape has {b}";
            self.compare(count, Predicate::Eq, product, message);
            return Some(sizes);
        };
        let message = "the source has {a} elements, which is not a multiple of {b}";
        sizes.insert(open, self.quotient(self.length(count), product, message));
        Some(sizes)
    }

    /// Divides, and requires that nothing is left over. The message may show the two numbers.
    pub(super) fn quotient(&mut self, dividend: Size, divisor: Value, message: &str) -> Value {
        let (b, value, by) = (self.b, self.exact(dividend), Size::new(self.b, divisor));
        let (rest, is_defined) = dividend.apply(Operator::Mod, by).split();
        let holds = b.and(is_defined, b.compare(rest, Predicate::Eq, b.index(0)));
        self.checker.require(self.op, holds, message, &[value, divisor]);
        self.exact(dividend.apply(Operator::FloorDiv, by))
    }

    pub(super) fn slice(&mut self) -> Option<Vec<Value>> {
        let (b, starts, lengths, mut sizes) =
            (self.b, self.shape(1)?, self.shape(2)?, self.sizes(0));
        for (axis, (size, (start, length))) in
            sizes.iter_mut().zip(starts.into_iter().zip(lengths)).enumerate()
        {
            self.compare(b.index(0), Predicate::Sle, b.index(start), "the start {b} is negative");
            let least = if length == INFERRED { 0 } else { length };
            self.checker.not_negative(self.op, &[b.index(least)]);
            let end = self.exact(Size::constant(b, start) + least);
            let message =
                format!("the slice needs size {{a}} along axis {axis}, which has size {{b}}");
            self.compare(end, Predicate::Sle, *size, &message);
            *size = match length {
                INFERRED => self.exact(self.length(*size) - start),
                _ => b.index(length),
            };
        }
        Some(sizes)
    }

    pub(super) fn tile(&mut self) -> Option<Vec<Value>> {
        let multiples =
            self.shape(1).filter(|multiples| multiples.iter().all(|&count| count >= 0))?;
        let sizes = self.sizes(0).into_iter().zip(multiples);
        Some(sizes.map(|(size, count)| self.exact(self.length(size) * count)).collect())
    }

    pub(super) fn transpose(&mut self) -> Vec<Value> {
        let sizes = self.sizes(0);
        self.op.integers("perms").into_iter().map(|axis| sizes[axis as usize]).collect()
    }
}
