//! Draws what is within a block: emphasis, code, links and HTML. What a terminal may be unable to show keeps its marks.

use pulldown_cmark::{CowStr, Event, Options, Parser, Tag};

use crate::draw::Line;
use crate::draw::style::{CODE, DIM, Style};

/// A line that begins with this space cannot begin a block, and emphasis after it is still at the start of a word.
const GUARD: char = '\u{a0}';
/// A line that is indented like this goes on with the paragraph, whatever it holds.
const NEXT_LINE: &str = "\n    ";
/// In bytes. More than this in one heading or cell is shown as written.
const LONGEST: usize = 16 << 10;

/// A span that has begun and not ended.
struct Span<'a> {
    style: Style,
    end: End<'a>,
}

enum End<'a> {
    Nothing,
    Marks(&'static str),
    Link { address: CowStr<'a>, title: CowStr<'a>, text: String },
}

struct Writer<'a> {
    base: Style,
    spans: Vec<Span<'a>>,
    lines: Vec<Line>,
    line: Line,
}

/// A line for each line of the source and for each `<br>`, and at least one.
pub fn render(source: &str, base: Style) -> Vec<Line> {
    if source.len() > LONGEST {
        return source.lines().map(|line| Line::new(line, base)).collect();
    }
    // A carriage return alone would end a line.
    let guarded = format!("{GUARD}{}", source.replace('\n', NEXT_LINE).replace('\r', "\\r"));
    let mut writer = Writer { base, spans: Vec::new(), lines: Vec::new(), line: Line::default() };
    for (event, range) in Parser::new_ext(&guarded, Options::ENABLE_STRIKETHROUGH).into_offset_iter() {
        match event {
            Event::Start(tag) => writer.begin(tag, &guarded[range]),
            Event::End(_) => writer.end(),
            Event::Text(text) if range.start == 0 => writer.write(text.strip_prefix(GUARD).unwrap_or(&text)),
            Event::Code(_) if guarded[range.clone()].contains('\n') => {
                writer.write_code(guarded[range].trim_matches('`').replace(NEXT_LINE, " ").trim());
            }
            Event::Code(code) => writer.write_code(&code),
            Event::InlineHtml(html) if is_break(&html) => writer.break_line(),
            Event::InlineHtml(html) => writer.write(&html.replace(NEXT_LINE, "\n")),
            Event::Text(text) => writer.write(&text),
            Event::SoftBreak | Event::HardBreak => writer.break_line(),
            _ => {}
        }
    }
    writer.break_line();
    writer.lines
}

impl<'a> Writer<'a> {
    fn style(&self) -> Style {
        self.spans.last().map_or(self.base, |span| span.style)
    }

    fn begin(&mut self, tag: Tag<'a>, source: &str) {
        let style = self.style();
        if matches!(tag, Tag::Image { .. }) {
            self.line.push("Image: ", DIM);
        }
        self.spans.push(match tag {
            Tag::Emphasis => Span { style: style.italic(), end: End::Nothing },
            Tag::Strong => Span { style: style.bold(), end: End::Nothing },
            Tag::Strikethrough => {
                let marks = if source.starts_with("~~") { "~~" } else { "~" };
                self.line.push(marks, DIM);
                Span { style: style.strikethrough(), end: End::Marks(marks) }
            }
            Tag::Link { dest_url: address, title, .. } | Tag::Image { dest_url: address, title, .. } => {
                Span { style: style.underline(), end: End::Link { address, title, text: String::new() } }
            }
            _ => Span { style, end: End::Nothing },
        });
    }

    fn end(&mut self) {
        match self.spans.pop().map(|span| span.end) {
            Some(End::Marks(marks)) => self.line.push(marks, DIM),
            Some(End::Link { address, title, text }) => {
                if !address.is_empty() && *address != text {
                    self.line.push(&format!("{}({address})", if text.is_empty() { "" } else { " " }), DIM);
                }
                if !title.is_empty() {
                    self.line.push(&format!(" \"{title}\""), DIM);
                }
            }
            _ => {}
        }
    }

    fn write(&mut self, text: &str) {
        for (at, part) in text.split('\n').enumerate() {
            if at > 0 {
                self.break_line();
            }
            self.write_as(part, self.style());
        }
    }

    fn write_code(&mut self, code: &str) {
        self.line.push("`", DIM);
        self.write_as(code, CODE.effects(self.style().get_effects()));
        self.line.push("`", DIM);
    }

    fn write_as(&mut self, part: &str, style: Style) {
        self.line.push(&part.replace('\t', " "), style);
        for span in &mut self.spans {
            if let End::Link { text, .. } = &mut span.end {
                text.push_str(part);
            }
        }
    }

    fn break_line(&mut self) {
        self.lines.push(std::mem::take(&mut self.line));
    }
}

fn is_break(html: &str) -> bool {
    html.trim_end_matches(['>', '/', ' ']).eq_ignore_ascii_case("<br")
}
