//! Multiplies two sparse matrices a row at a time, by Gustavson's method: each entry of a row of the
//! left one adds a row of the right one to a dense row of sums.
//!
//! A first pass counts, so that the result is allocated once and threads can share its rows. A tree
//! of bits notes which sums are in use, and gives them back in order with no sorting.

use std::collections::HashMap;

use mlir_memref_ir::{Builder, Predicate, Value};

use super::conversion::arranged;
use super::entries::Entries;
use super::form::{Form, Key};
use super::numbering::{Numbering, relabelled};
use super::{Jobs, PLANNED, body, buffer, dense_inputs, resized, widened, zeros};
use crate::analysis::structured::{Generic, Operand, is_fresh};
use crate::kernels::select::{Declined, require};

const ROWS_PER_JOB: i64 = 64;
/// Each word of the tree has a bit for each of 64 words below it, and its top level is searched.
const TREE_LEVELS: i64 = 3;
const WORD_SHIFT: i64 = 6;
/// How many entries of the left matrix early the row that one picks is prefetched.
const ROWS_AHEAD: i64 = 4;

pub(super) struct Pattern<'a> {
    /// The left matrix is the one that has the result's outer level.
    factors: [(&'a Operand, Form); 2],
    output: Form,
    /// The loops along the result's outer level, the sum, and the result's inner level.
    loops: [usize; 3],
}

pub(super) fn recognise(generic: &Generic) -> Result<Pattern<'_>, Declined> {
    let sparse = generic.sparse_inputs();
    let (&[one, other], [output], 3) = (&sparse[..], &generic.outputs[..], generic.loops().len())
    else {
        return Err(Declined::OtherKind);
    };
    let matrix =
        |operand: &Operand| Form::of_operand(operand).filter(|_| operand.value.ty().rank() == 2);
    let form = matrix(output).filter(|form| form.keys.len() == 2).ok_or(Declined::OtherKind)?;
    let [row, column] = [0, 1].map(|level| form.keys[level].axis);
    let sum = 3 - row - column;
    let [left, right] = if one.map.uses(row) { [one, other] } else { [other, one] };
    let factor = |operand, outer| {
        let form = matrix(operand).filter(|_| operand.map.uses(outer) && operand.map.uses(sum));
        Ok((operand, form.ok_or(Declined::OtherKind)?))
    };
    let factors = [factor(left, row)?, factor(right, column)?];
    require(is_fresh(output.value), "its result does not start empty")?;
    require(
        generic.inputs.iter().all(|input| !input.value.ty().is_memref()),
        "an input is a memref",
    )?;
    require(body::is_sum_of_products(generic, &sparse), "its body is not a sum of products")?;
    Ok(Pattern { factors, output: form, loops: [row, sum, column] })
}

