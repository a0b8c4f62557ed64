//! Functions and calls.
//!
//! A function only reads its parameters, and its caller owns its results. The exception is a result
//! that is an update of a parameter, in a function whose callers are all known: that is made in place.

use mlir_memref_format::error::Result;
use mlir_memref_ir::{Block, Builder, Op, Ty};

use super::buffers::is_row_major;
use super::storage::{Extent, Right};
use super::{Bufferizer, handles_tensors, is_tensor};

/// The type with a row-major memref for each tensor.
pub(super) fn lowered(ty: Ty) -> Ty {
    if !ty.is_function() {
        return if ty.is_tensor() { ty.buffer() } else { ty };
    }
    let [inputs, results] = <[_; 2]>::from(ty.function_parts())
        .map(|types| types.into_iter().map(lowered).collect::<Vec<_>>());
    ty.context().function_type(&inputs, &results)
}

impl Bufferizer<'_> {
    pub(super) fn function(&mut self, function: Op) -> Result<()> {
        let ops = function.descendants();
        let arguments = [function]
            .iter()
            .chain(&ops)
            .flat_map(|op| op.blocks())
            .flat_map(Block::arguments)
            .collect::<Vec<_>>();
        let values = ops.iter().flat_map(|op| op.results()).chain(arguments.iter().copied());
        values
            .filter(|value| value.ty().is_function())
            .for_each(|value| value.set_ty(lowered(value.ty())));

        let (inputs, results) = function.function_type();
        let updated: Vec<_> = (0..results.len())
            .map(|result| self.origins.updated_parameter(function, result))
            .collect();
        if ops.into_iter().any(handles_tensors) || arguments.iter().any(is_tensor) {
            match function.blocks()[..] {
                [body] => self.function_body(function, body, &updated)?,
                _ => return Err(self.refuse(function)),
            }
            self.finish_function();
        }
        if function.is("func.func") {
            let returned: Vec<_> = results
                .into_iter()
                .zip(&updated)
                .filter(|(_, updated)| updated.is_none())
                .map(|(ty, _)| ty)
                .collect();
            function.set_attr(
                "function_type",
                lowered(function.context().function_type(&inputs, &returned)).to_attr(),
            );
            if function.has("res_attrs") && returned.len() < updated.len() {
                function.set_attr(
                    "res_attrs",
                    function
                        .context()
                        .array(vec![function.context().dictionary(&[]); returned.len()]),
                );
            }
        }
        Ok(())
    }

    fn function_body(
        &mut self,
        function: Op,
        body: Block,
        updated: &[Option<usize>],
    ) -> Result<()> {
        let (parameters, terminator) = (body.arguments(), body.terminator());
        self.enter(body);
        self.receive(body, &parameters, Right::Read);
        let lend = |&index: &Option<usize>| {
            let place = self.buffer(parameters[index?]);
            self.borrow_place(parameters[index?], place);
            Some(place)
        };
        let places: Vec<_> = updated.iter().map(lend).collect();
        self.rewrite_block()?;

        let (b, is_root) = (Builder::before(terminator), self.aliases.calls.is_root(function));
        let mut results = Vec::new();
        for (result, _) in
            terminator.operands().into_iter().zip(&places).filter(|(_, place)| place.is_none())
        {
            results.push(match is_tensor(&result) {
                // The runtime copies a result that is not the only view of a new allocation.
                true if is_root && self.buffer(result).extent == Extent::Whole => {
                    let buffer = self.buffer(result);
                    self.family(buffer.storage)
                        .into_iter()
                        .for_each(|storage| self.give_up(storage));
                    buffer.memref
                }
                true => self.take(b, result, &[]),
                false => result,
            });
        }
        self.put_back(terminator, &places);
        if terminator.is("func.return") {
            terminator.set_operands(&results);
        }
        self.leave();
        Ok(())
    }

    pub(super) fn call(&mut self, b: Builder, op: Op) {
        let (callee, tensors, results) =
            (self.aliases.calls.callee(op), op.operands(), op.results());
        let updated: Vec<_> = (0..results.len())
            .map(|result| self.origins.updated_parameter(callee?, result))
            .collect();
        let mut buffers = Vec::new();
        for (position, &tensor) in tensors.iter().enumerate() {
            buffers.push(is_tensor(&tensor).then(|| {
                let memref = self.buffer(tensor).memref;
                if !updated.contains(&Some(position)) || !is_row_major(memref) {
                    return self.row_major(b, tensor);
                }
                let others = tensors
                    .iter()
                    .enumerate()
                    .filter(|&(other, value)| other != position && is_tensor(value));
                self.writable(b, tensor, &others.map(|(_, &value)| value).collect::<Vec<_>>())
            }));
        }

        let operands: Vec<_> = tensors
            .iter()
            .zip(&buffers)
            .map(|(&value, buffer)| buffer.map_or(value, |buffer| buffer.memref))
            .collect();
        let returned: Vec<_> = results
            .iter()
            .zip(&updated)
            .filter(|(_, updated)| updated.is_none())
            .map(|(&result, _)| result)
            .collect();
        let new = op
            .rebuild(
                &operands,
                &returned.iter().map(|result| lowered(result.ty())).collect::<Vec<_>>(),
            )
            .results();
        for (&result, place) in results.iter().zip(updated) {
            place
                .and_then(|position| buffers[position])
                .into_iter()
                .for_each(|place| self.bind(result, place));
        }
        if callee.is_some_and(|callee| !callee.is_declaration()) {
            return self.adopt_all(&returned, &new);
        }
        // Outside code may return memory of its own, or an argument's.
        let parents: Vec<_> =
            buffers.iter().flatten().flat_map(|buffer| self.family(buffer.storage)).collect();
        for (old, new) in returned.into_iter().zip(new) {
            if is_tensor(&old) {
                let buffer = self.new_storage(new, Right::Read, parents.clone());
                self.bind(old, buffer);
            } else {
                old.replace_uses(new);
            }
        }
    }
}
