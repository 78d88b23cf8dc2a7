//! Splits a Markdown file into the YAML header between two `---` lines and the text below it.

use std::collections::HashMap;
use std::path::Path;

use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::{ScanError, TScalarStyle};

/// A header that is not YAML is refused only if one of these cannot be read.
const EXACT_KEYS: [&str; 4] = ["name", "model", "tools", "disallowedtools"];
/// Besides those, the keys that end a description which runs over unindented lines. Its examples have lines such as
/// `user: …`, which do not.
const OTHER_KEYS: [&str; 25] = [
    "agent",
    "allowed-tools",
    "argument-hint",
    "arguments",
    "author",
    "category",
    "color",
    "compatibility",
    "disable-model-invocation",
    "disallowed-tools",
    "effort",
    "hooks",
    "license",
    "maxturns",
    "mcpservers",
    "memory",
    "metadata",
    "mode",
    "paths",
    "permissionmode",
    "skills",
    "tags",
    "user-invocable",
    "version",
    "when_to_use",
];

const FIRST_LINE_CHARS: usize = 200;

type Fields = HashMap<String, Vec<String>>;

#[derive(Debug, Default, PartialEq)]
pub struct Document {
    /// The header's texts and lists of texts, by their keys in lower case. What is nested deeper is for other programs.
    fields: Fields,
    /// What is written after each key, up to the next one.
    written: HashMap<String, String>,
    pub body: String,
}

impl Document {
    /// None if there is no file. An error is a cause, to follow the file's name.
    pub fn read(path: &Path) -> Result<Option<Self>, String> {
        crate::text::read(path).map_err(|error| error.to_string())?.as_deref().map(Self::parse).transpose()
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        // The parser takes a NUL for the end, and would drop the fields after it in silence.
        let text = text.replace("\r\n", "\n").replace('\r', "\n").replace('\0', "");
        let lines: Vec<&str> = text.lines().collect();
        let is_fence = |line: &&str| line.trim_end() == "---";
        let Some(open) = lines.iter().position(|line| !line.trim().is_empty()).filter(|at| is_fence(&lines[*at]))
        else {
            return Ok(Self { body: lines.join("\n").trim().into(), ..Self::default() });
        };
        let rest = &lines[open + 1..];
        let (header, body) = rest.split_at(rest.iter().position(is_fence).ok_or("its header has no closing --- line")?);
        let spaced: Vec<String> = header.iter().map(|line| spaced(line)).collect();
        let header: &[&str] = &spaced.iter().map(String::as_str).collect::<Vec<_>>();
        let (fields, keys) = match fields(&header.join("\n")) {
            // The lines of an example in a description can happen to be YAML.
            Ok(fields) if !["user", "assistant"].iter().any(|key| fields.contains_key(*key)) => {
                (fields, starts(header, |_| false))
            }
            _ => (forgiving(header, open + 1)?, starts(header, runs_on)),
        };
        let value = |text: String| text.split_once(':').unwrap_or_default().1.trim().to_owned();
        let written = pieces(header, keys).into_iter().map(|(_, key, text)| (key, value(text))).collect();
        Ok(Self { fields, written, body: body[1..].join("\n").trim().into() })
    }

    /// A field on one line, unless it is missing or blank.
    pub fn text(&self, name: &str) -> Option<String> {
        let words: Vec<&str> = self.fields.get(name)?.iter().flat_map(|text| text.split_whitespace()).collect();
        (!words.is_empty()).then(|| words.join(" "))
    }

    /// Whether the header gives this key any value.
    pub fn has(&self, name: &str) -> bool {
        self.written.get(name).is_some_and(|value| !matches!(&**value, "" | "[]" | "{}" | "null" | "inherit"))
    }

    pub fn flag(&self, name: &str) -> Option<bool> {
        match &*self.text(name)?.to_lowercase() {
            "true" | "yes" | "on" | "1" => Some(true),
            "false" | "no" | "off" | "0" => Some(false),
            _ => None,
        }
    }

    /// A field on one line, in which brackets are text, as in `[issue] [branch]`.
    pub fn as_written(&self, name: &str) -> Option<String> {
        let bracketed = self.written.get(name).filter(|value| value.starts_with('['));
        bracketed.map(|value| crate::text::one_line(value)).or_else(|| self.text(name))
    }

