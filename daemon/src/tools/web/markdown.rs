//! Writes plain HTML as Markdown that spends few bytes on looks.

use htmd::element_handler::{Context, HandlerResult, Handlers};
use htmd::node::Node;
use htmd::options::{BulletListMarker, Options};
use htmd::{Element, HtmlToMarkdown};

use super::page::below;
use crate::tools::ToolError;

const WIDEST_CELL: usize = 20;

pub fn convert(html: &str) -> Result<String, ToolError> {
    let options = Options {
        bullet_list_marker: BulletListMarker::Dash,
        ul_bullet_spacing: 1,
        ol_number_spacing: 1,
        ..Options::default()
    };
    let converter = HtmlToMarkdown::builder().options(options).add_handler(vec!["table"], table);
    let converter = converter.add_handler(vec!["a", "img"], link).build();
    converter.convert(html).map_err(|error| ToolError::new(format!("The page could not be read: {error}.")))
}

/// The converter's own links have backslashes in their URLs, which a model would copy into its next call.
fn link(handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let node = element.node;
    let (mark, url, text) = match node.attr("src") {
        Some(source) => ("!", source, node.attr("alt")?.replace(['[', ']'], " ")),
        None => ("", node.attr("href")?, handlers.walk_children(node, Context::INLINE).content),
    };
    let words = base::text::one_line(&text);
    let url = url.replace('(', "%28").replace(')', "%29").replace(' ', "%20");
    let before = &text[..text.len() - text.trim_start().len()];
    let after = &text[text.trim_end().len()..];
    (!words.is_empty()).then(|| format!("{before}{mark}[{words}]({url}){after}").into())
}

/// The converter's own tables need a row of headers, and pad each cell to the width of its column.
fn table(handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let content = |node: &Node<'_>, context| handlers.walk_children(node, context).content.trim().to_owned();
    let outside_cells = || below(element.node, |node| !is(node, &["td", "th"]));
    if below(element.node, |_| true).any(|node| is(&node, &["table", "pre", "h1", "h2"])) {
        // It lays the page out, or holds what a row of Markdown cannot.
        let cells = outside_cells().filter(|node| is(node, &["caption", "td", "th"]));
        let blocks: Vec<String> = cells.map(|cell| content(&cell, Context::BLOCK)).collect();
        return Some(format!("\n\n{}\n\n", blocks.join("\n\n")).into());
    }
    let cell = |cell: Node<'_>| {
        let text = base::text::one_line(&content(&cell, Context::INLINE));
        let span = cell.attr("colspan").and_then(|span| span.parse().ok()).unwrap_or(1).clamp(1, WIDEST_CELL);
        std::iter::once(text.replace('|', "\\|")).chain(std::iter::repeat_n(String::new(), span - 1))
    };
    let row = |row: Node<'_>| below(&row, |_| false).filter(|node| is(node, &["td", "th"])).flat_map(cell).collect();
    let mut rows: Vec<Vec<String>> = outside_cells().filter(|node| is(node, &["tr"])).map(row).collect();
    let width = rows.iter().map(Vec::len).max()?;
    rows.first_mut()?.resize(width, String::new());
    rows.insert(1, vec!["---".into(); width]);
    let lines: String = rows.iter().map(|row| format!("| {} |\n", row.join(" | "))).collect();
    let caption = outside_cells().find(|node| is(node, &["caption"])).map(|it| content(&it, Context::INLINE) + "\n\n");
    Some(format!("\n\n{}{lines}\n", caption.unwrap_or_default()).into())
}

fn is(node: &Node<'_>, tags: &[&str]) -> bool {
    node.tag_name().is_some_and(|tag| tags.contains(&tag))
}
