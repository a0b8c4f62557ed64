//! Kernels call Rust closures.

use std::error::Error;
use std::sync::{Arc, OnceLock};

use mlir_memref::num_complex::Complex32;
use mlir_memref::{Compiler, ErrorKind, Function, In, InOut, LoadOptions, Module, OptLevel, args};
use ndarray::{Array1, Array2, Ix1, IxDyn, arr0};

use crate::child::in_child;
use crate::counting::measure;
use crate::support::*;

const CALLS_HOST: &str = "
    func.func private @host(i32) -> i32
    func.func @f(%x: i32) -> i32 {
      %n = arith.index_cast %x : i32 to index
      %held = memref.alloc(%n) : memref<?xi32>
      %y = call @host(%x) : (i32) -> i32
      affine.store %y, %held[0] : memref<?xi32>
      return %y : i32
    }";

fn bound(source: &str, options: &LoadOptions) -> Function {
    try_load(&Compiler::new(), source, options).unwrap().function("f").unwrap()
}

#[test]
fn a_closure_reads_and_writes_views_and_returns_scalars() {
    let source = "
        func.func private @host(memref<2xi32, strided<[2]>> {llvm.readonly}, memref<*xi32>, tensor<?xi32>, complex<f32>) -> (i1, complex<f32>) attributes {llvm.emit_c_interface}
        func.func @f(%m: memref<4xi32>, %out: memref<*xi32>, %t: tensor<?xi32>, %z: complex<f32>) -> (i1, complex<f32>) {
          %even = memref.subview %m[0] [2] [2] : memref<4xi32> to memref<2xi32, strided<[2]>>
          %r:2 = call @host(%even, %out, %t, %z) : (memref<2xi32, strided<[2]>>, memref<*xi32>, tensor<?xi32>, complex<f32>) -> (i1, complex<f32>)
          return %r#0, %r#1 : i1, complex<f32>
        }";
    let options = LoadOptions::new()
        .bind::<(In<i32, Ix1>, InOut<i32, IxDyn>, In<i32, Ix1>, Complex32), (bool, Complex32)>(
            "host",
            |(even, mut out, tensor, z)| {
                out.assign(&(&even + &tensor));
                Ok((true, z.conj()))
            },
        );
    let mut out = [0; 2];
    let results = bound(source, &options)
        .call(args![&[1, 2, 3, 4], &mut out, &[10, 20], Complex32::new(1.0, 2.0)])
        .unwrap();
    assert_eq!(
        (out, results[0].scalar().unwrap(), results[1].scalar().unwrap()),
        ([11, 23], true, Complex32::new(1.0, -2.0))
    );
}

#[test]
fn an_error_or_a_panic_comes_out_of_the_call() {
    let options = LoadOptions::new().bind::<i32, i32>("host", |x| match x {
        1 => Err(std::fmt::Error.into()),
        2 => panic!("two is too many"),
        _ => Ok(-x),
    });
    let f = bound(CALLS_HOST, &options);
    assert_eq!(
        measure(|| assert!(
            f.call(args![1]).unwrap_err().source().unwrap().is::<std::fmt::Error>()
        ))
        .live,
        0
    );
    assert_fails(f.call(args![2]), ErrorKind::Host, &["@f", "@host", "two is too many"]);
    assert_eq!(scalar::<i32>(f.call(args![3])), -3);
}

#[test]
fn the_closures_type_is_checked_at_load() {
    let load = |source, options| try_load(&Compiler::new(), source, &options);
    assert_fails(
        load(CALLS_HOST, LoadOptions::new().bind::<f32, i32>("host", |_| Ok(0))),
        ErrorKind::Mismatch,
        &["@host", "i32", "f32"],
    );
    assert_fails(
        load(CALLS_HOST, LoadOptions::new().bind::<i32, ()>("host", |_| Ok(()))),
        ErrorKind::Mismatch,
        &["0 results"],
    );
    let takes_tensor = "func.func private @host(tensor<1xi32>) func.func @f(%t: tensor<1xi32>) { call @host(%t) : (tensor<1xi32>) -> () return }";
    assert_fails(
        load(takes_tensor, LoadOptions::new().bind::<InOut<i32, Ix1>, ()>("host", |_| Ok(()))),
        ErrorKind::Mismatch,
        &["must be `In`"],
    );
}

