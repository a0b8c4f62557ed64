//! Decides whether a contraction is worth the packing, and which operand is packed.

use mlir_memref_ir::{Builder, Map, Ty, Value};

use crate::analysis::aliases::{Root, first_user};
use crate::analysis::contraction::Contraction;
use crate::analysis::plan::{Plan, ProductPlan, Tile};
use crate::analysis::structured::{Generic, Operand, shape_source, touches_sparse};
use crate::kernels::loops::is_reorderable;
use crate::kernels::select::{Declined, Offer, Selection, require};

/// Below this many multiply-adds, plain loops finish before the tables are built.
const LEAST_WORK: i64 = 4096;
/// With fewer columns than this, most lanes of a tile would be padding.
const LEAST_COLUMNS: i64 = 4;

pub(in crate::kernels) fn plan(generic: &Generic, selection: &Selection) -> Offer {
    let is_dense_pair = generic.inputs.len() == 2 && !touches_sparse(generic.op);
    let contraction =
        Contraction::of(generic).filter(|_| is_dense_pair).ok_or(Declined::OtherKind)?;
    let sum = contraction.output.element.ty();
    // LLVM packs a vector of any other width into bits, where memory gives each element whole bytes.
    let bits = |ty: Ty| ty.float_bits().or(ty.integer_bits());
    let fills_its_bytes =
        |operand: &Operand| matches!(bits(operand.element.ty()), Some(8 | 16 | 32 | 64));
    let is_linear = |operand: &Operand| {
        let ty = operand.value.ty();
        (ty.is_tensor() || (ty.layout().is_some() && !ty.has_memory_space()))
            && operand.map.results.iter().all(|result| result.coefficient(None).is_some())
    };
    require(
        contraction.static_count(generic.loops()).is_none_or(|work| work >= LEAST_WORK),
        "it is too small to repay packing",
    )?;
    require(
        matches!(
            (sum.float_bits(), sum.integer_bits()),
            (Some(32 | 64), _) | (_, Some(16 | 32 | 64))
        ),
        "its sums are not f32, f64, i16, i32 or i64",
    )?;
    require(
        generic.operands().all(fills_its_bytes),
        "an operand's elements are not of 8, 16, 32 or 64 bits",
    )?;
    require(generic.operands().all(is_linear), "an operand's address is not linear in the loops")?;
    require(
        is_reorderable(generic, &selection.aliases),
        "its output may overlap itself or an input",
    )?;

    // Pack a constant if there is one, and otherwise the operand that runs along the output.
    let rank = |packed: usize| {
        let groups = contraction.groups(packed);
        let columns = contraction.static_count(groups.columns.iter().copied());
        let ahead = is_constant(contraction.factors[packed].operand.value, selection)
            && groups.batches.is_empty()
            && columns.and(contraction.static_count(groups.depth.iter().copied())).is_some();
        let is_along = groups
            .columns
            .last()
            .is_some_and(|&number| contraction.output.static_stride(number) == Some(1));
        (columns.is_none_or(|count| count >= LEAST_COLUMNS) && (ahead || !groups.rows.is_empty()))
            .then_some((ahead, is_along, packed))
    };
    let (ahead, _, packed) = rank(0)
        .max(rank(1))
        .ok_or(Declined::Because("it has too few rows or columns for a tile"))?;
    let unit = selection.target.vector_unit();
    let tile = Tile {
        rows: unit.tile_rows,
        columns: unit.tile_vectors * unit.bytes / sum.size().unwrap_or(8),
    };
    Ok(Plan::Product(ProductPlan { packed, ahead, tile, has_initial: false }))
}

fn is_constant(mut array: Value, selection: &Selection) -> bool {
    while let Some(op) = array.definition().filter(|_| array.ty().is_tensor()) {
        match op.name() {
            "tensor.cast"
            | "tensor.collapse_shape"
            | "tensor.expand_shape"
            | "tensor.extract_slice"
            | "tensor.reshape"
            | "bufferization.to_tensor" => array = op.operand(0),
            name => return name == "arith.constant",
        }
    }
    array.ty().is_memref()
        && matches!(selection.aliases.root(array), Root::Global(name) if selection.constants.contains(&name))
}

/// Takes over the fill that gives the output its first value, which then costs no trip through memory.
pub(in crate::kernels) fn take_initial(generic: &Generic, plan: ProductPlan) -> ProductPlan {
    let (mut generic, output) = (generic.clone(), &generic.outputs[0]);
    let (b, old) = (Builder::before(generic.op), output.value);
    let fill = match old.defined_by("memref.alloc") {
        Some(_) => {
            first_user(old, None).filter(|&fill| first_user(old, Some(fill)) == Some(generic.op))
        }
        None => old.definition(),
    };
    let fill = fill
        .and_then(Generic::of)
        .filter(|fill| old.ty().is_tensor() || fill.outputs[0].value == old);
    let is_whole = output.map.results.iter().all(|result| result.as_input().is_some());
    // The sparsifier would fold a conversion into an operation whose output is empty.
    let is_converted = generic
        .op
        .results()
        .iter()
        .flat_map(|result| result.uses())
        .any(|(user, _)| touches_sparse(user));
    let splat = || Some(b.constant(old.constant()?.splat_value()?, output.element.ty()));
    let initial = (is_whole && !is_converted)
        .then(|| fill.as_ref().and_then(Generic::fill_value).or_else(splat));
    let Some(initial) = initial.flatten() else { return plan };

    if old.ty().is_tensor() {
        generic.outputs[0].value = b.empty_like(shape_source(old));
    }
    let (element, map) = (
        generic.op.body().insert_argument(2, initial.ty()),
        Map { results: Vec::new(), ..output.map },
    );
    generic.inputs.push(Operand { value: initial, map, element });
    generic.write_operands();
    fill.into_iter().filter(|fill| fill.op.is_unused()).for_each(|fill| fill.op.erase());
    ProductPlan { has_initial: true, ..plan }
}
