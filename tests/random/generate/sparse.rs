//! Sparse matrices. Every operation here gives the same numbers whichever zeros are stored.

use super::Builder;
use super::generic::{generic_text, scalar_types, yield_text};
use crate::oracle::{Access, Binary, Nest, Number};
use crate::program::{Element, Format, Kind, Type, Var};

fn fits_sparse(element: Element) -> bool {
    element.is_number() && !element.has_odd_width()
}

impl Builder<'_> {
    /// All the sparse types of a function are static, or all dynamic, so that none needs a cast.
    fn sparse_type(&mut self, dense: Type, format: Format) -> Type {
        let has_blocks = dense.shape().iter().all(|size| size % 2 == 0);
        let format = if format == Format::Bsr && !has_blocks { Format::Csr } else { format };
        dense.with_kind(Kind::Sparse(format)).with_dynamic(|_| self.dynamic_chance > 50)
    }

    fn any_format(&mut self) -> Format {
        if self.rng.percent(30) { Format::Csr } else { self.rng.one_of(&Format::ALL) }
    }

    fn sparse_matrix(&mut self) -> Var {
        self.reuse(|ty| ty.is_sparse()).unwrap_or_else(|| {
            let dense = Type::tensor(self.element_where(fits_sparse), &[self.size(), self.size()]);
            let format = self.any_format();
            let ty = self.sparse_type(dense, format);
            self.fresh(ty)
        })
    }

    fn converted(&mut self, source: Var, ty: Type) {
        let text = format!("sparse_tensor.convert {source} : {} to {ty}", source.ty);
        let result = self.op(ty, text, move |machine| Ok(machine.get(source)));
        self.offer(result);
    }

    pub fn sparse_convert(&mut self) -> Option<()> {
        let mut source = match self.rng.percent(50) {
            true => self.tensor_where(|ty| ty.rank() == 2 && fits_sparse(ty.element))?,
            false => self.sparse_matrix(),
        };
        let format = self.any_format();
        let ty = self.sparse_type(source.ty, format);
        source = self.coerce(source, ty.with_kind(source.ty.kind));
        self.converted(source, ty);
        Some(())
    }

    pub fn densify(&mut self) -> Option<()> {
        let source = self.sparse_matrix();
        self.converted(source, source.ty.with_kind(Kind::Tensor));
        Some(())
    }

    /// A `linalg.generic` whose body joins its inputs, and then a scalar if there is one.
    fn sparse_generic(&mut self, nest: Nest, binary: Binary, scalar: Option<Var>) {
        let body = self.block(self.inner_parallel(), &scalar_types(&nest), |builder, arguments| {
            let terms = arguments[..nest.inputs.len()].iter().copied().chain(scalar);
            Vec::from_iter(terms.reduce(|a, b| builder.binary(binary, a, b)))
        });
        let text =
            generic_text(&nest, &body.arguments, &format!("{body}{}", yield_text(&nest, &body)));
        let results = self.structured(nest, body, Vec::new(), text);
        self.offer_all(&results);
    }

    /// Stores into an empty sparse tensor or into zeros, or adds to a dense tensor.
    fn sparse_pointwise(&mut self, inputs: &[Var], binary: Binary, scalar: Option<Var>) {
        let ty = inputs.iter().find(|var| var.ty.is_sparse()).unwrap().ty;
        let (output, combine) = match self.rng.below(10) {
            0..=5 => (self.empty(ty), None),
            6..=7 => (self.zeros(ty.with_kind(Kind::Tensor)), None),
            _ => (self.tensor_like(ty.element, ty.shape()), Some(Binary::Add)),
        };
        let inputs = inputs.iter().copied().map(Access::identity).collect();
        let nest = Nest {
            bounds: ty.shape().to_vec(),
            inputs,
            outputs: vec![Access::identity(output)],
            combine,
        };
        self.sparse_generic(nest, binary, scalar);
    }

    pub fn sparse_elementwise(&mut self) -> Option<()> {
        let first = self.sparse_matrix();
        let runs_by_rows = |kind| matches!(kind, Kind::Sparse(Format::Csr | Format::Dcsr));
        let ty = match self.rng.below(10) {
            0..=1 => first.ty.with_kind(Kind::Tensor),
            2..=3 if runs_by_rows(first.ty.kind) => {
                first.ty.with_kind(Kind::Sparse(self.rng.one_of(&[Format::Csr, Format::Dcsr])))
            }
            _ => first.ty,
        };
        let mut inputs = [first, self.value_like(ty)];
        inputs.rotate_left(self.rng.below(2));
        let binary = self.rng.one_of(&[Binary::Add, Binary::Sub, Binary::Mul]);
        self.sparse_pointwise(&inputs, binary, None);
        Some(())
    }

    pub fn sparse_scale(&mut self) -> Option<()> {
        let source = self.sparse_matrix();
        let scalar = self.scalar(source.ty.element);
        self.sparse_pointwise(&[source], Binary::Mul, Some(scalar));
        Some(())
    }

    pub fn sparse_product(&mut self) -> Option<()> {
        let matrix = self.sparse_matrix();
        let (ty, columns, form) = (matrix.ty, self.size(), self.rng.below(4));
        let mut bounds = vec![ty.shape()[0], ty.shape()[1], columns];
        let mut operand = |counters: &[usize]| {
            let shape = Vec::from_iter(counters.iter().map(|&counter| bounds[counter]));
            Access::new(self.tensor_like(ty.element, &shape), counters)
        };
        let (mut name, mut right, mut output) = match form {
            0 => ("matvec", operand(&[1]), operand(&[0])),
            1 => ("generic", operand(&[0]), operand(&[1])),
            _ => ("matmul", operand(&[1, 2]), operand(&[0, 2])),
        };
        if name != "matmul" {
            bounds.pop();
        } else if self.rng.percent(30) {
            // The same product transposed, with the dense operand on the left.
            let (k, n) = (bounds[1], bounds[0]);
            right = Access::new(self.tensor_like(ty.element, &[columns, k]), &[2, 1]);
            output = Access::new(self.tensor_like(ty.element, &[columns, n]), &[2, 0]);
            name = "generic";
        } else if ty.kind == Kind::Sparse(Format::Csr) && self.rng.percent(50) {
            let [right_type, output_type] =
                [&right, &output].map(|x| self.sparse_type(x.var.ty, Format::Csr));
            (right.var, output.var) = (self.value_of(right_type), self.empty(output_type));
        }
        let inputs = vec![Access::identity(matrix), right];
        let nest = Nest { bounds, inputs, outputs: vec![output], combine: Some(Binary::Add) };
        let results = self.contraction(name, "", nest);
        self.offer_all(&results);
        Some(())
    }

    pub fn sparse_reduce(&mut self) -> Option<()> {
        let (matrix, kept) = (self.sparse_matrix(), self.kept_axes(2));
        let initial = self.tensor_like(matrix.ty.element, matrix.ty.select(&kept).shape());
        let nest = Nest {
            bounds: matrix.ty.shape().to_vec(),
            inputs: vec![Access::identity(matrix)],
            outputs: vec![Access::new(initial, &kept)],
            combine: Some(Binary::Add),
        };
        self.sparse_generic(nest, Binary::Add, None);
        Some(())
    }

    /// A product of dense matrices, only where a sparse one has entries.
    pub fn sampled_product(&mut self) -> Option<()> {
        let mask = self.sparse_matrix();
        let (ty, depth) = (mask.ty, self.size());
        let bounds = vec![ty.shape()[0], ty.shape()[1], depth];
        let mut inputs = vec![Access::identity(mask)];
        for counters in [[0, 2], self.rng.one_of(&[[2, 1], [1, 2]])] {
            let dense = self.tensor_like(ty.element, &counters.map(|counter| bounds[counter]));
            inputs.push(Access::new(dense, &counters));
        }
        let output = match self.rng.percent(60) {
            true => self.empty(ty),
            false => self.uniform(Type::tensor(ty.element, ty.shape()), Number::ZERO),
        };
        let nest = Nest {
            bounds,
            inputs,
            outputs: vec![Access::identity(output)],
            combine: Some(Binary::Add),
        };
        self.sparse_generic(nest, Binary::Mul, None);
        Some(())
    }
}
