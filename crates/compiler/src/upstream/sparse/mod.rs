//! Runs the sparsifier, and steers round its hazards.

mod algebra;
mod buffers;
mod copies;
mod declined;
mod densify;
mod destinations;
mod fixed_axes;
mod hazards;
mod indices;
mod insertions;
mod orders;
mod others;
mod presence;
mod reshapes;
mod sampling;
mod scratch;
mod semirings;
mod shapes;
mod widths;

pub(crate) use algebra::{PRODUCTS, UNIONS, keeps_zero};
pub(crate) use destinations::{is_one_case, vanishes};
pub(crate) use hazards::holds_for_equals;
pub(crate) use presence::case as inline_case;
pub(crate) use widths::require_fit;

use mlir_memref_format::error::{Error, Result};
use mlir_memref_ir::{Builder, Ir, Op};

use crate::analysis::sparse::sparse_type;
use crate::analysis::structured::{Generic, touches_sparse};
use crate::checks;
use crate::marks::NEEDS_KERNEL;

/// The sparse half of upstream's `sparsification-and-bufferization`, less its hoisting, which moves
/// accesses above their checks. `sparse-assembler` is left out too: it cannot take dynamic shapes,
/// and the sparsifier's own storage can be passed with no copy.
const TO_LOOPS: &str =
    "func.func(empty-tensor-to-alloc-tensor), sparse-reinterpret-map, sparsification";
const TO_INSERTIONS: &str = "
    func.func(empty-tensor-to-alloc-tensor),
    func.func(stage-sparse-ops), lower-sparse-ops-to-foreach{enable-runtime-library=false}";
const TO_BUFFERS: &str = "
    sparse-reinterpret-map{scope=except-generic}, func.func(lower-sparse-foreach-to-scf),
    sparse-tensor-codegen, sparse-buffer-rewrite,
    reconcile-unrealized-casts, sparse-storage-specifier-to-llvm, linalg-generalize-named-ops";

pub(crate) fn is_used(module: Op) -> bool {
    let mut values = module.descendants().into_iter().flat_map(Op::defined_values);
    values.any(|value| value.ty().is_sparse())
        || module.walk().any(|op| op.dialect() == "sparse_tensor")
}

/// What must be mended before any of upstream's sparse rewrites run. An operation that it would
/// miscompile is spared its dense copies if it `has_kernel`.
pub(crate) fn prepare(
    ir: &mut Ir,
    is_checked: bool,
    has_kernel: Option<fn(&Generic) -> bool>,
) -> Result<()> {
    others::lift_jumps(ir)?;
    semirings::refuse_strays(ir)?;
    let module = ir.module();
    others::rewrite(module);
    insertions::settle(module, is_checked);
    sparse_generics(module).for_each(|generic| semirings::start_from_identity(&generic));
    destinations::settle_destinations(module);
    sparse_generics(module).for_each(|generic| orders::convert_inputs(&generic));
    for generic in module.find(&["linalg.generic"]).into_iter().filter_map(Generic::of) {
        if semirings::is_unsafe(&generic) || hazards::is_unsafe(&generic) {
            match has_kernel.is_some_and(|has_kernel| has_kernel(&generic)) {
                true => generic.op.set_location(generic.op.location().marked(NEEDS_KERNEL)),
                false => densify::generic(&generic),
            }
        } else {
            semirings::fill_first_cases(&generic);
        }
    }
    reshapes::go_by_axes(module);
    guard_rewrites(module);
    Ok(())
}

/// Gives dense copies after all to what has been rewritten so that it lost its kernel.
pub(crate) fn densify_spared(module: Op) {
    let is_spared = |generic: &Generic| generic.op.location().has_mark(NEEDS_KERNEL);
    sparse_generics(module).filter(is_spared).for_each(|generic| densify::generic(&generic));
}

