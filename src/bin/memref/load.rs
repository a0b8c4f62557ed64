//! From the MODULE argument to a function.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use mlir_memref::signature::Signature;
use mlir_memref::{
    Compiled, Compiler, Convention, ForeignLibrary, Function, LoadOptions, Module, OptLevel,
    Pipeline,
};

use crate::Result;
use crate::options::{CompileOptions, ConventionName, Machine, ModuleOptions};
use crate::supervisor::Progress;

const DEFAULT_FUNCTION: &str = "main";
pub const STANDARD_INPUT: &str = "-";

pub fn standard_input() -> Result<Vec<u8>> {
    static IS_READ: AtomicBool = AtomicBool::new(false);
    if IS_READ.swap(true, Ordering::Relaxed) {
        return Err("standard input can be read only once".into());
    }
    let mut bytes = Vec::new();
    let read = std::io::stdin().read_to_end(&mut bytes);
    read.map(|_| bytes).map_err(|cause| format!("cannot read standard input: {cause}").into())
}

fn is_library(path: &Path) -> bool {
    // Reading from a pipe would take its first bytes away from the compiler.
    let mut magic = [0; 4];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && matches!(
            &magic,
            b"\x7fELF" | b"\xcf\xfa\xed\xfe" | b"\xca\xfe\xba\xbe" | [b'M', b'Z', ..]
        )
}

/// The function that options for one function apply to.
fn function_name(options: &ModuleOptions) -> &str {
    let name = options.function.as_deref().unwrap_or(DEFAULT_FUNCTION);
    name.strip_prefix('@').unwrap_or(name)
}

fn named_signature(options: &ModuleOptions) -> Result<Option<(&str, Signature)>> {
    let signature = options
        .signature
        .as_deref()
        .map(str::parse::<Signature>)
        .transpose()
        .map_err(|error| format!("--signature: {error}"))?;
    Ok(signature.map(|signature| (function_name(options), signature)))
}

/// Compiles for this machine.
pub fn compile(
    options: &ModuleOptions,
    is_profiled: bool,
    progress: &Progress,
) -> Result<Compiled> {
    let compiler = compiler(options, &Machine::default(), progress)?;
    compile_with(&compiler.profile(is_profiled), options, progress)
}

pub fn compile_with(
    compiler: &Compiler,
    options: &ModuleOptions,
    progress: &Progress,
) -> Result<Compiled> {
    let piped = (options.path == Path::new(STANDARD_INPUT)).then(standard_input).transpose()?;
    if !options.compile.print_ir && options.compile.print_ir_after.is_empty() {
        progress.show();
    }
    Ok(progress.limited(|| match piped {
        Some(source) => compiler.compile_named(source, "<stdin>"),
        None => compiler.compile_file(&options.path),
    })?)
}

