//! The memory of a loop over blocks, once its tensors have become buffers.

use mlir_memref_ir::{Builder, Op, Predicate, Value};

use crate::analysis::structured::{Generic, Operand};
use crate::marks::{BLOCKS, OVERWRITTEN, VALUES};

/// Whether it is this block's part of a buffer that is outside the loop.
pub(in crate::kernels) fn is_part(memref: Value) -> bool {
    let repeat = memref.block().parent();
    repeat.has(BLOCKS)
        && memref
            .defined_by("memref.reinterpret_cast")
            .is_some_and(|view| !view.operand(0).is_inside(repeat))
}

/// Keeps the last temporary where the result will be, if that is made of it element by element. The
/// wait for the result's memory is then hidden behind more arithmetic.
pub(super) fn work_in_result(last: &Generic) -> Option<()> {
    let [output] = &last.outputs[..] else { return None };
    let result = output.value;
    (is_part(result) && last.overwrites(output) && result.uses().len() == 1).then_some(())?;
    let is_spent = |input: &&Operand| {
        let is_done = |&(user, position): &(Op, usize)| match user.name() {
            "linalg.generic" if user == last.op => last.inputs[position].map == output.map,
            "linalg.generic" => {
                user.has(VALUES) && user.block() == last.op.block() && user.is_before(last.op)
            }
            name => name == "memref.dealloc",
        };
        let is_later = |own: Op| {
            own.block() == result.block()
                && result.definition().is_some_and(|view| view.is_before(own))
        };
        input.value.ty() == result.ty().tensor_with(output.element.ty()).buffer()
            && input
                .value
                .defined_by("memref.alloc")
                .is_some_and(|own| is_later(own) && own.location().has_mark(OVERWRITTEN))
            && input.value.uses().iter().all(is_done)
    };
    let temporary = last.inputs.iter().find(is_spent).filter(|_| last.op.has(VALUES))?.value;
    let users = temporary.uses().into_iter().map(|(user, _)| user);
    users.filter(|user| user.is("memref.dealloc")).for_each(Op::erase);
    temporary.definition()?.replace_with(&[result]);
    Some(())
}

/// Allocates what `free` frees only once, for the longest block.
pub(super) fn keep_temporary(repeat: Op, free: Op) -> Option<()> {
    let is_scratch = |op: &Op| op.block() == repeat.body() && op.location().has_mark(OVERWRITTEN);
    let allocation = free.operand(0).defined_by("memref.alloc").filter(is_scratch)?;
    let (outside, inside) =
        (Builder::before(repeat).located(allocation.location()), Builder::before(allocation));
    let is_fixed = |size: &Value| !size.is_inside(repeat);
    let longest = |size: Value| {
        Some(size)
            .filter(is_fixed)
            .or_else(|| size.defined_by("arith.minsi")?.operands().into_iter().find(is_fixed))
    };
    let sizes: Vec<_> = allocation.operands().into_iter().map(longest).collect::<Option<_>>()?;
    let runs = outside.compare(repeat.operand(0), Predicate::Slt, repeat.operand(1));
    let sizes: Vec<_> =
        sizes.into_iter().map(|size| outside.select(runs, size, outside.index(0))).collect();
    let ty = allocation.result().ty();
    let memory = outside.allocate("memref.alloc", ty, &sizes);
    Builder::after(repeat).deallocate(memory);
    free.erase();

    let sizes = inside.mixed(&ty.spelled_shape(), &allocation.operands());
    let strides: Vec<_> =
        (0..sizes.len()).map(|axis| inside.product(sizes[axis + 1..].iter().copied())).collect();
    allocation.replace_with(&[inside.view(memory, inside.index(0), &sizes, &strides, ty)]);
    Some(())
}
