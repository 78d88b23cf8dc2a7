//! `apply_patch`: adds, changes, moves and deletes files by a patch, all of them or none, by the rules of `edit`.

use std::fs::Permissions;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use session_store::record::{FileChange, Sources, View};

use super::change::{self, Failed, Known, Proposal};
use super::place::Place;
use super::write::Write;
use super::{Context, Output, Prepared, Tool, ToolError};
use crate::boundary::permissions::Verdict;
use crate::io::files::Document;
use crate::io::files::patch::{self, Action, Hunk, Section, Unplaced, Why};
use crate::io::secrets::{Found, Masked};

const MOST_SECTIONS: usize = 200;

pub struct ApplyPatch;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    input: String,
}

impl ApplyPatch {
    /// Whether a model is of a family that was trained on this format. A vendor's prefix or a tag may stand around it.
    pub fn suits(model: &str) -> bool {
        let model = model.to_ascii_lowercase();
        let words: Vec<&str> = model.split(['/', ':', '-', '_', '@']).collect();
        // Bedrock writes `openai.gpt-oss-120b`.
        let is = |word: &str, name: &str| word.rsplit('.').next() == Some(name);
        let is_trained = |version: &str| {
            let major = version.split(|c: char| !c.is_ascii_digit()).next().and_then(|it| it.parse::<u8>().ok());
            // Azure writes 3.5 as 35.
            version == "oss" || version == "4.1" || major.is_some_and(|major| (5..35).contains(&major))
        };
        words.iter().any(|word| ["codex", "o3", "o4"].iter().any(|name| is(word, name)))
            || words.windows(2).any(|pair| is(pair[0], "gpt") && is_trained(pair[1]))
    }
}

impl Tool for ApplyPatch {
    type Input = Input;
    const NAME: &'static str = "apply_patch";
    const DESCRIPTION: &'static str = "Change files you have read, all or none.\n*** Begin Patch\n*** Update File: a\n\
        *** Move to: b\n@@ def f():\n context\n-old\n+new\n*** Add File: c\n+line\n*** Delete File: d\n*** End Patch";
    const CHANGES_NOTHING: bool = false;

    fn prepare(&self, Input { input }: Input, context: Arc<Context>) -> Result<Prepared, ToolError> {
        let sections = patch::parse(&input).map_err(|error| ToolError(format!("Nothing was changed: {error}.")))?;
        if sections.len() > MOST_SECTIONS {
            return Err(ToolError(format!("Nothing was changed: a patch may name {MOST_SECTIONS} files. Split it.")));
        }
        let mut draft = Draft { context: &context, files: Vec::new() };
        for section in &sections {
            draft.apply(section).map_err(|Failed { line, error, .. }| {
                let line = line.unwrap_or(section.line);
                ToolError(format!("Nothing was changed. At line {line} of the patch: {error}"))
            })?;
        }
        let mut files = draft.files;
        files.retain(|file| file.before != file.after);
        if files.is_empty() {
            return Err(ToolError::new("Nothing was changed: the patch leaves every file as it is."));
        }
        let report: Vec<String> = files.iter().map(describe).collect();
        let sources = Sources { files: files.iter().map(|it| it.place.real.clone()).collect(), ..Sources::default() };
        Ok(change::prepare_all(files, Self::NAME, context, move |diffs| Output {
            view: Some(View::Patch { diffs }),
            sources,
            ..Output::text(report.join("\n"))
        }))
    }
}

fn describe(file: &Proposal) -> String {
    let done = match FileChange::between(file.before.is_some(), file.after.is_some()) {
        FileChange::Added => "Added",
        FileChange::Deleted => "Deleted",
        FileChange::Modified => "Updated",
    };
    format!("{done} {}.{}", file.place, file.known.remark())
}

/// The files as the sections so far would leave them. One file may be in several sections.
struct Draft<'a> {
    context: &'a Context,
    files: Vec<Proposal>,
}

impl Draft<'_> {
    fn apply(&mut self, Section { path, action, .. }: &Section<'_>) -> Result<(), Failed> {
        let context = self.context;
        let hunks = if let Action::Update { hunks, .. } = action { &hunks[..] } else { &[] };
        let place = match action {
            Action::Add(_) => Place::to_create(path, context)?.0,
            _ => self.existing(path)?,
        };
        let file = self.file(place, &hunks.iter().flat_map(Hunk::old).collect::<Vec<_>>())?;
        match action {
            Action::Add(content) => {
                if let Some(Verdict::Deny { reason }) = context.boundary.ban(Write::NAME) {
                    return Err(ToolError(format!("adding a file is what write does. {reason}")).into());
                }
                file.require_seen()?;
                let present = file.after.as_deref().or(file.before.as_deref());
                file.after =
                    Some(super::write::bytes(&file.place, present, content, &mut file.moved_secrets, context)?.0);
            }
            Action::Delete => {
                file.require_seen()?;
                take(file, context)?;
            }
            Action::Update { move_to, hunks } => {
                if !hunks.is_empty() {
                    update(file, hunks, context)?;
                }
                if let Some(to) = move_to {
                    self.rename(path, to)?;
                }
            }
        }
        Ok(())
    }

    /// A file that the patch has made under this very name goes before one on the disk that looks like it.
    fn existing(&self, named: &str) -> Result<Place, ToolError> {
        let (made, _) = Place::to_create(named, self.context)?;
        let is_drafted = self.files.iter().any(|file| file.place.real == made.real);
        if is_drafted { Ok(made) } else { Place::new(named, self.context) }
    }

    fn file(&mut self, place: Place, quoted: &[&str]) -> Result<&mut Proposal, ToolError> {
        if let Some(at) = self.files.iter().position(|file| file.place.real == place.real) {
            self.files[at].place = place;
            return Ok(&mut self.files[at]);
        }
        let (before, known) = change::load(&place, quoted, self.context)?;
        Ok(self.files.push_mut(Proposal::new(place, before.clone(), before, known)))
    }

    fn rename(&mut self, from: &str, to: &str) -> Result<(), ToolError> {
        let context = self.context;
        let source = self.file(self.existing(from)?, &[])?;
        let bytes = take(source, context)?;
        let known = source.known;
        let path = source.place.real.clone();
        let permissions: Option<Permissions> =
            source.permissions.clone().or_else(|| path.metadata().ok().map(|it| it.permissions()));
        let mut secrets = std::mem::take(&mut source.moved_secrets);
        let target = self.file(Place::to_create(to, context)?.0, &[])?;
        if target.after.is_some() {
            return Err(ToolError(format!("{} exists. Delete it first, or choose another name.", target.place)));
        }
        if let Some(document) = Document::decode(&bytes).filter(|_| target.place.real != path) {
            // Under another name, such as one that git does not ignore, a secret is as good as copied.
            let text = document.text();
            let mut masked = Masked::default();
            context.masker.learn_file(&path, text);
            context.masker.find(text, 0..text.len()).show(0..text.len(), &mut masked);
            secrets.extend(masked.secrets);
        }
        target.moved_secrets = secrets;
        target.permissions = permissions;
        target.known = known;
        target.after = Some(bytes);
        Ok(())
    }
}

