//! What hot loops allocate and copy, and what a second instance costs. It exits with 1 if a target is
//! missed. The path of a module of static `f32` parameters, such as a network, adds that to each part.

#[path = "../tests/support/counting.rs"]
mod counting;
#[path = "support/report.rs"]
mod report;
mod support;

use std::process::ExitCode;

use mlir_memref::{Arena, Arg, Compiler, Donated, Function, In, Module, Value, args, donate};
use ndarray::{Array1, Array2, ArrayD, Ix1, Ix2};
use report::Report;
use support::{contender, load, race};

const MATMUL: &str = "!M = tensor<512x512xf32>
    func.func @f(%a: !M, %b: !M) -> !M {
      %zeros = arith.constant dense<0.0> : !M
      %c = linalg.matmul ins(%a, %b : !M, !M) outs(%zeros : !M) -> !M
      return %c : !M
    }";

const SOFTMAX: &str = "!M = tensor<512x512xf32>
    func.func @f(%a: !M) -> !M {
      %empty = tensor.empty() : !M
      %r = linalg.softmax dimension(1) ins(%a : !M) outs(%empty : !M) -> !M
      return %r : !M
    }";

/// The stem and the sixteen 3 x 3 convolutions of ResNet-18, with made-up weights.
fn convolutions() -> String {
    let blocks =
        [(56, 64), (28, 128), (14, 256), (7, 512)].into_iter().flat_map(|layer| [layer; 4]);
    let (mut text, mut before) = (String::new(), (112, 3));
    for (n, (side, channels)) in [(56, 64)].into_iter().chain(blocks).enumerate() {
        let ty = |(side, channels)| format!("tensor<1x{side}x{side}x{channels}xf32>");
        let (stride, from, to) = (before.0 / side, ty(before), ty((side, channels)));
        let (filter, bias) =
            (format!("tensor<{channels}x3x3x{}xf32>", before.1), format!("tensor<{channels}xf32>"));
        let number = |index: usize| {
            format!("{:08X}", (((index * 7 + n) % 13) as f32 / 4e3).to_bits().swap_bytes())
        };
        let (weights, end) =
            (String::from_iter((0..channels * 9 * before.1).map(number)), 2 - stride);
        text += &format!(
            "%w{n} = arith.constant dense<\"0x{weights}\"> : {filter}
             %b{n} = arith.constant dense<0.1> : {bias}
             %c{n} = tosa.conv2d %v{n}, %w{n}, %b{n}, %zero, %zero {{acc_type = f32, dilation = array<i64: 1, 1>,
                 pad = array<i64: 1, {end}, 1, {end}>, stride = array<i64: {stride}, {stride}>}}
                 : ({from}, {filter}, {bias}, tensor<1xf32>, tensor<1xf32>) -> {to}
             %v{} = tosa.clamp %c{n} {{min_val = 0.0 : f32, max_val = 6.0 : f32}} : ({to}) -> {to}\n",
            n + 1
        );
        before = (side, channels);
    }
    format!(
        "func.func @f(%v0: tensor<1x112x112x3xf32>) -> tensor<1x7x7x512xf32> {{
           %zero = arith.constant dense<0.0> : tensor<1xf32>
           {text}
           return %v17 : tensor<1x7x7x512xf32>
         }}"
    )
}

fn ones(function: &Function) -> Vec<Value> {
    let shapes =
        function.signature().parameters().iter().map(|parameter| parameter.ty().shape().unwrap());
    shapes
        .map(|shape| ArrayD::<f32>::ones(Vec::from_iter(shape.iter().flatten().copied())).into())
        .collect()
}

fn warm_call(report: &mut Report, name: &str, function: &Function) {
    let (inputs, mut results, mut arena) = (ones(function), Vec::new(), Arena::new());
    let mut arguments = Vec::from_iter(inputs.iter().map(Arg::from));
    let live = counting::measure(|| results = function.call(&mut arguments).unwrap()).peak;
    let mut outputs = Vec::from_iter(results.iter_mut().map(Arg::from));
    let mut call = || function.call_into(&mut arena, &mut arguments, &mut outputs).unwrap();
    call();
    let bytes = counting::measure(call).bytes;
    println!(
        "{name}: an arena of {} kB, for {} kB live at once",
        arena.capacity() / 1000,
        live / 1000
    );
    report.target("bytes allocated by a warm call", bytes as f64, ..=0.0);
    report.target("arena / live", arena.capacity() as f64 / live as f64, ..=1.5);
}

