//! A manifest that parses prints as text that parses to the same, and is refused if it is cut.
#![no_main]

use mlir_memref_format::manifest::Manifest;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(manifest) = Manifest::parse(bytes) else { return };
    let text = manifest.to_text().into_bytes();
    assert_eq!(Manifest::parse(&text).unwrap(), manifest);
    assert!(Manifest::parse(&text[..bytes.len() % (text.len() - 1)]).is_err());
});
