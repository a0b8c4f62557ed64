//! Finds the index of each stored element.
#![forbid(unsafe_code)]

use ndarray::IxDyn;

use super::Storage;

/// The index of each of the values, in storage order.
pub(super) fn indices<'s>(storage: &'s Storage<'s>) -> impl ExactSizeIterator<Item = IxDyn> + 's {
    let levels: Vec<_> = (0..storage.level_sizes.len())
        .map(|level| (storage.positions(level), storage.column(level)))
        .collect();
    // For each compressed level, the parent of its latest entry. Parents only ever advance.
    let mut parents = vec![0; levels.len()];
    (0..storage.values.len()).map(move |mut entry| {
        let mut index = IxDyn::zeros(storage.shape.len());
        for (number, (positions, column)) in levels.iter().enumerate().rev() {
            let (level, size) = (&storage.encoding.levels()[number], storage.level_sizes[number]);
            index[level.axis()] +=
                level.step() * column.map_or_else(|| entry % size, |column| column.at(entry));
            if let Some(positions) = positions {
                while positions.at(parents[number] + 1) <= entry {
                    parents[number] += 1;
                }
                entry = parents[number];
            } else if column.is_none() {
                entry /= size;
            }
        }
        index
    })
}
