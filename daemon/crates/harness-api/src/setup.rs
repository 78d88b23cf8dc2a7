//! Config, providers and keys.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Failure, SessionId, Settings};

/// Gives the config in force, without keys.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GetConfig {}

/// The config in force, which is the last good one if the file is broken.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Config {
    pub path: String,
    /// Line and cause, if the file is broken.
    pub error: Option<String>,
    pub warnings: Vec<String>,
    pub default_provider: Option<String>,
    /// `provider.max_turn_cost`, in US dollars.
    pub max_turn_cost: Option<f64>,
    pub profiles: Vec<Profile>,
    /// `tools.generate_image`. The tool also needs the profile's `image_model`.
    pub generate_image: bool,
    /// Whether this client's environment has `BRAVE_SEARCH_API_KEY`.
    pub search_key_in_env: bool,
    /// Those that the config names or that have a library in the home, by name.
    pub plugins: Vec<Plugin>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Plugin {
    pub name: String,
    /// Whether the config names it. Only then is it loaded.
    pub enabled: bool,
    /// The path of its library, or null if there is none.
    pub library: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Profile {
    pub name: String,
    /// The names that it had before, which still mean it.
    #[serde(default)]
    pub former_names: Vec<String>,
    /// The name of the preset that it was made from.
    pub preset: Option<String>,
    pub base_url: String,
    /// The format of its requests: `chat`, `responses` or `messages`.
    #[serde(default)]
    pub api: String,
    /// `bearer`, `header` or `none`.
    pub auth: String,
    pub auth_header: Option<String>,
    pub api_key_env: Option<String>,
    /// Whether this client's environment has that variable.
    #[serde(default)]
    pub key_in_env: bool,
    pub api_key_command: Option<String>,
    /// Its own, else the one under `[provider]`.
    pub default_model: Option<String>,
    /// `roles.worker`.
    pub worker_model: Option<String>,
    /// `roles.image`.
    pub image_model: Option<String>,
    pub context_window: Option<u64>,
    /// If Horon runs the model itself, its file or its name on Hugging Face.
    pub local_model: Option<String>,
    /// Whether it stands for the running router, whose address and token are found. Then `base_url` is only a name.
    #[serde(default)]
    pub router: bool,
}

/// Changes keys of `config.toml`, keeping its comments. If the result would be broken, nothing is written.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct EditConfig {
    pub edits: Vec<ConfigEdit>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ConfigEdit {
    /// Such as `["providers", "work", "base_url"]`.
    pub key: Vec<String>,
    /// Null removes the key or table.
    #[serde(default)]
    pub value: serde_json::Value,
}

/// Lists the providers that Horon knows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ListPresets {}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Presets {
    pub presets: Vec<Preset>,
}

/// A known provider. `preset = "name"` in a profile fills in the rest.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Preset {
    pub name: String,
    pub label: String,
    /// From `provider.discover`, the address that answered. If that is not the usual one, a profile must name it.
    pub base_url: String,
    /// Whether `base_url` is only an example, as each account has an address of its own.
    #[serde(default)]
    pub needs_base_url: bool,
    /// The format of its requests: `chat`, `responses` or `messages`.
    #[serde(default)]
    pub api: String,
    /// Null if it needs no key.
    pub api_key_env: Option<String>,
    /// Whether this client's environment has that variable.
    pub key_in_env: bool,
    /// Whether it runs on this computer.
    pub local: bool,
    /// Whether it is the router, which passes requests on to providers. Then `base_url` is only a name.
    #[serde(default)]
    pub router: bool,
    /// Whether it is known to run: the router if it does, and all that `provider.discover` gives.
    #[serde(default)]
    pub running: bool,
}

/// Asks the local presets' addresses for their models, and gives those that answered, and the router if it runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DiscoverProviders {}

/// Asks a profile's endpoint for its models. An endpoint may work although it lists none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ListModels {
    /// Left out, the default one.
    pub profile: Option<String>,
    pub draft: Option<ProfileDraft>,
    /// Also those that cannot hold a conversation, such as models for images, speech and embeddings.
    #[serde(default)]
    pub all: bool,
}

/// Changes to try before they are saved. They hold for the one call.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ProfileDraft {
    #[serde(default)]
    pub edits: Vec<ConfigEdit>,
    /// A key to use in place of the profile's.
    pub key: Option<String>,
}

impl std::fmt::Debug for ProfileDraft {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("ProfileDraft").finish_non_exhaustive()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Models {
    pub models: Vec<Model>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Model {
    pub id: String,
    /// The endpoint's, else the catalogue's.
    pub context_window: Option<u64>,
    /// Null if it is unknown.
    pub price: Option<Price>,
    /// Whether it takes images. Null if that is unknown.
    pub images: Option<bool>,
}

/// In US dollars for a million tokens. Very long requests may cost more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Price {
    pub input: f64,
    /// Of input that comes from the endpoint's cache.
    pub cached: f64,
    pub output: f64,
}

/// Says which profile and model the next request would go to, and sends nothing. It fails as that turn would, mostly
/// with `no_model`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ChooseModel {
    /// Left out, the answer is for a new session with `settings`.
    pub session: Option<SessionId>,
    #[serde(default)]
    pub settings: Settings,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ModelChoice {
    /// Null for an endpoint that is named by its URL alone.
    pub profile: Option<String>,
    pub model: String,
    /// The levels of effort to offer, the least first: those that the model is known to have, else all. Empty for a
    /// model that is known not to reason.
    #[serde(default)]
    pub efforts: Vec<String>,
}

/// Sends one small real request with a tool. It fails with `auth`, `wrong_path`, `unknown_model`, `no_tool_support`,
/// `unreachable` or another of a turn's codes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TestProvider {
    pub profile: Option<String>,
    pub model: Option<String>,
    pub draft: Option<ProfileDraft>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ProviderTested {
    /// What will hinder the work although the test passed, such as a window that is too small, each with its remedy.
    #[serde(default)]
    pub warnings: Vec<String>,
}

/// Saves a draft, with its key, and renames the profile: all of that or, if it fails, none. It tests nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SaveProvider {
    /// As the draft's edits name it.
    pub profile: String,
    #[serde(default)]
    pub draft: ProfileDraft,
    /// Its new name. Its key and the default follow it, and the old name goes on meaning it.
    pub rename: Option<String>,
    /// Change nothing, and only fail if the config or the keychain could not take this.
    #[serde(default)]
    pub dry_run: bool,
}

/// Puts a profile's key into the system's keychain. No method gives a key back. A key that would replace another is
/// tested first: if the endpoint refuses it and not the stored one, this fails with `auth`.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SetKey {
    pub profile: String,
    pub key: String,
    /// Replace the stored key without a test.
    #[serde(default)]
    pub force: bool,
}

/// Removes a profile's key from the system's keychain.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RemoveKey {
    pub profile: String,
}

/// Says where each profile's key would come from, for this client.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GetAuthStatus {
    /// Only this one's, which then does not wait for another's key command.
    pub profile: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AuthStatus {
    pub profiles: Vec<KeyStatus>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct KeyStatus {
    pub profile: String,
    pub source: KeySource,
    /// Why there is no key, if one is needed.
    pub problem: Option<Failure>,
}

/// `router` is the token of the running router.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum KeySource {
    NotNeeded,
    Environment,
    Command,
    Keychain,
    Router,
    Missing,
    /// Added by a later version.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}
