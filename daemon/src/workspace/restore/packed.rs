//! Git keeps a ref in a file of its own, or else in `packed-refs`, and `git gc` moves it there at any time. So a ref
//! whose file is missing may still have a value.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::git;
use crate::io::files::{self, LARGEST_EDITABLE};

const NAME: &str = "packed-refs";

/// Reads each repository's file once.
#[derive(Default)]
pub struct PackedRefs(HashMap<PathBuf, HashMap<String, String>>);

impl PackedRefs {
    /// The packed value of the ref whose own file is at `path`, as that file would hold it.
    pub fn value(&mut self, path: &Path) -> Option<String> {
        let (folder, name) = git::ref_name(path)?;
        self.0.entry(folder.to_owned()).or_insert_with(|| read(&folder.join(NAME))).get(&name).cloned()
    }
}

pub fn is_file(path: &Path) -> bool {
    path.ends_with(NAME)
}

fn read(file: &Path) -> HashMap<String, String> {
    let bytes = files::load(file, LARGEST_EDITABLE).ok().flatten().unwrap_or_default();
    let entry = |line: &str| line.split_once(' ').map(|(id, name)| (name.to_owned(), format!("{id}\n")));
    bytes.to_str_lossy().lines().filter_map(entry).collect()
}