fn row_updates(report: &mut Report) {
    let insert =
        "tensor.insert_slice %row into %cache[%at, 0] [1, 64] [1, 1] : tensor<64xf32> into !C";
    let donor = format!(
        "!C = tensor<?x64xf32>
         func.func @f(%row: tensor<64xf32>, %at: index, %cache: !C {{jax.buffer_donor = true}}) -> !C {{
           %new = {insert}
           return %new : !C
         }}"
    );
    let global = |rows: usize| {
        format!(
            "!C = tensor<{rows}x64xf32>
             ml_program.global private mutable @cache : !C
             func.func @f(%row: tensor<64xf32>, %at: index) {{
               %cache = ml_program.global_load @cache : !C
               %new = {insert}
               ml_program.global_store @cache = %new : !C
               return
             }}"
        )
    };
    let (rows, row) = ([4, 1 << 16], &Array1::<f32>::ones(64));
    let step = &load(&Compiler::new(), &donor)
        .typed::<(In<f32, Ix1>, usize, Donated<f32, Ix2>), ()>()
        .unwrap();
    let donated = race(rows.map(|rows| {
        let (mut cache, mut arena) = (Array2::zeros((rows, 64)), Arena::new());
        contender(move || step.call_into(&mut arena, (row, 2, donate(&mut cache)), ()).unwrap())
    }));
    let global = race(rows.map(|rows| {
        let step = load(&Compiler::new(), &global(rows));
        contender(move || step.call(args![row, 2usize]).unwrap())
    }));
    for (name, [small, large]) in [("a donated cache", donated), ("a global cache", global)] {
        println!(
            "one row of {name}: {:.0} ns of 1 KB, {:.0} ns of 16 MB",
            small * 1e9,
            large * 1e9
        );
        report.target("16 MB / 1 KB", large / small, ..=3.0);
    }
}

/// The process's own pages, and those of files in memory, mapped or not.
fn resident_bytes() -> f64 {
    let kilobytes = |file: &str, field: &str| {
        let text = std::fs::read_to_string(file).unwrap();
        let line = text.lines().find_map(|line| line.strip_prefix(field)).unwrap();
        line.trim().trim_end_matches(" kB").parse::<f64>().unwrap()
    };
    1024.0 * (kilobytes("/proc/self/status", "RssAnon:") + kilobytes("/proc/meminfo", "Shmem:"))
}

fn network(report: &mut Report, name: &str, source: &[u8]) {
    let (compiled, folder) =
        (Compiler::new().compile(source).unwrap(), tempfile::tempdir().unwrap());
    let path = folder.path().join("network.so");
    compiled.write_library(&path).unwrap();
    let weights = std::fs::metadata(&path).unwrap().len() as f64;
    // SAFETY: whoever runs the benchmark vouches for the module.
    let open =
        |is_library| unsafe { if is_library { Module::open(&path) } else { compiled.load() } };
    let first = |module: Module| module.function(module.function_names().next().unwrap()).unwrap();
    let function = first(open(false).unwrap());
    warm_call(report, name, &function);
    for (kind, is_library) in [("loaded", false), ("opened", true)] {
        // Several at once, since the allocator keeps some of what loading frees.
        let _warm = [(); 2].map(|()| open(is_library).unwrap());
        let before = resident_bytes();
        let _more = [(); 4].map(|()| open(is_library).unwrap());
        let added = (resident_bytes() - before) / 4.0;
        report.target(
            &format!("% of {:.0} MB added by an instance, {kind}", weights / 1e6),
            100.0 * added / weights,
            ..5.0,
        );
    }
}

fn main() -> ExitCode {
    let mut report = Report::default();
    for (name, source) in [("matmul", MATMUL), ("softmax", SOFTMAX)] {
        warm_call(&mut report, name, &load(&Compiler::new(), source));
    }
    row_updates(&mut report);
    network(&mut report, "convolutions", convolutions().as_bytes());
    for path in std::env::args().skip(1).filter(|argument| !argument.starts_with("--")) {
        network(&mut report, &path, &std::fs::read(&path).unwrap());
    }
    ExitCode::from(u8::from(report.has_missed))
}
