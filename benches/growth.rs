//! What ten times the module, or ten times the iterations, cost. It exits with 1 if a target is missed.
//!
//! Arguments name the kinds to measure, and `fast` or `plain` one pipeline. `--source` prints the
//! larger module of each kind instead. Times are CPU time, which other processes hardly change.
//! Each compile has a process of its own, so that its peak memory owes nothing to the last.

#[path = "../tests/support/counting.rs"]
mod counting;
#[path = "support/loops.rs"]
mod loops;
#[path = "support/report.rs"]
mod report;
#[path = "support/shapes.rs"]
mod shapes;

use std::process::{Command, ExitCode};
use std::sync::{Arc, Mutex};

use mlir_memref::{Compiler, Function, Pipeline, args};
use ndarray::Array1;
use report::Report;
use shapes::{KINDS, Kind};

const MOST_GROWTH: f64 = 15.0;
const MOST_PILING_UP: f64 = 1.05;
/// This variable has the process compile once, at the size that it holds, and print the cost.
const ONE_SIZE: &str = "GROWTH_SIZE";

fn cpu_seconds() -> f64 {
    // SAFETY: `rusage` is plain numbers, which the call fills.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage
    };
    [usage.ru_utime, usage.ru_stime].map(|t| t.tv_sec as f64 + t.tv_usec as f64 / 1e6).iter().sum()
}

/// The time of a compile, and its two slowest stages.
fn compile(pipeline: &Pipeline, source: &str) -> (f64, String) {
    let starts = Arc::new(Mutex::new(Vec::new()));
    let record = Arc::clone(&starts);
    let compiler = Compiler::new()
        .pipeline(pipeline.clone())
        .on_stage(move |stage| record.lock().unwrap().push((stage.to_string(), cpu_seconds())));
    compiler.compile(source).unwrap();
    let (end, starts) = (cpu_seconds(), starts.lock().unwrap());
    let ends = starts.iter().skip(1).map(|&(_, start)| start).chain([end]);
    let mut stages: Vec<_> =
        starts.iter().zip(ends).map(|((name, start), end)| (end - start, name)).collect();
    stages.sort_by(|a, b| b.0.total_cmp(&a.0));
    let slowest = stages[..2].iter().map(|(seconds, name)| format!("{name} {seconds:.2}"));
    (end - starts[0].1, slowest.collect::<Vec<_>>().join(", "))
}

/// One of the figures of this process's memory, in MiB.
fn memory(name: &str) -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find(|line| line.starts_with(name)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() / 1024.0
}

/// An allocator of ours would not see MLIR's and LLVM's memory, so this asks the system, and leaves
/// out the program's own code and data.
fn print_cost(pipeline: &Pipeline, source: &str) {
    let at_start = memory("RssAnon");
    // The first compile also starts MLIR and LLVM.
    compile(pipeline, &shapes::elementwise(1));
    let (seconds, stages) = compile(pipeline, source);
    println!("{seconds}\n{}\n{stages}", memory("VmHWM") - memory("RssFile") - at_start);
}

/// The seconds, the MiB and the slowest stages of a compile.
fn cost(pipeline: &str, kind: &Kind, size: usize) -> (f64, f64, String) {
    let mut command = Command::new(std::env::current_exe().unwrap());
    let output = command.args([pipeline, kind.name]).env(ONE_SIZE, size.to_string()).output();
    let output = output.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8(output.stdout).unwrap();
    let lines: Vec<_> = text.lines().collect();
    (lines[0].parse().unwrap(), lines[1].parse().unwrap(), lines[2].into())
}

fn compile_cost(report: &mut Report, pipeline: &str, kind: &Kind) {
    let (name, size) = (kind.name, kind.size);
    let [(short, least, _), (long, most, stages)] =
        [size, size * 10].map(|size| cost(pipeline, kind, size));
    let label = format!("{name}, {size}: {short:.2} s, {size}0: {long:.2} s");
    report.target(&label, long / short, ..=MOST_GROWTH);
    let label = format!("    peak memory, {least:.0} and {most:.0} MiB");
    report.target(&label, most / least, 0.0..=MOST_GROWTH);
    println!("      {stages}");
}

