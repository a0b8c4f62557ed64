//! Chains of operations as networks have them, which the compiler treats as wholes.

use super::Builder;
use super::contractions::Form;
use super::generic::{generic_text, scalar_types, yield_text};
use crate::oracle::{Access, Binary, Nest};
use crate::program::{Element, Type, Var};

/// These have their channels first, so that a layout is chosen for them.
const LAYERS: [Form; 5] = [
    ("conv_2d_nchw_fchw", ["b k hp wq", "n k p q", "b n h w"]),
    ("conv_2d_nchw_fchw", ["b k hp wq", "n k p q", "b n h w"]),
    ("generic", ["b k hp wq", "n k p q", "b n h w"]),
    ("depthwise_conv_2d_nchw_chw", ["b k hp wq", "k p q", "b k h w"]),
    ("pooling_nchw_max", ["b k hp wq", "p q", "b k h w"]),
];

impl Builder<'_> {
    /// A few layers of a convolutional network, with padding and scales between them.
    pub fn network(&mut self) -> Option<()> {
        (!self.place.is_parallel && self.place.depth < 2).then_some(())?;
        let element = self.rng.one_of(&[Element::F32, Element::F64, Element::Int(32)]);
        let (large, like) = (self.recipe.sizes[3].min(24), Type::tensor(element, &[]));
        let batch = self.rng.between(1, 2);
        let mut image = self.tensor_like(element, &[batch, 4, large / 3, large / 3 + 1]);
        for _ in 0..self.rng.between(2, 3) {
            if self.rng.percent(60) {
                image = self.padded(image);
            }
            let &[batch, channels, height, width] = image.ty.shape() else { return None };
            let (stride, window) = (self.rng.one_of(&[1, 1, 2]), self.rng.between(1, 4));
            let (window, form) = (window.min(height).min(width), self.rng.one_of(&LAYERS));
            let size = |builder: &mut Self, letter| match letter {
                'b' => batch,
                'k' => channels,
                'p' | 'q' => window,
                'h' => (height - window) / stride + 1,
                'w' => (width - window) / stride + 1,
                _ => builder.rng.one_of(&[5, 8, large]),
            };
            image = self.instantiate(form, like, Some((image, stride as i64)), size)[0];
            for _ in 0..self.rng.below(3) {
                self.used.insert(image.id);
                image =
                    if self.rng.percent(70) { self.by_channel(image) } else { self.updated(image) };
            }
            self.used.insert(image.id);
        }
        self.used.remove(&image.id);
        self.offer(image);
        Some(())
    }

    /// Passes over the same rows several times, as a normalisation does. Some fill several blocks.
    pub fn normalization(&mut self) -> Option<()> {
        (!self.place.is_parallel && self.place.depth == 0).then_some(())?;
        let element = self.rng.one_of(&[Element::F32, Element::F64, Element::Int(64)]);
        let large = self.recipe.sizes[3].min(24);
        let shape = if self.rng.percent(30) { [3 * large, 700] } else { [large, self.size()] };
        // With a static size, the machine's caches would decide whether there are blocks.
        let mut rows = self.fresh(Type::tensor(element, &shape).with_dynamic(|axis| axis == 0));
        for _ in 0..self.rng.between(1, 2) {
            let totals = self.row_totals(rows);
            rows = self.combined(rows, Access::new(totals, &[0]));
        }
        let result = if shape[1] > large { self.row_totals(rows) } else { rows };
        self.offer(result);
        Some(())
    }

    fn row_totals(&mut self, rows: Var) -> Var {
        let ty = self.tensor_type(rows.ty.element, &rows.ty.shape()[..1]);
        let nest = Nest {
            bounds: rows.ty.shape().to_vec(),
            inputs: vec![Access::identity(rows)],
            outputs: vec![Access::new(self.zeros(ty), &[0])],
            combine: Some(self.rng.one_of(&[Binary::Add, Binary::Max])),
        };
        self.with_body(nest, |_, arguments| arguments[0])
    }

    fn by_channel(&mut self, image: Var) -> Var {
        let constant =
            self.random_constant(Type::tensor(image.ty.element, &image.ty.shape()[1..2]));
        self.combined(image, Access::new(constant, &[1]))
    }

    fn combined(&mut self, whole: Var, broadcast: Access) -> Var {
        let nest = Nest {
            bounds: whole.ty.shape().to_vec(),
            inputs: vec![Access::identity(whole), broadcast],
            outputs: vec![Access::identity(self.empty(whole.ty))],
            combine: None,
        };
        let binary = self.rng.one_of(&[Binary::Mul, Binary::Sub, Binary::Add, Binary::Max]);
        self.with_body(nest, |builder, arguments| {
            builder.binary(binary, arguments[0], arguments[1])
        })
    }

    fn with_body(&mut self, nest: Nest, value: impl Fn(&mut Self, &[Var]) -> Var) -> Var {
        let body = self.block(self.inner_parallel(), &scalar_types(&nest), |builder, arguments| {
            vec![value(builder, arguments)]
        });
        let text =
            generic_text(&nest, &body.arguments, &format!("{body}{}", yield_text(&nest, &body)));
        self.structured(nest, body, Vec::new(), text)[0]
    }
}
