//! Computes a result that has the structure of its one sparse input, such as the sampled product
//! `(A B) ∘ S`, by filling in a copy of that input. The sparsifier would insert entry by entry, on
//! one thread, with the dense operands read in whatever order the sparse one dictates.

mod entries;
mod slabs;

use entries::Sampler;
use mlir_memref_format::target::Caches;
use mlir_memref_ir::{Builder, Op};

use super::math;
use super::select::{Declined, Offer, Selection};
use crate::analysis::csr::{Csr, level_loops};
use crate::analysis::plan::Plan;
use crate::analysis::structured::{Generic, Operand, is_fresh};
use crate::upstream::sparse::{is_one_case, vanishes};

pub(super) fn plan(generic: &Generic, _: &Selection) -> Offer {
    recognise(generic).map(|_| Plan::Sampled).ok_or(Declined::OtherKind)
}

pub(super) fn emit(generic: &Generic, is_exact: bool, caches: Caches) {
    let (sample, loops) = recognise(generic).expect("a planned operation stays as it is");
    // Each has only the case in which its operands are present.
    for op in generic.body().into_iter().filter(|op| op.dialect() == "sparse_tensor") {
        op.replace_with(&Builder::before(op).inline(op.body(), &op.operands()));
    }
    if !is_exact {
        math::reassociate(generic.outputs[0].element, generic.yielded()[0]);
    }
    let b = Builder::before(generic.op);
    let copy = b.copy_tensor(sample.value);
    let sampler = Sampler {
        generic,
        sample,
        loops,
        reductions: generic.loops().filter(|number| !loops.contains(number)).collect(),
        weights: Csr::read(b, sample.value).values,
        result: Csr::read(b, copy),
        sizes: generic.sizes(b),
    };
    slabs::fill(b, &sampler, caches);
    generic.op.replace_with(&[copy]);
}

/// The sparse input, and the loops along its two levels.
fn recognise(generic: &Generic) -> Option<(&Operand, [usize; 2])> {
    let ([output], &[mut term]) = (&generic.outputs[..], &generic.yielded()[..]) else {
        return None;
    };
    let (sparse, dense): (Vec<_>, Vec<_>) =
        generic.inputs.iter().partition(|input| input.value.ty().is_sparse());
    let ([sample], loops) = (&sparse[..], level_loops(output)?) else { return None };
    if generic.loops().len() > 2 {
        term = generic.summand()?.1;
    }
    let is_plain = |op: Op| {
        op.dialect() != "sparse_tensor"
            || (is_one_case(op) && vanishes(op.result(), sample.element))
    };
    let fits = sample.value.ty() == output.value.ty()
        && sample.map == output.map
        && is_fresh(output.value)
        && output.element.uses().len() == usize::from(generic.loops().len() > 2)
        && dense.iter().all(|input| input.map.is_projection() && !input.value.ty().is_memref())
        && generic.body().into_iter().all(is_plain)
        && (term.ty().is_signless() || term.ty().float_bits().is_some());
    (fits && vanishes(term, sample.element)).then_some((*sample, loops))
}
