//! Fills the placeholders in the text of a command or a skill, in one pass, so that an argument stays text.

use super::markdown;

const ALL: &str = "ARGUMENTS";

pub(super) struct Values<'a> {
    /// All that was typed after the name.
    pub arguments: &'a str,
    /// What the header calls the arguments, in their order.
    pub names: &'a [String],
    /// For `${NAME}`.
    pub variables: &'a [(&'a str, &'a str)],
    /// The most bytes that the result may have.
    pub limit: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Placeholder<'a> {
    All,
    /// `$ARGUMENTS[1]`, or a name from the header.
    Index(usize),
    /// `$1`.
    Number(usize),
    /// Any other `$WORD`, which an argument `WORD=value` fills.
    Word(&'a str),
}

/// The typed arguments, as placeholders take them.
struct Arguments<'a> {
    values: &'a Values<'a>,
    words: Vec<String>,
    /// For each word, whether a placeholder has taken it.
    is_used: Vec<bool>,
    /// The number by which the text means the first word.
    first_number: Option<usize>,
}

/// Arguments that no placeholder has taken are added at the end. It is None if the result would be over the limit.
pub(super) fn fill(template: &str, values: &Values<'_>) -> Option<String> {
    let mut arguments = Arguments::new(template, values);
    let mut filled = String::new();
    let mut done = 0;
    for (at, _) in template.match_indices('$') {
        let before = &template[..at];
        let is_escaped = before.ends_with('\\') && !before.ends_with("\\\\");
        let found = match (values.variable(&template[at + 1..]), placeholder(template, at)) {
            (Some(found), _) => Some(found),
            (None, Some((_, placeholder))) if is_escaped => {
                // The backslash goes only where it has kept something from being filled in.
                if !matches!(placeholder, Placeholder::Word(word) if values.index_of(word).is_none()) {
                    filled += &template[done..at - 1];
                    done = at;
                }
                None
            }
            (None, Some((length, placeholder))) => arguments.value_of(placeholder).map(|value| (length, value)),
            (None, None) => None,
        };
        let Some((length, value)) = found else { continue };
        filled += &template[done..at];
        filled += &value;
        done = at + 1 + length;
        if filled.len() > values.limit {
            return None;
        }
    }
    filled += &template[done..];
    if arguments.is_used.contains(&false) {
        filled += &format!("\n\n{ALL}: {}", values.arguments);
    }
    Some(filled).filter(|filled| filled.len() <= values.limit)
}

impl Values<'_> {
    /// The length of the `{NAME}` that a text begins with, and its value.
    fn variable(&self, text: &str) -> Option<(usize, String)> {
        let inside = text.strip_prefix('{')?;
        let is_named = |name: &str| inside.strip_prefix(name).is_some_and(|rest| rest.starts_with('}'));
        let (name, value) = self.variables.iter().find(|(name, _)| is_named(name))?;
        Some((name.len() + 2, value.to_string()))
    }

    fn index_of(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|known| known == name)
    }
}

impl<'a> Arguments<'a> {
    fn new(template: &str, values: &'a Values<'a>) -> Self {
        let words = split(values.arguments);
        let first_number = if values.names.is_empty() { first_number(template) } else { Some(0) };
        Self { values, is_used: vec![false; words.len()], words, first_number }
    }

    /// None if the placeholder stays as it is written.
    fn value_of(&mut self, placeholder: Placeholder<'_>) -> Option<String> {
        match placeholder {
            Placeholder::All => {
                self.is_used.fill(true);
                Some(self.values.arguments.into())
            }
            Placeholder::Index(index) => self.take(index),
            Placeholder::Number(number) => self.take(number.checked_sub(self.first_number?)?),
            Placeholder::Word(name) if let Some(index) = self.values.index_of(name) => {
                Some(self.take(index).unwrap_or_default())
            }
            Placeholder::Word(name) => {
                let assigns = |word: &String| word.strip_prefix(name).is_some_and(|rest| rest.starts_with('='));
                let assignment = self.take(self.words.iter().position(assigns)?)?;
                Some(assignment[name.len() + 1..].into())
            }
        }
    }

    fn take(&mut self, index: usize) -> Option<String> {
        *self.is_used.get_mut(index)? = true;
        Some(self.words[index].clone())
    }
}

/// What follows the `$` at this place, and its length.
fn placeholder(template: &str, at: usize) -> Option<(usize, Placeholder<'_>)> {
    let rest = &template[at + 1..];
    let word = &rest[..rest.find(|it: char| !it.is_ascii_alphanumeric() && it != '_').unwrap_or(rest.len())];
    let after = &rest[word.len()..];
    if word == ALL {
        let digits =
            after.strip_prefix('[').and_then(|inside| inside.get(..inside.bytes().take(4).position(|it| it == b']')?));
        let indexed =
            digits.and_then(|digits| Some((ALL.len() + digits.len() + 2, Placeholder::Index(digits.parse().ok()?))));
        return Some(indexed.unwrap_or((ALL.len(), Placeholder::All)));
    }
    let Ok(number) = word.parse() else { return (!word.is_empty()).then_some((word.len(), Placeholder::Word(word))) };
    let is_escaped = template[..at].ends_with('\\');
    let is_price =
        after.strip_prefix(['.', ',']).is_some_and(|cents| cents.starts_with(|it: char| it.is_ascii_digit()));
    let line = crate::text::end(&template[..at], 200).rsplit('\n').next().unwrap_or_default();
    let is_awks = line.rsplit_once("awk ").is_some_and(|(_, program)| program.matches('\'').count() % 2 == 1);
    (is_escaped || !is_price && !is_awks).then_some((word.len(), Placeholder::Number(number)))
}

