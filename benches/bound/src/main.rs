//! Prints the seconds of a typed call and of a bound one. `benches/call.rs` completes and runs it.

mod race;

use std::hint::black_box;

use mlir_memref::ndarray::Array1;
use race::{contender, race};

mlir_memref::include_kernels!("add");

fn main() {
    let typed = add::typed::add().unwrap().clone();
    let (a, b) = (Array1::<f32>::ones(4), Array1::<f32>::ones(4));
    let mut sums = [(); 2].map(|()| Array1::<f32>::zeros(4));
    let [c0, c1] = &mut sums;
    let [typed, bound] = race([
        contender(|| typed.call((black_box(&a), black_box(&b), black_box(&mut *c0))).unwrap()),
        contender(|| add::add(black_box(&a), black_box(&b), black_box(&mut *c1)).unwrap()),
    ]);
    assert!(sums.iter().all(|sum| sum.sum() == 8.0));
    println!("{typed} {bound}");
}
