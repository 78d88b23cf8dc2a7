//! Reads a patch. It passes over the slips that can mean only one thing, and names the line of any other.

use super::{Action, Hunk, Mark, Section};

const BEGIN: &str = "*** Begin Patch";
const END: &str = "*** End Patch";
const END_OF_FILE: &str = "*** End of File";
const MOVE: &str = "*** Move to:";
const ADD: &str = "*** Add File:";
const DELETE: &str = "*** Delete File:";
const UPDATE: &str = "*** Update File:";

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("line {line} of the patch {problem}")]
pub struct Malformed {
    line: usize,
    problem: String,
}

/// A line's number and its text.
type Line<'a> = (usize, &'a str);

fn wrong<T>((line, text): Line<'_>, problem: &str) -> Result<T, Malformed> {
    let shown: String = text.chars().take(80).collect();
    Err(Malformed { line, problem: format!("({shown:?}) {problem}") })
}

pub fn parse(patch: &str) -> Result<Vec<Section<'_>>, Malformed> {
    let lines: Vec<Line<'_>> = (1..).zip(patch.lines()).collect();
    let mut rest = body(&lines)?;
    let mut sections = Vec::new();
    while let Some((&header, after)) = rest.split_first() {
        let is_header = |(_, text): &Line<'_>| [ADD, DELETE, UPDATE].iter().any(|start| text.starts_with(start));
        let own;
        (own, rest) = after.split_at(after.iter().position(is_header).unwrap_or(after.len()));
        sections.push(section(header, without_blank_ends(own))?);
    }
    Ok(sections)
}

/// The lines between the two markers. A shell's here-document or a code fence may stand around those.
fn body<'l, 'a>(lines: &'l [Line<'a>]) -> Result<&'l [Line<'a>], Malformed> {
    let opens = |text: &str| text.contains("<<") || text.starts_with("```") || text == "apply_patch";
    let begin = lines.iter().position(|(_, text)| !text.trim().is_empty() && !opens(text.trim()));
    let Some(begin) = begin.filter(|at| lines[*at].1.trim() == BEGIN) else {
        return wrong(begin.map_or((1, ""), |at| lines[at]), &format!("must be \"{BEGIN}\""));
    };
    let Some(end) = lines.iter().rposition(|(_, text)| text.trim() == END) else {
        return wrong(lines[lines.len() - 1], &format!("is its last, and must be followed by \"{END}\""));
    };
    let closes = |text: &str| text.chars().all(|c| c == '`') || lines[..begin].iter().any(|it| it.1.contains(text));
    if let Some(stray) = lines[end + 1..].iter().find(|(_, text)| !closes(text.trim())) {
        return wrong(*stray, &format!("comes after \"{END}\""));
    }
    let body = &lines[begin + 1..end];
    match body.iter().position(|(_, text)| !text.trim().is_empty()) {
        Some(first) => Ok(&body[first..]),
        None => wrong(lines[end], "ends a patch that names no file"),
    }
}

/// Models put empty lines between files and between hunks.
fn without_blank_ends<'l, 'a>(mut lines: &'l [Line<'a>]) -> &'l [Line<'a>] {
    while let [(_, ""), rest @ ..] | [rest @ .., (_, "")] = lines {
        lines = rest;
    }
    lines
}

fn section<'a>(header: Line<'a>, lines: &[Line<'a>]) -> Result<Section<'a>, Malformed> {
    let named = |start: &str, line: Line<'a>| match line.1.strip_prefix(start).map(str::trim) {
        Some("") => wrong(line, "must name a file"),
        path => Ok(path),
    };
    let (path, action) = if let Some(path) = named(ADD, header)? {
        (path, Action::Add(content(lines)?))
    } else if let Some(path) = named(DELETE, header)? {
        // Some models list what the file held.
        if let Some(stray) = lines.iter().find(|(_, text)| !text.starts_with('-')) {
            return wrong(*stray, &format!("cannot follow \"{DELETE}\", which takes no lines"));
        }
        (path, Action::Delete)
    } else if let Some(path) = named(UPDATE, header)? {
        let move_to = lines.first().map(|first| named(MOVE, *first)).transpose()?.flatten();
        let hunks = hunks(without_blank_ends(&lines[usize::from(move_to.is_some())..]))?;
        if move_to.is_none() && !hunks.iter().any(Hunk::changes_something) {
            return wrong(header, "is followed by no line that begins with + or -");
        }
        (path, Action::Update { move_to, hunks })
    } else {
        return wrong(header, &format!("must begin with \"{ADD}\", \"{UPDATE}\" or \"{DELETE}\""));
    };
    Ok(Section { line: header.0, path, action })
}

