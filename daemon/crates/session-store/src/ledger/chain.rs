//! The latest request of one purpose, against which the next is stored. Only the part of a body that follows the
//! common start is copied or hashed, so a step costs little more than one comparison of the two.

use std::ops::Range;

use sha2::{Digest, Sha256};

use super::delta::{self, Delta};
use super::stored::{Names, Stored};
use crate::{Blobs, Result};

/// The hash's state is kept at each multiple of this.
const STRIDE: usize = 16 << 10;

#[derive(Default)]
pub(super) struct Chain {
    /// The entry that the next may copy from.
    pub id: Option<u64>,
    pub names: Names,
    pub body: Vec<u8>,
    states: Vec<Sha256>,
    /// The bytes to read to put the body together.
    pub weight: u64,
}

impl Chain {
    /// Follows `entries` from the first on. `None` unless that gives exactly the last one's body.
    pub fn replay<'a>(entries: impl Iterator<Item = &'a Stored>, blobs: &Blobs) -> Result<Option<Self>> {
        let mut chain = Self::default();
        let mut sha256 = "";
        for stored in entries {
            let Some(body) = stored.body.as_ref().filter(|_| stored.base == chain.id) else { return Ok(None) };
            if body.delta(blobs)?.apply(&mut chain.body).is_none() {
                return Ok(None);
            }
            chain.names.apply(stored);
            chain.id = Some(stored.id);
            sha256 = &stored.sha256;
            chain.weight = chain.weight.saturating_add(stored.weight());
        }
        Ok((chain.sha256() == sha256).then_some(chain))
    }

    /// Moves on to the next body. Returns it as a delta from `self.id`, and the range that changed.
    pub fn advance(&mut self, parts: &[&[u8]]) -> (Delta<u8>, Range<usize>) {
        let (same, rest) = delta::split(&self.body, parts);
        let (delta, changed) = delta::of_body(&self.body, same, &rest);
        self.body.truncate(same);
        self.body.extend_from_slice(&rest);
        self.states.truncate(same / STRIDE);
        // Starting anew now and then keeps reading a body in proportion to its size, for a quarter more disk at most.
        if self.id.is_some() && self.weight > 4 * self.body.len() as u64 + (64 << 10) {
            self.id = None;
            self.weight = 0;
            self.names = Names::default();
            return (Delta::whole(&self.body), changed);
        }
        (delta, changed)
    }

    pub fn sha256(&mut self) -> String {
        let mut state = self.states.last().cloned().unwrap_or_default();
        for stride in self.body[self.states.len() * STRIDE..].chunks(STRIDE) {
            state.update(stride);
            if stride.len() == STRIDE {
                self.states.push(state.clone());
            }
        }
        hex::encode(state.finalize())
    }
}
