//! The one error type.

use std::fmt;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Any error, as a host function returns it.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// Everything that can go wrong in this crate. It is one word wide.
///
/// The message is for people and may be reworded; programs should match on [`Error::kind`].
#[derive(thiserror::Error)]
#[error(transparent)]
pub struct Error(Box<Details>);

#[derive(thiserror::Error, Debug)]
#[error("{message}")]
struct Details {
    kind: ErrorKind,
    message: String,
    location: Option<Location>,
    source: Option<BoxError>,
}

/// The broad cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A module could not be parsed, lowered or turned into machine code.
    Compile,
    /// Type text is malformed, or names a type that cannot cross the call boundary.
    Signature,
    /// Code could not be loaded: a bad library, a missing symbol, an unsuitable CPU.
    Load,
    /// The module has no function of that name.
    UnknownFunction,
    /// A value or a Rust type does not match the signature.
    Mismatch,
    /// An argument would have to be copied, and copies are not allowed.
    CopyNeeded,
    /// Buffers or shapes do not form a valid tensor.
    InvalidData,
    /// An assertion or a check failed in the kernel.
    CheckFailed,
    /// Memory could not be allocated.
    OutOfMemory,
    /// A host function returned an error, which is the [`source`](std::error::Error::source),
    /// or it panicked.
    Host,
    /// A module whose calls take turns was called from within one of its own calls.
    Reentered,
    /// A file could not be read or written.
    Io,
    /// The compiler cannot show that the code keeps the contract of loading, so only `unsafe` can
    /// load it.
    Unverified,
    /// A compile or a call ran past its time limit.
    TimedOut,
    /// A call was stopped through its flag.
    Stopped,
    /// An isolated compiler's process died.
    Crashed,
}

/// A place in MLIR source.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    file: String,
    line: u32,
    column: u32,
}

impl Location {
    #[doc(hidden)]
    pub fn new(file: String, line: u32, column: u32) -> Self {
        Self { file, line, column }
    }

    /// The file's name, as the compiler was given it or as a `loc(...)` spells it.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line, counted from 1.
    pub fn line(&self) -> u32 {
        self.line
    }

    /// The column in bytes, counted from 1.
    pub fn column(&self) -> u32 {
        self.column
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl Error {
    /// The broad cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Where in the MLIR source a compile error or a failed check lies, if that is known.
    pub fn location(&self) -> Option<&Location> {
        self.0.location.as_ref()
    }

    #[cold]
    #[doc(hidden)]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, message: message.into(), location: None, source: None }))
    }

    #[doc(hidden)]
    pub fn io(action: &str, path: &std::path::Path, cause: &std::io::Error) -> Self {
        Self::new(ErrorKind::Io, format!("cannot {action} {}: {cause}", path.display()))
    }

    /// Records the place, and puts it in front of the message.
    #[doc(hidden)]
    pub fn at(mut self, location: Option<Location>) -> Self {
        if let Some(location) = location {
            self = self.context(&location);
            self.0.location = Some(location);
        }
        self
    }

    /// Records a place that the message already has.
    #[doc(hidden)]
    pub fn with_location(mut self, location: Option<Location>) -> Self {
        self.0.location = location;
        self
    }

    /// Adds a line that says what to do.
    #[doc(hidden)]
    pub fn with_help(mut self, help: impl fmt::Display) -> Self {
        self.0.message = format!("{}\nhelp: {help}", self.0.message.trim_end());
        self
    }

    /// The same error, less its source.
    #[doc(hidden)]
    pub fn duplicate(&self) -> Self {
        Self::new(self.0.kind, self.0.message.clone()).with_location(self.0.location.clone())
    }

    #[doc(hidden)]
    pub fn caused_by(mut self, source: BoxError) -> Self {
        self.0.source = Some(source);
        self
    }

    #[cold]
    #[doc(hidden)]
    pub fn context(mut self, context: impl fmt::Display) -> Self {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }
}

// `unwrap` and `main` print this form, so it keeps the line breaks of MLIR's diagnostics.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.0.kind, self.0.message)
    }
}

/// Builds an [`Error`] of the given kind from a format string.
#[doc(hidden)]
#[macro_export]
macro_rules! __error {
    ($kind:ident, $($message:tt)+) => {
        $crate::error::Error::new($crate::error::ErrorKind::$kind, format!($($message)+))
    };
}

/// Returns an [`Error`] of the given kind.
#[doc(hidden)]
#[macro_export]
macro_rules! __bail {
    ($($arguments:tt)+) => {
        return Err($crate::error::error!($($arguments)+))
    };
}

pub use {__bail as bail, __error as error};

/// Joins items with commas.
pub fn list<T: fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
