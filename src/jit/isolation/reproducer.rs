//! Leaves what it takes to repeat a compile that ended its worker.
#![forbid(unsafe_code)]

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use mlir_memref_compiler::{Options, Request};
use mlir_memref_format::options::Pipeline;
use mlir_memref_ir::digest;

use crate::error::Error;
use crate::jit::{Compiler, wire};

const SCHEDULE: &str = "schedule.mlir";

/// Gives the same error, with where the files are or why they are not.
pub(super) fn leave(parent: &Path, compiler: &Compiler, request: &Request, error: &Error) -> Error {
    let note = match write(parent, compiler, request, error) {
        Ok(script) => format!("{} repeats it", script.display()),
        Err(cause) => Error::io("write a reproducer in", parent, &cause).to_string(),
    };
    Error::new(error.kind(), format!("{error}\n{note}"))
}

fn write(
    parent: &Path,
    compiler: &Compiler,
    request: &Request,
    error: &Error,
) -> io::Result<PathBuf> {
    let settings = format!("{:#?}", compiler.options);
    let folder =
        parent.join(wire::hexadecimal(&digest([request.source, settings.as_bytes()])[..8]));
    fs::create_dir_all(&folder)?;
    fs::write(folder.join("module.mlir"), request.source)?;
    request.options.schedule.iter().try_for_each(|text| fs::write(folder.join(SCHEDULE), text))?;

    let comment = |text: &str| text.lines().map(|line| format!("# {line}\n")).collect::<String>();
    let quoted = |flag: &String| format!(" '{}'", flag.replace('\'', r"'\''"));
    let flags: String = flags(compiler, request.options).iter().map(quoted).collect();
    let script = format!(
        "#!/bin/sh\n{}cd \"$(dirname \"$0\")\" || exit\nexec memref build module.mlir --output=module.out{flags} \"$@\"\n\n{}",
        comment(&error.to_string()),
        comment(&settings)
    );
    let path = folder.join("repeat.sh");
    let mut file = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut file, 0o777);
    file.write(true).create(true).truncate(true).open(&path)?.write_all(script.as_bytes())?;
    Ok(path)
}

fn flags(compiler: &Compiler, options: &Options) -> Vec<String> {
    let pipeline = match &options.pipeline {
        Pipeline::Custom(passes) => passes,
        Pipeline::Plain => "plain",
        _ => "fast",
    };
    let mut flags = vec![
        format!("--pipeline={pipeline}"),
        format!("--opt-level={}", options.opt_level as u8),
        format!("--threads={}", options.threads),
    ];
    flags.extend(options.schedule.iter().map(|_| format!("--schedule={SCHEDULE}")));
    flags.extend(compiler.triple.iter().map(|triple| format!("--target={triple}")));
    flags.extend(compiler.cpus.iter().flatten().map(|cpu| format!("--cpu={cpu}")));
    let switches = [
        ("--no-checks", !options.checks),
        ("--exact-arithmetic", options.exact_arithmetic),
        ("--stoppable", options.stoppable),
        ("--debug", options.debug_folder.is_some()),
        ("--header=module.h", options.c_prefix.is_some()),
    ];
    flags.extend(switches.into_iter().filter(|switch| switch.1).map(|switch| switch.0.into()));

    // The command has options for only one function.
    let (donors, strided) = (&options.donors, &options.any_strides);
    let named = donors.keys().chain(strided).map(|(function, _)| function);
    if let Some(function) = options.signatures.keys().chain(named).chain(&options.exports).next() {
        flags.push(format!("--function={function}"));
        flags.extend(options.signatures.get(function).map(|own| format!("--signature={own}")));
        for ((_, argument), result) in donors.iter().filter(|(key, _)| key.0 == *function) {
            let result = result.map(|result| format!(":{result}")).unwrap_or_default();
            flags.push(format!("--donate={argument}{result}"));
        }
        let own = strided.iter().filter(|key| key.0 == *function);
        flags.extend(own.map(|(_, argument)| format!("--any-strides={argument}")));
    }
    flags
}
