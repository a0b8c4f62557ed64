//! A body whose operands may be absent. It is present, and has a value, just as under the sparsifier.

use std::collections::HashMap;

use mlir_memref_ir::{Attr, Builder, Op, Value};

use crate::analysis::effects::is_pure_step;
use crate::analysis::structured::{Generic, Operand, counted_loop};
use crate::upstream::sparse::{PRODUCTS, UNIONS, holds_for_equals, inline_case, keeps_zero};

/// A value that means nothing unless the flag is set.
#[derive(Clone, Copy)]
pub(super) struct Flagged {
    pub value: Value,
    pub is_present: Value,
}

/// How an operation treats absent operands.
enum Rule {
    /// It takes them for zeros, and is absent only if all are.
    Union,
    /// It is absent if any is.
    Intersection,
    /// For each pattern of present operands that it has a value for: the region that gives that, or
    /// none for the one operand as it is.
    Cases(Vec<(&'static [bool], Option<usize>)>),
    /// It is its operand, where its region says so.
    Filter,
}

fn rule(op: Op) -> Option<Rule> {
    let has_region = |region: usize| !op.regions()[region].blocks().is_empty();
    let cases = |patterns: &[(&'static [bool], &str)]| {
        let case = |(region, &(pattern, identity)): (usize, &(&'static [bool], &str))| {
            (has_region(region) || op.has(identity))
                .then(|| (pattern, has_region(region).then_some(region)))
        };
        Rule::Cases(patterns.iter().enumerate().filter_map(case).collect())
    };
    let is_usable = |&operand: &Value| {
        let constant = operand.constant();
        constant.and_then(Attr::float).is_some_and(|divisor| divisor != 0.0)
            || operand.integer().is_some_and(|number| number > 0)
    };
    Some(match op.name() {
        "sparse_tensor.unary" => cases(&[(&[true], ""), (&[false], "")]),
        "sparse_tensor.binary" => cases(&[
            (&[true, true], ""),
            (&[true, false], "left_identity"),
            (&[false, true], "right_identity"),
        ]),
        "sparse_tensor.select" => Rule::Filter,
        "arith.cmpf" | "arith.cmpi" if !holds_for_equals(op) => Rule::Union,
        name if UNIONS.contains(&name) => Rule::Union,
        name if PRODUCTS.contains(&name) => Rule::Intersection,
        _ if keeps_zero(op) && op.operands()[1..].iter().all(is_usable) => Rule::Intersection,
        _ => return None,
    })
}

/// Whether it can run where its result is not wanted.
fn is_harmless(op: Op) -> bool {
    let may_fail = op.results().iter().any(|result| result.ty().is_signless())
        && ["div", "rem", "pow"].iter().any(|word| op.name().contains(word));
    is_pure_step(op) && matches!(op.dialect(), "arith" | "math" | "complex") && !may_fail
}

/// Whether `value` can be present if, of the sparse operands' elements, just those that are marked so
/// are. Nothing, if the body has an operation that is not known here.
pub(super) fn presence(
    generic: &Generic,
    value: Value,
    elements: &[(Value, bool)],
) -> Option<bool> {
    let mut known: HashMap<_, _> = elements.iter().copied().collect();
    for op in generic.body() {
        if !op.operands().iter().any(|operand| known.contains_key(operand)) {
            (is_harmless(op) || op.is("linalg.index")).then_some(())?;
            continue;
        }
        let only_computes = |inner: &Op| {
            (is_pure_step(*inner)
                || matches!(inner.name(), "scf.if" | "scf.yield" | "sparse_tensor.yield"))
                && !inner.is("linalg.index")
                && !inner.operands().iter().any(|operand| known.contains_key(operand))
        };
        op.descendants().iter().all(only_computes).then_some(())?;
        let flags: Vec<_> =
            op.operands().iter().map(|own| known.get(own) != Some(&false)).collect();
        let is_present = match rule(op)? {
            Rule::Union => flags.contains(&true),
            Rule::Intersection => !flags.contains(&false),
            Rule::Cases(cases) => cases.iter().any(|(pattern, _)| *pattern == flags),
            Rule::Filter => (op.results() == generic.yielded()).then_some(flags[0])?,
        };
        known.insert(op.result(), is_present);
    }
    Some(known.get(&value) != Some(&false))
}

/// Whether the values decide what is present.
pub(super) fn filters(generic: &Generic) -> bool {
    generic.body().iter().any(|op| op.is("sparse_tensor.select"))
}

/// Whether the body adds a term to its output, and the term is present just where all of `factors` are.
pub(super) fn is_sum_of_products(generic: &Generic, factors: &[&Operand]) -> bool {
    let ([output], &[sum]) = (&generic.outputs[..], &generic.yielded()[..]) else { return false };
    let Some(add) = sum.definition().filter(|add| UNIONS.contains(&add.name())) else {
        return false;
    };
    let term = match output.element.uses()[..] {
        [(user, side)] if user == add && (side == 0 || !add.name().contains(".sub")) => {
            add.operand(1 - side)
        }
        _ => return false,
    };
    let all = (1 << factors.len()) - 1;
    (0..=all).all(|set| presence(generic, term, &marked(factors, set)) == Some(set == all))
}

/// The operands' elements, each with its bit of `set`.
pub(super) fn marked(operands: &[&Operand], set: usize) -> Vec<(Value, bool)> {
    operands.iter().enumerate().map(|(bit, own)| (own.element, set >> bit & 1 == 1)).collect()
}

/// Copies the body to `b`. `elements` has every argument that is used, and `flags` those that may be
/// absent. Which are present cannot be predicted, so arithmetic takes no branch.
pub(super) fn evaluate(
    b: Builder,
    generic: &Generic,
    mut elements: HashMap<Value, Value>,
    mut flags: HashMap<Value, Value>,
    indices: &[Value],
) -> Flagged {
    let always = b.boolean(true);
    for op in generic.body() {
        if let Some(number) = counted_loop(op) {
            elements.insert(op.result(), indices[number]);
            continue;
        }
        let copy = b.copy(op, &mut elements);
        let Some(rule) = rule(op) else { continue };
        let present: Vec<_> =
            op.operands().iter().map(|own| flags.get(own).copied().unwrap_or(always)).collect();
        let Flagged { value, is_present } = apply(rule, copy, &present);
        elements.insert(op.result(), value);
        flags.insert(op.result(), is_present);
    }
    let yielded = generic.yielded()[0];
    let [value, is_present] = [(&elements, yielded), (&flags, always)]
        .map(|(all, otherwise)| all.get(&yielded).copied().unwrap_or(otherwise));
    Flagged { value, is_present }
}

fn apply(rule: Rule, op: Op, flags: &[Value]) -> Flagged {
    let (b, operands) = (Builder::before(op), op.operands());
    let (never, always) = (b.boolean(false), b.boolean(true));
    let result = match rule {
        Rule::Intersection => Flagged {
            value: op.result(),
            is_present: flags.iter().fold(always, |all, &own| b.and(all, own)),
        },
        Rule::Union => {
            for side in 0..2 {
                op.set_operand(side, blend(b, flags[side], operands[side], neutral(b, op, side)));
            }
            Flagged { value: op.result(), is_present: b.or(flags[0], flags[1]) }
        }
        Rule::Filter => {
            Flagged { value: operands[0], is_present: case(b, op, 0, &operands, flags[0], never) }
        }
        Rule::Cases(cases) => {
            let mut result = Flagged {
                value: b.zero(op.result().ty()).expect("it is a number"),
                is_present: never,
            };
            for (pattern, region) in cases {
                let matches = |(&flag, &is_wanted)| {
                    if is_wanted { flag } else { b.apply("arith.xori", &[flag, always]) }
                };
                let holds =
                    flags.iter().zip(pattern).map(matches).fold(always, |all, own| b.and(all, own));
                let given: Vec<_> =
                    operands.iter().zip(pattern).filter(|own| *own.1).map(|own| *own.0).collect();
                result.value = match region {
                    Some(region) => case(b, op, region, &given, holds, result.value),
                    None => blend(b, holds, given[0], result.value),
                };
                result.is_present = b.or(result.is_present, holds);
            }
            result
        }
    };
    if op.dialect() == "sparse_tensor" {
        op.erase();
    }
    result
}

/// What one of the regions gives if `holds`.
fn case(
    b: Builder,
    op: Op,
    region: usize,
    arguments: &[Value],
    holds: Value,
    otherwise: Value,
) -> Value {
    let value = |b: Builder| inline_case(b, op, region, arguments)[0];
    let is_cheap =
        |own: Op| own.is("sparse_tensor.yield") || (own.dialect() == "arith" && is_harmless(own));
    if op.regions()[region].blocks().iter().flat_map(|block| block.ops()).all(is_cheap) {
        return blend(b, holds, value(b), otherwise);
    }
    b.choose(holds, &[otherwise.ty()], |b| vec![value(b)], |_| vec![otherwise]).result()
}

/// The zero that leaves the other side as it is, even if that is -0.0.
fn neutral(b: Builder, op: Op, side: usize) -> Value {
    let (ty, is_subtracted) = (op.operand(side).ty(), side == 1 && op.name().contains(".sub"));
    let zero = |ty| b.float(if is_subtracted { 0.0 } else { -0.0 }, ty);
    match ty.complex_part() {
        Some(part) => b.op("complex.create", &[zero(part); 2]).value(ty),
        None if ty.float_bits().is_some() => zero(ty),
        None => b.integer(0, ty),
    }
}

/// A `select` with no branch, which LLVM would make of one between scalar floats.
fn blend(b: Builder, holds: Value, if_true: Value, if_false: Value) -> Value {
    let ty = if_true.ty();
    if holds.integer().is_some()
        || ty.complex_part().unwrap_or(ty).float_bits().is_none_or(|bits| bits > 64)
    {
        return b.select(holds, if_true, if_false);
    }
    if let Some(part) = ty.complex_part() {
        let half =
            |name| blend(b, holds, b.cast(name, if_true, part), b.cast(name, if_false, part));
        return b.op("complex.create", &[half("complex.re"), half("complex.im")]).value(ty);
    }
    let bits = b.context.integer(ty.float_bits().expect("it is a float"));
    let [chosen, other] = [if_true, if_false].map(|value| b.cast("arith.bitcast", value, bits));
    let mask =
        b.cast("arith.trunci", b.opaque(b.cast("arith.extsi", holds, b.context.integer(64))), bits);
    let difference = b.and(b.apply("arith.xori", &[chosen, other]), mask);
    b.cast("arith.bitcast", b.apply("arith.xori", &[difference, other]), ty)
}
