//! Modules that upstream's stock pipelines refuse, miscompile or crash on.

use mlir_memref::half::bf16;
use mlir_memref::num_complex::Complex32;
use mlir_memref::{Compiler, Element, ErrorKind, OptLevel, args};
use ndarray::{IxDyn, array, s};

use crate::support::*;

/// Runs `@f` on one array under both built-in pipelines.
#[track_caller]
fn gives<A: Element, B: Element>(source: &str, input: &[A], expected: &[B]) {
    for compiler in [Compiler::new(), plain()] {
        assert_eq!(elements::<B>(function_with(&compiler, source).call(args![input])), expected);
    }
}

#[test]
fn tosa_with_constants_shapes_and_control_flow() {
    let source = r#"func.func @f(%x: tensor<4xf32>) -> tensor<2x2xf32> {
      %shape = tosa.const_shape {values = dense<2> : tensor<2xindex>} : () -> !tosa.shape<2>
      %square = tosa.reshape %x, %shape : (tensor<4xf32>, !tosa.shape<2>) -> tensor<2x2xf32>
      %row = "tosa.const"() <{values = dense_resource<row> : tensor<1x2xf32>}> : () -> tensor<1x2xf32>
      %sum = tosa.add %square, %row : (tensor<2x2xf32>, tensor<1x2xf32>) -> tensor<2x2xf32>
      return %sum : tensor<2x2xf32>
    }
    {-# dialect_resources: { builtin: { row: "0x040000000000803F00000040" } } #-}"#;
    gives(source, &[1.0f32, 2.0, 3.0, 4.0], &[2.0f32, 4.0, 4.0, 6.0]);
}

/// `@f` picks elements from a constant of three columns, which has these bytes.
fn table_lookups(element: &str, rows: usize, bytes: &[u8]) -> [String; 2] {
    let digits: String = bytes.iter().map(|byte| format!("{byte:02X}")).collect();
    let source = |value: &str| {
        format!(
            "func.func @f(%row: index, %column: index) -> {element} {{
               %table = arith.constant {value} : tensor<{rows}x3x1x{element}>
               %c0 = arith.constant 0 : index
               %r = tensor.extract %table[%row, %column, %c0] : tensor<{rows}x3x1x{element}>
               return %r : {element}
             }}"
        )
    };
    let resources =
        format!("{{-# dialect_resources: {{ builtin: {{ table: \"0x08000000{digits}\" }} }} #-}}");
    [source(&format!("dense<\"0x{digits}\">")), source("dense_resource<table>") + &resources]
}

#[test]
fn large_constants_keep_every_element() {
    fn check<T: Element + From<i8>, const N: usize>(element: &str, to_bytes: fn(T) -> [u8; N]) {
        let table = noise::<T>(&[6000, 3], 1);
        let bytes: Vec<_> = table.iter().copied().flat_map(to_bytes).collect();
        for source in table_lookups(element, 6000, &bytes) {
            let f = function(&source).typed::<(usize, usize), T>().unwrap();
            assert!(table.indexed_iter().all(|(at, &x)| f.call((at[0], at[1])).unwrap() == x));
        }
    }
    check("i8", i8::to_le_bytes);
    check("bf16", bf16::to_le_bytes);
    check("f32", f32::to_le_bytes);
    check("i64", i64::to_le_bytes);
}

#[test]
fn resources_of_booleans_and_of_complex_numbers() {
    let source = r#"func.func @f(%x: tensor<2xcomplex<f32>>) -> tensor<2xcomplex<f32>> {
      %mask = arith.constant dense_resource<mask> : tensor<2xi1>
      %other = arith.constant dense_resource<other> : tensor<2xcomplex<f32>>
      %r = arith.select %mask, %other, %x : tensor<2xi1>, tensor<2xcomplex<f32>>
      return %r : tensor<2xcomplex<f32>>
    }
    {-# dialect_resources: { builtin: {
      mask: "0x010000000001", other: "0x0400000000000000000000000000803F00000040"
    } } #-}"#;
    let x = Complex32::new(5.0, 6.0);
    gives(source, &[x; 2], &[x, Complex32::new(1.0, 2.0)]);
}

