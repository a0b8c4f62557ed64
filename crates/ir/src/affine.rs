//! Affine maps, as plain data.

use mlir_sys::{MlirAffineExpr, MlirAffineMap};

use crate::{Attr, Context, mlir};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expr {
    /// One of the map's inputs: a dimension, or after those a symbol.
    Input(usize),
    Constant(i64),
    Binary(Operator, Box<Expr>, Box<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Mul,
    Mod,
    FloorDiv,
    CeilDiv,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Map {
    pub dimensions: usize,
    pub results: Vec<Expr>,
}

impl Expr {
    fn read(raw: MlirAffineExpr, dimensions: usize) -> Self {
        let operator = if mlir!(mlirAffineExprIsADim(raw)) {
            return Self::Input(mlir!(mlirAffineDimExprGetPosition(raw)) as usize);
        } else if mlir!(mlirAffineExprIsASymbol(raw)) {
            return Self::Input(dimensions + mlir!(mlirAffineSymbolExprGetPosition(raw)) as usize);
        } else if mlir!(mlirAffineExprIsAConstant(raw)) {
            return Self::Constant(mlir!(mlirAffineConstantExprGetValue(raw)));
        } else if mlir!(mlirAffineExprIsAAdd(raw)) {
            Operator::Add
        } else if mlir!(mlirAffineExprIsAMul(raw)) {
            Operator::Mul
        } else if mlir!(mlirAffineExprIsAMod(raw)) {
            Operator::Mod
        } else if mlir!(mlirAffineExprIsAFloorDiv(raw)) {
            Operator::FloorDiv
        } else {
            Operator::CeilDiv
        };
        let (left, right) =
            (mlir!(mlirAffineBinaryOpExprGetLHS(raw)), mlir!(mlirAffineBinaryOpExprGetRHS(raw)));
        Self::Binary(
            operator,
            Self::read(left, dimensions).into(),
            Self::read(right, dimensions).into(),
        )
    }

    fn write(&self, context: Context) -> MlirAffineExpr {
        match self {
            Self::Input(input) => mlir!(mlirAffineDimExprGet(context.raw(), *input as isize)),
            Self::Constant(value) => mlir!(mlirAffineConstantExprGet(context.raw(), *value)),
            Self::Binary(operator, left, right) => {
                let (left, right) = (left.write(context), right.write(context));
                match operator {
                    Operator::Add => mlir!(mlirAffineAddExprGet(left, right)),
                    Operator::Mul => mlir!(mlirAffineMulExprGet(left, right)),
                    Operator::Mod => mlir!(mlirAffineModExprGet(left, right)),
                    Operator::FloorDiv => mlir!(mlirAffineFloorDivExprGet(left, right)),
                    Operator::CeilDiv => mlir!(mlirAffineCeilDivExprGet(left, right)),
                }
            }
        }
    }

    pub fn as_input(&self) -> Option<usize> {
        if let Self::Input(input) = self { Some(*input) } else { None }
    }

    pub fn uses(&self, input: usize) -> bool {
        match self {
            Self::Input(own) => *own == input,
            Self::Constant(_) => false,
            Self::Binary(_, left, right) => left.uses(input) || right.uses(input),
        }
    }

    pub fn substituted(&self, inputs: &[Self]) -> Self {
        match self {
            Self::Input(input) => inputs[*input].clone(),
            Self::Constant(_) => self.clone(),
            Self::Binary(operator, left, right) => Self::Binary(
                *operator,
                left.substituted(inputs).into(),
                right.substituted(inputs).into(),
            ),
        }
    }

    /// The factor of `input`, or of 1 for `None`, if the expression is a sum of multiples.
    pub fn coefficient(&self, input: Option<usize>) -> Option<i64> {
        match self {
            Self::Input(own) => Some((Some(*own) == input).into()),
            Self::Constant(value) => Some(if input.is_none() { *value } else { 0 }),
            Self::Binary(Operator::Add, left, right) => {
                left.coefficient(input)?.checked_add(right.coefficient(input)?)
            }
            Self::Binary(Operator::Mul, left, right) => match **right {
                Self::Constant(factor) => left.coefficient(input)?.checked_mul(factor),
                _ => None,
            },
            Self::Binary(..) => None,
        }
    }
}

impl Map {
    pub(crate) fn read(raw: MlirAffineMap) -> Self {
        let dimensions = mlir!(mlirAffineMapGetNumDims(raw)) as usize;
        let results = (0..mlir!(mlirAffineMapGetNumResults(raw)))
            .map(|index| Expr::read(mlir!(mlirAffineMapGetResult(raw, index)), dimensions));
        Self { dimensions, results: results.collect() }
    }

    pub fn identity(dimensions: usize) -> Self {
        Self { dimensions, results: (0..dimensions).map(Expr::Input).collect() }
    }

    pub fn to_attr(&self, context: Context) -> Attr {
        let mut results: Vec<_> = self.results.iter().map(|result| result.write(context)).collect();
        let map = mlir!(mlirAffineMapGet(
            context.raw(),
            self.dimensions as isize,
            0,
            results.len() as isize,
            results.as_mut_ptr()
        ));
        Attr::from_raw(mlir!(mlirAffineMapAttrGet(map)))
    }

    pub fn uses(&self, dimension: usize) -> bool {
        self.results.iter().any(|result| result.uses(dimension))
    }

    /// The map with these of its results, in this order.
    pub fn reordered(&self, order: &[usize]) -> Self {
        Self { results: order.iter().map(|&axis| self.results[axis].clone()).collect(), ..*self }
    }

    /// The map with an expression in other dimensions for each of its own.
    pub fn substituted(&self, inputs: &[Expr], dimensions: usize) -> Self {
        let results = self.results.iter().map(|result| result.substituted(inputs)).collect();
        Self { dimensions, results }
    }

    /// Whether each result is a sum of multiples.
    pub fn is_linear(&self) -> bool {
        self.results.iter().all(|result| result.coefficient(None).is_some())
    }

    /// The first result that is exactly this dimension.
    pub fn position_of(&self, dimension: usize) -> Option<usize> {
        self.results.iter().position(|result| *result == Expr::Input(dimension))
    }

    /// Whether each result is a constant, or a dimension that no other result is.
    pub fn is_projection(&self) -> bool {
        self.results.iter().enumerate().all(|(position, result)| match result {
            Expr::Input(dimension) => self.position_of(*dimension) == Some(position),
            Expr::Constant(_) => true,
            Expr::Binary(..) => false,
        })
    }

    pub fn is_permutation(&self) -> bool {
        self.results.len() == self.dimensions
            && (0..self.dimensions).all(|dimension| self.position_of(dimension).is_some())
    }
}
