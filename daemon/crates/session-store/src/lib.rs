//! Everything a Horon session keeps on disk: its log, its blobs and its ledger, and the caches that make thousands
//! of sessions quick to list. `docs/storage.md` describes the format. All calls block.

mod blobs;
mod catalog;
mod checkpoint;
mod codec;
mod disk;
mod error;
mod fork;
mod history;
mod id;
mod import;
mod layout;
pub mod ledger;
mod lines;
mod log;
mod reader;
pub mod record;
mod routing;
mod search;
mod spending;
mod state;
mod store;
mod summary;
mod syncer;

pub use blobs::Blobs;
pub use catalog::Query;
pub use disk::now;
pub use error::{Error, Result};
pub use history::Page;
pub use id::SessionId;
pub use ledger::Ledger;
pub use log::Log;
pub use routing::Routing;
pub use search::Hit;
pub use spending::Spending;
pub use store::Store;
pub use summary::Summary;
pub use syncer::Syncer;

/// The version of the log's format. A log with a higher one is read as far as it is understood, and never written.
pub const FORMAT: u32 = 1;
