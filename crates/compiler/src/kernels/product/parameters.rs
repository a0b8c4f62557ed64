//! The parameters of the generated functions, each list spelled once.

use mlir_memref_ir::Value;

/// The type of a parameter.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    Pointer,
    Index,
    Flag,
    /// One of C's elements.
    Sum,
}

pub(super) trait Parameters {
    const KINDS: &[Kind];

    fn from_values(values: &[Value]) -> Self;
    fn into_values(self) -> Vec<Value>;
}

macro_rules! parameters {
    ($(#[$doc:meta])* $name:ident { $($(#[$about:meta])* $field:ident: $kind:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub(super) struct $name {
            $($(#[$about])* pub $field: Value,)*
        }

        impl Parameters for $name {
            const KINDS: &[Kind] = &[$(Kind::$kind),*];

            fn from_values(values: &[Value]) -> Self {
                let &[$($field),*] = values else { unreachable!("the function has these kinds") };
                Self { $($field),* }
            }

            fn into_values(self) -> Vec<Value> {
                vec![$(self.$field),*]
            }
        }
    };
}

parameters! {
    /// Adds an outer loop to a table of `count` offsets.
    Extend {
        table: Pointer,
        count: Index,
        size: Index,
        /// Points beyond this one repeat it.
        last: Index,
        stride: Index,
    }
}

parameters! {
    /// Copies B into panels, each of which holds one row of a tile's width after another.
    Pack {
        panels: Pointer,
        source: Pointer,
        column_offsets: Pointer,
        depth_offsets: Pointer,
        columns: Index,
        depth: Index,
        panel_length: Index,
    }
}

parameters! {
    /// Multiplies some rows of A by a packed block of B.
    MultiplyBlock {
        a: Pointer,
        panels: Pointer,
        c: Pointer,
        row_a: Pointer,
        depth_a: Pointer,
        row_c: Pointer,
        column_c: Pointer,
        rows: Index,
        columns: Index,
        depth: Index,
        panel_length: Index,
        /// The bytes from this block to the next. Packed weights come from memory, and are prefetched.
        ahead: Index,
        /// The rows that have been multiplied by this block already.
        first_row: Index,
        starts_afresh: Flag,
        initial: Sum,
    }
}

parameters! {
    /// Runs a range of the tasks. As in any call that threads share, that range and the work come first.
    Tasks {
        first: Index,
        end: Index,
        work: Index,
        a: Pointer,
        /// B, or all of its panels.
        b: Pointer,
        c: Pointer,
        /// This and the next eight are tables: a group's offsets in an operand.
        batch_a: Pointer,
        batch_b: Pointer,
        batch_c: Pointer,
        row_a: Pointer,
        row_c: Pointer,
        column_b: Pointer,
        column_c: Pointer,
        depth_a: Pointer,
        depth_b: Pointer,
        rows: Index,
        columns: Index,
        depth: Index,
        block_rows: Index,
        block_width: Index,
        block_depth: Index,
        /// The rows that an epilogue takes at a time. With one, C's tables are those of its sums.
        strip: Index,
        has_initial: Flag,
        initial: Sum,
    }
}

parameters! {
    /// Applies the epilogue to some sums, the first of which is for this batch, row and column.
    FinishStrip {
        sums: Pointer,
        stride: Index,
        batch: Index,
        row: Index,
        column: Index,
        rows: Index,
        columns: Index,
    }
}
