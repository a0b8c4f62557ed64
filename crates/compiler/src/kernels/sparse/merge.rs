//! Computes a sparse result element by element, by merging its inputs' lines into buffers that are
//! allocated once. The sparsifier would branch on each coordinate, and grow the result entry by entry.

use std::collections::HashMap;

use mlir_memref_ir::{Builder, Predicate, Ty, Value};

use super::body::{self, Flagged};
use super::conversion::arranged;
use super::entries::{Entries, bits, require_width};
use super::form::Form;
use super::{PLANNED, buffer, dense_inputs, resized, widened};
use crate::analysis::structured::{Generic, Operand, is_fresh};
use crate::kernels::select::{Declined, require};
use crate::marks::PARALLEL;

/// Each step compares every input with every other.
const MOST_INPUTS: usize = 6;

pub(super) struct Pattern<'a> {
    inputs: Vec<(&'a Operand, Form)>,
    output: Form,
    /// For each set of inputs, as bits: whether the result can be present where just those are.
    is_present: Vec<bool>,
}

pub(super) fn recognise(generic: &Generic) -> Result<Pattern<'_>, Declined> {
    let sparse = generic.sparse_inputs();
    let [output] = &generic.outputs[..] else { return Err(Declined::OtherKind) };
    if sparse.is_empty()
        || !output.value.ty().is_sparse()
        || !is_fresh(output.value)
        || !output.map.is_permutation()
    {
        return Err(Declined::OtherKind);
    }
    require(sparse.len() <= MOST_INPUTS, "it has too many sparse inputs to merge")?;
    require(
        sparse.iter().all(|input| input.map.is_permutation()),
        "a sparse input is not read element by element",
    )?;
    require(
        generic.inputs.iter().all(|input| !input.value.ty().is_memref()),
        "an input is a memref",
    )?;
    let form =
        |operand| Form::of_operand(operand).ok_or(Declined::Because("a format cannot be merged"));
    let inputs =
        sparse.iter().map(|&input| Ok((input, form(input)?))).collect::<Result<Vec<_>, _>>()?;

    let presence = |set| {
        let elements = [body::marked(&sparse, set), vec![(output.element, false)]].concat();
        body::presence(generic, generic.yielded()[0], &elements)
    };
    let is_present: Vec<_> = (0..1 << sparse.len())
        .map(presence)
        .collect::<Option<_>>()
        .ok_or(Declined::Because("its body has an operation that cannot be merged"))?;
    require(!is_present[0], "its result has entries where no input has")?;
    let output = form(output)?;
    // Putting an input into blocks would make zeros of absent elements.
    let has_same_blocks =
        |(_, own): &(_, Form)| own.keys == output.keys && own.listed == output.listed;
    require(
        !output.has_blocks() || (inputs.iter().all(has_same_blocks) && !body::filters(generic)),
        "its result's blocks are not those of its inputs",
    )?;
    Ok(Pattern { inputs, output, is_present })
}

pub(super) fn emit(generic: &Generic, threads: usize) {
    let Pattern { inputs, output: form, is_present } = recognise(generic).ok().expect(PLANNED);
    let (b, ty) = (Builder::before(generic.op), generic.op.result().ty());
    let shape = generic.sizes(b);
    let read = |(input, own): (&Operand, Form)| {
        (input.element, arranged(b, Entries::read(b, input.value, own, &shape), &form))
    };
    let (elements, inputs): (Vec<_>, Vec<_>) = inputs.into_iter().map(read).unzip();
    let is_needed =
        |input: usize| (0..is_present.len()).all(|set| set >> input & 1 == 1 || !is_present[set]);
    let merge = Merge {
        generic,
        dense: dense_inputs(b, generic),
        needed: (0..inputs.len()).map(is_needed).collect(),
        keeps_all: !is_present[1..].contains(&false) && !body::filters(generic),
        coordinate: inputs
            .iter()
            .map(|own| own.form.coordinate)
            .max_by_key(|&ty| bits(ty))
            .expect(PLANNED),
        elements,
        inputs,
    };
    let result = match threads > 1 && form.listed.start > 0 {
        true => merge.in_two_passes(b, &form, ty.element()),
        false => merge.in_one_pass(b, &form, ty.element()),
    };
    generic.op.replace_with(&[result.into_tensor(b, ty)]);
}

