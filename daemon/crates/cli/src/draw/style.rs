//! The palette. It names only the terminal's own colours and never a background, so it reads on dark and on light.

pub use anstyle::Style;
use anstyle::{AnsiColor, Color};

const fn colored(color: AnsiColor) -> Style {
    Style::new().fg_color(Some(Color::Ansi(color)))
}

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
/// The person's own words, the chosen row of a list, and what is at work.
pub const ACCENT: Style = colored(AnsiColor::Magenta);
pub const CODE: Style = colored(AnsiColor::Cyan);
pub const GOOD: Style = colored(AnsiColor::Green);
pub const BAD: Style = colored(AnsiColor::Red);
/// For marks, not for sentences, as yellow is faint on white.
pub const NEEDS_YOU: Style = colored(AnsiColor::Yellow).bold();
