//! Finds what a page has to say, and writes it out as plain HTML: without navigation, scripts or hidden parts, with
//! absolute links, and with code blocks as bare text.

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::LazyLock;

use htmd::HtmlToMarkdown;
use htmd::node::Node;
use regex::bytes::Regex;
use url::Url;

use super::content::pattern;
use crate::tools::ToolError;

const NEVER_CONTENT: &[&str] = &[
    "head", "script", "style", "template", "svg", "canvas", "iframe", "object", "noscript", "nav", "dialog", "select",
    "input", "textarea", "search",
];
const CHROME_ROLES: &[&str] =
    &["navigation", "banner", "contentinfo", "complementary", "search", "menu", "menubar", "toolbar", "dialog"];
const CHROME_NAMES: &[&str] = &[
    "nav",
    "navbar",
    "navigation",
    "sidebar",
    "breadcrumb",
    "breadcrumbs",
    "skip-link",
    "cookie-banner",
    "headerlink",
    "mw-editsection",
    "linenos",
    "hideme",
    "rustdoc-breadcrumbs",
];
/// The converter recurses, so what lies deeper is kept as bare text.
const DEEPEST: usize = 100;
/// The parser's time grows with the square of the elements that are open at once.
const MOST_OPEN: usize = 5000;

static TAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)</?[a-zA-Z][^\s/<>]*"));

pub fn main_content(html: &str, url: &Url) -> Result<String, ToolError> {
    if nests_absurdly(html) {
        return Err(ToolError::new(format!("{url} nests its elements too deeply to be read.")));
    }
    let tree = HtmlToMarkdown::new().html_to_tree(html).map_err(|error| ToolError::new(error.to_string()))?;
    let root = tree.root();
    let named = |tag: &'static str| below(&root, |_| true).filter(move |node| node.tag_name() == Some(tag));
    let base = named("base").find_map(|base| url.join(&base.attr("href")?).ok()).unwrap_or_else(|| url.clone());
    let shown = || below(&root, |node| !is_hidden(node)).filter(|node| !is_hidden(node));
    let main = shown().find(|node| node.tag_name() == Some("main") || node.attr("role").is_some_and(|it| it == "main"));
    let mut articles = shown().filter(|node| node.tag_name() == Some("article"));
    let article = articles.next().filter(|only| articles.next().is_none() && 2 * size(only) > size(&root));
    let main = main.filter(|main| size(main) > 0).or(article);

    let mut writer = Writer { html: String::new(), base, whole: size(main.as_ref().unwrap_or(&root)) };
    writer.children(main.as_ref().unwrap_or(&root), 0, main.is_some());
    Ok(match named("title").next().map(|title| text(&title)).filter(|_| !writer.html.contains("<h1>")) {
        Some(title) if writer.whole > 0 => format!("<h1>{}</h1>{}", escape(&title), writer.html),
        _ => writer.html,
    })
}

struct Writer {
    html: String,
    base: Url,
    /// The size of all the text that is being chosen from.
    whole: usize,
}

impl Writer {
    /// Within the content, a header, footer or aside belongs to the text and not to the site.
    fn children(&mut self, parent: &Node<'_>, depth: usize, in_content: bool) {
        for node in std::iter::successors(parent.first_child(), Node::next_sibling) {
            match (node.text(), node.tag_name()) {
                (Some(text), _) => self.html += &escape(&text),
                (_, Some(tag)) if !self.is_chrome(&node, tag, in_content) => {
                    self.element(&node, tag, depth, in_content)
                }
                _ => {}
            }
        }
    }

    fn element(&mut self, node: &Node<'_>, tag: &str, depth: usize, in_content: bool) {
        let link =
            |name| self.base.join(&node.attr(name)?).ok().filter(|url| !matches!(url.scheme(), "javascript" | "data"));
        let mut tag = tag;
        let mut attributes = String::new();
        match tag {
            _ if depth >= DEEPEST => return self.html += &escape(&text(node)),
            "pre" => {
                let class = language(node).map(|name| format!(" class=\"language-{}\"", escape(&name)));
                let class = class.unwrap_or_default();
                let code = escape(&text(node));
                return self.html += &format!("<pre><code{class}>{code}</code></pre>");
            }
            "code" => return self.html += &format!("<code>{}</code>", escape(&text(node))),
            "img" => {
                if let (Some(source), Some(alt)) = (link("src"), node.attr("alt").filter(|alt| !alt.is_empty())) {
                    self.html += &format!("<img src=\"{}\" alt=\"{}\">", escape(source.as_str()), escape(&alt));
                }
                return;
            }
            "br" | "hr" => return self.html += &format!("<{tag}>"),
            "a" => match (node.attr("href").is_some_and(|href| href.starts_with('#')), link("href")) {
                // The marks that link to a heading.
                (true, _) if !text(node).contains(char::is_alphanumeric) => return,
                (false, Some(url)) => attributes = format!(" href=\"{}\"", escape(url.as_str())),
                _ => tag = "span",
            },
            "ol" | "td" | "th" => {
                for name in ["start", "colspan"] {
                    if let Some(number) = node.attr(name).and_then(|value| value.parse::<u32>().ok()) {
                        write!(attributes, " {name}={number}").ok();
                    }
                }
            }
            _ => {}
        }
        self.html += &format!("<{tag}{attributes}>");
        self.children(node, depth + 1, in_content || matches!(tag, "article" | "section"));
        self.html += &format!("</{tag}>");
    }

