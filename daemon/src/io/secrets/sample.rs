//! Recognises files that are there to be copied and filled in, such as `.env.example` and `config.sample.yml`.

use std::path::Path;

use super::{dotenv, name, watch};

const MARKS: &[&str] = &["example", "sample", "template", "dist", "tmpl"];

fn words(path: &Path) -> impl Iterator<Item = &str> {
    dotenv::file_name(path).split(['.', '-', '_']).filter(|word| !word.is_empty())
}

pub fn is_named(path: &Path) -> bool {
    // By itself, as in `template.yaml`, the word is just a name.
    let skipped = usize::from(!dotenv::is_named(path));
    words(path).skip(skipped).any(|word| name::is_among(word, MARKS))
}

/// What a sample's name shares with those of its copies: `env` for both `.env.example` and `.env.local`.
pub fn family(path: &Path) -> &str {
    if dotenv::is_named(path) { "env" } else { words(path).next().unwrap_or_default() }
}

/// What the file holds that this one is the sample of. A sample that was copied from it has its real secrets. There is
/// none for a sample of a `.env` file, as the secrets in those are known in any case.
pub fn original(path: &Path) -> Option<String> {
    let mark = words(path).skip(1).find(|word| name::is_among(word, MARKS)).filter(|_| !dotenv::is_named(path))?;
    let (before, after) = dotenv::file_name(path).rsplit_once(mark)?;
    watch::text_of(&path.with_file_name(format!("{}{after}", before.strip_suffix(['.', '-', '_'])?)))
}
