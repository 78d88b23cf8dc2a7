//! Finds where a file's hunks belong. The first must fit in one place only, and each later one goes to the next place
//! that it fits. Models get line numbers wrong, so those only choose among the places that fit.
//! Only the lines that a hunk removes or adds are replaced, so its context keeps its bytes.

use std::cell::OnceCell;
use std::ops::Range;

use super::{Hunk, Mark};
use crate::io::files::lines::{self, Lines, Tolerance};
use crate::io::files::lookalike;
use crate::io::files::matching::{self, Replacement};

const TOLERANCES: [Tolerance; 4] =
    [Tolerance::None, Tolerance::TrailingWhitespace, Tolerance::Lookalikes, Tolerance::Whitespace];

#[derive(Debug, PartialEq)]
pub struct Unplaced {
    /// Counted from 0.
    pub hunk: usize,
    pub why: Why,
}

#[derive(Debug, PartialEq)]
pub enum Why {
    NoAnchor(String),
    /// The part of the text that is most like the hunk, if any is.
    Absent(Option<Range<usize>>),
    /// Two of the lines that it fits at, from 1.
    Ambiguous(usize, usize),
    /// It only adds, and nothing that can be checked says where.
    NoContext,
    /// It follows a hunk of mere context, and does not fit below that.
    AboveContext,
    Overlaps,
}

/// The replacements that the hunks make in `text`, in order and apart. If `is_strict`, each must fit exactly and once.
pub fn replacements(text: &str, hunks: &[Hunk], is_strict: bool) -> Result<Vec<Replacement>, Unplaced> {
    // An unfinished last line is treated like the others, and is left unfinished.
    let finished = (!text.is_empty() && !text.ends_with('\n')).then(|| format!("{text}\n"));
    let lines: Vec<&str> = finished.as_deref().unwrap_or(text).split_inclusive('\n').collect();
    let file = File { offsets: lines::offsets(&lines), lines, compared: Default::default(), is_strict };
    let starts = file.place_all(hunks)?;
    let mut changes = Vec::new();
    for (number, (hunk, start)) in hunks.iter().zip(starts).enumerate() {
        let own = file.changes(hunk, start).map_err(|why| Unplaced { hunk: number, why })?;
        changes.extend(own.into_iter().map(|change| (number, change)));
    }
    changes.sort_by_key(|(_, (part, _))| (part.start, part.end));
    let mut joined: Vec<Replacement> = Vec::new();
    for (hunk, (part, new)) in changes {
        match joined.last_mut() {
            Some((last, _)) if part.start < last.end => return Err(Unplaced { hunk, why: Why::Overlaps }),
            Some((last, text)) if part.start == last.end => {
                last.end = part.end;
                text.push_str(&new);
            }
            _ => joined.push((part, new)),
        }
    }
    if let Some((part, new)) = joined.last_mut().filter(|(part, _)| part.end > text.len()) {
        part.end = text.len();
        if part.start > text.len() {
            part.start = text.len();
            new.insert(0, '\n');
        }
        if new.pop().is_none() {
            part.start = part.start.saturating_sub(1);
        }
    }
    Ok(joined)
}

/// The hunk before this one, if it is mere context. It is there to say where this one goes.
fn lead(hunks: &[Hunk], number: usize) -> Option<&Hunk> {
    hunks[..number].last().filter(|before| !before.changes_something() && hunks[number].anchors.is_empty())
}

struct File<'a> {
    lines: Vec<&'a str>,
    offsets: Vec<usize>,
    /// For each of the tolerances, once it is needed.
    compared: [OnceCell<Lines>; TOLERANCES.len()],
    is_strict: bool,
}

/// Where a hunk fits.
struct Fit {
    start: usize,
    /// The next place that it could as well mean.
    other: Option<usize>,
}

