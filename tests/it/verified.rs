//! Loading with no `unsafe`. The rules themselves are tested under `tests/compiler/verify`.

#![forbid(unsafe_code)]

use mlir_memref::{Compiler, ErrorKind, LoadOptions, args};

const CALLS_OUT: &str = "
func.func private @abs(i32) -> i32
func.func @f(%x: i32) -> i32 { %r = call @abs(%x) : (i32) -> i32 return %r : i32 }";

#[test]
fn a_declared_function_must_be_a_host_function() {
    let compiled = Compiler::new().compile(CALLS_OUT).unwrap();
    assert!(compiled.unverified().is_none());
    // The C library has an `abs`, which `load` would find.
    let error = compiled.load_verified().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unverified);
    assert!(error.to_string().contains("@abs would be native code"), "{error}");

    let options = LoadOptions::new().bind::<i32, i32>("abs", |x| Ok(x + 100)).threads(2);
    let function = compiled.load_verified_with(&options).unwrap().function("f").unwrap();
    assert_eq!(function.call(args![-1]).unwrap()[0].scalar::<i32>().unwrap(), 99);

    let error = compiled.load_verified_with(&options.library("libm.so.6")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unverified);
    assert!(error.to_string().contains("libm.so.6 is native code"), "{error}");
}

#[test]
fn the_error_names_the_first_operation_in_the_way() {
    let source = "func.func @f(%m: memref<4xf32>) -> index {
        memref.dealloc %m : memref<4xf32>
        %address = memref.extract_aligned_pointer_as_index %m : memref<4xf32> -> index
        return %address : index }";
    let compiled = Compiler::new().compile(source).unwrap();
    for error in [compiled.unverified().unwrap(), &compiled.load_verified().unwrap_err()] {
        assert_eq!((error.kind(), error.location().unwrap().line()), (ErrorKind::Unverified, 2));
        assert!(error.to_string().contains("`memref.dealloc`"), "{error}");
    }
}

#[test]
fn a_weight_must_be_given_as_an_array() {
    // The program has a symbol of this name, which must not stand in.
    let source = "memref.global constant @environ : memref<2xf32>
        func.func @f(%i: index) -> f32 {
          %w = memref.get_global @environ : memref<2xf32>
          %r = memref.load %w[%i] : memref<2xf32>
          return %r : f32 }";
    let compiled = Compiler::new().compile(source).unwrap();
    let words = ["no weight was given for @environ"];
    crate::support::assert_fails(compiled.load_verified(), ErrorKind::Load, &words);
    let options = LoadOptions::new().weight("environ", mlir_memref::ndarray::array![3.0f32, 4.0]);
    let function = compiled.load_verified_with(&options).unwrap().function("f").unwrap();
    assert_eq!(function.call(args![1isize]).unwrap()[0].scalar::<f32>().unwrap(), 4.0);
    #[cfg(feature = "safetensors")]
    {
        let error = compiled.load_verified_with(&options.safetensors("w.safetensors")).unwrap_err();
        assert!(error.to_string().contains("w.safetensors would be mapped"), "{error}");
    }
}
