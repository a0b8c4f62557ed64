//! Replaces a chain with a loop over blocks of its rows.
//!
//! In a block, a tensor has a dimension for each axis and for each long dimension within a row, but
//! none that is known to have size 1. So reshapes vanish.

use std::collections::HashMap;

use mlir_memref_format::target::Caches;
use mlir_memref_ir::{Attr, Builder, DYNAMIC, Expr, Map, Ty, Value};

use super::chain::{Chain, readers};
use super::rows::{Labels, operand_labels};
use crate::analysis::extents::{Extent, measured_axis};
use crate::analysis::structured::{Generic, Operand, is_fresh};
use crate::marks::{BLOCKS, OVERWRITTEN};

/// The part of the second-level cache's block that one tensor of a chain may take.
const SHARE_OF_ROWS: i64 = 16;
const SHARE_OF_ATTENTION: i64 = 2;
/// Products pack their other operand for each block, which this many rows repay.
const ROWS_OF_PRODUCTS: i64 = 256;

/// One dimension of a tensor whose axes have been split, and the part of it that is in a block.
#[derive(Clone, Copy)]
struct Span {
    total: Value,
    start: Value,
    length: Value,
}

struct Block<'a> {
    b: Builder,
    chain: &'a Chain,
    /// For each axis.
    spans: Vec<Span>,
    /// The block of each member's result.
    parts: HashMap<Value, Value>,
    /// Where in the loop's results a block belongs.
    places: HashMap<Value, Value>,
}

pub(super) fn rewrite(chain: &Chain, caches: Caches) {
    let results: Vec<_> = chain.members.iter().flat_map(|member| member.results()).collect();
    for (dim, _) in results.iter().flat_map(|result| result.uses()) {
        if let Some(axis) = measured_axis(dim) {
            dim.replace_with(&[Extent::of(dim.operand(0), axis, &[]).build(Builder::before(dim))]);
        }
    }
    let is_needed = |result: &Value| readers(*result).any(|user| !chain.members.contains(&user));
    let needed: Vec<_> = results.into_iter().filter(is_needed).collect();

    let b = Builder::after(chain.members[chain.members.len() - 1]);
    let totals: Vec<_> = chain.rows.0.iter().map(|size| size.build(b)).collect();
    let lengths = block_lengths(b, chain, &totals, caches);
    let counts: Vec<_> =
        totals.iter().zip(&lengths).map(|(&all, &own)| b.div_ceil(all, own)).collect();
    let everything: Vec<_> = totals.iter().map(|&total| Span::whole(b, total)).collect();
    let allocate = |&result: &Value| {
        let spans = spans_of(b, &everything, result, &chain.labels[&result]);
        let (ty, sizes) = tensor_type(result, spans.iter().map(|span| span.total));
        // Unlike a `tensor.empty`, this is never merged with one that must be zeroed.
        let marked = b.located(b.location.marked(OVERWRITTEN));
        marked.grouped_op("bufferization.alloc_tensor", &[&sizes, &[], &[]]).value(ty)
    };
    let bounds = [b.index(0), b.product(counts.iter().copied()), b.index(1)];
    let repeat = b.fold_loop(
        bounds,
        &needed.iter().map(allocate).collect::<Vec<_>>(),
        |b, mut rest, wholes| {
            let mut spans = everything.clone();
            for (axis, span) in spans
                .iter_mut()
                .enumerate()
                .rev()
                .filter(|&(axis, _)| counts[axis].integer() != Some(1))
            {
                let (length, start) =
                    (lengths[axis], b.mul(b.rem(rest, counts[axis]), lengths[axis]));
                let is_even =
                    length.integer() == Some(1) || b.rem(span.total, length).integer() == Some(0);
                let length = if is_even { length } else { b.min(length, b.sub(span.total, start)) };
                (*span, rest) = (Span { start, length, ..*span }, b.div(rest, counts[axis]));
            }
            Block { b, chain, spans, parts: HashMap::new(), places: HashMap::new() }
                .compute(&needed, wholes)
        },
    );
    repeat.flag(BLOCKS);

    for (old, new) in needed.into_iter().zip(repeat.results()) {
        let labels = &chain.labels[&old];
        let joined = |group: &Vec<usize>| {
            group.iter().try_fold(1, |size: i64, &own| size.checked_mul(new.ty().shape()[own]?))
        };
        let ty =
            old.ty().element().tensor_of(&groups(labels).iter().map(joined).collect::<Vec<_>>());
        let collapse = || {
            b.op("tensor.collapse_shape", &[new])
                .attr("reassociation", reassociation(b, labels))
                .value(ty)
        };
        old.replace_uses(b.cast(
            "tensor.cast",
            if ty == new.ty() { new } else { collapse() },
            old.ty(),
        ));
    }
    chain.members.iter().rev().for_each(|member| member.erase());
}

