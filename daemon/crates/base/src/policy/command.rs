//! Takes a command line apart into its simple commands, wherever in it they stand.

use tree_sitter::{Node, Parser, Tree};

/// Past this a line counts as one that cannot be parsed.
const LONGEST: usize = 256 << 10;
/// How deep `sh -c` inside `sh -c` is followed.
pub const NESTING: u32 = 4;

#[derive(Debug, Default)]
pub struct Line {
    pub commands: Vec<Simple>,
    /// Whether the commands' words and `variables` are all there is to it: no substitution, loop, or redirect to a file.
    pub plain: bool,
    /// The names and values that it sets before a command or exports.
    pub variables: Vec<(String, String)>,
    /// The places in `commands` of those that all the rest waits for with `&&`, in the same shell.
    pub awaited: Vec<usize>,
    /// The files that it redirects to or from.
    pub targets: Vec<String>,
}

/// A program and its arguments. None stands for a word that is known only when the line runs.
pub type Simple = Vec<Option<String>>;

/// None if the line is not valid shell.
pub fn syntax(text: &str) -> Option<Tree> {
    // The grammar takes these for space, and the shell does not.
    if text.len() > LONGEST || text.chars().any(|c| c.is_control() && !matches!(c, '\n' | '\t')) {
        return None;
    }
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    parser.parse(text, None).filter(|tree| !tree.root_node().has_error())
}

pub fn parse(text: &str) -> Option<Line> {
    let tree = syntax(text)?;
    // A line continuation in the middle of a word joins it.
    let joined = text.match_indices("\\\n").any(|(at, _)| !text[..at].ends_with([' ', '\t']));
    let mut line = Line { plain: !cfg!(windows) || reads_alike_in_powershell(text), ..Line::default() };
    let chain = chain_start(text);
    // The place of the command that reaches furthest so far, and where it ends.
    let mut latest = 0;
    let mut latest_end = 0;
    // Each node comes with the kind of its parent.
    let mut open = vec![(tree.root_node(), "")];
    while let Some((node, parent)) = open.pop() {
        let written = &text[node.byte_range()];
        match node.kind() {
            "command" => {
                if node.start_byte() >= chain && stands_between_ands(node, text) {
                    line.awaited.push(line.commands.len());
                }
                if node.end_byte() >= latest_end {
                    latest = line.commands.len();
                    latest_end = node.end_byte();
                }
                line.commands.push(simple(node, text));
            }
            "file_redirect" => {
                line.plain &= is_harmless_redirect(written);
                let mut cursor = node.walk();
                let mut words = node.children_by_field_name("destination", &mut cursor).map(|word| literal(word, text));
                line.targets.extend(words.next().flatten());
                // The grammar gives a redirect all the words after it, and the shell gives them to the command.
                if let Some(simple) = line.commands.get_mut(latest) {
                    simple.extend(words);
                }
            }
            "variable_assignment" if matches!(parent, "command" | "declaration_command") => {
                match variable(node, text) {
                    Some(variable) => line.variables.push(variable),
                    None => line.plain = false,
                }
            }
            "variable_name" if parent == "variable_assignment" => {}
            "declaration_command" if written.starts_with("export ") => {
                line.plain &= node.named_children(&mut node.walk()).all(|part| part.kind() == "variable_assignment");
            }
            "simple_expansion" if written == "$?" => continue,
            "program" | "list" | "pipeline" | "subshell" | "negated_command" | "redirected_statement" | "comment" => {}
            "command_name" | "word" | "number" | "string" | "string_content" | "raw_string" | "concatenation" => {}
            "file_descriptor" => {}
            _ => line.plain = false,
        }
        let children: Vec<Node<'_>> = node.named_children(&mut node.walk()).collect();
        open.extend(children.into_iter().rev().map(|child| (child, node.kind())));
    }
    (!joined).then_some(line)
}

fn simple(command: Node<'_>, text: &str) -> Simple {
    let words = words(command);
    let is_echo = words.first().is_some_and(|name| &text[name.byte_range()] == "echo");
    // Printing the last exit code tells nothing of files or variables.
    let with_exit_code = |word: &Node<'_>| {
        let written = &text[word.byte_range()];
        (is_echo && !written.replace("$?", "").contains(['*', '?', '[', '{', '$', '`'])).then(|| written.to_owned())
    };
    words.iter().map(|word| literal(*word, text).or_else(|| with_exit_code(word))).collect()
}

fn variable(assignment: Node<'_>, text: &str) -> Option<(String, String)> {
    let name = assignment.child_by_field_name("name").filter(|name| text[name.end_byte()..].starts_with('='))?;
    let value = assignment.child_by_field_name("value").map_or(Some(String::new()), |value| literal(value, text))?;
    Some((text[name.byte_range()].to_owned(), value))
}

