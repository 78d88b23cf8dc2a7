//! Highlights JavaScript and TypeScript by their tokens alone. syntect's grammar for TypeScript takes about 85 MB and
//! most of a second to compile, and as much again for TSX, to tell apart far more than four colours can show.

use crate::draw::Line;
use crate::draw::style::{ACCENT, CODE, DIM, GOOD, PLAIN, Style};

pub const NAMES: &[&str] = &["js", "jsx", "mjs", "cjs", "javascript", "node", "ts", "tsx", "mts", "cts", "typescript"];

const KEYWORDS: &str = "await break case catch class const continue debugger default delete do else enum export \
    extends finally for function if import in instanceof let new return super switch throw try typeof var void \
    while yield";
/// These are names too, unless a word, a string or a bracket follows.
const SOFT_KEYWORDS: &str = "abstract as async declare from get implements infer interface is keyof namespace of \
    override private protected public readonly satisfies set static type using";
const BUILT_IN: &str = "true false null undefined any bigint boolean never number string unknown";

/// What the lines so far have left open, the outermost first.
#[derive(Clone, Default)]
pub struct Script {
    open: Vec<Open>,
}

#[derive(Clone, Copy, PartialEq)]
enum Open {
    Comment,
    Template,
    /// The code in a template's `${}`.
    Substitution,
    /// Braces within that.
    Braces,
}

struct Token {
    length: usize,
    style: Style,
}

impl Script {
    pub fn line(&mut self, text: &str) -> Line {
        let mut line = Line::default();
        let mut at = 0;
        while at < text.len() {
            let (before, rest) = text.split_at(at);
            let Token { length, style } = match self.open.last() {
                Some(Open::Comment) => self.comment(rest),
                Some(Open::Template) => self.template(rest),
                _ => self.code(before, rest),
            };
            line.push(&rest[..length], style);
            at += length;
        }
        line
    }

    fn comment(&mut self, text: &str) -> Token {
        let end = text.find("*/").map(|at| at + 2);
        self.open.pop_if(|_| end.is_some());
        Token { length: end.unwrap_or(text.len()), style: DIM }
    }

    fn template(&mut self, text: &str) -> Token {
        if text.starts_with("${") {
            return self.enter(Open::Substitution, 2, PLAIN);
        }
        if text.starts_with('`') {
            return self.leave(GOOD);
        }
        let end = unescaped(text).find(|(at, mark)| *mark == '`' || text[*at..].starts_with("${"));
        Token { length: end.map_or(text.len(), |(at, _)| at), style: GOOD }
    }

    fn code(&mut self, before: &str, text: &str) -> Token {
        let first = text.chars().next().unwrap_or(' ');
        let literal = match first {
            // An address in JSX's text has no comment, and an apostrophe there begins no string.
            '/' if text.starts_with("//") && !before.ends_with(':') => return Token { length: text.len(), style: DIM },
            '\'' if before.ends_with(is_in_name) => None,
            '/' if text.starts_with("/*") => return self.enter(Open::Comment, 2, DIM),
            '`' => return self.enter(Open::Template, 1, GOOD),
            '{' if !self.open.is_empty() => return self.enter(Open::Braces, 1, PLAIN),
            '}' => return self.leave(PLAIN),
            '"' | '\'' => unescaped(text).skip(1).find(|(_, mark)| *mark == first).map(|(at, _)| at + 1),
            '/' if expects_value(before) && !text[1..].starts_with(['>', '/']) => pattern_length(text),
            _ if is_in_name(first) => return word(before, text),
            _ => None,
        };
        literal.map_or(Token { length: first.len_utf8(), style: PLAIN }, |length| Token { length, style: GOOD })
    }

    fn enter(&mut self, open: Open, length: usize, style: Style) -> Token {
        self.open.push(open);
        Token { length, style }
    }

    fn leave(&mut self, style: Style) -> Token {
        self.open.pop();
        Token { length: 1, style }
    }
}

