//! One whole function: its element types, its steps and what it returns.

use std::collections::HashSet;

use super::builder::{Step, part_id};
use super::{Builder, Memory, Place, Theme};
use crate::case::Recipe;
use crate::program::{
    Element, Function, Kind, Passing, Var, arrow, declarations, mentions, typed, types_of,
};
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
    let vars = Vec::from_iter(arguments.iter().map(|argument| argument.var));
    let passing = choose_passing(recipe.seed, &vars, &body.yields);
    let (mut parameters, results) = (declarations(&vars), arrow(&types_of(&body.yields)));
    let (mut globals, mut loads, mut stores) = (String::new(), String::new(), String::new());
    for (var, passing) in vars.iter().zip(&passing) {
        let &Passing::Global(result) = passing else { continue };
        let (global, given, ty) =
            (format!("@{name}.{}", var.id), format!("%given{}", var.id), var.ty);
        parameters = parameters.replace(&format!("{var}:"), &format!("{given}:"));
        globals += &format!("ml_program.global public mutable {global} : {ty}\n");
        loads += &format!("ml_program.global_store {global} = {given} : {ty}\n");
        loads += &format!("{var} = ml_program.global_load {global} : {ty}\n");
        stores += &format!("ml_program.global_store {global} = {} : {ty}\n", body.yields[result]);
    }
    let (callees, returned) = (callees.concat(), typed(&body.yields));
    let text = format!(
        "{globals}{callees}func.func @{name}({parameters}) {results} {{\n{loads}{body}{stores}return {returned}\n}}\n"
    );
    Function { name, passing, arguments, body, text, parts }
}

fn choose_passing(seed: u64, parameters: &[Var], results: &[Var]) -> Vec<Passing> {
    let mut free = Vec::from_iter(0..results.len());
    let choose = |var: &Var| {
        let mut rng = Rng::new(hash(var.key, 5));
        if var.ty.kind != Kind::Tensor || Rng::new(hash(seed, 5)).percent(50) {
            return Passing::Borrowed;
        }
        let place = free.iter().rposition(|&result| results[result].ty == var.ty);
        match place.filter(|_| rng.percent(80)).map(|place| free.remove(place)) {
            Some(result) if !var.ty.to_string().contains('?') && rng.percent(40) => {
                Passing::Global(result)
            }
            Some(result) => Passing::Donated(Some(result)),
            None => rng.one_of(&[Passing::Borrowed, Passing::AnyStrides, Passing::Donated(None)]),
        }
    };
    parameters.iter().map(choose).collect()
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
