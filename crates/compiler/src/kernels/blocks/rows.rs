//! Follows the axes that number a chain's rows through loops and reshapes.

use mlir_memref_ir::{Map, Op, Value};

use crate::analysis::extents::{Extent, reshaped_groups};
use crate::analysis::structured::{Generic, Operand};

/// How many operations are looked through for the axes that a reshape has joined.
const FURTHEST_SOURCE: usize = 8;

/// For each dimension of a tensor, or each loop of an operation: the axes that it runs through, from
/// the outside in. Those within a row have none, and nor have those of size 1.
pub(super) type Labels = Vec<Vec<usize>>;

/// The size of each axis.
pub(super) struct Rows(pub Vec<Extent>);

pub(super) fn is_reshape(op: Op) -> bool {
    let has_sizes = match op.name() {
        "tensor.collapse_shape" | "tensor.expand_shape" => true,
        "tensor.reshape" => op
            .operand(1)
            .defined_by("tensor.from_elements")
            .is_some_and(|sizes| sizes.result().ty().element().size() == Some(8)),
        _ => false,
    };
    has_sizes
        && [op.operand(0), op.result()]
            .iter()
            .all(|own| own.ty().is_dense_tensor() && !own.ty().is_unranked())
}

/// The dimensions whose size is not known to be 1.
pub(super) fn long_dimensions(tensor: Value) -> Vec<usize> {
    let shape = tensor.ty().shape();
    (0..shape.len()).filter(|&dimension| shape[dimension] != Some(1)).collect()
}

pub(super) fn operand_labels(operand: &Operand, loops: &Labels) -> Labels {
    let results = operand.map.results.iter();
    results
        .map(|result| result.as_input().map_or_else(Vec::new, |own| loops[own].clone()))
        .collect()
}

impl Rows {
    /// The rows of a tensor whose last `within` long dimensions are a row, and its labels. A reshape
    /// before it may show that one dimension is several axes, which other operands then tell apart.
    pub fn of(tensor: Value, within: usize) -> Option<(Self, Labels)> {
        let sources: Vec<_> =
            std::iter::successors(Some(tensor), |&own| source(own)).take(FURTHEST_SOURCE).collect();
        let from = |start: usize| {
            let (first, long) = (sources[start], long_dimensions(sources[start]));
            let leading = &long[..long.len().checked_sub(within).filter(|&count| count > 0)?];
            let rows = Self(leading.iter().map(|&own| Extent::of(first, own, &[])).collect());
            let label =
                |dimension| Vec::from_iter(leading.iter().position(|&own| own == dimension));
            let labels = (0..first.ty().rank()).map(label).collect();
            let labels = sources[..start].iter().rev().try_fold(labels, |labels, own| match own
                .definition()
                .filter(|&op| is_reshape(op))
            {
                Some(reshape) => rows.through(reshape, &labels, true),
                None => Some(labels),
            })?;
            Some((rows, labels))
        };
        (0..sources.len()).rev().filter_map(from).max_by_key(|(rows, _)| rows.0.len())
    }

    /// The labels of an operation's loops, given those of one operand, if all that it computes for
    /// one row is apart from the others.
    pub fn loops(&self, generic: &Generic, operand: &Operand, labels: &Labels) -> Option<Labels> {
        let mut loops = vec![Vec::new(); generic.reductions.len()];
        for (result, axes) in
            operand.map.results.iter().zip(labels).filter(|(_, axes)| !axes.is_empty())
        {
            loops[result.as_input()?] = axes.clone();
        }
        let keeps_rows_whole = |output: &Operand| {
            let (labels, long) = (operand_labels(output, &loops), long_dimensions(output.value));
            let mut within = long.iter().filter(|&&dimension| labels[dimension].is_empty());
            labels.concat().len() == self.0.len()
                && within.next_back().is_none_or(|last| Some(last) == long.last())
        };
        let is_unit = |number: usize| generic.static_size(number) == Some(1);
        let is_apart = generic.operands().all(|operand| operand.map.is_projection())
            && generic.outputs.iter().all(keeps_rows_whole)
            && generic
                .loops()
                .all(|own| loops[own].is_empty() || !(generic.reductions[own] || is_unit(own)));
        is_apart.then_some(loops)
    }

