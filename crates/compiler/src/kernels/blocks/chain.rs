//! Gathers the operations round a reduction that can work on some rows without the others.

use std::collections::HashMap;

use mlir_memref_format::target::Caches;
use mlir_memref_ir::{Op, Value};

use super::rows::{Labels, Rows, is_reshape, long_dimensions, operand_labels};
use crate::analysis::extents::{Extent, measured_axis};
use crate::analysis::structured::{Generic, Operand};
use crate::kernels::fusion::{dense_generic, is_movable};

/// Keeps the search linear in the size of the module.
const MOST_MEMBERS: usize = 64;
/// How many operations after a product are left for its kernel to take in.
const LONGEST_EPILOGUE: usize = 8;

pub(super) struct Chain {
    pub rows: Rows,
    /// The sizes within a row of the first reduction, and then the bytes of an element.
    pub row: Vec<Extent>,
    /// In the order of their block. Only what follows them all needs any of their results.
    pub members: Vec<Op>,
    /// For each member but the reshapes.
    pub loops: HashMap<Op, Labels>,
    /// For each member's results.
    pub labels: HashMap<Value, Labels>,
    /// Whether it starts and ends with a product.
    pub is_attention: bool,
}

fn movable_generic(op: Op) -> Option<Generic> {
    dense_generic(op).filter(|generic| {
        is_movable(generic)
            && generic
                .operands()
                .all(|own| own.value.ty().is_tensor() || !own.value.ty().is_shaped())
    })
}

/// Whether it reduces over two inputs that each have loops of their own.
fn is_product(op: Op) -> bool {
    let Some(generic) = Generic::of(op) else { return false };
    let long = || generic.loops().filter(|&number| generic.static_size(number) != Some(1));
    let is_reduced =
        |input: &&Operand| long().any(|own| generic.reductions[own] && input.map.uses(own));
    let factors = generic.inputs.iter().filter(is_reduced);
    let used: Vec<Vec<_>> =
        factors.map(|input| long().filter(|&own| input.map.uses(own)).collect()).collect();
    used.windows(2).any(|pair| pair[0] != pair[1])
}

/// The operations that need more than its sizes.
pub(super) fn readers(tensor: Value) -> impl Iterator<Item = Op> {
    tensor.uses().into_iter().map(|(user, _)| user).filter(|&user| measured_axis(user).is_none())
}

/// Whether a product could compute this as part of its own work.
fn is_epilogue(op: Op, distance: usize) -> bool {
    let follows = |input: Value| {
        readers(input).all(|reader| reader == op)
            && input
                .definition()
                .is_some_and(|source| is_product(source) || is_epilogue(source, distance + 1))
    };
    distance < LONGEST_EPILOGUE
        && match Generic::of(op) {
            Some(generic) => {
                !generic.reductions.contains(&true)
                    && generic.inputs.iter().any(|own| follows(own.value))
            }
            None => is_reshape(op) && follows(op.operand(0)),
        }
}

fn static_count(sizes: impl IntoIterator<Item = Option<i64>>) -> Option<i64> {
    sizes.into_iter().try_fold(1i64, |count, size| Some(count.saturating_mul(size?)))
}

impl Chain {
    pub fn around(seed: &Generic, caches: Caches) -> Option<Self> {
        let seed = seed.reductions.contains(&true).then(|| movable_generic(seed.op))??;
        let is_in_plain_code = seed
            .op
            .ancestors()
            .skip(1)
            .all(|outer| matches!(outer.dialect(), "builtin" | "func" | "scf"));
        let is_whole = |input: &&Operand| {
            seed.loops().all(|own| input.map.uses(own) || seed.static_size(own) == Some(1))
        };
        let input = seed
            .inputs
            .iter()
            .find(is_whole)
            .filter(|_| is_in_plain_code && !is_product(seed.op))?;
        let bytes = input.element.ty().size()?;
        let size = static_count(input.value.ty().shape().into_iter().chain([Some(bytes)]));
        size.is_none_or(|size| size > caches.block_bytes).then_some(())?;

        let is_kept = |&dimension: &usize| {
            input.map.results[dimension].as_input().is_some_and(|own| !seed.reductions[own])
        };
        let within: Vec<_> = long_dimensions(input.value).into_iter().skip_while(is_kept).collect();
        let grow = |is_attention| {
            let (rows, labels) =
                Rows::of(input.value, within.len()).filter(|_| !within.is_empty())?;
            let row = within
                .iter()
                .map(|&own| Extent::of(input.value, own, &[]))
                .chain([Extent::Static(bytes)]);
            let (loops, members) = (HashMap::new(), Vec::new());
            let mut chain = Self {
                rows,
                row: row.collect(),
                members,
                loops,
                labels: HashMap::new(),
                is_attention,
            };
            chain.join(seed.op, input.value, &labels)?;
            chain.take_consumers();
            chain.members[1..].iter().any(|&op| chain.passes_over_rows(op)).then_some(())?;
            while chain.take_producer().is_some() {}
            chain.members.sort_by(|a, b| b.is_before(*a).cmp(&a.is_before(*b)));
            Some(chain).filter(Self::is_consistent)
        };
        grow(true).filter(Self::has_wide_scores).or_else(|| grow(false))
    }

