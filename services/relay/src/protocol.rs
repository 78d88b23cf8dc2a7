//! The messages of docs/remote-protocol.md, and the limits on their size. Nothing here does IO.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use bytes::Bytes;
use serde::{Deserialize, Serialize, Serializer};

pub const MAX_PAYLOAD: usize = 64 * 1024;
/// The recipient's id and the `ref`.
pub const HEADER: usize = 20;
/// What a message counts for in a queue and in a rate beyond its bytes, so that small ones are limited too.
pub const OVERHEAD: i64 = 256;
const MAX_TEXT: usize = 8 * 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct DeviceId(pub [u8; 16]);

impl FromStr for DeviceId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut bytes = [0; 16];
        let lowercase = !text.bytes().any(|digit| digit.is_ascii_uppercase());
        match hex::decode_to_slice(text, &mut bytes) {
            Ok(()) if lowercase => Ok(Self(bytes)),
            _ => Err("a device's id is 32 lowercase hexadecimal digits"),
        }
    }
}

impl TryFrom<String> for DeviceId {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl fmt::Display for DeviceId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&hex::encode(self.0))
    }
}

impl Serialize for DeviceId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ConnectionId(pub i64);

impl Serialize for ConnectionId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{:016x}", self.0))
    }
}

/// What a device says of itself. It cannot change during a connection.
#[derive(Serialize, Deserialize)]
pub struct Description {
    pub id: DeviceId,
    pub name: String,
    pub platform: String,
    #[serde(default)]
    pub capabilities: Vec<String>,
}

impl Description {
    fn check(&self) -> Result<(), Failure> {
        let long_capability = self.capabilities.iter().any(|capability| capability.len() > 32);
        if self.name.len() > 256 || self.platform.len() > 64 || self.capabilities.len() > 16 || long_capability {
            let limits = "A device may have a name of 256 bytes, a platform of 64, and 16 capabilities of 32 each.";
            return Err(Failure::new(Code::TooLarge, limits));
        }
        let mut texts = [&self.name, &self.platform].into_iter().chain(&self.capabilities);
        if texts.any(|text| text.contains(char::is_control)) {
            return Err(Failure::new(Code::Invalid, "A device's description may hold no control characters."));
        }
        Ok(())
    }
}

#[derive(Serialize)]
pub struct Device {
    #[serde(flatten)]
    pub description: Description,
    pub last_seen: i64,
    pub online: bool,
    pub connection: Option<ConnectionId>,
}

#[derive(Deserialize)]
pub struct Hello {
    pub token: String,
    pub device: Description,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum FromDevice {
    Hello(Hello),
    Token {
        token: String,
    },
    Ack {
        seq: i64,
    },
    Ping,
    /// It may come from a newer client, and is passed over.
    #[serde(other)]
    Unknown,
}

impl FromDevice {
    pub fn read(text: &str) -> Result<Self, Failure> {
        if text.len() > MAX_TEXT {
            return Err(Failure::TOO_LARGE);
        }
        let unreadable =
            |error| Failure { code: Code::Invalid, message: format!("Unreadable message: {error}.").into() };
        let message = serde_json::from_str(text).map_err(unreadable)?;
        if let Self::Hello(hello) = &message {
            hello.device.check()?;
        }
        Ok(message)
    }
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum FromRelay<'a> {
    Welcome { devices: &'a [Device], heartbeat_ms: i64 },
    Presence { device: &'a Device },
    Removed { id: DeviceId },
    Pong,
    Stored { r#ref: u32 },
    Refused { r#ref: u32, to: DeviceId, code: Code, message: &'a str },
    Error(&'a Failure),
}

/// A binary message to the relay.
pub struct Envelope {
    pub to: DeviceId,
    pub reference: u32,
    pub payload: Bytes,
}

impl Envelope {
    pub fn read(bytes: Bytes) -> Result<Self, Failure> {
        let header = bytes.split_first_chunk().and_then(|(to, rest)| Some((*to, *rest.first_chunk()?)));
        let short = Failure::new(Code::Invalid, "A binary message begins with the recipient's id and a `ref`.");
        let (to, reference) = header.ok_or(short)?;
        Ok(Self { to: DeviceId(to), reference: u32::from_be_bytes(reference), payload: bytes.slice(HEADER..) })
    }

    pub fn size(&self) -> i64 {
        self.payload.len() as i64 + OVERHEAD
    }
}

/// A binary message from the relay.
pub fn delivery(seq: i64, sender: DeviceId, payload: &[u8]) -> Vec<u8> {
    [&seq.to_be_bytes()[..], &sender.0, payload].concat()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Code {
    Unauthorized,
    Forbidden,
    Replaced,
    Removed,
    TooManyDevices,
    TooLarge,
    RateLimited,
    Invalid,
    Unavailable,
    UnknownDevice,
    QueueFull,
}

impl Code {
    pub fn name(self) -> &'static str {
        match self {
            Self::Unauthorized => "unauthorized",
            Self::Forbidden => "forbidden",
            Self::Replaced => "replaced",
            Self::Removed => "removed",
            Self::TooManyDevices => "too_many_devices",
            Self::TooLarge => "too_large",
            Self::RateLimited => "rate_limited",
            Self::Invalid => "invalid",
            Self::Unavailable => "unavailable",
            Self::UnknownDevice => "unknown_device",
            Self::QueueFull => "queue_full",
        }
    }
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// Why a connection ends, or a request or a message is refused.
#[derive(Debug, Serialize)]
pub struct Failure {
    pub code: Code,
    pub message: Cow<'static, str>,
}

impl Failure {
    pub const EXPIRED: Self = Self::new(Code::Unauthorized, "The token has expired. Get a new one.");
    pub const SIGNED_OUT: Self = Self::new(Code::Unauthorized, "The account was signed out everywhere. Sign in again.");
    pub const TOO_LARGE: Self = Self::new(Code::TooLarge, "A payload may have 64 KiB, and a text message 8 KiB.");
    pub const UNKNOWN_DEVICE: Self = Self::new(Code::UnknownDevice, "The account has no such device.");
    pub const NO_DATABASE: Self = Self::new(Code::Unavailable, "The relay cannot reach its database. Try again soon.");
    pub const STOPPING: Self = Self::new(Code::Unavailable, "The relay is stopping. Connect again.");

    pub const fn new(code: Code, message: &'static str) -> Self {
        Self { code, message: Cow::Borrowed(message) }
    }
}
