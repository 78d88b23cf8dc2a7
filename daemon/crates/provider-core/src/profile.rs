//! One endpoint and the way to be let in.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};
use url::Url;

use crate::Preset;

#[derive(Clone, Debug, PartialEq)]
pub struct Profile {
    pub name: String,
    /// The names that it had before, which still mean it.
    pub former_names: Vec<String>,
    /// The name of the preset that it was made from.
    pub preset: Option<&'static str>,
    pub base_url: Url,
    pub api: Api,
    /// The model that Horon runs itself, whose server then stands behind `base_url`.
    pub local_model: Option<String>,
    pub auth: Auth,
    /// Whether a missing key is an error. If not, the request goes without one, as a local server wants it.
    pub needs_key: bool,
    pub api_key_env: Option<String>,
    pub api_key_command: Option<String>,
    /// Whether the keychain may hold its key.
    pub uses_keychain: bool,
    pub default_model: Option<String>,
    pub context_window: Option<u64>,
    pub roles: Roles,
    pub headers: BTreeMap<String, String>,
    pub extra_body: Map<String, Value>,
    /// What `extra_body` is to a conversation, for requests to the image model.
    pub image_body: Map<String, Value>,
    /// By model. They override what the endpoint and the catalogue say.
    pub prices: BTreeMap<String, Price>,
}

/// The format in which requests are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Api {
    #[default]
    Chat,
    Responses,
    Messages,
}

impl Api {
    pub const ALL: [Self; 3] = [Self::Chat, Self::Responses, Self::Messages];

    /// As the config has it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Chat => "chat",
            Self::Responses => "responses",
            Self::Messages => "messages",
        }
    }

    /// Where below the base URL its requests go.
    pub fn route(self) -> &'static str {
        match self {
            Self::Chat => "chat/completions",
            other => other.name(),
        }
    }
}

/// In US dollars for a million tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
pub struct Price {
    pub input: f64,
    /// Of input that is read from the endpoint's cache. Without it, that costs as much as other input.
    pub cached: Option<f64>,
    /// The same for input that is written to the cache.
    pub cache_write: Option<f64>,
    pub output: f64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Auth {
    Bearer,
    /// The key is the whole value of the header with this name.
    Header(String),
    None,
}

/// The models for other work than the session's own.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct Roles {
    pub title: Option<String>,
    pub worker: Option<String>,
    pub image: Option<String>,
}

impl Profile {
    pub fn new(name: impl Into<String>, base_url: Url) -> Self {
        Self {
            name: name.into(),
            former_names: Vec::new(),
            preset: None,
            base_url,
            api: Api::Chat,
            local_model: None,
            auth: Auth::Bearer,
            needs_key: false,
            api_key_env: None,
            api_key_command: None,
            uses_keychain: true,
            default_model: None,
            context_window: None,
            roles: Roles::default(),
            headers: BTreeMap::new(),
            extra_body: Map::new(),
            image_body: Map::new(),
            prices: BTreeMap::new(),
        }
    }

    /// Whether its preset is that of a server that runs models on this computer.
    pub fn has_local_preset(&self) -> bool {
        self.preset.and_then(Preset::named).is_some_and(|preset| preset.api_key_env.is_none() && !preset.is_router)
    }

    /// Whether its preset is the router's, at whatever address.
    pub fn is_router(&self) -> bool {
        self.preset.and_then(Preset::named).is_some_and(|preset| preset.is_router)
    }

    /// Whether it stands for the running router, whose address and token are found for each request.
    pub fn finds_router(&self) -> bool {
        self.preset.and_then(Preset::named).is_some_and(|preset| preset.finds_router(self.base_url.as_str()))
    }

    /// Whether it has this preset, or else an address in this domain.
    pub fn is_at(&self, preset: &str, domain: &str) -> bool {
        self.preset == Some(preset) || self.is_in(domain)
    }

    pub fn is_in(&self, domain: &str) -> bool {
        let below = self.base_url.host_str().and_then(|host| host.strip_suffix(domain));
        below.is_some_and(|start| start.is_empty() || start.ends_with('.'))
    }

    /// A route below the base URL, whose query it keeps.
    pub fn url(&self, route: &str) -> Url {
        let mut url = self.base_url.clone();
        url.set_path(&format!("{}/{route}", self.base_url.path().trim_end_matches('/')));
        url
    }
}

/// Takes the URL as people paste it: with space around it, a slash at its end, or the chat route still on it.
pub fn parse_base_url(text: &str) -> Result<Url, String> {
    let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = url.ok_or("it must be a URL that starts with http:// or https://")?;
    let path = url.path().trim_end_matches('/').trim_end_matches("/chat/completions").to_owned();
    url.set_path(&path);
    url.set_fragment(None);
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_base_url_means_the_same_however_it_was_pasted() {
        let chat = |base| Profile::new("p", parse_base_url(base).unwrap()).url("chat/completions").to_string();
        for base in ["http://h/v1", "http://h/v1/", " http://h/v1// ", "http://h/v1/chat/completions"] {
            assert_eq!(chat(base), "http://h/v1/chat/completions");
        }
        assert_eq!(chat("http://h"), "http://h/chat/completions");
        assert_eq!(chat("https://h/d/?api-version=1"), "https://h/d/chat/completions?api-version=1");
        assert!(parse_base_url("localhost:8080/v1").unwrap_err().contains("http://"));
    }
}
