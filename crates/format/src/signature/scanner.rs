//! The tokens of MLIR type text.

use std::str::FromStr;

use crate::error::{Error, Result, error};

/// The text that is still to be read. Every method skips space and comments first.
pub(super) struct Scanner<'a> {
    rest: &'a str,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { rest: text.trim_start_matches('\u{feff}') }
    }

    pub fn rest(&mut self) -> &'a str {
        self.rest = self.rest.trim_start();
        while self.rest.starts_with("//") {
            self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest.trim_start());
        }
        self.rest
    }

    pub fn eat(&mut self, token: &str) -> bool {
        self.rest().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.unexpected(&format!("`{token}`"))) }
    }

    pub fn unexpected(&mut self, expected: &str) -> Error {
        match self.rest() {
            "" => error!(Signature, "expected {expected}, but the text ends"),
            rest => error!(Signature, "expected {expected} at `{rest:.40}`"),
        }
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    pub fn word(&mut self) -> Result<&'a str> {
        let rest = self.rest();
        let is_part = |c: char| c.is_ascii_alphanumeric() || "_.$".contains(c);
        match rest.find(|c| !is_part(c)).unwrap_or(rest.len()) {
            0 => Err(self.unexpected("a name")),
            length => Ok(self.take(length)),
        }
    }

    pub fn number<T: FromStr>(&mut self) -> Result<T> {
        let rest = self.rest();
        let digits = rest.strip_prefix('-').unwrap_or(rest);
        let after = digits.trim_start_matches(|c: char| c.is_ascii_digit());
        if after.len() == digits.len() {
            return Err(self.unexpected("a number"));
        }
        let number = self.take(rest.len() - after.len());
        number.parse().map_err(|_| error!(Signature, "the number {number:.40} is out of range"))
    }

    /// A number, or `None` for `?`.
    pub fn number_or_dynamic<T: FromStr>(&mut self) -> Result<Option<T>> {
        if self.eat("?") { Ok(None) } else { self.number().map(Some) }
    }

    /// A whole `<...>` group, or nothing if none starts here.
    pub fn angle_group(&mut self) -> &'a str {
        let rest = self.rest();
        let mut depth = 0usize;
        for (at, byte) in rest.bytes().enumerate() {
            match byte {
                b'<' => depth += 1,
                b'>' if depth > 0 && !rest[..at].ends_with('-') => depth -= 1,
                _ => {}
            }
            if depth == 0 {
                return self.take(if at == 0 { 0 } else { at + 1 });
            }
        }
        self.take(rest.len())
    }
}
