//! Runs the [table of passes](passes) over a module.

mod custom;
mod passes;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};

use mlir_memref_format::error::{Location, Result, bail, error, list};
use mlir_memref_format::manifest::Manifest;
use mlir_memref_format::options::Pipeline;
use mlir_memref_format::target::Target;
use mlir_memref_ir::{Ir, Op};

use crate::analysis::interface::Interface;
use crate::backend::Lowered;
use crate::input::{advice, limits, source};
use crate::request::{Artifact, ForC, Form, Observer, Options, Request};
use crate::verify::Verified;
use crate::{backend, kernels, lower, upstream};
use passes::PASSES;

/// MLIR's parser and passes recurse. Only the pages that they touch cost memory.
const STACK_SIZE: usize = 512 << 20;
const PARSE: &str = "parse";

/// One row of the table.
struct Pass {
    /// What users see: in errors, and through an [`Observer`].
    stage: &'static str,
    name: &'static str,
    /// It runs if all of these hold.
    when: &'static [Condition],
    action: Action,
}

enum Action {
    /// Rewrites the module, and cannot fail.
    Edit(fn(Op)),
    /// The same, for these options and this target.
    Emit(fn(Op, &Options, &Target)),
    /// Needs more than the module, or can fail.
    Run(fn(&mut Unit) -> Result<()>),
    /// Upstream's passes, in the syntax of `mlir-opt`.
    Upstream(&'static str),
}

#[derive(Clone, Copy)]
enum Condition {
    /// The source has something to lower, or the pipeline is custom.
    Lowering,
    /// That, and the pipeline is fast or plain.
    BuiltIn,
    Fast,
    Plain,
    Custom,
    Checked,
    /// The source keeps the contract of loading by construction.
    Verified,
    /// Arithmetic need not be exact.
    Relaxed,
    Scheduled,
    Stoppable,
    Profiled,
    Debugged,
    /// The source has a sparse tensor.
    Sparse,
    /// The source has this dialect.
    Had(&'static str),
    /// The module has this dialect, or this operation, by now.
    Has(&'static str),
}

/// A module on its way through the passes.
struct Unit<'a> {
    request: &'a Request<'a>,
    observer: Observer<'a>,
    ir: Ir,
    interface: Interface,
    manifest: Manifest,
    plans: Vec<String>,
    verdict: Result<Verified>,
    source_names: HashMap<Location, &'static str>,
    /// For a profile, the kernel at each place.
    kernels: HashMap<Location, &'static str>,
    source_dialects: HashSet<&'static str>,
    is_sparse: bool,
    is_lowered: bool,
}

impl<'a> Unit<'a> {
    fn parse(request: &'a Request<'a>) -> Result<Self> {
        let ir = Ir::parse(&source::prepare(request.source, request.name)?, request.name)?;
        limits::check_source(&ir, !matches!(request.options.pipeline, Pipeline::Custom(_)))?;
        let (module, options) = (ir.module(), request.options);
        let threads = if options.pipeline == Pipeline::Fast { options.threads } else { 1 };
        Ok(Self {
            request,
            observer: Observer::default(),
            interface: Interface::default(),
            manifest: Manifest {
                is_stoppable: options.stoppable,
                has_lines: options.debug_folder.is_some(),
                ..request.target.manifest(threads)
            },
            kernels: HashMap::new(),
            plans: Vec::new(),
            verdict: Err(error!(Unverified, "the module has not been judged")),
            source_names: kernels::report::source_names(&ir),
            source_dialects: module.descendants().into_iter().map(Op::dialect).collect(),
            is_sparse: upstream::sparse::is_used(module),
            is_lowered: lower::first_leftover(module).is_none(),
            ir,
        })
    }

    fn module(&self) -> Op {
        self.ir.module()
    }

    fn options(&self) -> &'a Options {
        self.request.options
    }

    fn meets(&self, condition: Condition) -> bool {
        let options = self.options();
        match condition {
            Condition::Lowering => !self.is_lowered || self.meets(Condition::Custom),
            Condition::BuiltIn => !self.is_lowered && !self.meets(Condition::Custom),
            Condition::Fast => !self.is_lowered && options.pipeline == Pipeline::Fast,
            Condition::Plain => !self.is_lowered && options.pipeline == Pipeline::Plain,
            Condition::Custom => matches!(options.pipeline, Pipeline::Custom(_)),
            Condition::Checked => options.checks,
            Condition::Verified => self.verdict.is_ok(),
            Condition::Relaxed => !options.exact_arithmetic,
            Condition::Scheduled => options.schedule.is_some(),
            Condition::Stoppable => options.stoppable,
            Condition::Profiled => options.profile,
            Condition::Debugged => options.debug_folder.is_some(),
            Condition::Sparse => self.is_sparse,
            Condition::Had(dialect) => self.source_dialects.contains(dialect),
            Condition::Has(name) => {
                self.module().descendants().iter().any(|op| op.dialect() == name || op.is(name))
            }
        }
    }

    fn wants(&self, pass: &Pass) -> bool {
        pass.when.iter().all(|&condition| self.meets(condition))
    }

    fn run(&mut self, pass: &Pass) -> Result<()> {
        guarded(pass.stage, pass.name, || match pass.action {
            Action::Edit(edit) => {
                edit(self.module());
                Ok(())
            }
            Action::Emit(emit) => {
                emit(self.module(), self.options(), &self.request.target);
                Ok(())
            }
            Action::Run(run) => run(self),
            Action::Upstream(passes) => self.ir.run(passes),
        })
    }
}

/// Names the stage in an error, and makes an error of a panic.
fn guarded<T>(stage: &str, pass: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let outcome = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or_else(|| panic.downcast_ref().copied());
        Err(error!(
            Compile,
            "internal error in the pass `{pass}`: {}",
            text.unwrap_or("it panicked")
        ))
    });
    outcome.map_err(|error| error.context(format_args!("stage `{stage}` failed")))
}

