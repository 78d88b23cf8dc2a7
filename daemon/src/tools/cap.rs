//! Fits a result into its share of the context window, and keeps the whole where the model can read it.

use std::path::Path;

use super::Context;
use crate::io::files;

/// `text` must be masked already, as it may be spooled.
pub fn cap(text: String, context: &Context) -> String {
    cap_to(text, context.cap, &context.workspace.spool)
}

/// The same for a text that is no call's result.
pub fn cap_to(text: String, bytes: usize, spool: &Path) -> String {
    if text.len() <= bytes {
        return text;
    }
    let rest = match files::spool(spool, "result-", &text) {
        Ok((_, path)) => format!("read or grep {}", path.display()),
        Err(error) => format!("they could not be saved ({error}), so ask for less"),
    };
    shorten(&text, bytes, &rest)
}

fn shorten(text: &str, cap: usize, rest: &str) -> String {
    let half = cap.saturating_sub(rest.len() + 80) / 2;
    base::text::elide((text, half), (text, half), |head, tail| {
        let left_out = text.len() - head.len() - tail.len();
        format!("{left_out} bytes left out after line {}: {rest}", head.matches('\n').count() + 1)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_start_and_the_end_are_kept_within_the_cap_and_no_character_is_cut() {
        for text in [format!("FIRST\n{}LAST", "naïve ✓\n".repeat(999)), format!("FIRST{}LAST", "✓".repeat(999))] {
            for cap in 200..210 {
                let short = shorten(&text, cap, "read /spool/1");
                assert!(short.len() <= cap && short.starts_with("FIRST") && short.ends_with("LAST"), "{short}");
                assert!(short.contains("read /spool/1"));
            }
        }
    }
}
