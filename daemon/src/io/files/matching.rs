//! Finds the text that an edit means: exactly, else with look-alike characters, else whole lines that also differ in
//! whitespace, else the nearest lines. Each search is linear in the text.

use std::collections::HashSet;
use std::ops::Range;

use bstr::Finder;

use super::lines::{self, Lines, Tolerance};
use super::lookalike::{self, Folded};

/// Past so many matches, an ambiguous search stops.
const MOST_LISTED: usize = 100;

pub type Replacement = (Range<usize>, String);

#[derive(Debug, PartialEq, Eq)]
pub enum Miss {
    /// Where the matches start.
    Ambiguous(Vec<usize>),
    /// The lines most like the ones asked for, if any are.
    Absent(Option<Range<usize>>),
}

/// The replacements that turn `old` into `new` in `text`, in order and apart. A match counts only if it is `allowed`.
pub fn replacements(
    text: &str,
    old: &str,
    new: &str,
    all: bool,
    allowed: impl Fn(&Range<usize>) -> bool,
) -> Result<Vec<Replacement>, Miss> {
    if old.is_empty() {
        return if text.is_empty() { Ok(vec![(0..0, new.to_owned())]) } else { Err(Miss::Absent(None)) };
    }
    let exact = occurrences(text, old, all, |part| Some(part).filter(&allowed));
    if exact.len() > 1 && !all {
        return Err(ambiguous(&exact));
    }
    // Lines copied with too little indentation match exactly, but what is added to them would lack it.
    let under_indented = |range: &Range<usize>| {
        let before = &text[text[..range.start].rfind('\n').map_or(0, |at| at + 1)..range.start];
        old.starts_with([' ', '\t']) && !before.is_empty() && before.trim().is_empty()
    };
    if let [only] = &exact[..]
        && new.trim_end().contains('\n')
        && !old.trim_end().contains('\n')
        && under_indented(only)
        && let Ok(reindented) = loosely(text, old, new, &allowed)
    {
        return Ok(vec![reindented]);
    }
    if !exact.is_empty() {
        return Ok(exact.into_iter().map(|range| (range, new.to_owned())).collect());
    }
    match with_lookalikes(text, old, all, &allowed) {
        found if found.is_empty() => loosely(text, old, new, &allowed).map(|only| vec![only]),
        found if found.len() > 1 && !all => Err(ambiguous(&found)),
        found => Ok(found.into_iter().map(|part| (part.clone(), lookalike::keep_own(new, old, &text[part]))).collect()),
    }
}

/// The only place where `old` stands exactly, if there is just one.
pub fn only(text: &str, old: &str, allowed: impl Fn(&Range<usize>) -> bool) -> Option<Range<usize>> {
    let mut found = occurrences(text, old, false, |part| Some(part).filter(&allowed));
    found.pop().filter(|_| found.is_empty() && !old.is_empty())
}

/// What `accept` makes of each place where `old` stands. Unless `all` are meant, those that overlap count too.
fn occurrences(
    text: &str,
    old: &str,
    all: bool,
    accept: impl Fn(Range<usize>) -> Option<Range<usize>>,
) -> Vec<Range<usize>> {
    let finder = Finder::new(old);
    let mut found = Vec::new();
    let mut from = 0;
    while (all || found.len() <= MOST_LISTED)
        && let Some(distance) = text.as_bytes().get(from..).and_then(|rest| finder.find(rest))
    {
        let start = from + distance;
        let accepted = accept(start..start + old.len());
        from = if all && accepted.is_some() { start + old.len() } else { start + 1 };
        found.extend(accepted);
    }
    found
}

fn with_lookalikes(text: &str, old: &str, all: bool, allowed: &impl Fn(&Range<usize>) -> bool) -> Vec<Range<usize>> {
    if text.is_ascii() && old.is_ascii() {
        return Vec::new();
    }
    let folded = Folded::new(text);
    occurrences(&folded.text, &lookalike::fold(old), all, |part| folded.original(&part).filter(allowed))
}

fn ambiguous(found: &[Range<usize>]) -> Miss {
    Miss::Ambiguous(found.iter().map(|range| range.start).collect())
}

fn loosely(text: &str, old: &str, new: &str, allowed: &impl Fn(&Range<usize>) -> bool) -> Result<Replacement, Miss> {
    let (old, new) = without_shared_blank_ends(old, new);
    let wanted: Vec<&str> = old.lines().collect();
    if old.trim().is_empty() {
        return Err(Miss::Absent(None));
    }
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let offsets = lines::offsets(&lines);
    let part = |first: usize| {
        let end = offsets[first + wanted.len()];
        offsets[first]..end - usize::from(!old.ends_with('\n') && text[..end].ends_with('\n'))
    };
    let compared = Lines::new(lines.iter().copied(), Tolerance::Whitespace);
    let found: Vec<_> = compared.find(&wanted, 0).map(part).filter(allowed).take(MOST_LISTED).collect();
    match &found[..] {
        [] => Err(Miss::Absent(nearest(&lines, &wanted))),
        [only] => {
            let have = &text[only.clone()];
            // The file may end without the line break that was asked for.
            let new =
                if old.ends_with('\n') && !have.ends_with('\n') { new.strip_suffix('\n').unwrap_or(new) } else { new };
            let new = reindent(new, old, have).ok_or(Miss::Absent(Some(only.clone())))?;
            Ok((only.clone(), lookalike::keep_own(&new, old, have)))
        }
        _ => Err(ambiguous(&found)),
    }
}

