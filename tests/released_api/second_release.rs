//! What the release with library format 2 added.

use std::fmt::{Debug, Display};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use mlir_memref::ndarray::{Array, ArrayRef, Dimension, Ix1, Ix2};
use mlir_memref::signature::{Parameter, Signature, Type};
use mlir_memref::testing::{self, Tolerance};
use mlir_memref::{
    Arena, Arg, Buffer, Donated, Element, ElementType, ErrorKind, Function, HostResults,
    LoadOptions, Location, Module, Output, Param, Params, Profile, ProfileRow, Result, Results,
    Sparse, TypedFunction, Value, assert_close, donate,
};

use crate::auto::*;

fn loading<'a, Name: Into<String>, File: AsRef<Path>, V: Into<Value>, A: Into<Arg<'a>>>() {
    let _: fn(File) -> Result<Vec<(String, Result<Signature>)>> = Module::signatures_in;
    let _: unsafe fn(&[u8]) -> Result<Module> = Module::open_bytes;
    let _: unsafe fn(&[u8], &LoadOptions) -> Result<Module> = Module::open_bytes_with;
    let _: fn(&Module, &str) -> Result<Value> = Module::global;
    let _: fn(&Module, &str, A) -> Result<()> = Module::set_global;
    let _: fn(LoadOptions, Name, *const ()) -> LoadOptions = LoadOptions::symbol;
    let _: fn(LoadOptions, Name, V) -> LoadOptions = LoadOptions::weight;
    let _: fn(LoadOptions, bool) -> LoadOptions = LoadOptions::strict;
}

fn hot_loops<'a, A: AsMut<[Arg<'a>]>, P: Params, R: Results, T: Element, D: Dimension + 'static>() {
    implements!(Arena: Debug + Default + Send + Unpin + 'static);
    let _: (fn() -> Arena, fn(&Arena) -> usize) = (Arena::new, Arena::capacity);
    let _: fn(&Function, &mut Arena, A, A) -> Result<()> = Function::call_into;
    let _: fn(&TypedFunction<P, R>, &mut Arena, P::Arguments<'a>, R::Outputs<'a>) -> Result<()> =
        TypedFunction::call_into;
    let _: fn(&mut ArrayRef<T, D>) -> Donated<'_, T, D> = donate;
    let _: fn(Arg<'a>) -> Arg<'a> = Arg::donate;
    let _: unsafe fn(*const T) -> Arg<'a> = Arg::pointer;
    let _: fn(&Parameter) -> bool = Parameter::is_donor;
    let _: fn(&Parameter) -> Option<usize> = Parameter::donated_to;

    fn takes<'a, P: Param<Argument<'a> = A>, A>() {}
    takes::<'a, Donated<T, D>, Donated<'a, T, D>>();
    takes::<'a, &[T], &'a [T]>();
    takes::<'a, &mut [T], &'a mut [T]>();

    fn fills<R: Output<Place = P>, P: ?Sized>() {}
    fills::<T, T>();
    fills::<Buffer<T, D>, ArrayRef<T, D>>();
    fills::<Sparse<'static, T>, Sparse<'static, T>>();
    implements!(Array<T, D>, (T, Array<T, D>): HostResults);
}

fn watching<Printer: Fn(&str) + Send + Sync + 'static>(function: &Function) -> Result<()> {
    let _: fn(&Function, Duration) -> Result<Function> = Function::with_timeout;
    let _: fn(&Function, Arc<AtomicBool>) -> Result<Function> = Function::with_stop_flag;
    let _: fn(&Function, Printer) -> Function = Function::with_printer;

    implements!(Profile: Clone + Debug + Display + Threads + Unwinds);
    implements!(ProfileRow: Clone + Debug + Threads + Unwinds);
    let profile: Profile = function.profile(|function| function.call([]))?;
    crate::yields::<(&ProfileRow, Duration, Duration)>(profile.timeline());
    let ProfileRow { location, operation, kernel, calls, time, .. } = profile.rows()[0].clone();
    let _: (Option<Location>, [String; 2], [u64; 2], Duration) =
        (location, [operation, kernel], [calls, profile.calls()], time);
    Ok(())
}

