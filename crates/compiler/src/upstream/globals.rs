//! Lowers `ml_program` globals to buffers.
//!
//! Upstream's bufferization lets a load see a later store, and can store a buffer it never filled.

use std::collections::{HashMap, HashSet};

use mlir_memref_format::error::Result;
use mlir_memref_ir::{Attr, Builder, Ir, Op, Ty};

use crate::analysis::calls::CallGraph;
use crate::analysis::globals::is_extern;
use crate::analysis::updates::Updates;
use crate::marks::{CHECK, LENT};

const STORE: &str = "ml_program.global_store";
const ACCESSES: [&str; 3] = ["ml_program.global_load", "ml_program.global_load_const", STORE];

pub(crate) fn lower(ir: &Ir) -> Result<()> {
    to_buffers(ir.module());
    let value = |op: Op| if op.is(STORE) { op.operand(0) } else { op.result() };
    let is_dynamic =
        |&op: &Op| value(op).ty().is_tensor() && value(op).ty().element_count().is_none();
    match ir.module().find(&ACCESSES).into_iter().find(is_dynamic) {
        Some(op) => Err(ir.error_at(
            op,
            format_args!(
                "`{}` needs a global of a static shape, but @{} is a {}",
                op.name(),
                op.text("global"),
                value(op).ty()
            ),
        )),
        None => Ok(()),
    }
}

fn to_buffers(module: Op) {
    // Nothing lowers these, and their refusal should not be that the global is missing.
    if !module.find(&["ml_program.global_load_graph", "ml_program.global_store_graph"]).is_empty() {
        return;
    }
    let mut buffers = HashMap::new();
    for global in module.body().ops().into_iter().filter(|op| op.is("ml_program.global")) {
        let ty = global.attr("type").and_then(Attr::as_ty);
        let is_static = |ty: &Ty| ty.is_tensor() && !ty.is_sparse() && ty.element_count().is_some();
        let Some(tensor) = ty.filter(is_static) else { continue };
        let b = Builder::before(global);
        let buffer = b.global(&global.symbol(), tensor.buffer(), global.attr("value"));
        if is_extern(global) {
            buffer.remove_attr("initial_value");
        }
        if !global.has("is_mutable") {
            buffer.flag("constant");
        }
        buffers.insert(global.symbol(), buffer);
        global.erase();
    }
    if buffers.is_empty() {
        return;
    }
    let accesses = module.find(&ACCESSES);
    let lent = loads_that_are_stored_back(module, &accesses);
    for access in accesses.into_iter().filter(|access| !access.is_erased()) {
        let (Some(&buffer), b) = (buffers.get(&access.text("global")), Builder::before(access))
        else {
            continue;
        };
        if access.is(STORE) {
            let operands = [access.operand(0), b.get_global(buffer)];
            b.op("bufferization.materialize_in_destination", &operands)
                .attr("writable", b.context.unit())
                .build();
            access.erase();
        } else {
            let tensor = b.tensor_of(b.get_global(buffer));
            tensor
                .definition()
                .filter(|_| lent.contains(&access))
                .into_iter()
                .for_each(|op| op.flag(LENT));
            access.replace_with(&[b.cast("tensor.cast", tensor, access.result().ty())]);
        }
    }
}

/// The loads whose update is stored in the same block, before anything else can look at the global.
/// A second load before that store becomes the first.
fn loads_that_are_stored_back(module: Op, accesses: &[Op]) -> HashSet<Op> {
    let (mut lent, mut seen) = (HashSet::new(), HashSet::new());
    let calls = CallGraph::of(module);
    let updates = Updates::of(&calls);
    // Native code may call back into the module.
    let is_unknown = |&call: &Op| {
        calls.callee(call).is_none_or(|callee| callee.is_declaration() && callee.symbol() != CHECK)
    };
    let unknown = module
        .find(&["func.call", "func.call_indirect", "llvm.call"])
        .into_iter()
        .filter(is_unknown);
    let (mut by_global, anywhere) =
        (HashMap::<_, Vec<_>>::new(), calls.all_round(unknown.collect()));
    accesses
        .iter()
        .for_each(|&access| by_global.entry(access.text("global")).or_default().push(access));
    // For each operation, the globals that it or something within it may look at.
    let mut reached = HashMap::<_, Vec<_>>::new();
    for (name, accesses) in &by_global {
        calls
            .all_round(accesses.clone())
            .into_iter()
            .for_each(|op| reached.entry(op).or_default().push(name));
    }
    let stores: Vec<_> = accesses.iter().filter(|access| access.is(STORE)).collect();
    for block in stores.iter().map(|store| store.block()).filter(|&block| seen.insert(block)) {
        let mut loaded = HashMap::<String, Op>::new();
        for op in block.ops() {
            match op.name() {
                "ml_program.global_load" => match *loaded.entry(op.text("global")).or_insert(op) {
                    first if first != op && first.result().ty() == op.result().ty() => {
                        op.replace_with(&[first.result()])
                    }
                    first if first != op => {
                        loaded.remove(&op.text("global"));
                    }
                    _ => {}
                },
                STORE => {
                    let is_updated =
                        |load: &Op| updates.versions(op.operand(0)).any(|old| old == load.result());
                    lent.extend(loaded.remove(&op.text("global")).filter(is_updated));
                }
                _ if anywhere.contains(&op) => loaded.clear(),
                _ => {
                    for &name in reached.get(&op).into_iter().flatten() {
                        loaded.remove(name);
                    }
                }
            }
        }
    }
    lent
}
