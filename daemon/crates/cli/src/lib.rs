//! The command line. Apart from `serve`, it is a client like any other, and reaches the daemon through `agent-sdk`.

#[macro_use]
mod output;

mod acp;
mod approve;
mod auth;
mod catalog;
mod cloud;
mod control;
mod cost;
mod doctor;
mod egress;
mod folders;
mod follow;
mod jobs;
mod mcp;
mod models;
mod permissions;
mod plugins;
mod progress;
mod restore;
mod run;
mod sessions;
mod settings;
mod telemetry;
mod usage;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use agent_sdk::{Client, Launcher};
use clap::{CommandFactory, Parser, Subcommand};

pub use self::control::ServeOptions;
use self::output::{Error, Exit};
pub use system::signals::Interrupts;

type Result<T = ()> = std::result::Result<T, Error>;

/// A coding agent that lives on your computer.
#[derive(Parser)]
#[command(name = "horon-agent", version, after_help = "Start with: horon-agent run \"explain this project\"")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print JSON
    #[arg(long, global = true, display_order = 900)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Run one turn and print the answer. Piped input is appended to the prompt
    Run(run::Run),
    /// Create a session and print its id
    Spawn(follow::Spawn),
    /// Send a message to a session without waiting for the answer
    Send(follow::Send),
    /// Follow a session, and at a terminal answer its questions
    Observe(follow::Observe),
    /// Stop a session's running turn
    Cancel { session: String },
    /// List, show, search, export, fork, rename, archive or delete sessions
    #[command(subcommand)]
    Sessions(sessions::Command),
    /// List, read or stop a session's background commands, or open one of their ports
    #[command(subcommand)]
    Jobs(jobs::Command),
    /// Take back a session's latest change, by a file tool or a command
    Undo(restore::UndoArgs),
    /// Make the latest undone change again
    Redo(restore::UndoArgs),
    /// List a session's restore points, or go back to one
    Restore(restore::RestoreArgs),
    /// Show tokens and their cost, by day, model and project
    Usage(usage::Usage),
    /// Show what was sent from this computer
    #[command(subcommand)]
    Egress(egress::Command),
    /// Keep providers' keys in the system's keychain
    #[command(subcommand)]
    Auth(auth::Command),
    /// List a provider's models, or set one up on this computer
    Models(models::Models),
    /// Add, list or remove MCP servers
    #[command(subcommand)]
    Mcp(mcp::Command),
    /// List, enable or disable native plugins
    #[command(subcommand)]
    Plugins(plugins::Command),
    /// List the skills that a session here would have
    Skills(catalog::Listing),
    /// List the agent types for --agent and for workers
    Agents(catalog::Listing),
    /// Show or change a project's allow and deny rules
    Rules(permissions::Rules),
    /// Look at a project's own .horon/ and .mcp.json, and trust them
    Trust(permissions::Trust),
    /// Show or switch the sending of usage counts
    #[command(subcommand)]
    Telemetry(telemetry::Command),
    /// Copy sessions to a bucket or a folder
    #[command(subcommand)]
    Cloud(cloud::Command),
    /// Speak the Agent Client Protocol on standard input and output, for an editor
    Acp(folders::AddedFolders),
    /// Check the config, the keys, the sandbox and the daemon
    Doctor(doctor::Doctor),
    /// Run the daemon in the foreground. Other commands start it by themselves
    Serve(ServeOptions),
    /// Show whether the daemon is running
    Status,
    /// Stop the daemon and all its work
    Stop,
    /// Hand the daemon's work to this binary, without losing a turn
    Reload,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

/// `serve` runs the daemon, which this crate cannot see.
pub fn main(serve: fn(ServeOptions) -> ExitCode) -> ExitCode {
    let Arguments { command, json } = Arguments::parse();
    if let Command::Serve(options) = command {
        return serve(options);
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let done = runtime.map_err(Error::from).and_then(|runtime| {
        let done = runtime.block_on(perform(command, json));
        // A thread may still be waiting for the terminal.
        runtime.shutdown_background();
        done
    });
    let Err(Error { exit, message }) = done else { return ExitCode::SUCCESS };
    if !message.is_empty() {
        note!("horon-agent: {message}");
    }
    ExitCode::from(exit as u8)
}

async fn perform(command: Command, json: bool) -> Result {
    match command {
        Command::Run(run) => run.perform(json).await,
        Command::Spawn(spawn) => spawn.perform(json).await,
        Command::Send(send) => send.perform(json).await,
        Command::Observe(observe) => observe.perform(json).await,
        Command::Cancel { session } => follow::cancel(session).await,
        Command::Sessions(command) => command.perform(json).await,
        Command::Jobs(command) => command.perform(json).await,
        Command::Undo(args) => args.undo(json).await,
        Command::Redo(args) => args.redo(json).await,
        Command::Restore(restore) => restore.perform(json).await,
        Command::Usage(usage) => usage.perform(json).await,
        Command::Egress(command) => command.perform(json).await,
        Command::Auth(command) => command.perform(json).await,
        Command::Models(models) => models.perform(json).await,
        Command::Mcp(command) => command.perform(json).await,
        Command::Plugins(command) => command.perform(json).await,
        Command::Skills(listing) => listing.skills(json).await,
        Command::Agents(listing) => listing.agents(json).await,
        Command::Rules(rules) => rules.perform(json).await,
        Command::Trust(trust) => trust.perform(json).await,
        Command::Telemetry(command) => command.perform(json).await,
        Command::Cloud(command) => command.perform(json).await,
        Command::Acp(added) => {
            acp::serve(launcher()?, added.folders).await.map_err(|error| Error::failed(error.message))
        }
        Command::Doctor(doctor) => doctor.perform(json).await,
        Command::Status => control::status(json).await,
        Command::Stop => control::stop().await,
        Command::Reload => control::reload().await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), own_name(), &mut script);
            output::raw(&script)
        }
        Command::Serve(_) => Err(Error::new(Exit::Usage, "serve has a runtime of its own.")),
    }
}

/// `horon-agent`, or the alias that it was called by.
fn own_name() -> String {
    let called = std::env::args_os().next().map(PathBuf::from);
    called.as_deref().and_then(|path| path.file_stem()?.to_str()).unwrap_or("horon-agent").to_owned()
}

fn launcher() -> Result<Launcher> {
    Ok(Launcher::from_env()?.binary(std::env::current_exe()?).client_name(concat!("cli ", env!("CARGO_PKG_VERSION"))))
}

async fn connect() -> Result<Client> {
    Ok(launcher()?.connect().await?)
}

/// A folder as the daemon wants it named. Left out, the current one.
fn folder(named: Option<&Path>) -> Result<String> {
    let path = std::path::absolute(named.unwrap_or(Path::new(".")));
    let path = path.map_err(|error| Error::failed(format!("Cannot tell which folder is meant: {error}.")))?;
    path.into_os_string()
        .into_string()
        .map_err(|name| Error::failed(format!("The name {name:?} is not valid Unicode.")))
}
