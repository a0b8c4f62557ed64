//! Random shapes, strides and element types, through a real kernel and back.

use mlir_memref::half::{bf16, f16};
use mlir_memref::num_complex::Complex;
use mlir_memref::{Element, ErrorKind, args};
use ndarray::{ArrayD, ArrayViewMutD, Axis, IxDyn, Slice, array};
use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use crate::support::*;

/// A way to see an array: a start and a step along each axis, and then a rotation of the axes.
#[derive(Clone, Debug)]
struct Layout {
    cuts: [(usize, isize); 3],
    rotation: usize,
}

fn layouts() -> impl Strategy<Value = Layout> {
    let cut = (0..2usize, prop::sample::select(vec![1, 1, 1, 2, -1, -2]));
    (prop::array::uniform3(cut), 0..3usize).prop_map(|(cuts, rotation)| Layout { cuts, rotation })
}

impl Layout {
    fn backing<T>(&self, shape: [usize; 3], value: impl Fn(usize) -> T) -> ArrayD<T> {
        let mut sizes: Vec<_> = shape
            .iter()
            .zip(self.cuts)
            .map(|(size, (start, step))| start + size * step.unsigned_abs())
            .collect();
        sizes.rotate_right(self.rotation);
        ArrayD::from_shape_vec(&sizes[..], (0..sizes.iter().product()).map(value).collect())
            .unwrap()
    }

    fn view<'a, T>(&self, backing: &'a mut ArrayD<T>) -> ArrayViewMutD<'a, T> {
        let mut view =
            backing.view_mut().permuted_axes(&[0, 1, 2].map(|axis| (axis + self.rotation) % 3)[..]);
        for (axis, (start, step)) in self.cuts.into_iter().enumerate() {
            view.slice_axis_inplace(Axis(axis), Slice::new(start as isize, None, step));
        }
        view
    }
}

fn round_trips<T: Element>(element: &str, value: fn(usize) -> T) {
    let layouts_in_mlir =
        ["", ", strided<[?, ?, ?], offset: ?>", ", strided<[?, ?, 1], offset: 3>"];
    let kernel = |(number, layout)| {
        let ty = format!("memref<?x?x?x{element}{layout}>");
        format!(
            "func.func @f{number}(%from: {ty}, %to: {ty}) -> {ty} {{ linalg.copy ins(%from : {ty}) outs(%to : {ty}) return %from : {ty} }}\n"
        )
    };
    let module = load(&layouts_in_mlir.into_iter().enumerate().map(kernel).collect::<String>());
    let cases = (prop::array::uniform3(0..5usize), layouts(), layouts(), 0..3usize, any::<bool>());
    let outcome =
        TestRunner::new(seeded(100)).run(&cases, |(shape, from, to, kernel, is_broadcast)| {
            let (mut source, mut target) = (
                from.backing([if is_broadcast { 1 } else { shape[0] }, shape[1], shape[2]], value),
                to.backing(shape, |_| value(77)),
            );
            let source = from.view(&mut source);
            let (source, mut expected) = (source.broadcast(IxDyn(&shape)).unwrap(), target.clone());
            to.view(&mut expected).assign(&source);
            let returned = array::<T>(
                module
                    .function(&format!("f{kernel}"))
                    .unwrap()
                    .call(args![&source, to.view(&mut target)]),
            );
            prop_assert_eq!(returned, source);
            prop_assert_eq!(target, expected);
            Ok(())
        });
    outcome.unwrap();
}

macro_rules! element_types {
    ($($name:ident: $mlir:literal, $value:expr;)*) => {$(
        #[test]
        fn $name() {
            round_trips($mlir, $value);
        }
    )*};
}

element_types! {
    booleans: "i1", |n| n % 3 == 0;
    signless_bytes: "i8", |n| n as u8;
    signed_bytes: "si8", |n| n as i8;
    unsigned_shorts: "ui16", |n| n as u16;
    signless_shorts: "i16", |n| -(n as i16);
    signless_ints: "i32", |n| -(n as i32);
    unsigned_ints: "ui32", |n| n as u32;
    signless_longs: "i64", |n| (n as i64) << 33;
    unsigned_longs: "ui64", |n| !(n as u64);
    indices: "index", |n| n;
    halves: "f16", |n| f16::from_f32(n as f32);
    brain_floats: "bf16", |n| bf16::from_f32(n as f32);
    floats: "f32", |n| n as f32;
    doubles: "f64", |n| n as f64;
    complex_floats: "complex<f32>", |n| Complex::new(n as f32, -1.0);
    complex_doubles: "complex<f64>", |n| Complex::new(0.5, n as f64);
}

#[test]
fn static_strides_and_affine_layouts_are_honoured() {
    let module = load(
        "func.func @padded(%m: memref<?x?xi32, strided<[3, 1], offset: 1>>) -> i32 {
           %x = affine.load %m[1, 0] : memref<?x?xi32, strided<[3, 1], offset: 1>>
           return %x : i32
         }
         func.func @columns(%m: memref<2x2xi32, affine_map<(i, j) -> (i + 2 * j)>>) -> i32 {
           %x = affine.load %m[1, 0] : memref<2x2xi32, affine_map<(i, j) -> (i + 2 * j)>>
           return %x : i32
         }",
    );
    let (matrix, padded) = (array![[1, 2], [3, 4]], module.function("padded").unwrap());
    for function in [&padded, &module.function("columns").unwrap()] {
        assert_eq!(scalar::<i32>(function.call(args![&matrix])), 3);
        assert_eq!(scalar::<i32>(function.call(args![matrix.t()])), 2);
    }
    assert_fails(
        padded.call(args![&noise::<i32>(&[2, 4], 0)]),
        ErrorKind::Mismatch,
        &["cannot be laid out"],
    );
}
