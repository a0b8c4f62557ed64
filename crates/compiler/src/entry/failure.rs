//! Turns failures into early returns.
//!
//! A failed check tells the runtime and returns zeros. After each call that can fail, the caller
//! asks the runtime and returns too. Nothing unwinds or jumps, so this works on any thread and under
//! any panic strategy.

use std::collections::{HashMap, HashSet};

use mlir_memref_format::error::Result;
use mlir_memref_format::manifest::Import;
use mlir_memref_format::table::{STOPPED_TEXT, TableSlot, is_helper};
use mlir_memref_ir::{Block, Builder, Ir, Op};

use super::{Functions, runtime};
use crate::analysis::state::ALLOCATORS;
use crate::marks::{CHECK, MESSAGE};

const FAIL: &str = "mlir_memref.fail";

/// Makes checks of the `puts` and `abort` that `cf.assert` became in someone else's pipeline.
pub(super) fn recover_assertions(module: Op) {
    let globals: HashMap<_, _> = module
        .find(&["llvm.mlir.global"])
        .into_iter()
        .map(|global| (global.symbol(), global))
        .collect();
    for abort in module
        .find(&["llvm.call"])
        .into_iter()
        .filter(|call| call.callee() == "abort" && call.results().is_empty())
    {
        let print = abort
            .block()
            .ops()
            .into_iter()
            .find(|op| op.callee() == "puts" && op.next() == Some(abort) && op.is_unused());
        let message = print.and_then(|print| {
            let pointer = print
                .operand(0)
                .defined_by("llvm.getelementptr")
                .map_or(print.operand(0), |element| element.operand(0));
            let text =
                globals.get(&pointer.definition()?.text("global_name"))?.attr("value")?.bytes();
            print.erase();
            Some(String::from_utf8_lossy(&text).trim_end_matches(['\0', '\n']).to_string())
        });
        let b = Builder::before(abort);
        let check = b.llvm_call(
            CHECK,
            &[b.llvm_integer(0, 1), b.llvm_integer(0, 64), b.llvm_integer(0, 64)],
            &[],
        );
        check.set_attr(
            MESSAGE,
            b.context.string(message.as_deref().unwrap_or("the kernel called `abort`")),
        );
        abort.erase();
    }
}

/// Returns the names of the functions that can fail.
pub(super) fn return_early(
    ir: &Ir,
    functions: &Functions,
    imports: &[Import],
) -> Result<HashSet<String>> {
    let module = ir.module();
    let calls = module.find(&["llvm.call"]);
    let fallible = fallible_functions(&calls, functions, imports);
    let is_poll = |call: &Op| call.has(MESSAGE) && call.text(MESSAGE) == STOPPED_TEXT;
    let others: Vec<_> = calls.into_iter().filter(|call| !is_poll(call)).collect();
    let fallible_without_polls = fallible_functions(&others, functions, imports);
    let mut messages = Messages { ir, names: HashMap::new() };
    for function in
        module.find(&["llvm.func"]).into_iter().filter(|function| !function.is_declaration())
    {
        let (calls, nested): (Vec<_>, Vec<_>) = function
            .find(&["llvm.call"])
            .into_iter()
            .filter(|call| fallible.contains(&call.callee()))
            .partition(|call| call.parent() == Some(function));
        if let Some(&check) = nested.iter().find(|call| call.callee() == CHECK) {
            return Err(ir.error_at(check, "a failed check could not leave this OpenMP region: use the compiler's `threads` option in place of OpenMP, or turn checks off and remove any assertion"));
        }
        if calls.is_empty() {
            continue;
        }
        hoist_allocas(function.body());
        let (exit, _) = Builder::before(function).add_block(function, 0, &[]);
        exit.llvm_return(
            &function
                .function_type()
                .1
                .into_iter()
                .map(|ty| exit.llvm_zero(ty))
                .collect::<Vec<_>>(),
        );
        // Backwards, so that each operation is moved to a new block only once.
        let is_last = |call: &Op| call.next().is_some_and(|next| next.is("llvm.return"));
        for call in calls.into_iter().rev().filter(|call| call.callee() == CHECK || !is_last(call))
        {
            let rest = Block::split_after(call);
            let b = Builder::at_end(call.block()).located(call.location());
            if call.callee() == CHECK {
                let (failing, _) = b.add_block(function, 0, &[]);
                messages.report(failing, call);
                failing.branch(exit.block());
                b.branch_if(call.operand(0), rest, &[], failing.block());
                call.erase();
            } else {
                // Asking the runtime after each small kernel would cost more than the polls in it.
                let mut asking = b;
                if !fallible_without_polls.contains(&call.callee()) {
                    asking = b.add_block(function, 0, &[]).0;
                    b.branch_if(runtime::is_quiet(b), rest, &[], asking.block());
                }
                let may_go_on = asking.llvm_is_zero(runtime::has_failed(asking));
                asking.branch_if(may_go_on, rest, &[], exit.block());
            }
        }
    }
    define_fail(module);
    Ok(fallible)
}