/// Models wrap both strings in line breaks that the file may not have.
fn without_shared_blank_ends<'a>(mut old: &'a str, mut new: &'a str) -> (&'a str, &'a str) {
    while let (Some(shorter_old), Some(shorter_new)) = (old.strip_prefix('\n'), new.strip_prefix('\n')) {
        old = shorter_old;
        new = shorter_new;
    }
    while let (Some(shorter_old), Some(shorter_new)) = (old.strip_suffix('\n'), new.strip_suffix('\n')) {
        old = shorter_old;
        new = shorter_new;
    }
    (old, new)
}

pub(super) fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// Indents `new` as the file would, given that the model's `old` is the file's `have`. Lines that it leaves as they
/// were stay as the file has them. None if the two disagree on which lines are deeper, since that can be meaning.
pub(super) fn reindent(new: &str, old: &str, have: &str) -> Option<String> {
    let pairs: Vec<(&str, &str)> = old.split('\n').zip(have.split('\n')).collect();
    let filled = pairs.iter().filter(|(old, _)| !old.trim().is_empty());
    let mut levels: Vec<(&str, &str)> = filled.map(|(old, have)| (indentation(old), indentation(have))).collect();
    // A copy often starts at its first word, and then that line says nothing of the others.
    let first_is_bare = matches!(levels[..], [("", first), ref rest @ ..]
        if !first.is_empty() && !rest.is_empty() && rest.iter().all(|(old, _)| !old.is_empty()) && !is_ordered(&mut levels.clone()));
    let first = first_is_bare.then(|| levels.remove(0).1);
    if !is_ordered(&mut levels) {
        return None;
    }
    let new_lines: Vec<&str> = new.split('\n').collect();
    let old_lines: Vec<&str> = pairs.iter().map(|(old, _)| *old).collect();
    let mut lines: Vec<String> = Vec::new();
    for (number, line) in new_lines.iter().enumerate() {
        let depth = indentation(line);
        lines.push(match first {
            _ if line.trim().is_empty() => String::new(),
            Some(first) if number == 0 => format!("{first}{line}"),
            _ => translate(depth, &levels)? + &line[depth.len()..],
        });
    }
    for step in similar::capture_diff_slices(similar::Algorithm::Myers, &old_lines, &new_lines) {
        if let (similar::DiffTag::Equal, from, to) = step.as_tag_tuple() {
            from.zip(to).for_each(|(from, to)| pairs[from].1.clone_into(&mut lines[to]));
        }
    }
    Some(lines.join("\n"))
}

/// Sorts the levels, and says whether each of the model's is one of the file's, in the same order.
fn is_ordered(levels: &mut Vec<(&str, &str)>) -> bool {
    let width = |indent: &str| indent.len() + 7 * indent.matches('\t').count();
    levels.sort_by_key(|(old, _)| width(old));
    levels.dedup();
    levels.windows(2).all(|pair| pair[0].0 != pair[1].0 && width(pair[0].1) < width(pair[1].1))
}

/// The file's indentation for one of the model's: that of the nearest known level, and as many steps in or out.
fn translate(depth: &str, levels: &[(&str, &str)]) -> Option<String> {
    let &(from, to) = levels.iter().rev().find(|(old, _)| old.len() <= depth.len()).or(levels.first())?;
    // A step is so many of the model's characters, and this text in the file.
    let (width, step) = match *levels {
        [(a, x), (b, y), ..] if b.len() > a.len() && y.len() > x.len() => (b.len() - a.len(), &y[x.len()..]),
        // One level gives a step only between tabs and spaces. Otherwise it is a shift.
        _ if to.ends_with('\t') && !depth.contains('\t') => (even_step(from.len(), to.len()), "\t"),
        _ if from.ends_with('\t') && to.ends_with(' ') => {
            (1, &to[to.len() - even_step(to.len(), from.len()).min(to.len())..])
        }
        _ => (1, if depth.ends_with('\t') { "\t" } else { " " }),
    };
    let distance = depth.len().abs_diff(from.len());
    if depth.len() >= from.len() {
        Some(format!("{to}{}{}", step.repeat(distance / width), " ".repeat(distance % width)))
    } else {
        to.len().checked_sub(distance.div_ceil(width) * step.len()).map(|length| to[..length].to_owned())
    }
}

/// The spaces that one tab stands for.
fn even_step(spaces: usize, tabs: usize) -> usize {
    if spaces > tabs && spaces.is_multiple_of(tabs) { spaces / tabs } else { 4 }
}

/// The run of lines that has the most in common with the wanted ones, if that is enough to be of use.
pub(super) fn nearest(lines: &[&str], wanted: &[&str]) -> Option<Range<usize>> {
    fn words(line: &str) -> impl Iterator<Item = &str> {
        line[..line.floor_char_boundary(500)].split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
    }
    let vocabulary: HashSet<&str> = wanted.iter().flat_map(|line| words(line)).collect();
    let whole: HashSet<&str> = wanted.iter().map(|line| line.trim()).collect();
    let score = |line: &&str| {
        let distinct: HashSet<&str> = words(line).collect();
        let shared: usize = distinct.intersection(&vocabulary).map(|word| word.len()).sum();
        if whole.contains(line.trim()) { 2 * shared } else { shared }
    };
    let scores: Vec<usize> = lines.iter().map(score).collect();
    let height = wanted.len().min(lines.len()).max(1);
    let mut totals = vec![0];
    scores.iter().for_each(|score| totals.push(totals[totals.len() - 1] + score));
    let sums = totals.windows(height + 1).map(|window| window[height] - window[0]).enumerate();
    let (first, _) = sums.rev().max_by_key(|(_, sum)| *sum).filter(|(_, sum)| *sum > 0)?;
    let offset = |line: usize| lines.iter().take(line).map(|line| line.len()).sum();
    Some(offset(first.saturating_sub(2))..offset(first + height + 2))
}

#[cfg(test)]
mod tests;
