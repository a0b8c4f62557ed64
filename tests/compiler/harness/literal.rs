//! Values as tests write them. Each becomes a dense array, of rank 0 for a scalar.

use std::collections::BTreeMap;

use mlir_memref::Value;
use mlir_memref::signature::Type;
use ndarray::ArrayD;

use super::values::{Number, with_number};
use super::{At, Result, ensure, split_list};

/// What each capital letter stands for.
pub type Sizes = BTreeMap<char, usize>;

pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }
}

pub fn parse(text: &str, ty: &Type, sizes: &Sizes, seed: u64) -> Result<Value> {
    with_number!(ty.element(), T => array::<T>(text, sizes, seed).map(Value::from))
        .at(format_args!("`{text:.40}`"))
}

fn array<T: Number>(text: &str, sizes: &Sizes, seed: u64) -> Result<ArrayD<T>> {
    let Some((kind, shape)) = text.split_once(':') else {
        let mut elements = Vec::new();
        let shape = nested(text, sizes, &mut elements)?;
        return Ok(ArrayD::from_shape_vec(shape, elements)?);
    };
    let from_whole: fn(f64) -> f64 = match kind {
        "random" => |x| x,
        "sparse" => |x| if x.abs() == 4.0 { x + 1.0 } else { 0.0 },
        "fractions" => |x| x / 7.0 + 0.1,
        "zeros" => |_| 0.0,
        _ => Err(format!("`{kind}` is not a kind of value"))?,
    };
    let choices = Vec::from_iter((-4..=4).map(|whole| T::near(from_whole(whole.into()))));
    let shape =
        shape.split_terminator('x').map(|text| size(text, sizes)).collect::<Result<Vec<_>>>()?;
    let mut random = Random(seed);
    Ok(ArrayD::from_shape_simple_fn(shape, || choices[random.below(choices.len())]))
}

/// Appends the elements of a scalar or a nested list, and gives its shape.
fn nested<T: Number>(text: &str, sizes: &Sizes, elements: &mut Vec<T>) -> Result<Vec<usize>> {
    let Some(list) = text.strip_prefix('[').and_then(|text| text.strip_suffix(']')) else {
        let element = T::parse(text).or_else(|| T::parse(&size(text, sizes).ok()?.to_string()));
        elements.push(element.ok_or(format!("`{text}` is not a value of type {}", T::TYPE))?);
        return Ok(Vec::new());
    };
    let shapes = split_list(list).into_iter().map(|item| nested(item, sizes, elements));
    let shapes = shapes.collect::<Result<Vec<_>>>()?;
    ensure!(shapes.iter().all(|shape| *shape == shapes[0]), "the lists differ in length");
    Ok([shapes.len()].into_iter().chain(shapes.into_iter().next().unwrap_or_default()).collect())
}

/// Reads a sum such as `2H+1`.
fn size(text: &str, sizes: &Sizes) -> Result<usize> {
    let term = |term: &str| -> Result<usize> {
        let Some(letter) = term.chars().last().filter(char::is_ascii_uppercase) else {
            return term.parse().at(format_args!("the size `{term}`"));
        };
        let factor = if term.len() == 1 { 1 } else { term[..term.len() - 1].parse()? };
        Ok(factor * sizes.get(&letter).ok_or(format!("`{letter}` has no range"))?)
    };
    text.split('+').map(term).sum()
}