/// How much of each axis a block takes: the inner ones whole while they fit, and then even shares.
fn block_lengths(b: Builder, chain: &Chain, totals: &[Value], caches: Caches) -> Vec<Value> {
    let (share, mut least) = if chain.is_attention {
        (SHARE_OF_ATTENTION, ROWS_OF_PRODUCTS)
    } else {
        (SHARE_OF_ROWS, 1)
    };
    let (one, mut bytes) = (b.index(1), b.product(chain.row.iter().map(|size| size.build(b))));
    let length = |&total: &Value| {
        let fitting = b.div(b.index(caches.block_bytes / share), b.max(bytes, one));
        let most = b.max(fitting, b.index(std::mem::replace(&mut least, 1)));
        bytes = b.mul(bytes, total);
        let total = b.max(total, one);
        if most.integer() == Some(1) { one } else { b.div_ceil(total, b.div_ceil(total, most)) }
    };
    let mut lengths: Vec<_> = totals.iter().rev().map(length).collect();
    lengths.reverse();
    lengths
}

impl Span {
    fn whole(b: Builder, total: Value) -> Self {
        Self { total, start: b.index(0), length: total }
    }

    fn is_long(&self) -> bool {
        self.length.integer() != Some(1)
    }
}

/// A tensor's dimensions once each has been split into its axes.
fn spans_of(b: Builder, axes: &[Span], tensor: Value, labels: &Labels) -> Vec<Span> {
    let split = |(dimension, own): (usize, &Vec<usize>)| match (
        own.is_empty(),
        tensor.ty().shape()[dimension],
    ) {
        (false, _) => own.iter().map(|&axis| axes[axis]).collect(),
        (true, Some(size)) => vec![Span::whole(b, b.index(size))],
        (true, None) => {
            vec![Span::whole(b, opaque(b, Extent::of(tensor, dimension, &[]).build(b)))]
        }
    };
    labels.iter().enumerate().flat_map(split).collect()
}

/// Hides a constant, so that a dimension that was dynamic stays so.
fn opaque(b: Builder, size: Value) -> Value {
    if size.integer().is_some() { b.apply("arith.addi", &[size, b.index(0)]) } else { size }
}

/// Which of those spans each dimension has become.
fn groups(labels: &Labels) -> Vec<Vec<usize>> {
    let mut next = 0..;
    labels.iter().map(|axes| next.by_ref().take(axes.len().max(1)).collect()).collect()
}

fn reassociation(b: Builder, labels: &Labels) -> Attr {
    let number = |&own: &usize| b.context.integer(64).integer_attr(own as i64);
    b.context.array(groups(labels).iter().map(|group| b.context.array(group.iter().map(number))))
}

/// The type that has these sizes and the elements of `like`, and its dynamic sizes.
fn tensor_type(like: Value, sizes: impl Iterator<Item = Value> + Clone) -> (Ty, Vec<Value>) {
    let shape: Vec<_> = sizes.clone().map(Value::integer).collect();
    (like.ty().element().tensor_of(&shape), sizes.filter(|size| size.integer().is_none()).collect())
}

fn part_type(like: Value, spans: &[Span]) -> (Ty, Vec<Value>) {
    tensor_type(like, spans.iter().filter(|span| span.is_long()).map(|span| span.length))
}

/// An `extract_slice` or `insert_slice` of these spans, on these tensors.
fn slicing(b: Builder, name: &str, tensors: &[Value], spans: &[Span], ty: Ty) -> Value {
    let list = |pick: fn(&Span) -> Value| {
        let written: Vec<_> =
            spans.iter().map(|span| pick(span).integer().unwrap_or(DYNAMIC)).collect();
        let dynamics: Vec<_> =
            spans.iter().map(pick).filter(|own| own.integer().is_none()).collect();
        (b.context.i64s(&written), dynamics)
    };
    let (starts, lengths) = (list(|span| span.start), list(|span| span.length));
    let groups: Vec<_> = tensors.chunks(1).chain([&starts.1[..], &lengths.1, &[]]).collect();
    b.grouped_op(name, &groups)
        .attr("static_offsets", starts.0)
        .attr("static_sizes", lengths.0)
        .attr("static_strides", b.context.i64s(&vec![1; spans.len()]))
        .value(ty)
}

