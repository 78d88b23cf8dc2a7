//! What `read` makes of an image or a PDF.

use std::fs::File;
use std::io::{self, Read};
use std::time::SystemTime;

use media::pdf::{Page, Pages, Wanted};
use session_store::record::{Image, Seen, Sources, View};

use crate::io::decoder::{self, Fitted};
use crate::io::files::{self, LARGEST_EDITABLE};
use crate::tools::place::Place;
use crate::tools::{Context, Output};

const NO_TEXT: &str = "blank, or scanned. A command such as `pdftoppm` can make an image of a page for you to read";

/// A file on its way to the decoder.
pub struct Original {
    file: File,
    size: u64,
    modified: Option<SystemTime>,
}

impl Original {
    pub fn open(place: &Place) -> io::Result<Self> {
        let (file, size) = files::open_seen(&place.real)?;
        if size > LARGEST_EDITABLE {
            return Err(io::Error::other(format!("it is over the limit of {} MiB", LARGEST_EDITABLE >> 20)));
        }
        Ok(Self { modified: file.metadata()?.modified().ok(), file, size })
    }

    fn content(&self) -> impl Read {
        (&self.file).take(self.size)
    }

    /// Hashing comes after decoding, so that a refusal does not wait for it.
    pub fn seen(self, place: &Place) -> io::Result<Seen> {
        let sha256 = files::sha256_of_file(&place.real)?;
        let now = place.real.metadata()?;
        if (now.len(), now.modified().ok()) != (self.size, self.modified) {
            return Err(io::Error::other("it changed while it was being read. Try again"));
        }
        Ok(Seen { path: place.real.clone(), sha256, sketch: Vec::new() })
    }
}

pub async fn image(place: &Place, original: &Original, context: &Context) -> io::Result<Output> {
    let Fitted { bytes, media_type, note } =
        decoder::fit_image_from(original.content()).await.map_err(io::Error::other)?;
    let blob = context.workspace.blobs.put(&bytes).map_err(io::Error::other)?;
    let path = place.real.clone();
    let image = Image { blob, media_type: media_type.into() };
    Ok(Output {
        view: Some(View::Image { path: path.clone(), image: image.clone() }),
        images: vec![image],
        sources: Sources { files: vec![path], ..Sources::default() },
        ..Output::text(format!("{place} ({} bytes, {note})", original.size))
    })
}

pub async fn pdf(place: &Place, original: &Original, wanted: Wanted, context: &Context) -> io::Result<Output> {
    let first = wanted.first;
    let Pages { total, lost, pages } = decoder::pdf_text(original.content(), wanted).await.map_err(io::Error::other)?;
    let last = first - 1 + pages.len() as u64;
    let mut footer = if last < total {
        format!("[Pages {first}-{last} of {total}. Go on with offset={}.]", last + 1)
    } else {
        String::new()
    };
    if lost > 0 {
        footer += &format!("[The file is damaged: {lost} of its pages are lost, and are not counted.]");
    }
    if !pages.iter().any(|page| matches!(page, Page::Text(_))) {
        return match pages.iter().find_map(|page| if let Page::Unreadable(cause) = page { Some(cause) } else { None }) {
            Some(cause) => Err(io::Error::other(format!("{cause} {footer}").trim_end().to_owned())),
            None => {
                Ok(Output::text(format!("Pages {first}-{last} of {place} have no text: they are {NO_TEXT}.\n{footer}")))
            }
        };
    }
    let shown = (first..).zip(pages).map(|(number, page)| match page {
        Page::Text(text) => format!("[Page {number} of {total}]\n{text}\n"),
        Page::NoText => format!("[Page {number} has no text: it is blank, or scanned.]\n"),
        Page::Unreadable(cause) => format!("[Page {number} cannot be read: {cause}.]\n"),
    });
    let text: String = shown.collect();
    context.masker.learn_file(&place.real, &text);
    let text = context.masker.with_secrets_unwrapped(&text);
    let sources = Sources { files: vec![place.real.clone()], ..Sources::default() };
    Ok(Output { sources, ..Output::text(text + &footer) })
}
