//! The child process. It prints each stage as it starts, so that a crash can be placed.

use std::process::ExitCode;

use mlir_memref::{Arena, Module};

use super::allocator::live_bytes;
use super::call::{call, call_into, look_up};
use super::wild;
use crate::case::{Configuration, Recipe, module_text};
use crate::program::{Function, Passing};

const CPU_SECONDS: u64 = 30;
const MEMORY_BYTES: u64 = 4 << 30;
/// For deadlocks, which use no CPU. It is long so that a busy machine cannot reach it.
const WALL_SECONDS: u32 = 600;
/// Pools and caches may grow during a few calls, but a leak grows during all.
const LEAKING_CALLS: usize = 8;

fn limit_resources() {
    let limit = |most| libc::rlimit { rlim_cur: most, rlim_max: most + 1 };
    // SAFETY: these calls only read their arguments.
    unsafe {
        libc::setrlimit(libc::RLIMIT_CPU, &limit(CPU_SECONDS));
        libc::setrlimit(libc::RLIMIT_DATA, &limit(MEMORY_BYTES));
        libc::setrlimit(libc::RLIMIT_CORE, &limit(0));
        libc::alarm(WALL_SECONDS);
    }
}

/// Also gives the plans, and says whether the module is verified.
fn load(
    configuration: Configuration,
    functions: &[&Function],
) -> mlir_memref::Result<(Module, String, bool)> {
    let mut compiler = configuration.compiler();
    for Function { name, passing, .. } in functions {
        for (argument, passing) in passing.iter().enumerate() {
            compiler = match *passing {
                Passing::AnyStrides => compiler.any_strides(name, argument),
                Passing::Donated(result) => compiler.donate(name, argument, result),
                Passing::Borrowed | Passing::Global(_) => compiler,
            };
        }
    }
    let text = module_text(functions.iter().copied());
    let compiled = compiler.compile(&text)?;
    // Nothing else that is generated may keep a module from being verified.
    let is_excused = compiled.unverified().map(ToString::to_string).is_some_and(|reason| {
        reason.contains("`memref.alloca` has a dynamic size")
            || reason.contains("`memref.alloca` follows a jump")
            || reason.contains("has an unranked array in a loop")
            || (reason.contains("`memref.dealloc` is not plainly") && text.contains("cf.br"))
    });
    let module = match is_excused {
        // SAFETY: generated modules keep the contract, and only this process is at stake.
        true => unsafe { compiled.load() },
        false => compiled.load_verified(),
    }?;
    let plans = Vec::from_iter(compiled.plans()).join("\n");
    if !configuration.is_library {
        return Ok((module, plans, !is_excused));
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("random.so");
    compiled.write_library(&path)?;
    // SAFETY: as above.
    Ok((unsafe { Module::open(&path) }?, plans, !is_excused))
}

fn check(recipes: &[Recipe]) -> Result<(), String> {
    println!("generating");
    let functions = Vec::from_iter(recipes.iter().map(Recipe::realize));
    let programs = Vec::from_iter(functions.iter().map(|(function, _)| function));
    println!("compiling");
    let (module, plans, is_verified) = load(Configuration::of_seed(recipes[0].seed), &programs)
        .map_err(|error| format!("failed compile: {error}"))?;
    let mut arena = Arena::new();
    for (position, (function, expected)) in functions.iter().enumerate() {
        println!("calling {position}");
        // There is always a second call, which sees any damage that the first did to constants.
        let mut results = call(&module, function, expected)?;
        // The arena is cold, and then warm, and holds what other functions left in it.
        for _ in 0..2 {
            call_into(&module, &mut arena, function, expected, &mut results)?;
        }
        for calls in 1.. {
            let before = live_bytes();
            call(&module, function, expected)?;
            match live_bytes().saturating_sub(before) {
                0 => break,
                bytes if calls == LEAKING_CALLS => {
                    return Err(format!("leak: {bytes} bytes a call"));
                }
                _ => {}
            }
        }
        if is_verified {
            wild::survive(&look_up(&module, function)?, function, recipes[position].seed)?;
        }
    }
    println!("unloading");
    drop(module);
    println!("{plans}");
    Ok(())
}

pub fn serve(case: &str) -> ExitCode {
    limit_resources();
    let Err(failure) = check(&Vec::from_iter(case.split('+').map(Recipe::parse))) else {
        return ExitCode::SUCCESS;
    };
    println!("failure {failure}");
    ExitCode::FAILURE
}
