//! What a call would do, as its tool declares it before anything happens.

use std::path::PathBuf;

use session_store::record::{Access, FileDiff};

/// What the boundary judges. Paths are real: absolute, with links resolved.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    None,
    /// Of a file, or of a folder and what is below it.
    Read {
        path: PathBuf,
    },
    /// `moved_secrets` names the secrets that the file would hold for the first time.
    Write {
        diff: FileDiff,
        moved_secrets: Vec<String>,
    },
    Command {
        command: String,
        access: Access,
    },
    /// `private` is the host, or the address that it leads to, if that is this computer or on a private network.
    Fetch {
        url: url::Url,
        private: Option<url::Host>,
    },
    /// Each part must be permitted.
    All(Vec<Effect>),
    /// Of a tool whose doings Horon cannot see into.
    Tool {
        name: String,
        arguments: serde_json::Value,
    },
}
