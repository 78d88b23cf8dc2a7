//! `horon-agent`: the daemon, and the command line that is one of its clients.
//!
//! The modules below are layers, from the top down. Each imports only from those that follow it here.

mod host;

mod engine;

mod tools;

mod workspace;

mod model;

mod boundary;

mod io;

fn main() -> std::process::ExitCode {
    io::ports::serve_if_child().or_else(io::decoder::serve_if_child).unwrap_or_else(|| cli::main(host::server::serve))
}
