//! A project's git repository: its changes, commits and worktrees.

mod changes;
mod command;
mod commit;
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

pub use hooks::Hooks;
pub use losses::Losses;
pub use message::draft;
pub use repository::Repository;
pub use setup::set_up;
pub use withheld::{Filter, Findings, Withheld, clear_stale_marks};
pub use worktree::Worktree;
