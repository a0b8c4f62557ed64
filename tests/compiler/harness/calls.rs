//! `RUN` and `AGREES`.

use std::ops::RangeInclusive;

use mlir_memref::{Arg, Function, Value};

use super::builds::Builds;
use super::literal::{self, Random, Sizes};
use super::values::{self, Closeness};
use super::{At, Result, ensure, expect_error, split_list};

/// How many sets of sizes are drawn, besides the extremes.
const DRAWS: usize = 24;

pub struct Call {
    function: String,
    arguments: Vec<String>,
    expected: Expected,
    tolerance: Option<f64>,
}

enum Expected {
    /// The results, and then `argN = ...` for each argument that changes.
    Values(Vec<String>),
    Failure {
        kind: Option<String>,
        words: String,
    },
    /// What this function gives under the plain pipeline.
    Agreement {
        reference: String,
        ranges: Vec<(char, RangeInclusive<usize>)>,
    },
}

/// What a call gave, and what it left in its arguments.
struct Outcome {
    results: Vec<Value>,
    arguments: Vec<Value>,
}

impl Call {
    /// Reads `@f(...)`, and leaves the rest to `expected`.
    fn parse(text: &str, expected: impl FnOnce(&str, &str) -> Result<Expected>) -> Result<Self> {
        let call = text.strip_prefix('@').and_then(|call| call.split_once('('));
        let (function, rest) = call.ok_or("expected `@function(arguments)`")?;
        let (arguments, rest) = rest.split_once(')').ok_or("expected `)`")?;
        let (rest, tolerance) = match rest.rsplit_once(" within ") {
            Some((before, number)) if !rest.trim().starts_with("fails") => {
                (before, Some(number.trim().parse().at("the tolerance")?))
            }
            _ => (rest, None),
        };
        let (arguments, expected) = (owned_list(arguments), expected(function, rest.trim())?);
        Ok(Self { function: function.into(), arguments, expected, tolerance })
    }

    pub fn parse_run(text: &str) -> Result<Self> {
        Self::parse(text, |_, rest| {
            if let Some(values) = rest.strip_prefix("->") {
                return Ok(Expected::Values(owned_list(values)));
            }
            let failure = rest.strip_prefix("fails").and_then(|failure| failure.split_once(':'));
            let (kind, words) = failure.ok_or("expected `-> values` or `fails: words`")?;
            let kind = (!kind.is_empty()).then(|| kind.trim().into());
            Ok(Expected::Failure { kind, words: words.into() })
        })
    }

    pub fn parse_agreement(text: &str) -> Result<Self> {
        Self::parse(text, |function, rest| {
            let (with, ranges) = rest.split_once(" for ").unwrap_or((rest, ""));
            let reference = match with.trim() {
                "with plain" => function,
                with => {
                    with.strip_prefix("with @").ok_or("expected `with plain` or `with @name`")?
                }
            };
            let ranges = split_list(ranges).into_iter().map(|range| parse_range(range).at(range));
            Ok(Expected::Agreement {
                reference: reference.into(),
                ranges: ranges.collect::<Result<_>>()?,
            })
        })
    }

    pub fn needs_reference(&self) -> bool {
        matches!(self.expected, Expected::Agreement { .. })
    }

    pub fn test(&self, builds: &Builds) -> Result {
        if let Expected::Agreement { reference, ranges } = &self.expected {
            for (seed, sizes) in (0..).zip(draw(ranges)) {
                self.test_agreement(builds, reference, &sizes, seed)
                    .at(format_args!("{sizes:?}"))?;
            }
            return Ok(());
        }
        for build in &builds.tested {
            self.test_run(&build.module.function(&self.function)?).at(&build.label)?;
        }
        Ok(())
    }

    fn inputs(&self, function: &Function, sizes: &Sizes, seed: u64) -> Result<Vec<Value>> {
        let parameters = function.signature().parameters();
        ensure!(
            parameters.len() == self.arguments.len(),
            "it takes {} arguments",
            parameters.len()
        );
        let numbered = self.arguments.iter().zip(parameters).zip(100 * seed + 1..);
        numbered.map(|((text, own), seed)| literal::parse(text, own.ty(), sizes, seed)).collect()
    }

    fn test_run(&self, function: &Function) -> Result {
        let inputs = self.inputs(function, &Sizes::new(), 0)?;
        let outcome = call(function, &inputs)?;
        match &self.expected {
            Expected::Failure { kind: Some(kind), words } => {
                expect_error(outcome, kind, words).map(drop)
            }
            Expected::Failure { kind: None, words } => {
                let words = format!("@{} & <source>: & {words}", self.function);
                expect_error(outcome, "CheckFailed", &words).map(drop)
            }
            Expected::Values(stated) => {
                let closeness = self.tolerance.map_or(Closeness::Identical, Closeness::Within);
                compare(&outcome?, &stated_outcome(function, stated, inputs)?, closeness)
            }
            Expected::Agreement { .. } => unreachable!("it is tested across builds"),
        }
    }

