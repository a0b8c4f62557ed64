//! Rewrites a body with `unary`, `binary`, `reduce` or `select` in it as plain arithmetic. Each value
//! gets a flag that says whether it is present, and is zero where it is not.

use std::collections::HashMap;

use mlir_memref_ir::{Builder, Op, Ty, Value};

use super::algebra::{PRODUCTS, UNIONS, keeps_zero};

/// The flags of the values that may be absent.
pub(super) struct Presence(pub HashMap<Value, Value>);

impl Presence {
    pub fn of(&self, b: Builder, value: Value) -> Value {
        self.0.get(&value).copied().unwrap_or_else(|| b.boolean(true))
    }

    pub fn rewrite(&mut self, op: Op) {
        let (b, operands) = (Builder::before(op), op.operands());
        let is_custom = op.dialect() == "sparse_tensor";
        if !is_custom && !operands.iter().any(|operand| self.0.contains_key(operand)) {
            return;
        }
        let flags: Vec<_> = operands.iter().map(|&operand| self.of(b, operand)).collect();
        let [value, flag] = match op.name() {
            "sparse_tensor.unary" => {
                let present = |b| case(b, op, 0, &operands);
                branch(b, op, flags[0], present, |b| case(b, op, 1, &[]))
            }
            "sparse_tensor.binary" | "sparse_tensor.reduce" => {
                let alone = |b: Builder, side: usize| {
                    let keeps = ["left_identity", "right_identity"][side];
                    match op.is("sparse_tensor.reduce") || op.attr(keeps).is_some() {
                        true => [operands[side], b.boolean(true)],
                        false => case(b, op, 1 + side, &[operands[side]]),
                    }
                };
                let both = |b| case(b, op, 0, &operands[..2]);
                let with_left = |b| branch(b, op, flags[1], both, |b| alone(b, 0));
                let without = |b| branch(b, op, flags[1], |b| alone(b, 1), |b| absent(b, op));
                branch(b, op, flags[0], with_left, without)
            }
            "sparse_tensor.select" => {
                let test = |b| {
                    let [is_kept, _] = case(b, op, 0, &operands);
                    branch(b, op, is_kept, |_| [operands[0], is_kept], |b| absent(b, op))
                };
                branch(b, op, flags[0], test, |b| absent(b, op))
            }
            name if PRODUCTS.contains(&name) => {
                let product = |b: Builder| [b.copy(op, &mut HashMap::new()).result(), flags[0]];
                branch(b, op, b.and(flags[0], flags[1]), product, |b| absent(b, op))
            }
            name => {
                if UNIONS.contains(&name) {
                    self.0.insert(op.result(), b.or(flags[0], flags[1]));
                } else if keeps_zero(op) {
                    self.0.insert(op.result(), flags[0]);
                }
                return;
            }
        };
        op.replace_with(&[value]);
        self.0.insert(value, flag);
    }
}

/// A value of the type that `op` gives, and its flag.
type Flagged = [Value; 2];

pub(super) fn zero(b: Builder, ty: Ty) -> Value {
    b.zero(ty).unwrap_or_else(|| b.op("ub.poison", &[]).value(ty))
}

fn absent(b: Builder, op: Op) -> Flagged {
    [zero(b, op.result().ty()), b.boolean(false)]
}

fn branch(
    b: Builder,
    op: Op,
    condition: Value,
    then: impl FnOnce(Builder) -> Flagged,
    otherwise: impl FnOnce(Builder) -> Flagged,
) -> Flagged {
    let types = [op.result().ty(), condition.ty()];
    let results =
        b.choose(condition, &types, |b| then(b).into(), |b| otherwise(b).into()).results();
    [results[0], results[1]]
}

/// Copies one region of `op` to `b`. An empty one gives nothing.
pub(crate) fn case(b: Builder, op: Op, region: usize, arguments: &[Value]) -> Flagged {
    let Some(&block) = op.regions()[region].blocks().first() else { return absent(b, op) };
    [b.inline(block, arguments)[0], b.boolean(true)]
}
