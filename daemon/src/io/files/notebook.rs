//! A Jupyter notebook as cells. A change to a cell's text becomes a splice of the JSON, so that all else stays as it is.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::ser::PrettyFormatter;
use serde_json::value::RawValue;

use super::document::differences;
use super::matching::Replacement;

/// What is shown of one cell's outputs: so many lines of their start and of their end, and so many bytes of a line.
const OUTPUT_LINES: usize = 8;
const OUTPUT_WIDTH: usize = 200;

pub struct Notebook<'a> {
    json: &'a str,
    text: String,
    cells: Vec<Cell<'a>>,
}

struct Cell<'a> {
    /// Where its heading starts in the text.
    heading: usize,
    /// Where its source is in the text, with a line break at the end even if it has none.
    shown: Range<usize>,
    source: String,
    stored: &'a RawValue,
    /// All of the cell's JSON.
    whole: &'a str,
    has_id: bool,
}

#[derive(Deserialize)]
struct Stored<'a> {
    #[serde(borrow)]
    cells: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
struct StoredCell<'a> {
    cell_type: String,
    id: Option<IgnoredAny>,
    #[serde(borrow)]
    source: &'a RawValue,
    #[serde(borrow, default)]
    outputs: Option<Vec<StoredOutput<'a>>>,
}

/// What a cell holds that no one has typed.
#[derive(Deserialize)]
struct Generated<'a> {
    #[serde(borrow)]
    outputs: Option<Vec<&'a RawValue>>,
    #[serde(borrow)]
    attachments: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct StoredOutput<'a> {
    #[serde(borrow)]
    text: Option<&'a RawValue>,
    #[serde(borrow, default)]
    data: BTreeMap<String, &'a RawValue>,
    #[serde(borrow)]
    traceback: Option<&'a RawValue>,
    ename: Option<String>,
    evalue: Option<String>,
}

