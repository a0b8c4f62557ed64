//! The least and the most that an integer can be while a nest of loops runs, computed before it.

use std::collections::{HashMap, HashSet};

use mlir_memref_ir::{Attr, Builder, Op, Operator, Predicate, Value};

use super::Size;

/// Longer formulas are not worth following, and would take a deep stack.
const DEEPEST: usize = 32;

/// Both ends are included, and mean nothing unless they are exact.
#[derive(Clone)]
struct Range {
    least: Size,
    most: Size,
    /// The loop counters that it depends on. With none, its ends are one number.
    counters: HashSet<Value>,
}

pub(super) struct Ranges {
    nest: Op,
    b: Builder,
    known: HashMap<Value, Option<Range>>,
    depth: usize,
}

impl Range {
    fn point(number: Size) -> Self {
        Self { least: number, most: number, counters: HashSet::new() }
    }

    /// Applies a function that never falls as either operand rises.
    fn with(&self, other: &Self, function: impl Fn(Size, Size) -> Size) -> Self {
        let (least, counters) =
            (function(self.least, other.least), &self.counters | &other.counters);
        Self {
            least,
            most: if counters.is_empty() { least } else { function(self.most, other.most) },
            counters,
        }
    }

    fn reversed(&self) -> Self {
        Self { least: self.most, most: self.least, counters: self.counters.clone() }
    }

    /// Only a factor that stays the same is followed.
    fn times(&self, other: &Self) -> Option<Self> {
        let (varying, factor) =
            if other.counters.is_empty() { (self, other) } else { (other, self) };
        let ends = factor.counters.is_empty().then(|| varying.with(factor, |a, b| a * b))?;
        Some(match ends.counters.is_empty() {
            true => ends,
            false => {
                Self { least: ends.least.min(ends.most), most: ends.least.max(ends.most), ..ends }
            }
        })
    }
}

impl Ranges {
    pub fn before(nest: Op) -> Self {
        Self { nest, b: Builder::before(nest), known: HashMap::new(), depth: 0 }
    }

    /// A condition under which `condition` holds in every iteration, if one can be found.
    pub fn always(&mut self, condition: Value) -> Option<Value> {
        let b = self.b;
        if !condition.is_inside(self.nest) {
            return Some(condition);
        }
        let op = condition.definition()?;
        if op.is("arith.andi") {
            let [left, right] = [0, 1].map(|side| self.deeper(|own| own.always(op.operand(side))));
            return Some(b.and(left?, right?));
        }
        if let Some(range) = self.guarded_step(op) {
            return Some(b.and(range.least.split().1, range.most.split().1));
        }
        let (low, predicate, high) = ordering(op)?;
        if matches!(predicate, Predicate::Slt | Predicate::Ult) && counts_up_to(low, high) {
            return Some(b.boolean(true));
        }
        let (low, high) = self.independent(low, high)?;
        let (most, least) = (low.most.split(), high.least.split());
        let mut holds = b.compare(most.0, signed(predicate), least.0);
        if signed(predicate) != predicate {
            holds = b.and(holds, b.compare(b.index(0), Predicate::Sle, low.least.split().0));
        }
        let exact = [low.least, low.most, high.least, high.most].map(|end| end.split().1);
        Some(exact.into_iter().fold(holds, |all, own| b.and(all, own)))
    }

    /// The range of a sum or a product, if `test` is how [`Size`] asks whether that overflows.
    fn guarded_step(&mut self, test: Op) -> Option<Range> {
        let sum_onto = |(after, before): (Value, Value)| {
            let terms = after.defined_by("arith.addi")?.operands();
            terms.iter().position(|&term| term == before).map(|side| terms[1 - side])
        };
        if let Some((before, Predicate::Sle, after)) = ordering(test) {
            let term = self.of(sum_onto((after, before))?)?;
            let (least, is_exact) = term.least.split();
            let rises =
                self.b.and(is_exact, self.b.compare(self.b.index(0), Predicate::Sle, least));
            return self.of(after).map(|sum| Range { least: sum.least.provided(rises), ..sum });
        }
        (test.is("arith.cmpi") && predicate_of(test) == Some(Predicate::Eq as i64)).then_some(())?;
        let (left, right) = (test.operand(0).definition()?, test.operand(1).definition()?);
        if left.is("arith.mulsi_extended") {
            let is_sign = right.is("arith.shrsi")
                && [right.operand(0), test.operand(0)] == left.results()[..]
                && right.operand(1).integer() == Some(63)
                && left.operand(0).ty().integer_bits() == Some(64);
            return is_sign.then(|| self.of(left.operand(0))?.times(&self.of(left.operand(1))?))?;
        }
        let ((after, Predicate::Slt, before), (term, Predicate::Slt, zero)) =
            (ordering(left)?, ordering(right)?)
        else {
            return None;
        };
        (zero.integer() == Some(0) && sum_onto((after, before)) == Some(term))
            .then(|| self.of(after))?
    }

    /// Ranges that share a counter would be too wide together, as for `i - j` in a triangle. That is
    /// left for an inner loop.
    fn independent(&mut self, a: Value, b: Value) -> Option<(Range, Range)> {
        self.of(a).zip(self.of(b)).filter(|(a, b)| a.counters.is_disjoint(&b.counters))
    }

    fn deeper<T>(&mut self, find: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.depth += 1;
        let found = if self.depth <= DEEPEST { find(self) } else { None };
        self.depth -= 1;
        found
    }

