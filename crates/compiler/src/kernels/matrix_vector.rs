//! The kernel for a matrix times a vector, which reads the matrix once, in several streams.

use std::collections::HashMap;

use mlir_memref_ir::{Builder, Predicate, Value, hints};

use super::outliner::Outliner;
use super::product::LEAST_COLUMNS;
use super::reduction::{Reduction, has_simple_steps};
use super::select::{Declined, Offer, Selection, require};
use crate::analysis::contraction::{Contraction, is_multiplication};
use crate::analysis::epilogue::Step;
use crate::analysis::plan::{Plan, ProductPlan};
use crate::analysis::structured::{Generic, Operand};

/// The dot products that run together, and share each element of the vector.
const ROWS: i64 = 8;
/// Reading a matrix so many times costs less than packing it.
const FEW_ROWS: i64 = 2;
/// A shorter loop would not fill a vector.
const LEAST_LENGTH: i64 = 16;

pub(super) fn plan(generic: &Generic, selection: &Selection) -> Offer {
    let term = Step::of(generic).and_then(|step| step.term()?.0.definition());
    if !term.is_some_and(is_multiplication) || !has_simple_steps(generic) {
        return Err(Declined::OtherKind);
    }

    let loops = generic.parallel_loops().pop().zip(generic.depth_loops().pop());
    let (row, depth) = loops.ok_or(Declined::OtherKind)?;
    let is_deep = |input: &&Operand| input.map.uses(depth) && !input.element.is_unused();
    let (matrices, vectors): (Vec<_>, Vec<_>) =
        generic.inputs.iter().filter(is_deep).partition(|input| input.map.uses(row));
    let (Some(matrix), false) = (matrices.first(), vectors.is_empty()) else {
        return Err(Declined::OtherKind);
    };
    let repeats = generic.parallel_loops().into_iter().filter(|&number| !matrix.map.uses(number));
    if generic.static_count(repeats).is_none_or(|count| count >= LEAST_COLUMNS) {
        return Err(Declined::OtherKind);
    }
    let is_by_rows = matrix.static_stride(row) != Some(1);
    require(
        [row, depth].into_iter().all(|number| {
            let least = if (number == depth) == is_by_rows { LEAST_LENGTH } else { ROWS / 2 };
            generic.static_size(number).is_none_or(|size| size >= least)
        }),
        "it is too small to fill vectors",
    )?;
    selection.require_reorderable(generic)?;
    Ok(Plan::MatrixVector { is_by_rows })
}

/// Emits dot products of the matrix's rows. A matrix that lies the other way is [swept](super::sweep).
pub(super) fn emit(generic: &Generic, outliner: &mut Outliner, is_exact: bool) {
    let reduction = Reduction::new(generic, is_exact);
    reduction.replace(outliner, Some(ROWS), |b, indices, number, _| {
        // Each stream goes on to the next row in the next piece, so the prefetcher never starts again.
        let size = reduction.sizes[number];
        let (first, apart) =
            (b.div(indices[number], b.index(ROWS)), b.div_ceil(size, b.index(ROWS)));
        let point = |stream| {
            let (mut point, row) = (indices.to_vec(), b.add(first, b.mul(apart, b.index(stream))));
            // A stream that has run out repeats the first, and stores the same value again.
            point[number] = b.select(b.compare(row, Predicate::Ult, size), row, first);
            point
        };
        let mut points: Vec<_> = (0..ROWS).map(point).collect();
        let initial: Vec<_> = points.iter().map(|point| reduction.start(b, point)).collect();
        let totals = reduce(b, &reduction, &reduction.depth, &mut points, &initial);
        for (point, total) in points.iter().zip(totals) {
            reduction.finish(b, point, total);
        }
    });
}

