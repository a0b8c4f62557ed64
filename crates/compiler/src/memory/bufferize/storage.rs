//! Who may write and free each piece of memory, and until when it is needed.

use std::collections::{HashMap, HashSet};

use mlir_memref_ir::{Block, Builder, Op, Value};

use super::Bufferizer;
use crate::analysis::effects::{is_destination, may_write_memory};

/// An operation's place in its block, counted from 1.
pub(super) type Time = usize;
pub(super) type StorageId = usize;

/// One allocation, or memory that is someone else's.
pub(super) struct Storage {
    pub memref: Value,
    pub right: Right,
    /// The depth of the scope that has that right. Inner ones may only read.
    pub depth: usize,
    /// The storages whose memory this may be. They are needed for as long as it is.
    pub parents: Vec<StorageId>,
    /// The values that still need it, each with its last use.
    pub holders: Vec<(Value, Time)>,
    /// When an operation last took it to write into.
    claimed: Option<Time>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Right {
    Read,
    /// It may be written, but must stay where it is.
    Write,
    /// It may be written and handed on, and must otherwise be freed.
    Own,
    /// It is owned if this holds at run time, and may only be read otherwise.
    OwnIf(Value),
}

/// Where a tensor's elements are.
#[derive(Clone, Copy)]
pub(super) struct Buffer {
    pub memref: Value,
    pub storage: StorageId,
    pub extent: Extent,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Extent {
    /// All of its storage, row-major.
    Whole,
    Part,
    /// Two indices may name one element.
    Repeating,
}

pub(super) struct Scope {
    pub block: Block,
    ops: Vec<Op>,
    times: HashMap<Op, Time>,
    pub now: Time,
    /// The tensors that a later block needs.
    leaving: HashSet<Value>,
    /// When memrefs may be written or freed, or tensors made of them.
    pub writers: Vec<Time>,
    /// For each time, the storages that may end then.
    due: Vec<Vec<StorageId>>,
}

pub(super) fn only_measures(user: Op) -> bool {
    matches!(user.name(), "tensor.dim" | "tensor.rank")
}

fn takes_snapshots(op: Op) -> bool {
    op.is("bufferization.to_tensor") || !op.find(&["bufferization.to_tensor"]).is_empty()
}

impl Scope {
    /// When `user` runs, if it is in this block and has not been rebuilt yet.
    pub fn time_of(&self, user: Op) -> Option<Time> {
        self.times.get(&user.ancestor_in(self.block)?).copied()
    }

    pub fn op_at(&self, time: Time) -> Op {
        self.ops[time - 1]
    }

    pub fn end(&self) -> Time {
        self.ops.len()
    }

    /// The uses of a tensor's elements in this block from now on. The terminator stands for later blocks.
    pub fn uses(&self, tensor: Value) -> impl Iterator<Item = (Op, usize, Time)> {
        let uses = tensor.uses().into_iter().filter(|&(user, _)| !only_measures(user));
        let later = uses.filter_map(|(user, position)| {
            Some((user, position, self.time_of(user).filter(|&time| time >= self.now)?))
        });
        later.chain(self.leaving.contains(&tensor).then(|| (self.op_at(self.end()), 0, self.end())))
    }
}

impl Storage {
    fn last_use(&self) -> Time {
        self.holders.iter().map(|&(_, time)| time).max().unwrap_or(0)
    }
}

impl Bufferizer<'_> {
    pub(super) fn scope(&self) -> &Scope {
        self.scopes.last().expect("a block has been entered")
    }

    pub(super) fn enter(&mut self, block: Block) {
        self.enter_before(block, &[]);
    }

