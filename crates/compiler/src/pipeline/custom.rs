//! Takes a custom pipeline apart, so that each of its passes can be named and watched.

/// The outermost items of a list in `mlir-opt`'s syntax. A malformed list is left whole, for MLIR
/// to refuse.
pub(super) fn steps(pipeline: &str) -> Vec<&str> {
    let pipeline = pipeline.trim();
    let inside = pipeline.strip_prefix("builtin.module(").and_then(|rest| rest.strip_suffix(')'));
    split(inside.unwrap_or(pipeline)).unwrap_or_else(|| vec![pipeline])
}

fn split(list: &str) -> Option<Vec<&str>> {
    let (mut steps, mut start, mut depth) = (Vec::new(), 0, 0usize);
    for (at, character) in list.char_indices() {
        match character {
            '(' | '{' => depth += 1,
            ')' | '}' => depth = depth.checked_sub(1)?,
            ',' if depth == 0 => steps.push(list[std::mem::replace(&mut start, at + 1)..at].trim()),
            _ => {}
        }
    }
    steps.push(list[start..].trim());
    // Alone, a step for nested modules would be taken to mean the outermost one.
    let stands_alone = |step: &&str| !step.is_empty() && !step.starts_with("builtin.module(");
    (depth == 0 && steps.iter().all(stands_alone)).then_some(steps)
}

#[cfg(test)]
mod tests {
    use super::steps;

    #[test]
    fn only_the_outermost_commas_separate_steps() {
        assert_eq!(
            steps("builtin.module(cse, func.func(a,b) ,c{sizes=1,2})"),
            ["cse", "func.func(a,b)", "c{sizes=1,2}"]
        );
        for whole in ["", "a,,b", "a,b(", "a),b", "a,builtin.module(b)"] {
            assert_eq!(steps(whole), [whole]);
        }
    }
}
