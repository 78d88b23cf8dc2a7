//! What the last sync left at the destination, cached so that `status` need not ask. A sync never relies on it.

use std::path::Path;

use harness_api::CloudDestination;
use serde::{Deserialize, Serialize};

use super::Sizes;

const FILE: &str = "cache/cloud.json";

#[derive(Serialize, Deserialize)]
pub struct Receipt {
    destination: CloudDestination,
    pub time: u64,
    pub sizes: Sizes,
}

impl Receipt {
    pub fn new(destination: CloudDestination, sizes: Sizes) -> Self {
        Self { destination, time: session_store::now(), sizes }
    }

    pub fn load(home: &Path, destination: &CloudDestination) -> Option<Self> {
        let receipt: Self = serde_json::from_slice(&std::fs::read(home.join(FILE)).ok()?).ok()?;
        (receipt.destination == *destination).then_some(receipt)
    }

    pub fn save(&self, home: &Path) {
        if let Err(failure) =
            crate::io::files::write_private(&home.join(FILE), &serde_json::to_vec(self).unwrap_or_default())
        {
            tracing::debug!("{failure}");
        }
    }
}