/// Mends the pairs of operations that `pre-sparsification-rewrite` would merge wrongly.
pub(crate) fn guard_rewrites(module: Op) {
    shapes::separate_casts(module);
    sparse_generics(module).for_each(|generic| sampling::allocate_outputs(&generic));
}

/// What must be mended in the operations that the sparsifier will lower.
pub(crate) fn mend_operands(ir: &mut Ir) -> Result<()> {
    let fillings = ir.module().find(&["sparse_tensor.convert", "sparse_tensor.concatenate"]);
    for op in fillings {
        orders::sort_result(op);
        widths::sort_in_wide_list(op);
    }
    let conversions = ir.module().find(&["sparse_tensor.convert"]);
    conversions.into_iter().for_each(widths::convert_through_index);
    for op in ir.module().descendants() {
        match op.name() {
            "sparse_tensor.convert" | "sparse_tensor.reorder_coo" => copy_before_sorting(op),
            "sparse_tensor.foreach" => others::hide_yielded_arguments(op),
            "arith.index_cast" => widths::widen_cast(op),
            // The call's record frees these, and this one may be an argument's storage.
            "bufferization.dealloc_tensor"
                if op.operand(0).ty().is_sparse() && op.operand(0).definition().is_none() =>
            {
                op.erase()
            }
            _ => {}
        }
    }
    ir.module().find(&["bufferization.alloc_tensor"]).into_iter().for_each(copies::copy_by_levels);
    // The sparsifier starts with this too. It makes sparse operations out of dense ones.
    ir.run("pre-sparsification-rewrite")?;
    let module = ir.module();
    sparse_generics(module).for_each(fixed_axes::slice_inputs);
    sparse_generics(module).for_each(|generic| shapes::hide_single_blocks(&generic));
    for (number, generic) in sparse_generics(module).enumerate() {
        scratch::outline_reduction(module, &generic, number);
    }
    buffers::keep_tensors_from_memrefs(module);
    sparse_generics(module).for_each(indices::read_from_lists);
    Ok(())
}

pub(crate) fn sparsify(ir: &mut Ir, is_checked: bool) -> Result<()> {
    let context = |error: Error| error.context("MLIR's sparsifier cannot lower this module");
    let check_allocations = |ir: &Ir| {
        if is_checked {
            checks::sparse_allocations(ir.module());
        }
    };
    check_allocations(ir);
    ir.run(TO_LOOPS).map_err(context)?;
    declined::settle_generics(ir)?;
    declined::refuse_others(ir)?;
    ir.run(TO_INSERTIONS).map_err(context)?;
    check_allocations(ir);
    ir.run(TO_BUFFERS).map_err(context)
}

/// What must be mended in the sparsifier's loops, once they are on buffers.
pub(crate) fn mend_results(module: Op) {
    indices::remove_lists(module);
    widths::guard(module);
}

/// Each is read only when it is reached, since rewriting one changes the operands of the next.
fn sparse_generics(module: Op) -> impl Iterator<Item = Generic> {
    let ops = module.find(&["linalg.generic"]).into_iter();
    ops.filter(|&op| touches_sparse(op)).filter_map(Generic::of)
}

/// Converting from an unordered coordinate list sorts its buffers in place.
fn copy_before_sorting(op: Op) {
    if orders::is_unordered(op.operand(0).ty()) {
        op.set_operand(0, Builder::before(op).copy_tensor(op.operand(0)));
    }
}

/// A `select` between whole sparse tensors is not lowered by the sparsifier.
pub(crate) fn select_by_branching(module: Op) {
    let is_whole = |op: &Op| op.result().ty().is_sparse() && !op.operand(0).ty().is_tensor();
    for op in module.find(&["arith.select"]).into_iter().filter(is_whole) {
        let choice = Builder::before(op).choose(
            op.operand(0),
            &[op.result().ty()],
            |_| vec![op.operand(1)],
            |_| vec![op.operand(2)],
        );
        op.replace_with(&choice.results());
    }
}
