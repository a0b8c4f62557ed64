//! What to generate and how to compile it, small enough for a command line.

use std::fmt;

use mlir_memref::{Compiler, OptLevel, Pipeline};

use crate::generate::{Theme, generate};
use crate::oracle::{Expected, evaluate};
use crate::program::{Format, Function, indent};
use crate::rng::{Rng, hash};

/// This many seeds in a row share a module, and so a configuration.
pub const BATCH: u64 = 20;

#[derive(Clone, Copy, Debug)]
pub struct Configuration {
    is_plain: bool,
    threads: usize,
    is_exact: bool,
    cpu: &'static str,
    level: OptLevel,
    pub is_library: bool,
}

impl Configuration {
    pub fn of_seed(seed: u64) -> Self {
        let mut rng = Rng::new(hash(seed / BATCH, 1));
        Self {
            is_plain: rng.percent(15),
            threads: if rng.percent(20) { 3 } else { 1 },
            is_exact: rng.percent(15),
            cpu: if rng.percent(15) { "x86-64" } else { "native" },
            level: rng.weighted(&[(22, OptLevel::O0), (1, OptLevel::O1), (2, OptLevel::O3)]),
            is_library: rng.percent(12),
        }
    }

    pub fn compiler(&self) -> Compiler {
        Compiler::new()
            .pipeline(if self.is_plain { Pipeline::Plain } else { Pipeline::Fast })
            .threads(self.threads)
            .exact_arithmetic(self.is_exact)
            .cpu(self.cpu)
            .opt_level(self.level)
    }
}

/// A seed, and the shrinker's changes to the function that it gives. Whatever the changes, the
/// function is valid, because it is generated afresh.
#[derive(Clone, PartialEq)]
pub struct Recipe {
    pub seed: u64,
    /// The sizes that most axes have. The last is for large products.
    pub sizes: [usize; 4],
    /// Parts that are left out.
    pub dropped: Vec<u64>,
    /// Steps whose results become arguments.
    pub stubbed: Vec<u64>,
}

impl Recipe {
    pub fn new(seed: u64) -> Self {
        let mut rng = Rng::new(hash(seed, 2));
        let small =
            [(1, 0), (4, 1), (9, 2), (9, 3), (9, 4), (4, 5), (3, 6), (2, 7), (2, 8), (1, 17)];
        let mut sizes = [(); 4].map(|()| rng.weighted(&small));
        // The runtime shares only the largest loops among threads.
        let is_huge = Configuration::of_seed(seed).threads > 1 && rng.percent(25);
        sizes[3] = if is_huge { 76 } else { rng.between(17, 24) };
        Self { seed, sizes, dropped: Vec::new(), stubbed: Vec::new() }
    }

    /// Generates the function, without the steps that the oracle finds unfair.
    pub fn realize(&self) -> (Function, Expected) {
        let (mut recipe, theme) = (self.clone(), Theme::new(hash(self.seed / BATCH, 3)));
        loop {
            let function = generate(&recipe, theme);
            match evaluate(&function).map_err(|unfair| unfair.step.unwrap()) {
                Ok(expected) => return (function, expected),
                Err(step) => {
                    assert!(!recipe.dropped.contains(&step), "seed {} is unfair", self.seed);
                    recipe.dropped.push(step);
                }
            }
        }
    }

    /// Reads what `Display` writes.
    pub fn parse(text: &str) -> Self {
        let numbers = |field: &str| -> Vec<u64> {
            field.split_terminator(',').map(|number| number.parse().unwrap()).collect()
        };
        let fields = Vec::from_iter(text.split('/').map(numbers));
        let [seed, sizes, dropped, stubbed] = fields.try_into().unwrap();
        Self { seed: seed[0], sizes: std::array::from_fn(|i| sizes[i] as usize), dropped, stubbed }
    }
}

impl fmt::Display for Recipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let join = |numbers: &[u64]| Vec::from_iter(numbers.iter().map(u64::to_string)).join(",");
        let sizes = join(&self.sizes.map(|size| size as u64));
        write!(f, "{}/{sizes}/{}/{}", self.seed, join(&self.dropped), join(&self.stubbed))
    }
}

/// The value of `RANDOM_CASE` that runs these functions.
pub fn encode(recipes: &[Recipe]) -> String {
    Vec::from_iter(recipes.iter().map(Recipe::to_string)).join("+")
}

pub fn module_text<'a>(functions: impl IntoIterator<Item = &'a Function>) -> String {
    let text = String::from_iter(functions.into_iter().map(|function| function.text.as_str()));
    let formats = Format::ALL.into_iter().filter(|format| text.contains(&format!("#{format:?}")));
    String::from_iter(formats.map(Format::definition)) + &indent(&text)
}
