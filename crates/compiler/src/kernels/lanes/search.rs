//! Reductions that keep the best element and whatever belongs to it, such as argmax.
//!
//! Front ends differ over ties and NaN, so the body itself decides. Vectors only find the few elements
//! that it must see: the best ones of each segment, or all of a segment that has a NaN.

use std::cmp::Ordering;
use std::collections::HashMap;

use mlir_memref_ir::{Attr, Builder, Op, Order, Predicate, Value};

use super::folds::{Join, self_comparison};
use super::space::{Nest, each_point};
use super::sweep::{Step, piece};
use crate::analysis::effects::is_pure_step;
use crate::analysis::structured::Generic;
use crate::upstream::math::number::Real;

/// The elements of a segment, which is read again from the first-level cache.
const SEGMENT: i64 = 1024;

pub(super) struct Search {
    /// The output that holds the best key.
    best: usize,
    key: Value,
    /// It gives the better of two keys.
    join: Join,
    /// Whether the body keeps the first of two equal keys, zeros aside.
    keeps_first: bool,
}

/// What is known of a value in the body, once it is known how the key compares with the best so far.
#[derive(Clone, Copy, PartialEq)]
enum Known {
    Truth(bool),
    /// It is this value, which depends on no output unless it is one.
    Same(Value),
    Nothing,
}

/// What the body yields if neither `key` nor `best` is NaN, and they are in this order.
fn outcomes(
    generic: &Generic,
    [key, best]: [Value; 2],
    is_signed: bool,
    order: Ordering,
) -> Vec<Known> {
    let is_output = |value: Value| generic.outputs.iter().any(|output| output.element == value);
    let mut known = HashMap::new();
    let get = |known: &HashMap<_, _>, value: Value| {
        known.get(&value).copied().unwrap_or(Known::Same(value))
    };
    for op in generic.body() {
        let operands: Vec<_> = op.operands().into_iter().map(|value| get(&known, value)).collect();
        let rank = |operand: Known| match operand {
            Known::Same(value) if value == key => Some(order as i8),
            Known::Same(value) if value == best => Some(0),
            _ => None,
        };
        let compared = match operands[..] {
            [left, right] => rank(left).zip(rank(right)).map(|(left, right)| left.cmp(&right)),
            _ => None,
        };
        let is_free = |operand: &Known| matches!(*operand, Known::Same(value) if !is_output(value));
        let decided =
            compared.and_then(|order| decide(op, order, is_signed, &operands, Known::Same(best)));
        let outcome = decided.or(match (op.name(), &operands[..]) {
            ("arith.select", &[Known::Truth(holds), yes, no]) => Some(if holds { yes } else { no }),
            (
                "arith.andi" | "arith.ori",
                &[Known::Truth(holds), other] | &[other, Known::Truth(holds)],
            ) => Some(if holds == op.is("arith.andi") { other } else { Known::Truth(holds) }),
            _ => None,
        });
        // The key stands for itself, however it is computed.
        if let Some(outcome) = outcome.or((!operands.iter().all(is_free)).then_some(Known::Nothing))
        {
            known.extend(op.results().into_iter().map(|result| (result, outcome)));
        }
    }
    generic.yielded().into_iter().map(|value| get(&known, value)).collect()
}

