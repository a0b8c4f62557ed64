//! A compiler's settings and its output as bytes, for a worker or the cache. Only the same build of
//! this crate reads them back.
#![forbid(unsafe_code)]

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read, Write};

use borsh::{BorshDeserialize, BorshSerialize};
use mlir_memref_compiler::{Artifact, ForC, Options, Request};
use mlir_memref_format::manifest::Manifest;
use mlir_memref_format::options::{OptLevel, Pipeline};

use crate::error::{Error, ErrorKind, Location};

const LEVELS: [OptLevel; 4] = [OptLevel::O0, OptLevel::O1, OptLevel::O2, OptLevel::O3];
/// The kinds of error that compiling gives.
const KINDS: [ErrorKind; 5] = {
    use ErrorKind::{Compile, InvalidData, Mismatch, Signature, Unverified};
    [Compile, InvalidData, Mismatch, Signature, Unverified]
};

/// Writes a part with its length. Large ones go this way, so that they are never copied.
pub(super) fn write_part(to: &mut impl Write, part: &[u8]) -> io::Result<()> {
    to.write_all(&(part.len() as u64).to_le_bytes())?;
    to.write_all(part)
}

pub(super) fn read_part(from: &mut impl Read) -> io::Result<Vec<u8>> {
    let (length, mut part) = (u64::deserialize_reader(from)?, Vec::new());
    part.try_reserve_exact(length as usize)?;
    match from.take(length).read_to_end(&mut part)? as u64 == length {
        true => Ok(part),
        false => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}

pub(super) fn encode(value: &impl BorshSerialize) -> Vec<u8> {
    borsh::to_vec(value).expect("no list of ours has 2^32 items")
}

/// All but the higher levels, which follow from the names of the CPUs.
pub(super) fn encode_options(options: &Options) -> Vec<u8> {
    let Options {
        pipeline,
        schedule,
        signatures,
        donors,
        any_strides,
        opt_level,
        checks,
        exact_arithmetic,
        threads,
        exports,
        stoppable,
        profile,
        debug_folder,
        higher_levels: _,
        namespace,
        c_prefix,
    } = options;
    let custom = if let Pipeline::Custom(passes) = pipeline { Some(passes) } else { None };
    let signatures: BTreeMap<_, _> =
        signatures.iter().map(|(name, own)| (name, own.to_string())).collect();
    encode(&(
        (custom, *pipeline == Pipeline::Plain, schedule, signatures, *opt_level as usize),
        (donors, any_strides, exports, threads),
        (checks, exact_arithmetic, stoppable, profile),
        (debug_folder, namespace, c_prefix),
    ))
}

pub(super) fn decode_options(bytes: &[u8]) -> io::Result<Options> {
    type Lowering = (Option<String>, bool, Option<String>, BTreeMap<String, String>, usize);
    let (
        (custom, is_plain, schedule, signatures, level),
        (donors, any_strides, exports, threads),
        (checks, exact_arithmetic, stoppable, profile),
        (debug_folder, namespace, c_prefix),
    ): (Lowering, (_, BTreeSet<_>, _, _), _, _) = borsh::from_slice(bytes)?;
    let signatures = signatures.into_iter().map(|(name, text)| Ok((name, text.parse()?)));
    let built_in = if is_plain { Pipeline::Plain } else { Pipeline::Fast };
    Ok(Options {
        pipeline: custom.map_or(built_in, Pipeline::Custom),
        schedule,
        signatures: signatures.collect::<Result<_, Error>>().map_err(io::Error::other)?,
        donors,
        any_strides,
        opt_level: LEVELS[level],
        checks,
        exact_arithmetic,
        threads,
        exports,
        stoppable,
        profile,
        debug_folder,
        higher_levels: Vec::new(),
        namespace,
        c_prefix,
    })
}

pub(super) fn encode_error(error: &Error) -> Vec<u8> {
    let kind = KINDS.iter().position(|&kind| kind == error.kind()).unwrap_or(0);
    let place = error.location().map(|place| (place.file(), place.line(), place.column()));
    encode(&(kind, error.to_string(), place))
}

pub(super) fn decode_error(bytes: &[u8]) -> io::Result<Error> {
    let (kind, message, place): (usize, String, Option<_>) = borsh::from_slice(bytes)?;
    let place = place.map(|(file, line, column)| Location::new(file, line, column));
    Ok(Error::new(KINDS[kind % KINDS.len()], message).with_location(place))
}

/// All but the object, and what the request says.
pub(super) fn encode_artifact(artifact: &Artifact) -> Vec<u8> {
    let Artifact { manifest, higher_levels, platform: _, object: _, plans, unverified, for_c } =
        artifact;
    let higher: Vec<_> = higher_levels.iter().map(Manifest::to_text).collect();
    let for_c = for_c.as_ref().map(|code| (&code.header, &code.bitcode));
    encode(&(manifest.to_text(), higher, plans, unverified.as_ref().map(encode_error), for_c))
}

pub(super) fn decode_artifact(
    bytes: &[u8],
    object: Vec<u8>,
    request: &Request,
) -> io::Result<Artifact> {
    let (lowest, higher, plans, unverified, for_c): (_, Vec<_>, _, Option<Vec<u8>>, Option<_>) =
        borsh::from_slice(bytes)?;
    let manifest = |text: String| Manifest::parse(text.as_bytes()).map_err(io::Error::other);
    let (target, opt_level) = (request.target.clone(), request.options.opt_level);
    Ok(Artifact {
        manifest: manifest(lowest)?,
        higher_levels: higher.into_iter().map(manifest).collect::<io::Result<_>>()?,
        platform: target.platform,
        object,
        plans,
        unverified: unverified.as_deref().map(decode_error).transpose()?,
        for_c: for_c.map(|(header, bitcode)| ForC { header, bitcode, target, opt_level }),
    })
}

pub(super) fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
