//! The types that Rust lacks, in signatures.

use mlir_memref::signature::Signature;
use mlir_memref::testing::{Tolerance, compare_values, random_value};
use mlir_memref::{
    Arg, Buffer, Compiler, Convention, ElementType, ErrorKind, ForeignLibrary, Function, In,
    LoadOptions, Module, PackedArgs, Pipeline, Value, args,
};
use ndarray::{Ix1, Ix2, array};

use crate::support::*;

/// `@f` from each pipeline, and from a library.
fn in_every_way(source: &str) -> Vec<Function> {
    let passes = format!("convert-vector-to-scf,convert-vector-to-llvm,{TO_LLVM}");
    let custom = Compiler::new().pipeline(Pipeline::Custom(format!(
        "one-shot-bufferize{{bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map}},{passes}"
    )));
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("f.so");
    Compiler::new().compile(source).unwrap().write_library(&path).unwrap();
    // SAFETY: the tests' modules keep the contract.
    let opened = unsafe { Module::open(&path) }.unwrap().function("f").unwrap();
    vec![function(source), function_with(&plain(), source), function_with(&custom, source), opened]
}

#[test]
fn a_vector_is_an_array_of_its_shape() {
    let source = "
        func.func @f(%v: vector<2x3xf32>, %mask: vector<3xi1>, %one: vector<ui8>) -> (vector<2x3xf32>, vector<3xi1>, vector<ui8>) {
          %sum = arith.addf %v, %v : vector<2x3xf32>
          %all = arith.constant dense<true> : vector<3xi1>
          %not = arith.xori %mask, %all : vector<3xi1>
          return %sum, %not, %one : vector<2x3xf32>, vector<3xi1>, vector<ui8>
        }";
    let (v, one) = (array![[1.0f32, 2.0, 3.0], [4.0, 5.0, 6.0]], ndarray::arr0(200u8));
    for f in in_every_way(source) {
        let results = f.call(args![&v, &[true, false, false], &one]).unwrap();
        assert_eq!(results[0].view::<f32, Ix2>().unwrap(), &v * 2.0);
        assert_eq!(results[1].view::<bool, Ix1>().unwrap(), array![false, true, true]);
        assert_eq!(results[2].to_string(), "200");
        assert_fails(f.call(args![&v, &[true], &one]), ErrorKind::Mismatch, &["tensor<3xi1>"]);
    }
    assert!(Compiler::new().compile(source).unwrap().unverified().is_none());
}

#[test]
fn the_lanes_of_a_memref_of_vectors_are_its_last_axes() {
    for lanes in [4, 3] {
        let source = format!(
            "!V = vector<{lanes}xi32>
             func.func @f(%m: memref<?x!V>) -> (memref<?x!V>, index) {{
               %x = affine.load %m[0] : memref<?x!V>
               %y = affine.load %m[1] : memref<?x!V>
               %sum = arith.addi %x, %y : !V
               affine.store %sum, %m[1] : memref<?x!V>
               %c1 = arith.constant 1 : index
               %r = memref.alloc(%c1) : memref<?x!V>
               affine.store %y, %r[0] : memref<?x!V>
               %address = memref.extract_aligned_pointer_as_index %m : memref<?x!V> -> index
               return %r, %address : memref<?x!V>, index
             }}"
        );
        for f in in_every_way(&source) {
            let before = noise::<i32>(&[3, lanes], 1).into_dimensionality::<Ix2>().unwrap();
            let (mut m, mut expected) = (before.clone(), before.clone());
            expected.row_mut(1).scaled_add(1, &before.row(0));
            let results = f.call(args![&mut m]).unwrap();
            assert_eq!(m, expected);
            assert_eq!(results[0].view::<i32, Ix2>().unwrap().row(0), before.row(1));
            // LLVM pads three lanes to four, so only those are copied.
            assert_eq!(results[1].scalar::<usize>().unwrap() == m.as_ptr().addr(), lanes == 4);
        }
    }
}

