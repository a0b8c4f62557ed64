//! A bad request is an error, and the next good one still works.

use mlir_memref::{Compiler, ErrorKind, LoadOptions, Pipeline, args};
use ndarray::{Array2, array};

use crate::support::*;

const CONSTANTS: &str =
    "%c0 = arith.constant 0 : index %c1 = arith.constant 1 : index %zero = arith.constant 0 : i32";

/// Runs `body`, which makes `%r` of type `result` from the four elements of `%t` or `%m`, and `%n`.
#[track_caller]
fn accepts_and_refuses(body: &str, result: &str, good: isize, bad: &[(isize, &str)]) {
    let source = format!(
        "!T = tensor<?xi32> !M = memref<?xi32> func.func @f(%t: !T, %m: !M, %n: index) -> {result} {{ {CONSTANTS}\n{body}\n return %r : {result} }}"
    );
    for compiler in [Compiler::new(), plain()] {
        let f = function_with(&compiler, &source);
        let call = |n: isize| f.call(args![&[1, 2, 3, 4], &mut [1, 2, 3, 4], n]);
        for &(n, words) in bad {
            assert_fails(call(n), ErrorKind::CheckFailed, &["@f", "<source>:", words]);
        }
        call(good).unwrap();
    }
}

macro_rules! checked {
    ($($name:ident: $body:expr => $result:literal, $good:literal, $bad:expr;)*) => {$(
        #[test]
        fn $name() {
            accepts_and_refuses(&$body, $result, $good, &$bad);
        }
    )*};
}

