//! Reads the calls of a Codex `.rules` file. The file is a Starlark program, but Codex and most people write only calls
//! with texts and lists in it. Nothing is evaluated: any other statement is named by its line.

use serde_json::{Map, Value};

const DEEPEST: usize = 8;

#[derive(Debug, PartialEq)]
pub struct Call {
    pub function: String,
    pub positional: Vec<Value>,
    pub named: Map<String, Value>,
}

/// Each statement: a call, or the line of one that is not understood.
pub fn calls(text: &str) -> Vec<Result<Call, usize>> {
    let mut reader = Reader(text);
    let mut calls = Vec::new();
    while !reader.skip_blanks().is_empty() {
        let start = reader.0;
        let before = &text[..text.len() - start.len()];
        // An indented call belongs to a loop or a condition.
        let is_at_top = before.is_empty() || before.ends_with('\n');
        if reader.text().is_some() {
            continue;
        }
        reader.0 = start;
        calls.push(reader.call().filter(|_| is_at_top).ok_or_else(|| {
            reader.0 = start;
            reader.skip_statement();
            before.matches('\n').count() + 1
        }));
    }
    calls
}

/// What is left to read.
struct Reader<'a>(&'a str);

impl<'a> Reader<'a> {
    fn skip_blanks(&mut self) -> &'a str {
        self.0 = self.0.trim_start();
        while self.0.starts_with('#') {
            self.0 = self.0.split_once('\n').map_or("", |(_, rest)| rest).trim_start();
        }
        self.0
    }

    /// Up to the next line that begins with a name.
    fn skip_statement(&mut self) {
        let mut breaks = self.0.match_indices('\n').map(|(at, _)| &self.0[at + 1..]);
        self.0 = breaks.find(|rest| rest.starts_with(char::is_alphabetic)).unwrap_or_default();
    }

    fn take(&mut self, sign: char) -> Option<()> {
        self.0 = self.skip_blanks().strip_prefix(sign)?;
        Some(())
    }

    fn name(&mut self) -> Option<&'a str> {
        let rest = self.skip_blanks();
        let (name, rest) = rest.split_at(rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len()));
        self.0 = rest;
        (!name.is_empty()).then_some(name)
    }

    fn call(&mut self) -> Option<Call> {
        let mut call = Call { function: self.name()?.into(), positional: Vec::new(), named: Map::new() };
        self.take('(')?;
        self.items(')', |reader| {
            let start = reader.0;
            match reader.name().filter(|_| reader.take('=').is_some()) {
                Some(name) => drop(call.named.insert(name.into(), reader.value(DEEPEST)?)),
                None => {
                    reader.0 = start;
                    call.positional.push(reader.value(DEEPEST)?);
                }
            }
            Some(())
        })?;
        // A call with a condition after it may not be made at all.
        let rest_of_line = self.0.lines().next().unwrap_or_default().trim_start();
        (rest_of_line.is_empty() || rest_of_line.starts_with('#')).then_some(call)
    }

    /// Items with commas between them, up to the closing sign.
    fn items(&mut self, closing: char, mut item: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        while self.take(closing).is_none() {
            item(self)?;
            if self.take(',').is_none() {
                return self.take(closing);
            }
        }
        Some(())
    }

    fn value(&mut self, depth: usize) -> Option<Value> {
        if self.take('[').is_none() {
            return self.text().map(Value::String);
        }
        let mut list = Vec::new();
        self.items(']', |reader| reader.value(depth.checked_sub(1)?).map(|value| list.push(value)))?;
        Some(list.into())
    }

    fn text(&mut self) -> Option<String> {
        let rest = self.skip_blanks();
        let (is_raw, rest) = rest.strip_prefix('r').map_or((false, rest), |rest| (true, rest));
        let quote = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quote| rest.starts_with(quote))?;
        let mut characters = rest[quote.len()..].chars();
        let mut text = String::new();
        while !characters.as_str().starts_with(quote) {
            match characters.next()? {
                '\n' if quote.len() == 1 => return None,
                '\\' if is_raw => text.extend(['\\', characters.next()?]),
                '\\' => text.push(match characters.next()? {
                    'n' => '\n',
                    'r' => '\r',
                    't' => '\t',
                    'u' => {
                        char::from_u32(u32::from_str_radix(&characters.by_ref().take(4).collect::<String>(), 16).ok()?)?
                    }
                    same @ ('\\' | '"' | '\'') => same,
                    _ => return None,
                }),
                other => text.push(other),
            }
        }
        self.0 = &characters.as_str()[quote.len()..];
        Some(text)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn calls_are_read_however_they_are_laid_out() {
        let text = "'''Mine.'''\n# why\nprefix_rule(\n  ['git', [\"a\\\"b\", r'c\\d'],], # words\n  decision = \"\"\"prompt\"\"\",\n) # end\n";
        let [Ok(call)] = &calls(text)[..] else { panic!("{:?}", calls(text)) };
        assert_eq!(call.positional, [json!(["git", ["a\"b", "c\\d"]])]);
        assert_eq!(call.named["decision"], "prompt");
    }

    #[test]
    fn what_would_have_to_be_run_is_named_by_its_line() {
        let text = "X = ['a']\nf(X)\nfor x in X:\n    f(['b'])\nf(['c'])\nf(['d']) if X else None\nf([[[[[[[[[['e']]]]]]]]]])\nf('g";
        let lines: Vec<_> = calls(text).into_iter().map(Result::err).collect();
        assert_eq!(lines, [Some(1), Some(2), Some(3), None, Some(6), Some(7), Some(8)]);
    }
}
