//! TOSA's own rules on sizes, which its verifier applies only to static ones, and its lowering drops.
//!
//! Each rule also gives the sizes of the result, so no check asks an intermediate tensor for them.

mod layout;
mod lookups;
mod windows;

pub(super) use lookups::check_indices;

use mlir_memref_ir::{Builder, Op, Predicate, Value};

use super::{Checker, Size};

/// An operation, while its rules are applied.
struct Rules<'a> {
    checker: &'a mut Checker,
    op: Op,
    b: Builder,
}

pub(super) fn check(checker: &mut Checker, op: Op) {
    if op.dialect() != "tosa" || op.operands().iter().any(|operand| operand.ty().is_unranked()) {
        return;
    }
    let mut rules = Rules { checker, op, b: Builder::before(op) };
    if op.is("tosa.table") {
        rules.table();
    }
    let mut values = op.operands().into_iter().chain(op.results());
    if values.all(|value| value.ty().element_count().is_some()) {
        return;
    }
    if let Some(sizes) = rules.result_sizes() {
        op.results().into_iter().for_each(|result| checker.result_has(op, result, &sizes));
    }
}

impl Rules<'_> {
    fn result_sizes(&mut self) -> Option<Vec<Value>> {
        Some(match self.op.name().strip_prefix("tosa.")? {
            "abs" | "bitwise_not" | "cast" | "ceil" | "clamp" | "clz" | "cos" | "erf" | "exp"
            | "floor" | "identity" | "log" | "logical_not" | "negate" | "reciprocal"
            | "reverse" | "rsqrt" | "sigmoid" | "sin" | "table" | "tanh" => self.sizes(0),
            "add"
            | "arithmetic_right_shift"
            | "bitwise_and"
            | "bitwise_or"
            | "bitwise_xor"
            | "equal"
            | "greater"
            | "greater_equal"
            | "intdiv"
            | "logical_and"
            | "logical_left_shift"
            | "logical_or"
            | "logical_right_shift"
            | "logical_xor"
            | "maximum"
            | "minimum"
            | "mul"
            | "pow"
            | "sub" => self.broadcast(2)?,
            "select" => self.broadcast(3)?,
            "argmax" | "reduce_all" | "reduce_any" | "reduce_max" | "reduce_min"
            | "reduce_product" | "reduce_sum" => self.reduction()?,
            "matmul" => self.matmul(),
            "rescale" => self.rescale(),
            "concat" => self.concat()?,
            "pad" => self.pad()?,
            "reshape" => self.reshape()?,
            "slice" => self.slice()?,
            "tile" => self.tile()?,
            "transpose" => self.transpose(),
            "gather" => self.gather(),
            "scatter" => self.scatter(),
            "conv2d" | "conv3d" | "transpose_conv2d" => self.convolution(),
            "depthwise_conv2d" => self.depthwise(),
            "avg_pool2d" | "max_pool2d" => self.pool(),
            "resize" => self.resize()?,
            "fft2d" | "rfft2d" => self.fft(),
            _ => return None,
        })
    }

    fn sizes(&mut self, operand: usize) -> Vec<Value> {
        self.checker.sizes(self.op.operand(operand))
    }

    fn length(&self, size: Value) -> Size {
        Size::length(self.b, size)
    }

    fn exact(&self, size: Size) -> Value {
        self.checker.exact(self.op, size)
    }

    fn axis(&self) -> Option<usize> {
        self.op.attr("axis")?.integer()?.try_into().ok()
    }

    /// The numbers of an operand of shape type, if it is constant.
    fn shape(&self, operand: usize) -> Option<Vec<i64>> {
        self.op.operand(operand).defined_by("tosa.const_shape")?.attr("values")?.indices()
    }

    fn compare(&mut self, a: Value, predicate: Predicate, b: Value, message: &str) {
        self.checker.compare(self.op, a, predicate, b, message);
    }

    /// Requires that two axes, each given as an operand and its axis, have one size.
    fn agree(&mut self, one: (usize, usize), other: (usize, usize)) {
        let [a, b] =
            [one, other].map(|(operand, axis)| self.checker.size(self.op.operand(operand), axis));
        let message = format!(
            "axis {} of operand {} has size {{a}}, but axis {} of operand {} has size {{b}}",
            one.1, one.0, other.1, other.0
        );
        self.compare(a, Predicate::Eq, b, &message);
    }

    fn broadcast(&mut self, count: usize) -> Option<Vec<Value>> {
        let mut sizes = self.sizes(0);
        for operand in 1..count {
            let own = Some(self.sizes(operand)).filter(|own| own.len() == sizes.len())?;
            for (axis, size) in sizes.iter_mut().enumerate() {
                *size = self.stretch(*size, own[axis], axis);
            }
        }
        Some(sizes)
    }

    /// The size to which two sizes broadcast.
    fn stretch(&mut self, first: Value, second: Value, axis: usize) -> Value {
        let covers =
            |wide, narrow: Value| narrow.integer() == Some(1) || self.checker.covers(wide, narrow);
        if covers(first, second) {
            return first;
        } else if covers(second, first) {
            return second;
        }
        let b = self.b;
        let common = match (first.integer(), second.integer()) {
            (Some(_), _) => first,
            (_, Some(_)) => second,
            _ => self.checker.note_broadcast(b.max(first, second), [first, second]),
        };
        let fits = |size| {
            b.or(b.compare(size, Predicate::Eq, common), b.compare(size, Predicate::Eq, b.index(1)))
        };
        let message = format!("along axis {axis}, size {{a}} and size {{b}} cannot be broadcast");
        self.checker.require(self.op, b.and(fits(first), fits(second)), &message, &[first, second]);
        common
    }

    fn reduction(&mut self) -> Option<Vec<Value>> {
        let (b, axis, mut sizes) = (self.b, self.axis()?, self.sizes(0));
        let length = std::mem::replace(sizes.get_mut(axis)?, b.index(1));
        if matches!(self.op.name(), "tosa.argmax" | "tosa.reduce_max" | "tosa.reduce_min") {
            self.compare(b.index(0), Predicate::Slt, length, &format!("axis {axis} is empty"));
        }
        if self.op.is("tosa.argmax") {
            let bits = self
                .op
                .result()
                .ty()
                .element()
                .integer_bits()
                .filter(|&bits| (1..64).contains(&bits));
            if let Some(bits) = bits {
                let message =
                    format!("axis {axis} has size {{a}}, too long for indices of {bits} bits");
                self.compare(length, Predicate::Sle, b.index(1 << (bits - 1)), &message);
            }
            sizes.remove(axis);
        }
        Some(sizes)
    }

    fn matmul(&mut self) -> Vec<Value> {
        self.agree((1, 0), (0, 0));
        self.agree((1, 1), (0, 2));
        let (left, right) = (self.sizes(0), self.sizes(1));
        vec![left[0], left[1], right[2]]
    }

    fn rescale(&mut self) -> Vec<Value> {
        let (b, sizes) = (self.b, self.sizes(0));
        let is_per_channel = self.op.attr("per_channel") == Some(b.context.attr("true"));
        let needed = sizes.last().copied().filter(|_| is_per_channel).unwrap_or_else(|| b.index(1));
        for (operand, name) in [(1, "multiplier"), (2, "shift")] {
            let length = self.sizes(operand)[0];
            let message = format!("the {name} has size {{a}}, but must have size {{b}}");
            self.compare(length, Predicate::Eq, needed, &message);
        }
        sizes
    }
}
