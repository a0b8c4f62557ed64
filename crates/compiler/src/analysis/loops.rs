//! Finds the loops of a function in the LLVM dialect, where those of every other dialect look alike.

use mlir_memref_ir::{Block, Op, Value};
use std::collections::{HashMap, HashSet};

pub(crate) struct Loop {
    pub header: Block,
    pub blocks: HashSet<Block>,
    pub back_edges: Vec<Op>,
    pub counter: Option<Counter>,
}

#[derive(Clone, Copy)]
pub(crate) struct Counter {
    pub value: Value,
    pub start: Value,
    pub end: Value,
    pub step: u64,
}

impl Loop {
    pub fn has_hints(&self) -> bool {
        self.back_edges
            .iter()
            .chain([&self.header.terminator()])
            .any(|op| op.has("loop_annotation"))
    }
}

/// Inner loops come before those around them.
pub(crate) fn loops_of(function: Op) -> Vec<Loop> {
    let (mut predecessors, mut latches) =
        (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
    let (mut order, mut ranks, mut open) = (Vec::new(), HashMap::new(), HashSet::new());
    let (mut path, mut next) = (Vec::new(), Some(function.body()));
    loop {
        if let Some(block) = next.take() {
            ranks.insert(block, order.len());
            order.push(block);
            open.insert(block);
            path.push((block, block.terminator().successors()));
        }
        let Some((block, successors)) = path.last_mut() else { break };
        let Some(target) = successors.pop() else {
            open.remove(block);
            path.pop();
            continue;
        };
        predecessors.entry(target).or_default().push(*block);
        if open.contains(&target) {
            latches.entry(target).or_default().push(*block);
        }
        next = Some(target).filter(|target| !ranks.contains_key(target));
    }

    let describe = |header: Block| {
        let mut pending = latches.remove(&header)?;
        let back_edges: Vec<_> = pending.iter().map(|latch| latch.terminator()).collect();
        let mut blocks = HashSet::from([header]);
        while let Some(block) = pending.pop() {
            // A loop with a second way in would otherwise take in all that comes before it.
            if ranks[&block] > ranks[&header] && blocks.insert(block) {
                pending.extend(&predecessors[&block]);
            }
        }
        let entry = predecessors[&header].iter().find(|block| !blocks.contains(block));
        let counter = entry.and_then(|entry| counter(header, entry.terminator(), back_edges[0]));
        Some(Loop { header, blocks, back_edges, counter })
    };
    order.into_iter().rev().filter_map(describe).collect()
}

/// The argument of the header that moves by a constant, and is compared to end the loop.
fn counter(header: Block, entry: Op, back_edge: Op) -> Option<Counter> {
    let test = [header.terminator(), back_edge].into_iter().find(|op| op.is("llvm.cond_br"))?;
    let compared = test.operand(0).defined_by("llvm.icmp")?.operands();
    let (starts, nexts) = (passed(entry, header)?, passed(back_edge, header)?);
    header.arguments().into_iter().zip(starts).zip(nexts).find_map(|((value, start), next)| {
        let side = compared.iter().position(|&side| side == value || side == next)?;
        let step = distance(value, next).filter(|&step| step > 0)?;
        Some(Counter { value, start, end: compared[1 - side], step })
    })
}

/// What a branch gives to one of its targets.
fn passed(branch: Op, target: Block) -> Option<Vec<Value>> {
    let position = branch.successors().iter().position(|&own| own == target)?;
    match branch.name() {
        "llvm.br" => Some(branch.operands()),
        "llvm.cond_br" => branch.operand_groups().into_iter().nth(1 + position),
        _ => None,
    }
}

/// The size of the constant that was added to `from`, or taken from it, to make `to`.
pub(crate) fn distance(from: Value, to: Value) -> Option<u64> {
    let operands = to.defined_by("llvm.add").or_else(|| to.defined_by("llvm.sub"))?.operands();
    let side = operands.iter().position(|&operand| operand == from)?;
    operands[1 - side].llvm_integer().map(i64::unsigned_abs)
}
