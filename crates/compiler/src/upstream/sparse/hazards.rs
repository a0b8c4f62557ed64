//! Recognises the operations that the sparsifier accepts, but then miscompiles or crashes on.

use std::collections::{HashMap, HashSet};

use mlir_memref_format::signature::{Level, LevelFormat, Part};
use mlir_memref_ir::{Attr, Op, Value};

use super::algebra::{PRODUCTS, UNIONS};
use super::{fixed_axes, sparse_type};
use crate::analysis::structured::{Generic, Operand, counted_loop, touches_sparse};

pub(super) fn is_unsafe(generic: &Generic) -> bool {
    touches_sparse(generic.op)
        && (is_more_than_a_formula(generic)
            || fixed_axes::are_unsafe(generic)
            || misses_absences(generic))
}

/// The sparsifier keeps only what the result is computed from, and follows few values into regions.
fn is_more_than_a_formula(generic: &Generic) -> bool {
    let sparse = generic.operands().filter(|operand| operand.value.ty().is_sparse());
    let entries = generic.derived(sparse.map(|operand| operand.element));
    generic.body().into_iter().any(|op| {
        let is_lost = |value: Value| match op.dialect() {
            "sparse_tensor" => entries.contains(&value),
            _ => value.is_inside(generic.op) && !value.is_inside(op),
        };
        op.results().is_empty() || op.descendants().into_iter().flat_map(Op::operands).any(is_lost)
    })
}

fn misses_absences(generic: &Generic) -> bool {
    let ([output], &[yielded]) = (&generic.outputs[..], &generic.yielded()[..]) else {
        return false;
    };
    let inputs = generic.sparse_inputs();
    if inputs.is_empty() {
        return false;
    }
    let (entries, body) =
        (generic.derived(inputs.iter().map(|input| input.element)), generic.body());
    let compares_absences =
        |op: &Op| holds_for_equals(*op) && op.operands().iter().all(|side| entries.contains(side));
    let selects_by_entry = |op: &Op| {
        op.is("arith.select")
            && entries.contains(&op.operand(0))
            && op.operands()[1..].iter().all(|choice| choice.definition().is_none())
    };
    let totals = generic.derived([output.element]);
    let scales_total = |op: &Op| PRODUCTS.contains(&op.name()) && totals.contains(&op.result());
    let is_stored = |number: &usize| {
        inputs
            .iter()
            .any(|input| has_level(input, *number, |level| level.format() != LevelFormat::Dense))
    };
    let is_plain = body.iter().all(|op| op.dialect() != "sparse_tensor");
    let lacks_guide = |number: usize| {
        let cases = cases(generic, yielded, number);
        let is_broadcast =
            |input: &Operand| !input.map.results.is_empty() && !input.map.uses(number);
        cases.contains(&Present::Broadcasts)
            || (cases.contains(&Present::Invariants)
                && (inputs.len() > 1 || (is_plain && generic.inputs.iter().any(is_broadcast))))
    };

    let is_invariant = |term: &Value| !term.is_inside(generic.op) || term.constant().is_some();
    let adds_invariant =
        |op: &Op| UNIONS.contains(&op.name()) && op.operands().iter().any(is_invariant);

    body.iter().any(compares_absences)
        || (inputs.len() > 2 && body.iter().any(adds_invariant))
        || body.iter().any(selects_by_entry)
        || (body.len() > 1 && body.iter().any(scales_total))
        || (generic.reductions.contains(&true) && !totals.contains(&yielded))
        || inputs.iter().any(|input| is_shifted(generic, input))
        || generic.loops().filter(is_stored).any(lacks_guide)
        || inputs.iter().any(|input| misses_dense_levels(generic, input, &totals))
}

pub(crate) fn holds_for_equals(op: Op) -> bool {
    // The numbers of `eq`, `le` and `ge` in each signedness or ordering, and of `ord` and `true`.
    let reflexive: &[i64] = match op.name() {
        "arith.cmpi" => &[0, 3, 5, 7, 9],
        "arith.cmpf" => &[1, 3, 5, 7, 8, 10, 12, 15],
        _ => return false,
    };
    op.attr("predicate").and_then(Attr::integer).is_some_and(|kind| reflexive.contains(&kind))
}

fn levels(operand: &Operand) -> Vec<Level> {
    sparse_type(operand.value.ty()).map(|ty| ty.encoding().levels().to_vec()).unwrap_or_default()
}

/// Whether a loop runs along a level of this kind.
pub(super) fn has_level(operand: &Operand, number: usize, accept: impl Fn(&Level) -> bool) -> bool {
    levels(operand)
        .iter()
        .any(|level| operand.map.results[level.axis()].uses(number) && accept(level))
}

