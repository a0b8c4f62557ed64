//! The sparsifier reaches dense tensors through `to_buffer`, which MLIR folds with a `to_tensor`. That
//! would let it write into the memref behind a tensor, or read that too late. A copy between the two
//! stops the fold, and bufferization leaves it out again where it can.

use std::iter::successors;

use mlir_memref_ir::{Builder, Op};

use super::sparse_generics;
use crate::analysis::effects::may_write_memory;
use crate::analysis::globals::constant_names;
use crate::analysis::structured::is_fresh;

pub(super) fn keep_tensors_from_memrefs(module: Op) {
    let constants = constant_names(module);
    for op in module.find(&["bufferization.to_tensor"]) {
        let is_constant = op
            .operand(0)
            .defined_by("memref.get_global")
            .is_some_and(|global| constants.contains(&global.text("name")));
        let comes_first = |user: Op| {
            let mut later = successors(op.next(), |next| next.next());
            later.find(|&next| next == user || may_write_memory(next)) == Some(user)
        };
        let late: Vec<_> = op
            .result()
            .uses()
            .into_iter()
            .filter(|&(user, _)| !user.is("tensor.dim") && !comes_first(user))
            .collect();
        if !is_constant && !late.is_empty() {
            let copy = Builder::after(op).copy_tensor(op.result());
            late.into_iter().for_each(|(user, position)| user.set_operand(position, copy));
        }
    }
    // The sparsifier's patterns for loops would take the type before a cast for that of every iteration.
    for repeat in module.find(&["scf.for"]) {
        for (position, initial) in repeat.operands().into_iter().enumerate() {
            if initial.ty().is_dense_tensor()
                && !initial.ty().is_unranked()
                && initial.defined_by("tensor.cast").is_some()
            {
                repeat.set_operand(position, Builder::before(repeat).copy_tensor(initial));
            }
        }
    }
    for generic in sparse_generics(module) {
        for (position, output) in (generic.inputs.len()..).zip(&generic.outputs) {
            if output.value.ty().is_dense_tensor() && !is_fresh(output.value) {
                generic
                    .op
                    .set_operand(position, Builder::before(generic.op).copy_tensor(output.value));
            }
        }
    }
}