impl File<'_> {
    fn tiers(&self) -> impl Iterator<Item = &Lines> {
        (0..if self.is_strict { 1 } else { TOLERANCES.len() }).map(|number| self.tier(number))
    }

    fn tier(&self, number: usize) -> &Lines {
        self.compared[number].get_or_init(|| Lines::new(self.lines.iter().copied(), TOLERANCES[number]))
    }

    /// The line at which each hunk starts.
    fn place_all(&self, hunks: &[Hunk]) -> Result<Vec<usize>, Unplaced> {
        let mut starts = Vec::new();
        let mut from = 0;
        for (number, hunk) in hunks.iter().enumerate() {
            let unplaced = |why| Unplaced { hunk: number, why };
            let (fit, must_be_only) = match self.fit_after(hunks, number, from) {
                // The hunks are out of order, or this one shares context or an anchor with the one before.
                Err(Why::Absent(_) | Why::NoAnchor(_)) if from > 0 => (self.fit(hunk, 0).map_err(unplaced)?, true),
                fit => (fit.map_err(unplaced)?, self.is_strict),
            };
            if lead(hunks, number).is_some_and(|lead| fit.start + lead.lines.len() < from) {
                return Err(unplaced(Why::AboveContext));
            }
            let fit = self.by_number(hunk, fit).map_err(unplaced)?;
            // Alike hunks for as many alike places are settled by their order, unless their numbers say otherwise.
            let is_in_doubt = |other: &usize| {
                must_be_only
                    || hunk.numbered.is_some()
                    || number == 0 && self.rest_fits(hunks, other + hunk.old().len())
            };
            if let Some(other) = fit.other.filter(is_in_doubt) {
                return Err(unplaced(Why::Ambiguous(fit.start + 1, other + 1)));
            }
            from = fit.start + hunk.old().len();
            starts.push(fit.start);
        }
        Ok(starts)
    }

    /// Whether the hunks after the first can follow in order from that line on.
    fn rest_fits(&self, hunks: &[Hunk], mut from: usize) -> bool {
        (1..hunks.len()).all(|number| match self.fit_after(hunks, number, from) {
            Ok(fit) => {
                from = fit.start + hunks[number].old().len();
                true
            }
            Err(why) => matches!(why, Why::Ambiguous(..)),
        })
    }

    /// Where one of the hunks fits, given that the one before it ends at `from`.
    fn fit_after(&self, hunks: &[Hunk], number: usize, from: usize) -> Result<Fit, Why> {
        let hunk = &hunks[number];
        let lead = lead(hunks, number);
        if !hunk.anchors.is_empty() || hunk.ends_file {
            return self.fit(hunk, from);
        }
        let start = match (&hunk.old()[..], lead) {
            ([], Some(_)) => from,
            ([], None) if hunk.numbered == Some(0) => 0,
            ([], None) if number + 1 < hunks.len() && !self.lines.is_empty() => return Err(Why::NoContext),
            (old, Some(lead)) => {
                let fit = self.fit(hunk, from)?;
                self.require_nearest(old, from - lead.lines.len(), from, fit.start)?;
                return Ok(fit);
            }
            _ => return self.fit(hunk, from),
        };
        Ok(Fit { start, other: None })
    }

    /// What the hunk's line number makes of a fit that was found without it.
    fn by_number(&self, hunk: &Hunk, fit: Fit) -> Result<Fit, Why> {
        let (Some(start), old) = (hunk.numbered, hunk.old()) else { return Ok(fit) };
        if old.is_empty() {
            let agrees = start == fit.start || hunk.ends_file || self.lines.is_empty();
            return if agrees { Ok(fit) } else { Err(Why::NoContext) };
        }
        // In a file that has changed, the numbers are those of other lines.
        if self.is_strict {
            return Ok(fit);
        }
        let strictest = |line: usize| self.tiers().position(|tier| tier.find(&old, line).next() == Some(line));
        let is_free = hunk.anchors.is_empty() && !hunk.ends_file;
        match strictest(start) {
            None => Ok(fit),
            tier if start == fit.start || is_free && tier <= strictest(fit.start) => Ok(Fit { start, other: None }),
            _ => Err(Why::Ambiguous(start.min(fit.start) + 1, start.max(fit.start) + 1)),
        }
    }

    fn fit(&self, hunk: &Hunk, from: usize) -> Result<Fit, Why> {
        let old = hunk.old();
        if hunk.anchors.is_empty() {
            return self.find(&old, from, hunk.ends_file || old.is_empty()).ok_or_else(|| self.absent(&old, from));
        }
        let (first, again) = self.anchored(hunk, from)?;
        let below = |anchor: usize| match old[..] {
            [] if !hunk.ends_file => Some(anchor + 1),
            // Models often repeat the anchor as the first line of context.
            _ => self.find(&old, anchor, hunk.ends_file).map(|fit| fit.start),
        };
        let start = below(first).ok_or_else(|| self.absent(&old, from))?;
        if !old.is_empty() && !hunk.ends_file {
            self.require_nearest(&old, first, first, start)?;
        }
        Ok(Fit { start, other: again.and_then(below).filter(|other| *other != start) })
    }

    /// Refuses a fit that has left the block of the line `head`, if a looser one comes before it.
    fn require_nearest(&self, old: &[&str], head: usize, from: usize, start: usize) -> Result<(), Why> {
        let depth = |line: &str| matching::indentation(line).len();
        let is_inside = |line: &&str| line.trim().is_empty() || depth(line) > depth(self.lines[head]);
        if self.lines[head..=start].iter().skip(1).all(is_inside) {
            return Ok(());
        }
        match self.tier(TOLERANCES.len() - 1).find(old, from).next() {
            Some(nearer) if nearer < start => Err(Why::Ambiguous(nearer + 1, start + 1)),
            _ => Ok(()),
        }
    }

    /// The line of the innermost anchor, and that of the next place where all the anchors stand again.
    fn anchored(&self, hunk: &Hunk, from: usize) -> Result<(usize, Option<usize>), Why> {
        let mut lines = Vec::new();
        let mut next = from;
        for anchor in &hunk.anchors {
            next = self.anchor(anchor, next).ok_or_else(|| Why::NoAnchor(anchor.clone()))? + 1;
            lines.push(next - 1);
        }
        let again = hunk.anchors.iter().try_fold(lines[0], |above, anchor| self.anchor(anchor, above + 1));
        Ok((next - 1, again))
    }

    /// The next line that is the anchor. Only if none in the file is, one that contains it will do.
    fn anchor(&self, anchor: &str, from: usize) -> Option<usize> {
        let whole = self.tier(TOLERANCES.len() - 1);
        if whole.find(&[anchor], 0).next().is_some() {
            return whole.find(&[anchor], from).next();
        }
        let anchor = anchor.trim();
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let ends_word = |rest: &str| !anchor.ends_with(is_word) || !rest.starts_with(is_word);
        let has_it = |line: &str| line.split_once(anchor).is_some_and(|(_, rest)| ends_word(rest));
        (from..self.lines.len()).find(|line| has_it(self.lines[*line]))
    }

    fn find(&self, old: &[&str], from: usize, ends_file: bool) -> Option<Fit> {
        let last = self.lines.len().checked_sub(old.len()).filter(|last| *last >= from)?;
        let search = |from: usize| {
            self.tiers().find_map(|tier| {
                let mut found = tier.find(old, from);
                Some(Fit { start: found.next()?, other: found.next() })
            })
        };
        // The marker is also written where blank lines still follow.
        let filled = self.lines.iter().rposition(|line| !line.trim().is_empty()).map_or(0, |at| at + 1);
        match ends_file {
            true => search(last).or_else(|| search(filled.saturating_sub(old.len()).max(from))),
            false => search(from),
        }
    }

    fn absent(&self, old: &[&str], from: usize) -> Why {
        // A search from further down is followed by one from the top, and only that one's answer is shown.
        Why::Absent((from == 0).then(|| matching::nearest(&self.lines, old)).flatten())
    }

    /// One replacement for each run of lines that the hunk removes or adds.
    fn changes(&self, hunk: &Hunk, start: usize) -> Result<Vec<Replacement>, Why> {
        let old = hunk.old();
        let have: Vec<&str> = self.lines[start..start + old.len()].iter().map(|it| it.trim_end_matches('\n')).collect();
        let mut new = hunk.without(Mark::Removed).join("\n");
        let is_shifted = |(old, have): (&&str, &&str)| {
            !old.trim().is_empty() && matching::indentation(old) != matching::indentation(have)
        };
        if old.iter().zip(&have).any(is_shifted) {
            let nests_otherwise = Why::Absent(Some(self.offsets[start]..self.offsets[start + old.len()]));
            new = matching::reindent(&new, &old.join("\n"), &have.join("\n")).ok_or(nests_otherwise)?;
        }
        let mut new = new.split('\n');
        let mut line = 0;
        let mut changes = Vec::new();
        for run in hunk.lines.chunk_by(|one, next| (one.0 == Mark::Kept) == (next.0 == Mark::Kept)) {
            let count = |but: Mark| run.iter().filter(|(mark, _)| *mark != but).count();
            let put: String = new.by_ref().take(count(Mark::Removed)).flat_map(|text| [text, "\n"]).collect();
            let taken = line..line + count(Mark::Added);
            line = taken.end;
            if run[0].0 != Mark::Kept {
                let put = lookalike::keep_own(&put, &old[taken.clone()].join("\n"), &have[taken.clone()].join("\n"));
                changes.push((self.offsets[start + taken.start]..self.offsets[start + taken.end], put));
            }
        }
        Ok(changes)
    }
}
