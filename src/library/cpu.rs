//! The CPU features that generated code may use.
//!
//! Code is compiled for exactly the features that its manifest lists, and only features that can
//! be detected here are ever listed. So the check at load is complete.
#![forbid(unsafe_code)]

use super::manifest::Manifest;
use crate::error::{Result, bail, list};
pub(crate) use crate::os::host_features;

/// The architecture and system, as a manifest spells them.
pub(crate) fn target() -> String {
    format!("{}-{}", std::env::consts::ARCH, std::env::consts::OS)
}

/// The highest level that this CPU can run, or else the lowest, which [`check_host`] will refuse.
pub(crate) fn best_level<'a>(
    levels: impl IntoIterator<Item = &'a Manifest>,
) -> (usize, &'a Manifest) {
    let fits = |level: &Manifest| check_host(&level.cpu, &level.features).is_ok();
    let levels = levels.into_iter().enumerate();
    levels.reduce(|best, next| if fits(next.1) { next } else { best }).expect("code has a level")
}

pub(super) fn check_host(cpu: &str, features: &[String]) -> Result<()> {
    let host = host_features();
    let missing = list(features.iter().filter(|feature| !host.contains(&feature.as_str())));
    if !missing.is_empty() {
        bail!(Load, "the code was built for the CPU `{cpu}`, and this CPU lacks {missing}");
    }
    Ok(())
}
