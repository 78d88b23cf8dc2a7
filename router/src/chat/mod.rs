//! Lets a chat client use an account in any format. Nothing here does IO.

pub mod history;
pub mod memory;
pub mod parameters;
pub mod reply;