fn values<T: Element, D: Dimension>(buffer: Buffer<T, Ix1>, mut sparse: Sparse<'_, T>) {
    implements!(i128, u128: Element);
    let _: [fn(Buffer<T, D>) -> Array<T, D>; 2] = [Buffer::into_array, Array::from];
    let _: Result<Buffer<T, Ix2>> = buffer.into_shape_with_order((1, 1));
    let _: &mut [T] = sparse.values_mut();
    let _: fn(Value, ElementType) -> Result<Value> = Value::with_element;
    let _: fn(ElementType) -> bool = ElementType::is_float8;
    let _: fn(ElementType, u8) -> Option<f32> = ElementType::float8_from_bits;
    let _: fn(ElementType, f64) -> Option<u8> = ElementType::float8_to_bits;

    use ElementType::*;
    let _ = [I128, Si128, Ui128, Pointer, F8E5M2, F8E4M3, F8E3M4, F8E4M3Fn, F8E5M2Fnuz];
    let _ = [F8E4M3Fnuz, F8E4M3B11Fnuz, F8E8M0Fnu];
    let _ = [ErrorKind::Unverified, ErrorKind::TimedOut, ErrorKind::Stopped, ErrorKind::Crashed];
}

fn operators(x: &Buffer<f32, Ix1>, y: &Buffer<f32, Ix1>) -> Array<f32, Ix1> {
    x * 2.0 + x - x / y
}

fn comparing(value: &Value, array: &Array<f32, Ix1>) {
    implements!(Tolerance: Copy + Debug + Default + Threads + Unwinds);
    let _: Tolerance = Tolerance::new().rtol(1f64).atol(1f64).ulps(1u32);
    let _: fn(&Signature, u64) -> Result<Vec<Value>> = testing::random_arguments;
    let _: fn(&Type, &[usize], u64) -> Result<Value> = testing::random_value;
    let _: fn(&mut [Value]) -> Vec<Arg<'_>> = testing::args;
    let _: fn(&Value, &Value, Tolerance) -> Result<()> = testing::compare_values;
    let _: fn(&Function, &Function, &[Value], Tolerance) -> Result<()> = testing::compare_functions;
    let _: fn(&Module, &Module, Tolerance) -> Result<()> = testing::compare_modules;
    assert_close!(value, array);
    assert_close!(array, [1.0f32], rtol = 1e-5, atol = 0.0, ulps = 1);
}

fn build_scripts<Text: Into<String>, File: Into<PathBuf>>() {
    use mlir_memref_build::Kernels;

    implements!(Kernels: Clone + Debug + Threads + Unwinds);
    let _: fn(File) -> Kernels = Kernels::new;
    let _: fn(Kernels, Text) -> Kernels = Kernels::name;
    let _: fn(Kernels, Vec<Text>) -> Kernels = Kernels::cpus;
    let _: fn(Kernels, usize) -> Kernels = Kernels::threads;
    let _: [fn(Kernels, bool) -> Kernels; 2] = [Kernels::checks, Kernels::exact_arithmetic];
    let _: fn(Kernels, File) -> Kernels = Kernels::schedule;
    let _: fn(Kernels, File, Vec<Text>) -> Kernels = Kernels::prebuilt;
    let _: unsafe fn(Kernels) -> Kernels = Kernels::trust;
    let _: fn(&Kernels) -> mlir_memref_build::Result<()> = Kernels::build;
    let _: fn(&mlir_memref_build::Error) -> mlir_memref_build::ErrorKind = mlir_memref::Error::kind;
}

