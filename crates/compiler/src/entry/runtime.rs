//! Generated code's side of the [runtime table](mlir_memref_format::table).

use mlir_memref_format::table::{TABLE_SYMBOL, TableSlot};
use mlir_memref_ir::{Builder, Op, Ty, Value};

use super::Functions;
use crate::analysis::state::ALLOCATORS;
use crate::marks::{HEAP_MARK, HEAP_SWEEP, OVERWRITTEN};

pub(super) const DEALLOCATORS: [&str; 2] = ["free", "_mlir_memref_to_llvm_free"];

pub(super) fn read_slot(b: Builder, slot: usize) -> Value {
    b.read(b.word(b.address_of(TABLE_SYMBOL), slot), b.context.pointer())
}

pub(super) fn call(b: Builder, slot: TableSlot, arguments: &[Value], results: &[Ty]) -> Vec<Value> {
    let head = [read_slot(b, slot as usize), read_slot(b, TableSlot::Instance as usize)];
    b.llvm_call_pointer(&[&head, arguments].concat(), results).results()
}

pub(super) fn has_failed(b: Builder) -> Value {
    call(b, TableSlot::HasFailed, &[], &[b.context.integer(32)])[0]
}

/// Defines the table, and sends allocation through it.
pub(super) fn define(module: Op, functions: &Functions, imports: usize) {
    let top = Builder::at_end(module.body());
    let ty = top
        .context
        .ty(&format!("!llvm.array<{} x ptr>", TableSlot::FirstImport as usize + imports));
    let b = top.add_block(top.llvm_global(TABLE_SYMBOL, ty, false), 0, &[]).0;
    b.llvm_return(&[b.llvm_zero(ty)]);

    let declared =
        |name: &str| functions.get(name).copied().filter(|function| function.is_declaration());
    for site in module
        .find(&["llvm.call"])
        .into_iter()
        .filter(|site| site.location().has_mark(OVERWRITTEN) && site.callee() == "malloc")
    {
        site.replace_with(&allocate(Builder::before(site), site.operand(0), None, false));
    }
    for name in functions.keys().filter(|name| *name == HEAP_MARK || name.starts_with(HEAP_SWEEP)) {
        let (b, arguments) = functions[name].define();
        let Some((&mark, kept)) = arguments.split_first() else {
            b.llvm_return(&call(b, TableSlot::Mark, &[], &[b.context.integer(64)]));
            continue;
        };
        let list = b.stack_words(kept.len());
        kept.iter().enumerate().for_each(|(index, &address)| b.write(address, b.word(list, index)));
        b.llvm_return(&call(
            b,
            TableSlot::Sweep,
            &[mark, list, b.llvm_integer(kept.len() as i64, 64)],
            &[],
        ));
    }
    for function in ALLOCATORS.into_iter().chain(DEALLOCATORS).filter_map(declared) {
        let (b, arguments) = function.define();
        b.llvm_return(&match (function.symbol().as_str(), &arguments[..]) {
            (name, _) if DEALLOCATORS.contains(&name) => {
                call(b, TableSlot::Release, &arguments, &[])
            }
            ("realloc", _) => call(b, TableSlot::Reallocate, &arguments, &[b.context.pointer()]),
            (_, &[alignment, size]) => allocate(b, size, Some(alignment), true),
            (_, &[size]) => allocate(b, size, None, true),
            _ => Vec::new(),
        });
    }
}

fn allocate(b: Builder, size: Value, alignment: Option<Value>, is_zeroed: bool) -> Vec<Value> {
    let arguments = [
        size,
        alignment.unwrap_or_else(|| b.llvm_integer(1, 64)),
        b.llvm_integer(is_zeroed.into(), 64),
    ];
    call(b, TableSlot::Allocate, &arguments, &[b.context.pointer()])
}
