//! What serving needs from each operating system.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod native;

pub use self::native::*;
