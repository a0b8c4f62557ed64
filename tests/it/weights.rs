//! Constants that modules share, weights that are bound at load, and public globals.

use mlir_memref::{Compiler, ErrorKind, InOut, LoadOptions, Module, args};
use ndarray::{Array1, Array2, Ix0, Ix1, Ix2, array};

use crate::counting::measure;
use crate::support::*;

const SIDE: usize = 256;
const BYTES: usize = 4 * SIDE * SIDE;

/// Each test has weights of its own, so that none finds them loaded by another.
fn weights(seed: usize) -> Array2<f32> {
    Array2::from_shape_fn((SIDE, SIDE), |(row, column)| ((row * seed + column) % 11) as f32)
}

/// Multiplies by @w, and counts its calls.
fn model(declaration: &str) -> String {
    format!(
        "!W = tensor<256x256xf32> !X = tensor<8x256xf32>
         {declaration}
         ml_program.global public mutable @calls(dense<0> : tensor<i32>) : tensor<i32>
         func.func @f(%x: !X) -> !X {{
           %w = ml_program.global_load_const @w : !W
           %zeros = arith.constant dense<0.0> : !X
           %y = linalg.matmul ins(%x, %w : !X, !W) outs(%zeros : !X) -> !X
           %one = arith.constant dense<1> : tensor<i32>
           %calls = ml_program.global_load @calls : tensor<i32>
           %more = arith.addi %calls, %one : tensor<i32>
           ml_program.global_store @calls = %more : tensor<i32>
           return %y : !X
         }}"
    )
}

const EXTERN: &str = "ml_program.global private @w(#ml_program.extern<!W>) : !W";

fn assert_multiplies(module: &Module, weights: &Array2<f32>) {
    let x = Array2::from_shape_fn((8, SIDE), |(row, column)| ((row + column) % 3) as f32);
    let y = module.function("f").unwrap().call(args![&x]).unwrap().remove(0);
    assert_eq!(y.view::<f32, Ix2>().unwrap(), x.dot(weights));
}

fn calls(module: &Module) -> i32 {
    module.global("calls").unwrap().view::<i32, Ix0>().unwrap()[()]
}

#[test]
fn a_packed_constant_is_held_once_by_all_instances_and_each_has_its_own_globals() {
    let w = weights(3);
    let rows = Vec::from_iter(w.rows().into_iter().map(|row| format!("{:?}", row.to_vec())));
    let source =
        model(&format!("ml_program.global public @w(dense<[{}]> : !W) : !W", rows.join(",")));
    let (compiled, folder) =
        (Compiler::new().compile(source).unwrap(), tempfile::tempdir().unwrap());
    let path = folder.path().join("model.so");
    compiled.write_library(&path).unwrap();
    assert!(compiled.plans().any(|plan| plan.contains("packed ahead")));
    assert_eq!(std::fs::metadata(&path).unwrap().len() as usize / BYTES, 1);

    let mut modules = Vec::new();
    // SAFETY: the module is ours.
    let load =
        |is_library| unsafe { if is_library { Module::open(&path) } else { compiled.load() } };
    let held = [true, false, true]
        .map(|is_library| measure(|| modules.push(load(is_library).unwrap())).live as usize);
    assert!(held[0] / BYTES == 1 && held[1].max(held[2]) < BYTES / 20, "{held:?}");
    drop(modules.remove(0));
    [0, 1, 1].into_iter().for_each(|index| assert_multiplies(&modules[index], &w));
    assert_eq!((calls(&modules[0]), calls(&modules[1])), (1, 2));
}

