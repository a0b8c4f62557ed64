//! What compiled code says about itself. docs/library-format.md describes the format.
#![allow(missing_docs, reason = "the manual describes the format")]

use crate::error::{Location, Result, bail, error};
use crate::formula::Formula;
use crate::signature::{Signature, Type};
use crate::table::TableSlot;

pub const MANIFEST_SYMBOL: &str = "mlir_memref_manifest";
const MAGIC: &str = "mlir-memref";
/// Covers the manifest, the runtime table and the frame. Every earlier version must still open.
const FORMAT_VERSION: u32 = 2;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Manifest {
    pub target: String,
    pub cpu: String,
    pub features: Vec<String>,
    pub threads: usize,
    pub state: State,
    /// Each public function with its signature, or with the reason why it cannot be called.
    pub functions: Vec<(String, Result<Signature, String>)>,
    pub imports: Vec<Import>,
    pub globals: Vec<Global>,
    pub shapes: Vec<ResultShape>,
    /// Whether the code polls for being stopped.
    pub is_stoppable: bool,
    /// Whether the file has debug information.
    pub has_lines: bool,
    /// In code that can be profiled: one for each function, and then the operations.
    pub sites: Vec<Site>,
}

/// What a profile gives time to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    pub location: Option<Location>,
    pub operation: String,
    pub kernel: String,
}

/// A global that is public, or whose value is bound at load.
#[derive(Clone, Debug, PartialEq)]
pub struct Global {
    pub name: String,
    /// A row-major array of static shape.
    pub ty: Type,
    pub is_mutable: bool,
    pub origin: Origin,
    /// What the code assumes of an extern one's address, beyond its elements' own alignment.
    pub alignment: usize,
}

/// Where a global's first value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Defined,
    /// It must be bound at load.
    Extern,
    /// It is defined as zeros, for which a value may be given at load.
    Blank,
}

/// The sizes of a result whose shape is dynamic, but follows from the arguments' sizes and integers.
#[derive(Clone, Debug, PartialEq)]
pub struct ResultShape {
    /// A position in [`Manifest::functions`].
    pub function: usize,
    pub result: usize,
    pub sizes: Vec<Formula>,
}

const ACCESS: [&str; 2] = ["constant", "mutable"];
const ORIGINS: [(Origin, &str); 3] =
    [(Origin::Defined, "defined"), (Origin::Extern, "extern"), (Origin::Blank, "blank")];

/// What calls of a module share.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    #[default]
    None,
    /// Mutable globals, so calls take turns.
    Globals,
    /// Its allocations too, because globals may point to them or other threads may free them.
    Memory,
}

const STATES: [(State, &str); 3] =
    [(State::None, "none"), (State::Globals, "globals"), (State::Memory, "memory")];

/// A function that the code calls through its table.
#[derive(Clone, Debug, PartialEq)]
pub struct Import {
    pub name: String,
    /// What a shared library calls it.
    pub symbol: String,
    /// Present if a host function can stand for it.
    pub signature: Option<Signature>,
}

impl Global {
    pub fn can_have(ty: &Type) -> bool {
        matches!(ty, Type::Array(array) if array.layout().is_none())
            && ty.shape().is_some_and(|shape| !shape.contains(&None))
    }
}

const ESCAPES: [(&str, &str); 4] = [("%", "%25"), ("\t", "%09"), ("\n", "%0A"), ("\0", "%00")];

impl Manifest {
    pub fn first_global_slot(&self) -> usize {
        TableSlot::FirstImport as usize + self.imports.len()
    }

    pub fn table_length(&self) -> usize {
        self.first_global_slot() + self.globals.len()
    }

