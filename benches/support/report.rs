//! Figures against their targets.

#[derive(Default)]
pub struct Report {
    pub has_missed: bool,
}

impl Report {
    pub fn target(
        &mut self,
        name: &str,
        value: f64,
        allowed: impl std::ops::RangeBounds<f64> + std::fmt::Debug,
    ) {
        let is_met = allowed.contains(&value);
        self.has_missed |= !is_met;
        println!(
            "  {name:52} {value:8.2}   target {allowed:?}{}",
            if is_met { "" } else { "   MISSED" }
        );
    }
}
