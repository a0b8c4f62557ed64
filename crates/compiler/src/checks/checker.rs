//! Emits checks, each only once.

use std::collections::{HashMap, HashSet};

use mlir_memref_format::table::PLACEHOLDERS;
use mlir_memref_ir::{Block, Builder, Op, Predicate, Value};

use super::Size;
use super::origins::written_name;
use crate::analysis::structured::given_size;
use crate::marks::{CHECK, MESSAGE};

/// Fails the call unless `condition` holds. `{a}` and `{b}` in the message stand for `numbers`.
pub(crate) fn require(b: Builder, condition: Value, message: &str, numbers: &[Value]) {
    if condition.integer().is_some_and(|holds| holds != 0) {
        return;
    }
    let number = |index: usize| numbers.get(index).copied().unwrap_or_else(|| b.index(0));
    let message = ["{a}", "{b}"]
        .iter()
        .zip(PLACEHOLDERS)
        .take(numbers.len())
        .fold(message.to_string(), |message, (name, mark)| {
            message.replace(name, &mark.to_string())
        });
    b.call(CHECK, &[condition, number(0), number(1)]).set_attr(MESSAGE, b.context.string(&message));
}

/// Declares [`CHECK`] if the module needs it.
pub(crate) fn declare(module: Op) {
    let is_declared = module.body().ops().iter().any(|op| op.symbol() == CHECK);
    if !is_declared && module.find(&["func.call"]).iter().any(|call| call.callee() == CHECK) {
        let context = module.context();
        // First in the module, where the linear symbol look-ups of some passes find it at once.
        Builder::at_start(module.body())
            .declare(CHECK, &[context.integer(1), context.index(), context.index()]);
    }
}

#[derive(Default)]
pub(super) struct Checker {
    sizes: HashMap<(Value, usize), Value>,
    /// For the result of a linalg operation, the earliest tensor that is known to have its shape.
    same_shape: HashMap<Value, Value>,
    /// For a size that is the broadcast of two others, those two.
    broadcasts: HashMap<Value, [Value; 2]>,
    compared: HashSet<(Block, Value, Predicate, Value)>,
}

impl Checker {
    /// The size of a tensor or memref along an axis, available wherever it is.
    ///
    /// Asking the tensor that first had this shape makes most checks trivial, and adds no use to an
    /// intermediate result, which would stop it from being fused.
    pub fn size(&mut self, shaped: Value, axis: usize) -> Value {
        let shaped = self.same_shape.get(&shaped).copied().unwrap_or(shaped);
        *self.sizes.entry((shaped, axis)).or_insert_with(|| {
            given_size(shaped, axis)
                .unwrap_or_else(|| Builder::after_value(shaped).dim(shaped, axis))
        })
    }

    pub fn sizes(&mut self, shaped: Value) -> Vec<Value> {
        (0..shaped.ty().rank()).map(|axis| self.size(shaped, axis)).collect()
    }

    pub fn note_same_shape(&mut self, result: Value, source: Value) {
        self.same_shape.insert(result, self.same_shape.get(&source).copied().unwrap_or(source));
    }

    /// Requires that `sizes` agree with those that a result's type states, and takes them as its own.
    pub fn result_has(&mut self, op: Op, result: Value, sizes: &[Value]) {
        self.fit_type(op, result, sizes);
        for (axis, (&size, known)) in sizes.iter().zip(result.ty().shape()).enumerate() {
            if known.is_none() {
                self.sizes.insert((result, axis), size);
            }
        }
    }

    /// Requires that `sizes` agree with those that a result's type states.
    pub fn fit_type(&mut self, op: Op, result: Value, sizes: &[Value]) {
        for (axis, (&size, known)) in sizes.iter().zip(result.ty().shape()).enumerate() {
            if let Some(known) = known {
                let message =
                    format!("axis {axis} has size {{a}}, but the result's type says {{b}}");
                self.compare(op, size, Predicate::Eq, Builder::before(op).index(known), &message);
            }
        }
    }

    pub fn note_broadcast(&mut self, common: Value, parts: [Value; 2]) -> Value {
        self.broadcasts.insert(common, parts);
        common
    }

    /// Whether `narrow` is known to be `wide`, or to have been broadcast to it.
    pub fn covers(&self, wide: Value, narrow: Value) -> bool {
        // A longer search would make compile time quadratic, only to save a cheap check.
        const MOST_STEPS: usize = 32;
        let mut found = vec![wide];
        for step in 0..MOST_STEPS {
            let Some(size) = found.get(step) else { break };
            found.extend(self.broadcasts.get(size).into_iter().flatten());
        }
        found.contains(&narrow)
    }

    /// Requires `a predicate b` before `op`.
    pub fn compare(&mut self, op: Op, a: Value, predicate: Predicate, b: Value, message: &str) {
        if self.compared.insert((op.block(), a, predicate, b)) {
            self.require(op, Builder::before(op).compare(a, predicate, b), message, &[a, b]);
        }
    }

    /// Requires a condition before `op`, which the message then names.
    pub fn require(&self, op: Op, condition: Value, message: &str, numbers: &[Value]) {
        if condition.integer().is_none_or(|holds| holds == 0) {
            let message = format!("`{}`: {message}", written_name(op));
            require(Builder::before(op), condition, &message, numbers);
        }
    }

    /// The number, once it is required before `op` not to have overflowed.
    pub fn exact(&self, op: Op, size: Size) -> Value {
        let (value, is_exact) = size.split();
        self.require(op, is_exact, "the size overflows", &[]);
        value
    }

    /// Multiplies sizes that are not negative, and requires that the product does not overflow.
    pub fn product(&self, op: Op, factors: &[Value]) -> Value {
        self.exact(op, Size::product(Builder::before(op), factors))
    }

    pub fn not_negative(&mut self, op: Op, sizes: &[Value]) {
        let b = Builder::before(op);
        for &size in sizes {
            if Size::new(b, size).may_be_negative()
                && self.compared.insert((op.block(), size, Predicate::Sle, size))
            {
                self.require(
                    op,
                    b.compare(b.index(0), Predicate::Sle, size),
                    "the size {a} is negative",
                    &[size],
                );
            }
        }
    }
}