pub(super) fn emit(generic: &Generic, threads: usize) {
    let Pattern { factors: [left, right], output, loops } = recognise(generic).ok().expect(PLANNED);
    let (b, ty, [row, sum, column]) =
        (Builder::before(generic.op), generic.op.result().ty(), loops);
    let (sizes, index) = (generic.sizes(b), b.context.index());
    let elements = [left.0.element, right.0.element];
    let [left, right] =
        [left, right].map(|(operand, form)| Entries::read(b, operand.value, form, &sizes));

    // An axis that is a dense level already takes memory for each of its indices.
    let is_dense = |axis| {
        let is_in = |form: &Form| form.keys[..form.listed.start].iter().any(|key| key.axis == axis);
        [&left.form, &right.form, &output].into_iter().any(is_in)
    };
    let mut numberings = [None; 3];
    for (axis, source) in [(row, &left), (sum, &right), (column, &right)] {
        let is_numbered = source.form.listed.start == 0 && !is_dense(axis);
        numberings[axis] = is_numbered.then(|| Numbering::new(b, source, axis));
    }
    let shape = [0, 1, 2].map(|axis| numberings[axis].map_or(sizes[axis], |own| own.size));
    let by_rows =
        |form: &Form, axes: [usize; 2]| form.with_levels(axes.map(Key::whole).into(), 1..2);
    let [left, right] = [(left, [row, sum]), (right, [sum, column])].map(|(matrix, axes)| {
        let wanted = by_rows(&matrix.form, axes);
        arranged(b, numbered(b, matrix, axes, &numberings, &shape), &wanted)
    });
    let jobs = Jobs::new(b, b.div_ceil(shape[row], b.index(ROWS_PER_JOB)), threads);
    let each_row = |work: &dyn Fn(Builder, Value, Value)| {
        jobs.run(b, |b, hand, job| {
            let start = b.mul(job, b.index(ROWS_PER_JOB));
            let end = b.min(b.add(start, b.index(ROWS_PER_JOB)), shape[row]);
            b.range_loop(start, end, |b, line| work(b, hand, line));
        });
    };
    let product = Product {
        generic,
        dense: dense_inputs(b, generic),
        elements,
        left,
        right,
        loops,
        numberings,
    };

    let (counts, seen_in) =
        (buffer(b, index, &[shape[row]]), zeros(b, index, &[jobs.hands, shape[column]]));
    each_row(&|b, hand, line| b.store(product.count(b, line, seen_in, hand), counts, &[line]));

    let is_by_rows = output.listed == (1..2);
    let form = if is_by_rows { output.clone() } else { by_rows(&output, [row, column]) };
    let mut result_shape = sizes.clone();
    result_shape[row] = shape[row];
    let result = Entries::counted(b, &form, &result_shape, ty.element(), counts);
    let words = |level| b.add(above(b, shape[column], level), b.index(1));
    let sums = Sums {
        values: zeros(b, ty.element(), &[jobs.hands, shape[column]]),
        // A line to spare keeps each hand's words out of the cache lines of the next.
        tree: (1..=TREE_LEVELS)
            .map(|level| {
                zeros(b, b.context.integer(64), &[jobs.hands, b.add(words(level), b.index(16))])
            })
            .collect(),
        top_words: words(TREE_LEVELS),
        columns: numberings[column],
    };
    each_row(&|b, hand, line| {
        product.add(b, line, &sums, hand);
        sums.drain(b, hand, &result, result.start(b, line));
    });
    let restore = |b: Builder, axis: usize, number| {
        index_of(b, numberings[axis].filter(|_| axis == row), number)
    };
    let result = if is_by_rows { result } else { relabelled(b, &result, &output, &sizes, restore) };
    generic.op.replace_with(&[result.into_tensor(b, ty)]);
}

/// The matrix with numbers in place of its indices, along each axis that has a numbering.
fn numbered(
    b: Builder,
    matrix: Entries,
    mut axes: [usize; 2],
    numberings: &[Option<Numbering>; 3],
    shape: &[Value],
) -> Entries {
    if axes.iter().all(|&axis| numberings[axis].is_none()) {
        return matrix;
    }
    axes.sort_by_key(|&axis| axis != matrix.form.keys[0].axis);
    let list = matrix.form.with_levels(axes.map(Key::whole).into(), 0..2);
    // The spare number can be out of order, but its entries meet no others.
    let is_ordered = matrix.form.is_ordered && matrix.form.keys == list.keys;
    let form = Form { is_ordered, coordinate: b.context.index(), ..list };
    relabelled(b, &matrix, &form, shape, |b, axis, index| {
        numberings[axis].map_or(index, |own| own.number(b, index))
    })
}

fn index_of(b: Builder, numbering: Option<Numbering>, number: Value) -> Value {
    numbering.map_or(number, |own| own.index(b, number))
}

/// The word of the tree that is this many levels above a column.
fn above(b: Builder, column: Value, levels: i64) -> Value {
    b.apply("arith.shrui", &[column, b.index(levels * WORD_SHIFT)])
}

struct Product<'a> {
    generic: &'a Generic,
    dense: Vec<Operand>,
    left: Entries,
    right: Entries,
    /// The body's arguments for those two.
    elements: [Value; 2],
    loops: [usize; 3],
    /// For each loop along which the matrices have numbers in place of indices.
    numberings: [Option<Numbering>; 3],
}