#[test]
fn a_large_global_is_aligned_for_vectors() {
    let source = format!(
        "llvm.mlir.global @before(1 : i8) : i8
         llvm.mlir.global @large(dense<{:?}> : tensor<4096xi32>) : !llvm.array<4096 x i32>
         llvm.func @f() -> i64 {{
           %pointer = llvm.mlir.addressof @large : !llvm.ptr
           %address = llvm.ptrtoint %pointer : !llvm.ptr to i64
           llvm.return %address : i64
         }}",
        Vec::from_iter(0..4096)
    );
    let f = function_with(&Compiler::new().opt_level(OptLevel::O0), &source);
    assert_eq!(scalar::<i64>(f.call(args![])) % 16, 0);
}

#[test]
fn a_resource_that_is_short_or_missing_is_an_error() {
    let [_, short] = table_lookups("f32", 6000, &[1; 40_000]);
    let missing = short.split("{-#").next().unwrap();
    assert_fails(Compiler::new().compile(&short), ErrorKind::Compile, &["size"]);
    assert_fails(Compiler::new().compile(missing), ErrorKind::Compile, &["resource"]);
}

#[test]
fn unsigned_tensors_behind_casts() {
    let source = "func.func @f(%x: tensor<?xui32>) -> tensor<?xui32> {
      %bits = builtin.unrealized_conversion_cast %x : tensor<?xui32> to tensor<?xi32>
      %sum = arith.addi %bits, %bits : tensor<?xi32>
      %r = builtin.unrealized_conversion_cast %sum : tensor<?xi32> to tensor<?xui32>
      return %r : tensor<?xui32>
    }";
    gives(source, &[1u32, 0x7fff_ffff], &[2u32, 0xffff_fffe]);
}

#[test]
fn gathers_and_scatters_with_and_without_their_unit_axes() {
    for slices in ["tensor<?x1x?x1xf32>", "tensor<?x?xf32>"] {
        let source = format!(
            "!W = tensor<?x?x3xf32>
             !I = tensor<?x2xi32>
             func.func @f(%from: !W, %into: !W, %i: !I) -> ({slices}, !W) {{
               %g = tensor.gather %from[%i] gather_dims([0, 2]) : (!W, !I) -> {slices}
               %s = tensor.scatter %g into %into[%i] scatter_dims([0, 2]) unique : ({slices}, !W, !I) -> !W
               return %g, %s : {slices}, !W
             }}"
        );
        let (from, into) = (noise::<f32>(&[2, 4, 3], 1), noise::<f32>(&[2, 4, 3], 2));
        let (mut gathered, mut scattered) = (Vec::<f32>::new(), into.clone());
        for line in [s![1, .., 2], s![0, .., 1]] {
            gathered.extend(from.slice(line));
            scattered.slice_mut(line).assign(&from.slice(line));
        }
        for compiler in [Compiler::new(), plain()] {
            let results = function_with(&compiler, &source)
                .call(args![&from, &into, &array![[1, 2], [0, 1]]])
                .unwrap();
            assert!(results[0].view::<f32, IxDyn>().unwrap().iter().eq(&gathered));
            assert_eq!(results[1].view::<f32, IxDyn>().unwrap(), scattered);
            assert_eq!(into, noise(&[2, 4, 3], 2));
        }
    }
}

#[test]
fn a_vector_scan() {
    let source = "func.func @f(%x: tensor<4xi32>) -> tensor<4xi32> {
      %c0 = arith.constant 0 : index
      %zero = arith.constant 0 : i32
      %start = arith.constant dense<0> : vector<i32>
      %v = vector.transfer_read %x[%c0], %zero : tensor<4xi32>, vector<4xi32>
      %sums, %total = vector.scan <add>, %v, %start {inclusive = true, reduction_dim = 0} : vector<4xi32>, vector<i32>
      %r = vector.transfer_write %sums, %x[%c0] : vector<4xi32>, tensor<4xi32>
      return %r : tensor<4xi32>
    }";
    gives(source, &[1, 2, 3, 4], &[1, 3, 6, 10]);
}

