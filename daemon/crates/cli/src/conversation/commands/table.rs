//! The table of commands, from which the menu, `/help` and the reading of a message all come.

use futures_util::TryFutureExt;
use futures_util::future::LocalBoxFuture;

use super::{Context, diff, help, jobs, model, restore, sent, sessions, settings, trust};
use crate::Result;
use crate::input::Builtin;

type Run = for<'a> fn(&'a mut Context, &'a str) -> LocalBoxFuture<'a, Result>;

pub struct Command {
    pub name: &'static str,
    /// Empty if it takes none.
    pub arguments: &'static str,
    pub about: &'static str,
    pub run: Run,
}

const fn command(name: &'static str, arguments: &'static str, about: &'static str, run: Run) -> Command {
    Command { name, arguments, about, run }
}

#[rustfmt::skip]
pub static LISTED: [Command; 17] = [
    command("help", "", "List the commands and keys", |context, _| Box::pin(help::show(context))),
    command("model", "[NAME]", "Choose the model", |context, name| Box::pin(model::choose(context, name))),
    command("effort", "[LEVEL]", "Choose how hard the model reasons", |context, level| Box::pin(settings::effort(context, level))),
    command("mode", "[MODE]", "Choose what the agent may do without asking", |context, name| Box::pin(settings::mode(context, name))),
    command("diff", "[--all] [PATH]", "Show what this session changed, or all that is uncommitted", |context, words| Box::pin(diff::show(context, words))),
    command("undo", "", "Take back the latest change to the files", |context, _| Box::pin(restore::undo(context))),
    command("redo", "", "Make the change that was taken back again", |context, _| Box::pin(restore::redo(context))),
    command("restore", "[POINT]", "Take the files back to an earlier point", |context, point| Box::pin(restore::go_back(context, point))),
    command("sent", "[ID]", "Show what this session has sent, and where", |context, id| Box::pin(sent::show(context, id))),
    command("jobs", "", "Read or stop a background command, or open its port", |context, _| Box::pin(jobs::manage(context))),
    command("trust", "", "Look at the project's .horon/ and .mcp.json, and trust them", |context, _| Box::pin(trust::review(context))),
    command("compact", "", "Shorten the context", |context, _| Box::pin(sessions::compact(context))),
    command("continue", "", "Go on after a stop or a failure, or send the queue", |context, _| Box::pin(sessions::carry_on(context))),
    command("new", "", "Begin a new session", |context, _| Box::pin(sessions::begin(context))),
    command("resume", "[WORDS]", "Go on in another session", |context, words| Box::pin(sessions::resume(context, words).map_ok(drop))),
    command("rename", "[TITLE]", "Give this session a title", |context, title| Box::pin(sessions::rename(context, title))),
    command("quit", "", "Leave", |context, _| Box::pin(context.leave())),
];

/// Other agents' and the window's names. The menu has them too, so that Enter takes no other command for one.
#[rustfmt::skip]
static ALIASES: [Command; 9] = [
    command("clear", "", "Same as /new", |context, _| Box::pin(sessions::begin(context))),
    command("exit", "", "Same as /quit", |context, _| Box::pin(context.leave())),
    command("changes", "", "Same as /diff", |context, _| Box::pin(diff::show(context, ""))),
    command("search", "[WORDS]", "Same as /resume", |context, words| Box::pin(sessions::resume(context, words).map_ok(drop))),
    command("read-only", "", "Same as /mode read-only", |context, _| Box::pin(settings::mode(context, "read-only"))),
    command("plan", "", "Same as /mode plan", |context, _| Box::pin(settings::mode(context, "plan"))),
    command("ask", "", "Same as /mode ask", |context, _| Box::pin(settings::mode(context, "ask"))),
    command("workspace", "", "Same as /mode workspace", |context, _| Box::pin(settings::mode(context, "workspace"))),
    command("full", "", "Same as /mode full", |context, _| Box::pin(settings::mode(context, "full"))),
];

/// The window's other commands. It never sends one of them to the model, and neither does the terminal.
#[rustfmt::skip]
pub const WINDOW_ONLY: [&str; 21] = [
    "worktree", "folder", "find", "settings", "usage", "image", "add-dir", "stop", "edit", "btw", "fork", "copy", "archive",
    "files", "terminal", "commit", "push", "pr", "worktrees", "attempts", "compare",
];

/// The menu runs a command from the start of its name. Giving up the sandbox takes the whole word.
pub fn builtins() -> Vec<Builtin> {
    let offered = all().filter(|command| command.name != "full");
    offered.map(|&Command { name, arguments, about, .. }| Builtin { name, arguments, about }).collect()
}

pub fn named(name: &str) -> Option<&'static Command> {
    all().find(|command| command.name == name)
}

pub fn all() -> impl Iterator<Item = &'static Command> {
    LISTED.iter().chain(&ALIASES)
}
