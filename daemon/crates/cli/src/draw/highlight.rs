//! Code in the terminal's own colours, by syntect with the grammars that bat collects. Nothing is loaded before the
//! first code. What is too large to highlight without holding up the keys is plain.
//!
//! The grammars are their authors' work, and `two_face::acknowledgement` has their licences and notices.

use std::sync::LazyLock;

use syntect::easy::ScopeRangeIterator;
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxReference, SyntaxSet};

use super::Line;
use super::style::{ACCENT, BAD, CODE, DIM, GOOD, PLAIN, STRONG, Style};

/// In bytes. A grammar's patterns may take time that grows with the square of a line.
const LONGEST_LINE: usize = 500;
/// In bytes. The rest of a longer piece of code is plain.
const LONGEST_CODE: usize = 64 << 10;
/// Only this many scopes around a word are asked for its style, as code may nest without end.
const NEAREST_SCOPES: usize = 16;

/// Names that the grammars do not know, or take for something else. An empty one is plain text.
const ALIASES: &[(&str, &[&str])] = &[
    ("", &["", "text", "txt", "plain", "plaintext", "output", "console", "log", "csv", "conf", "mermaid"]),
    ("sh", &["shell", "shellscript"]),
    ("json", &["jsonc", "json5", "jsonl", "ndjson"]),
    ("js", &["javascript", "cjs", "node"]),
    ("py", &["python3"]),
    ("go", &["golang"]),
    ("cs", &["csharp"]),
    ("cpp", &["h"]),
    ("m", &["objc", "objectivec"]),
    ("f#", &["fs", "fsharp"]),
    ("sql", &["postgres", "postgresql", "mysql", "sqlite"]),
    ("dockerfile", &["docker", "containerfile"]),
];

/// The first that fits a scope counts. Scopes that are not listed keep the style of what they are in.
const STYLES: &[(&str, Style)] = &[
    ("comment", DIM),
    ("meta.mapping.key", CODE),
    ("meta.structure.dictionary.key", CODE),
    ("string.unquoted", PLAIN),
    ("string", GOOD),
    ("meta.interpolation", PLAIN),
    ("meta.template.expression", PLAIN),
    ("constant.other", PLAIN),
    ("constant", CODE),
    ("keyword.operator.word", ACCENT),
    ("keyword.operator.expression", ACCENT),
    ("keyword.operator.new", ACCENT),
    ("keyword.operator", PLAIN),
    ("keyword", ACCENT),
    ("storage", ACCENT),
    ("entity.name", CODE),
    ("support.function", CODE),
    ("support.macro", CODE),
    ("support.type", CODE),
    ("variable.function", CODE),
    ("markup.inserted", GOOD),
    ("markup.deleted", BAD),
    ("markup.heading", STRONG),
    ("meta.diff", DIM),
];

static GRAMMARS: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);
static SCOPES: LazyLock<Vec<(Scope, Style)>> =
    LazyLock::new(|| STYLES.iter().filter_map(|(name, style)| Some((Scope::new(name).ok()?, *style))).collect());

/// A line for each line of the code, left for the terminal to wrap. `language` is a language's name or a file's path.
pub fn lines(code: &str, language: &str) -> Vec<Line> {
    let mut highlighter = Highlighter::new(language);
    code.lines().map(|line| highlighter.line(line)).collect()
}

/// Takes the lines of one piece of code, in their order.
#[derive(Clone)]
pub struct Highlighter {
    /// None once the code is plain.
    parser: Option<Parser>,
    bytes: usize,
}

#[derive(Clone)]
struct Parser {
    state: ParseState,
    scopes: ScopeStack,
}

impl Highlighter {
    /// It goes by the whole name, such as `rust` or `Makefile`, or else by its extension.
    pub fn new(language: &str) -> Self {
        let name = language.rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase();
        let extension = name.rsplit('.').next().unwrap_or_default();
        let state = grammar(&name).or_else(|| grammar(extension)).map(ParseState::new);
        Self { parser: state.map(|state| Parser { state, scopes: ScopeStack::new() }), bytes: 0 }
    }

    pub fn line(&mut self, text: &str) -> Line {
        if text.len() > LONGEST_LINE {
            return Line::new(text, PLAIN);
        }
        self.bytes += text.len() + 1;
        let parser = self.parser.as_mut().filter(|_| self.bytes <= LONGEST_CODE);
        parser.and_then(|parser| parser.line(text)).unwrap_or_else(|| {
            self.parser = None;
            Line::new(text, PLAIN)
        })
    }
}

