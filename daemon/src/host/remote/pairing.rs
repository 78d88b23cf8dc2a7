//! The one-time link with which a device pairs: making it, and taking the device that brings it.

use std::sync::Arc;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use harness_api::{ErrorCode, Failure, Pairing};
use qrcode::{Color, EcLevel, QrCode};
use serde::{Deserialize, Serialize};
use url::Url;

use super::Remote;
use super::frame::Reason;
use super::saved::{Device, Saved, short_name};
use super::sealing::{self, DeviceId, PublicKey, Purpose};
use crate::io::failure::invalid;

const LIFETIME_MS: u64 = 10 * 60 * 1000;
const MOST_DEVICES: usize = 20;
const MARK: &str = "pair=";

type Secret = [u8; 32];

#[derive(Clone, PartialEq)]
pub struct Offer {
    secret: Secret,
    /// By the wall clock, which also runs while the computer sleeps.
    expires: u64,
}

/// What a link holds.
pub struct Invitation {
    pub app: Url,
    pub computer: PublicKey,
    pub secret: Secret,
}

/// What a device says of itself.
#[derive(Serialize, Deserialize)]
pub struct Introduction {
    pub name: String,
    pub platform: String,
}

pub fn purpose(secret: &Secret) -> Purpose<'_> {
    Purpose { info: b"horon pair 1", secret: Some(secret) }
}

impl Invitation {
    pub fn parse(link: &str) -> Result<Self, Failure> {
        let parse = || {
            // A terminal may have wrapped it.
            let app = Url::parse(&link.split_whitespace().collect::<String>()).ok()?;
            let code = BASE64_URL_SAFE_NO_PAD.decode(app.fragment()?.strip_prefix(MARK)?).ok()?;
            let (computer, secret) = PublicKey::split(&code).ok()?;
            Some(Self { app, computer, secret: secret.try_into().ok()? })
        };
        parse().ok_or_else(|| invalid("That is not a whole pairing link. Copy it again from the other computer."))
    }

    fn link(mut self) -> String {
        let code = BASE64_URL_SAFE_NO_PAD.encode([self.computer.bytes(), self.secret.to_vec()].concat());
        self.app.set_fragment(Some(&format!("{MARK}{code}")));
        self.app.into()
    }
}

impl Remote {
    pub async fn offer_pairing(self: &Arc<Self>) -> Result<Pairing, Failure> {
        let saved = self.saved()?;
        if !saved.published {
            return Err(Failure::new(ErrorCode::Conflict, base::advice::PUBLISH.text()));
        }
        if saved.devices.len() >= MOST_DEVICES {
            let message = format!("A computer may have {MOST_DEVICES} paired devices. Revoke one first.");
            return Err(Failure::new(ErrorCode::TooLarge, message));
        }
        let app = self.link().await?.app.clone();
        let offer = Offer { secret: sealing::random()?, expires: session_store::now() + LIFETIME_MS };
        let link = Invitation { app, computer: saved.private_key.public.clone(), secret: offer.secret }.link();
        let code = QrCode::with_error_correction_level(&link, EcLevel::L);
        let code = code.map_err(|error| invalid(format!("The link does not fit into a QR code: {error}.")))?;
        let row = |squares: &[Color]| squares.iter().map(|square| square.select('1', '0')).collect();
        let qr = code.to_colors().chunks(code.width()).map(row).collect();
        self.live.lock().offer = Some(offer.clone());
        Ok(Pairing { link, qr, expires: offer.expires })
    }

    pub(super) fn take_pairing(&self, saved: &Saved, from: DeviceId, body: &[u8]) -> Reason {
        let Some((key, introduction)) = self.redeem(saved, from, body) else {
            // The answer to its first attempt may have been lost. A channel will show whether it has the key.
            return if saved.device(from).is_some() { Reason::Paired } else { Reason::BadCode };
        };
        let name = Some(short_name(&introduction.name)).filter(|name| !name.is_empty()).unwrap_or("Unnamed".into());
        let platform = short_name(&introduction.platform);
        let paired = session_store::now();
        let added = self.change(|saved| {
            // No letter from before an earlier revocation may count.
            let last_letter = saved.device(from).map_or(paired, |before| before.last_letter);
            saved.devices.retain(|device| device.key != key);
            saved.devices.push(Device { key, name, platform, paired, administer: false, push: None, last_letter });
        });
        added
            .inspect_err(|failure| tracing::warn!(%failure, "a pairing is not saved"))
            .map_or(Reason::Busy, |()| Reason::Paired)
    }

    /// Uses the offer up, if the frame was sealed with its secret.
    fn redeem(&self, saved: &Saved, from: DeviceId, body: &[u8]) -> Option<(PublicKey, Introduction)> {
        let offer = self.live.lock().offer.clone().filter(|offer| session_store::now() < offer.expires)?;
        let (key, sealed) = PublicKey::split(body).ok().filter(|(key, _)| key.id() == from)?;
        let (text, _) = saved.private_key.open(&key, purpose(&offer.secret), sealed).ok()?;
        let introduction = serde_json::from_slice(&text).ok()?;
        self.live.lock().offer.take_if(|now| *now == offer).map(|_| (key, introduction))
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use harness_api::Locations;

    use super::super::saved::{Account, Session};
    use super::super::sealing::KeyPair;
    use super::*;
    use crate::engine::services::Services;
    use crate::engine::session::{Outcome, Sessions};

    #[tokio::test]
    async fn a_link_works_only_until_it_expires() {
        let home = tempfile::tempdir().unwrap();
        let locations = Locations::find(|name| (name == "HORON_AGENT_HOME").then(|| home.path().display().to_string()));
        let services = Arc::new(Services::new(locations.unwrap(), Duration::ZERO));
        let idle =
            Sessions::new(services.clone(), Duration::ZERO, Box::new(|_, _| Box::pin(async { Ok(Outcome::Stopped) })));
        let remote = Remote::new(services, idle);
        let url = "https://account.test".parse().unwrap();
        let saved = Saved::new(
            Account { url, id: "1".into(), email: "a@b.test".into(), session: Session::Nowhere },
            "desk".into(),
        );
        saved.write(&remote.file).unwrap();
        let (device, secret) = (KeyPair::generate(), [7; 32]);
        let introduction = br#"{"name":"phone","platform":"test"}"#;
        let (sealed, _) = device.seal(&saved.private_key.public, purpose(&secret), introduction).unwrap();
        let frame = [device.public.bytes(), sealed].concat();
        let now = session_store::now();
        for (expires, answer) in [(now - 1, Reason::BadCode), (now + LIFETIME_MS, Reason::Paired)] {
            remote.live.lock().offer = Some(Offer { secret, expires });
            assert_eq!(remote.take_pairing(&saved, device.public.id(), &frame), answer);
        }
    }
}
