//! Counts failures, and shows each distinct one.

use std::collections::{BTreeMap, BTreeSet};

use crate::case::{Configuration, encode, module_text};
use crate::program::list;
use crate::run::CASE;
use crate::shrink::Finding;

/// Longer arguments are cut short.
const SHOWN_ELEMENTS: usize = 64;

#[derive(Default)]
pub struct Report {
    /// The seeds of the failures, by title. Those that fail only together are joined by `+`.
    seeds: BTreeMap<String, Vec<String>>,
}

impl Report {
    /// Whether shrinking this failure would show nothing new.
    pub fn knows(&self, finding: &Finding) -> bool {
        self.seeds.contains_key(&finding.failure.symptom())
    }

    pub fn add(&mut self, finding: &Finding) {
        let seeds = finding.recipes.iter().map(|recipe| recipe.seed.to_string());
        let (mut title, seed) = (finding.failure.symptom(), Vec::from_iter(seeds).join("+"));
        if !finding.failure.names_its_cause() && !title.ends_with("generating") {
            let parts = finding.recipes.iter().flat_map(|recipe| recipe.realize().0.parts);
            let steps = BTreeSet::from_iter(parts.map(|(_, name)| name).filter(|n| !n.is_empty()));
            title += &format!(" with {}", list(steps));
        }
        if !self.seeds.contains_key(&title) {
            println!("==== seed {seed}: {title}\n{}", describe(finding));
        }
        self.seeds.entry(title).or_default().push(seed);
    }

    pub fn failures(&self) -> usize {
        self.seeds.values().map(Vec::len).sum()
    }

    pub fn summarize(&self, functions: u64) {
        for (title, seeds) in &self.seeds {
            println!("{:5} x {title} (seeds {})", seeds.len(), list(seeds.iter().take(4)));
        }
        let (failures, distinct) = (self.failures(), self.seeds.len());
        println!("{functions} random functions: {failures} failures, {distinct} distinct");
    }
}

fn describe(Finding { recipes, failure }: &Finding) -> String {
    let configuration = Configuration::of_seed(recipes[0].seed);
    let mut text = format!("{}\n{configuration:?}\n{CASE}={}\n", failure.message, encode(recipes));
    if failure.kind().ends_with("generating") {
        return text;
    }
    let functions = Vec::from_iter(recipes.iter().map(|recipe| recipe.realize().0));
    text += &module_text(&functions);
    for function in &functions {
        for argument in &function.arguments {
            let (var, layout, data) = (argument.var, argument.layout, &argument.data);
            let elements = list(data.iter().take(SHOWN_ELEMENTS));
            let more = if data.len() > SHOWN_ELEMENTS { ", ..." } else { "" };
            let (name, shape) = (&function.name, data.shape());
            text += &format!("// @{name} {var}: {shape:?} {layout:?} = {elements}{more}\n");
        }
    }
    text
}
