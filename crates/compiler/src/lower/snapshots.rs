//! Settles when a `bufferization.to_tensor` reads its memref.
//!
//! Upstream makes the tensor another name for the memory, and front ends count on that: they fill
//! the memref after the `to_tensor`. To our passes a tensor is a value, taken where it is defined. So
//! each user gets a `to_tensor` of its own, just before it.

use std::collections::HashMap;

use mlir_memref_ir::{Builder, Op};

pub(crate) fn take_at_each_use(module: Op) {
    for op in module.find(&["bufferization.to_tensor"]) {
        let uses = op.result().uses();
        let outer = |user: Op| user.ancestor_in(op.block());
        let readers = || uses.iter().map(|&(user, _)| user).filter(|user| !user.is("tensor.dim"));
        let last = readers().filter_map(outer).reduce(|a, b| if a.is_before(b) { b } else { a });
        // Writing in place would change what any later user sees.
        let writer = last.filter(|&last| {
            readers().all(|user| outer(user).is_some_and(|outer| outer != last || user == last))
        });

        let mut own = HashMap::new();
        for &(user, position) in uses.iter().filter(|(user, _)| !user.is("tensor.dim")) {
            let is_enclosed = |inner: &Op| {
                inner.parent().is_some_and(|parent| {
                    matches!(parent.name(), "vector.mask" | "scf.forall.in_parallel")
                })
            };
            let place = user.ancestors().find(|inner| !is_enclosed(inner)).unwrap_or(user);
            let tensor = *own.entry(place).or_insert_with(|| {
                let b = Builder::before(place).located(op.location());
                let draft = b.op(op.name(), &op.operands()).attr("restrict", b.context.unit());
                let may_write = op.has("writable") && writer == Some(place);
                if may_write { draft.attr("writable", b.context.unit()) } else { draft }
                    .value(op.result().ty())
            });
            user.set_operand(position, tensor);
        }
        if op.is_unused() {
            op.erase();
        }
    }
}
