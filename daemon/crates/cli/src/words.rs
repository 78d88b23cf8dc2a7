//! Reads the words of the command line. Words that are no command are a prompt, so this keeps a slip of the finger, and
//! a script, from sending one.

use std::ffi::OsString;

use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{ArgMatches, CommandFactory, FromArgMatches};

use super::output::{self, Exit};
use super::{Arguments, Command, conversation};

/// Ends the process at wrong usage.
pub fn parse(words: Vec<OsString>) -> Arguments {
    let mut syntax = Arguments::command();
    let matches = syntax.try_get_matches_from_mut(protect_prose(words)).unwrap_or_else(|error| error.exit());
    let arguments = Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let is_bare = arguments.command.is_none() && arguments.open.prompt.is_empty();
    let is_conversation = matches!(arguments.command, None | Some(Command::Resume(_)));
    let complaint =
        if let Some(complaint) = misplaced(&syntax, &matches).or_else(|| mistyped(&syntax, &arguments.open.prompt)) {
            complaint
        } else if !is_conversation || !arguments.json && conversation::is_possible() {
            return arguments;
        } else if is_bare {
            output::to_stderr(&syntax.render_help().to_string(), false);
            std::process::exit(Exit::Usage as i32);
        } else {
            "a conversation needs a terminal, and prints no JSON. For one turn without one, use: horon-agent run".into()
        };
    syntax.error(ErrorKind::InvalidSubcommand, base::terminal::inert(&complaint)).exit()
}

/// A prompt may begin with a dash, as a list or a header does. No flag has a space in its name, so such a word is given a
/// leading space, which hides it from the parser and is trimmed later.
fn protect_prose(mut words: Vec<OsString>) -> Vec<OsString> {
    let is_prose = |word: &str| {
        word.starts_with('-') && word.split('=').next().is_some_and(|name| name.contains(char::is_whitespace))
    };
    let has_prompt_first = words.get(1).and_then(|word| word.to_str()).is_some_and(is_prose);
    let from_command = words.iter_mut().skip_while(|word| !has_prompt_first && *word != "run" && *word != "send");
    for word in from_command.take_while(|word| *word != "--").filter(|word| word.to_str().is_some_and(is_prose)) {
        *word = format!(" {}", word.display()).into();
    }
    words
}

/// A conversation's flag before a command, where it would count for nothing.
fn misplaced(syntax: &clap::Command, matches: &ArgMatches) -> Option<String> {
    let command = matches.subcommand_name()?;
    let mut own = syntax.get_arguments().filter(|argument| !argument.is_global_set());
    let given = own.find(|argument| {
        let id = argument.get_id().as_str();
        matches.try_contains_id(id).is_ok() && matches.value_source(id) == Some(ValueSource::CommandLine)
    })?;
    Some(match given.get_long() {
        Some(flag) => format!("--{flag} must come after the command {command}"),
        None => format!("{command} is a command. Put a prompt that has this word in quotes"),
    })
}

/// One or two bare words, of which the first is nearly a command.
fn mistyped(syntax: &clap::Command, prompt: &[String]) -> Option<String> {
    let ([first] | [first, _]) = prompt else { return None };
    let is_near = |name: &&str| strsim::osa_distance(name, first) <= 1 + name.len() / 8;
    let command = syntax.get_subcommands().map(clap::Command::get_name).find(is_near)?;
    Some(format!(
        "there is no command {first}. Did you mean {command}? To send these words, type them in the conversation"
    ))
}
