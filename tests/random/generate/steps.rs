//! Every kind of step, how often it is taken, and where.

use super::{Builder, Memory};
use crate::program::Var;
use crate::rng::Rng;

#[derive(Clone, Copy, PartialEq)]
enum Family {
    Scalar,
    Tensor,
    Linalg,
    Tosa,
    Vector,
    MemRef,
    Sparse,
    Control,
}

const FAMILIES: usize = Family::Control as usize + 1;

/// The weight of each family of steps. Leaving some out makes the rest meet more often, and a
/// module's contents choose its passes, so some are left out of whole modules.
#[derive(Clone, Copy)]
pub struct Theme {
    weights: [usize; FAMILIES],
    pub has_sparse: bool,
    pub has_labels: bool,
    pub has_deallocs: bool,
}

impl Theme {
    pub fn new(seed: u64) -> Self {
        let (mut rng, mut weights) = (Rng::new(seed), [1; FAMILIES]);
        weights[Family::MemRef as usize] = rng.percent(55).into();
        let has_sparse = rng.percent(15);
        weights[Family::Sparse as usize] = has_sparse.into();
        Self { weights, has_sparse, has_labels: rng.percent(40), has_deallocs: rng.percent(50) }
    }

    /// The theme of one function of the module.
    pub fn narrowed(mut self, rng: &mut Rng) -> Self {
        for (family, weight) in self.weights.iter_mut().enumerate() {
            let is_basic = family <= Family::Linalg as usize || family == Family::Sparse as usize;
            *weight *= rng.one_of(&[is_basic.into(), 1, 1, 3]);
        }
        self
    }
}

/// The weight, the name in reports, and the generator. A step that does not apply does nothing.
type Row = (usize, &'static str, fn(&mut Builder) -> Option<()>);

macro_rules! rows {
    ($($step:ident $weight:literal),*) => {
        &[$(($weight, stringify!($step), |builder| builder.$step())),*]
    };
}

const STEPS: [(Family, &[Row]); FAMILIES] = [
    (Family::Scalar, rows![scalar_arithmetic 2, extract 3, load 1]),
    (
        Family::Tensor,
        rows![elementwise 10, insert 6, extract_slice 6, insert_slice 7, update_slice 6, assemble 2,
              concat 3, pad 3, generate 2, list_elements 1, recast 2, collapse 2, expand 2,
              reshape 1, select 3],
    ),
    (
        Family::Linalg,
        rows![generic 12, reduction 5, fill 3, named_elementwise 4, transpose 3, broadcast 2,
              reduce 2, product 4, window 2, large_product 2, network 1, normalization 1],
    ),
    (
        Family::Tosa,
        rows![tosa_elementwise 4, tosa_select 1, tosa_cast 1, tosa_matmul 1, tosa_reduce 1,
              tosa_concat 1, tosa_slice 1, tosa_transpose 1, tosa_reshape 1, tosa_pad 1],
    ),
    (Family::Vector, rows![transfer 5]),
    (
        Family::MemRef,
        rows![alloc 5, scratch 5, store 7, copy 6, subview 8, memref_linalg 12, freeze 6,
              snapshot 2, read_as_buffer 3, materialize 5],
    ),
    (
        Family::Sparse,
        rows![sparse_convert 16, densify 8, sparse_elementwise 20, sparse_scale 6,
              sparse_product 14, sparse_reduce 8, sampled_product 8],
    ),
    (
        Family::Control,
        rows![counted_loop 10, while_loop 3, tiled_loop 4, forall 3, growing_loop 1, branch 9,
              uneven_branch 1, switch 2, execute_region 1, call 7],
    ),
];

const MAX_DEPTH: usize = 3;

impl Builder<'_> {
    pub fn may_use_sparse(&self) -> bool {
        self.theme.has_sparse && !self.place.is_parallel
    }

    fn weight(&self, family: Family) -> usize {
        let is_allowed = match family {
            Family::MemRef => self.place.memory == Memory::Write,
            Family::Sparse => self.may_use_sparse(),
            Family::Control => self.place.depth < MAX_DEPTH,
            _ => true,
        };
        if is_allowed { self.theme.weights[family as usize] } else { 0 }
    }

    pub fn steps(&mut self, count: usize) {
        let mut rows = Vec::new();
        for (family, steps) in STEPS {
            rows.extend(steps.iter().map(|row| (row.0 * self.weight(family), row)));
        }
        for _ in 0..count {
            let id = self.next_key();
            let &(_, name, generate) = Rng::new(!id).weighted(&rows);
            self.step(id, name, generate);
        }
    }

    /// The steps of a nested block.
    pub fn few_steps(&mut self) {
        let count = self.rng.weighted(&[(4, 0), (5, 1), (3, 2), (1, 3)]);
        self.steps(count.min(MAX_DEPTH + 1 - self.place.depth.min(MAX_DEPTH + 1)));
    }

    pub fn step(&mut self, id: u64, name: &'static str, generate: fn(&mut Builder) -> Option<()>) {
        let parts = self.parts.len();
        if !self.keeps(id, name) {
            return;
        }
        let (statements, offered, callees) =
            (self.statements.len(), self.pool.len(), self.callees.len());
        self.as_step(id, |builder| {
            let is_taken = generate(builder).is_some();
            if is_taken && !builder.recipe.stubbed.contains(&id) {
                return;
            }
            builder.statements.truncate(statements);
            builder.callees.truncate(callees);
            builder.parts.truncate(parts);
            let results: Vec<Var> = builder.pool[offered..].to_vec();
            for var in results {
                if !builder.is_argument(var) {
                    builder.define_as_input(var);
                }
            }
        });
    }
}
