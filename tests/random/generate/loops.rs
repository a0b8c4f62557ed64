//! Loops that carry values, and loops over tiles.

use super::Builder;
use super::branches::successor;
use super::slices::{Amount, Slice, is_sliceable};
use crate::oracle::{Binary, Machine, Number, Outcome, Value};
use crate::program::{Block, Type, Var, arrow, declarations, list, names, types_of};

/// `%argument = %initial, ...`
fn bindings(arguments: &[Var], initial: &[Var]) -> String {
    list(arguments.iter().zip(initial).map(|(argument, value)| format!("{argument} = {value}")))
}

/// The end of a loop's header, and its body, whose first argument is the counter.
fn iteration_text(body: &Block, initial: &[Var], terminator: &str) -> String {
    let (bindings, results) = (bindings(&body.arguments[1..], initial), arrow(&types_of(initial)));
    let carried =
        if initial.is_empty() { String::new() } else { format!("iter_args({bindings}) {results}") };
    format!("{carried} {}", body.region(terminator))
}

fn with_counter(types: &[Type]) -> Vec<Type> {
    [&[Type::INDEX], types].concat()
}

fn run_counted(
    machine: &mut Machine,
    body: &Block,
    initial: &[Var],
    counters: impl Iterator<Item = usize>,
) -> Outcome<Vec<Value>> {
    let mut values = machine.all(initial);
    for counter in counters {
        values.insert(0, Number::index(counter).into());
        values = machine.run(body, values)?;
    }
    Ok(values)
}

