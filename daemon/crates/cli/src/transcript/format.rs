//! Spans of time and paths, as the transcript writes them.

pub const SEPARATOR: &str = " · ";

/// `8s`, `2m 05s`, `1h 10m`.
pub fn span(milliseconds: u64) -> String {
    match milliseconds / 1000 {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m {:02}s", seconds / 60, seconds % 60),
        seconds => format!("{}h {:02}m", seconds / 3600, seconds / 60 % 60),
    }
}

/// The paths may be another computer's, so they are only text here.
pub fn relative<'a>(path: &'a str, cwd: &str) -> &'a str {
    let rest = path.strip_prefix(cwd.trim_end_matches(['/', '\\'])).filter(|_| !cwd.is_empty());
    rest.and_then(|rest| rest.strip_prefix(['/', '\\'])).unwrap_or(path)
}
