//! The tools and instructions that a server gives, and the cache that lets a turn offer them without starting the server.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use model_wire::schema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::io::files;
use crate::io::threads::blocking;

const DESCRIPTION_BYTES: usize = 2000;
pub const INSTRUCTION_BYTES: usize = 2000;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Offers {
    pub tools: Vec<Offer>,
    /// How its tools are to be used. It is a few bytes over the limit if it goes on.
    pub instructions: String,
}

impl Offers {
    pub fn new(tools: Vec<Offer>, instructions: &str) -> Self {
        let instructions = instructions.trim();
        Self { tools, instructions: instructions[..instructions.ceil_char_boundary(INSTRUCTION_BYTES + 1)].into() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Offer {
    /// The server's own name for it.
    pub name: String,
    pub description: String,
    /// Already plain enough for any endpoint.
    pub schema: Value,
}

impl Offer {
    pub fn new(listed: &Value) -> Option<Self> {
        let description = listed["description"].as_str().or(listed["title"].as_str()).unwrap_or_default().trim();
        Some(Self {
            name: listed["name"].as_str()?.into(),
            description: description[..description.floor_char_boundary(DESCRIPTION_BYTES)].into(),
            schema: schema::plain(&listed["inputSchema"]),
        })
    }
}

/// An empty list counts as none, or nothing would ever start the server again.
pub fn load(file: &Path) -> Option<Arc<Offers>> {
    let offers: Offers = serde_json::from_slice(&std::fs::read(file).ok()?).ok()?;
    (!offers.tools.is_empty()).then(|| offers.into())
}

pub async fn save(file: PathBuf, offers: Arc<Offers>) {
    let written = blocking(move || files::write_private(&file, serde_json::json!(offers).to_string().as_bytes()));
    if let Err(failure) = written.await {
        tracing::debug!(%failure, "an MCP server's tools are not cached");
    }
}