fn word(before: &str, text: &str) -> Token {
    let is_number = text.starts_with(|first: char| first.is_ascii_digit());
    let length = text.find(|next| !(is_in_name(next) || is_number && next == '.')).unwrap_or(text.len());
    let (name, after) = text.split_at(length);
    let is_among = |names: &str| names.split(' ').any(|listed| listed == name);
    let is_member = before.ends_with('.') && !before.ends_with("...");
    let is_key = after.starts_with(':') && name != "default" || after.starts_with("?:");
    let is_free = !is_member && !is_key;
    let leads =
        after.strip_prefix(' ').is_some_and(|next| next.starts_with(|c| is_in_name(c) || "\"'{[(*#".contains(c)));
    let is_type = name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase);
    let is_tag = before.strip_suffix("</").is_some() || before.strip_suffix('<').is_some_and(expects_value);
    let style = if is_free && (is_among(KEYWORDS) || leads && is_among(SOFT_KEYWORDS)) {
        ACCENT
    } else if is_number || is_tag || after.starts_with('(') || is_free && (is_type || is_among(BUILT_IN)) {
        CODE
    } else {
        PLAIN
    };
    Token { length, style }
}

/// Here `/` begins a regular expression and `<` a tag. Elsewhere they are operators.
fn expects_value(before: &str) -> bool {
    let before = before.trim_end();
    before.is_empty() || before.ends_with("return") || before.ends_with(|last| "=(,:!&|?;[{>".contains(last))
}

/// That of a regular expression, up to its closing slash.
fn pattern_length(text: &str) -> Option<usize> {
    let mut is_in_class = false;
    for (at, mark) in unescaped(text).skip(1) {
        match mark {
            '[' | ']' => is_in_class = mark == '[',
            '/' if !is_in_class => return Some(at + 1),
            _ => {}
        }
    }
    None
}

/// The characters and their places, without backslashes and what they escape.
fn unescaped(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut all = text.char_indices();
    std::iter::from_fn(move || {
        loop {
            match all.next()? {
                (_, '\\') => all.next()?,
                other => return Some(other),
            };
        }
    })
}

/// Taking all that is not ASCII for a letter keeps a character and its accents together.
fn is_in_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '_' | '$') || !letter.is_ascii()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Keywords in `«»`, strings in `‹›`, comments in `⟨⟩`, and names and numbers in `⟦⟧`.
    fn marked(code: &str) -> String {
        let mark = |(text, style): (&str, Style)| match style {
            ACCENT => format!("«{text}»"),
            GOOD => format!("‹{text}›"),
            DIM => format!("⟨{text}⟩"),
            CODE => format!("⟦{text}⟧"),
            _ => text.into(),
        };
        let mut script = Script::default();
        code.lines().map(|line| script.line(line).spans().map(mark).collect::<String>()).collect::<Vec<_>>().join("\n")
    }

    #[test]
    fn tokens_are_told_apart() {
        for expected in [
            "«import» «type» { ⟦Page⟧ } «from» ‹\"a\\\"//b\"›; ⟨// if⟩",
            "«const» type: ⟦number⟧ = a.default.⟦get⟧({ class: ⟦1.5⟧ }) / b / c;",
            "«return» ‹/[/'`]\\/x/›g.⟦test⟧(‹'é'›);",
            "a ⟨/* if⟩\n⟨`b */⟩ ‹`c\\`›\n‹if ›${⟦f⟧({}, ‹`d`›)}‹ e`›; «if»",
            "<⟦p⟧ id=‹\"a\"›><⟦br⟧ />don't see http://a.b, it's {i < n}</⟦p⟧>",
        ] {
            assert_eq!(marked(&expected.replace(['«', '»', '‹', '›', '⟨', '⟩', '⟦', '⟧'], "")), expected);
        }
    }

    #[test]
    fn any_text_is_kept_as_it_is() {
        let pieces = ["`", "${", "{", "}", "\\", "/", "*", "'", "\"", "[", " ", "=", "if", "1.", "日", "e\u{301}", "<"];
        let mut random = fastrand::Rng::with_seed(5);
        let mut script = Script::default();
        for _ in 0..2000 {
            let text: String = (0..random.usize(..12)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            assert_eq!(script.line(&text).text(), text);
        }
    }
}
