//! Reads the marks at the start of one line: those of quotes and list items, and then those of the block within them.

use pulldown_cmark::{Event, Parser, Tag};

/// This much indentation makes code.
pub const CODE_INDENT: usize = 4;
/// Marks that are nested deeper stay text.
const DEEPEST: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Container {
    Quote,
    Item(Item),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Item {
    /// How far the item's further lines are indented in the source.
    indent: usize,
    pub number: Option<u32>,
    /// None unless it is a task.
    pub is_done: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fence {
    mark: char,
    length: usize,
    pub indent: usize,
}

/// What a line is, within its containers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Blank,
    Indented,
    Fence(Fence),
    Heading(usize),
    Rule,
    Html,
    Text,
}

impl Container {
    /// The rest of the line, if the line goes on within this container.
    pub fn continued(self, line: &str) -> Option<&str> {
        match self {
            Self::Quote => after_quote(line),
            Self::Item(item) => (indent(line) >= item.indent || is_blank(line)).then(|| unindent(line, item.indent)),
        }
    }
}

impl Fence {
    pub fn is_closed_by(self, line: &str) -> bool {
        let marks = line.trim();
        indent(line) < CODE_INDENT && marks.len() >= self.length && marks.chars().all(|mark| mark == self.mark)
    }

    pub fn marks(self) -> String {
        self.mark.to_string().repeat(self.length)
    }
}

/// The containers that the line opens within `depth` others, and the rest of it.
pub fn opened(mut line: &str, depth: usize, is_in_paragraph: bool) -> (Vec<Container>, &str) {
    let mut containers = Vec::new();
    while depth + containers.len() < DEEPEST && !is_rule(line) {
        // A sentence may go on in a new line with a year and a full stop.
        let may_begin = |(item, rest): &(Item, &str)| {
            !is_in_paragraph || !containers.is_empty() || !is_blank(rest) && item.number.is_none_or(|first| first == 1)
        };
        if let Some(rest) = after_quote(line) {
            containers.push(Container::Quote);
            line = rest;
        } else if let Some((item, rest)) = item(line).filter(may_begin) {
            containers.push(Container::Item(item));
            line = rest;
        } else {
            break;
        }
    }
    (containers, line)
}

pub fn kind(line: &str) -> Kind {
    let text = line.trim_start_matches([' ', '\t']);
    let run = |mark: char| text.len() - text.trim_start_matches(mark).len();
    match text.chars().next() {
        None => Kind::Blank,
        Some(_) if indent(line) >= CODE_INDENT => Kind::Indented,
        Some(mark @ ('`' | '~')) if run(mark) >= 3 && (mark == '~' || !text[run(mark)..].contains('`')) => {
            Kind::Fence(Fence { mark, length: run(mark), indent: indent(line) })
        }
        Some('#') if run('#') <= 6 && text[run('#')..].starts_with([' ', '\t']) => Kind::Heading(run('#')),
        Some('<') if Parser::new(text).next() == Some(Event::Start(Tag::HtmlBlock)) => Kind::Html,
        Some(_) if is_rule(line) => Kind::Rule,
        Some(_) => Kind::Text,
    }
}

/// A heading's line without the `#` at either end.
pub fn title(line: &str) -> &str {
    let text = line.trim().trim_start_matches('#').trim_start();
    text.trim_end_matches('#').strip_suffix(' ').unwrap_or(text)
}

/// The level of the heading that this line makes of the one above.
pub fn underline(line: &str) -> Option<usize> {
    let marks = Some(line.trim()).filter(|marks| marks.len() > 1 && indent(line) < CODE_INDENT)?;
    ['=', '-'].iter().position(|mark| marks.trim_start_matches(*mark).is_empty()).map(|at| at + 1)
}

/// The language that an opening fence names, as in `rust,ignore` or `12:20:src/main.rs`.
pub fn language(line: &str) -> &str {
    let info = line.trim_start_matches([' ', '\t', '`', '~', '{', '.']);
    let mut words = info.split([' ', '\t', ',', ':', '{', '}']);
    words.find(|word| word.parse::<u32>().is_err()).unwrap_or_default()
}

/// Whether a line that is still being written has only marks so far, whose meaning the rest will decide.
pub fn is_only_marks(line: &str) -> bool {
    let marks = line.trim_end_matches([']', ' ']);
    let marks = marks.strip_suffix("[x").unwrap_or(marks);
    marks.chars().all(|mark| mark.is_ascii_digit() || " \t>-+*_#=`~|:.)[".contains(mark))
}

pub fn is_blank(line: &str) -> bool {
    line.bytes().all(|byte| matches!(byte, b' ' | b'\t'))
}

/// The line without up to this many columns of indentation.
pub fn unindent(line: &str, columns: usize) -> &str {
    let bytes = indent_stops(line).position(|stop| stop >= columns);
    &line[bytes.unwrap_or_else(|| indent_stops(line).count() - 1)..]
}

fn indent(line: &str) -> usize {
    indent_stops(line).last().unwrap_or(0)
}

/// The column at the start, and after each byte of indentation.
fn indent_stops(line: &str) -> impl Iterator<Item = usize> {
    let mut bytes = line.bytes();
    std::iter::successors(Some(0), move |column| match bytes.next()? {
        b' ' => Some(column + 1),
        b'\t' => Some(column + CODE_INDENT - column % CODE_INDENT),
        _ => None,
    })
}

fn after_quote(line: &str) -> Option<&str> {
    let rest = line.trim_start_matches(' ').strip_prefix('>').filter(|_| indent(line) < CODE_INDENT)?;
    Some(unindent(rest, 1))
}

fn is_rule(line: &str) -> bool {
    let marks = || line.chars().filter(|mark| !matches!(mark, ' ' | '\t'));
    ['-', '*', '_'].iter().any(|rule| marks().all(|mark| mark == *rule)) && marks().count() >= 3
}

fn item(line: &str) -> Option<(Item, &str)> {
    let text = Some(line.trim_start_matches(' ')).filter(|_| indent(line) < CODE_INDENT)?;
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let after = match digits {
        0 => text.strip_prefix(['-', '+', '*'])?,
        1..=9 => text[digits..].strip_prefix(['.', ')'])?,
        _ => return None,
    };
    let number = text[..digits].parse().ok();
    let space = match indent(after) {
        // A number and a full stop alone are an answer.
        _ if number.is_some() && after.is_empty() => return None,
        _ if is_blank(after) => 1,
        0 => return None,
        space if space > CODE_INDENT || after.starts_with('\t') => 1,
        space => space,
    };
    let rest = unindent(after, space);
    let is_done = match rest.get(..4) {
        Some("[ ] ") => Some(false),
        Some("[x] " | "[X] ") => Some(true),
        _ => None,
    };
    let item = Item { indent: line.len() - after.len() + space, number, is_done };
    Some((item, if is_done.is_some() { rest[4..].trim_start() } else { rest }))
}
