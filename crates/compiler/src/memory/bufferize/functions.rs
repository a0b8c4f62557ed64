//! Functions and calls.
//!
//! A function only reads its parameters, and its caller owns its results. But a function whose
//! callers are all known takes over each parameter that it would otherwise have to copy, and a public
//! one takes over its donors.

use std::collections::HashSet;

use mlir_memref_format::error::Result;
use mlir_memref_ir::{Attr, Block, Builder, Op, Ty, Value};

use super::storage::Right;
use super::{Bufferizer, handles_tensors, is_tensor};
use crate::analysis::calls::CallGraph;
use crate::analysis::effects::{Effect, effect_of, is_destination, repeats};
use crate::analysis::structured::Generic;
use crate::marks::DONORS;

/// The type with a row-major memref for each tensor.
pub(super) fn lowered(ty: Ty) -> Ty {
    if !ty.is_function() {
        return if ty.is_tensor() { ty.buffer() } else { ty };
    }
    let [inputs, results] = <[_; 2]>::from(ty.function_parts())
        .map(|types| types.into_iter().map(lowered).collect::<Vec<_>>());
    ty.context().function_type(&inputs, &results)
}

/// Each function and position whose parameter is taken over.
pub(super) fn consumed_parameters(calls: &CallGraph) -> HashSet<(Op, usize)> {
    let mut consumed = HashSet::new();
    for &function in calls.functions.iter().filter(|&&function| calls.is_internal(function)) {
        for parameter in function.body().arguments().into_iter().filter(is_tensor) {
            if needs_ownership(parameter, calls, &consumed) {
                consumed.insert((function, parameter.position()));
            }
        }
    }
    consumed
}

/// Whether a tensor is updated or passed on, under any name.
fn needs_ownership(tensor: Value, calls: &CallGraph, consumed: &HashSet<(Op, usize)>) -> bool {
    let (mut pending, mut seen) = (vec![tensor], HashSet::new());
    while let Some(tensor) = pending.pop() {
        for (user, position) in tensor.uses().into_iter().filter(|_| !seen.contains(&tensor)) {
            let branch = user.parent().filter(|&parent| user.is("scf.yield") && !repeats(parent));
            let is_needed = match (user.name(), branch) {
                ("tensor.cast" | "tensor.collapse_shape" | "tensor.expand_shape", _) => {
                    pending.push(user.result());
                    false
                }
                (_, Some(branch)) => {
                    pending.push(branch.results()[position]);
                    false
                }
                ("func.call", _) => {
                    calls.callee(user).is_some_and(|callee| consumed.contains(&(callee, position)))
                }
                ("linalg.generic", _) => Generic::of(user).is_some_and(|generic| {
                    let output = position
                        .checked_sub(generic.inputs.len())
                        .map(|index| &generic.outputs[index]);
                    output.is_some_and(|output| !generic.ignores_old_contents(output))
                }),
                _ => is_destination(user, position) || effect_of(user) == Effect::Control,
            };
            if is_needed {
                return true;
            }
        }
        seen.insert(tensor);
    }
    false
}

impl Bufferizer<'_> {
    pub(super) fn function(&mut self, function: Op) -> Result<()> {
        let ops = function.descendants();
        let blocks = [function].into_iter().chain(ops.iter().copied()).flat_map(Op::blocks);
        let values: Vec<_> = blocks
            .flat_map(Block::arguments)
            .chain(ops.iter().flat_map(|op| op.results()))
            .collect();
        values
            .iter()
            .filter(|value| value.ty().is_function())
            .for_each(|value| value.set_ty(lowered(value.ty())));

        if ops.into_iter().any(handles_tensors) || values.iter().any(is_tensor) {
            let mut donors = function.integers(DONORS).into_iter();
            let is_owned = |parameter: Value| {
                self.consumed.contains(&(function, parameter.position()))
                    || (is_tensor(&parameter) && donors.next() == Some(1))
            };
            let owned: Vec<_> = function.body().arguments().into_iter().map(is_owned).collect();
            self.region(
                function.regions()[0],
                |index| owned[index],
                self.aliases.calls.is_root(function),
            )?;
            self.finish_function();
        }
        if let Some(ty) = function.attr("function_type").and_then(Attr::as_ty) {
            function.set_attr("function_type", lowered(ty).to_attr());
        }
        Ok(())
    }

    pub(super) fn call(&mut self, b: Builder, op: Op) {
        let (callee, arguments, results) =
            (self.aliases.calls.callee(op), op.operands(), op.results());
        let (mut operands, mut parents) = (arguments.clone(), Vec::new());
        for (position, operand) in
            operands.iter_mut().enumerate().filter(|(_, operand)| is_tensor(operand))
        {
            *operand = if callee.is_some_and(|callee| self.consumed.contains(&(callee, position))) {
                let others = arguments
                    .iter()
                    .enumerate()
                    .filter(|&(other, value)| other != position && is_tensor(value));
                self.take(b, *operand, &others.map(|(_, &value)| value).collect::<Vec<_>>())
            } else {
                let buffer = self.row_major(b, *operand);
                parents.extend(self.family(buffer.storage));
                buffer.memref
            };
        }
        let new = op
            .rebuild(
                &operands,
                &results.iter().map(|result| lowered(result.ty())).collect::<Vec<_>>(),
            )
            .results();

        let calls = &self.aliases.calls;
        let may_be_callee = |&function: &Op| {
            calls.is_mentioned(function)
                && function.is_declaration()
                && function.function_type().1.iter().any(|ty| ty.is_shaped())
        };
        if !callee.map_or_else(|| calls.functions.iter().any(may_be_callee), Op::is_declaration) {
            return self.adopt_all(&results, &new);
        }
        // Outside code may return memory of its own, or an argument's.
        for (old, new) in results.into_iter().zip(new) {
            if is_tensor(&old) {
                let buffer = self.new_storage(new, Right::Read, parents.clone());
                self.bind(old, buffer);
            } else {
                old.replace_uses(new);
            }
        }
    }
}
