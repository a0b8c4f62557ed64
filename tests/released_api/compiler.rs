//! What the `jit` feature adds.

use std::fmt::Debug;
use std::hash::Hash;
use std::path::Path;

use mlir_memref::signature::Signature;
use mlir_memref::{Compiled, Compiler, LoadOptions, Module, OptLevel, Pipeline, Result, melior};

use crate::auto::*;

fn settings<Text, OnStage, OnIr>()
where
    Text: Into<String>,
    OnStage: Fn(&str) + Send + Sync + 'static,
    OnIr: Fn(&str, &str) + Send + Sync + 'static,
{
    implements!(Compiler: Clone + Debug + Default + Threads + 'static);
    let _: fn() -> Compiler = Compiler::new;
    let _: fn(Compiler, Pipeline) -> Compiler = Compiler::pipeline;
    let _: fn(Compiler, Text) -> Compiler = Compiler::schedule;
    let _: fn(Compiler, Text, Signature) -> Compiler = Compiler::signature;
    let _: fn(Compiler, OptLevel) -> Compiler = Compiler::opt_level;
    let _: fn(Compiler, bool) -> Compiler = Compiler::checks;
    let _: fn(Compiler, bool) -> Compiler = Compiler::exact_arithmetic;
    let _: fn(Compiler, usize) -> Compiler = Compiler::threads;
    let _: fn(Compiler, Text) -> Compiler = Compiler::cpu;
    let _: fn(Compiler, OnStage) -> Compiler = Compiler::on_stage;
    let _: fn(Compiler, OnIr) -> Compiler = Compiler::on_ir;
}

fn compiling<Source: AsRef<[u8]>, File: AsRef<Path>>(compiled: &Compiled) {
    let _: fn(&Compiler, Source) -> Result<Compiled> = Compiler::compile;
    let _: fn(&Compiler, File) -> Result<Compiled> = Compiler::compile_file;
    let _: fn(&Compiler, &melior::ir::Module<'_>) -> Result<Compiled> = Compiler::compile_module;

    implements!(Compiled: Clone + Debug + Threads + Unwinds + 'static);
    let _: for<'s> fn(&'s Compiled, &str) -> Result<&'s Signature> = Compiled::signature;
    let _: unsafe fn(&Compiled) -> Result<Module> = Compiled::load;
    let _: unsafe fn(&Compiled, &LoadOptions) -> Result<Module> = Compiled::load_with;
    let _: fn(&Compiled, File) -> Result<()> = Compiled::write_library;
    crate::yields::<&str>(compiled.function_names());
}

numbered!(OptLevel: O0 O1 O2 O3);

#[test]
fn pipelines_and_levels_keep_their_defaults() {
    implements!(Pipeline: Clone + Debug + Eq + Threads + Unwinds);
    implements!(OptLevel: Copy + Debug + Ord + Hash + Threads + Unwinds);
    let _: (Pipeline, fn(String) -> Pipeline) = (Pipeline::Plain, Pipeline::Custom);
    assert_eq!((Pipeline::default(), OptLevel::default()), (Pipeline::Fast, OptLevel::O3));
}
