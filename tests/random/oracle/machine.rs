//! Runs blocks, and holds the values of their variables.

use std::cell::RefCell;
use std::collections::HashSet;
use std::rc::Rc;

use ndarray::{ArrayD, IxDyn};

use super::{Array, Number, Outcome, Unfair, require};
use crate::program::{Block, Function, Type, Var};

/// About how many elements a function may compute.
const FUEL: usize = 3_000_000;
/// What a statement costs besides its elements.
const STATEMENT_COST: usize = 40;

/// A memref: some memory, and the place in it of each element.
#[derive(Clone)]
pub struct View {
    memory: Rc<RefCell<Vec<Number>>>,
    pub places: ArrayD<usize>,
}

impl View {
    pub fn new(contents: &Array) -> Self {
        let places = ArrayD::from_shape_vec(contents.shape(), (0..contents.len()).collect());
        let memory = Rc::new(RefCell::new(contents.iter().copied().collect()));
        Self { memory, places: places.unwrap() }
    }

    pub fn with_places(&self, places: ArrayD<usize>) -> Self {
        Self { memory: self.memory.clone(), places }
    }

    pub fn read(&self) -> Array {
        let memory = self.memory.borrow();
        self.places.map(|&place| memory[place])
    }

    pub fn write(&self, contents: &Array) {
        let mut memory = self.memory.borrow_mut();
        self.places.iter().zip(contents).for_each(|(&place, &number)| memory[place] = number);
    }

    /// Any later access panics.
    pub fn free(&self) {
        self.memory.borrow_mut().clear();
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.memory, &other.memory) && {
            let places: HashSet<_> = self.places.iter().collect();
            other.places.iter().any(|place| places.contains(place))
        }
    }
}

#[derive(Clone)]
pub enum Value {
    Scalar(Number),
    /// A vector or a tensor. A sparse one is held with its zeros.
    Array(Rc<Array>),
    View(Rc<View>),
}

impl Value {
    /// A value of any type, in memory of its own.
    pub fn new(ty: Type, contents: Array) -> Self {
        match ty {
            _ if ty.is_scalar() => Self::Scalar(contents[IxDyn(&[])]),
            _ if ty.is_memref() => View::new(&contents).into(),
            _ => contents.into(),
        }
    }

    pub fn contents(&self) -> Array {
        match self {
            Self::Scalar(number) => Array::from_elem(IxDyn(&[]), *number),
            Self::Array(array) => Array::clone(array),
            Self::View(view) => view.read(),
        }
    }

    pub fn number(&self) -> Number {
        let Self::Scalar(number) = self else { panic!("not a scalar") };
        *number
    }

    fn shape(&self) -> &[usize] {
        match self {
            Self::Scalar(_) => &[],
            Self::Array(array) => array.shape(),
            Self::View(view) => view.places.shape(),
        }
    }
}

impl From<Number> for Value {
    fn from(number: Number) -> Self {
        Self::Scalar(number)
    }
}

impl From<Array> for Value {
    fn from(array: Array) -> Self {
        Self::Array(Rc::new(array))
    }
}

impl From<View> for Value {
    fn from(view: View) -> Self {
        Self::View(Rc::new(view))
    }
}

pub struct Machine {
    values: Vec<Option<Value>>,
    spent: usize,
}

impl Machine {
    pub fn get(&self, var: Var) -> Value {
        self.values[var.id].clone().expect("a variable is set before it is used")
    }

    pub fn all(&self, vars: &[Var]) -> Vec<Value> {
        vars.iter().map(|&var| self.get(var)).collect()
    }

    pub fn number(&self, var: Var) -> Number {
        self.get(var).number()
    }

    pub fn index(&self, var: Var) -> usize {
        self.number(var).re as usize
    }

    pub fn indices(&self, vars: &[Var]) -> Vec<usize> {
        vars.iter().map(|&var| self.index(var)).collect()
    }

    pub fn array(&self, var: Var) -> Array {
        self.get(var).contents()
    }

    pub fn view(&self, var: Var) -> Rc<View> {
        let Value::View(view) = self.get(var) else { panic!("not a memref") };
        view
    }

    pub fn spend(&mut self, fuel: usize) -> Outcome<()> {
        self.spent += fuel;
        require(self.spent <= FUEL)
    }

    pub fn set(&mut self, vars: &[Var], values: Vec<Value>) {
        assert_eq!(vars.len(), values.len());
        for (var, value) in vars.iter().zip(values) {
            assert_eq!(var.ty.shape(), value.shape(), "the generator mistook the shape of {var}");
            if self.values.len() <= var.id {
                self.values.resize(var.id + 1, None);
            }
            self.values[var.id] = Some(value);
        }
    }

    /// Gives what the block yields.
    pub fn run(&mut self, block: &Block, arguments: Vec<Value>) -> Outcome<Vec<Value>> {
        self.set(&block.arguments, arguments);
        for statement in &block.statements {
            let size: usize = statement.results.iter().map(|var| var.ty.count()).sum();
            let results = self
                .spend(STATEMENT_COST + size)
                .and_then(|()| (statement.meaning)(self))
                .map_err(|unfair| Unfair { step: unfair.step.or(Some(statement.step)) })?;
            self.set(&statement.results, results);
        }
        Ok(self.all(&block.yields))
    }
}

/// What a call must leave behind.
pub struct Expected {
    pub results: Vec<Array>,
    pub arguments: Vec<Array>,
}

pub fn evaluate(function: &Function) -> Outcome<Expected> {
    let mut machine = Machine { values: Vec::new(), spent: 0 };
    for argument in &function.arguments {
        machine.set(&[argument.var], vec![Value::new(argument.var.ty, argument.data.clone())]);
    }
    let results = machine.run(&function.body, Vec::new())?;
    let expected = Expected {
        results: results.iter().map(Value::contents).collect(),
        arguments: function.arguments.iter().map(|argument| machine.array(argument.var)).collect(),
    };
    for number in expected.results.iter().chain(&expected.arguments).flatten() {
        number.assert_defined();
    }
    Ok(expected)
}