/// The result of a comparison, a maximum or a minimum whose operands are in this order.
fn decide(
    op: Op,
    order: Ordering,
    is_signed: bool,
    operands: &[Known],
    best: Known,
) -> Option<Known> {
    let predicate = op.attr("predicate").and_then(Attr::integer);
    let holds = |relation: i64| {
        [order.is_gt(), order.is_ge(), order.is_lt(), order.is_le()][relation as usize]
    };
    let pick = |wanted: Ordering| {
        if order.is_eq() { best } else { operands[usize::from(order != wanted)] }
    };
    Some(match (op.name(), predicate, is_signed) {
        ("arith.cmpf", Some(1 | 8), _) | ("arith.cmpi", Some(0), _) => Known::Truth(order.is_eq()),
        ("arith.cmpf", Some(6 | 13), _) | ("arith.cmpi", Some(1), _) => Known::Truth(order.is_ne()),
        ("arith.cmpf", Some(number @ (2..=5 | 9..=12)), _) => Known::Truth(holds((number - 2) % 7)),
        ("arith.cmpf", Some(number), _) => Known::Truth(matches!(number, 7 | 15)),
        ("arith.cmpi", Some(number @ 2..=5), true) => Known::Truth(holds(number % 4)),
        ("arith.cmpi", Some(number @ 6..=9), false) => Known::Truth(holds(number % 4)),
        ("arith.maximumf" | "arith.maxnumf", ..)
        | ("arith.maxsi", _, true)
        | ("arith.maxui", _, false) => pick(Ordering::Greater),
        ("arith.minimumf" | "arith.minnumf", ..)
        | ("arith.minsi", _, true)
        | ("arith.minui", _, false) => pick(Ordering::Less),
        _ => return None,
    })
}

impl Search {
    pub fn of(generic: &Generic) -> Option<Self> {
        let body = Some(generic.body()).filter(|body| body.iter().copied().all(is_pure_step))?;
        let comparisons = body.iter().filter(|op| matches!(op.name(), "arith.cmpf" | "arith.cmpi"));
        let mut pairs =
            comparisons.flat_map(|op| [0, 1].map(|side| [op.operand(side), op.operand(1 - side)]));
        pairs.find_map(|pair| {
            let ways = [
                (true, Ordering::Greater),
                (true, Ordering::Less),
                (false, Ordering::Greater),
                (false, Ordering::Less),
            ];
            ways.into_iter()
                .find_map(|(is_signed, better)| Self::by(generic, pair, is_signed, better))
        })
    }

    /// A worse key must change nothing, and a better one must replace everything.
    fn by(
        generic: &Generic,
        pair @ [key, held]: [Value; 2],
        is_signed: bool,
        better: Ordering,
    ) -> Option<Self> {
        let best = generic.outputs.iter().position(|output| output.element == held)?;
        let unchanged: Vec<_> =
            generic.outputs.iter().map(|output| Known::Same(output.element)).collect();
        let [if_worse, if_equal, if_better] = [better.reverse(), Ordering::Equal, better]
            .map(|order| outcomes(generic, pair, is_signed, order));
        let is_new = |outcome: &Known| *outcome != Known::Nothing && !unchanged.contains(outcome);
        let is_search = if_worse == unchanged
            && if_better.iter().all(is_new)
            && if_better[best] == Known::Same(key)
            && pair.map(Known::Same).contains(&if_equal[best])
            && !generic.derived(generic.outputs.iter().map(|output| output.element)).contains(&key);
        let join = match (key.ty().float_bits().is_some(), is_signed, better.is_gt()) {
            (true, _, true) => Join::Pick(Order::Greater),
            (true, _, false) => Join::Pick(Order::Less),
            (_, true, true) => Join::By("arith.maxsi"),
            (_, true, false) => Join::By("arith.minsi"),
            (_, false, true) => Join::By("arith.maxui"),
            (_, false, false) => Join::By("arith.minui"),
        };
        is_search.then_some(Self { best, key, join, keeps_first: if_equal == unchanged })
    }

    /// Whether `key` is as good as `bar`, or cannot be compared with it.
    fn reaches(&self, b: Builder, key: Value, bar: Value) -> Value {
        match self.join {
            Join::By(_) => b.compare(self.join.apply(b, key, bar), Predicate::Eq, key),
            Join::Pick(order) => {
                let falls_short = Real { b, value: bar }.is(order, Real { b, value: key });
                b.apply("arith.xori", &[falls_short, b.integer(-1, falls_short.ty())])
            }
        }
    }

    /// Half floats are compared as `f32`.
    fn comparable(&self, b: Builder, key: Value) -> Value {
        if let Join::Pick(_) = self.join { Real { b, value: key }.at_least(32).value } else { key }
    }
}

