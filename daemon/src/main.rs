//! `horon-agent`: the daemon, and the command line that is one of its clients.

mod acp;
mod bridge;
mod cli;
mod cloud;
mod config;
mod context;
mod credentials;
mod daemon;
mod egress;
mod environment;
mod failure;
mod files;
mod lifecycle;
mod local;
mod losses;
mod mcp;
mod memory;
mod permissions;
mod plugins;
mod process;
mod project;
mod provider;
mod restore;
mod sandbox;
mod secrets;
mod server;
mod session;
mod telemetry;
mod tools;
mod turn;
mod wire;

fn main() -> std::process::ExitCode {
    cli::main()
}
