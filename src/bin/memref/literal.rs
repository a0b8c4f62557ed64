//! Scalars and nested lists, as they are typed on the command line.

use mlir_memref::ElementType;
use mlir_memref::ndarray::ArrayD;

use crate::Result;
use crate::number::Number;

const MAX_RANK: usize = 64;

pub fn parse<T: Number>(text: &str, element: ElementType) -> Result<ArrayD<T>> {
    let rank = text.chars().filter(|c| !c.is_whitespace()).take_while(|&c| c == '[').count();
    if rank > MAX_RANK {
        return Err(format!("the rank is above the limit of {MAX_RANK}").into());
    }
    let mut parser = Parser { rest: text, element, shape: vec![None; rank], elements: Vec::new() };
    parser.item(0)?;
    if !parser.rest.trim().is_empty() {
        return Err(format!("unexpected `{:.40}` after the value", parser.rest.trim()).into());
    }
    Ok(ArrayD::from_shape_vec(
        parser.shape.into_iter().flatten().collect::<Vec<_>>(),
        parser.elements,
    )?)
}

struct Parser<'a, T> {
    rest: &'a str,
    element: ElementType,
    /// The length of the first list that has ended at each depth.
    shape: Vec<Option<usize>>,
    elements: Vec<T>,
}

impl<T: Number> Parser<'_, T> {
    fn eat(&mut self, token: char) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn item(&mut self, depth: usize) -> Result<()> {
        if depth == self.shape.len() {
            let (word, rest) =
                self.rest.split_at(self.rest.find([',', ']']).unwrap_or(self.rest.len()));
            let value = T::parse_as(word.trim(), self.element).ok_or_else(|| {
                format!("`{:.40}` is not a value of type {}", word.trim(), self.element)
            })?;
            self.elements.push(value);
            self.rest = rest;
            return Ok(());
        }
        if !self.eat('[') {
            return Err(format!("expected `[` at `{:.40}`", self.rest.trim()).into());
        }
        let mut length = 0;
        while !self.eat(']') {
            self.item(depth + 1)?;
            length += 1;
            if !self.eat(',') && !self.rest.trim_start().starts_with(']') {
                return Err(format!("expected `,` or `]` at `{:.40}`", self.rest.trim()).into());
            }
        }
        match *self.shape[depth].get_or_insert(length) {
            first if first == length => Ok(()),
            first => {
                Err(format!("a list has {length} items where an earlier one has {first}").into())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use mlir_memref::num_complex::Complex64;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn print(shape: &[usize], elements: &[f64]) -> String {
        let Some((&length, inner)) = shape.split_first() else {
            return format!("{:e}", elements[0]);
        };
        let items: Vec<_> =
            elements.chunks(elements.len() / length).map(|chunk| print(inner, chunk)).collect();
        format!("[ {}]", items.join(" ,"))
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(500) })]

        #[test]
        fn a_printed_array_reads_back(shape in prop::collection::vec(1..4usize, 0..4), elements in prop::collection::vec(any::<f64>(), 27)) {
            let elements = &elements[..shape.iter().product()];
            let parsed = parse::<f64>(&print(&shape, elements), ElementType::F64).unwrap();
            prop_assert_eq!((parsed.shape(), parsed.as_slice().unwrap()), (&shape[..], elements));
        }

        #[test]
        fn whatever_is_accepted_has_balanced_brackets(text in r"[\[\]\[\],1 j+é-]{0,12}") {
            if let Ok(array) = parse::<Complex64>(&text, ElementType::ComplexF64) {
                prop_assert_eq!(text.matches('[').count(), text.matches(']').count());
                prop_assert!(array.len() <= text.matches('1').count());
            }
        }
    }

    #[test]
    fn only_signless_integers_take_either_sign() {
        assert_eq!(
            parse::<i8>("[255, -1]", ElementType::I8).unwrap().as_slice().unwrap(),
            [-1, -1]
        );
        assert!(parse::<i8>("255", ElementType::Si8).is_err());
        assert!(parse::<i8>("256", ElementType::I8).is_err());
        assert!(parse::<u8>("-1", ElementType::Ui8).is_err());
    }

    #[test]
    fn complex_numbers_take_the_usual_forms() {
        let parsed = parse::<Complex64>("[1, 2j, 1e-1 - 3e+1i]", ElementType::ComplexF64).unwrap();
        assert_eq!(
            parsed.as_slice().unwrap(),
            [Complex64::new(1.0, 0.0), Complex64::new(0.0, 2.0), Complex64::new(0.1, -30.0)]
        );
    }

    #[test]
    fn a_printed_complex_zero_keeps_its_signs() {
        for (re, im) in [(0.0, -0.0), (-0.0, 0.0), (-0.0, -0.0f64)] {
            let text = Complex64::new(re, im).to_string();
            let parsed = parse::<Complex64>(&text, ElementType::ComplexF64).unwrap()[[]];
            assert_eq!([parsed.re, parsed.im].map(f64::to_bits), [re, im].map(f64::to_bits));
        }
    }

    #[test]
    fn ragged_lists_and_overflowing_floats_are_refused() {
        for text in
            ["[[1],[2,3]]", "[[1],2]", "[1,[2]]", "[[],[1]]", "1e39", "[1", "", "[1]]", "1,5"]
        {
            assert!(parse::<f32>(text, ElementType::F32).is_err(), "{text}");
        }
        assert_eq!(parse::<f32>("[[],[]]", ElementType::F32).unwrap().shape(), [2, 0]);
    }
}
