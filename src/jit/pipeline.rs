//! The stages that take a module from its source to an object file.
#![forbid(unsafe_code)]

use std::collections::HashSet;

use super::backend::{self, Target};
use super::interface::Interface;
use super::ir::{Ir, Op};
use super::{Compiled, Compiler, Pipeline, checks, entry, limits, lower, source, tune};
use crate::error::Result;

/// Upstream's `tosa-to-linalg-pipeline` validates against profiles, which real modules fail.
const TOSA_TO_LINALG: &str = "
    tosa-to-mlprogram,
    func.func(tosa-optional-decompositions, canonicalize, tosa-infer-shapes, tosa-make-broadcastable, tosa-to-linalg-named),
    func.func(tosa-to-scf, tosa-make-broadcastable, tosa-to-linalg, tosa-to-arith{include-apply-rescale=true}, tosa-to-tensor),
    cse";

const SHAPE_TO_ARITH: &str =
    "shape-to-shape-lowering, convert-shape-to-std, convert-shape-constraints";

const BUFFERIZE: &str = "
    empty-tensor-to-alloc-tensor,
    one-shot-bufferize{bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map allow-return-allocs-from-loops}";

const CLEAN_BUFFERS: &str = "convert-bufferization-to-memref, canonicalize, cse";

const VECTORS_TO_LOOPS: &str =
    "func.func(lower-vector-mask, lower-vector-multi-reduction, convert-vector-to-scf)";

/// Functions are converted before `vector.print`, which would declare its helpers a second time.
const TO_LLVM: &str = "
    convert-linalg-to-loops, scf-forall-to-for, memref-expand, expand-strided-metadata, affine-expand-index-ops, lower-affine,
    convert-complex-to-standard, convert-math-to-funcs{min-width-of-fpowi-exponent=33},
    convert-scf-to-cf, cse, convert-math-to-llvm, convert-math-to-libm,
    convert-func-to-llvm, convert-vector-to-llvm{vector-contract-lowering=outerproduct},
    convert-to-llvm, reconcile-unrealized-casts";

/// What our own additions may have left, after a pipeline that did not expect them.
const FINISH_CUSTOM: &str = "convert-arith-to-llvm, reconcile-unrealized-casts";

pub(super) fn compile(options: &Compiler, source: &[u8], name: &str) -> Result<Compiled> {
    let target = Target::new(&options.cpu)?;
    let mut stages = Stages::parse(options, source, name)?;
    let mut interface = Interface::read(&stages.ir, &options.signatures)?;

    if stages.uses("tosa") && !matches!(options.pipeline, Pipeline::Custom(_)) {
        stages.run("tosa", |ir| {
            ir.run("func.func(tosa-infer-shapes)")?;
            limits::check_tosa_ranks(ir)?;
            ir.run(TOSA_TO_LINALG)?;
            lower::drop_needless_broadcasts(ir.module());
            ir.run("cse")
        })?;
    }
    match &options.pipeline {
        Pipeline::Custom(passes) => stages.lower_with(passes, &mut interface)?,
        _ if lower::first_leftover(stages.ir.module()).is_none() => {}
        _ => stages.lower(&mut interface, &target)?,
    }

    let threads = if options.pipeline == Pipeline::Fast { options.threads } else { 1 };
    let manifest = stages.run("entries", |ir| {
        lower::refuse_leftovers(ir)?;
        entry::generate(ir, interface, target.manifest(threads))
    })?;
    let object = announce(options, "machine code", || {
        backend::emit_object(stages.ir, &target, options.opt_level)
    })?;
    Ok(Compiled { manifest: manifest.into(), object: object.into() })
}

fn announce<T>(options: &Compiler, stage: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    if let Some(observer) = &options.on_stage {
        observer(stage);
    }
    work().map_err(|error| error.context(format_args!("stage `{stage}` failed")))
}

struct Stages<'a> {
    options: &'a Compiler,
    ir: Ir,
}