/// An indirect call has an empty callee, and is taken to be fallible.
fn fallible_functions(calls: &[Op], functions: &Functions, imports: &[Import]) -> HashSet<String> {
    let mut callers = HashMap::<_, Vec<_>>::new();
    for call in calls {
        callers
            .entry(call.callee())
            .or_default()
            .extend(call.ancestors().find(|outer| outer.is("llvm.func")).map(Op::symbol));
    }
    let allocators = ALLOCATORS
        .into_iter()
        .filter(|&name| functions.get(name).is_some_and(|function| function.is_declaration()));
    let imports = imports
        .iter()
        .filter(|import| import.signature.is_some() || !is_helper(&import.symbol))
        .map(|import| import.name.as_str());
    let mut pending: Vec<_> =
        [CHECK, ""].into_iter().chain(allocators).chain(imports).map(String::from).collect();
    let mut fallible = HashSet::new();
    while let Some(name) = pending.pop() {
        pending.extend(callers.remove(&name).unwrap_or_default());
        fallible.insert(name);
    }
    fallible
}

/// LLVM keeps only the allocas of the first block in registers, and that block is about to be split.
fn hoist_allocas(entry: Block) {
    for alloca in entry.ops().into_iter().filter(|op| op.is("llvm.alloca")) {
        if let Some(count) = alloca.operand(0).defined_by("llvm.mlir.constant") {
            Builder::at_start(entry).move_here(alloca);
            alloca
                .set_operand(0, Builder::before(alloca).copy(count, &mut HashMap::new()).result());
        }
    }
}

struct Messages<'a> {
    ir: &'a Ir,
    /// The global that holds each text.
    names: HashMap<String, String>,
}

impl Messages<'_> {
    fn report(&mut self, b: Builder, check: Op) {
        let place = self.ir.source_location(check);
        let (file, line, column) = place.map_or((String::new(), 0, 0), |place| {
            (place.file().into(), place.line(), place.column())
        });
        let message = check.text(MESSAGE) + &self.ir.source_trail(check);
        let text = [message, file].map(|part| part.replace('\0', " ") + "\0").concat();
        let (count, module) = (self.names.len(), self.ir.module());
        let name = self.names.entry(text).or_insert_with_key(|text| {
            Builder::at_end(module.body())
                .llvm_string(&format!("mlir_memref.message.{count}"), text)
                .symbol()
        });
        b.llvm_call(
            FAIL,
            &[
                b.address_of(name),
                b.llvm_integer(line.into(), 64),
                b.llvm_integer(column.into(), 64),
                check.operand(1),
                check.operand(2),
            ],
            &[],
        );
    }
}

/// One function out of line, so that each check costs little code.
fn define_fail(module: Op) {
    let top = Builder::at_end(module.body());
    let word = top.context.integer(64);
    let function = top.llvm_function(FAIL, &[top.context.pointer(), word, word, word, word], None);
    function.set_attr("no_inline", top.context.unit());
    function.set_attr("passthrough", top.context.array([top.context.string("cold")]));
    let (b, arguments) = function.define();
    b.llvm_return(&runtime::call(b, TableSlot::Fail, &arguments, &[]));
}
