//! Works out results' sizes from the arguments, in one walk over each function.

mod integers;

use std::collections::HashMap;

use mlir_memref_format::formula::{Formula, Input, Operator};
use mlir_memref_ir::{Block, DYNAMIC, Op, Value};

use super::calls::returns;
use super::extents::reshaped_groups;
use crate::analysis::calls::CallGraph;
use crate::analysis::interface::Interface;

/// An array's sizes, or an integer's one value. Each is absent where it is not known.
type Known = Vec<Option<Formula>>;

pub(crate) fn foresee_results(module: Op, interface: &mut Interface) {
    let is_dynamic = |ty: &mlir_memref_format::signature::Type| {
        ty.shape().is_some_and(|shape| shape.contains(&None))
    };
    let mut signatures =
        interface.exports.iter().filter_map(|export| export.signature.as_ref().ok());
    if !signatures.any(|signature| signature.results().iter().any(is_dynamic)) {
        return;
    }
    let mut sizes = Sizes::default();
    for function in CallGraph::of(module).functions {
        sizes.function(function);
    }
    for export in &mut interface.exports {
        let (Ok(signature), Some(results)) = (&export.signature, sizes.results.get(&export.symbol))
        else {
            continue;
        };
        for (index, (ty, known)) in signature.results().iter().zip(results).enumerate() {
            let formulas = known.iter().cloned().collect::<Option<_>>().filter(|_| is_dynamic(ty));
            export.shapes.extend(formulas.map(|formulas| (index, formulas)));
        }
    }
}

#[derive(Default)]
struct Sizes {
    values: HashMap<Value, Known>,
    /// Those of each function so far, in terms of its parameters.
    results: HashMap<String, Vec<Known>>,
}

impl Sizes {
    fn function(&mut self, function: Op) {
        if function.is_declaration() {
            return;
        }
        for (argument, value) in function.body().arguments().into_iter().enumerate() {
            let input = |axis| Some(Formula::input(Input { argument, axis }));
            let known = match value.ty().is_shaped() {
                true => (0..value.ty().rank()).map(Some).map(input).collect(),
                false => vec![input(None)],
            };
            self.values.insert(value, known);
        }
        function.blocks().into_iter().for_each(|block| self.block(block));
        let results = self.common(returns(function));
        self.results.insert(function.symbol(), results);
        self.values = HashMap::new();
    }

    fn block(&mut self, block: Block) {
        for op in block.ops() {
            let known = self.results_of(op);
            self.values.extend(op.results().into_iter().zip(known));
        }
    }

    fn of(&self, value: Value) -> Known {
        let found = |axis: usize| self.values.get(&value)?.get(axis)?.clone();
        if !value.ty().is_shaped() {
            return vec![value.integer().map(Formula::number).or_else(|| found(0))];
        }
        let size =
            |(axis, size): (usize, Option<i64>)| size.map(Formula::number).or_else(|| found(axis));
        value.ty().shape().into_iter().enumerate().map(size).collect()
    }

    fn one(&self, value: Value) -> Option<Formula> {
        self.of(value).into_iter().next()?
    }

    fn all(&self, values: &[Value]) -> Vec<Known> {
        values.iter().map(|&value| self.of(value)).collect()
    }

    /// What the operands of all these terminators agree on.
    fn common(&self, ends: impl Iterator<Item = Op>) -> Vec<Known> {
        let both =
            |a: Vec<Known>, b: Vec<Known>| a.iter().zip(&b).map(|(a, b)| agreed(a, b)).collect();
        ends.map(|end| self.all(&end.operands())).reduce(both).unwrap_or_default()
    }

    /// Some static numbers, with the next of `values` for each that is dynamic.
    fn mixed(&self, statics: impl IntoIterator<Item = Option<i64>>, values: &[Value]) -> Known {
        let mut values = values.iter();
        let size = |size: Option<i64>| match size.filter(|&size| size != DYNAMIC) {
            Some(size) => Some(Formula::number(size)),
            None => self.one(*values.next()?),
        };
        statics.into_iter().map(size).collect()
    }

    fn results_of(&mut self, op: Op) -> Vec<Known> {
        let operands = op.operands();
        match op.name() {
            "scf.if" | "scf.index_switch" | "scf.execute_region" => {
                op.blocks().into_iter().for_each(|block| self.block(block));
                let ends = op.blocks().into_iter().map(Block::terminator);
                self.common(ends.filter(|end| end.is("scf.yield")))
            }
            "affine.for" | "scf.for" | "scf.while" => self.repeat(op),
            name if name == "scf.forall"
                || op.dialect() == "linalg"
                    && name != "linalg.index"
                    && !name.ends_with("pack") =>
            {
                self.all(&operands[operands.len() - op.results().len()..])
            }
            "func.call" => {
                let given = self.all(&operands);
                let input =
                    |Input { argument, axis }| given[argument].get(axis.unwrap_or(0))?.clone();
                let here = |known: &Known| {
                    known.iter().map(|own| own.as_ref()?.substitute(input)).collect()
                };
                self.results.get(&op.callee()).into_iter().flatten().map(here).collect()
            }
            _ if op.results().len() == 1 => Vec::from_iter(self.result_of(op, &operands)),
            _ => Vec::new(),
        }
    }

