//! Build scripts, and the crates that include their bindings.

#[path = "../fixtures/bindings/kernels.rs"]
mod fixture;
#[path = "../support/package.rs"]
pub mod package;

use std::fs;
use std::path::Path;

use mlir_memref_build::{Cargo, ErrorKind, Kernels};
use package::{Package, host};

use crate::support::*;

const TWICE: &str = "func.func @twice(%x: i32) -> i32 {
  %y = arith.addi %x, %x : i32
  return %y : i32
}";

/// Cargo, for a package whose `k.mlir` has this text.
fn cargo(root: &Path, source: &str) -> Cargo {
    fs::write(root.join("k.mlir"), source).unwrap();
    Cargo {
        package: "p".into(),
        version: "1.0.0".into(),
        root: root.into(),
        out_dir: root.join("out"),
        target: host(),
        ..Cargo::default()
    }
}

fn instructions(kernels: &Kernels, cargo: &Cargo, key: &str) -> Vec<String> {
    let mut cargo = cargo.clone();
    kernels.build_for(&mut cargo).unwrap();
    let value = |line: &String| Some(line.strip_prefix(&format!("cargo::{key}="))?.to_string());
    cargo.instructions.iter().filter_map(value).collect()
}

#[test]
fn the_example_needs_no_llvm_and_notices_every_change() {
    let package = Package::copy("examples/shipped");
    let failure = || {
        let output = package.cargo(&["build", "--example", "shipped"]);
        assert!(!output.status.success());
        String::from_utf8(output.stderr).unwrap()
    };
    let prebuild = |name| {
        let kernels = Kernels::new(format!("kernels/{name}.mlir")).cpus(["x86-64", "x86-64-v3"]);
        package.prebuild(&kernels.prebuilt("prebuilt", [host()]));
    };
    prebuild("blas");
    assert!(failure().contains(&format!("prebuilt/sparse.{}.kernels: it is missing", host())));

    prebuild("sparse");
    let printed = package.run(&["run", "--example", "shipped"]);
    assert!(
        printed.contains("kernels/blas.mlir:9:3") && printed.ends_with("[402, 60]\n"),
        "{printed}"
    );
    fs::write(package.root.join("kernels/notes.txt"), "no input").unwrap();
    let again = package.cargo(&["build", "--verbose", "--example", "shipped"]).stderr;
    assert!(String::from_utf8(again).unwrap().contains("Fresh shipped"));

    let source = package.root.join("kernels/blas.mlir");
    fs::write(&source, fs::read_to_string(&source).unwrap().replace("f32", "f64")).unwrap();
    assert!(failure().contains("it is stale, because kernels/blas.mlir"));
    prebuild("blas");
    assert!(failure().contains("error[E0308]"));
}

#[test]
fn awkward_modules_get_bindings_that_work() {
    let package = Package::copy("tests/fixtures/bindings");
    fixture::all(&host()).iter().for_each(|kernels| package.prebuild(kernels));
    assert_eq!(package.run(&["run"]).trim(), best_cpu());
    assert!(package.run(&["test", "--doc"]).contains("running 0 tests"));
}

#[test]
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
fn code_that_a_release_prebuilt_is_still_current() {
    assert_eq!(Package::copy("tests/fixtures/format_2/package").run(&["run"]), "[2, 42]\n");
}

#[cfg(target_arch = "x86_64")]
fn best_cpu() -> &'static str {
    match (is_x86_feature_detected!("avx512vl"), is_x86_feature_detected!("avx2")) {
        (true, _) => "x86-64-v4",
        (_, true) => "x86-64-v3",
        _ => "x86-64",
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn best_cpu() -> &'static str {
    mlir_memref_format::target::Platform::host().unwrap().baseline
}

#[test]
fn errors_name_their_cause() {
    let folder = tempfile::tempdir().unwrap();
    let (kernels, root) = (Kernels::new("k.mlir"), folder.path());
    let fails = |kernels: Kernels, words| {
        assert_fails(kernels.build_for(&mut cargo(root, TWICE)), ErrorKind::Compile, &[words]);
    };
    fails(kernels.clone().cpus(["native"]), "`native` is not one of ");
    fails(kernels.clone().name("../k"), "cannot be part of a file's name");
    let mut wrong = cargo(root, &TWICE.replace("addi", "addf"));
    assert_fails(kernels.build_for(&mut wrong), ErrorKind::Compile, &["k.mlir:2:8: ", "addf"]);
    let mut other = Cargo { target: "wasm32-wasip1".into(), ..cargo(root, TWICE) };
    assert_fails(kernels.build_for(&mut other), ErrorKind::Compile, &["wasm32-wasip1"]);
    assert_fails(Kernels::new("no.mlir").build_for(&mut other), ErrorKind::Io, &["no.mlir"]);
    assert!(!root.join("out").exists());
}

