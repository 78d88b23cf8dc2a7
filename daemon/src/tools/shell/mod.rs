//! Commands: `bash` runs one, and `job` looks after those that go on in the background.

mod bash;
mod capture;
mod job;
mod jobs;
mod running;

pub use bash::Bash;
pub use job::Job;
pub use jobs::Jobs;
