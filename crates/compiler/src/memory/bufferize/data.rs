//! The operations that make, read and write elements.

use mlir_memref_format::error::Result;
use mlir_memref_ir::{Builder, Op, Value};

use super::buffers::{allocate, allocate_like};
use super::storage::{Buffer, Extent, Right};
use super::{Bufferizer, captured_tensors, is_tensor};
use crate::analysis::structured::{Generic, Operand};
use crate::marks::VALUES;

impl Bufferizer<'_> {
    pub(super) fn constant(&mut self, b: Builder, op: Op) {
        let (value, count) =
            (op.attr("value").expect("a constant has a value"), self.constants.len());
        let global = *self.constants.entry(value).or_insert_with(|| {
            let top = Builder::at_end(self.ir.module().body()).located(op.location());
            let global = top.global(
                &format!("mlir_memref.constant.{count}"),
                op.result().ty().buffer(),
                Some(value),
            );
            global.flag("constant");
            global
        });
        let buffer = self.new_storage(b.get_global(global), Right::Read, Vec::new());
        self.bind(op.result(), buffer);
    }

    pub(super) fn empty(&mut self, b: Builder, op: Op) {
        let buffer = self.new_storage(
            allocate(b, op.result().ty().buffer(), &op.operands()),
            Right::Own,
            Vec::new(),
        );
        self.bind(op.result(), buffer);
    }

    /// `bufferization.alloc_tensor` with a tensor to copy.
    pub(super) fn duplicate(&mut self, b: Builder, op: Op) {
        let memref = self.take(b, op.operand_groups()[1][0], &[]);
        let buffer = self.new_storage(memref, Right::Own, Vec::new());
        self.bind(op.result(), buffer);
    }

    pub(super) fn read(&mut self, b: Builder, op: Op) {
        let mut operands = op.operands();
        operands[0] = self.buffer(operands[0]).memref;
        let name = match op.name() {
            "tensor.dim" => "memref.dim",
            "tensor.rank" => "memref.rank",
            _ => "memref.load",
        };
        op.result().replace_uses(b.op(name, &operands).value(op.result().ty()));
    }

    pub(super) fn insert(&mut self, b: Builder, op: Op) {
        let buffer = self.writable(b, op.operand(1), &[]);
        b.store(op.operand(0), buffer.memref, &op.operands()[2..]);
        self.bind(op.result(), buffer);
    }

    pub(super) fn read_vector(&mut self, b: Builder, op: Op) {
        let mut operands = op.operands();
        let memref = self.buffer(operands[0]).memref;
        operands[0] =
            if suits_vectors(op, memref) { memref } else { self.row_major(b, operands[0]).memref };
        op.result().replace_uses(op.rebuild(&operands, &[op.result().ty()]).result());
    }

    pub(super) fn write_vector(&mut self, b: Builder, op: Op) {
        let (mut operands, position) = (op.operands(), usize::from(op.is("vector.transfer_write")));
        let memref = self.buffer(operands[position]).memref;
        let buffer = if suits_vectors(op, memref) {
            self.writable(b, operands[position], &[])
        } else {
            self.snapshot(b, memref)
        };
        operands[position] = buffer.memref;
        op.rebuild(&operands, &[]);
        self.bind(op.result(), buffer);
    }

    pub(super) fn generic(&mut self, b: Builder, op: Op) -> Result<()> {
        let generic = Generic::of(op).expect("it is a generic");
        let captured = captured_tensors(op);
        let has_only_values = op.captures().iter().all(|value| !value.ty().is_memref());
        let outputs: Vec<_> =
            generic.outputs.iter().filter(|output| is_tensor(&output.value)).collect();
        let buffers: Vec<_> =
            outputs.iter().map(|output| self.destination(b, &generic, output, &captured)).collect();

        let (mut written, mut operands) = (buffers.iter(), op.operands());
        for (position, operand) in
            operands.iter_mut().enumerate().filter(|(_, operand)| is_tensor(operand))
        {
            let own = if position >= generic.inputs.len() { written.next().copied() } else { None };
            *operand = own.unwrap_or_else(|| self.buffer(*operand)).memref;
        }
        self.lend_to_regions(op)?;
        let rebuilt = op.rebuild(&operands, &[]);
        if has_only_values {
            rebuilt.flag(VALUES);
        }
        op.results()
            .into_iter()
            .zip(buffers)
            .for_each(|(result, buffer)| self.bind(result, buffer));
        Ok(())
    }

    fn destination(
        &mut self,
        b: Builder,
        generic: &Generic,
        output: &Operand,
        captured: &[Value],
    ) -> Buffer {
        // An input may be written over if each element is read only in the step that writes it.
        let readers = |tensor: Value| {
            let is_in_step = |input: &&Operand| {
                input.value == tensor && input.map == output.map && output.map.is_permutation()
            };
            let inputs =
                generic.inputs.iter().filter(|input| !is_in_step(input)).map(|input| input.value);
            inputs.filter(is_tensor).chain(captured.iter().copied()).collect::<Vec<_>>()
        };
        if !generic.ignores_old_contents(output) {
            return self.writable(b, output.value, &readers(output.value));
        }

        let own = self.buffer(output.value);
        let is_placed = self.right_to(own.storage) == Right::Write;
        if !is_placed && generic.outputs.len() == 1 && generic.overwrites(output) {
            // An input that ends here is in the cache already.
            for input in generic
                .inputs
                .iter()
                .filter(|input| input.value.ty() == output.value.ty() && input.map == output.map)
            {
                let buffer = self.buffer(input.value);
                if self.right_to(buffer.storage) == Right::Own
                    && buffer.extent == Extent::Whole
                    && self.claim(buffer, &readers(input.value))
                {
                    return buffer;
                }
            }
        }
        if (is_placed || own.extent == Extent::Whole) && self.claim(own, &readers(output.value)) {
            return own;
        }
        self.new_storage(allocate_like(b, own.memref), Right::Own, Vec::new())
    }
}

/// Transfers need neighbouring elements along the last axis, and gathers need them along all.
fn suits_vectors(op: Op, memref: Value) -> bool {
    let is_transfer = op.has("permutation_map");
    memref.ty().has_identity_layout()
        || (is_transfer
            && memref
                .ty()
                .layout()
                .is_some_and(|(strides, _)| strides.last().is_none_or(|&last| last == Some(1))))
}