impl Block<'_> {
    /// Gives each of the loop's tensors with this block of the result that it is for.
    fn compute(mut self, needed: &[Value], wholes: &[Value]) -> Vec<Value> {
        let (b, chain) = (self.b, self.chain);
        let spans: Vec<_> =
            needed.iter().map(|&own| spans_of(b, &self.spans, own, &chain.labels[&own])).collect();
        for ((&result, &whole), spans) in needed.iter().zip(wholes).zip(&spans) {
            self.places.insert(
                result,
                slicing(b, "tensor.extract_slice", &[whole], spans, part_type(whole, spans).0),
            );
        }
        for &member in &chain.members {
            self.b = b.located(member.location());
            let parts = match Generic::of(member) {
                Some(generic) => self.generic(&generic),
                None => chain
                    .operands(member)
                    .into_iter()
                    .flatten()
                    .map(|(own, labels)| self.part(own, &labels, None))
                    .collect(),
            };
            self.parts.extend(member.results().into_iter().zip(parts));
        }
        let put_back = |((result, &whole), spans): ((&Value, &Value), &Vec<Span>)| {
            slicing(b, "tensor.insert_slice", &[self.parts[result], whole], spans, whole.ty())
        };
        needed.iter().zip(wholes).zip(&spans).map(put_back).collect()
    }

    /// A tensor with nothing in it, unless it has a `place`.
    fn blank(&self, like: Value, labels: &Labels, place: Option<Value>) -> Value {
        place.unwrap_or_else(|| {
            let (ty, sizes) = part_type(like, &spans_of(self.b, &self.spans, like, labels));
            self.b.op("tensor.empty", &sizes).value(ty)
        })
    }

    /// This block of a tensor.
    fn part(&self, tensor: Value, labels: &Labels, place: Option<Value>) -> Value {
        let b = self.b;
        if let Some(&part) = self.parts.get(&tensor) {
            return part;
        } else if is_fresh(tensor) {
            return self.blank(tensor, labels, None);
        } else if let Some(value) =
            tensor.definition().and_then(Generic::of).and_then(|own| own.fill_value())
        {
            return b.elementwise(&[], self.blank(tensor, labels, place), |_, _| value).result();
        }
        let spans = spans_of(b, &self.spans, tensor, labels);
        let mut whole = tensor;
        if spans.len() > labels.len() {
            let (ty, sizes) = tensor_type(tensor, spans.iter().map(|span| span.total));
            let joined = |group: &Vec<usize>| b.product(group.iter().map(|&own| spans[own].total));
            let joined: Vec<_> = groups(labels).iter().map(joined).collect();
            let source = b.cast("tensor.cast", tensor, tensor_type(tensor, joined.into_iter()).0);

            whole = b
                .op("tensor.expand_shape", &[vec![source], sizes].concat())
                .attr("reassociation", reassociation(b, labels))
                .attr("static_output_shape", b.context.i64s(&ty.spelled_shape()))
                .value(ty);
        }
        slicing(b, "tensor.extract_slice", &[whole], &spans, part_type(tensor, &spans).0)
    }

    fn generic(&self, generic: &Generic) -> Vec<Value> {
        let (b, loops) = (self.b, &self.chain.loops[&generic.op]);
        // For each old loop, what the new ones count in its place: one for each axis, or itself.
        let mut reductions = Vec::new();
        let mut renumber = |number: usize| {
            let long: Vec<_> = match loops[number].is_empty() {
                true => vec![generic.static_size(number) != Some(1)],
                false => loops[number].iter().map(|&axis| self.spans[axis].is_long()).collect(),
            };
            let add = |is_long: bool| {
                reductions.extend(is_long.then_some(generic.reductions[number]));
                is_long.then(|| reductions.len() - 1)
            };
            long.into_iter().map(add).collect::<Vec<_>>()
        };
        let counters: Vec<_> = generic.loops().map(&mut renumber).collect();

        let convert = |operand: &Operand, place: Option<Value>, is_ignored: bool| {
            let (labels, shape) = (operand_labels(operand, loops), operand.value.ty().shape());
            let is_cut = !labels.concat().is_empty();
            let mut results = Vec::new();
            for (dimension, result) in operand.map.results.iter().enumerate() {
                let own = result.as_input().map(|number| &counters[number]);
                if !labels[dimension].is_empty() {
                    results.extend(own.into_iter().flatten().flatten().copied().map(Expr::Input));
                } else if !is_cut || shape[dimension] != Some(1) {
                    results.push(own.map_or(result.clone(), |own| {
                        own[0].map_or(Expr::Constant(0), Expr::Input)
                    }));
                }
            }
            let value = match (is_cut, is_ignored) {
                (false, _) => operand.value,
                (true, true) => self.blank(operand.value, &labels, place),
                (true, false) => self.part(operand.value, &labels, place),
            };
            (value, Map { dimensions: reductions.len(), results })
        };
        let inputs: Vec<_> =
            generic.inputs.iter().map(|input| convert(input, None, false)).collect();
        let convert_output = |(output, result)| {
            convert(output, self.places.get(&result).copied(), generic.overwrites(output))
        };
        let outputs: Vec<_> =
            generic.outputs.iter().zip(generic.op.results()).map(convert_output).collect();
        let index = |b: Builder, number: usize| {
            let count = |counter: &Option<usize>| {
                counter.map_or_else(|| b.index(0), |own| b.loop_index(own))
            };
            if loops[number].is_empty() {
                return count(&counters[number][0]);
            }
            let axes = loops[number].iter().map(|&axis| self.spans[axis]).zip(&counters[number]);
            axes.fold(b.index(0), |outer, (span, own)| {
                b.add(b.mul(outer, span.total), b.add(span.start, count(own)))
            })
        };
        let body = |b, arguments: &[Value]| {
            let elements = generic.operands().map(|operand| operand.element);
            generic.inline_body(b, elements.zip(arguments.iter().copied()).collect(), index)
        };
        b.generic(&inputs, &outputs, &reductions, body).results()
    }
}
