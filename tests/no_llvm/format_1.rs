//! A library of format 1 that is written in C, whole and damaged.

use std::fs;
use std::path::Path;

use mlir_memref::{ErrorKind, In, LoadOptions, Module, Result, args};
use ndarray::{Ix1, array};

use crate::common::*;

fn open(path: &Path, options: &LoadOptions) -> Result<Module> {
    // SAFETY: the tests' libraries keep the contract, or are refused before they run.
    unsafe { Module::open_with(path, options) }
}

const FORMAT_1: &str = include_str!("../fixtures/format_1.c");

#[test]
fn format_1_still_opens() {
    let folder = tempfile::tempdir().unwrap();
    let options = LoadOptions::new().bind::<In<i32, Ix1>, i32>("total", |values| Ok(values.sum()));
    let module = open(&link(folder.path(), "format_1.c", FORMAT_1, &[]), &options).unwrap();
    let scale = module.function("scale").unwrap();
    let results = scale.call(args![&[1, 2, 3]]).unwrap();
    assert_eq!(
        (results[0].view::<i32, Ix1>().unwrap(), results[1].scalar().unwrap()),
        (array![7, 14, 21].view(), 6)
    );
    assert_fails(scale.call(args![&[1]]), ErrorKind::CheckFailed, &["old.mlir:3:5: got 1 of 2"]);
    assert_fails(module.function("odd"), ErrorKind::Signature, &["100% unsupported"]);
}

#[test]
fn a_bad_library_is_refused_before_any_of_its_code_runs() {
    let folder = tempfile::tempdir().unwrap();
    let trapped = format!(
        "{FORMAT_1} __attribute__((constructor)) static void trap(void) {{ __builtin_trap(); }}"
    );
    let edited = |from: &str, to: &str| {
        open(&link(folder.path(), "bad.c", trapped.replace(from, to), &[]), &LoadOptions::new())
    };
    assert_fails(
        edited("mlir-memref\\t1", "mlir-memref\\t3"),
        ErrorKind::Load,
        &["format 3", "upgrade"],
    );
    assert_fails(edited("any\\t", "future\\tavx9000"), ErrorKind::Load, &["future", "avx9000"]);
    assert_fails(edited("-linux", "-plan9"), ErrorKind::Load, &["plan9"]);
    assert_fails(edited("\".mlir_memref\"", "\".other\""), ErrorKind::Load, &["no manifest"]);
    assert_fails(edited("table[17]", "table[18]"), ErrorKind::Load, &["damaged"]);
    assert_fails(edited("\"end\\n\"", "\"\""), ErrorKind::Load, &["manifest"]);

    let (whole, path) = (
        fs::read(link(folder.path(), "whole.c", &trapped, &[])).unwrap(),
        folder.path().join("cut.so"),
    );
    for length in (0..whole.len()).step_by(211) {
        fs::write(&path, &whole[..length]).unwrap();
        assert_fails(
            open(&path, &LoadOptions::new()),
            ErrorKind::Load,
            &["cut.so", if length < 4 { "not a shared library" } else { "cut off" }],
        );
    }
    assert_fails(
        open(&folder.path().join("absent.so"), &LoadOptions::new()),
        ErrorKind::Io,
        &["absent.so"],
    );
}
