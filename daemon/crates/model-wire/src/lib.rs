//! The three formats in which models are asked and answer: chat, Responses and Messages. It writes requests, reads
//! replies and makes sense of refusals, all without IO. How endpoints differ within a format is data, a [`Dialect`].

pub mod adaptation;
mod dialect;
pub mod effort;
mod json;
pub mod leaked;
pub mod refusal;
mod reply;
pub mod request;
pub mod schema;
pub mod stream;

pub use provider_core::Api;

pub use self::dialect::{Dialect, Quirk};
pub use self::json::{number, parse_loosely};
pub use self::reply::{Call, CallPiece, Piece, REASONING_FIELDS, Reply, Usage};