    /// It is exact only if no step towards the value wraps, in the width that the step has.
    fn of(&mut self, value: Value) -> Option<Range> {
        if let Some(known) = self.known.get(&value) {
            return known.clone();
        }
        let (b, ty) = (self.b, value.ty());
        let bits = if ty.is_index() {
            64
        } else {
            ty.integer_bits().filter(|bits| (2..=64).contains(bits))?
        };
        let range = if !value.is_inside(self.nest) || value.integer().is_some() {
            Some(Range::point(Size::new(b, b.to_index(value))))
        } else {
            self.deeper(|own| match value.definition() {
                Some(op) => own.of_result(op),
                None => own.of_counter(value),
            })
            .map(|range| Range {
                least: range.least.fitting(bits),
                most: range.most.fitting(bits),
                ..range
            })
        };
        self.known.insert(value, range.clone());
        range
    }

    fn of_result(&mut self, op: Op) -> Option<Range> {
        let b = self.b;
        match (op.name(), &op.operands()[..]) {
            ("arith.index_cast" | "arith.extsi" | "arith.trunci", &[source]) => self.of(source),
            ("arith.index_castui" | "arith.extui", &[source]) => self.not_negative(source),
            ("memref.dim", &[memref, axis]) if !memref.is_inside(self.nest) => {
                let axis = usize::try_from(axis.integer()?)
                    .ok()
                    .filter(|&own| own < memref.ty().rank())?;
                Some(Range::point(Size::new(b, b.dim(memref, axis))))
            }
            ("arith.addi", &[x, y]) => {
                self.independent(x, y).map(|(x, y)| x.with(&y, |x, y| x + y))
            }
            ("arith.subi", &[x, y]) => {
                self.independent(x, y).map(|(x, y)| x.with(&y.reversed(), |x, y| x - y))
            }
            ("arith.muli", &[x, y]) => self.of(x)?.times(&self.of(y)?),
            ("arith.minsi", &[x, y]) => Some(self.of(x)?.with(&self.of(y)?, Size::min)),
            ("arith.maxsi", &[x, y]) => Some(self.of(x)?.with(&self.of(y)?, Size::max)),
            ("arith.divsi" | "arith.divui" | "arith.floordivsi", &[x, y]) => {
                let divisor = Range::point(Size::constant(b, y.integer().filter(|&own| own > 0)?));
                Some(self.not_negative(x)?.with(&divisor, |x, y| x.apply(Operator::FloorDiv, y)))
            }
            _ => None,
        }
    }

    /// For where a number is read as unsigned.
    fn not_negative(&mut self, value: Value) -> Option<Range> {
        let (b, range) = (self.b, self.of(value)?);
        let (least, is_exact) = range.least.split();
        let holds = b.and(is_exact, b.compare(b.index(0), Predicate::Sle, least));
        Some(Range {
            least: range.least.provided(holds),
            most: range.most.provided(holds),
            ..range
        })
    }

    fn of_counter(&mut self, counter: Value) -> Option<Range> {
        let (b, owner, number) = (self.b, counter.block().parent(), counter.position());
        let bounds = match owner.name() {
            "scf.for" if number == 0 && !owner.has("unsignedCmp") => owner.operands()[..3].to_vec(),
            "scf.parallel" => {
                owner.operand_groups()[..3].iter().map(|group| group[number]).collect()
            }
            _ => return None,
        };
        let (start, end, step) = (self.of(bounds[0])?, self.of(bounds[1])?, self.of(bounds[2])?);
        step.counters.is_empty().then_some(())?;
        let (step, is_exact) = (step.least, step.least.split().1);
        let rises = b.and(is_exact, b.compare(b.index(0), Predicate::Slt, step.split().0));
        let mut most = end.most - 1;
        if step.split().0.integer() != Some(1) {
            if start.counters.is_empty() {
                most = start.least + (most - start.least).apply(Operator::FloorDiv, step) * step;
            }
            // The counter must not wrap as it steps past the end.
            let bits = counter.ty().integer_bits().unwrap_or(64);
            most = most.provided((most + step).fitting(bits).split().1);
        }
        // Each bound is itself right only if both its ends are exact.
        let holds = [start.least, start.most, end.least, most]
            .into_iter()
            .fold(rises, |all, own| b.and(all, own.split().1));
        let mut counters = &start.counters | &end.counters;
        counters.insert(counter);
        Some(Range { least: start.least.provided(holds), most: most.provided(holds), counters })
    }
}

/// Whether `counter` takes single steps from zero or above, and stops before `end`.
fn counts_up_to(counter: Value, end: Value) -> bool {
    let owner = counter.block().parent();
    owner.is("scf.for")
        && owner.body().argument(0) == counter
        && !owner.has("unsignedCmp")
        && owner.operand(0).integer().is_some_and(|start| start >= 0)
        && owner.operand(1) == end
        && owner.operand(2).integer() == Some(1)
}

fn predicate_of(comparison: Op) -> Option<i64> {
    comparison.attr("predicate").and_then(Attr::integer)
}

/// A comparison of order, with the lower side first.
fn ordering(op: Op) -> Option<(Value, Predicate, Value)> {
    let number = predicate_of(op).filter(|_| op.is("arith.cmpi"))?;
    let (a, b) = (op.operand(0), op.operand(1));
    // Two on from each of these is the same with its sides exchanged.
    [Predicate::Slt, Predicate::Sle, Predicate::Ult, Predicate::Ule].into_iter().find_map(|own| {
        match number - own as i64 {
            0 => Some((a, own, b)),
            2 => Some((b, own, a)),
            _ => None,
        }
    })
}

fn signed(predicate: Predicate) -> Predicate {
    match predicate {
        Predicate::Ult => Predicate::Slt,
        Predicate::Ule => Predicate::Sle,
        other => other,
    }
}