    fn test_agreement(&self, builds: &Builds, reference: &str, sizes: &Sizes, seed: u64) -> Result {
        let plain = builds.reference.as_ref().expect("this call needs it").function(reference)?;
        let inputs = self.inputs(&plain, sizes, seed)?;
        let expected = call(&plain, &inputs)?.at("the reference")?;
        for (index, parameter) in plain.signature().parameters().iter().enumerate() {
            if !parameter.is_written() {
                values::compare(&expected.arguments[index], &inputs[index], Closeness::Identical)
                    .at(format_args!("the reference changed arg{index}"))?;
            }
        }
        let others =
            builds.tested.iter().filter(|build| !build.is_plain || reference != self.function);
        ensure!(
            builds.tested.is_empty() || others.clone().count() > 0,
            "plain is compared with itself"
        );
        let closeness = Closeness::Within(self.tolerance.unwrap_or(0.0));
        for build in others {
            let outcome = call(&build.module.function(&self.function)?, &inputs)?;
            compare(&outcome.at(&build.label)?, &expected, closeness).at(&build.label)?;
        }
        Ok(())
    }
}

fn owned_list(text: &str) -> Vec<String> {
    split_list(text).into_iter().map(String::from).collect()
}

/// Reads `N = 0..9`, which includes 9.
fn parse_range(text: &str) -> Result<(char, RangeInclusive<usize>)> {
    let (letter, range) = text.split_once('=').ok_or("expected `=`")?;
    let (low, high) = range.trim().split_once("..").ok_or("expected `..`")?;
    let range = low.parse()?..=high.parse()?;
    ensure!(!range.is_empty(), "the range is empty");
    Ok((letter.trim().parse()?, range))
}

/// All sizes at their highest, all at their lowest, each alone at its lowest, and some at random.
fn draw(ranges: &[(char, RangeInclusive<usize>)]) -> Vec<Sizes> {
    let pick = |choose: &mut dyn FnMut(char, usize, usize) -> usize| -> Sizes {
        ranges
            .iter()
            .map(|(name, range)| (*name, choose(*name, *range.start(), *range.end())))
            .collect()
    };
    let mut all = vec![pick(&mut |_, _, high| high), pick(&mut |_, low, _| low)];
    for (lowest, _) in ranges {
        all.push(pick(&mut |name, low, high| if name == *lowest { low } else { high }));
    }
    let mut random = Random(1);
    all.extend((0..DRAWS).map(|_| pick(&mut |_, low, high| low + random.below(high - low + 1))));
    all.dedup();
    all
}

/// Calls on copies of `inputs`. Only the memrefs that the function may write are lent mutably.
fn call(function: &Function, inputs: &[Value]) -> Result<mlir_memref::Result<Outcome>> {
    let parameters = function.signature().parameters();
    ensure!(parameters.len() == inputs.len(), "it takes {} arguments", parameters.len());
    let copies =
        inputs.iter().zip(parameters).map(|(input, own)| values::argument(input, own.ty()));
    let mut arguments = copies.collect::<Result<Vec<_>>>()?;
    let lent = arguments.iter_mut().zip(parameters);
    let lent = lent
        .map(|(value, own)| if own.is_written() { Arg::from(value) } else { Arg::from(&*value) });
    let results = function.call(lent.collect::<Vec<_>>());
    Ok(results.map(|results| Outcome { results, arguments }))
}

fn stated_outcome(function: &Function, stated: &[String], inputs: Vec<Value>) -> Result<Outcome> {
    let (signature, sizes) = (function.signature(), Sizes::new());
    let mut outcome = Outcome { results: Vec::new(), arguments: inputs };
    for text in stated {
        if let Some((index, text)) = text.strip_prefix("arg").and_then(|text| text.split_once('='))
        {
            let index: usize = index.trim().parse()?;
            let parameter = signature.parameters().get(index).ok_or("there is no such argument")?;
            outcome.arguments[index] = literal::parse(text.trim(), parameter.ty(), &sizes, 1)?;
        } else {
            let ty = signature.results().get(outcome.results.len()).ok_or("too many results")?;
            outcome.results.push(literal::parse(text, ty, &sizes, 1)?);
        }
    }
    Ok(outcome)
}

fn compare(got: &Outcome, expected: &Outcome, closeness: Closeness) -> Result {
    ensure!(got.results.len() == expected.results.len(), "it has {} results", got.results.len());
    let lists =
        [("result", &got.results, &expected.results), ("arg", &got.arguments, &expected.arguments)];
    for (name, got, expected) in lists {
        for (index, (got, expected)) in got.iter().zip(expected).enumerate() {
            values::compare(got, expected, closeness).at(format_args!("{name}{index}"))?;
        }
    }
    Ok(())
}