#[test]
fn an_array_is_bound_at_load_with_no_copy_if_it_is_row_major() {
    let (compiled, folder) =
        (Compiler::new().compile(model(EXTERN)).unwrap(), tempfile::tempdir().unwrap());
    let path = folder.path().join("model.so");
    compiled.write_library(&path).unwrap();
    for (w, copies) in [(weights(5), 0), (weights(7).reversed_axes(), 1)] {
        let (options, mut modules) =
            (LoadOptions::new().weight("w", w.clone()).weight("other", 1), Vec::new());
        // SAFETY: the module is ours.
        let usage = measure(|| unsafe {
            modules = vec![
                compiled.load_with(&options).unwrap(),
                Module::open_with(&path, &options).unwrap(),
            ]
        });
        assert_eq!(usage.live as usize / BYTES, 2 * copies);
        drop(options);
        modules.iter().for_each(|module| assert_multiplies(module, &w));
    }
}

#[test]
fn a_missing_or_mistyped_weight_is_named() {
    let refusal = |source: &str, options| try_load(&Compiler::new(), source, &options).unwrap_err();
    let source = model(EXTERN);
    let error = refusal(&source, LoadOptions::new().weight("W", weights(1))).to_string();
    assert!(error.contains("no weight was given for @w (tensor<256x256xf32>)"), "{error}");
    let error = refusal(&source, LoadOptions::new().weight("w", Array2::<f64>::zeros((SIDE, 2))));
    assert_eq!(error.to_string(), "weight @w: expected tensor<256x256xf32>, got tensor<256x2xf64>");
    // libm has a function of this name.
    let error = refusal("memref.global constant @gamma : memref<2xf32>", LoadOptions::new());
    assert!(error.to_string().contains("no weight was given for @gamma"), "{error}");
}

#[test]
fn weights_that_are_outside_may_exceed_the_limit_of_a_module() {
    let source = "memref.global \"private\" @w : memref<3000000000xi8>
        func.func @f(%at: index) -> i8 {
          %w = memref.get_global @w : memref<3000000000xi8>
          %x = memref.load %w[%at] : memref<3000000000xi8>
          return %x : i8
        }";
    // Only the last page is ever touched.
    let mut w = Array1::<i8>::zeros(3_000_000_000);
    w[2_999_999_999] = 9;
    let module = try_load(&Compiler::new(), source, &LoadOptions::new().weight("w", w)).unwrap();
    assert_eq!(scalar::<i8>(module.function("f").unwrap().call(args![2_999_999_999usize])), 9);
}

#[test]
fn a_private_global_with_no_value_takes_a_weight_even_if_it_may_be_written() {
    let source = "!V = memref<2xi32>
        memref.global \"private\" @w : !V {alignment = 4096}
        memref.global @given : !V = dense<1>
        func.func private @get() -> !V { %w = memref.get_global @w : !V return %w : !V }
        func.func @f() -> !V {
          %w = call @get() : () -> !V
          %aligned = memref.assume_alignment %w, 4096 : !V
          return %aligned : !V
        }";
    let load = |options| try_load(&Compiler::new(), source, &options);
    let read = |options| {
        load(options).unwrap().function("f").unwrap().call(args![]).unwrap()[0].to_string()
    };
    assert_eq!(read(LoadOptions::new()), "[0, 0]");
    assert_eq!(read(LoadOptions::new().weight("w", array![3, 4])), "[3, 4]");
    let error = load(LoadOptions::new().weight("given", array![3, 4])).unwrap_err();
    assert_eq!(error.to_string(), "weight @given: the module gives it a value of its own");
}

const STATE: &str = "memref.global @state : memref<2xi32>
    memref.global constant @step : memref<i32> = dense<10>
    memref.global @scale : memref<f64> = dense<1.0>
    memref.global \"private\" @hidden : memref<i32> = dense<1>
    func.func @f() -> i32 {
      %c1 = arith.constant 1 : index
      %state = memref.get_global @state : memref<2xi32>
      %old = memref.load %state[%c1] : memref<2xi32>
      %new = arith.addi %old, %old : i32
      memref.store %new, %state[%c1] : memref<2xi32>
      return %new : i32
    }";

