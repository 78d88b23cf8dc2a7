//! Decides what a call may do, and confines commands to that. It asks nobody: it only says when asking is needed.

mod effect;
pub mod permissions;
pub mod project_code;
pub mod proxy;
pub mod sandbox;

pub use self::effect::{Effect, Typing};
