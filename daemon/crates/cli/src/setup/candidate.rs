//! A profile as the person has described it so far, and the changes to the config that it comes to.

use harness_api::{Preset, Profile, ProfileDraft};
use serde_json::Value;
use url::Url;

use crate::config::edit;

/// The routes that documentation shows after a base URL, with the format of each.
const ROUTES: [(&str, &str); 3] =
    [("/chat/completions", "chat"), ("/responses", "responses"), ("/messages", "messages")];
const SHORTEST_KEY: usize = 24;

#[derive(Clone)]
pub struct Candidate {
    pub origin: Origin,
    pub name: String,
    /// None leaves it to the origin.
    pub address: Option<String>,
    pub key: Key,
}

#[derive(Clone)]
pub enum Origin {
    Saved(Box<Profile>),
    Preset(Preset),
    Address,
}

/// Where the key comes from.
#[derive(Clone, PartialEq)]
pub enum Key {
    /// As the origin has it.
    Usual,
    Pasted(String),
    Variable(String),
    Command(String),
    Needless,
}

impl Candidate {
    pub fn new(origin: Origin, name: &str) -> Self {
        Self { origin, name: name.into(), address: None, key: Key::Usual }
    }

    pub fn of_profile(profile: &Profile) -> Self {
        Self::new(Origin::Saved(Box::new(profile.clone())), &profile.name)
    }

    pub fn label(&self) -> &str {
        if let Origin::Preset(preset) = &self.origin { &preset.label } else { &self.name }
    }

    pub fn present_address(&self) -> &str {
        match (&self.address, &self.origin) {
            (Some(address), _) => address,
            (None, Origin::Saved(profile)) => &profile.base_url,
            (None, Origin::Preset(preset)) if !preset.needs_base_url => &preset.base_url,
            (None, _) => "",
        }
    }

    /// A hosted preset has one address, and its key is meant for no other.
    pub fn has_own_address(&self) -> bool {
        match &self.origin {
            Origin::Saved(profile) => !profile.router && profile.local_model.is_none(),
            Origin::Preset(preset) => !preset.router && (preset.local || preset.needs_base_url),
            Origin::Address => true,
        }
    }

    /// The variable in which the origin looks for a key.
    pub fn variable(&self) -> Option<&str> {
        match &self.origin {
            Origin::Saved(profile) => profile.api_key_env.as_deref(),
            Origin::Preset(preset) => preset.api_key_env.as_deref(),
            Origin::Address => None,
        }
    }

    /// That variable if it is set. It then goes before a stored key or a command.
    pub fn exported(&self) -> Option<&str> {
        self.variable().filter(|_| match &self.origin {
            Origin::Saved(profile) => profile.key_in_env,
            Origin::Preset(preset) => preset.key_in_env,
            Origin::Address => false,
        })
    }

    pub fn draft(&self) -> ProfileDraft {
        let mut values: Vec<(&str, Value)> = Vec::new();
        if let Origin::Preset(preset) = &self.origin {
            values.push(("preset", preset.name.as_str().into()));
        }
        if let Some(address) = self.address.as_deref().map(|address| address.trim_end_matches('/')) {
            let routed = ROUTES.iter().find_map(|(route, api)| Some((address.strip_suffix(route)?, *api)));
            values.push(("base_url", routed.map_or(address, |(base, _)| base).into()));
            values.extend(routed.map(|(_, api)| ("api", api.into())));
        }
        let is_keyless = match &self.origin {
            Origin::Saved(profile) => profile.auth == "none",
            Origin::Preset(preset) => preset.api_key_env.is_none(),
            // The messages format has a header of its own for the key.
            Origin::Address => !values.contains(&("api", "messages".into())),
        };
        let is_saved = matches!(self.origin, Origin::Saved(_));
        match &self.key {
            Key::Usual => {}
            Key::Needless => values.push(("auth", "none".into())),
            Key::Pasted(_) => values.extend(is_saved.then_some(("api_key_command", Value::Null))),
            Key::Variable(name) => values.push(("api_key_env", name.as_str().into())),
            Key::Command(command) => values.push(("api_key_command", command.as_str().into())),
        }
        if is_keyless && !matches!(self.key, Key::Usual | Key::Needless) {
            values.push(("auth", "bearer".into()));
        }
        let edits = values.into_iter().map(|(key, value)| edit(&["providers", &self.name, key], value)).collect();
        ProfileDraft { edits, key: if let Key::Pasted(key) = &self.key { Some(key.clone()) } else { None } }
    }
}

