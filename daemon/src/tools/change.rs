//! What `write`, `edit` and `apply_patch` share: only a file that the model has read may change, what it has not seen
//! there is never lost, the change is shown before it is made, and it is made through the journal.

use std::fs::Permissions;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use session_store::record::{FileDiff, View};

use super::listing::Listing;
use super::place::Place;
use super::{Context, Output, Prepared, ToolError};
use crate::boundary::Effect;
use crate::io::files::matching::Replacement;
use crate::io::files::{self, Document, LARGEST_EDITABLE, Notebook, Unwritable};
use crate::io::secrets::{Found, UnknownPlaceholder};
use crate::workspace::diff::diff;
use crate::workspace::journal::FileWrite;
use crate::workspace::read_set;

const EXCERPT_BYTES: usize = 4000;

/// Which content of a file the model knows.
#[derive(Clone, Copy, PartialEq)]
pub enum Known {
    Present,
    /// Something else has changed the file since. Only text that is still there exactly and once may be replaced.
    Earlier,
    /// It has not read the file, but a search or a command has shown it the lines that it changes. The same holds.
    Lines,
}

impl Known {
    /// The error for a change that needs more than the model knows.
    pub fn too_little(self, place: &Place) -> ToolError {
        if self == Self::Lines { unread(place) } else { changed(place) }
    }

    /// What the report of a change adds.
    pub fn remark(self) -> &'static str {
        if self == Self::Earlier { " Something else had changed it since you read it; that is kept." } else { "" }
    }
}

/// Where a whole file is to be written, and what the report adds. If the model has read a file whose name only looks
/// like this one, it may mean either.
pub fn destination(named: &str, context: &Context) -> Result<(Place, String), ToolError> {
    let (place, alike) = Place::to_create(named, context)?;
    match alike.filter(|alike| !alike.is_denied(context)) {
        Some(alike) if context.workspace.read_set.get(&alike.real).is_some() => Err(ToolError(format!(
            "Nothing was written: {named} does not exist, and the file that you read is spelled {alike}. To replace \
             that, copy its name exactly or edit it. To rename it, use a command."
        ))),
        Some(alike) if alike.is_open(context) => Ok((place, format!(" {alike} is another file, and is as it was."))),
        _ => Ok((place, String::new())),
    }
}

/// The content of a file that the model has read, or None if there is no file.
///
/// A file that the model may not look at, and has not been allowed to, counts as none without being looked at. If it
/// exists after all, the write fails, and by then the person has been asked.
///
/// `quoted` are the file's lines that the change names.
pub fn load(place: &Place, quoted: &[&str], context: &Context) -> Result<(Option<Vec<u8>>, Known), ToolError> {
    let read_set = &context.workspace.read_set;
    let seen = read_set.get(&place.real);
    let is_open = place.is_open(context);
    if seen.is_none() && !is_open || place.is_denied(context) {
        return Ok((None, Known::Present));
    }
    let bytes = files::load(&place.real, LARGEST_EDITABLE).map_err(|error| place.failed("change", &error))?;
    let known = match (&bytes, bytes.as_deref().map(files::sha256)) {
        (Some(bytes), _) if bytes.is_empty() && seen.is_none() => Known::Present,
        (_, now) if now.is_none() || now == seen => Known::Present,
        (_, Some(now)) if seen.is_none() && read_set.has_content(&now) => Known::Present,
        _ if seen.is_some() && !is_open => return Err(changed(place)),
        _ if seen.is_some() => Known::Earlier,
        (Some(bytes), _) if read_set.has_lost_one_like(bytes) => Known::Earlier,
        _ if read_set.has_printed(quoted) => Known::Lines,
        _ => return Err(unread(place)),
    };
    Ok((bytes, known))
}

/// The same for a change that replaces all of the file, which the model must have seen as it is now.
pub fn current(place: &Place, context: &Context) -> Result<Option<Vec<u8>>, ToolError> {
    match load(place, &[], context)? {
        (bytes, Known::Present) => Ok(bytes),
        _ if context.workspace.read_set.get(&place.real).is_none() => Err(unread(place)),
        _ => Err(changed(place)),
    }
}

