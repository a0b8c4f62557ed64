//! Covers a row with vectors. The last one overlaps the one before, so no access needs a mask.

use mlir_memref_ir::{Builder, Predicate, Value};

use super::body::Body;
use super::space::{Nest, Visit, each_point};

/// A step works on this many registers, which the CPU overlaps, unless its body would run out of them.
const REGISTERS: i64 = 4;
const COSTLY: i64 = 40;
/// A mask must fit an integer.
const MOST_LANES: i64 = 64;
const LEAST_LANES: i64 = 4;

/// The lanes of most steps, and of those for what is left.
#[derive(Clone, Copy)]
pub(super) struct Widths {
    pub wide: i64,
    pub narrow: i64,
}

/// One step along a row.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub at: Value,
    pub lanes: i64,
    /// The lanes that no earlier step had, unless that is all of them.
    pub fresh: Option<Value>,
}

impl Widths {
    /// A row that is known to be shorter than a register gets part of one, if that is allowed.
    pub fn of(body: &Body, register: i64, length: Option<i64>, may_shrink: bool) -> Option<Self> {
        let full = register / body.lane_bytes();
        let registers = if body.cost() > COSTLY { REGISTERS / 2 } else { REGISTERS };
        match length.filter(|&length| length < full) {
            None => Some(Self { wide: (full * registers).min(MOST_LANES), narrow: full }),
            Some(length) if may_shrink && length >= LEAST_LANES || length >= 2 * LEAST_LANES => {
                Some(Self { wide: 1 << length.ilog2(), narrow: 1 << length.ilog2() })
            }
            Some(_) => None,
        }
    }
}

/// The start and end of one of `count` pieces of a row. The last one takes what is left over.
pub(super) fn piece(
    b: Builder,
    number: Value,
    count: Value,
    length: i64,
    total: Value,
) -> [Value; 2] {
    let (start, next) = (b.mul(number, b.index(length)), b.add(number, b.index(1)));
    [start, b.select(b.compare(next, Predicate::Eq, count), total, b.mul(next, b.index(length)))]
}

impl Nest<'_> {
    /// The row must be at least as long as the narrow vector.
    pub fn sweep(
        &self,
        b: Builder,
        [start, end]: [Value; 2],
        held: &[Value],
        step: impl Fn(Builder, Step, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let (Widths { wide, narrow }, mut held) = (self.widths, held.to_vec());
        // Pieces and segments start at multiples of any width.
        let known = self.axes[self.last()].known;
        let middle = b.sub(end, b.rem(end, b.index(wide)));
        if known.is_none_or(|length| length >= wide) {
            let whole =
                |b, at, held: &[Value]| step(b, Step { at, lanes: wide, fresh: None }, held);
            held = b.fold_loop([start, middle, b.index(wide)], &held, whole).results();
        }
        if known.is_some_and(|length| length % wide == 0) {
            return held;
        }
        let rest = |b: Builder, wanted, held: &[Value]| {
            if known.is_some_and(|length| length % narrow == 0) {
                return step(b, Step { at: wanted, lanes: narrow, fresh: None }, held);
            }
            let at = b.min(wanted, b.sub(end, b.index(narrow)));
            let small = b.context.integer(self.body.lane_bytes().min(4) as u32 * 8);
            let ty = small.vector_of(narrow);
            let done = b.broadcast(b.cast("arith.index_cast", b.sub(wanted, at), small), ty);
            let numbers = b.cast("arith.index_cast", b.lane_numbers(narrow), ty);
            let fresh = Some(b.compare(done, Predicate::Sle, numbers));
            step(b, Step { at, lanes: narrow, fresh }, held)
        };
        // A loop that is known to be short needs no poll.
        let (left, types) = (b.sub(end, middle), Vec::from_iter(held.iter().map(|own| own.ty())));
        let iteration = |b: Builder, offset, held: &[Value]| {
            let step = |b: Builder| rest(b, b.add(middle, offset), held);
            match left.integer() {
                Some(_) => step(b),
                None => b
                    .choose(b.compare(offset, Predicate::Slt, left), &types, step, |_| {
                        held.to_vec()
                    })
                    .results(),
            }
        };
        let bounds = [0, left.integer().unwrap_or(wide), narrow].map(|bound| b.index(bound));
        b.fold_loop(bounds, &held, iteration).results()
    }

    /// Runs `on_vectors` if the rows are long enough, and otherwise goes element by element. Both
    /// take the values that the outputs hold, which are none unless the rows are reduced.
    pub fn unless_short(
        &self,
        b: Builder,
        point: &[Value],
        held: &[Value],
        on_vectors: impl FnOnce(Builder) -> Vec<Value>,
        on_scalar: impl Fn(Builder, &[Value], &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let last = self.last();
        if self.axes[last].known.is_some() {
            return on_vectors(b);
        }
        let is_long = b.compare(b.index(self.widths.narrow), Predicate::Sle, self.sizes[last]);
        let types: Vec<_> = held.iter().map(|value| value.ty()).collect();
        b.choose(is_long, &types, on_vectors, |b| self.each_element(b, point, held, &on_scalar))
            .results()
    }

    /// Goes through the reductions and the innermost axis, with no vectors.
    pub fn each_element(
        &self,
        b: Builder,
        point: &[Value],
        held: &[Value],
        visit: Visit,
    ) -> Vec<Value> {
        let axes = [self.outer_reductions(), vec![(self.last(), self.sizes[self.last()])]].concat();
        each_point(b, &axes, point, held, visit)
    }

    /// Loads the outputs of a reduction, has `on_vectors` reduce into them, and stores them.
    pub fn reduce(
        &self,
        b: Builder,
        point: &[Value],
        on_vectors: impl FnOnce(Builder, &[Value]) -> Vec<Value>,
    ) {
        let outputs = &self.generic.outputs;
        let held: Vec<_> = outputs.iter().map(|output| self.load(b, output, point, 1)).collect();
        let on_scalar = |b, point: &[Value], held: &[Value]| self.step(b, point, held);
        let results = self.unless_short(b, point, &held, |b| on_vectors(b, &held), on_scalar);
        results
            .into_iter()
            .zip(outputs)
            .for_each(|(value, output)| self.store(b, value, output, point));
    }
}