impl Builder<'_> {
    fn iterations(&mut self) -> usize {
        self.rng.weighted(&[(1, 0), (1, 1), (4, 2), (4, 3)])
    }

    /// `scf.for`, `affine.for`, or the same loop as branches.
    pub fn counted_loop(&mut self) -> Option<()> {
        let (has_labels, is_affine) = (self.wants_labels(), self.rng.percent(20));
        let initial = self.carried(!has_labels && !is_affine);
        let (types, start, step) =
            (types_of(&initial), self.rng.below(2), self.rng.one_of(&[1, 1, 2]));
        let end = start + step * self.iterations();
        let (from, to, by) = (self.index(start), self.known_index(end), self.index(step));
        let body = self.block(self.inner(), &with_counter(&types), |builder, arguments| {
            builder.offer_all(arguments);
            builder.successors(&arguments[1..])
        });
        let (counter, [head, work, exit]) =
            (body.arguments[0], self.labels(["head", "body", "exit"]));
        let text = if has_labels {
            let (goes_on, next) = (self.var(Type::INDEX), self.var(Type::INDEX));
            format!(
                "cf.br {}\n{head}({}):\n{goes_on} = arith.cmpi ult, {counter}, {to} : index\n\
                 cf.cond_br {goes_on}, {work}, {}\n{work}:\n{body}\
                 {next} = arith.addi {counter}, {by} : index\ncf.br {}",
                successor(&head, &[&[from], &initial[..]].concat()),
                declarations(&body.arguments),
                successor(&exit, &body.arguments[1..]),
                successor(&head, &[&[next], &body.yields[..]].concat()),
            )
        } else if is_affine {
            format!(
                "affine.for {counter} = {start} to {end} step {step} {}",
                iteration_text(&body, &initial, "affine.yield")
            )
        } else {
            format!(
                "scf.for {counter} = {from} to {to} step {by} {}",
                iteration_text(&body, &initial, "scf.yield")
            )
        };
        let meaning =
            move |m: &mut Machine| run_counted(m, &body, &initial, (start..end).step_by(step));
        let results = match has_labels {
            true => self.with_labels(&types, (text, exit), meaning),
            false => self.ops(&types, text, meaning),
        };
        self.offer_all(&results);
        Some(())
    }

    /// Both regions do work, and the first may hand its values on in another order.
    pub fn while_loop(&mut self) -> Option<()> {
        let (mut initial, iterations) = (self.carried(false), self.iterations());
        let (end, one, zero) = (self.known_index(iterations), self.index(1), self.index(0));
        let shift = if self.rng.percent(30) { initial.len().min(1) } else { 0 };
        initial.insert(0, zero);
        let before = self.block(self.inner(), &types_of(&initial), |builder, arguments| {
            builder.offer_all(arguments);
            let mut values = match builder.rng.percent(40) {
                true => builder.successors(&arguments[1..]),
                false => arguments[1..].to_vec(),
            };
            values.rotate_left(shift);
            [vec![builder.less(arguments[0], end), arguments[0]], values].concat()
        });
        let (goes_on, forwarded) = (before.yields[0], before.yields[1..].to_vec());
        let types = types_of(&forwarded);
        let after = self.block(self.inner(), &types, |builder, arguments| {
            builder.offer_all(arguments);
            let mut values = builder.successors(&arguments[1..]);
            values.rotate_right(shift);
            [vec![builder.binary(Binary::Add, arguments[0], one)], values].concat()
        });
        let text = format!(
            "scf.while ({}) : ({}) {} {{\n{before}scf.condition({goes_on}) {} : {}\n}} do {}",
            bindings(&before.arguments, &initial),
            list(types_of(&initial)),
            arrow(&types),
            names(&forwarded),
            list(&types),
            after.labelled_region("scf.yield"),
        );
        let results = self.ops(&types, text, move |machine| {
            let mut values = machine.all(&initial);
            loop {
                values = machine.run(&before, values)?;
                if values.remove(0).number().re == 0 {
                    return Ok(values);
                }
                values = machine.run(&after, values)?;
            }
        });
        self.offer_all(&results[1..]);
        Some(())
    }

    /// A tensor, one of its axes, and a size of tile that divides that axis.
    fn tiling(&mut self) -> Option<(Var, usize, usize)> {
        let whole = self.tensor_where(is_sliceable)?;
        let axis = self.rng.below(whole.ty.rank());
        let size = whole.ty.shape()[axis];
        let tiles = Vec::from_iter((1..=size).filter(|tile| size % tile == 0 && size / tile <= 8));
        let tile = self.rng.one_of(&tiles[..(tiles.len() - 1).max(1)]);
        Some((whole, axis, tile))
    }

    fn tile_at(&mut self, whole: Type, axis: usize, tile: usize, offset: Var) -> Slice {
        let mut slice = self.corner(whole, whole.resized(axis, tile).shape(), true);
        slice.offsets[axis] = Amount::Dynamic(offset);
        slice
    }

    /// Offers the same tile of another tensor, or of the one that the loop started from.
    fn offer_input_tile(&mut self, whole: Type, slice: &Slice) {
        let count = self.rng.percent(60).into();
        self.some(count, |builder| {
            let source = builder.value_like(whole);
            let tile = builder.slice_from(source, slice);
            builder.offer(tile);
        });
    }

    pub fn tiled_loop(&mut self) -> Option<()> {
        let (whole, axis, tile) = self.tiling()?;
        let (ty, end) = (whole.ty, whole.ty.shape()[axis]);
        let (from, to, by) = (self.index(0), self.known_index(end), self.index(tile));
        let body = self.block(self.inner(), &with_counter(&[ty]), |builder, arguments| {
            builder.offer_all(arguments);
            let slice = builder.tile_at(ty, axis, tile, arguments[0]);
            builder.offer_input_tile(ty, &slice);
            let changed = builder.changed_slice(arguments[1], &slice);
            vec![builder.slice_into(changed, arguments[1], &slice)]
        });
        let iteration = iteration_text(&body, &[whole], "scf.yield");
        let text = format!("scf.for {} = {from} to {to} step {by} {iteration}", body.arguments[0]);
        let results =
            self.ops(&[ty], text, move |m| run_counted(m, &body, &[whole], (0..end).step_by(tile)));
        self.offer_all(&results);
        Some(())
    }

    /// An iteration touches only its own tile of the shared tensor, but may read all of the original.
    pub fn forall(&mut self) -> Option<()> {
        let (whole, axis, tile) = self.tiling()?;
        let (ty, end, mut written) = (whole.ty, whole.ty.shape()[axis], None);
        let body = self.block(self.inner_parallel(), &with_counter(&[ty]), |builder, arguments| {
            builder.offer(arguments[0]);
            let slice = written.insert(builder.tile_at(ty, axis, tile, arguments[0]));
            builder.offer_input_tile(ty, slice);
            let changed = match builder.rng.percent(75) {
                true => builder.changed_slice(arguments[1], slice),
                false => builder.value_of(slice.ty),
            };
            // Yielding the sizes keeps their statements, which only the terminator may use.
            let sizes = slice.sizes.iter().filter_map(|size| match size {
                Amount::Dynamic(var) => Some(*var),
                Amount::Static(_) => None,
            });
            [changed].into_iter().chain(sizes).collect()
        });
        let (slice, counter, shared, part) =
            (written?, body.arguments[0], body.arguments[1], body.yields[0]);
        let text = format!(
            "scf.forall ({counter}) = (0) to ({end}) step ({tile}) shared_outs({shared} = {whole}) -> ({ty}) {{\n\
             {body}scf.forall.in_parallel {{\n\
             tensor.parallel_insert_slice {part} into {shared}{slice} : {} into {ty}\n}}\n}}",
            part.ty
        );
        let result = self.op(ty, text, move |machine| {
            let mut array = machine.array(whole);
            for offset in (0..end).step_by(tile) {
                let part =
                    machine.run(&body, vec![Number::index(offset).into(), machine.get(whole)])?;
                slice.put(machine, &part[0].contents(), &mut array);
            }
            Ok(array)
        });
        self.offer(result);
        Some(())
    }

    /// The carried tensor gets longer in each iteration, so its buffer cannot be reused.
    pub fn growing_loop(&mut self) -> Option<()> {
        (!self.theme.has_sparse).then_some(())?;
        let first = self.tensor_where(|ty| ty.rank() > 0 && (1..=100).contains(&ty.count()))?;
        let ty = first.ty.with_dynamic(|axis| axis == 0 || first.ty.is_dynamic(axis));
        let (first, more, iterations) =
            (self.coerce(first, ty), self.value_of(first.ty), self.iterations());
        let (from, to, by) = (self.index(0), self.known_index(iterations), self.index(1));
        let [counter, old, new] = [Type::INDEX, ty, ty].map(|ty| self.var(ty));
        let text = format!(
            "scf.for {counter} = {from} to {to} step {by} iter_args({old} = {first}) -> ({ty}) {{\n\
             {new} = tensor.concat dim(0) {more}, {old} : ({}, {ty}) -> {ty}\n\
             scf.yield {new} : {ty}\n}}",
            more.ty
        );
        let result =
            self.op(ty.resized(0, ty.shape()[0] * (iterations + 1)), text, move |machine| {
                let mut parts = vec![machine.array(more); iterations];
                parts.push(machine.array(first));
                let views = Vec::from_iter(parts.iter().map(|array| array.view()));
                Ok(ndarray::concatenate(ndarray::Axis(0), &views).unwrap())
            });
        self.offer(result);
        Some(())
    }
}
