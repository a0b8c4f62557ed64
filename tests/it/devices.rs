//! Modules that launch kernels on a device, with a stand-in for its runtime. `make check-sycl` has a
//! real one.

use mlir_memref::{Compiler, ErrorKind, LoadOptions, Module, Pipeline, args};

use crate::support::*;

const LAUNCHES: &str = "
    func.func @f(%m: memref<1xi64>, %blocks: index) {
      %c1 = arith.constant 1 : index
      %early = memref.load %m[%blocks] : memref<1xi64>
      %many = arith.addi %blocks, %c1 : index
      gpu.launch_func @device::@kernel blocks in (%many, %c1, %c1) threads in (%c1, %c1, %c1)
          args(%m : memref<1xi64>)
      return
    }";

const KERNEL: &str = "
    gpu.module @device {
      gpu.func @kernel(%m: memref<1xi64>) kernel {
        %i = gpu.block_id x
        %x = memref.load %m[%i] : memref<1xi64>
        memref.store %x, %m[%i] : memref<1xi64>
        gpu.return
      }
    }";

#[test]
fn binaries_are_loaded_launched_and_unloaded_through_the_library_that_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let runtime = link(folder.path(), "gpu.c", include_str!("../fixtures/gpu_runtime.c"), &[]);
    let options = LoadOptions::new().library(&runtime);
    let reader = "func.func private @take_notes(!llvm.ptr)
        func.func @f(%m: memref<256xi8>) {
          %index = memref.extract_aligned_pointer_as_index %m : memref<256xi8> -> index
          %address = arith.index_cast %index : index to i64
          %pointer = llvm.inttoptr %address : i64 to !llvm.ptr
          call @take_notes(%pointer) : (!llvm.ptr) -> ()
          return
        }";
    let reader = try_load(&plain(), reader, &options).unwrap().function("f").unwrap();
    let notes = || {
        let mut bytes = [0u8; 256];
        reader.call(args![&mut bytes]).unwrap();
        String::from_utf8_lossy(&bytes).trim_end_matches(['\0', ' ']).to_string()
    };

    let to_llvm = "gpu-to-llvm{use-bare-pointers-for-kernels=true}";
    let binary = "gpu.binary @device [#gpu.object<#nvvm.target, bin = \"code\">]";
    let to_ptx = format!(
        "nvvm-attach-target{{chip=sm_80 features=+ptx80}},
         gpu.module(convert-gpu-to-nvvm{{use-bare-ptr-memref-call-conv=true}}),
         {to_llvm}, reconcile-unrealized-casts, gpu-module-to-binary{{format=isa}}"
    );
    for (device, passes, loaded) in [(binary, to_llvm, "load"), (KERNEL, &to_ptx, "assemble")] {
        let source =
            format!("module attributes {{gpu.container_module}} {{ {device} {LAUNCHES} }}");
        let compiler = Compiler::new().pipeline(Pipeline::Custom(passes.into()));
        let (compiled, path) = (compiler.compile(source).unwrap(), folder.path().join("k.so"));
        compiled.write_library(&path).unwrap();
        for is_jit in [true, false] {
            // SAFETY: the stand-in touches only the element that it is given.
            let open = |options: &LoadOptions| unsafe {
                if is_jit { compiled.load_with(options) } else { Module::open_with(&path, options) }
            };
            assert_fails(open(&LoadOptions::new()), ErrorKind::Load, &["`mgpuLaunchKernel`"]);
            let (f, mut sum) = (open(&options).unwrap().function("f").unwrap(), [40i64]);
            assert_eq!(notes(), loaded);
            f.call(args![&mut sum, 0usize]).unwrap();
            assert_fails(f.call(args![&mut sum, 1usize]), ErrorKind::CheckFailed, &["index 1"]);
            assert_eq!((sum, notes()), ([41], "launch wait".into()));
            drop(f);
            assert_eq!(notes(), "unload");
        }
    }
}
