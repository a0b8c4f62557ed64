//! A module that is dropped takes away no code that is still in use.

use std::path::Path;
use std::thread;

use mlir_memref::{Compiler, Convention, Function, LoadOptions, Module, Pipeline, args};
use ndarray::arr0;

use crate::child::in_child;
use crate::open_foreign::open_with;
use crate::support::*;

/// The library's `int f(void)`.
fn open(path: &Path, options: &LoadOptions) -> Function {
    open_with(path, "() -> i32", Convention::BarePointers, options).unwrap()
}

fn call(f: &Function) -> i32 {
    scalar(f.call(args![]))
}

/// A module whose `@f` calls `int helper(void)`.
fn calls_helper(options: &LoadOptions) -> Function {
    let source = "func.func private @helper() -> i32
        func.func @f() -> i32 { %x = call @helper() : () -> i32 return %x : i32 }";
    try_load(&Compiler::new(), source, options).unwrap().function("f").unwrap()
}

/// Gives the threads that a library left behind time to run.
fn linger() {
    thread::sleep(std::time::Duration::from_millis(100));
}

#[test]
fn dropping_a_library_leaves_the_code_that_its_threads_run() {
    in_child(|| {
        let folder = tempfile::tempdir().unwrap();
        let openmp = "int NAME(void) {
              int threads = 0;
              #pragma omp parallel num_threads(2) reduction(+ : threads)
              threads++;
              return threads;
            }";
        let own_thread = "#include <pthread.h>
            #include <unistd.h>
            static void *idle(void *unused) { for (;;) usleep(1000); }
            int NAME(void) { pthread_t thread; return 2 + pthread_create(&thread, 0, idle, 0); }";
        for (index, source) in [openmp, own_thread].into_iter().enumerate() {
            let build = |name: &str| {
                let file = format!("{name}{index}.c");
                link(folder.path(), &file, source.replace("NAME", name), &["-fopenmp"])
            };
            assert_eq!(call(&open(&build("f"), &LoadOptions::new())), 2);
            linger();
            assert_eq!(call(&calls_helper(&LoadOptions::new().library(build("helper")))), 2);
            linger();
        }
    });
}

#[test]
fn dropping_a_module_leaves_the_globals_that_openmp_writes_at_exit() {
    in_child(|| {
        let source = "
            llvm.mlir.global internal @own(7 : i32) : i32
            func.func @f(%m: memref<i32>) {
              omp.parallel {
                %global = llvm.mlir.addressof @own : !llvm.ptr
                %mine = omp.threadprivate %global : !llvm.ptr -> !llvm.ptr
                %x = llvm.load %mine : !llvm.ptr -> i32
                %old = memref.atomic_rmw maxs %x, %m[] : (i32, memref<i32>) -> i32
                omp.terminator
              }
              return
            }";
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("openmp.so");
        let compiler = Compiler::new().pipeline(Pipeline::Custom(TO_LLVM.into()));
        let compiled = compiler.compile(source).unwrap();
        compiled.write_library(&path).unwrap();
        // SAFETY: the module writes only its argument.
        for module in unsafe { [compiled.load(), Module::open(&path)] } {
            let mut seen = arr0(0);
            module.unwrap().function("f").unwrap().call(args![&mut seen]).unwrap();
            assert_eq!(seen, arr0(7));
        }
    });
}

#[test]
fn a_symbol_found_in_another_modules_dependency_outlives_that_module() {
    in_child(|| {
        let folder = tempfile::tempdir().unwrap();
        let helper = link(folder.path(), "helper.c", "int helper(void) { return 4; }", &[]);
        let first = link(folder.path(), "first.c", "int f(void) { return 1; }", &[]);
        let first = open(&first, &LoadOptions::new().library(helper));
        let second = calls_helper(&LoadOptions::new());
        drop(first);
        assert_eq!(call(&second), 4);
    });
}

#[test]
fn a_rebuilt_dependency_gives_the_new_code_although_the_old_stays_loaded() {
    let folder = tempfile::tempdir().unwrap();
    let versions = [0, 1, 2].map(|version| {
        let source = format!("int helper(void) {{ return {version}; }}");
        calls_helper(&LoadOptions::new().library(link(folder.path(), "helper.c", source, &[])))
    });
    assert_eq!(versions.each_ref().map(call), [0, 1, 2]);
}
