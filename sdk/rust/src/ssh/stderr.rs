//! Reads the error output of `ssh`, to explain a failure and to show the person why they are kept waiting.

use std::collections::VecDeque;

use tokio::io::{AsyncBufReadExt, BufReader, Split};
use tokio::process::ChildStderr;

/// The command that looks for Horon prints this between the noise of the shell's start-up files and Horon's own words.
const FOUND: &str = "horon-found";
const KEPT_LINES: usize = 20;

/// The end of the error output, which is that of `ssh` and of the other computer.
pub struct Stderr {
    lines: Split<BufReader<ChildStderr>>,
    kept: VecDeque<String>,
    /// How many of the last lines the person has not seen.
    unshown: usize,
    /// Whether Horon was found on the other computer.
    pub found: bool,
}

impl Stderr {
    pub fn new(stream: ChildStderr) -> Self {
        Self { lines: BufReader::new(stream).split(b'\n'), kept: VecDeque::new(), unshown: 0, found: false }
    }

    /// Takes in a line, or gives None at the end. Dropping the future loses nothing.
    pub async fn read_line(&mut self) -> Option<()> {
        let line = self.lines.next_segment().await.ok()??;
        let line: String =
            String::from_utf8_lossy(&line).trim().chars().filter(|c| !c.is_control()).take(500).collect();
        if line == FOUND {
            self.found = true;
            self.kept.clear();
        } else if !line.is_empty() {
            self.kept.push_back(line);
            self.unshown += 1;
            self.kept.drain(..self.kept.len().saturating_sub(KEPT_LINES));
        }
        Some(())
    }

    /// Reads to the end, and shows what Horon itself says over there, such as that the login shell has failed.
    pub async fn pass_on(mut self, notices: fn(&str)) {
        loop {
            if self.found {
                self.show(notices);
            }
            if self.read_line().await.is_none() {
                return;
            }
        }
    }

    pub fn show(&mut self, notices: fn(&str)) {
        let shown = self.kept.len().saturating_sub(std::mem::take(&mut self.unshown));
        self.kept.range(shown..).for_each(|line| notices(line));
    }

    pub fn text(&mut self) -> String {
        self.kept.make_contiguous().join("\n")
    }
}
