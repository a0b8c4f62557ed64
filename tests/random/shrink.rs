//! Finds the functions that make a module fail, and makes them as small as it can.

use crate::case::Recipe;
use crate::run::{Failure, attempt};

/// A hang costs the whole time limit at each attempt.
const HANGING_ATTEMPTS: usize = 6;

/// Functions that fail when they are one module.
pub struct Finding {
    pub recipes: Vec<Recipe>,
    pub failure: Failure,
}

impl Finding {
    pub fn of(recipes: &[Recipe]) -> Option<Self> {
        attempt(recipes).map(|failure| Self { recipes: recipes.to_vec(), failure })
    }

    /// Keeps only the functions that it takes to fail, which is usually one.
    pub fn isolate(mut self) -> Self {
        if self.recipes.len() == 1 {
            return self;
        }
        let called = self.failure.function.and_then(|at| Self::of(&self.recipes[at..=at]));
        let (front, back) = self.recipes.split_at(self.recipes.len() / 2);
        if let Some(smaller) = called.or_else(|| Self::of(front)).or_else(|| Self::of(back)) {
            return smaller.isolate();
        }
        for width in [8, 4, 2, 1] {
            for start in (0..self.recipes.len()).step_by(width).rev() {
                let mut others = self.recipes.clone();
                others.drain(start..others.len().min(start + width));
                if !others.is_empty() {
                    self = Self::of(&others).unwrap_or(self);
                }
            }
        }
        self
    }

    pub fn shrink(self) -> Self {
        let is_hang = self.failure.kind().starts_with("hang");
        let successes_left = if is_hang { HANGING_ATTEMPTS } else { usize::MAX };
        let mut shrinker = Shrinker { best: self, successes_left };
        // The generator's own faults would bring down this process too.
        while !shrinker.best.failure.kind().ends_with("generating") {
            let before = shrinker.best.recipes.clone();
            for position in 0..before.len() {
                shrinker.remove_parts(position);
                shrinker.reduce_sizes(position);
            }
            if shrinker.best.recipes == before {
                break;
            }
        }
        shrinker.best.isolate()
    }
}

struct Shrinker {
    best: Finding,
    successes_left: usize,
}

impl Shrinker {
    /// Keeps a change if the text gets no longer, and the module still fails in the same way.
    fn try_change(&mut self, position: usize, change: impl FnOnce(&mut Recipe)) -> bool {
        let mut recipes = self.best.recipes.clone();
        change(&mut recipes[position]);
        let [old, new] = [&self.best.recipes, &recipes].map(|all| all[position].realize().0.text);
        let is_resized = recipes[position].sizes != self.best.recipes[position].sizes;
        let is_smaller = if is_resized {
            new != old && new.lines().count() <= old.lines().count()
        } else {
            (new.lines().count(), new.len()) < (old.lines().count(), old.len())
        };
        if !is_smaller || self.successes_left == 0 {
            return false;
        }
        let symptom = self.best.failure.symptom();
        let found = Finding::of(&recipes).filter(|found| found.failure.symptom() == symptom);
        let Some(found) = found else { return false };
        self.best = found;
        self.successes_left -= 1;
        true
    }

    fn remove_parts(&mut self, position: usize) {
        for (id, _) in self.best.recipes[position].realize().0.parts.into_iter().rev() {
            if !self.try_change(position, |recipe| recipe.dropped.push(id)) {
                self.try_change(position, |recipe| recipe.stubbed.push(id));
            }
        }
    }

    fn reduce_sizes(&mut self, position: usize) {
        for (which, size) in self.best.recipes[position].sizes.into_iter().enumerate() {
            let mut smaller = vec![1, 2, size / 2, size.saturating_sub(1)];
            smaller.retain(|candidate| (1..size).contains(candidate));
            smaller.sort();
            smaller.dedup();
            smaller.into_iter().any(|new| self.try_change(position, |r| r.sizes[which] = new));
        }
    }
}
