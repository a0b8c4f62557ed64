//! Runs each task of the `async` dialect where it is started.
//!
//! All that a task depends on has been started before it, so that is one of the orders which the
//! dialect allows. It needs no runtime, and a check can fail inside a task.

use mlir_memref_format::error::Result;
use mlir_memref_ir::{Builder, Ir, Op, Predicate, Ty};

use crate::marks::NEEDS_RUNTIME;

const TOO_EARLY: &str = "`async.await_all`: the group still lacks some of its tasks";

pub(crate) fn run_in_order(module: Op) {
    module.change_types(finished);
    // Inner operations first, because bodies are moved.
    for op in module.descendants().into_iter().rev().filter(|op| op.dialect() == "async") {
        let (b, operands) = (Builder::before(op), op.operands());
        let types: Vec<_> = op.results().iter().map(|result| result.ty()).collect();
        // A group holds the number of tasks that it is for, and the number that it has.
        let count = |place| b.load(operands[operands.len() - 1], &[b.index(place)]);
        let results = match op.name() {
            "async.yield" => continue,
            "async.execute" => {
                let (body, passed) = (op.body(), op.operand_groups().swap_remove(1));
                body.arguments().iter().zip(passed).for_each(|(old, new)| old.replace_uses(new));
                let yielded = b.splice(body);
                [vec![b.boolean(true)], yielded].concat()
            }
            "async.await" => operands[..types.len()].to_vec(),
            "async.func" => op.rebuild_as("func.func", &[], &[]).results(),
            "async.call" => op.rebuild_as("func.call", &operands, &types).results(),
            "async.return" => {
                let wanted = op.parent().map_or(0, |function| function.function_type().1.len());
                let token = (wanted > operands.len()).then(|| b.boolean(true));
                b.op("func.return", &[token.as_slice(), &operands].concat()).build().results()
            }
            "async.create_group" => {
                let group = b.allocate("memref.alloc", types[0], &[]);
                b.store(operands[0], group, &[b.index(0)]);
                b.store(b.index(0), group, &[b.index(1)]);
                vec![group]
            }
            "async.add_to_group" => {
                let rank = count(1);
                b.store(b.add(rank, b.index(1)), operands[1], &[b.index(1)]);
                vec![rank]
            }
            "async.await_all" => {
                let is_full = b.compare(count(0), Predicate::Sle, count(1));
                b.op("cf.assert", &[is_full]).attr("msg", b.context.string(TOO_EARLY)).build();
                Vec::new()
            }
            name => {
                // Which functions can be called is not known yet, so this is refused later.
                let stand_in = b.op("cf.assert", &[b.boolean(false)]);
                stand_in.attr("msg", b.context.string(name)).build().flag(NEEDS_RUNTIME);
                if let Some(&next) = op.successors().first() {
                    b.op("cf.br", &[]).successors(&[next]).build();
                }
                types.iter().map(|&ty| b.op("ub.poison", &[]).value(ty)).collect()
            }
        };
        op.replace_with(&results);
    }
}

/// Refuses what needs the runtime, unless it is in a function that nothing can call.
pub(crate) fn refuse_runtime(ir: &mut Ir) -> Result<()> {
    let first = |ir: &Ir| ir.module().walk().find(|op| op.has(NEEDS_RUNTIME));
    if first(ir).is_some() {
        ir.run("symbol-dce")?;
    }
    match first(ir) {
        Some(op) => Err(ir.error_at(op, format_args!("`{}` needs MLIR's async runtime: lower the module with a custom pipeline that has `convert-async-to-llvm`", op.text("msg")))),
        None => Ok(()),
    }
}

/// What stands for a token, a value or a group once its tasks have run. The C API lacks these types.
fn finished(ty: Ty) -> Ty {
    let (context, text) = (ty.context(), ty.to_string());
    match text.strip_prefix("!async.") {
        Some("token") => context.integer(1),
        Some("group") => context.index().memref_of(&[Some(2)]),
        Some(rest) => (rest.strip_prefix("value<").and_then(|rest| rest.strip_suffix('>')))
            .map_or(ty, |inner| finished(context.ty(inner))),
        None => ty,
    }
}
