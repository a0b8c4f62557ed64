//! Gives each dense tensor a buffer, in one walk over each block.
//!
//! Every tensor is a view of one [storage](storage::Storage). An operation writes into its
//! destination's storage only if its block may write there and no tensor in it is needed afterwards;
//! otherwise it writes into a copy. A storage is freed after the last operation that needs it. What
//! enters a loop or leaves a region or a function is moved if its block owns it, and copied if not,
//! so no two writable tensors ever share memory.
//!
//! New operations go before the old ones, which are erased once their function is done.

mod branches;
mod buffers;
mod data;
mod functions;
mod jumps;
mod loops;
mod memrefs;
mod origins;
mod storage;
mod views;

use std::collections::{HashMap, HashSet};

use mlir_memref_format::error::{Error, Result};
use mlir_memref_ir::{Attr, Block, Builder, Ir, Op, Value};
use origins::Origins;
use storage::{Buffer, Scope, Storage};

use crate::analysis::aliases::Aliases;
use crate::analysis::globals::constant_names;
use crate::marks::BARRIER;

struct Bufferizer<'a> {
    ir: &'a Ir,
    aliases: Aliases,
    origins: Origins,
    /// The parameters that their functions take over.
    consumed: HashSet<(Op, usize)>,
    /// The functions that may write to a memref, themselves or through a call.
    writing: HashSet<Op>,
    /// The global that holds each constant.
    constants: HashMap<Attr, Op>,
    constant_globals: HashSet<String>,
    /// Whether any tensor is made of a memref.
    has_snapshots: bool,
    /// Whether any memref is made of a tensor.
    exposes_tensors: bool,
    /// The globals that each block is updating in place, by name.
    lent: HashMap<(Block, String), Buffer>,
    storages: Vec<Storage>,
    buffers: HashMap<Value, Buffer>,
    /// The tensors' buffers that have been handed out as memrefs.
    exposed: HashMap<Value, Buffer>,
    /// The `extract_slice` that each view stands for.
    slices: HashMap<Value, Op>,
    /// The blocks that are being rewritten, from the outside in.
    scopes: Vec<Scope>,
    replaced: Vec<Op>,
    /// The blocks whose arguments change, with those that they end up with.
    signatures: Vec<(Block, Vec<Value>)>,
}

pub(crate) fn bufferize(ir: &Ir) -> Result<()> {
    let aliases = Aliases::of(ir.module());
    let (origins, functions) = (Origins::of(ir.module()), aliases.calls.functions.clone());
    let mut bufferizer = Bufferizer {
        ir,
        consumed: functions::consumed_parameters(&aliases.calls),
        writing: memrefs::writing_functions(ir.module(), &aliases.calls),
        aliases,
        origins,
        constants: HashMap::new(),
        constant_globals: constant_names(ir.module()),
        has_snapshots: !ir.module().find(&["bufferization.to_tensor"]).is_empty(),
        exposes_tensors: !ir.module().find(&["bufferization.to_buffer"]).is_empty(),
        lent: HashMap::new(),
        storages: Vec::new(),
        buffers: HashMap::new(),
        exposed: HashMap::new(),
        slices: HashMap::new(),
        scopes: Vec::new(),
        replaced: Vec::new(),
        signatures: Vec::new(),
    };
    let others = ir.module().body().ops().into_iter().filter(|op| op.is("llvm.func"));
    functions.into_iter().chain(others).try_for_each(|function| bufferizer.function(function))
}

fn is_tensor(value: &Value) -> bool {
    value.ty().is_tensor()
}

fn handles_tensors(op: Op) -> bool {
    op.operands().iter().chain(&op.results()).any(is_tensor)
}

/// The tensors from outside that the regions of `op` use for more than their sizes.
fn captured_tensors(op: Op) -> Vec<Value> {
    let mut seen = HashSet::new();
    let users = op.descendants().into_iter().filter(|&user| !storage::only_measures(user));
    users
        .flat_map(Op::operands)
        .filter(|value| is_tensor(value) && seen.insert(*value) && !value.is_inside(op))
        .collect()
}