fn load(pipeline: &Pipeline, source: &str) -> Function {
    let compiled = Compiler::new().pipeline(pipeline.clone()).compile(source).unwrap();
    // SAFETY: the benchmark's modules keep the contract of loading.
    unsafe { compiled.load() }.unwrap().function("main").unwrap()
}

fn chain_memory(report: &mut Report, pipeline: &Pipeline) {
    let input = Array1::<f32>::ones(65536);
    let [short, long] = [100, 1000]
        .map(|length| load(pipeline, &shapes::elementwise(length)))
        .map(|function| counting::measure(|| drop(function.call(args![&input]).unwrap())).peak);
    report.target(
        "chain_memory, peak of 1,000 / 100",
        long as f64 / short as f64,
        ..=MOST_PILING_UP,
    );
}

fn loop_memory(report: &mut Report, name: &str, function: &Function) {
    let peak = |calls: usize, iterations: usize| {
        let call = |_| drop(function.call(args![iterations]).unwrap());
        counting::measure(|| (0..calls).for_each(call)).peak as f64
    };
    let least = peak(1, 60);
    let label = |what| format!("{name}, peak of {what}");
    report.target(&label("600 / 60 iterations"), peak(1, 600) / least, ..=MOST_PILING_UP);
    report.target(&label("10 / 1 calls"), peak(10, 60) / least, ..=MOST_PILING_UP);
}

fn freeing(report: &mut Report, pipeline: &Pipeline) {
    let function = load(pipeline, &loops::frees_in_order());
    let time = |count: usize| {
        let start = cpu_seconds();
        (0..10).for_each(|_| drop(function.call(args![count]).unwrap()));
        cpu_seconds() - start
    };
    let [few, many] = [10_000, 100_000].map(time);
    report.target("frees, time of 100,000 / 10,000", many / few, ..=MOST_GROWTH);
}

fn main() -> ExitCode {
    let (flags, words): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|word| word.starts_with("--"));
    let pipelines = [("fast", Pipeline::Fast), ("plain", Pipeline::Plain)];
    let (pipeline_names, names): (Vec<_>, Vec<_>) =
        words.iter().partition(|word| pipelines.iter().any(|(name, _)| name == word));
    let temporaries = loops::with_temporaries();
    let known = KINDS.iter().map(|kind| kind.name).chain(temporaries.iter().map(|(name, _)| *name));
    let mut known: Vec<_> = known.chain(["chain_memory", "frees"]).collect();
    known.dedup();
    if let Some(unknown) = names.iter().find(|name| !known.contains(&name.as_str())) {
        eprintln!("there is no kind `{unknown}`, only {}", known.join(", "));
        return ExitCode::from(2);
    }
    let is_among = |list: &[&String], name| list.is_empty() || list.iter().any(|&own| own == name);
    let kinds = KINDS.iter().filter(|kind| is_among(&names, kind.name));
    if flags.iter().any(|flag| flag == "--source") {
        kinds.for_each(|kind| println!("{}", (kind.source)(kind.size * 10)));
        return ExitCode::SUCCESS;
    }

    let mut report = Report::default();
    for (name, pipeline) in pipelines.iter().filter(|(name, _)| is_among(&pipeline_names, name)) {
        if let Ok(size) = std::env::var(ONE_SIZE) {
            let size = size.parse().unwrap();
            print_cost(pipeline, &(kinds.clone().next().unwrap().source)(size));
            continue;
        }
        println!("{name} pipeline");
        kinds.clone().for_each(|kind| compile_cost(&mut report, name, kind));
        if is_among(&names, "chain_memory") {
            chain_memory(&mut report, pipeline);
        }
        if is_among(&names, "frees") {
            freeing(&mut report, pipeline);
        }
        for (name, source) in temporaries.iter().filter(|(name, _)| is_among(&names, name)) {
            loop_memory(&mut report, name, &load(pipeline, source));
        }
    }
    ExitCode::from(u8::from(report.has_missed))
}
