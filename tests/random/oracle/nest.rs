//! The loops of a structured operation: the meaning of all of linalg.

use super::number::require_exact;
use super::{Array, Binary, Machine, Number, Outcome, Value, require};
use crate::program::{Var, list};

/// An index into one axis of an operand: a constant plus multiples of loop counters.
#[derive(Clone, PartialEq)]
pub struct Axis {
    pub terms: Vec<(usize, isize)>,
    pub constant: usize,
}

impl Axis {
    pub fn of_loop(counter: usize) -> Self {
        Self { terms: vec![(counter, 1)], constant: 0 }
    }

    /// The least size that holds every index.
    pub fn extent(&self, bounds: &[usize]) -> usize {
        let reach =
            |&(counter, factor): &(usize, isize)| (bounds[counter] as isize - 1) * factor.max(0);
        (self.constant as isize + 1 + self.terms.iter().map(reach).sum::<isize>()) as usize
    }

    fn text(&self) -> String {
        let term = |&(counter, factor): &(usize, isize)| match factor {
            1 => format!("d{counter}"),
            _ => format!("d{counter} * {factor}"),
        };
        let mut parts = Vec::from_iter(self.terms.iter().map(term));
        if self.constant != 0 || parts.is_empty() {
            parts.push(self.constant.to_string());
        }
        parts.join(" + ")
    }
}

/// An operand and its indexing map.
#[derive(Clone)]
pub struct Access {
    pub var: Var,
    pub axes: Vec<Axis>,
}

impl Access {
    pub fn new(var: Var, counters: &[usize]) -> Self {
        Self { var, axes: counters.iter().map(|&counter| Axis::of_loop(counter)).collect() }
    }

    pub fn identity(var: Var) -> Self {
        Self::new(var, &Vec::from_iter(0..var.ty.rank()))
    }

    /// The row-major position at the first point, and what each loop adds to it.
    fn walk(&self, loops: usize) -> (isize, Vec<isize>) {
        let (mut start, mut steps, mut stride) = (0, vec![0; loops], 1);
        for (axis, &size) in self.axes.iter().zip(self.var.ty.shape()).rev() {
            start += axis.constant as isize * stride;
            axis.terms.iter().for_each(|&(counter, factor)| steps[counter] += factor * stride);
            stride *= size as isize;
        }
        (start, steps)
    }
}

#[derive(Clone)]
pub struct Nest {
    pub bounds: Vec<usize>,
    pub inputs: Vec<Access>,
    pub outputs: Vec<Access>,
    /// How a reduction joins the body's value to the output. Without it the value is stored.
    pub combine: Option<Binary>,
}

impl Nest {
    pub fn operands(&self) -> impl Iterator<Item = &Access> {
        self.inputs.iter().chain(&self.outputs)
    }

    pub fn is_parallel(&self, counter: usize) -> bool {
        self.outputs[0].axes.contains(&Axis::of_loop(counter))
    }

    /// The `indexing_maps` attribute.
    pub fn maps(&self) -> String {
        let counters = list((0..self.bounds.len()).map(|counter| format!("d{counter}")));
        let map = |access: &Access| {
            format!("affine_map<({counters}) -> ({})>", list(access.axes.iter().map(Axis::text)))
        };
        format!("indexing_maps = [{}]", list(self.operands().map(map)))
    }

    /// An output may share memory only with an input that reads the very element being written.
    fn require_no_race(&self, machine: &Machine) -> Outcome<()> {
        for (position, output) in self.outputs.iter().enumerate() {
            let others = self.operands().take(self.inputs.len() + position).enumerate();
            for (position, other) in others {
                if output.var.ty.is_memref() && other.var.ty.is_memref() {
                    let (written, seen) = (machine.view(output.var), machine.view(other.var));
                    let is_in_step = position < self.inputs.len()
                        && self.combine.is_none()
                        && (&written.places, &output.axes) == (&seen.places, &other.axes);
                    require(is_in_step || !written.overlaps(&seen))?;
                }
            }
        }
        Ok(())
    }

    /// `body` takes the loop counters and an element of each operand, and gives a value for each
    /// output. Tensor outputs are returned, and memrefs are written.
    pub fn run(
        &self,
        machine: &mut Machine,
        body: impl Fn(&mut Machine, &[usize], &[Number], &mut [Number]) -> Outcome<()>,
    ) -> Outcome<Vec<Value>> {
        let (loops, first_output) = (self.bounds.len(), self.inputs.len());
        let points = self.bounds.iter().product();
        machine.spend(points)?;
        self.require_no_race(machine)?;
        let flatten = |access: &Access| machine.array(access.var).iter().copied().collect();
        let mut data: Vec<Vec<Number>> = self.operands().map(flatten).collect();
        let (mut places, steps): (Vec<_>, Vec<_>) =
            self.operands().map(|access| access.walk(loops)).unzip();
        // Bounds on every partial sum, in whatever order the terms are added.
        let magnitudes = |output: &Vec<Number>| output.iter().map(|x| x.magnitude()).collect();
        let mut totals: Vec<Vec<i128>> = data[first_output..].iter().map(magnitudes).collect();

        let mut counters = vec![0; loops];
        let mut elements = vec![Number::ZERO; data.len()];
        let mut values = vec![Number::ZERO; self.outputs.len()];
        for _ in 0..points {
            for operand in 0..data.len() {
                elements[operand] = data[operand][places[operand] as usize];
            }
            body(machine, &counters, &elements, &mut values)?;
            for (output, &value) in values.iter().enumerate() {
                let (operand, element) =
                    (first_output + output, self.outputs[output].var.ty.element);
                let place = places[operand] as usize;
                if self.combine == Some(Binary::Add) && !element.is_integer() {
                    totals[output][place] += value.magnitude();
                    require_exact(totals[output][place], element)?;
                }
                data[operand][place] = match self.combine {
                    Some(combine) => combine.apply(element, elements[operand], value)?,
                    None => value,
                };
            }
            for counter in (0..loops).rev() {
                let is_last = counters[counter] + 1 == self.bounds[counter];
                let change = if is_last { -(counters[counter] as isize) } else { 1 };
                counters[counter] = counters[counter].wrapping_add_signed(change);
                for operand in 0..places.len() {
                    places[operand] += change * steps[operand][counter];
                }
                if !is_last {
                    break;
                }
            }
        }

        let mut results = Vec::new();
        for (Access { var, .. }, elements) in self.outputs.iter().zip(data.split_off(first_output))
        {
            let contents = Array::from_shape_vec(var.ty.shape(), elements).unwrap();
            if var.ty.is_memref() {
                machine.view(*var).write(&contents);
            } else {
                results.push(contents.into());
            }
        }
        Ok(results)
    }
}
