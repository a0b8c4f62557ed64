//! Generated code's side of the [runtime table](mlir_memref_format::table).

use std::collections::HashMap;

use mlir_memref_format::table::{Purpose, TABLE_SYMBOL, TableSlot, Wish};
use mlir_memref_ir::{Builder, Op, Ty, Value};

use super::Functions;
use crate::analysis::state::ALLOCATORS;
use crate::marks::{ENTER, HEAP_MARK, HEAP_SWEEP, LEAVE, OVERWRITTEN, POLL, PURPOSE};

pub(super) const DEALLOCATORS: [&str; 2] = ["free", "_mlir_memref_to_llvm_free"];

/// A call with these effects lets LLVM keep a loop's values in registers.
const ONLY_HIDDEN_MEMORY: &str = "#llvm.memory_effects<other = read, argMem = none, \
    inaccessibleMem = readwrite, errnoMem = none, targetMem0 = none, targetMem1 = none>";
const ZEROED: Wish = Wish { is_zeroed: true, purpose: Purpose::Unknown };

pub(super) fn read_slot(b: Builder, slot: usize) -> Value {
    b.read(b.word(b.address_of(TABLE_SYMBOL), slot), b.context.pointer())
}

/// Has a slot hold a global's address from the start.
pub(super) fn preset(globals: &HashMap<String, (Op, Vec<Op>)>, slot: usize, name: &str) {
    let end = globals[TABLE_SYMBOL].0.body().terminator();
    let (b, table) = (Builder::before(end), end.operand(0));
    end.set_operand(0, b.with_field(table, slot, b.address_of(name)));
}

pub(super) fn call(b: Builder, slot: TableSlot, arguments: &[Value], results: &[Ty]) -> Vec<Value> {
    let head = [read_slot(b, slot as usize), read_slot(b, TableSlot::Instance as usize)];
    b.llvm_call_pointer(&[&head, arguments].concat(), results).results()
}

pub(super) fn has_failed(b: Builder) -> Value {
    call(b, TableSlot::HasFailed, &[], &[b.context.integer(32)])[0]
}

/// Whether no call of the module has been told to stop. Only code that polls may ask.
pub(super) fn is_quiet(b: Builder) -> Value {
    // An atomic load would also keep LLVM from moving other loads out of a loop.
    let alarms = b.op("llvm.load", &[read_slot(b, TableSlot::Alarms as usize)]);
    b.llvm_is_zero(alarms.attr("volatile_", b.context.unit()).value(b.context.integer(64)))
}

/// Defines the table, and sends allocation through it.
pub(super) fn define(module: Op, functions: &Functions, slots: usize) {
    let top = Builder::at_end(module.body());
    let ty = top.context.ty(&format!("!llvm.array<{slots} x ptr>"));
    let b = top.add_block(top.llvm_global(TABLE_SYMBOL, ty, false), 0, &[]).0;
    b.llvm_return(&[b.llvm_zero(ty)]);

    let declared =
        |name: &str| functions.get(name).copied().filter(|function| function.is_declaration());
    let sites = module.find(&["llvm.call"]).into_iter().filter(|site| site.callee() == "malloc");
    for site in sites.filter(|_| declared("malloc").is_some()) {
        let (b, location) = (Builder::before(site), site.location());
        let purpose = location.mark_after(PURPOSE).unwrap_or_default();
        let mut numbers = purpose.split(' ').filter_map(|number| number.parse().ok());
        let wish = Wish::from_word(numbers.next().unwrap_or(0));
        let wish = Wish { is_zeroed: !location.has_mark(OVERWRITTEN), ..wish };
        let alignment = numbers.next().map(|alignment| b.llvm_integer(alignment as i64, 64));
        site.replace_with(&allocate(b, site.operand(0), alignment, wish));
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
    declared(POLL).into_iter().for_each(|poll| define_poll(module, poll));
    let tools = [(ENTER, TableSlot::Enter), (LEAVE, TableSlot::Leave)];
    for (function, slot) in tools.into_iter().filter_map(|own| Some((declared(own.0)?, own.1))) {
        let (b, arguments) = function.define();
        b.llvm_return(&call(b, slot, &arguments, &[]));
    }
    for function in ALLOCATORS.into_iter().chain(DEALLOCATORS).filter_map(declared) {
        let (b, arguments) = function.define();
        b.llvm_return(&match (function.symbol().as_str(), &arguments[..]) {
            (name, _) if DEALLOCATORS.contains(&name) => {
                call(b, TableSlot::Release, &arguments, &[])
            }
            ("realloc", _) => call(b, TableSlot::Reallocate, &arguments, &[b.context.pointer()]),
            (_, &[alignment, size]) => allocate(b, size, Some(alignment), ZEROED),
            (_, &[size]) => allocate(b, size, None, ZEROED),
            _ => Vec::new(),
        });
    }
}

/// It is inlined, and costs one comparison until an alarm rings.
fn define_poll(module: Op, poll: Op) {
    const ASK: &str = "mlir_memref.may_go_on";
    let context = module.context();
    let truth = context.integer(1);
    let ask = Builder::at_end(module.body()).llvm_function(ASK, &[], Some(truth));
    ask.set_attr("no_inline", context.unit());
    ask.set_attr("passthrough", context.array([context.string("cold")]));
    let b = ask.define().0;
    b.llvm_return(
        &[b.llvm_is_zero(call(b, TableSlot::ShouldStop, &[], &[context.integer(32)])[0])],
    );

    poll.set_attr("always_inline", context.unit());
    let b = poll.define().0;
    let [(asking, _), (quiet, _)] = [(); 2].map(|()| b.add_block(poll, 0, &[]));
    b.branch_if(is_quiet(b), quiet.block(), &[], asking.block());
    quiet.llvm_return(&[quiet.llvm_integer(1, 1)]);
    let answer = asking.llvm_call(ASK, &[], &[truth]);
    answer.set_attr("memory_effects", context.attr(ONLY_HIDDEN_MEMORY));
    asking.llvm_return(&answer.results());
}

fn allocate(b: Builder, size: Value, alignment: Option<Value>, wish: Wish) -> Vec<Value> {
    let arguments = [
        size,
        alignment.unwrap_or_else(|| b.llvm_integer(1, 64)),
        b.llvm_integer(wish.to_word() as i64, 64),
    ];
    call(b, TableSlot::Allocate, &arguments, &[b.context.pointer()])
}