/// Removes the file from the draft, and gives its content.
fn take(file: &mut Proposal, context: &Context) -> Result<Vec<u8>, ToolError> {
    // The place is where the link leads, and that file is not the one that was named.
    if file.place.is_link(context) {
        return Err(ToolError(format!("{} is a link. Use a command to move or remove it.", file.place)));
    }
    file.after.take().ok_or_else(|| change::missing(&file.place, "", context))
}

fn update(file: &mut Proposal, hunks: &[Hunk], context: &Context) -> Result<(), Failed> {
    let Proposal { place, after, known, moved_secrets, .. } = file;
    let bytes = after.as_deref().ok_or_else(|| change::missing(place, " Use Add File to create it.", context))?;
    let changed = change::revise(place, bytes, context, |text, secrets, _| {
        let mut unmasked = Vec::new();
        for hunk in hunks {
            unmasked.push(hunk.map_texts(|text, is_added| {
                let mut unused = Vec::new();
                secrets.unmask(text, &place.real, if is_added { moved_secrets } else { &mut unused })
            })?);
        }
        let failed = |Unplaced { hunk, why }| Failed {
            line: Some(hunks[hunk].line),
            is_absent: matches!(why, Why::Absent(_) | Why::NoAnchor(_)),
            error: ToolError(format!("hunk {} of {place} {}", hunk + 1, explain(why, *known, text, secrets))),
        };
        let replacements = patch::replacements(text, &unmasked, *known != Known::Present).map_err(failed)?;
        // The model cannot see inside a secret, so it cannot have meant a line of one.
        match replacements.iter().any(|(part, _)| secrets.is_cut_by(part)) {
            true => Err(ToolError(format!("a hunk of {place} would change a part of a secret.")).into()),
            false => Ok(replacements),
        }
    })?;
    *after = Some(changed);
    Ok(())
}

fn explain(why: Why, known: Known, text: &str, secrets: &Found<'_>) -> String {
    match why {
        Why::NoContext => "has no context to say where it goes. Add the line before or after it.".into(),
        _ if known == Known::Lines => "does not fit exactly and once. Read the file first.".into(),
        _ if known == Known::Earlier => {
            "does not fit exactly and once, and the file has changed since you read it. Read it again.".into()
        }
        Why::NoAnchor(anchor) => format!("names a line after @@ that is not there: {:.200}", anchor.trim()),
        Why::Absent(None) => "has lines that are not in the file, nor anything like them. Read it again.".into(),
        Why::Absent(Some(near)) => {
            format!("does not fit. The nearest lines are:\n{}", change::excerpt(text, near, secrets))
        }
        Why::Ambiguous(one, other) => {
            format!("fits at lines {one} and {other}. Add context, or name its function or class after @@.")
        }
        Why::AboveContext => "fits only above the hunk of context before it. Join the two.".into(),
        Why::Overlaps => "changes lines that another hunk changes too. Join the two.".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tools::{Toolbox, edit::Edit, typed};

    #[test]
    fn it_suits_the_models_that_were_trained_on_it() {
        let trained = "gpt-4.1-mini gpt-5 GPT-5.2-codex openai/gpt-5:nitro codex-mini-latest o3 openai/o4-mini \
                       gpt-oss:20b openai.gpt-oss-120b-1:0 ft:gpt-4.1-2025-04-14:acme";
        let others = "gpt-4o gpt-4 gpt-35-turbo gpt-3.5-turbo gpt-j-6b o1 claude-opus-4.1 qwen3-coder olmo3 codestral";
        assert_eq!(trained.split(' ').find(|model| !ApplyPatch::suits(model)), None);
        assert_eq!(others.split(' ').find(|model| ApplyPatch::suits(model)), None);
    }

    #[test]
    fn it_takes_no_more_of_a_request_than_edit() {
        let [patch, edit] =
            [typed(ApplyPatch), typed(Edit)].map(|it| Toolbox { tools: vec![it] }.specs()[0].to_string());
        assert!(patch.len() <= edit.len(), "{} and {} bytes", patch.len(), edit.len());
    }
}
