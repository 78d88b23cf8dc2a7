//! Joins the changes that were made to one file, one after another, into the one change that they come to. The daemon
//! gives only patches, so of the file just those lines are known that one of them shows.

use harness_api::{FileChange, FileDiff};
use similar::{ChangeTag, TextDiff};

const CONTEXT_LINES: usize = 3;
/// Each line above a hunk takes memory, so changes further down than this are not joined.
const MOST_LINES: usize = 200_000;
const NO_NEWLINE: &str = "\n\\ No newline at end of file\n";

pub enum Net {
    /// The file is as it was.
    Nothing,
    One(FileDiff),
    /// A change has no patch, or something else changed the file between two of them.
    Unknown,
}

/// `diffs` are oldest first.
pub fn join(diffs: &[&FileDiff]) -> Net {
    let (first, last) = match diffs {
        [] => return Net::Nothing,
        [only] => return Net::One((*only).clone()),
        [first, .., last] => (first, last),
    };
    let change = match (first.change, last.change) {
        (FileChange::Added, FileChange::Deleted) => return Net::Nothing,
        (FileChange::Added, _) => FileChange::Added,
        (_, FileChange::Deleted) => FileChange::Deleted,
        _ => FileChange::Modified,
    };
    let mut file = File::default();
    let fits = diffs.iter().all(|diff| diff.patch.as_deref().and_then(|patch| file.apply(patch)).is_some());
    let has_foreign_lines = match change {
        FileChange::Added => !file.before.is_empty(),
        FileChange::Deleted => !file.now.is_empty(),
        _ => false,
    };
    if !fits || has_foreign_lines {
        return Net::Unknown;
    }
    let diff = file.compare(FileDiff { path: first.path.clone(), change, added: 0, removed: 0, patch: None });
    // A patch without lines stands for another change, such as one of the file's mode.
    let is_all_lines = diffs.iter().all(|diff| diff.added + diff.removed > 0);
    if change == FileChange::Modified && diff.added + diff.removed == 0 && is_all_lines {
        return Net::Nothing;
    }
    Net::One(diff)
}

#[derive(Clone, Copy)]
enum Row<'a> {
    /// With its line ending, if it has one.
    Known(&'a str),
    /// No patch has shown it. This is its place in the file as it was before.
    Unseen(usize),
}

#[derive(Default)]
struct File<'a> {
    before: Vec<Row<'a>>,
    now: Vec<Row<'a>>,
}

impl<'a> File<'a> {
    /// None if the patch does not fit what is known.
    fn apply(&mut self, patch: &'a str) -> Option<()> {
        let mut earlier = std::mem::take(&mut self.now).into_iter();
        let mut lines = patch.split_inclusive('\n').peekable();
        while let Some(line) = lines.next() {
            if line.starts_with("@@") {
                let above = lines_above(line).filter(|above| (self.now.len()..=MOST_LINES).contains(above))?;
                while self.now.len() < above {
                    let row = earlier.next().unwrap_or_else(|| self.unseen());
                    self.now.push(row);
                }
                continue;
            }
            let (sign, text) = line.split_at_checked(1)?;
            let text =
                if lines.next_if(|next| next.starts_with('\\')).is_some() { text.strip_suffix('\n')? } else { text };
            if sign != "+" {
                match earlier.next().unwrap_or_else(|| self.unseen()) {
                    Row::Unseen(at) => self.before[at] = Row::Known(text),
                    Row::Known(known) if known == text => {}
                    Row::Known(_) => return None,
                }
            }
            if sign != "-" {
                self.now.push(Row::Known(text));
            }
        }
        self.now.extend(earlier);
        Some(())
    }

    /// One more line, below all that any patch has reached.
    fn unseen(&mut self) -> Row<'a> {
        let row = Row::Unseen(self.before.len());
        self.before.push(row);
        row
    }

    /// Both sides have the same unseen lines, so the stretches between those are compared one by one.
    fn compare(&self, mut diff: FileDiff) -> FileDiff {
        let mut patch = String::new();
        let mut old_above = 0;
        let mut new_above = 0;
        for (old, new) in stretches(&self.before).zip(stretches(&self.now)) {
            if old != new {
                let lines =
                    TextDiff::configure().timeout(std::time::Duration::from_millis(100)).diff_slices(&old, &new);
                for hunk in lines.grouped_ops(CONTEXT_LINES) {
                    let Some(first) = hunk.first() else { continue };
                    let from = old_above + first.old_range().start + 1;
                    let to = new_above + first.new_range().start + 1;
                    // Drawing reads only where a hunk starts.
                    patch += &format!("@@ -{from} +{to} @@\n");
                    for line in hunk.iter().flat_map(|step| lines.iter_changes(step)) {
                        diff.added += u64::from(line.tag() == ChangeTag::Insert);
                        diff.removed += u64::from(line.tag() == ChangeTag::Delete);
                        let end = if line.value().ends_with('\n') { "" } else { NO_NEWLINE };
                        patch += &format!("{}{}{end}", line.tag(), line.value());
                    }
                }
            }
            old_above += old.len() + 1;
            new_above += new.len() + 1;
        }
        FileDiff { patch: Some(patch), ..diff }
    }
}