struct Merge<'a> {
    generic: &'a Generic,
    dense: Vec<Operand>,
    inputs: Vec<Entries>,
    /// The body's argument for each of `inputs`.
    elements: Vec<Value>,
    /// For each input, whether the result is absent wherever that is.
    needed: Vec<bool>,
    /// Whether the result is present wherever any input is.
    keeps_all: bool,
    /// The widest of the inputs' coordinates.
    coordinate: Ty,
}

/// Where a line goes: from an entry of the result on, and never as far as another.
struct Room<'a> {
    result: &'a Entries,
    start: Value,
    end: Value,
}

impl Merge<'_> {
    /// Fills buffers of the greatest size that may be needed.
    fn in_one_pass(&self, b: Builder, form: &Form, element: Ty) -> Entries {
        let counts: Vec<_> = self.inputs.iter().map(|input| input.count(b)).collect();
        let bounds = counts.iter().zip(&self.needed).filter(|own| *own.1).map(|own| *own.0);
        let total = counts.iter().fold(b.index(0), |sum, &count| b.add(sum, count));
        let end = bounds.fold(total, |least, count| b.min(least, count));
        let result = Entries::allocate(b, form, &self.inputs[0].shape, element, end);
        let (zero, one) = (b.index(0), b.index(1));
        result.set_start(b, zero, zero);
        let append = |b: Builder, line: Value, filled: &[Value]| {
            let next = self.line(b, line, Some(Room { result: &result, start: filled[0], end }));
            result.set_start(b, b.add(line, one), next);
            vec![next]
        };
        let count = b.fold_loop([zero, result.lines(b), one], &[zero], append).result();
        require_width(b, count, form.position);
        result
    }

    /// Counts first, so that each line has its place and threads can share them.
    fn in_two_passes(&self, b: Builder, form: &Form, element: Ty) -> Entries {
        let lines = self.inputs[0].lines(b);
        let counts = buffer(b, b.context.index(), &[lines]);
        b.count_loop(lines, |b, line| b.store(self.line(b, line, None), counts, &[line]))
            .flag(PARALLEL);
        let result = Entries::counted(b, form, &self.inputs[0].shape, element, counts);
        let fill = |b: Builder, line: Value| {
            let (start, end) = (result.start(b, line), result.end(b, line));
            self.line(b, line, Some(Room { result: &result, start, end }));
        };
        b.count_loop(lines, fill).flag(PARALLEL);
        result
    }

    /// Returns where the line ends in the result, or its length if it is only counted.
    fn line(&self, b: Builder, line: Value, room: Option<Room>) -> Value {
        let ends: Vec<_> = self.inputs.iter().map(|input| input.end(b, line)).collect();
        // The next entry of each input, and last that of the result.
        let mut at: Vec<_> = self.inputs.iter().map(|input| input.start(b, line)).collect();
        at.push(room.as_ref().map_or(b.index(0), |room| room.start));
        let (all, last) = (vec![true; ends.len()], ends.len());
        // The first loop runs while all inputs remain, and so need not ask which do.
        let has_tail = last > 1 && self.needed != all;
        for required in [&all, &self.needed].into_iter().take(1 + usize::from(has_tail)) {
            let remains = |b: Builder, at: &[Value], input: usize| {
                b.compare(at[input], Predicate::Ult, ends[input])
            };
            let goes_on = |b: Builder, at: &[Value]| {
                let (musts, others): (Vec<_>, Vec<_>) =
                    (0..last).partition(|&input| required[input]);
                let any = others
                    .iter()
                    .fold(b.boolean(!musts.is_empty()), |any, &own| b.or(any, remains(b, at, own)));
                // An absent result is written too, and then written over.
                let has_room = room
                    .as_ref()
                    .filter(|_| !self.keeps_all)
                    .map(|room| b.compare(at[last], Predicate::Ult, room.end));
                musts
                    .iter()
                    .map(|&own| remains(b, at, own))
                    .chain(has_room)
                    .fold(any, |all, own| b.and(all, own))
            };
            at = b.while_loop(&at, goes_on, |b, at| {
                let is_left = |input: usize| {
                    if required[input] { b.boolean(true) } else { remains(b, at, input) }
                };
                let result = room.as_ref().map(|room| room.result);
                self.step(b, line, at, &Vec::from_iter((0..last).map(is_left)), result)
            });
        }
        at[last]
    }

    /// Takes the least coordinates that any input has next, and returns what follows `at`.
    fn step(
        &self,
        b: Builder,
        line: Value,
        at: &[Value],
        remains: &[Value],
        result: Option<&Entries>,
    ) -> Vec<Value> {
        let (first, last) = (&self.inputs[0], self.inputs.len());
        let key_type = b.context.integer(bits(self.coordinate) * first.columns.len() as u32);
        let key = |input: usize| {
            let packed =
                |b: Builder| self.pack(b, &self.inputs[input].coordinates(b, at[input]), key_type);
            guarded(b, remains[input], packed, b.cast("arith.extsi", b.boolean(true), key_type))
        };
        let keys: Vec<_> = (0..last).map(key).collect();
        let is_least = |input: usize| {
            keys.iter().fold(remains[input], |all, &other| {
                b.and(all, b.compare(keys[input], Predicate::Ule, other))
            })
        };
        let takes: Vec<_> = (0..last).map(is_least).collect();
        let least =
            keys[1..].iter().fold(keys[0], |least, &key| b.apply("arith.minui", &[least, key]));
        let coordinates = self.unpack(b, least);

        let each_element = |b: Builder, element: Value, _: &[Value]| {
            let indices = first.indices(b, line, &coordinates, element);
            let zero = |ty| b.zero(ty).expect("the elements are numbers");
            let value = |input: usize| {
                let entries = &self.inputs[input];
                guarded(
                    b,
                    remains[input],
                    |b| entries.value(b, at[input], element),
                    zero(entries.element()),
                )
            };
            let output = self.generic.outputs[0].element;
            let mut values: HashMap<_, _> =
                self.elements.iter().copied().zip((0..last).map(value)).collect();
            values.extend(self.dense.iter().map(|input| (input.element, input.read(b, &indices))));
            values.insert(output, zero(output.ty()));
            let flags = self.elements.iter().copied().zip(takes.iter().copied());
            let flags = flags.chain([(output, b.boolean(false))]).collect();
            let Flagged { value, is_present } =
                body::evaluate(b, self.generic, values, flags, &indices);
            if let Some(result) = result {
                b.store(value, result.values, &[result.slot(b, at[last], element)]);
            }
            vec![is_present]
        };
        let block = [b.index(0), first.block_size(b), b.index(1)];
        let is_present = b.fold_loop(block, &[b.boolean(false)], each_element).result();
        let is_kept = if self.keeps_all { b.boolean(true) } else { is_present };
        if let Some(result) = result {
            // One that is not kept need not fit.
            let may_not_fit = bits(result.form.coordinate) < bits(self.coordinate);
            let kept = |&own: &Value| {
                if may_not_fit { b.select(is_kept, own, b.integer(0, own.ty())) } else { own }
            };
            result.set_coordinates(b, at[last], &Vec::from_iter(coordinates.iter().map(kept)));
        }
        at.iter()
            .zip(takes.into_iter().chain([is_kept]))
            .map(|(&at, moves)| b.add(at, widened(b, moves)))
            .collect()
    }

    /// One number that is ordered as an entry's coordinates are.
    fn pack(&self, b: Builder, coordinates: &[Value], ty: Ty) -> Value {
        let append = |key, next| {
            b.or(b.apply("arith.shli", &[key, b.integer(bits(self.coordinate).into(), ty)]), next)
        };
        coordinates
            .iter()
            .map(|&own| resized(b, own, ty))
            .reduce(append)
            .expect("a level is listed")
    }

    fn unpack(&self, b: Builder, key: Value) -> Vec<Value> {
        let width = bits(self.coordinate);
        let part = |level: u32| {
            let shifted =
                b.apply("arith.shrui", &[key, b.integer((level * width).into(), key.ty())]);
            resized(b, shifted, self.coordinate)
        };
        (0..bits(key.ty()) / width).rev().map(part).collect()
    }
}

/// What `read` gives, which runs only if `holds`.
fn guarded(
    b: Builder,
    holds: Value,
    read: impl FnOnce(Builder) -> Value,
    otherwise: Value,
) -> Value {
    if holds.integer() == Some(-1) {
        return read(b);
    }
    b.choose(holds, &[otherwise.ty()], |b| vec![read(b)], |_| vec![otherwise]).result()
}
