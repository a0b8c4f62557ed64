//! Products, convolutions and pooling.

use std::ops::Range;

use super::Builder;
use super::generic::{generic_text, operands_text, result_types, scalar_types, yield_text};
use crate::oracle::{Access, Axis, Binary, Nest, Number};
use crate::program::{Element, Type, Var, arrow, list};

/// A name, and the axes of both inputs and of the output. Each letter is a loop, and two letters
/// together are a position and a window.
pub type Form = (&'static str, [&'static str; 3]);

const PRODUCTS: [Form; 12] = [
    ("matmul", ["m k", "k n", "m n"]),
    ("matmul", ["m k", "k n", "m n"]),
    ("batch_matmul", ["b m k", "b k n", "b m n"]),
    ("batch_reduce_matmul", ["b m k", "b k n", "m n"]),
    ("contract", ["k m", "n k", "m n"]),
    ("contract", ["m b k", "k n", "n b m"]),
    ("generic", ["m k", "n k", "n m"]),
    ("generic", ["m b k", "k b n", "m n"]),
    ("matvec", ["m k", "k", "m"]),
    ("vecmat", ["k", "k n", "n"]),
    ("batch_matvec", ["b m k", "b k", "b m"]),
    ("dot", ["k", "k", ""]),
];
const GENERIC_PRODUCTS: Range<usize> = 6..8;

const WINDOWS: [Form; 10] = [
    ("generic", ["b k hp wq", "n k p q", "b n h w"]),
    ("conv_1d_nwc_wcf", ["b mp k", "p k n", "b m n"]),
    ("conv_2d_nhwc_hwcf", ["b hp wq k", "p q k n", "b h w n"]),
    ("conv_2d_nchw_fchw", ["b k hp wq", "n k p q", "b n h w"]),
    ("conv_2d_nhwc_fhwc", ["b hp wq k", "n p q k", "b h w n"]),
    ("depthwise_conv_2d_nhwc_hwc", ["b hp wq n", "p q n", "b h w n"]),
    ("pooling_nhwc_sum", ["b hp wq n", "p q", "b h w n"]),
    ("pooling_nhwc_max", ["b hp wq n", "p q", "b h w n"]),
    ("pooling_nchw_max", ["b n hp wq", "p q", "b n h w"]),
    ("pooling_nwc_min", ["b mp n", "p", "b m n"]),
];
const DENSE_CONVOLUTIONS: usize = 5;

/// What a product of this type may take as inputs.
fn narrower(element: Element) -> &'static [Element] {
    match element {
        Element::Int(16) => &[Element::Int(8), Element::Int(4)],
        Element::Int(32) => &[Element::Int(8), Element::Int(8), Element::Int(16), Element::Int(24)],
        Element::Int(64) => &[Element::Int(8), Element::Int(32), Element::Int(48)],
        Element::F32 => &[Element::F16, Element::Bf16, Element::Int(8)],
        Element::F64 => &[Element::F32, Element::Int(16)],
        _ => &[],
    }
}