#[test]
fn softmax_on_memrefs_sees_each_write_before_it() {
    let source = "!M = memref<?xf32, strided<[?], offset: ?>>
    func.func @f(%x: !M, %y: memref<?xf32>) {
      %c0 = arith.constant 0 : index
      %least = arith.constant 0xFF800000 : f32
      linalg.softmax dimension(0) ins(%x : !M) outs(%y : memref<?xf32>)
      memref.store %least, %x[%c0] : !M
      linalg.softmax dimension(0) ins(%x : !M) outs(%x : !M)
      return
    }";
    for compiler in [Compiler::new(), plain()] {
        let (mut x, mut y) = (array![3.0f32, 9.0, 3.0], [0.0f32; 2]);
        function_with(&compiler, source).call(args![x.slice_mut(s![..;2]), &mut y]).unwrap();
        assert_eq!((x, y), (array![0.0, 9.0, 1.0], [0.5; 2]));
    }
}

#[test]
fn softmax_between_operands_of_different_kinds() {
    let source = "func.func @f(%x: memref<2xf32>) -> tensor<?xf32> {
      %c2 = arith.constant 2 : index
      %empty = tensor.empty(%c2) : tensor<?xf32>
      %t = linalg.softmax dimension(0) ins(%x : memref<2xf32>) outs(%empty : tensor<?xf32>) -> tensor<?xf32>
      %m = memref.alloc() : memref<2xf32>
      linalg.softmax dimension(0) ins(%t : tensor<?xf32>) outs(%m : memref<2xf32>)
      %r = linalg.softmax dimension(0) ins(%m : memref<2xf32>) outs(%t : tensor<?xf32>) -> tensor<?xf32>
      return %r : tensor<?xf32>
    }";
    gives(source, &[7.0f32; 2], &[0.5f32; 2]);
}

#[test]
fn softmax_pack_unpack_and_integer_powers() {
    let softmax = "func.func @f(%x: tensor<?xf32>) -> tensor<?xf32> { %r = linalg.softmax dimension(0) ins(%x : tensor<?xf32>) outs(%x : tensor<?xf32>) -> tensor<?xf32> return %r : tensor<?xf32> }";
    gives(softmax, &[3.0f32, f32::NEG_INFINITY, 3.0], &[0.5f32, 0.0, 0.5]);
    let packing = "func.func @f(%x: tensor<3xi32>) -> tensor<3xi32> {
      %pad = arith.constant 0 : i32
      %tiles = tensor.empty() : tensor<2x2xi32>
      %packed = linalg.pack %x padding_value(%pad : i32) inner_dims_pos = [0] inner_tiles = [2] into %tiles : tensor<3xi32> -> tensor<2x2xi32>
      %powers = math.ipowi %packed, %packed : tensor<2x2xi32>
      %r = linalg.unpack %powers inner_dims_pos = [0] inner_tiles = [2] into %x : tensor<2x2xi32> -> tensor<3xi32>
      return %r : tensor<3xi32>
    }";
    gives(packing, &[1, 2, 3], &[1, 4, 27]);
}

#[test]
fn vectors_of_booleans_are_stored_as_bytes() {
    let source = "func.func @f(%x: memref<9xi1>) -> memref<9xi1> {
      %c0 = arith.constant 0 : index
      %true = arith.constant dense<true> : vector<9xi1>
      %r = memref.alloc() : memref<9xi1>
      %v = vector.load %x[%c0] : memref<9xi1>, vector<9xi1>
      %not = arith.xori %v, %true : vector<9xi1>
      vector.transfer_write %not, %r[%c0] : vector<9xi1>, memref<9xi1>
      return %r : memref<9xi1>
    }";
    let flags = [true, false, false, true, true, false, true, false, false];
    gives(source, &flags, &flags.map(|flag| !flag));
}

