//! What a call, a compile and an open cost. It exits with 1 if a target is missed.

#[path = "../tests/support/counting.rs"]
mod counting;
#[path = "../tests/support/package.rs"]
mod package;
#[path = "support/report.rs"]
mod report;
mod support;

use std::hint::black_box;
use std::process::ExitCode;

use mlir_memref::abi::MemRef;
use mlir_memref::melior::{
    Context, ExecutionEngine, dialect::DialectRegistry, ir, pass::PassManager, utility,
};
use mlir_memref::signature::Encoding;
use mlir_memref::{Compiler, In, InOut, Module, PackedArgs, Sparse, args};
use mlir_memref_build::Kernels;
use ndarray::{Array1, Ix1};
use package::{Package, host};
use report::Report;
use support::{contender, load, race};

/// Adds the first four elements, so that the kernel's own time does not depend on the size.
fn add(size: &str) -> String {
    format!(
        "!M = memref<{size}xf32>
         func.func @add(%a: !M, %b: !M, %c: !M) attributes {{llvm.emit_c_interface}} {{
           affine.for %i = 0 to 4 {{
             %x = affine.load %a[%i] : !M
             %y = affine.load %b[%i] : !M
             %z = arith.addf %x, %y : f32
             affine.store %z, %c[%i] : !M
           }}
           return
         }}"
    )
}

type Add = (In<f32, Ix1>, In<f32, Ix1>, InOut<f32, Ix1>);

fn melior_engine(source: &str) -> ExecutionEngine {
    let (context, registry) = (Context::new(), DialectRegistry::new());
    utility::register_all_dialects(&registry);
    context.append_dialect_registry(&registry);
    utility::register_all_llvm_translations(&context);
    let (mut module, passes) =
        (ir::Module::parse(&context, source).unwrap(), PassManager::new(&context));
    let pipeline =
        "builtin.module(lower-affine,convert-scf-to-cf,convert-to-llvm,reconcile-unrealized-casts)";
    utility::parse_pass_pipeline(passes.as_operation_pass_manager(), pipeline).unwrap();
    passes.run(&mut module).unwrap();
    ExecutionEngine::new(&module, 3, &[], false, false)
}

fn overhead(report: &mut Report, size: &str) {
    // Compiling also registers MLIR's passes, which melior's side needs.
    let (function, engine) = (load(&Compiler::new(), &add(size)), melior_engine(&add(size)));
    let typed = function.typed::<Add, ()>().unwrap();
    type CInterface =
        unsafe extern "C" fn(&MemRef<&f32, 1>, &MemRef<&f32, 1>, &MemRef<&mut f32, 1>);
    // SAFETY: this is the C interface of `@add`.
    let by_hand: CInterface = unsafe { std::mem::transmute(engine.lookup("_mlir_ciface_add")) };
    let (a, b, mut sums) =
        (Array1::<f32>::ones(4), Array1::<f32>::ones(4), [(); 4].map(|()| Array1::<f32>::zeros(4)));
    let [c0, c1, c2, c3] = &mut sums;
    let mut packed = PackedArgs::new(function.signature());
    packed.push(&a).unwrap().push(&b).unwrap().push(c1).unwrap();
    let slots = packed.slots().unwrap();

    let allocations = counting::measure(|| typed.call((&a, &b, c2)).unwrap()).allocations;
    let [c, melior, ours_typed, ours_dynamic] = race([
        // SAFETY: each array has the four elements that the kernel uses.
        contender(|| unsafe {
            by_hand(
                &black_box(&a).view().into(),
                &black_box(&b).view().into(),
                &black_box(&mut *c0).view_mut().into(),
            )
        }),
        // SAFETY: the slots were built for this signature.
        contender(|| unsafe { engine.invoke_packed("add", slots).unwrap() }),
        contender(|| typed.call((black_box(&a), black_box(&b), black_box(&mut *c2))).unwrap()),
        contender(|| {
            function.call(args![black_box(&a), black_box(&b), black_box(&mut *c3)]).unwrap()
        }),
    ])
    .map(|seconds| seconds * 1e9);
    assert!(sums.iter().all(|sum| sum.sum() == 8.0));
    println!(
        "three memref<{size}xf32>: by hand {c:.1} ns, melior {melior:.0} ns, typed {ours_typed:.1} ns, dynamic {ours_dynamic:.1} ns"
    );
    report.target("typed / by hand", ours_typed / c, ..=1.7);
    report.target("melior / dynamic", melior / ours_dynamic, 20.0..);
    report.target("allocations in a typed call", allocations as f64, ..=0.0);
}

