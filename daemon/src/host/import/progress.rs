//! One import while it runs: its report, where it may write, and `imported.json`, the list of what earlier ones copied.
//! That list keeps a later import from bringing back what the person has removed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::policy::real_path;
use harness_api::{ErrorCode, Failure, ImportItem, ImportStatus};
use import::setup::{Label, Secrets};

use crate::engine::services::Services;
use crate::io::environment::Environment;
use crate::io::files;
use crate::io::secrets::{Masker, Vault};

const RECEIPT: &str = "imported.json";
const LARGEST_RECEIPT: u64 = 16 << 20;
const LONGEST_NAME: usize = 200;
pub const PRESENT: &str = "Horon has it already.";

pub struct Progress<'a> {
    pub services: &'a Services,
    pub env: &'a Environment,
    pub home: &'a Path,
    pub writes: bool,
    foreign: Vec<PathBuf>,
    secrets: Secrets,
    masker: Masker,
    items: Vec<ImportItem>,
    /// By the digest of each thing's key. Only instructions have a text here: the one that was copied.
    earlier: BTreeMap<String, String>,
    /// The same with what this import has copied, as the file has it.
    receipt: BTreeMap<String, String>,
    /// What is about to be written.
    pending: BTreeMap<String, String>,
}

impl<'a> Progress<'a> {
    pub fn new(
        services: &'a Services,
        env: &'a Environment,
        foreign: Vec<PathBuf>,
        secrets: Secrets,
        writes: bool,
    ) -> Result<Self, Failure> {
        let home = &*services.locations.home;
        let receipt = home.join(RECEIPT);
        let broken = |cause: String| {
            Failure::new(ErrorCode::Config, format!("{} cannot be used: {cause}. Remove it.", receipt.display()))
        };
        let text = base::text::read_up_to(&receipt, LARGEST_RECEIPT).map_err(|error| broken(error.to_string()))?;
        let earlier: BTreeMap<_, _> =
            base::json::parse::<Option<_>>(&text.unwrap_or_default()).map_err(broken)?.unwrap_or_default();
        let masker = masker(services, env, &secrets, home, home)?;
        secrets.folders.iter().for_each(|folder| masker.notice(&folder.join(".env")));
        let receipt = earlier.clone();
        Ok(Self {
            services,
            env,
            home,
            writes,
            foreign,
            secrets,
            masker,
            items: Vec::new(),
            earlier,
            receipt,
            pending: BTreeMap::new(),
        })
    }

    /// A new masker for a session in this folder.
    pub fn masker(&self, project: &Path, cwd: &Path) -> Result<Masker, Failure> {
        masker(self.services, self.env, &self.secrets, project, cwd)
    }

    /// What an earlier import noted for this thing, if it copied it.
    pub fn earlier(&self, key: &str) -> Option<&str> {
        self.earlier.get(&digest(key)).map(String::as_str)
    }

    /// Why a thing that Horon lacks is not to be written to this file or folder, if it is not.
    pub fn objection(&self, key: &str, place: &Path, text: &str) -> Option<String> {
        let removed =
            || format!("You removed it after an earlier import. To have it again, delete {RECEIPT} in Horon's home.");
        self.earlier(key).map(|_| removed()).or_else(|| self.objection_to_place(place, self.has_secret(text)))
    }

    pub fn objection_to_place(&self, place: &Path, is_secret: bool) -> Option<String> {
        let real = real_path(place);
        let home = real_path(self.home);
        // Horon's home itself may lie in such a place, by the person's choice.
        if self.foreign.iter().any(|foreign| real.starts_with(foreign) && !home.starts_with(foreign)) {
            return Some(format!("{} leads into another agent's files, which Horon does not change.", place.display()));
        }
        let is_exposed = is_secret && !real.starts_with(home);
        is_exposed.then(|| format!("It may hold a secret, and {} is a link that leaves Horon's home.", place.display()))
    }

    pub fn has_secret(&self, text: &str) -> bool {
        !self.masker.mask(text).secrets.is_empty()
    }

    pub fn present(&mut self, label: &Label) {
        self.items.push(label.item(ImportStatus::Present, PRESENT));
    }

    pub fn leave_out(&mut self, label: &Label, reason: impl Into<String>) {
        self.items.push(label.item(ImportStatus::LeftOut, reason));
    }

    /// Reports a thing that the next [`Self::write`] copies. `noted` is what [`Self::earlier`] will give for its key.
    pub fn add(&mut self, label: &Label, detail: String, key: &str, noted: &str) {
        self.items.push(label.item(if self.writes { ImportStatus::Copied } else { ImportStatus::New }, detail));
        self.pending.insert(digest(key), noted.into());
    }

    /// Notes a thing that has been copied and reported by other means.
    pub fn note(&mut self, key: &str, noted: &str) -> Result<(), Failure> {
        self.save([(digest(key), noted.into())].into())
    }

    /// Does the writing for what has been added since the last, unless this is a preview or nothing has.
    pub fn write(&mut self, writing: impl FnOnce() -> Result<(), Failure>) -> Result<(), Failure> {
        let pending = std::mem::take(&mut self.pending);
        if self.writes && !pending.is_empty() {
            writing()?;
            self.save(pending)?;
        }
        Ok(())
    }

    /// It follows each write, as the daemon may be stopped before the import ends.
    fn save(&mut self, copied: BTreeMap<String, String>) -> Result<(), Failure> {
        self.receipt.extend(copied);
        files::write_private(&self.home.join(RECEIPT), format!("{:#}\n", serde_json::json!(self.receipt)).as_bytes())
    }

    /// The report, with its secrets masked.
    pub fn finish(self, remarks: Vec<ImportItem>) -> Vec<ImportItem> {
        let mut items: Vec<ImportItem> = self.items.into_iter().chain(remarks).collect();
        for item in &mut items {
            item.detail = self.masker.mask(&item.detail).text;
            item.name = base::text::one_line(&self.masker.mask(&item.name).text);
            if item.name.chars().count() > LONGEST_NAME {
                item.name = format!("{:.LONGEST_NAME$}…", item.name);
            }
        }
        items.sort_by_key(|item| item.kind as u8);
        items.dedup();
        items
    }
}

fn masker(
    services: &Services,
    env: &Environment,
    secrets: &Secrets,
    project: &Path,
    cwd: &Path,
) -> Result<Masker, Failure> {
    let masker = services.masker(&Arc::new(Vault::new(&services.locations.home)), project, cwd, env)?;
    secrets.named.iter().for_each(|(name, value)| masker.learn_named(name, value));
    Ok(masker)
}

fn digest(key: &str) -> String {
    files::sha256(key.as_bytes())[..32].to_owned()
}
