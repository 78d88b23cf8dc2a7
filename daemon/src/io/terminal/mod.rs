//! A pseudo-terminal, and the screen that a program draws on it. Neither knows of jobs or masking, so whoever holds them
//! can watch a program or type into it.

mod feed;
mod foreground;
mod mirror;
#[cfg(unix)]
mod pty;
#[cfg(not(unix))]
#[path = "no_pty.rs"]
mod pty;
mod screen;
mod sequences;

pub use self::feed::{Feed, Snapshot};
pub use self::foreground::Activity;
pub use self::pty::Pty;
pub use self::screen::{FULL_SCREEN, Screen};

/// Why not all keys were typed.
#[cfg_attr(windows, expect(dead_code, reason = "Windows has no terminals"))]
pub enum Stalled {
    Closed,
    NotReading { taken: usize },
}

/// The size of a job's terminal.
pub const ROWS: u16 = 40;
pub const COLUMNS: u16 = 120;
