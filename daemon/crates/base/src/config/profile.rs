//! Makes a profile of a `[providers.NAME]` table.

use std::collections::BTreeMap;

use provider_core::{Api, Auth, PRESETS, Preset, Price, Profile, Roles, parse_base_url};
use serde::Deserialize;
use serde_json::{Map, Value};
use url::Url;

/// Less leaves no room beside the system prompt and the tools.
const SMALLEST_WINDOW: u64 = 2048;
/// Names the server in the ledger. It is reached through a socket.
const LOCAL_URL: &str = "http://llama-server.localhost/v1";
const LOCAL_WINDOW: u64 = 16_384;

#[derive(Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Table {
    former_names: Vec<String>,
    preset: Option<String>,
    base_url: Option<String>,
    api: Option<Api>,
    local_model: Option<String>,
    auth: Option<Scheme>,
    auth_header: Option<String>,
    api_key_env: Option<String>,
    api_key_command: Option<String>,
    default_model: Option<String>,
    context_window: Option<u64>,
    roles: Roles,
    headers: BTreeMap<String, String>,
    extra_body: Map<String, Value>,
    image_body: Map<String, Value>,
    prices: BTreeMap<String, Price>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Scheme {
    Bearer,
    Header,
    None,
}

impl Table {
    pub fn profile(mut self, name: &str) -> Result<Profile, String> {
        self.fill_in_local_model()?;
        let preset = self.preset(name)?;
        let api = self.api.or(preset.map(|preset| preset.api)).unwrap_or_default();
        let base_url = base_url(self.base_url.as_deref(), preset, api)?;
        let is_router = preset.is_some_and(|preset| preset.is_router);
        let finds_router = preset.is_some_and(|preset| preset.finds_router(base_url.as_str()));
        let names_key = self.auth.is_some() || self.api_key_env.is_some() || self.api_key_command.is_some();
        if finds_router && (names_key || self.auth_header.is_some()) {
            return Err("finds the router's token by itself. For a token of your own, also set base_url".into());
        }
        let auth = self.auth(preset, api)?;
        self.check_values()?;
        let usual_variable = preset.and_then(|preset| preset.api_key_env).filter(|_| self.api_key_command.is_none());
        let api_key_env = self.api_key_env.or(usual_variable.map(str::to_owned));
        Ok(Profile {
            needs_key: auth != Auth::None && (names_key || api_key_env.is_some() || is_router),
            former_names: self.former_names,
            preset: preset.map(|preset| preset.name),
            api,
            local_model: self.local_model,
            auth,
            api_key_env,
            api_key_command: self.api_key_command,
            default_model: self.default_model,
            context_window: self.context_window,
            roles: self.roles,
            headers: self.headers,
            extra_body: self.extra_body,
            image_body: self.image_body,
            prices: self.prices,
            ..Profile::new(name, base_url)
        })
    }

    fn fill_in_local_model(&mut self) -> Result<(), String> {
        let Some(model) = &self.local_model else { return Ok(()) };
        if self.base_url.is_some() || self.preset.is_some() || self.roles.image.is_some() {
            return Err("has a local_model, which goes with no base_url, preset or image role".into());
        }
        let short = model.rsplit(['/', '\\']).next().unwrap_or(model).trim_end_matches(".gguf");
        self.default_model.get_or_insert_with(|| short.into());
        self.context_window.get_or_insert(LOCAL_WINDOW);
        self.base_url = Some(LOCAL_URL.into());
        self.auth = Some(Scheme::None);
        Ok(())
    }

    /// The one that it names. A table without an address may also be named after one.
    fn preset(&self, name: &str) -> Result<Option<&'static Preset>, String> {
        let Some(named) = &self.preset else { return Ok(Preset::named(name).filter(|_| self.base_url.is_none())) };
        Preset::named(named).map(Some).ok_or_else(|| {
            let names: Vec<&str> = PRESETS.iter().map(|preset| preset.name).collect();
            format!("names the preset \"{named}\", but there are only {}", names.join(", "))
        })
    }

    fn auth(&self, preset: Option<&Preset>, api: Api) -> Result<Auth, String> {
        match (self.auth, &self.auth_header) {
            (Some(Scheme::None), _) => Ok(Auth::None),
            (Some(Scheme::Bearer), _) => Ok(Auth::Bearer),
            (None, None) => Ok(usual_auth(preset, api)),
            (Some(Scheme::Header) | None, Some(header)) => Ok(Auth::Header(header.clone())),
            (Some(Scheme::Header), None) => Err("needs auth_header, the name of the header for the key".into()),
        }
    }

    fn check_values(&self) -> Result<(), String> {
        if self.api_key_env.as_ref().is_some_and(|name| !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')) {
            return Err("needs a variable's name in api_key_env, without `$` and not the key itself".into());
        }
        if self.context_window.is_some_and(|tokens| tokens < SMALLEST_WINDOW) {
            return Err(format!("needs a context_window of at least {SMALLEST_WINDOW} tokens"));
        }
        if let Some((model, _)) = self.prices.iter().find(|(_, price)| !is_price(price)) {
            return Err(format!("needs prices of 0 or more for \"{model}\", in dollars for a million tokens"));
        }
        Ok(())
    }
}

fn base_url(own: Option<&str>, preset: Option<&Preset>, api: Api) -> Result<Url, String> {
    let text = match (own, preset) {
        (Some(own), _) => own,
        (None, Some(preset)) if preset.needs_base_url => {
            return Err(format!("needs the base_url of your own account, such as {}", preset.base_url));
        }
        (None, Some(preset)) => preset.base_url,
        (None, None) => return Err("needs a base_url or a preset".into()),
    };
    let mut url = parse_base_url(text).map_err(|cause| format!("has a wrong base_url: {cause}"))?;
    let path = url.path().trim_end_matches(&format!("/{}", api.route())).to_owned();
    url.set_path(&path);
    // Azure's portal shows a resource's bare address, or the URL of one of its dated routes.
    let is_azure = preset.is_some_and(|preset| preset.name == "azure");
    if is_azure && (matches!(&*path, "" | "/" | "/openai") || path.starts_with("/openai/deployments/")) {
        url.set_path("/openai/v1");
        url.set_query(None);
    }
    Ok(url)
}

/// A gateway's preset takes its bearer token in every format.
fn usual_auth(preset: Option<&Preset>, api: Api) -> Auth {
    match (preset.map(|preset| preset.name), api) {
        (None | Some("anthropic" | "azure"), Api::Messages) => Auth::Header("x-api-key".into()),
        (Some("azure"), _) => Auth::Header("api-key".into()),
        _ => Auth::Bearer,
    }
}

fn is_price(Price { input, cached, cache_write, output }: &Price) -> bool {
    [input, output].into_iter().chain(cached).chain(cache_write).all(|usd| usd.is_finite() && *usd >= 0.0)
}
