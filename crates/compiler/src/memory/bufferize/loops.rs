//! Loops that carry tensors.

use mlir_memref_format::error::Result;
use mlir_memref_ir::{Block, Builder, Op, Value};

use super::buffers::copy;
use super::storage::{Buffer, Right};
use super::{Bufferizer, captured_tensors, is_tensor};

impl Bufferizer<'_> {
    pub(super) fn for_loop(&mut self, b: Builder, op: Op) -> Result<()> {
        let (body, captured, initial) =
            (op.body(), captured_tensors(op), op.operands().split_off(3));
        let in_place = |(position, &value): (usize, &Value)| {
            (is_tensor(&value) && self.origins.updates_in_place(op, position))
                .then(|| self.writable(b, value, &captured))
        };
        let places: Vec<_> = initial.iter().enumerate().map(in_place).collect();
        let carried = |values: Vec<Value>| {
            values
                .into_iter()
                .zip(&places)
                .filter(|(_, place)| place.is_none())
                .map(|(value, _)| value)
                .collect::<Vec<_>>()
        };
        let operands =
            [&op.operands()[..3], &self.take_all(b, &carried(initial), &captured)].concat();

        let (arguments, terminator) = (body.arguments(), body.terminator());
        self.enter(body);
        for (&argument, place) in arguments[1..].iter().zip(&places) {
            place.iter().for_each(|&place| self.borrow_place(argument, place));
        }
        self.receive(body, &[&arguments[..1], &carried(arguments[1..].to_vec())].concat(), |_| {
            Right::Own
        });
        self.rewrite_block()?;
        let yielded =
            self.take_all(Builder::before(terminator), &carried(terminator.operands()), &[]);
        self.put_back(terminator, &places);
        terminator.set_operands(&yielded);
        self.leave();

        let rebuilt =
            op.rebuild(&operands, &yielded.iter().map(|value| value.ty()).collect::<Vec<_>>());
        for (result, place) in op.results().into_iter().zip(&places) {
            place.iter().for_each(|&place| self.bind(result, place));
        }
        self.adopt_all(&carried(op.results()), &rebuilt.results());
        Ok(())
    }

    pub(super) fn while_loop(&mut self, b: Builder, op: Op) -> Result<()> {
        let operands = self.take_all(b, &op.operands(), &captured_tensors(op));
        for block in op.blocks() {
            let terminator = block.terminator();
            self.enter(block);
            self.receive(block, &block.arguments(), |_| Right::Own);
            self.rewrite_block()?;
            terminator.set_operands(&self.take_all(
                Builder::before(terminator),
                &terminator.operands(),
                &[],
            ));
            self.leave();
        }
        let types: Vec<_> =
            op.results().iter().map(|result| super::functions::lowered(result.ty())).collect();
        self.adopt_all(&op.results(), &op.rebuild(&operands, &types).results());
        Ok(())
    }

    /// Each tensor as an allocation that the receiver owns, and any other value as it is.
    pub(super) fn take_all(
        &mut self,
        b: Builder,
        values: &[Value],
        readers: &[Value],
    ) -> Vec<Value> {
        values
            .iter()
            .map(|&value| if is_tensor(&value) { self.take(b, value, readers) } else { value })
            .collect()
    }

    /// Leaves the entered block with these arguments, each tensor as a memref with its `right`.
    pub(super) fn receive(
        &mut self,
        block: Block,
        arguments: &[Value],
        right: impl Fn(usize) -> Right,
    ) {
        let mut kept = arguments.to_vec();
        for argument in kept.iter_mut().filter(|argument| is_tensor(argument)) {
            let buffer = self.new_storage(
                block.append_argument(argument.ty().buffer()),
                right(argument.position()),
                Vec::new(),
            );
            self.bind(std::mem::replace(argument, buffer.memref), buffer);
        }
        if kept != block.arguments() {
            self.signatures.push((block, kept));
        }
    }

    /// Makes each old result the new one, which this scope owns if it is a tensor's buffer.
    pub(super) fn adopt_all(&mut self, old: &[Value], new: &[Value]) {
        for (&old, &new) in old.iter().zip(new) {
            if is_tensor(&old) {
                let buffer = self.new_storage(new, Right::Own, Vec::new());
                self.bind(old, buffer);
            } else {
                old.replace_uses(new);
            }
        }
    }

    /// Lets the entered block update a tensor in a buffer that the one outside has claimed.
    pub(super) fn borrow_place(&mut self, tensor: Value, place: Buffer) {
        let storage = self.new_storage(place.memref, Right::Write, Vec::new()).storage;
        self.bind(tensor, Buffer { storage, ..place });
    }

    /// Brings each update that had to be made in a copy back to its place.
    pub(super) fn put_back(&mut self, terminator: Op, places: &[Option<Buffer>]) {
        for (yielded, place) in terminator.operands().into_iter().zip(places) {
            if let Some(place) = place.filter(|place| place.memref != self.buffer(yielded).memref) {
                copy(Builder::before(terminator), self.buffer(yielded).memref, place.memref);
            }
        }
    }
}