/// Gives `work` a thread with a deep stack, on which no other module is open.
fn on_own_thread<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    std::thread::scope(|scope| {
        let thread =
            std::thread::Builder::new().name("mlir-memref compiler".into()).stack_size(STACK_SIZE);
        let running = thread.spawn_scoped(scope, work);
        let running = running
            .map_err(|cause| error!(Compile, "cannot start the compiler's thread: {cause}"))?;
        // Only the caller's own observer is left to panic.
        running.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Compiles a module.
pub fn compile(request: &Request, observer: Observer) -> Result<Artifact> {
    const STAGE: &str = "machine code";
    check_request(request.options, observer)?;
    on_own_thread(|| {
        let (options, mut levels) = (request.options, backend::levels::Levels::default());
        for target in &options.higher_levels {
            let request = Request { target: target.clone(), ..*request };
            let unit = run_passes(&request, observer)?;
            let lowered = Lowered { ir: unit.ir, target, options, verified: unit.verdict.ok() };
            observer.start_pass(STAGE, STAGE);
            guarded(STAGE, STAGE, || levels.add(lowered, unit.manifest))?;
        }
        let unit = run_passes(request, observer)?;
        observer.on_stage.into_iter().for_each(|hear| hear(STAGE));
        observer.start_pass(STAGE, STAGE);
        let verified = unit.verdict.as_ref().ok().copied();
        let lowered = Lowered { ir: unit.ir, target: &request.target, options, verified };
        let emit = || backend::emit_object(lowered, &unit.manifest, &mut levels, observer);
        let (object, for_c) = guarded(STAGE, STAGE, emit)?;
        Ok(Artifact {
            object,
            for_c,
            manifest: unit.manifest,
            higher_levels: levels.manifests,
            platform: request.target.platform,
            plans: unit.plans,
            unverified: unit.verdict.err(),
        })
    })
    .map_err(|error| advice::advise(error, request.source, request.name))
}

fn check_request(options: &Options, observer: Observer) -> Result<()> {
    if options.c_prefix.is_some() && (options.stoppable || options.profile) {
        bail!(
            Compile,
            "code with a C interface cannot be stopped or profiled: ask for one or the other"
        );
    }
    let names = || pass_names().chain([Observer::LLVM_IR, Observer::ASSEMBLY, Observer::ALL]);
    let custom = if let Pipeline::Custom(passes) = &options.pipeline { passes } else { "" };
    let is_known = |wanted: &str| {
        names().any(|name| name == wanted) || Observer::names_in(custom).any(|name| name == wanted)
    };
    match observer.ir_after.iter().find(|wanted| !is_known(wanted)) {
        Some(wanted) => {
            bail!(Compile, "there is no pass `{wanted}`: choose from {}", list(names()))
        }
        None => Ok(()),
    }
}

/// Makes a file that exports only what the header declares.
pub fn render(code: &ForC, form: Form) -> Result<Vec<u8>> {
    on_own_thread(|| backend::files::render(code, form))
}

fn run_passes<'a>(request: &'a Request, observer: Observer<'a>) -> Result<Unit<'a>> {
    let start = |stage| observer.on_stage.into_iter().for_each(|hear| hear(stage));
    let end = |stage, unit: &Unit| {
        let on_ir = observer.on_ir.filter(|_| observer.ir_after.is_empty());
        on_ir.into_iter().for_each(|hear| hear(stage, &unit.module().print()))
    };
    let mut stage = PARSE;
    start(stage);
    observer.start_pass(stage, stage);
    let mut unit = Unit { observer, ..guarded(stage, stage, || Unit::parse(request))? };
    for pass in PASSES {
        if !unit.wants(pass) {
            continue;
        }
        if pass.stage != stage {
            end(std::mem::replace(&mut stage, pass.stage), &unit);
            start(stage);
        }
        observer.start_pass(stage, pass.name);
        if let Err(error) = unit.run(pass) {
            let is_users = !unit.meets(Condition::BuiltIn) || [PARSE, "schedule"].contains(&stage);
            drop(unit);
            return Err(match is_users {
                true => error,
                false => advice::in_terms_of_source(error, request.source, request.name, stage),
            });
        }
        observer.show(pass.name, || Ok(unit.module().print()))?;
    }
    end(stage, &unit);
    Ok(unit)
}

/// How much of the table [`ir_after`] runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// The passes that [`compile`] would run, up to and including the one named.
    Through,
    /// Only the one named.
    Alone,
}

/// The name of every pass, in order.
pub fn pass_names() -> impl Iterator<Item = &'static str> {
    PASSES.iter().map(|pass| pass.name)
}

/// The module as text after a pass, which must be one that the request calls for. The module is
/// verified after each pass.
pub fn ir_after(request: &Request, name: &str, extent: Extent) -> Result<String> {
    let Some(last) = pass_names().position(|own| own == name) else {
        bail!(Compile, "there is no pass `{name}`");
    };
    on_own_thread(|| {
        let mut unit = guarded(PARSE, PARSE, || Unit::parse(request))?;
        for pass in &PASSES[if extent == Extent::Alone { last } else { 0 }..=last] {
            if unit.wants(pass) {
                unit.run(pass)?;
                unit.ir
                    .settle()
                    .map_err(|error| error.context(format_args!("after `{}`", pass.name)))?;
            } else if pass.name == name {
                bail!(Compile, "the pass `{name}` does not run on this module with these options");
            }
        }
        Ok(unit.module().print())
    })
}
