//! Finds the emphasis, code and links that a text has opened and not yet closed. This is a guess, which decides only
//! how long text is held back and how it looks meanwhile.

/// What closes a link whose address has not begun.
const LINK_TEXT: &str = "]()";
const LINK_ADDRESS: &str = ")";

pub fn has_any(text: &str) -> bool {
    !closers(text).is_empty()
}

/// The text as it will probably look, so that `**bo` is bold at once and does not move when its end comes.
pub fn closed(text: &str) -> String {
    let is_in_code = closers(text).last().is_some_and(|closer| closer.starts_with('`'));
    let text = if is_in_code { text } else { text.trim_end_matches(['*', '_', '~', '[', ']', '\\', ' ', '\n']) };
    match closers(text).split_last() {
        Some((code, outer)) if code.starts_with('`') && text.ends_with('`') => {
            format!("{}{}", text.trim_end_matches(['`', ' ']), reversed(outer))
        }
        Some((inner, outer)) => format!("{text}{inner}{}", reversed(outer)),
        None => text.into(),
    }
}

fn reversed(closers: &[&str]) -> String {
    closers.iter().rev().copied().collect()
}

/// The marks that would close what is open, the outermost first.
fn closers(text: &str) -> Vec<&str> {
    let mut open: Vec<&str> = Vec::new();
    let mut at = 0;
    while let Some(first) = text[at..].chars().next() {
        let before = text[..at].chars().next_back().unwrap_or(' ');
        let length = if "`*_~".contains(first) { run(&text[at..], first) } else { first.len_utf8() };
        let marks = &text[at..at + length];
        at += length;
        let after = text[at..].chars().next().unwrap_or(' ');
        match (first, open.last().copied()) {
            ('\\', _) if after.is_ascii_punctuation() => at += 1,
            (')', Some(LINK_ADDRESS)) => drop(open.pop()),
            (_, Some(LINK_ADDRESS)) => {}
            ('`', _) => match code_length(&text[at..], length) {
                Some(code) => at += code,
                None => return [open, vec![marks]].concat(),
            },
            ('[', _) if !before.is_ascii_alphanumeric() => open.push(LINK_TEXT),
            (']', _) if open.contains(&LINK_TEXT) => {
                while open.pop().is_some_and(|closer| closer != LINK_TEXT) {}
                open.extend((after == '(').then_some(LINK_ADDRESS));
            }
            ('_', _) if before.is_alphanumeric() && after.is_alphanumeric() => {}
            ('*' | '_' | '~', Some(last)) if last.starts_with(first) && !before.is_whitespace() => {
                for _ in 0..length {
                    open.pop_if(|last| last.starts_with(first));
                }
            }
            ('*' | '_' | '~', _) if opens(before, marks, after) => open.extend((0..length).map(|_| &marks[..1])),
            _ => {}
        }
    }
    open
}

/// One mark alone is more often a pattern, a product or a home folder.
fn opens(before: char, marks: &str, after: char) -> bool {
    let is_likely = if marks.len() == 1 { marks != "~" && after.is_alphabetic() } else { !after.is_whitespace() };
    is_likely && !before.is_ascii_alphanumeric() && before != '/'
}

fn run(text: &str, mark: char) -> usize {
    text.len() - text.trim_start_matches(mark).len()
}

/// Up to the end of the first run of exactly this many backticks.
fn code_length(text: &str, backticks: usize) -> Option<usize> {
    let mut at = 0;
    loop {
        at += text[at..].find('`')?;
        let length = run(&text[at..], '`');
        at += length;
        if length == backticks {
            return Some(at);
        }
    }
}
