//! Compiles a module in each way that its test asks for, and loads what this machine can run.

use mlir_memref::{Compiled, Compiler, ErrorKind, Module, Pipeline};
use mlir_memref_compiler::{Observer, Options, Request};
use mlir_memref_format::target::Platform;

use super::case::Case;
use super::settings::{self, NATIVE};
use super::{At, Result, ensure, expect_error};

pub struct Build {
    pub label: String,
    pub is_plain: bool,
    pub module: Module,
}

pub struct Builds {
    pub tested: Vec<Build>,
    /// The plain pipeline's, if some call is compared with it.
    pub reference: Option<Module>,
}

pub fn request<'a>(case: &Case<'a>, target: &str, options: &'a Options) -> Result<Request<'a>> {
    let target = settings::target(target)?;
    Ok(Request { source: case.source.as_bytes(), name: "<source>", target, options })
}

/// Code for another platform is compiled to an object, and dropped.
fn compile(
    case: &Case,
    target: &str,
    options: &Options,
) -> Result<mlir_memref::Result<Option<Compiled>>> {
    let mut compiler = Compiler::new();
    if target != NATIVE {
        let request = request(case, target, options)?;
        if request.target.platform != Platform::host()? {
            return Ok(mlir_memref_compiler::compile(&request, Observer::default()).map(|_| None));
        }
        compiler = compiler.cpu(request.target.cpu);
    }
    if let Some(schedule) = &options.schedule {
        compiler = compiler.schedule(schedule);
    }
    let compiler = options
        .exports
        .iter()
        .fold(compiler, Compiler::export)
        .pipeline(options.pipeline.clone())
        .opt_level(options.opt_level)
        .checks(options.checks)
        .exact_arithmetic(options.exact_arithmetic)
        .stoppable(options.stoppable)
        .profile(options.profile)
        .debug_info(options.debug_folder.is_some())
        .threads(options.threads);
    Ok(compiler.compile(case.source).map(Some))
}

fn each_way<'a>(case: &'a Case) -> impl Iterator<Item = (String, &'a str, Options)> {
    case.settings.targets_or(NATIVE).into_iter().flat_map(|target| {
        case.settings.variants().into_iter().map(move |options| {
            let label = format!("{target}, {:?}, {} thread(s)", options.pipeline, options.threads);
            (label, target, options)
        })
    })
}

pub fn expect_refusal(case: &Case, words: &str) -> Result {
    for (label, target, options) in each_way(case) {
        expect_error(compile(case, target, &options)?, "Compile", words).at(label)?;
    }
    Ok(())
}

pub fn expect_verdict(case: &Case, verdict: &str) -> Result {
    let compiled = compile(case, NATIVE, &case.settings.variants()[0])??;
    let outcome = compiled.expect("it is for this machine").load_verified();
    if verdict == "verified" {
        return Ok(outcome.map(drop)?);
    }
    let error = expect_error(outcome, "Unverified", verdict)?;
    ensure!(
        error.location().is_some() || !verdict.starts_with('`'),
        "there is no line in: {error}"
    );
    Ok(())
}

/// Gives nothing if this CPU cannot run the code.
fn load(compiled: &Compiled) -> Result<Option<Module>> {
    // SAFETY: the tests' modules keep the contract, given their checks.
    match unsafe { compiled.load() } {
        Err(error)
            if error.kind() == ErrorKind::Load && error.to_string().contains("this CPU lacks") =>
        {
            Ok(None)
        }
        loaded => Ok(Some(loaded?)),
    }
}

fn load_from_library(compiled: &Compiled) -> Result<Module> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("test.so");
    compiled.write_library(&path)?;
    // SAFETY: as in `load`, and the file is the one just written.
    Ok(unsafe { Module::open(&path) }?)
}

pub fn load_all(case: &Case) -> Result<Builds> {
    let mut tested = Vec::new();
    for (label, target, options) in each_way(case) {
        let Some(compiled) = compile(case, target, &options)?.at(&label)? else { continue };
        let Some(module) = load(&compiled).at(&label)? else {
            ensure!(target != NATIVE, "this CPU cannot run its own code");
            continue;
        };
        let is_plain = options.pipeline == Pipeline::Plain;
        if case.settings.from_library {
            let label = format!("{label}, from a library");
            tested.push(Build {
                module: load_from_library(&compiled).at(&label)?,
                label,
                is_plain,
            });
        }
        tested.push(Build { label, is_plain, module });
    }
    let mut reference =
        tested.iter().find(|build| build.is_plain).map(|build| build.module.clone());
    if reference.is_none() && case.calls.iter().any(|(_, call)| call.needs_reference()) {
        let compiled = compile(case, NATIVE, &case.settings.with(Pipeline::Plain))??;
        reference = load(&compiled.expect("it is for this machine"))?;
    }
    Ok(Builds { tested, reference })
}
