//! Calls. A callee is generated like any region, and what it captures becomes its parameters.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::{Builder, Place};
use crate::program::{Var, arrow, declarations, list, mentions, names, types_of};

impl Builder<'_> {
    pub fn call(&mut self) -> Option<()> {
        let values = self.carried(true);
        let first_inner = self.vars.len();
        let place = Place { takes_labels: true, ..self.inner() };
        let mut body = self.block(place, &[], |builder, _| builder.successors(&values));
        let region = body.region("return");
        let mentioned = BTreeSet::from_iter(mentions(&region)).into_iter().map(|id| self.vars[id]);
        let parameters: Vec<Var> =
            mentioned.filter(|&var| var.id < first_inner || self.is_argument(var)).collect();
        let (name, types) =
            (format!("@f{}_{}", self.recipe.seed, self.callees.len()), types_of(&values));
        let visibility = if self.rng.percent(75) { "private " } else { "" };
        let signature = format!("({}) {}", declarations(&parameters), arrow(&types));
        self.callees.push(format!("func.func {visibility}{name}{signature} {region}\n"));

        body.arguments = parameters.clone();
        let body = Rc::new(body);
        let emit = |builder: &mut Self, operands: Vec<Var>| {
            let signature = format!("({}) -> ({})", list(types_of(&operands)), list(&types));
            let (text, body) =
                (format!("func.call {name}({}) : {signature}", names(&operands)), body.clone());
            let results = builder.ops(&types, text, move |machine| {
                // The parameters are the caller's own variables, so their values are put back.
                let saved = machine.all(&body.arguments);
                let results = machine.run(&body, machine.all(&operands));
                machine.set(&body.arguments, saved);
                results
            });
            builder.offer_all(&results);
        };
        emit(self, parameters.clone());
        let count = self.rng.percent(40).into();
        self.some(count, |builder| {
            // Only what is in the pool is data. The rest are sizes and the like, which must stay.
            let operand = |&var: &Var| {
                let may_change = builder.pool.iter().any(|other| other.id == var.id)
                    && (!var.ty.is_memref() || !builder.place.is_parallel);
                if may_change { builder.value_of(var.ty) } else { var }
            };
            let operands = parameters.iter().map(operand).collect();
            emit(builder, operands);
        });
        Some(())
    }
}
