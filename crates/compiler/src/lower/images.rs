//! Lowers the TOSA operations that upstream takes only on images of a static size.

use mlir_memref_ir::{Attr, Builder, Op, Operator, Predicate, Ty, Value};

use super::constructors::by_index;

pub(crate) fn lower_dynamic(module: Op) {
    for op in module.find(&["tosa.avg_pool2d", "tosa.resize", "tosa.transpose_conv2d", "tosa.tile"])
    {
        let (b, types) = (Builder::before(op), [op.operand(0).ty(), op.result().ty()]);
        // It can pool and resize a batch of any size.
        let skipped = usize::from(op.is("tosa.avg_pool2d") || op.is("tosa.resize"));
        let is_static = types.iter().all(|ty| ty.shape().iter().skip(skipped).all(Option::is_some));
        if types.iter().any(|ty| ty.is_unranked() || ty.is_sparse())
            || (is_static && !resizes_integers_from_outside(op))
        {
            continue;
        }
        let result = match op.name() {
            "tosa.avg_pool2d" => average(b, op),
            "tosa.resize" => resize(b, op),
            "tosa.tile" => tile(b, op),
            _ => transposed_convolution(b, op),
        };
        result.into_iter().for_each(|result| op.replace_with(&[result]));
    }
}

/// Upstream then rounds positions toward zero, and extrapolates where it should repeat the edge.
fn resizes_integers_from_outside(op: Op) -> bool {
    op.is("tosa.resize")
        && op.result().ty().element().is_signless()
        && constant_shape(op, 2).is_some_and(|offsets| offsets.iter().any(|&offset| offset < 0))
}

fn constant_shape(op: Op, operand: usize) -> Option<Vec<i64>> {
    op.operand(operand).defined_by("tosa.const_shape")?.attr("values")?.indices()
}

fn zero_point(b: Builder, op: Op, operand: usize) -> Value {
    b.load(op.operand(operand), &[b.index(0)])
}

/// The same number in a type of its own kind.
fn convert(b: Builder, value: Value, ty: Ty) -> Value {
    b.resize(value, ty, false)
}

fn to_float(b: Builder, index: Value, ty: Ty) -> Value {
    b.cast("arith.sitofp", convert(b, index, b.context.integer(64)), ty)
}

fn tile(b: Builder, op: Op) -> Option<Value> {
    let (source, multiples) = (op.operand(0), constant_shape(op, 1)?);
    multiples.iter().all(|&times| times >= 0).then_some(())?;
    let inner = b.dims(source);
    let sizes: Vec<_> =
        inner.iter().zip(multiples).map(|(&size, times)| b.mul(size, b.index(times))).collect();
    Some(by_index(b, b.empty_tensor(op.result().ty(), &sizes), |b, at| {
        let place = at.iter().zip(&inner).map(|(&index, &size)| b.rem(index, size));
        b.load(source, &place.collect::<Vec<_>>())
    }))
}

