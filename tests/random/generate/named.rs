//! Named linalg operations other than contractions.

use super::Builder;
use super::generic::{operands_text, result_types, scalar_types, yield_text};
use crate::oracle::{Access, Binary, Nest};
use crate::program::{Var, arrow, declarations, list};

impl Builder<'_> {
    /// Emits an operation that stores its one input, or joins its two.
    fn storing(&mut self, nest: Nest, text: String, binary: Option<Binary>) -> Var {
        let output = nest.outputs[0].var;
        let results = self.ops(&result_types(&nest), text, move |machine| {
            nest.run(machine, |_, _, elements, values| {
                values[0] = match binary {
                    Some(binary) => binary.apply(output.ty.element, elements[0], elements[1])?,
                    None => elements[0],
                };
                Ok(())
            })
        });
        results.first().copied().unwrap_or(output)
    }

    fn nest_over(output: Var, inputs: Vec<Access>) -> Nest {
        let (bounds, outputs) = (output.ty.shape().to_vec(), vec![Access::identity(output)]);
        Nest { bounds, inputs, outputs, combine: None }
    }

    /// Gives the result, or the destination if it is a memref.
    pub fn fill_with(&mut self, scalar: Var, destination: Var) -> Var {
        let nest = Self::nest_over(destination, vec![Access::identity(scalar)]);
        let text = format!("linalg.fill {} {}", operands_text(&nest), arrow(&result_types(&nest)));
        self.storing(nest, text, None)
    }

    pub fn fill_into(&mut self, destination: Var) -> Var {
        let scalar = self.scalar(destination.ty.element);
        self.fill_with(scalar, destination)
    }

    pub fn fill(&mut self) -> Option<()> {
        let destination = self.tensor_where(|_| true)?;
        let result = self.fill_into(destination);
        self.offer(result);
        Some(())
    }

    fn output_for(&mut self, source: Var, shape: &[usize]) -> Var {
        match source.ty.is_memref() {
            true => self.operand_like(source.ty, source.ty.element, shape),
            false => self.destination(source.ty.element, shape),
        }
    }

    pub fn named_elementwise_on(&mut self, source: Var) {
        let (ty, mut inputs) = (source.ty, vec![Access::identity(source)]);
        let binary = Some(self.any_binary(ty.element)).filter(|binary| {
            let is_named = !matches!(binary, Binary::And | Binary::Or | Binary::Xor);
            is_named && ty.element.is_number() && self.rng.percent(75)
        });
        if binary.is_some() {
            inputs.push(Access::identity(self.operand_like(ty, ty.element, ty.shape())));
            inputs.rotate_left(self.rng.below(2));
        }
        let nest = Self::nest_over(self.output_for(source, ty.shape()), inputs);
        let name = binary.map_or("copy".into(), |binary| format!("{binary:?}").to_lowercase());
        let text =
            format!("linalg.{name} {} {}", operands_text(&nest), arrow(&result_types(&nest)));
        let result = self.storing(nest, text, binary);
        self.offer(result);
    }

    pub fn named_elementwise(&mut self) -> Option<()> {
        let source = self.tensor_where(|_| true)?;
        self.named_elementwise_on(source);
        Some(())
    }

    pub fn transpose_of(&mut self, source: Var) {
        let order = self.rng.permutation(source.ty.rank());
        let (ty, mut counters) = (source.ty.select(&order), vec![0; order.len()]);
        order.iter().enumerate().for_each(|(counter, &axis)| counters[axis] = counter);
        let output = self.output_for(source, ty.shape());
        let output = self.coerce(output, ty.with_kind(output.ty.kind));
        let nest = Self::nest_over(output, vec![Access::new(source, &counters)]);
        let text =
            format!("linalg.transpose {} permutation = [{}]", operands_text(&nest), list(order));
        let result = self.storing(nest, text, None);
        self.offer(result);
    }

    pub fn transpose(&mut self) -> Option<()> {
        let source = self.tensor_where(|ty| ty.rank() > 1)?;
        self.transpose_of(source);
        Some(())
    }

    pub fn broadcast(&mut self) -> Option<()> {
        let source = self.tensor_where(|ty| ty.rank() < 3 && ty.count() <= 100)?;
        let (added, mut shape) =
            (self.rng.between(0, source.ty.rank()), source.ty.shape().to_vec());
        shape.insert(added, self.size());
        let kept = Vec::from_iter((0..shape.len()).filter(|&axis| axis != added));
        let output = self.output_for(source, &shape);
        let source = self.coerce(source, output.ty.select(&kept));
        let nest = Self::nest_over(output, vec![Access::new(source, &kept)]);
        let text = format!("linalg.broadcast {} dimensions = [{added}]", operands_text(&nest));
        let result = self.storing(nest, text, None);
        self.offer(result);
        Some(())
    }

    pub fn reduce(&mut self) -> Option<()> {
        let source = self.tensor_where(|ty| ty.rank() > 0)?;
        let (ty, kept) = (source.ty, self.kept_axes(source.ty.rank()));
        let nest = Nest {
            bounds: ty.shape().to_vec(),
            inputs: vec![Access::identity(source)],
            outputs: vec![Access::new(self.value_of(ty.select(&kept)), &kept)],
            combine: Some(self.any_reduction(ty.element)),
        };
        let body = self.block(self.inner_parallel(), &scalar_types(&nest), |_, x| vec![x[0]]);
        let text = format!(
            "linalg.reduce {} dimensions = [{}] ({}) {{\n{}\n}}",
            operands_text(&nest),
            list((0..ty.rank()).filter(|axis| !kept.contains(axis))),
            declarations(&body.arguments),
            yield_text(&nest, &body),
        );
        let results = self.structured(nest, body, Vec::new(), text);
        self.offer_all(&results);
        Some(())
    }
}
