//! `/diff`: what the session's restore points come to, file by file, or what git has not committed. It prints a bounded
//! amount, and says what it left out.

use std::collections::BTreeMap;

use futures_util::{StreamExt, stream};
use harness_api::{FileChange, FileDiff, GetGitDiff, GetGitStatus, GetPoint, ListPoints, Point, PointKind, SessionId};

use super::text::{self, without_folder};
use super::{Context, refusal};
use crate::cost::counted;
use crate::draw::{self, Line, style};
use crate::transcript::net::{self, Net};
use crate::{Result, restore};

const ALL: &str = "--all";
const MOST_POINTS: usize = 300;
const REQUESTS_AT_ONCE: usize = 8;
const MOST_FILES: usize = 100;
/// The lines of all files together, and of one among several.
const MOST_LINES: usize = 600;
const MOST_LINES_OF_FILE: usize = 150;
/// The lines of a file that is shown alone.
const MOST_LINES_ALONE: usize = 3000;

struct Revision {
    diff: FileDiff,
    /// What made it, to tell it from the file's others.
    cause: String,
}

#[derive(Default)]
pub struct Changes {
    /// By path. A file has several, the oldest first, only if they could not be joined.
    files: BTreeMap<String, Vec<Revision>>,
    /// A sentence for each kind of thing that was not read.
    left_out: Vec<String>,
}

/// The files that a typed path means: those at or under it, or for a bare name those that have it anywhere.
pub struct Filter {
    absolute: String,
    name: Option<String>,
}

pub async fn show(context: &Context, words: &str) -> Result {
    let after_flag = words.strip_prefix(ALL).filter(|rest| rest.is_empty() || rest.starts_with(' '));
    let beside_flag = after_flag.or_else(|| words.strip_suffix(ALL).filter(|rest| rest.ends_with(' ')));
    let path = beside_flag.unwrap_or(words).trim();
    let filter = (!path.is_empty()).then(|| Filter::new(&context.cwd, path));
    let place = if path.is_empty() { String::new() } else { format!(" in {path}") };
    let mut changes = match (beside_flag, &context.session) {
        (Some(_), _) => {
            let Some(changes) = uncommitted(context, filter.as_ref()).await? else {
                context.ui.say("This folder is in no git repository. /diff shows what this session changed.");
                return Ok(());
            };
            changes
        }
        (None, Some(session)) => of_session(context, session, filter.as_ref()).await?,
        (None, None) => Changes::default(),
    };
    if !changes.files.is_empty() {
        let opening = if beside_flag.is_some() { "Uncommitted" } else { "Changed by this session" };
        context.ui.print(changes.lines(&format!("{opening}{place}:"), context));
        return Ok(());
    }
    if path.starts_with('-') {
        return Err(refusal(&format!("/diff takes a path, and no option but {ALL}.")));
    }
    if path.contains(char::is_whitespace) {
        return Err(refusal("/diff takes a path, and no changed file has this one."));
    }
    let nothing = match beside_flag {
        Some(_) => format!("Nothing is uncommitted{place}."),
        None => format!("This session has no changes{place}. /diff {ALL} shows all that is uncommitted."),
    };
    changes.left_out.insert(0, nothing);
    context.ui.say(&changes.left_out.join("\n"));
    Ok(())
}

/// None outside git.
async fn uncommitted(context: &Context, filter: Option<&Filter>) -> Result<Option<Changes>> {
    let cwd = context.cwd.clone();
    if context.client.call(GetGitStatus { cwd: cwd.clone() }).await?.root.is_none() {
        return Ok(None);
    }
    let mut changes = Changes::default();
    changes.add(context.client.call(GetGitDiff { cwd, ..GetGitDiff::default() }).await?.files, "", filter);
    Ok(Some(changes))
}

async fn of_session(context: &Context, session: &SessionId, filter: Option<&Filter>) -> Result<Changes> {
    let points = context.client.call(ListPoints { session: session.clone() }).await?.points;
    let in_effect = || points.iter().filter(|point| !point.undone);
    let own: Vec<&Point> = in_effect().filter(|it| matches!(it.kind, PointKind::Edit | PointKind::Command)).collect();
    let mut changes = Changes::of_points(context, session, &own, filter).await;
    if in_effect().any(|point| point.kind == PointKind::Unattributed) {
        changes.left_out.push("Changes that may be somebody else's are left out. /restore lists them.".into());
    }
    let mut in_git: Vec<&String> = own.iter().filter(|_| filter.is_none()).flat_map(|point| &point.git).collect();
    in_git.sort();
    in_git.dedup();
    if !in_git.is_empty() {
        changes.left_out.push(format!("In git it changed: {}.", base::text::some_of(in_git, 10)));
    }
    Ok(changes)
}

