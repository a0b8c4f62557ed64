//! The machines that code can be compiled for, as data.

use crate::error::{Result, bail, list};
use crate::manifest::Manifest;

/// An instruction set, with a system that runs on it.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Platform {
    /// As Rust spells it.
    pub triple: &'static str,
    /// As LLVM spells it.
    pub llvm_triple: &'static str,
    /// Its instruction set.
    pub architecture: &'static Architecture,
    /// Its operating system.
    pub system: System,
    /// A CPU that every such machine can stand in for.
    pub baseline: &'static str,
}

/// An operating system, which decides the format of object files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum System {
    /// It has ELF.
    Linux,
    /// It has Mach-O.
    Mac,
    /// It has COFF and PE.
    Windows,
}

/// An instruction set.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Architecture {
    /// As Rust spells it.
    pub name: &'static str,
    /// The CPUs that can be asked for by name, each with the features that it adds to the one before.
    pub cpus: &'static [(&'static str, &'static [&'static str])],
    /// The best first. The last one needs no feature.
    pub vector_units: &'static [VectorUnit],
    /// The best first.
    pub dot_products: &'static [DotProduct],
}

/// An instruction that multiplies narrow integers, and sums each group of products into a lane of 32
/// bits.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct DotProduct {
    /// The feature that brings it.
    pub feature: Option<&'static str>,
    /// The size of its registers.
    pub bytes: i64,
    /// The integers in a lane: 4 or 2.
    pub group: i64,
    /// Whether it takes the first factor as unsigned. The second is signed.
    pub is_first_unsigned: bool,
    /// Whether it takes the old sums too, before the factors.
    pub accumulates: bool,
    /// As LLVM calls it.
    pub intrinsic: &'static str,
    /// If it first sums pairs in 16 bits: the largest size of a second factor with which those cannot
    /// saturate. It is used only for constants that keep to that, and the row for pairs finishes its work.
    pub largest_weight: Option<i64>,
}

const fn pairs(feature: Option<&'static str>, bytes: i64, intrinsic: &'static str) -> DotProduct {
    let (is_first_unsigned, accumulates, largest_weight) = (false, false, None);
    DotProduct {
        feature,
        bytes,
        group: 2,
        is_first_unsigned,
        accumulates,
        intrinsic,
        largest_weight,
    }
}

const fn quads(feature: &'static str, bytes: i64, intrinsic: &'static str) -> DotProduct {
    DotProduct { group: 4, accumulates: true, ..pairs(Some(feature), bytes, intrinsic) }
}

const fn vnni(feature: &'static str, bytes: i64, intrinsic: &'static str) -> DotProduct {
    DotProduct { is_first_unsigned: true, ..quads(feature, bytes, intrinsic) }
}

const fn small_weights(feature: &'static str, bytes: i64, intrinsic: &'static str) -> DotProduct {
    DotProduct { accumulates: false, largest_weight: Some(64), ..vnni(feature, bytes, intrinsic) }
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
    /// The most registers in each row of that tile.
    pub tile_vectors: i64,
    /// Whether part of a register is loaded and stored as cheaply as all of it.
    pub has_masks: bool,
}

/// How much of each cache a kernel may count on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Caches {
    /// The bytes of the first level for each row of a tile, which it shares with a panel.
    pub row_bytes: i64,
    /// Half of the second level.
    pub block_bytes: i64,
    /// A core's share of the last level.
    pub slab_bytes: i64,
}

impl Caches {
    /// The shares of a first and a second level of these sizes. Sizes that no core has are cut.
    pub fn within([first, second]: [i64; 2]) -> Self {
        Self {
            row_bytes: first.clamp(32 << 10, 64 << 10) / 1024 * 96,
            block_bytes: second.clamp(256 << 10, 2 << 20) / 2,
            slab_bytes: 8 << 20,
        }
    }
}

