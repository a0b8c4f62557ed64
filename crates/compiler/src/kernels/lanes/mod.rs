//! Lowers a `linalg.generic` to loops on vectors, where LLVM would leave it scalar or slow: maxima,
//! searches, functions with a rare branch, short rows and transpositions.

mod body;
mod folds;
mod search;
mod space;
mod stores;
mod sweep;
mod transposition;

use body::Body;
use folds::Fold;
use mlir_memref_format::target::Target;
use mlir_memref_ir::{Builder, LONGEST_UNROLLED, Value, hints};
use search::Search;
use space::{Axis, Nest, Space};
use sweep::Widths;
use transposition::Transposition;

use super::outliner::Outliner;
use crate::analysis::structured::Generic;

/// Outer loops are merged for threads until they have this many iterations.
pub(super) const ENOUGH_ITERATIONS: i64 = 32;
/// Threads share a long row in pieces of at least this many elements.
const PIECE: i64 = 4096;

/// What is done along the innermost loop.
enum Kind {
    Stores,
    Folds(Vec<Fold>),
    Search(Search),
    Transposition(Transposition),
}

pub(super) struct Lanes<'a> {
    space: Space<'a>,
    body: Body<'a>,
    widths: Widths,
    kind: Kind,
}

impl<'a> Lanes<'a> {
    /// `order` has the loops from the outside in, which must be free to run in that order.
    pub fn of(
        generic: &'a Generic,
        order: &[usize],
        target: &Target,
        is_exact: bool,
    ) -> Option<Self> {
        let space = Space::of(generic, order)?;
        let inner = space.axes.last()?;
        let body = Body::of(generic, inner.number, is_exact)?;
        let register = target.vector_unit().bytes;
        let widths = Widths::of(&body, register, inner.known, !inner.is_reduction)?;
        let kind = if let Some(tile) = Transposition::of(&space, &body, register) {
            Kind::Transposition(tile)
        } else if !body.is_heavy && generic.inputs.iter().any(|input| space.jumps(input)) {
            return None;
        } else if !inner.is_reduction {
            (!generic.outputs.iter().any(|output| space.jumps(output))).then_some(Kind::Stores)?
        } else if inner.known.is_some_and(|length| length <= LONGEST_UNROLLED) {
            return None;
        } else {
            let folds = Fold::of_each(generic, is_exact).map(Kind::Folds);
            folds.or_else(|| Search::of(generic).map(Kind::Search))?
        };
        Some(Self { space, body, widths, kind })
    }

    pub fn emit(&self, outliner: &mut Outliner) {
        let (generic, axes) = (self.space.generic, &self.space.axes);
        let b = Builder::before(generic.op);
        let sizes = self.space.sizes(b);
        let work = b.mul(b.product(sizes.iter().copied()), b.index(self.body.cost()));

        // Each loop that threads may share, with its number of iterations. One that goes in steps
        // leaves the rest of its axis to what is inside.
        let last = axes.len() - 1;
        let is_whole = |&position: &usize| match &self.kind {
            Kind::Transposition(tile) => position != tile.across,
            _ => !axes[position].is_reduction,
        };
        let mut outer: Vec<_> =
            (0..last).filter(is_whole).map(|axis| (axis, sizes[axis])).collect();
        let is_long = |axis: &Axis| axis.known.is_none_or(|length| length >= 2 * PIECE);
        let in_pieces =
            outliner.threads > 1 && matches!(self.kind, Kind::Stores) && is_long(&axes[last]);
        let pieces = b.max(b.div(sizes[last], b.index(PIECE)), b.index(1));
        match &self.kind {
            Kind::Transposition(tile) => outer.extend(tile.blocks(b, &sizes)),
            _ => outer.extend(in_pieces.then_some((last, pieces))),
        }

        let mut iterations = 1i64;
        let is_needed = |(_, count): &&(usize, Value)| {
            let before = iterations;
            iterations = iterations.saturating_mul(count.integer().unwrap_or(1));
            outliner.threads > 1 && before < ENOUGH_ITERATIONS
        };
        let (shared, inside) = outer.split_at(outer.iter().take_while(is_needed).count());
        let nest =
            b.count_loop(b.product(shared.iter().map(|&(_, count)| count)), |b, mut rest| {
                let nest = Nest::new(b, &self.space, &self.body, sizes.clone(), self.widths);
                let mut point = vec![b.index(0); axes.len()];
                for (position, &(axis, count)) in shared.iter().enumerate().rev() {
                    point[axis] = if position == 0 { rest } else { b.rem(rest, count) };
                    rest = b.div(rest, count);
                }
                space::each_point(b, inside, &point, &[], &|b, point, _| {
                    match &self.kind {
                        Kind::Stores if in_pieces => {
                            nest.store_rows(
                                b,
                                point,
                                sweep::piece(b, point[last], pieces, PIECE, sizes[last]),
                            );
                        }
                        Kind::Stores => nest.store_rows(b, point, [b.index(0), sizes[last]]),
                        Kind::Folds(folds) => nest.fold(b, point, folds),
                        Kind::Search(search) => nest.search(b, point, search),
                        Kind::Transposition(tile) => nest.transpose(b, point, tile),
                    }
                    Vec::new()
                });
            });
        for repeat in nest.find(&["scf.for"]) {
            repeat.hint(hints::UNTOUCHED);
        }
        generic.op.erase();
        outliner.outline_disjoint(nest, (!shared.is_empty()).then_some(work));
    }
}
