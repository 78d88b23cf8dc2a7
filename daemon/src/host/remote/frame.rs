//! What two devices put into the relay's messages.

use bytes::Bytes;

/// The frames of one pairing, channel or letter share it.
pub type ExchangeId = [u8; 8];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Pair = 1,
    Open,
    Accept,
    Start,
    Data,
    Close,
    Letter,
}

/// Why an exchange ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Done,
    Broken,
    Unpaired,
    Off,
    Busy,
    Paired,
    BadCode,
}

pub struct Frame {
    pub kind: Kind,
    pub exchange: ExchangeId,
    pub body: Bytes,
}

impl Frame {
    /// None if it is too short, or of a kind that a later version has added.
    pub fn parse(payload: &Bytes) -> Option<Self> {
        use Kind::*;
        let (number, rest) = payload.split_first()?;
        let kind = [Pair, Open, Accept, Start, Data, Close, Letter].into_iter().find(|kind| *kind as u8 == *number)?;
        let (exchange, body) = rest.split_first_chunk()?;
        Some(Self { kind, exchange: *exchange, body: payload.slice_ref(body) })
    }

    pub fn close(exchange: ExchangeId, reason: Reason) -> Self {
        Self { kind: Kind::Close, exchange, body: reason.word().into() }
    }

    pub fn bytes(&self) -> Vec<u8> {
        [&[self.kind as u8], &self.exchange[..], &self.body].concat()
    }
}

impl Reason {
    pub fn parse(word: &[u8]) -> Self {
        use Reason::*;
        [Broken, Unpaired, Off, Busy, Paired, BadCode]
            .into_iter()
            .find(|it| it.word().as_bytes() == word)
            .unwrap_or(Done)
    }

    fn word(self) -> &'static str {
        match self {
            Self::Done => "done",
            Self::Broken => "broken",
            Self::Unpaired => "unpaired",
            Self::Off => "off",
            Self::Busy => "busy",
            Self::Paired => "paired",
            Self::BadCode => "bad_code",
        }
    }
}

impl From<super::sealing::Broken> for Reason {
    fn from(_: super::sealing::Broken) -> Self {
        Self::Broken
    }
}
