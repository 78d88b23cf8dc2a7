//! The devices' keys, and HPKE between them. `docs/remote-protocol.md` says what is sealed when.

use std::fmt;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use hpke::aead::{AeadCtxR, AeadCtxS, AesGcm128};
use hpke::kdf::HkdfSha256;
use hpke::kem::DhP256HkdfSha256 as Curve;
use hpke::{Deserializable, Kem, OpModeR, OpModeS, PskBundle, Serializable};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// The length of a public key, and of an encapsulated one.
pub const KEY_BYTES: usize = 65;

/// A message did not open. The cause is not told, as that would only help an attacker.
#[derive(Debug)]
pub struct Broken;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct DeviceId(#[serde(with = "hex")] pub [u8; 16]);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct PublicKey(<Curve as Kem>::PublicKey);

#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct KeyPair {
    private: <Curve as Kem>::PrivateKey,
    pub public: PublicKey,
}

/// What both ends must agree on for anything to open.
#[derive(Clone, Copy)]
pub struct Purpose<'a> {
    pub info: &'a [u8],
    pub secret: Option<&'a [u8]>,
}

pub struct Sealer(AeadCtxS<AesGcm128, HkdfSha256, Curve>);

/// It opens only what its sealer sealed next.
pub struct Opener(AeadCtxR<AesGcm128, HkdfSha256, Curve>);

impl PublicKey {
    /// Gives the key at the start of `bytes`, and the rest.
    pub fn split(bytes: &[u8]) -> Result<(Self, &[u8]), Broken> {
        let (key, rest) = bytes.split_at_checked(KEY_BYTES).ok_or(Broken)?;
        Ok((Self(Deserializable::from_bytes(key)?), rest))
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.0.to_bytes().to_vec()
    }

    pub fn id(&self) -> DeviceId {
        let hash = Sha256::digest(self.bytes());
        DeviceId(std::array::from_fn(|at| hash[at]))
    }
}

impl KeyPair {
    pub fn generate() -> Self {
        let (private, public) = Curve::gen_keypair();
        Self { private, public: PublicKey(public) }
    }

    /// Begins to seal for `recipient`, as this key. Gives the encapsulated key with the sealed `text` after it.
    pub fn seal(&self, recipient: &PublicKey, purpose: Purpose, text: &[u8]) -> Result<(Vec<u8>, Sealer), Broken> {
        let own = (self.private.clone(), self.public.0.clone());
        let mode = match purpose.secret {
            Some(secret) => OpModeS::AuthPsk(own, PskBundle::new(secret, purpose.info)?),
            None => OpModeS::Auth(own),
        };
        let (encapsulated, context) = hpke::setup_sender(&mode, &recipient.0, purpose.info)?;
        let mut sealer = Sealer(context);
        Ok(([encapsulated.to_bytes().to_vec(), sealer.seal(text)?].concat(), sealer))
    }

    /// Opens what [`Self::seal`] gave, if `sender` sealed it for this key.
    pub fn open(&self, sender: &PublicKey, purpose: Purpose, sealed: &[u8]) -> Result<(Vec<u8>, Opener), Broken> {
        let mode = match purpose.secret {
            Some(secret) => OpModeR::AuthPsk(sender.0.clone(), PskBundle::new(secret, purpose.info)?),
            None => OpModeR::Auth(sender.0.clone()),
        };
        let (encapsulated, sealed) = sealed.split_at_checked(KEY_BYTES).ok_or(Broken)?;
        let encapsulated = Deserializable::from_bytes(encapsulated)?;
        let mut opener = Opener(hpke::setup_receiver(&mode, &self.private, &encapsulated, purpose.info)?);
        Ok((opener.open(sealed)?, opener))
    }
}

impl Sealer {
    pub fn seal(&mut self, text: &[u8]) -> Result<Vec<u8>, Broken> {
        Ok(self.0.seal(text, &[])?)
    }
}

impl Opener {
    pub fn open(&mut self, sealed: &[u8]) -> Result<Vec<u8>, Broken> {
        Ok(self.0.open(sealed, &[])?)
    }
}

pub fn random<const BYTES: usize>() -> Result<[u8; BYTES], harness_api::Failure> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).map(|()| bytes).map_err(|error| {
        harness_api::Failure::new(harness_api::ErrorCode::Internal, format!("The system gives no randomness: {error}."))
    })
}

impl From<hpke::HpkeError> for Broken {
    fn from(_: hpke::HpkeError) -> Self {
        Self
    }
}

impl fmt::Display for DeviceId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&hex::encode(self.0))
    }
}

fn decode<Key: Deserializable>(text: &str) -> Result<Key, &'static str> {
    BASE64_URL_SAFE_NO_PAD.decode(text).ok().and_then(|bytes| Key::from_bytes(&bytes).ok()).ok_or("a key is damaged")
}

impl TryFrom<String> for PublicKey {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        decode(&text).map(Self)
    }
}

impl From<PublicKey> for String {
    fn from(key: PublicKey) -> Self {
        BASE64_URL_SAFE_NO_PAD.encode(key.bytes())
    }
}

impl TryFrom<String> for KeyPair {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        decode(&text).map(|private| Self { public: PublicKey(Curve::sk_to_pk(&private)), private })
    }
}

impl From<KeyPair> for String {
    fn from(pair: KeyPair) -> Self {
        BASE64_URL_SAFE_NO_PAD.encode(pair.private.to_bytes())
    }
}
