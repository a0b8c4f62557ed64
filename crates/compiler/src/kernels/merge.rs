//! Adds or subtracts two CSR or CSC matrices by merging their rows into buffers of the greatest
//! size needed. The sparsifier would grow the result entry by entry.

use mlir_memref_format::error::Result;
use mlir_memref_ir::{Builder, Op, Predicate, Value};

use super::select::{Declined, Offer, Selection, require};
use crate::analysis::csr::{Csr, level_loops};
use crate::analysis::plan::Plan;
use crate::analysis::sparse::{assemble, buffer_types};
use crate::analysis::structured::{Generic, Operand, is_fresh};
use crate::marks::OVERWRITTEN;
use crate::upstream::sparse::require_fit;

pub(super) fn plan(generic: &Generic, _: &Selection) -> Offer {
    terms(generic).map(|_| Plan::Merge)
}

pub(super) fn emit(generic: &Generic) {
    let Ok((operation, tensors)) = terms(generic) else {
        panic!("a planned operation stays as it is")
    };
    let (b, ty) = (Builder::before(generic.op), generic.op.result().ty());
    let [left, right] = tensors.map(|tensor| Csr::read(b, tensor));
    let (rows, zero) = (left.sizes[0], b.index(0));
    let room = b.add(left.position(b, rows), right.position(b, rows));
    let allocate = |ty, length| {
        b.located(b.location.marked(OVERWRITTEN)).allocate("memref.alloc", ty, &[length])
    };
    let [positions, coordinates, values] = buffer_types(ty)[..] else { return };
    let sum = Csr {
        positions: allocate(positions, b.add(rows, b.index(1))),
        coordinates: allocate(coordinates, room),
        values: allocate(values, room),
        sizes: left.sizes,
    };

    let narrow = |b: Builder, index: Value, buffer: Value| {
        b.cast("arith.index_castui", index, buffer.ty().element())
    };
    b.store(narrow(b, zero, sum.positions), sum.positions, &[zero]);
    let merge_row = |b: Builder, row: Value, filled: &[Value]| {
        let end = Merge { operation, left: &left, right: &right, sum: &sum }.row(b, row, filled[0]);
        b.store(narrow(b, end, sum.positions), sum.positions, &[b.add(row, b.index(1))]);
        vec![end]
    };
    let entries = b.fold_loop([zero, rows, b.index(1)], &[zero], merge_row).result();
    if let Some(bits) = positions.element().integer_bits().filter(|&bits| bits < 64) {
        require_fit(b, entries, bits);
    }
    let lengths = [b.add(rows, b.index(1)), entries, entries];
    generic.op.replace_with(&[assemble(
        b,
        ty,
        &[sum.positions, sum.coordinates, sum.values],
        &lengths,
        &sum.sizes,
    )]);
}

/// The addition or subtraction, and its two matrices.
fn terms(generic: &Generic) -> Result<(Op, [Value; 2]), Declined> {
    let ([output], [_, _], &[operation]) =
        (&generic.outputs[..], &generic.inputs[..], &generic.body()[..])
    else {
        return Err(Declined::OtherKind);
    };
    let input = |side: usize| {
        generic
            .inputs
            .iter()
            .find(|input| input.element == operation.operand(side) && input.value.ty().is_sparse())
    };
    let is_sum =
        matches!(operation.name(), "arith.addf" | "arith.subf" | "arith.addi" | "arith.subi")
            && generic.yielded() == operation.results()
            && generic.loops().len() == 2
            && output.value.ty().is_sparse()
            && is_fresh(output.value);
    let (left, right) =
        is_sum.then(|| input(0).zip(input(1))).flatten().ok_or(Declined::OtherKind)?;
    let loops = level_loops(output);
    require(
        loops.is_some() && [left, right].iter().all(|term| level_loops(term) == loops),
        "the matrices are not all CSR or all CSC",
    )?;
    let coordinates = |operand: &Operand| buffer_types(operand.value.ty())[1];
    require(
        [left, right].iter().all(|term| coordinates(term) == coordinates(output)),
        "the matrices' coordinates differ in width",
    )?;
    Ok((operation, [left.value, right.value]))
}