    /// Supposes that a loop keeps the sizes of its arrays, and sees whether it then does.
    fn repeat(&mut self, op: Op) -> Vec<Known> {
        let (operands, is_for) = (op.operands(), !op.is("scf.while"));
        let initial = &operands[if is_for { operands.len() - op.results().len() } else { 0 }..];
        let of_array =
            |&value: &Value| if value.ty().is_shaped() { self.of(value) } else { Vec::new() };
        let supposed: Vec<_> = initial.iter().map(of_array).collect();
        let (mut carried, mut results) = (supposed.clone(), supposed.clone());
        for block in op.blocks() {
            self.values.extend(block.arguments().into_iter().skip(is_for.into()).zip(carried));
            self.block(block);
            let is_condition = block.terminator().is("scf.condition");
            carried = self.all(&block.terminator().operands()[is_condition.into()..]);
            if is_condition {
                results = carried.clone();
            }
        }
        let is_kept = supposed.iter().zip(&carried).all(|(old, new)| agreed(old, new) == *old);
        if is_kept { results } else { Vec::new() }
    }

    fn result_of(&self, op: Op, operands: &[Value]) -> Option<Known> {
        let listed = |name: &str| op.integers(name).into_iter().map(Some);
        let ty = op.result().ty();
        if !ty.is_shaped() && !op.name().ends_with(".dim") {
            let known: Vec<_> = operands.iter().map(|&operand| self.one(operand)).collect();
            return Some(vec![integers::formula(op, &known)]);
        }
        match op.name() {
            "arith.select" => Some(agreed(&self.of(operands[1]), &self.of(operands[2]))),
            "tensor.reshape" => {
                let sizes = operands[1].defined_by("tensor.from_elements")?.operands();
                Some(sizes.into_iter().map(|size| self.one(size)).collect())
            }
            "tensor.dim" | "memref.dim" => {
                let axis = usize::try_from(operands[1].integer()?).ok()?;
                Some(vec![self.of(operands[0]).get(axis)?.clone()])
            }
            "tensor.empty" | "tensor.generate" | "memref.alloc" => {
                Some(self.mixed(ty.shape(), operands))
            }
            "tensor.splat" => Some(self.mixed(ty.shape(), &operands[1..])),
            "bufferization.alloc_tensor" => {
                let groups = op.operand_groups();
                Some(
                    groups[1].first().map_or_else(
                        || self.mixed(ty.shape(), &groups[0]),
                        |&source| self.of(source),
                    ),
                )
            }
            "tensor.insert"
            | "tensor.insert_slice"
            | "vector.transfer_write"
            | "bufferization.materialize_in_destination" => Some(self.of(operands[1])),
            "tensor.cast"
            | "memref.cast"
            | "bufferization.to_tensor"
            | "bufferization.to_buffer"
            | "sparse_tensor.convert"
            | "sparse_tensor.load" => Some(self.of(operands[0])),
            // Only axes of the static size 1 are dropped.
            "tensor.extract_slice" | "memref.subview" => {
                Some(self.mixed(ty.shape(), &op.operand_groups()[2])).filter(|_| {
                    listed("static_sizes").filter(|&size| size == Some(DYNAMIC)).count()
                        == ty.shape().iter().filter(|size| size.is_none()).count()
                })
            }
            "tensor.expand_shape" | "memref.expand_shape" => {
                Some(self.mixed(listed("static_output_shape"), &operands[1..]))
            }
            "tensor.collapse_shape" | "memref.collapse_shape" => {
                let sizes = self.of(operands[0]);
                let product = |group: &Vec<usize>| {
                    fold(Operator::Multiply, group.iter().map(|&axis| sizes[axis].clone()))
                };
                Some(reshaped_groups(op).iter().map(product).collect())
            }
            "tensor.pad" => {
                let groups = op.operand_groups();
                let (low, high) = (
                    self.mixed(listed("static_low"), &groups[1]),
                    self.mixed(listed("static_high"), &groups[2]),
                );
                let padded = |(size, (low, high))| fold(Operator::Add, [size, low, high]);
                Some(
                    self.of(operands[0])
                        .into_iter()
                        .zip(low.into_iter().zip(high))
                        .map(padded)
                        .collect(),
                )
            }
            "tensor.concat" => {
                let (axis, parts) = (op.attr("dim")?.integer()? as usize, self.all(operands));
                let mut sizes = parts[0].clone();
                sizes[axis] = fold(Operator::Add, parts.iter().map(|part| part[axis].clone()));
                Some(sizes)
            }
            _ => None,
        }
    }
}

fn agreed(a: &Known, b: &Known) -> Known {
    a.iter()
        .enumerate()
        .map(|(axis, own)| own.clone().filter(|_| b.get(axis) == Some(own)))
        .collect()
}

fn fold(operator: Operator, terms: impl IntoIterator<Item = Option<Formula>>) -> Option<Formula> {
    terms.into_iter().reduce(|a, b| a?.combine(operator, &b?))?
}