/// The caches assumed for a CPU that is only named.
const SMALL_CACHES: [i64; 2] = [32 << 10, 512 << 10];

static X86_64: Architecture = Architecture {
    name: "x86_64",
    cpus: &[
        ("x86-64", &[]),
        ("x86-64-v2", &["cx16", "popcnt", "sse3", "sse4.1", "sse4.2", "ssse3"]),
        ("x86-64-v3", &["avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe"]),
        ("x86-64-v4", &["avx512bw", "avx512cd", "avx512dq", "avx512f", "avx512vl"]),
        ("cascadelake", &["avx512vnni"]),
    ],
    vector_units: &[
        VectorUnit {
            feature: Some("avx512f"),
            bytes: 64,
            tile_rows: 6,
            tile_vectors: 4,
            has_masks: true,
        },
        VectorUnit {
            feature: Some("avx"),
            bytes: 32,
            tile_rows: 6,
            tile_vectors: 2,
            has_masks: false,
        },
        VectorUnit { feature: None, bytes: 16, tile_rows: 6, tile_vectors: 2, has_masks: false },
    ],
    // With VNNI, LLVM joins a sum of pairs and the addition after it.
    dot_products: &[
        vnni("avx512vnni", 64, "llvm.x86.avx512.vpdpbusd.512"),
        vnni("avxvnni", 32, "llvm.x86.avx512.vpdpbusd.256"),
        small_weights("avx512bw", 64, "llvm.x86.avx512.pmaddubs.w.512"),
        small_weights("avx2", 32, "llvm.x86.avx2.pmadd.ub.sw"),
        pairs(Some("avx512bw"), 64, "llvm.x86.avx512.pmaddw.d.512"),
        pairs(Some("avx2"), 32, "llvm.x86.avx2.pmadd.wd"),
        pairs(None, 16, "llvm.x86.sse2.pmadd.wd"),
    ],
};

static AARCH64: Architecture = Architecture {
    name: "aarch64",
    cpus: &[
        ("generic", &[]),
        ("neoverse-n1", &["crc", "dotprod", "fullfp16", "lse", "rcpc", "rdm"]),
        ("apple-m1", &["fp16fml"]),
        ("apple-m2", &["bf16", "i8mm"]),
        // Its scalable vectors are not used.
        ("neoverse-v1", &[]),
    ],
    vector_units: &[VectorUnit {
        feature: None,
        bytes: 16,
        tile_rows: 6,
        tile_vectors: 4,
        has_masks: false,
    }],
    dot_products: &[quads("dotprod", 16, "llvm.aarch64.neon.sdot")],
};

/// The oldest macOS that code for a Mac runs on, as the triples below also say.
pub const OLDEST_MACOS: &str = "11.0";

/// Every platform that the compiler knows.
pub static PLATFORMS: [Platform; 6] = {
    use System::{Linux, Mac, Windows};
    const fn row(
        triple: &'static str,
        llvm_triple: &'static str,
        architecture: &'static Architecture,
        system: System,
        baseline: &'static str,
    ) -> Platform {
        Platform { triple, llvm_triple, architecture, system, baseline }
    }
    [
        row("x86_64-unknown-linux-gnu", "x86_64-unknown-linux-gnu", &X86_64, Linux, "x86-64"),
        row("aarch64-unknown-linux-gnu", "aarch64-unknown-linux-gnu", &AARCH64, Linux, "generic"),
        row("x86_64-apple-darwin", "x86_64-apple-macosx11.0", &X86_64, Mac, "x86-64-v2"),
        row("aarch64-apple-darwin", "arm64-apple-macosx11.0", &AARCH64, Mac, "apple-m1"),
        row("x86_64-pc-windows-gnu", "x86_64-w64-windows-gnu", &X86_64, Windows, "x86-64"),
        row("x86_64-pc-windows-msvc", "x86_64-pc-windows-msvc", &X86_64, Windows, "x86-64"),
    ]
};

