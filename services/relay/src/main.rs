//! `horon-relay`: passes encrypted messages between the devices of an account.
//!
//! `server` accepts sockets, `routes` answers requests, and `connection` serves a device. All that they share is in the
//! `store`. The `hub` only tells a connection to look there again, so a signal that is repeated or late does no harm.

/// A line on standard error. It must hold no token, account, name or payload.
macro_rules! note {
    ($($format:tt)*) => {{
        use std::io::Write;
        writeln!(std::io::stderr(), "horon-relay: {}", format_args!($($format)*)).ok();
    }};
}

mod clock;
mod connection;
mod hub;
mod keys;
mod lobby;
mod metrics;
mod options;
mod protocol;
mod rate;
mod relay;
mod routes;
mod server;
mod store;
mod token;
mod upkeep;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    let options = options::Options::parse();
    let outcome = tokio::runtime::Runtime::new().map_err(anyhow::Error::from).and_then(|runtime| {
        let outcome = runtime.block_on(server::serve(options));
        // A look-up of the issuer's name that hangs must not keep the process.
        runtime.shutdown_background();
        outcome
    });
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            note!("{error:#}");
            ExitCode::FAILURE
        }
    }
}
