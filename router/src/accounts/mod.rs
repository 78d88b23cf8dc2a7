//! An account while the router runs: its key, what is known of its models, and whether it rests.

mod access;
mod egress;
mod models;
pub mod oauth;
mod rest;

use std::sync::Arc;

pub use self::access::{Access, check_terms};
pub use self::egress::Egress;
pub use self::models::Model;
pub use self::rest::{Rest, Rests};
use crate::config::AccountConfig;

pub struct Account {
    pub config: AccountConfig,
    pub rests: Rests,
    pub egress: Arc<Egress>,
    access: access::Cache,
    models: models::Cache,
}

impl Account {
    pub fn new(config: AccountConfig, egress: Arc<Egress>) -> Self {
        Self { config, egress, rests: Rests::default(), access: Default::default(), models: Default::default() }
    }

    /// For when its key has been replaced, so that nothing that was learned with the old one holds.
    pub fn start_over(&self) {
        self.access.clear();
        self.models.clear();
        self.rests.clear();
    }
}
