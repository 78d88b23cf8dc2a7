//! Finds text in sessions. The raw logs are searched for the text as JSON writes it, at the speed of `rg`; only the
//! lines that match are parsed, to see whether it stands in a title, a message or a result.

use std::sync::atomic::{AtomicUsize, Ordering};

use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{Searcher, SearcherBuilder, Sink, SinkMatch};
use regex::{Regex, RegexBuilder};

use crate::codec::{Line, SPILL_MARK};
use crate::error::At;
use crate::lines::{Piece, pieces};
use crate::record::Body;
use crate::{Blobs, Error, Result, SessionId, Store, Summary};

const QUERY_BYTES: usize = 4096;
/// Bytes of an excerpt before and after the match.
const BYTES_BEFORE: usize = 60;
const BYTES_AFTER: usize = 100;

#[derive(Clone, Debug, PartialEq)]
pub struct Hit {
    pub summary: Summary,
    /// The first record that matches.
    pub seq: u64,
    pub excerpt: String,
}

#[derive(Clone)]
struct Needle {
    /// Matches the lines that may hold it.
    stored: RegexMatcher,
    plain: Regex,
}

impl Needle {
    fn new(query: &str) -> Result<Self> {
        let refuse = |why: &dyn std::fmt::Display| Error::Invalid(format!("cannot search for that: {why}"));
        if query.len() > QUERY_BYTES {
            return Err(refuse(&format_args!("it is longer than {QUERY_BYTES} bytes")));
        }
        let json = serde_json::Value::from(query).to_string();
        let stored = format!("(?i:{})|{}", regex::escape(&json[1..json.len() - 1]), regex::escape(SPILL_MARK));
        let stored = RegexMatcherBuilder::new().line_terminator(Some(b'\n')).build(&stored);
        let plain = RegexBuilder::new(&regex::escape(query)).case_insensitive(true).build();
        Ok(Self { stored: stored.map_err(|why| refuse(&why))?, plain: plain.map_err(|why| refuse(&why))? })
    }

    fn excerpt(&self, text: &str) -> Option<String> {
        let found = self.plain.find(text)?;
        let start = text.ceil_char_boundary(found.start().saturating_sub(BYTES_BEFORE));
        let end = text.floor_char_boundary(found.end() + BYTES_AFTER);
        let words = base::text::one_line(&text[start..end]);
        Some(format!("{}{words}{}", if start > 0 { "…" } else { "" }, if end < text.len() { "…" } else { "" }))
    }

    fn excerpt_in(&self, line: &Line, blobs: &Blobs) -> Option<String> {
        let (text, at) = match &line.body {
            Body::Tagged { name, value: Some(title) } if name == "title" => (title, "/value"),
            Body::User(prompt) => (&prompt.text, "/text"),
            Body::Assistant(reply) => (&reply.text, "/text"),
            Body::ToolFinished(result) => (&result.output, "/output"),
            _ => return None,
        };
        let whole = line.spilled.iter().find(|spill| spill.at == at);
        let whole = whole.and_then(|spill| String::from_utf8(blobs.get_unverified(&spill.blob).ok()?).ok());
        self.excerpt(whole.as_ref().unwrap_or(text))
    }
}

/// Takes each matching line and says whether to go on. The searcher's own sinks would have it count lines.
struct EachLine<F>(F);

impl<F: FnMut(&[u8]) -> std::io::Result<bool>> Sink for EachLine<F> {
    type Error = std::io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch<'_>) -> std::io::Result<bool> {
        self.0(found.bytes())
    }
}

impl Store {
    /// The latest `limit` sessions that hold `query`, in any case. What a rewind took back is not found.
    pub fn search(&self, query: &str, within: Option<&[std::path::PathBuf]>, limit: usize) -> Result<Vec<Hit>> {
        let query = query.trim();
        if query.is_empty() {
            return Ok(Vec::new());
        }
        let needle = Needle::new(query)?;
        let ids: Vec<_> = self.with_rows(|rows| rows.map(|row| row.id).collect())?;
        let next = AtomicUsize::new(0);
        let count = AtomicUsize::new(0);
        let work = || {
            let needle = needle.clone();
            let mut searcher = SearcherBuilder::new().line_number(false).build();
            let mut hits = Vec::new();
            // Sessions are taken in order and each is finished, so no earlier hit is missed.
            while count.load(Ordering::Relaxed) < limit {
                let rank = next.fetch_add(1, Ordering::Relaxed);
                let Some(id) = ids.get(rank) else { break };
                match self.search_one(id, &needle, &mut searcher) {
                    Ok(Some(hit)) if hit.summary.is_within(within) => {
                        count.fetch_add(1, Ordering::Relaxed);
                        hits.push((rank, hit));
                    }
                    Ok(_) => {}
                    Err(error) => tracing::warn!("not searched: {error}"),
                }
            }
            hits
        };
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(8).min(ids.len());
        let mut hits = std::thread::scope(|scope| {
            let others: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
            let mut hits = work();
            for other in others {
                hits.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            hits
        });
        hits.sort_by_key(|(rank, _)| *rank);
        Ok(hits.into_iter().take(limit).map(|(_, hit)| hit).collect())
    }

    fn search_one(&self, id: &SessionId, needle: &Needle, searcher: &mut Searcher) -> Result<Option<Hit>> {
        let path = self.log_path(id);
        let blobs = self.blobs(id);
        let mut state = None;
        let mut hit = None;
        let sink = EachLine(|bytes: &[u8]| {
            for piece in pieces::<Line>(bytes) {
                let Piece::Value(line, _) = piece else { continue };
                let Some(excerpt) = needle.excerpt_in(&line, &blobs) else { continue };
                let state = match &mut state {
                    Some(state) => state,
                    none => none.insert(self.state(id).map_err(std::io::Error::other)?),
                };
                let summary = &state.fold.summary;
                let holds = match &line.body {
                    Body::Tagged { name, value } => summary.tags.get(name) == value.as_ref(),
                    _ => state.fold.shows(&line),
                };
                if holds {
                    hit = Some(Hit { summary: summary.clone(), seq: line.seq, excerpt });
                    return Ok(false);
                }
            }
            Ok(true)
        });
        match self.lines_in_memory(id, self.locate(id)?)? {
            None => searcher.search_path(&needle.stored, &path, sink),
            Some(lines) => searcher.search_slice(&needle.stored, &lines, sink),
        }
        .at("search", &path)?;
        Ok(hit)
    }
}
