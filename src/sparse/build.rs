//! Builds the buffers of any encoding from a list of entries.
#![forbid(unsafe_code)]

use std::borrow::Cow;

use super::{Indices, Storage};
use crate::element::Element;
use crate::error::{Result, bail, error};
use crate::signature::{Encoding, LevelFormat, StorageBuffer};

/// Entries in any order, by their coordinates in each level.
pub(super) struct Builder<'e, T> {
    encoding: &'e Encoding,
    shape: &'e [usize],
    level_sizes: Vec<usize>,
    coordinates: Vec<usize>,
    values: Vec<T>,
}

impl<'e, T: Element> Builder<'e, T> {
    pub fn new(encoding: &'e Encoding, shape: &'e [usize]) -> Result<Self> {
        let level_sizes = encoding.level_sizes(shape)?;
        Ok(Self { encoding, shape, level_sizes, coordinates: Vec::new(), values: Vec::new() })
    }

    pub fn push(&mut self, index: &[usize], value: T) -> Result<()> {
        if index.len() != self.shape.len()
            || index.iter().zip(self.shape).any(|(index, size)| index >= size)
        {
            bail!(
                InvalidData,
                "entry {} at {index:?} is out of range for the shape {:?}",
                self.values.len(),
                self.shape
            );
        }
        self.coordinates.extend(self.encoding.levels().iter().map(|level| level.coordinate(index)));
        self.values.push(value);
        Ok(())
    }

    fn key(&self, entry: usize) -> &[usize] {
        let levels = self.level_sizes.len();
        &self.coordinates[entry * levels..][..levels]
    }

    pub fn finish(self) -> Result<Storage<'static>> {
        // A stable sort, so that repeats are summed in the order given.
        let mut order: Vec<_> = (0..self.values.len()).collect();
        order.sort_by_key(|&entry| self.key(entry));

        // For each entry in that order, its place among the `stored` places of the level so far.
        let (mut places, mut stored) = (vec![0usize; order.len()], 1usize);
        let mut buffers = Vec::new();
        for run in self.encoding.runs() {
            if self.encoding.levels()[run.start].format() == LevelFormat::Dense {
                let size = self.level_sizes[run.start];
                stored = stored.checked_mul(size).ok_or_else(|| {
                    error!(InvalidData, "the size of the dense level {} overflows", run.start)
                })?;
                places.iter_mut().zip(&order).for_each(|(place, &entry)| {
                    *place = *place * size + self.key(entry)[run.start]
                });
                continue;
            }
            let mut positions = filled(stored.saturating_add(1), 0usize)?;
            let (mut coordinates, mut previous) = (Vec::new(), None);
            stored = 0;
            for (place, &entry) in places.iter_mut().zip(&order) {
                let current = (*place, &self.key(entry)[run.clone()]);
                if previous.replace(current) != Some(current) {
                    positions[*place + 1] += 1;
                    coordinates.extend_from_slice(current.1);
                    stored += 1;
                }
                *place = stored - 1;
            }
            (1..positions.len()).for_each(|parent| positions[parent] += positions[parent - 1]);
            buffers.push(positions);
            if self.encoding.levels()[run.end - 1].is_soa() {
                buffers.extend((0..run.len()).map(|level| {
                    coordinates.iter().copied().skip(level).step_by(run.len()).collect()
                }));
            } else {
                buffers.push(coordinates);
            }
        }

        let (mut values, mut previous) = (filled(stored, T::default())?, None);
        for (&place, &entry) in places.iter().zip(&order) {
            let is_repeat = previous.replace(place) == Some(place);
            values[place] =
                if is_repeat { values[place].plus(self.values[entry]) } else { self.values[entry] };
        }
        let narrow = |(buffer, indices): (StorageBuffer, Vec<usize>)| {
            let width = self.encoding.width_of(&buffer)?;
            Some(
                Indices::narrowed(indices, width)
                    .map_err(|error| error.context(format_args!("in the {buffer}"))),
            )
        };
        let indices = self
            .encoding
            .buffers()
            .into_iter()
            .zip(buffers)
            .filter_map(narrow)
            .collect::<Result<_>>()?;
        Storage::new(self.encoding.clone(), self.shape, indices, Cow::<[T]>::Owned(values).into())
    }
}

/// `vec![value; len]`, with an error in place of an abort: a small input can claim a huge shape.
pub(super) fn filled<T: Copy>(len: usize, value: T) -> Result<Vec<T>> {
    let mut vector = Vec::new();
    vector.try_reserve_exact(len).map_err(|_| {
        error!(OutOfMemory, "cannot allocate {len} entries of {} bytes", size_of::<T>())
    })?;
    vector.resize(len, value);
    Ok(vector)
}
