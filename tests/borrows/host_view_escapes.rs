use mlir_memref::ndarray::{ArrayView1, Ix1};
use mlir_memref::{In, LoadOptions};

fn keep(_: ArrayView1<'static, f32>) {}

fn main() {
    let _ = LoadOptions::new().bind::<In<f32, Ix1>, ()>("host", |view| Ok(keep(view)));
}
