//! Several CPU levels in one object.

use crate::error::{Result, bail};
use crate::target::Target;

/// The lowest of some CPUs of one platform, and the others in rising order, each once.
pub fn in_order(mut targets: Vec<Target>) -> Result<(Target, Vec<Target>)> {
    targets.sort_by(|a, b| (a.features.len(), &a.cpu).cmp(&(b.features.len(), &b.cpu)));
    targets.dedup();
    if targets.is_empty() {
        bail!(Compile, "the list of CPUs is empty");
    }
    Ok((targets.remove(0), targets))
}

/// The symbol of a CPU level's table or entries. Only code that is linked into a program, beside
/// other modules, has a namespace.
pub fn level_symbol(symbol: &str, namespace: Option<&str>, level: usize) -> String {
    let namespace = namespace.map(|namespace| format!("_{namespace}")).unwrap_or_default();
    if level == 0 { format!("{symbol}{namespace}") } else { format!("{symbol}{namespace}_{level}") }
}