#[test]
fn a_transfer_in_a_long_loop_does_not_grow_the_stack() {
    let source = "func.func @f(%x: memref<4xf32>) -> memref<2x2xf32> {
      %c0 = arith.constant 0 : index
      %pad = arith.constant 0.0 : f32
      %square = memref.expand_shape %x [[0, 1]] output_shape [2, 2] : memref<4xf32> into memref<2x2xf32>
      %r = memref.alloc() : memref<2x2xf32>
      affine.for %i = 0 to 200000 {
        %v = vector.transfer_read %square[%c0, %c0], %pad : memref<2x2xf32>, vector<4x8xf32>
        vector.transfer_write %v, %r[%c0, %c0] : vector<4x8xf32>, memref<2x2xf32>
      }
      return %r : memref<2x2xf32>
    }";
    let f = function_with(&Compiler::new().opt_level(mlir_memref::OptLevel::O0), source);
    assert_eq!(elements::<f32>(f.call(args![&[1.0f32, 2.0, 3.0, 4.0]])), [1.0, 2.0, 3.0, 4.0]);
}

#[test]
fn rounding_to_bf16_needs_no_help_from_the_system() {
    let narrow = |from| {
        format!(
            "func.func @f(%x: tensor<?x{from}>) -> tensor<?xbf16> {{ %r = arith.truncf %x : tensor<?x{from}> to tensor<?xbf16> return %r : tensor<?xbf16> }}"
        )
    };
    let floats = [1.003_906_3f32, 1.011_718_8, -3.3, 1e-40, f32::MAX, f32::INFINITY];
    gives(&narrow("f32"), &floats, &floats.map(bf16::from_f32));
    // Just above a tie, which rounding through f32 would miss.
    gives(
        &narrow("f64"),
        &[1.003_906_25 + 1e-12, 1.003_906_25 - 1e-12],
        &[bf16::from_bits(0x3f81), bf16::ONE],
    );
}

#[test]
fn a_kernel_may_have_the_name_of_a_c_function() {
    let module = load(
        "func.func @erf(%x: f64) -> f64 { %y = math.erf %x : f64 return %y : f64 }
         func.func @malloc(%n: index) -> memref<?xi8> { %m = memref.alloc(%n) : memref<?xi8> return %m : memref<?xi8> }
         func.func @f(%x: f64) -> f64 { %y = call @erf(%x) : (f64) -> f64 return %y : f64 }",
    );
    for name in ["erf", "f"] {
        assert!(
            (scalar::<f64>(module.function(name).unwrap().call(args![1.0]))
                - 0.842_700_792_949_714_9)
                .abs()
                < 1e-15
        );
    }
    assert_eq!(elements::<i8>(module.function("malloc").unwrap().call(args![2usize])), [0, 0]);
}

#[test]
fn a_huge_splat_is_not_stored() {
    let f = function(
        "func.func @f() -> tensor<100000000000000000xf32> { %r = arith.constant dense<1.0> : tensor<100000000000000000xf32> return %r : tensor<100000000000000000xf32> }",
    );
    assert_fails(f.call(args![]), ErrorKind::OutOfMemory, &["cannot allocate"]);
}

#[test]
fn a_constructor_runs_and_what_it_allocates_lasts() {
    let f = function(
        "llvm.mlir.global internal @cell() : !llvm.ptr { %null = llvm.mlir.zero : !llvm.ptr llvm.return %null : !llvm.ptr }
         llvm.func @malloc(i64) -> !llvm.ptr
         llvm.func @start() {
           %size = llvm.mlir.constant(8 : i64) : i64
           %memory = llvm.call @malloc(%size) : (i64) -> !llvm.ptr
           llvm.store %size, %memory : i64, !llvm.ptr
           %cell = llvm.mlir.addressof @cell : !llvm.ptr
           llvm.store %memory, %cell : !llvm.ptr, !llvm.ptr
           llvm.return
         }
         llvm.mlir.global_ctors ctors = [@start], priorities = [0 : i32], data = [#llvm.zero]
         func.func @f() -> i64 {
           %cell = llvm.mlir.addressof @cell : !llvm.ptr
           %memory = llvm.load %cell : !llvm.ptr -> !llvm.ptr
           %old = llvm.load %memory : !llvm.ptr -> i64
           %new = arith.addi %old, %old : i64
           llvm.store %new, %memory : i64, !llvm.ptr
           return %old : i64
         }",
    );
    assert_eq!([(); 3].map(|()| scalar::<i64>(f.call(args![]))), [8, 16, 32]);
}

#[test]
fn a_strided_copy_between_unranked_memrefs_uses_our_helper() {
    let f = function(
        "func.func @f(%m: memref<2x2xi16>, %out: memref<*xi16>) {
           %column = memref.subview %m[0, 1] [2, 1] [1, 1] : memref<2x2xi16> to memref<2xi16, strided<[2], offset: 1>>
           %any = memref.cast %column : memref<2xi16, strided<[2], offset: 1>> to memref<*xi16>
           memref.copy %any, %out : memref<*xi16> to memref<*xi16>
           return
         }",
    );
    let (matrix, mut column) = (array![[1i16, 2], [3, 4]], [0i16; 2]);
    f.call(args![&matrix, &mut column]).unwrap();
    assert_eq!(column, [2, 4]);
    assert_fails(f.call(args![&matrix, &mut [0i16]]), ErrorKind::CheckFailed, &["size 1"]);
}