pub fn document<'a>(place: &Place, bytes: &'a [u8], context: &Context) -> Result<Document<'a>, ToolError> {
    let binary = || ToolError::new(format!("{place} is a binary file. Use a command to change it."));
    let document = Document::decode(bytes).ok_or_else(binary)?;
    context.masker.learn_file(&place.real, document.text());
    Ok(document)
}

/// The file's cells, if it is a notebook.
pub fn notebook<'a>(path: &Path, text: &'a str, context: &Context) -> Option<Notebook<'a>> {
    let mask = |output: &str| context.masker.mask(output).text;
    let notebook = Notebook::has_name(path).then(|| Notebook::parse(text, mask))??;
    context.masker.learn_file(path, notebook.text());
    Some(notebook)
}

/// Why a change cannot be made.
pub struct Failed {
    pub error: ToolError,
    /// The line of a patch that is at fault, if it is not the section's first.
    pub line: Option<usize>,
    /// Whether it means one place, and its text is not there at all. Only then may it mean a notebook's JSON.
    pub is_absent: bool,
}

impl<E: Into<ToolError>> From<E> for Failed {
    fn from(error: E) -> Self {
        Self { error: error.into(), line: None, is_absent: false }
    }
}

/// The file's bytes after the replacements that `find` gives. That gets the text as `read` shows it, its secrets, and
/// the test of whether a part may be replaced. If what it looks for is absent from a notebook's cells, it gets the JSON.
pub fn revise(
    place: &Place,
    bytes: &[u8],
    context: &Context,
    mut find: impl FnMut(&str, &Found<'_>, &dyn Fn(&Range<usize>) -> bool) -> Result<Vec<Replacement>, Failed>,
) -> Result<Vec<u8>, Failed> {
    let document = document(place, bytes, context)?;
    let mut find_in = |text: &str, is_open: &dyn Fn(&Range<usize>) -> bool| {
        let secrets = context.masker.find(text, 0..text.len());
        // The model cannot see inside a secret, so it cannot have meant a match there.
        find(text, &secrets, &|part| is_open(part) && !secrets.is_cut_by(part))
    };
    let Some(notebook) = notebook(&place.real, document.text(), context) else {
        return Ok(document.splice(&find_in(document.text(), &|_| true)?)?);
    };
    let outside = || {
        Failed::from(ToolError(format!(
            "Only the source of {place}'s cells can be changed, not their headings or outputs. To add a cell, put a \
             line such as [cell 2: code] or [cell 2: markdown] and its text after the source of the cell before."
        )))
    };
    let miss = match find_in(notebook.text(), &|part| notebook.is_source(part)) {
        Ok(in_cells) => return Ok(document.splice(&notebook.replacements(&in_cells).ok_or_else(outside)?)?),
        Err(miss) => miss,
    };
    match find_in(notebook.text(), &|_| true) {
        // What was meant for a cell must not land in an output that happens to repeat it.
        Ok(_) => return Err(outside()),
        Err(anywhere) if miss.is_absent && anywhere.is_absent => {}
        Err(_) => return Err(miss),
    }
    let Ok(in_json) = find_in(document.text(), &|_| true) else { return Err(miss) };
    if in_json.iter().any(|(part, _)| notebook.touches_output(part)) {
        return Err(outside());
    }
    let after = document.splice(&in_json)?;
    require_notebook(place, &after)?;
    Ok(after)
}

/// A model that has read cells may take them for the file's format.
pub fn require_notebook(place: &Place, bytes: &[u8]) -> Result<(), ToolError> {
    let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    serde_json::from_slice::<serde::de::IgnoredAny>(json).map(drop).map_err(|error| {
        ToolError::new(format!("Nothing was written: {place} is a notebook, and would be no valid JSON ({error})."))
    })
}

/// Text as a [`Document`] has it.
pub fn with_plain_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n")
}

