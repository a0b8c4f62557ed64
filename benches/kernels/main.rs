//! The default pipeline beside ndarray, faer and sprs. Each result is checked before it is timed.

mod loops;
mod products;
mod rows;
mod sparse;
#[path = "../support/mod.rs"]
mod support;

use mlir_memref::ndarray::{Array, Dimension, IxDyn, ShapeBuilder};
use mlir_memref::{Arg, Compiler, Element, Value};
use support::{contender, load, race};

fn random_numbers(mut state: u64) -> impl FnMut() -> u32 {
    move || {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as u32
    }
}

fn dense<T: From<f32>, D: Dimension>(shape: impl ShapeBuilder<Dim = D>, seed: u64) -> Array<T, D> {
    let mut next = random_numbers(seed);
    Array::from_shape_simple_fn(shape, || T::from((next() % 2001) as f32 / 1000.0 - 1.0))
}

/// A dense result's elements, or a sparse result's values.
fn numbers<T: Element + Into<f64>>(value: &Value) -> Vec<f64> {
    match value.view::<T, IxDyn>() {
        Ok(view) => view.iter().map(|&number| number.into()).collect(),
        Err(_) => {
            value.sparse::<T>().unwrap().values().iter().map(|&number| number.into()).collect()
        }
    }
}

fn compare<'a, T: Element + Into<f64>, R: IntoIterator<Item = T>, const N: usize>(
    name: &str,
    source: &str,
    arguments: impl Fn() -> [Arg<'a>; N],
    peer_name: &str,
    peer: impl Fn() -> R,
) {
    if std::env::args().skip(1).any(|filter| !filter.starts_with('-') && !name.contains(&filter)) {
        return;
    }
    let [one, two] = [1, 2].map(|threads| load(&Compiler::new().threads(threads), source));
    let expected: Vec<f64> = peer().into_iter().map(Into::into).collect();
    let tolerance = 1e-4 * expected.iter().fold(0.0, |largest, number| number.abs().max(largest));
    for got in [&one, &two].map(|function| numbers::<T>(&function.call(arguments()).unwrap()[0])) {
        assert!(
            got.len() == expected.len()
                && got
                    .iter()
                    .zip(&expected)
                    .all(|(got, expected)| (got - expected).abs() <= tolerance),
            "{name} is wrong"
        );
    }
    let [ours, threaded, theirs] = race([
        contender(|| one.call(arguments())),
        contender(|| two.call(arguments())),
        contender(&peer),
    ]);
    println!(
        "{name:24} {:8.2} ms   {:5.2}x {peer_name:8}   two threads {:4.2}x one",
        ours * 1e3,
        theirs / ours,
        ours / threaded
    );
}

/// `@f` applies a product to its two arguments. The result has rank 1 or 2.
fn product(operation: &str, element: &str, a: &str, result_rank: usize) -> String {
    let (b, sizes) = (
        format!("tensor<{}{element}>", "?x".repeat(result_rank)),
        ["%rows", "%rows, %columns"][result_rank - 1],
    );
    format!(
        "func.func @f(%a: {a}, %b: {b}) -> {b} {{
           %first = arith.constant 0 : index
           %last = arith.constant {} : index
           %rows = tensor.dim %a, %first : {a}
           %columns = tensor.dim %b, %last : {b}
           %zero = arith.constant 0.0 : {element}
           %zeros = tensor.empty({sizes}) : {b}
           %start = linalg.fill ins(%zero : {element}) outs(%zeros : {b}) -> {b}
           %r = linalg.{operation} ins(%a, %b : {a}, {b}) outs(%start : {b}) -> {b}
           return %r : {b}
         }}",
        result_rank - 1
    )
}

fn main() {
    products::matrices();
    products::other_elements();
    products::convolutions();
    rows::chains();
    rows::row_kernels();
    sparse::sparse_kernels();
    sparse::sparse_results();
    loops::written_loops();
}
