//! Code in the terminal's own colours. Nothing is loaded before the first code, and highlighting gets only a share of
//! the time: past that, code is plain, so that keys are still heard.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use syntect::easy::ScopeRangeIterator;
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxReference, SyntaxSet};

use super::Line;
use super::style::{ACCENT, BAD, CODE, DIM, GOOD, PLAIN, STRONG, Style};

/// In bytes. A grammar's patterns may take time that grows with the square of a line.
const LONGEST_LINE: usize = 500;
/// How long highlighting may go on without a rest. What unit tests see must not depend on the machine's load.
const LONGEST_STALL: Duration = Duration::from_millis(if cfg!(test) { 3_600_000 } else { 300 });
/// Each moment of highlighting is earned by this many moments of anything else.
const REST: u32 = 2;

/// Names that the grammars do not know, or take for something else. An empty one is plain text.
const ALIASES: &[(&str, &[&str])] = &[
    ("", &["", "text", "txt", "plain", "plaintext", "output", "console", "log", "csv", "conf", "mermaid"]),
    ("sh", &["shell", "shellscript"]),
    ("js", &["mjs", "cjs", "node"]),
    ("tsx", &["jsx"]),
    ("json", &["jsonc", "json5", "jsonl", "ndjson"]),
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
    ("meta.template.expression", PLAIN),
    ("meta.interpolation", PLAIN),
    ("constant.other", PLAIN),
    ("constant", CODE),
    ("keyword.operator.word", ACCENT),
    ("keyword.operator.new", ACCENT),
    ("keyword.operator.expression", ACCENT),
    ("keyword.operator", PLAIN),
    ("storage.type.function.arrow", PLAIN),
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
static BUDGET: LazyLock<Mutex<Budget>> = LazyLock::new(|| Mutex::new(Budget::new(LONGEST_STALL, Instant::now())));

/// A line for each line of the code, left for the terminal to wrap. `language` is a language's name or a file's path.
pub fn lines(code: &str, language: &str) -> Vec<Line> {
    let mut highlighter = Highlighter::new(language);
    code.lines().map(|line| highlighter.line(line)).collect()
}

/// Takes the lines of one piece of code, in their order.
#[derive(Clone, Default)]
pub struct Highlighter {
    /// None if the rest is plain.
    parser: Option<Parser>,
}

#[derive(Clone)]
struct Parser {
    state: ParseState,
    scopes: ScopeStack,
}

impl Highlighter {
    pub fn new(language: &str) -> Self {
        let parser = grammar(language).map(ParseState::new).map(|state| Parser { state, scopes: ScopeStack::new() });
        Self { parser }
    }

    pub fn line(&mut self, text: &str) -> Line {
        let Some(parser) = self.parser.as_mut().filter(|_| text.len() <= LONGEST_LINE) else {
            return Line::new(text, PLAIN);
        };
        let start = Instant::now();
        let has_time = BUDGET.lock().has_time(start);
        let line = if has_time { parser.line(text) } else { None };
        BUDGET.lock().spend(start, Instant::now());
        line.unwrap_or_else(|| {
            // A parser that has missed a line might take code for a string.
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
    scopes.iter().rev().find_map(listed).unwrap_or(PLAIN)
}

/// By the whole name, such as `rust` or `Makefile`, or else by its extension.
fn grammar(language: &str) -> Option<&'static SyntaxReference> {
    let name = language.rsplit(['/', '\\']).next()?.to_lowercase();
    [name.as_str(), name.rsplit('.').next()?].into_iter().find_map(|name| {
        let name = ALIASES.iter().find(|(_, aliases)| aliases.contains(&name)).map_or(name, |(known, _)| known);
        if name.is_empty() { None } else { GRAMMARS.find_syntax_by_token(name) }
    })
}

/// The time that highlighting has taken and has not yet made up for by resting.
struct Budget {
    most: Duration,
    owed: Duration,
    resting_since: Instant,
}

impl Budget {
    fn new(most: Duration, now: Instant) -> Self {
        Self { most, owed: Duration::ZERO, resting_since: now }
    }

    fn has_time(&self, now: Instant) -> bool {
        self.owed_at(now) < self.most
    }

    fn spend(&mut self, start: Instant, end: Instant) {
        self.owed = self.owed_at(start) + (end - start);
        self.resting_since = end;
    }

    fn owed_at(&self, now: Instant) -> Duration {
        self.owed.saturating_sub((now - self.resting_since) / REST)
    }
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
    fn a_language_is_found_by_its_name_an_alias_or_a_path() {
        let name = |language| grammar(language).map(|grammar| grammar.name.as_str());
        assert_eq!(name("Python"), Some("Python"));
        assert_eq!(name("C:\\a.b\\main.RS"), Some("Rust"));
        assert_eq!(name("/a/Makefile"), Some("Makefile"));
        assert_eq!(name("CMakeLists.txt"), Some("CMake"));
        assert_eq!([name(""), name("notes.txt"), name("no-such-language")], [None; 3]);
        for (known, aliases) in &ALIASES[1..] {
            assert!(aliases.iter().all(|alias| name(alias).is_some()), "{known}");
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

    #[test]
    fn time_that_is_used_up_comes_back_by_resting() {
        let start = Instant::now();
        let at = |milliseconds| start + Duration::from_millis(milliseconds);
        let mut budget = Budget::new(Duration::from_millis(100), start);
        budget.spend(at(5000), at(5090));
        assert!(budget.has_time(at(5090)));
        budget.spend(at(5090), at(5150));
        assert!(!budget.has_time(at(5150)) && !budget.has_time(at(5240)));
        assert!(budget.has_time(at(5260)));
    }
}
