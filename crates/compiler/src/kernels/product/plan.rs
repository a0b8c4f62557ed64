//! Decides whether a contraction is worth the packing, and which operand is packed.

use mlir_memref_format::target::{DotProduct, VectorUnit};
use mlir_memref_ir::Value;

use crate::analysis::aliases::Root;
use crate::analysis::constants::evaluate;
use crate::analysis::contraction::{Contraction, Factor};
use crate::analysis::plan::{Plan, ProductPlan, Tile};
use crate::analysis::structured::{Generic, Operand, touches_sparse};
use crate::kernels::select::{Declined, Offer, Selection, require};

/// Below this many multiply-adds, plain loops finish before the tables are built.
const LEAST_WORK: i64 = 4096;
/// With fewer columns than this, most lanes of a tile would be padding.
pub(in crate::kernels) const LEAST_COLUMNS: i64 = 4;
/// A tile of one register has this many rows, to hide the latency of a multiply-add.
const NARROW_ROWS: usize = 8;

pub(in crate::kernels) fn repays_packing(generic: &Generic) -> bool {
    generic.static_count(generic.loops()).is_none_or(|work| work >= LEAST_WORK)
}

pub(in crate::kernels) fn plan(generic: &Generic, selection: &Selection) -> Offer {
    let is_dense_pair = generic.inputs.len() == 2 && !touches_sparse(generic.op);
    let contraction =
        Contraction::of(generic).filter(|_| is_dense_pair).ok_or(Declined::OtherKind)?;
    let is_complex = contraction.sum.complex_part().is_some();
    let sum = contraction.sum.complex_part().unwrap_or(contraction.sum);
    // LLVM packs a vector of any other width into bits, where memory gives each element whole bytes.

    let fills_its_bytes = |operand: &Operand| {
        is_complex || matches!(operand.element.ty().bits(), Some(8 | 16 | 32 | 64))
    };
    let is_linear = |operand: &Operand| {
        let ty = operand.value.ty();
        (ty.is_tensor() || (ty.layout().is_some() && !ty.has_memory_space()))
            && operand.map.is_linear()
    };
    require(repays_packing(generic), "it is too small to repay packing")?;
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
    require(!is_complex || !selection.is_exact, "its complex sums would be rounded differently")?;
    require(generic.operands().all(is_linear), "an operand's address is not linear in the loops")?;
    selection.require_reorderable(generic)?;

    // Pack a constant if there is one, then what suits the best instruction, then a convolution's
    // filter, and otherwise the operand that runs along the output.
    let rank = |packed: usize| {
        let (groups, operand) = (contraction.groups(packed), contraction.factors[packed].operand);
        let count = |loops: &[usize]| generic.static_count(loops.iter().copied());
        let columns = count(&groups.columns);
        let ahead = is_constant(operand.value, selection)
            && !is_complex
            && columns.and(count(&groups.depth)).and(count(&groups.batches)).is_some();
        let fits = |dot: &&DotProduct| takes(dot, &contraction, packed);
        let group = selection.target.dot_products().find(fits).map_or(1, |dot| dot.group);
        // Only a tensor can be given the layout that this needs.
        let is_filter = generic.has_window(contraction.factors[1 - packed].operand)
            && operand.value.ty().is_tensor()
            && columns.is_none_or(|count| count >= 4 * LEAST_COLUMNS)
            && !selection.is_exact;
        let is_along = groups
            .columns
            .last()
            .is_some_and(|&number| contraction.output.static_stride(number) == Some(1));
        (columns.is_none_or(|count| count >= LEAST_COLUMNS) && (ahead || !groups.rows.is_empty()))
            .then_some((ahead, group, is_filter, is_along, packed))
    };
    let (ahead, group, _, _, packed) = rank(0)
        .max(rank(1))
        .ok_or(Declined::Because("it has too few rows or columns for a tile"))?;
    let columns = generic.static_count(contraction.groups(packed).columns);
    let columns = columns.and_then(|count| count.checked_mul(1 + i64::from(is_complex)));
    let tile = tile(selection.target.vector_unit(), sum.size().unwrap_or(8), columns);
    Ok(Plan::Product(ProductPlan { packed, ahead, tile, group }))
}

/// The widest tile, unless a narrower one covers the columns in less time.
fn tile(unit: &VectorUnit, sum_bytes: i64, columns: Option<i64>) -> Tile {
    let lanes = unit.bytes / sum_bytes;
    // A step of a tile also pays for its broadcasts, at about half a register's worth.
    let time = |&vectors: &i64| {
        columns.map(|count| {
            (count as u64).div_ceil((vectors * lanes) as u64) as u128 * (2 * vectors + 1) as u128
        })
    };
    match (1..=unit.tile_vectors).rev().min_by_key(time) {
        Some(vectors @ 2..) => Tile { rows: unit.tile_rows, columns: vectors * lanes },
        _ => narrow_tile(lanes),
    }
}

pub(super) fn narrow_tile(lanes: i64) -> Tile {
    Tile { rows: NARROW_ROWS, columns: lanes }
}

fn takes(dot: &DotProduct, contraction: &Contraction, packed: usize) -> bool {
    let bits = 32 / dot.group as u32;
    let fits = |factor: Factor, is_unsigned: bool| {
        let (own, cast) = (factor.operand.element.ty().integer_bits(), factor.cast);
        let wanted = if is_unsigned { "arith.extui" } else { "arith.extsi" };
        own.is_some_and(|own| own < bits || (own == bits && cast == Some(wanted)))
    };
    contraction.sum.integer_bits() == Some(32)
        && !contraction.subtracts
        && fits(contraction.factors[1 - packed], dot.is_first_unsigned)
        && fits(contraction.factors[packed], false)
        && grouped_loop(contraction, packed).is_some()
        && dot.largest_weight.is_none_or(|largest| {
            let weights = evaluate(contraction.factors[packed].operand.value);
            weights.is_some_and(|all| all.iter().all(|weight| weight.abs() <= largest))
        })
}

/// The loop along which a dot product takes its groups: the longest that is an axis of A.
pub(super) fn grouped_loop(contraction: &Contraction, packed: usize) -> Option<usize> {
    let map = &contraction.factors[1 - packed].operand.map;
    let is_axis = |&number: &usize| {
        map.position_of(number).is_some()
            && map.results.iter().filter(|axis| axis.uses(number)).count() == 1
    };
    let length = |&number: &usize| contraction.generic.static_size(number).unwrap_or(i64::MAX);
    contraction.groups(packed).depth.into_iter().filter(is_axis).max_by_key(length)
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
