//! `horonrouter`: a local proxy that holds provider accounts and makes the upstream call itself.
//!
//! A request comes in through `server`, is read by `request`, and `forward` tries the `accounts` of its route on it.
//! `chat` translates between formats, and `records` keeps what was spent and what must be remembered.

/// A line on standard error, where nothing is left to do if it cannot be written.
macro_rules! note {
    ($($format:tt)*) => {{
        use std::io::Write;
        writeln!(std::io::stderr(), "{}", base::terminal::inert(&format!($($format)*))).ok();
    }};
}

mod accounts;
mod chat;
mod commands;
mod config;
mod digest;
mod failure;
mod forward;
mod records;
mod request;
mod server;
mod state;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    let arguments = commands::Arguments::parse();
    // The work is moving bytes, for which one thread is quicker than handing them between several.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let outcome = runtime.map_err(anyhow::Error::from).and_then(|runtime| {
        let outcome = runtime.block_on(arguments.perform());
        // Open requests are settled as they are dropped. A locked keychain must not keep the process.
        runtime.shutdown_background();
        outcome
    });
    outcome.unwrap_or_else(|error| {
        note!("horonrouter: {error:#}");
        ExitCode::FAILURE
    })
}
