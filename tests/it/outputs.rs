//! Results that go to the caller's buffers.

use mlir_memref::abi::MemRef;
use mlir_memref::signature::Encoding;
use mlir_memref::{
    Arena, Arg, Buffer, Compiler, ErrorKind, Function, In, LoadOptions, Sparse, SparseIn, Value,
    args,
};
use ndarray::{Array1, Array2, Ix1, Ix2, ShapeBuilder, array, s};

use crate::support::*;

const MATMUL: &str = "!M = tensor<?x?xf32>
    func.func @f(%a: !M, %b: !M) -> !M {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %zero = arith.constant 0.0 : f32
      %rows = tensor.dim %a, %c0 : !M
      %columns = tensor.dim %b, %c1 : !M
      %zeros = tensor.splat %zero[%rows, %columns] : !M
      %c = linalg.matmul ins(%a, %b : !M, !M) outs(%zeros : !M) -> !M
      return %c : !M
    }";

fn without_copies(compiler: &Compiler, source: &str) -> Function {
    let module = try_load(compiler, source, &LoadOptions::new().allow_copies(false)).unwrap();
    module.function("f").unwrap()
}

fn counting(rows: usize, columns: usize) -> Array2<f32> {
    Array2::from_shape_fn((rows, columns), |(row, column)| (row * columns + column) as f32)
}

#[test]
fn a_result_is_computed_where_the_caller_wants_it() {
    for compiler in [Compiler::new(), plain()] {
        let f = without_copies(&compiler, MATMUL);
        let typed = f.typed::<(In<f32, Ix2>, In<f32, Ix2>), Buffer<f32, Ix2>>().unwrap();
        let (a, b, mut arena) = (counting(9, 5), counting(5, 7), Arena::new());
        // These rows start at an address that is aligned only for the element.
        let mut table = Array2::from_elem((11, 7), -1.0);
        typed.call_into(&mut arena, (&a, &b), &mut table.slice_mut(s![1..10, ..])).unwrap();
        assert_eq!(table.slice(s![1..10, ..]), a.dot(&b));
        assert_eq!(table.row(0).sum() + table.row(10).sum(), -14.0);

        let mut c = Array2::from_elem((9, 7), f32::NAN);
        f.call_into(&mut arena, args![&a, &b], args![&mut c]).unwrap();
        assert_eq!(c, a.dot(&b));
    }
}

#[test]
fn an_output_of_another_layout_takes_a_copy_unless_that_is_forbidden() {
    let (a, b, mut c) = (counting(3, 5), counting(5, 4), Array2::<f32>::zeros((3, 4).f()));
    let strict = without_copies(&Compiler::new(), MATMUL);
    let error = strict.call_into(&mut Arena::new(), args![&a, &b], args![&mut c]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::CopyNeeded);
    assert!(error.to_string().contains("result 0: its output has the strides [1, 3]"), "{error}");
    function(MATMUL).call_into(&mut Arena::new(), args![&a, &b], args![&mut c]).unwrap();
    assert_eq!(c, a.dot(&b));
}

#[test]
fn a_wrong_shape_is_told_the_right_one_and_nothing_is_written() {
    let (a, b, mut c) = (counting(3, 5), counting(5, 4), Array2::from_elem((4, 3), 9.0f32));
    let error = function(MATMUL).call_into(&mut Arena::new(), args![&a, &b], args![&mut c]);
    assert_eq!(
        error.unwrap_err().to_string(),
        "@f: result 0: it has the shape [3, 4], but its output or donated argument has the shape [4, 3]"
    );
    assert_eq!(c.sum(), 108.0);
}

#[test]
fn a_shape_that_depends_on_the_data_is_checked_before_any_output_is_written() {
    let f = function(
        "func.func @f(%n: tensor<1xindex>) -> (tensor<2xi32>, tensor<?xi32>) {
           %c0 = arith.constant 0 : index
           %seven = arith.constant 7 : i32
           %length = tensor.extract %n[%c0] : tensor<1xindex>
           %number = arith.index_cast %length : index to i32
           %pair = tensor.splat %number : tensor<2xi32>
           %sevens = tensor.splat %seven[%length] : tensor<?xi32>
           return %pair, %sevens : tensor<2xi32>, tensor<?xi32>
         }",
    );
    let (mut arena, mut pair, mut sevens) = (Arena::new(), [0; 2], [0; 3]);
    let error = f.call_into(&mut arena, args![&[4usize]], args![&mut pair, &mut sevens]);
    assert!(error.unwrap_err().to_string().contains("result 1: it has the shape [4]"));
    assert_eq!((pair, sevens), ([0; 2], [0; 3]));
    f.call_into(&mut arena, args![&[3usize]], args![&mut pair, &mut sevens]).unwrap();
    assert_eq!((pair, sevens), ([3; 2], [7; 3]));
}

