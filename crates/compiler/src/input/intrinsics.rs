//! Refuses the intrinsics that the target lacks, on which LLVM would end the process.

use mlir_memref_format::error::Result;
use mlir_memref_format::target::Target;
use mlir_memref_ir::{Ir, Op};

/// What an operation's or an intrinsic's name starts with, and the architecture that has it.
const ARCHITECTURES: [(&str, &str); 18] = [
    ("llvm.x86.", "x86_64"),
    ("x86vector.", "x86_64"),
    ("amx.", "x86_64"),
    ("llvm.aarch64.neon.", "aarch64"),
    ("llvm.aarch64.", "aarch64"),
    ("arm_neon.intr.", "aarch64"),
    ("arm_neon.2d.", "aarch64"),
    ("llvm.arm.", "arm"),
    ("llvm.amdgcn.", "amdgcn"),
    ("llvm.bpf.", "bpf"),
    ("llvm.hexagon.", "hexagon"),
    ("llvm.loongarch.", "loongarch"),
    ("llvm.mips.", "mips"),
    ("llvm.nvvm.", "nvptx"),
    ("llvm.ppc.", "powerpc"),
    ("llvm.riscv.", "riscv"),
    ("llvm.s390.", "s390x"),
    ("llvm.wasm.", "wasm"),
];

pub(crate) fn check(ir: &Ir, target: &Target) -> Result<()> {
    for op in ir.module().descendants() {
        let name = match op.name() {
            "llvm.call_intrinsic" => op.text("intrin"),
            "llvm.call" | "func.call" => op.callee(),
            name if matches!(op.dialect(), "x86vector" | "amx" | "arm_neon") => name.into(),
            _ => continue,
        };
        let mut families = ARCHITECTURES.into_iter();
        let Some((rest, architecture)) =
            families.find_map(|(start, own)| Some((name.strip_prefix(start)?, own)))
        else {
            continue;
        };
        let (own, cpu) = (target.platform.architecture, &target.cpu);
        if op.ancestors().any(|outer: Op| outer.dialect() == "gpu") {
            continue;
        } else if architecture != own.name {
            let own = own.name;
            return Err(ir.error_at(op, format_args!("`{name}` is for {architecture}, and the target is {own}: write it with the `vector` dialect")));
        }
        let needed = match architecture {
            _ if op.dialect() == "amx" => Some("amx-tile"),
            "x86_64" => x86_feature(rest),
            _ => arm_feature(rest, op),
        };
        if let Some(feature) = needed.filter(|feature| !target.features.contains(feature)) {
            let advice = match own.cpus.iter().find(|(_, added)| added.contains(&feature)) {
                Some((better, _)) => format!("compile for `{better}`, or "),
                None => String::new(),
            };
            return Err(ir.error_at(op, format_args!("`{name}` needs {feature}, which code for the CPU `{cpu}` may not use: {advice}write it with the `vector` dialect")));
        }
    }
    Ok(())
}

/// A family that is not known here stands for itself, and so is refused.
fn x86_feature(name: &str) -> Option<&str> {
    let has = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
    Some(match name.split('.').next()? {
        "sse" | "sse2" | "mmx" | "addcarry" | "subborrow" | "flags" | "int" | "rdtsc"
        | "rdtscp" | "rdpmc" | "atomic" => return None,
        "sse41" => "sse4.1",
        "sse42" => "sse4.2",
        "vcvtps2ph" => "f16c",
        "bmi" if !has(&["bextr"]) => "bmi2",
        "avx" | "avx2" if has(&["vpdpb", "dot.i8"]) => "avxvnniint8",
        "avx2" if has(&["vpdpw"]) => "avxvnniint16",
        "avx" if has(&["_to_f32"]) => "avxneconvert",
        "avx512" if has(&["vpdp"]) && has(&[".512"]) => "avx512vnni",
        "avx512" if has(&["vpdp"]) => "avxvnni",
        "avx512" if has(&["bf16", ".dot"]) => "avx512bf16",
        "avx512" if has(&["vp2intersect"]) => "avx512vp2intersect",
        "avx512" if has(&["vpmadd52"]) => "avx512ifma",
        "avx512" if has(&["vpshufbitqmb"]) => "avx512bitalg",
        "avx512" if has(&["multishift", "var.qi"]) => "avx512vbmi",
        "avx512" => "avx512vl",
        family => family,
    })
}

fn arm_feature(name: &str, op: Op) -> Option<&str> {
    let half = op.context().ty("f16");
    let takes_halves = op.operands().iter().any(|operand| operand.ty().element() == half);
    Some(match name.split('.').next()? {
        "sdot" | "udot" => "dotprod",
        "smmla" | "ummla" | "usmmla" | "usdot" => "i8mm",
        "sqrdmlah" | "sqrdmlsh" => "rdm",
        "fmlal" | "fmlal2" | "fmlsl" | "fmlsl2" => "fp16fml",
        family @ ("crypto" | "sve" | "sme") => family,
        family if family.starts_with("bf") => "bf16",
        family if family.starts_with("crc32") => "crc",
        family if family.starts_with('f') && takes_halves => "fullfp16",
        _ => return None,
    })
}
