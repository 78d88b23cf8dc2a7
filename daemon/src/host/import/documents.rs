//! Copies commands, agent types and skills into the home. One that has the name already is never replaced.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use harness_api::Failure;
use import::setup::{Content, Document, Found};

use super::progress::Progress;
use crate::io::failure::cannot;
use crate::io::files;

pub fn copy(progress: &mut Progress<'_>, all: &[Found<Document>]) -> Result<(), Failure> {
    let mut taken = HashSet::new();
    for Found { label, value: Document { path, content } } in all {
        let place = progress.home.join(path);
        let key = format!("document {}", path.display());
        if !taken.insert(path) {
            progress.leave_out(label, "Another in the same set-up has its name.");
        } else if is_there(&place, content) || base::policy::real_path(&place) == base::policy::real_path(&label.from) {
            progress.present(label);
        } else if place.symlink_metadata().is_ok() {
            progress.leave_out(label, format!("{} is there with other content, and stays as it is.", place.display()));
        } else if let Some(reason) = progress.objection(&key, &place, "") {
            progress.leave_out(label, reason);
        } else {
            progress.add(label, format!("To {}.", place.parent().unwrap_or(&place).display()), &key, "");
            progress.write(|| match content {
                Content::Text(text) => files::write_private(&place, text.as_bytes()),
                Content::Folder(files) => copy_folder(files, &place).map_err(|error| cannot("write", &place, error)),
            })?;
        }
    }
    Ok(())
}

fn is_there(place: &Path, content: &Content) -> bool {
    let bytes = |file: &Path| base::files::load(file, base::files::LARGEST_EDITABLE).ok().flatten();
    match content {
        Content::Text(text) => bytes(place).is_some_and(|bytes| bytes == text.as_bytes()),
        Content::Folder(files) => {
            files.iter().all(|(name, file)| bytes(&place.join(name)).is_some_and(|copy| Some(copy) == bytes(file)))
        }
    }
}

/// The folder appears whole or not at all.
fn copy_folder(files: &[(PathBuf, PathBuf)], place: &Path) -> io::Result<()> {
    let above = place.parent().ok_or(io::ErrorKind::InvalidInput)?;
    base::files::private_folder(above)?;
    let draft = tempfile::tempdir_in(above)?;
    let folder = draft.path().join("skill");
    for (name, file) in files {
        let copy = folder.join(name);
        copy.parent().map_or(Ok(()), base::files::private_folder)?;
        fs::copy(file, copy)?;
    }
    fs::rename(folder, place)
}