fn content(lines: &[Line<'_>]) -> Result<String, Malformed> {
    let mut content = String::new();
    for (index, &(number, text)) in lines.iter().enumerate() {
        match text.strip_prefix('+') {
            Some(added) => content.extend([added, "\n"]),
            None if text.is_empty() => content.push('\n'),
            None if index == 0 && text.starts_with("@@") => {}
            None if index + 1 == lines.len() && text.trim_end() == END_OF_FILE => {}
            None => return wrong((number, text), "must begin with +, like every line of a new file"),
        }
    }
    Ok(content)
}

fn hunks(mut rest: &[Line<'_>]) -> Result<Vec<Hunk>, Malformed> {
    let is_anchor = |(_, text): &&Line<'_>| text.starts_with("@@");
    let mut hunks = Vec::new();
    while let Some(&first) = rest.first() {
        let (heads, after) = rest.split_at(rest.iter().take_while(is_anchor).count());
        let own;
        (own, rest) = after.split_at(after.iter().take_while(|line| !is_anchor(line)).count());
        let anchors = heads.iter().filter_map(|(_, text)| anchor(text)).collect();
        let numbered = heads.iter().find_map(|(_, text)| numbered(text));
        let mut hunk = Hunk { line: first.0, anchors, numbered, ..Hunk::default() };
        let filled = own.iter().rposition(|(_, text)| !text.is_empty()).map_or(0, |last| last + 1);
        for &(number, text) in &own[..filled] {
            let mark = match text.chars().next() {
                _ if hunk.ends_file => return wrong((number, text), &format!("comes after \"{END_OF_FILE}\"")),
                None | Some(' ') => Mark::Kept,
                Some('-') => Mark::Removed,
                Some('+') => Mark::Added,
                _ if text.trim_end() == END_OF_FILE => {
                    hunk.ends_file = true;
                    continue;
                }
                _ if text.starts_with("\\ No newline") => continue,
                _ => return wrong((number, text), "must begin with a space, - or +"),
            };
            hunk.lines.push((mark, text.get(1..).unwrap_or_default().to_owned()));
        }
        if !hunk.lines.is_empty() {
            hunks.push(hunk);
        } else if hunks.is_empty() || !hunk.anchors.is_empty() {
            return wrong(first, "begins a hunk that has no lines");
        }
    }
    Ok(hunks)
}

/// `@@ -12,3 +12,4 @@` has 11 lines above it, and `@@ -12,0 +13 @@`, which only adds, has 12.
fn numbered(line: &str) -> Option<usize> {
    let old = line.trim_start_matches('@').split_once("@@")?.0.split_whitespace().next()?.strip_prefix('-')?;
    let (first, count) = old.split_once(',').unwrap_or((old, "1"));
    Some(first.parse::<usize>().ok()?.saturating_sub(usize::from(count != "0")))
}

/// The line that an `@@` names, without the numbers of a unified diff.
fn anchor(line: &str) -> Option<String> {
    let text = line.trim_start_matches('@');
    let is_numbers = |text: &str| text.chars().all(|c| c.is_ascii_digit() || "-+, ".contains(c));
    let text = text.split_once("@@").filter(|(numbers, _)| is_numbers(numbers)).map_or(text, |(_, rest)| rest);
    let text = text.strip_prefix(' ').unwrap_or(text);
    let text = text.strip_suffix(" @@").unwrap_or(text);
    (!text.trim().is_empty()).then(|| text.to_owned())
}
