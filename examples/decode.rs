//! A decoding loop. The weights are bound at load, the cache is updated in place, and the logits go
//! into the caller's array. Each step is compared with the same sums in ndarray.

use mlir_memref::ndarray::{Array1, Array2, Axis, Ix1, Ix2, s};
use mlir_memref::{Arena, Buffer, Compiler, Donated, LoadOptions, Result, donate};

/// What the kernel should give for the last of these tokens.
fn reference(embedding: &Array2<f32>, tokens: &[usize]) -> Array1<f32> {
    let seen = embedding.select(Axis(0), tokens);
    let weights = seen.dot(&embedding.row(tokens[tokens.len() - 1])).exp();
    embedding.dot(&(&weights / weights.sum()).dot(&seen))
}

fn main() -> Result<()> {
    let embedding = Array2::from_shape_fn((32, 16), |(row, n)| {
        ((row * row + 7 * n * row + n) as f32).sin() / 2.0
    });
    let options = LoadOptions::new().weight("embedding", embedding.clone()).allow_copies(false);
    let compiled = Compiler::new().compile(include_str!("kernels/decode.mlir"))?;
    // SAFETY: the module is ours, and keeps the contract of loading.
    let module = unsafe { compiled.load_with(&options)? };
    let step =
        module.function("step")?.typed::<(usize, usize, Donated<f32, Ix2>), Buffer<f32, Ix1>>()?;

    let (mut cache, mut logits) = (Array2::zeros((256, 16)), Array1::zeros(32));
    let (mut arena, mut tokens) = (Arena::new(), vec![3]);
    for position in 0..24 {
        step.call_into(&mut arena, (tokens[position], position, donate(&mut cache)), &mut logits)?;
        let expected = reference(&embedding, &tokens);
        assert!(logits.iter().zip(&expected).all(|(own, other)| (own - other).abs() < 1e-4));

        let unseen = (0..32).filter(|token| !tokens.contains(token));
        tokens.extend(unseen.max_by(|&a, &b| logits[a].total_cmp(&logits[b])));
    }
    assert_eq!(cache.slice(s![..24, ..]), embedding.select(Axis(0), &tokens[..24]));
    println!("{tokens:?}");
    Ok(())
}
