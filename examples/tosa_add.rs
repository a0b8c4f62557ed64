//! Adds two TOSA tensors, and shows what a wrong argument gives.

use mlir_memref::ndarray::{Ix1, array};
use mlir_memref::{Buffer, Compiler, In, Result};

const SOURCE: &str = "
    func.func @add(%a: tensor<2xf32>, %b: tensor<2xf32>) -> tensor<2xf32> {
      %sum = tosa.add %a, %b : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
      return %sum : tensor<2xf32>
    }";

fn main() -> Result<()> {
    let compiled = Compiler::new().compile(SOURCE)?;
    // SAFETY: the module is ours, and keeps the contract of loading.
    let module = unsafe { compiled.load()? };
    let add = module.function("add")?.typed::<(In<f32, Ix1>, In<f32, Ix1>), Buffer<f32, Ix1>>()?;

    let (a, b) = (array![1.0, 2.0], array![2.0, 3.0]);
    let sum = add.call((&a, &b))?;
    println!("{a} + {b} = {sum}");
    assert_eq!(sum, array![3.0, 5.0]);

    let error = add.call((&a, &array![1.0, 2.0, 3.0])).unwrap_err();
    println!("A wrong argument is an error, not a crash: {error}");
    Ok(())
}
