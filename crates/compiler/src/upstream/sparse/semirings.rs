//! Mends or recognises the uses of `unary`, `binary`, `reduce` and `select` that the sparsifier gets
//! wrong.

use mlir_memref_format::error::Result;
use mlir_memref_format::signature::{LevelFormat, Part};
use mlir_memref_ir::{Builder, Ir, Op, Value};

use super::algebra::{CUSTOM, PRODUCTS, UNIONS};
use super::hazards::has_level;
use super::{densify, is_one_case, presence, sparse_type};
use crate::analysis::structured::{Generic, Operand, is_fresh, touches_sparse};

/// Anywhere else, nothing says what is present.
pub(super) fn refuse_strays(ir: &Ir) -> Result<()> {
    let is_stray = |op: &Op| !op.parent().is_some_and(|parent| parent.is("linalg.generic"));
    let Some(op) = ir.module().find(&CUSTOM).into_iter().find(is_stray) else { return Ok(()) };
    let name = op.name();
    Err(ir.error_at(op, format_args!("`{name}` must stand directly in a linalg operation's body")))
}

/// A `reduce` starts from its identity or from the output, depending on the format. So it is given a
/// dense output full of its identity, and the result is combined with the old one afterwards.
pub(super) fn start_from_identity(generic: &Generic) {
    let (op, Some(reduce)) = (generic.op, final_reduce(generic)) else { return };
    let (old, identity) = (generic.outputs[0].value, reduce.operand(2));
    if !old.ty().is_dense_tensor() {
        return;
    }
    op.set_operand(generic.inputs.len(), densify::filled(Builder::before(op), old, identity));
    if is_fresh(old) {
        return;
    }
    let b = Builder::after(op);
    let total = b.elementwise(&[old, old], b.empty_like(old), |b, terms| {
        presence::case(b, reduce, 0, &terms[..2])[0]
    });
    op.result().replace_uses(total.result());
    total.set_operand(usize::from(reduce.operand(0) == generic.outputs[0].element), op.result());
}

/// The `reduce` that folds a term into the only output, which nothing else reads.
fn final_reduce(generic: &Generic) -> Option<Op> {
    let ([output], &[yielded]) = (&generic.outputs[..], &generic.yielded()[..]) else {
        return None;
    };
    let reduce = yielded.defined_by("sparse_tensor.reduce")?;
    let is_total = matches!(output.element.uses()[..], [(user, 0 | 1)] if user == reduce);
    let read = reduce.body().ops().into_iter().flat_map(Op::captures).chain([reduce.operand(2)]);
    let is_closed =
        read.filter(|value| value.is_inside(generic.op)).all(|own| own.is_inside(reduce));
    (is_total && is_closed && !output.map.is_permutation()).then_some(reduce)
}

/// Whether the body has one of these operations in a place where the sparsifier cannot be trusted.
pub(super) fn is_unsafe(generic: &Generic) -> bool {
    let is_element = |value: &Value| generic.operands().any(|operand| operand.element == *value);
    let sparse = generic.inputs.iter().filter(|input| input.value.ty().is_sparse());
    let entries = generic.derived(sparse.map(|input| input.element));
    let totals = generic.derived(generic.outputs.iter().map(|output| output.element));
    // An entry that only picks out a dense term, as in a sampled product, works as a product does.
    let samples = |op: Op| {
        let (picks, terms): (Vec<_>, Vec<_>) =
            op.operands().into_iter().partition(|operand| entries.contains(operand));
        is_one_case(op)
            && matches!((&picks[..], &terms[..]), ([pick], [term]) if is_element(pick) && !totals.contains(term))
    };
    generic.body().into_iter().any(|op| match op.name() {
        name if !CUSTOM.contains(&name) => false,
        _ if !touches_sparse(generic.op) => true,
        "sparse_tensor.reduce" => {
            final_reduce(generic) != Some(op)
                || !op.operands().iter().any(|term| entries.contains(term))
                || generic.inputs.iter().any(|input| restarts(generic, input))
        }
        "sparse_tensor.select" => !is_stored(generic, op),
        "sparse_tensor.binary" if !op.operands().iter().all(is_element) && !samples(op) => true,
        _ => op.result().uses().into_iter().any(|(user, _)| !can_use(generic, user, op)),
    })
}

/// Whether `user` may take the result of a `unary` or a `binary`.
fn can_use(generic: &Generic, user: Op, custom: Op) -> bool {
    let is_total = |value: &Value| generic.outputs.iter().any(|output| output.element == *value);
    let is_alone = generic.body().iter().filter(|op| CUSTOM.contains(&op.name())).count() == 1;
    // A zero can stand in for an empty case only if nothing tells the two apart afterwards.
    let has_first_case = is_alone || !custom.regions()[0].blocks().is_empty();
    match user.name() {
        "linalg.yield" | "sparse_tensor.reduce" | "sparse_tensor.select" => true,
        name if UNIONS.contains(&name) => {
            has_first_case && !name.contains(".sub") && user.operands().iter().any(is_total)
        }
        name => has_first_case && PRODUCTS.contains(&name),
    }
}

/// Arithmetic on the result of an empty `present` or `overlap` case crashes. To it, that is a zero.
pub(super) fn fill_first_cases(generic: &Generic) {
    let is_arithmetic =
        |(user, _): &(Op, usize)| !matches!(user.dialect(), "linalg" | "sparse_tensor");
    for op in generic.op.find(&["sparse_tensor.unary", "sparse_tensor.binary"]) {
        if op.regions()[0].blocks().is_empty() && op.result().uses().iter().any(is_arithmetic) {
            let b = Builder::before(op);
            let zero = presence::zero(b, op.result().ty());
            let types: Vec<_> = op.operands().iter().map(|operand| operand.ty()).collect();
            b.add_block(op, 0, &types).0.op("sparse_tensor.yield", &[zero]).build();
        }
    }
}

fn is_stored(generic: &Generic, op: Op) -> bool {
    let can_leave_out = |output: &Operand| {
        let last =
            sparse_type(output.value.ty()).and_then(|ty| ty.encoding().levels().last().cloned());
        last.is_some_and(|level| level.format() != LevelFormat::Dense)
    };
    generic.outputs.iter().all(can_leave_out)
        && op.result().uses().iter().all(|(user, _)| user.is("linalg.yield"))
}

/// Whether the levels of `input` go from reduced to kept, and a reduction may come after that too.
fn restarts(generic: &Generic, input: &Operand) -> bool {
    let Some(ty) = sparse_type(input.value.ty()) else { return false };
    let reduced: Vec<_> = generic.loops().filter(|&number| generic.reductions[number]).collect();
    let is_reduced =
        |axis: usize| reduced.iter().any(|&number| input.map.results[axis].uses(number));
    let mut from_first_reduced =
        ty.encoding().levels().iter().skip_while(|level| !is_reduced(level.axis()));
    let is_split = |&number: &usize| has_level(input, number, |level| level.part() != Part::Whole);
    from_first_reduced.any(|level| !is_reduced(level.axis()))
        && (reduced.len() > 1 || reduced.iter().any(is_split))
}