    /// Enters a block after which the tensors in `leaving` are still needed.
    pub(super) fn enter_before(&mut self, block: Block, leaving: &[Value]) {
        let ops = block.ops();
        let (times, due) =
            (ops.iter().copied().zip(1..).collect(), vec![Vec::new(); ops.len() + 1]);
        let writers = (1..)
            .zip(&ops)
            .filter(|&(_, &op)| self.has_snapshots && (may_write_memory(op) || takes_snapshots(op)))
            .map(|(time, _)| time)
            .collect();
        self.scopes.push(Scope {
            block,
            ops,
            times,
            now: 0,
            leaving: leaving.iter().copied().collect(),
            writers,
            due,
        });
    }

    /// Frees what has just ended, and gives the next operation, unless that is the terminator.
    pub(super) fn advance(&mut self) -> Option<Op> {
        let (now, end) = (self.scope().now, self.scope().end());
        let next = self.scope().op_at(now + 1);
        self.free_due(Builder::before(next));
        self.scopes.last_mut()?.now += 1;
        (now + 1 < end).then_some(next)
    }

    /// Frees all that the terminator has not taken.
    pub(super) fn leave(&mut self) {
        self.free_due(Builder::before(self.scope().op_at(self.scope().end())));
        self.scopes.pop();
    }

    fn free_due(&mut self, b: Builder) {
        let scope = self.scopes.last_mut().expect("a block has been entered");
        for id in std::mem::take(&mut scope.due[scope.now]) {
            let storage = &mut self.storages[id];
            if storage.last_use() > scope.now {
                continue;
            }
            match std::mem::replace(&mut storage.right, Right::Read) {
                Right::Own => b.deallocate(storage.memref),
                Right::OwnIf(is_owned) => {
                    b.if_else(is_owned, |b| b.deallocate(storage.memref), |_| {});
                }
                Right::Read | Right::Write => {}
            }
        }
    }

    /// A storage of this scope, which ends now unless a value comes to hold it.
    pub(super) fn new_storage(
        &mut self,
        memref: Value,
        right: Right,
        parents: Vec<StorageId>,
    ) -> Buffer {
        let (storage, depth) = (self.storages.len(), self.scopes.len());
        self.storages.push(Storage {
            memref,
            right,
            depth,
            parents,
            holders: Vec::new(),
            claimed: None,
        });
        let scope = &mut self.scopes[depth - 1];
        scope.due[scope.now].push(storage);
        let ty = memref.ty();
        Buffer {
            memref,
            storage,
            extent: if ty.has_identity_layout() || ty.is_unranked() {
                Extent::Whole
            } else {
                Extent::Part
            },
        }
    }

    /// A storage and those whose memory it may be.
    pub(super) fn family(&self, storage: StorageId) -> Vec<StorageId> {
        [&[storage], &self.storages[storage].parents[..]].concat()
    }

    pub(super) fn bind(&mut self, tensor: Value, buffer: Buffer) {
        self.buffers.insert(tensor, buffer);
        let last_use = self.scope().uses(tensor).map(|(.., time)| time).max();
        self.hold(buffer.storage, tensor, last_use.unwrap_or(self.scope().now));
    }

    pub(super) fn hold(&mut self, storage: StorageId, holder: Value, until: Time) {
        let depth = self.scopes.len();
        for id in self.family(storage) {
            let (storage, scope) = (&mut self.storages[id], &mut self.scopes[depth - 1]);
            if storage.depth == depth && storage.right != Right::Read {
                storage.holders.retain(|&(_, time)| time >= scope.now);
                storage.holders.push((holder, until));
                scope.due[until].push(id);
            }
        }
    }

    pub(super) fn buffer(&self, tensor: Value) -> Buffer {
        self.buffers[&tensor]
    }

    /// What this scope may do with a storage.
    pub(super) fn right_to(&self, storage: StorageId) -> Right {
        let storage = &self.storages[storage];
        if storage.depth == self.scopes.len() { storage.right } else { Right::Read }
    }