#[test]
fn sizes_are_foreseen_through_arithmetic_calls_and_loops() {
    let f = without_copies(
        &Compiler::new(),
        "!V = tensor<?xi32>
         func.func private @join(%a: !V, %b: !V) -> !V {
           %both = tensor.concat dim(0) %a, %b : (!V, !V) -> !V
           return %both : !V
         }
         func.func @f(%a: !V, %b: !V, %more: i32) -> !V {
           %c0 = arith.constant 0 : index
           %c1 = arith.constant 1 : index
           %high = arith.index_cast %more : i32 to index
           %both = call @join(%b, %a) : (!V, !V) -> !V
           %padded = tensor.pad %both low[1] high[%high] { ^bb0(%i: index): tensor.yield %more : i32 } : !V to !V
           %r = scf.for %i = %c0 to %high step %c1 iter_args(%t = %padded) -> !V {
             %n = arith.index_cast %i : index to i32
             %next = tensor.insert %n into %t[%i] : !V
             scf.yield %next : !V
           }
           return %r : !V
         }",
    );
    let mut out = [0; 6];
    f.call_into(&mut Arena::new(), args![&[5, 6], &[4], 2], args![&mut out]).unwrap();
    assert_eq!(out, [0, 1, 5, 6, 2, 2]);
}

#[test]
fn each_kind_of_arithmetic_on_sizes_is_foreseen() {
    let cases = [
        ("arith.remui %n, %c4 : index", 3),
        ("arith.shli %n, %c1 : index", 14),
        ("arith.shrui %n, %c1 : index", 3),
        ("arith.index_castui %small : i32 to index", 2),
        ("arith.index_cast %square : i64 to index", 49),
        ("arith.select %is_short, %n, %c4 : index", 4),
        ("arith.select %is_other, %n, %c4 : index", 7),
        ("affine.apply affine_map<(s) -> ((s - 1) floordiv 2 + s mod 3)>(%n)", 4),
        ("affine.min affine_map<(s) -> (s ceildiv 2, 9)>(%n)", 4),
    ];
    let define = |(number, (size, _)): (usize, &(&str, usize))| {
        format!(
            "func.func @f{number}(%n: index, %small: i32) -> tensor<?x1xi32> {{
               %c1 = arith.constant 1 : index
               %c4 = arith.constant 4 : index
               %wide = arith.index_cast %n : index to i64
               %square = arith.muli %wide, %wide : i64
               %is_short = arith.cmpi sle, %n, %c4 : index
               %is_other = arith.cmpi ne, %n, %c4 : index
               %size = {size}
               %flat = tensor.splat %small[%size] : tensor<?xi32>
               %shape = tensor.from_elements %size, %c1 : tensor<2xindex>
               %r = tensor.reshape %flat(%shape) : (tensor<?xi32>, tensor<2xindex>) -> tensor<?x1xi32>
               return %r : tensor<?x1xi32>
             }}"
        )
    };
    let source = String::from_iter(cases.iter().enumerate().map(define));
    let module =
        try_load(&Compiler::new(), &source, &LoadOptions::new().allow_copies(false)).unwrap();
    for (number, (size, length)) in cases.into_iter().enumerate() {
        let (f, mut out) =
            (module.function(&format!("f{number}")).unwrap(), Array2::<i32>::zeros((length, 1)));
        f.call_into(&mut Arena::new(), args![7usize, 2], args![&mut out]).expect(size);
        assert_eq!(out.sum(), 2 * length as i32);
    }
}

#[test]
fn results_that_are_arguments_constants_or_each_other_are_delivered() {
    let f = function(
        "!V = tensor<2xi32>
         func.func @f(%a: !V, %swap: i1) -> (!V, !V, !V, !V, !V) {
           %constant = arith.constant dense<[8, 9]> : !V
           %sum = arith.addi %a, %a : !V
           %square = arith.muli %a, %a : !V
           %x, %y = scf.if %swap -> (!V, !V) { scf.yield %square, %sum : !V, !V } else { scf.yield %sum, %square : !V, !V }
           return %a, %constant, %x, %y, %x : !V, !V, !V, !V, !V
         }",
    );
    for (swap, x, y) in [(false, [6, 10], [9, 25]), (true, [9, 25], [6, 10])] {
        let mut outputs = [[0; 2]; 5];
        f.call_into(&mut Arena::new(), args![&[3, 5], swap], outputs.each_mut().map(Arg::from))
            .unwrap();
        assert_eq!(outputs, [[3, 5], [8, 9], x, y, x]);
    }
}

