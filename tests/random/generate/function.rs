//! One whole function: its element types, its steps and what it returns.

use std::collections::HashSet;

use super::builder::{Step, part_id};
use super::{Builder, Memory, Place, Theme};
use crate::case::Recipe;
use crate::program::{Element, Function, Var, arrow, declarations, mentions, types_of};
use crate::rng::{Rng, hash};

const ELEMENTS: [(usize, Element); 15] = [
    (3, Element::BOOL),
    (5, Element::Int(8)),
    (5, Element::Int(16)),
    (20, Element::Int(32)),
    (8, Element::Int(64)),
    (3, Element::Index),
    (3, Element::F16),
    (3, Element::Bf16),
    (24, Element::F32),
    (10, Element::F64),
    (2, Element::ComplexF32),
    (2, Element::ComplexF64),
    (1, Element::Int(4)),
    (1, Element::Int(24)),
    (1, Element::Int(48)),
];

pub fn generate(recipe: &Recipe, theme: Theme) -> Function {
    let id = hash(recipe.seed, 4);
    let mut rng = Rng::new(id);
    let place = Place { depth: 0, memory: Memory::Write, is_parallel: false, takes_labels: true };
    let mut builder = Builder {
        recipe,
        theme: theme.narrowed(&mut rng),
        elements: [(); 2].map(|()| rng.weighted(&ELEMENTS)),
        dynamic_chance: rng.one_of(&[0, 0, 0, 30, 60, 100]),
        rng,
        step: Step { id, children: 0 },
        place,
        pool: Vec::new(),
        block_start: 0,
        used: HashSet::new(),
        vars: Vec::new(),
        statements: Vec::new(),
        arguments: Vec::new(),
        callees: Vec::new(),
        parts: Vec::new(),
    };
    let body = builder.block(place, &[], |builder, _| {
        let count = builder.rng.weighted(&[(3, 2), (5, 3), (5, 4), (3, 5), (2, 7), (1, 11)]);
        builder.steps(count);
        builder.results()
    });

    let Builder { mut arguments, callees, parts, .. } = builder;
    let (name, region) = (format!("f{}", recipe.seed), body.region("return"));
    let needed = HashSet::<usize>::from_iter(mentions(&region));
    arguments.retain(|argument| needed.contains(&argument.var.id));
    let parameters = declarations(&Vec::from_iter(arguments.iter().map(|argument| argument.var)));
    let results = arrow(&types_of(&body.yields));
    let text = format!("{}func.func @{name}({parameters}) {results} {region}\n", callees.concat());
    Function { name, arguments, body, text, parts }
}

impl Builder<'_> {
    /// What nothing else has used, and a few other values. To return all would leave the compiler
    /// nothing to fuse or overwrite.
    fn results(&mut self) -> Vec<Var> {
        let mut results = Vec::new();
        for var in self.pool.clone() {
            for (copy, chance) in [(0, 15), (1, 2)] {
                let id = part_id(var.key, copy);
                let is_loose = copy == 0 && !self.used.contains(&var.id) && !self.is_argument(var);
                if (is_loose || Rng::new(id).percent(chance)) && self.keeps(id, "") {
                    let is_odd = var.ty.element.has_odd_width();
                    results.push(if is_odd { self.convert(var, Element::Int(64)) } else { var });
                }
            }
        }
        results
    }
}
