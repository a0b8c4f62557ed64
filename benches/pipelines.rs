//! The fast pipeline beside the plain one, over sizes. Each result is checked before it is timed.

use divan::Bencher;
use mlir_memref::testing::{self, Tolerance};
use mlir_memref::{Compiler, Function, Pipeline, Value};

const SOURCE: &str = include_str!("../examples/kernels/attention.mlir");
const LENGTHS: [usize; 4] = [16, 64, 256, 1024];
const FEATURES: usize = 64;

fn load(pipeline: Pipeline) -> Function {
    let module = Compiler::new().pipeline(pipeline).compile(SOURCE).unwrap().load_verified();
    module.unwrap().function("attention").unwrap()
}

fn attention(bencher: Bencher, pipeline: Pipeline, length: usize) {
    let function = load(pipeline);
    let parameters = function.signature().parameters().iter().zip(0..);
    let mut inputs: Vec<Value> = parameters
        .map(|(parameter, seed)| {
            testing::random_value(parameter.ty(), &[length, FEATURES], seed).unwrap()
        })
        .collect();
    testing::compare_functions(&function, &load(Pipeline::Plain), &inputs, Tolerance::new())
        .unwrap();
    let mut arguments = testing::args(&mut inputs);
    bencher.bench_local(|| function.call(&mut arguments).unwrap());
}

#[divan::bench(args = LENGTHS, max_time = 1, skip_ext_time)]
fn fast(bencher: Bencher, length: usize) {
    attention(bencher, Pipeline::Fast, length);
}

#[divan::bench(args = LENGTHS, max_time = 1, skip_ext_time)]
fn plain(bencher: Bencher, length: usize) {
    attention(bencher, Pipeline::Plain, length);
}

fn main() {
    divan::main();
}