    /// Whether nothing needs a storage after this operation, nor through one of `readers` during it.
    pub(super) fn is_spare(&self, id: StorageId, readers: &[Value]) -> bool {
        let (storage, now) = (&self.storages[id], self.scope().now);
        // Which of its operands a memref is cannot be told, so it is taken to be read throughout.
        storage
            .holders
            .iter()
            .all(|(holder, time)| *time < now || (*time == now && super::is_tensor(holder)))
            && storage.claimed != Some(now)
            && readers.iter().all(|&reader| !self.family(self.buffer(reader).storage).contains(&id))
    }

    /// Takes a buffer for this operation to write into, if nobody would notice.
    pub(super) fn claim(&mut self, buffer: Buffer, readers: &[Value]) -> bool {
        let is_free = matches!(self.right_to(buffer.storage), Right::Write | Right::Own)
            && buffer.extent != Extent::Repeating
            && self.is_spare(buffer.storage, readers);
        if is_free {
            self.storages[buffer.storage].claimed = Some(self.scope().now);
        }
        is_free
    }

    /// A buffer with a tensor's elements, which this operation may write while it reads `readers`.
    pub(super) fn writable(&mut self, b: Builder, tensor: Value, readers: &[Value]) -> Buffer {
        let buffer = self.buffer(tensor);
        if self.claim(buffer, readers) {
            return buffer;
        }
        let memref = self.take(b, tensor, readers);
        self.new_storage(memref, Right::Own, Vec::new())
    }

    /// A row-major allocation with a tensor's elements, which the caller now owns.
    pub(super) fn take(&mut self, b: Builder, tensor: Value, readers: &[Value]) -> Value {
        let Buffer { memref, storage, extent } = self.buffer(tensor);
        match (extent == Extent::Whole && self.is_spare(storage, readers))
            .then(|| self.right_to(storage))
        {
            Some(Right::Own) => {
                self.give_up(storage);
                memref
            }
            Some(Right::OwnIf(is_owned)) => {
                self.give_up(storage);
                b.choose(
                    is_owned,
                    &[memref.ty()],
                    |_| vec![memref],
                    |b| vec![super::buffers::copy_of(b, memref)],
                )
                .result()
            }
            _ => super::buffers::copy_of(b, memref),
        }
    }

    /// Leaves a storage to be freed by someone else.
    pub(super) fn give_up(&mut self, storage: StorageId) {
        self.storages[storage].right = Right::Read;
    }

    /// A copy of a memref, in a storage of its own.
    pub(super) fn snapshot(&mut self, b: Builder, memref: Value) -> Buffer {
        self.new_storage(super::buffers::copy_of(b, memref), Right::Own, Vec::new())
    }

    /// A tensor's elements in row-major order, for reading.
    pub(super) fn row_major(&mut self, b: Builder, tensor: Value) -> Buffer {
        let buffer = self.buffer(tensor);
        if super::buffers::is_row_major(buffer.memref) {
            buffer
        } else {
            self.snapshot(b, buffer.memref)
        }
    }

    /// The last time at which a tensor's memory may be needed, through its views or, with
    /// `follows_updates`, through what is made of it in place.
    pub(super) fn reach(&self, tensor: Value, follows_updates: bool) -> Time {
        let (scope, mut seen) = (self.scope(), HashSet::new());
        let (mut last, mut pending) = (scope.now, vec![tensor]);
        while let Some(tensor) = pending.pop() {
            for (user, position, time) in scope.uses(tensor) {
                last = last.max(time);
                let outer = scope.op_at(time);
                if outer.is("bufferization.to_buffer") {
                    return scope.end();
                }
                let may_share = match outer.name() {
                    "linalg.generic"
                    | "scf.for"
                    | "scf.while"
                    | "tensor.insert"
                    | "tensor.insert_slice"
                    | "vector.transfer_write"
                    | "vector.scatter" => follows_updates && is_destination(user, position),
                    _ => true,
                };
                if may_share && seen.insert(outer) {
                    pending.extend(outer.results().into_iter().filter(super::is_tensor));
                }
            }
        }
        last
    }
}
