//! One module, and what its directives ask for.

use mlir_memref_compiler::Extent;

use super::calls::Call;
use super::passes::{Check, PassTest};
use super::settings::Settings;
use super::{At, Result, ensure};

pub struct Directive {
    pub line: usize,
    pub name: String,
    pub text: String,
}

/// Every line that starts with `//` is a directive or continues one. Prose starts with `///`.
pub fn directives(source: &str) -> Result<Vec<Directive>> {
    let mut found: Vec<Directive> = Vec::new();
    for (line, text) in (1..).zip(source.lines()) {
        let comment = text.trim_start().strip_prefix("//");
        let Some(comment) = comment.filter(|comment| !comment.starts_with('/')) else { continue };
        match (found.last_mut(), comment.split_once(':')) {
            (Some(last), _) if comment.starts_with("   ") => last.text += &comment[2..],
            (_, Some((name, text))) => {
                found.push(Directive { line, name: name.trim().into(), text: text.trim().into() })
            }
            _ => Err(format!("line {line}: expected a directive (prose starts with `///`)"))?,
        }
    }
    Ok(found)
}

#[derive(Default)]
pub struct Case<'a> {
    pub source: &'a str,
    pub settings: Settings,
    pub passes: Vec<PassTest>,
    /// Each with its line.
    pub calls: Vec<(usize, Call)>,
    pub error: Option<String>,
    /// `verified`, or words of the reason why not.
    pub verdict: Option<String>,
}

impl<'a> Case<'a> {
    pub fn parse(source: &'a str) -> Result<Self> {
        let mut case = Self { source, ..Self::default() };
        for directive in directives(source)? {
            case.add(&directive).at(format_args!("line {}", directive.line))?;
        }
        let has_checks = case.passes.iter().any(|pass| !pass.checks.is_empty());
        ensure!(has_checks || case.has_outcome(), "it asserts nothing");
        ensure!(case.error.is_none() || case.calls.is_empty(), "what is refused cannot be called");
        Ok(case)
    }

    /// Whether it says what comes of compiling the whole module.
    pub fn has_outcome(&self) -> bool {
        self.error.is_some() || self.verdict.is_some() || !self.calls.is_empty()
    }

    fn add(&mut self, &Directive { line, ref name, ref text }: &Directive) -> Result {
        let pass = |extent| PassTest { line, name: text.clone(), extent, checks: Vec::new() };
        match name.as_str() {
            "FOR" => {}
            "TARGETS" => self.settings.add_targets(text)?,
            "OPTIONS" => self.settings.add_options(text)?,
            "SCHEDULE" => self.settings.add_schedule(text),
            "PASS" => self.passes.push(pass(Some(Extent::Through))),
            "ALONE" => self.passes.push(pass(Some(Extent::Alone))),
            "UPSTREAM" => self.passes.push(pass(None)),
            "RUN" => self.calls.push((line, Call::parse_run(text)?)),
            "AGREES" => self.calls.push((line, Call::parse_agreement(text)?)),
            "VERDICT" => ensure!(self.verdict.replace(text.clone()).is_none(), "a second VERDICT"),
            "ERROR" => ensure!(self.error.replace(text.clone()).is_none(), "a second ERROR"),
            _ => {
                let check = Check::parse(line, name, text, &self.settings.targets).ok_or(format!(
                    "`{name}` is not a directive, or a prefix from TARGETS (prose starts with `///`)"
                ))?;
                self.passes
                    .last_mut()
                    .ok_or("no PASS, ALONE or UPSTREAM comes before it")?
                    .checks
                    .push(check);
            }
        }
        Ok(())
    }
}