/// The number of the first argument, or None if the text's numbers are no arguments. Claude Code counts from `$0` now. It
/// once counted from `$1`, as Codex and opencode do, and many files still mean that.
fn first_number(template: &str) -> Option<usize> {
    let signs = template.match_indices('$').map(|(at, _)| at).filter(|at| !template[..*at].ends_with('\\'));
    let all: Vec<(usize, Placeholder<'_>)> = signs.filter_map(|at| Some((at, placeholder(template, at)?.1))).collect();
    if all.iter().any(|(_, it)| matches!(it, Placeholder::Index(_))) {
        return Some(0);
    }
    let blocks = markdown::code_blocks(template);
    let is_in_code =
        |at: usize| blocks.get(blocks.partition_point(|block| block.end <= at)).is_some_and(|it| it.contains(&at));
    let lowest = |in_code: bool| {
        (0..=1)
            .find(|number| all.iter().any(|(at, it)| *it == Placeholder::Number(*number) && is_in_code(*at) == in_code))
    };
    // Those in a block of code may be a script's own, so they decide only if the text has no other way to its arguments.
    lowest(false).or_else(|| lowest(true).filter(|_| all.iter().all(|(_, it)| *it != Placeholder::All)))
}

/// Splits at spaces outside quotes. A quote counts only at the start of a word or after `=`, so `don't` is one word.
fn split(arguments: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut rest = arguments.trim_start();
    while !rest.is_empty() {
        let end = rest.find(char::is_whitespace).unwrap_or(rest.len());
        let opening = rest[..end].find(['"', '\'']).filter(|at| *at == 0 || rest[..*at].ends_with('='));
        let quoted = opening.and_then(|at| Some((at, rest[at + 1..].split_once(&rest[at..=at])?)));
        let (word, after) = match quoted {
            Some((at, (inside, after))) if after.is_empty() || after.starts_with(char::is_whitespace) => {
                (format!("{}{inside}", &rest[..at]), after)
            }
            _ => (rest[..end].to_owned(), &rest[end..]),
        };
        words.push(word);
        rest = after.trim_start();
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filled(template: &str, arguments: &str, names: &[String]) -> Option<String> {
        fill(template, &Values { arguments, names, variables: &[("DIR", "/a")], limit: 100 })
    }

    #[test]
    fn placeholders_mean_what_their_authors_meant() {
        for (template, arguments, expected) in [
            ("<$ARGUMENTS>", "\"a b\" $1 #3", "<\"a b\" $1 #3>"),
            ("<$ARGUMENTS>", "", "<>"),
            ("$0|$1|$2", "'a b' don't", "a b|don't|$2"),
            ("$ARGUMENTS[0] $1", "C:\\a $0", "C:\\a $0"),
            ("$1, then $2.", "a b", "a, then b."),
            ("$1", "a b", "a\n\nARGUMENTS: a b"),
            ("None.", "é", "None.\n\nARGUMENTS: é"),
            ("$1 \\$1 \\\\$1 \\$HOME $1.50 \\$1.50", "a", "a $1 \\\\a \\$HOME $1.50 $1.50"),
            ("$1: awk '{print $1}'", "a", "a: awk '{print $1}'"),
            ("$ARGUMENTS\n```\nf() { echo $1; }\n```", "a b", "a b\n```\nf() { echo $1; }\n```"),
            ("```\nlabel $1 $2\n```", "a b", "```\nlabel a b\n```"),
            ("```\nlabel $0 $1\n```", "a b", "```\nlabel a b\n```"),
            ("$1\n```\ndirname $0 $1\n```", "a", "a\n```\ndirname $0 a\n```"),
            ("Spend $2 on $ARGUMENTS", "a b c", "Spend $2 on a b c"),
            ("$FILE in ${DIR}, $HOME ${OTHER} $", "FILE=\"a b\"", "a b in /a, $HOME ${OTHER} $"),
        ] {
            assert_eq!(filled(template, arguments, &[]).as_deref(), Some(expected), "{template}");
        }
    }

    #[test]
    fn the_header_may_name_the_arguments() {
        let names = ["issue".into(), "branch".into()];
        assert_eq!(filled("$issue<$branch>$issues", "7", &names).as_deref(), Some("7<>$issues"));
    }

    #[test]
    fn a_result_over_the_limit_is_refused() {
        assert_eq!(filled(&"$ARGUMENTS".repeat(9), "a dozen bytes", &[]), None);
    }
}
