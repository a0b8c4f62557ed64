//! Starts a child, and reads how it ended.

use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use crate::case::{Recipe, encode};

#[derive(Clone)]
pub struct Failure {
    /// The position of the function that was being called.
    pub function: Option<usize>,
    /// The kind of failure, a colon, and details.
    pub message: String,
}

impl Failure {
    pub fn kind(&self) -> &str {
        self.message.split(':').next().unwrap()
    }

    /// Whether the message tells one cause from another, as a wrong value does not.
    pub fn names_its_cause(&self) -> bool {
        self.kind().starts_with("failed")
    }

    /// What stays the same while a case shrinks: the start of the message without its numbers and
    /// types, and the operation that it blames.
    pub fn symptom(&self) -> String {
        if !self.names_its_cause() {
            return self.kind().into();
        }
        let is_prose =
            |word: &&str| !word.contains(|c: char| c.is_ascii_digit() || "<>[]?#".contains(c));
        let words = self.message.lines().next().unwrap().split_whitespace().filter(is_prose);
        let note = self.message.split_once("current operation:");
        let operation = note.and_then(|(_, operation)| operation.split('"').nth(1));
        Vec::from_iter(words.take(14).chain(operation)).join(" ")
    }
}

/// Runs the functions as one module, up to the first failure.
pub fn attempt(recipes: &[Recipe]) -> Option<Failure> {
    // Unlike the program's path, this still works if the program is rebuilt during a long run.
    let output = Command::new("/proc/self/exe").env(super::CASE, encode(recipes)).output().unwrap();
    if output.status.success() {
        super::reach::count(&String::from_utf8_lossy(&output.stdout));
        return None;
    }
    let (stdout, stderr) =
        (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    let (stages, reported) = stdout.split_once("failure ").unwrap_or((&stdout, ""));
    let stage = stages.lines().last().unwrap_or("starting");
    let (activity, position) = stage.split_once(' ').unwrap_or((stage, ""));
    let message = match output.status.signal() {
        _ if !reported.is_empty() => reported.into(),
        Some(libc::SIGXCPU | libc::SIGALRM) => format!("hang while {activity}: out of time"),
        _ => {
            let start = Vec::from_iter(stderr.lines().take(6)).join("\n");
            format!("crash while {activity}: {}\n{start}", output.status)
        }
    };
    Some(Failure { function: position.parse().ok(), message: message.trim().into() })
}
