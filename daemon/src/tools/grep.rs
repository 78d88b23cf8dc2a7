//! `grep`: finds lines by regular expression. All files are counted in parallel, and then the first few in order are
//! shown, so the answer is the same each time and only what is shown has to be masked.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, Sink, SinkContext, SinkMatch};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;
use session_store::record::{Sources, View};
use tokio_util::sync::CancellationToken;

use super::listing::Listing;
use super::place::Place;
use super::walk::{self, Cancellable, Pattern};
use super::{Context, Output, Prepared, Tool, ToolError};
use crate::io::files::{self, Document};

const USUAL_LIMIT: u64 = 200;
/// Room for the note that says what is left out.
const FOOTER_BYTES: usize = 200;
const MOST_CONTEXT: usize = 500;
const WIDTH: usize = 400;
/// Up to this size a file is shown as `read` shows it. Of a larger one, each line is decoded and masked alone.
const LARGEST_DECODED: u64 = 8 << 20;
const LONGEST_LINE: usize = 64 << 20;

pub struct Grep;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    pattern: String,
    path: Option<String>,
    /// e.g. *.rs
    glob: Option<String>,
    #[serde(default)]
    ignore_case: bool,
    context: Option<usize>,
    output: Option<Shown>,
    #[serde(default)]
    multiline: bool,
    limit: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Shown {
    Lines,
    Files,
    Count,
}

#[derive(Clone)]
struct Query {
    matcher: RegexMatcher,
    multiline: bool,
    shown: Shown,
    around: usize,
    /// How many lines or files to show.
    limit: u64,
}

impl Tool for Grep {
    type Input = Input;
    const NAME: &'static str = "grep";
    const DESCRIPTION: &'static str = "Search files by regex. Skips ignored files.";
    const CHANGES_NOTHING: bool = true;

    fn prepare(&self, input: Input, context: Arc<Context>) -> Result<Prepared, ToolError> {
        if input.context.is_some_and(|lines| lines > MOST_CONTEXT) {
            return Err(ToolError::new(format!("`context` can be {MOST_CONTEXT} at most. For more, use read.")));
        }
        let root = Place::or_cwd(input.path.as_deref(), &context)?;
        let names = input.glob.as_deref().filter(|glob| !glob.is_empty()).map(Pattern::new).transpose()?;
        let multiline = input.multiline;
        let matcher = RegexMatcherBuilder::new()
            .case_insensitive(input.ignore_case)
            .multi_line(true)
            .crlf(true)
            .dot_matches_new_line(multiline)
            .line_terminator((!multiline).then_some(b'\n'))
            .build(&input.pattern)
            .map_err(|error| {
                ToolError::new(format!("Bad pattern (escape ( [ {{ with \\; \\n needs multiline): {error}"))
            })?;
        let query = Query {
            matcher,
            multiline,
            shown: input.output.unwrap_or(Shown::Lines),
            around: input.context.unwrap_or(0),
            limit: input.limit.filter(|limit| *limit > 0).unwrap_or(USUAL_LIMIT),
        };
        Ok(Prepared::new(root.reading(), async move {
            let mut counts = count(&root, names.as_ref(), &query, &context)?;
            counts.files.sort();
            let report = if query.shown == Shown::Lines { report_lines } else { report_files };
            let mut output = report(&mut counts, &query, &context);
            if counts.files.is_empty() {
                output.text += "No matches. To search an ignored folder, give it as path.\n";
            }
            if counts.unreadable > 0 {
                output.text += &format!("[Files that could not be searched: {}.]\n", counts.unreadable);
            }
            Ok(if context.cancel.is_cancelled() { Output::interrupted() } else { output })
        }))
    }
}

impl Query {
    fn searcher(&self) -> SearcherBuilder {
        let mut builder = SearcherBuilder::new();
        builder.binary_detection(BinaryDetection::quit(0)).heap_limit(Some(LONGEST_LINE)).multi_line(self.multiline);
        builder
    }
}

#[derive(Default)]
struct Counts {
    files: Vec<(PathBuf, u64)>,
    unreadable: u64,
}

struct Counter<'a>(u64, &'a Query);

impl Sink for Counter<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch<'_>) -> io::Result<bool> {
        let Self(count, Query { matcher, multiline, shown, .. }) = self;
        match (*multiline, *shown) {
            (true, Shown::Lines) => *count += found.lines().count() as u64,
            // The searcher joins the matches whose lines touch.
            (true, Shown::Count) => matcher.find_iter(found.bytes(), |_| {
                *count += 1;
                true
            })?,
            _ => *count += 1,
        }
        Ok(*shown != Shown::Files)
    }
}

fn count(root: &Place, names: Option<&Pattern>, query: &Query, context: &Arc<Context>) -> Result<Counts, ToolError> {
    let counts = Mutex::new(Counts::default());
    walk::walk(root, names, context, || {
        // A token of its own, as looking at one takes its lock.
        let mut searcher = query.searcher().line_number(false).build();
        let query = query.clone();
        let cancel = context.cancel.child_token();
        let counts = &counts;
        move |entry| {
            if entry.file_type().is_some_and(|kind| kind.is_file()) {
                match count_in(entry.path(), &mut searcher, &query, &cancel) {
                    Ok(0) => {}
                    Ok(lines) => counts.lock().files.push((entry.path().to_owned(), lines)),
                    Err(_) => counts.lock().unreadable += 1,
                }
            }
        }
    })?;
    Ok(counts.into_inner())
}

