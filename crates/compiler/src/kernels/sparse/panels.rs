//! Multiplies a dense array by a sparse matrix, where the sum runs along the array's rows.
//!
//! The sparsifier would walk the whole matrix for each row, and take one number from it for each entry.
//! Here a panel of rows is transposed, so that each entry of one walk works on whole vectors.

use std::collections::HashMap;

use mlir_memref_ir::{Builder, Expr, Predicate, Value, hints};

use super::entries::Entries;
use super::form::Form;
use super::{Jobs, PLANNED, body, buffer, unflatten};
use crate::analysis::structured::{Generic, Operand};
use crate::kernels::CACHE_LINE;
use crate::kernels::select::{Declined, require};
use crate::kernels::streams::GATHERED_AHEAD;

/// The bytes across a panel, and across those that take the rows which are left.
const WIDE: i64 = 128;
const NARROW: i64 = 32;
/// How much of each row is transposed at a time, in elements.
const STRETCH: i64 = 64;

pub(super) struct Pattern<'a> {
    generic: &'a Generic,
    sparse: &'a Operand,
    form: Form,
    /// The dense input and the output, each with the one of the matrix's loops that it has.
    arrays: [(&'a Operand, usize); 2],
    /// The loops that the matrix does not have, which number the rows.
    rows: Vec<usize>,
}

pub(super) fn recognise(generic: &Generic) -> Result<Pattern<'_>, Declined> {
    let (sparse, dense): (Vec<_>, Vec<_>) =
        generic.inputs.iter().partition(|input| input.value.ty().is_sparse());
    let (&[sparse], &[input], [output]) = (&sparse[..], &dense[..], &generic.outputs[..]) else {
        return Err(Declined::OtherKind);
    };
    let (own, rows): (Vec<_>, Vec<_>) =
        generic.loops().partition(|&number| sparse.map.uses(number));
    let along = |operand: &Operand| {
        let fits = operand.value.ty().is_dense_tensor()
            && operand.map.is_projection()
            && rows.iter().all(|&number| operand.map.uses(number));
        match Vec::from_iter(own.iter().filter(|&&number| operand.map.uses(number)))[..] {
            [&number] if fits => Ok(number),
            _ => Err(Declined::OtherKind),
        }
    };
    let arrays = [(input, along(input)?), (output, along(output)?)];
    let is_across = |(operand, number): &(&Operand, usize)| {
        operand.map.results.last() == Some(&Expr::Input(*number))
    };
    let has_rows = rows.iter().any(|&number| generic.static_size(number) != Some(1));
    if own.len() != 2 || arrays[0].1 == arrays[1].1 || !has_rows || !arrays.iter().any(is_across) {
        return Err(Declined::OtherKind);
    }
    let form =
        Form::of_operand(sparse).ok_or(Declined::Because("no kernel walks its sparse format"))?;
    require(
        body::is_sum_of_products(generic, &[sparse]) && generic.indices().is_empty(),
        "its body is not a sum of products",
    )?;
    Ok(Pattern { generic, sparse, form, arrays, rows })
}

pub(super) fn emit(generic: &Generic, threads: usize) {
    let pattern = recognise(generic).ok().expect(PLANNED);
    let (b, [(input, _), (output, _)]) = (Builder::before(generic.op), pattern.arrays);
    let shape = generic.sizes(b);
    let matrix = Entries::read(b, pattern.sparse.value, pattern.form.clone(), &shape);
    let result = b
        .op("bufferization.to_buffer", &[b.copy_tensor(output.value)])
        .value(output.value.ty().buffer());
    let product =
        Product { pattern: &pattern, matrix, buffers: [b.read_only_buffer(input.value), result] };

    let size = [input, output]
        .map(|array| array.element.ty().size().unwrap_or(8))
        .into_iter()
        .fold(4, i64::max);
    let [wide, narrow] = [WIDE, NARROW].map(|bytes| (bytes / size).max(1));
    let rows = b.product(pattern.rows.iter().map(|&number| shape[number]));
    // A wide panel pays once it is more than half full.
    let wide_panels = b.div(b.add(rows, b.index((wide - 1) / 2)), b.index(wide));
    let split = b.min(rows, b.mul(wide_panels, b.index(wide)));
    let narrow_panels = b.div_ceil(b.sub(rows, split), b.index(narrow));
    let jobs = Jobs::new(b, b.add(wide_panels, narrow_panels), threads);
    let is_wide = |b: Builder, job: Value| match narrow_panels.integer() {
        Some(0) => b.boolean(true),
        _ if wide_panels.integer() == Some(0) => b.boolean(false),
        _ => b.compare(job, Predicate::Ult, wide_panels),
    };
    let width = |b: Builder, job: Value| b.select(is_wide(b, job), b.index(wide), b.index(narrow));
    let panels = pattern.arrays.map(|(array, number)| {
        let sizes = [b.min(jobs.hands, jobs.count), shape[number], width(b, b.index(0))];
        flat(b, buffer(b, array.element.ty(), &sizes))
    });
    jobs.run(b, |b, hand, job| {
        let (lanes, one) = (width(b, job), b.index(1));
        let wide_before = b.min(job, wide_panels);
        let first = b.add(
            b.mul(wide_before, b.index(wide)),
            b.mul(b.sub(job, wide_before), b.index(narrow)),
        );
        let last = b.sub(b.min(rows, b.add(first, lanes)), one);
        let panels = [0, 1].map(|side| Panel {
            buffer: panels[side],
            start: b.product([hand, shape[pattern.arrays[side].1], width(b, b.index(0))]),
        });
        for (side, panel) in panels.into_iter().enumerate() {
            product.each_element(b, side, [first, last], lanes, |b, array, place| {
                b.store(
                    b.load(product.buffers[side], array),
                    panel.buffer,
                    &panel.at(b, lanes, place),
                );
            });
        }
        let add = |b: Builder, width: i64| product.add_panel(b, panels, width);
        b.if_else(is_wide(b, job), |b| add(b, wide), |b| add(b, narrow));
        product.each_element(
            b,
            1,
            [first, last],
            b.add(b.sub(last, first), one),
            |b, array, place| {
                b.store(
                    b.load(panels[1].buffer, &panels[1].at(b, lanes, place)),
                    product.buffers[1],
                    array,
                );
            },
        );
    });
    generic.op.replace_with(&[b.tensor_of(result)]);
}

