//! Where tensors meet the module's own memrefs.
//!
//! A tensor is a memref's contents at one moment. It shares that memory for as long as nothing may
//! change it.

use std::collections::HashSet;

use mlir_memref_ir::{Builder, Op, Value};

use super::Bufferizer;
use super::buffers::{allocate_like, copy, copy_laid_out, copy_of, fits};
use super::storage::{Buffer, Extent, Right, Time};
use crate::analysis::aliases::Root;
use crate::analysis::calls::CallGraph;
use crate::analysis::effects::{Effect, Use, effect_of, use_of};
use crate::marks::{LENT, OWNED};

/// A tensor that must outlast more operations than this, of those that write memory, is copied.
const MOST_WRITERS: usize = 64;

/// The functions that may write to a memref. Outside code can reach only those that it is given.
pub(super) fn writing_functions(module: Op, calls: &CallGraph) -> HashSet<Op> {
    let writes = |&op: &Op| match effect_of(op) {
        Effect::Write(_) | Effect::Free | Effect::Call => {
            op.operands().iter().any(|operand| operand.ty().is_memref())
        }
        effect => effect == Effect::Unknown && !op.is("func.func"),
    };
    calls.all_round(module.descendants().into_iter().filter(writes).collect())
}

impl Bufferizer<'_> {
    pub(super) fn tensor_of_memref(&mut self, b: Builder, op: Op) {
        let (memref, tensor) = (op.operand(0), op.result());
        // The sparsifier writes a dense result through its destination's buffer, and hands that back.
        if let Some(&buffer) = self.exposed.get(&memref).filter(|buffer| {
            buffer.memref.ty().shape() == tensor.ty().shape() && self.is_last_use(op, memref)
        }) {
            self.storages[buffer.storage].holders.retain(|&(holder, _)| holder != memref);
            return self.bind(tensor, buffer);
        }
        if op.has(LENT)
            && !self.exposes_tensors
            && let Root::Global(name) = self.aliases.root(memref)
        {
            let buffer = self.new_storage(memref, Right::Write, Vec::new());
            self.lent.insert((op.block(), name), buffer);
            return self.bind(tensor, buffer);
        }
        let (ty, is_writable) = (memref.ty(), op.has("writable") && op.has("restrict"));
        let is_strided = ty.layout().is_some() && ty.shape() == tensor.ty().shape();
        let buffer = if is_strided
            && !self.may_change(memref, self.reach(tensor, is_writable), is_writable)
        {
            let right = if is_writable { Right::Write } else { Right::Read };
            let parents = self.exposed.get(&memref).map(|buffer| self.family(buffer.storage));
            let is_foreign = match self.aliases.root(memref) {
                Root::Allocation(allocation) => !allocation.location().has_mark(OWNED),
                root => matches!(root, Root::Global(_) | Root::Borrowed(_)),
            };
            // Memory that may be a storage's, of which it is not known which, cannot be handed on.
            let least = if is_foreign || parents.is_some() { Extent::Whole } else { Extent::Part };
            let buffer = self.new_storage(memref, right, parents.unwrap_or_default());
            Buffer { extent: buffer.extent.max(least), ..buffer }
        } else {
            let copy = b.cast("memref.cast", copy_of(b, memref), tensor.ty().buffer());
            self.new_storage(copy, Right::Own, Vec::new())
        };
        self.bind(tensor, buffer);
    }

    fn is_last_use(&self, op: Op, memref: Value) -> bool {
        let scope = self.scope();
        let is_past =
            |&user: &Op| user == op || scope.time_of(user).is_none_or(|time| time < scope.now);
        memref.block() == scope.block && self.aliases.follow(memref).1.iter().all(is_past)
    }

    /// Whether a memref may be written or freed between now and `until`. If it will be updated as a
    /// tensor, no other tensor may be made of it either.
    fn may_change(&self, memref: Value, until: Time, is_updated: bool) -> bool {
        if let Root::Global(name) = self.aliases.root(memref)
            && self.constant_globals.contains(&name)
        {
            return false;
        }
        let scope = self.scope();
        let writers = &scope.writers[scope.writers.partition_point(|&time| time <= scope.now)..];
        let writers = &writers[..writers.partition_point(|&time| time <= until)];
        writers.len() > MOST_WRITERS
            || writers.iter().any(|&time| {
                let outer = scope.op_at(time);
                // This reads all of its source before it writes.
                let is_last_read =
                    time == until && outer.is("bufferization.materialize_in_destination");
                !is_last_read
                    && outer.with_descendants().any(|op| {
                        self.may_write(op, memref)
                            || (is_updated
                                && op.is("bufferization.to_tensor")
                                && !self.aliases.are_apart(op.operand(0), memref))
                    })
            })
    }

    fn may_write(&self, op: Op, memref: Value) -> bool {
        let is_changed = |(position, &operand): (usize, &Value)| {
            operand.ty().is_memref()
                && matches!(use_of(op, position), Use::Write | Use::Free)
                && !self.aliases.are_apart(operand, memref)
        };
        match effect_of(op) {
            Effect::Call => self.aliases.calls.callee(op).is_none_or(|callee| {
                self.writing.contains(&callee)
                    || (callee.is_declaration()
                        && op.operands().iter().any(|operand| operand.ty().is_memref()))
            }),
            Effect::Unknown => true,
            _ if op.has(LENT) => !self.aliases.are_apart(op.operand(0), memref),
            _ => op.operands().iter().enumerate().any(is_changed),
        }
    }

    pub(super) fn memref_of_tensor(&mut self, b: Builder, op: Op) {
        let (tensor, ty) = (op.operand(0), op.result().ty());
        let (fate, users) = self.aliases.follow(op.result());
        let scope = self.scope();
        let until = users.iter().try_fold(scope.now, |last, &user| {
            let time = scope.time_of(user).filter(|&time| time < scope.end())?;
            let is_shared = user.is("bufferization.to_tensor") && user.block() == scope.block;
            Some(last.max(time).max(if is_shared {
                self.reach(user.result(), user.has("writable"))
            } else {
                time
            }))
        });
        let Some(until) = until.filter(|_| !fate.is_freed && !fate.escapes) else {
            // From here on it is one of the module's own allocations.
            if !fits(tensor.ty().buffer(), ty) {
                return op.result().replace_uses(copy_laid_out(b, self.buffer(tensor).memref, ty));
            }
            let mut memref = self.take(b, tensor, &[]);
            if !memref.definition().is_some_and(|source| source.is("memref.alloc"))
                && !memref.ty().is_unranked()
            {
                let taken = memref;
                memref = copy_of(b, taken);
                b.deallocate(taken);
            }
            memref
                .definition()
                .into_iter()
                .for_each(|allocation| allocation.set_location(op.location()));
            return op.result().replace_uses(b.cast("memref.cast", memref, ty));
        };

        let mut buffer = if fate.is_written && !op.has("read_only") {
            self.writable(b, tensor, &[])
        } else {
            self.buffer(tensor)
        };
        if !fits(buffer.memref.ty(), ty) {
            if !fits(tensor.ty().buffer(), ty) {
                return op.result().replace_uses(copy_laid_out(b, buffer.memref, ty));
            }
            buffer = self.snapshot(b, buffer.memref);
        }
        // A name of its own tells this memref's uses from those of the tensors in the same buffer.
        let memref = b.op("memref.cast", &[buffer.memref]).value(ty);
        op.result().replace_uses(memref);
        self.hold(buffer.storage, memref, until);
        self.exposed.insert(memref, buffer);
    }

    /// Ends the loan of a global. What still needs its memory moves out if that may change.
    fn store_back(&mut self, b: Builder, mut source: Buffer, place: Buffer) {
        let (is_in_place, now) = (source.memref == place.memref, self.scope().now);
        let holders = self.storages[place.storage].holders.iter().filter(|&&(_, last)| last > now);
        let holders: Vec<_> = holders.map(|&(tensor, _)| tensor).collect();
        if !is_in_place && self.family(source.storage).contains(&place.storage) {
            source = self.snapshot(b, source.memref);
        }
        self.give_up(place.storage);
        for tensor in holders {
            let buffer = self.buffer(tensor);
            if !is_in_place
                || buffer.storage != place.storage
                || self.may_change(place.memref, self.reach(tensor, false), false)
            {
                let moved = self.snapshot(b, buffer.memref);
                self.bind(tensor, moved);
            }
        }
        if !is_in_place {
            copy(b, source.memref, place.memref);
        }
    }

    pub(super) fn materialize(&mut self, b: Builder, op: Op) {
        let (tensor, target) = (op.operand(0), op.operand(1));
        let source = self.buffer(tensor);
        if target.ty().is_tensor() {
            let place = self.buffer(target);
            if source.memref == place.memref {
                return self.bind(op.result(), source);
            }
            let place = match self.claim(place, &[tensor]) {
                true => place,
                false => self.new_storage(allocate_like(b, place.memref), Right::Own, Vec::new()),
            };
            copy(b, source.memref, place.memref);
            return self.bind(op.result(), place);
        }
        if let Root::Global(name) = self.aliases.root(target)
            && let Some(place) = self.lent.remove(&(op.block(), name))
        {
            return self.store_back(b, source, place);
        }
        if source.memref != target {
            let is_apart = self.right_to(source.storage) == Right::Own
                && self.storages[source.storage]
                    .holders
                    .iter()
                    .all(|(holder, _)| holder.ty().is_tensor());
            let is_apart = is_apart || self.aliases.are_apart(source.memref, target);
            let source = if is_apart { source } else { self.snapshot(b, source.memref) };
            b.op("memref.copy", &[source.memref, target]).build();
        }
    }
}
