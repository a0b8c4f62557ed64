//! Acts on what has been proved about outlined nests.

use std::collections::HashSet;

use mlir_memref_format::table::TableSlot;
use mlir_memref_ir::{Builder, Op};

use super::frames::{self, Cursor};
use super::{Functions, runtime};
use crate::marks::{DISJOINT, OUT_OF_LINE, PARALLEL};

/// A parallel call's arguments start with the range of iterations and the estimate of work.
const FIRST_CAPTURE: usize = 3;

/// Turns the marks on functions into attributes that LLVM knows.
pub(super) fn annotate(functions: &Functions) {
    for &function in functions.values() {
        let context = function.context();
        if function.attr(DISJOINT).is_some() {
            function.set_argument_attrs(
                |ty| ty == context.pointer(),
                "llvm.noalias",
                context.unit(),
            );
        }
        if function.attr(OUT_OF_LINE).is_some() {
            function.set_attr("no_inline", context.unit());
        }
    }
}

/// Hands each parallel call to the runtime, as a task and a frame with the rest of its arguments.
pub(super) fn share_loops(module: Op, functions: &Functions) {
    let context = module.context();
    let mut defined = HashSet::new();
    for call in module.find(&["llvm.call"]).into_iter().filter(|call| call.attr(PARALLEL).is_some())
    {
        let (b, arguments, task) =
            (Builder::before(call), call.operands(), format!("{}.task", call.callee()));
        let captures = functions[&call.callee()].function_type().0.split_off(FIRST_CAPTURE);
        if defined.insert(task.clone()) {
            let word = context.integer(64);
            let (b, parameters) = Builder::at_end(module.body())
                .llvm_function(&task, &[context.pointer(), word, word], None)
                .define();
            let mut cursor = Cursor { b, frame: parameters[0], word: 0 };
            let range = [parameters[1], parameters[2], b.llvm_zero(word)];
            b.llvm_call(
                &call.callee(),
                &range
                    .into_iter()
                    .chain(captures.iter().map(|&ty| cursor.load(ty)))
                    .collect::<Vec<_>>(),
                &[],
            );
            b.llvm_return(&[]);
        }
        let frame =
            Builder::at_start(call.block().parent().body()).stack_words(frames::length(&captures));
        let mut cursor = Cursor { b, frame, word: 0 };
        arguments[FIRST_CAPTURE..].iter().for_each(|&value| cursor.store(value));
        runtime::call(
            b,
            TableSlot::Parallel,
            &[b.address_of(&task), frame, arguments[1], arguments[2]],
            &[],
        );
        call.erase();
    }
}
