//! Finds the memref arguments that a function may write. When unsure, it says that it does.

use std::collections::{HashMap, HashSet};

use mlir_memref_ir::{Op, Value};

/// These give a view of their first operand.
pub(crate) const VIEWS: [&str; 10] = [
    "memref.assume_alignment",
    "memref.cast",
    "memref.collapse_shape",
    "memref.expand_shape",
    "memref.extract_strided_metadata",
    "memref.reinterpret_cast",
    "memref.reshape",
    "memref.subview",
    "memref.transpose",
    "memref.view",
];

/// These only read their memref operands.
const READS: [&str; 12] = [
    "affine.load",
    "affine.prefetch",
    "affine.vector_load",
    "memref.dim",
    "memref.load",
    "memref.prefetch",
    "memref.rank",
    "vector.expandload",
    "vector.gather",
    "vector.load",
    "vector.maskedload",
    "vector.transfer_read",
];

pub(crate) struct WrittenArguments {
    functions: HashMap<String, Op>,
    calls: HashMap<String, Vec<Op>>,
}

impl WrittenArguments {
    pub fn of(module: Op) -> Self {
        let mut calls = HashMap::<_, Vec<_>>::new();
        module
            .find(&["func.call"])
            .into_iter()
            .for_each(|call| calls.entry(call.callee()).or_default().push(call));
        Self {
            functions: module
                .find(&["func.func"])
                .into_iter()
                .map(|function| (function.symbol(), function))
                .collect(),
            calls,
        }
    }

    pub fn contains(&self, function: Op, argument: usize) -> bool {
        let Some(mut pending) = self.entering(function, argument) else { return true };
        let mut seen = HashSet::new();
        while let Some(value) = pending.pop() {
            if !value.ty().is_memref() || !seen.insert(value) {
                continue;
            }
            for (user, position) in value.uses() {
                match self.aliases_if_only_read(user, position) {
                    Some(aliases) => pending.extend(aliases),
                    None => return true,
                }
            }
        }
        false
    }

    /// The values to follow for an argument, unless it goes to outside code that may write it.
    fn entering(&self, function: Op, argument: usize) -> Option<Vec<Value>> {
        if !function.is_declaration() {
            return Some(vec![function.body().arguments()[argument]]);
        }
        let is_only_read =
            function.symbol().trim_start_matches("_mlir_ciface_").starts_with("printMemref")
                || function.argument_attr(argument, "llvm.readonly").is_some()
                || function
                    .argument_attr(argument, "bufferization.access")
                    .is_some_and(|access| access.text() == "read");
        is_only_read.then(|| self.results_of_calls(function).flatten().collect())
    }

    fn results_of_calls(&self, function: Op) -> impl Iterator<Item = Vec<Value>> {
        self.calls.get(&function.symbol()).into_iter().flatten().map(|call| call.results())
    }

    /// The new names that `user` gives to its operand, if it does not write to it.
    fn aliases_if_only_read(&self, user: Op, position: usize) -> Option<Vec<Value>> {
        let is_read = match user.name() {
            name if VIEWS.contains(&name) => return Some(user.results()),
            "func.call" => return self.entering(*self.functions.get(&user.callee())?, position),
            "func.return" => {
                return Some(
                    self.results_of_calls(user.parent()?)
                        .map(|results| results[position])
                        .collect(),
                )
                .filter(|_| !self.is_called_indirectly(user));
            }
            "memref.copy" | "linalg.transpose" | "linalg.broadcast" | "linalg.softmax" => {
                position == 0
            }
            "bufferization.clone" => true,
            "bufferization.to_tensor" => user.attr("writable").is_none(),
            "linalg.map" => position + 1 < user.operands().len(),
            "linalg.reduce" => position < user.operands().len() / 2,
            _ if user.dialect() == "linalg" => {
                user.operand_groups().first().is_some_and(|inputs| position < inputs.len())
            }
            name => READS.contains(&name),
        };
        is_read.then(Vec::new)
    }

    /// A `func.call_indirect` could receive what this returns, and we do not follow those.
    fn is_called_indirectly(&self, returning: Op) -> bool {
        returning
            .ancestors()
            .last()
            .is_some_and(|module| !module.find(&["func.constant"]).is_empty())
    }
}
