//! How a result's size follows from the arguments, so that a caller's buffer can be checked before
//! anything is written to it.
#![allow(missing_docs, reason = "the manual describes the format")]

use std::fmt;

const MOST_TERMS: usize = 63;

/// Terms in postfix order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Formula(Vec<Term>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Term {
    Number(i64),
    Input(Input),
    Operator(Operator),
}

/// An integer argument, or an array's size along an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Input {
    pub argument: usize,
    pub axis: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    DivideUp,
    Max,
    Min,
    Remainder,
    /// These two give 1 or 0.
    Less,
    Equal,
}

const OPERATORS: [(Operator, &str); 10] = [
    (Operator::Add, "+"),
    (Operator::Subtract, "-"),
    (Operator::Multiply, "*"),
    (Operator::Divide, "/"),
    (Operator::DivideUp, "/^"),
    (Operator::Max, "max"),
    (Operator::Min, "min"),
    (Operator::Remainder, "mod"),
    (Operator::Less, "<"),
    (Operator::Equal, "="),
];

impl Operator {
    /// Gives nothing where the signed and unsigned operations would differ.
    fn apply(self, a: i64, b: i64) -> Option<i64> {
        match self {
            Self::Add => a.checked_add(b),
            Self::Subtract => a.checked_sub(b),
            Self::Multiply => a.checked_mul(b),
            _ if a < 0 || b < 0 => None,
            Self::Divide => a.checked_div(b),
            Self::DivideUp => Some(a.checked_div(b)? + i64::from(a % b != 0)),
            Self::Max => Some(a.max(b)),
            Self::Min => Some(a.min(b)),
            Self::Remainder => a.checked_rem(b),
            Self::Less => Some((a < b).into()),
            Self::Equal => Some((a == b).into()),
        }
    }
}

impl Formula {
    pub fn number(number: i64) -> Self {
        Self(vec![Term::Number(number)])
    }

    pub fn input(input: Input) -> Self {
        Self(vec![Term::Input(input)])
    }

    /// Gives nothing if the formula would be too long.
    pub fn combine(&self, operator: Operator, other: &Self) -> Option<Self> {
        // Each broadcast in a chain takes the largest of sizes that the ones before have seen.
        if matches!(operator, Operator::Max | Operator::Min) {
            let covers = |a: &Self, b: &Self| {
                let own = operands_of(&a.0, operator);
                operands_of(&b.0, operator).iter().all(|operand| own.contains(operand))
            };
            if let Some((whole, _)) =
                [(self, other), (other, self)].into_iter().find(|(a, b)| covers(a, b))
            {
                return Some(whole.clone());
            }
        }
        (self.0.len() + other.0.len() < MOST_TERMS)
            .then(|| Self([&self.0[..], &other.0, &[Term::Operator(operator)]].concat()))
    }

    /// This formula with each input replaced by another.
    pub fn substitute(&self, input: impl Fn(Input) -> Option<Self>) -> Option<Self> {
        let mut stack: Vec<Self> = Vec::new();
        for &term in &self.0 {
            let value = match term {
                Term::Number(number) => Self::number(number),
                Term::Input(name) => input(name)?,
                Term::Operator(operator) => {
                    let right = stack.pop()?;
                    stack.pop()?.combine(operator, &right)?
                }
            };
            stack.push(value);
        }
        stack.pop()
    }

    /// Gives nothing if an input is missing, or if the outcome is no size.
    pub fn evaluate(&self, input: impl Fn(Input) -> Option<i64>) -> Option<usize> {
        let (mut stack, mut depth) = ([0; MOST_TERMS.div_ceil(2)], 0);
        for &term in &self.0 {
            stack[depth] = match term {
                Term::Number(number) => number,
                Term::Input(name) => input(name)?,
                Term::Operator(operator) => {
                    depth -= 2;
                    operator.apply(stack[depth], stack[depth + 1])?
                }
            };
            depth += 1;
        }
        stack[0].try_into().ok()
    }

    pub fn parse(text: &str) -> Option<Self> {
        let term = |word: &str| match (word.strip_prefix('$'), word.parse()) {
            (Some(input), _) => {
                let (argument, axis) = match input.split_once('.') {
                    Some((argument, axis)) => (argument, Some(axis.parse().ok()?)),
                    None => (input, None),
                };
                Some(Term::Input(Input { argument: argument.parse().ok()?, axis }))
            }
            (_, Ok(number)) => Some(Term::Number(number)),
            _ => Some(Term::Operator(OPERATORS.iter().find(|(_, name)| *name == word)?.0)),
        };
        let terms = text.split(' ').map(term).collect::<Option<Vec<_>>>()?;
        (terms.len() <= MOST_TERMS && last_operand(&terms) == Some(0)).then_some(Self(terms))
    }
}

/// Where the last whole operand starts.
fn last_operand(terms: &[Term]) -> Option<usize> {
    let mut missing = 1;
    terms.iter().rposition(|term| {
        missing += if matches!(term, Term::Operator(_)) { 1 } else { -1 };
        missing == 0
    })
}

/// What a run of one operator combines.
fn operands_of(terms: &[Term], operator: Operator) -> Vec<&[Term]> {
    let both = terms.strip_suffix(&[Term::Operator(operator)]);
    match both.and_then(|both| Some(both.split_at(last_operand(both)?))) {
        Some((left, right)) => [operands_of(left, operator), operands_of(right, operator)].concat(),
        None => vec![terms],
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = |term: &Term| match *term {
            Term::Number(number) => number.to_string(),
            Term::Input(Input { argument, axis: None }) => format!("${argument}"),
            Term::Input(Input { argument, axis: Some(axis) }) => format!("${argument}.{axis}"),
            Term::Operator(operator) => OPERATORS[operator as usize].1.into(),
        };
        f.write_str(&self.0.iter().map(word).collect::<Vec<_>>().join(" "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(text: &str) -> Option<usize> {
        let formula = Formula::parse(text).unwrap();
        assert_eq!(formula.to_string(), text);
        formula.evaluate(|input| [10, -3].get(input.argument).copied())
    }

    #[test]
    fn a_formula_gives_a_size_or_nothing() {
        assert_eq!(value("$0.1 $1 + 2 /^ 3 * 1 - 5 max"), Some(11));
        for text in ["$1", "$2", "$0 0 /", "$0 $1 max", "9223372036854775807 2 *"] {
            assert_eq!(value(text), None, "{text}");
        }
    }

    #[test]
    fn only_one_whole_formula_parses() {
        for text in ["", "+", "1 +", "1 2", "1 + 2", "$", "$0.", "1 2 ?"] {
            assert_eq!(Formula::parse(text), None, "{text}");
        }
        assert_eq!(Formula::parse(&format!("{}1{}", "1 ".repeat(40), " +".repeat(40))), None);
    }

    #[test]
    fn a_chain_of_broadcasts_stays_short() {
        let [a, b] = ["$0.0", "$1.0"].map(|text| Formula::parse(text).unwrap());
        let step = |so_far: Formula, other| so_far.combine(Operator::Max, other).unwrap();
        let chain = [&b, &a].into_iter().cycle().take(100).fold(a.clone(), step);
        assert_eq!(chain.to_string(), "$0.0 $1.0 max");
    }
}
