//! Reductions in which each output joins its own terms, in any order.

use mlir_memref_ir::{Builder, Op, Order, Ty, Value};

use super::space::{Nest, each_point};
use super::sweep::Step;
use crate::analysis::structured::Generic;
use crate::upstream::math::number::Real;

/// How two partial results become one.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Join {
    By(&'static str),
    /// The first float if it compares so with the second. That is one instruction on x86, where
    /// `maximumf` and its like are many.
    Pick(Order),
}

/// `output = join(output, term)`.
pub(super) struct Fold {
    /// The operation that joins them.
    op: Op,
    term: Value,
    /// The output is left alone if this condition has this value.
    skip: Option<(Value, bool)>,
}

impl Join {
    /// For the names of `arith`, whose floats must be free to round in another order.
    pub fn of(name: &'static str, is_exact: bool) -> Option<Self> {
        Some(match name.strip_prefix("arith.")? {
            "addi" | "muli" | "andi" | "ori" | "xori" | "maxsi" | "maxui" | "minsi" | "minui" => {
                Self::By(name)
            }
            "maximumf" => Self::Pick(Order::Greater),
            "minimumf" => Self::Pick(Order::Less),
            _ if is_exact => return None,
            "addf" | "mulf" => Self::By(name),
            // These may give either zero.
            "maxnumf" => Self::Pick(Order::Greater),
            "minnumf" => Self::Pick(Order::Less),
            _ => return None,
        })
    }

    /// What changes nothing when it is joined.
    pub fn neutral(self, b: Builder, ty: Ty) -> Value {
        let highest = i64::MAX >> (64 - ty.element().integer_bits().unwrap_or(64));
        match self {
            Self::Pick(Order::Greater) => b.float(f64::NEG_INFINITY, ty),
            Self::Pick(_) => b.float(f64::INFINITY, ty),
            Self::By("arith.addf") => b.float(-0.0, ty),
            Self::By("arith.mulf") => b.float(1.0, ty),
            Self::By("arith.muli") if highest > 0 => b.integer(1, ty),
            Self::By("arith.andi" | "arith.minui" | "arith.muli") => b.integer(-1, ty),
            Self::By("arith.minsi") => b.integer(highest, ty),
            Self::By("arith.maxsi") => b.integer(!highest, ty),
            Self::By(_) => b.integer(0, ty),
        }
    }

    pub fn apply(self, b: Builder, first: Value, second: Value) -> Value {
        match self {
            Self::By(name) => b.apply(name, &[first, second]),
            Self::Pick(order) => {
                let [first, second] = [first, second].map(|value| Real { b, value });
                second.unless(first.is(order, second), first).value
            }
        }
    }

    /// Joins the halves of a vector until it has so many lanes. One lane is a scalar.
    pub fn shrink(self, b: Builder, mut vector: Value, lanes: i64) -> Value {
        let element = vector.ty().element();
        while let Some(half) =
            vector.ty().element_count().map(|all| all / 2).filter(|&half| half >= lanes)
        {
            let [low, high] = [0, half].map(|start| b.pick_lanes([vector; 2], start..start + half));
            vector = self.apply(b, low, high);
        }
        if lanes > 1 {
            return vector;
        }
        b.op("vector.extract", &[vector])
            .attr("static_position", b.context.i64s(&[0]))
            .value(element)
    }

    /// Joins one step's terms to a partial result.
    pub fn take(self, b: Builder, held: Value, terms: Value) -> Value {
        self.apply(b, self.shrink(b, terms, held.ty().element_count().unwrap_or(1)), held)
    }
}

/// All ones in each lane that compares so with itself. Vectors of `i1` do not stay in registers.
pub(super) fn self_comparison(x: Real, order: Order) -> Value {
    x.b.cast("arith.extsi", x.is(order, x), x.shaped(x.b.context.integer(x.width())))
}

impl Fold {
    pub fn of_each(generic: &Generic, is_exact: bool) -> Option<Vec<Self>> {
        let fold = |(held, yielded): (Value, Value)| {
            let (mut next, mut skip) = (yielded, None);
            if let Some(select) = yielded.defined_by("arith.select") {
                let keeps_if = select.operand(1) == held;
                (keeps_if || select.operand(2) == held).then_some(())?;
                (next, skip) = (
                    select.operand(1 + usize::from(keeps_if)),
                    Some((select.operand(0), keeps_if)),
                );
            }
            let op = next.definition().filter(|op| op.operands().len() == 2)?;
            let position = op.operands().iter().position(|&operand| operand == held)?;
            let fold = Self { op, term: op.operand(1 - position), skip };
            Join::of(fold.name(), is_exact)
                .filter(|_| position == 0 || fold.name() == op.name())?;
            // Nothing else may see a partial result.
            let is_private = held.uses().len() == 1 + usize::from(skip.is_some())
                && [next, yielded].iter().all(|value| value.uses().len() == 1);
            is_private.then_some(fold)
        };
        generic
            .outputs
            .iter()
            .map(|output| output.element)
            .zip(generic.yielded())
            .map(fold)
            .collect()
    }

