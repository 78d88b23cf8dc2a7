//! The list of providers to choose from, with what was found first.

use harness_api::{Preset, Profile};
use url::Url;

use super::candidate::{Candidate, Origin};
use crate::input::{Item, item};

pub enum Offer {
    Provider(Box<Candidate>),
    /// Servers on the computer are looked for only on request, as that sends requests to their ports.
    Search,
}

/// `running` are the presets that a search has found, at the addresses where they answered.
pub fn offers(profiles: &[Profile], presets: &[Preset], running: &[Preset]) -> Vec<(Offer, Item)> {
    let own = profiles
        .iter()
        .map(|it| (Offer::Provider(Candidate::of_profile(it).into()), item("", &it.name, "your profile")));
    let mut found = Vec::new();
    let mut others = Vec::new();
    for usual in presets.iter().filter(|preset| profiles.iter().all(|profile| profile.name != preset.name)) {
        let preset = running.iter().find(|preset| preset.name == usual.name).unwrap_or(usual);
        let mut candidate = Candidate::new(Origin::Preset(usual.clone()), &usual.name);
        candidate.address = Some(preset.base_url.clone()).filter(|address| *address != usual.base_url);
        let detail = match &preset.api_key_env {
            Some(variable) if preset.key_in_env => format!("key found in {variable}"),
            _ if preset.running && preset.router => "running".into(),
            _ if preset.running => format!("running at {}", site(&preset.base_url)),
            _ => String::new(),
        };
        let list = if detail.is_empty() { &mut others } else { &mut found };
        list.push((Offer::Provider(candidate.into()), item("", &preset.label, &detail)));
    }
    let another = (
        Offer::Provider(Candidate::new(Origin::Address, "").into()),
        item("", "Another endpoint", "a compatible one, by its address"),
    );
    let search = (Offer::Search, item("", "Look for a running server", "Ollama, LM Studio or llama.cpp"));
    own.chain(found).chain(others).chain([another, search]).collect()
}

/// The host and the port.
pub fn site(address: &str) -> String {
    Url::parse(address).map_or_else(|_| address.into(), |url| system::http::host(&url))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_found_comes_first_and_a_server_keeps_the_address_that_answered() {
        let preset = |name: &str| Preset { name: name.into(), label: name.into(), ..Preset::default() };
        let keyed = Preset { api_key_env: Some("B_KEY".into()), key_in_env: true, ..preset("b") };
        let moved = Preset { running: true, base_url: "http://127.0.0.1:9931/v1".into(), ..preset("c") };
        let own = Profile { name: "d".into(), ..Profile::default() };
        let offers = offers(&[own], &[preset("a"), keyed, preset("c"), preset("d")], std::slice::from_ref(&moved));
        let rows: Vec<String> = offers.iter().map(|(_, item)| format!("{} {}", item.label, item.detail)).collect();
        assert_eq!(rows[..4], ["d your profile", "b key found in B_KEY", "c running at 127.0.0.1:9931", "a "]);
        assert!(matches!(&offers[2].0, Offer::Provider(found) if found.address == Some(moved.base_url)));
    }
}