    /// A list of globs, or one text with commas between them. People leave out the quotes that YAML wants around `*`.
    pub fn globs(&self, name: &str) -> Vec<String> {
        let loose = || {
            let written = self.written.get(name).map_or("", String::as_str);
            let inside = written.strip_prefix('[').and_then(|list| list.strip_suffix(']')).unwrap_or(written);
            let lines = inside.lines().filter(|line| !line.trim().starts_with('#'));
            let items = lines.map(|line| line.split(" #").next().unwrap_or_default().trim().trim_start_matches("- "));
            items.filter(|item| !matches!(*item, "~" | "null")).collect::<Vec<_>>().join(",")
        };
        let text = self.fields.get(name).map_or_else(loose, |items| items.join(","));
        let mut depth = 0_usize;
        let items = text.split(|character: char| {
            depth = (depth + usize::from(character == '{')).saturating_sub(usize::from(character == '}'));
            depth == 0 && matches!(character, ',' | '\n')
        });
        items
            .map(|item| item.trim().trim_matches(['"', '\'']))
            .filter(|item| !item.is_empty())
            .map(String::from)
            .collect()
    }

    /// The first line of the text, to stand in for a description.
    pub fn first_line(&self) -> Option<String> {
        let mut lines = self.body.lines().map(|line| line.trim().trim_start_matches('#').trim());
        lines.find(|line| !line.is_empty()).map(|line| line.chars().take(FIRST_LINE_CHARS).collect())
    }

    /// A field that is a YAML list, or one text with commas or spaces between its items.
    pub fn list(&self, name: &str) -> Option<Vec<String>> {
        // An item such as `Bash(git log:*)` stays whole.
        let mut depth = 0_usize;
        let text = self.fields.get(name)?.join(",");
        let items = text.split(|character: char| {
            depth = (depth + usize::from(character == '(')).saturating_sub(usize::from(character == ')'));
            depth == 0 && (character == ',' || character.is_whitespace())
        });
        Some(items.filter(|item| !item.is_empty()).map(String::from).collect())
    }
}

/// Reads events rather than a tree, so that aliases are never expanded.
fn fields(header: &str) -> Result<Fields, ScanError> {
    let mut parser = Parser::new_from_str(header);
    let mut fields = HashMap::new();
    let mut depth = 0_usize;
    let mut key = None;
    let mut list = None::<Vec<String>>;
    loop {
        let value = match parser.next_token()?.0 {
            Event::StreamEnd => return Ok(fields),
            opening @ (Event::MappingStart(..) | Event::SequenceStart(..)) => {
                depth += 1;
                if depth == 2 {
                    list = matches!(opening, Event::SequenceStart(..)).then(Vec::new);
                }
                continue;
            }
            Event::MappingEnd | Event::SequenceEnd => {
                depth = depth.saturating_sub(1);
                if depth == 1 { list.take() } else { continue }
            }
            Event::Scalar(text, ..) if depth == 2 => {
                list.iter_mut().for_each(|list| list.push(text.clone()));
                continue;
            }
            _ if depth != 1 => continue,
            Event::Scalar(text, TScalarStyle::Plain, ..) if matches!(&*text, "" | "~" | "null") => None,
            Event::Scalar(text, ..) => Some(vec![text]),
            _ => None,
        };
        match key.take() {
            None => key = Some(value.unwrap_or_default().concat().to_lowercase()),
            Some(key) => fields.extend(value.map(|value| (key, value))),
        }
    }
}

/// Reads a header that is not YAML one field at a time. People write `description: Use when: …`, and other programs take it.
fn forgiving(header: &[&str], lines_before: usize) -> Result<Fields, String> {
    let mut all = Fields::new();
    for (start, key, text) in &pieces(header, starts(header, runs_on)) {
        let value = text.split_once(':').unwrap_or_default().1.trim();
        let is_plain = !value.starts_with(['"', '\'', '[', '{', '-']) && !value.contains('\n');
        let read = match fields(text) {
            Ok(mut one) if one.keys().all(|only| only == key) => one.remove(key),
            _ if key == "description" || is_plain => Some(vec![value.trim_start_matches(['|', '>']).into()]),
            _ if !EXACT_KEYS.contains(&&**key) => None,
            Ok(mut several) => several.remove(key),
            Err(error) => {
                let line = lines_before + start + error.marker().line();
                return Err(format!("line {line} is not valid YAML ({})", error.info()));
            }
        };
        all.extend(read.map(|value| (key.clone(), value)));
    }
    Ok(all)
}