#[cfg(feature = "jit")]
fn compiling<Text: Into<String>, Folder: Into<PathBuf>, Source: AsRef<[u8]>>(
    compiled: &mlir_memref::Compiled,
) {
    use mlir_memref::melior::ExecutionEngine;
    use mlir_memref::{Compiled, Compiler, Error};

    let _: fn(Compiler, Text, usize, Option<usize>) -> Compiler = Compiler::donate;
    let _: fn(Compiler, Text, usize, usize) -> Compiler = Compiler::donate;
    let _: fn(Compiler, Text, usize) -> Compiler = Compiler::any_strides;
    let _: fn(Compiler, Vec<Text>) -> Compiler = Compiler::cpus;
    let _: [fn(Compiler, Text) -> Compiler; 4] =
        [Compiler::export, Compiler::target, Compiler::c_interface, Compiler::ir_after];
    let _: [fn(Compiler, bool) -> Compiler; 3] =
        [Compiler::stoppable, Compiler::profile, Compiler::debug_info];
    let _: fn(Compiler) -> Compiler = Compiler::isolated;
    let _: fn(Compiler, Duration) -> Compiler = Compiler::compile_timeout;
    let _: [fn(Compiler, u64) -> Compiler; 2] = [Compiler::memory_limit, Compiler::cache_limit];
    let _: [fn(Compiler, Folder) -> Compiler; 2] = [Compiler::cache, Compiler::reproducers];
    let _: fn(&Compiler, Source, &str) -> Result<Compiled> = Compiler::compile_named;

    crate::yields::<&str>(compiled.plans());
    let _: fn(&Compiled) -> Option<&Error> = Compiled::unverified;
    let _: fn(&Compiled) -> Option<&str> = Compiled::c_header;
    let _: fn(&Compiled) -> Result<Module> = Compiled::load_verified;
    let _: fn(&Compiled, &LoadOptions) -> Result<Module> = Compiled::load_verified_with;
    let _: unsafe fn(&Compiler, &Compiler, Source, Tolerance) -> Result<()> =
        testing::compare_compilers;

    type Functions = Vec<(String, Signature)>;
    let _: unsafe fn(ExecutionEngine, Functions) -> Result<Module> = Module::from_engine;
    let _: unsafe fn(ExecutionEngine, Functions, &LoadOptions) -> Result<Module> =
        Module::from_engine_with;
}

#[cfg(feature = "safetensors")]
fn weight_files<File: Into<PathBuf>>() {
    let _: fn(LoadOptions, File) -> LoadOptions = LoadOptions::safetensors;
}

#[cfg(feature = "dlpack")]
fn dlpack<'a, T: Element, D: Dimension>(tensor: &'a mut mlir_memref::DlpackTensor) -> Arg<'a> {
    use std::ffi::c_void;

    use mlir_memref::DlpackTensor;
    use mlir_memref::ndarray::{ArrayView, ArrayViewMut};

    implements!(DlpackTensor: Debug + TryFrom<Value>);
    let _: fn(Buffer<T, D>) -> DlpackTensor = DlpackTensor::from;
    let _: unsafe fn(*mut c_void) -> Result<DlpackTensor> = DlpackTensor::from_raw;
    let _: fn(DlpackTensor) -> *mut c_void = DlpackTensor::into_raw;
    let _: fn(&DlpackTensor) -> Type = DlpackTensor::ty;
    let _: fn(&DlpackTensor) -> Result<ArrayView<'_, T, D>> = DlpackTensor::view;
    let _: fn(&mut DlpackTensor) -> Result<ArrayViewMut<'_, T, D>> = DlpackTensor::view_mut;
    let _ = Arg::from(&*tensor);
    tensor.into()
}

#[cfg(feature = "faer")]
fn faer<T: Element>(matrix: &mut mlir_memref::faer::Mat<T>) {
    use mlir_memref::faer::{MatMut, MatRef};

    let _: fn(&Buffer<T, Ix2>) -> MatRef<'_, T> = Buffer::as_faer;
    let _: fn(&mut Buffer<T, Ix2>) -> MatMut<'_, T> = Buffer::as_faer_mut;
    let _ = [Arg::from(&*matrix), Arg::from(matrix.as_ref())];
    let _ = Arg::from(matrix.as_mut());
    let _ = Arg::from(matrix);
}

#[cfg(feature = "nalgebra")]
fn nalgebra<T: Element>(matrix: &mut mlir_memref::nalgebra::DMatrix<T>) {
    let _: [fn(&Buffer<T, Ix2>) -> Result<mlir_memref::nalgebra::DMatrixView<'_, T>>; 2] =
        [Buffer::as_nalgebra, Buffer::as_nalgebra_transposed];
    let _ = Arg::from(&*matrix);
    let _ = Arg::from(matrix);
}
