//! What `write` and `edit` share: only a file that the model has seen as it is now may change, the change is shown
//! before it is made, and it is made through the journal.

use std::sync::Arc;

use session_store::record::{Seen, View};

use super::place::Place;
use super::{Context, Output, Prepared, ToolError};
use crate::boundary::Effect;
use crate::io::files::{self, Document, LARGEST_EDITABLE, Unwritable};
use crate::io::secrets::UnknownPlaceholder;
use crate::workspace::diff::diff;
use crate::workspace::journal::FileWrite;

/// The file's content, which the model has seen, or None if there is no file.
///
/// A file that the model may not look at, and has not been allowed to, counts as none without being looked at. If it
/// exists after all, the write fails, and by then the person has been asked.
pub fn current(place: &Place, context: &Context) -> Result<Option<Vec<u8>>, ToolError> {
    let seen = context.workspace.read_set.get(&place.real);
    if seen.is_none() && !place.is_open(context) || place.is_denied(context) {
        return Ok(None);
    }
    let bytes = files::load(&place.real, LARGEST_EDITABLE).map_err(|error| place.failed("change", &error))?;
    match (bytes, seen) {
        (Some(bytes), None) if !bytes.is_empty() => Err(ToolError::new(format!("Read {place} before changing it."))),
        (Some(bytes), Some(seen)) if files::sha256(&bytes) != seen => Err(changed(place)),
        (bytes, _) => Ok(bytes),
    }
}

pub fn document<'a>(place: &Place, bytes: &'a [u8], context: &Context) -> Result<Document<'a>, ToolError> {
    let binary = || ToolError::new(format!("{place} is a binary file. Use a command to change it."));
    let document = Document::decode(bytes).ok_or_else(binary)?;
    context.masker.learn_file(&place.real, document.text());
    Ok(document)
}

/// Text as a [`Document`] has it.
pub fn with_plain_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n")
}

pub struct Proposal {
    pub place: Place,
    pub before: Option<Vec<u8>>,
    pub after: Vec<u8>,
    pub moved_secrets: Vec<String>,
    /// What the model is told once it is done.
    pub report: String,
}

impl Proposal {
    pub fn prepare(self, context: Arc<Context>) -> Prepared {
        let Self { place, before, after, moved_secrets, report } = self;
        if before.as_ref() == Some(&after) {
            let text = format!("{place} has this content already. It keeps its line endings and encoding.");
            return Prepared::new(Effect::None, async { Ok(Output::text(text)) });
        }
        let diff = diff(&place.real, before.as_deref(), Some(&after), Some(&context.masker));
        Prepared::new(Effect::Write { diff: diff.clone(), moved_secrets }, async move {
            let seen = Seen { path: place.real.clone(), sha256: files::sha256(&after) };
            let is_new = before.is_none();
            let conflict = || match is_new {
                true => ToolError::new(format!("{place} exists. Read it before changing it.")),
                false => changed(&place),
            };
            let tool = if is_new { "write" } else { "edit" };
            context.write(tool, FileWrite { diff: diff.clone(), before, after }, conflict)?;
            context.workspace.read_set.note(&seen);
            Ok(Output { view: Some(View::Edit { diff }), seen: vec![seen], ..Output::text(report) })
        })
    }
}

fn changed(place: &Place) -> ToolError {
    ToolError::new(format!("{place} has changed since you read it, so nothing was written. Read it again."))
}

impl From<Unwritable> for ToolError {
    fn from(error: Unwritable) -> Self {
        Self(format!("Nothing was written: {error}."))
    }
}

impl From<UnknownPlaceholder> for ToolError {
    fn from(error: UnknownPlaceholder) -> Self {
        Self(format!("Nothing was written: {error}"))
    }
}
