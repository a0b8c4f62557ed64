//! Loading and calling.

use std::fmt::Debug;
use std::hash::Hash;
use std::panic::RefUnwindSafe;
use std::path::{Path, PathBuf};

use mlir_memref::ndarray::{ArrayRef, ArrayView, ArrayViewMut, Dimension, Ix1};
use mlir_memref::signature::Signature;
use mlir_memref::{
    Arg, BoxError, Buffer, Convention, Element, ForeignLibrary, Function, HostParam, HostParams,
    HostResults, In, InOut, LoadOptions, Module, Output, PackedArgs, Param, Params, Result,
    Results, Sparse, SparseIn, TypedFunction, Value,
};

use crate::auto::*;

fn modules<F: AsRef<Path>>(module: &Module) {
    implements!(Module: Clone + Debug + Threads + 'static);
    let _: unsafe fn(F) -> Result<Module> = Module::open;
    let _: unsafe fn(F, &LoadOptions) -> Result<Module> = Module::open_with;
    let _: fn(&Module, &str) -> Result<Function> = Module::function;
    crate::yields::<&str>(module.function_names());
}

fn options<F: Into<PathBuf>>() {
    implements!(LoadOptions: Clone + Debug + Default + Threads + 'static);
    let _: fn() -> LoadOptions = LoadOptions::new;
    let _: fn(LoadOptions, F) -> LoadOptions = LoadOptions::library;
    let _: fn(LoadOptions, bool) -> LoadOptions = LoadOptions::allow_copies;
    let _: fn(LoadOptions, usize) -> LoadOptions = LoadOptions::threads;
}

fn binding<P: HostParams, R: HostResults>(
    name: impl Into<String>,
    closure: impl Fn(P::Views<'_>) -> Result<R, BoxError> + Send + Sync + 'static,
) -> LoadOptions {
    implements!(P, R: 'static);
    LoadOptions::new().bind::<P, R>(name, closure)
}

fn foreign_libraries<N: Into<String>, F: Into<PathBuf>>() {
    implements!(ForeignLibrary: Clone + Debug + Threads + Unwinds);
    let _: fn(F) -> ForeignLibrary = ForeignLibrary::new;
    let _: fn(ForeignLibrary, N, Signature, Convention) -> ForeignLibrary =
        ForeignLibrary::function;
    let _: fn(ForeignLibrary, bool) -> ForeignLibrary = ForeignLibrary::concurrent;
    let _: unsafe fn(&ForeignLibrary) -> Result<Module> = ForeignLibrary::open;
    let _: unsafe fn(&ForeignLibrary, &LoadOptions) -> Result<Module> = ForeignLibrary::open_with;

    implements!(Convention: Copy + Debug + Eq + Hash + Threads + Unwinds);
    let _: [Convention; 4] = [
        Convention::CInterface,
        Convention::AssemblerDirectOut,
        Convention::AssemblerCopyOut { capacity: 1usize },
        Convention::BarePointers,
    ];
}

fn functions<'a, A: AsMut<[Arg<'a>]>, P: Params, R: Results, Any>() {
    implements!(Function, TypedFunction<Any, Any>: Clone + Debug + Threads);
    let _: fn(&Function) -> &str = Function::name;
    let _: fn(&Function) -> &Signature = Function::signature;
    let _: fn(&Function, A) -> Result<Vec<Value>> = Function::call;
    let _: fn(&Function) -> Result<TypedFunction<P, R>> = Function::typed::<P, R>;
    let _: fn(&TypedFunction<P, R>, P::Arguments<'a>) -> Result<R> = TypedFunction::call;
    let _: fn(&TypedFunction<P, R>) -> &Function = TypedFunction::function;
}

fn packed_arguments<'a, A: Into<Arg<'a>>>() {
    implements!(PackedArgs: Debug + Unpin + RefUnwindSafe);
    let _: fn(&Signature) -> PackedArgs<'a> = PackedArgs::new;
    let _: for<'s> fn(&'s mut PackedArgs<'a>, A) -> Result<&'s mut PackedArgs<'a>> =
        PackedArgs::push;
    let _: for<'s> fn(&'s mut PackedArgs<'a>) -> Result<&'s mut [*mut ()]> = PackedArgs::slots;
    let _: unsafe fn(PackedArgs<'a>) -> Result<Vec<Value>> = PackedArgs::finish;
}

fn markers<'a, T: Element, D: Dimension + 'static, Any>() {
    implements!(In<T, D>, InOut<T, D>, SparseIn<T>: Debug);
    implements!(In<Any, Any>, InOut<Any, Any>, SparseIn<Any>: Threads + Unwinds);
    implements!(T, Buffer<T, D>, Sparse<'static, T>: Output);
    implements!(T: HostResults);

    fn takes<'a, P: Param<Argument<'a> = A>, A>() {}
    takes::<'a, T, T>();
    takes::<'a, In<T, D>, &'a ArrayRef<T, D>>();
    takes::<'a, InOut<T, D>, &'a mut ArrayRef<T, D>>();
    takes::<'a, SparseIn<T>, &'a Sparse<'a, T>>();

    fn shows<'a, P: HostParam<View<'a> = V>, V>() {}
    shows::<'a, T, T>();
    shows::<'a, In<T, D>, ArrayView<'a, T, D>>();
    shows::<'a, InOut<T, D>, ArrayViewMut<'a, T, D>>();
}

fn takes_all<'a, P: Params<Arguments<'a> = A>, A>() {}
fn shows_all<'a, P: HostParams<Views<'a> = V>, V>() {}

fn lists_of_one<'a, P: Param, H: HostParam + 'static, R: Output>(
    argument: P::Argument<'a>,
) -> Arg<'a> {
    takes_all::<'a, P, P::Argument<'a>>();
    shows_all::<'a, H, H::View<'a>>();
    implements!(R: Results);
    argument.into()
}

/// Checks the tuple of all these types, and each shorter one.
macro_rules! tuples {
    ($($first:ident $($rest:ident)*)?) => {
        const _: () = {
            fn parameters<'a, $($first: Param, $($rest: Param),*)?>(_: &'a ()) {
                takes_all::<'a, ($($first, $($rest),*)?), ($($first::Argument<'a>, $($rest::Argument<'a>),*)?)>();
            }
            fn host_parameters<'a, $($first: HostParam + 'static, $($rest: HostParam + 'static),*)?>(_: &'a ()) {
                shows_all::<'a, ($($first, $($rest),*)?), ($($first::View<'a>, $($rest::View<'a>),*)?)>();
            }
            fn results<$($first: Output, $($rest: Output),*)?>() {
                implements!(($($first, $($rest),*)?): Results);
            }
            fn host_results<$($first: Element, $($rest: Element),*)?>() {
                implements!(($($first, $($rest),*)?): HostResults);
            }
        };
        $(tuples!($($rest)*);)?
    };
}
tuples!(A B C D E F G H I J K L);

/// Closures and borrows need no annotations.
fn inference(function: &Function, data: &mut ArrayRef<f32, Ix1>) -> Result<f32> {
    let _ = LoadOptions::new().bind::<(In<f32, Ix1>, i32), f32>("f", |(view, _)| Ok(view.sum()));
    let typed = function.typed::<(InOut<f32, Ix1>, i32), f32>()?;
    Ok(typed.call((data, 1))? + typed.call((data, 2))?)
}