#[test]
fn a_global_is_a_value_when_it_is_loaded_and_when_it_is_stored() {
    let swap = |declare: &str, load: &str, store: &str| {
        format!(
            "!T = tensor<2xi32> {declare} func.func @f(%new: !T) -> !T {{ %old = {load} @g : !T {store} %new : !T return %old : !T }}"
        )
    };
    for source in [
        swap(
            "ml_program.global private mutable @g(dense<1> : !T) : !T",
            "ml_program.global_load",
            "ml_program.global_store @g =",
        ),
        swap("tosa.variable @g = dense<1> : !T", "tosa.variable_read", "tosa.variable_write @g,"),
    ] {
        let f = function(&source);
        assert_eq!(
            [[5, 6], [7, 8]].map(|new| elements::<i32>(f.call(args![&new]))),
            [[1, 1], [5, 6]]
        );
    }
}

#[test]
fn an_elementwise_operation_leaves_a_writable_memref_alone() {
    let source = "func.func @f(%m: memref<2xi32>) -> tensor<2xi32> {
      %t = bufferization.to_tensor %m restrict writable : memref<2xi32> to tensor<2xi32>
      %r = arith.addi %t, %t : tensor<2xi32>
      return %r : tensor<2xi32>
    }";
    let mut data = [1, 2];
    assert_eq!(
        (elements::<i32>(function(source).call(args![&mut data])), data),
        (vec![2, 4], [1, 2])
    );
}

#[test]
fn buffers_and_vectors_of_several_rows_inside_a_long_loop() {
    let source = "func.func @f(%x: memref<4xf32>) -> memref<2x2xf32> {
      %c0 = arith.constant 0 : index
      %square = memref.expand_shape %x [[0, 1]] output_shape [2, 2] : memref<4xf32> into memref<2x2xf32>
      %r = memref.alloc() : memref<2x2xf32>
      affine.for %i = 0 to 20000 {
        %heap = memref.alloc() : memref<2x2xf32>
        %stack = memref.alloca() : memref<64x2xf32>
        %v = vector.load %square[%c0, %c0] : memref<2x2xf32>, vector<2x2xf32>
        %row = affine.apply affine_map<(i) -> (i mod 60)>(%i)
        vector.store %v, %stack[%row, %c0] : memref<64x2xf32>, vector<2x2xf32>
        %w = vector.load %stack[%row, %c0] : memref<64x2xf32>, vector<2x2xf32>
        vector.store %w, %heap[%c0, %c0] : memref<2x2xf32>, vector<2x2xf32>
        memref.copy %heap, %r : memref<2x2xf32> to memref<2x2xf32>
      }
      return %r : memref<2x2xf32>
    }";
    gives(source, &[1.0f32, 2.0, 3.0, 4.0], &[1.0f32, 2.0, 3.0, 4.0]);
}

#[test]
fn an_affine_loop_carries_a_tensor() {
    let source = "!T = tensor<2xf32> func.func @f(%x: !T) -> !T {
      %low = arith.constant dense<-9.0> : !T
      %high = arith.constant dense<9.0> : !T
      %r = affine.for %i = 0 to 3 iter_args(%t = %x) -> !T {
        %twice = arith.addf %t, %t : !T
        %next = math.clampf %twice to [%low, %high] : !T
        affine.yield %next : !T
      }
      return %r : !T
    }";
    gives(source, &[1.0f32, -2.0], &[8.0f32, -9.0]);
}