impl<'a> Stages<'a> {
    fn parse(options: &'a Compiler, source: &[u8], name: &str) -> Result<Self> {
        let ir = announce(options, "parse", || {
            let ir = Ir::parse(&source::prepare(source, name)?, name)?;
            limits::check_source(&ir).map(|()| ir)
        })?;
        let stages = Self { options, ir };
        stages.show("parse");
        Ok(stages)
    }

    fn show(&self, stage: &str) {
        if let Some(observer) = &self.options.on_ir {
            observer(stage, &self.ir.module().print());
        }
    }

    fn run<T>(&mut self, stage: &str, work: impl FnOnce(&mut Ir) -> Result<T>) -> Result<T> {
        let result = announce(self.options, stage, || work(&mut self.ir))?;
        self.show(stage);
        Ok(result)
    }

    fn uses(&self, dialect: &str) -> bool {
        self.ir
            .module()
            .descendants()
            .iter()
            .map(Op::dialect)
            .collect::<HashSet<_>>()
            .contains(dialect)
    }

    /// Protects the arguments, adds the checks, and applies the user's schedule.
    fn prepare(&mut self, interface: &mut Interface) -> Result<()> {
        let options = self.options;
        self.run("checks", |ir| {
            lower::protect_arguments(ir.module());
            if options.checks {
                checks::sizes_and_indices(ir.module());
            }
            ir.verify()
        })?;
        if let Some(schedule) = &options.schedule {
            self.run("schedule", |ir| {
                ir.apply_schedule(source::prepare(schedule.as_bytes(), "schedule")?.as_ref())
                    .and_then(|()| ir.verify())
            })?;
        }
        interface.avoid_reserved_names(&self.ir);
        Ok(())
    }

    fn lower_with(&mut self, passes: &str, interface: &mut Interface) -> Result<()> {
        self.prepare(interface)?;
        let has_checks = self.options.checks;
        self.run("custom pipeline", |ir| {
            if has_checks {
                checks::scalar_operations(ir.module());
                checks::allocations(ir.module());
            }
            lower::assertions_to_checks(ir.module());
            ir.run(passes)?;
            ir.run(FINISH_CUSTOM)
        })
    }

    fn lower(&mut self, interface: &mut Interface, target: &Target) -> Result<()> {
        let (options, state) = (self.options, interface.state);
        let is_fast = options.pipeline == Pipeline::Fast;
        let is_sparse = lower::sparse::is_used(self.ir.module());
        let uses_shapes = self.uses("shape");

        self.run("linalg", |ir| {
            if uses_shapes {
                ir.run(SHAPE_TO_ARITH)?;
            }
            lower::elementwise_to_linalg(ir)?;
            lower::lower_gathers(ir.module(), options.checks);
            Ok(())
        })?;
        self.prepare(interface)?;
        self.run("decompose", |ir| {
            lower::decompose(ir)?;
            if is_sparse { lower::sparse::prepare(ir) } else { Ok(()) }
        })?;
        if is_fast {
            self.run("fuse", |ir| tune::fuse(ir, is_sparse, options.exact_arithmetic))?;
        }
        self.run(if is_sparse { "sparsify" } else { "bufferize" }, |ir| {
            lower::unshare_destinations(ir.module());
            if is_sparse {
                lower::sparse::sparsify(ir)?;
            } else {
                ir.run(BUFFERIZE)?;
                ir.run("expand-realloc")?;
            }
            limits::check_globals(ir)?;
            ir.run("lower-affine")?;
            lower::assertions_to_checks(ir.module());
            if options.checks {
                checks::scalar_operations(ir.module());
            }
            ir.run(CLEAN_BUFFERS)
        })?;
        self.run("memory", |ir| lower::manage_memory(ir, state))?;
        if is_fast {
            self.run("tile", |ir| tune::buffers(ir, options, target))?;
        } else {
            tune::outline_operations(self.ir.module());
        }
        let uses_vectors = self.uses("vector");
        self.run("llvm dialect", |ir| {
            if options.checks {
                checks::allocations(ir.module());
            }
            lower::repair(ir.module());
            if uses_vectors {
                ir.run(VECTORS_TO_LOOPS)?;
            }
            lower::hoist_allocas(ir.module());
            ir.run(TO_LLVM)
        })
    }
}
