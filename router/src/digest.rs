//! Hashes that stand for tokens, conversations and calls, and random names.

use ring::digest::{Context, SHA256, digest};

pub type Digest = [u8; 32];

/// Plain SHA-256, as `sha256sum` gives it.
pub fn sha256(bytes: &[u8]) -> Digest {
    digest(&SHA256, bytes).as_ref().try_into().expect("SHA-256 has 32 bytes")
}

/// No other list of parts has the same.
pub fn of_parts(parts: &[&[u8]]) -> Digest {
    let mut context = Context::new(&SHA256);
    for part in parts {
        context.update(&(part.len() as u64).to_le_bytes());
        context.update(part);
    }
    context.finish().as_ref().try_into().expect("SHA-256 has 32 bytes")
}

pub fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    bytes
}

/// A client's token.
pub fn new_token() -> String {
    format!("hr_{}", hex::encode(random::<24>()))
}
