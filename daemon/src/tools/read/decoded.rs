//! What `read` makes of an image or a PDF.

use std::io;

use media::pdf::{Page, Pages, Wanted};
use session_store::record::{Image, Sources, View};

use crate::io::decoder::{self, Fitted};
use crate::tools::place::Place;
use crate::tools::{Context, Output};

const NO_TEXT: &str = "blank, or scanned. A command such as `pdftoppm` can make an image of a page for you to read";

pub async fn image(place: &Place, original: &[u8], context: &Context) -> io::Result<Output> {
    let Fitted { bytes, media_type, note } = decoder::fit_image(original).await.map_err(io::Error::other)?;
    let blob = context.workspace.blobs.put(&bytes).map_err(io::Error::other)?;
    let (path, image) = (place.real.clone(), Image { blob, media_type: media_type.into() });
    Ok(Output {
        view: Some(View::Image { path: path.clone(), image: image.clone() }),
        images: vec![image],
        sources: Sources { files: vec![path], ..Sources::default() },
        ..Output::text(format!("{place} ({} bytes, {note})", original.len()))
    })
}

pub async fn pdf(place: &Place, bytes: &[u8], wanted: Wanted, context: &Context) -> io::Result<Output> {
    let first = wanted.first;
    let Pages { total, pages } = decoder::pdf_text(bytes, wanted).await.map_err(io::Error::other)?;
    let last = first - 1 + pages.len() as u64;
    let footer = if last < total {
        format!("[Pages {first}-{last} of {total}. Go on with offset={}.]", last + 1)
    } else {
        String::new()
    };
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
    let sources = Sources { files: vec![place.real.clone()], ..Sources::default() };
    Ok(Output { sources, ..Output::text(text + &footer) })
}
