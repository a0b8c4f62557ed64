//! The generator's state, and how it emits statements and blocks.

use std::collections::HashSet;
use std::mem;

use super::Theme;
use crate::case::Recipe;
use crate::oracle::{Machine, Outcome, Value};
use crate::program::{Argument, Block, Element, Statement, Type, Var, mentions, names};
use crate::rng::{Rng, hash};

/// What statements may do with memrefs.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Memory {
    Nothing,
    Read,
    Write,
}

/// What is allowed in a block.
#[derive(Clone, Copy)]
pub struct Place {
    pub depth: usize,
    pub memory: Memory,
    /// It runs once for each element or tile, in no order.
    pub is_parallel: bool,
    /// It may be split into several blocks.
    pub takes_labels: bool,
}

/// Each step draws from its own numbers, so that dropping one leaves the others as they were.
#[derive(Clone, Copy)]
pub struct Step {
    pub id: u64,
    /// How many keys and ids it has given out.
    pub children: u64,
}

/// It is short because failures print it.
pub fn part_id(parent: u64, child: u64) -> u64 {
    hash(parent, child) >> 32
}

pub struct Builder<'r> {
    pub recipe: &'r Recipe,
    pub theme: Theme,
    pub rng: Rng,
    pub step: Step,
    pub place: Place,
    /// The element type of most values, and that of the rest.
    pub elements: [Element; 2],
    /// The chance, in percent, that a size is written as `?`.
    pub dynamic_chance: usize,
    pub pool: Vec<Var>,
    /// Where the values of the current block start in the pool.
    pub block_start: usize,
    /// The ids of the values that have been taken from the pool.
    pub used: HashSet<usize>,
    pub vars: Vec<Var>,
    pub statements: Vec<Statement>,
    pub arguments: Vec<Argument>,
    pub callees: Vec<String>,
    pub parts: Vec<(u64, &'static str)>,
}

impl Builder<'_> {
    pub fn next_key(&mut self) -> u64 {
        self.step.children += 1;
        part_id(self.step.id, !self.step.children)
    }

    /// Whether to generate a part, which the shrinker may drop. A step has a name.
    pub fn keeps(&mut self, id: u64, name: &'static str) -> bool {
        let is_kept = !self.recipe.dropped.contains(&id);
        self.parts.extend(is_kept.then_some((id, name)));
        is_kept
    }

    /// Makes up to `count` items, each from random numbers of its own.
    pub fn some<T>(&mut self, count: usize, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        let mut items = Vec::new();
        for _ in 0..count {
            let id = self.next_key();
            if self.keeps(id, "") {
                items.push(self.as_step(id, &mut make));
            }
        }
        items
    }

    pub fn as_step<T>(&mut self, id: u64, make: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (self.step, self.rng);
        (self.step, self.rng) = (Step { id, children: 0 }, Rng::new(id));
        let made = make(self);
        (self.step, self.rng) = outer;
        made
    }

    pub fn var(&mut self, ty: Type) -> Var {
        let var = Var { id: self.vars.len(), key: self.next_key(), ty };
        self.vars.push(var);
        var
    }

    pub fn new_vars(&mut self, types: &[Type]) -> Vec<Var> {
        types.iter().map(|&ty| self.var(ty)).collect()
    }

    pub fn offer(&mut self, var: Var) {
        if !self.pool.contains(&var) {
            self.pool.push(var);
        }
    }

    pub fn offer_all(&mut self, vars: &[Var]) {
        vars.iter().for_each(|&var| self.offer(var));
    }

    /// Emits text that defines the results in its own way.
    pub fn statement(
        &mut self,
        results: &[Var],
        text: String,
        meaning: impl Fn(&mut Machine) -> Outcome<Vec<Value>> + 'static,
    ) {
        let (step, results, meaning) = (self.step.id, results.to_vec(), Box::new(meaning));
        self.statements.push(Statement { step, results, text, meaning, is_trivial: false });
    }

    /// Emits an operation with any number of results.
    pub fn ops(
        &mut self,
        types: &[Type],
        text: String,
        meaning: impl Fn(&mut Machine) -> Outcome<Vec<Value>> + 'static,
    ) -> Vec<Var> {
        let results = self.new_vars(types);
        let text = if types.is_empty() { text } else { format!("{} = {text}", names(&results)) };
        self.statement(&results, text, meaning);
        results
    }

    pub fn op<V: Into<Value>>(
        &mut self,
        ty: Type,
        text: String,
        meaning: impl Fn(&mut Machine) -> Outcome<V> + 'static,
    ) -> Var {
        self.ops(&[ty], text, move |machine| Ok(vec![meaning(machine)?.into()]))[0]
    }

    pub fn effect(
        &mut self,
        text: String,
        meaning: impl Fn(&mut Machine) -> Outcome<()> + 'static,
    ) {
        self.ops(&[], text, move |machine| meaning(machine).map(|()| Vec::new()));
    }

    /// Lets the last statement be left out if nothing uses it.
    pub fn mark_trivial(&mut self) {
        self.statements.last_mut().unwrap().is_trivial = true;
    }

    /// The place for a region of an operation here.
    pub fn inner(&self) -> Place {
        Place { depth: self.place.depth + 1, takes_labels: false, ..self.place }
    }

    pub fn inner_parallel(&self) -> Place {
        let may_read = self.place.memory >= Memory::Read;
        let memory = if may_read { Memory::Read } else { Memory::Nothing };
        Place { memory, is_parallel: true, ..self.inner() }
    }

    /// `fill` takes the block's arguments, and gives what it yields.
    pub fn block(
        &mut self,
        place: Place,
        types: &[Type],
        fill: impl FnOnce(&mut Self, &[Var]) -> Vec<Var>,
    ) -> Block {
        let outer_place = mem::replace(&mut self.place, place);
        let outer_start = mem::replace(&mut self.block_start, self.pool.len());
        let outer_statements = mem::take(&mut self.statements);
        let arguments = self.new_vars(types);
        let yields = fill(self, &arguments);
        self.pool.truncate(self.block_start);
        (self.place, self.block_start) = (outer_place, outer_start);

        let mut statements = mem::replace(&mut self.statements, outer_statements);
        let mut needed = HashSet::<usize>::from_iter(yields.iter().map(|var| var.id));
        statements.reverse();
        statements.retain(|statement| {
            let is_needed = !statement.is_trivial || needed.contains(&statement.results[0].id);
            if is_needed {
                needed.extend(mentions(&statement.text));
            }
            is_needed
        });
        statements.reverse();
        Block { arguments, statements, yields }
    }
}
