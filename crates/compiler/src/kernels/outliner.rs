//! Moves loop nests into functions of their own.
//!
//! That lets LLVM know which buffers are disjoint, lets threads share a nest, compiles identical
//! nests once, and keeps LLVM's time linear in their number.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use mlir_memref_ir::{Attr, Block, Builder, Loc, Op, Ty, Value};

use crate::lower::outline::{Outlined, outline};
use crate::marks::{DISJOINT, MESSAGE, OUT_OF_LINE, OVERWRITTEN, PARALLEL, PLAN};

/// LLVM may inline the nests of a module that has only this many, which suits tiny ones.
const MOST_INLINED: usize = 4;
/// The iterations assumed for a loop whose length depends on the data.
const GUESSED_ITERATIONS: i64 = 16;

/// What kernels take from the LLVM dialect.
const ADDRESSING: [&str; 6] = [
    "llvm.bitcast",
    "llvm.getelementptr",
    "llvm.inttoptr",
    "llvm.load",
    "llvm.mlir.constant",
    "llvm.store",
];

pub(super) struct Outliner {
    module: Op,
    pub threads: usize,
    /// Each function's name, by its contents.
    names: HashMap<Vec<Token>, String>,
    calls: usize,
    adopted: usize,
}

/// What is known about a nest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Freedom {
    None,
    /// No memref that it writes overlaps another.
    Disjoint,
    /// That, and it is an `scf.for` with step 1 whose iterations write to different elements.
    Parallel,
}

impl Outliner {
    pub fn new(module: Op, threads: usize) -> Self {
        Self { module, threads, names: HashMap::new(), calls: 0, adopted: 0 }
    }

    /// Replaces `nest`, which has no results, with a call.
    pub fn outline(&mut self, nest: Op, freedom: Freedom) {
        let is_parallel = freedom == Freedom::Parallel && self.threads > 1;
        let work = is_parallel.then(|| work(Builder::before(nest), nest, nest));
        self.replace(nest, freedom != Freedom::None, work);
    }

    /// The same for a nest that is disjoint, and parallel if its scalar operations are given.
    pub fn outline_disjoint(&mut self, nest: Op, work: Option<Value>) {
        self.replace(nest, true, work.filter(|_| self.threads > 1));
    }

    fn replace(&mut self, nest: Op, is_disjoint: bool, work: Option<Value>) {
        let (b, is_parallel) = (Builder::before(nest), work.is_some());
        let range = work.map_or_else(Vec::new, |work| vec![b.index(0), iterations(b, nest), work]);
        let leading = vec![b.context.index(); range.len()];
        let Outlined { function, captures, last: copy } =
            outline(self.module, "nest", &leading, &[nest]);
        if is_parallel {
            let (inner, start) = (Builder::before(copy), copy.operand(0));
            (0..2).for_each(|end| {
                copy.set_operand(end, inner.add(start, function.body().argument(end)))
            });
        }
        if is_disjoint {
            function.flag(DISJOINT);
        }
        self.calls += 1;
        if nest.has(OUT_OF_LINE) || self.calls > MOST_INLINED {
            function.flag(OUT_OF_LINE);
        }
        let name = self.name(function, format!("mlir_memref.nest.{}", self.calls));
        let call = b.call(&name, &[range, captures].concat());
        if is_parallel {
            call.flag(PARALLEL);
        }
        nest.erase();
    }

    /// The name by which to call a function that a kernel has generated.
    pub fn adopt(&mut self, function: Op) -> String {
        self.adopted += 1;
        let name = format!("mlir_memref.{}.{}", function.symbol(), self.adopted);
        self.name(function, name)
    }

    /// Names a new function, or erases it in favour of an identical one.
    fn name(&mut self, function: Op, name: String) -> String {
        match self.names.entry(tokens(function)) {
            Entry::Occupied(known) => {
                function.erase();
                known.get().clone()
            }
            Entry::Vacant(new) => {
                let name = new.insert(name);
                function.set_attr("sym_name", function.context().string(name));
                name.clone()
            }
        }
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Token {
    Name(&'static str),
    Attribute(String, Attr),
    Location(Loc),
    Type(Ty),
    /// A value, counted in order of first mention.
    Value(usize),
    Count(usize),
    /// An operation that equals no other.
    Itself(Op),
}

/// All that decides what a function does.
fn tokens(function: Op) -> Vec<Token> {
    let (mut tokens, mut numbers) = (Vec::new(), HashMap::new());
    for op in function.with_descendants() {
        tokens.push(Token::Name(op.name()));
        tokens.extend(
            op.attrs()
                .into_iter()
                .filter(|(name, _)| name != PLAN)
                .map(|(name, value)| Token::Attribute(name, value)),
        );
        // A check reports its location, and an allocation's may be marked.
        tokens.extend(op.has(MESSAGE).then(|| Token::Location(op.location())));
        tokens.push(Token::Count(
            (op.is("memref.alloc") && op.location().has_mark(OVERWRITTEN)).into(),
        ));
        // Jumps and LLVM's flags on arithmetic are not attributes.
        let is_opaque = !op.successors().is_empty()
            || (op.dialect() == "llvm" && !ADDRESSING.contains(&op.name()));
        tokens.extend(is_opaque.then_some(Token::Itself(op)));
        tokens.extend(op.regions().iter().map(|region| Token::Count(region.blocks().len())));
        tokens.extend(op.blocks().iter().map(|block| Token::Count(block.ops().len())));
        for values in [op.operands(), op.results()]
            .into_iter()
            .chain(op.blocks().into_iter().map(Block::arguments))
        {
            tokens.push(Token::Count(values.len()));
            for value in values {
                let next = numbers.len();
                tokens.extend([
                    Token::Value(*numbers.entry(value).or_insert(next)),
                    Token::Type(value.ty()),
                ]);
            }
        }
    }
    tokens
}

/// How often a loop with step 1 runs, if that is positive. Its bounds may be too far apart to subtract.
fn iterations(b: Builder, repeat: Op) -> Value {
    let (start, end) = (repeat.operand(0), repeat.operand(1));
    match start.integer() {
        Some(0) => end,
        _ => b.apply("arith.minui", &[b.sub(b.max(start, end), start), b.index(i64::MAX)]),
    }
}

/// Roughly how many scalar operations `op` runs, computed at `b`, before `nest`.
fn work(b: Builder, op: Op, nest: Op) -> Value {
    let (nested, simple): (Vec<_>, Vec<_>) = op
        .blocks()
        .into_iter()
        .flat_map(|block| block.ops())
        .partition(|inner| !inner.regions().is_empty());
    let once = nested
        .into_iter()
        .fold(b.index(simple.len() as i64), |total, inner| b.add(total, work(b, inner, nest)));
    let outside = |value: Value| match value.integer() {
        Some(known) => Some(b.index(known)),
        None => (!value.is_inside(nest) && value.ty().is_index()).then_some(value),
    };
    let iterations = match op.name() {
        "scf.for" => outside(op.operand(0))
            .zip(outside(op.operand(1)))
            .map(|(start, end)| b.max(b.sub(end, start), b.index(0))),
        "scf.while" => None,
        _ => return once,
    };
    b.mul(once, iterations.unwrap_or_else(|| b.index(GUESSED_ITERATIONS)))
}