    /// The labels of a reshape's result given those of its source, or the reverse.
    pub fn through(&self, reshape: Op, labels: &Labels, is_forward: bool) -> Option<Labels> {
        let (source, result) = (reshape.operand(0), reshape.result());
        let (from, to) = if is_forward { (source, result) } else { (result, source) };
        let (long_from, long_to) = (long_dimensions(from), long_dimensions(to));
        let within = |labels: &Labels, tensor: Value| {
            let long = long_dimensions(tensor).into_iter().filter(|&own| labels[own].is_empty());
            long.map(|own| tensor.ty().shape()[own]).collect::<Vec<_>>()
        };
        // The dimensions on both sides that hold the same elements.
        let mut groups = Vec::new();
        if reshape.is("tensor.reshape") {
            let count = Some(within(labels, from).len()).filter(|&count| count <= 1)?;
            let leading = |long: &[usize]| Some(long[..long.len().checked_sub(count)?].to_vec());
            groups.push([leading(&long_from)?, leading(&long_to)?]);
        }
        for (one, many) in reshaped_groups(reshape).into_iter().enumerate() {
            let is_joining = is_forward == reshape.is("tensor.collapse_shape");
            let [mut old, mut new] = if is_joining { [many, vec![one]] } else { [vec![one], many] };
            old.retain(|own| long_from.contains(own));
            new.retain(|own| long_to.contains(own));
            groups.push([old, new]);
        }

        let mut reshaped = vec![Vec::new(); to.ty().rank()];
        for [old, new] in groups {
            let axes: Vec<_> = old.iter().flat_map(|&own| labels[own].clone()).collect();
            if axes.is_empty() {
                (old.len() <= 1 && new.len() == old.len()).then_some(())?;
                continue;
            }
            old.iter().all(|&own| !labels[own].is_empty()).then_some(())?;
            let mut rest = &axes[..];
            for (position, &dimension) in new.iter().enumerate() {
                // The last one has what is left, since both sides have as many elements.
                let count = match position + 1 == new.len() && !reshape.is("tensor.reshape") {
                    true => Some(rest.len()).filter(|&count| count > 0)?,
                    false => self.count_making(rest, Extent::of(to, dimension, &self.0))?,
                };
                reshaped[dimension] = rest.split_off(..count)?.to_vec();
            }
            rest.is_empty().then_some(())?;
        }
        (within(labels, from) == within(&reshaped, to)).then_some(reshaped)
    }

    /// How many of the first axes make up this size.
    fn count_making(&self, axes: &[usize], size: Extent) -> Option<usize> {
        let product = |count: usize| {
            let mut sizes = axes[..count].iter().map(|&axis| self.0[axis].known());
            sizes.try_fold(1i64, |product, size| product.checked_mul(size?)).map(Extent::Static)
        };
        (self.0[*axes.first()?] == size)
            .then_some(1)
            .or_else(|| (1..=axes.len()).find(|&count| product(count) == Some(size)))
    }
}

/// The tensor that this one is a reshape of, or is computed from element by element.
fn source(tensor: Value) -> Option<Value> {
    let op = tensor.definition()?;
    if is_reshape(op) {
        return Some(op.operand(0));
    }
    let generic = Generic::of(op).filter(|generic| !generic.reductions.contains(&true))?;
    let is_alike = |operand: &&Operand| {
        operand.map == Map::identity(tensor.ty().rank())
            && operand.value.ty().shape() == tensor.ty().shape()
    };
    generic.outputs.iter().all(|output| is_alike(&output)).then_some(())?;
    generic.inputs.iter().find(is_alike).map(|input| input.value)
}
