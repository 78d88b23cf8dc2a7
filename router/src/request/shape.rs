//! Refuses JSON that is too deep or has too many values, before any memory is spent on them.

use crate::failure::Failure;

const MOST_LEVELS: usize = 100;
const MOST_VALUES: usize = 1_000_000;

/// Whether it is JSON at all is left to the parser.
pub fn check(json: &[u8]) -> Result<(), Failure> {
    let mut at = 0;
    let mut levels = 0usize;
    let mut values = 0;
    while let Some(byte) = json.get(at) {
        at += 1;
        match byte {
            b'"' => at = end_of_string(json, at),
            b'{' | b'[' => (levels, values) = (levels + 1, values + 1),
            b'}' | b']' => levels = levels.saturating_sub(1),
            b',' => values += 1,
            _ => {}
        }
        if levels > MOST_LEVELS {
            return Err(Failure::invalid(format!("The request's JSON is nested more than {MOST_LEVELS} levels deep.")));
        }
        if values > MOST_VALUES {
            return Err(Failure::invalid("The request's JSON has more than 1,000,000 values."));
        }
    }
    Ok(())
}

fn end_of_string(json: &[u8], start: usize) -> usize {
    let is_escaped = |quote: usize| json[start..quote].iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 1;
    let mut quotes = memchr::memchr_iter(b'"', &json[start..]).map(|found| start + found);
    quotes.find(|quote| !is_escaped(*quote)).map_or(json.len(), |quote| quote + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_brackets_outside_strings_count() {
        let deep = |levels: usize, inside: &str| format!("{}{inside}{}", "[".repeat(levels), "]".repeat(levels));
        assert!(check(deep(100, r#""[\"[", "\\", "[[""#).as_bytes()).is_ok());
        assert!(check(deep(100, r#""\\", []"#).as_bytes()).is_err());
        assert!(check(deep(1, &"0,".repeat(MOST_VALUES)).as_bytes()).is_err());
    }
}