#[test]
fn views_that_would_alias_are_refused() {
    let source = "func.func private @host(memref<1xi32>, memref<1xi32>) func.func @f(%m: memref<1xi32>) { call @host(%m, %m) : (memref<1xi32>, memref<1xi32>) -> () return }";
    let options =
        LoadOptions::new().bind::<(In<i32, Ix1>, InOut<i32, Ix1>), ()>("host", |_| Ok(()));
    assert_fails(
        bound(source, &options).call(args![&mut [0]]),
        ErrorKind::Host,
        &["overlaps argument 0"],
    );
}

#[test]
fn a_closure_may_call_a_kernel_unless_that_module_takes_turns() {
    let recursive = |source: &str| {
        let cell = Arc::new(OnceLock::<Function>::new());
        let inner = Arc::downgrade(&cell);
        let factorial = move |x: i32| match x {
            1 => Ok(1),
            _ => Ok(x * inner.upgrade().unwrap().get().unwrap().call(args![x - 1])?[0]
                .scalar::<i32>()?),
        };
        cell.get_or_init(|| bound(source, &LoadOptions::new().bind::<i32, i32>("host", factorial)))
            .call(args![5])
    };
    assert_eq!(scalar::<i32>(recursive(CALLS_HOST)), 120);
    let error = recursive(&format!("memref.global @state : memref<i32> = dense<0> {CALLS_HOST}"))
        .unwrap_err();
    assert_eq!(
        error.source().unwrap().downcast_ref::<mlir_memref::Error>().unwrap().kind(),
        ErrorKind::Reentered
    );
}

#[test]
fn a_closure_takes_the_place_of_a_system_function() {
    let source = "func.func private @cbrt(f64) -> f64 func.func @f(%x: f64) -> f64 { %y = call @cbrt(%x) : (f64) -> f64 return %y : f64 }";
    assert_eq!(scalar::<f64>(function(source).call(args![8.0])), 2.0);
    assert_eq!(
        scalar::<f64>(
            bound(source, &LoadOptions::new().bind::<f64, f64>("cbrt", |x| Ok(-x)))
                .call(args![8.0])
        ),
        -8.0
    );
}

#[test]
fn a_closure_reads_a_broadcast() {
    let source = "
        !T = memref<?xi32, strided<[?]>>
        func.func private @host(!T {llvm.readonly}) -> i32
        func.func @f(%m: !T) -> i32 { %x = call @host(%m) : (!T) -> i32 return %x : i32 }";
    let options = LoadOptions::new().bind::<In<i32, Ix1>, i32>("host", |values| {
        assert_eq!(values.strides(), [0]);
        Ok(values.sum())
    });
    assert_eq!(
        scalar::<i32>(bound(source, &options).call(args![arr0(7).broadcast(3).unwrap()])),
        21
    );
}

