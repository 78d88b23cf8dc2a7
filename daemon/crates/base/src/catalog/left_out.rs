//! What a search has found, and why some of it is not used.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// The person has something to mend, so a session warns of it.
    Fault,
    /// A deny rule covers it. The cause is then a whole sentence.
    Denied,
    /// It is as it should be, and only a listing mentions it.
    Note,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LeftOut {
    pub path: PathBuf,
    /// It follows the file's name and a colon.
    pub cause: String,
    pub severity: Severity,
}

impl LeftOut {
    pub(super) fn fault(path: &Path, cause: impl Display) -> Self {
        Self { path: path.into(), cause: cause.to_string(), severity: Severity::Fault }
    }

    pub(super) fn note(path: &Path, cause: impl Display) -> Self {
        Self { severity: Severity::Note, ..Self::fault(path, cause) }
    }

    /// The note for a file whose name another has.
    pub(super) fn shadowed(path: &Path, by: &Path) -> Self {
        Self::note(path, format!("its name is taken by {}", by.display()))
    }

    /// The cause, as a sentence of its own.
    pub fn reason(&self) -> String {
        let mut rest = self.cause.trim_end_matches('.').chars();
        format!("{}{}.", rest.next().unwrap_or_default().to_uppercase(), rest.as_str())
    }
}

impl Display for LeftOut {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { path, cause, severity } = self;
        match severity {
            Severity::Denied => write!(formatter, "{} is left out. {cause}", path.display()),
            Severity::Fault | Severity::Note => write!(formatter, "{} is left out: {cause}.", path.display()),
        }
    }
}

#[derive(Debug)]
pub struct Found<T> {
    pub items: Vec<T>,
    pub left_out: Vec<LeftOut>,
}

impl<T> Found<T> {
    pub(super) fn new() -> Self {
        Self { items: Vec::new(), left_out: Vec::new() }
    }

    /// A sentence for each fault.
    pub fn warnings(&self) -> Vec<String> {
        self.left_out.iter().filter(|it| it.severity == Severity::Fault).map(ToString::to_string).collect()
    }
}
