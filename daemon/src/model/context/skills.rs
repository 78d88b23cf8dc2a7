//! The skills that the model has read. They are instructions and not results, so a compaction keeps the latest of them.

use std::path::PathBuf;

use base::catalog::SKILL_FILE;
use session_store::record::{Sources, ToolResult, ToolStatus, View};

use super::estimate::{clip, tokens};

/// They may take one part in so many of the room that there is.
const ROOM_PARTS: u64 = 6;
const MOST_TOKENS: u64 = 25_000;
/// A skill that is clipped to less than this says nothing.
const LEAST_TOKENS: u64 = 200;
const MOST_SKILLS: usize = 16;

#[derive(Clone, Default)]
pub struct Skills(Vec<SkillRead>);

/// One read of a skill's file, or of a part of it.
#[derive(Clone)]
pub struct SkillRead {
    /// That of its result.
    pub seq: u64,
    pub path: PathBuf,
    pub text: String,
    pub sources: Sources,
    first_line: u64,
    last_line: u64,
}

impl Skills {
    pub fn note(&mut self, seq: u64, result: &ToolResult) {
        // A file that the model changes is its work, and what it read of that is out of date.
        self.0.retain(|read| !result.written().into_iter().any(|path| *path == read.path));
        let (ToolStatus::Ok, Some(View::Read { path, first_line, last_line })) = (result.status, &result.view) else {
            return;
        };
        if path.ends_with(SKILL_FILE) {
            let is_read_again =
                |read: &SkillRead| read.path == *path && *first_line <= read.first_line && read.last_line <= *last_line;
            self.0.retain(|read| !is_read_again(read));
            self.0.push(SkillRead {
                seq,
                path: path.clone(),
                text: result.output.clone(),
                sources: result.sources.clone(),
                first_line: *first_line,
                last_line: *last_line,
            });
            self.0.drain(..self.0.len().saturating_sub(MOST_SKILLS));
        }
    }

    /// Keeps the latest that fit into their share of `room` tokens, and a part of the one before those.
    pub fn fit(&mut self, room: u64) {
        let mut left = (room / ROOM_PARTS).min(MOST_TOKENS);
        self.0.reverse();
        self.0.retain_mut(|read| {
            if tokens(&read.text) > left && left < LEAST_TOKENS {
                return false;
            }
            read.text = clip(&read.text, left).into_owned();
            left = left.saturating_sub(tokens(&read.text));
            true
        });
        self.0.reverse();
    }

    /// Oldest first.
    pub fn iter(&self) -> impl Iterator<Item = &SkillRead> {
        self.0.iter()
    }
}
