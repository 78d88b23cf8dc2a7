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

/// Arguments that no placeholder has taken are added at the end. It is None if the result would be over the limit.
pub(super) fn fill(template: &str, values: &Values<'_>) -> Option<String> {
    let words = split(values.arguments);
    let first = if values.names.is_empty() { first_number(template) } else { Some(0) };
    let mut is_used = vec![false; words.len()];
    let mut filled = String::new();
    let mut done = 0;
    for (at, _) in template.match_indices('$') {
        let (before, rest) = (&template[..at], &template[at + 1..]);
        let variable = |(name, value): &(&str, &str)| {
            rest.strip_prefix('{')?.strip_prefix(name)?.starts_with('}').then(|| (name.len() + 2, value.to_string()))
        };
        let (length, value) = match (values.variables.iter().find_map(variable), placeholder(template, at)) {
            (Some(found), _) => found,
            (None, None) => continue,
            (None, Some((length, placeholder))) => {
                let named = |word: &str| values.names.iter().position(|name| name == word);
                let is_known = !matches!(placeholder, Placeholder::Word(word) if named(word).is_none());
                if before.ends_with('\\') && !before.ends_with("\\\\") {
                    if is_known {
                        filled += &template[done..at - 1];
                        done = at;
                    }
                    continue;
                }
                let mut take = |index: usize| words.get(index).inspect(|_| is_used[index] = true).cloned();
                let value = match placeholder {
                    Placeholder::All => {
                        is_used.fill(true);
                        Some(values.arguments.into())
                    }
                    Placeholder::Index(index) => take(index),
                    Placeholder::Number(number) => first.and_then(|first| number.checked_sub(first)).and_then(take),
                    Placeholder::Word(word) => match named(word) {
                        Some(index) => Some(take(index).unwrap_or_default()),
                        None => {
                            let assigns = |it: &String| it.strip_prefix(word).is_some_and(|it| it.starts_with('='));
                            words.iter().position(assigns).and_then(take).map(|it| it[word.len() + 1..].into())
                        }
                    },
                };
                let Some(value) = value else { continue };
                (length, value)
            }
        };
        filled += &template[done..at];
        filled += &value;
        done = at + 1 + length;
        if filled.len() > values.limit {
            return None;
        }
    }
    filled += &template[done..];
    if is_used.contains(&false) {
        filled += &format!("\n\n{ALL}: {}", values.arguments);
    }
    Some(filled).filter(|filled| filled.len() <= values.limit)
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
