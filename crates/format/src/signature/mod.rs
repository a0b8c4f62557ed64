//! MLIR types as plain data: parsed from text, printed as text, and compared with values.

mod encoding;
mod parse;
mod scanner;
mod types;

use std::fmt;

pub use encoding::{Encoding, IndexWidth, Level, LevelFormat, Part, StorageBuffer};
pub use types::{ArrayType, Layout, MAX_RANK, SparseType, Type, TypeKind, shape_matches};

use crate::error::{Result, bail, list};

/// A function's parameters and results.
///
/// It parses from an MLIR function type, which may follow alias definitions (`#CSR = ...`,
/// `!A = ...`). A parameter may carry these attributes:
///
/// - `{readonly}` says that the function never writes to this memref, so `&` will do for it.
/// - `{sizes = [[0, 1], [2, 0]]}` says that this integer must equal the size of argument 0 along
///   axis 1 and of argument 2 along axis 0. It guards C functions that take sizes apart from
///   their pointers.
/// - `{donor}` says that the function works in this tensor's memory, which the caller may therefore
///   donate. `{donor = 1}` adds that a donated array receives result 1.
///
/// ```
/// # use mlir_memref_format as mlir_memref;
/// use mlir_memref::signature::Signature;
///
/// let signature: Signature = "(memref<?xf32> {readonly}, memref<?xf32>) -> f32".parse()?;
/// assert!(!signature.parameters()[0].is_written());
/// assert!(signature.parameters()[1].is_written());
/// # Ok::<(), mlir_memref::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) results: Vec<Type>,
}

impl Signature {
    #[doc(hidden)]
    #[inline]
    pub fn new(parameters: Vec<Parameter>, results: Vec<Type>) -> Self {
        Self { parameters, results }
    }

    /// The parameters, in order.
    #[inline]
    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    /// Fails if a donor cannot receive its result.
    #[doc(hidden)]
    pub fn check_donors(&self) -> Result<()> {
        let mut receivers = vec![None; self.results.len()];
        for (index, parameter) in self.parameters.iter().enumerate() {
            let ty = &parameter.ty;
            if parameter.is_donor() && !ty.can_be_donated() {
                bail!(
                    Signature,
                    "argument {index} cannot be donated: {ty} is no dense, ranked tensor"
                );
            }
            let Some(result) = parameter.donated_to() else { continue };
            match (
                self.results.get(result),
                receivers.get_mut(result).and_then(|own| own.replace(index)),
            ) {
                (None, _) => bail!(
                    Signature,
                    "argument {index} is donated to result {result}, which does not exist"
                ),
                (_, Some(other)) => bail!(
                    Signature,
                    "arguments {other} and {index} are both donated to result {result}"
                ),
                (Some(other), _) if !ty.can_receive(other) => {
                    bail!(
                        Signature,
                        "argument {index}, a {ty}, cannot receive result {result}, a {other}"
                    )
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Fails if the function's C form could not be called.
    #[doc(hidden)]
    pub fn check_for_c(&self) -> Result<()> {
        let mut types = self.parameters.iter().map(Parameter::ty).chain(&self.results);
        match types.find(|ty| matches!(ty, Type::Scalar(own) if own.is_wide_integer())) {
            Some(ty) => bail!(
                Signature,
                "only code that this crate compiled can take or return a scalar of type {ty}: pass it in an array"
            ),
            None => Ok(()),
        }
    }

    /// The types of the results, in order.
    #[inline]
    pub fn results(&self) -> &[Type] {
        &self.results
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}) -> ", list(&self.parameters))?;
        match self.results.as_slice() {
            [only] => only.fmt(f),
            results => write!(f, "({})", list(results)),
        }
    }
}

/// One parameter of a [`Signature`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Parameter {
    pub(crate) ty: Type,
    pub(crate) written: bool,
    /// The `(argument, axis)` sizes that this integer must equal.
    pub(crate) sizes: Vec<(usize, usize)>,
    /// Present for a donor, with the result that it receives.
    pub(crate) donor: Option<Option<usize>>,
}

impl Parameter {
    #[doc(hidden)]
    #[inline]
    pub fn new(ty: Type, may_write: bool) -> Self {
        Self { written: may_write && ty.is_memref(), ty, sizes: Vec::new(), donor: None }
    }

    #[doc(hidden)]
    pub fn donor(ty: Type, result: Option<usize>) -> Self {
        Self { donor: Some(result), ..Self::new(ty, false) }
    }

    #[doc(hidden)]
    #[inline]
    pub fn sizes(&self) -> &[(usize, usize)] {
        &self.sizes
    }

    /// The parameter's type.
    #[inline]
    pub fn ty(&self) -> &Type {
        &self.ty
    }

    /// Whether the function may write to it, so that its argument must be borrowed with `&mut`.
    #[inline]
    pub fn is_written(&self) -> bool {
        self.written
    }

    /// Whether the function works in this tensor's memory. An argument that is not donated is
    /// copied first.
    #[inline]
    pub fn is_donor(&self) -> bool {
        self.donor.is_some()
    }

    /// The result that a donated argument receives, and that the call then leaves out.
    #[inline]
    pub fn donated_to(&self) -> Option<usize> {
        self.donor.flatten()
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.ty.fmt(f)?;
        if self.ty.is_memref() && !self.written {
            f.write_str(" {readonly}")?;
        }
        if !self.sizes.is_empty() {
            let pairs = self.sizes.iter().map(|(argument, axis)| format!("[{argument}, {axis}]"));
            write!(f, " {{sizes = [{}]}}", list(pairs))?;
        }
        match self.donor {
            Some(Some(result)) => write!(f, " {{donor = {result}}}"),
            Some(None) => f.write_str(" {donor}"),
            None => Ok(()),
        }
    }
}
