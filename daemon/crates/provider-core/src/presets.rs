//! Known providers, as rows of data that fill in a profile.

use crate::Api;

pub struct Preset {
    pub name: &'static str,
    pub label: &'static str,
    pub base_url: &'static str,
    /// Whether `base_url` is only an example, as each account has an address of its own.
    pub needs_base_url: bool,
    /// Where other versions of a local server listen.
    pub other_url: Option<&'static str>,
    pub api: Api,
    /// None for a server on this computer, which needs no key.
    pub api_key_env: Option<&'static str>,
    /// Whether it is the router, which passes requests on to providers. Then `base_url` is only a name for whichever
    /// address the running router has.
    pub is_router: bool,
}

const fn hosted(name: &'static str, label: &'static str, base_url: &'static str, variable: &'static str) -> Preset {
    Preset { api_key_env: Some(variable), ..local(name, label, base_url) }
}

const fn local(name: &'static str, label: &'static str, base_url: &'static str) -> Preset {
    Preset {
        name,
        label,
        base_url,
        needs_base_url: false,
        other_url: None,
        api: Api::Chat,
        api_key_env: None,
        is_router: false,
    }
}

pub const PRESETS: &[Preset] = &[
    Preset { api: Api::Responses, ..hosted("openai", "OpenAI", "https://api.openai.com/v1", "OPENAI_API_KEY") },
    Preset {
        api: Api::Messages,
        ..hosted("anthropic", "Anthropic", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY")
    },
    hosted("gemini", "Gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY"),
    hosted("openrouter", "OpenRouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    hosted("deepseek", "DeepSeek", "https://api.deepseek.com/v1", "DEEPSEEK_API_KEY"),
    hosted("groq", "Groq", "https://api.groq.com/openai/v1", "GROQ_API_KEY"),
    hosted("mistral", "Mistral", "https://api.mistral.ai/v1", "MISTRAL_API_KEY"),
    Preset {
        api: Api::Responses,
        needs_base_url: true,
        ..hosted("azure", "Azure OpenAI", "https://RESOURCE.openai.azure.com/openai/v1", "AZURE_OPENAI_API_KEY")
    },
    local("ollama", "Ollama", "http://127.0.0.1:11434/v1"),
    local("lmstudio", "LM Studio", "http://127.0.0.1:1234/v1"),
    Preset {
        other_url: Some("http://127.0.0.1:9931/v1"),
        ..local("llama.cpp", "llama.cpp", "http://127.0.0.1:8080/v1")
    },
    Preset { is_router: true, ..local("horonrouter", "horonrouter", "http://horonrouter.localhost/v1") },
];

impl Preset {
    pub fn named(name: &str) -> Option<&'static Self> {
        PRESETS.iter().find(|preset| preset.name == name)
    }

    /// Whether a profile with this preset and this address stands for the running router.
    pub fn finds_router(&self, base_url: &str) -> bool {
        self.is_router && self.base_url == base_url
    }
}
