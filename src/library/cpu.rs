//! The CPU features that generated code may use.
//!
//! Code is compiled for exactly the features that its manifest lists, and only features that can
//! be detected here are ever listed. So the check at load is complete.
#![forbid(unsafe_code)]

use super::manifest::Manifest;
use crate::error::{Result, bail, list};

/// The architecture and system, as a manifest spells them.
pub(crate) fn target() -> String {
    format!("{}-{}", std::env::consts::ARCH, std::env::consts::OS)
}

/// This CPU's features, by LLVM's names.
pub(crate) fn host_features() -> Vec<&'static str> {
    macro_rules! detect {
        ($is_detected:ident: $($rust:tt $(= $llvm:literal)?),*) => {
            [$((std::arch::$is_detected!($rust), [$($llvm,)? $rust][0])),*]
        };
    }
    #[cfg(target_arch = "x86_64")]
    let features = detect! {
        is_x86_feature_detected:
        "sse3", "ssse3", "sse4.1", "sse4.2", "popcnt", "cmpxchg16b" = "cx16",
        "avx", "avx2", "bmi1" = "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe",
        "avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"
    };
    #[cfg(target_arch = "aarch64")]
    let features = detect! {
        is_aarch64_feature_detected:
        "crc", "dotprod", "fp16" = "fullfp16", "lse", "rcpc", "rdm", "fhm" = "fp16fml", "bf16", "i8mm"
    };
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let features = [(false, ""); 0];
    features.into_iter().filter_map(|(is_present, name)| is_present.then_some(name)).collect()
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