/// Bindings exist only in a package with a build script, so this builds one and reads its figures.
fn bindings(report: &mut Report) {
    let package = Package::copy("benches/bound");
    std::fs::write(package.root.join("add.mlir"), add("4")).unwrap();
    std::fs::write(package.root.join("src/race.rs"), include_str!("support/race.rs")).unwrap();
    package.prebuild(&Kernels::new("add.mlir").prebuilt("prebuilt", [host()]));
    let printed = package.run(&["run", "--release"]);
    let (typed, bound) = printed.trim().split_once(' ').unwrap();
    let [typed, bound] = [typed, bound].map(|seconds| seconds.parse::<f64>().unwrap() * 1e9);
    println!("linked statically: typed {typed:.1} ns, through its binding {bound:.1} ns");
    report.target("bound / typed", bound / typed, ..=1.05);
}

fn growth_with_size(report: &mut Report) {
    println!("a million elements or entries, against four");
    let function = &load(&Compiler::new(), &add("?"));
    let typed = &function.typed::<Add, ()>().unwrap();
    let arrays = |size| (Array1::<f32>::ones(size), Array1::<f32>::zeros(size));
    let [small, large] = race(
        [4, 1 << 20]
            .map(arrays)
            .map(|(a, mut c)| contender(move || typed.call((&a, &a, &mut c)).unwrap())),
    );
    report.target("typed", large / small, ..=1.5);
    let [small, large] = race(
        [4, 1 << 20]
            .map(arrays)
            .map(|(a, mut c)| contender(move || function.call(args![&a, &a, &mut c]).unwrap())),
    );
    report.target("dynamic", large / small, ..=1.5);

    let source = format!(
        "!S = tensor<?x?xf32, {}> func.func @count(%s: !S) -> index {{ %n = sparse_tensor.number_of_entries %s : !S return %n : index }}",
        Encoding::csr()
    );
    let count = &load(&Compiler::new(), &source);
    let identity = |size| {
        Sparse::from_triplets(&Encoding::csr(), &[size, size], (0..size).map(|n| ([n, n], 1.0f32)))
            .unwrap()
    };
    let [small, large] = race(
        [4, 1 << 20]
            .map(identity)
            .map(|matrix| contender(move || count.call(args![&matrix]).unwrap())),
    );
    report.target(&format!("sparse ({:.0} ns)", small * 1e9), large / small, ..=1.5);
}

fn opening(report: &mut Report) {
    let (folder, source) = (tempfile::tempdir().unwrap(), add("4"));
    let path = folder.path().join("add.so");
    Compiler::new().compile(&source).unwrap().write_library(&path).unwrap();
    let first_call = |function: mlir_memref::Function| {
        function.call(args![&[1.0f32; 4], &[1.0f32; 4], &mut [0.0f32; 4]]).unwrap()
    };
    let [compile, open] = race([
        contender(|| first_call(load(&Compiler::new(), &source))),
        // SAFETY: the library was just written from a module that keeps the contract.
        contender(|| first_call(unsafe { Module::open(&path) }.unwrap().function("add").unwrap())),
    ]);
    println!(
        "to the first call: {:.1} ms by compiling, {:.2} ms by opening a library",
        compile * 1e3,
        open * 1e3
    );
    report.target("compile / open", compile / open, 20.0..);
}

fn main() -> ExitCode {
    let mut report = Report::default();
    overhead(&mut report, "4");
    overhead(&mut report, "?");
    bindings(&mut report);
    growth_with_size(&mut report);
    opening(&mut report);
    ExitCode::from(u8::from(report.has_missed))
}
