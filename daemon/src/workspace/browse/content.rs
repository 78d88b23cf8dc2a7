//! Reads one file as text, as an image, or as neither. However large it is, only a bounded part is read.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use base::policy::real_path;
use base64::prelude::{BASE64_STANDARD, Engine};
use harness_api::{ErrorCode, Failure, FileBody, FileContent, limits};
use media::pdf::is_pdf;

use super::{Browser, unreadable};
use crate::io::files::{self, Document};
use crate::io::secrets::{Masked, Masker};

const TEXT_BYTES: usize = 4 << 20;
/// This much is read past the limit and never shown, so that a secret which the limit cuts is still recognised.
const MARGIN: usize = 64 << 10;

impl Browser {
    /// The masker learns a `.env` file's secrets for any caller, as its lines may be sent on in a prompt.
    pub fn read(&self, named: &str, masker: Option<&Masker>) -> Result<FileContent, Failure> {
        let real = self.admit(&self.cwd, named)?;
        let file = files::open(&real).map_err(|error| unreadable(&error))?;
        if real_path(&real) != real {
            return Err(Failure::new(ErrorCode::Conflict, "It has just been replaced by a link. Try again."));
        }
        let bytes = file.metadata().map_err(|error| unreadable(&error))?.len();
        let content = self.body(&real, &file, bytes, masker).map_err(|error| unreadable(&error))?;
        // It is the digest of what is shown, as that of the file would let a masked password be guessed.
        let shown = match &content {
            FileBody::Text { text: shown, .. } | FileBody::Image { data: shown, .. } => shown.as_str(),
            _ => "",
        };
        let version = format!("{bytes}-{}", &files::sha256(shown.as_bytes())[..16]);
        Ok(FileContent { bytes, version, content })
    }

    fn body(&self, path: &Path, file: &File, size: u64, masker: Option<&Masker>) -> io::Result<FileBody> {
        let mut bytes = Vec::new();
        file.take(files::BINARY_SAMPLE as u64).read_to_end(&mut bytes)?;
        if let Some(media_type) = files::image::media_type(&bytes) {
            if size > limits::IMAGE_BYTES as u64 {
                return Ok(FileBody::Binary);
            }
            file.take(limits::IMAGE_BYTES as u64).read_to_end(&mut bytes)?;
            return Ok(FileBody::Image { media_type: media_type.into(), data: BASE64_STANDARD.encode(bytes) });
        }
        if files::is_binary(&bytes) || is_pdf(path, &bytes) {
            return Ok(FileBody::Binary);
        }
        file.take((TEXT_BYTES + MARGIN - bytes.len()) as u64).read_to_end(&mut bytes)?;
        let truncated = bytes.len() > TEXT_BYTES;
        if let Err(error) = str::from_utf8(&bytes)
            && truncated
            && error.error_len().is_none()
        {
            // Half a character would make it look like another encoding.
            bytes.truncate(error.valid_up_to());
        }
        let Some(document) = Document::decode(&bytes) else { return Ok(FileBody::Binary) };
        let whole = document.text();
        let end = if truncated { cut(whole) } else { whole.len() };
        if let Some(masker) = masker {
            masker.notice(path);
            masker.learn_file(path, whole);
        }
        let mut shown = Masked::default();
        match masker.filter(|_| self.boundary.is_some()) {
            Some(masker) => masker.find(whole, 0..end).show(0..end, &mut shown),
            None => shown.text = whole[..end].to_owned(),
        }
        let masked = shown.secrets.len() as u64;
        Ok(FileBody::Text { text: shown.text, encoding: document.encoding().into(), truncated, masked })
    }
}

/// Where the shown part of a text that goes on ends: with a line, unless that is very long.
fn cut(text: &str) -> usize {
    let limit = text.floor_char_boundary(text.len().saturating_sub(MARGIN).min(TEXT_BYTES));
    text[..limit].rfind('\n').map(|at| at + 1).filter(|end| limit - end < MARGIN).unwrap_or(limit)
}
