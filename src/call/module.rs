//! Loaded code.

use std::fmt;
use std::sync::Arc;

use super::{Callable, Function, GlobalArray, Turn};
use crate::error::{Result, error, list};
use crate::runtime::{Entry, Instance};

/// Code that is ready to be called, whether it was just compiled or came from a library.
///
/// Clones are cheap and share the code and its globals. The code is unloaded once the last
/// `Module` and [`Function`] are dropped, unless it could have left a thread or a callback
/// behind. Results live on.
///
/// Calls run concurrently, except in a module with mutable globals, where they take turns.
#[derive(Clone)]
pub struct Module(pub(super) Arc<Loaded>);

/// A public function, or the reason why its type cannot be called from Rust.
pub(crate) type Declared = (String, Result<Arc<Callable>, String>);

pub(crate) struct Loaded {
    pub functions: Vec<Declared>,
    pub globals: Vec<GlobalArray>,
    /// Shared by the modules that share their globals.
    pub turn: Option<Arc<Turn>>,
    pub allow_copies: bool,
    pub destructors: Option<Entry>,
    /// Its address is in the code's table.
    pub instance: Arc<Instance>,
    /// Keeps the code mapped, and the libraries that it calls.
    pub _code: Box<dyn Send + Sync>,
}

impl Module {
    pub(crate) fn new(loaded: Loaded) -> Self {
        Self(Arc::new(loaded))
    }

    /// Finds a public function.
    ///
    /// # Errors
    ///
    /// Fails if there is none of that name, or if its signature has a type that is not supported.
    pub fn function(&self, name: &str) -> Result<Function> {
        Ok(Function {
            module: self.0.clone(),
            callable: find_function(&self.0.functions, name)?.clone(),
        })
    }

    /// The names of the public functions, in the module's order.
    pub fn function_names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.functions.iter().map(|(name, _)| name.as_str())
    }
}

/// Looks a name up among functions, each of which may have a reason why it cannot be called.
pub(crate) fn find_function<'a, T>(
    functions: &'a [(String, Result<T, String>)],
    name: &str,
) -> Result<&'a T> {
    match functions.iter().find(|(own, _)| own == name) {
        Some((_, Ok(function))) => Ok(function),
        Some((_, Err(reason))) => Err(error!(Signature, "@{name} cannot be called: {reason}")),
        None if functions.is_empty() => {
            Err(error!(UnknownFunction, "no function @{name}: the module has no public functions"))
        }
        None => {
            let similar = most_similar(name, functions.iter().map(|(name, _)| name.as_str()));
            Err(error!(
                UnknownFunction,
                "no function @{name}: the module has {}",
                list(similar.iter().map(|name| format!("@{name}")))
            ))
        }
    }
}

/// The few names that are most like `wanted`, best first.
pub(crate) fn most_similar<'a>(
    wanted: &str,
    names: impl IntoIterator<Item = &'a str>,
) -> Vec<&'a str> {
    let likeness = |name: &str| {
        strsim::jaro_winkler(wanted, name) + f64::from(u8::from(name.contains(wanted)))
    };
    let mut scored: Vec<_> = names.into_iter().map(|name| (likeness(name), name)).collect();
    let take_best = || {
        let best = (0..scored.len()).min_by(|&a, &b| scored[b].0.total_cmp(&scored[a].0))?;
        Some(scored.remove(best).1)
    };
    std::iter::from_fn(take_best).take(8).collect()
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Module")
            .field("functions", &self.function_names().collect::<Vec<_>>())
            .finish()
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        if let Some(destructors) = self.destructors {
            // SAFETY: the code is still mapped, and this entry reads no frame. Nobody is left to
            // hear of a failure.
            self.instance.run(None, || unsafe { destructors(std::ptr::null_mut()) }, |_, _| {});
        }
    }
}