    /// Terms that are subtracted are added up first.
    fn name(&self) -> &'static str {
        match self.op.name() {
            "arith.subi" => "arith.addi",
            "arith.subf" => "arith.addf",
            name => name,
        }
    }

    fn join(&self) -> Join {
        Join::of(self.name(), false).expect("it was recognised")
    }

    fn ignores_nan(&self) -> bool {
        matches!(self.name(), "arith.maxnumf" | "arith.minnumf")
    }

    /// The partial results that stand for these terms. A comparison sees neither NaN nor the sign of
    /// zero, so those go beside it: a maximum is negative if every term is, and a minimum if any is.
    fn parts(&self, b: Builder, terms: Value, lanes: i64) -> Vec<(Join, Value)> {
        let (join, x) = (self.join(), Real { b, value: terms });
        let Join::Pick(order) = join else {
            let negated = || x.unary("arith.negf").value;
            return vec![(join, if self.op.is("arith.subf") { negated() } else { terms })];
        };
        let (x, any, all) = (x.at_least(32), Join::By("arith.ori"), Join::By("arith.andi"));
        if self.ignores_nan() {
            // Each register is compared with what is no NaN.
            let starts = (0..terms.ty().element_count().unwrap_or(1)).step_by(lanes as usize);
            let registers = starts.map(|start| b.pick_lanes([x.value; 2], start..start + lanes));
            let neutral = join.neutral(b, x.value.ty().element().vector_of(lanes));
            return vec![(join, registers.fold(neutral, |best, own| join.apply(b, own, best)))];
        }
        let nans = self_comparison(x, Order::Unordered);
        let signs = b.cast("arith.bitcast", x.value, nans.ty());
        vec![(join, x.value), (any, nans), (if order == Order::Greater { all } else { any }, signs)]
    }

    /// Joins the output to the scalars that its parts have come to.
    fn finish(&self, b: Builder, held: Value, parts: &[Value]) -> Value {
        let mut total = Real { b, value: parts[0] };
        if let [_, nans, signs] = *parts {
            let sign = total.with(b.cast("arith.bitcast", signs, parts[0].ty()));
            let has_nan = b.cast("arith.trunci", nans, b.context.integer(1));
            total = total.binary("math.copysign", sign).unless(has_nan, f64::NAN);
        }
        let total = b.cast("arith.truncf", total.value, held.ty());
        b.apply(if self.op.is("arith.subi") { "arith.subi" } else { self.name() }, &[held, total])
    }
}

impl Nest<'_> {
    pub fn fold(&self, b: Builder, point: &[Value], folds: &[Fold]) {
        self.reduce(b, point, |b, held| {
            let blank =
                |fold: &Fold| fold.join().neutral(b, fold.term.ty().vector_of(self.widths.narrow));
            let forms: Vec<_> =
                folds.iter().map(|fold| fold.parts(b, blank(fold), self.widths.narrow)).collect();
            let neutral: Vec<_> =
                forms.iter().flatten().map(|(join, part)| join.neutral(b, part.ty())).collect();
            let row = |b: Builder, point: &[Value], partial: &[Value]| {
                let range = [b.index(0), self.sizes[self.last()]];
                self.sweep(b, range, partial, |b, step, partial| {
                    self.fold_step(b, point, step, folds, partial)
                })
            };
            let mut partial =
                each_point(b, &self.outer_reductions(), point, &neutral, &row).into_iter();
            let finish = |number: usize| {
                let parts: Vec<_> = forms[number]
                    .iter()
                    .zip(&mut partial)
                    .map(|((join, _), part)| join.shrink(b, part, 1))
                    .collect();
                folds[number].finish(b, held[number], &parts)
            };
            let results: Vec<_> = (0..folds.len()).map(finish).collect();
            // Where NaN is passed over, an infinity may stand for no number at all.
            let doubts = folds.iter().zip(&results).filter(|(fold, _)| fold.ignores_nan());
            let doubts =
                doubts.map(|(_, &value)| Real { b, value }.abs().is(Order::Equal, f64::INFINITY));
            let Some(is_doubtful) = doubts.reduce(|own, other| b.or(own, other)) else {
                return results;
            };
            let types: Vec<_> = held.iter().map(|value| value.ty()).collect();
            let again =
                |b| self.each_element(b, point, held, &|b, point, held| self.step(b, point, held));
            b.choose(is_doubtful, &types, again, |_| results).results()
        });
    }

    fn fold_step(
        &self,
        b: Builder,
        point: &[Value],
        step: Step,
        folds: &[Fold],
        partial: &[Value],
    ) -> Vec<Value> {
        let values = self.compute(b, &self.along(point, step.at), step.lanes, &[]);
        let (mut partial, mut next) = (partial.iter(), Vec::new());
        for fold in folds {
            let counts = fold.skip.map(|(condition, keeps_if)| {
                let condition = values.in_each_lane(condition);
                b.apply("arith.xori", &[condition, b.integer(-i64::from(keeps_if), condition.ty())])
            });
            let counts =
                counts.into_iter().chain(step.fresh).reduce(|own, fresh| b.and(own, fresh));
            let mut terms = values.in_each_lane(fold.term);
            if let Some(counts) = counts {
                terms = b.select(counts, terms, fold.join().neutral(b, terms.ty()));
            }
            let parts = fold.parts(b, terms, self.widths.narrow).into_iter().zip(&mut partial);
            next.extend(parts.map(|((join, terms), &held)| join.take(b, held, terms)));
        }
        next
    }
}