fn reduce(
    b: Builder,
    reduction: &Reduction,
    loops: &[usize],
    points: &mut [Vec<Value>],
    running: &[Value],
) -> Vec<Value> {
    let Some((&number, inner)) = loops.split_first() else {
        let advance = |(point, &running): (&Vec<Value>, _)| reduction.advance(b, point, running);
        return points.iter().zip(running).map(advance).collect();
    };
    let bounds = [b.index(0), reduction.sizes[number], b.index(1)];
    let repeat = b.fold_loop(bounds, running, |b, index, running| {
        points.iter_mut().for_each(|point| point[number] = index);
        reduce(b, reduction, inner, points, running)
    });
    repeat.hint(hints::ONE_VECTOR);
    repeat.results()
}

/// Has a product whose rows turn out to be very few read its matrix for each, with no packing.
pub(super) fn split_off_few_rows(generic: &Generic, plan: ProductPlan) -> Option<()> {
    let contraction =
        Contraction::of(generic).filter(|own| !plan.ahead && own.sum.complex_part().is_none())?;
    let (groups, matrix) =
        (contraction.groups(plan.packed), contraction.factors[plan.packed].operand);
    let (&column, &depth) = groups.columns.last().zip(groups.depth.last())?;
    let is_by_rows = matrix.static_stride(column) != Some(1);
    let holds = generic.parallel_loops().last() == Some(&column)
        && (!is_by_rows || matrix.static_stride(depth) == Some(1))
        && generic.inputs.iter().all(|input| input.map.is_projection())
        && generic.static_count(groups.rows.iter().copied()).is_none_or(|rows| rows <= FEW_ROWS);
    holds.then_some(())?;

    let b = Builder::before(generic.op);
    let sizes = generic.sizes(b);
    let rows = b.product(groups.rows.iter().map(|&number| sizes[number]));
    let few = |b: Builder| {
        Plan::MatrixVector { is_by_rows }.attach(b.copy(generic.op, &mut HashMap::new()))
    };
    b.if_else(b.compare(rows, Predicate::Ule, b.index(FEW_ROWS)), few, |b| b.move_here(generic.op));
    Some(())
}

/// Has a product that turns out to have one column take dot products, and leave no tile nearly empty.
pub(super) fn split_off_one_column(generic: &Generic, plan: ProductPlan) -> Option<()> {
    let contraction = Contraction::of(generic).filter(|own| own.sum.complex_part().is_none())?;
    let (groups, matrix) =
        (contraction.groups(plan.packed), contraction.factors[1 - plan.packed].operand);
    let (&[column], &depth) = (&groups.columns[..], groups.depth.last()?) else { return None };
    let row = generic.parallel_loops().into_iter().rfind(|&number| number != column)?;
    let narrowed = || generic.operands().enumerate().filter(|(_, own)| own.map.uses(column));
    let holds = generic.static_size(column).is_none()
        && groups.rows.contains(&row)
        && matrix.static_stride(depth) == Some(1)
        && generic.inputs.iter().all(|input| input.map.is_projection())
        && narrowed().all(|(_, own)| own.value.ty().has_identity_layout());
    holds.then_some(())?;

    let one_column = |b: Builder| {
        let narrow = |(position, operand): (usize, &Operand)| {
            let ty = operand.value.ty();
            let axes = ty.shape().into_iter().zip(&operand.map.results);
            let shape: Vec<_> = axes
                .map(|(size, index)| if index.as_input() == Some(column) { Some(1) } else { size })
                .collect();
            (position, b.op("memref.cast", &[operand.value]).value(ty.element().memref_of(&shape)))
        };
        let operands: Vec<_> = narrowed().map(narrow).collect();
        let copy = b.copy(generic.op, &mut HashMap::new());
        operands.into_iter().for_each(|(position, value)| copy.set_operand(position, value));
        Plan::MatrixVector { is_by_rows: true }.attach(copy)
    };
    let b = Builder::before(generic.op);
    let is_one = b.compare(generic.sizes(b)[column], Predicate::Eq, b.index(1));
    b.if_else(is_one, one_column, |b| b.move_here(generic.op));
    Some(())
}
