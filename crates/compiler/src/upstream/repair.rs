//! Rewrites the operations that upstream lowers wrongly, or crashes on.

use std::collections::{HashMap, HashSet};

use mlir_memref_ir::{Builder, Op, Predicate, Value};

use crate::analysis::effects::MASKED_ACCESSES;
use crate::analysis::extents::reshaped_groups;

pub(crate) fn repair(module: Op) {
    for op in module.descendants() {
        match op.name() {
            "math.clampf" => clamp(op),
            "scf.index_switch" => switch_on_32_bits(op),
            "memref.expand_shape" => expand_by_strides(op),
            "memref.alloca_scope" => restore_stack(op),
            "memref.atomic_rmw" | "memref.generic_atomic_rmw" => super::atomics::exchange_bytes(op),
            "vector.transfer_read" | "vector.transfer_write" => super::transfers::straighten(op),
            "vector.extract" | "vector.insert" => super::positions::choose_rows(op),
            "vector.load" if is_many_rows(op.result(), op.operand(0)) => {
                let (b, ty) = (Builder::before(op), op.result().ty());
                op.replace_with(&[b.read_vector(op.operand(0), &op.operands()[1..], ty)]);
            }
            "vector.store" if is_many_rows(op.operand(0), op.operand(1)) => {
                Builder::before(op).write_vector(op.operand(0), op.operand(1), &op.operands()[2..]);
                op.erase();
            }
            _ => {}
        }
    }
    for op in module.descendants() {
        match op.name() {
            "vector.load" => odd_widths_as_bytes(op, 0, None),
            "vector.store" | "vector.transfer_write" => odd_widths_as_bytes(op, 1, Some(0)),
            "vector.transfer_read" => {
                odd_widths_as_bytes(op, 0, Some(1 + op.operand(0).ty().rank()))
            }
            name if MASKED_ACCESSES.contains(&name) => {
                odd_widths_as_bytes(op, 0, Some(op.operands().len() - 1));
            }
            _ => {}
        }
    }
}

/// Upstream's lowering cannot return a memref, or have a loop or a branch inside.
fn restore_stack(scope: Op) {
    let b = Builder::before(scope);
    let level = b.op("llvm.intr.stacksave", &[]).value(b.context.pointer());
    let results = b.splice(scope.body());
    b.op("llvm.intr.stackrestore", &[level]).build();
    scope.replace_with(&results);
}

/// `math-expand-ops` mixes up the two bounds.
fn clamp(op: Op) {
    let b = Builder::before(op);
    op.replace_with(&[b.apply(
        "arith.maximumf",
        &[b.apply("arith.minimumf", &[op.operand(0), op.operand(2)]), op.operand(1)],
    )]);
}

/// `convert-scf-to-cf` keeps only the low half of the index and of each case.
fn switch_on_32_bits(op: Op) {
    let (b, index, mut cases) = (Builder::before(op), op.operand(0), op.integers("cases"));
    let is_small = |case: &i64| i32::try_from(*case).is_ok();
    let taken: HashSet<_> = cases.iter().copied().collect();
    let mut unused = (0..).filter(|number| !taken.contains(number));
    let mut next_unused = || unused.next().expect("the numbers do not end");
    let fits = b.compare(b.add(index, b.index(1 << 31)), Predicate::Ult, b.index(1 << 32));
    let stand_in = next_unused();
    let mut narrow = b.select(fits, index, b.index(stand_in));
    for case in cases.iter_mut().filter(|case| !is_small(case)) {
        let wide = std::mem::replace(case, next_unused());
        let is_other = b.compare(index, Predicate::Eq, b.index(*case));
        narrow = b.select(is_other, b.index(stand_in), narrow);
        narrow = b.select(b.compare(index, Predicate::Eq, b.index(wide)), b.index(*case), narrow);
    }
    op.set_operand(0, narrow);
    op.set_attr("cases", b.context.i64s(&cases));
}

/// `expand-strided-metadata` crashes when one axis expands into two of dynamic size.
fn expand_by_strides(op: Op) {
    let (b, source) = (Builder::before(op), op.operand(0));
    if op.operands().len() < 3 {
        return;
    }
    let sizes = b.mixed(&op.integers("static_output_shape"), &op.operands()[1..]);
    let (base, offset, source_strides) = b.metadata(source);
    let mut strides = sizes.clone();
    for (group, mut stride) in reshaped_groups(op).into_iter().zip(source_strides) {
        for axis in group.into_iter().rev() {
            strides[axis] = stride;
            stride = b.mul(stride, sizes[axis]);
        }
    }
    op.replace_with(&[b.view(base, offset, &sizes, &strides, op.result().ty())]);
}

/// Only transfers are lowered with more than one dimension.
fn is_many_rows(vector: Value, memref: Value) -> bool {
    !memref.ty().element().is_vector() && (2..=memref.ty().rank()).contains(&vector.ty().rank())
}

/// LLVM packs a vector of `i1`, `i4` or `i24` into bits, while a memref gives each whole bytes.
fn odd_widths_as_bytes(op: Op, memref: usize, data: Option<usize>) {
    let (b, ty) = (Builder::before(op), op.operand(memref).ty());
    let room = |bits: u32| bits.max(8).next_power_of_two();
    let bits = ty.element().integer_bits().or(ty.element().float_bits().filter(|&bits| bits < 8));
    let Some(bits) = bits.filter(|&bits| ty.is_memref() && bits != room(bits)) else { return };
    let (narrow, wide) = (b.context.integer(bits), b.context.integer(room(bits)));
    let cast = |name, value: Value, element| b.cast(name, value, value.ty().with_element(element));
    let same_bits = match ty.element().float_bits() {
        Some(_) => "arith.bitcast",
        None => "builtin.unrealized_conversion_cast",
    };
    let mut mapping = HashMap::from([(
        op.operand(memref),
        b.reinterpret(op.operand(memref), ty.with_element(wide)),
    )]);
    let data = data.map(|position| {
        (position, cast("arith.extui", cast(same_bits, op.operand(position), narrow), wide))
    });
    let copy = b.copy(op, &mut mapping);
    if let Some((position, bytes)) = data {
        copy.set_operand(position, bytes);
    }
    let narrowed = |result: Value| {
        result.set_ty(result.ty().with_element(wide));
        cast(same_bits, cast("arith.trunci", result, narrow), ty.element())
    };
    op.replace_with(&copy.results().into_iter().map(narrowed).collect::<Vec<_>>());
}
