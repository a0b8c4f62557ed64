//! Libraries that were written in C.

use std::path::Path;

use mlir_memref::{Arg, Convention, ErrorKind, InOut, LoadOptions, args};
use ndarray::{Ix1, array, s};

use crate::common::*;
use crate::open_foreign::{open, open_with};

#[test]
fn bare_pointers_serve_c_with_a_constructor() {
    let folder = tempfile::tempdir().unwrap();
    let c = "static int bias; __attribute__((constructor)) static void start(void) { bias = 100; }
             signed char f(int *x, int n, double k, signed char c) { for (int i = 0; i < n; i++) x[i] = x[i] * k + bias; return c; }";
    let path = link(folder.path(), "flat.c", c, &[]);
    let scale = open(
        &path,
        "(memref<?xi32>, i32 {sizes = [[0, 0]]}, f64, i8) -> i8",
        Convention::BarePointers,
    )
    .unwrap();
    let (scale, mut data) =
        (scale.typed::<(InOut<i32, Ix1>, i32, f64, i8), i8>().unwrap(), array![1, 2, 3]);
    assert_eq!(scale.call((&mut data.slice_mut(s![..;2]), 2, 2.0, -5)).unwrap(), -5);
    assert_eq!(data, array![102, 2, 106]);
    assert_fails(
        scale.call((&mut data, 4, 2.0, 0)),
        ErrorKind::Mismatch,
        &["argument 1 is 4", "size 3"],
    );
    assert_fails(
        open(&path, "() -> memref<2xf32>", Convention::BarePointers),
        ErrorKind::Signature,
        &["one real scalar"],
    );
    assert_fails(
        open(&path, "(memref<?xf32, strided<[?]>>)", Convention::BarePointers),
        ErrorKind::Signature,
        &["strided"],
    );
}

#[test]
fn whatever_is_missing_is_named_at_open() {
    let folder = tempfile::tempdir().unwrap();
    let (path, bare) =
        (folder.path(), |path: &Path| open(path, "() -> i32", Convention::BarePointers));
    assert_fails(bare(&path.join("absent.so")), ErrorKind::Io, &["absent.so"]);
    let needy = link(
        path,
        "needy.c",
        "int helper_of_needy(void); int f(void) { return helper_of_needy(); }",
        &[],
    );
    assert_fails(
        open(&needy, "() -> i32", Convention::CInterface),
        ErrorKind::Load,
        &["`_mlir_ciface_f`", "exports are: f"],
    );
    assert_fails(bare(&needy), ErrorKind::Load, &["libneedy.so", "helper_of_needy"]);
    let helper = link(path, "helper.c", "int helper_of_needy(void) { return 4; }", &[]);
    assert_eq!(
        scalar::<i32>(
            open_with(
                &needy,
                "() -> i32",
                Convention::BarePointers,
                &LoadOptions::new().library(helper)
            )
            .unwrap()
            .call(args![])
        ),
        4
    );

    let (uses_other, search) =
        ("int other(void); int f(void) { return other(); }", format!("-L{}", path.display()));
    link(path, "other.c", "int other(void) { return 5; }", &[]);
    assert_fails(
        bare(&link(path, "lost.c", uses_other, &[&search, "-lother"])),
        ErrorKind::Load,
        &["libother.so"],
    );
    assert_eq!(
        scalar::<i32>(
            bare(&link(path, "near.c", uses_other, &[&search, "-lother", "-Wl,-rpath,$ORIGIN"]))
                .unwrap()
                .call(args![])
        ),
        5
    );
}

#[test]
fn a_library_that_cannot_be_unloaded_does_not_shadow_the_next() {
    let folder = tempfile::tempdir().unwrap();
    for version in 0..3 {
        let path = link(
            folder.path(),
            "pinned.c",
            format!("int f(void) {{ return {version}; }}"),
            &["-Wl,-z,nodelete"],
        );
        assert_eq!(
            scalar::<i32>(
                open(&path, "() -> i32", Convention::BarePointers).unwrap().call(args![])
            ),
            version
        );
    }
}

#[test]
fn small_integers_are_extended_in_registers_and_on_the_stack() {
    // Reading an `int` is what clang's code does with a narrower parameter.
    let source =
        "void f(int *seen, int a, int b, int c, int d, int e, int g, int h, int i, int j, int k) {
          int all[] = {a, b, c, d, e, g, h, i, j, k};
          for (int n = 0; n < 10; n++) seen[n] = all[n];
        }";
    let folder = tempfile::tempdir().unwrap();
    let path = link(folder.path(), "narrow.c", source, &[]);
    let seen = |ty: &str, value: &dyn Fn() -> Arg<'static>| {
        let signature = format!("(memref<10xi32>{})", format!(", {ty}").repeat(10));
        let mut seen = [7; 10];
        let mut arguments = vec![Arg::from(&mut seen)];
        arguments.extend((0..10).map(|_| -> Arg<'_> { value() }));
        open(&path, &signature, Convention::BarePointers).unwrap().call(arguments).unwrap();
        seen
    };
    assert_eq!(seen("i1", &|| false.into()), [0; 10]);
    assert_eq!(seen("i1", &|| true.into()), [1; 10]);
    assert_eq!(seen("ui8", &|| 200u8.into()), [200; 10]);
    assert_eq!(seen("si8", &|| (-3i8).into()), [-3; 10]);
    assert_eq!(seen("i8", &|| 253u8.into()), [-3; 10]);
    assert_eq!(seen("ui16", &|| 60_000u16.into()), [60_000; 10]);
    assert_eq!(seen("si16", &|| (-300i16).into()), [-300; 10]);
    assert_eq!(seen("i16", &|| (-300i16).into()), [-300; 10]);
}