fn average(b: Builder, op: Op) -> Option<Value> {
    let [kernel, stride, pad] = ["kernel", "stride", "pad"].map(|name| op.integers(name));
    let (image, ty) = (op.operand(0), op.result().ty());
    let (wide, inner) = (op.attr("acc_type").and_then(Attr::as_ty)?, b.dims(image));
    let (input_zero, output_zero) = (zero_point(b, op, 1), zero_point(b, op, 2));
    let mut sizes = inner.clone();
    for side in 0..2 {
        let spare = b.index(pad[2 * side] + pad[2 * side + 1] - kernel[side]);
        let steps = b.div(b.add(inner[side + 1], spare), b.index(stride[side]));
        sizes[side + 1] = b.add(steps, b.index(1));
    }

    let zero = b.zero(wide)?;
    let zeros = b.elementwise(&[], b.empty_tensor(ty.tensor_with(wide), &sizes), |_, _| zero);
    let window = b.empty_tensor(wide.tensor_of(&[Some(kernel[0]), Some(kernel[1])]), &[]);
    let read = format!("n, y * {} + i, x * {} + j, c", stride[0], stride[1]);
    let map =
        |results| b.context.attr(&format!("affine_map<(n, y, x, c, i, j) -> ({results})>")).map();
    let inputs = [(padded(b, image, &pad, input_zero), map(&read[..])), (window, map("i, j"))];
    let sums = b.mapped(&inputs, (zeros.result(), map("n, y, x, c")), |b, elements| {
        let [value, zero] = [elements[0], input_zero].map(|value| convert(b, value, wide));
        b.arithmetic("add", elements[2], b.arithmetic("sub", value, zero))
    });

    let means = b.elementwise(&sums.results(), b.empty_tensor(ty, &sizes), |b, elements| {
        // The padding does not count.
        let count = b.product((0..2).map(|side| {
            let first = b.mul(b.loop_index(side + 1), b.index(stride[side]));
            let first = b.sub(first, b.index(pad[2 * side]));
            let end = b.min(b.add(first, b.index(kernel[side])), inner[side + 1]);
            b.max(b.sub(end, b.max(first, b.index(0))), b.index(1))
        }));
        let mean = match wide.is_signless() {
            true => integer_mean(b, elements[0], count, output_zero),
            false => b.apply("arith.divf", &[elements[0], to_float(b, count, wide)]),
        };
        convert(b, mean, ty.element())
    });
    Some(means.result())
}

fn padded(b: Builder, image: Value, pad: &[i64], fill: Value) -> Value {
    if pad.iter().all(|&amount| amount == 0) {
        return image;
    }
    let (low, high) = ([0, pad[0], pad[2], 0], [0, pad[1], pad[3], 0]);
    let mut shape = image.ty().shape();
    (0..4).for_each(|axis| shape[axis] = shape[axis].map(|size| size + low[axis] + high[axis]));
    let op = b
        .grouped_op("tensor.pad", &[&[image], &[], &[]])
        .attr("static_low", b.context.i64s(&low))
        .attr("static_high", b.context.i64s(&high))
        .results(&[fill.ty().tensor_of(&shape)])
        .regions(1)
        .build();
    b.add_block(op, 0, &[b.context.index(); 4]).0.op("tensor.yield", &[fill]).build();
    op.result()
}

/// TOSA divides by multiplying with a rounded reciprocal, and clips to the type of `zero`.
fn integer_mean(b: Builder, sum: Value, count: Value, zero: Value) -> Value {
    let word = b.context.integer(64);
    let number = |value| b.integer(value, word);
    let count = convert(b, count, word);
    let width = b.sub(number(64), b.apply("math.ctlz", &[b.sub(count, number(1))]));
    let reciprocal = b.div(b.apply("arith.shli", &[number((1 << 30) + 1), width]), count);
    let half = b.apply("arith.shli", &[number(1 << 29), width]);
    let scaled = b.add(b.mul(convert(b, sum, word), reciprocal), half);
    let mean = b.apply("arith.shrsi", &[scaled, b.add(width, number(30))]);
    let most = i64::MAX >> (64 - zero.ty().integer_bits().unwrap_or(64).min(64));
    b.min(b.max(b.add(mean, convert(b, zero, word)), number(-most - 1)), number(most))
}