fn is_shifted(generic: &Generic, operand: &Operand) -> bool {
    levels(operand).iter().any(|level| {
        let index = &operand.map.results[level.axis()];
        let has_offset = index.coefficient(None) != Some(0);
        let is_lost = match (level.format(), generic.loops().filter(|&n| index.uses(n)).count()) {
            (LevelFormat::Dense, 0) => false,
            (LevelFormat::Dense, 1) => true,
            _ => has_offset,
        };
        index.as_input().is_none()
            && (level.part() != Part::Whole
                || is_lost
                || may_fall_short(generic, operand, level.axis()))
    })
}

/// Whether a window may stop before the end of an axis. The sparsifier takes its loops' bounds from
/// the axis, and would run past the other operands.
fn may_fall_short(generic: &Generic, operand: &Operand, axis: usize) -> bool {
    let index = &operand.map.results[axis];
    let loops: Vec<_> = generic.loops().filter(|&number| index.uses(number)).collect();
    let reach = loops.iter().try_fold(index.coefficient(None).unwrap_or(0), |reach, &number| {
        let last = generic.static_size(number).filter(|&size| size > 0)? - 1;
        reach.checked_add(index.coefficient(Some(number))?.checked_mul(last)?)
    });
    let last = operand.value.ty().shape()[axis].map(|size| size - 1);
    !loops.is_empty() && (reach.is_none() || reach != last)
}

/// Whether `input` has a dense level below a compressed one, and is added to another format's term.
fn misses_dense_levels(generic: &Generic, input: &Operand, totals: &HashSet<Value>) -> bool {
    let own = levels(input);
    let is_dense = |level: &&Level| level.format() == LevelFormat::Dense;
    if !own.iter().skip_while(is_dense).any(|level| is_dense(&level)) {
        return false;
    }
    let alike = generic.inputs.iter().filter(|other| levels(other) == own);
    let entries = generic.derived(alike.map(|other| other.element));
    generic.body().into_iter().filter(|op| UNIONS.contains(&op.name())).any(|union| {
        let terms = union.operands();
        entries.contains(&terms[0]) != entries.contains(&terms[1])
            && !terms.iter().any(|term| totals.contains(term))
    })
}

/// What is present in one case of the body, as far as one loop goes. Each includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Present {
    Invariants,
    /// Operands that the loop does not run along.
    Broadcasts,
    /// An operand that it does, and whose level the sparsifier can walk.
    Guide,
}

/// What is present along a loop, in each case in which `value` is.
fn cases(generic: &Generic, value: Value, number: usize) -> HashSet<Present> {
    let is_blocked = generic
        .operands()
        .any(|operand| has_level(operand, number, |level| level.part() != Part::Whole));
    let along = |is_along: bool| if is_along { Present::Guide } else { Present::Broadcasts };
    let mut cases: HashMap<Value, HashSet<Present>> = HashMap::new();
    for input in generic.inputs.iter().filter(|input| input.value.ty().is_tensor()) {
        let is_guide = input.map.uses(number) && (input.value.ty().is_sparse() || !is_blocked);
        cases.insert(input.element, [along(is_guide)].into());
    }
    // The sparsifier does not count the output's own value as a case.
    cases.extend(generic.outputs.iter().map(|output| (output.element, HashSet::new())));

    for op in generic.body() {
        let of = |value: &Value| cases.get(value).cloned().unwrap_or([Present::Invariants].into());
        let operands: Vec<_> = op.operands().iter().map(of).collect();
        let mut own = operands
            .iter()
            .filter(|cases| !cases.is_empty())
            .fold(HashSet::from([Present::Invariants]), |all, next| {
                all.iter().flat_map(|&a| next.iter().map(move |&b| a.max(b))).collect()
            });
        let has_case = |region: usize, flag: &str| {
            !op.regions()[region].blocks().is_empty() || op.attr(flag).is_some()
        };
        match op.name() {
            "linalg.index" => {
                let is_own = counted_loop(op) == Some(number);
                own = [along(is_own && !is_blocked)].into();
            }
            "sparse_tensor.unary" if !op.regions()[1].blocks().is_empty() => {
                own.insert(Present::Invariants);
            }
            "sparse_tensor.binary" => {
                let sides = [has_case(1, "left_identity"), has_case(2, "right_identity")];
                own.extend(
                    operands.iter().zip(sides).filter(|side| side.1).flat_map(|side| side.0),
                );
            }
            "arith.cmpf" | "arith.cmpi" => own.extend(operands.iter().flatten()),
            name if UNIONS.contains(&name) => own.extend(operands.iter().flatten()),
            _ => {}
        }
        cases.extend(op.results().into_iter().map(|result| (result, own.clone())));
    }
    cases.remove(&value).unwrap_or_default()
}
