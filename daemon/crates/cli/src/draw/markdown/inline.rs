//! Draws what is within a block: emphasis, code, links and HTML. What a terminal may be unable to show keeps its marks.

use pulldown_cmark::{Event, LinkType, Tag};

use crate::draw::Line;
use crate::draw::style::{CODE, DIM, Style};

#[derive(Clone, Default)]
pub struct Inline {
    pub base: Style,
    /// The line that has not ended.
    pub line: Line,
    lines: Vec<Line>,
    spans: Vec<Span>,
    /// All that is in the lines, without marks.
    text: String,
}

/// A span that has begun and not ended.
#[derive(Clone)]
struct Span {
    style: Style,
    end: End,
}

#[derive(Clone)]
enum End {
    Marks(Line),
    Link { address: String, title: String, text_start: usize },
}

impl Inline {
    /// `written` is the event's source.
    pub fn take(&mut self, event: &Event, written: &str) {
        match event {
            Event::Start(tag) => self.begin(tag, written),
            Event::End(_) => self.end(),
            Event::Code(code) => {
                self.line.push("`", DIM);
                self.write(code, CODE.effects(self.style().get_effects()));
                self.line.push("`", DIM);
            }
            Event::InlineHtml(html) if is_break(html) => self.break_line(),
            Event::Text(text) | Event::InlineHtml(text) | Event::Html(text) => self.write(text, self.style()),
            Event::SoftBreak | Event::HardBreak => {
                // After a space, a backslash continues a command.
                if written.starts_with('\\') && self.text.ends_with(' ') {
                    self.write("\\", self.style());
                }
                self.break_line();
            }
            _ => {}
        }
    }

    /// A line for each line of the source and for each `<br>`, as in the window, and at least one.
    pub fn take_lines(&mut self) -> Vec<Line> {
        self.break_line();
        self.text.clear();
        std::mem::take(&mut self.lines)
    }

    fn style(&self) -> Style {
        self.spans.last().map_or(self.base, |span| span.style)
    }

    fn begin(&mut self, tag: &Tag, written: &str) {
        let style = self.style();
        let unmarked = |style| Span { style, end: End::Marks(Line::default()) };
        self.spans.push(match tag {
            Tag::Emphasis => unmarked(style.italic()),
            Tag::Strong => unmarked(style.bold()),
            Tag::Strikethrough => {
                let marks = if written.starts_with("~~") { "~~" } else { "~" };
                self.line.push(marks, DIM);
                Span { style: style.strikethrough(), end: End::Marks(Line::new(marks, DIM)) }
            }
            Tag::Link { link_type, dest_url, title, id } | Tag::Image { link_type, dest_url, title, id } => {
                let is_image = matches!(tag, Tag::Image { .. });
                // A stream knows only the definitions nearby, so links by reference all stay as they were written.
                let closing = match link_type {
                    LinkType::Reference => Some(format!("][{id}]")),
                    LinkType::Collapsed | LinkType::Shortcut => Some("]".into()),
                    _ => None,
                };
                if let Some(closing) = closing {
                    self.line.push(if is_image { "![" } else { "[" }, style);
                    Span { style, end: End::Marks(Line::new(&closing, style)) }
                } else {
                    self.line.push(if is_image { "Image: " } else { "" }, DIM);
                    let text_start = self.text.len();
                    let end = End::Link { address: dest_url.to_string(), title: title.to_string(), text_start };
                    Span { style: style.underline(), end }
                }
            }
            _ => unmarked(style),
        });
    }

    fn end(&mut self) {
        match self.spans.pop().map(|span| span.end) {
            Some(End::Marks(marks)) => self.line = std::mem::take(&mut self.line).then(marks),
            Some(End::Link { address, title, text_start }) => {
                let text = self.text.get(text_start..).unwrap_or_default();
                if !address.is_empty() && address != text {
                    self.line.push(&format!("{}({address})", if text.is_empty() { "" } else { " " }), DIM);
                }
                if !title.is_empty() {
                    self.line.push(&format!(" \"{title}\""), DIM);
                }
            }
            None => {}
        }
    }

    fn write(&mut self, text: &str, style: Style) {
        self.text.push_str(text);
        for (at, part) in text.split('\n').enumerate() {
            if at > 0 {
                self.break_line();
            }
            self.line.push(&part.replace('\t', " "), style);
        }
    }

    fn break_line(&mut self) {
        self.lines.push(std::mem::take(&mut self.line));
    }
}

fn is_break(html: &str) -> bool {
    html.trim_end_matches(['>', '/', ' ']).eq_ignore_ascii_case("<br")
}