    /// Adds an operation, given the labels of one of its operands or results.
    fn join(&mut self, op: Op, known: Value, labels: &Labels) -> Option<()> {
        (self.members.len() < MOST_MEMBERS).then_some(())?;
        if is_reshape(op) {
            let is_forward = op.operand(0) == known;
            (is_forward || op.result() == known).then_some(())?;
            let other = self.rows.through(op, labels, is_forward)?;
            self.labels.insert(op.result(), if is_forward { other } else { labels.clone() });
        } else {
            let generic = movable_generic(op).filter(|_| self.is_attention || !is_product(op))?;
            let operand = match known.definition() == Some(op) {
                true => &generic.outputs[known.position()],
                false => generic.operands().find(|operand| operand.value == known)?,
            };
            let loops = self.rows.loops(&generic, operand, labels)?;
            let outputs = generic.outputs.iter().map(|output| operand_labels(output, &loops));
            self.labels.extend(op.results().into_iter().zip(outputs));
            self.loops.insert(op, loops);
        }
        self.members.push(op);
        Some(())
    }

    /// Takes the readers of what it has, in order, until one will not fit.
    fn take_consumers(&mut self) {
        let (block, mut pending) = (self.members[0].block(), Vec::new());
        while let Some(&last) = self.members.last().filter(|&&last| !is_product(last)) {
            for result in last.results() {
                pending.extend(
                    readers(result).filter_map(|user| Some((user.ancestor_in(block)?, result))),
                );
            }
            pending.retain(|&(user, _)| user != last);
            let next =
                pending.iter().copied().reduce(|a, b| if b.0.is_before(a.0) { b } else { a });
            if next
                .and_then(|(user, value)| self.join(user, value, &self.labels[&value].clone()))
                .is_none()
            {
                break;
            }
        }
        while let Some(reshape) = self.members.pop_if(|last| is_reshape(*last)) {
            self.labels.remove(&reshape.result());
        }
    }

    /// Takes one operation whose results only members read.
    fn take_producer(&mut self) -> Option<()> {
        let block = self.members[0].block();
        let sources = self.members.iter().filter(|&&op| !is_product(op));
        let operands: Vec<_> =
            sources.flat_map(|&op| self.operands(op).unwrap_or_default()).collect();
        operands.into_iter().find_map(|(value, labels)| {
            let op = value
                .definition()
                .filter(|op| op.block() == block && !self.members.contains(op))?;
            let is_private =
                op.results().into_iter().flat_map(readers).all(|user| self.members.contains(&user));
            let is_free = Generic::of(op).is_none_or(|own| own.fill_value().is_none())
                && (self.is_attention || !is_epilogue(op, 0));
            (is_private && is_free && labels.concat().len() == self.rows.0.len()).then_some(())?;
            self.join(op, value, &labels)
        })
    }

    /// A member's operands, with the labels that it expects of them.
    pub fn operands(&self, op: Op) -> Option<Vec<(Value, Labels)>> {
        let Some(generic) = Generic::of(op) else {
            let source = op.operand(0);
            let known = self.labels.get(&source).filter(|own| {
                self.rows.through(op, own, true).as_ref() == self.labels.get(&op.result())
            });
            let labels = known
                .cloned()
                .or_else(|| self.rows.through(op, &self.labels[&op.result()], false))?;
            return Some(vec![(source, labels)]);
        };
        Some(
            generic
                .operands()
                .map(|own| (own.value, operand_labels(own, &self.loops[&op])))
                .collect(),
        )
    }

    /// Whether members read each other's results only row by row, and never from inside a body.
    fn is_consistent(&self) -> bool {
        let agrees = |(value, expected): &(Value, Labels)| {
            self.labels.get(value).is_none_or(|own| own == expected)
        };
        self.members.iter().all(|&op| {
            let steps = op.descendants().into_iter().filter(|&step| measured_axis(step).is_none());
            self.operands(op).is_some_and(|operands| operands.iter().all(agrees))
                && steps.flat_map(Op::operands).all(|value| !self.labels.contains_key(&value))
        })
    }

    /// The sizes of a member's loops within a row.
    fn row_loops(&self, op: Op) -> Vec<Option<i64>> {
        let Some(generic) = Generic::of(op) else { return Vec::new() };
        let within = generic.loops().filter(|&own| self.loops[&op][own].is_empty());
        within.map(|own| generic.static_size(own)).filter(|&size| size != Some(1)).collect()
    }

    fn passes_over_rows(&self, op: Op) -> bool {
        !self.row_loops(op).is_empty()
    }

    /// Whether it has a product at each end, and may be no narrower between them than outside.
    fn has_wide_scores(&self) -> bool {
        let products: Vec<_> = self.members.iter().copied().filter(|&op| is_product(op)).collect();
        let length = static_count(self.row[..self.row.len() - 1].iter().map(|size| size.known()));
        let is_narrower = |&op: &Op| {
            length.is_none_or(|length| {
                static_count(self.row_loops(op))
                    .is_some_and(|work| work <= length.saturating_mul(length))
            })
        };
        products.len() >= 2
            && products.last() == self.members.last()
            && products.iter().all(is_narrower)
    }
}
