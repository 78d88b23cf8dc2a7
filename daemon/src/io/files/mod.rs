//! Files as people have them: reading them within bounds, changing only the bytes that were meant, and writing
//! them safely.

mod document;
pub mod image;
pub mod litter;
mod load;
mod lock;
pub mod matching;
mod own;
mod save;

use sha2::{Digest, Sha256};

pub use document::{BINARY_SAMPLE, Document, Unwritable, is_binary};
pub use load::{LARGEST_EDITABLE, load, open, open_seen};
pub use lock::lock;
pub use own::{private_file, private_folder, write_private};
pub use save::{create, inherit, is_staged, replace, staged_name};

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}
