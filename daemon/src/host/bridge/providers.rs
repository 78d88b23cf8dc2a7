//! Finding, listing and trying providers.

mod saving;

use std::sync::Arc;

use base::config::Config;
use harness_api::{
    ChooseModel, DiscoverProviders, Failure, ListModels, ListPresets, ModelChoice, Models, Preset, Presets,
    ProfileDraft, ProviderTested, TestProvider,
};
use provider_core::{ModelSpec, PRESETS};
use url::Url;

pub use self::saving::save;
use super::{Caller, Scope};
use crate::engine::session::Destination;
use crate::host::wire;
use crate::io::config::unchosen;
use crate::io::failure::invalid;
use crate::model::provider::{self, Providers};

pub async fn presets(caller: &Caller, _: ListPresets) -> Result<Presets, Failure> {
    let presets = PRESETS.iter().map(|preset| Preset {
        name: preset.name.into(),
        label: preset.label.into(),
        base_url: preset.base_url.into(),
        needs_base_url: preset.needs_base_url,
        api: preset.api.name().into(),
        api_key_env: preset.api_key_env.map(Into::into),
        key_in_env: preset.api_key_env.is_some_and(|name| caller.env.get(name).is_some()),
        local: preset.api_key_env.is_none(),
        router: preset.is_router,
        running: preset.is_router && caller.services.providers.is_router_running(),
    });
    Ok(Presets { presets: presets.collect() })
}

pub async fn discover(caller: &Caller, _: DiscoverProviders) -> Result<Presets, Failure> {
    let local = presets(caller, ListPresets {}).await?.presets.into_iter().filter(|preset| preset.local);
    let (routers, servers): (Vec<Preset>, Vec<Preset>) = local.partition(|preset| preset.router);
    let places = servers.into_iter().flat_map(|preset| {
        let other = provider_core::Preset::named(&preset.name).and_then(|known| known.other_url);
        let moved = other.map(|url| Preset { base_url: url.into(), ..preset.clone() });
        [preset].into_iter().chain(moved)
    });
    let located = places.filter_map(|preset| Some((Url::parse(&format!("{}/models", preset.base_url)).ok()?, preset)));
    let (urls, presets): (Vec<Url>, Vec<Preset>) = located.unzip();
    let answered = provider::discover(&caller.services.egress, urls, &caller.env).await;
    let mut found = Vec::from_iter(
        presets
            .into_iter()
            .zip(answered)
            .filter_map(|(preset, there)| there.then_some(Preset { running: true, ..preset })),
    );
    found.dedup_by(|later, earlier| later.name == earlier.name);
    found.extend(routers.into_iter().filter(|router| router.running));
    Ok(Presets { presets: found })
}

pub async fn models(caller: &Caller, params: ListModels) -> Result<Models, Failure> {
    let (config, providers) = with_draft(caller, params.draft)?;
    let profile = config.profiles.profile(params.profile.as_deref()).map_err(unchosen)?;
    Ok(Models { models: providers.models(&profile, &caller.env, params.all).await? })
}

pub async fn choose(caller: &Caller, params: ChooseModel) -> Result<ModelChoice, Failure> {
    let config = caller.config()?;
    let Destination { route, choice } = match &params.session {
        Some(_) if params.settings != Default::default() => {
            return Err(invalid("Give a session or settings, not both."));
        }
        Some(id) => caller.session(id)?.destination(&config)?,
        None => {
            let settings = wire::stored_settings(&Default::default(), caller.unambiguous(params.settings))?;
            Destination::find(&config.profiles, &settings, &Default::default())?
        }
    };
    let efforts = caller.services.providers.model(choice, None, caller.env.clone(), None).efforts();
    Ok(ModelChoice { profile: route.profile, model: route.model, efforts })
}

pub async fn test(caller: &Caller, params: TestProvider) -> Result<ProviderTested, Failure> {
    let (config, providers) = with_draft(caller, params.draft)?;
    let profile = params.profile.as_deref();
    let model = config.profiles.kept_at_router(profile, params.model.as_deref()).or(params.model);
    let spec = ModelSpec { profile, model: model.as_deref(), base_url: None };
    let choice = config.profiles.choose(spec).map_err(unchosen)?;
    let model = providers.model(choice, None, caller.env.clone(), None);
    model.test().await?;
    model.recheck_window();
    Ok(ProviderTested { warnings: Vec::from_iter(model.window_warning().await) })
}

/// The config and the providers as they would be once the draft is saved.
fn with_draft(caller: &Caller, draft: Option<ProfileDraft>) -> Result<(Arc<Config>, Providers), Failure> {
    let Some(draft) = draft else { return Ok((caller.config()?, caller.services.providers.clone())) };
    caller.require(Scope::Administer, "try changes to the config")?;
    let key = draft.key.as_deref().map(super::auth::checked).transpose()?;
    let edits = super::config::checked(draft.edits)?;
    Ok((Arc::new(caller.services.config.preview(&edits)?), caller.services.providers.with_key(key)))
}
