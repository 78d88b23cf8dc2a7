//! Files dropped on the window. The page cannot read the disk, so it is given the content of those that are images.

use std::io::Read;
use std::path::Path;

use agent_sdk::api::limits::IMAGE_BYTES;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;

#[derive(Clone, Serialize)]
pub struct DroppedFile {
    path: String,
    /// In base64. A file that cannot be read, or is too large for a prompt, is passed on by its path alone.
    image: Option<String>,
}

pub fn read(path: &Path) -> DroppedFile {
    DroppedFile { path: path.to_string_lossy().into_owned(), image: image(path).map(|it| BASE64_STANDARD.encode(it)) }
}

fn image(path: &Path) -> Option<Vec<u8>> {
    path.metadata().ok().filter(|found| found.is_file() && found.len() <= IMAGE_BYTES as u64)?;
    let mut content = Vec::new();
    std::fs::File::open(path).ok()?.take(IMAGE_BYTES as u64).read_to_end(&mut content).ok()?;
    let kinds = [infer::image::is_png, infer::image::is_jpeg, infer::image::is_gif, infer::image::is_webp];
    kinds.iter().any(|is_kind| is_kind(&content)).then_some(content)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_images_that_fit_a_prompt_are_read_whatever_their_names() {
        let folder = tempfile::tempdir().unwrap();
        let dropped = |name: &str, content: &[u8]| {
            std::fs::write(folder.path().join(name), content).unwrap();
            read(&folder.path().join(name)).image
        };
        let png = include_bytes!("../../icons/32x32.png");
        assert_eq!(dropped("screenshot", png), Some(BASE64_STANDARD.encode(png)));
        assert_eq!(dropped("notes.png", b"KEY=secret"), None);
        assert_eq!(dropped("huge.png", &[png.as_slice(), &vec![0; IMAGE_BYTES]].concat()), None);
        assert_eq!(read(folder.path()).image, None);
    }
}
