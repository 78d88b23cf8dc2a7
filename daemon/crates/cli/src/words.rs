//! Reads the words of the command line. Words that are no command are a prompt, so this keeps a slip of the finger, and
//! a script, from sending one.

use std::ffi::OsString;

use agent_sdk::Host;
use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::parser::ValueSource;
use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser};

use super::output::{self, Exit};
use super::{Arguments, Command, ServeOptions, keyboard, run, screen};

/// A command with the flags that all commands have.
pub(crate) struct Invocation {
    pub(super) command: Command,
    pub json: bool,
    pub host: Option<Host>,
}

/// The commands that a script waits for at each prompt. Building the syntax of all the others would slow their start.
#[derive(Parser)]
#[command(defer = true)]
enum Frequent {
    Run(Box<run::Run>),
    Serve(ServeOptions),
}

/// None unless the words are plainly one of those commands, without a global flag.
fn parse_frequent(words: &[OsString]) -> Option<Command> {
    if words.iter().any(|word| word.to_str().is_some_and(is_prose)) {
        return None;
    }
    Some(match Frequent::try_parse_from(words).ok()? {
        Frequent::Run(run) => Command::Run(*run),
        Frequent::Serve(options) => Command::Serve(options),
    })
}

/// Ends the process at wrong usage.
pub fn parse(words: Vec<OsString>) -> Invocation {
    if let Some(command) = parse_frequent(&words) {
        return Invocation { command, json: false, host: None };
    }
    let mut syntax = Arguments::command();
    let is_literal = words.iter().any(|word| word == "--");
    let words = protect_prose(&syntax, words);
    let matches = syntax.try_get_matches_from_mut(&words).unwrap_or_else(|error| with_advice(error, &words).exit());
    let arguments = Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let is_bare = arguments.command.is_none() && arguments.open.prompt.is_empty();
    let is_conversation = matches!(arguments.command, None | Some(Command::Resume(_)));
    let slip = || mistyped(&syntax, &arguments.open.prompt).filter(|_| !is_literal);
    let complaint = match misplaced(&syntax, &matches).or_else(slip) {
        Some(complaint) => complaint,
        None if !is_conversation || !arguments.json && screen::can_draw() && keyboard::can_be_read(false) => {
            let Arguments { command, json, host, open } = arguments;
            return Invocation { command: command.unwrap_or(Command::Open(open)), json, host };
        }
        None if is_bare => {
            output::to_stderr(&syntax.render_help().to_string(), false);
            std::process::exit(Exit::Usage as i32);
        }
        None if arguments.json => "a conversation prints no JSON. For one turn, use: horon-agent run --json".into(),
        None if let [word] = &arguments.open.prompt[..]
            && !word.contains(char::is_whitespace) =>
        {
            format!("unrecognized subcommand '{word}'")
        }
        None => "a conversation needs a terminal. For one turn without one, use: horon-agent run".into(),
    };
    syntax.error(ErrorKind::InvalidSubcommand, base::terminal::inert(&complaint)).exit()
}

/// The syntax without the prompt, as zsh would take a command for it and complete nothing further.
pub fn for_completions() -> clap::Command {
    let syntax = Arguments::command();
    let flags = syntax.get_arguments().filter(|argument| !argument.is_positional());
    clap::Command::new("horon-agent")
        .version(env!("CARGO_PKG_VERSION"))
        .args(flags)
        .subcommands(syntax.get_subcommands())
}

/// A sentence may begin with a command's name, as `help me fix this` does.
fn with_advice(mut error: clap::Error, words: &[OsString]) -> clap::Error {
    let is_word = |word: &OsString| word.to_str().is_some_and(|word| !word.starts_with('-'));
    let is_surplus = matches!(error.kind(), ErrorKind::UnknownArgument | ErrorKind::InvalidSubcommand);
    if is_surplus && words.len() > 3 && words[1..].iter().all(is_word) && error.get(ContextKind::Suggested).is_none() {
        let advice = "to begin a conversation with these words, put them in quotes";
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![advice.into()]));
    }
    error
}

