//! Turns a [`Compiler`]'s options into a request for this machine or another, and has it served.
#![forbid(unsafe_code)]

use std::sync::Arc;

use mlir_memref_compiler::{Observer, Options, Request};
use mlir_memref_format::levels;
use mlir_memref_format::target::{Caches, Platform, Target};

use super::cache::{self, Cache};
use super::{Compiled, Compiler};
use crate::error::{Result, bail};
use crate::library::cpu;

const NATIVE: &str = "native";

impl Compiler {
    pub(super) fn compile_bytes(&self, source: &[u8], name: &str) -> Result<Compiled> {
        let (target, options) = self.resolve()?;
        let request = Request { source, name, target, options: &options };
        let compile = || match &self.isolation {
            Some(isolation) => isolation.compile(self, &request),
            None => mlir_memref_compiler::compile(&request, self.observer()),
        };
        let artifact = match self.cache.as_ref().filter(|_| self.on_ir.is_none()) {
            Some(folder) => {
                let limit = self.cache_limit.unwrap_or(cache::DEFAULT_LIMIT);
                Cache { folder, limit }.get_or_compile(&request, compile)
            }
            None => compile(),
        };
        Ok(Compiled(Arc::new(artifact?)))
    }

    /// The lowest CPU level, and the options with the others.
    pub(super) fn resolve(&self) -> Result<(Target, Options)> {
        let (target, higher_levels) = levels::in_order(match &self.cpus {
            Some(cpus) => cpus.iter().map(|cpu| self.machine(Some(cpu))).collect::<Result<_>>()?,
            None => vec![self.machine(None)?],
        })?;
        Ok((target, Options { higher_levels, ..self.options.clone() }))
    }

    pub(super) fn observer(&self) -> Observer<'_> {
        let (on_stage, on_ir) = (self.on_stage.as_deref(), self.on_ir.as_deref());
        Observer { on_stage, on_ir, ir_after: &self.ir_after, on_pass: None }
    }

    /// All that the compiler is told about the machine that will run the code.
    fn machine(&self, cpu: Option<&str>) -> Result<Target> {
        let (platform, default_cpu) = match &self.triple {
            Some(triple) => Platform::named(triple).map(|named| (named, named.baseline))?,
            None => (Platform::host()?, NATIVE),
        };
        match cpu.unwrap_or(default_cpu) {
            NATIVE if platform.architecture.name != std::env::consts::ARCH => bail!(
                Compile,
                "this machine's CPU cannot run {}: name a CPU, such as {}",
                platform.triple,
                platform.baseline
            ),
            NATIVE => {
                let tuning = mlir_memref_ir::llvm::host_cpu_name();
                let mut target = platform.describe(NATIVE, cpu::host_features(), tuning);
                target.caches = crate::os::host_caches().map_or(target.caches, Caches::within);
                Ok(target)
            }
            name => platform.cpu(name),
        }
    }
}
