//! The CPU that code is compiled for.
#![forbid(unsafe_code)]

use crate::error::{Result, bail, list};
use crate::library::{Manifest, cpu};

/// The psABI's levels, each with the features that it adds to the one before.
const LEVELS: &[(&str, &[&str])] = if cfg!(target_arch = "x86_64") {
    &[
        ("x86-64", &[]),
        ("x86-64-v2", &["cx16", "popcnt", "sse3", "sse4.1", "sse4.2", "ssse3"]),
        ("x86-64-v3", &["avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe"]),
        ("x86-64-v4", &["avx512bw", "avx512cd", "avx512dq", "avx512f", "avx512vl"]),
    ]
} else {
    &[("generic", &[])]
};

pub(in crate::jit) struct Target {
    name: String,
    features: Vec<&'static str>,
}

impl Target {
    pub fn new(name: &str) -> Result<Self> {
        let features = match LEVELS.iter().position(|(level, _)| *level == name) {
            Some(level) => {
                LEVELS[..=level].iter().flat_map(|(_, features)| features.iter().copied()).collect()
            }
            None if name == "native" => cpu::host_features(),
            None => bail!(
                Compile,
                "the CPU `{name}` is not one of native, {}",
                list(LEVELS.iter().map(|(level, _)| level))
            ),
        };
        Ok(Self { name: name.into(), features })
    }

    /// The CPU to which [`features`](Self::features) are added.
    pub(super) fn baseline(&self) -> &'static str {
        LEVELS[0].0
    }

    pub(super) fn features(&self) -> String {
        self.features.iter().map(|feature| format!("+{feature}")).collect::<Vec<_>>().join(",")
    }

    pub(super) fn is_native(&self) -> bool {
        self.name == "native"
    }

    pub fn vector_bytes(&self) -> i64 {
        [("avx512f", 64), ("avx", 32)]
            .into_iter()
            .find(|(feature, _)| self.features.contains(feature))
            .map_or(16, |(_, bytes)| bytes)
    }

    pub fn vector_registers(&self) -> usize {
        if self.features.contains(&"avx512f") || cfg!(target_arch = "aarch64") { 32 } else { 16 }
    }

    pub fn manifest(&self, threads: usize) -> Manifest {
        let features = self.features.iter().map(ToString::to_string).collect();
        Manifest {
            target: cpu::target(),
            cpu: self.name.clone(),
            features,
            threads,
            ..Manifest::default()
        }
    }
}
