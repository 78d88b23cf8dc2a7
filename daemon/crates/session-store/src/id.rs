//! A session's id is the name of its folder, so that a folder copied in under any name is a session.

use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Error;

/// Always one plain, visible component of a path.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, derive_more::Display)]
#[serde(try_from = "String")]
pub struct SessionId(Arc<str>);

impl SessionId {
    /// Random from the first character on, so that three or four of them name a session. It has no vowels, to spell
    /// no word, and nothing that looks like another character.
    pub(crate) fn random() -> Self {
        const ALPHABET: &[u8] = b"bcdfghjkmnpqrstvwxz23456789";
        let pick = |_| char::from(ALPHABET[fastrand::usize(..ALPHABET.len())]);
        Self((0..10).map(pick).collect::<String>().into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for SessionId {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let forbidden = |c: char| c.is_control() || std::path::is_separator(c) || (cfg!(windows) && c == ':');
        if name.is_empty() || name.len() > 255 || name.starts_with('.') || name.contains(forbidden) {
            return Err(Error::no_session(&name[..name.floor_char_boundary(80)]));
        }
        Ok(Self(name.into()))
    }
}

impl TryFrom<String> for SessionId {
    type Error = Error;

    fn try_from(name: String) -> Result<Self, Error> {
        name.parse()
    }
}
