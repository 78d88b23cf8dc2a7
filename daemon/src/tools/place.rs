//! The path that a call names: where it really leads, and what to call it when answering.

use std::io;
use std::path::PathBuf;

use super::{Context, ToolError};
use crate::boundary::Effect;
use crate::boundary::permissions::Verdict;
use crate::io::files::lookalike;

#[derive(derive_more::Display)]
#[display("{named}")]
pub struct Place {
    pub real: PathBuf,
    /// As the model wrote it, or as the disk spells it.
    named: String,
    /// Whether the model wrote a name that only looks like this one.
    pub is_respelled: bool,
}

impl Place {
    pub fn new(named: &str, context: &Context) -> Result<Self, ToolError> {
        if named.trim().is_empty() || named.contains('\0') || named.len() > 4096 {
            return Err(ToolError::new("`path` must name a file or folder."));
        }
        let path = base::policy::expand_home(named, context.env.user_home());
        let real = context.boundary.locate(&context.cwd, &path);
        let typed = Self { real, named: named.to_owned(), is_respelled: false };
        // The refusal of a denied path must not tell which names exist.
        let Some(spelled) = lookalike::respell(&typed.real).filter(|_| !typed.is_denied(context)) else {
            return Ok(typed);
        };
        let named =
            spelled.strip_prefix(base::policy::real_path(&context.cwd)).unwrap_or(&spelled).display().to_string();
        Ok(Self { real: context.boundary.locate(&context.cwd, &spelled), named, is_respelled: true })
    }

    /// The same for a file that may be written.
    pub fn of_file(named: &str, context: &Context) -> Result<Self, ToolError> {
        if named.ends_with(std::path::is_separator) {
            return Err(ToolError::new(format!("{named} names a folder. Writing a file makes its folders.")));
        }
        Self::new(named, context)
    }

    /// Whether the name is that of a link, and not of the file at the real path.
    pub fn is_link(&self, context: &Context) -> bool {
        let path = context.cwd.join(base::policy::expand_home(&self.named, context.env.user_home()));
        let Some((folder, name)) = path.parent().zip(path.file_name()) else { return false };
        context.boundary.locate(&context.cwd, folder).join(name).is_symlink()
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
