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

const MOST_MATCHES: u64 = 200;
const MOST_CONTEXT: usize = 20;
const WIDTH: usize = 400;
/// Up to this size a file is shown as `read` shows it. Of a larger one, each line is decoded and masked alone.
const LARGEST_DECODED: u64 = 8 << 20;
const LONGEST_LINE: usize = 64 << 20;

pub struct Grep;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    pattern: String,
    path: Option<String>,
    /// Only these files, e.g. *.rs
    glob: Option<String>,
    #[serde(default)]
    ignore_case: bool,
    /// Lines around each match
    context: Option<usize>,
}

impl Tool for Grep {
    type Input = Input;
    const NAME: &'static str = "grep";
    const DESCRIPTION: &'static str = "Search file contents by regex. Skips ignored files.";
    const CHANGES_NOTHING: bool = true;

    fn prepare(&self, input: Input, context: Arc<Context>) -> Result<Prepared, ToolError> {
        let root = Place::or_cwd(input.path.as_deref(), &context)?;
        let names = input.glob.as_deref().filter(|glob| !glob.is_empty()).map(Pattern::new).transpose()?;
        let matcher = RegexMatcherBuilder::new()
            .case_insensitive(input.ignore_case)
            .multi_line(true)
            .crlf(true)
            .line_terminator(Some(b'\n'))
            .build(&input.pattern)
            .map_err(|error| {
                ToolError::new(format!("Bad pattern (it matches within a line; escape ( [ {{ with \\): {error}"))
            })?;
        let around = input.context.unwrap_or(0).min(MOST_CONTEXT);
        Ok(Prepared::new(root.reading(), async move {
            let counts = count(&root, names.as_ref(), &matcher, &context)?;
            let output = report(counts, &matcher, around, &context);
            Ok(if context.cancel.is_cancelled() { Output::interrupted() } else { output })
        }))
    }
}

fn searcher() -> SearcherBuilder {
    let mut builder = SearcherBuilder::new();
    builder.binary_detection(BinaryDetection::quit(0)).heap_limit(Some(LONGEST_LINE));
    builder
}

#[derive(Default)]
struct Counts {
    files: Vec<(PathBuf, u64)>,
    unreadable: u64,
}

struct Counter(u64);

impl Sink for Counter {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, _: &SinkMatch<'_>) -> io::Result<bool> {
        self.0 += 1;
        Ok(true)
    }
}

fn count(
    root: &Place,
    names: Option<&Pattern>,
    matcher: &RegexMatcher,
    context: &Arc<Context>,
) -> Result<Counts, ToolError> {
    let counts = Mutex::new(Counts::default());
    walk::walk(root, names, context, || {
        // A token of its own, as looking at one takes its lock.
        let (mut searcher, matcher, cancel) =
            (searcher().line_number(false).build(), matcher.clone(), context.cancel.child_token());
        let counts = &counts;
        move |entry| {
            if entry.file_type().is_some_and(|kind| kind.is_file()) {
                match count_in(entry.path(), &mut searcher, &matcher, &cancel) {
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
fn count_in(
    path: &Path,
    searcher: &mut Searcher,
    matcher: &RegexMatcher,
    cancel: &CancellationToken,
) -> io::Result<u64> {
    let ((file, size), mut counter) = (files::open_seen(path)?, Counter(0));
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

fn report(
    Counts { mut files, mut unreadable }: Counts,
    matcher: &RegexMatcher,
    around: usize,
    context: &Context,
) -> Output {
    files.sort();
    let cwd = base::policy::real_path(&context.cwd);
    let mut listing = Listing::new(context.cap.saturating_sub(200));
    listing.width = listing.width.min(WIDTH);
    let mut printer = Printer { listing, matches: 0, full: false, matcher, context };
    let mut sources = Vec::new();
    for (path, _) in &files {
        let lines = printer.listing.lines;
        unreadable += u64::from(printer.file(path, &walk::shown(path, &cwd), around).is_err());
        sources.extend((printer.listing.lines > lines).then(|| path.clone()));
        if printer.full {
            break;
        }
    }
    let (count, shown, masked) = (files.iter().map(|(_, count)| count).sum(), printer.matches, printer.listing.masked);
    let mut text = masked.text;
    if count == 0 {
        text += "No matches. To search an ignored folder, give it as path.\n";
    } else if shown < count {
        text += &format!(
            "[{shown} of {count} matching lines in {} files. Narrow the pattern, path or glob.]\n",
            files.len()
        );
    }
    if unreadable > 0 {
        text += &format!("[Files that could not be searched: {unreadable}.]\n");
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
    matcher: &'a RegexMatcher,
    context: &'a Context,
}

impl Printer<'_> {
    fn file(&mut self, path: &Path, name: &str, around: usize) -> io::Result<()> {
        let (matcher, context) = (self.matcher, self.context);
        let mut builder = searcher();
        builder.before_context(around).after_context(around);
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
        let (printer, alone) = (&mut *self.printer, String::from_utf8_lossy(bytes));
        let line = alone.trim_end_matches(['\r', '\n']);
        let (text, start) = self.whole.map_or((line, 0), |whole| (whole, offset as usize));
        let focus = start + printer.matcher.find(line.as_bytes()).ok().flatten().map_or(0, |found| found.start());
        let secrets = printer.context.masker.find(text, focus..focus);
        let label = format!("{}{mark}{}{mark}", self.name, number.unwrap_or_default());
        printer.full = !printer.listing.add(&label, text, start..start + line.len(), focus, &secrets);
        !printer.full
    }
}

impl Sink for Lines<'_, '_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, line: &SinkMatch<'_>) -> io::Result<bool> {
        self.printer.full = self.printer.matches == MOST_MATCHES;
        let added = !self.printer.full && self.add(line.bytes(), line.absolute_byte_offset(), line.line_number(), ':');
        self.printer.matches += u64::from(added);
        Ok(added)
    }

    fn context(&mut self, _: &Searcher, line: &SinkContext<'_>) -> io::Result<bool> {
        Ok(self.add(line.bytes(), line.absolute_byte_offset(), line.line_number(), '-'))
    }
}
