//! `read`: a page of a text file or a notebook, an image, a PDF's text, or the names in a folder. Anything else gets a
//! short answer.

mod decoded;

use std::collections::VecDeque;
use std::fs;
use std::io::{self, BufRead, BufReader, Read as _};
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytes;
use media::pdf::{Wanted, is_pdf};
use schemars::JsonSchema;
use serde::Deserialize;
use session_store::record::{Sources, View};

use super::listing::Listing;
use super::place::Place;
use super::walk::Cancellable;
use super::{Context, Output, Prepared, Tool, ToolError, change};
use crate::io::files::{self, Document, LARGEST_EDITABLE};
use crate::workspace::read_set;

const USUAL_LINES: u64 = 2000;
/// Room for the note that says how to go on.
const FOOTER_BYTES: usize = 200;
/// Of a file too large to hold, this much is read at the offset and this much before it, for masking.
const WINDOW: u64 = 1 << 20;
const LEAD_IN: usize = 32 << 10;

pub struct Read;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    path: String,
    /// First line or PDF page, from 1
    offset: Option<u64>,
    limit: Option<u64>,
}

impl Tool for Read {
    type Input = Input;
    const NAME: &'static str = "read";
    const DESCRIPTION: &'static str = "Read a file's numbered lines, an image, a PDF or a folder.";
    const CHANGES_NOTHING: bool = true;

    fn prepare(&self, input: Input, context: Arc<Context>) -> Result<Prepared, ToolError> {
        let place = Place::new(&input.path, &context)?;
        let first = input.offset.unwrap_or(1).max(1);
        let limit = input.limit.filter(|limit| *limit > 0).unwrap_or(USUAL_LINES);
        Ok(Prepared::new(place.reading(), async move {
            place.confirm()?;
            let reading = Reading { place: &place, first, limit, context: &context };
            let Some(result) = context.cancel.run_until_cancelled(reading.run()).await else {
                return Ok(Output::interrupted());
            };
            match result {
                Err(_) if context.cancel.is_cancelled() => Ok(Output::interrupted()),
                Ok(output) if place.is_respelled => {
                    Ok(Output { text: format!("[Its name is spelled {place}]\n{}", output.text), ..output })
                }
                result => result.map_err(|error| place.failed("read", &error)),
            }
        }))
    }
}

struct Reading<'a> {
    place: &'a Place,
    first: u64,
    limit: u64,
    context: &'a Context,
}

