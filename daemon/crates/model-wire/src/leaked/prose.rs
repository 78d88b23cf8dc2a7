//! Where in a reply's prose a mark stands, as far as the text before it tells.

const SENTENCE_ENDS: [char; 8] = ['.', '!', '?', '…', '。', '！', '？', '।'];
/// What closes a bracket, a quotation or an emphasis.
const CLOSING: [char; 11] = [')', ']', '"', '\'', '`', '*', '_', '”', '’', '）', '」'];

pub fn last_line(text: &str) -> &str {
    text.rsplit('\n').next().unwrap_or_default()
}

/// The stop of a list's number, of an abbreviation or of a pattern such as `.*?` ends none.
pub fn ends_a_sentence(text: &str) -> bool {
    let line = without_list_markers(last_line(text.trim_end())).trim_end_matches(CLOSING);
    let words = line.trim_end_matches(SENTENCE_ENDS);
    let is_abbreviated = ["e.g", "i.e", " vs", " cf"].iter().any(|short| words.ends_with(short));
    let is_after_a_word = words.trim_end_matches(CLOSING).ends_with(|last: char| !last.is_ascii_punctuation());
    let is_after_code = words.ends_with(['`', ')']);
    words.len() < line.len() && !words.ends_with(' ') && (is_after_a_word || is_after_code) && !is_abbreviated
}

/// Whether what follows `before` stands in Markdown's code, in a quotation or in quotation marks.
pub fn is_quoted(before: &str) -> bool {
    let mut fence: Option<&str> = None;
    for line in before.lines().map(str::trim) {
        let line = if fence.is_none() { without_list_markers(line) } else { line };
        let rest = line.trim_start_matches(if line.starts_with('~') { '~' } else { '`' });
        let run = &line[..line.len() - rest.len()];
        fence = match fence {
            None if run.len() >= 3 && !rest.contains('`') => Some(run),
            Some(open) if run.starts_with(open) && rest.is_empty() => None,
            unchanged => unchanged,
        };
    }
    let line = last_line(before);
    let backtick_runs = line.split(|character| character != '`').filter(|run| !run.is_empty()).count();
    let is_indented = (line.starts_with("    ") || line.starts_with('\t')) && !before.trim().is_empty();
    let is_cited = without_list_markers(line).starts_with('>');
    fence.is_some() || backtick_runs % 2 == 1 || is_indented || is_cited || leaves_marks_open(line)
}

fn without_list_markers(mut line: &str) -> &str {
    loop {
        line = line.trim_start();
        let unnumbered = line.trim_start_matches(|first: char| first.is_ascii_digit());
        let markers: &[char] = if unnumbered.len() < line.len() { &['.', ')'] } else { &['-', '*', '+'] };
        match unnumbered.strip_prefix(markers) {
            Some(rest) if rest.is_empty() || rest.starts_with([' ', '\t']) => line = rest,
            _ => return line,
        }
    }
}

/// An apostrophe or a sign for inches opens and closes nothing.
fn leaves_marks_open(line: &str) -> bool {
    let mut awaited = None;
    for (at, mark) in line.char_indices() {
        let before = &line[..at];
        let after = &line[at + mark.len_utf8()..];
        let is_in_a_word = matches!(mark, '\'' | '’') && after.starts_with(char::is_alphanumeric);
        awaited = match (awaited, mark) {
            (Some(closing), _) => (mark != closing || is_in_a_word).then_some(closing),
            (None, '"') if !before.ends_with(|last: char| last.is_ascii_digit()) => Some('"'),
            (None, '\'') if before.is_empty() || before.ends_with([' ', '(', '[', '=']) => Some('\''),
            (None, '“') => Some('”'),
            (None, '‘') => Some('’'),
            (None, '「') => Some('」'),
            (None, '«') => Some('»'),
            (None, _) => None,
        };
    }
    awaited.is_some()
}