impl<'a> Notebook<'a> {
    pub fn has_name(path: &Path) -> bool {
        path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("ipynb"))
    }

    /// None if it is no notebook with cells. Outputs pass through `mask` before they are cut.
    pub fn parse(json: &'a str, mask: impl Fn(&str) -> String) -> Option<Self> {
        let mut text = String::new();
        let mut cells = Vec::new();
        for (number, cell) in (1..).zip(serde_json::from_str::<Stored<'a>>(json).ok()?.cells) {
            let whole = cell.get();
            let cell: StoredCell<'a> = serde_json::from_str(whole).ok()?;
            let heading = text.len();
            let source = joined(cell.source, "")?;
            text += &format!("[cell {number}: {:.20}]\n", cell.cell_type);
            let start = text.len();
            text += &source;
            if !text.ends_with('\n') {
                text.push('\n');
            }
            cells.push(Cell {
                heading,
                shown: start..text.len(),
                source,
                stored: cell.source,
                whole,
                has_id: cell.id.is_some(),
            });
            let outputs: String = cell.outputs.iter().flatten().map(StoredOutput::describe).collect();
            if !outputs.is_empty() {
                text += &format!("[output of cell {number}]\n{}", shorten(&mask(&outputs)));
            }
        }
        (!cells.is_empty()).then_some(Self { json, text, cells })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether a part of the text lies in one cell's source. The cell's whole heading may come before it.
    pub fn is_source(&self, part: &Range<usize>) -> bool {
        let cell = self.cells[..self.cells.partition_point(|cell| cell.heading <= part.start)].last();
        cell.is_some_and(|Cell { heading, shown, .. }| {
            (part.start == *heading || part.start >= shown.start) && (shown.start - 1..=shown.end).contains(&part.end)
        })
    }

    /// Whether a part of the JSON reaches into an output or an attachment.
    pub fn touches_output(&self, part: &Range<usize>) -> bool {
        let cells = self.cells.iter().filter_map(|cell| serde_json::from_str::<Generated<'_>>(cell.whole).ok());
        let mut all = cells.flat_map(|cell| cell.outputs.into_iter().flatten().chain(cell.attachments));
        all.any(|it| self.offset(it.get()) < part.end && part.start < self.offset(it.get()) + it.get().len())
    }

    /// Where a slice of the JSON starts.
    fn offset(&self, part: &str) -> usize {
        part.as_ptr().addr() - self.json.as_ptr().addr()
    }

    /// The replacements in the JSON that make these in the text. A new heading in a source begins a new cell. None if
    /// one changes anything else.
    pub fn replacements(&self, changes: &[Replacement]) -> Option<Vec<Replacement>> {
        let mut changes = changes.iter().peekable();
        let mut in_json = Vec::new();
        for cell in &self.cells {
            let mut new = String::new();
            let mut at = cell.heading;
            while let Some((part, put)) = changes.next_if(|(part, _)| part.end <= cell.shown.end) {
                new.extend([self.text.get(at..part.start)?, put]);
                at = part.end;
            }
            new += &self.text[at..cell.shown.end];
            let (mut source, added) =
                split(new.strip_prefix(&self.text[cell.heading..cell.shown.start])?, &cell.source)?;
            if !cell.source.ends_with('\n') {
                source = source.strip_suffix('\n').unwrap_or(source);
            }
            if source != cell.source {
                in_json.extend(self.rewrite(cell, source)?);
            }
            if !added.is_empty() {
                in_json.push(self.append(cell, &added)?);
            }
        }
        changes.next().is_none().then_some(in_json)
    }

    /// Puts cells of these types and sources after one, laid out like it.
    fn append(&self, after: &Cell<'_>, added: &[(&str, &str)]) -> Option<Replacement> {
        let start = self.offset(after.whole);
        let gap = &self.json[self.json[..start].trim_end().len()..start];
        let inner = &after.whole[1..after.whole.len() - after.whole[1..].trim_start().len()];
        let end = start + after.whole.len();
        let mut put = String::new();
        for (kind, source) in added {
            let lines: Vec<&str> = source.trim_end_matches('\n').split_inclusive('\n').collect();
            let mut cell = json!({ "cell_type": kind, "metadata": {}, "source": lines });
            if *kind == "code" {
                (cell["execution_count"], cell["outputs"]) = (json!(null), json!([]));
            }
            // Older versions of the format forbid an id, and newer ones require it.
            if after.has_id {
                cell["id"] = json!(super::sha256(format!("{end}{put}{}", self.json).as_bytes())[..8]);
            }
            cell.sort_all_objects();
            let text = match inner.strip_prefix(gap).filter(|_| gap.contains('\n')) {
                Some(step) => {
                    let mut bytes = Vec::new();
                    let layout = PrettyFormatter::with_indent(step.as_bytes());
                    cell.serialize(&mut serde_json::Serializer::with_formatter(&mut bytes, layout)).ok()?;
                    String::from_utf8(bytes).ok()?.replace('\n', gap)
                }
                None => cell.to_string(),
            };
            put.extend([",", gap, &text]);
        }
        Some((end..end, put))
    }

    fn rewrite(&self, cell: &Cell<'_>, source: &str) -> Option<Vec<Replacement>> {
        let stored = cell.stored.get();
        let offset = |part: &str| self.offset(part);
        let list: Option<Vec<&RawValue>> = serde_json::from_str(stored).ok();
        // Jupyter stores each line as a string of its own, indented like the first.
        let gap = list
            .as_ref()
            .map(|list| list.first().map_or("", |first| &self.json[offset(stored) + 1..offset(first.get())]));
        let encode = |text: &str, is_last: bool| {
            let lines = text.split_inclusive('\n').map(|line| serde_json::Value::from(line).to_string());
            let next = gap.map(|gap| format!("\",{gap}\"")).unwrap_or_default();
            let lines: Vec<String> = lines.map(|quoted| quoted[1..quoted.len() - 1].to_owned()).collect();
            lines.join(&next) + if text.ends_with('\n') && !is_last { &next } else { "" }
        };
        let strings = list.unwrap_or_else(|| vec![cell.stored]);
        if strings.is_empty() {
            let inside = offset(stored) + 1;
            return Some(vec![(inside..inside, format!("\"{}\"", encode(source, true)))]);
        }
        // For each character: where it is in the source, and where it is spelled in the JSON.
        let spelled = strings.iter().flat_map(|string| spellings(string.get(), offset(string.get())));
        let characters: Vec<(usize, Range<usize>)> = cell.source.char_indices().map(|it| it.0).zip(spelled).collect();
        let end = characters.last().map_or(offset(strings[0].get()) + 1, |(_, last)| last.end);
        let index = |at: usize| characters.partition_point(|(start, _)| *start < at);
        let start_of = |at: usize| characters.get(index(at)).map_or(end, |(_, spelled)| spelled.start);
        let deadline = std::time::Instant::now() + std::time::Duration::from_secs(2);
        let changes = differences(&cell.source, source, deadline).into_iter().map(|(part, put)| {
            let is_last = part.end == cell.source.len();
            let Some(before) = index(part.start).checked_sub(1).filter(|_| is_last) else {
                return (start_of(part.start)..start_of(part.end), encode(put, is_last));
            };
            // At the end it starts right behind the character before, so that no empty string is left.
            let opens_line = cell.source[..part.start].ends_with('\n') && !put.is_empty();
            let put = if opens_line { encode(&format!("\n{put}"), true).split_off(2) } else { encode(put, true) };
            (characters[before].1.end..end, put)
        });
        let changes: Vec<Replacement> = changes.collect();
        changes.is_sorted_by(|one, next| one.0.end <= next.0.start).then_some(changes)
    }
}

/// Parts a cell's new text at the headings that its `old` source lacks: its own source, and the type and source of each
/// further cell. None if a heading is that of an output or of no known type.
fn split<'t>(text: &'t str, old: &str) -> Option<(&'t str, Vec<(&'t str, &'t str)>)> {
    let is_number = |text: &str| text.len() <= 8 && text.chars().all(|c| c.is_ascii_alphanumeric() || " .".contains(c));
    let mut added = Vec::new();
    let mut at = text.len();
    let mut end = text.len();
    for whole in text.split_inclusive('\n').rev() {
        at -= whole.len();
        let line = whole.trim_end();
        let Some(inside) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) else { continue };
        let heading = inside.strip_prefix("cell").and_then(|rest| rest.split_once(": "));
        let kind = heading.filter(|(number, kind)| is_number(number) && kind.chars().all(char::is_alphabetic));
        if kind.is_none() && !inside.starts_with("output of cell ") || old.lines().any(|had| had.trim_end() == line) {
            continue;
        }
        let (_, kind) = kind.filter(|(_, kind)| ["code", "markdown", "raw"].contains(kind))?;
        added.push((kind, &text[at + whole.len()..end]));
        end = at;
    }
    added.reverse();
    Some((&text[..end], added))
}