impl Nest<'_> {
    pub fn search(&self, b: Builder, point: &[Value], search: &Search) {
        let row = |b: Builder, point: &[Value], held: &[Value]| {
            let length = self.sizes[self.last()];
            let count = b.max(b.div(length, b.index(SEGMENT)), b.index(1));
            let segment = |b: Builder, number, held: &[Value]| {
                let range = piece(b, number, count, SEGMENT, length);
                let bar = self.bar(b, point, range, search, held[search.best]);
                let is_reached = search.reaches(b, bar, search.comparable(b, held[search.best]));
                let types: Vec<_> = held.iter().map(|value| value.ty()).collect();
                let visit = |b| {
                    self.sweep(b, range, held, |b, step, held| {
                        self.visit(b, point, step, search, bar, held)
                    })
                };
                b.choose(is_reached, &types, visit, |_| held.to_vec()).results()
            };
            b.fold_loop([b.index(0), count, b.index(1)], held, segment).results()
        };
        self.reduce(b, point, |b, held| each_point(b, &self.outer_reductions(), point, held, &row));
    }

    fn keys(&self, b: Builder, point: &[Value], step: Step, search: &Search) -> Value {
        let values = self.compute(b, &self.along(point, step.at), step.lanes, &[]);
        search.comparable(b, values.in_each_lane(search.key))
    }

    /// The best key of a segment, or NaN if one of them is, or the best so far.
    fn bar(
        &self,
        b: Builder,
        point: &[Value],
        range: [Value; 2],
        search: &Search,
        best: Value,
    ) -> Value {
        let (best, any) = (search.comparable(b, best), Join::By("arith.ori"));
        let nans = |b, value| self_comparison(Real { b, value }, Order::Unordered);
        let mut initial = vec![search.join.neutral(b, best.ty().vector_of(self.widths.narrow))];
        if let Join::Pick(_) = search.join {
            initial.push(nans(b, b.broadcast(best, initial[0].ty())));
        }
        let partial = self.sweep(b, range, &initial, |b, step, partial| {
            let keys = self.keys(b, point, step, search);
            let seen = partial.get(1).map(|&seen| any.take(b, seen, nans(b, keys)));
            [search.join.take(b, partial[0], keys)].into_iter().chain(seen).collect()
        });
        let bar = Real { b, value: search.join.shrink(b, partial[0], 1) };
        let has_nan =
            |&seen: &Value| b.cast("arith.trunci", any.shrink(b, seen, 1), b.context.integer(1));
        partial.get(1).map_or(bar, |seen| bar.unless(has_nan(seen), f64::NAN)).value
    }

    /// Runs the body on each element of a step that reaches the bar, in order.
    fn visit(
        &self,
        b: Builder,
        point: &[Value],
        step: Step,
        search: &Search,
        bar: Value,
        held: &[Value],
    ) -> Vec<Value> {
        let keys = self.keys(b, point, step, search);
        let reached = search.reaches(b, keys, b.broadcast(bar, keys.ty()));
        let reached = step.fresh.map_or(reached, |fresh| b.and(reached, fresh));
        let bits = b.cast("llvm.bitcast", reached, b.context.integer(step.lanes as u32));
        let bits = b.cast("arith.extui", bits, b.context.integer(64));
        let goes_on = |b: Builder, state: &[Value]| {
            let is_left = b.compare(state[0], Predicate::Ne, b.integer(0, bits.ty()));
            if !search.keeps_first {
                return is_left;
            }
            let best = search.comparable(b, state[1 + search.best]);
            let is_open = match search.join {
                Join::By(_) => b.compare(best, Predicate::Ne, bar),
                Join::Pick(_) => {
                    let [best, bar] = [best, bar].map(|value| Real { b, value });
                    b.or(best.is(Order::Unequal, bar), bar.is(Order::Equal, 0.0))
                }
            };
            b.and(is_left, is_open)
        };
        let mut state = b.while_loop(&[&[bits], held].concat(), goes_on, |b, state| {
            let lane = b.to_index(b.apply("math.cttz", &state[..1]));
            let left = b.and(state[0], b.sub(state[0], b.integer(1, bits.ty())));
            [vec![left], self.step(b, &self.along(point, b.add(step.at, lane)), &state[1..])]
                .concat()
        });
        state.split_off(1)
    }
}