impl Reading<'_> {
    async fn run(&self) -> io::Result<Output> {
        let path = &self.place.real;
        self.context.masker.notice(path);
        // Its start tells what it is, and only text is ever held whole.
        let (mut head, file) = match files::open(path) {
            Err(error) if error.kind() == io::ErrorKind::IsADirectory => return self.folder(),
            file => (Vec::new(), file?),
        };
        (&file).take(files::BINARY_SAMPLE as u64).read_to_end(&mut head)?;
        let size = file.metadata()?.len();
        drop(file);
        let is_image = files::image::media_type(&head).is_some();
        let (mut output, seen) = if is_image || is_pdf(path, &head) {
            let original = decoded::Original::open(self.place)?;
            let budget = self.context.cap.saturating_sub(FOOTER_BYTES);
            let wanted = Wanted { first: self.first, limit: self.limit, budget };
            let output = match is_image {
                true => decoded::image(self.place, &original, self.context).await?,
                false => decoded::pdf(self.place, &original, wanted, self.context).await?,
            };
            (output, original.seen(self.place)?)
        } else if files::is_binary(&head) {
            return Err(binary(size));
        } else {
            let bytes = match files::load(path, LARGEST_EDITABLE) {
                Err(error) if error.kind() == io::ErrorKind::FileTooLarge => return self.huge_file(),
                loaded => loaded?.ok_or(io::ErrorKind::NotFound)?,
            };
            (self.text(&bytes)?, read_set::seen(path.clone(), &bytes))
        };
        self.context.workspace.read_set.note(&seen);
        output.seen.push(seen);
        Ok(output)
    }

    fn text(&self, bytes: &[u8]) -> io::Result<Output> {
        let document = Document::decode(bytes).ok_or_else(|| binary(bytes.len() as u64))?;
        self.context.masker.learn_file(&self.place.real, document.text());
        let notebook = change::notebook(&self.place.real, document.text(), self.context);
        let text = notebook.as_ref().map_or(document.text(), files::Notebook::text);
        let total = text.split_terminator('\n').count() as u64;
        self.page(text, after_lines(text, self.first - 1), Some(total))
    }

    /// The lines from `start` on, of a file with `total` lines if that is known.
    fn page(&self, text: &str, start: usize, total: Option<u64>) -> io::Result<Output> {
        let Self { first, limit, context, .. } = *self;
        if start == text.len() && first > 1 {
            let length = total.map(|total| format!(", which is line {total}")).unwrap_or_default();
            return Err(io::Error::other(format!("offset {first} is past its end{length}")));
        }
        let budget = context.cap.saturating_sub(FOOTER_BYTES);
        let mut listing = Listing::new(budget);
        if limit == 1 || total == Some(1) {
            listing.width = budget.saturating_sub(FOOTER_BYTES);
        }
        let part = start..start + after_lines(&text[start..], limit.min(budget as u64 / 3 + 1));
        listing.add_lines(text, part.clone(), first, &context.masker.find(text, part));
        let last = first - 1 + listing.lines;
        let footer = match total {
            Some(0) => "[The file is empty.]".to_owned(),
            Some(total) if last == total => String::new(),
            Some(total) => format!("[Lines {first}-{last} of {total}. Go on with offset={}.]", last + 1),
            None => format!("[Lines {first}-{last} of a file too large to edit. Go on with offset={}.]", last + 1),
        };
        let path = self.place.real.clone();
        Ok(Output {
            view: Some(View::Read { path: path.clone(), first_line: first, last_line: last }),
            sources: Sources { files: vec![path], secrets: listing.masked.secrets },
            ..Output::text(listing.masked.text + &footer)
        })
    }

    /// Streams to the offset, holding only a window of the file.
    fn huge_file(&self) -> io::Result<Output> {
        let file = files::open(&self.place.real)?;
        let size = file.metadata()?.len();
        let decoded = DecodeReaderBytes::new(Cancellable(file, &self.context.cancel));
        let mut reader = BufReader::with_capacity(2 * LEAD_IN, decoded);
        let mut lead_in = VecDeque::new();
        let mut to_skip = self.first - 1;
        loop {
            let chunk = reader.fill_buf()?;
            if lead_in.is_empty() && chunk.contains(&0) {
                return Err(binary(size));
            }
            if to_skip == 0 || chunk.is_empty() {
                break;
            }
            let ends = bstr::ByteSlice::find_iter(chunk, "\n").take(to_skip as usize);
            let (count, end) = ends.fold((0, 0), |(count, _), at| (count + 1, at + 1));
            to_skip -= count;
            let passed = if to_skip == 0 { end } else { chunk.len() };
            lead_in.extend(&chunk[..passed]);
            lead_in.drain(..lead_in.len().saturating_sub(LEAD_IN));
            reader.consume(passed);
        }
        let mut window = Vec::new();
        reader.take(WINDOW).read_to_end(&mut window)?;
        let [lead_in, window] =
            [&*lead_in.make_contiguous(), &window].map(|bytes| String::from_utf8_lossy(bytes).replace("\r\n", "\n"));
        // A line that the window cuts is left for the next page, unless it is the only one.
        let whole = window.rfind('\n').filter(|_| window.len() as u64 >= WINDOW / 2).map_or(window.len(), |at| at + 1);
        self.page(&format!("{lead_in}{}", &window[..whole]), lead_in.len(), None)
    }

    fn folder(&self) -> io::Result<Output> {
        let Self { place, context, .. } = self;
        let is_hidden = context.boundary.hidden_in(&place.real);
        let mut names = Vec::new();
        for entry in fs::read_dir(&place.real)? {
            let entry = entry?;
            if !is_hidden(&context.boundary, &entry.path()) {
                let slash = if entry.file_type()?.is_dir() { "/" } else { "" };
                names.push(format!("{}{slash}", entry.file_name().display()));
            }
        }
        names.sort();
        let page: Vec<&str> =
            names.iter().skip(self.first as usize - 1).take(self.limit as usize).map(String::as_str).collect();
        let part = if page.len() < names.len() {
            format!(", {} shown from number {}", page.len(), self.first)
        } else {
            String::new()
        };
        Ok(Output::text(format!("{place} is a folder. Entries: {}{part}\n{}", names.len(), page.join("\n"))))
    }
}

fn binary(size: u64) -> io::Error {
    io::Error::other(format!("it is a binary file of {size} bytes; a command such as `file` or `xxd` can look at it"))
}

/// The offset after the first `count` lines.
fn after_lines(text: &str, count: u64) -> usize {
    text.split_inclusive('\n').take(count as usize).map(str::len).sum()
}
