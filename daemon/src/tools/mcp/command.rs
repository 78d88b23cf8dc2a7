//! How a server's prompt is typed: its name after a `/`, and then its arguments.

use serde_json::{Map, Value};

use super::library::{Argument, Prompt};
use super::tool::fitted;

#[derive(Debug, PartialEq)]
pub struct Given<'a> {
    pub arguments: Map<String, Value>,
    /// What was typed and is no argument. It follows the prompt's own text.
    pub rest: &'a str,
}

/// A message's first word without its `/`, and what follows, if that word could name a server's prompt.
pub fn split(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_start().strip_prefix('/')?;
    let (word, rest) = text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()));
    (word.contains(':') || word.starts_with("mcp__")).then_some((word, rest))
}

/// Horon's name for a prompt, and Claude Code's.
pub fn names(server: &str, prompt: &str) -> [String; 2] {
    [format!("{server}:{prompt}").replace(char::is_whitespace, "_"), fitted(server, prompt)]
}

pub fn hint(prompt: &Prompt) -> Option<String> {
    let word =
        |Argument { name, required }: &Argument| if *required { format!("<{name}>") } else { format!("[{name}]") };
    (!prompt.arguments.is_empty()).then(|| prompt.arguments.iter().map(word).collect::<Vec<_>>().join(" "))
}

/// The first line holds the arguments, in order or as `name=value`, and the last one takes the words that are left over.
/// Later lines are the value of the one required argument that is then missing, if there is such a one. The error says what
/// is wrong, after the name of the command.
pub fn arguments<'a>(prompt: &Prompt, typed: &'a str) -> Result<Given<'a>, String> {
    let mut arguments = Map::new();
    if prompt.arguments.is_empty() {
        return Ok(Given { arguments, rest: typed.trim() });
    }
    let (mut line, later) = typed.split_once('\n').unwrap_or((typed, ""));
    // Each with the text that it was read from.
    let mut unnamed = Vec::new();
    while !line.trim().is_empty() {
        let start = line.trim_start();
        let named = |it: &Argument| Some((it.name.clone(), start.strip_prefix(&it.name)?.strip_prefix('=')?));
        let named = prompt.arguments.iter().find_map(named).filter(|(name, _)| !arguments.contains_key(name));
        let (value, rest) = word(named.as_ref().map_or(start, |(_, value)| value));
        match named {
            Some((name, _)) => drop(arguments.insert(name, value.into())),
            None => unnamed.push((value, &line[..line.len() - rest.len()])),
        }
        line = rest;
    }
    let open: Vec<&Argument> = prompt.arguments.iter().filter(|it| !arguments.contains_key(&it.name)).collect();
    if open.is_empty() && !unnamed.is_empty() {
        return Err("has more words than arguments: put a value with spaces in quotes".into());
    }
    for (at, (argument, (value, _))) in open.iter().zip(&unnamed).enumerate() {
        let takes_all = at + 1 == open.len() && at + 1 < unnamed.len();
        let all: String = unnamed[at..].iter().map(|(_, typed)| *typed).collect();
        arguments.insert(argument.name.clone(), if takes_all { all.trim() } else { value }.into());
    }
    let missing = open.iter().skip(unnamed.len()).filter(|it| it.required).map(|it| it.name.as_str());
    let rest = later.trim_start_matches(['\r', '\n']).trim_end();
    match missing.collect::<Vec<_>>()[..] {
        [] => Ok(Given { arguments, rest }),
        [name] if !rest.is_empty() => {
            arguments.insert(name.into(), rest.into());
            Ok(Given { arguments, rest: "" })
        }
        ref names => Err(format!("needs {}", names.join(" and "))),
    }
}

/// The first word, or the first words in quotes, and what follows. Any other quote or backslash is an ordinary character.
fn word(text: &str) -> (&str, &str) {
    let quoted = [('"', '"'), ('\'', '\''), ('“', '”')].into_iter().find_map(|(open, close)| {
        let inner = text.strip_prefix(open)?;
        let mut ends = inner.match_indices(close).map(|(at, mark)| (&inner[..at], &inner[at + mark.len()..]));
        ends.find(|(_, rest)| rest.chars().next().is_none_or(char::is_whitespace))
    });
    quoted.unwrap_or_else(|| text.split_at(text.find(char::is_whitespace).unwrap_or(text.len())))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn arguments_go_by_place_or_by_name_and_no_word_is_lost() {
        let argument = |name: &str, required| Argument { name: name.into(), required };
        let wanted = vec![argument("city", true), argument("note", false)];
        let prompt = Prompt { name: "p".into(), description: String::new(), arguments: wanted };
        for (typed, values, rest) in [
            (" Paris", json!({ "city": "Paris" }), ""),
            (" \"New York\" it's  a=b", json!({ "city": "New York", "note": "it's  a=b" }), ""),
            (" note='a b' New York", json!({ "note": "a b", "city": "New York" }), ""),
            (" C:\\x\r\n\r\n  more\n", json!({ "city": "C:\\x" }), "  more"),
            ("\n\nline 1\nline 2", json!({ "city": "line 1\nline 2" }), ""),
        ] {
            let given = arguments(&prompt, typed).unwrap();
            assert_eq!((Value::from(given.arguments), given.rest), (values, rest));
        }
        assert_eq!(arguments(&prompt, " note=x"), Err("needs city".into()));
        assert!(arguments(&prompt, " city=a note=b c").is_err_and(|error| error.contains("more words")));
    }
}
