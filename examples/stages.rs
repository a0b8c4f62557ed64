//! Runs several modules as stages. Each takes what the one before returned, with no copy, and the
//! number of arguments is known only at run time.

use mlir_memref::ndarray::{Ix1, array};
use mlir_memref::{Arg, Compiler, Result, Value};

const STAGES: [&str; 3] = [
    "func.func @main(%x: !T) -> (!T, !T, !T) {
       %square = arith.mulf %x, %x : !T
       %cube = arith.mulf %square, %x : !T
       return %x, %square, %cube : !T, !T, !T
     }",
    "func.func @main(%x: !T, %square: !T, %cube: !T) -> (!T, !T) {
       %odd = arith.addf %x, %cube : !T
       return %odd, %square : !T, !T
     }",
    "func.func @main(%odd: !T, %even: !T) -> !T {
       %difference = arith.subf %odd, %even : !T
       return %difference : !T
     }",
];

fn main() -> Result<()> {
    let mut values = vec![Value::from(array![1.0f32, 2.0, 3.0])];
    for stage in STAGES {
        let compiled = Compiler::new().compile(format!("!T = tensor<?xf32> {stage}"))?;
        // SAFETY: the modules are ours, and keep the contract of loading.
        let function = unsafe { compiled.load()? }.function("main")?;
        println!("{}", function.signature());
        values = function.call(values.iter().map(Arg::from).collect::<Vec<_>>())?;
    }
    let result = values[0].view::<f32, Ix1>()?;
    println!("x - x² + x³ = {result}");
    assert_eq!(result, array![1.0, 6.0, 21.0]);
    Ok(())
}
