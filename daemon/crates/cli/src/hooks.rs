//! `hooks`: the person's own commands that a session in a folder would run.

use std::path::PathBuf;

use clap::Args;
use harness_api::{Hook, ListHooks};

use super::{Result, connect, folder, output};

#[derive(Args)]
pub struct Hooks {
    /// The folder that a session would have [default: the current one]
    #[arg(long, value_name = "FOLDER")]
    cwd: Option<PathBuf>,
}

impl Hooks {
    pub async fn perform(self, json: bool) -> Result {
        let found = connect().await?.call(ListHooks { cwd: Some(folder(self.cwd.as_deref())?) }).await?;
        if json {
            return output::json(&found);
        }
        if !found.hooks.is_empty() {
            output::table(["event", "matcher", "from", "runs", "command"], found.hooks.iter().map(row))?;
        } else if found.left_out.is_empty() {
            say!("There are no hooks. They go in hooks.json, in Horon's home or in the project's .horon/.")?;
        }
        if found.hooks.iter().any(|hook| hook.untrusted) {
            note!("The project's hooks wait for `horon-agent trust`.");
        }
        found.left_out.iter().for_each(|it| note!("{}: {}", it.path, it.reason));
        Ok(())
    }
}

fn row(hook: &Hook) -> [String; 5] {
    let runs = match (hook.untrusted, hook.sandboxed) {
        (true, _) => "not yet",
        (_, true) => "in the sandbox",
        _ => "with your rights",
    };
    let from = if hook.of_project { "project" } else { "home" };
    let matcher = hook.matcher.as_deref().unwrap_or("*");
    [&*hook.event, matcher, from, runs, &hook.command].map(String::from)
}