/// The machine that code is compiled for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    /// Its instruction set and system.
    pub platform: &'static Platform,
    /// What the user called the CPU.
    pub cpu: String,
    /// All that the code may use beyond the architecture's first CPU, by LLVM's names.
    pub features: Vec<&'static str>,
    /// The CPU for which LLVM schedules instructions.
    pub tuning: String,
    /// Its caches.
    pub caches: Caches,
}

impl System {
    /// As Rust spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Linux => "linux",
            Self::Mac => "macos",
            Self::Windows => "windows",
        }
    }

    /// The section that holds a manifest. PE cuts a name to eight bytes.
    pub fn manifest_section(self) -> &'static str {
        match self {
            Self::Linux => ".mlir_memref",
            Self::Mac => "__mlir_memref",
            Self::Windows => ".memref",
        }
    }

    /// How the names of its shared libraries end.
    pub fn library_extension(self) -> &'static str {
        match self {
            Self::Linux => "so",
            Self::Mac => "dylib",
            Self::Windows => "dll",
        }
    }
}

impl Platform {
    /// The platform with this triple, as Cargo's `TARGET` gives it.
    pub fn named(triple: &str) -> Result<&'static Self> {
        match PLATFORMS.iter().find(|platform| platform.triple == triple) {
            Some(platform) => Ok(platform),
            None => {
                let triples = list(PLATFORMS.iter().map(|platform| platform.triple));
                bail!(Compile, "the target `{triple}` is not one of {triples}")
            }
        }
    }

    /// The platform that this program was built for.
    pub fn host() -> Result<&'static Self> {
        let rest = match std::env::consts::OS {
            "linux" => "unknown-linux-gnu",
            "macos" => "apple-darwin",
            "windows" if cfg!(target_env = "msvc") => "pc-windows-msvc",
            "windows" => "pc-windows-gnu",
            other => other,
        };
        Self::named(&format!("{}-{rest}", std::env::consts::ARCH))
    }

    /// One of the CPUs that have a name.
    pub fn cpu(&'static self, name: &str) -> Result<Target> {
        let cpus = self.architecture.cpus;
        let Some(last) = cpus.iter().position(|(own, _)| *own == name) else {
            let names = list(cpus.iter().map(|(own, _)| own));
            bail!(Compile, "the CPU `{name}` is not one of native, {names}");
        };
        let features = cpus[..=last].iter().flat_map(|(_, added)| added.iter().copied());
        Ok(self.describe(name, features.collect(), "generic".into()))
    }

    /// Any other CPU.
    pub fn describe(
        &'static self,
        cpu: &str,
        features: Vec<&'static str>,
        tuning: String,
    ) -> Target {
        Target {
            platform: self,
            cpu: cpu.into(),
            features,
            tuning,
            caches: Caches::within(SMALL_CACHES),
        }
    }
}

impl Target {
    /// Its best vector unit.
    pub fn vector_unit(&self) -> &'static VectorUnit {
        let is_present =
            |unit: &&VectorUnit| unit.feature.is_none_or(|name| self.features.contains(&name));
        let units = self.platform.architecture.vector_units;
        units.iter().find(is_present).expect("the last needs no feature")
    }

    /// The dot products of that unit, the best first.
    pub fn dot_products(&self) -> impl Iterator<Item = &'static DotProduct> {
        self.platform.architecture.dot_products.iter().filter(|dot| {
            dot.bytes == self.vector_unit().bytes
                && dot.feature.is_none_or(|name| self.features.contains(&name))
        })
    }

    /// A manifest that names this target, and has no functions yet.
    pub fn manifest(&self, threads: usize) -> Manifest {
        Manifest {
            target: format!("{}-{}", self.platform.architecture.name, self.platform.system.name()),
            cpu: self.cpu.clone(),
            features: self.features.iter().map(ToString::to_string).collect(),
            threads,
            ..Manifest::default()
        }
    }
}
