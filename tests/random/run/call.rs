//! Calls a compiled function on Rust's own types, and compares what it leaves with the oracle's.

use mlir_memref::half::{bf16, f16};
use mlir_memref::num_complex::Complex;
use mlir_memref::signature::Encoding;
use mlir_memref::{Arena, Arg, Module, Sparse, Value};
use ndarray::{ArrayD, ArrayViewD, ArrayViewMutD, IxDyn, ShapeBuilder, Slice};

use crate::oracle::{Array, Expected, Number};
use crate::program::{Argument, Element, Format, Function, Kind, Layout, Passing, Type};
use crate::rng::{Rng, hash};

/// Fills the gaps of a strided argument.
const FILLER: Number = Number::real(77);

trait Native: mlir_memref::Element {
    fn from_number(number: Number) -> Self;
}

macro_rules! native_types {
    ($($element:pat => $rust:ty, $convert:expr;)*) => {
        $(impl Native for $rust {
            fn from_number(number: Number) -> Self {
                let convert: fn(Number) -> Self = $convert;
                convert(number)
            }
        })*

        pub(super) fn hold(argument: &Argument) -> Box<dyn Held> {
            match argument.var.ty.element {
                $($element => hold_as::<$rust>(argument),)*
                odd => unreachable!("{odd} is in a signature"),
            }
        }

        fn check_result(ty: Type, result: &Value, expected: &Array) -> Result<(), String> {
            match ty.element {
                $($element => check_result_as::<$rust>(ty, result, expected),)*
                odd => unreachable!("{odd} is in a signature"),
            }
        }
    };
}

native_types! {
    Element::Int(1) => bool, |x| x.re != 0;
    Element::Int(8) => i8, |x| x.re as i8;
    Element::Int(16) => i16, |x| x.re as i16;
    Element::Int(32) => i32, |x| x.re as i32;
    Element::Int(64) => i64, |x| x.re;
    Element::Index => isize, |x| x.re as isize;
    Element::F16 => f16, |x| f16::from_f64(x.re as f64);
    Element::Bf16 => bf16, |x| bf16::from_f64(x.re as f64);
    Element::F32 => f32, |x| x.re as f32;
    Element::F64 => f64, |x| x.re as f64;
    Element::ComplexF32 => Complex<f32>, |x| Complex::new(x.re as f32, x.im as f32);
    Element::ComplexF64 => Complex<f64>, |x| Complex::new(x.re as f64, x.im as f64);
}

fn compare<T: Native>(actual: ArrayViewD<'_, T>, expected: &Array) -> Result<(), String> {
    if actual.shape() != expected.shape() {
        return Err(format!("its shape is {:?}, not {:?}", actual.shape(), expected.shape()));
    }
    let mut pairs = actual.iter().zip(expected).enumerate();
    match pairs.find(|(_, (actual, expected))| **actual != T::from_number(**expected)) {
        Some((at, (actual, expected))) => {
            Err(format!("element {at} is {actual:?}, not {expected}"))
        }
        None => Ok(()),
    }
}

fn check_result_as<T: Native>(ty: Type, result: &Value, expected: &Array) -> Result<(), String> {
    let actual = match ty.kind {
        Kind::Scalar => result.scalar::<T>().map(|scalar| ArrayD::from_elem(IxDyn(&[]), scalar)),
        Kind::Sparse(_) => result.sparse::<T>().and_then(|sparse| sparse.to_dense()),
        _ => result.view::<T, IxDyn>().map(|view| view.to_owned()),
    };
    compare(actual.map_err(|error| error.to_string())?.view(), expected)
}

/// An argument, as the caller holds it.
pub(super) trait Held {
    fn lend(&mut self) -> Arg<'_>;
    fn lend_for_writing(&mut self) -> Arg<'_> {
        self.lend()
    }
    fn check(&mut self, expected: &Array) -> Result<(), String>;
}

struct Dense<T> {
    ty: Type,
    layout: Layout,
    memory: ArrayD<T>,
}

/// The part of each axis of the memory that holds the argument.
fn part(layout: Layout) -> Slice {
    if layout == Layout::Gapped { Slice::new(1, None, 2) } else { Slice::from(..) }
}

impl<T> Dense<T> {
    fn view(&mut self) -> ArrayViewMutD<'_, T> {
        self.memory.slice_each_axis_mut(|_| part(self.layout))
    }
}

impl<T: Native> Held for Dense<T> {
    fn lend_for_writing(&mut self) -> Arg<'_> {
        self.view().into()
    }

    fn lend(&mut self) -> Arg<'_> {
        match self.ty.kind {
            Kind::Scalar => self.memory[IxDyn(&[])].into(),
            Kind::Tensor => self.memory.slice_each_axis(|_| part(self.layout)).into(),
            _ => self.view().into(),
        }
    }

    fn check(&mut self, expected: &Array) -> Result<(), String> {
        compare(self.view().view(), expected)?;
        let filler = T::from_number(FILLER);
        self.view().fill(filler);
        let is_intact = self.memory.iter().all(|&element| element == filler);
        if is_intact { Ok(()) } else { Err("a gap between its elements was written".into()) }
    }
}