pub fn compiler(
    options: &ModuleOptions,
    machine: &Machine,
    progress: &Progress,
) -> Result<Compiler> {
    if options.convention.is_some() {
        return Err(format!(
            "--convention is for foreign libraries, and {} is not a shared library",
            options.path.display()
        )
        .into());
    }
    let CompileOptions {
        pipeline,
        schedule,
        opt_level,
        no_checks,
        exact_arithmetic,
        donate,
        any_strides,
        debug,
        stoppable,
        print_ir_after,
        print_ir,
    } = &options.compile;
    let observer = progress.clone();
    let mut compiler = Compiler::new()
        .pipeline(match pipeline.as_deref() {
            None | Some("fast") => Pipeline::Fast,
            Some("plain") => Pipeline::Plain,
            Some(passes) => Pipeline::Custom(passes.into()),
        })
        .opt_level(opt_level.map_or_else(OptLevel::default, |level| {
            [OptLevel::O0, OptLevel::O1, OptLevel::O2, OptLevel::O3][usize::from(level)]
        }))
        .checks(!no_checks)
        .exact_arithmetic(*exact_arithmetic)
        .debug_info(*debug)
        .stoppable(*stoppable)
        .threads(options.threads.map_or(1, usize::from))
        .on_stage(move |stage| observer.enter(stage));
    compiler = options.cache.iter().fold(compiler, Compiler::cache);
    compiler = machine.target.iter().fold(compiler, Compiler::target);
    if !machine.cpu.is_empty() {
        compiler = compiler.cpus(&machine.cpu);
    }
    if let Some(path) = schedule {
        let text =
            fs::read(path).map_err(|cause| format!("cannot read {}: {cause}", path.display()))?;
        compiler = compiler.schedule(String::from_utf8_lossy(&text));
    }
    if let Some((name, signature)) = named_signature(options)? {
        compiler = compiler.signature(name, signature);
    }
    let name = function_name(options);
    compiler = compiler.export(name);
    for &(argument, result) in donate {
        compiler = compiler.donate(name, argument, result);
    }
    for &argument in any_strides {
        compiler = compiler.any_strides(name, argument);
    }
    if *print_ir || !print_ir_after.is_empty() {
        compiler = print_ir_after.iter().fold(compiler, Compiler::ir_after);
        compiler = compiler.on_ir(|stage, ir| {
            drop(writeln!(std::io::stderr(), "// ----- after {stage} -----\n{ir}"))
        });
    }
    Ok(compiler)
}

/// Whether MODULE still has to be compiled.
pub fn is_source(options: &ModuleOptions) -> bool {
    !is_library(&options.path)
}

pub fn module(options: &ModuleOptions, is_profiled: bool, progress: &Progress) -> Result<Module> {
    // The loader looks for a bare file name in the system's folders only.
    let locate =
        |path: &std::path::PathBuf| fs::canonicalize(path).unwrap_or_else(|_| path.clone());
    let mut loading =
        options.libraries.iter().map(locate).fold(LoadOptions::new(), LoadOptions::library);
    loading = options.weights.iter().fold(loading, LoadOptions::safetensors);
    if let Some(threads) = options.threads {
        loading = loading.threads(threads.into());
    }
    let compiled =
        is_source(options).then(|| compile(options, is_profiled, progress)).transpose()?;
    if compiled.is_none() && options.compile != CompileOptions::default() {
        return Err(format!(
            "{} is already compiled, so the options for compiling do not apply",
            options.path.display()
        )
        .into());
    }
    let signature = named_signature(options)?;
    progress.enter("load");
    // SAFETY: running this code is what the user asked for, and a crash takes down only this child.
    let module = progress.limited(|| unsafe {
        match (compiled, signature) {
            (Some(compiled), _) => compiled.load_with(&loading),
            (None, None) => Module::open_with(&options.path, &loading),
            (None, Some((name, signature))) => ForeignLibrary::new(&options.path)
                .function(name, signature, convention(options))
                .open_with(&loading),
        }
    });
    progress.hide();
    Ok(module?)
}

fn convention(options: &ModuleOptions) -> Convention {
    match options.convention {
        None | Some(ConventionName::CInterface) => Convention::CInterface,
        Some(ConventionName::AssemblerDirectOut) => Convention::AssemblerDirectOut,
        Some(ConventionName::AssemblerCopyOut) => {
            Convention::AssemblerCopyOut { capacity: options.capacity.unwrap_or(0) }
        }
        Some(ConventionName::BarePointers) => Convention::BarePointers,
    }
}

pub fn function(
    options: &ModuleOptions,
    is_profiled: bool,
    progress: &Progress,
) -> Result<Function> {
    let module = module(options, is_profiled, progress)?;
    let names: Vec<_> = module.function_names().collect();
    let name = match (options.function.as_deref(), &names[..]) {
        (Some(name), _) => name.strip_prefix('@').unwrap_or(name),
        (None, [only]) => only,
        (None, names) if names.is_empty() || names.contains(&DEFAULT_FUNCTION) => DEFAULT_FUNCTION,
        (None, names) => {
            return Err(format!(
                "choose a function with --function: the module has {}",
                names.join(", ")
            )
            .into());
        }
    };
    Ok(module.function(name)?)
}
