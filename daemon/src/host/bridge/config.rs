//! Showing and changing `config.toml`.

use std::collections::BTreeSet;

use base::config::{Edit, SEARCH_KEY};
use harness_api::{Config, ConfigEdit, EditConfig, Failure, GetConfig, Plugin, Profile};
use provider_core::Auth;

use super::{Caller, Scope};
use crate::boundary::permissions::check_edited_rules;
use crate::host::wire;
use crate::io::egress::Redactor;
use crate::io::failure::invalid;

const DEEPEST_KEY: usize = 16;

pub async fn get(caller: &Caller, _: GetConfig) -> Result<Config, Failure> {
    let live = &caller.services.config;
    let config = live.get().unwrap_or_default();
    let profiles = config.profiles.by_name.values().map(|profile| {
        let (auth, auth_header) = match &profile.auth {
            Auth::Bearer => ("bearer", None),
            Auth::Header(name) => ("header", Some(name.clone())),
            Auth::None => ("none", None),
        };
        Profile {
            name: profile.name.clone(),
            former_names: profile.former_names.clone(),
            key_in_env: profile.api_key_env.as_ref().is_some_and(|name| caller.env.get(name).is_some()),
            preset: profile.preset.map(Into::into),
            base_url: Redactor::default().url(&profile.base_url),
            api: profile.api.name().into(),
            auth: auth.into(),
            auth_header,
            api_key_env: profile.api_key_env.clone(),
            // Such a command may hold the key itself.
            api_key_command: profile.api_key_command.clone().filter(|_| caller.scope == Scope::Administer),
            default_model: config.profiles.default_model_of(profile).map(str::to_owned),
            worker_model: profile.roles.worker.clone(),
            image_model: profile.roles.image.clone(),
            context_window: profile.context_window,
            local_model: profile.local_model.clone(),
            router: profile.finds_router(),
        }
    });
    let libraries = caller.services.plugins.libraries(&config);
    let names: BTreeSet<&String> = libraries.keys().chain(config.plugins.keys()).collect();
    let plugin = |name: &String| Plugin {
        name: name.clone(),
        enabled: config.plugins.contains_key(name),
        library: libraries.get(name).map(|path| wire::path(path)),
    };
    Ok(Config {
        path: wire::path(live.path()),
        error: live.problem().map(|problem| problem.message),
        warnings: config.warnings.clone(),
        default_provider: config.profiles.profile(None).ok().map(|profile| profile.name.clone()),
        max_turn_cost: config.max_turn_cost,
        profiles: profiles.collect(),
        generate_image: config.tools.generate_image,
        search_key_in_env: caller.env.get(SEARCH_KEY).is_some(),
        plugins: names.into_iter().map(plugin).collect(),
    })
}

pub async fn edit(caller: &Caller, params: EditConfig) -> Result<Config, Failure> {
    let edits = checked(params.edits)?;
    caller.services.config.edit(&edits)?;
    get(caller, GetConfig {}).await
}

pub fn checked(edits: Vec<ConfigEdit>) -> Result<Vec<Edit>, Failure> {
    if edits.iter().any(|edit| edit.key.len() > DEEPEST_KEY) {
        return Err(invalid(format!("A key may have {DEEPEST_KEY} parts.")));
    }
    let edits: Vec<_> = edits.into_iter().map(|edit| Edit { key: edit.key, value: edit.value }).collect();
    check_edited_rules(&edits).map(|()| edits)
}
