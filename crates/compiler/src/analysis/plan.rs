//! How one `linalg.generic` will be carried out. It is chosen once, and kept on the operation.

use std::fmt;

use mlir_memref_ir::Op;

use crate::marks::PLAN;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Plan {
    Product(ProductPlan),
    /// Depthwise convolutions, pooling and filters.
    Window,
    MatrixVector {
        /// Whether each result is the dot product of elements that lie together.
        is_by_rows: bool,
    },
    Sparse(SparseKernel),
    /// A result with the structure of its one sparse input.
    Sampled,
    /// No kernel applies, for this reason.
    Loops(String),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ProductPlan {
    /// The input that is packed into panels. The other one is read where it lies.
    pub packed: usize,
    /// Whether that is a constant, to be packed once.
    pub ahead: bool,
    pub tile: Tile,
    /// The steps of depth that one instruction takes.
    pub group: i64,
}

/// The part of a product's output that stays in registers, in elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Tile {
    pub rows: usize,
    pub columns: i64,
}

/// The kernels that work on sparse tensors in any format.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum SparseKernel {
    /// From one format to another, by counting.
    Conversion,
    /// A sparse result, element by element.
    Merge,
    /// The product of two sparse matrices.
    Product,
    /// A dense array times a sparse matrix.
    Panels,
}

impl SparseKernel {
    const ALL: [Self; 4] = [Self::Conversion, Self::Merge, Self::Product, Self::Panels];

    fn name(self) -> &'static str {
        match self {
            Self::Conversion => "conversion",
            Self::Merge => "merge",
            Self::Product => "sparse_product",
            Self::Panels => "sparse_panels",
        }
    }
}

impl Plan {
    pub fn of(op: Op) -> Option<Self> {
        let entries = op.attr(PLAN)?.entries();
        let entry =
            |name: &str| entries.iter().find(|(own, _)| own == name).map(|&(_, value)| value);
        let number = |name| entry(name)?.integer();
        Some(match entry("kernel")?.text().as_str() {
            "product" => Self::Product(ProductPlan {
                packed: number("packed")? as usize,
                ahead: entry("ahead").is_some(),
                tile: Tile { rows: number("rows")? as usize, columns: number("columns")? },
                group: number("group")?,
            }),
            "window" => Self::Window,
            "matrix_vector" => Self::MatrixVector { is_by_rows: entry("by_rows").is_some() },
            "sampled" => Self::Sampled,
            name => match SparseKernel::ALL.into_iter().find(|own| own.name() == name) {
                Some(kernel) => Self::Sparse(kernel),
                None => Self::Loops(entry("reason")?.text()),
            },
        })
    }

    pub fn kernel(&self) -> &'static str {
        match self {
            Self::Product(_) => "product",
            Self::Window => "window",
            Self::MatrixVector { .. } => "matrix_vector",
            Self::Sparse(kernel) => kernel.name(),
            Self::Sampled => "sampled",
            Self::Loops(_) => "loops",
        }
    }

    pub fn attach(&self, op: Op) {
        let context = op.context();
        let number = |value| context.integer(64).integer_attr(value);
        let mut entries = vec![("kernel", context.string(self.kernel()))];
        match self {
            Self::Product(plan) => {
                entries.push(("packed", number(plan.packed as i64)));
                entries.push(("rows", number(plan.tile.rows as i64)));
                entries.push(("columns", number(plan.tile.columns)));
                entries.extend(plan.ahead.then(|| ("ahead", context.unit())));
                entries.push(("group", number(plan.group)));
            }

            Self::MatrixVector { is_by_rows } => {
                entries.extend(is_by_rows.then(|| ("by_rows", context.unit())))
            }
            Self::Loops(reason) => entries.push(("reason", context.string(reason))),
            Self::Window | Self::Sparse(_) | Self::Sampled => {}
        }
        let entries: Vec<_> =
            entries.into_iter().map(|(name, value)| (name.into(), value)).collect();
        op.set_attr(PLAN, context.dictionary(&entries));
    }

    /// Whether a kernel counts on the operation's staying as it is.
    pub fn fixes(op: Op) -> bool {
        Self::of(op).is_some_and(|plan| !matches!(plan, Self::Loops(_)))
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.kernel())?;
        match self {
            Self::Product(ProductPlan { packed, ahead, tile, .. }) => {
                let when = if *ahead { "ahead" } else { "in each call" };
                write!(
                    f,
                    ", in tiles of {} x {}, with input {packed} packed {when}",
                    tile.rows, tile.columns
                )
            }

            Self::Loops(reason) => write!(f, ", because {reason}"),
            Self::Window | Self::MatrixVector { .. } | Self::Sparse(_) | Self::Sampled => Ok(()),
        }
    }
}
