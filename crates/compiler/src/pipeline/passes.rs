//! Every pass, in the order in which they run. Each has tests under `tests/compiler`.

use mlir_memref_format::error::Result;

use super::Action::{Edit, Emit, Run, Upstream};
use super::Condition::*;
use super::{Action, Condition, Pass, Unit};
use crate::analysis::interface::Interface;
use crate::analysis::sizes;
use crate::input::{limits, source};
use crate::lower::tensors;
use crate::upstream::merging::cse;
use crate::upstream::sparse;
use crate::{backend, checks, entry, input, kernels, lower, memory, tooling, upstream, verify};
use mlir_memref_format::options::Pipeline;

const fn pass(
    stage: &'static str,
    name: &'static str,
    when: &'static [Condition],
    action: Action,
) -> Pass {
    Pass { stage, name, when, action }
}

#[rustfmt::skip]
pub(super) const PASSES: &[Pass] = &[
    pass("parse", "flatten-modules", &[], Run(flatten_modules)),
    pass("parse", "inline-resources", &[], Run(|unit| input::resources::inline(&unit.ir))),
    pass("parse", "tasks", &[BuiltIn, Had("async")], Edit(input::tasks::run_in_order)),
    pass("parse", "exports", &[], Emit(input::exports::make_public)),
    pass("parse", "plain-types", &[BuiltIn], Run(|unit| input::types::make_plain(&mut unit.ir))),
    pass("parse", "data-layout", &[Lowering], Edit(input::types::drop_data_layout)),
    pass("parse", "interface", &[], Run(read_interface)),
    pass("parse", "drop-uncallable", &[BuiltIn], Run(|unit| input::exports::drop_uncallable(&mut unit.ir, &unit.interface))),
    pass("parse", "async-runtime", &[BuiltIn, Had("async")], Run(|unit| input::tasks::refuse_runtime(&mut unit.ir))),
    pass("parse", "intrinsics", &[], Run(|unit| input::intrinsics::check(&unit.ir, &unit.request.target))),
    pass("parse", "verify", &[], Run(judge)),
    pass("parse", "prevent-folds", &[BuiltIn], Edit(upstream::math::prevent_folds)),
    pass("parse", "reserved-names", &[Lowering], Run(avoid_reserved_names)),
    pass("parse", "adapters", &[Lowering], Run(add_adapters)),
    pass("parse", "parameters", &[], Run(adapt_parameters)),
    pass("parse", "note-unsigned", &[Lowering], Edit(entry::note_unsigned)),
    pass("parse", "origins", &[BuiltIn, Checked], Edit(checks::note_origins)),
    pass("parse", "separate-steps", &[Lowering, Had("memref")], Edit(upstream::subviews::separate_steps)),
    pass("parse", "snapshots", &[BuiltIn, Had("bufferization")], Edit(lower::snapshots::take_at_each_use)),
    pass("parse", "fence-buffers", &[BuiltIn, Had("bufferization")], Edit(upstream::buffers::fence)),

    // The passes for TOSA fold whatever they meet.
    pass("tosa", "elementwise-before-tosa", &[BuiltIn, Had("tosa")], Edit(lower::elementwise::to_linalg)),
    pass("tosa", "tosa-ranks", &[BuiltIn, Had("tosa")], Run(infer_tosa_ranks)),
    pass("tosa", "tosa-types", &[BuiltIn, Had("tosa")], Edit(upstream::tosa::state_sizes)),
    pass("tosa", "check-tosa", &[BuiltIn, Had("tosa"), Checked], Edit(checks::sizes)),
    pass("tosa", "tosa-elements", &[BuiltIn, Had("tosa")], Run(|unit| upstream::tosa_elements::convert(&unit.ir))),
    pass("tosa", "dynamic-images", &[BuiltIn, Had("tosa")], Edit(lower::images::lower_dynamic)),
    pass("tosa", "tosa-to-linalg", &[BuiltIn, Had("tosa")], Upstream(TOSA_TO_LINALG)),
    pass("tosa", "drop-broadcasts", &[BuiltIn, Had("tosa")], Run(drop_broadcasts)),

    pass("linalg", "shape-to-arith", &[BuiltIn, Has("shape")], Run(lower_shapes)),
    pass("linalg", "dissolve-regions", &[BuiltIn, Had("scf")], Edit(lower::control::dissolve_regions)),
    pass("linalg", "sparse-selects", &[BuiltIn, Sparse], Edit(sparse::select_by_branching)),
    pass("linalg", "elementwise-to-linalg", &[BuiltIn], Edit(lower::elementwise::to_linalg)),
    pass("linalg", "prevent-scalar-folds", &[BuiltIn], Edit(upstream::math::prevent_scalar_folds)),
    pass("linalg", "gathers", &[BuiltIn], Run(lower_gathers)),
    pass("linalg", "strided-allocations", &[BuiltIn, Had("memref")], Run(allocate_flat)),

    pass("checks", "define-poison", &[BuiltIn, Verified], Edit(verify::poison::define_source)),
    pass("checks", "protect-arguments", &[Lowering], Edit(tensors::protect_arguments)),
    pass("checks", "check-shapes", &[Lowering, Checked], Edit(checks::sizes_and_indices)),
    pass("checks", "settle-dropped-axes", &[BuiltIn, Had("memref")], Edit(upstream::subviews::settle_dropped_axes)),

    pass("schedule", "schedule", &[Lowering, Scheduled], Run(apply_schedule)),

    pass("custom pipeline", "guard-one-shot", &[Custom], Edit(upstream::one_shot::copy_shared_tensors)),
    pass("custom pipeline", "custom", &[Custom], Run(run_custom)),

    pass("decompose", "globals", &[BuiltIn], Run(|unit| upstream::globals::lower(&unit.ir))),
    pass("decompose", "decompose", &[BuiltIn], Run(|unit| tensors::decompose(&mut unit.ir))),
    pass("decompose", "element-casts", &[BuiltIn], Edit(tensors::cast_by_element)),
    pass("decompose", "large-splats", &[BuiltIn], Edit(tensors::fill_large_splats)),
    pass("decompose", "result-sizes", &[BuiltIn], Run(foresee_results)),
    pass("decompose", "crops", &[BuiltIn], Edit(lower::crops::crop_before_padding)),
    pass("decompose", "generalize", &[BuiltIn], Upstream("linalg-generalize-named-ops, lower-affine")),
    pass("decompose", "sparse-prepare", &[BuiltIn, Sparse], Run(prepare_sparse)),

    pass("fuse", "inline", &[Fast], Run(inline)),
    // This folds a product into the sparse multiplication that samples it, which reassociates.
    pass("fuse", "sample-products", &[Fast, Sparse, Relaxed], Upstream("pre-sparsification-rewrite")),
    pass("fuse", "fold-structure", &[Fast], Edit(kernels::fusion::fold_structure)),
    pass("fuse", "softmax-reciprocals", &[Fast, Relaxed], Edit(kernels::math::multiply_by_reciprocals)),
    pass("fuse", "test-overlap", &[Fast], Edit(kernels::overlap::test_at_run_time)),
    pass("fuse", "restate-products", &[Fast], Run(restate_products)),
    pass("fuse", "fold-scales", &[Fast, Relaxed], Edit(kernels::scales::fold_into_weights)),
    pass("fuse", "block-rows", &[Fast], Emit(kernels::blocks::block_rows)),
    pass("fuse", "select", &[Fast], Emit(kernels::select::select)),
    pass("fuse", "fuse", &[Fast], Edit(kernels::fusion::fuse)),
    pass("fuse", "epilogues", &[Fast], Run(attach_epilogues)),
    pass("fuse", "note-kernels", &[Fast, Profiled], Run(note_kernels)),
    pass("fuse", "layouts", &[Fast], Edit(kernels::layout::choose)),
    pass("fuse", "pad-in-place", &[Fast], Edit(kernels::padding::pad_in_place)),
    pass("fuse", "emit-sparse", &[Fast, Sparse], Emit(kernels::emit_sparse)),

    pass("sparsify", "sparse-destinations", &[BuiltIn, Sparse], Edit(memory::destinations::unshare)),
    pass("sparsify", "sparse-operands", &[BuiltIn, Sparse], Run(|unit| sparse::mend_operands(&mut unit.ir))),
    pass("sparsify", "mark-sparse-sums", &[Fast, Sparse, Relaxed], Edit(kernels::math::mark_sparse_sums)),
    pass("sparsify", "sparsify", &[BuiltIn, Sparse], Run(sparsify)),

    pass("bufferize", "order-foralls", &[BuiltIn], Edit(lower::control::order_foralls)),
    pass("bufferize", "unmask", &[BuiltIn, Has("vector.mask")], Upstream("func.func(lower-vector-mask)")),
    pass("bufferize", "constructors", &[BuiltIn], Edit(lower::constructors::simplify)),
    pass("bufferize", "destinations", &[BuiltIn], Edit(memory::destinations::unshare)),
    pass("bufferize", "bufferize", &[BuiltIn], Run(|unit| memory::bufferize::bufferize(&unit.ir))),
    pass("bufferize", "sparse-results", &[BuiltIn, Sparse], Edit(sparse::mend_results)),
    pass("bufferize", "limit-globals", &[BuiltIn], Run(|unit| limits::check_globals(&unit.ir))),
    pass("bufferize", "lower-affine", &[BuiltIn], Upstream("lower-affine")),
    pass("bufferize", "assertions", &[BuiltIn], Edit(checks::assertions)),
    pass("bufferize", "check-scalars", &[BuiltIn, Checked], Edit(checks::scalar_operations)),
    pass("bufferize", "clean-buffers", &[BuiltIn], Run(clean_buffers)),

    pass("memory", "lift-jumps", &[BuiltIn], Run(|unit| lower::control::lift_jumps(&mut unit.ir))),
    pass("memory", "lasting-allocas", &[BuiltIn, Has("memref.alloca")], Edit(memory::stack::move_lasting_to_heap)),
    pass("memory", "release", &[BuiltIn], Run(release)),
    pass("memory", "expand-realloc", &[BuiltIn, Has("memref.realloc")], Upstream("expand-realloc")),
    pass("memory", "zero", &[BuiltIn], Edit(memory::zeroing::mark_or_zero)),

    pass("tile", "relax-arithmetic", &[Fast, Relaxed], Edit(kernels::math::relax)),
    pass("tile", "prefetch", &[Fast, Sparse], Emit(kernels::streams::prefetch)),
    pass("tile", "hoist-checks", &[Fast, Checked], Edit(checks::hoist)),
    pass("tile", "emit", &[Fast], Emit(kernels::emit)),
    pass("tile", "approximate", &[Fast, Relaxed], Emit(kernels::math::approximate)),

    pass("llvm dialect", "outline-operations", &[Plain], Edit(kernels::outline_operations)),
    pass("llvm dialect", "profile", &[Profiled], Run(profile)),
    pass("llvm dialect", "check-allocations", &[BuiltIn, Checked], Edit(checks::allocations)),
    pass("llvm dialect", "drop-repeated-checks", &[BuiltIn, Checked], Edit(checks::drop_repeats)),
    pass("llvm dialect", "small-floats", &[BuiltIn], Edit(lower::small_floats::emulate)),
    pass("llvm dialect", "expand-math", &[BuiltIn], Run(|unit| upstream::math::expand(&unit.ir))),
    pass("llvm dialect", "repair", &[BuiltIn], Edit(upstream::repair::repair)),
    pass("llvm dialect", "vectors-to-loops", &[BuiltIn, Has("vector")], Upstream(VECTORS_TO_LOOPS)),
    pass("llvm dialect", "bound-stack", &[BuiltIn], Edit(memory::stack::bound_stack)),
    pass("llvm dialect", "purposes", &[BuiltIn], Run(mark_purposes)),
    pass("llvm dialect", "linalg-to-loops", &[BuiltIn, Has("linalg")], Upstream("convert-linalg-to-loops")),
    pass("llvm dialect", "cut-blocks", &[BuiltIn], Edit(backend::pieces::cut_long_blocks)),
    pass("llvm dialect", "to-llvm", &[BuiltIn], Upstream(TO_LLVM)),
    pass("llvm dialect", "freeze", &[BuiltIn, Verified], Edit(verify::poison::freeze)),
    pass("llvm dialect", "bound-unrolling", &[BuiltIn], Edit(backend::unrolling::bound_unrolling)),

    pass("entries", "refuse-leftovers", &[], Run(|unit| lower::refuse_leftovers(&unit.ir))),
    pass("entries", "alignments", &[], Edit(upstream::alignment::assume_only_elements)),
    pass("entries", "polls", &[Stoppable], Edit(tooling::polls::insert)),
    pass("entries", "entries", &[], Run(generate_entries)),
    pass("entries", "constants", &[], Run(lay_out_constants)),
    pass("entries", "pack-arguments", &[BuiltIn], Edit(backend::arguments::pack_long_lists)),
    pass("entries", "name-symbols", &[], Run(name_symbols)),
    pass("entries", "debug-info", &[Debugged], Run(describe_lines)),
];

