//! What a call would do, as its tool declares it before anything happens.

use std::path::PathBuf;

use base::policy::Reader;
use session_store::record::{Access, FileDiff};

use super::permissions::Terms;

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
    /// With `typing`, it is not started but typed into a job.
    Command {
        command: String,
        access: Access,
        cwd: PathBuf,
        typing: Option<Box<Typing>>,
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

/// Input for a job's terminal.
#[derive(Clone, Debug, PartialEq)]
pub struct Typing {
    /// The job, in words for the person.
    pub job: String,
    /// The line as it is typed, with its special keys.
    pub keys: String,
    pub reader: Reader,
    pub terms: Terms,
}