/// From here on the line surely has no operator but `&&` and `|`.
fn chain_start(text: &str) -> usize {
    let masked = text.trim_end().replace("&&", "  ").replace(">&", "  ").replace("||", ";;");
    masked.rfind([';', '\n', '&', ')', '\\']).map_or(0, |at| at + 1)
}

fn stands_between_ands(command: Node<'_>, text: &str) -> bool {
    let before = text[..command.start_byte()].trim_end_matches(' ');
    (before.is_empty() || before.ends_with("&&")) && text[command.end_byte()..].trim_start().starts_with("&&")
}

/// The words of a line that is one simple command and nothing more, or is empty.
pub fn plain_words(text: &str) -> Option<Vec<String>> {
    let mut line = parse(text).filter(|line| line.plain && line.variables.is_empty() && line.commands.len() <= 1)?;
    line.commands.pop().unwrap_or_default().into_iter().collect()
}

/// The words that are known before a line runs: those of each command, and then the targets of its redirects.
pub fn named_words(text: &str) -> Vec<Vec<String>> {
    let Some(line) = parse(text) else { return Vec::new() };
    line.commands.into_iter().map(|simple| simple.into_iter().flatten().collect()).chain([line.targets]).collect()
}

/// Each command of a line, also those within others. None if the line is not valid shell.
pub fn commands(text: &str) -> Option<Vec<Simple>> {
    parse(text).map(|line| line.commands)
}

/// On Windows the line may go to PowerShell, where a backslash escapes nothing, typographic quotes are quotes, and `--%`
/// turns quotes off. A batch file, such as `npm`, then reads its arguments once more.
fn reads_alike_in_powershell(text: &str) -> bool {
    let mut quote = None;
    text.chars().all(|c| match (c, quote) {
        ('\\' | '`' | '%' | '\u{2018}'..='\u{201e}', _) | ('&' | '|' | '<' | '>', Some(_)) | ('#', None) => false,
        ('"' | '\'', _) if quote.is_none_or(|open| open == c) => {
            quote = quote.xor(Some(c));
            true
        }
        _ => true,
    })
}

fn is_harmless_redirect(written: &str) -> bool {
    let written = written.trim_start_matches(|c: char| c.is_ascii_digit());
    let (operator, target) = written.split_at(written.find(|c| !"<>&".contains(c)).unwrap_or_default());
    matches!((operator, target.trim()), (">&", "1" | "2") | (">" | ">>" | "&>" | "<", "/dev/null"))
}

/// Whether a word is one of those that a list has, with space between them.
pub fn is_listed(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

/// A command's name and its arguments.
pub fn words(command: Node<'_>) -> Vec<Node<'_>> {
    let name = command.child_by_field_name("name").and_then(|name| name.named_child(0));
    name.into_iter().chain(command.children_by_field_name("argument", &mut command.walk())).collect()
}

/// A program's name without its folder.
pub fn program(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or(word)
}

/// The word's value without its quotes.
pub fn literal(word: Node<'_>, text: &str) -> Option<String> {
    let written = &text[word.byte_range()];
    match word.kind() {
        "word" | "number" if written.contains(['*', '?', '[', '{', '$', '`']) => None,
        "word" | "number" => Some(unescaped(written, |_| true)),
        "raw_string" => Some(written.get(1..written.len() - 1)?.to_owned()),
        "string" if word.named_children(&mut word.walk()).all(|part| part.kind() == "string_content") => {
            Some(unescaped(written.get(1..written.len() - 1)?, |c| "\"\\$`".contains(c)))
        }
        "concatenation" => word.children(&mut word.walk()).map(|part| literal(part, text)).collect(),
        _ => None,
    }
}

fn unescaped(written: &str, can_be_escaped: impl Fn(char) -> bool) -> String {
    let mut characters = written.chars().peekable();
    std::iter::from_fn(|| match characters.next()? {
        '\\' => characters.next_if(|c| can_be_escaped(*c)).or(Some('\\')),
        other => Some(other),
    })
    .collect()
}

#[cfg(test)]
mod tests {
    use super::reads_alike_in_powershell;

    #[test]
    fn a_line_that_windows_would_split_elsewhere_is_told_apart() {
        for line in ["git status", "git commit -m \"it's #1\" && git log | more", "cargo test 2>&1"] {
            assert!(reads_alike_in_powershell(line), "{line}");
        }
        for line in [r"git log \; calc", "git log '\u{2019}; calc; \u{2018}'", "npm test 'a&calc'", "git --% 'a|calc'"]
        {
            assert!(!reads_alike_in_powershell(line), "{line}");
        }
    }
}
