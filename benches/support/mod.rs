//! What the benchmarks share.

mod race;

use mlir_memref::{Compiler, Function};
pub use race::*;

pub fn load(compiler: &Compiler, source: &str) -> Function {
    // SAFETY: the benchmarks' modules keep the contract of loading.
    let module = unsafe { compiler.compile(source).unwrap().load() }.unwrap();
    module.function(module.function_names().next().unwrap()).unwrap()
}
