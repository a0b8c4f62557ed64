//! Matrix Market: coordinate and array files, of every field and symmetry.
//!
//! This reads each number straight into the parameter's type, which the readers on crates.io cannot:
//! they lack array files or some symmetries, or demand the one Rust type that the header names.

use mlir_memref::ElementType;

use super::{Conventions, Entries};
use crate::Result;
use crate::number::Number;

#[derive(Clone, Copy, PartialEq)]
enum Symmetry {
    General,
    Symmetric,
    Skew,
    Hermitian,
}

struct Header {
    is_array: bool,
    /// How many numbers make a value: none for a pattern, and two for a complex number.
    parts: usize,
    symmetry: Symmetry,
}

impl Header {
    fn parse(line: &str) -> Result<Self> {
        let line = line.to_ascii_lowercase();
        let ["%%matrixmarket", "matrix", format, field, symmetry] =
            line.split_whitespace().collect::<Vec<_>>()[..]
        else {
            return Err("it is not a .npy or .npz file, and does not start with `%%MatrixMarket matrix FORMAT FIELD SYMMETRY`".into());
        };
        let unknown = |word: &str| {
            format!("`{word:.40}` is not known in this place of a Matrix Market header").into()
        };
        let is_array = match format {
            "coordinate" => false,
            "array" => true,
            other => return Err(unknown(other)),
        };
        let parts = match field {
            "pattern" if !is_array => 0,
            "real" | "double" | "integer" | "unsigned-integer" => 1,
            "complex" => 2,
            other => return Err(unknown(other)),
        };
        let symmetry = match symmetry {
            "general" => Symmetry::General,
            "symmetric" => Symmetry::Symmetric,
            "skew-symmetric" => Symmetry::Skew,
            "hermitian" => Symmetry::Hermitian,
            other => return Err(unknown(other)),
        };
        Ok(Self { is_array, parts, symmetry })
    }

    /// The first row that an array file lists in this column.
    fn first_row(&self, column: usize) -> usize {
        match self.symmetry {
            Symmetry::General => 0,
            Symmetry::Skew => column + 1,
            Symmetry::Symmetric | Symmetry::Hermitian => column,
        }
    }
}

pub fn read<T: Number>(bytes: &[u8], element: ElementType) -> Result<Entries<T>> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    let lines = text.split(if text.contains('\n') { '\n' } else { '\r' }).map(str::trim);
    let mut lines = (1..).zip(lines).filter(|(_, line)| !line.is_empty());
    let header = Header::parse(lines.next().unwrap_or_default().1)?;
    let mut lines = lines.filter(|(_, line)| !line.starts_with('%'));

    let (number, line) = lines.next().ok_or("it is cut off before its sizes")?;
    let sizes: Option<Vec<usize>> = line.split_whitespace().map(|size| size.parse().ok()).collect();
    let (shape, count) = match (sizes.as_deref(), header.is_array) {
        (Some(&[rows, columns, count]), false) => ([rows, columns], count as u128),
        (Some(&[rows, columns]), true) if header.symmetry == Symmetry::General => {
            ([rows, columns], rows as u128 * columns as u128)
        }
        (Some(&[rows, columns]), true) => {
            let longest = rows.saturating_sub(header.first_row(0)) as u128;
            ([rows, columns], longest * (longest + 1) / 2)
        }
        _ => return Err(format!("line {number}: expected the sizes, got `{line:.60}`").into()),
    };
    if header.symmetry != Symmetry::General && shape[0] != shape[1] {
        return Err(format!("line {number}: a matrix with a symmetry must be square").into());
    }
    let found = lines.clone().count();
    if found as u128 != count {
        return Err(format!("its header promises {count} entries, and it has {found}").into());
    }

    let (mut entries, mut next) = (Entries::new(shape.to_vec()), [header.first_row(0), 0]);
    for (number, line) in lines {
        let entry = read_entry::<T>(line, &header, shape, next, element);
        let ([row, column], value) = entry.map_err(|error| format!("line {number}: {error}"))?;
        next = if next[0] + 1 < shape[0] {
            [next[0] + 1, next[1]]
        } else {
            [header.first_row(next[1] + 1), next[1] + 1]
        };
        if header.is_array && value == T::Wide::default() {
            continue;
        }
        entries.push([row, column], value);
        match header.symmetry {
            _ if row == column => {}
            Symmetry::General => {}
            Symmetry::Symmetric => entries.push([column, row], value),
            Symmetry::Skew => entries.push([column, row], -value),
            Symmetry::Hermitian => entries.push([column, row], T::conjugated(value)),
        }
    }
    let is_logical = header.parts == 0 && element == ElementType::Bool;
    entries.summed(element, Conventions { first_index: 1, is_logical })
}

/// `place` is where the entry goes if the file is an array.
fn read_entry<T: Number>(
    line: &str,
    header: &Header,
    shape: [usize; 2],
    mut place: [usize; 2],
    element: ElementType,
) -> Result<([usize; 2], T::Wide)> {
    let (words, coordinates) =
        (line.split_whitespace().collect::<Vec<_>>(), if header.is_array { 0 } else { 2 });
    if words.len() != coordinates + header.parts {
        return Err(
            format!("expected {} numbers, got `{line:.60}`", coordinates + header.parts).into()
        );
    }
    for axis in 0..coordinates {
        let index =
            words[axis].parse::<usize>().ok().filter(|index| (1..=shape[axis]).contains(index));
        place[axis] = index.ok_or_else(|| {
            format!("the index `{:.40}` is not from 1 to {}", words[axis], shape[axis])
        })? - 1;
    }
    let value = match words[coordinates..] {
        [real, imaginary] => T::from_parts(real, imaginary),
        // Fortran writes an exponent with a D.
        [real] => T::parse_as(real, element).or_else(|| T::parse(&real.replace(['d', 'D'], "e"))),
        _ => T::parse("1"),
    };
    let value = value.ok_or_else(|| {
        format!("`{:.60}` is not a value of type {element}", words[coordinates..].join(" "))
    })?;
    let is_negative = words.get(coordinates).is_some_and(|word| word.starts_with('-'));
    Ok((place, value.widened(!is_negative)))
}