/// Upstream's `tosa-to-linalg-pipeline` validates against profiles, which real modules fail. Only
/// the folds of `canonicalize` are used: its patterns drop sparse encodings, and make a tensor static
/// although a loop grows it.
const TOSA_TO_LINALG: &str = "
    tosa-to-mlprogram,
    func.func(tosa-optional-decompositions, canonicalize{enable-patterns=none}, tosa-infer-shapes, tosa-make-broadcastable, tosa-to-linalg-named),
    func.func(tosa-to-scf, tosa-make-broadcastable, tosa-to-linalg, tosa-to-arith{include-apply-rescale=true}, tosa-to-tensor)";

const SHAPE_TO_ARITH: &str =
    "convert-shape-constraints, func.func(shape-to-shape-lowering), convert-shape-to-std";

const VECTORS_TO_LOOPS: &str =
    "func.func(lower-vector-mask, lower-vector-multi-reduction, convert-vector-to-scf)";

/// Functions are converted before `vector.print`, which would declare its helpers a second time.
const TO_LLVM: &str = "
    memref-expand, expand-strided-metadata, affine-expand-index-ops, lower-affine,
    convert-complex-to-standard, convert-math-to-funcs{min-width-of-fpowi-exponent=33},
    convert-scf-to-cf, cse, convert-math-to-llvm, convert-math-to-libm,
    convert-func-to-llvm, convert-vector-to-llvm{vector-contract-lowering=outerproduct force-32bit-vector-indices=false enable-x86vector=true},
    convert-to-llvm, reconcile-unrealized-casts";

