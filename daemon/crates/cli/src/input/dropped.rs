//! An image file that is dropped on the terminal, which arrives as a paste of its path.

use std::path::PathBuf;
use std::sync::Arc;

use super::draft::{Draft, Image, Part};
use crate::Result;

const EXTENSIONS: [&str; 5] = ["png", "jpg", "jpeg", "gif", "webp"];
const PATH_BYTES: usize = 4096;

/// None unless the whole paste names an image on this computer. It is read at once, as a screenshot's file may not last.
pub fn image(pasted: &str) -> Option<Result<Draft>> {
    let written = pasted.trim_end();
    let path = image_path(written).filter(|path| path.is_file())?;
    let label = format!("[Image: {}]", path.file_name()?.to_string_lossy());
    Some(crate::run::image(&path).map(|data| {
        let image = Image { label, written: written.into(), file: path.to_string_lossy().into_owned(), data };
        Draft(vec![Part::Image(Arc::new(image)), Part::Plain(pasted[written.len()..].into())])
    }))
}

/// Terminals write it in quotes, with backslashes, or as a URL.
fn image_path(written: &str) -> Option<PathBuf> {
    if written.len() > PATH_BYTES {
        return None;
    }
    let unquoted = ['\'', '"'].into_iter().find_map(|quote| written.strip_prefix(quote)?.strip_suffix(quote));
    let path = match unquoted {
        Some(path) => PathBuf::from(path),
        None if written.starts_with("file://") => url::Url::parse(written).ok()?.to_file_path().ok()?,
        None if cfg!(windows) => PathBuf::from(written),
        None => PathBuf::from(written.replace('\\', "")),
    };
    let is_image = EXTENSIONS.contains(&path.extension()?.to_str()?.to_lowercase().as_str());
    // Even a look at a path of Windows that begins with two slashes connects to another computer.
    let is_shared = path.to_string_lossy().chars().take(2).all(std::path::is_separator);
    (is_image && path.is_absolute() && !is_shared).then_some(path)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_absolute_path_of_an_image_is_one() {
        for written in ["/a/my shot.PNG", "'/a/my shot.PNG'", "/a/my\\ shot.PNG", "file:///a/my%20shot.PNG"] {
            assert_eq!(image_path(written), Some("/a/my shot.PNG".into()), "{written}");
        }
        for written in ["shot.png", "see /a/shot.png", "/a/notes.txt", "//host/share/shot.png", ""] {
            assert_eq!(image_path(written), None, "{written}");
        }
    }
}
