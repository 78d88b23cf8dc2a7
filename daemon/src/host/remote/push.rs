//! Sends one Web Push message (RFC 8291 and 8292). A device names the address, so that must be a public one.

use std::net::IpAddr;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use harness_api::{ErrorCode, Failure, PushSubscription};
use serde_json::json;
use session_store::SessionId;
use url::Url;
use web_push_native::p256::ecdsa::signature::Signer;
use web_push_native::p256::ecdsa::{Signature, SigningKey};
use web_push_native::{Auth, p256};

use crate::io::egress::{self, Body, Egress, Method, Request, StatusCode, address, header};
use crate::io::environment::Environment;
use crate::io::failure::invalid;

const ENDPOINT_BYTES: usize = 2048;
/// How long the push service keeps a message for a device that is off, and how long its signature lasts.
const LIFETIME_SECONDS: u64 = 12 * 60 * 60;

pub struct Recipient {
    endpoint: Url,
    key: p256::PublicKey,
    auth: Auth,
    signer: SigningKey,
    /// The deployment's address, which is whom a push service can contact.
    contact: String,
    /// Only a deployment on this computer, which is for trying Horon, may have its push service here too.
    is_local: bool,
}

impl Recipient {
    pub fn new(subscription: &PushSubscription, deployment: &Url) -> Result<Self, Failure> {
        let endpoint = Url::parse(&subscription.endpoint).ok().filter(|url| url.as_str().len() <= ENDPOINT_BYTES);
        let endpoint = endpoint.ok_or_else(|| invalid("The subscription's endpoint is not a URL."))?;
        let is_local = egress::is_loopback(deployment) && egress::is_loopback(&endpoint);
        if !is_local && (endpoint.scheme() != "https" || address::private_host(&endpoint).is_some()) {
            return Err(invalid("A push service must have a public https address."));
        }
        let contact = format!("https://{}", egress::host(deployment));
        let with_keys = || {
            let decode = |text: &str| BASE64.decode(text).ok();
            let key = p256::PublicKey::from_sec1_bytes(&decode(&subscription.p256dh)?).ok()?;
            let auth = <[u8; 16]>::try_from(decode(&subscription.auth)?).ok()?.into();
            let signer = SigningKey::from_slice(&decode(&subscription.vapid_key)?).ok()?;
            Some(Self { endpoint, key, auth, signer, contact, is_local })
        };
        with_keys().ok_or_else(|| invalid("A key of the subscription is damaged."))
    }

    /// Fails with `not_found` if the subscription has ended, and with `unreachable` if trying again may help.
    pub async fn send(
        &self,
        egress: &Egress,
        session: &SessionId,
        env: &Environment,
        text: &str,
    ) -> Result<(), Failure> {
        let sealed = web_push_native::encrypt(text.into(), &self.key, &self.auth);
        let sealed = sealed.map_err(|error| invalid(format!("The notification cannot be encrypted: {error}.")))?;
        let mut request = Request::new("push", Method::POST, self.endpoint.clone(), env.clone());
        request.session = Some(session.clone());
        request.body = Body::Upload(sealed.into());
        request.follow_redirects = false;
        request.addresses = self.addresses(env).await?;
        for (name, value) in [
            ("authorization", self.authorization().as_str()),
            ("content-encoding", "aes128gcm"),
            ("content-type", "application/octet-stream"),
            ("ttl", &LIFETIME_SECONDS.to_string()),
            ("urgency", "high"),
        ] {
            let value = header::HeaderValue::from_str(value).map_err(|error| invalid(error.to_string()))?;
            request.headers.insert(name, value);
        }
        let status = egress.send(request).await?.status();
        let code = match status {
            _ if status.is_success() => return Ok(()),
            StatusCode::NOT_FOUND | StatusCode::GONE => ErrorCode::NotFound,
            _ if status == StatusCode::TOO_MANY_REQUESTS || status.is_server_error() => ErrorCode::Unreachable,
            _ => ErrorCode::Provider,
        };
        Err(Failure::new(code, format!("The push service answered {status}.")))
    }

    async fn addresses(&self, env: &Environment) -> Result<Option<Vec<IpAddr>>, Failure> {
        if self.is_local {
            return Ok(None);
        }
        let addresses = address::resolve(&self.endpoint, env).await;
        let addresses = addresses.map_err(|error| Failure::new(ErrorCode::Unreachable, error.to_string()))?;
        if addresses.iter().any(|it| address::private_address(it).is_some()) {
            return Err(invalid("The push service's name leads to a private address."));
        }
        Ok(Some(addresses))
    }

    fn authorization(&self) -> String {
        let expires = session_store::now() / 1000 + LIFETIME_SECONDS;
        let claims =
            json!({ "aud": self.endpoint.origin().ascii_serialization(), "exp": expires, "sub": self.contact });
        let signed =
            [json!({ "typ": "JWT", "alg": "ES256" }), claims].map(|part| BASE64.encode(part.to_string())).join(".");
        let signature: Signature = self.signer.sign(signed.as_bytes());
        let key = self.signer.verifying_key().to_encoded_point(false);
        format!("vapid t={signed}.{}, k={}", BASE64.encode(signature.to_bytes()), BASE64.encode(key))
    }
}
