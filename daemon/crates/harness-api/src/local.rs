//! Running a model on this computer. A profile with `local_model` has the daemon start llama.cpp's server for it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Looks at this computer. Sends nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GetLocal {}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Local {
    /// Why no model can be run here yet; null if one can.
    pub problem: Option<String>,
    /// The command that installs `llama-server`, if that is what is missing.
    pub install: Option<String>,
    pub memory_bytes: u64,
    /// A model that calls tools well and fits that memory, as a `local_model`.
    pub suggested: String,
    /// About how large its download is.
    pub suggested_bytes: u64,
    /// A `context_window` that fits beside it.
    pub context_window: u64,
}

/// Makes sure that a model is on this computer, and tells how far that has come. Call it again until `ready`: a
/// download that nobody asks after for ten seconds pauses, and goes on from there at the next call.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DownloadModel {
    /// The absolute path of a GGUF file, or `owner/repository` on Hugging Face, with `:QUANT` to choose among its files.
    pub model: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Download {
    pub ready: bool,
    pub done_bytes: u64,
    /// Zero until it is known.
    pub total_bytes: u64,
}
