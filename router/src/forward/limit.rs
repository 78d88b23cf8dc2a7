//! The limit on a reply's tokens. A budget needs one, and the router adds one only where none holds or it must be lower.

use model_wire::Quirk;
use model_wire::refusal::{Cause, Kind, Refusal};
use model_wire::request::{OUTPUT_FIELDS, USUAL_OUTPUT};

use crate::accounts::Model;

/// A reply with less is of no use.
pub const LEAST_TOKENS: u64 = 256;
/// The limits that are tried when an endpoint refuses the router's own.
const FALLBACKS: [u64; 2] = [8192, 4096];

#[derive(Clone, Copy)]
pub struct OutputLimit {
    /// The most that the reply can have.
    pub tokens: u64,
    /// The highest limit that the router writes of its own accord.
    pub ceiling: u64,
    /// Whether `tokens` holds without being written.
    is_in_force: bool,
    is_asked: bool,
}

impl OutputLimit {
    pub fn new(asked: Option<u64>, model: &Model, learned: Option<u64>) -> Self {
        let stated = asked.into_iter().chain(model.known.abilities.max_output).min();
        let known = stated.into_iter().chain(model.window).min();
        let ceiling = asked.or(learned).or(stated).unwrap_or(USUAL_OUTPUT);
        Self { tokens: known.unwrap_or(ceiling), ceiling, is_in_force: known.is_some(), is_asked: asked.is_some() }
    }

    /// The limit to write, if any, when so many tokens are paid for. `room` gives what the window has left.
    pub fn imposed(&self, paid: u64, room: impl FnOnce() -> Option<u64>) -> Option<u64> {
        // A client's own limit is written anew, as it may have two, of which one means none.
        if self.is_in_force && !self.is_asked && paid >= self.tokens {
            return None;
        }
        let room = if self.is_asked { None } else { room() };
        Some(paid.min(self.ceiling).min(room.map_or(u64::MAX, |room| room.max(LEAST_TOKENS))))
    }

    /// Goes lower if it was the router's own limit that was refused. The lower limit is learned for other requests too, unless it was
    /// this one's length that left no room.
    pub fn fall_back(&mut self, imposed: Option<u64>, refusal: &Refusal, learned: &mut Vec<Quirk>) -> bool {
        let is_overflow = refusal.kind() == Kind::Final(Cause::ContextOverflow);
        let is_meant = !self.is_asked && (is_overflow || refusal.says(&OUTPUT_FIELDS));
        let lower = FALLBACKS.into_iter().find(|tokens| is_meant && imposed.is_some_and(|imposed| *tokens < imposed));
        let Some(lower) = lower else { return false };
        self.tokens = lower;
        self.ceiling = lower;
        self.is_in_force = false;
        if !is_overflow {
            learned.push(Quirk::OutputLimit(lower));
        }
        true
    }
}
