//! The text of a PDF's pages. The library opens the file and decodes its characters; `page.rs` puts them into lines.

mod font;
mod page;

use std::time::{Duration, Instant};

use bstr::ByteSlice;
use lopdf::{Document, LoadOptions};
use serde::{Deserialize, Serialize};

/// What one stream, and all of one page's content, may expand to.
const MOST_EXPANDED: usize = 16 << 20;
/// After this long no further page is begun, so that a slow file still gives its first pages.
const SOON: Duration = Duration::from_secs(4);
/// What a page's heading takes of the budget.
const HEADING_BYTES: usize = 80;

#[derive(Serialize, Deserialize)]
pub struct Wanted {
    /// From 1.
    pub first: u64,
    pub limit: u64,
    /// No page but the first goes past so many bytes in all.
    pub budget: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Pages {
    pub total: u64,
    /// How many more the file claims to have.
    pub lost: u64,
    pub pages: Vec<Page>,
}

#[derive(Serialize, Deserialize)]
pub enum Page {
    Text(String),
    /// It is blank or a picture.
    NoText,
    /// It has the cause.
    Unreadable(String),
}

/// A few bytes may come before the header, or it may be lost. Plain text under such a name, like a Git LFS pointer, is no PDF.
pub fn is_pdf(path: &std::path::Path, head: &[u8]) -> bool {
    let has_name = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("pdf"));
    // The head may end inside a character.
    let is_binary = str::from_utf8(head).is_err_and(|error| error.error_len().is_some());
    head.starts_with(b"%PDF-") || has_name && (head.contains_str("%PDF-") || is_binary)
}

pub fn pages(bytes: &[u8], Wanted { first, limit, budget }: Wanted) -> Result<Pages, String> {
    let began = Instant::now();
    // The library would search all of such a file, slowly, for something to recover.
    if !bytes.contains_str("endobj") {
        return Err("it is damaged: nothing of a PDF's structure was found in it".into());
    }
    let locked = || "it is encrypted, and needs a password. Ask the user for a copy without one".to_owned();
    let document = match Document::load_mem_with_options(bytes, LoadOptions::with_max_decompressed_size(MOST_EXPANDED))
    {
        Ok(document) if document.is_encrypted() => return Err(locked()),
        Err(lopdf::Error::Decryption(_) | lopdf::Error::InvalidPassword) => return Err(locked()),
        loaded => loaded.map_err(explain)?,
    };
    let all: Vec<_> = document.page_iter().collect();
    let total = all.len() as u64;
    if total == 0 {
        return Err("it is damaged: no page was found in it".into());
    }
    if first > total {
        return Err(format!("offset {first} is past its last page, which is {total}"));
    }
    let mut reader = page::Reader::new(&document);
    let mut pages = Vec::new();
    let mut used = 0;
    for id in all.into_iter().skip(first as usize - 1).take(limit as usize) {
        let page = reader.read(id);
        used += HEADING_BYTES + if let Page::Text(text) = &page { text.len() } else { 0 };
        if used > budget && !pages.is_empty() {
            break;
        }
        pages.push(page);
        if began.elapsed() > SOON {
            break;
        }
    }
    let tree = document.catalog().and_then(|catalog| catalog.get_deref(b"Pages", &document)?.as_dict());
    let claimed = tree.and_then(|tree| tree.get_deref(b"Count", &document)?.as_i64()).unwrap_or(0);
    Ok(Pages { total, lost: u64::try_from(claimed).unwrap_or(0).saturating_sub(total), pages })
}

fn explain(error: lopdf::Error) -> String {
    match error {
        lopdf::Error::Decompress(lopdf::DecompressError::MemoryLimitExceeded { .. }) => too_large(),
        error => format!("it is damaged ({:.200})", error.to_string()),
    }
}

fn too_large() -> String {
    format!("it expands past the limit of {} MiB", MOST_EXPANDED >> 20)
}
