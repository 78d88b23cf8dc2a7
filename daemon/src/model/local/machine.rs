//! What this computer can run, and how it gets llama.cpp.

use std::path::PathBuf;

use harness_api::Local;
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use crate::io::environment::Environment;
use crate::io::process;

const GB: u64 = 1_000_000_000;

/// An open model that is trained to call tools.
struct Suggestion {
    least_memory: u64,
    model: &'static str,
    bytes: u64,
    /// A window whose cache fits into the memory beside the model.
    window: u64,
}

/// The first two are mixtures of experts, which stay quick without a GPU.
const LARGER: [Suggestion; 3] = [
    Suggestion {
        least_memory: 31 * GB,
        model: "unsloth/Qwen3-Coder-30B-A3B-Instruct-GGUF:Q4_K_M",
        bytes: 19 * GB,
        window: 32_768,
    },
    Suggestion { least_memory: 22 * GB, model: "ggml-org/gpt-oss-20b-GGUF:MXFP4", bytes: 12 * GB, window: 32_768 },
    Suggestion { least_memory: 15 * GB, model: "Qwen/Qwen3-8B-GGUF:Q4_K_M", bytes: 5 * GB, window: 24_576 },
];
const SMALLEST: Suggestion = Suggestion {
    least_memory: 0,
    model: "unsloth/Qwen3-4B-Instruct-2507-GGUF:Q4_K_M",
    bytes: 5 * GB / 2,
    window: 12_288,
};

const WITH_HOMEBREW: &str = "brew install llama.cpp";
const FROM_SOURCE: &str = "git clone --depth 1 https://github.com/ggml-org/llama.cpp ~/.local/src/llama.cpp && \
    cmake -S ~/.local/src/llama.cpp -B ~/.local/share/llama.cpp && \
    cmake --build ~/.local/share/llama.cpp --target llama-server --parallel 4";
/// Where a build from source puts it, below the user's home.
const OWN_PLACE: &str = ".local/share/llama.cpp/bin/llama-server";

#[derive(Debug, thiserror::Error)]
pub enum Missing {
    #[error(
        "Horon cannot run a model itself on Windows. Install Ollama (winget install Ollama.Ollama) and use the ollama \
         preset."
    )]
    UnixSockets,
    #[error("llama.cpp's llama-server is not installed. Install it with: {0}")]
    Server(&'static str),
}

pub fn survey(env: &Environment) -> Local {
    let memory = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let memory_bytes = System::new_with_specifics(memory).total_memory();
    let suggestion = LARGER.into_iter().find(|it| memory_bytes >= it.least_memory).unwrap_or(SMALLEST);
    let missing = server(env).err();
    Local {
        install: if let Some(Missing::Server(install)) = missing { Some(install.into()) } else { None },
        problem: missing.map(|missing| missing.to_string()),
        memory_bytes,
        suggested: suggestion.model.into(),
        suggested_bytes: suggestion.bytes,
        context_window: suggestion.window,
    }
}

pub fn server(env: &Environment) -> Result<PathBuf, Missing> {
    if !cfg!(unix) {
        return Err(Missing::UnixSockets);
    }
    let path = env.search_path();
    let own = env.user_home().map(|user| user.join(OWN_PLACE));
    let own = own.filter(|program| program.is_file() && process::programs::objection(program, path).is_none());
    let install = || if process::find("brew", path).is_some() { WITH_HOMEBREW } else { FROM_SOURCE };
    process::find("llama-server", path).or(own).ok_or_else(|| Missing::Server(install()))
}
