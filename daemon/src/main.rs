//! `horon-agent`: the daemon, and the command line that is one of its clients.

mod environment;

fn main() {}