/// Searches the same text as is shown later, whatever the file's encoding and line endings.
fn count_in(path: &Path, searcher: &mut Searcher, query: &Query, cancel: &CancellationToken) -> io::Result<u64> {
    let ((file, size), mut counter) = (files::open_seen(path)?, Counter(0, query));
    let matcher = &query.matcher;
    if size > LARGEST_DECODED {
        return searcher.search_reader(matcher, Cancellable(file, cancel), &mut counter).map(|()| counter.0);
    }
    let mut bytes = Vec::with_capacity(size as usize + 1);
    (&file).take(files::BINARY_SAMPLE as u64).read_to_end(&mut bytes)?;
    if !files::is_binary(&bytes) {
        file.take(LARGEST_DECODED).read_to_end(&mut bytes)?;
    }
    if let Some(document) = Document::decode(&bytes) {
        searcher.search_slice(matcher, document.text().as_bytes(), &mut counter)?;
    }
    Ok(counter.0)
}

fn report_files(counts: &mut Counts, query: &Query, context: &Context) -> Output {
    let cwd = base::policy::real_path(&context.cwd);
    let files = &counts.files;
    let mut text = String::new();
    let mut shown = 0;
    for (path, count) in files.iter().take(query.limit as usize) {
        let name = walk::shown(path, &cwd);
        let line = if query.shown == Shown::Count { format!("{name}:{count}\n") } else { name + "\n" };
        if text.len() + line.len() + FOOTER_BYTES > context.cap {
            break;
        }
        text += &line;
        shown += 1;
    }
    let count = files.iter().map(|(_, count)| count).sum();
    if shown < files.len() {
        text += &format!("[{shown} of {} files. Narrow the pattern, path or glob.]\n", files.len());
    }
    if query.shown == Shown::Count && files.len() > 1 {
        text += &format!("[{count} in all.]\n");
    }
    Output { view: Some(View::Matches { count }), ..Output::text(text) }
}

fn report_lines(Counts { files, unreadable }: &mut Counts, query: &Query, context: &Context) -> Output {
    let cwd = base::policy::real_path(&context.cwd);
    let mut listing = Listing::new(context.cap.saturating_sub(FOOTER_BYTES));
    listing.width = listing.width.min(WIDTH);
    let mut printer = Printer { listing, matches: 0, full: false, query, context };
    let mut sources = Vec::new();
    for (path, _) in &*files {
        let lines = printer.listing.lines;
        *unreadable += u64::from(printer.file(path, &walk::shown(path, &cwd)).is_err());
        sources.extend((printer.listing.lines > lines).then(|| path.clone()));
        if printer.full || printer.matches == query.limit {
            break;
        }
    }
    let count = files.iter().map(|(_, count)| count).sum();
    let shown = printer.matches;
    let masked = printer.listing.masked;
    let mut text = masked.text;
    if shown < count {
        text += &format!(
            "[{shown} of {count} matching lines in {} files. Narrow the pattern, path or glob.]\n",
            files.len()
        );
    }
    Output {
        view: Some(View::Matches { count }),
        sources: Sources { files: sources, secrets: masked.secrets },
        ..Output::text(text)
    }
}

struct Printer<'a> {
    listing: Listing,
    matches: u64,
    full: bool,
    query: &'a Query,
    context: &'a Context,
}

impl Printer<'_> {
    fn file(&mut self, path: &Path, name: &str) -> io::Result<()> {
        let (Query { matcher, around, .. }, context) = (self.query, self.context);
        let mut builder = self.query.searcher();
        builder.before_context(*around).after_context(*around);
        context.masker.notice(path);
        let bytes = match files::load(path, LARGEST_DECODED) {
            Err(error) if error.kind() == io::ErrorKind::FileTooLarge => {
                let reader = Cancellable(files::open(path)?, &context.cancel);
                return builder.build().search_reader(matcher, reader, Lines { printer: self, name, whole: None });
            }
            loaded => loaded?.unwrap_or_default(),
        };
        let Some(document) = Document::decode(&bytes) else { return Ok(()) };
        let text = document.text();
        // The text has lost its byte order mark, and offsets must stay those of the text.
        let mut searcher = builder.bom_sniffing(false).build();
        searcher.search_slice(matcher, text.as_bytes(), Lines { printer: self, name, whole: Some(text) })
    }
}

/// Takes the lines of one file.
struct Lines<'a, 'p> {
    printer: &'a mut Printer<'p>,
    name: &'a str,
    whole: Option<&'a str>,
}

impl Lines<'_, '_> {
    fn add(&mut self, bytes: &[u8], offset: u64, number: Option<u64>, mark: char) -> bool {
        let printer = &mut *self.printer;
        let alone = String::from_utf8_lossy(bytes);
        let line = alone.trim_end_matches(['\r', '\n']);
        let (text, start) = self.whole.map_or((line, 0), |whole| (whole, offset as usize));
        let focus = start + printer.query.matcher.find(line.as_bytes()).ok().flatten().map_or(0, |found| found.start());
        let secrets = printer.context.masker.find(text, focus..focus);
        let label = format!("{}{mark}{}{mark}", self.name, number.unwrap_or_default());
        printer.full = !printer.listing.add(&label, text, start..start + line.len(), focus, &secrets);
        !printer.full
    }
}

impl Sink for Lines<'_, '_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch<'_>) -> io::Result<bool> {
        let mut offset = found.absolute_byte_offset();
        for (line, number) in found.lines().zip(found.line_number().unwrap_or_default()..) {
            self.printer.full = self.printer.matches == self.printer.query.limit;
            if self.printer.full || !self.add(line, offset, Some(number), ':') {
                return Ok(false);
            }
            self.printer.matches += 1;
            offset += line.len() as u64;
        }
        Ok(true)
    }

    fn context(&mut self, _: &Searcher, line: &SinkContext<'_>) -> io::Result<bool> {
        Ok(self.add(line.bytes(), line.absolute_byte_offset(), line.line_number(), '-'))
    }
}