impl Changes {
    /// `points` are oldest first.
    pub async fn of_points(context: &Context, session: &SessionId, points: &[&Point], filter: Option<&Filter>) -> Self {
        let may_match = |point: &&Point| {
            let has_unnamed = point.files > point.paths.len() as u64;
            point.files > 0 && filter.is_none_or(|it| has_unnamed || point.paths.iter().any(|path| it.has(path)))
        };
        let points: Vec<&Point> = points.iter().copied().filter(may_match).collect();
        let (earlier, latest) = points.split_at(points.len().saturating_sub(MOST_POINTS));
        let mut changes = Self::default();
        if !earlier.is_empty() {
            changes.left_out.push(format!("Not read: the {}.", counted(earlier.len(), "earliest change")));
        }
        let ask = |point: &&Point| context.client.call(GetPoint { session: session.clone(), point: point.id });
        let answers: Vec<_> = stream::iter(latest).map(ask).buffered(REQUESTS_AT_ONCE).collect().await;
        let mut unread = Vec::new();
        for (point, answer) in latest.iter().zip(answers) {
            let cause = restore::cause(point);
            match answer {
                Ok(found) => {
                    if point.files > found.files.len() as u64 {
                        let all = counted(point.files, "file");
                        changes.left_out.push(format!("Of the {all} of {cause}, only {} are read.", found.files.len()));
                    }
                    changes.add(found.files, &cause, filter);
                }
                Err(error) => unread.push(error),
            }
        }
        if let Some(error) = unread.first() {
            changes.left_out.push(format!("{} could not be read. {error}", counted(unread.len(), "change")));
        }
        changes.join();
        changes
    }

    fn join(&mut self) {
        self.files.retain(|_, revisions| {
            match net::join(&revisions.iter().map(|revision| &revision.diff).collect::<Vec<_>>()) {
                Net::Nothing => revisions.clear(),
                Net::One(diff) => *revisions = vec![Revision { diff, cause: String::new() }],
                Net::Unknown => {}
            }
            !revisions.is_empty()
        });
    }

    fn add(&mut self, diffs: Vec<FileDiff>, cause: &str, filter: Option<&Filter>) {
        for diff in diffs.into_iter().filter(|diff| filter.is_none_or(|filter| filter.has(&diff.path))) {
            self.files.entry(diff.path.clone()).or_default().push(Revision { diff, cause: cause.into() });
        }
    }

    /// `opening` stands before the number of files.
    pub fn lines(&self, opening: &str, context: &Context) -> Vec<Line> {
        self.draw(opening, &context.cwd, context.ui.width())
    }

    /// The sums come last, as a terminal shows the end of what is printed.
    fn draw(&self, opening: &str, folder: &str, width: usize) -> Vec<Line> {
        let is_alone = self.files.len() == 1;
        let mut room = if is_alone { MOST_LINES_ALONE } else { MOST_LINES };
        let mut is_cut = false;
        let mut lines = Vec::new();
        let mut list = Vec::new();
        for (path, revisions) in self.files.iter().take(MOST_FILES) {
            let hunks = hunks(revisions, width, if is_alone { room } else { room.min(MOST_LINES_OF_FILE) });
            room = room.saturating_sub(hunks.lines.len());
            is_cut |= hunks.is_cut;
            let name = without_folder(folder, path);
            let facts = Line::new(outcome(revisions), style::DIM).then(counts(revisions.iter()));
            if !hunks.lines.is_empty() {
                lines.push(Line::new(&name, style::STRONG).then(facts.clone()));
                lines.extend(hunks.lines);
                lines.push(Line::default());
            }
            list.push(Line::new(&format!("  {name}"), style::PLAIN).then(facts));
        }
        let total = Line::new(&format!("{opening} {}", counted(self.files.len(), "file")), style::STRONG);
        lines.extend(total.then(counts(self.files.values().flatten())).wrap(width, &Line::default()));
        lines.extend(list);
        let mut notes = self.left_out.clone();
        if let Some(more) = self.files.len().checked_sub(MOST_FILES).filter(|more| *more > 0) {
            notes.push(format!("Not listed: {}.", counted(more, "more file")));
        }
        if is_cut && !is_alone {
            notes.push("Not all lines are shown. Name a file to see its own.".into());
        }
        if !notes.is_empty() {
            lines.push(Line::default());
            lines.extend(text::aside(&notes.join("\n"), width));
        }
        lines
    }
}

#[derive(Default)]
struct Hunks {
    lines: Vec<Line>,
    is_cut: bool,
}