pub fn line_at(text: &str, offset: usize) -> u64 {
    text[..offset].matches('\n').count() as u64 + 1
}

/// Some whole lines, numbered and masked.
pub fn excerpt(text: &str, part: Range<usize>, secrets: &Found<'_>) -> String {
    let mut listing = Listing::new(EXCERPT_BYTES);
    listing.add_lines(text, part.start..part.end.min(text.len()), line_at(text, part.start), secrets);
    listing.masked.text
}

/// What is to become of one file. None is a file that does not exist.
pub struct Proposal {
    pub place: Place,
    pub before: Option<Vec<u8>>,
    pub after: Option<Vec<u8>>,
    pub known: Known,
    pub moved_secrets: Vec<String>,
    /// Those of the file that it is moved from.
    pub permissions: Option<Permissions>,
}

impl Proposal {
    pub fn new(place: Place, before: Option<Vec<u8>>, after: Option<Vec<u8>>, known: Known) -> Self {
        Self { place, before, after, known, moved_secrets: Vec::new(), permissions: None }
    }

    pub fn require_seen(&self) -> Result<(), ToolError> {
        if self.known == Known::Present { Ok(()) } else { Err(self.known.too_little(&self.place)) }
    }

    /// `report` is what the model is told once it is done.
    pub fn prepare(self, report: String, context: Arc<Context>) -> Prepared {
        if self.before == self.after {
            let text = format!("{} has this content already. It keeps its line endings and encoding.", self.place);
            return Prepared::new(Effect::None, async { Ok(Output::text(text)) });
        }
        let tool = if self.before.is_none() { "write" } else { "edit" };
        let report = report + self.known.remark();
        prepare_all(vec![self], tool, context, |mut diffs| Output {
            view: diffs.pop().map(|diff| View::Edit { diff }),
            ..Output::text(report)
        })
    }
}

/// Has each file judged, and then changes all of them or none.
pub fn prepare_all(
    proposals: Vec<Proposal>,
    tool: &'static str,
    context: Arc<Context>,
    output: impl FnOnce(Vec<FileDiff>) -> Output + Send + 'static,
) -> Prepared {
    let mut effects = Vec::new();
    let mut writes = Vec::new();
    let mut conflicts = Vec::new();
    let mut seen = Vec::new();
    for Proposal { place, before, after, known, moved_secrets, permissions } in proposals {
        let diff = diff(&place.real, before.as_deref(), after.as_deref(), Some(&context.masker));
        effects.push(Effect::Write { diff: diff.clone(), moved_secrets });
        conflicts.push(match before {
            None => ToolError::new(format!("{place} exists. Read it before changing it.")),
            Some(_) => changed(&place),
        });
        // What the model has not seen stays unseen, or a `write` could go on to replace it.
        let known_content = after.as_deref().filter(|_| known == Known::Present);
        seen.extend(known_content.map(|bytes| read_set::seen(place.real, bytes)));
        writes.push(FileWrite { diff, before, after, permissions });
    }
    let effect = if effects.len() == 1 { effects.remove(0) } else { Effect::All(effects) };
    Prepared::new(effect, async move {
        let diffs: Vec<FileDiff> = writes.iter().map(|write| write.diff.clone()).collect();
        context.write(tool, writes, |file| conflicts.swap_remove(file))?;
        context.workspace.read_set.forget_deleted(&diffs);
        seen.iter().for_each(|seen| context.workspace.read_set.note(seen));
        Ok(Output { seen, ..output(diffs) })
    })
}

/// The error for a file of which [`load`] gave nothing.
pub fn missing(place: &Place, advice: &str, context: &Context) -> ToolError {
    if place.is_open(context) { ToolError::new(format!("{place} does not exist.{advice}")) } else { unread(place) }
}

fn unread(place: &Place) -> ToolError {
    ToolError::new(format!("Read {place} before changing it."))
}

pub fn changed(place: &Place) -> ToolError {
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