#[test]
fn a_closure_may_write_a_global_unless_it_is_constant() {
    in_child(|| {
        let source = |kind: &str| {
            format!(
                "memref.global \"private\" {kind} @table : memref<4xi8> = dense<[1, 2, 3, 4]>
                 func.func private @host(memref<*xi8>)
                 func.func @f() -> i8 {{
                   %g = memref.get_global @table : memref<4xi8>
                   %end = memref.subview %g[3] [1] [1] : memref<4xi8> to memref<1xi8, strided<[1], offset: 3>>
                   %any = memref.cast %end : memref<1xi8, strided<[1], offset: 3>> to memref<*xi8>
                   call @host(%any) : (memref<*xi8>) -> ()
                   %x = affine.load %g[3] : memref<4xi8>
                   return %x : i8
                 }}"
            )
        };
        let writes = LoadOptions::new().bind::<InOut<i8, IxDyn>, ()>("host", |mut values| {
            values += 10;
            Ok(())
        });
        let folder = tempfile::tempdir().unwrap();
        let call_both_ways = |kind, options: &LoadOptions| {
            let (compiled, path) =
                (Compiler::new().compile(source(kind)).unwrap(), folder.path().join("table.so"));
            compiled.write_library(&path).unwrap();
            // SAFETY: the module itself writes nothing.
            unsafe { [compiled.load_with(options), Module::open_with(path, options)] }
                .map(|module| module?.function("f")?.call(args![]))
        };
        for outcome in call_both_ways("constant", &writes) {
            assert_fails(outcome, ErrorKind::Host, &["@host", "argument 0", "constant"]);
        }
        assert_eq!(call_both_ways("", &writes).map(scalar::<i8>), [14; 2]);
        let reads = LoadOptions::new().bind::<In<i8, IxDyn>, ()>("host", |_| Ok(()));
        assert_eq!(call_both_ways("constant", &reads).map(scalar::<i8>), [4; 2]);
    });
}

#[test]
fn a_panic_whose_payload_panics_when_dropped_is_an_error() {
    in_child(|| {
        struct Bomb;
        impl Drop for Bomb {
            fn drop(&mut self) {
                std::panic::panic_any(Bomb);
            }
        }
        let options = LoadOptions::new().bind::<i32, i32>("host", |x| match x {
            1 => std::panic::panic_any(Bomb),
            _ => Ok(x),
        });
        let f = bound(CALLS_HOST, &options);
        assert_fails(f.call(args![1]), ErrorKind::Host, &["@host", "panicked"]);
        assert_eq!(scalar::<i32>(f.call(args![2])), 2);
    });
}

/// The C functions take whole `int`s, and so see what a callee that trusts the ABI would.
#[test]
fn small_integers_reach_native_functions_widened() {
    let folder = tempfile::tempdir().unwrap();
    let source = "static long long digits(int flag, int low, int high) { return flag * 100000000LL + high * 1000LL + low; }
        long long direct(int flag, int low, int high) { return digits(flag, low, high); }
        long long _mlir_ciface_wrapped(int flag, int low, int high) { return digits(flag, low, high); }
        void _mlir_ciface_paired(long long *results, int flag, int low, int high) { results[0] = results[1] = digits(flag, low, high); }";
    let options = LoadOptions::new().library(link(folder.path(), "widths.c", source, &[]));
    let kernel = "
        func.func private @direct(i1, i8, ui16) -> i64
        func.func private @wrapped(i1, i8, ui16) -> i64 attributes {llvm.emit_c_interface}
        func.func private @paired(i1, i8, ui16) -> (i64, i64) attributes {llvm.emit_c_interface}
        func.func @f(%x: i32) -> (i64, i64, i64, i64) {
          %flag = arith.trunci %x : i32 to i1
          %low = arith.trunci %x : i32 to i8
          %half = arith.trunci %x : i32 to i16
          %high = builtin.unrealized_conversion_cast %half : i16 to ui16
          %a = call @direct(%flag, %low, %high) : (i1, i8, ui16) -> i64
          %b = call @wrapped(%flag, %low, %high) : (i1, i8, ui16) -> i64
          %c:2 = call @paired(%flag, %low, %high) : (i1, i8, ui16) -> (i64, i64)
          %pointer = func.constant @direct : (i1, i8, ui16) -> i64
          %d = call_indirect %pointer(%flag, %low, %high) : (i1, i8, ui16) -> i64
          return %a, %b, %c#1, %d : i64, i64, i64, i64
        }";
    for compiler in [Compiler::new(), plain(), Compiler::new().opt_level(OptLevel::O0)] {
        let f = try_load(&compiler, kernel, &options).unwrap().function("f").unwrap();
        for (x, expected) in [(0x1234_fffe, 65_533_998i64), (0x7654_8003, 132_771_003)] {
            let results = f.call(args![x]).unwrap();
            assert_eq!([0, 1, 2, 3].map(|n| results[n].scalar::<i64>().unwrap()), [expected; 4]);
        }
    }
}