/// The room goes to the latest revisions.
fn hunks(revisions: &[Revision], width: usize, mut room: usize) -> Hunks {
    let mut hunks = Hunks::default();
    for (at, Revision { diff, cause }) in revisions.iter().enumerate().rev() {
        if room == 0 {
            hunks.is_cut = true;
            if !hunks.lines.is_empty() {
                let earlier = counted(at + 1, "earlier change");
                hunks.lines.insert(0, Line::new(&format!("{earlier} not shown"), style::DIM));
            }
            break;
        }
        let label = Line::new(&format!("{} of {}: {cause}", at + 1, revisions.len()), style::DIM).cut(width);
        let mut block = Vec::from_iter((revisions.len() > 1).then_some(label));
        block.extend(draw::diff::render(diff, width, room));
        hunks.is_cut |= block.len() > room;
        room = room.saturating_sub(block.len());
        hunks.lines.splice(..0, block);
    }
    hunks
}

fn outcome(revisions: &[Revision]) -> &'static str {
    match revisions {
        [.., last] if last.diff.change == FileChange::Deleted => " (deleted)",
        [first, ..] if first.diff.change == FileChange::Added => " (new)",
        _ => "",
    }
}

fn counts<'a>(revisions: impl Iterator<Item = &'a Revision> + Clone) -> Line {
    let added: u64 = revisions.clone().map(|revision| revision.diff.added).sum();
    let removed: u64 = revisions.map(|revision| revision.diff.removed).sum();
    draw::diff::counts(added, removed)
}

impl Filter {
    /// The path is the daemon's computer's, so it is worked out without looking at a disk.
    fn new(folder: &str, typed: &str) -> Self {
        let typed = typed.trim_start_matches('@').trim_matches(['"', '\'']).replace('\\', "/");
        let is_absolute = typed.starts_with('/') || typed.get(1..3) == Some(":/");
        let joined = if is_absolute { typed.clone() } else { format!("{}/{typed}", folder.replace('\\', "/")) };
        let mut parts = Vec::new();
        for part in joined.split('/') {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop()),
                name => parts.push(format!("{name}/")),
            }
        }
        Self { absolute: parts.concat(), name: (!typed.contains('/')).then(|| format!("/{typed}")) }
    }

    fn has(&self, path: &str) -> bool {
        let path = path.replace('\\', "/");
        format!("{}/", path.trim_start_matches('/')).starts_with(&self.absolute)
            || self.name.as_ref().is_some_and(|name| path.ends_with(name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn added(path: &str, lines: u64) -> FileDiff {
        let patch = format!("@@ -0,0 +1,{lines} @@\n{}", "+line\n".repeat(lines as usize));
        FileDiff { path: path.into(), change: FileChange::Added, added: lines, removed: 0, patch: Some(patch) }
    }

    fn drawn(changes: &Changes) -> Vec<String> {
        changes.draw("Changed", "/p", 80).iter().map(Line::text).collect()
    }

    #[test]
    fn a_path_means_a_file_a_folder_or_a_name() {
        let has = |typed| Filter::new("/p/app", typed).has("/p/app/src/main.rs");
        for typed in ["src/main.rs", "./src/", "@src", ".", "..", "../app/src", "/p/app/src/main.rs", "main.rs"] {
            assert!(has(typed), "{typed}");
        }
        for typed in ["sr", "ain.rs", "./main.rs", "../lib", "/src"] {
            assert!(!has(typed), "{typed}");
        }
        assert!(Filter::new("C:\\p", "src\\a.rs").has("C:\\p\\src\\a.rs"));
    }

    #[test]
    fn a_flood_of_files_is_bounded_and_says_so() {
        let mut changes = Changes::default();
        changes.add((0..150).map(|at| added(&format!("/p/{at:03}"), 400)).collect(), "edit", None);
        let lines = drawn(&changes);
        assert_eq!(lines[lines.len() - MOST_FILES - 4], "Changed 150 files +60000");
        assert!(lines.len() < MOST_LINES + MOST_FILES + 30, "{}", lines.len());
        assert!(lines.contains(&"  099 (new) +400".into()));
        assert!(lines.ends_with(&[
            "Not listed: 50 more files.".into(),
            "Not all lines are shown. Name a file to see its own.".into()
        ]));
    }

    #[test]
    fn of_many_changes_to_a_file_the_latest_are_shown() {
        let mut changes = Changes::default();
        (0..40).for_each(|_| changes.add(vec![added("/p/a", 100)], "edit", None));
        let lines = drawn(&changes);
        assert!(lines[1].ends_with("earlier changes not shown"), "{}", lines[1]);
        assert!(lines.contains(&"40 of 40: edit".into()));
    }
}