/// What our own additions may have left, after a pipeline that did not expect them.
const FINISH_CUSTOM: &str = "convert-arith-to-llvm, reconcile-unrealized-casts";

fn flatten_modules(unit: &mut Unit) -> Result<()> {
    input::modules::flatten(&unit.ir)?;
    unit.is_lowered = lower::first_leftover(unit.module()).is_none();
    Ok(())
}

fn read_interface(unit: &mut Unit) -> Result<()> {
    unit.interface = Interface::read(&unit.ir, &unit.options().signatures)?;
    Ok(())
}

fn judge(unit: &mut Unit) -> Result<()> {
    unit.verdict = verify::verify(&unit.ir, &unit.interface, unit.options());
    Ok(())
}

fn infer_tosa_ranks(unit: &mut Unit) -> Result<()> {
    unit.ir.run("func.func(tosa-infer-shapes)")?;
    limits::check_tosa_ranks(&unit.ir)
}

fn drop_broadcasts(unit: &mut Unit) -> Result<()> {
    cse(&mut unit.ir)?;
    upstream::broadcasts::drop_needless_broadcasts(unit.module());
    cse(&mut unit.ir)
}

fn lower_shapes(unit: &mut Unit) -> Result<()> {
    lower::shapes::simplify(unit.module());
    unit.ir.run(SHAPE_TO_ARITH)
}

