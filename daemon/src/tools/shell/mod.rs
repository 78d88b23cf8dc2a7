//! Commands: `bash` runs one, and `job` looks after those that go on in the background.

mod bash;
mod job;

pub use bash::Bash;
pub use job::Job;
