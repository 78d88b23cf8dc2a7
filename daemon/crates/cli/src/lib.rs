//! The command line. Apart from `serve`, it is a client like any other, and reaches the daemon through `agent-sdk`.

#[macro_use]
mod output;

mod account;
mod acp;
mod auth;
mod catalog;
mod cloud;
mod computer;
mod config;
mod control;
mod conversation;
mod cost;
mod doctor;
mod draw;
mod egress;
mod external_editor;
mod folders;
mod follow;
mod hooks;
mod import;
mod input;
mod jobs;
mod keyboard;
mod latest;
mod mcp;
mod mentions;
mod models;
mod permissions;
mod piped;
mod plugins;
mod progress;
mod questions;
mod remote;
mod restore;
mod run;
mod screen;
mod sessions;
mod settings;
mod setup;
mod stdio;
mod telemetry;
mod trajectory;
mod transcript;
mod usage;
mod watch;
mod words;

use std::path::PathBuf;
use std::process::ExitCode;

use agent_sdk::Host;
use clap::{Parser, Subcommand};

use self::computer::{Audience, connect, folder, launcher};
pub use self::control::ServeOptions;
use self::output::{Error, Exit};
pub use system::signals::Interrupts;

type Result<T = ()> = std::result::Result<T, Error>;

const USAGE: &str = "horon-agent [OPTIONS] [PROMPT]...\n       horon-agent <COMMAND>";
const START: &str =
    "At a terminal, horon-agent alone opens a conversation. For one turn: horon-agent run \"explain this project\"";

/// A coding agent that lives on your computer.
#[derive(Parser)]
#[command(name = "horon-agent", version, override_usage = USAGE, after_help = START)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// Print JSON
    #[arg(long, global = true, display_order = 900)]
    json: bool,
    /// Act on another computer, through your ssh. Folders are then that computer's, and start at your home there
    #[arg(long, global = true, value_name = "NAME", value_parser = Host::new, display_order = 901)]
    host: Option<Host>,
    #[command(flatten)]
    open: conversation::Open,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    #[command(skip)]
    Open(conversation::Open),
    /// Pick a session from a list, and go on with it at the terminal
    Resume(conversation::Resume),
    /// Run one turn and print the answer. Piped input is appended to the prompt
    Run(run::Run),
    /// Create a session and print its id
    Spawn(follow::Spawn),
    /// Send a message to a session without waiting for the answer
    Send(follow::Send),
    /// Follow a session, and at a terminal answer its questions
    Observe(follow::Observe),
    /// Stop a session's running turn
    Cancel {
        #[arg(help = latest::HELP)]
        session: Option<String>,
    },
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
    /// Choose a provider, its key and a model
    Setup,
    /// Copy the set-up and recent sessions of Claude Code, Codex or opencode, after a preview
    Import(import::Import),
    /// Keep providers' keys in the system's keychain
    #[command(subcommand)]
    Auth(auth::Command),
    #[command(flatten)]
    Account(account::Command),
    /// Reach this computer from a phone or another computer
    #[command(subcommand)]
    Remote(remote::Command),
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
    /// List what a message here can begin with after /
    Commands(catalog::Listing),
    /// List the agent types for --agent and for workers
    Agents(catalog::Listing),
    /// List the hooks that a session here would run, and those that are left out
    Hooks(hooks::Hooks),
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
    Acp(acp::Acp),
    /// Speak Horon's API on standard input and output, as over SSH
    Stdio(stdio::Stdio),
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
    let words::Invocation { command, json, host } = words::parse(std::env::args_os().collect());
    if let (&Command::Serve(options), None) = (&command, &host) {
        return serve(options);
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let done = runtime.map_err(Error::from).and_then(|runtime| {
        let done = runtime.block_on(async {
            match host {
                Some(host) => perform_on(host, command, json).await,
                None => perform(command, json).await,
            }
        });
        // A thread may still be waiting for the terminal.
        runtime.shutdown_background();
        done
    });
    let Err(Error { exit, message }) = done else { return ExitCode::SUCCESS };
    if !message.is_empty() {
        note!("horon-agent: {}", computer::aimed(&message));
    }
    ExitCode::from(exit as u8)
}

async fn perform_on(host: Host, command: Command, json: bool) -> Result {
    let audience = match command {
        Command::Run(_) | Command::Open(_) | Command::Resume(_) => Audience::PersonInTurn,
        Command::Acp(acp::Acp { setup: false, .. }) | Command::Stdio(_) => Audience::Program,
        _ => Audience::Person,
    };
    computer::choose(host, audience);
    match command {
        Command::Doctor(doctor) => computer::run_there(doctor.words(), json).await,
        Command::Status => computer::run_there(&["status"], json).await,
        Command::Stop => computer::run_there(&["stop"], json).await,
        Command::Reload => computer::run_there(&["reload"], json).await,
        Command::Serve(_) => Err(Error::new(Exit::Usage, "serve runs on this computer. Leave out --host.")),
        Command::Run(_) | Command::Acp(_) | Command::Stdio(_) | Command::Completions { .. } => {
            perform(command, json).await
        }
        _ => {
            // The others may name a folder before they connect, and that needs the home there.
            connect().await?;
            perform(command, json).await
        }
    }
}

async fn perform(command: Command, json: bool) -> Result {
    match command {
        Command::Open(open) => open.perform().await,
        Command::Resume(resume) => resume.perform().await,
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
        Command::Setup => setup::perform().await,
        Command::Auth(command) => command.perform(json).await,
        Command::Account(command) => command.perform(json).await,
        Command::Remote(command) => command.perform(json).await,
        Command::Models(models) => models.perform(json).await,
        Command::Mcp(command) => command.perform(json).await,
        Command::Plugins(command) => command.perform(json).await,
        Command::Skills(listing) => listing.skills(json).await,
        Command::Commands(listing) => listing.commands(json).await,
        Command::Agents(listing) => listing.agents(json).await,
        Command::Hooks(hooks) => hooks.perform(json).await,
        Command::Rules(rules) => rules.perform(json).await,
        Command::Trust(trust) => trust.perform(json).await,
        Command::Import(import) => import.perform(json).await,
        Command::Telemetry(command) => command.perform(json).await,
        Command::Cloud(command) => command.perform(json).await,
        Command::Acp(acp) => acp.perform().await,
        Command::Stdio(stdio) => stdio.perform().await,
        Command::Doctor(doctor) => doctor.perform(json).await,
        Command::Status => control::status(json).await,
        Command::Stop => control::stop().await,
        Command::Reload => control::reload().await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut words::for_completions(), own_name(), &mut script);
            output::raw(&script)
        }
        Command::Serve(_) => Err(Error::new(Exit::Usage, "serve has a runtime of its own.")),
    }
}

/// A prompt that is sent again under its id counts once.
fn new_prompt_id() -> String {
    format!("{:032x}", fastrand::u128(..))
}

/// `horon-agent`, or the alias that it was called by.
fn own_name() -> String {
    let called = std::env::args_os().next().map(PathBuf::from);
    called.as_deref().and_then(|path| path.file_stem()?.to_str()).unwrap_or("horon-agent").to_owned()
}
