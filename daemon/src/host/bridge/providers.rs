//! Finding, listing and trying providers.

use std::sync::Arc;

use base::config::Config;
use harness_api::{
    ChooseModel, DiscoverProviders, Empty, Failure, ListModels, ListPresets, ModelChoice, Models, Preset, Presets,
    ProfileDraft, TestProvider,
};
use provider_core::{PRESETS, Wish};
use url::Url;

use super::Caller;
use crate::engine::session::Destination;
use crate::host::wire;
use crate::io::config::unchosen;
use crate::io::failure::{blocking, invalid};
use crate::model::provider::{self, Providers};

pub async fn presets(caller: &Caller, _: ListPresets) -> Result<Presets, Failure> {
    let presets = PRESETS.iter().map(|preset| Preset {
        name: preset.name.into(),
        label: preset.label.into(),
        base_url: preset.base_url.into(),
        api_key_env: preset.api_key_env.map(Into::into),
        key_in_env: preset.api_key_env.is_some_and(|name| caller.env.get(name).is_some()),
        local: preset.api_key_env.is_none(),
    });
    Ok(Presets { presets: presets.collect() })
}

pub async fn discover(caller: &Caller, _: DiscoverProviders) -> Result<Presets, Failure> {
    let local = presets(caller, ListPresets {}).await?.presets.into_iter().filter(|preset| preset.local);
    let located = local.filter_map(|preset| Some((Url::parse(&format!("{}/models", preset.base_url)).ok()?, preset)));
    let (urls, presets): (Vec<Url>, Vec<Preset>) = located.unzip();
    let answered = provider::discover(&caller.daemon.egress, urls, &caller.env).await;
    Ok(Presets {
        presets: presets.into_iter().zip(answered).filter_map(|(preset, there)| there.then_some(preset)).collect(),
    })
}

pub async fn models(caller: &Caller, params: ListModels) -> Result<Models, Failure> {
    let (config, providers) = with_draft(caller, params.draft).await?;
    let profile = config.profiles.profile(params.profile.as_deref()).map_err(unchosen)?;
    Ok(Models { models: providers.models(&profile, &caller.env).await? })
}

pub async fn choose(caller: &Caller, params: ChooseModel) -> Result<ModelChoice, Failure> {
    let session = match &params.session {
        Some(_) if params.settings != Default::default() => {
            return Err(invalid("Give a session or settings, not both."));
        }
        Some(id) => Some(caller.session(id).await?),
        None => None,
    };
    let daemon = caller.daemon.clone();
    blocking(move || {
        let config = daemon.config.get()?;
        let Destination { route, .. } = match session {
            Some(session) => session.destination(&config)?,
            None => {
                let settings = wire::stored_settings(&Default::default(), params.settings);
                Destination::find(&config.profiles, &settings, &Default::default())?
            }
        };
        Ok(ModelChoice { profile: route.profile, model: route.model })
    })
    .await
}

pub async fn test(caller: &Caller, params: TestProvider) -> Result<Empty, Failure> {
    let (config, providers) = with_draft(caller, params.draft).await?;
    let wish = Wish { profile: params.profile.as_deref(), model: params.model.as_deref(), base_url: None };
    let choice = config.profiles.choose(wish).map_err(unchosen)?;
    providers.test(choice, caller.env.clone()).await.map(|()| Empty {})
}

/// The config and the providers as they would be once the draft is saved.
async fn with_draft(caller: &Caller, draft: Option<ProfileDraft>) -> Result<(Arc<Config>, Providers), Failure> {
    let daemon = caller.daemon.clone();
    let Some(draft) = draft else { return Ok((daemon.config.get()?, daemon.providers.clone())) };
    let key = draft.key.as_deref().map(super::auth::checked).transpose()?;
    let edits = super::config::checked(draft.edits)?;
    blocking(move || Ok((Arc::new(daemon.config.preview(&edits)?), daemon.providers.with_key(key)))).await
}
