//! Who calls whom.

use std::collections::{HashMap, HashSet};

use mlir_memref_ir::{Block, Op};

pub(crate) struct CallGraph {
    /// Every `func.func`, with callees before their callers except round a cycle.
    pub functions: Vec<Op>,
    positions: HashMap<String, usize>,
    calls: HashMap<String, Vec<Op>>,
    /// The symbols that something other than a `func.call` names.
    mentioned: HashSet<String>,
}

impl CallGraph {
    pub fn of(module: Op) -> Self {
        let (mut calls, mut mentioned) = (HashMap::<_, Vec<_>>::new(), HashSet::new());
        let mut callees = HashMap::<_, Vec<_>>::new();
        let tops = module.body().ops();
        for &top in &tops {
            for op in top.with_descendants() {
                if op.is("func.call") {
                    callees.entry(top).or_default().push(op.callee());
                    calls.entry(op.callee()).or_default().push(op);
                } else if may_name_functions(op) {
                    let values = op
                        .attrs()
                        .into_iter()
                        .flat_map(|(_, value)| [vec![value], value.elements()].concat());
                    mentioned.extend(values.filter_map(|value| value.symbol_path()?.pop()));
                }
            }
        }

        let all: Vec<_> = tops.into_iter().filter(|op| op.is("func.func")).collect();
        let mut unseen: HashMap<_, _> =
            all.iter().map(|&function| (function.symbol(), function)).collect();
        let mut functions = Vec::new();
        for root in all {
            let mut path = Vec::from_iter(unseen.remove(&root.symbol()));
            while let Some(&caller) = path.last() {
                match callees.get_mut(&caller).and_then(Vec::pop) {
                    Some(callee) => path.extend(unseen.remove(&callee)),
                    None => functions.extend(path.pop()),
                }
            }
        }
        let positions = functions
            .iter()
            .enumerate()
            .map(|(position, function)| (function.symbol(), position))
            .collect();
        Self { functions, positions, calls, mentioned }
    }

    /// A function's place in [`functions`](Self::functions).
    pub fn position(&self, name: &str) -> Option<usize> {
        self.positions.get(name).copied()
    }

    pub fn callee(&self, call: Op) -> Option<Op> {
        Some(self.functions[self.position(&call.callee()).filter(|_| call.is("func.call"))?])
    }

    /// Each `func.call` of a function.
    pub fn calls_of(&self, function: Op) -> &[Op] {
        self.calls.get(&function.symbol()).map_or(&[], Vec::as_slice)
    }

    /// These operations and each one round them, through calls too.
    pub fn all_round(&self, mut pending: Vec<Op>) -> HashSet<Op> {
        let mut found = HashSet::new();
        while let Some(op) = pending.pop() {
            if found.insert(op) {
                pending.extend(op.parent());
                pending.extend(op.is("func.func").then(|| self.calls_of(op)).into_iter().flatten());
            }
        }
        found
    }

    /// Whether it may be called other than by a `func.call` or from Rust.
    pub fn is_mentioned(&self, function: Op) -> bool {
        self.mentioned.contains(&function.symbol())
    }

    /// Whether only Rust calls it.
    pub fn is_root(&self, function: Op) -> bool {
        function.is_public() && self.calls_of(function).is_empty() && !self.is_mentioned(function)
    }

    /// Whether [`calls_of`](Self::calls_of) has all of its callers.
    pub fn is_internal(&self, function: Op) -> bool {
        !function.is_public() && !function.is_declaration() && !self.is_mentioned(function)
    }
}

fn may_name_functions(op: Op) -> bool {
    !matches!(op.dialect(), "arith" | "math" | "linalg" | "tensor" | "memref" | "scf" | "vector")
}

/// The function that an operation is in.
pub(crate) fn enclosing_function(op: Op) -> Option<Op> {
    op.ancestors().find(|outer| outer.is("func.func") || outer.is("llvm.func"))
}

/// The `func.return` operations of a function.
pub(crate) fn returns(function: Op) -> impl Iterator<Item = Op> {
    function.blocks().into_iter().map(Block::terminator).filter(|end| end.is("func.return"))
}