#[test]
fn public_globals_are_read_and_set_and_a_written_weight_is_the_modules_own() {
    let options = LoadOptions::new().weight("state", array![1, 2]);
    let [first, second] = [(); 2].map(|()| try_load(&Compiler::new(), STATE, &options).unwrap());
    let double = |module: &Module| scalar::<i32>(module.function("f").unwrap().call(args![]));
    assert_eq!([double(&first), double(&first), double(&second)], [4, 8, 4]);
    first.set_global("state", array![[5, 0], [6, 0]].column(0)).unwrap();
    assert_eq!(double(&first), 12);
    assert_eq!(first.global("state").unwrap().view::<i32, Ix1>().unwrap(), array![5, 12]);
    first.set_global("scale", 2.5).unwrap();
    assert_eq!(
        format!("{} {}", first.global("scale").unwrap(), first.global("step").unwrap()),
        "2.5 10"
    );

    for (error, words) in [
        (first.set_global("step", 1).unwrap_err(), "@step: it is constant"),
        (
            first.set_global("state", &[1, 2, 3]).unwrap_err(),
            "expected memref<2xi32>, got memref<3xsi32>",
        ),
        (first.global("hidden").unwrap_err(), "no public global @hidden: the module has @s"),
    ] {
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[test]
fn a_host_function_cannot_write_to_a_shared_weight() {
    let source = "memref.global constant @w : memref<2xi32>
        func.func private @change(memref<2xi32>)
        func.func @f() {
          %w = memref.get_global @w : memref<2xi32>
          call @change(%w) : (memref<2xi32>) -> ()
          return
        }";
    let options = LoadOptions::new().weight("w", array![1, 2]).bind::<InOut<i32, Ix1>, ()>(
        "change",
        |mut w| {
            w.fill(0);
            Ok(())
        },
    );
    let module = try_load(&Compiler::new(), source, &options).unwrap();
    let error = module.function("f").unwrap().call(args![]).unwrap_err();
    assert_eq!(
        (error.kind(), module.global("w").unwrap().to_string()),
        (ErrorKind::Host, "[1, 2]".into())
    );
}

#[cfg(feature = "safetensors")]
#[test]
fn weights_are_mapped_from_safetensors_files() {
    let (w, folder) = (weights(2), tempfile::tempdir().unwrap());
    let write = |name: &str, dtype: &str, padding: usize, length: usize| {
        let header = format!(
            r#"{{"__metadata__":{{"format":"pt"}},"w":{{"dtype":"{dtype}","shape":[256,256],"data_offsets":[0,{BYTES}]}}}}"#
        );
        let header = format!("{header:padding$}");
        let data = w.iter().flat_map(|number| number.to_le_bytes()).take(length);
        let bytes =
            (header.len() as u64).to_le_bytes().into_iter().chain(header.bytes()).chain(data);
        let path = folder.path().join(name);
        std::fs::write(&path, Vec::from_iter(bytes)).unwrap();
        path
    };
    let compiled = Compiler::new().compile(model(EXTERN)).unwrap();
    // SAFETY: the module is ours, and no file is written twice.
    let load = |options: LoadOptions| unsafe { compiled.load_with(&options) };
    let from = |path| LoadOptions::new().safetensors(path);
    // Older writers do not align the data.
    for (name, padding, copies) in [("aligned", 128, 0), ("askew", 129, 1)] {
        let (path, mut module) = (write(name, "F32", padding, BYTES), None);
        assert_eq!(measure(|| module = load(from(path)).ok()).live as usize / BYTES, copies);
        assert_multiplies(&module.unwrap(), &w);
    }
    let both = from(folder.path().join("aligned")).safetensors(folder.path().join("askew"));
    for (options, words) in [
        (from(write("short", "F32", 128, 100)), "short is cut off"),
        (
            from(write("integers", "I32", 128, BYTES)),
            "expected tensor<256x256xf32>, got tensor<256x256xsi32>",
        ),
        (from(folder.path().join("absent")), "absent"),
        (both, "weight @w: both"),
    ] {
        let error = load(options).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}
