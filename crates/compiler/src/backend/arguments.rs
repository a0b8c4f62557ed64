//! Passes a long list of arguments through memory, and reads each only where it is needed.
//!
//! Several of LLVM's passes go through a whole call once for each of its arguments.

use std::collections::{BTreeMap, HashMap, HashSet};

use mlir_memref_ir::{Attr, Builder, Op, Value};

use crate::marks::ENTRY;

const MOST_ARGUMENTS: usize = 256;

/// For the position of each argument that goes through a frame, its word there.
type Words = BTreeMap<usize, usize>;

pub(crate) fn pack_long_lists(module: Op) {
    let is_long = |op: &Op| op.is("llvm.func") && op.function_type().0.len() > MOST_ARGUMENTS;
    let functions: Vec<_> = module.body().ops().into_iter().filter(is_long).collect();
    if functions.is_empty() {
        return;
    }
    let (mut calls, mut fixed) = (HashMap::<_, Vec<_>>::new(), HashSet::new());
    for op in module.find(&["llvm.call", "llvm.invoke", "llvm.mlir.addressof"]) {
        if is_plain_call(op) {
            calls.entry(op.callee()).or_default().push(op);
        } else {
            fixed.extend([op.callee(), op.text("global_name")]);
        }
    }
    for function in functions {
        // A coroutine, which `passthrough` may make of it, would outlive its caller's frame.
        let is_fixed = function.is_declaration()
            || function.is_variadic()
            || function.has("passthrough")
            || fixed.contains(&function.symbol());
        if !is_fixed {
            pack(function, &calls.remove(&function.symbol()).unwrap_or_default());
        }
    }
}

/// Whether a frame on the caller's stack would be this call's alone, and last as long.
fn is_plain_call(op: Op) -> bool {
    let no_tail = op.context().attr("#llvm.tailcallkind<none>");
    op.is("llvm.call")
        && op.block().parent().is("llvm.func")
        && op.attr("TailCallKind").is_none_or(|kind| kind == no_tail)
}

fn pack(function: Op, calls: &[Op]) {
    let (context, parameters) = (function.context(), function.body().arguments());
    let mut attrs = function.attr("arg_attrs").map(Attr::elements).unwrap_or_default();
    attrs.resize(parameters.len(), context.attr("{}"));
    let fits_word = |&position: &usize| {
        let ty = parameters[position].ty();
        (ty == context.pointer() || matches!(ty.bits(), Some(32 | 64)))
            && !attrs[position].entries().iter().any(|(name, _)| name.starts_with("llvm."))
    };
    let fitting: Vec<_> = (0..parameters.len()).filter(fits_word).collect();
    if fitting.len() <= MOST_ARGUMENTS {
        return;
    }
    let ready = ready_frame(calls, &fitting);
    let words = match &ready {
        Some((_, words)) => words.clone(),
        None => fitting.into_iter().zip(0..).collect(),
    };
    let kept: Vec<_> = (0..parameters.len()).filter(|own| !words.contains_key(own)).collect();
    for &call in calls {
        let frame = ready.as_ref().map_or_else(|| write_frame(call, &words), |&(frame, _)| frame);
        shorten(call, &kept, frame);
    }

    skip_descriptors(function);
    let frame = function.body().append_argument(context.pointer());
    for (position, word) in words {
        for (user, operand) in parameters[position].uses() {
            let b = Builder::before(user);
            user.set_operand(operand, b.read(b.word(frame, word), parameters[position].ty()));
        }
    }
    let rest: Vec<_> = kept.iter().map(|&position| parameters[position]).chain([frame]).collect();
    let inputs: Vec<_> = rest.iter().map(|parameter| parameter.ty()).collect();
    function.body().keep_arguments(&rest);
    let ty = context.llvm_function_type(&inputs, function.function_type().1.first().copied());
    function.set_attr("function_type", ty.to_attr());
    let kept_attrs = kept.iter().map(|&position| attrs[position]);
    let frame_attrs = context.attr("{llvm.noalias, llvm.readonly}");
    function.set_attr("arg_attrs", context.array(kept_attrs.chain([frame_attrs])));
    // Inlining would put all the words in registers again.
    if !function.has("always_inline") {
        function.flag("no_inline");
    }
}

/// The frame of an entry that makes the only call, and the arguments that it has just read there.
fn ready_frame(calls: &[Op], positions: &[usize]) -> Option<(Value, Words)> {
    let &[call] = calls else { return None };
    let entry = Some(call.block().parent()).filter(|caller| caller.symbol().starts_with(ENTRY))?;
    let frame = entry.body().argument(0);
    let word = |position| {
        let load = call.operand(position).defined_by("llvm.load")?;
        let address = load.operand(0).defined_by("llvm.getelementptr")?;
        let &[base, index] = &address.operands()[..] else { return None };
        let word = index.llvm_integer()?;
        (base == frame).then_some((position, word as usize))
    };
    Some((frame, positions.iter().copied().filter_map(word).collect()))
}

fn write_frame(call: Op, words: &Words) -> Value {
    let b = Builder::before(call);
    let frame = Builder::at_start(call.block().parent().body()).stack_words(words.len());
    for (&position, &word) in words {
        // LLVM's scheduler compares each pair of stores that it may swap.
        b.op("llvm.store", &[call.operand(position), b.word(frame, word)])
            .build()
            .flag("volatile_");
    }
    frame
}

fn shorten(call: Op, kept: &[usize], frame: Value) {
    let rest: Vec<_> = kept.iter().map(|&position| call.operand(position)).chain([frame]).collect();
    let results: Vec<_> = call.results().iter().map(|result| result.ty()).collect();
    let short = Builder::before(call).llvm_call(&call.callee(), &rest, &results);
    call.attr("CConv").into_iter().for_each(|convention| short.set_attr("CConv", convention));
    call.replace_with(&short.results());
}

/// Takes each field from where it came, or every parameter would be read at the start, to make a
/// descriptor.
fn skip_descriptors(function: Op) {
    for op in function.find(&["llvm.extractvalue"]) {
        if let Some(field) = inserted_at(op.operand(0), &op.integers("position")) {
            op.replace_with(&[field]);
        }
    }
    let insertions = function.find(&["llvm.insertvalue"]).into_iter().rev();
    insertions.filter(|op| op.is_unused()).for_each(Op::erase);
}

fn inserted_at(mut whole: Value, position: &[i64]) -> Option<Value> {
    loop {
        let insertion = whole.defined_by("llvm.insertvalue")?;
        let own = insertion.integers("position");
        if own.starts_with(position) || position.starts_with(&own) {
            return (own == position).then(|| insertion.operand(1));
        }
        whole = insertion.operand(0);
    }
}