#[test]
fn a_module_that_is_not_verified_must_be_trusted_even_when_it_is_prebuilt() {
    let folder = tempfile::tempdir().unwrap();
    let source = "func.func @f(%p: !llvm.ptr) { return }";
    let mut cargo = Cargo { is_prebuilding: true, ..cargo(folder.path(), source) };
    let kernels = Kernels::new("k.mlir").prebuilt("built", [host()]);
    for _ in 0..2 {
        let words = ["k.mlir:1:1: ", "`func.func` @f", "unsafe { kernels.trust() }"];
        assert_fails(kernels.build_for(&mut cargo), ErrorKind::Unverified, &words);
        cargo.is_prebuilding = false;
    }
    // SAFETY: the code is never run.
    unsafe { kernels.trust() }.build_for(&mut cargo).unwrap();
    assert!(cargo.out_dir.join("kernels/k.rs").exists());
}

#[test]
fn a_function_that_cannot_be_typed_is_a_warning() {
    let folder = tempfile::tempdir().unwrap();
    let many: Vec<_> = (0..33).map(|number| format!("%a{number}: i8")).collect();
    let source = format!(
        "func.func @\"a\\0Acargo::error=b\"(%v: f128) {{ return }} func.func @many({}) {{ return }}",
        many.join(", ")
    );
    let warnings = instructions(&Kernels::new("k.mlir"), &cargo(folder.path(), &source), "warning");
    assert!(warnings[0].starts_with("k.mlir: @a cargo::error=b has no binding: argument 0"));
    assert!(warnings[1].contains("@many has no binding: it has more than 32"));
}

#[test]
fn only_the_inputs_are_watched_and_an_unchanged_output_is_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let (cargo, kernels) = (cargo(folder.path(), TWICE), Kernels::new("k.mlir").schedule("s.mlir"));
    let schedule = "module attributes {transform.with_named_sequence} {
        transform.named_sequence @__transform_main(%root: !transform.any_op) { transform.yield } }";
    fs::write(folder.path().join("s.mlir"), schedule).unwrap();
    // SAFETY: the code is never run.
    let kernels = unsafe { kernels.trust() };
    let build = || {
        assert_eq!(instructions(&kernels, &cargo, "rerun-if-changed"), ["k.mlir", "s.mlir"]);
        let files = fs::read_dir(cargo.out_dir.join("kernels")).unwrap();
        files.map(|file| file.unwrap().metadata().unwrap().modified().unwrap()).collect::<Vec<_>>()
    };
    let times = build();
    assert_eq!((times.len(), build()), (2, times));
}

#[test]
fn an_author_hears_of_stale_code_for_any_target() {
    let folder = tempfile::tempdir().unwrap();
    let targets = ["x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"];
    let (kernels, root) = (Kernels::new("k.mlir").prebuilt("built", targets), folder.path());
    kernels.build_for(&mut Cargo { is_prebuilding: true, ..cargo(root, TWICE) }).unwrap();
    let stale = |kernels: &Kernels, cargo: Cargo| {
        let warnings = instructions(kernels, &cargo, "warning");
        warnings.iter().filter(|warning| warning.contains("it is stale")).count()
    };
    let at_version = |version: &str| Cargo { version: version.into(), ..cargo(root, TWICE) };
    assert_eq!(stale(&kernels, cargo(root, &TWICE.replace('\n', "\r\n"))), 0);
    assert_eq!(stale(&kernels, at_version("1.5.1")), 0);
    assert_eq!(stale(&kernels, at_version("2.0.0")), 2);
    assert_eq!(stale(&kernels, cargo(root, &TWICE.replace("addi", "muli"))), 2);
    assert_eq!(stale(&kernels.clone().threads(2), cargo(root, TWICE)), 2);
    assert_eq!(stale(&kernels.clone().cpus(["x86-64-v2"]), cargo(root, TWICE)), 2);

    let [x86, arm] = targets.map(|target| root.join(format!("built/k.{target}.kernels")));
    fs::rename(arm, x86).unwrap();
    let warnings = instructions(&kernels, &cargo(root, TWICE), "warning");
    assert!(warnings[0].contains("it is for aarch64") && warnings[1].contains("it is missing"));
}