/// A prompt may begin with a dash, as a list or a header does. No flag has a space in its name, so such a word is given a
/// leading space, which hides it from the parser and is trimmed later.
fn protect_prose(syntax: &clap::Command, mut words: Vec<OsString>) -> Vec<OsString> {
    let is_command = |word: &str| syntax.find_subcommand(word).is_some();
    let mut given = words.iter().skip(1).filter_map(|word| word.to_str());
    let has_prompt_first = given.find(|word| is_prose(word) || is_command(word)).is_some_and(is_prose);
    let from_command = words.iter_mut().skip_while(|word| !has_prompt_first && *word != "run" && *word != "send");
    for word in from_command.take_while(|word| *word != "--").filter(|word| word.to_str().is_some_and(is_prose)) {
        *word = format!(" {}", word.display()).into();
    }
    words
}

fn is_prose(word: &str) -> bool {
    word.starts_with('-') && word.split('=').next().is_some_and(|name| name.contains(char::is_whitespace))
}

/// A conversation's flag before a command, where it would count for nothing.
fn misplaced(syntax: &clap::Command, matches: &ArgMatches) -> Option<String> {
    let command = matches.subcommand_name()?;
    let used = syntax.find_subcommand(command)?;
    let mut own = syntax.get_arguments().filter(|argument| !is_shared(used, argument.get_id()));
    let given = own.find(|argument| {
        let id = argument.get_id().as_str();
        matches.try_contains_id(id).is_ok() && matches.value_source(id) == Some(ValueSource::CommandLine)
    })?;
    Some(match given.get_long() {
        Some(flag) => format!("--{flag} must come after the command {command}"),
        None => format!("{command} is a command. Put a prompt that has this word in quotes"),
    })
}

/// The parser gives a global flag to the commands above its own too, wherever it stands.
fn is_shared(command: &clap::Command, id: &clap::Id) -> bool {
    command.get_arguments().any(|argument| argument.is_global_set() && argument.get_id() == id)
        || command.get_subcommands().any(|below| is_shared(below, id))
}

/// One or two bare words, of which the first is nearly a command.
fn mistyped(syntax: &clap::Command, prompt: &[String]) -> Option<String> {
    let ([first] | [first, _]) = prompt else { return None };
    let is_near = |name: &&str| strsim::osa_distance(name, first) <= 1 + name.len() / 8;
    let command = syntax.get_subcommands().map(clap::Command::get_name).find(is_near)?;
    Some(format!("there is no command {first}. Did you mean {command}? To send this as a message, put -- before it"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn protected(words: &[&str]) -> Vec<OsString> {
        protect_prose(&Arguments::command(), words.iter().map(OsString::from).collect())
    }

    #[test]
    fn only_a_flag_before_its_command_is_misplaced() {
        let complaint = |line: &str| {
            let mut syntax = Arguments::command();
            let matches = syntax.try_get_matches_from_mut(line.split(' ')).unwrap();
            misplaced(&syntax, &matches)
        };
        for line in ["horon rules --cwd a deny read(b)", "horon --json --host a status", "horon run --cwd a -m b go"] {
            assert_eq!(complaint(line), None, "{line}");
        }
        assert_eq!(complaint("horon --cwd a run go").unwrap(), "--cwd must come after the command run");
    }

    #[test]
    fn all_but_a_plain_run_or_serve_is_left_to_the_whole_syntax() {
        let is_frequent =
            |words: &[&str]| parse_frequent(&words.iter().map(OsString::from).collect::<Vec<_>>()).is_some();
        assert!(is_frequent(&["horon", "run", "--mode", "full", "go"]) && is_frequent(&["horon", "serve"]));
        for rest in [&["run", "--json", "go"][..], &["run", "-m is wrong"], &["run", "--help"], &["status"], &[]] {
            assert!(!is_frequent(&[&["horon"], rest].concat()), "{rest:?}");
        }
    }

    #[test]
    fn a_prompt_may_begin_with_a_dash_also_after_a_flag() {
        assert_eq!(protected(&["horon", "-c", "- a list"])[2], " - a list");
        assert_eq!(protected(&["horon", "run", "- a list"])[2], " - a list");
        assert_eq!(protected(&["horon", "mcp", "add", "x", "-a b"])[4], "-a b");
    }

    #[test]
    fn zsh_takes_the_first_word_for_the_command() {
        let mut script = Vec::new();
        clap_complete::generate(clap_complete::Shell::Zsh, &mut for_completions(), "horon", &mut script);
        let script = String::from_utf8(script).unwrap();
        let (top, _) = script.split_once("(resume)").unwrap();
        assert!(top.contains("case $line[1] in") && top.contains("--continue"), "{top}");
    }
}