#[test]
fn scalars_and_sparse_results_replace_their_outputs() {
    let f = function(&format!(
        "!S = tensor<?x?xf64, {}>
         func.func @f(%s: !S) -> (index, tensor<?x?xf64>, !S) {{
           %count = sparse_tensor.number_of_entries %s : !S
           %dense = sparse_tensor.convert %s : !S to tensor<?x?xf64>
           %again = sparse_tensor.convert %dense : tensor<?x?xf64> to !S
           return %count, %dense, %again : index, tensor<?x?xf64>, !S
         }}",
        Encoding::csr()
    ));
    let matrix = array![[0.0, 2.0], [3.0, 4.0]];
    let sparse = Sparse::from_dense(&Encoding::csr(), &matrix).unwrap();
    let empty = || Sparse::from_dense(&Encoding::csr(), &array![[0.0]]).unwrap();

    let typed = f.typed::<SparseIn<f64>, (usize, Buffer<f64, Ix2>, Sparse<f64>)>().unwrap();
    let (mut arena, mut count, mut dense, mut again) =
        (Arena::new(), 0, Array2::ones((2, 2)), empty());
    typed.call_into(&mut arena, &sparse, (&mut count, &mut dense, &mut again)).unwrap();
    drop(arena);
    assert_eq!((count, &dense, again.values()), (3, &matrix, sparse.values()));

    let mut values = [0usize.into(), Array2::<f64>::ones((2, 2)).into(), Value::from(empty())];
    f.call_into(&mut Arena::new(), args![&sparse], values.each_mut().map(Arg::from)).unwrap();
    assert_eq!(values[0].scalar::<usize>().unwrap(), 3);
    assert_eq!(values[1].view::<f64, Ix2>().unwrap(), matrix);
    assert_eq!(values[2].sparse::<f64>().unwrap().values(), sparse.values());
}

#[test]
fn bad_outputs_are_named() {
    let f = function(
        "!V = tensor<2xi32>
         func.func @f(%a: !V, %n: i32) -> (!V, !V, i32) { return %a, %a, %n : !V, !V, i32 }",
    );
    let (a, mut memory, mut scalar) = ([1, 2], Array1::<i32>::zeros(4), Value::from(0));
    let refusal = |outputs: &mut [Arg]| {
        f.call_into(&mut Arena::new(), args![&a, 5], outputs).unwrap_err().to_string()
    };
    let says = |error: String, words: &str| assert!(error.contains(words), "{error}");
    says(refusal(&mut args![&mut [0; 2]]), "expected 3 outputs, got 1");
    says(
        refusal(&mut args![&mut [0; 2], &mut [0.0f32; 2], &mut scalar]),
        "result 1: expected tensor<2xi32>, got tensor<2xf32>",
    );
    says(
        refusal(&mut args![&mut [0; 3], &mut [0; 2], &mut scalar]),
        "result 0: expected tensor<2xi32>, got tensor<3xsi32>",
    );
    says(
        refusal(&mut args![&[0; 2], &mut [0; 2], &mut scalar]),
        "result 0: its output is written, so it must be borrowed with `&mut`",
    );
    says(
        refusal(&mut args![&mut [0; 2], &mut [0; 2], 0]),
        "result 2: its output must be a `&mut Value`",
    );

    let start = memory.as_mut_ptr();
    // SAFETY: each view lies within `memory`, and the call refuses them before it touches any.
    let [first, second] =
        [0, 1].map(|at| unsafe { ndarray::ArrayViewMut1::from_shape_ptr(2, start.add(at)) });
    let (first, second) = (MemRef::<&mut i32, 1>::from(first), MemRef::<&mut i32, 1>::from(second));
    says(
        refusal(&mut args![first, second, &mut scalar]),
        "the output for result 0 and the output for result 1 share memory",
    );
    assert_eq!(memory.sum(), 0);

    // Arrays that interleave do not overlap.
    let (even, odd) = memory.multi_slice_mut((s![..;2], s![1..;2]));
    f.call_into(&mut Arena::new(), args![&a, 5], args![even, odd, &mut scalar]).unwrap();
    assert_eq!((memory, scalar.scalar::<i32>().unwrap()), (array![1, 1, 2, 2], 5));
}

#[test]
fn a_module_that_is_already_lowered_delivers_its_results_too() {
    let source = "func.func @f(%x: i32) -> memref<2xi32> {
        %m = memref.alloc() : memref<2xi32>
        linalg.fill ins(%x : i32) outs(%m : memref<2xi32>)
        return %m : memref<2xi32>
      }";
    let lowered = lower(
        source,
        "convert-linalg-to-loops,convert-scf-to-cf,convert-to-llvm,reconcile-unrealized-casts",
    );
    let compiler = Compiler::new().signature("f", "(i32) -> memref<2xi32>".parse().unwrap());
    let f = function_with(&compiler, &lowered).typed::<i32, Buffer<i32, Ix1>>().unwrap();
    let (mut arena, mut out) = (Arena::new(), array![0, 0]);
    f.call_into(&mut arena, 4, &mut out).unwrap();
    let usage = crate::counting::measure(|| f.call_into(&mut arena, 5, &mut out).unwrap());
    assert_eq!((out, usage.bytes), (array![5, 5], 0));
}