    fn is_chrome(&self, node: &Node<'_>, tag: &str, in_content: bool) -> bool {
        let is_named = |attribute, names: &[&str]| {
            node.attr(attribute).is_some_and(|value| value.split_whitespace().any(|name| names.contains(&name)))
        };
        // A heading's id is made from its words, and its button may hold them.
        let in_heading = node.parent().is_some_and(|parent| matches!(parent.tag_name(), Some("h2" | "h3" | "h4")));
        let by_name = is_named("class", CHROME_NAMES) || tag == "div" && is_named("id", CHROME_NAMES);
        is_hidden(node)
            || tag == "button" && !in_heading
            || !in_content && matches!(tag, "header" | "footer" | "aside")
            // Some layouts give such a name to the box around everything.
            || by_name && 2 * size(node) <= self.whole
    }
}

fn is_hidden(node: &Node<'_>) -> bool {
    node.tag_name().is_some_and(|tag| NEVER_CONTENT.contains(&tag))
        || node.attr("hidden").is_some_and(|how| how != "until-found")
        || node.attr("aria-hidden").is_some_and(|value| value == "true")
        || node.attr("role").is_some_and(|role| CHROME_ROLES.contains(&&*role))
        || node.attr("style").is_some_and(|style| style.replace(' ', "").contains("display:none"))
}

/// The nodes below `top`, in order and without recursion. It goes into those that `enter` accepts.
pub fn below<'a>(top: &Node<'a>, enter: impl Fn(&Node<'a>) -> bool) -> impl Iterator<Item = Node<'a>> {
    let mut pending = Vec::from_iter(top.first_child());
    std::iter::from_fn(move || {
        let node = pending.pop()?;
        pending.extend(node.next_sibling());
        pending.extend(node.first_child().filter(|_| enter(&node)));
        Some(node)
    })
}

/// What a reader sees of a node. Highlighters end the lines of code with `br`, or put each in a `div`.
pub fn text(top: &Node<'_>) -> String {
    let mut all = String::new();
    for node in below(top, |node| !is_hidden(node) && node.tag_name() != Some("button")) {
        match (node.text(), node.tag_name()) {
            (Some(text), _) => all += &text,
            (_, Some("br")) => all.push('\n'),
            (_, Some("div")) if !all.is_empty() && !all.ends_with('\n') => all.push('\n'),
            _ => {}
        }
    }
    all
}

fn size(node: &Node<'_>) -> usize {
    text(node).split_whitespace().map(str::len).sum()
}

fn language(block: &Node<'_>) -> Option<String> {
    let in_class = |node: &Node<'_>| {
        node.attr("class")?.split_whitespace().find_map(|class| {
            let name = ["language-", "lang-", "highlight-source-"].iter().find_map(|start| class.strip_prefix(start));
            name.or((class == "rust").then_some(class)).map(str::to_owned)
        })
    };
    in_class(block).or_else(|| block.first_child().iter().chain(&block.parent()).find_map(in_class))
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;")
}

fn nests_absurdly(html: &str) -> bool {
    const CLOSE_THEMSELVES: &str = "a p li dt dd tr td th option br hr img input link meta source col wbr area path";
    let (mut open, mut all) = (HashMap::<Vec<u8>, usize>::new(), 0);
    TAG.find_iter(html.as_bytes()).any(|tag| {
        let name = tag.as_bytes()[1..].to_ascii_lowercase();
        if let Some(name) = name.strip_prefix(b"/") {
            if let Some(count @ 1..) = open.get_mut(name) {
                *count -= 1;
                all -= 1;
            }
        } else if !CLOSE_THEMSELVES.split(' ').any(|known| known.as_bytes() == name) {
            *open.entry(name).or_default() += 1;
            all += 1;
        }
        all > MOST_OPEN
    })
}
