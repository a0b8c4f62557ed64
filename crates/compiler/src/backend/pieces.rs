//! Cuts long blocks and deep nests into functions that LLVM must not inline.
//!
//! Many of LLVM's passes need quadratic time for one long function. Lengths are rough counts of the
//! instructions that an operation becomes, with what LLVM is likely to inline.

use std::collections::{HashMap, HashSet};

use mlir_memref_ir::{Block, Op, Value};

use super::extractor::{Extractor, is_constant};
use crate::analysis::calls::CallGraph;
use crate::analysis::effects::repeats;
use crate::marks::{CHECK, DISJOINT, OUT_OF_LINE};

/// A block no longer than this is left whole.
const LONGEST_BLOCK: usize = 3000;
/// The same for the body of an innermost loop, which a call would stop from being vectorised.
const LONGEST_INNER_BODY: usize = 10_000;
const PIECE: usize = 800;
/// A piece ends early once it needs this many words from outside.
const MOST_INPUT_WORDS: usize = 200;
/// Anything shorter would be no longer than its call.
const SHORTEST_PIECE: usize = 100;
/// LLVM inlines a function of any length at its only call, but elsewhere only about this much.
const LONGEST_COPIED: usize = 100;
/// A nest that is twice as deep as this is cut into functions of this many levels.
const PIECE_LEVELS: usize = 6;

pub(crate) fn cut_long_blocks(module: Op) {
    let mut cutter = Cutter { extractor: Extractor::new(module), inlined: HashMap::new() };
    for function in module.find(&["func.func"]) {
        cutter.flatten(function, 0);
    }
    let graph = CallGraph::of(module);
    for &function in &graph.functions {
        // These are kernels, which are worth optimising whole.
        let length = cutter.shorten_within(function, !function.has(DISJOINT));
        let inlined = match graph.calls_of(function) {
            _ if function.has(OUT_OF_LINE) => 0,
            [_] => length,
            _ => length.min(LONGEST_COPIED),
        };
        cutter.inlined.insert(function.symbol(), inlined);
    }
}

struct Cutter {
    extractor: Extractor,
    /// What inlining adds to a call of each function.
    inlined: HashMap<String, usize>,
}

impl Cutter {
    /// Cuts deep nests. `op` is inside `depth` loops. Returns how many levels are left in it.
    fn flatten(&mut self, op: Op, depth: usize) -> usize {
        if !can_hold_calls(op) {
            return 0;
        }
        let own = usize::from(repeats(op));
        let inner = op.blocks().into_iter().flat_map(Block::ops);
        let levels = own + inner.map(|inner| self.flatten(inner, depth + own)).max().unwrap_or(0);
        if own == 0 || levels < PIECE_LEVELS || depth < PIECE_LEVELS || uses_stack(op) {
            return levels;
        }
        self.extractor.extract(&[op]);
        self.extractor.finish_block();
        0
    }

    /// Returns the length that is left in the regions of `op`.
    fn shorten_within(&mut self, op: Op, may_cut: bool) -> usize {
        let may_cut = may_cut && can_hold_calls(op);
        op.blocks().into_iter().map(|block| self.shorten(block, may_cut)).sum()
    }

    fn shorten(&mut self, block: Block, may_cut: bool) -> usize {
        let measure = |op| (op, self.shorten_within(op, may_cut) + self.own_length(op));
        let mut steps: Vec<_> = block.ops().into_iter().map(measure).collect();
        let mut total = steps.iter().map(|&(_, length)| length).sum();
        if !may_cut || total <= LONGEST_BLOCK || (total <= LONGEST_INNER_BODY && is_inner(block)) {
            return total;
        }
        steps.pop();
        let mut piece = Piece::default();
        for (op, length) in steps.into_iter().chain([(block.terminator(), 0)]) {
            let must_stay = op == block.terminator() || uses_stack(op);
            // These need nothing from the piece, and its call will come after them.
            if is_constant(op)
                || is_size_of_argument(op)
                || (op.is("memref.alloca") && op.operands().is_empty())
            {
                continue;
            }
            let is_wide = piece.input_words > MOST_INPUT_WORDS && piece.length >= SHORTEST_PIECE;
            if must_stay || is_wide || piece.length + length > PIECE {
                let Piece { ops, length, .. } = std::mem::take(&mut piece);
                if length >= SHORTEST_PIECE {
                    let call = self.extractor.extract(&ops);
                    total = total - length + self.own_length(call);
                }
            }
            if !must_stay {
                piece.push(op, length);
            }
        }
        self.extractor.finish_block();
        total
    }

    fn own_length(&self, op: Op) -> usize {
        let words = || op.operands().into_iter().chain(op.results()).map(word_count).sum::<usize>();
        match op.name() {
            _ if is_constant(op) => 0,
            "func.call" if op.callee() == CHECK => 10,
            "func.call" => 10 + words() + self.inlined.get(&op.callee()).unwrap_or(&0),
            "memref.alloc" | "memref.dealloc" | "memref.copy" => 10 + words(),
            "memref.load" | "memref.store" | "memref.subview" => op.operands().len(),
            _ if repeats(op) => 40 + words(),
            _ if !op.regions().is_empty() => 10 + words(),
            _ => op.results().into_iter().map(word_count).sum::<usize>().max(1),
        }
    }
}

#[derive(Default)]
struct Piece {
    ops: Vec<Op>,
    length: usize,
    /// What the operations use or give.
    values: HashSet<Value>,
    input_words: usize,
}

impl Piece {
    fn push(&mut self, op: Op, length: usize) {
        let inputs = op.captures().into_iter().filter(|&value| self.values.insert(value));
        let passed = inputs.filter(|value| !value.definition().is_some_and(is_constant));
        self.input_words += passed.map(word_count).sum::<usize>();
        self.values.extend(op.results());
        self.ops.push(op);
        self.length += length;
    }
}

/// This is one word, where a piece would be given the whole memref.
fn is_size_of_argument(op: Op) -> bool {
    op.is("memref.dim") && op.operand(0).definition().is_none() && op.operand(1).integer().is_some()
}

/// The regions of other operations give their contents a meaning that a call would lose.
fn can_hold_calls(op: Op) -> bool {
    op.is("func.func") || op.dialect() == "scf"
}

fn is_inner(block: Block) -> bool {
    let parent = block.parent();
    parent.ancestors().any(repeats) && !parent.descendants().into_iter().any(repeats)
}

/// What a piece put on the stack would go when it returned. That includes unranked descriptors.
fn uses_stack(op: Op) -> bool {
    op.with_descendants().any(|op| {
        matches!(
            op.name(),
            "memref.alloca" | "llvm.alloca" | "llvm.intr.stacksave" | "llvm.intr.stackrestore"
        ) || op.results().iter().any(|result| result.ty().is_unranked())
    })
}

fn word_count(value: Value) -> usize {
    let ty = value.ty();
    if ty.is_memref() && !ty.is_unranked() { 3 + 2 * ty.rank() } else { 1 }
}