impl Builder<'_> {
    /// Emits an operation that sums the products of its inputs, or pools the first.
    pub fn contraction(&mut self, name: &str, attributes: &str, nest: Nest) -> Vec<Var> {
        let (types, is_pooling) = (scalar_types(&nest), name.starts_with("pooling"));
        let [left, right, total] = [0, 1, 2].map(|operand| types[operand].element);
        let (operands, results) = (operands_text(&nest), arrow(&result_types(&nest)));
        let text = match name {
            "generic" => return self.multiply_add(nest),
            "contract" => format!("linalg.contract {} {operands} {results}", nest.maps()),
            _ => format!("linalg.{name} {attributes} {operands} {results}"),
        };
        self.ops(&result_types(&nest), text, move |machine| {
            nest.run(machine, |_, _, elements, values| {
                values[0] = elements[0].cast(left, total)?;
                if !is_pooling {
                    values[0] =
                        Binary::Mul.apply(total, values[0], elements[1].cast(right, total)?)?;
                }
                Ok(())
            })
        })
    }

    /// A sum of products whose factors may have zero points and scales.
    fn multiply_add(&mut self, nest: Nest) -> Vec<Var> {
        let types = scalar_types(&nest);
        let (total, is_sparse) =
            (types[2].element, nest.operands().any(|own| own.var.ty.is_sparse()));
        let changes = [(); 3].map(|()| {
            let change = self.rng.one_of(&[Binary::Sub, Binary::Sub, Binary::Mul]);
            (!is_sparse && self.rng.percent(30)).then(|| {
                let narrow = self.rng.one_of(&[types[0].element, total]);
                (change, self.scalar(narrow))
            })
        });
        let body = self.block(self.inner_parallel(), &types, |builder, arguments| {
            let changed = |builder: &mut Self, value: Var, which: usize| match changes[which] {
                Some((change, scalar)) if which < 2 || matches!(change, Binary::Mul) => {
                    let scalar = builder.convert(scalar, total);
                    builder.binary(change, value, scalar)
                }
                _ => value,
            };
            let [a, b] = [0, 1].map(|operand| {
                let wide = builder.convert(arguments[operand], total);
                changed(builder, wide, operand)
            });
            let product = builder.binary(Binary::Mul, a, b);
            vec![changed(builder, product, 2)]
        });
        let text =
            generic_text(&nest, &body.arguments, &format!("{body}{}", yield_text(&nest, &body)));
        self.structured(nest, body, Vec::new(), text)
    }

    /// `like` gives the output's element type, and says whether the operands are memrefs. The first
    /// input may be given, with the stride of its windows.
    pub fn instantiate(
        &mut self,
        (name, form): Form,
        like: Type,
        given: Option<(Var, i64)>,
        size: impl Fn(&mut Self, char) -> usize,
    ) -> Vec<Var> {
        let mut letters = Vec::new();
        for letter in form.iter().rev().flat_map(|axes| axes.chars()).filter(|&c| c != ' ') {
            if !letters.contains(&letter) {
                letters.push(letter);
            }
        }
        let bounds = Vec::from_iter(letters.iter().map(|&letter| size(self, letter)));
        let factors = [(); 2].map(|()| self.rng.one_of(&[1, 1, 2]));
        let factors = given.map_or(factors, |(_, stride)| [stride as _, 1]);
        let axis = |word: &str| {
            let counter = |letter| letters.iter().position(|&other| other == letter).unwrap();
            let factors = if word.len() == 1 { [1, 1] } else { factors };
            Axis { terms: word.chars().map(counter).zip(factors).collect(), constant: 0 }
        };
        let narrow = match narrower(like.element) {
            _ if given.is_some() => like.element,
            choices if choices.is_empty() || self.rng.percent(60) => like.element,
            choices => self.rng.one_of(choices),
        };
        let [left, right, output] = [0, 1, 2].map(|operand| {
            let axes = Vec::from_iter(form[operand].split_whitespace().map(axis));
            let shape = Vec::from_iter(axes.iter().map(|axis| axis.extent(&bounds)));
            let ty = self.tensor_type(if operand == 2 { like.element } else { narrow }, &shape);
            let var = match operand {
                0 if given.is_some() => given.unwrap().0,
                1 if given.is_some() && self.rng.percent(60) => self.random_constant(ty),
                2 if given.is_some() && self.rng.percent(70) => self.zeros(ty),
                _ if like.is_memref() => self.operand_like(like, ty.element, &shape),
                0 | 1 if self.rng.percent(10 + 25 * operand) => self.random_constant(ty),
                2 if self.rng.percent(40) => self.zeros(ty),
                _ => self.value_like(ty),
            };
            Access { var, axes }
        });
        let windows = form[0].split_whitespace().filter(|word| word.len() == 2).count();
        let [strides, dilations] = factors.map(|factor| {
            format!("dense<[{}]> : tensor<{windows}xi64>", list(vec![factor; windows]))
        });
        let attributes = match windows {
            0 => String::new(),
            _ => format!("{{strides = {strides}, dilations = {dilations}}}"),
        };
        let combine = Some(match name.rsplit('_').next() {
            Some("max") => Binary::Max,
            Some("min") => Binary::Min,
            Some("generic") if self.rng.percent(25) => Binary::Sub,
            _ => Binary::Add,
        });
        let nest = Nest { bounds, inputs: vec![left, right], outputs: vec![output], combine };
        let results = self.contraction(name, &attributes, nest);
        self.offer_all(&results);
        results
    }

    pub fn zeros(&mut self, ty: Type) -> Var {
        let (zero, empty) = (self.uniform(Type::scalar(ty.element), Number::ZERO), self.empty(ty));
        self.fill_with(zero, empty)
    }

    pub fn product_like(&mut self, like: Type) {
        let form = self.rng.one_of(&PRODUCTS);
        self.instantiate(form, like, None, |builder, _| builder.size());
    }

    pub fn product(&mut self) -> Option<()> {
        let element = self.element_where(Element::is_number);
        self.product_like(Type::tensor(element, &[]));
        Some(())
    }

    pub fn window(&mut self) -> Option<()> {
        let element = self.element_where(|element| element.is_number() && !element.is_complex());
        let form = self.rng.one_of(&WINDOWS);
        self.instantiate(form, Type::tensor(element, &[]), None, |builder, letter| match letter {
            'b' | 'p' | 'q' => builder.rng.between(1, 2),
            _ => builder.size().clamp(1, 5),
        });
        Some(())
    }

    /// Large enough for the packed product, and often with an elementwise operation to follow.
    pub fn large_product(&mut self) -> Option<()> {
        (!self.place.is_parallel && self.place.depth < 2).then_some(())?;
        let element = self.element_where(Element::is_number);
        let form = match self.rng.below(10) {
            0..=2 => self.rng.one_of(&PRODUCTS[GENERIC_PRODUCTS]),
            3..=6 => self.rng.one_of(&PRODUCTS),
            _ => self.rng.one_of(&WINDOWS[..DENSE_CONVOLUTIONS]),
        };
        let large = self.recipe.sizes[3];
        self.instantiate(form, Type::tensor(element, &[]), None, |builder, letter| match letter {
            'b' | 'p' | 'q' => builder.rng.between(1, 2),
            'h' | 'w' => large.isqrt(),
            _ => large + builder.rng.one_of(&[0, 0, 1, 7]),
        });
        let product = *self.pool.last()?;
        let count = self.rng.below(3);
        self.some(count, |builder| {
            let last = builder.pick(|ty| ty == product.ty).unwrap();
            let result = builder.updated(last);
            builder.offer(result);
        });
        Some(())
    }
}
