//! A command's output on its way to the model: bounded in memory, and spooled when it is too long for a result.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use base::text::{elide, end};
use regex::Regex;

use super::cleaner::Returns;
use crate::io::files;
use crate::io::secrets::Masked;

/// No result is longer, so this much of the start and of the end is enough to keep.
const KEPT: usize = 50_000;
const SPOOL_BYTES: u64 = 64 << 20;
/// More than this is never read back from the spool.
const MOST_READ_BACK: u64 = 8 << 20;
/// Room in a result for the notes around the output.
const NOTES: usize = 600;

#[derive(Default)]
pub struct Capture {
    head: String,
    tail: String,
    total: u64,
    /// The offsets of the latest line feeds that stand for carriage returns, in order.
    returns: VecDeque<u64>,
    /// Up to where the model has been told.
    taken: u64,
    secrets: Vec<String>,
    folder: PathBuf,
    /// Past this many bytes all goes to the spool too.
    threshold: usize,
    spool: Option<io::Result<(File, PathBuf)>>,
    /// What a call waits for.
    sought: Option<Regex>,
    /// Whether that was in unread text which the tail has let go.
    has_passed_sought: bool,
    /// What came before this offset is not searched for it.
    sought_from: u64,
}

/// The output that the model has not been told, for whoever can shorten it better than by its start and end.
pub struct Unread<'a>(&'a mut Capture);

impl Unread<'_> {
    pub fn bytes(&self) -> usize {
        usize::try_from(self.0.total - self.0.taken).unwrap_or(usize::MAX)
    }

    /// None if it is too long, or was not kept.
    pub fn text(&self) -> Option<String> {
        let Capture { tail, total, taken, spool, .. } = &*self.0;
        if self.bytes() <= tail.len() {
            return Some(self.0.unread().to_owned());
        }
        let is_at_hand = total - taken <= MOST_READ_BACK && *total <= SPOOL_BYTES;
        // The file is read by the handle that wrote it, whatever has become of its name.
        let (file, _) = spool.as_ref().filter(|_| is_at_hand)?.as_ref().ok()?;
        let mut file: &File = file;
        let mut text = String::new();
        let read = file.seek(SeekFrom::Start(*taken)).and_then(|_| file.take(total - taken).read_to_string(&mut text));
        file.seek(SeekFrom::End(0)).and(read).ok().map(|_| text)
    }

    /// Tells the model where all of the output is.
    pub fn whereabouts(&mut self) -> String {
        self.0.whereabouts()
    }
}

impl Capture {
    pub fn new(folder: PathBuf, cap: usize) -> Self {
        Self { folder, threshold: room(cap), ..Self::default() }
    }

    pub fn push(&mut self, Masked { text, secrets }: &Masked, returns: &Returns) {
        let offset = self.total;
        self.total += text.len() as u64;
        if returns.completes_line && self.returns.back().is_some_and(|at| at + 1 == offset) {
            self.returns.pop_back();
        }
        self.returns.extend(returns.offsets_in(text).into_iter().map(|at| offset + at as u64));
        let forgotten = self.returns.partition_point(|at| at + (KEPT as u64) < self.total);
        self.returns.drain(..forgotten);
        if (self.total > self.threshold as u64 || self.spool.is_some()) && offset < SPOOL_BYTES {
            self.write(text);
        }
        if offset == self.head.len() as u64 {
            self.head.push_str(&text[..text.floor_char_boundary(KEPT - self.head.len())]);
        }
        self.tail.push_str(text);
        if self.tail.len() > 4 * KEPT {
            let unread = end(&self.tail, self.total.saturating_sub(self.taken.max(self.sought_from)) as usize);
            self.has_passed_sought =
                self.has_passed_sought || self.sought.as_ref().is_some_and(|it| it.is_match(unread));
            self.tail.drain(..self.tail.floor_char_boundary(self.tail.len() - KEPT));
        }
        self.secrets.extend(secrets.iter().filter(|name| !self.secrets.contains(name)).cloned().collect::<Vec<_>>());
    }

