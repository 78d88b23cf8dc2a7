//! What the daemon and the router both need of the computer: its memory, its processes, its keys and its ways to the network.
//! Everything takes the environment as an argument, and none of it reads the process's own.

pub mod cleanup;
pub mod credentials;
pub mod environment;
pub mod http;
pub mod memory;
pub mod process;
pub mod secret_name;
pub mod signals;