struct Merge<'a> {
    operation: Op,
    left: &'a Csr,
    right: &'a Csr,
    sum: &'a Csr,
}

impl Merge<'_> {
    /// Appends one row from entry `start` on, and returns where it ends.
    fn row(&self, b: Builder, row: Value, start: Value) -> Value {
        let ((left_start, left_end), (right_start, right_end)) =
            (self.left.row(b, row), self.right.row(b, row));
        let both_remain = |b: Builder, at: &[Value]| {
            b.and(
                b.compare(at[0], Predicate::Ult, left_end),
                b.compare(at[1], Predicate::Ult, right_end),
            )
        };
        // Which side comes next cannot be predicted, so this has no branch.
        let at = b.while_loop(&[left_start, right_start, start], both_remain, |b, at| {
            let columns = [
                b.load(self.left.coordinates, &at[..1]),
                b.load(self.right.coordinates, &at[1..2]),
            ];
            let takes = [
                b.compare(columns[0], Predicate::Ule, columns[1]),
                b.compare(columns[1], Predicate::Ule, columns[0]),
            ];
            let term = |side: usize, matrix: &Csr| {
                self.masked(b, takes[side], b.load(matrix.values, &[at[side]]), side)
            };
            self.append(
                b,
                at[2],
                b.apply("arith.minui", &columns),
                [term(0, self.left), term(1, self.right)],
            );
            let advance = |side: usize| {
                b.add(at[side], b.cast("arith.index_castui", takes[side], b.context.index()))
            };
            vec![advance(0), advance(1), b.add(at[2], b.index(1))]
        });
        [(self.left, left_end), (self.right, right_end)].into_iter().enumerate().fold(
            at[2],
            |filled, (side, (matrix, end))| {
                let copy = |b: Builder, entry: Value, filled: &[Value]| {
                    let mut terms = [0, 1].map(|side| self.absent(b, side));
                    terms[side] = b.load(matrix.values, &[entry]);
                    self.append(b, filled[0], b.load(matrix.coordinates, &[entry]), terms);
                    vec![b.add(filled[0], b.index(1))]
                };
                b.fold_loop([at[side], end, b.index(1)], &[filled], copy).result()
            },
        )
    }

    fn append(&self, b: Builder, entry: Value, column: Value, terms: [Value; 2]) {
        b.store(column, self.sum.coordinates, &[entry]);
        b.store(b.apply(self.operation.name(), &terms), self.sum.values, &[entry]);
    }

    /// The zero that leaves the other side as it is, even if that is -0.0.
    fn absent(&self, b: Builder, side: usize) -> Value {
        let ty = self.sum.values.ty().element();
        match ty.float_bits() {
            Some(_) => {
                b.float(if side == 1 && self.operation.is("arith.subf") { 0.0 } else { -0.0 }, ty)
            }
            None => b.integer(0, ty),
        }
    }

    /// `value` or the side's zero. LLVM would turn a `select` of scalar floats into a branch.
    fn masked(&self, b: Builder, is_taken: Value, value: Value, side: usize) -> Value {
        let ty = value.ty();
        let Some(bits) = ty.float_bits().map(|bits| b.context.integer(bits)) else {
            return b.select(is_taken, value, self.absent(b, side));
        };
        let pair =
            |value: Value| b.broadcast(b.cast("arith.bitcast", value, bits), bits.vector_of(2));
        let mask = b.broadcast(b.cast("arith.extsi", is_taken, bits), bits.vector_of(2));
        let absent = pair(self.absent(b, side));
        let chosen = b.apply(
            "arith.xori",
            &[b.and(b.apply("arith.xori", &[pair(value), absent]), mask), absent],
        );
        b.cast(
            "arith.bitcast",
            b.op("llvm.extractelement", &[chosen, b.llvm_integer(0, 64)]).value(bits),
            ty,
        )
    }
}
