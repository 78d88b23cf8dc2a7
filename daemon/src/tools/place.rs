//! The path that a call names: where it really leads, and what to call it when answering.

use std::io;
use std::path::PathBuf;

use super::{Context, ToolError};
use crate::boundary::Effect;
use crate::boundary::permissions::Verdict;

#[derive(derive_more::Display)]
#[display("{named}")]
pub struct Place {
    pub real: PathBuf,
    /// As the model wrote it.
    named: String,
}

impl Place {
    pub fn new(named: &str, context: &Context) -> Result<Self, ToolError> {
        if named.trim().is_empty() || named.contains('\0') || named.len() > 4096 {
            return Err(ToolError::new("`path` must name a file or folder."));
        }
        let path = base::policy::expand_home(named, context.env.user_home());
        Ok(Self { real: context.boundary.locate(&context.cwd, &path), named: named.to_owned() })
    }

    /// The session's folder, unless another is named.
    pub fn or_cwd(named: Option<&str>, context: &Context) -> Result<Self, ToolError> {
        Self::new(named.filter(|named| !named.is_empty()).unwrap_or("."), context)
    }

    pub fn reading(&self) -> Effect {
        Effect::Read { path: self.real.clone() }
    }

    /// Whether the model may know what is here without anyone being asked.
    pub fn is_open(&self, context: &Context) -> bool {
        matches!(context.boundary.judge(&self.reading()), Verdict::Allow)
    }

    /// Whether a deny rule covers it, perhaps only since the model read it.
    pub fn is_denied(&self, context: &Context) -> bool {
        matches!(context.boundary.judge(&self.reading()), Verdict::Deny { .. })
    }

    /// Checks, after the wait for an approval, that the path still leads where it was permitted to.
    pub fn confirm(&self) -> Result<(), ToolError> {
        if base::policy::real_path(&self.real) != self.real {
            return Err(ToolError::new(format!("{self} has been replaced by a link. Try again.")));
        }
        Ok(())
    }

    pub fn failed(&self, verb: &str, error: &io::Error) -> ToolError {
        match error.kind() {
            io::ErrorKind::NotFound => ToolError::new(format!("{self} does not exist. glob finds files by name.")),
            _ => ToolError::new(format!("Cannot {verb} {self}: {error}.")),
        }
    }
}
