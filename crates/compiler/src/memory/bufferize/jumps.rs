//! Regions, whose blocks may jump to one another.
//!
//! A tensor that outlives its block is given an allocation of its own there. Each block that it
//! reaches then owns that, and frees it if no successor needs it. A jump that may go several ways
//! gets a block on each edge, so that there is a place for that.

use std::collections::{HashMap, HashSet};

use mlir_memref_format::error::Result;
use mlir_memref_ir::{Block, Builder, Op, Region, Value};

use super::storage::{Extent, Right, only_measures};
use super::{Bufferizer, is_tensor};

impl Bufferizer<'_> {
    /// Rewrites a region whose first block owns the arguments that `is_owned`, and whose exits yield
    /// allocations. With `may_share`, they may yield any whole buffer instead.
    pub(super) fn region(
        &mut self,
        region: Region,
        is_owned: impl Fn(usize) -> bool,
        may_share: bool,
    ) -> Result<()> {
        let (entry, count) = (region.blocks()[0], split_edges(region));
        let order = reverse_postorder(entry);
        if Some(order.len()) != count {
            return Err(self.refuse(entry.parent()));
        }
        let (live_out, mut arriving) = (live_out(&order), HashMap::<Block, Vec<Value>>::new());
        for block in order {
            let (terminator, leaving) =
                (block.terminator(), live_out.get(&block).cloned().unwrap_or_default());
            self.enter_before(block, &leaving);
            let arrived = arriving.remove(&block).unwrap_or_default();
            for &tensor in &arrived {
                let buffer = self.new_storage(self.buffer(tensor).memref, Right::Own, Vec::new());
                self.bind(tensor, buffer);
            }
            self.receive(block, &block.arguments(), |index| {
                if block != entry || is_owned(index) { Right::Own } else { Right::Read }
            });
            self.rewrite_block()?;

            let (b, is_leaving) =
                (Builder::before(terminator), HashSet::<_>::from_iter(leaving.iter().copied()));
            let mut owned: Vec<_> =
                arrived.into_iter().filter(|tensor| is_leaving.contains(tensor)).collect();
            owned.iter().for_each(|&tensor| self.give_up(self.buffer(tensor).storage));
            // A parameter or a constant lasts without being owned.
            let lasts = |tensor: Value| match tensor.definition() {
                Some(op) => op.is("arith.constant"),
                None => block == entry && !is_owned(tensor.position()),
            };
            let mut settled = Vec::new();
            for tensor in
                leaving.into_iter().filter(|&tensor| tensor.block() == block && !lasts(tensor))
            {
                let memref = self.take(b, tensor, &[]);
                settled.push((tensor, self.new_storage(memref, Right::Read, Vec::new())));
                owned.push(tensor);
            }
            let is_exit = terminator.successors().is_empty();
            let hand_on = |value| {
                if is_exit && may_share {
                    self.share(b, value)
                } else {
                    self.take_all(b, &[value], &[])[0]
                }
            };
            terminator
                .set_operands(&terminator.operands().into_iter().map(hand_on).collect::<Vec<_>>());
            self.leave();
            self.buffers.extend(settled);
            terminator
                .successors()
                .into_iter()
                .for_each(|next| drop(arriving.insert(next, owned.clone())));
        }
        Ok(())
    }

    /// The runtime copies a result that is not the only view of a new allocation.
    fn share(&mut self, b: Builder, value: Value) -> Value {
        if !is_tensor(&value) || self.buffer(value).extent != Extent::Whole {
            return self.take_all(b, &[value], &[])[0];
        }
        let buffer = self.buffer(value);
        self.family(buffer.storage).into_iter().for_each(|storage| self.give_up(storage));
        buffer.memref
    }
}

/// Returns how many blocks there then are, unless a jump is not one of `cf`'s.
fn split_edges(region: Region) -> Option<usize> {
    for jump in region
        .blocks()
        .into_iter()
        .map(Block::terminator)
        .filter(|jump| jump.successors().len() > 1)
    {
        let (b, mut groups) = (Builder::before(jump), jump.operand_groups());
        match jump.name() {
            "cf.cond_br" => {}
            "cf.switch" => {
                let mut operands = groups.pop()?.into_iter();
                let counts = jump.integers("case_operand_segments");
                groups.extend(
                    counts.iter().map(|&count| operands.by_ref().take(count as usize).collect()),
                );
            }
            _ => return None,
        }
        let edge = |(target, operands): (Block, &Vec<Value>)| {
            let block = region.append_block(&[], b.location);
            Builder::at_end(block)
                .located(b.location)
                .op("cf.br", operands)
                .successors(&[target])
                .build();
            block
        };
        let edges: Vec<_> = jump.successors().into_iter().zip(&groups[1..]).map(edge).collect();
        let bare = b.grouped_op(jump.name(), &[&groups[0], &[], &[]]).successors(&edges).build();
        if let Some(values) = jump.attr("case_values") {
            bare.set_attr("case_values", values);
            bare.set_attr("case_operand_segments", b.context.i32s(&vec![0; edges.len() - 1]));
        }
        jump.erase();
    }
    Some(region.blocks().len())
}

/// The blocks that can be reached, each after those that dominate it.
fn reverse_postorder(entry: Block) -> Vec<Block> {
    let (mut order, mut seen) = (Vec::new(), HashSet::from([entry]));
    let mut path = vec![(entry, entry.terminator().successors())];
    while let Some((block, next)) = path.last_mut() {
        match next.pop() {
            Some(next) => {
                path.extend(seen.insert(next).then(|| (next, next.terminator().successors())))
            }
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}

/// For each block, the region's tensors whose elements a later block may need.
fn live_out(blocks: &[Block]) -> HashMap<Block, Vec<Value>> {
    let (mut before, mut live) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
    for &block in blocks {
        block
            .terminator()
            .successors()
            .into_iter()
            .for_each(|next| before.entry(next).or_default().push(block));
    }
    let owner = blocks[0].parent();
    for &home in blocks.iter().filter(|_| blocks.len() > 1) {
        let defined =
            home.arguments().into_iter().chain(home.ops().into_iter().flat_map(Op::results));
        for tensor in defined.filter(is_tensor) {
            let users = tensor
                .uses()
                .into_iter()
                .map(|(user, _)| user)
                .filter(|&user| !only_measures(user));
            let outer =
                |user: Op| user.ancestors().find(|op| op.parent() == Some(owner)).map(Op::block);
            let (mut pending, mut reached, mut left) = (
                users.filter_map(outer).collect::<Vec<_>>(),
                HashSet::from([home]),
                HashSet::new(),
            );
            while let Some(block) = pending.pop() {
                for &earlier in
                    before.get(&block).filter(|_| reached.insert(block)).into_iter().flatten()
                {
                    if left.insert(earlier) {
                        live.entry(earlier).or_default().push(tensor);
                        pending.push(earlier);
                    }
                }
            }
        }
    }
    live
}
