//! What isolation, the cache, polls and a profile cost. It exits with 1 if a target is missed.
//!
//! Arguments are more modules to measure. `FILE:N` gives every dynamic size as N.

#[path = "support/report.rs"]
mod report;
mod support;

use std::process::ExitCode;
use std::time::{Duration, Instant};

use mlir_memref::{Compiler, Function, Value, testing};
use report::Report;
use support::{contender, load, race};

const USUAL_SIZE: usize = 600;
/// The cache is judged on modules that take this many seconds to compile.
const LONG_COMPILE: f64 = 1.0;

fn isolation(report: &mut Report) {
    let source = "func.func @f(%x: i32) -> i32 { return %x : i32 }";
    let compilers = [Compiler::new(), Compiler::new().isolated()];
    let [here, there] = race(compilers.map(|own| contender(move || own.compile(source).unwrap())));
    println!("a small compile: {:.1} ms here, {:.1} ms isolated", here * 1e3, there * 1e3);
    report.target("ms added by a warm worker", (there - here) * 1e3, ..20.0);
}

fn random_inputs(function: &Function, size: usize) -> Vec<Value> {
    let parameters = function.signature().parameters().iter().zip(0..);
    let values = parameters.map(|(parameter, seed)| {
        let shape = parameter.ty().shape().unwrap().iter().map(|own| own.unwrap_or(size));
        testing::random_value(parameter.ty(), &shape.collect::<Vec<_>>(), seed).unwrap()
    });
    values.collect()
}

fn module(report: &mut Report, name: &str, source: &str, size: usize) {
    let folder = tempfile::tempdir().unwrap();
    let (caching, start) = (Compiler::new().cache(folder.path()), Instant::now());
    let usual = load(&caching, source);
    let miss = start.elapsed().as_secs_f64();
    let [hit] = race([contender(|| load(&caching, source))]);

    let polling = load(&Compiler::new().stoppable(true), source);
    let polling = polling.with_timeout(Duration::from_secs(60)).unwrap();
    let marked = load(&Compiler::new().profile(true), source);
    // They share the inputs, since where those lie in memory matters more than a poll.
    let inputs = std::cell::RefCell::new(random_inputs(&usual, size));
    let call = |function: &Function| function.call(testing::args(&mut inputs.borrow_mut()));
    let sum_of_rows = |calls| {
        let profile = marked.profile(|own| (0..calls).try_for_each(|_| call(own).map(drop)));
        profile.unwrap().rows().iter().map(|row| row.time).sum()
    };
    let [plain, polled, profiled] = race([
        contender(|| call(&usual).unwrap()),
        contender(|| call(&polling).unwrap()),
        Box::new(sum_of_rows),
    ]);
    println!("{name}: a call takes {:.2} ms, a compile {miss:.2} s, a hit {hit:.3} s", plain * 1e3);
    report.target("with a timeout / without", polled / plain, ..1.03);
    report.target("a profile's sum / the call", profiled / plain, 0.9..1.1);
    if miss > LONG_COMPILE {
        report.target("a hit / a compile", hit / miss, ..0.2);
    }
}

fn main() -> ExitCode {
    let mut report = Report::default();
    isolation(&mut report);
    module(
        &mut report,
        "attention",
        include_str!("../examples/kernels/attention.mlir"),
        USUAL_SIZE,
    );
    module(&mut report, "sddmm", include_str!("../examples/kernels/sddmm.mlir"), USUAL_SIZE);
    for argument in std::env::args().skip(1).filter(|argument| !argument.starts_with("--")) {
        let sized =
            argument.rsplit_once(':').and_then(|(path, size)| Some((path, size.parse().ok()?)));
        let (path, size) = sized.unwrap_or((&argument, USUAL_SIZE));
        module(&mut report, path, &std::fs::read_to_string(path).unwrap(), size);
    }
    ExitCode::from(u8::from(report.has_missed))
}
