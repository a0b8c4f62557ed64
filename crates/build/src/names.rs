//! Makes any text safe to write into Rust, as an identifier or as documentation.

use std::collections::HashSet;

/// Those of every edition, and the words that are reserved.
const KEYWORDS: &str = "abstract as async await become box break const continue do dyn else enum \
    extern false final fn for gen if impl in let loop macro match mod move mut override priv pub ref \
    return static struct trait true try type typeof unsafe unsized use virtual where while yield";
/// These have no raw form.
const PATH_WORDS: [&str; 5] = ["_", "Self", "crate", "self", "super"];

/// The name itself wherever Rust allows it, with `r#` if it is a keyword.
pub(crate) fn item(name: &str) -> String {
    raw(mangle(name))
}

/// A different identifier for each name. One that is valid as it stands never gives way to another.
pub(crate) fn distinct<'a>(names: impl Iterator<Item = &'a str> + Clone) -> Vec<String> {
    let valid: HashSet<_> = names.clone().filter(|name| mangle(name) == *name).collect();
    let mut taken = HashSet::new();
    let choose = |name: &str| {
        let base = mangle(name);
        let numbered = (2..).map(|number| format!("{base}_{number}"));
        let mut candidates = [base.clone()].into_iter().chain(numbered);
        let is_free = |own: &String| {
            (own == name || !valid.contains(own.as_str())) && taken.insert(own.clone())
        };
        raw(candidates.find(is_free).expect("the numbers do not end"))
    };
    names.map(choose).collect()
}

fn mangle(name: &str) -> String {
    let spell = |c: char| match c {
        _ if c.is_ascii_alphanumeric() => c.into(),
        _ if c.is_ascii() => "_".into(),
        _ => format!("u{:x}", u32::from(c)),
    };
    let mut mangled: String = name.chars().map(spell).collect();
    if mangled.chars().next().is_none_or(|first| first.is_ascii_digit()) {
        mangled.insert(0, '_');
    }
    if PATH_WORDS.contains(&mangled.as_str()) {
        mangled.push('_');
    }
    mangled
}

fn raw(name: String) -> String {
    if KEYWORDS.split(' ').any(|keyword| keyword == name) { format!("r#{name}") } else { name }
}

/// Markdown that shows this text on one line, and can be no link, tag or doctest.
pub(crate) fn markdown(text: &str) -> String {
    let escape = |c: char| match c {
        _ if c.is_ascii_punctuation() => format!("\\{c}"),
        _ if c.is_control() => " ".into(),
        _ => c.into(),
    };
    text.chars().map(escape).collect::<String>().trim().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_become_identifiers() {
        assert_eq!(
            ["add", "Add", "type", "self", "", "_", "-", "2d", "a.b-c", "é", "r#x"].map(item),
            ["add", "Add", "r#type", "self_", "__", "__", "__", "_2d", "a_b_c", "ue9", "r_x"]
        );
    }

    #[test]
    fn a_valid_name_keeps_its_spelling_in_a_clash() {
        assert_eq!(
            distinct(["a.b", "a-b", "a_b", "a_b_2", "x", "x", "fn", "fn"].into_iter()),
            ["a_b_3", "a_b_4", "a_b", "a_b_2", "x", "x_2", "r#fn", "fn_2"]
        );
    }

    #[test]
    fn documentation_stays_text() {
        assert_eq!(markdown("\t    ```\n<b>[x]"), r"\`\`\` \<b\>\[x\]");
    }
}
