//! What serving needs from each operating system.

#[cfg_attr(unix, path = "unix_handover.rs")]
#[cfg_attr(windows, path = "windows_handover.rs")]
mod handover;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod native;

pub use self::handover::{Inherited, SuccessorInput};
pub use self::native::*;
