//! `remote.json` in the home: the account, this computer's key and its pairings. Without it, nobody has signed in.

use std::io;
use std::path::{Path, PathBuf};

use harness_api::{ErrorCode, Failure, PushSubscription};
use serde::{Deserialize, Serialize};
use url::Url;

use super::sealing::{DeviceId, KeyPair, PublicKey};
use crate::io::failure::{cannot, invalid};
use crate::io::files;

pub const FILE: &str = "remote.json";
const FORMAT: u32 = 1;
const NAME_CHARS: usize = 64;

#[derive(Clone, Serialize, Deserialize)]
pub struct Saved {
    format: u32,
    pub account: Account,
    pub private_key: KeyPair,
    pub name: String,
    pub published: bool,
    pub projects: Vec<PathBuf>,
    pub devices: Vec<Device>,
    pub computers: Vec<Computer>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Account {
    pub url: Url,
    pub id: String,
    pub email: String,
    pub session: Session,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "in", rename_all = "snake_case")]
pub enum Session {
    Keychain,
    File {
        token: String,
    },
    /// The deployment has ended it. The pairings wait for the same account to sign in again.
    Nowhere,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Device {
    pub key: PublicKey,
    pub name: String,
    pub platform: String,
    pub paired: u64,
    pub administer: bool,
    pub push: Option<PushSubscription>,
    /// The time in the latest letter that was taken, by the device's clock.
    pub last_letter: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Computer {
    pub key: PublicKey,
    pub name: String,
}

impl Saved {
    pub fn new(account: Account, name: String) -> Self {
        let private_key = KeyPair::generate();
        Self {
            format: FORMAT,
            account,
            private_key,
            name,
            published: false,
            projects: Vec::new(),
            devices: Vec::new(),
            computers: Vec::new(),
        }
    }

    pub fn read(file: &Path) -> Result<Option<Self>, Failure> {
        let text = base::text::read(file).map_err(|error| cannot("read", file, error))?;
        let unusable = |cause: String| {
            let message =
                format!("{} cannot be used: {cause}. Mend it, or delete it and sign in again.", file.display());
            Failure::new(ErrorCode::Config, message)
        };
        let Some(text) = text else { return Ok(None) };
        let saved: Self = serde_json::from_str(&text).map_err(|error| unusable(error.to_string()))?;
        if saved.format > FORMAT { Err(unusable("a later version of Horon wrote it".into())) } else { Ok(Some(saved)) }
    }

    pub fn write(&self, file: &Path) -> Result<(), Failure> {
        let text = serde_json::to_vec_pretty(self).map_err(io::Error::other);
        text.and_then(|text| files::save_private(file, &text)).map_err(|error| cannot("write", file, error))
    }

    pub fn id(&self) -> DeviceId {
        self.private_key.public.id()
    }

    pub fn device(&self, id: DeviceId) -> Option<&Device> {
        self.devices.iter().find(|device| device.key.id() == id)
    }

    pub fn find_device(&self, named: &str) -> Result<DeviceId, Failure> {
        find("paired device", named, self.devices.iter().map(|it| (&it.key, it.name.as_str()))).map(|it| it.0.id())
    }

    pub fn find_computer(&self, named: &str) -> Result<Computer, Failure> {
        let (key, name) = find("joined computer", named, self.computers.iter().map(|it| (&it.key, it.name.as_str())))?;
        Ok(Computer { key: key.clone(), name: name.into() })
    }
}

/// A whole id comes first, so that a device cannot hide another by taking that one's id for its name.
fn find<'a>(
    what: &str,
    named: &str,
    all: impl Iterator<Item = (&'a PublicKey, &'a str)> + Clone,
) -> Result<(&'a PublicKey, &'a str), Failure> {
    if let Some(exact) = all.clone().find(|(key, _)| key.id().to_string() == named) {
        return Ok(exact);
    }
    let is_meant = |(key, name): &(&PublicKey, &str)| *name == named || key.id().to_string().starts_with(named);
    match all.filter(|it| !named.is_empty() && is_meant(it)).collect::<Vec<_>>()[..] {
        [only] => Ok(only),
        [] => Err(Failure::new(ErrorCode::NotFound, format!("There is no {what} \"{named:.80}\"."))),
        _ => Err(invalid(format!("\"{named:.80}\" fits more than one {what}. Give its whole id."))),
    }
}

/// Another device's words, cut to one short line.
pub fn short_name(name: &str) -> String {
    base::text::printable_line(name).chars().take(NAME_CHARS).collect()
}

/// A name that the person has typed.
pub fn checked_name(name: &str) -> Result<String, Failure> {
    if !(1..=NAME_CHARS).contains(&name.trim().chars().count()) || name.trim().contains(char::is_control) {
        return Err(invalid(format!("A name has 1 to {NAME_CHARS} characters, on one line.")));
    }
    Ok(name.trim().into())
}