fn allocate_flat(unit: &mut Unit) -> Result<()> {
    lower::layouts::allocate_flat(&unit.ir, unit.options().checks)
}

fn lower_gathers(unit: &mut Unit) -> Result<()> {
    lower::gathers::lower_gathers(unit.module(), unit.options().checks);
    Ok(())
}

fn avoid_reserved_names(unit: &mut Unit) -> Result<()> {
    input::names::avoid_reserved(unit.module(), &mut unit.interface);
    Ok(())
}

fn add_adapters(unit: &mut Unit) -> Result<()> {
    input::adapters::add(unit.module(), &mut unit.interface);
    Ok(())
}

fn adapt_parameters(unit: &mut Unit) -> Result<()> {
    let options = unit.options();
    match unit.meets(BuiltIn) {
        true => input::parameters::adapt(unit.module(), &mut unit.interface, options),
        false => input::parameters::refuse_options(options),
    }
}

fn foresee_results(unit: &mut Unit) -> Result<()> {
    sizes::foresee_results(unit.module(), &mut unit.interface);
    Ok(())
}

fn mark_purposes(unit: &mut Unit) -> Result<()> {
    memory::purposes::mark(unit.module(), &unit.interface);
    Ok(())
}

fn apply_schedule(unit: &mut Unit) -> Result<()> {
    let schedule = unit.options().schedule.as_deref().unwrap_or_default();
    unit.ir.apply_schedule(&source::prepare(schedule.as_bytes(), "schedule")?)?;
    unit.ir.settle()
}

