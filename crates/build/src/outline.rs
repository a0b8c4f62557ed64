//! Reads what MLIR's parser drops: the names of parameters, and the comment above a function.
//!
//! They serve only the documentation. Types always come from the compiler, so a module that this
//! cannot follow, such as bytecode, just gets plainer bindings.

use std::collections::HashMap;

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Outline<'a> {
    pub comment: Vec<&'a str>,
    pub parameters: Vec<&'a str>,
}

/// Each function's outline, by its name.
pub(crate) fn read(source: &[u8]) -> HashMap<&str, Outline<'_>> {
    let text = str::from_utf8(source).unwrap_or_default();
    let mut tokens = tokens(text).filter(|(_, token)| !token.starts_with("//"));
    let mut outlines = HashMap::new();
    while let Some((start, _)) = tokens.find(|(_, token)| *token == "func.func") {
        let mut header = tokens.by_ref().map(|(_, token)| token);
        let Some(name) = header.by_ref().take(2).find_map(|token| token.strip_prefix('@')) else {
            continue;
        };
        let name = if name.is_empty() { header.next().unwrap_or_default() } else { name };
        let mut depth = 0;
        let list = header.take_while(|token| {
            depth += i32::from(*token == "(") - i32::from(*token == ")");
            depth > 0
        });
        let parameters = list.filter_map(|token| token.strip_prefix('%')).collect();
        let comment = comment_above(&text[..start]);
        outlines.entry(name.trim_matches('"')).or_insert(Outline { comment, parameters });
    }
    outlines
}

fn comment_above(before: &str) -> Vec<&str> {
    let Some(above) = before.trim_end_matches([' ', '\t']).strip_suffix('\n') else {
        return Vec::new();
    };
    let lines = above.rsplit('\n').map(|line| line.trim_start_matches([' ', '\t', '\u{feff}']));
    let comments = lines.take_while(|line| line.starts_with("//"));
    let mut lines: Vec<_> = comments.map(|line| line.trim_start_matches('/').trim()).collect();
    lines.reverse();
    lines
}

/// Comments, strings, words and other characters, each with its offset.
fn tokens(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let is_word = |c: char| c.is_ascii_alphanumeric() || "_$.-".contains(c);
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let first = rest.chars().next()?;
        let after = &rest[first.len_utf8()..];
        let length = match first {
            '/' if after.starts_with('/') => after.find('\n'),
            '"' => {
                let mut is_escaped = false;
                let is_end = |byte| {
                    let was_escaped = is_escaped;
                    is_escaped = byte == b'\\' && !was_escaped;
                    byte == b'"' && !was_escaped
                };
                after.bytes().position(is_end).map(|quote| quote + 1)
            }
            _ if is_word(first) || "%@".contains(first) => after.find(|c| !is_word(c)),
            _ => Some(0),
        };
        let (offset, token);
        offset = text.len() - rest.len();
        (token, rest) = rest.split_at(first.len_utf8() + length.unwrap_or(after.len()));
        Some((offset, token))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_and_comments_hide_what_is_in_them() {
        let outlines = read(
            r#"// Not this. func.func @g(%no: i8)

               // One.
               /// Two.
               func.func public @f(%a: i8 {x = ")\" %no\\"}, // %no)
                 %b.c: memref<4xf32, affine_map<(i) -> (i)>> loc("é")) -> (i8) { %d = } func.func @"g h"() {
               func.func @cut(%x"#
                .as_bytes(),
        );
        assert_eq!(outlines.len(), 3);
        assert_eq!(
            outlines["f"],
            Outline { comment: vec!["One.", "Two."], parameters: vec!["a", "b.c"] }
        );
        assert_eq!(outlines["g h"], Outline::default());
    }
}
