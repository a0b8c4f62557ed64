//! What the system's loader shares between foreign libraries, and what it unloads.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, thread};

use mlir_memref::{Convention, Function, LoadOptions, args};

use crate::child::in_child;
use crate::common::*;
use crate::open_foreign;

/// The library's `int f(void)`.
fn open_with(path: &Path, options: &LoadOptions) -> Function {
    open_foreign::open_with(path, "() -> i32", Convention::BarePointers, options).unwrap()
}

fn open(path: &Path) -> Function {
    open_with(path, &LoadOptions::new())
}

fn call(f: &Function) -> i32 {
    scalar(f.call(args![]))
}

fn mappings_of(name: &str) -> usize {
    fs::read_to_string("/proc/self/maps").unwrap().matches(name).count()
}

#[test]
fn libraries_that_only_compute_are_unloaded() {
    in_child(|| {
        let folder = tempfile::tempdir().unwrap();
        let source = "#include <math.h>
            #include <stdlib.h>
            int helper(void);
            void *volatile memory;
            int f(void) { free(memory = malloc(8)); return cbrt(helper()) + 0.5; }";
        let path = link(folder.path(), "root.c", source, &["-lm"]);
        for root in [2, 3] {
            let source = format!("int helper(void) {{ return {}; }}", root * root * root);
            let helper = link(folder.path(), &format!("cube{root}.c"), source, &[]);
            let f = open_with(&path, &LoadOptions::new().library(helper));
            assert_eq!(call(&f), root);
            assert!(mappings_of("memfd:mlir-memref") > 0 && mappings_of("libcube") > 0);
            drop(f);
            assert_eq!(mappings_of("memfd:mlir-memref") + mappings_of("libcube"), 0);
        }
    });
}

/// A library that is opened where it lies, and stays loaded.
fn with_origin(folder: &Path, source: &str) -> PathBuf {
    link(folder, "near.c", format!("#include <unistd.h>\n{source}"), &["-Wl,-rpath,$ORIGIN"])
}

#[test]
fn modules_that_share_a_librarys_globals_take_turns_with_each_other() {
    let folder = tempfile::tempdir().unwrap();
    let path = with_origin(
        folder.path(),
        "static volatile int count;
         int f(void) { int old = count; usleep(100); count = old + 1; return old; }",
    );
    let alias = folder.path().join("alias.so");
    std::os::unix::fs::symlink(&path, &alias).unwrap();
    let functions = [&path, &path, &alias].map(|path| open(path));
    thread::scope(|scope| {
        for f in &functions {
            scope.spawn(|| (0..50).map(|_| call(f)).max());
        }
    });
    assert_eq!(call(&functions[0]), 150);
}

#[test]
fn a_rebuilt_file_gives_the_new_code_although_the_old_stays_loaded() {
    let folder = tempfile::tempdir().unwrap();
    let mut held = Vec::new();
    for version in 0..3 {
        let source = format!("int f(void) {{ return usleep(1) + {version}; }}");
        let path = with_origin(folder.path(), &source);
        held.push(open(&path));
    }
    assert_eq!(held.iter().map(call).collect::<Vec<_>>(), [0, 1, 2]);
}

const INLINE_STATICS: &str = "
    inline int &own() { static int count; return count; }
    inline int &common() { static int count; return count; }";

#[test]
fn each_copy_has_its_own_inline_statics() {
    in_child(|| {
        let folder = tempfile::tempdir().unwrap();
        let source = format!("{INLINE_STATICS} extern \"C\" int f() {{ return own()++; }}");
        let path = link(folder.path(), "count.cpp", source, &[]);
        let (first, second) = (open(&path), open(&path));
        assert_eq!([&first, &first, &second, &first].map(call), [0, 1, 0, 2]);
    });
}

#[test]
fn an_inline_static_that_a_dependency_has_too_stays_shared_with_it() {
    in_child(|| {
        let folder = tempfile::tempdir().unwrap();
        let source = format!("{INLINE_STATICS} void bump() {{ common() += 10; }}");
        let dependency = link(folder.path(), "dependency.cpp", source, &[]);
        let source = format!(
            "{INLINE_STATICS} void bump(); extern \"C\" int f() {{ bump(); return common() + own()++; }}"
        );
        let path = link(folder.path(), "count.cpp", source, &[dependency.to_str().unwrap()]);
        let (first, second) = (open(&path), open(&path));
        assert_eq!([&first, &first, &second, &first].map(call), [10, 21, 30, 42]);
    });
}

#[test]
fn an_open_library_holds_no_descriptor() {
    in_child(|| {
        let folder = tempfile::tempdir().unwrap();
        let source = "static int count; int f(void) { return count++; }";
        let path = link(folder.path(), "count.c", source, &[]);
        let descriptors = || fs::read_dir("/proc/self/fd").unwrap().count();
        let before = descriptors();
        let functions: Vec<_> = (0..1100).map(|_| open(&path)).collect();
        assert_eq!(descriptors(), before);
        assert!(functions.iter().all(|f| call(f) == 0));
    });
}

/// A debugger reads each library by the name that the loader has for it.
#[test]
fn a_copys_name_means_that_copy_or_nothing_in_another_process() {
    let folder = tempfile::tempdir().unwrap();
    let source = r#"#define _GNU_SOURCE
        #include <dlfcn.h>
        #include <stdio.h>
        #include <stdlib.h>
        static int status = -1;
        __attribute__((constructor)) static void compare(void) {
          Dl_info own;
          char command[4096];
          dladdr(&status, &own);
          sprintf(command, "cd FOLDER && echo %1$s >name && cmp -s libnamed.so %1$s", own.dli_fname);
          status = system(command);
        }
        int f(void) { return status; }"#;
    let source = source.replace("FOLDER", folder.path().to_str().unwrap());
    let path = link(folder.path(), "named.c", source, &[]);
    let f = open(&path);
    assert_eq!(call(&f), 0);

    let name = fs::read_to_string(folder.path().join("name")).unwrap();
    let _takes_the_descriptor = std::io::pipe().unwrap();
    let mut compare = Command::new("sh");
    compare.args(["-c", "test ! -e $0 || { test -f $0 && cmp $0 $1; }", name.trim()]).arg(path);
    assert!(compare.status().unwrap().success());
}
