//! A module's code for one target, and the file that keeps it.
//!
//! The file is a line that gives its version, and then fields, each after its length as eight bytes
//! with the lowest first. The last field is a digest of the others.

use mlir_memref_format::error::{Result, bail};

const MAGIC: &[u8] = b"mlir-memref prebuilt ";
const VERSION: &[u8] = b"1\n";

#[derive(Debug, PartialEq)]
pub(crate) struct Code {
    pub fingerprint: String,
    pub target: String,
    /// Why the compiler could not verify the module.
    pub unverified: Option<String>,
    /// One for each CPU level.
    pub manifests: String,
    pub archive: Vec<u8>,
}

impl Code {
    pub fn to_bytes(&self) -> Vec<u8> {
        let fields = [
            self.fingerprint.as_bytes(),
            self.target.as_bytes(),
            self.unverified.as_deref().unwrap_or_default().as_bytes(),
            self.manifests.as_bytes(),
            &self.archive,
        ];
        let mut bytes = [MAGIC, VERSION].concat();
        for field in fields.into_iter().chain([digest(fields).as_bytes()]) {
            bytes.extend((field.len() as u64).to_le_bytes());
            bytes.extend(field);
        }
        bytes
    }

    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let Some(rest) = bytes.strip_prefix(MAGIC) else { bail!(Load, "it is not prebuilt code") };
        let Some(mut rest) = rest.strip_prefix(VERSION) else {
            bail!(Load, "it is damaged, or from a later release of mlir-memref-build")
        };
        let fields = std::iter::from_fn(|| {
            let length = u64::from_le_bytes(rest.split_off(..8)?.try_into().ok()?);
            rest.split_off(..length.try_into().ok()?)
        });
        let fields: Vec<_> = fields.collect();
        let text = |field| String::from_utf8_lossy(field).into_owned();
        match fields[..] {
            [fingerprint, target, unverified, manifests, archive, sum]
                if digest(fields[..5].iter().copied()).as_bytes() == sum =>
            {
                Ok(Self {
                    fingerprint: text(fingerprint),
                    target: text(target),
                    unverified: (!unverified.is_empty()).then(|| text(unverified)),
                    manifests: text(manifests),
                    archive: archive.into(),
                })
            }
            _ => bail!(Load, "it is cut off or damaged"),
        }
    }
}

/// FNV-1a, of 128 bits. It catches accidents: whoever can edit a package can run any code already.
pub(crate) fn digest<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> String {
    let mut state: u128 = 0x6c62_272e_07bb_0142_62b8_2175_6295_c58d;
    for part in parts {
        for &byte in (part.len() as u64).to_le_bytes().iter().chain(part) {
            state = (state ^ u128::from(byte)).wrapping_mul((1 << 88) + 0x13b);
        }
    }
    format!("{state:032x}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_read_back_only_if_it_is_whole_and_unchanged() {
        let code = Code {
            fingerprint: "12".into(),
            target: "t".into(),
            unverified: Some("why".into()),
            manifests: "a\nb".into(),
            archive: vec![0, 255],
        };
        let bytes = code.to_bytes();
        assert_eq!(Code::parse(&bytes).unwrap(), code);
        for index in 0..bytes.len() {
            let mut changed = bytes.clone();
            changed[index] ^= 1;
            assert!(Code::parse(&changed).is_err() && Code::parse(&bytes[..index]).is_err());
        }
    }
}