#[test]
fn an_integer_of_an_odd_width_is_in_the_next_wider_one() {
    let source = "
        func.func @f(%x: i4, %m: memref<?xi24>, %t: tensor<2xui3>, %y: si100) -> (i4, tensor<2xui3>, si100) {
          %twice = arith.addi %x, %x : i4
          %wide = arith.extsi %x : i4 to i24
          %old = affine.load %m[0] : memref<?xi24>
          %new = arith.muli %old, %wide : i24
          affine.store %new, %m[1] : memref<?xi24>
          return %twice, %t, %y : i4, tensor<2xui3>, si100
        }";
    for f in in_every_way(source) {
        let (mut m, y) = ([-3000i32, 0], -1i128 << 99);
        let results = f.call(args![5i8, &mut m, &[7u8, 2], y]).unwrap();
        assert_eq!((results[0].scalar::<i8>().unwrap(), m), (-6, [-3000, -15000]));
        assert_eq!(results[1].view::<u8, Ix1>().unwrap(), array![7, 2]);
        assert_eq!(results[2].scalar::<i128>().unwrap(), y);
        assert_eq!(scalar::<i8>(f.call(args![15u8, &mut m, &[0u8; 2], y])), -2);
        for (x, t, y, words) in
            [(16i8, 0u8, 0, "argument 0"), (-9, 0, 0, "i4"), (0, 8, 0, "ui3"), (0, 0, -y, "si100")]
        {
            assert_fails(f.call(args![x, &mut m, &[0, t], y]), ErrorKind::CheckFailed, &[words]);
        }
    }
}

#[test]
fn integers_of_128_bits_are_rusts_own() {
    let source = "
        func.func @f(%flag: i8, %x: i128, %m: memref<2xi128>) -> (i8, i128, memref<2xi128>) {
          %y = affine.load %m[1] : memref<2xi128>
          %product = arith.muli %x, %y : i128
          %r = memref.alloc() : memref<2xi128>
          memref.copy %m, %r : memref<2xi128> to memref<2xi128>
          return %flag, %product, %r : i8, i128, memref<2xi128>
        }";
    let (x, m) = (-(1i128 << 70) - 3, array![i128::MAX, (1 << 50) + 1]);
    for f in in_every_way(source) {
        assert_eq!(f.call(args![1i8, x, &m]).unwrap()[1].to_string(), (x * m[1]).to_string());
        let typed = f.typed::<(i8, i128, In<i128, Ix1>), (i8, i128, Buffer<i128, Ix1>)>().unwrap();
        let (flag, product, copy) = typed.call((1, x, &m)).unwrap();
        assert_eq!((flag, product, copy.into_array()), (1, x * m[1], m.clone()));
    }
    let signature: Signature = "() -> (i8, i128)".parse().unwrap();
    assert_eq!(mlir_memref::abi::result_offsets(&signature), [0, 16]);
    assert_fails(PackedArgs::new(&signature).slots(), ErrorKind::Signature, &["in an array"]);
}

#[test]
fn every_float_of_8_bits_is_widened_exactly_and_rounded_to_nearest() {
    use ElementType::*;
    let types =
        [F8E5M2, F8E4M3, F8E3M4, F8E4M3Fn, F8E5M2Fnuz, F8E4M3Fnuz, F8E4M3B11Fnuz, F8E8M0Fnu];
    let largest = [57344.0, 240.0, 15.5, 448.0, 57344.0, 240.0, 30.0, 2f32.powi(127)];
    let same = |a: f32, b: f32| a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan());
    for (ty, largest) in types.into_iter().zip(largest) {
        let module = load(&format!(
            "func.func @widen(%x: tensor<?x{ty}>) -> tensor<?xf32> {{
               %y = arith.extf %x : tensor<?x{ty}> to tensor<?xf32>
               return %y : tensor<?xf32>
             }}
             func.func @round(%x: f64) -> ({ty}, {ty}) {{
               %single = arith.truncf %x : f64 to f32
               %y = arith.truncf %x : f64 to {ty}
               %z = arith.truncf %single : f32 to {ty}
               return %y, %z : {ty}, {ty}
             }}"
        ));
        let [widen, round] = ["widen", "round"].map(|name| module.function(name).unwrap());
        let all: Vec<u8> = (0..=255).collect();
        let mut numbers = elements::<f32>(widen.call(args![&all]));
        let expected = all.iter().map(|&bits| ty.float8_from_bits(bits).unwrap());
        assert!(numbers.iter().zip(expected).all(|(&a, b)| same(a, b)), "{ty}: {numbers:?}");
        numbers.retain(|number| number.is_finite());
        numbers.sort_by(f32::total_cmp);
        assert_eq!(numbers.last(), Some(&largest), "{ty}");

        let rounded = |x: f64, index: usize| round.call(args![x]).unwrap()[index].scalar().ok();
        for pair in numbers.windows(2) {
            let (low, middle) = (f64::from(pair[0]), f64::from(pair[0]).midpoint(pair[1].into()));
            assert_eq!([rounded(low, 0), rounded(low, 1)], [ty.float8_to_bits(low); 2]);
            // That one takes the exponent, and does not round.
            for x in
                [middle.next_down(), middle, middle.next_up()].iter().filter(|_| ty != F8E8M0Fnu)
            {
                assert_eq!(rounded(*x, 0), ty.float8_to_bits(*x), "{ty}: {x}");
                assert_eq!(rounded(middle, 1), ty.float8_to_bits(middle), "{ty}: {x}");
            }
        }
        let shown = |x: f64| round.call(args![x]).unwrap()[0].to_string();
        let too_large = if matches!(ty, F8E5M2 | F8E4M3 | F8E3M4) { "inf" } else { "NaN" };
        assert_eq!([1e300, f64::NAN, 2.0].map(shown), [too_large, "NaN", "2"], "{ty}");

        let random = random_value(&format!("tensor<9x{ty}>").parse().unwrap(), &[9], 1).unwrap();
        compare_values(&random, &widen.call(args![&random]).unwrap()[0], Tolerance::new()).unwrap();
    }
    let retyped = Value::from(array![0x38u8]).with_element(F8E4M3Fn).unwrap();
    assert_eq!(retyped.to_string(), "[1]");
    assert_fails(retyped.with_element(F8E5M2), ErrorKind::Mismatch, &["f8E5M2"]);
}

