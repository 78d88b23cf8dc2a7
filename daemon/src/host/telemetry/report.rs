//! What telemetry says. Every string in it is `&'static str`, written in this file or a preset: nothing that a person
//! typed or a model wrote can get in.

use std::collections::BTreeMap;

use provider_core::{Choice, PRESETS};
use serde::Serialize;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
const OTHER: &str = "other";
/// A model's own name may be private, as a fine-tune's is. Only its family is told.
const FAMILIES: &[&str] = &[
    "gpt-oss",
    "gpt-5",
    "gpt-4",
    "gpt",
    "opus",
    "sonnet",
    "haiku",
    "claude",
    "gemini",
    "gemma",
    "deepseek",
    "qwen",
    "kimi",
    "glm",
    "devstral",
    "codestral",
    "mistral",
    "llama",
    "grok",
    "minimax",
];
const TOOLS: &[&str] = &[
    "read",
    "write",
    "edit",
    "apply_patch",
    "bash",
    "job",
    "grep",
    "glob",
    "plan",
    "ask_user",
    "propose_plan",
    "fetch_url",
    "brave_search",
    "spawn_worker",
    "generate_image",
];

#[derive(Clone, Default, Serialize)]
pub struct Counts {
    /// By provider, then by the model's family.
    turns: BTreeMap<&'static str, BTreeMap<&'static str, u64>>,
    calls: BTreeMap<&'static str, u64>,
}

#[derive(Serialize)]
pub struct Report {
    version: &'static str,
    os: &'static str,
    arch: &'static str,
    installed: bool,
    upgraded: bool,
    #[serde(flatten)]
    counts: Counts,
    /// How many turns follow whole, each in a request of its own.
    shared_turns: usize,
}

impl Counts {
    pub fn add(&mut self, choice: &Choice, tools: &[String]) {
        let preset = PRESETS.iter().find(|preset| choice.profile.base_url.as_str() == preset.base_url);
        let model = choice.model.to_lowercase();
        let family = FAMILIES.iter().find(|family| model.contains(**family)).unwrap_or(&OTHER);
        *self.turns.entry(preset.map_or(OTHER, |preset| preset.name)).or_default().entry(family).or_default() += 1;
        for tool in tools {
            *self.calls.entry(TOOLS.iter().find(|known| **known == tool).unwrap_or(&OTHER)).or_default() += 1;
        }
    }
}

impl Report {
    /// `reported` is the version that last sent one.
    pub fn new(reported: Option<&str>, counts: &Counts, shared_turns: usize) -> Self {
        let installed = reported.is_none();
        let upgraded = reported.is_some_and(|version| version != VERSION);
        let os = std::env::consts::OS;
        let arch = std::env::consts::ARCH;
        Self { version: VERSION, os, arch, installed, upgraded, counts: counts.clone(), shared_turns }
    }
}