pub fn address_fault(address: &str) -> Option<&'static str> {
    match Url::parse(address) {
        Ok(_) if address.contains("//RESOURCE.") => Some("Put your resource's name in the place of RESOURCE."),
        Ok(url) if matches!(url.scheme(), "http" | "https") => None,
        _ => Some("Give the whole address, starting with https:// or http://."),
    }
}

/// Whether requests to it leave the computer unencrypted.
pub fn is_exposed(address: &str) -> bool {
    Url::parse(address).is_ok_and(|url| url.scheme() == "http" && !system::http::is_loopback(&url))
}

pub fn name_fault(name: &str, profiles: &[Profile]) -> Option<String> {
    if profiles.iter().any(|profile| profile.name == name || profile.former_names.iter().any(|former| former == name)) {
        return Some(format!("There is a profile named {name} already."));
    }
    let is_plain = name.len() <= 64 && name.chars().all(|letter| letter.is_alphanumeric() || "-_.".contains(letter));
    (!is_plain).then(|| "A name has up to 64 letters, digits, - and _.".into())
}

pub fn variable_fault(name: &str) -> Option<&'static str> {
    let is_name = name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    (!is_name || looks_like_key(name))
        .then_some("Give the variable's name, such as MY_API_KEY, and not the key itself.")
}

/// Whether a text is one long word that is as jumbled as keys are, and as the names of models and variables are not.
pub fn looks_like_key(text: &str) -> bool {
    let word = text.trim().as_bytes();
    let is_change = |pair: &&[u8]| {
        pair.iter().all(u8::is_ascii_alphanumeric) && pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
            || pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase()
    };
    word.len() >= SHORTEST_KEY
        && word.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(byte))
        && word.windows(2).filter(is_change).count() * 5 >= word.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(candidate: &Candidate) -> Vec<String> {
        candidate.draft().edits.iter().map(|edit| format!("{}={}", edit.key[2], edit.value)).collect()
    }

    #[test]
    fn a_pasted_route_names_the_format_and_a_key_is_never_an_edit() {
        let mut candidate = Candidate::new(Origin::Address, "mine");
        candidate.address = Some("https://a.example/v1/chat/completions/".into());
        candidate.key = Key::Pasted("secret".into());
        assert_eq!(values(&candidate), [r#"base_url="https://a.example/v1""#, r#"api="chat""#, r#"auth="bearer""#]);
        assert_eq!(candidate.draft().key.as_deref(), Some("secret"));
        candidate.address = Some("https://a.example/v1/messages".into());
        assert_eq!(values(&candidate), [r#"base_url="https://a.example/v1""#, r#"api="messages""#]);
    }

    #[test]
    fn keys_are_told_from_names() {
        let mut random = fastrand::Rng::with_seed(1);
        for (prefix, length, is_hex) in
            [("sk-proj-", 150, false), ("gsk_", 52, false), ("AIza", 35, false), ("sk-", 32, true)]
        {
            let mut letter = || if is_hex { random.digit(16) } else { random.alphanumeric() };
            let keys = (0..200).map(|_| prefix.chars().chain((0..length).map(|_| letter())).collect::<String>());
            assert!(keys.filter(|key| looks_like_key(key)).count() >= 196, "{prefix}");
        }
        for name in [
            "Qwen3-Coder-480B-A35B-Instruct-FP8",
            "Llama-4-Maverick-17B-128E-Instruct-Q4_K_M.gguf",
            "claude-sonnet-4-5-20250929",
            "ft:gpt-4o-mini:acme::9aB3xK7qR2mN",
            "MY_COMPANY_OPENAI_API_KEY_2",
            "https://a1b2c3d4e5f6a7b8c9d0.example/v1",
        ] {
            assert!(!looks_like_key(name), "{name}");
        }
    }

    #[test]
    fn only_plain_http_to_another_computer_is_exposed() {
        let addresses =
            ["http://a.example", "https://a.example", "http://localhost:1", "http://[::1]", "http://10.0.0.1"];
        assert_eq!(addresses.map(is_exposed), [true, false, false, false, true]);
    }

    #[test]
    fn a_saved_profile_changes_only_where_the_person_has_changed_it() {
        let mut candidate = Candidate::of_profile(&Profile { auth: "header".into(), ..Profile::default() });
        assert!(values(&candidate).is_empty());
        candidate.key = Key::Pasted("secret".into());
        assert_eq!(values(&candidate), ["api_key_command=null"]);
    }
}