impl Product<'_> {
    /// Folds over the pairs of entries that meet in one row of the result.
    fn each_pair(
        &self,
        b: Builder,
        line: Value,
        initial: &[Value],
        reads_values: bool,
        visit: impl FnOnce(Builder, [Value; 2], &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let (Self { left, right, .. }, one) = (self, b.index(1));
        let last = b.sub(left.count(b), one);
        let picked = |b: Builder, entry: Value| widened(b, left.columns[0].load(b, entry));
        let along_left = |b: Builder, entry: Value, so_far: &[Value]| {
            let later = |distance| picked(b, b.min(b.add(entry, b.index(distance)), last));
            b.prefetch(right.positions[0], &[later(2 * ROWS_AHEAD)], true);
            let start = right.start(b, later(ROWS_AHEAD));
            b.prefetch(right.columns[0].buffer, &[start], true);
            if reads_values {
                b.prefetch(right.values, &[start], true);
            }
            let row = picked(b, entry);
            let along_right =
                |b: Builder, other: Value, so_far: &[Value]| visit(b, [entry, other], so_far);
            b.fold_loop([right.start(b, row), right.end(b, row), one], so_far, along_right)
                .results()
        };
        b.fold_loop([left.start(b, line), left.end(b, line), one], initial, along_left).results()
    }

    /// `seen_in` has, for each column, the last row that has it, counted from 1.
    fn count(&self, b: Builder, line: Value, seen_in: Value, hand: Value) -> Value {
        let stamp = b.add(line, b.index(1));
        self.each_pair(b, line, &[b.index(0)], false, |b, [_, entry], count| {
            let place = [hand, widened(b, self.right.columns[0].load(b, entry))];
            let is_new = b.compare(b.load(seen_in, &place), Predicate::Ne, stamp);
            b.store(stamp, seen_in, &place);
            vec![b.add(count[0], widened(b, is_new))]
        })[0]
    }

    fn add(&self, b: Builder, line: Value, sums: &Sums, hand: Value) {
        self.each_pair(b, line, &[], true, |b, entries, _| {
            let (mut indices, mut values) = (vec![line; 3], HashMap::new());
            for (side, matrix) in [&self.left, &self.right].into_iter().enumerate() {
                indices[self.loops[side + 1]] =
                    widened(b, matrix.columns[0].load(b, entries[side]));
                values.insert(self.elements[side], b.load(matrix.values, &[entries[side]]));
            }
            let place = [hand, indices[self.loops[2]]];
            for (index, numbering) in indices.iter_mut().zip(self.numberings) {
                *index = index_of(b, numbering, *index);
            }
            values.extend(self.dense.iter().map(|input| (input.element, input.read(b, &indices))));
            values.insert(self.generic.outputs[0].element, b.load(sums.values, &place));
            let sum = body::evaluate(b, self.generic, values, HashMap::new(), &indices).value;
            b.store(sum, sums.values, &place);
            sums.note(b, place);
            Vec::new()
        });
    }
}

/// One dense row for each hand. It is all zeros between rows.
struct Sums {
    values: Value,
    /// From the leaves up.
    tree: Vec<Value>,
    top_words: Value,
    columns: Option<Numbering>,
}

impl Sums {
    fn note(&self, b: Builder, [hand, column]: [Value; 2]) {
        let ty = b.context.integer(64);
        for (level, &words) in (0..).zip(&self.tree) {
            let shift = resized(b, b.and(above(b, column, level), b.index(63)), ty);
            let (bit, place) = (
                b.apply("arith.shli", &[b.integer(1, ty), shift]),
                [hand, above(b, column, level + 1)],
            );
            b.store(b.or(b.load(words, &place), bit), words, &place);
        }
    }

    /// Moves the sums that are in use to `result`, from the entry `start` on.
    fn drain(&self, b: Builder, hand: Value, result: &Entries, start: Value) {
        b.fold_loop([b.index(0), self.top_words, b.index(1)], &[start], |b, word, entry| {
            vec![self.drain_under(b, &self.tree, [hand, word], result, entry[0])]
        });
    }

    /// `place` is that of a word in the last of `levels`, or of a sum if there are none.
    fn drain_under(
        &self,
        b: Builder,
        levels: &[Value],
        place: [Value; 2],
        result: &Entries,
        entry: Value,
    ) -> Value {
        let take = |buffer: Value| {
            let old = b.load(buffer, &place);
            b.store(b.zero(old.ty()).expect("the elements are numbers"), buffer, &place);
            old
        };
        let Some((&words, below)) = levels.split_last() else {
            result.set_coordinates(b, entry, &[index_of(b, self.columns, place[1])]);
            b.store(take(self.values), result.values, &[entry]);
            return b.add(entry, b.index(1));
        };
        let (word, first) = (take(words), b.mul(place[1], b.index(1 << WORD_SHIFT)));
        let has_bits = |b: Builder, state: &[Value]| {
            b.compare(state[0], Predicate::Ne, b.integer(0, word.ty()))
        };
        b.while_loop(&[word, entry], has_bits, |b, state| {
            let child = b.add(first, widened(b, b.apply("math.cttz", &state[..1])));
            let rest = b.and(state[0], b.sub(state[0], b.integer(1, word.ty())));
            vec![rest, self.drain_under(b, below, [place[0], child], result, state[1])]
        })[1]
    }
}
