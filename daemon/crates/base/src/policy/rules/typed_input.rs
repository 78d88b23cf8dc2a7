//! What the rules say of text that is typed into a running program, which may be a shell, or may read any other language.

use super::{Rules, Ruling, Site};
use crate::policy::command::program;
use crate::policy::{Access, Rule, is_name_character};

/// Past this, lines are not looked at one by one. The words of a deny rule are still found in them.
const MOST_LINES: usize = 200;

/// What is known of the reader, and of the keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reader {
    Other,
    Shell,
    /// With keys that complete, recall or rearrange a line, so that the text does not show what will run.
    EditingShell,
}

impl Rules {
    /// Only a rule for all commands allows it: the words of one say nothing of what they mean to another program.
    pub fn input(&self, text: &str, reader: Reader, access: Access, site: &Site<'_>) -> Ruling {
        // The proxy knows only the job's own command, so the rules against another's connections count here.
        let reach = access.max(Access::Network);
        let applies = |rule: &&Rule| match rule {
            Rule::Command(least, _) => reach >= *least,
            other => matches!(other, Rule::Wildcard(_)),
        };
        let denying = Self { allow: Vec::new(), deny: self.deny.iter().filter(applies).cloned().collect() };
        if !denying.deny.is_empty() {
            let whole = denying.command(text, reach, site);
            let lines = text.lines().take(MOST_LINES).map(|line| denying.command(line, reach, site));
            if let Some(denial) = lines.chain([whole.clone()]).find(|ruling| matches!(ruling, Ruling::Denied(_))) {
                return denial;
            }
            // What is no valid shell is everyday text to another program.
            let is_unclear = match reader {
                Reader::Other => whole == Ruling::Unclear && text.lines().any(|line| line.starts_with(['$', '`'])),
                Reader::Shell => whole == Ruling::Unclear,
                Reader::EditingShell => true,
            };
            if is_unclear || denying.deny.iter().any(|rule| mentions(text, rule)) {
                return Ruling::Unclear;
            }
        }
        let covers_all =
            |rule: &Rule| matches!(rule, Rule::Command(most, words) if access <= *most && words.is_empty());
        if self.allow.iter().any(covers_all) { Ruling::Allowed } else { Ruling::Open(Vec::new()) }
    }
}

/// Whether the text has a rule's words in their order, as `os.system("git push")` has those of `git push`.
fn mentions(text: &str, rule: &Rule) -> bool {
    let ruled = match rule {
        Rule::Command(_, words) => words.join(" "),
        Rule::Wildcard(pattern) => pattern.clone(),
        _ => return false,
    };
    let (first, rest) = ruled.split_once(' ').unwrap_or((&ruled, ""));
    let is_between_words = |c: char| !is_name_character(c);
    let mut wanted = [program(first), rest].into_iter().flat_map(|part| part.split(is_between_words));
    let mut words = text.split(is_between_words);
    wanted.all(|wanted| wanted.is_empty() || words.any(|word| word == wanted))
}
