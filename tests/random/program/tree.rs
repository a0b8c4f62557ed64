//! Variables, statements, blocks and functions, and how they are printed.

use std::fmt;

use super::{Type, list};
use crate::oracle::{Array, Machine, Outcome, Value};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Var {
    pub id: usize,
    /// Unlike the id, this stays the same when the shrinker drops other statements.
    pub key: u64,
    pub ty: Type,
}

impl fmt::Display for Var {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%v{}", self.id)
    }
}

pub fn names(vars: &[Var]) -> String {
    list(vars)
}

pub fn types_of(vars: &[Var]) -> Vec<Type> {
    vars.iter().map(|var| var.ty).collect()
}

/// `%a, %b : A, B`, or nothing.
pub fn typed(vars: &[Var]) -> String {
    if vars.is_empty() { String::new() } else { names(vars) + " : " + &list(types_of(vars)) }
}

/// `%a: A, %b: B`
pub fn declarations(vars: &[Var]) -> String {
    list(vars.iter().map(|var| format!("{var}: {}", var.ty)))
}

/// `-> (A, B)`, or nothing.
pub fn arrow(types: &[Type]) -> String {
    if types.is_empty() { String::new() } else { format!("-> ({})", list(types)) }
}

/// The ids of the variables that a text names.
pub fn mentions(text: &str) -> impl Iterator<Item = usize> {
    let id = |rest: &str| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
    text.split("%v").skip(1).filter_map(id)
}

pub fn indent(text: &str) -> String {
    let (mut depth, mut indented) = (0, String::new());
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        depth -= usize::from(line.starts_with('}'));
        indented += &"  ".repeat(depth - usize::from(line.starts_with('^')));
        indented += line;
        indented.push('\n');
        depth += usize::from(line.ends_with('{'));
    }
    indented
}

type Meaning = dyn Fn(&mut Machine) -> Outcome<Vec<Value>>;

pub struct Statement {
    /// The step of the generator that made it.
    pub step: u64,
    pub results: Vec<Var>,
    pub text: String,
    /// Computes the results. It owns the blocks that the text shows.
    pub meaning: Box<Meaning>,
    /// Whether to leave it out if nothing uses it.
    pub is_trivial: bool,
}

/// It prints as its statements alone, since each operation has its own header and terminator.
pub struct Block {
    pub arguments: Vec<Var>,
    pub statements: Vec<Statement>,
    pub yields: Vec<Var>,
}

impl Block {
    /// The statements and a terminator, in braces.
    pub fn region(&self, terminator: &str) -> String {
        format!("{{\n{self}{terminator} {}\n}}", typed(&self.yields))
    }

    /// The same, with a label that declares the arguments.
    pub fn labelled_region(&self, terminator: &str) -> String {
        let arguments = declarations(&self.arguments);
        format!("{{\n^bb0({arguments}):\n{self}{terminator} {}\n}}", typed(&self.yields))
    }
}

impl fmt::Display for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.statements.iter().try_for_each(|statement| writeln!(f, "{}", statement.text))
    }
}

/// How the caller holds an array.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    RowMajor,
    ColumnMajor,
    /// Every second element along each axis of a larger array.
    Gapped,
}

pub struct Argument {
    pub var: Var,
    pub data: Array,
    pub layout: Layout,
}

/// How a dense tensor reaches the function's body.
#[derive(Clone, Copy, PartialEq)]
pub enum Passing {
    Borrowed,
    AnyStrides,
    /// It is given up, and receives this result.
    Donated(Option<usize>),
    /// It goes through a global of its own name, in which this result is then stored.
    Global(usize),
}

pub struct Function {
    pub name: String,
    /// For each argument.
    pub passing: Vec<Passing>,
    pub arguments: Vec<Argument>,
    pub body: Block,
    /// The function and its callees.
    pub text: String,
    /// The ids and names of the steps and other parts that the shrinker may take out.
    pub parts: Vec<(u64, &'static str)>,
}