#[test]
fn a_closure_returns_arrays_that_the_call_then_owns() {
    let source = "
        func.func private @host(index) -> (tensor<?x2xi32>, i32, memref<?xi32>)
        func.func @f(%n: index) -> (tensor<?x2xi32>, i32, memref<?xi32>) {
          %t, %x, %m = call @host(%n) : (index) -> (tensor<?x2xi32>, i32, memref<?xi32>)
          %twice = arith.addi %t, %t : tensor<?x2xi32>
          return %twice, %x, %m : tensor<?x2xi32>, i32, memref<?xi32>
        }";
    let options = LoadOptions::new().bind::<usize, (Array2<i32>, i32, Array1<i32>)>("host", |n| {
        let transposed =
            Array2::from_shape_fn((n, n), |(i, j)| (10 * i + j) as i32).reversed_axes();
        Ok((transposed, 7, (0..n as i32 - 2).collect()))
    });
    let module = Compiler::new().compile(source).unwrap().load_verified_with(&options).unwrap();
    let f = module.function("f").unwrap();
    let results = f.call(args![2usize]).unwrap();
    let shown: Vec<_> = results.iter().map(ToString::to_string).collect();
    assert_eq!(shown, ["[[0, 20],\n [2, 22]]", "7", "[]"]);
    assert_fails(f.call(args![3usize]), ErrorKind::Host, &["tensor<?x2xi32>", "[3, 3]"]);

    let source = "
        func.func private @host(index) -> memref<?xi32> attributes {llvm.emit_c_interface}
        func.func @f(%n: index) -> memref<?xi32> {
          %dropped = call @host(%n) : (index) -> memref<?xi32>
          %freed = call @host(%n) : (index) -> memref<?xi32>
          memref.dealloc %freed : memref<?xi32>
          %kept = call @host(%n) : (index) -> memref<?xi32>
          return %kept : memref<?xi32>
        }";
    let count = |n| Ok((0..n as i32).collect());
    let f = bound(source, &LoadOptions::new().bind::<usize, Array1<i32>>("host", count));
    assert_eq!(elements::<i32>(f.call(args![3usize])), [0, 1, 2]);
    assert_eq!(measure(|| drop(f.call(args![1000usize]).unwrap())).live, 0);
}

#[test]
fn a_name_may_have_its_at_sign_and_strict_options_must_all_be_used() {
    let source = "
        func.func private @round(f64) -> f64
        func.func @f(%x: f64) -> f64 { %y = call @round(%x) : (f64) -> f64 return %y : f64 }";
    let options = LoadOptions::new().bind::<f64, f64>("@round", |x| Ok(-x)).strict(true);
    assert_eq!(scalar::<f64>(bound(source, &options).call(args![1.25])), -1.25);
    for (options, words) in [
        (options.clone().bind::<f64, f64>("ruond", Ok), &["@ruond", "[@round]"][..]),
        (options.clone().symbol("spare", std::ptr::dangling()), &["`spare`"]),
        (options.clone().weight("w", ndarray::array![1.0f32]), &["@w"]),
    ] {
        assert_fails(try_load(&plain(), source, &options), ErrorKind::Load, words);
        assert!(try_load(&plain(), source, &options.strict(false)).is_ok());
    }
}

#[test]
fn a_symbol_can_be_given_by_its_address() {
    extern "C" fn negate(x: i32) -> i32 {
        -x
    }
    let options = LoadOptions::new().symbol("host", negate as _).strict(true);
    let (compiled, folder) = (plain().compile(CALLS_HOST).unwrap(), tempfile::tempdir().unwrap());
    let path = folder.path().join("f.so");
    compiled.write_library(&path).unwrap();
    // SAFETY: `negate` has the type that the module declares.
    for module in unsafe { [compiled.load_with(&options), Module::open_with(&path, &options)] } {
        assert_eq!(scalar::<i32>(module.unwrap().function("f").unwrap().call(args![3])), -3);
    }
    assert_fails(compiled.load_verified_with(&options), ErrorKind::Unverified, &["`host`"]);
}
