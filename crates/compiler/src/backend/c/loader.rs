//! Does at the first call what Rust's loader would: chooses the CPU level, and fills its table.

use mlir_memref_format::error::list;
use mlir_memref_format::levels::level_symbol;
use mlir_memref_format::manifest::{Import, Manifest, Origin};
use mlir_memref_format::table::{ENTRIES_SYMBOL, TABLE_SYMBOL, TableSlot, is_helper};
use mlir_memref_format::target::Target;

use super::Code;
use super::names::Names;
use super::wrappers::machine_types;

const SLOTS: [(TableSlot, &str); 8] = [
    (TableSlot::Allocate, "allocate"),
    (TableSlot::Release, "release"),
    (TableSlot::Reallocate, "reallocate"),
    (TableSlot::Fail, "fail"),
    (TableSlot::HasFailed, "has_failed"),
    (TableSlot::Parallel, "parallel"),
    (TableSlot::Mark, "mark"),
    (TableSlot::Sweep, "sweep"),
];

/// Each feature's bits in what `cpuid.ll` gives. Wide registers also need the system to save them.
const X86_FEATURES: [(&str, &[u8]); 21] = [
    ("sse3", &[0]),
    ("ssse3", &[9]),
    ("fma", &[12]),
    ("cx16", &[13]),
    ("sse4.1", &[19]),
    ("sse4.2", &[20]),
    ("movbe", &[22]),
    ("popcnt", &[23]),
    ("avx", &[28, 97, 98]),
    ("f16c", &[29]),
    ("bmi", &[35]),
    ("avx2", &[37]),
    ("bmi2", &[40]),
    ("avx512f", &[48, 101, 102, 103]),
    ("avx512dq", &[49]),
    ("avx512cd", &[60]),
    ("avx512bw", &[62]),
    ("avx512vl", &[63]),
    ("lzcnt", &[69]),
    ("avx512vnni", &[107]),
    ("avxvnni", &[108]),
];

/// A slot of the table that the caller must fill.
pub(super) struct Binding<'a> {
    pub name: &'a str,
    /// What it is, for people.
    pub description: String,
    slot: usize,
}

pub(super) fn bindings(manifest: &Manifest) -> Vec<Binding<'_>> {
    let imports = (TableSlot::FirstImport as usize..).zip(&manifest.imports);
    let functions = imports.filter(|(_, import)| !is_in_libm(import)).map(|(slot, import)| {
        let signature = import.signature.as_ref().map(ToString::to_string).unwrap_or_default();
        Binding { name: &import.symbol, description: format!("a function {signature}"), slot }
    });
    let globals = (manifest.first_global_slot()..).zip(&manifest.globals);
    let weights =
        globals.filter(|(_, global)| global.origin == Origin::Extern).map(|(slot, global)| {
            let access = if global.is_mutable { ", which are written" } else { "" };
            Binding {
                name: &global.name,
                description: format!("the elements of {}{access}", global.ty),
                slot,
            }
        });
    functions.chain(weights).collect()
}

fn is_in_libm(import: &Import) -> bool {
    import.is_known() && !is_helper(&import.symbol)
}

pub(super) fn define(
    code: &mut Code,
    names: &Names,
    levels: &[&Manifest],
    target: &Target,
    namespace: Option<&str>,
) {
    let (prefix, manifest, bindings) = (&names.prefix, levels[0], bindings(levels[0]));
    let places: Vec<_> = bindings.iter().map(|_| code.global("global ptr null")).collect();

    code.line(format_args!("define void @{prefix}_free(ptr %memory) {{"));
    code.line("call void @free(ptr %memory)\nret void\n}");

    code.line(format_args!("define i32 @{prefix}_bind(ptr %name, ptr %address) {{"));
    let mut status = "$BAD_ARGUMENT".to_string();
    for (binding, place) in bindings.iter().zip(&places) {
        let name = code.string(binding.name);
        let is_it = code
            .value(format_args!("call i1 @bind(ptr %name, ptr %address, ptr {name}, ptr {place})"));
        status = code.value(format_args!("select i1 {is_it}, i32 $OK, i32 {status}"));
    }
    code.line(format_args!("ret i32 {status}\n}}"));

    code.line("define internal ptr @fill_table(ptr %call) {");
    let [table, entries] = choose_level(code, levels, target, namespace);
    let mut fixed = SLOTS.map(|(slot, function)| (slot as usize, function)).to_vec();
    for (slot, import) in (TableSlot::FirstImport as usize..).zip(&manifest.imports) {
        if let Some(signature) = import.signature.as_ref().filter(|_| is_in_libm(import)) {
            let inputs = signature.parameters().iter().flat_map(|own| machine_types(own.ty()));
            let result = list(signature.results().iter().flat_map(machine_types));
            code.globals += &format!("declare {result} @{}({})\n", import.symbol, list(inputs));
            fixed.push((slot, &import.symbol));
        }
    }
    for (slot, function) in fixed {
        code.line(format_args!("call void @set_slot(ptr {table}, i64 {slot}, ptr @{function})"));
    }
    for (Binding { name, slot, .. }, place) in bindings.iter().zip(&places) {
        let complaint = code.string(&format!("nothing defines `{name}`: give it to {prefix}_bind"));
        code.line(format_args!(
            "call void @connect(ptr %call, ptr {table}, i64 {slot}, ptr {place}, ptr {complaint})"
        ));
    }
    code.line(format_args!("ret ptr {entries}\n}}"));
}

/// The table and the entries of the highest level that the CPU can run. Only x86-64 can be asked.
fn choose_level(
    code: &mut Code,
    levels: &[&Manifest],
    target: &Target,
    namespace: Option<&str>,
) -> [String; 2] {
    let declare = |code: &mut Code, level| {
        [TABLE_SYMBOL, ENTRIES_SYMBOL].map(|symbol| {
            let name = format!("@{}", level_symbol(symbol, namespace, level));
            code.globals += &format!("{name} = external global ptr\n");
            name
        })
    };
    let mut chosen = declare(code, 0);
    if target.platform.architecture.name != "x86_64" {
        return chosen;
    }
    code.globals += include_str!("cpuid.ll");
    let present = code.value("call i128 @cpu_features()");
    for (level, manifest) in levels.iter().enumerate() {
        let needed = feature_bits(manifest.features.iter().map(String::as_str));
        let common = code.value(format_args!("and i128 {present}, {needed}"));
        let fits = code.value(format_args!("icmp eq i128 {common}, {needed}"));
        if level == 0 {
            let text = format!(
                "the code was built for the CPU `{}`, and this CPU lacks some of {}",
                manifest.cpu,
                list(&manifest.features)
            );
            let text = code.string(&text);
            code.line(format_args!(
                "call void @require(ptr %call, i1 {fits}, i32 $CANNOT_RUN, ptr {text}, i64 0, i64 0)"
            ));
        } else if (&manifest.imports, &manifest.globals) == (&levels[0].imports, &levels[0].globals)
        {
            for (lower, own) in chosen.iter_mut().zip(declare(code, level)) {
                *lower = code.value(format_args!("select i1 {fits}, ptr {own}, ptr {lower}"));
            }
        }
    }
    chosen
}

fn feature_bits<'a>(features: impl Iterator<Item = &'a str>) -> u128 {
    let bits = |feature| {
        let row = X86_FEATURES.iter().find(|(name, _)| *name == feature);
        row.unwrap_or_else(|| panic!("`{feature}` has no bit of `cpuid`")).1
    };
    features.flat_map(bits).fold(0, |all, bit| all | 1 << bit)
}