impl Bufferizer<'_> {
    /// Rewrites the block that has just been entered, all but its terminator's operands.
    fn rewrite_block(&mut self) -> Result<()> {
        while let Some(op) = self.advance() {
            self.rewrite(op)?;
        }
        self.lend_to_regions(self.scope().block.terminator())
    }

    fn rewrite(&mut self, op: Op) -> Result<()> {
        let b = Builder::before(op);
        if !handles_tensors(op) && !is_branch(op) {
            return self.lend_to_regions(op);
        }
        match op.name() {
            "scf.for" => self.for_loop(b, op)?,
            "scf.while" => self.while_loop(b, op)?,
            _ if is_branch(op) => self.branches(op)?,
            "scf.execute_region" => self.jumping_region(op)?,
            "func.call" | "func.call_indirect" => self.call(b, op),
            "linalg.generic" => self.generic(b, op)?,
            "arith.constant" => self.constant(b, op),
            "tensor.empty" => self.empty(b, op),
            "bufferization.alloc_tensor" if op.has(BARRIER) => {
                self.bind(op.result(), self.buffer(op.operand(0)))
            }
            "bufferization.alloc_tensor" => self.duplicate(b, op),
            "tensor.dim" | "tensor.rank" | "tensor.extract" => self.read(b, op),
            "vector.transfer_read" | "vector.gather" => self.read_vector(b, op),
            "tensor.insert" => self.insert(b, op),
            "vector.transfer_write" | "vector.scatter" => self.write_vector(b, op),
            "tensor.extract_slice" => self.extract_slice(b, op),
            "tensor.insert_slice" => self.insert_slice(b, op),
            "tensor.cast" => self.cast(b, op),
            "tensor.collapse_shape" | "tensor.expand_shape" => self.regroup(b, op),
            "tensor.reshape" => self.reshape(b, op),
            "bufferization.to_tensor" => self.tensor_of_memref(b, op),
            "bufferization.to_buffer" => self.memref_of_tensor(b, op),
            "bufferization.materialize_in_destination" => self.materialize(b, op),
            _ => return Err(self.refuse(op)),
        }
        self.replaced.push(op);
        Ok(())
    }

    /// Rewrites regions that may run any number of times, and so can only read the tensors outside.
    fn lend_to_regions(&mut self, op: Op) -> Result<()> {
        if !op.descendants().into_iter().any(handles_tensors) {
            return Ok(());
        }
        for region in op.regions() {
            let Some(&entry) = region.blocks().first() else { continue };
            let mut exits = region
                .blocks()
                .into_iter()
                .map(Block::terminator)
                .filter(|exit| exit.successors().is_empty());
            if entry.arguments().iter().any(is_tensor) || exits.any(handles_tensors) {
                return Err(self.refuse(op));
            }
            self.region(region, |_| false, false)?;
        }
        Ok(())
    }

    fn jumping_region(&mut self, op: Op) -> Result<()> {
        self.region(op.regions()[0], |_| false, false)?;
        let types: Vec<_> =
            op.results().iter().map(|result| functions::lowered(result.ty())).collect();
        self.adopt_all(&op.results(), &op.rebuild(&[], &types).results());
        Ok(())
    }

    fn refuse(&self, op: Op) -> Error {
        let why = match op.regions().iter().any(|region| region.blocks().len() > 1) {
            true => "each of its blocks must be reached, by the jumps of `cf`",
            false => "nothing lowers it",
        };
        self.ir.error_at(op, format_args!("`{}` cannot work on tensors here: {why}", op.name()))
    }

    /// Erases the old operations, and drops the blocks' tensor arguments.
    fn finish_function(&mut self) {
        // They use one another's results.
        self.replaced.iter().for_each(|op| op.set_operands(&[]));
        self.replaced.drain(..).for_each(Op::erase);
        for (block, arguments) in self.signatures.drain(..) {
            block.keep_arguments(&arguments);
        }
        self.storages.clear();
        self.buffers = HashMap::new();
        self.exposed = HashMap::new();
        self.slices = HashMap::new();
    }
}

/// Whether it runs one of its regions, once, and there are tensors to think of.
fn is_branch(op: Op) -> bool {
    matches!(
        op.name(),
        "scf.if" | "scf.index_switch" | "scf.execute_region" | "memref.alloca_scope"
    ) && op.regions().iter().all(|region| region.blocks().len() <= 1)
        && op.descendants().into_iter().any(handles_tensors)
}
