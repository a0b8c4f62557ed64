//! The `.npz` archives of SciPy's `save_npz`, and those of NumPy's `savez` that hold one array.

use std::io::{Cursor, Read, Write};

use mlir_memref::ndarray::{Array2, ArrayD, aview1};
use mlir_memref::signature::{Encoding, IndexWidth};
use mlir_memref::{ElementType, Indices, Sparse};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::{Conventions, Entries, npy};
use crate::Result;
use crate::number::Number;

struct Archive<'a>(ZipArchive<Cursor<&'a [u8]>>);

impl<'a> Archive<'a> {
    fn open(bytes: &'a [u8]) -> Result<Self> {
        let archive = ZipArchive::new(Cursor::new(bytes));
        Ok(Self(archive.map_err(|cause| format!("it is cut off or damaged: {cause}"))?))
    }

    fn read<T>(
        &mut self,
        name: &str,
        convert: impl FnOnce(&npy::File<'_>) -> Result<T>,
    ) -> Result<T> {
        let member = self.0.by_name(&format!("{name}.npy")).map_err(|_| {
            format!("it has no readable `{name}`, so it is not a SciPy sparse matrix")
        })?;
        // The vector grows with what is really there, whatever size the archive claims.
        let read = move || -> Result<T> {
            let (mut member, mut bytes) = (member, Vec::new());
            member.read_to_end(&mut bytes)?;
            convert(&npy::File::parse(&bytes)?)
        };
        read().map_err(|error| format!("in `{name}`: {error}").into())
    }

    fn indices(&mut self, name: &str) -> Result<Vec<usize>> {
        self.read(name, |file| file.to_indices())
    }
}

/// The archive's only array, or `None` if it is a sparse matrix.
pub fn read_dense<T: Number>(bytes: &[u8], element: ElementType) -> Result<Option<ArrayD<T>>> {
    let mut archive = Archive::open(bytes)?;
    let stem = |name: &str| name.strip_suffix(".npy").unwrap_or(name).to_string();
    let names = archive.0.file_names().map(|name| Ok(stem(&name?)));
    match &names.collect::<Result<Vec<_>>>()?[..] {
        [only] => archive.read(only, |file| file.to_array(element)).map(Some),
        names if names.iter().any(|name| name == "format") => Ok(None),
        names => Err(format!(
            "it must be a SciPy sparse matrix or hold one array, and it holds {}: {:.200}",
            names.len(),
            names.join(", ")
        )
        .into()),
    }
}

pub fn read<T: Number>(bytes: &[u8], element: ElementType) -> Result<Entries<T>> {
    let is_logical = element == ElementType::Bool;
    read_stored::<T>(bytes, element)?.summed(element, Conventions { first_index: 0, is_logical })
}

fn read_stored<T: Number>(bytes: &[u8], element: ElementType) -> Result<Entries<T::Wide>> {
    let mut archive = Archive::open(bytes)?;
    // Old versions of SciPy saved the name as UTF-32.
    let format =
        archive.read("format", |file| Ok(String::from_utf8_lossy(file.data).replace('\0', "")))?;
    let mut entries = Entries::new(archive.indices("shape")?);
    let data = archive.read("data", |file| {
        Ok(file.to_array::<T>(element)?.mapv(|value| value.widened(file.is_unsigned())))
    })?;
    let (rank, count) = (entries.shape.len(), data.shape().first().copied().unwrap_or(0));

    let block = match (format.as_str(), data.shape(), rank) {
        ("coo", [_], 1..) => {
            let coordinates = match archive.0.index_for_name("coords.npy") {
                Some(_) => archive.indices("coords")?,
                None => [archive.indices("row")?, archive.indices("col")?]
                    .into_iter()
                    .filter(|axis| axis.len() == count)
                    .flatten()
                    .collect(),
            };
            if coordinates.len() != rank * count {
                return Err(format!(
                    "it does not have {rank} coordinates for each of its {count} values"
                )
                .into());
            }
            data.iter().enumerate().for_each(|(entry, &value)| {
                entries.push((0..rank).map(|axis| coordinates[axis * count + entry]), value)
            });
            return Ok(entries);
        }
        ("dia", [_, _], 2) => {
            let offsets = archive.read("offsets", |file| file.to_integers())?;
            if offsets.len() != count {
                return Err(format!(
                    "it does not have an offset for each of its {count} diagonals"
                )
                .into());
            }
            // A diagonal is stored by column, with room for all of them. Its zeros are not entries.
            for (place, &value) in
                data.indexed_iter().filter(|(_, value)| **value != T::Wide::default())
            {
                let row =
                    usize::try_from((place[1] as i128).saturating_sub(offsets[place[0]])).ok();
                if let Some(row) =
                    row.filter(|&row| row < entries.shape[0] && place[1] < entries.shape[1])
                {
                    entries.push([row, place[1]], value);
                }
            }
            return Ok(entries);
        }
        ("csr", [_], 1 | 2) | ("csc", [_], 2) => [1, 1],
        ("bsr", &[_, rows, columns], 2) if rows > 0 && columns > 0 => [rows, columns],
        ("coo" | "csr" | "csc" | "bsr" | "dia", ..) => {
            return Err(format!(
                "data of shape {:?} does not suit {format} of shape {:?}",
                data.shape(),
                entries.shape
            )
            .into());
        }
        _ => {
            return Err(format!(
                "the format `{format:.20}` is not supported: use csr, csc, coo, bsr or dia"
            )
            .into());
        }
    };

    let (positions, coordinates) = (archive.indices("indptr")?, archive.indices("indices")?);
    let lines = if rank == 1 { 1 } else { entries.shape[usize::from(format == "csc")] / block[0] };
    if positions.len().checked_sub(1) != Some(lines)
        || positions[0] != 0
        || !positions.is_sorted()
        || positions[lines] > count
        || coordinates.len() != count
    {
        return Err(format!("`indptr` must have {lines} + 1 entries that rise from 0 to the length of `indices` and `data`").into());
    }
    let mut values = data.iter().copied();
    for (line, range) in positions.windows(2).enumerate() {
        for &coordinate in &coordinates[range[0]..range[1]] {
            for (within, value) in values.by_ref().take(block[0] * block[1]).enumerate() {
                let mut index = [
                    line * block[0] + within / block[1],
                    coordinate.saturating_mul(block[1]).saturating_add(within % block[1]),
                ];
                if format == "csc" {
                    index.reverse();
                }
                // The zeros that fill out a block are not entries.
                if format != "bsr" || value != T::Wide::default() {
                    entries.push(index.into_iter().skip(2 - rank), value);
                }
            }
        }
    }
    Ok(entries)
}

/// CSR and CSC keep their format, and all else becomes COO.
pub fn encode<T: Number>(tensor: &Sparse<'_, T>) -> Result<Vec<u8>> {
    let wide = |indices: Option<&Indices<'_>>| {
        indices.into_iter().flat_map(Indices::iter).map(|index| index as i64).collect::<Vec<_>>()
    };
    let list = |integers: &[i64]| npy::encode(&aview1(integers));
    let (encoding, rank) = (
        tensor.encoding().clone().with_widths(IndexWidth::Index, IndexWidth::Index),
        tensor.shape().len(),
    );
    let (format, mut members) = if encoding == Encoding::csr() || encoding == Encoding::csc() {
        let members = vec![
            ("indptr", list(&wide(tensor.positions(1)))),
            ("indices", list(&wide(tensor.coordinates(1)))),
            ("data", npy::encode(&aview1(tensor.values()))),
        ];
        (if encoding == Encoding::csr() { "csr" } else { "csc" }, members)
    } else {
        let coo = tensor.convert(&Encoding::coo_soa(rank))?;
        let axes: Vec<_> = (0..rank).map(|axis| wide(coo.coordinates(axis))).collect();
        let mut members = match &axes[..] {
            [rows, columns] => vec![("row", list(rows)), ("col", list(columns))],
            _ => vec![(
                "coords",
                npy::encode(&Array2::from_shape_vec((rank, coo.values().len()), axes.concat())?),
            )],
        };
        members.push(("data", npy::encode(&aview1(coo.values()))));
        ("coo", members)
    };
    members.push(("format", npy::with_header("|S3", &[], format.as_bytes())));
    members
        .push(("shape", list(&tensor.shape().iter().map(|&size| size as i64).collect::<Vec<_>>())));
    members.push(("_is_array", npy::with_header("|b1", &[], &[1])));

    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Stored)
            .large_file(bytes.len() >= u32::MAX as usize);
        archive.start_file(format!("{name}.npy"), options)?;
        archive.write_all(&bytes)?;
    }
    Ok(archive.finish()?.into_inner())
}