impl<T: Native> Held for Sparse<'static, T> {
    fn lend(&mut self) -> Arg<'_> {
        Arg::from(&*self)
    }

    fn check(&mut self, expected: &Array) -> Result<(), String> {
        compare(self.to_dense().map_err(|error| error.to_string())?.view(), expected)
    }
}

fn hold_as<T: Native>(&Argument { var, ref data, layout }: &Argument) -> Box<dyn Held> {
    let data = data.mapv(T::from_number);
    if let Kind::Sparse(format) = var.ty.kind {
        let encoding = match format {
            Format::Csr => Encoding::csr(),
            Format::Csc => Encoding::csc(),
            Format::Coo => Encoding::coo(2),
            Format::Dcsr => Encoding::csf(2),
            Format::Bsr => Encoding::bsr([2, 2]),
        };
        return Box::new(Sparse::from_dense(&encoding, &data).unwrap());
    }
    let room = |&size: &usize| if layout == Layout::Gapped { 2 * size + 1 } else { size };
    let shape = IxDyn(&Vec::from_iter(data.shape().iter().map(room)));
    let shape = shape.set_f(layout == Layout::ColumnMajor);
    let memory = ArrayD::from_elem(shape, T::from_number(FILLER));
    let mut dense = Dense { ty: var.ty, layout, memory };
    dense.view().assign(&data);
    Box::new(dense)
}

pub fn look_up(module: &Module, function: &Function) -> Result<mlir_memref::Function, String> {
    module.function(&function.name).map_err(|error| format!("failed lookup: {error}"))
}

/// The error starts with the kind of failure and a colon.
pub fn call(
    module: &Module,
    function: &Function,
    expected: &Expected,
) -> Result<Vec<Value>, String> {
    let mut arguments = Vec::from_iter(function.arguments.iter().map(hold));
    let results = look_up(module, function)?
        .call(Vec::from_iter(arguments.iter_mut().map(|argument| argument.lend())))
        .map_err(|error| format!("failed call: {error}"))?;
    assert_eq!(results.len(), expected.results.len());
    for ((var, result), expected) in
        function.body.yields.iter().zip(&results).zip(&expected.results)
    {
        check_result(var.ty, result, expected)
            .map_err(|why| format!("wrong result: {var}: {why}"))?;
    }
    for (position, held) in arguments.iter_mut().enumerate() {
        let var = function.arguments[position].var;
        held.check(&expected.arguments[position])
            .map_err(|why| format!("wrong argument: {var}: {why}"))?;
        if let Passing::Global(result) = function.passing[position] {
            let global = module.global(&format!("{}.{}", function.name, var.id));
            check_result(var.ty, &global.unwrap(), &expected.results[result])
                .map_err(|why| format!("wrong global: {var}: {why}"))?;
        }
    }
    Ok(results)
}

/// Gives up each donor, and takes dense results in buffers of every layout, and others in `values`.
pub fn call_into(
    module: &Module,
    arena: &mut Arena,
    function: &Function,
    expected: &Expected,
    values: &mut [Value],
) -> Result<(), String> {
    let mut arguments = Vec::from_iter(function.arguments.iter().map(hold));
    let is_given = |result: &usize| !function.passing.contains(&Passing::Donated(Some(*result)));
    let buffer = |result: usize| {
        let (var, data) = (function.body.yields[result], expected.results[result].mapv(|_| FILLER));
        let layouts = [(6, Layout::RowMajor), (1, Layout::ColumnMajor), (1, Layout::Gapped)];
        let layout = Rng::new(hash(var.key, result as u64)).weighted(&layouts);
        let is_dense = !matches!(var.ty.kind, Kind::Scalar | Kind::Sparse(_));
        is_dense.then(|| hold(&Argument { var, data, layout }))
    };
    let given = values.iter_mut().enumerate().filter(|(result, _)| is_given(result));
    let mut outputs = Vec::from_iter(given.map(|(result, value)| (result, value, buffer(result))));

    let passed = arguments.iter_mut().zip(&function.passing).map(|(held, passing)| match passing {
        Passing::Donated(_) => held.lend_for_writing().donate(),
        _ => held.lend(),
    });
    let places = outputs.iter_mut().map(|(_, value, buffer)| match buffer {
        Some(buffer) => buffer.lend_for_writing(),
        None => Arg::from(&mut **value),
    });
    look_up(module, function)?
        .call_into(arena, Vec::from_iter(passed), Vec::from_iter(places))
        .map_err(|error| format!("failed call into buffers: {error}"))?;

    for (result, value, buffer) in outputs {
        let (var, expected) = (function.body.yields[result], &expected.results[result]);
        buffer
            .map_or_else(|| check_result(var.ty, value, expected), |mut held| held.check(expected))
            .map_err(|why| format!("wrong output: {var}: {why}"))?;
    }
    for (position, held) in arguments.iter_mut().enumerate() {
        let expected = match function.passing[position] {
            Passing::Donated(Some(result)) => &expected.results[result],
            Passing::Donated(None) => continue,
            _ => &expected.arguments[position],
        };
        let var = function.arguments[position].var;
        held.check(expected)
            .map_err(|why| format!("wrong argument beside outputs: {var}: {why}"))?;
    }
    Ok(())
}
