//! The machines that code can be compiled for, as data.

use crate::error::{Result, bail, list};
use crate::manifest::Manifest;

/// An instruction set, with its system.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Architecture {
    /// As Rust spells it.
    pub name: &'static str,
    /// As LLVM spells it.
    pub triple: &'static str,
    /// The CPUs that can be asked for by name, each with the features that it adds to the one before.
    pub cpus: &'static [(&'static str, &'static [&'static str])],
    /// The best first. The last one needs no feature.
    pub vector_units: &'static [VectorUnit],
}

/// One kind of vector register, and how kernels use it.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct VectorUnit {
    /// The feature that brings it.
    pub feature: Option<&'static str>,
    /// The size of a register.
    pub bytes: i64,
    /// The rows of a product's tile. They leave registers for one row of the other operand.
    pub tile_rows: usize,
    /// The registers in each row of that tile.
    pub tile_vectors: i64,
}

/// How much of each cache a kernel may count on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Caches {
    /// The bytes of the first level for each row of a tile, which it shares with a panel.
    pub row_bytes: i64,
    /// Half of a small second level.
    pub block_bytes: i64,
    /// A core's share of the last level.
    pub slab_bytes: i64,
}

const CACHES: Caches = Caches { row_bytes: 3 << 10, block_bytes: 256 << 10, slab_bytes: 8 << 20 };

/// Every architecture that the compiler knows.
pub const ARCHITECTURES: [Architecture; 2] = [
    Architecture {
        name: "x86_64",
        triple: "x86_64-unknown-linux-gnu",
        cpus: &[
            ("x86-64", &[]),
            ("x86-64-v2", &["cx16", "popcnt", "sse3", "sse4.1", "sse4.2", "ssse3"]),
            ("x86-64-v3", &["avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe"]),
            ("x86-64-v4", &["avx512bw", "avx512cd", "avx512dq", "avx512f", "avx512vl"]),
        ],
        vector_units: &[
            VectorUnit { feature: Some("avx512f"), bytes: 64, tile_rows: 6, tile_vectors: 4 },
            VectorUnit { feature: Some("avx"), bytes: 32, tile_rows: 6, tile_vectors: 2 },
            VectorUnit { feature: None, bytes: 16, tile_rows: 6, tile_vectors: 2 },
        ],
    },
    Architecture {
        name: "aarch64",
        triple: "aarch64-unknown-linux-gnu",
        cpus: &[("generic", &[])],
        vector_units: &[VectorUnit { feature: None, bytes: 16, tile_rows: 6, tile_vectors: 4 }],
    },
];

/// The machine that code is compiled for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    /// Its instruction set and system.
    pub architecture: &'static Architecture,
    /// What the user called the CPU.
    pub cpu: String,
    /// All that the code may use beyond the architecture's first CPU, by LLVM's names.
    pub features: Vec<&'static str>,
    /// The CPU for which LLVM schedules instructions.
    pub tuning: String,
    /// Its caches.
    pub caches: Caches,
}

impl Architecture {
    /// The architecture that Rust calls `name`.
    pub fn named(name: &str) -> Result<&'static Self> {
        match ARCHITECTURES.iter().find(|architecture| architecture.name == name) {
            Some(architecture) => Ok(architecture),
            None => bail!(Compile, "code cannot be compiled for {name}"),
        }
    }

    /// One of the CPUs that have a name.
    pub fn cpu(&'static self, name: &str) -> Result<Target> {
        let Some(last) = self.cpus.iter().position(|(own, _)| *own == name) else {
            let names = list(self.cpus.iter().map(|(own, _)| own));
            bail!(Compile, "the CPU `{name}` is not one of native, {names}");
        };
        let features = self.cpus[..=last].iter().flat_map(|(_, added)| added.iter().copied());
        Ok(self.describe(name, features.collect(), "generic".into()))
    }

    /// Any other CPU.
    pub fn describe(
        &'static self,
        cpu: &str,
        features: Vec<&'static str>,
        tuning: String,
    ) -> Target {
        Target { architecture: self, cpu: cpu.into(), features, tuning, caches: CACHES }
    }
}

impl Target {
    /// Its best vector unit.
    pub fn vector_unit(&self) -> &'static VectorUnit {
        let is_present =
            |unit: &&VectorUnit| unit.feature.is_none_or(|name| self.features.contains(&name));
        self.architecture.vector_units.iter().find(is_present).expect("the last needs no feature")
    }

    /// A manifest that names this target, and has no functions yet.
    pub fn manifest(&self, threads: usize) -> Manifest {
        Manifest {
            target: format!("{}-linux", self.architecture.name),
            cpu: self.cpu.clone(),
            features: self.features.iter().map(ToString::to_string).collect(),
            threads,
            ..Manifest::default()
        }
    }
}
