//! Reads TOML into a type, with the line of what is wrong and a warning for each key that the type does not know.

use serde::de::DeserializeOwned;
use serde_ignored::Path;
use toml::Spanned;
use toml::de::DeTable;

use super::keys;

/// It never quotes the line, which may hold a key.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct ConfigError {
    pub line: usize,
    pub cause: String,
}

impl ConfigError {
    pub fn at(text: &str, offset: usize, mut cause: String) -> Self {
        let line = text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1;
        let written = text.lines().nth(line - 1).unwrap_or_default();
        if written.contains(['\u{201c}', '\u{201d}', '\u{2018}', '\u{2019}']) {
            cause.push_str(" (this line has curly quotes: use straight ones)");
        } else if written.contains('\u{a0}') {
            cause.push_str(" (this line has a no-break space: use a plain one)");
        }
        Self { line, cause }
    }
}

pub fn read<T: DeserializeOwned>(text: &str, known: &[&str]) -> Result<(T, Vec<String>), ConfigError> {
    let (value, unknown) = read_with_unknown(text)?;
    Ok((value, unknown.iter().map(|path| keys::warning(path, known)).collect()))
}

/// Takes an unknown key as an error. A `known` one that the type passes over is left for another type to read.
pub fn read_strictly<T: DeserializeOwned>(text: &str, known: &[&str]) -> Result<T, ConfigError> {
    let (value, unknown) = read_with_unknown(text)?;
    let Some(path) = unknown.iter().find(|path| !keys::is_known(path, known)) else { return Ok(value) };
    let document = DeTable::parse(text).ok();
    let mut table = document.as_ref().map(Spanned::get_ref);
    let mut offset = 0;
    for part in path {
        let Some((key, inner)) = table.and_then(|table| table.get_key_value(part.as_str())) else { break };
        table = inner.get_ref().as_table();
        offset = key.span().start;
    }
    let hint = keys::hint(path, known).unwrap_or_default();
    Err(ConfigError::at(text, offset, format!("The key {} is unknown.{hint}", path.join("."))))
}

fn read_with_unknown<T: DeserializeOwned>(text: &str) -> Result<(T, Vec<Vec<String>>), ConfigError> {
    let broken = |error: toml::de::Error| {
        ConfigError::at(text, error.span().map_or(0, |span| span.start), error.message().into())
    };
    let mut unknown = Vec::new();
    let document = toml::Deserializer::parse(text).map_err(broken)?;
    let value = serde_ignored::deserialize(document, |path| unknown.push(parts(&path)));
    Ok((value.map_err(broken)?, unknown))
}

fn parts(path: &Path<'_>) -> Vec<String> {
    match path {
        Path::Root => Vec::new(),
        // `Spanned` passes its value under a key of its own.
        Path::Map { parent, key } if !key.starts_with("$__") => [parts(parent), vec![key.clone()]].concat(),
        Path::Map { parent, .. }
        | Path::Seq { parent, .. }
        | Path::Some { parent }
        | Path::NewtypeStruct { parent }
        | Path::NewtypeVariant { parent } => parts(parent),
    }
}
