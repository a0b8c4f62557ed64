//! Emits checks, each only once.

use std::collections::{HashMap, HashSet};

use mlir_memref_format::table::PLACEHOLDERS;
use mlir_memref_ir::{Block, Builder, Op, Predicate, Value};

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

    /// Requires `a predicate b` before `op`.
    pub fn compare(&mut self, op: Op, a: Value, predicate: Predicate, b: Value, message: &str) {
        if self.compared.insert((op.block(), a, predicate, b)) {
            self.require(op, Builder::before(op).compare(a, predicate, b), message, &[a, b]);
        }
    }

    /// Requires a condition before `op`, which the message then names.
    pub fn require(&self, op: Op, condition: Value, message: &str, numbers: &[Value]) {
        require(Builder::before(op), condition, &format!("`{}`: {message}", op.name()), numbers);
    }

    /// Multiplies sizes that are not negative, and requires that the product does not overflow.
    pub fn product(&self, op: Op, factors: &[Value]) -> Value {
        let b = Builder::before(op);
        let mut fits = b.boolean(true);
        let product = factors.iter().fold(b.index(1), |product, &factor| {
            let is_trivial = product.integer() == Some(1)
                || product
                    .integer()
                    .zip(factor.integer())
                    .is_some_and(|(a, b)| a.checked_mul(b).is_some());
            if is_trivial {
                return b.mul(product, factor);
            }
            let word = b.context.integer(64);
            let factors = [product, factor].map(|factor| b.cast("arith.index_cast", factor, word));
            let halves =
                b.op("arith.mului_extended", &factors).results(&[word; 2]).build().results();
            let zero = b.integer(0, word);
            fits = b.and(
                fits,
                b.and(
                    b.compare(halves[1], Predicate::Eq, zero),
                    b.compare(zero, Predicate::Sle, halves[0]),
                ),
            );
            b.to_index(halves[0])
        });
        self.require(op, fits, "the size overflows", &[]);
        product
    }

    pub fn not_negative(&mut self, op: Op, sizes: &[Value]) {
        let b = Builder::before(op);
        for &size in sizes {
            let is_a_size = size
                .definition()
                .is_some_and(|source| source.is("tensor.dim") || source.is("memref.dim"));
            if !is_a_size && self.compared.insert((op.block(), size, Predicate::Sle, size)) {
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
