//! Names a file's content the way that git names a blob, so that what git has stored already can be found by it.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use sha1::{Digest, Sha1};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ContentId(pub [u8; 20]);

impl ContentId {
    pub fn of(content: &[u8]) -> Self {
        Self(Sha1::new().chain_update(Self::header(content)).chain_update(content).finalize().into())
    }

    /// What git puts before a blob's content.
    pub fn header(content: &[u8]) -> String {
        format!("blob {}\0", content.len())
    }

    pub fn parse(text: &str) -> Option<Self> {
        let mut bytes = [0; 20];
        hex::decode_to_slice(text, &mut bytes).ok().map(|()| Self(bytes))
    }

    pub fn hex(&self) -> String {
        hex::encode(self.0)
    }
}

impl Serialize for ContentId {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        if to.is_human_readable() { self.hex().serialize(to) } else { self.0.serialize(to) }
    }
}

impl<'de> Deserialize<'de> for ContentId {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        if !from.is_human_readable() {
            return Deserialize::deserialize(from).map(Self);
        }
        Self::parse(&String::deserialize(from)?).ok_or_else(|| de::Error::custom("not 40 hexadecimal digits"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_what_git_hash_object_prints() {
        assert_eq!(ContentId::of(b"one\n").hex(), "5626abf0f72e58d7a153368ba57db4c673c0e171");
    }
}
