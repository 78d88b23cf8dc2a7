//! A project's files and its git repository, for clients that never read the disk themselves.

mod changes;
mod commit;
mod find;
mod git;
mod hooks;
mod ignored;
mod losses;
mod merge;
mod message;
mod repository;
mod setup;
mod state;
mod withheld;
mod worktree;

pub use find::find;
pub use hooks::Hooks;
pub use losses::Losses;
pub use message::draft;
pub use repository::Repository;
pub use setup::set_up;
pub use withheld::{Filter, Findings, Withheld, clear_stale_marks};
pub use worktree::Worktree;