/// Where each character of a valid JSON string is spelled, given that the string starts at `offset`.
fn spellings(string: &str, offset: usize) -> impl Iterator<Item = Range<usize>> {
    let mut at = 1;
    std::iter::from_fn(move || {
        let rest = &string[at..string.len() - 1];
        let length = match rest.as_bytes() {
            [b'\\', b'u', b'd' | b'D', b'8' | b'9' | b'a' | b'A' | b'b' | b'B', ..] => 12,
            [b'\\', b'u', ..] => 6,
            [b'\\', ..] => 2,
            _ => rest.chars().next()?.len_utf8(),
        };
        at += length;
        Some(offset + at - length..offset + at)
    })
}

/// A text that is stored as one string or as a list of them.
fn joined(stored: &RawValue, between: &str) -> Option<String> {
    let list = || serde_json::from_str::<Vec<String>>(stored.get()).map(|lines| lines.join(between));
    serde_json::from_str(stored.get()).or_else(|_| list()).ok()
}

impl StoredOutput<'_> {
    fn describe(&self) -> String {
        let plain = self.text.or(self.data.get("text/plain").copied()).and_then(|text| joined(text, ""));
        let trace = self.traceback.and_then(|lines| joined(lines, "\n")).filter(|trace| !trace.is_empty());
        let error = || Some(format!("{}: {}", self.ename.as_ref()?, self.evalue.as_deref().unwrap_or_default()));
        let text = plain.or(trace).or_else(error).unwrap_or_default();
        let text = anstream::adapter::strip_str(&text).to_string();
        // A progress bar writes its line again and again.
        let mut lines: Vec<String> = text.lines().filter_map(|line| line.rsplit('\r').next()).map(Into::into).collect();
        let others = self.data.keys().filter(|kind| *kind != "text/plain");
        lines.extend(others.map(|kind| format!("[{kind:.80}, not shown]")));
        lines.into_iter().map(|line| line + "\n").collect()
    }
}

fn shorten(outputs: &str) -> String {
    let cut = |line: &str| match line.floor_char_boundary(OUTPUT_WIDTH) {
        end if end < line.len() => format!("{}…\n", &line[..end]),
        _ => format!("{line}\n"),
    };
    let mut lines: Vec<String> = outputs.lines().map(cut).collect();
    if lines.len() > 2 * OUTPUT_LINES + 1 {
        let middle = OUTPUT_LINES..lines.len() - OUTPUT_LINES;
        lines.splice(middle.clone(), [format!("[{} lines left out]\n", middle.len())]);
    }
    lines.concat()
}
