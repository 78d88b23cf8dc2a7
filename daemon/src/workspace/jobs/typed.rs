//! What has been typed into a job's terminal, as far as judging the next keys needs it: a line may come in pieces.

use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;
use session_store::record::Access;

use crate::boundary::permissions::Terms;

const SHELLS: [&str; 8] = ["sh", "bash", "zsh", "dash", "ksh", "fish", "tcsh", "csh"];
/// Beyond this many pieces of one line, the oldest count as one.
const MOST_PIECES: usize = 32;

static SPECIAL_KEY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\x1b(\[[0-9;]*[A-Za-z~]|O[A-Z])").expect("a fixed pattern"));

pub struct Typed {
    /// Where and how the job was started.
    pub folder: PathBuf,
    pub access: Access,
    pub terms: Terms,
    /// The latest turn whose restore points follow the job.
    pub turn: u64,
    has_shell: bool,
    /// The inputs since the last Enter.
    pieces: Vec<String>,
}

impl Typed {
    pub fn new(command: &str, folder: PathBuf, access: Access, terms: Terms, turn: u64) -> Self {
        Self { folder, access, terms, turn, has_shell: starts_shell(command), pieces: Vec::new() }
    }

    /// Whether a shell may be what reads this input.
    pub fn reaches_shell(&self, input: &str) -> bool {
        self.has_shell || starts_shell(input)
    }

    /// The input with what stands before it on its line.
    pub fn keys(&self, input: &str) -> String {
        self.pieces.concat() + input
    }

    /// The lines that the program may get. It may have used up any of the earlier pieces, as a pager does its `q`.
    pub fn readings(&self, input: &str) -> String {
        let mut readings: Vec<String> =
            (0..=self.pieces.len()).map(|first| edited(&(self.pieces[first..].concat() + input))).collect();
        readings.dedup();
        readings.join("\n")
    }

    pub fn add(&mut self, input: &str) {
        self.has_shell |= starts_shell(&edited(&self.keys(input)));
        let keys = self.keys(input);
        // After a backslash, a shell takes the next line for the same one.
        let ends_line = |(at, key): &(usize, &str)| *key == "\x03" || !keys[..*at].ends_with('\\');
        match keys.rmatch_indices(['\n', '\x03']).find(ends_line) {
            Some((at, _)) => self.pieces = vec![keys[at + 1..].to_owned()],
            None => self.pieces.push(input.to_owned()),
        }
        self.pieces.retain(|piece| !piece.is_empty());
        if self.pieces.len() > MOST_PIECES {
            let oldest = self.pieces.remove(0);
            self.pieces[0].insert_str(0, &oldest);
        }
    }
}

/// A shell with a script or with `-c` leaves the terminal to that.
fn starts_shell(text: &str) -> bool {
    text.split([';', '&', '|', '\n', ')']).any(|command| {
        let mut words = command.split([' ', '\t', '"', '\'', '(']).filter(|word| !word.is_empty());
        let is_shell = |word: &str| word == "$SHELL" || SHELLS.contains(&word.rsplit('/').next().unwrap_or(word));
        words.rfind(|word| !word.starts_with('-')).is_some_and(is_shell)
    })
}

/// The text that is left once Backspace and Ctrl-U have done their work, without the other special keys.
fn edited(keys: &str) -> String {
    let mut text = String::new();
    for key in SPECIAL_KEY.replace_all(keys, "").chars() {
        match key {
            '\x08' | '\x7f' if !text.ends_with('\n') => drop(text.pop()),
            '\x15' => text.truncate(text.rfind('\n').map_or(0, |at| at + 1)),
            '\x03' | '\n' => text.push('\n'),
            key if key == '\t' || !key.is_control() => text.push(key),
            _ => {}
        }
    }
    text.replace("\\\n", "")
}