fn stretches<'a>(rows: &[Row<'a>]) -> impl Iterator<Item = Vec<&'a str>> {
    let known = |row: &Row<'a>| if let Row::Known(text) = row { Some(*text) } else { None };
    rows.split(move |row| known(row).is_none()).map(move |rows| rows.iter().filter_map(known).collect())
}

/// How many lines of the new file are above the hunk with this header. An empty hunk names the line before it.
fn lines_above(header: &str) -> Option<usize> {
    let span = header.split_once('+')?.1.split(' ').next()?;
    let (start, length) = span.split_once(',').unwrap_or((span, "1"));
    start.parse::<usize>().ok()?.checked_sub((length != "0").into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn change(before: Option<&str>, after: Option<&str>) -> FileDiff {
        let lines = TextDiff::from_lines(before.unwrap_or_default(), after.unwrap_or_default());
        let count = |tag| lines.iter_all_changes().filter(|line| line.tag() == tag).count() as u64;
        let change = match (before, after) {
            (None, _) => FileChange::Added,
            (_, None) => FileChange::Deleted,
            _ => FileChange::Modified,
        };
        let patch = Some(lines.unified_diff().to_string());
        FileDiff { path: "a".into(), change, added: count(ChangeTag::Insert), removed: count(ChangeTag::Delete), patch }
    }

    fn joined(diffs: &[FileDiff]) -> String {
        match join(&diffs.iter().collect::<Vec<_>>()) {
            Net::Nothing => "nothing".into(),
            Net::Unknown => "unknown".into(),
            Net::One(diff) => format!("{:?} +{} -{}\n{}", diff.change, diff.added, diff.removed, diff.patch.unwrap()),
        }
    }

    fn through(versions: &[Option<&str>]) -> String {
        joined(&versions.windows(2).map(|pair| change(pair[0], pair[1])).collect::<Vec<_>>())
    }

    #[test]
    fn what_was_changed_again_or_back_is_shown_as_it_ends() {
        assert_eq!(through(&[Some("a\n"), Some("b\n"), Some("c\n")]), "Modified +1 -1\n@@ -1 +1 @@\n-a\n+c\n");
        assert_eq!(through(&[None, Some("b"), Some("c")]), format!("Added +1 -0\n@@ -1 +1 @@\n+c{NO_NEWLINE}"));
        assert_eq!(through(&[Some("a\n"), Some("b\n"), None]), "Deleted +0 -1\n@@ -1 +1 @@\n-a\n");
        assert_eq!(through(&[Some("a\n"), Some("b\n"), Some("a\n")]), "nothing");
        assert_eq!(through(&[None, Some("b\n"), None]), "nothing");
    }

    #[test]
    fn changes_with_somebody_elses_between_them_are_not_joined() {
        assert_eq!(joined(&[change(Some("a\n"), Some("b\n")), change(Some("mine\n"), Some("c\n"))]), "unknown");
        assert_eq!(joined(&[change(None, Some("a\n")), change(Some("a\nmine\n"), Some("b\nmine\n"))]), "unknown");
        let binary = FileDiff { patch: None, ..change(Some("b\n"), Some("c\n")) };
        assert_eq!(joined(&[change(Some("a\n"), Some("b\n")), binary]), "unknown");
    }

    #[test]
    fn any_run_of_edits_comes_to_the_diff_of_its_ends() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..300 {
            let mut lines: Vec<String> = (0..60).map(|at| format!("line {at}\n")).collect();
            let mut versions = vec![lines.concat()];
            for edit in 0..random.usize(2..6) {
                for place in 0..random.usize(1..3) {
                    let at = random.usize(..lines.len() - 3);
                    let new = (0..random.usize(..4)).map(|line| format!("new {edit} {place} {line}\n"));
                    lines.splice(at..at + random.usize(1..4), new);
                }
                versions.push(lines.concat());
            }
            let diffs: Vec<FileDiff> = versions.windows(2).map(|pair| change(Some(&pair[0]), Some(&pair[1]))).collect();
            let Net::One(net) = join(&diffs.iter().collect::<Vec<_>>()) else { panic!("{versions:?}") };
            let drawn = |diff: &FileDiff| -> Vec<String> {
                crate::draw::diff::render(diff, 80, usize::MAX).iter().map(crate::draw::Line::text).collect()
            };
            assert_eq!(drawn(&net), drawn(&change(Some(&versions[0]), Some(&lines.concat()))));
        }
    }
}
