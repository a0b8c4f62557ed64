//! The operations on images: convolutions, pools, resizing and Fourier transforms.

use mlir_memref_ir::{Operator, Predicate, Value};

use super::Rules;
use crate::checks::Size;

impl Rules<'_> {
    pub(super) fn convolution(&mut self) -> Vec<Value> {
        let (input, weight) = (self.sizes(0), self.sizes(1));
        let last = input.len() - 1;
        self.agree((0, last), (1, last));
        self.bias(weight[0]);
        self.image(&input, &weight[1..last], weight[0])
    }

    pub(super) fn depthwise(&mut self) -> Vec<Value> {
        let (input, weight) = (self.sizes(0), self.sizes(1));
        self.agree((0, 3), (1, 2));
        let channels = self.checker.product(self.op, &weight[2..]);
        self.bias(channels);
        self.image(&input, &weight[..2], channels)
    }

    pub(super) fn pool(&mut self) -> Vec<Value> {
        let input = self.sizes(0);
        let kernel: Vec<_> =
            self.op.integers("kernel").iter().map(|&size| self.b.index(size)).collect();
        self.image(&input, &kernel, input[3])
    }

    fn bias(&mut self, channels: Value) {
        let (b, length) = (self.b, self.sizes(2)[0]);
        let holds = b.or(
            b.compare(length, Predicate::Eq, channels),
            b.compare(length, Predicate::Eq, b.index(1)),
        );
        let message = "the bias has size {a}, but there are {b} output channels";
        self.checker.require(self.op, holds, message, &[length, channels]);
    }

    fn image(&mut self, input: &[Value], kernel: &[Value], channels: Value) -> Vec<Value> {
        let mut sizes = vec![input[0]];
        for (number, &kernel) in kernel.iter().enumerate() {
            let (size, kernel) = (self.length(input[number + 1]), self.length(kernel));
            sizes.push(match self.op.name() {
                "tosa.transpose_conv2d" => self.spread(number, size, kernel),
                _ => self.window_count(number, size, kernel),
            });
        }
        sizes.push(channels);
        sizes
    }

    /// How many windows fit along the spatial axis with this number.
    fn window_count(&mut self, number: usize, size: Size, kernel: Size) -> Value {
        let (axis, pad, stride) = (number + 1, self.op.integers("pad"), self.op.integers("stride"));
        let dilation = self.op.integers("dilation").get(number).copied().unwrap_or(1);
        let padded = self.exact(size + pad[2 * number] + pad[2 * number + 1]);
        let window = self.exact((kernel - 1) * dilation + 1);
        let message =
            format!("axis {axis} has size {{b}} with its padding, but the window has size {{a}}");
        self.compare(window, Predicate::Sle, padded, &message);
        let message = format!(
            "along axis {axis}, the {{a}} elements after the first window are not a multiple of the stride {{b}}"
        );
        let rest = self.length(padded) - Size::new(self.b, window);
        // TOSA allows no remainder, but every framework drops it, and so does MLIR. Only an average
        // would come out wrong, by counting padding that the last window does not reach.
        let steps = match self.op.is("tosa.avg_pool2d") {
            true => self.quotient(rest, self.b.index(stride[number]), &message),
            false => {
                self.exact(rest.apply(Operator::FloorDiv, Size::constant(self.b, stride[number])))
            }
        };
        self.exact(self.length(steps) + 1)
    }

    /// The size to which a transposed convolution spreads a spatial axis.
    fn spread(&mut self, number: usize, size: Size, kernel: Size) -> Value {
        let (pad, stride) = (self.op.integers("out_pad"), self.op.integers("stride"));
        let spread = self
            .exact((size - 1) * stride[number] + pad[2 * number] + pad[2 * number + 1] + kernel);
        self.checker.not_negative(self.op, &[spread]);
        spread
    }

    pub(super) fn resize(&mut self) -> Option<Vec<Value>> {
        let (scale, offset, border) = (self.shape(1)?, self.shape(2)?, self.shape(3)?);
        let (b, mut sizes, stated) = (self.b, self.sizes(0), self.op.result().ty().shape());
        for (number, axis) in [1, 2].into_iter().enumerate() {
            // MLIR lets a type with a single row or column be stretched to any size.
            let is_stretched = self.op.operand(0).ty().shape()[axis] == Some(1);
            if let Some(&Some(size)) = stated.get(axis).filter(|_| is_stretched) {
                sizes[axis] = b.index(size);
                continue;
            }
            let span = (self.length(sizes[axis]) - 1) * scale[2 * number] - offset[number]
                + border[number];
            let message =
                format!("along axis {axis}, the scaled span {{a}} is not a multiple of {{b}}");
            let steps = self.quotient(span, b.index(scale[2 * number + 1]), &message);
            sizes[axis] = self.exact(Size::new(b, steps) + 1);
            self.checker.not_negative(self.op, &sizes[axis..=axis]);
        }
        Some(sizes)
    }

    pub(super) fn fft(&mut self) -> Vec<Value> {
        let (b, mut sizes) = (self.b, self.sizes(0));
        if self.op.is("tosa.fft2d") {
            (0..3).for_each(|axis| self.agree((1, axis), (0, axis)));
        } else {
            let half = self.length(sizes[2]).apply(Operator::FloorDiv, Size::constant(b, 2));
            sizes[2] = self.exact(half + 1);
        }
        sizes
    }
}