/// The line at which each field starts, with its key. A description goes on over the keys that are `part_of_description`.
fn starts(header: &[&str], part_of_description: fn(&str) -> bool) -> Vec<(usize, String)> {
    let mut starts: Vec<(usize, String)> = Vec::new();
    for (at, line) in header.iter().enumerate() {
        let Some(key) = key_of(line) else { continue };
        if !part_of_description(&key) || starts.last().is_none_or(|(_, last)| last != "description") {
            starts.push((at, key));
        }
    }
    starts
}

/// YAML sees a key only before a plain space. People leave that out, or paste one that does not break.
fn spaced(line: &str) -> String {
    let line = line.replace('\u{a0}', " ");
    match key_of(&line) {
        Some(key) if key == "description" || !runs_on(&key) => line.replacen(':', ": ", 1),
        _ => line,
    }
}

fn runs_on(key: &str) -> bool {
    !EXACT_KEYS.contains(&key) && !OTHER_KEYS.contains(&key)
}

/// Adds each field's lines to where it starts and its key.
fn pieces(header: &[&str], starts: Vec<(usize, String)>) -> Vec<(usize, String, String)> {
    let ends: Vec<usize> = starts.iter().skip(1).map(|(at, _)| *at).chain([header.len()]).collect();
    let piece =
        |((start, key), end): ((usize, String), usize)| (start, key, header[start..end].join("\n").replace('\t', "  "));
    starts.into_iter().zip(ends).map(piece).collect()
}

fn key_of(line: &str) -> Option<String> {
    let key = line.split_once(':')?.0.trim_end();
    let is_word = key.chars().all(|character| character.is_ascii_alphanumeric() || "-_".contains(character));
    (is_word && key.starts_with(char::is_alphabetic)).then(|| key.to_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn header(yaml: &str) -> Document {
        Document::parse(&format!("---\n{yaml}\n---\nbody")).unwrap()
    }

    #[test]
    fn a_text_may_be_written_in_any_of_the_usual_ways() {
        for yaml in [
            "description: \"Use when: it's late\"",
            "description: Use when: it's late",
            "description:\u{a0}Use when: it's late",
            "name:x\ndescription:Use when: it's late",
            "description: >-\n  Use when:\n  it's late\nname: x",
            "Description: Use\nwhen: it's late\ncolor: red\nargument-hint: [a] [b]",
            "description: Use when:\nit's late\nname: x",
            "metadata:\n  description: no\n  more: [a]\ndescription: |\n  Use when:\n  it's late",
        ] {
            assert_eq!(header(yaml).text("description").as_deref(), Some("Use when: it's late"), "{yaml}");
        }
    }

    #[test]
    fn an_example_belongs_to_its_description() {
        let document = header("description: Like so\nuser: hello\nassistant: hi\nmodel: x");
        assert_eq!(document.text("description").unwrap(), "Like so user: hello assistant: hi");
        assert_eq!(document.text("model").unwrap(), "x");
    }

    #[test]
    fn an_empty_list_differs_from_none() {
        for yaml in ["tools: read, grep", "tools: [read, grep]", "tools:\n- read\n- grep", "tools:\n\t- read\n\t- grep"]
        {
            assert_eq!(header(yaml).list("tools").unwrap(), ["read", "grep"], "{yaml}");
        }
        assert_eq!((header("tools: []").list("tools"), header("tools:").list("tools")), (Some(vec![]), None));
    }

    #[test]
    fn line_ends_and_blank_lines_change_nothing() {
        assert_eq!(Document::parse("\r\n--- \r\nname: x\r\n---\r\n\r\nbody\r\n").unwrap(), header("name: x"));
        assert_eq!(Document::parse("---\rname: x\0\rmodel: y\r---\rbody").unwrap(), header("name: x\nmodel: y"));
    }

    #[test]
    fn a_broken_header_names_its_cause() {
        assert!(Document::parse("---\nname: x\n").unwrap_err().contains("no closing"));
        assert!(Document::parse("---\nname: x\nmodel: \"a\" b\n---").unwrap_err().starts_with("line 3 is not valid"));
    }
}
