//! `/help`: the commands and the keys.

use super::{Context, table, text};
use crate::Result;
use crate::draw::{Line, style};

const KEYS: [(&str, &str); 15] = [
    ("Enter", "Send the message, or queue it during a turn"),
    ("Ctrl-S", "Steer the running turn with the message"),
    ("Ctrl-J", "New line. Also Shift-Enter and Alt-Enter"),
    ("↑", "Earlier messages, or take back the last queued one"),
    ("Ctrl-R", "Search earlier messages"),
    ("Tab", "Complete a /command or an @file"),
    ("Ctrl-G", "Write the message in $EDITOR"),
    ("Esc", "Stop the turn"),
    ("Ctrl-O", "Unfold what was folded"),
    ("Shift-Tab", "Next mode"),
    ("Ctrl-C", "Clear the message, stop the turn, or (twice) leave"),
    ("Ctrl-D", "Leave"),
    ("Ctrl-L", "Clear the screen"),
    ("Ctrl-Z", "Suspend"),
    ("Space /", "Send a message that begins with a command's name"),
];

pub async fn show(context: &Context) -> Result {
    let width = context.ui.width();
    let usage = |command: &table::Command| format!("/{} {}", command.name, command.arguments).trim_end().to_owned();
    let commands: Vec<_> = table::LISTED.iter().map(|command| (usage(command), command.about)).collect();
    let mut lines = vec![Line::new("Commands", style::STRONG)];
    lines.extend(text::terms(&commands, width));
    lines.extend(text::aside("Typing / also lists your own commands and skills.", width));
    lines.extend([Line::default(), Line::new("Keys", style::STRONG)]);
    lines.extend(text::terms(&KEYS.map(|(key, meaning)| (key.into(), meaning)), width));
    context.ui.print(lines);
    Ok(())
}