/// Allocating by axes has the size checked.
fn flat(b: Builder, buffer: Value) -> Value {
    let (ty, length) = (buffer.ty().element().memref_of(&[None]), b.product(b.dims(buffer)));
    b.view(buffer, b.index(0), &[length], &[b.index(1)], ty)
}

/// One hand's part of a buffer.
#[derive(Clone, Copy)]
struct Panel {
    buffer: Value,
    start: Value,
}

impl Panel {
    fn at(self, b: Builder, lanes: Value, [index, lane]: [Value; 2]) -> [Value; 1] {
        [b.add(b.add(self.start, b.mul(index, lanes)), lane)]
    }
}

struct Product<'a> {
    pattern: &'a Pattern<'a>,
    matrix: Entries,
    /// Those of the dense input and the output.
    buffers: [Value; 2],
}

impl Product<'_> {
    /// Visits a panel's elements, with their indices in the array and in the panel. Lanes past the last
    /// row repeat it.
    fn each_element(
        &self,
        b: Builder,
        side: usize,
        [first, last]: [Value; 2],
        lanes: Value,
        visit: impl FnOnce(Builder, &[Value], [Value; 2]),
    ) {
        let (Pattern { arrays, rows, .. }, shape) = (self.pattern, &self.matrix.shape);
        let (array, along) = arrays[side];
        b.step_loop([b.index(0), shape[along], b.index(STRETCH)], |b, start| {
            let end = b.min(b.add(start, b.index(STRETCH)), shape[along]);
            b.count_loop(lanes, |b, lane| {
                let sizes: Vec<_> = rows.iter().map(|&number| shape[number]).collect();
                let row = unflatten(b, b.min(b.add(first, lane), last), &sizes);
                let mut indices = vec![b.index(0); shape.len()];
                rows.iter().zip(row).for_each(|(&number, index)| indices[number] = index);
                b.range_loop(start, end, |b, index| {
                    indices[along] = index;
                    visit(b, &b.evaluate_map(&array.map, &indices), [index, lane]);
                })
                .hint(hints::UNTOUCHED);
            });
        });
    }

    fn add_panel(&self, b: Builder, panels: [Panel; 2], width: i64) {
        let (Pattern { generic, sparse, arrays, form, .. }, matrix) = (self.pattern, &self.matrix);
        let count = matrix.count(b);
        matrix.walk(b, |b, place| {
            let (indices, later) = (
                matrix.indices_at(b, place),
                matrix.indices_at(b, place.ahead(b, GATHERED_AHEAD, count)),
            );
            let picked = form.keys[form.listed.end - 1].axis;
            for (panel, (array, _)) in
                panels.into_iter().zip(arrays).filter(|(_, own)| own.1 == picked)
            {
                let step = CACHE_LINE / array.element.ty().size().unwrap_or(8);
                for lane in (0..width).step_by(step.max(1) as usize) {
                    b.prefetch(
                        panel.buffer,
                        &panel.at(b, b.index(width), [later[picked], b.index(lane)]),
                        true,
                    );
                }
            }
            let value = matrix.value(b, place.entry, place.element);
            let lanes = b.count_loop(b.index(width), |b, lane| {
                let at = |side: usize| {
                    panels[side].at(b, b.index(width), [indices[arrays[side].1], lane])
                };
                let elements = (0..2)
                    .map(|side| (arrays[side].0.element, b.load(panels[side].buffer, &at(side))));
                let elements = elements.chain([(sparse.element, value)]).collect();
                let sum = body::evaluate(b, generic, elements, HashMap::new(), &[]).value;
                b.store(sum, panels[1].buffer, &at(1));
            });
            // Unrolled, the panel's row that stays the same along a line stays in registers.
            lanes.hint("unroll = <full = true>");
        });
    }
}
