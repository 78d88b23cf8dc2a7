//! Looks in a command line for what a deny rule names, wherever it stands.

use super::spellings::{is_python, same_program};
use super::{RUNNERS, program, runs_others};
use crate::policy::command::{self, Line, NESTING};
use crate::policy::pattern;

/// How many places in a line are tried as the start of a pattern with stars.
const MOST_STARTS: usize = 200;

/// The commands that a deny rule may mean: its words, what they say without quotes and as a list, and the module that
/// they have Python run.
pub fn readings(words: &[String]) -> Vec<Vec<String>> {
    let text = words.join(" ");
    let plain = |item: &str| item.trim_matches(['\u{201c}', '\u{201d}']).split_whitespace().map(String::from).collect();
    let mut readings: Vec<Vec<String>> = text.split(", ").map(plain).collect();
    readings.retain(|reading| !reading.is_empty() && reading != words);
    readings.push(words.to_vec());
    if let [python, option, module @ ..] = words
        && is_python(program(python))
        && option == "-m"
        && !module.is_empty()
    {
        readings.push(module.to_vec());
    }
    readings
}

/// Whether the line, or a run of commands in it, fits a pattern with stars. None if it may, and has all the pattern's
/// words: these rules come with a project, and must not put a question before each command that has a variable.
pub fn may_fit(text: &str, line: Option<&Line>, pattern: &str) -> Option<bool> {
    let is_between_words = |c: char| !pattern::is_name_character(c);
    let is_in_text = |word: &str| word.is_empty() || text.split(is_between_words).any(|other| other == word);
    let has_its_words = pattern.split(is_between_words).all(is_in_text);
    fits_for_sure(text, line, pattern).or((!has_its_words).then_some(false))
}

/// None if that depends on what is known only when the line runs.
fn fits_for_sure(text: &str, line: Option<&Line>, pattern: &str) -> Option<bool> {
    let bare = |text: &str| {
        let spaced = text.replace(['"', '\''], "").replace('|', " | ").replace([';', '\n'], " ; ");
        crate::text::one_line(&spaced)
    };
    let wanted = bare(pattern);
    let text = bare(text);
    let words: Vec<&str> = text.split(' ').collect();
    let is_operator = |word: &str| matches!(word, ";" | "|" | "&&" | "&");
    let fits = |text: &str| pattern::fits(&wanted, text) || pattern::fits(&wanted, &format!("{text} "));
    // A pattern with an operator in it spans commands, so it is looked for in the text.
    if wanted.contains(['|', ';', '&', '>', '<']) {
        let starts =
            (0..words.len()).filter(|at| *at == 0 || is_operator(words[at - 1]) || words[*at].starts_with('>'));
        let fits_from = |at: usize| pattern::fits(&format!("{wanted} *"), &format!("{} ", words[at..].join(" ")));
        return Some(starts.take(MOST_STARTS).any(fits_from));
    }
    if fits(&text) || runs(line?, NESTING).iter().any(|command| fits(command)) {
        return Some(true);
    }
    // The words before the first star also count with others between them, as in any deny rule.
    let start = wanted.trim_end_matches('*');
    match command::plain_words(start).filter(|words| !words.is_empty()) {
        Some(words) => may_run(line, &words, NESTING),
        None => Some(false),
    }
}

/// The text of each command in a line, and of each that one of them may start.
fn runs(line: &Line, nesting: u32) -> Vec<String> {
    let mut found = Vec::new();
    for simple in &line.commands {
        let words: Vec<&str> = simple.iter().map(|word| word.as_deref().unwrap_or("*")).collect();
        let first = words.first().map(|first| program(first));
        let runs_others = first.is_some_and(runs_others);
        for (at, word) in words.iter().enumerate().take(if runs_others { MOST_STARTS } else { 1 }) {
            found.push(words[at..].join(" "));
            let name = program_at(word, at);
            let others = ["pip", "pip3", "python", "python3"].into_iter().filter(|other| same_program(other, name));
            found.extend(others.chain([name]).map(|name| [&[name], &words[at + 1..]].concat().join(" ")));
            if at > 0 && nesting > 0 && word.contains(' ') {
                found.extend(command::parse(word).iter().flat_map(|script| runs(script, nesting - 1)));
            }
        }
    }
    found
}

/// Whether the line runs a command with these words, in this order but with others between. None if it may.
pub fn may_run(line: Option<&Line>, words: &[String], nesting: u32) -> Option<bool> {
    let Some((name, arguments)) = words.split_first() else { return Some(true) };
    let mut answer = Some(false);
    for simple in &line?.commands {
        let first = simple.first().and_then(Option::as_deref).map(program);
        let runs_others = first.is_some_and(runs_others);
        for (at, word) in simple.iter().enumerate().take(if runs_others { usize::MAX } else { 1 }) {
            let found = match word.as_deref() {
                None if awaits_program(&simple[..at]) => None,
                None => Some(false),
                Some(word) if same_program(program(name), program_at(word, at)) => {
                    let mut rest = simple[at + 1..].iter().flatten();
                    let found = arguments.iter().all(|wanted| rest.any(|word| word == wanted));
                    (found || !simple[at + 1..].contains(&None)).then_some(found)
                }
                Some(script) if at > 0 && script.contains([' ', '\n', ';']) && script.len() > 1 => {
                    nesting.checked_sub(1).and_then(|nesting| may_run(command::parse(script).as_ref(), words, nesting))
                }
                Some(_) => Some(false),
            };
            match found {
                Some(true) => return found,
                None => answer = None,
                Some(false) => {}
            }
        }
    }
    answer
}

/// The program that a command's word may name. Python takes `-mpip` for `-m pip`.
fn program_at(word: &str, at: usize) -> &str {
    word.strip_prefix("-m").filter(|_| at > 0).unwrap_or_else(|| program(word))
}

/// Whether the word after these may name a program: since the last runner there were only options and their values.
fn awaits_program(words: &[Option<String>]) -> bool {
    let mut awaits = true;
    let mut after_option = false;
    for word in words.iter().flatten() {
        let is_runner = RUNNERS.contains(&program(word)) && program(word) != "find";
        let is_setting = word.starts_with(|c: char| c == '-' || c.is_ascii_digit()) || word.contains('=');
        awaits = is_runner || word.starts_with("-exec") || awaits && (is_setting || after_option);
        after_option = word.starts_with('-') && !word.starts_with("-exec");
    }
    awaits
}