impl Parser {
    fn line(&mut self, text: &str) -> Option<Line> {
        let ended = format!("{text}\n");
        let changes = self.state.parse_line(&ended, &GRAMMARS).ok()?;
        let mut line = Line::default();
        for (range, change) in ScopeRangeIterator::new(&changes, &ended) {
            self.scopes.apply(change).ok()?;
            let part = ended.get(range)?.trim_end_matches('\n');
            if !part.is_empty() {
                line.push(part, style_of(self.scopes.as_slice()));
            }
        }
        Some(line)
    }
}

fn style_of(scopes: &[Scope]) -> Style {
    let listed = |scope: &Scope| SCOPES.iter().find(|(start, _)| start.is_prefix_of(*scope)).map(|(_, style)| *style);
    scopes.iter().rev().take(NEAREST_SCOPES).find_map(listed).unwrap_or(PLAIN)
}

fn grammar(name: &str) -> Option<&'static SyntaxReference> {
    let name = ALIASES.iter().find(|(_, aliases)| aliases.contains(&name)).map_or(name, |(known, _)| known);
    if name.is_empty() { None } else { GRAMMARS.find_syntax_by_token(name) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn styled(line: &Line, style: Style) -> Vec<&str> {
        line.spans().filter(|span| span.1 == style).map(|(text, _)| text.trim()).collect()
    }

    #[test]
    fn keywords_strings_and_comments_differ_and_a_comment_goes_on_over_lines() {
        let code = lines("let a = \"b\"; /* c\nlet */ 1", "rust");
        assert_eq!(styled(&code[0], ACCENT), ["let"]);
        assert_eq!(styled(&code[0], GOOD), ["\"b\""]);
        assert_eq!(styled(&code[1], DIM), ["let */"]);
        assert_eq!(styled(&code[1], CODE), ["1"]);
    }

    #[test]
    fn scripts_have_grammars_too() {
        for language in ["js", "javascript", "jsx", "a.mjs", "a.cjs", "ts", "typescript", "tsx", "a.mts"] {
            let code = lines("const a = `b${c}`; // d\nnew E()", language);
            assert_eq!(styled(&code[1], ACCENT), ["new"], "{language}");
            assert_eq!(styled(&code[0], ACCENT)[0], "const", "{language}");
            assert_eq!(styled(&code[0], DIM), ["// d"], "{language}");
            assert!(styled(&code[0], GOOD).concat().contains('b'), "{language}");
            assert!(!styled(&code[0], GOOD).concat().contains('c'), "{language}");
        }
    }

    #[test]
    fn only_the_start_of_very_long_code_is_highlighted() {
        let comment = format!("// {}", "a".repeat(396));
        let code = lines(&format!("{comment}\n").repeat(200), "rust");
        assert_eq!(code.iter().position(|line| *line == Line::new(&comment, PLAIN)), Some(LONGEST_CODE / 400));
    }

    #[test]
    fn a_language_is_found_by_its_name_an_alias_or_a_path() {
        let is_coloured = |language| lines("if (1) # a", language)[0].spans().any(|(_, style)| style != PLAIN);
        for language in ["Python", "C:\\a.b\\main.RS", "/a/Makefile", "CMakeLists.txt", "src/a.test.tsx"] {
            assert!(is_coloured(language), "{language}");
        }
        assert!(!["", "notes.txt", "no-such-language"].into_iter().any(is_coloured));
        for (known, aliases) in &ALIASES[1..] {
            assert!(aliases.iter().all(|alias| grammar(alias).is_some()), "{known}");
        }
    }

    #[test]
    fn the_text_is_kept_and_cannot_control_the_terminal() {
        let code = "echo \"日本\x1b[2J\" # é\r\n\n\tls  ";
        let texts: Vec<String> = lines(code, "sh").iter().map(Line::text).collect();
        assert_eq!(texts, ["echo \"日本\\u{1b}[2J\" # é", "", "    ls  "]);
    }

    #[test]
    fn a_very_long_line_is_plain_and_the_next_is_not() {
        let long = "1, ".repeat(LONGEST_LINE);
        let code = lines(&format!("{long}\n2"), "json");
        assert_eq!(code, [Line::new(&long, PLAIN), Line::new("2", CODE)]);
    }
}
