//! Uses only the packed builder, with melior's own passes and engine. The returned tensor comes
//! back through the first slot.

use mlir_memref::melior::dialect::DialectRegistry;
use mlir_memref::melior::pass::PassManager;
use mlir_memref::melior::{Context, ExecutionEngine, ir, utility};
use mlir_memref::ndarray::{Ix1, array};
use mlir_memref::{BoxError, PackedArgs};

const SOURCE: &str = "
    func.func @add(%a: tensor<2xf32>, %b: tensor<2xf32>) -> tensor<2xf32> attributes {llvm.emit_c_interface} {
      %empty = tensor.empty() : tensor<2xf32>
      %sum = linalg.add ins(%a, %b : tensor<2xf32>, tensor<2xf32>) outs(%empty : tensor<2xf32>) -> tensor<2xf32>
      return %sum : tensor<2xf32>
    }";

const PASSES: &str = "builtin.module(
    one-shot-bufferize{bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map},
    convert-linalg-to-loops, convert-scf-to-cf, convert-to-llvm, reconcile-unrealized-casts)";

fn main() -> Result<(), BoxError> {
    let (context, registry) = (Context::new(), DialectRegistry::new());
    utility::register_all_dialects(&registry);
    context.append_dialect_registry(&registry);
    utility::register_all_llvm_translations(&context);
    utility::register_all_passes();

    let mut module = ir::Module::parse(&context, SOURCE).ok_or("the module does not parse")?;
    let passes = PassManager::new(&context);
    utility::parse_pass_pipeline(passes.as_operation_pass_manager(), PASSES)?;
    passes.run(&mut module)?;
    let engine = ExecutionEngine::new(&module, 2, &[], false, false);

    let (a, b) = (array![1.0f32, 2.0], array![2.0f32, 3.0]);
    let signature = "(tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>".parse()?;
    println!("slots: {:?}", mlir_memref::abi::slots(&signature));
    let mut packed = PackedArgs::new(&signature);
    packed.push(&a)?.push(&b)?;
    // SAFETY: `@add` has this signature, leaves its arguments alone, and gets its result from `malloc`.
    let results = unsafe {
        engine.invoke_packed("add", packed.slots()?)?;
        packed.finish()?
    };
    let sum = results[0].view::<f32, Ix1>()?;
    println!("{a} + {b} = {sum}");
    assert_eq!(sum, array![3.0, 5.0]);
    Ok(())
}