    pub fn to_text(&self) -> String {
        let mut text = String::new();
        let mut line = |fields: &[&str]| {
            let escape = |field: &&str| {
                ESCAPES.iter().fold(field.to_string(), |field, (plain, escaped)| {
                    field.replace(plain, escaped)
                })
            };
            text += &fields.iter().map(escape).collect::<Vec<_>>().join("\t");
            text.push('\n');
        };
        line(&[MAGIC, &FORMAT_VERSION.to_string()]);
        line(&["target", &self.target]);
        line(&["cpu", &self.cpu, &self.features.join(",")]);
        line(&["threads", &self.threads.to_string()]);
        line(&["state", STATES[self.state as usize].1]);
        for (name, signature) in &self.functions {
            match signature {
                Ok(signature) => line(&["function", name, &signature.to_string()]),
                Err(reason) => line(&["refused", name, reason]),
            }
        }
        for Import { name, symbol, signature } in &self.imports {
            line(&[
                "import",
                name,
                symbol,
                &signature.as_ref().map(Signature::to_string).unwrap_or_default(),
            ]);
        }
        for Global { name, ty, is_mutable, origin, alignment } in &self.globals {
            let (access, origin) = (ACCESS[*is_mutable as usize], ORIGINS[*origin as usize].1);
            line(&["global", name, &ty.to_string(), access, origin, &alignment.to_string()]);
        }
        for ResultShape { function, result, sizes } in &self.shapes {
            let sizes: Vec<_> = sizes.iter().map(Formula::to_string).collect();
            line(&["shape", &function.to_string(), &result.to_string(), &sizes.join(",")]);
        }
        for (name, is_so) in [("stoppable", self.is_stoppable), ("debug", self.has_lines)] {
            if is_so {
                line(&[name]);
            }
        }
        for Site { location, operation, kernel } in &self.sites {
            let (file, row, column) =
                location.as_ref().map_or(("", 0, 0), |own| (own.file(), own.line(), own.column()));
            line(&["site", file, &row.to_string(), &column.to_string(), operation, kernel]);
        }
        line(&["end"]);
        text
    }

    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let text = String::from_utf8_lossy(bytes);
        let mut lines = text.split('\n');
        let version = lines
            .next()
            .and_then(|line| line.strip_prefix(MAGIC)?.strip_prefix('\t')?.parse::<u32>().ok());
        match version {
            Some(1..=FORMAT_VERSION) => {}
            Some(newer @ 1..) => bail!(
                Load,
                "it has format {newer}, and this release reads up to format {FORMAT_VERSION}: upgrade mlir-memref"
            ),
            _ => bail!(Load, "its manifest is damaged: there is no format version"),
        }
        let mut manifest = Self::default();
        for line in lines {
            if line == "end" {
                return Ok(manifest);
            }
            manifest
                .read_line(line)
                .ok_or_else(|| error!(Load, "its manifest is damaged at `{line:.80}`"))?;
        }
        bail!(Load, "its manifest is cut off")
    }

    /// Reads one manifest for each CPU level, the lowest first.
    pub fn parse_levels(bytes: &[u8]) -> Result<Vec<Self>> {
        let text = String::from_utf8_lossy(bytes);
        let mut levels = text.split_inclusive("\nend\n");
        let lowest = levels.next().unwrap_or_default();
        // A section may be padded.
        let higher = levels.take_while(|level| level.starts_with(MAGIC));
        [lowest].into_iter().chain(higher).map(|level| Self::parse(level.as_bytes())).collect()
    }

    fn read_line(&mut self, line: &str) -> Option<()> {
        let unescape = |field: &str| {
            ESCAPES
                .iter()
                .rfold(field.to_string(), |field, (plain, escaped)| field.replace(escaped, plain))
        };
        let fields: Vec<_> = line.split('\t').map(unescape).collect();
        match (fields[0].as_str(), &fields[1..]) {
            ("target", [target]) => self.target = target.clone(),
            ("cpu", [cpu, features]) if !features.split_terminator(',').any(str::is_empty) => {
                self.cpu = cpu.clone();
                self.features = features.split_terminator(',').map(String::from).collect();
            }
            ("threads", [threads]) => self.threads = threads.parse().ok()?,
            ("state", [state]) => self.state = STATES.iter().find(|(_, name)| name == state)?.0,
            ("function", [name, signature]) => {
                self.functions.push((name.clone(), Ok(signature.parse().ok()?)))
            }
            ("refused", [name, reason]) => self.functions.push((name.clone(), Err(reason.clone()))),
            ("import", [name, symbol, signature]) => {
                let signature =
                    if signature.is_empty() { None } else { Some(signature.parse().ok()?) };
                self.imports.push(Import { name: name.clone(), symbol: symbol.clone(), signature });
            }
            ("global", [name, ty, access, origin, alignment]) => {
                self.globals.push(Global {
                    name: name.clone(),
                    ty: ty.parse().ok().filter(Global::can_have)?,
                    is_mutable: ACCESS.iter().position(|own| own == access)? == 1,
                    origin: ORIGINS.iter().find(|(_, name)| name == origin)?.0,
                    alignment: alignment
                        .parse()
                        .ok()
                        .filter(|own: &usize| own.is_power_of_two())?,
                });
            }
            ("shape", [function, result, sizes]) => self.shapes.push(ResultShape {
                function: function.parse().ok()?,
                result: result.parse().ok()?,
                sizes: sizes.split(',').map(Formula::parse).collect::<Option<_>>()?,
            }),
            ("stoppable", []) => self.is_stoppable = true,
            ("debug", []) => self.has_lines = true,
            ("site", [file, line, column, operation, kernel]) => {
                let place = Location::new(file.clone(), line.parse().ok()?, column.parse().ok()?);
                self.sites.push(Site {
                    location: Some(place).filter(|place| place.line() > 0),
                    operation: operation.clone(),
                    kernel: kernel.clone(),
                });
            }
            _ => return None,
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_feature_must_have_a_name() {
        let parse =
            |features| Manifest::parse(format!("{MAGIC}\t1\ncpu\tx\t{features}\nend\n").as_bytes());
        assert_eq!(parse("avx,fma").unwrap().features, ["avx", "fma"]);
        for features in [",", "avx,,", ",avx", "avx,,fma"] {
            assert!(parse(features).unwrap_err().to_string().contains("damaged at `cpu"));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_name_survives_and_no_prefix_parses(name in "[a%0-9A\t\n\0é]{0,8}", cut in 0.0..1.0) {
            let manifest = Manifest {
                features: vec!["avx".into()],
                state: State::Globals,
                functions: vec![(name.clone(), Ok("(memref<?xf32> {readonly}) -> i1".parse().unwrap())), (name.clone(), Err(name.clone()))],
                globals: vec![Global { name: name.clone(), ty: "memref<2xi8>".parse().unwrap(), is_mutable: true, origin: Origin::Blank, alignment: 8 }],
                shapes: vec![ResultShape { function: 0, result: 1, sizes: vec![Formula::number(2), Formula::parse("$0.0 1 +").unwrap()] }],
                is_stoppable: true,
                sites: [None, Some(Location::new(name.clone(), 1, 2))].map(|location| Site { location, operation: name.clone(), kernel: "loops".into() }).into(),
                imports: vec![Import { name: name.clone(), symbol: name, signature: None }],
                ..Manifest::default()
            };
            let text = manifest.to_text().into_bytes();
            let twice = [&text[..], &text, b"\0\0"].concat();
            prop_assert_eq!(Manifest::parse_levels(&twice).unwrap(), [manifest.clone(), manifest.clone()]);
            prop_assert_eq!(Manifest::parse(&text).unwrap(), manifest);
            prop_assert!(Manifest::parse(&text[..((text.len() - 1) as f64 * cut) as usize]).is_err());
        }
    }
}
