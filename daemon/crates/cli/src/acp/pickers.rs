//! A session's mode, model and effort, as the configuration options from which an editor makes its pickers.

use std::collections::HashMap;
use std::time::Duration;

use agent_client_protocol::Result;
use agent_client_protocol::v1::schema::{
    self as acp, SessionConfigOption as Picker, SessionConfigOptionCategory as Category,
    SessionConfigSelectOption as Choice,
};
use agent_sdk::Client;
use harness_api::{
    ChooseModel, ErrorCode, GetConfig, GetSession, ListModels, ModelChoice, Profile, SessionId, Settings, UpdateSession,
};
use tokio::sync::watch;

use super::errors::{complain, error, refusal};
use super::modes;

/// The value for a setting that is left to the model or the config.
const UNSET: &str = "default";
/// How long an editor's request waits for a provider's list. A later one comes as an update.
pub const BRIEFLY: Duration = Duration::from_secs(1);

pub struct Pickers {
    client: Client,
    /// The models by profile, or None until its provider has answered.
    pub listings: watch::Sender<HashMap<String, Option<Vec<String>>>>,
}

impl Pickers {
    pub fn new(client: Client) -> Self {
        Self { client, listings: watch::Sender::default() }
    }

    /// Only the session's own provider is asked for its models, as another's key may take a prompt to unlock. The others
    /// offer their default.
    pub async fn of(&self, session: &SessionId, patience: Duration) -> Result<Vec<Picker>> {
        let config = self.client.call(GetConfig {}).await.map_err(refusal)?;
        // Why there is none is for the turn to say.
        let current = self.client.call(ChooseModel { session: Some(session.clone()), ..Default::default() }).await.ok();
        let own = current.as_ref().map_or(&config.default_provider, |current| &current.profile);
        if let Some(profile) = own {
            self.ask_for_models(profile);
            let mut listings = self.listings.subscribe();
            tokio::time::timeout(patience, listings.wait_for(|all| all.get(profile) != Some(&None))).await.ok();
        }
        let settings = self.client.call(GetSession { session: session.clone() }).await.map_err(refusal)?.info.settings;
        let model = self.models(&config.profiles, current.as_ref());
        let effort = efforts(current.map(|current| current.efforts).unwrap_or_default(), settings.effort);
        Ok([modes::picker(settings.mode.unwrap_or_default()), model].into_iter().chain(effort).collect())
    }

    pub async fn set(&self, session: SessionId, request: &acp::SetSessionConfigOptionRequest) -> Result<()> {
        let unknown = || error(ErrorCode::InvalidParams, "The options are mode, model and effort, and take text.");
        let value = &*request.value.as_value_id().ok_or_else(unknown)?.0;
        let chosen = Some(if value == UNSET { String::new() } else { value.to_owned() });
        let settings = match &*request.config_id.0 {
            "mode" => Settings { mode: Some(modes::parse(&value.to_owned().into())?), ..Settings::default() },
            "effort" => Settings { effort: chosen, ..Settings::default() },
            "model" => {
                let profiles = self.client.call(GetConfig {}).await.map_err(refusal)?.profiles;
                match value.split_once(':').filter(|(name, _)| profiles.iter().any(|known| known.name == *name)) {
                    Some((name, id)) => {
                        Settings { profile: Some(name.into()), model: Some(id.into()), ..Settings::default() }
                    }
                    None => Settings { model: chosen, ..Settings::default() },
                }
            }
            _ => return Err(unknown()),
        };
        self.client.call(UpdateSession { session, settings, ..Default::default() }).await.map(drop).map_err(refusal)
    }

    /// Each provider is asked once.
    fn ask_for_models(&self, profile: &str) {
        if self.listings.borrow().contains_key(profile) {
            return;
        }
        let client = self.client.clone();
        let listings = self.listings.clone();
        let profile = profile.to_owned();
        listings.send_modify(|all| drop(all.insert(profile.clone(), None)));
        tokio::spawn(async move {
            let listed = client.call(ListModels { profile: Some(profile.clone()), ..Default::default() }).await;
            let models = listed.map_err(refusal).inspect_err(complain).unwrap_or_default().models;
            listings.send_modify(|all| drop(all.insert(profile, Some(models.into_iter().map(|it| it.id).collect()))));
        });
    }

    /// For when a key may have been put right.
    pub fn forget_empty_listings(&self) {
        self.listings.send_if_modified(|all| {
            all.retain(|_, ids| ids.as_ref().is_none_or(|ids| !ids.is_empty()));
            false
        });
    }

    fn models(&self, profiles: &[Profile], current: Option<&ModelChoice>) -> Picker {
        let listings = self.listings.borrow();
        let mut choices = Vec::new();
        for Profile { name, default_model, .. } in profiles {
            let listed = listings.get(name).cloned().flatten().unwrap_or_default();
            let unlisted = default_model.clone().filter(|id| !listed.contains(id));
            let choice = |id: String| Choice::new(format!("{name}:{id}"), id).description(name.clone());
            choices.extend(unlisted.into_iter().chain(listed).map(choice));
        }
        let chosen = match current {
            Some(ModelChoice { profile: Some(name), model, .. }) => {
                Choice::new(format!("{name}:{model}"), model).description(name.clone())
            }
            Some(ModelChoice { model, .. }) => Choice::new(model.clone(), model),
            None => Choice::new(UNSET, "No model"),
        };
        let value = chosen.value.clone();
        if choices.iter().all(|choice| choice.value != value) {
            choices.insert(0, chosen);
        }
        Picker::select("model", "Model", value, choices).category(Category::Model)
    }
}

/// None for a model that does not reason. A level that was chosen for another model stays, since it still holds.
fn efforts(mut levels: Vec<String>, chosen: Option<String>) -> Option<Picker> {
    let foreign = chosen.clone().filter(|chosen| !levels.contains(chosen));
    levels.extend(foreign);
    if levels.is_empty() {
        return None;
    }
    let choice = |level: String| {
        let name = match level.as_str() {
            "none" => "Off".into(),
            "xhigh" => "Extra high".into(),
            _ => level.chars().take(1).flat_map(char::to_uppercase).chain(level.chars().skip(1)).collect::<String>(),
        };
        Choice::new(level, name)
    };
    let usual = Choice::new(UNSET, "Auto").description("The model's usual level");
    let choices: Vec<Choice> = [usual].into_iter().chain(levels.into_iter().map(choice)).collect();
    let picker = Picker::select("effort", "Effort", chosen.unwrap_or_else(|| UNSET.into()), choices);
    Some(picker.category(Category::ThoughtLevel))
}