fn through_map(map: &str) -> String {
    format!(
        "%e = tensor.empty(%n) : !T
         %r = linalg.generic {{indexing_maps = [affine_map<(i) -> ({map})>, affine_map<(i) -> (i)>], iterator_types = [\"parallel\"]}}
           ins(%t : !T) outs(%e : !T) {{ ^bb0(%x: i32, %y: i32): linalg.yield %x : i32 }} -> !T"
    )
}

const OTHER: &str = "%o = tensor.splat %zero[%n] : !T";

checked! {
    operands_that_disagree_even_if_one_is_empty: format!("{OTHER} %r = arith.addi %t, %o : !T") => "!T", 4, [(3, "size 3"), (0, "size 0")];
    a_map_that_runs_backwards: through_map("2 - i") => "!T", 3, [(4, "index -1")];
    a_map_with_a_stride: through_map("2 * i + 1") => "!T", 2, [(3, "index 5")];
    a_map_with_a_remainder: through_map("i mod 5") => "!T", 4, [(5, "index 4"), (9, "index 4")];
    a_cast_that_would_fold_away: format!("{OTHER} %s = arith.addi %o, %o : !T %r = tensor.cast %s : !T to tensor<4xi32>") => "tensor<4xi32>", 4, [(2, "size 2")];
    an_extraction: "%r = tensor.extract %t[%n] : !T" => "i32", 3, [(4, "index 4"), (-1, "index -1")];
    an_insertion: "%r = tensor.insert %zero into %t[%n] : !T" => "!T", 3, [(4, "size 4")];
    a_load: "%r = memref.load %m[%n] : !M" => "i32", 3, [(4, "index 4")];
    an_affine_store: "affine.store %zero, %m[symbol(%n) + 1] : !M %r = arith.constant 0 : i32" => "i32", 2, [(3, "index 4")];
    a_gather_in_a_fused_body: "%r = tensor.generate %n { ^bb0(%i: index): %x = tensor.extract %t[%i] : !T tensor.yield %x : i32 } : !T" => "!T", 4, [(5, "index 4")];
    a_gather: "%i = tensor.splat %n : tensor<2x1xindex> %r = tensor.gather %t[%i] gather_dims([0]) : (!T, tensor<2x1xindex>) -> tensor<2xi32>" => "tensor<2xi32>", 3, [(4, "index 4"), (-1, "index -1")];
    a_scatter: "%i = tensor.splat %n : tensor<1x1xindex> %s = tensor.splat %zero : tensor<1xi32> %r = tensor.scatter %s into %t[%i] scatter_dims([0]) unique : (tensor<1xi32>, !T, tensor<1x1xindex>) -> !T" => "!T", 3, [(4, "index 4")];
    a_scatter_of_too_many_elements: format!("{OTHER} %i = tensor.splat %c0[%c1] : tensor<?x1xindex> %r = tensor.scatter %o into %t[%i] scatter_dims([0]) unique : (!T, !T, tensor<?x1xindex>) -> !T") => "!T", 1, [(2, "size 2"), (0, "size 0")];
    a_slice: "%r = tensor.extract_slice %t[1] [%n] [2] : !T to !T" => "!T", 2, [(3, "index 5"), (-1, "negative"), (isize::MAX, "overflows")];
    a_subview: "%s = memref.subview %m[%n] [2] [1] : !M to memref<2xi32, strided<[1], offset: ?>> %r = affine.load %s[0] : memref<2xi32, strided<[1], offset: ?>>" => "i32", 2, [(3, "index 4"), (-1, "index -1")];
    a_slice_of_another_size: format!("{OTHER} %two = arith.addi %c1, %c1 : index %r = tensor.insert_slice %o into %t[0] [%two] [1] : !T into !T") => "!T", 2, [(3, "size 3")];
    pieces_of_different_widths: "%a = tensor.splat %zero[%n] : tensor<1x?xi32> %b = tensor.splat %zero : tensor<1x2xi32> %r = tensor.concat dim(0) %a, %b : (tensor<1x?xi32>, tensor<1x2xi32>) -> tensor<2x?xi32>" => "tensor<2x?xi32>", 2, [(3, "size 3")];
    negative_padding: "%r = tensor.pad %t low[%n] high[0] { ^bb0(%i: index): tensor.yield %zero : i32 } : !T to !T" => "!T", 1, [(-1, "negative")];
    a_reshape: "%s = tensor.from_elements %n, %n : tensor<2xindex> %r = tensor.reshape %t(%s) : (!T, tensor<2xindex>) -> tensor<?x?xi32>" => "tensor<?x?xi32>", 2, [(3, "has 9"), (-2, "negative")];
    an_expansion_into_two_dynamic_sizes: "%r = tensor.expand_shape %t [[0, 1]] output_shape [%n, %n] : !T into tensor<?x?xi32>" => "tensor<?x?xi32>", 2, [(1, "multiply to 1")];
    a_copy: "%r = memref.alloc(%n) : !M memref.copy %m, %r : !M to !M" => "!M", 4, [(3, "size 3")];
    a_cast_to_the_identity_layout: "%s = memref.subview %m[0] [2] [%n] : !M to memref<2xi32, strided<[?]>> %r = memref.cast %s : memref<2xi32, strided<[?]>> to memref<2xi32>" => "memref<2xi32>", 1, [(2, "stride 2")];
    a_vector_load: "%v = vector.load %m[%n] : !M, vector<2xi32> %r = vector.extract %v[1] : i32 from vector<2xi32>" => "i32", 2, [(3, "index 4")];
    a_promised_transfer: "%v = vector.transfer_read %m[%n], %zero {in_bounds = [true]} : !M, vector<2xi32> %r = vector.extract %v[1] : i32 from vector<2xi32>" => "i32", 2, [(3, "index 4")];
    a_padded_transfer: "%v = vector.transfer_read %m[%n], %zero : !M, vector<2xi32> %r = vector.extract %v[1] : i32 from vector<2xi32>" => "i32", 3, [(-1, "negative")];
    a_masked_load: "%k = vector.create_mask %n : vector<8xi1> %p = vector.broadcast %zero : i32 to vector<8xi32> %v = vector.maskedload %m[%c0], %k, %p : !M, vector<8xi1>, vector<8xi32> into vector<8xi32> %r = vector.extract %v[1] : i32 from vector<8xi32>" => "i32", 4, [(5, "lane")];
    a_masked_transfer: "%k = vector.create_mask %n : vector<8xi1> %v = vector.transfer_read %m[%c0], %zero, %k {in_bounds = [true]} : !M, vector<8xi32> %r = vector.extract %v[1] : i32 from vector<8xi32>" => "i32", 4, [(5, "lane")];
    a_transfer_under_a_mask: "%s = memref.expand_shape %m [[0, 1]] output_shape [%c1, 4] : !M into memref<?x4xi32> %k = vector.create_mask %n, %c1 : vector<2x2xi1> %v = vector.mask %k { vector.transfer_read %s[%c0, %c0], %zero {in_bounds = [true, true]} : memref<?x4xi32>, vector<2x2xi32> } : vector<2x2xi1> -> vector<2x2xi32> %r = vector.extract %v[0, 0] : i32 from vector<2x2xi32>" => "i32", 1, [(2, "axis 0")];
    a_vector_gather: "%k = vector.constant_mask [2] : vector<2xi1> %i = vector.broadcast %n : index to vector<2xindex> %p = vector.broadcast %zero : i32 to vector<2xi32> %v = vector.gather %m[%c1] [%i], %k, %p : !M, vector<2xindex>, vector<2xi1>, vector<2xi32> into vector<2xi32> %r = vector.extract %v[1] : i32 from vector<2xi32>" => "i32", 2, [(3, "lane"), (-2, "lane")];
    a_step_of_zero: "%r = scf.for %i = %c0 to %c1 step %n iter_args(%x = %c0) -> index { %y = arith.addi %x, %c1 : index scf.yield %y : index }" => "index", 1, [(0, "step 0")];
    a_division: "%lowest = arith.constant -9223372036854775808 : index %r = arith.divsi %lowest, %n : index" => "index", 2, [(0, "by zero"), (-1, "overflows")];
    a_division_of_tensors: "%d = arith.index_cast %n : index to i32 %four = tensor.dim %t, %c0 : !T %o = tensor.splat %d[%four] : !T %r = arith.remui %t, %o : !T" => "!T", 2, [(0, "by zero")];
    an_allocation: "%r = memref.alloc(%n, %n) : memref<?x?xi32>" => "memref<?x?xi32>", 2, [(-1, "negative"), (1 << 32, "overflows")];
}

#[test]
fn an_allocation_that_fails_is_an_error() {
    let f = function(
        "func.func @f(%n: index) -> memref<?xi8> { %m = memref.alloc(%n) : memref<?xi8> %x = arith.constant 1 : i8 affine.store %x, %m[0] : memref<?xi8> return %m : memref<?xi8> }",
    );
    assert_fails(f.call(args![1usize << 60]), ErrorKind::OutOfMemory, &["@f", "bytes"]);
    assert_eq!(elements::<i8>(f.call(args![2usize])), [1, 0]);
}

const NESTED_ASSERTION: &str = "func.func private @inner(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %ok = arith.cmpi sgt, %x, %zero : i32
  cf.assert %ok, \"x must be positive, not {a}\"
  return %x : i32
}
func.func @f(%x: i32, %progress: memref<i32>) {
  %y = call @inner(%x) : (i32) -> i32
  %one = arith.constant 1 : i32
  memref.store %one, %progress[] : memref<i32>
  return
}";

#[test]
fn an_assertion_in_a_callee_stops_the_caller_under_every_pipeline() {
    let custom = Compiler::new().pipeline(Pipeline::Custom(TO_LLVM.into()));
    for compiler in [Compiler::new(), Compiler::new().checks(false), custom] {
        let (f, mut progress) = (function_with(&compiler, NESTED_ASSERTION), ndarray::arr0(0));
        let error = f.call(args![-1, &mut progress]).unwrap_err();
        assert_eq!(error.to_string(), "@f: <source>:4:3: x must be positive, not {a}");
        assert_eq!((error.location().unwrap().line(), progress[()]), (4, 0));
        f.call(args![1, &mut progress]).unwrap();
        assert_eq!(progress[()], 1);
    }
}

#[test]
fn an_assertion_that_someone_else_lowered_to_abort_is_an_error_too() {
    let compiler = Compiler::new().signature("f", "(i32, memref<i32>) -> ()".parse().unwrap());
    let f = function_with(&compiler, &lower(NESTED_ASSERTION, TO_LLVM));
    assert_fails(
        f.call(args![-1, &mut ndarray::arr0(0)]),
        ErrorKind::CheckFailed,
        &["x must be positive"],
    );
}

#[test]
fn checks_can_be_turned_off() {
    let source = "func.func @f(%m: memref<?xi32>, %i: index) -> i32 { %x = memref.load %m[%i] : memref<?xi32> return %x : i32 }";
    // The element past the end of the argument is still within `data`.
    let data = [1, 2, 3];
    assert_eq!(
        scalar::<i32>(
            function_with(&Compiler::new().checks(false), source).call(args![&data[..2], 2usize])
        ),
        3
    );
    assert!(function(source).call(args![&data[..2], 2usize]).is_err());
}

#[test]
fn results_never_show_uninitialised_memory() {
    let f = function(
        "func.func @f(%n: index) -> (tensor<?x?xi32>, memref<4xi32>) {
           %c0 = arith.constant 0 : index
           %one = arith.constant 1 : i32
           %empty = tensor.empty(%n, %n) : tensor<?x?xi32>
           %corner = tensor.insert %one into %empty[%c0, %c0] : tensor<?x?xi32>
           %stack = memref.alloca() : memref<4xi32>
           %heap = memref.alloc() : memref<4xi32>
           memref.copy %stack, %heap : memref<4xi32> to memref<4xi32>
           return %corner, %heap : tensor<?x?xi32>, memref<4xi32>
         }",
    );
    for size in 1..20usize {
        drop(std::hint::black_box(
            (0..8).map(|spare| vec![-1; size * size + spare * 4]).collect::<Vec<_>>(),
        ));
        let results = f.call(args![size]).unwrap();
        assert_eq!(
            results[0].view::<i32, _>().unwrap(),
            Array2::from_shape_fn((size, size), |index| i32::from(index == (0, 0)))
        );
        assert_eq!(results[1].view::<i32, _>().unwrap(), array![0, 0, 0, 0]);
    }
}

#[test]
fn booleans_are_only_ever_zero_or_one() {
    let f = function(
        "func.func @f(%out: memref<2xi1>) -> memref<2xi1> {
           %bytes = memref.alloc() : memref<2xi8>
           %pattern = arith.constant dense<[254, 255]> : vector<2xi8>
           %c0 = arith.constant 0 : index
           vector.store %pattern, %bytes[%c0] : memref<2xi8>, vector<2xi8>
           %bits = memref.view %bytes[%c0][] : memref<2xi8> to memref<2xi1>
           memref.copy %bits, %out : memref<2xi1> to memref<2xi1>
           return %bits : memref<2xi1>
         }",
    );
    let mut written = [true, false];
    let returned = elements::<bool>(f.call(args![&mut written]));
    // SAFETY: a `bool` is one initialised byte.
    let bytes = |flags: &[bool]| unsafe { flags.as_ptr().cast::<[u8; 2]>().read_volatile() };
    assert_eq!((bytes(&returned), bytes(&written)), ([0, 1], [0, 1]));
}

#[test]
fn a_failing_constructor_fails_the_load() {
    let source = "llvm.func @abort() llvm.func @start() { llvm.call @abort() : () -> () llvm.return }
                  llvm.mlir.global_ctors ctors = [@start], priorities = [0 : i32], data = [#llvm.zero]";
    assert_fails(
        try_load(&Compiler::new(), source, &LoadOptions::new()),
        ErrorKind::CheckFailed,
        &["constructor", "abort"],
    );
}