#[test]
fn a_pointer_can_only_be_passed_unsafely() {
    let source = "
        func.func @f(%p: !llvm.ptr) -> (i32, !llvm.ptr) {
          %x = llvm.load %p : !llvm.ptr -> i32
          return %x, %p : i32, !llvm.ptr
        }";
    let cell = 7i32;
    // SAFETY: each function only reads an `i32` there.
    let pointer = || [unsafe { Arg::pointer(&raw const cell) }];
    for f in in_every_way(source) {
        let results = f.call(pointer()).unwrap();
        assert_eq!(results[0].scalar::<i32>().unwrap(), 7);
        assert_eq!(results[1].scalar::<usize>().unwrap(), (&raw const cell).addr());
        assert_fails(f.call(args![&results[1]]), ErrorKind::Mismatch, &["Arg::pointer"]);
        assert_fails(f.typed::<usize, (i32, usize)>(), ErrorKind::Mismatch, &["Arg::pointer"]);
    }

    let folder = tempfile::tempdir().unwrap();
    let path = link(folder.path(), "get.c", "int get(const int *p) { return *p; }", &[]);
    let signature = "(!llvm.ptr) -> i32".parse().unwrap();
    let library = ForeignLibrary::new(path).function("get", signature, Convention::BarePointers);
    // SAFETY: that is its signature.
    let get = unsafe { library.open() }.unwrap().function("get").unwrap();
    assert_eq!(scalar::<i32>(get.call(pointer())), 7);
}

#[test]
fn a_function_that_cannot_be_called_or_compiled_stops_no_other() {
    let types = [
        "vector<[4]xf32>",
        "tuple<i32, f32>",
        "tensor<*xi4>",
        "memref<4xvector<4xf32>, strided<[2]>>",
        "!other.thing",
        "tensor<2x!other.thing>",
        "complex<i32>",
        "f128",
    ];
    let echo = |(index, ty): (usize, &&str)| {
        format!("func.func @f{index}(%x: {ty}) -> {ty} {{ return %x : {ty} }}\n")
    };
    let source: String = types.iter().enumerate().map(echo).collect();
    let source = source + "func.func @fine(%x: i32) -> i32 { return %x : i32 }";
    let module = try_load(&Compiler::new(), &source, &LoadOptions::new()).unwrap();
    for index in 0..types.len() {
        let words = ["argument 0", "not supported"];
        assert_fails(module.function(&format!("f{index}")), ErrorKind::Signature, &words);
    }
    assert_fails(module.function("f2"), ErrorKind::Signature, &["tensor<*xi4>", "ranked"]);
    assert_fails(module.function("f3"), ErrorKind::Signature, &["strided<[2]>", "row-major"]);
    assert_eq!(scalar::<i32>(module.function("fine").unwrap().call(args![4])), 4);
}
