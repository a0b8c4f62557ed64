//! Tells the runtime when the code of each of the source's operations starts and ends.

use std::collections::{HashMap, HashSet};

use mlir_memref_format::error::Location;
use mlir_memref_format::manifest::Site;
use mlir_memref_ir::{Block, Builder, Ir, Op};

use super::Names;
use crate::analysis::effects::repeats;
use crate::analysis::interface::Interface;
use crate::analysis::plan::Plan;
use crate::marks::{BLOCKS, ENTER, LEAVE, PREFIX};

const LOOPS: &str = "loops";
/// How the names of the functions that we and the sparsifier generate start.
const GENERATED: [&str; 3] = [PREFIX, "_sparse_", "_insert_"];

/// The kernel at each place, which cannot be told once it has been emitted.
pub(crate) fn kernels(ir: &Ir) -> Names {
    let plans = ir.module().walk().filter_map(|op| ir.source_location(op).zip(Plan::of(op)));
    plans.map(|(place, plan)| (place, plan.kernel())).filter(|own| own.1 != LOOPS).collect()
}

/// Returns the sites, which start with one for each public function.
pub(crate) fn insert(ir: &Ir, interface: &Interface, names: &Names, kernels: &Names) -> Vec<Site> {
    let module = ir.module();
    let all = module.find(&["func.func", "llvm.func"]);
    let by_name: HashMap<_, _> = all.iter().map(|&own| (own.symbol(), own)).collect();
    let sites = interface.exports.iter().map(|export| Site {
        location: by_name.get(&export.symbol).and_then(|&own| ir.source_location(own)),
        operation: "func.func".into(),
        kernel: "the rest".into(),
    });
    let is_generated = |own: &Op| GENERATED.iter().any(|start| own.symbol().starts_with(start));
    // Calls of the source's functions, and of the runtime, are no operations of their own.
    let passed_over = all.iter().filter(|own| is_generated(own) == own.is_declaration());
    let mut profiler = Profiler {
        ir,
        names,
        kernels,
        passed_over: passed_over.map(|own| own.symbol()).collect(),
        sites: sites.collect(),
        numbers: HashMap::new(),
    };
    // A chain that threads share has been moved into a function of its own.
    let has_chain = |own: &Op| own.find(&["scf.for"]).into_iter().any(|op| profiler.is_chain(op));
    let is_timed = |own: &&Op| own.is("func.func") && (!is_generated(own) || has_chain(own));
    let timed: Vec<_> = all.iter().filter(is_timed).collect();
    profiler
        .passed_over
        .extend(timed.iter().filter(|own| is_generated(own)).map(|own| own.symbol()));
    for function in timed {
        function.blocks().into_iter().for_each(|block| profiler.instrument(block));
    }
    if !profiler.numbers.is_empty() {
        let top = Builder::at_start(module.body());
        top.declare(ENTER, &[top.context.index()]);
        top.declare(LEAVE, &[]);
    }
    profiler.sites
}

struct Profiler<'a> {
    ir: &'a Ir,
    names: &'a Names,
    kernels: &'a Names,
    passed_over: HashSet<String>,
    sites: Vec<Site>,
    numbers: HashMap<Site, usize>,
}

impl Profiler<'_> {
    fn is_work(&self, op: Op) -> bool {
        match op.name() {
            "func.call" => !self.passed_over.contains(&op.callee()),
            "memref.copy" => true,
            _ => {
                repeats(op)
                    || op.blocks().into_iter().flat_map(Block::ops).any(|op| self.is_work(op))
            }
        }
    }

    fn instrument(&mut self, block: Block) {
        let work = block.ops().into_iter().filter(|&op| self.is_work(op));
        let (chains, work): (Vec<_>, Vec<_>) = work.partition(|&op| self.is_chain(op));
        chains.into_iter().for_each(|chain| self.instrument(chain.body()));
        let work: Vec<_> = work.into_iter().map(|op| (op, self.ir.source_location(op))).collect();
        // One operation may have become several, such as a fill, a packing and a product.
        for run in work.chunk_by(|a, b| a.1.is_some() && a.1 == b.1) {
            let (first, place) = &run[0];
            for &(op, _) in run {
                if self.holds_other_operations(op, place.as_ref()) {
                    op.blocks().into_iter().for_each(|inner| self.instrument(inner));
                }
            }
            let main = run.iter().map(|own| own.0).rfind(|op| !op.is("memref.copy"));
            let (b, number) =
                (Builder::before(*first), self.number(main.unwrap_or(*first), place.as_ref()));
            b.call(ENTER, &[b.index(number as i64)]);
            Builder::after(run[run.len() - 1].0).call(LEAVE, &[]);
        }
    }

    /// A loop that takes several operations through blocks of rows is none of them.
    fn is_chain(&self, op: Op) -> bool {
        op.has(BLOCKS) && self.holds_other_operations(op, self.ir.source_location(op).as_ref())
    }

    /// A nest of scalar loops is timed whole, since reading the clock would cost more than its body.
    fn holds_other_operations(&self, op: Op, own: Option<&Location>) -> bool {
        let is_other = |inner: Op| {
            let place = self.ir.source_location(inner);
            place.is_some_and(|place| Some(&place) != own && self.names.contains_key(&place))
                && self.is_work(inner)
        };
        op.dialect() == "scf" && op.descendants().into_iter().any(is_other)
    }

    fn number(&mut self, op: Op, place: Option<&Location>) -> usize {
        let (operation, kernel) = match op.name() {
            "func.call" if op.callee().starts_with(PREFIX) => ("scf.for", LOOPS),
            "func.call" => ("func.call", "call"),
            "memref.copy" => ("memref.copy", "copy"),
            name => (name, LOOPS),
        };
        let known = |names: &Names| names.get(place?).copied();
        let site = Site {
            location: place.cloned(),
            operation: known(self.names).unwrap_or(operation).into(),
            kernel: known(self.kernels).unwrap_or(kernel).into(),
        };
        *self.numbers.entry(site).or_insert_with_key(|site| {
            self.sites.push(site.clone());
            self.sites.len() - 1
        })
    }
}
