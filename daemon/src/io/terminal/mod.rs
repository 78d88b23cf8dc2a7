//! A pseudo-terminal, and the screen that a program draws on it. Neither knows of jobs or masking, so whoever holds them
//! can watch a program or type into it.

mod foreground;
#[cfg(unix)]
mod pty;
#[cfg(not(unix))]
#[path = "no_pty.rs"]
mod pty;
mod screen;

pub use self::foreground::Activity;
pub use self::pty::Pty;
pub use self::screen::{FULL_SCREEN, Screen};

pub const ROWS: u16 = 40;
pub const COLUMNS: u16 = 120;
