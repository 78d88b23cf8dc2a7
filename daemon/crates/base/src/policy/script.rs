//! Follows a command line as far as its text allows: with its patterns, and with the variables that it sets itself.

use std::collections::HashMap;

use tree_sitter::Node;

use super::command::{self, literal, syntax};

/// How many values one word is followed with.
const MOST_VALUES: usize = 64;

/// A word as far as it is known before the line runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word {
    pub text: String,
    /// Whether the shell expands it to the names of files.
    pub is_pattern: bool,
}

pub enum Part {
    /// A program and its arguments. None stands for a word that is known only when the line runs.
    Command(Vec<Option<Word>>),
    /// A redirect that overwrites a file.
    Overwrite(Vec<Word>),
    /// A subshell begins or ends.
    Enter,
    Leave,
}

/// The line's parts in their order. There are none if it is not valid shell.
pub fn parts(text: &str) -> Vec<Part> {
    let Some(tree) = syntax(text) else { return Vec::new() };
    let mut script = Script { text, variables: HashMap::new() };
    // None marks the end of a subshell.
    let mut parts = Vec::new();
    let mut open = vec![Some(tree.root_node())];
    while let Some(next) = open.pop() {
        let Some(node) = next else {
            parts.push(Part::Leave);
            continue;
        };
        match node.kind() {
            "command" => parts.push(Part::Command(script.command(node))),
            "file_redirect" if node.children(&mut node.walk()).any(|part| matches!(part.kind(), ">" | ">|" | "&>")) => {
                parts.extend(node.child_by_field_name("destination").map(|file| Part::Overwrite(script.values(file))));
            }
            "variable_assignment" => script.assign(node, "name"),
            "for_statement" => script.assign(node, "variable"),
            "subshell" | "command_substitution" => {
                parts.push(Part::Enter);
                open.push(None);
            }
            _ => {}
        }
        let children: Vec<Node<'_>> = node.named_children(&mut node.walk()).collect();
        open.extend(children.into_iter().rev().map(Some));
    }
    parts
}

struct Script<'a> {
    text: &'a str,
    variables: HashMap<&'a str, Vec<Word>>,
}

impl Script<'_> {
    fn command(&self, node: Node<'_>) -> Vec<Option<Word>> {
        let mut words = Vec::new();
        for word in command::words(node) {
            let values = self.values(word);
            if values.is_empty() {
                words.push(None);
            }
            words.extend(values.into_iter().map(Some));
        }
        words
    }

    fn assign(&mut self, node: Node<'_>, field: &str) {
        let Some(name) = node.child_by_field_name(field) else { return };
        let values = node.children_by_field_name("value", &mut node.walk()).flat_map(|it| self.values(it)).collect();
        self.variables.insert(&self.text[name.byte_range()], values);
    }

    /// All that the word may be, which is nothing if there is no telling.
    fn values(&self, word: Node<'_>) -> Vec<Word> {
        let one = |text: &str, is_pattern| vec![Word { text: text.into(), is_pattern }];
        let written = &self.text[word.byte_range()];
        match (word.kind(), written) {
            _ if let Some(text) = literal(word, self.text) => one(&text, false),
            ("word", _) if !written.contains(['$', '`']) => one(written, true),
            ("brace_expression", _) => one("*", true),
            ("string_content", _) => one(written, false),
            (_, "$PWD" | "${PWD}" | "$(pwd)" | "$(git rev-parse --show-toplevel)") => one(".", false),
            (_, "$HOME" | "${HOME}") => one("~", false),
            ("simple_expansion" | "expansion", _) => {
                self.variables.get(written.trim_matches(['$', '{', '}'])).cloned().unwrap_or_default()
            }
            ("concatenation" | "string", _) => word
                .named_children(&mut word.walk())
                .fold(one("", false), |starts, part| join(&starts, &self.values(part))),
            _ => Vec::new(),
        }
    }
}

fn join(starts: &[Word], ends: &[Word]) -> Vec<Word> {
    let pairs = starts.iter().flat_map(|start| ends.iter().map(move |end| (start, end)));
    let joined = |(start, end): (&Word, &Word)| Word {
        text: format!("{}{}", start.text, end.text),
        is_pattern: start.is_pattern || end.is_pattern,
    };
    pairs.take(MOST_VALUES).map(joined).collect()
}
