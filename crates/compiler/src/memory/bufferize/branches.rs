//! Operations that run one of their regions, once.
//!
//! A tensor that ends with the operation is moved into each region. One that does not is yielded
//! without a copy, beside a flag that says whether the result is owned.

use std::collections::{BTreeSet, HashMap};

use mlir_memref_format::error::Result;
use mlir_memref_ir::{Builder, Op, Value};

use super::buffers::is_row_major;
use super::storage::{Buffer, Extent, Right, StorageId};
use super::{Bufferizer, captured_tensors, is_tensor};

/// What one region yields for one result.
struct Yielded {
    value: Value,
    right: Right,
}

impl Bufferizer<'_> {
    pub(super) fn branches(&mut self, op: Op) -> Result<()> {
        let (captured, results) = (captured_tensors(op), op.results());
        let others = |own: StorageId, this: &Self| {
            captured
                .iter()
                .copied()
                .filter(|&tensor| this.buffer(tensor).storage != own)
                .collect::<Vec<_>>()
        };
        let in_place = |&result: &Value| {
            let tensor = self.origins.updated_by_branch(result)?;
            let (place, readers) =
                (self.buffer(tensor), captured.iter().copied().filter(|&other| other != tensor));
            self.claim(place, &readers.collect::<Vec<_>>()).then_some((tensor, place))
        };
        let updated: Vec<_> = results.iter().map(in_place).collect();
        let places: Vec<_> =
            updated.iter().map(|updated| updated.map(|(_, place)| place)).collect();
        let is_moved = |&storage: &StorageId| {
            matches!(self.right_to(storage), Right::Own | Right::OwnIf(_))
                && self.is_spare(storage, &others(storage, self))
        };
        let storages: BTreeSet<_> =
            captured.iter().map(|&tensor| self.buffer(tensor).storage).collect();
        let moved: Vec<_> = storages.into_iter().filter(is_moved).collect();
        if op.is("scf.if") && op.blocks().len() == 1 && !moved.is_empty() {
            Builder::before(op).add_block(op, 1, &[]).0.op("scf.yield", &[]).build();
        }

        let outside: Vec<_> =
            captured.iter().map(|&tensor| (tensor, self.buffer(tensor))).collect();
        let (mut regions, mut parents) = (Vec::new(), vec![BTreeSet::new(); results.len()]);
        for block in op.blocks() {
            self.enter(block);
            self.move_in(&moved, &outside);
            updated.iter().flatten().for_each(|&(tensor, place)| self.borrow_place(tensor, place));
            self.rewrite_block()?;
            let terminator = block.terminator();
            let yielded = terminator.operands().into_iter().zip(&places).zip(&mut parents);
            let yielded = yielded
                .filter(|((_, place), _)| place.is_none())
                .map(|((value, _), parents)| self.hand_out(terminator, value, parents));
            regions.push((terminator, yielded.collect::<Vec<_>>()));
            self.put_back(terminator, &places);
            self.leave();
            self.buffers.extend(outside.iter().copied());
        }
        moved.into_iter().for_each(|storage| self.give_up(storage));

        let count = places.iter().filter(|place| place.is_none()).count();
        let has_right = |position: usize, right| {
            regions.iter().all(|(_, yielded)| yielded[position].right == right)
        };
        let flagged: Vec<_> = (0..count)
            .filter(|&position| {
                !has_right(position, Right::Own) && !has_right(position, Right::Read)
            })
            .collect();
        for (terminator, yielded) in &regions {
            let flag = |&position: &usize| match yielded[position].right {
                Right::OwnIf(is_owned) => is_owned,
                right => Builder::before(*terminator).boolean(right == Right::Own),
            };
            terminator.set_operands(
                &yielded
                    .iter()
                    .map(|yielded| yielded.value)
                    .chain(flagged.iter().map(flag))
                    .collect::<Vec<_>>(),
            );
        }
        let types: Vec<_> = regions[0].0.operands().iter().map(|value| value.ty()).collect();
        let new = op.rebuild(&op.operands(), &types).results();

        let mut position = 0;
        for ((result, place), parents) in results.into_iter().zip(places).zip(parents) {
            if let Some(place) = place {
                self.bind(result, place);
                continue;
            }
            if is_tensor(&result) {
                let flag = flagged.binary_search(&position).ok().map(|index| new[count + index]);
                let right = flag.map_or(regions[0].1[position].right, Right::OwnIf);
                let buffer = self.new_storage(new[position], right, parents.into_iter().collect());
                self.bind(result, buffer);
            } else {
                result.replace_uses(new[position]);
            }
            position += 1;
        }
        Ok(())
    }

    /// Gives the entered region the rights to these storages.
    fn move_in(&mut self, moved: &[StorageId], outside: &[(Value, Buffer)]) {
        let mut inside = HashMap::new();
        for &id in moved {
            let storage = &self.storages[id];
            inside.insert(
                id,
                self.new_storage(storage.memref, storage.right, storage.parents.clone()).storage,
            );
        }
        for &(tensor, buffer) in outside {
            inside
                .get(&buffer.storage)
                .into_iter()
                .for_each(|&storage| self.bind(tensor, Buffer { storage, ..buffer }));
        }
    }

    /// Adds to `parents` the storages outside whose memory the result may be.
    fn hand_out(
        &mut self,
        terminator: Op,
        value: Value,
        parents: &mut BTreeSet<StorageId>,
    ) -> Yielded {
        if !is_tensor(&value) {
            return Yielded { value, right: Right::Read };
        }
        let (buffer, depth) = (self.buffer(value), self.scopes.len());
        let (storage, right) = (&self.storages[buffer.storage], self.right_to(buffer.storage));
        let outlives_region = |&id: &StorageId| self.storages[id].depth < depth;
        if is_row_major(buffer.memref) && storage.parents.iter().all(outlives_region) {
            let family = self.family(buffer.storage);
            let may_change = |id: &StorageId| self.storages[*id].right != Right::Read;
            if outlives_region(&buffer.storage) {
                parents.extend(family.into_iter().filter(may_change));
                return Yielded { value: buffer.memref, right: Right::Read };
            }
            if matches!(right, Right::OwnIf(_)) && buffer.extent == Extent::Whole {
                parents.extend(storage.parents.iter().copied().filter(may_change));
                self.give_up(buffer.storage);
                return Yielded { value: buffer.memref, right };
            }
        }
        Yielded { value: self.take(Builder::before(terminator), value, &[]), right: Right::Own }
    }
}
