//! All that a server lists, and the cache that lets a turn offer its tools without starting the server.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use model_wire::schema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::library::Library;
use crate::io::files;
use crate::io::threads::blocking;

/// The tool that Horon adds to those of a server with resources.
pub const READER: &str = "read_resource";
const DESCRIPTION_BYTES: usize = 2000;
pub const INSTRUCTION_BYTES: usize = 2000;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Offers {
    pub tools: Vec<Offer>,
    /// How its tools are to be used. It is a few bytes over the limit if it goes on.
    pub instructions: String,
    /// None until it has been read.
    #[serde(default)]
    pub library: Option<Library>,
}

impl Offers {
    pub fn new(mut tools: Vec<Offer>, instructions: &str, library: Option<Library>, has_resources: bool) -> Self {
        if has_resources && tools.iter().all(|tool| tool.name != READER) {
            tools.push(Offer::reader());
        }
        let instructions = instructions.trim();
        let instructions = instructions[..instructions.ceil_char_boundary(INSTRUCTION_BYTES + 1)].into();
        Self { tools, instructions, library }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Offer {
    /// The server's own name for it.
    pub name: String,
    pub description: String,
    /// Already plain enough for any endpoint.
    pub schema: Value,
    /// Whether it is the [`READER`], and so none of the server's own.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_reader: bool,
}

impl Offer {
    pub fn new(listed: &Value) -> Option<Self> {
        let description = listed["description"].as_str().or(listed["title"].as_str()).unwrap_or_default().trim();
        Some(Self {
            name: listed["name"].as_str()?.into(),
            description: description[..description.floor_char_boundary(DESCRIPTION_BYTES)].into(),
            schema: schema::plain(&listed["inputSchema"]),
            is_reader: false,
        })
    }

    fn reader() -> Self {
        Self {
            name: READER.into(),
            description:
                "Read one of this server's resources, such as one that a result links to. Without uri, list them."
                    .into(),
            schema: json!({ "type": "object", "properties": { "uri": { "type": "string" } } }),
            is_reader: true,
        }
    }
}

/// An empty list counts as none, or nothing would ever start the server again.
pub fn load(file: &Path) -> Option<Arc<Offers>> {
    let offers: Offers = serde_json::from_slice(&std::fs::read(file).ok()?).ok()?;
    offers.tools.iter().any(|tool| !tool.is_reader).then(|| offers.into())
}

pub async fn save(file: PathBuf, offers: Arc<Offers>) {
    let written = blocking(move || files::write_private(&file, json!(offers).to_string().as_bytes()));
    if let Err(failure) = written.await {
        tracing::debug!(%failure, "an MCP server's tools are not cached");
    }
}
