//! Reads a relay token and judges it. The key and the time are passed in.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::signature::{ED25519, UnparsedPublicKey};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::clock::DAY;
use crate::protocol::{Code, Failure};

const AUDIENCE: &str = "horon-relay";
/// No token may last longer, so a sign-out need not be remembered for ever.
pub const MAX_LIFE: i64 = DAY;
/// How far the issuer's clock may be ahead.
const SKEW: i64 = 60_000;

/// What a good token says. Its times are in milliseconds.
#[derive(Debug)]
pub struct Claims {
    pub account: String,
    pub issued: i64,
    pub expires: i64,
    /// Whether it may sign the account out or delete it. The issuer gives no such token to a device.
    pub manages_account: bool,
}

/// A token whose signature has not been checked.
pub struct Token<'a> {
    pub kid: String,
    signed: &'a str,
    body: &'a str,
    signature: Vec<u8>,
}

#[derive(Deserialize)]
struct Header {
    alg: String,
    kid: String,
    crit: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Body {
    iss: String,
    aud: Audience,
    sub: String,
    iat: f64,
    exp: f64,
    nbf: Option<f64>,
    scope: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Audience {
    One(String),
    Several(Vec<String>),
}

impl<'a> Token<'a> {
    pub fn read(text: &'a str) -> Result<Self, Failure> {
        let read = || {
            let (signed, signature) = text.rsplit_once('.')?;
            let (header, body) = signed.split_once('.')?;
            let header = decode::<Header>(header).filter(|header| header.alg == "EdDSA" && header.crit.is_none())?;
            Some(Self { kid: header.kid, signed, body, signature: URL_SAFE_NO_PAD.decode(signature).ok()? })
        };
        read().ok_or(unauthorized("The token is not an EdDSA JWT with a `kid`."))
    }

    pub fn check(&self, key: &[u8], issuer: &str, now: i64) -> Result<Claims, Failure> {
        let verified = UnparsedPublicKey::new(&ED25519, key).verify(self.signed.as_bytes(), &self.signature);
        verified.map_err(|_| unauthorized("The token's signature is wrong."))?;
        let body: Body =
            decode(self.body).ok_or(unauthorized("The token needs `iss`, `aud`, `sub`, `iat` and `exp`."))?;
        let millis = |seconds: f64| (seconds * 1000.0) as i64;
        let manages_account = body.scope.is_some_and(|scopes| scopes.split(' ').any(|scope| scope == "account"));
        let claims = Claims { account: body.sub, issued: millis(body.iat), expires: millis(body.exp), manages_account };
        let for_the_relay = match &body.aud {
            Audience::One(audience) => audience == AUDIENCE,
            Audience::Several(audiences) => audiences.iter().any(|audience| audience == AUDIENCE),
        };
        if body.iss != issuer {
            Err(unauthorized("The token is from another issuer than this relay's."))
        } else if !for_the_relay {
            Err(unauthorized("The token's audience is not the relay."))
        } else if !(1..=255).contains(&claims.account.len()) || claims.account.contains(char::is_control) {
            Err(unauthorized("The token's subject is not an account's id."))
        } else if claims.expires <= now {
            Err(Failure::EXPIRED)
        } else if claims.issued.max(body.nbf.map_or(0, millis)) > now + SKEW {
            Err(unauthorized("The token is not valid yet. Check the clocks of the relay and the issuer."))
        } else if claims.expires.saturating_sub(claims.issued) > MAX_LIFE {
            Err(unauthorized("The token lasts longer than a day."))
        } else {
            Ok(claims)
        }
    }
}

fn decode<Part: DeserializeOwned>(text: &str) -> Option<Part> {
    serde_json::from_slice(&URL_SAFE_NO_PAD.decode(text).ok()?).ok()
}

fn unauthorized(message: &'static str) -> Failure {
    Failure::new(Code::Unauthorized, message)
}
