//! Runs a `gpu` module on an OpenCL device, under the JIT and from a library.
//!
//! Its argument is a build of kernels/opencl_runtime.c, which `make check-sycl` makes.

use mlir_memref::ndarray::Array1;
use mlir_memref::{BoxError, Compiler, LoadOptions, Module, Pipeline, args};

const TO_SPIRV: &str = "
    spirv-attach-target{ver=v1.0 caps=Addresses,Int64,Kernel},
    convert-gpu-to-spirv{use-64bit-index=true},
    gpu.module(spirv.module(spirv-lower-abi-attrs, spirv-update-vce)),
    gpu-to-llvm{use-bare-pointers-for-kernels=true},
    gpu-module-to-binary";

fn main() -> Result<(), BoxError> {
    let runtime =
        std::env::args_os().nth(1).ok_or("give the library that has `mgpuLaunchKernel`")?;
    let options = LoadOptions::new().library(runtime);
    let compiler = Compiler::new().pipeline(Pipeline::Custom(TO_SPIRV.into()));
    let compiled = compiler.compile(include_str!("kernels/gpu_saxpy.mlir"))?;
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("saxpy.so");
    compiled.write_library(&path)?;

    // SAFETY: each thread has an element of its own, and the runtime keeps the contract of loading.
    for module in unsafe { [compiled.load_with(&options)?, Module::open_with(&path, &options)?] } {
        let mut x = Array1::range(0.0f32, 1024.0, 1.0);
        let mut y = Array1::<f32>::ones(1024);
        // Whatever a device is given may be written.
        module.function("saxpy")?.call(args![3.0f32, &mut x, &mut y])?;
        assert_eq!(y, 3.0 * x + 1.0);
    }
    println!("the device's results are right");
    Ok(())
}
