//! Kernels that work on the buffers of sparse tensors in any format. docs/sparse.md describes them.

mod body;
mod conversion;
mod counting;
mod entries;
mod form;
mod merge;
mod numbering;
mod panels;
mod product;
mod storage;

use mlir_memref_ir::{Builder, Op, Predicate, Ty, Value};

use super::math;
use super::select::{Declined, Offer, Selection};
use crate::analysis::plan::{Plan, SparseKernel};
use crate::analysis::structured::{Generic, Operand};
use crate::marks::{OVERWRITTEN, PARALLEL};
use crate::request::Options;

const PLANNED: &str = "a planned operation stays as it is";

pub(super) fn plan(generic: &Generic, _: &Selection) -> Offer {
    if conversion::forms(generic.op).is_some() {
        return Ok(Plan::Sparse(SparseKernel::Conversion));
    }
    let offers = [
        merge::recognise(generic).map(|_| SparseKernel::Merge),
        product::recognise(generic).map(|_| SparseKernel::Product),
        panels::recognise(generic).map(|_| SparseKernel::Panels),
    ];
    let offer = offers.into_iter().find(|offer| !matches!(offer, Err(Declined::OtherKind)));
    offer.unwrap_or(Err(Declined::OtherKind)).map(Plan::Sparse)
}

pub(crate) fn can_merge(generic: &Generic) -> bool {
    merge::recognise(generic).is_ok()
}

pub(super) fn plan_conversions(module: Op) {
    for op in module.find(&["sparse_tensor.convert"]) {
        if conversion::forms(op).is_some() {
            Plan::Sparse(SparseKernel::Conversion).attach(op);
        }
    }
}

pub(super) fn emit(op: Op, kernel: SparseKernel, options: &Options) {
    let emit = match kernel {
        SparseKernel::Conversion => return conversion::emit(op),
        SparseKernel::Merge => merge::emit,
        SparseKernel::Product => product::emit,
        SparseKernel::Panels => panels::emit,
    };
    let generic = Generic::of(op).expect(PLANNED);
    if !options.exact_arithmetic {
        math::reassociate(generic.outputs[0].element, generic.yielded()[0]);
    }
    emit(&generic, options.threads);
}

/// A buffer of which nothing is read before it is written.
fn buffer(b: Builder, element: Ty, sizes: &[Value]) -> Value {
    zeros(b.located(b.location.marked(OVERWRITTEN)), element, sizes)
}

fn zeros(b: Builder, element: Ty, sizes: &[Value]) -> Value {
    b.allocate("memref.alloc", element.memref_of(&vec![None; sizes.len()]), sizes)
}

/// Gives a position, a coordinate or a flag another width.
fn resized(b: Builder, number: Value, ty: Ty) -> Value {
    b.resize(number, ty, true)
}

fn widened(b: Builder, number: Value) -> Value {
    resized(b, number, b.context.index())
}

/// The indices of the element that has this place in a row-major array.
fn unflatten(b: Builder, mut place: Value, sizes: &[Value]) -> Vec<Value> {
    let mut indices = vec![place; sizes.len()];
    for axis in (1..sizes.len()).rev() {
        indices[axis] = b.rem(place, sizes[axis]);
        place = b.div(place, sizes[axis]);
        indices[0] = place;
    }
    indices
}

/// The inputs that are not sparse, with buffers in place of tensors.
fn dense_inputs(b: Builder, generic: &Generic) -> Vec<Operand> {
    let as_buffer = |input: &Operand| match input.value.ty().is_tensor() {
        true => Operand { value: b.read_only_buffer(input.value), ..input.clone() },
        false => input.clone(),
    };
    generic.inputs.iter().filter(|input| !input.value.ty().is_sparse()).map(as_buffer).collect()
}

/// Independent jobs that are dealt out to hands, each of which can have scratch memory of its own.
#[derive(Clone, Copy)]
struct Jobs {
    count: Value,
    hands: Value,
}

impl Jobs {
    fn new(b: Builder, count: Value, threads: usize) -> Self {
        let most = if threads > 1 { b.max(count, b.index(1)) } else { b.index(1) };
        Self { count, hands: b.min(b.index(threads as i64), most) }
    }

    /// `work` gets the hand and the job.
    fn run(self, b: Builder, work: impl FnOnce(Builder, Value, Value)) {
        let rounds = b.div_ceil(self.count, self.hands);
        let hands = b.count_loop(self.hands, |b, hand| {
            b.count_loop(rounds, |b, round| {
                let job = b.add(b.mul(round, self.hands), hand);
                let exists = b.compare(job, Predicate::Ult, self.count);
                b.if_else(exists, |b| work(b, hand, job), |_| {});
            });
        });
        hands.flag(PARALLEL);
    }
}