/// No later check could be lowered, so all of them go in first.
fn run_custom(unit: &mut Unit) -> Result<()> {
    let Pipeline::Custom(passes) = &unit.options().pipeline else { return Ok(()) };
    if unit.options().checks {
        checks::scalar_operations(unit.module());
        checks::allocations(unit.module());
    }
    checks::assertions(unit.module());
    for step in super::custom::steps(passes) {
        unit.observer.start_pass("custom pipeline", step);
        unit.ir.run(step)?;
        unit.observer.show(step, || Ok(unit.module().print()))?;
    }
    unit.observer.start_pass("custom pipeline", "custom");
    input::adapters::finish(&mut unit.ir, &unit.interface)?;
    unit.ir.run(FINISH_CUSTOM)
}

fn prepare_sparse(unit: &mut Unit) -> Result<()> {
    let is_checked = unit.options().checks;
    let has_kernel = unit.meets(Fast).then_some(kernels::can_merge as _);
    sparse::prepare(&mut unit.ir, is_checked, has_kernel)
}

fn sparsify(unit: &mut Unit) -> Result<()> {
    let is_checked = unit.options().checks;
    sparse::sparsify(&mut unit.ir, is_checked)
}

fn inline(unit: &mut Unit) -> Result<()> {
    if lower::inline::inline_calls(unit.module()) {
        cse(&mut unit.ir)?;
        // Operations of different functions have only now met.
        sparse::guard_rewrites(unit.module());
    }
    Ok(())
}

fn clean_buffers(unit: &mut Unit) -> Result<()> {
    unit.ir.run("convert-bufferization-to-memref, canonicalize")?;
    cse(&mut unit.ir)
}

fn restate_products(unit: &mut Unit) -> Result<()> {
    // Products that share an operand then share its conversion.
    match kernels::restate::restate_products(unit.module(), unit.options(), &unit.request.target) {
        true => cse(&mut unit.ir),
        false => Ok(()),
    }
}

fn attach_epilogues(unit: &mut Unit) -> Result<()> {
    kernels::epilogue::attach_consumers(unit.module());
    unit.plans = kernels::report::describe(&unit.ir, &unit.source_names);
    Ok(())
}

fn release(unit: &mut Unit) -> Result<()> {
    memory::release::release(unit.module(), unit.interface.state);
    Ok(())
}

fn generate_entries(unit: &mut Unit) -> Result<()> {
    let (interface, manifest) =
        (std::mem::take(&mut unit.interface), std::mem::take(&mut unit.manifest));
    let system = unit.request.target.platform.system;
    let is_linked = unit.options().namespace.is_some();
    unit.manifest = entry::generate(&unit.ir, interface, manifest, system, is_linked)?;
    Ok(())
}

fn lay_out_constants(unit: &mut Unit) -> Result<()> {
    entry::constants::lay_out(&unit.ir, unit.request)
}

fn note_kernels(unit: &mut Unit) -> Result<()> {
    unit.kernels = tooling::profile::kernels(&unit.ir);
    Ok(())
}

fn profile(unit: &mut Unit) -> Result<()> {
    unit.manifest.sites =
        tooling::profile::insert(&unit.ir, &unit.interface, &unit.source_names, &unit.kernels);
    Ok(())
}

fn name_symbols(unit: &mut Unit) -> Result<()> {
    tooling::symbols::name_after_source(&unit.ir, &unit.source_names);
    Ok(())
}

fn describe_lines(unit: &mut Unit) -> Result<()> {
    let folder = unit.options().debug_folder.as_deref().unwrap_or_default();
    tooling::lines::describe(&mut unit.ir, folder)
}
