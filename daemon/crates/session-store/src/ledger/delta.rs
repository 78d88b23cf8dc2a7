//! Says a sequence in terms of the one before it: which runs of that to copy, and what is new between them.

use std::collections::HashMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

/// Bodies are matched in blocks of this many bytes.
const BLOCK: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Run {
    /// A start and a length in the sequence before.
    Copy(usize, usize),
    /// So many of the new items.
    Take(usize),
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Delta<T> {
    pub steps: Vec<Run>,
    #[serde(default = "Vec::new", skip_serializing_if = "Vec::is_empty")]
    pub new: Vec<T>,
}

impl<T> Default for Delta<T> {
    fn default() -> Self {
        Self { steps: Vec::new(), new: Vec::new() }
    }
}

impl<T: Clone> Delta<T> {
    pub fn whole(items: &[T]) -> Self {
        let mut delta = Self::default();
        delta.take(items);
        delta
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    fn copy(&mut self, start: usize, len: usize) {
        match self.steps.last_mut() {
            _ if len == 0 => {}
            Some(Run::Copy(from, copied)) if *from + *copied == start => *copied += len,
            _ => self.steps.push(Run::Copy(start, len)),
        }
    }

    fn take(&mut self, items: &[T]) {
        self.new.extend_from_slice(items);
        match self.steps.last_mut() {
            _ if items.is_empty() => {}
            Some(Run::Take(taken)) => *taken += items.len(),
            _ => self.steps.push(Run::Take(items.len())),
        }
    }

    /// Turns the sequence before into this one, without moving their common start. `None` if they do not fit.
    pub fn apply(&self, items: &mut Vec<T>) -> Option<()> {
        let (kept, steps) = match self.steps[..] {
            [Run::Copy(0, len), ref rest @ ..] => (items.get(..len)?.len(), rest),
            ref all => (0, all),
        };
        let mut tail = Vec::new();
        let mut new = &self.new[..];
        for step in steps {
            tail.extend_from_slice(match *step {
                Run::Copy(start, len) => items.get(start..)?.get(..len)?,
                Run::Take(len) => new.split_off(..len)?,
            });
        }
        items.truncate(kept);
        items.append(&mut tail);
        Some(())
    }
}

pub(super) fn of_names(old: &[String], new: &[String]) -> Delta<String> {
    let same = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let places: HashMap<_, _> = old[same..].iter().zip(same..).collect();
    let mut delta = Delta::default();
    delta.copy(0, same);
    for name in &new[same..] {
        match places.get(name) {
            Some(place) => delta.copy(*place, 1),
            None => delta.take(std::slice::from_ref(name)),
        }
    }
    delta
}

fn common_start(a: &[u8], b: &[u8]) -> usize {
    let whole = a.chunks_exact(1024).zip(b.chunks_exact(1024)).take_while(|(a, b)| a == b).count() * 1024;
    whole + a[whole..].iter().zip(&b[whole..]).take_while(|(a, b)| a == b).count()
}

fn common_end(a: &[u8], b: &[u8]) -> usize {
    let whole = a.rchunks_exact(1024).zip(b.rchunks_exact(1024)).take_while(|(a, b)| a == b).count() * 1024;
    whole + a.iter().rev().zip(b.iter().rev()).skip(whole).take_while(|(a, b)| a == b).count()
}

/// Splits a body in parts into how much of its start `old` has too, and a copy of the rest.
pub(super) fn split(old: &[u8], parts: &[&[u8]]) -> (usize, Vec<u8>) {
    let mut same = 0;
    for (index, part) in parts.iter().enumerate() {
        let shared = common_start(&old[same..], part);
        if shared < part.len() {
            // Cuts fall between characters, so that what is new in a text is text.
            let cut = (same + shared).saturating_sub(3)..=same + shared;
            let at = |at: usize| if at == same + shared { part[shared] } else { old[at] };
            let cut = cut.rev().find(|cut| !continues(at(*cut))).unwrap_or(same + shared);
            let mut rest = [&old[cut..same + shared], &part[shared..]].concat();
            parts[index + 1..].iter().for_each(|part| rest.extend_from_slice(part));
            return (cut, rest);
        }
        same += shared;
    }
    (same, Vec::new())
}

/// Whether a byte is inside a UTF-8 character.
fn continues(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

/// Shrinks a range of `bytes` to whole characters.
fn whole_characters(bytes: &[u8], mut range: Range<usize>) -> Range<usize> {
    range.start += bytes[range.clone()].iter().take(3).take_while(|byte| continues(**byte)).count();
    for _ in 0..3 {
        if range.end > range.start && bytes.get(range.end).is_some_and(|byte| continues(*byte)) {
            range.end -= 1;
        }
    }
    range
}

/// The delta from `old` to its first `same` bytes followed by `rest`, and the range of that which differs.
pub(super) fn of_body(old: &[u8], same: usize, rest: &[u8]) -> (Delta<u8>, Range<usize>) {
    let end = whole_characters(rest, rest.len() - common_end(&old[same..], rest)..rest.len());
    let mut delta = Delta::default();
    delta.copy(0, same);
    match_blocks(&mut delta, old, same..old.len() - end.len(), &rest[..end.start]);
    delta.copy(old.len() - end.len(), end.len());
    (delta, same..same + end.start)
}

/// Finds the runs of `new` that are in `old[within]`, as the messages are that a compaction kept.
fn match_blocks(delta: &mut Delta<u8>, old: &[u8], within: Range<usize>, new: &[u8]) {
    const FACTOR: u64 = 0x9e37_79b9_7f4a_7c15;
    let roll = |hash: u64, byte: &u8| hash.wrapping_mul(FACTOR).wrapping_add(u64::from(*byte));
    let hash_of = |block: &[u8]| block.iter().fold(0, roll);
    let leaving = FACTOR.wrapping_pow(BLOCK as u32);
    if within.len() < BLOCK || new.len() < BLOCK {
        return delta.take(new);
    }
    let blocks = old[within.clone()].chunks_exact(BLOCK).enumerate().rev();
    let blocks: HashMap<_, _> = blocks.map(|(index, block)| (hash_of(block), within.start + index * BLOCK)).collect();
    let mut done = 0;
    let mut at = 0;
    let mut hash = hash_of(&new[..BLOCK]);
    loop {
        if let Some(&from) = blocks.get(&hash).filter(|from| old[**from..][..BLOCK] == new[at..][..BLOCK]) {
            let back = common_end(&old[..from], &new[done..at]);
            let on = common_start(&old[from..], &new[at..]);
            let run = whole_characters(new, at - back..at + on);
            delta.take(&new[done..run.start]);
            delta.copy(from + run.start - at, run.len());
            done = run.end;
            at = run.end;
            let Some(block) = new.get(at..at + BLOCK) else { break };
            hash = hash_of(block);
        } else {
            let Some(next) = new.get(at + BLOCK) else { break };
            hash = roll(hash, next).wrapping_sub(leaving.wrapping_mul(u64::from(new[at])));
            at += 1;
        }
    }
    delta.take(&new[done..]);
}
