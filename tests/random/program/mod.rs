//! The typed tree of a generated function. Each statement holds its text beside its meaning.

mod tree;
mod types;

pub use tree::{Argument, Block, Function, Layout, Passing, Statement, Var};
pub use tree::{arrow, declarations, indent, mentions, names, typed, types_of};
pub use types::{Element, Format, Kind, Type};

pub fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
