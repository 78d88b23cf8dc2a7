//! The path that a call names: where it really leads, and what to call it when answering.

use std::io;
use std::path::{Path, PathBuf};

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
    /// For something that exists, perhaps under a name that only looks like this one.
    pub fn new(named: &str, context: &Context) -> Result<Self, ToolError> {
        let typed = Self::typed(named, context)?;
        Ok(typed.respelled(context).unwrap_or(typed))
    }

    /// For a file that may be created, and the existing file that only looks like it, if there is one. It is never
    /// taken for that one, whose content would be lost. Its folders may be respelled.
    pub fn to_create(named: &str, context: &Context) -> Result<(Self, Option<Self>), ToolError> {
        if named.ends_with(std::path::is_separator) {
            return Err(ToolError::new(format!("{named} names a folder. Writing a file makes its folders.")));
        }
        let typed = Self::typed(named, context)?;
        let Some(spelled) = typed.respelled(context) else { return Ok((typed, None)) };
        if spelled.real.symlink_metadata().is_err() {
            return Ok((spelled, None));
        }
        let in_folder = typed.real.parent().and_then(lookalike::respell).zip(typed.real.file_name());
        let free = in_folder.map(|(folder, name)| folder.join(name)).filter(|path| path.symlink_metadata().is_err());
        Ok((free.map_or(typed, |path| Self::spelled(&path, context)), Some(spelled)))
    }

    fn typed(named: &str, context: &Context) -> Result<Self, ToolError> {
        if named.trim().is_empty() || named.contains('\0') || named.len() > 4096 {
            return Err(ToolError::new("`path` must name a file or folder."));
        }
        let path = base::policy::expand_home(named, context.env.user_home());
        Ok(Self { real: context.boundary.locate(&context.cwd, &path), named: named.to_owned(), is_respelled: false })
    }

    fn respelled(&self, context: &Context) -> Option<Self> {
        // The refusal of a denied path must not tell which names exist.
        lookalike::respell(&self.real).filter(|_| !self.is_denied(context)).map(|path| Self::spelled(&path, context))
    }

    fn spelled(path: &Path, context: &Context) -> Self {
        let named = path.strip_prefix(base::policy::real_path(&context.cwd)).unwrap_or(path).display().to_string();
        Self { real: context.boundary.locate(&context.cwd, path), named, is_respelled: true }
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
