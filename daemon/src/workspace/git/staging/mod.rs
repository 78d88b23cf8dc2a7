//! A working tree's changes file by file, and staging, unstaging and reverting them. Each action names what the person
//! saw by its fingerprint, and does exactly that or nothing.

mod content;
mod conversions;
mod entries;
mod hunks;
mod index;
mod listing;
mod revert;
mod shown;

pub use self::listing::MOST_FILES;
pub use self::revert::Reverting;
