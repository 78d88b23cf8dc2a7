//! Splits a Markdown file into the YAML header between two `---` lines and the text below it.

use std::collections::HashMap;
use std::path::Path;

use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::{ScanError, TScalarStyle};

#[derive(Debug, Default, PartialEq)]
pub struct Document {
    /// The header's texts and lists of texts. What is nested deeper is for other programs.
    fields: HashMap<String, Vec<String>>,
    pub body: String,
}

impl Document {
    /// None if there is no file. An error is a cause, to follow the file's name.
    pub fn read(path: &Path) -> Result<Option<Self>, String> {
        crate::text::read(path).map_err(|error| error.to_string())?.as_deref().map(Self::parse).transpose()
    }

    fn parse(text: &str) -> Result<Self, String> {
        let lines: Vec<&str> = text.lines().collect();
        let is_fence = |line: &&str| line.trim_end() == "---";
        let Some(open) = lines.iter().position(|line| !line.trim().is_empty()).filter(|at| is_fence(&lines[*at]))
        else {
            return Ok(Self { body: lines.join("\n").trim().into(), ..Self::default() });
        };
        let rest = &lines[open + 1..];
        let (header, body) = rest.split_at(rest.iter().position(is_fence).ok_or("its header has no closing --- line")?);
        let forgiven = || header.iter().map(|line| quote_colons(line)).collect::<Vec<_>>().join("\n");
        let fields = fields(&header.join("\n")).or_else(|error| {
            let line = open + 1 + error.marker().line();
            fields(&forgiven()).map_err(|_| format!("line {line} is not valid YAML ({})", error.info()))
        })?;
        Ok(Self { fields, body: body[1..].join("\n").trim().into() })
    }

    /// A field on one line, unless it is missing or blank.
    pub fn text(&self, name: &str) -> Option<String> {
        let words: Vec<&str> = self.fields.get(name)?.iter().flat_map(|text| text.split_whitespace()).collect();
        (!words.is_empty()).then(|| words.join(" "))
    }

    /// A field that is a YAML list, or one text with commas or spaces between its items.
    pub fn list(&self, name: &str) -> Option<Vec<String>> {
        let items = self.fields.get(name)?.iter().flat_map(|text| text.split([',', ' ', '\n']));
        Some(items.filter(|item| !item.is_empty()).map(String::from).collect())
    }
}

/// Reads events rather than a tree, so that aliases are never expanded.
fn fields(header: &str) -> Result<HashMap<String, Vec<String>>, ScanError> {
    let (mut parser, mut fields) = (Parser::new_from_str(header), HashMap::new());
    let (mut depth, mut key, mut list) = (0_usize, None, None::<Vec<String>>);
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
            None => key = Some(value.unwrap_or_default().concat()),
            Some(key) => fields.extend(value.map(|value| (key, value))),
        }
    }
}

/// `description: Use when: …` is not YAML, yet people write it and other programs take it.
fn quote_colons(line: &str) -> String {
    match line.split_once(": ").map(|(key, value)| (key, value.trim())) {
        Some((key, value))
            if key.starts_with(char::is_alphabetic)
                && !value.starts_with(['"', '\'', '[', '{', '|', '>'])
                && (value.contains(": ") || value.ends_with(':') || value.starts_with(['`', '@', '*'])) =>
        {
            format!("{key}: '{}'", value.replace('\'', "''"))
        }
        _ => line.into(),
    }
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
            "description: >-\n  Use when:\n  it's late\nname: x",
            "metadata:\n  description: no\n  more: [a]\ndescription: |\n  Use when:\n  it's late",
        ] {
            assert_eq!(header(yaml).text("description").as_deref(), Some("Use when: it's late"), "{yaml}");
        }
    }

    #[test]
    fn an_empty_list_differs_from_none() {
        for yaml in ["tools: read, grep", "tools: [read, grep]", "tools:\n- read\n- grep"] {
            assert_eq!(header(yaml).list("tools").unwrap(), ["read", "grep"], "{yaml}");
        }
        assert_eq!((header("tools: []").list("tools"), header("tools:").list("tools")), (Some(vec![]), None));
    }

    #[test]
    fn line_ends_and_blank_lines_change_nothing() {
        assert_eq!(Document::parse("\r\n--- \r\nname: x\r\n---\r\n\r\nbody\r\n").unwrap(), header("name: x"));
    }

    #[test]
    fn a_broken_header_names_its_cause() {
        assert!(Document::parse("---\nname: x\n").unwrap_err().contains("no closing"));
        assert!(Document::parse("---\nname: x\nmodel: \"a\" b\n---").unwrap_err().starts_with("line 3 is not valid"));
    }
}
