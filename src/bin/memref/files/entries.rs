//! What a sparse file holds, before it takes a parameter's format.

use std::fmt::Display;

use mlir_memref::ElementType;

use crate::Result;
use crate::number::Number;

/// How a file means its entries.
#[derive(Clone, Copy)]
pub struct Conventions {
    /// The number of the first row or column.
    pub first_index: usize,
    /// The values are truths and not counts, so a repeat of `true` is `true`.
    pub is_logical: bool,
}

/// A sparse file's entries, in any order.
pub struct Entries<T> {
    pub shape: Vec<usize>,
    /// Each entry's coordinates, one entry after another.
    coordinates: Vec<usize>,
    values: Vec<T>,
}

impl<T: Copy> Entries<T> {
    pub fn new(shape: Vec<usize>) -> Self {
        Self { shape, coordinates: Vec::new(), values: Vec::new() }
    }

    pub fn push(&mut self, index: impl IntoIterator<Item = usize>, value: T) {
        self.coordinates.extend(index);
        self.values.push(value);
    }

    pub fn iter(&self) -> impl Iterator<Item = (&[usize], T)> {
        self.coordinates.chunks(self.shape.len().max(1)).zip(self.values.iter().copied())
    }

    /// Sums the entries that share a place, and refuses a value that `element` cannot hold.
    pub fn summed<N: Number<Wide = T>>(
        &self,
        element: ElementType,
        file: Conventions,
    ) -> Result<Entries<N>>
    where
        T: Default + Display + PartialEq,
    {
        let rank = self.shape.len();
        let index = |entry: usize| &self.coordinates[entry * rank..][..rank];
        // A stable sort, so that floats are summed in the file's order.
        let mut order: Vec<_> = (0..self.values.len()).collect();
        order.sort_by_key(|&entry| index(entry));

        let add = |sum: T, &entry: &usize| {
            if file.is_logical && sum != T::default() {
                Some(sum)
            } else {
                N::add(sum, self.values[entry])
            }
        };
        let mut summed = Entries::new(self.shape.clone());
        for repeats in order.chunk_by(|&a, &b| index(a) == index(b)) {
            let place = index(repeats[0]);
            let sum = repeats[1..].iter().try_fold(self.values[repeats[0]], add);
            let Some(value) = sum.and_then(|sum| N::narrowed(sum, element)) else {
                let place: Vec<_> =
                    place.iter().map(|index| index.saturating_add(file.first_index)).collect();
                let value = sum.map_or("overflows".into(), |sum| format!("is {sum}"));
                let cause = if repeats.len() > 1 { "sum of the entries" } else { "mirrored entry" };
                return Err(format!(
                    "the {cause} at {place:?} {value}, so it is not a value of type {element}"
                )
                .into());
            };
            summed.push(place.iter().copied(), value);
        }
        Ok(summed)
    }

    /// Makes a vector of a matrix with one row or column, which is how these formats hold one.
    pub fn flatten_vector(&mut self) {
        let unit = (0..2).find(|&axis| {
            self.shape.len() == 2
                && self.shape[axis] == 1
                && self.iter().all(|(index, _)| index[axis] == 0)
        });
        if let Some(unit) = unit {
            self.coordinates = self.iter().map(|(index, _)| index[1 - unit]).collect();
            self.shape.remove(unit);
        }
    }
}