    /// `shorten` may give a text to stand for all that is new.
    pub fn take_new(&mut self, cap: usize, shorten: impl FnOnce(&mut Unread<'_>) -> Option<String>) -> Masked {
        let shortened = shorten(&mut Unread(self));
        let from = std::mem::replace(&mut self.taken, self.total);
        let new = self.total - from;
        let room = room(cap);
        let text = match shortened {
            Some(text) if text.len() <= room => text,
            Some(text) => {
                let rest = self.whereabouts();
                elide((&text, room / 2), (&text, room / 2), |_, _| format!("More is left out: {rest}"))
            }
            None if new <= room as u64 => end(&self.tail, new as usize).to_owned(),
            None => {
                let head_room = if from == 0 { room / 2 } else { 0 };
                let rest = self.whereabouts();
                elide((&self.head, head_room), (&self.tail, room - head_room), |head, tail| {
                    format!("{} bytes left out: {rest}", new - (head.len() + tail.len()) as u64)
                })
            }
        };
        Masked { text, secrets: std::mem::take(&mut self.secrets) }
    }

    /// As much as is in memory of what the model has not been told.
    pub fn unread(&self) -> &str {
        end(&self.tail, (self.total - self.taken) as usize)
    }

    pub fn seek(&mut self, pattern: Option<Regex>) {
        self.sought = pattern;
        self.has_passed_sought = false;
        self.sought_from = 0;
    }

    /// Has the search pass over all so far and the next `more` bytes. Gives the present offset.
    pub fn seek_after(&mut self, more: usize) -> u64 {
        self.has_passed_sought = false;
        self.sought_from = self.total + more as u64;
        self.total
    }

    /// As much as is in memory of what has come since an offset.
    pub fn since(&self, offset: u64) -> &str {
        end(&self.tail, (self.total - offset) as usize)
    }

    pub fn has_passed_sought(&self) -> bool {
        self.has_passed_sought
    }

    fn whereabouts(&mut self) -> String {
        self.write("");
        match &self.spool {
            Some(Ok((_, path))) if self.total > SPOOL_BYTES => format!("the first 64 MiB are in {}", path.display()),
            Some(Ok((_, path))) => format!("read or grep {}", path.display()),
            _ => "they could not be saved, so print less".into(),
        }
    }

    /// The end of the output, from the start of a line unless that would lose most of it.
    pub fn latest(&self) -> &str {
        let latest = end(&self.tail, KEPT);
        let whole_lines = latest.split_once('\n').map(|(_, rest)| rest).filter(|rest| rest.len() > KEPT / 2);
        whole_lines.filter(|_| self.total > latest.len() as u64).unwrap_or(latest)
    }

    /// [`Self::latest`] for a person: a line that was drawn again, as a progress bar is, has only its last state.
    pub fn latest_as_drawn(&self) -> String {
        let latest = self.latest();
        let mut offset = self.total - latest.len() as u64;
        let mut drawn = String::new();
        let mut line_start = 0;
        for piece in latest.split_inclusive('\n') {
            offset += piece.len() as u64;
            let state = piece.trim_end_matches('\n');
            if !state.is_empty() {
                drawn.replace_range(line_start.., state);
            }
            if piece.ends_with('\n') && self.returns.binary_search(&(offset - 1)).is_err() {
                drawn.push('\n');
                line_start = drawn.len();
            }
        }
        drawn
    }

    /// How many bytes came before [`Self::latest`], and the file that has them.
    pub fn omitted(&self) -> (u64, Option<PathBuf>) {
        let bytes = self.total - self.latest().len() as u64;
        let spool = self.spool.iter().flatten().next().filter(|_| bytes > 0);
        (bytes, spool.map(|(_, path)| path.clone()))
    }

    /// The spool begins while the tail still holds everything.
    fn write(&mut self, text: &str) {
        let spool = self.spool.get_or_insert_with(|| files::spool(&self.folder, "output-", &self.tail));
        if let Ok((file, _)) = spool
            && let Err(error) = file.write_all(text.as_bytes())
        {
            *spool = Err(error);
        }
    }
}

fn room(cap: usize) -> usize {
    cap.min(KEPT).saturating_sub(NOTES).max(cap.min(KEPT) / 4)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::jobs::cleaner::{Cleaned, Cleaner};

    fn captured<'a>(folder: &tempfile::TempDir, pieces: impl IntoIterator<Item = &'a [u8]>) -> Capture {
        let mut capture = Capture::new(folder.path().into(), 2000);
        let mut cleaner = Cleaner::default();
        for piece in pieces {
            let Cleaned { text, returns } = cleaner.push(piece);
            capture.push(&Masked { text, secrets: Vec::new() }, &returns);
        }
        capture
    }

    #[test]
    fn a_line_that_is_drawn_again_has_its_last_state_wherever_the_output_is_split() {
        let folder = tempfile::tempdir().unwrap();
        let bytes = b"a\r\n\r10%\r50%\r100%\r\n\nb\r\r\n1 of 3\r2 of 3\r";
        for at in 0..bytes.len() {
            let capture = captured(&folder, [&bytes[..at], &bytes[at..]]);
            assert_eq!(capture.latest_as_drawn(), "a\n100%\n\nb\n2 of 3", "at {at}");
        }
    }

    #[test]
    fn only_the_returns_in_the_latest_output_are_remembered() {
        let folder = tempfile::tempdir().unwrap();
        let states: Vec<String> = (0..100_000).map(|number| format!("\r{number}")).collect();
        let capture = captured(&folder, states.iter().map(String::as_bytes));
        assert_eq!(capture.latest_as_drawn(), "99999");
        assert!(capture.returns.len() <= KEPT / 6 + 1);
    }

    #[test]
    fn long_output_keeps_its_start_and_end_and_the_spool_has_all() {
        let folder = tempfile::tempdir().unwrap();
        let mut capture = Capture::new(folder.path().into(), 2000);
        let lines: Vec<String> = (0..40_000).map(|number| format!("lïne {number}\n")).collect();
        for line in &lines {
            capture.push(&Masked { text: line.clone(), secrets: Vec::new() }, &Returns::default());
        }
        let text = capture.take_new(2000, |_| None).text;
        assert!(text.len() <= 2000 && text.starts_with("lïne 0\n") && text.ends_with("lïne 39999\n"), "{text}");
        let path = text.split_once("read or grep ").unwrap().1.split_once("]\n").unwrap().0;
        assert_eq!(std::fs::read_to_string(path).unwrap(), lines.concat());
        assert!(capture.tail.len() <= 4 * KEPT);
        capture.push(&Masked { text: "more".into(), secrets: Vec::new() }, &Returns::default());
        assert_eq!(capture.take_new(2000, |_| None).text, "more");
    }
}
