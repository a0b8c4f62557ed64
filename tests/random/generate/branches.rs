//! Control flow that chooses between values, and the values that regions carry.

use super::{Builder, Memory, Place};
use crate::oracle::{Machine, Number, Outcome, Value};
use crate::program::{Block, Element, Type, Var, arrow, declarations, list, typed, types_of};

/// `^name(%a : A)`, for a branch.
pub fn successor(label: &str, operands: &[Var]) -> String {
    if operands.is_empty() { label.into() } else { format!("{label}({})", typed(operands)) }
}

impl Builder<'_> {
    /// Values for a region to carry. The same one may come twice.
    pub fn carried(&mut self, may_be_sparse: bool) -> Vec<Var> {
        let may_be_sparse = may_be_sparse && self.may_use_sparse();
        let (may_be_memref, count) =
            (self.place.memory == Memory::Write, self.rng.one_of(&[1, 1, 2, 2, 3]));
        self.some(count, |builder| {
            let may_be_scalar = builder.rng.percent(30);
            let var = builder.reuse(|ty| {
                ty.is_tensor()
                    || (ty.is_scalar() && may_be_scalar)
                    || (ty.is_memref() && may_be_memref)
                    || (ty.is_sparse() && may_be_sparse)
            });
            var.unwrap_or_else(|| {
                let ty = builder.any_tensor_type();
                builder.fresh(ty)
            })
        })
    }

    /// Fills a region, and gives a successor to each value: itself, changed or not, or any other
    /// value of its type, from inside or outside.
    pub fn successors(&mut self, values: &[Var]) -> Vec<Var> {
        self.few_steps();
        let successor = |builder: &mut Self, var: Var| {
            let var = match builder.rng.below(10) {
                0 => return var,
                1..=4 => var,
                _ => builder.value_of(var.ty),
            };
            let count = usize::from(builder.rng.percent(60));
            let changed = builder.some(count, |builder| builder.changed(var));
            changed.first().copied().unwrap_or(var)
        };
        values.iter().map(|&var| successor(self, var)).collect()
    }

    fn changed(&mut self, var: Var) -> Var {
        let changed = match var.ty {
            ty if ty.is_tensor() => self.updated(var),
            ty if ty.is_scalar() => {
                let other = self.scalar(ty.element);
                self.mix(&[var, other], ty.element)
            }
            ty if ty.is_memref() && ty.count() > 0 => {
                self.store_into(var);
                var
            }
            _ => var,
        };
        self.offer(changed);
        changed
    }

    fn arm(&mut self, place: Place, values: &[Var]) -> Block {
        self.block(place, &[], |builder, _| builder.successors(values))
    }

    /// Emits blocks that end by jumping to `exit`, in a region of their own where need be.
    pub fn with_labels(
        &mut self,
        types: &[Type],
        (blocks, exit): (String, String),
        meaning: impl Fn(&mut Machine) -> Outcome<Vec<Value>> + 'static,
    ) -> Vec<Var> {
        let results = self.new_vars(types);
        let text = format!("{blocks}\n{exit}({}):", declarations(&results));
        if self.place.takes_labels {
            self.statement(&results, text, meaning);
            return results;
        }
        let text = format!(
            "scf.execute_region {} {{\n{text}\nscf.yield {}\n}}",
            arrow(types),
            typed(&results)
        );
        self.ops(types, text, meaning)
    }

    pub fn wants_labels(&mut self) -> bool {
        self.rng.percent(35) && self.theme.has_labels && !self.place.is_parallel
    }

    pub fn labels<const N: usize>(&mut self, names: [&str; N]) -> [String; N] {
        let id = self.var(Type::INDEX).id;
        names.map(|name| format!("^{name}{id}"))
    }

    fn choose(&mut self, condition: Var, types: &[Type], arms: [Block; 2], has_labels: bool) {
        let [yes, no, exit] = self.labels(["yes", "no", "join"]);
        let text = if has_labels {
            let [first, second] =
                arms.each_ref().map(|arm| format!("{arm}cf.br {}", successor(&exit, &arm.yields)));
            format!("cf.cond_br {condition}, {yes}, {no}\n{yes}:\n{first}\n{no}:\n{second}")
        } else {
            let [first, second] = arms.each_ref().map(|arm| arm.region("scf.yield"));
            format!("scf.if {condition} {} {first} else {second}", arrow(types))
        };
        let meaning = move |machine: &mut Machine| {
            let arm = &arms[usize::from(machine.number(condition).re == 0)];
            machine.run(arm, Vec::new())
        };
        let results = match has_labels {
            true => self.with_labels(types, (text, exit), meaning),
            false => self.ops(types, text, meaning),
        };
        self.offer_all(&results);
    }

    pub fn branch(&mut self) -> Option<()> {
        let has_labels = self.wants_labels();
        let (values, condition) = (self.carried(true), self.condition());
        let arms = [(); 2].map(|()| self.arm(self.inner(), &values));
        self.choose(condition, &types_of(&values), arms, has_labels);
        Some(())
    }

    /// The arms yield tensors of different sizes.
    pub fn uneven_branch(&mut self) -> Option<()> {
        let (source, is_first) = (self.tensor_where(|ty| ty.rank() > 0)?, self.rng.percent(50));
        let ty = source.ty.with_dynamic(|axis| axis == 0 || source.ty.is_dynamic(axis));
        let values = [self.coerce(source, ty), self.value_of(ty.resized(0, ty.shape()[0] + 1))];
        let arms = values.map(|value| self.arm(self.inner(), &[value]));
        let condition = self.known(Element::BOOL, Number::truth(is_first));
        self.choose(condition, &[values[usize::from(!is_first)].ty], arms, false);
        Some(())
    }

    pub fn switch(&mut self) -> Option<()> {
        let (values, selector) = (self.carried(true), self.index_below(3));
        let count = self.rng.between(1, 2);
        let mut arms = self.some(count, |builder| builder.arm(builder.inner(), &values));
        let (types, mut cases) = (types_of(&values), String::new());
        for (case, arm) in arms.iter().enumerate() {
            cases += &format!("case {case} {}\n", arm.region("scf.yield"));
        }
        let default = self.arm(self.inner(), &values);
        let results = if types.is_empty() { String::new() } else { format!("-> {}", list(&types)) };
        let text = format!(
            "scf.index_switch {selector} {results}\n{cases}default {}",
            default.region("scf.yield")
        );
        arms.push(default);
        let results = self.ops(&types, text, move |machine| {
            machine.run(&arms[machine.index(selector).min(arms.len() - 1)], Vec::new())
        });
        self.offer_all(&results);
        Some(())
    }

    pub fn execute_region(&mut self) -> Option<()> {
        let values = self.carried(true);
        let (types, body) =
            (types_of(&values), self.arm(Place { takes_labels: true, ..self.inner() }, &values));
        let text = format!("scf.execute_region {} {}", arrow(&types), body.region("scf.yield"));
        let results = self.ops(&types, text, move |machine| machine.run(&body, Vec::new()));
        self.offer_all(&results);
        Some(())
    }

    /// One condition chooses between whole values.
    pub fn select(&mut self) -> Option<()> {
        let first = *self.carried(false).first()?;
        let (second, condition) = (self.value_of(first.ty), self.condition());
        let text = format!("arith.select {condition}, {first}, {second} : {}", first.ty);
        let result = self.op(first.ty, text, move |machine| {
            Ok(machine.get(if machine.number(condition).re != 0 { first } else { second }))
        });
        self.offer(result);
        Some(())
    }
}