fn resize(b: Builder, op: Op) -> Option<Value> {
    let (scale, offset) = (constant_shape(op, 1)?, constant_shape(op, 2)?);
    let (border, image, ty) = (constant_shape(op, 3)?, op.operand(0), op.result().ty());
    scale.iter().all(|&factor| factor > 0).then_some(())?;
    let is_bilinear = op.attr("mode")? == b.context.attr("#tosa.resize_mode<BILINEAR>");
    let (mut sizes, element) = (b.dims(image), ty.element());
    let last = [1, 2].map(|axis| b.sub(sizes[axis], b.index(1)));
    for side in 0..2 {
        let span = b.mul(last[side], b.index(scale[2 * side]));
        let span = b.add(span, b.index(border[side] - offset[side]));
        let steps = b.affine(Operator::FloorDiv, span, b.index(scale[2 * side + 1]));
        sizes[side + 1] = b.add(steps, b.index(1));
    }
    Some(by_index(b, b.empty_tensor(ty, &sizes), |b, at| {
        // The two neighbours along each axis, and how many of `unit` parts it lies past the first.
        let [rows, columns] = [0, 1].map(|side| {
            let unit = b.index(scale[2 * side]);
            let place = b.mul(at[side + 1], b.index(scale[2 * side + 1]));
            let place = b.add(place, b.index(offset[side]));
            let before = b.affine(Operator::FloorDiv, place, unit);
            let clamp = |index| b.min(b.max(index, b.index(0)), last[side]);
            let neighbours = [before, b.add(before, b.index(1))].map(clamp);
            (neighbours, b.sub(place, b.mul(before, unit)), unit)
        });
        let read = |row, column| convert(b, b.load(image, &[at[0], row, column, at[3]]), element);
        if !is_bilinear {
            let [row, column] = [rows, columns].map(|([before, after], past, unit)| {
                b.select(b.compare(b.add(past, past), Predicate::Slt, unit), before, after)
            });
            return read(row, column);
        }
        let blend = |values: [Value; 2], past, unit| {
            let (past, unit) = if element.is_signless() {
                (convert(b, past, element), convert(b, unit, element))
            } else {
                let parts = [past, unit].map(|index| to_float(b, index, element));
                (b.apply("arith.divf", &parts), b.float(1.0, element))
            };
            let first = b.arithmetic("mul", values[0], b.arithmetic("sub", unit, past));
            b.arithmetic("add", first, b.arithmetic("mul", values[1], past))
        };
        let along_row =
            |row| blend(columns.0.map(|column| read(row, column)), columns.1, columns.2);
        blend(rows.0.map(along_row), rows.1, rows.2)
    }))
}

/// Spreads the image out with zeros, and convolves that with the weights in reverse.
fn transposed_convolution(b: Builder, op: Op) -> Option<Value> {
    let (mut operands, stride, pad) =
        (op.operands(), op.integers("stride"), op.integers("out_pad"));
    let (image, kernel) = (operands[0], operands[1].ty().shape());
    let kernel = [(*kernel.get(1)?)?, (*kernel.get(2)?)?];
    let (inner, fill, mut shape) = (b.dims(image), zero_point(b, op, 3), image.ty().shape());
    let mut sizes = inner.clone();
    for side in 0..2 {
        let span = b.mul(b.sub(inner[side + 1], b.index(1)), b.index(stride[side]));
        let margins = 2 * kernel[side] - 1 + pad[2 * side] + pad[2 * side + 1];
        (sizes[side + 1], shape[side + 1]) = (b.add(span, b.index(margins)), None);
        let axis = b.context.integer(32).integer_attr(side as i64 + 1);
        operands[1] =
            b.op("tosa.reverse", &operands[1..2]).attr("axis", axis).value(operands[1].ty());
    }
    operands[0] = by_index(b, b.empty_tensor(fill.ty().tensor_of(&shape), &sizes), |b, at| {
        let (mut place, mut is_pixel) = (at.to_vec(), b.boolean(true));
        for side in 0..2 {
            let past = b.sub(at[side + 1], b.index(kernel[side] - 1 + pad[2 * side]));
            let step = b.index(stride[side]);
            place[side + 1] = b.div(past, step);
            let is_inside = b.compare(place[side + 1], Predicate::Ult, inner[side + 1]);
            let is_whole = b.compare(b.rem(past, step), Predicate::Eq, b.index(0));
            is_pixel = b.and(is_pixel, b.and(is_inside, is_whole));
        }
        let read = |b: Builder| vec![b.load(image, &place)];
        b.choose(is_pixel, &[fill.ty()], read, |_| vec![fill]).result()
    });
    let convolution = b
        .op("tosa.conv2d", &operands)
        .attr("pad", b.context.i64s(&[0; 4]))
        .attr("stride", b.context.i64s(&[1; 2]))
        .attr("dilation", b.context.i64s(&[1; 2]))
        .attr("acc_type", op.attr("acc_type")?);
    Some(convolution.value(op.result().ty()))
}
