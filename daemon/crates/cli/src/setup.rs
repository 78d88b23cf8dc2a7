//! `setup`: choosing a provider, its key and a model at a terminal. Nothing is saved until a test request has passed.

use agent_sdk::Client;
use harness_api::{
    EditConfig, GetAuthStatus, GetConfig, KeySource, ListModels, ListPresets, Preset, Profile, ProfileDraft, SetKey,
    TestProvider,
};

use super::config::edit;
use super::output::{self, Error, Exit};
use super::{Result, auth, computer, connect, keyboard};

const MOST_MODELS_SHOWN: usize = 20;

/// A profile as it would be saved.
struct Candidate {
    name: String,
    draft: ProfileDraft,
}

pub async fn perform() -> Result {
    if !keyboard::is_there(false) {
        let advice = "setup asks questions, so it needs a terminal. A script can write config.toml and use auth set.";
        return Err(Error::new(Exit::Usage, advice));
    }
    let client = connect().await?;
    let Candidate { name, mut draft } = choose_provider(&client).await?;
    let model = choose_model(&client, &name, &draft).await?;
    draft.edits.push(edit(&["providers", &name, "default_model"], model.as_str()));
    draft.edits.push(edit(&["provider", "default_provider"], name.as_str()));
    note!("Testing {model} …");
    let test = TestProvider { profile: Some(name.clone()), model: Some(model.clone()), draft: Some(draft.clone()) };
    let tested = client.call(test).await.map_err(|error| Error::failed(format!("{error} Nothing was saved.")))?;
    tested.warnings.iter().for_each(|warning| note!("! {warning}"));
    client.call(EditConfig { edits: draft.edits }).await?;
    if let Some(key) = draft.key {
        let unsaved = |error| Error::failed(format!("The profile {name} is saved, but its key is not. {error}"));
        client.call(SetKey { profile: name.clone(), key, force: true }).await.map_err(unsaved)?;
    }
    say!("{name}:{model} answers, and is the default. Try: {} run \"explain this project\"", computer::program())
}

/// In a conversation that has no model, for the reason in `lack`. It says whether the person went through with it.
pub async fn guide(_client: &Client, _ui: &crate::conversation::Ui, lack: &agent_sdk::Error) -> Result<bool> {
    Err(lack.clone().into())
}

async fn choose_provider(client: &Client) -> Result<Candidate> {
    let profiles = client.call(GetConfig {}).await?.profiles;
    let mut presets = client.call(ListPresets {}).await?.presets;
    presets.retain(|preset| profiles.iter().all(|profile| profile.name != preset.name));
    let own = profiles.iter().map(|profile| format!("{} (your profile)", profile.name));
    let known = presets.iter().map(|preset| preset.label.clone());
    let labels: Vec<String> = own.chain(known).chain(["Another endpoint".into()]).collect();
    list(&labels);
    let chosen = loop {
        match position(&ask("Provider")?, &labels) {
            Some(chosen) => break chosen,
            None => note!("Type a number from 1 to {}.", labels.len()),
        }
    };
    match chosen.checked_sub(profiles.len()) {
        None => renewed(client, &profiles[chosen]).await,
        Some(among_presets) => presets.get(among_presets).map_or_else(|| of_address(&profiles), of_preset),
    }
}

async fn renewed(client: &Client, profile: &Profile) -> Result<Candidate> {
    let statuses = client.call(GetAuthStatus { profile: Some(profile.name.clone()) }).await?.profiles;
    let key = match statuses.iter().find(|status| status.profile == profile.name) {
        Some(status) if status.source == KeySource::Keychain => key(&format!("{} (Enter keeps it)", profile.name))?,
        Some(status) if status.source != KeySource::Missing => {
            note!("Key: {}.", auth::source(status).replace('_', " "));
            None
        }
        _ => key(&profile.name)?,
    };
    Ok(Candidate { name: profile.name.clone(), draft: ProfileDraft { edits: Vec::new(), key } })
}

fn of_preset(preset: &Preset) -> Result<Candidate> {
    let name = preset.name.clone();
    let mut edits = vec![edit(&["providers", &name, "preset"], name.as_str())];
    if preset.needs_base_url {
        edits.push(edit(&["providers", &name, "base_url"], ask(&format!("Address, such as {}", preset.base_url))?));
    }
    let key = match &preset.api_key_env {
        Some(variable) if preset.key_in_env => {
            note!("The key is taken from {variable}.");
            None
        }
        Some(_) => key(&preset.label)?,
        None => None,
    };
    Ok(Candidate { name, draft: ProfileDraft { edits, key } })
}

fn of_address(profiles: &[Profile]) -> Result<Candidate> {
    let address = ask("Address, such as http://localhost:8080/v1")?;
    let name = loop {
        let name = ask("A name for it")?;
        if profiles.iter().all(|profile| profile.name != name) {
            break name;
        }
        note!("There is a profile named {name} already.");
    };
    let key = key(&format!("{name} (Enter if it needs none)"))?;
    let auth = if key.is_some() { "bearer" } else { "none" };
    let edits = vec![edit(&["providers", &name, "base_url"], address), edit(&["providers", &name, "auth"], auth)];
    Ok(Candidate { name, draft: ProfileDraft { edits, key } })
}

/// A part of a name narrows the list. A name that the list lacks is tried, as not every endpoint lists all that it has.
async fn choose_model(client: &Client, profile: &str, draft: &ProfileDraft) -> Result<String> {
    let listing = ListModels { profile: Some(profile.into()), draft: Some(draft.clone()), all: false };
    let all: Vec<String> = match client.call(listing).await {
        Ok(listed) => listed.models.into_iter().map(|model| model.id).collect(),
        Err(error) => {
            note!("! {error}");
            Vec::new()
        }
    };
    let mut matching = all.clone();
    loop {
        let shown = &matching[..matching.len().min(MOST_MODELS_SHOWN)];
        list(shown);
        if matching.len() > shown.len() {
            note!("     and {} more. Type a part of a name to see those.", matching.len() - shown.len());
        }
        let typed = ask("Model")?;
        if let Some(chosen) = position(&typed, shown) {
            return Ok(shown[chosen].clone());
        }
        matching = all.iter().filter(|id| id.to_lowercase().contains(&typed.to_lowercase())).cloned().collect();
        if matching.is_empty() || matching.contains(&typed) {
            return Ok(typed);
        }
        // It may be a whole name too, so it is offered after those that it is a part of.
        matching.insert(matching.len().min(MOST_MODELS_SHOWN - 1), typed);
    }
}

fn list(labels: &[String]) {
    labels.iter().zip(1..).for_each(|(label, number)| note!("{number:>3}. {label}"));
}

/// Of the label that was typed, or whose number was.
fn position(typed: &str, labels: &[String]) -> Option<usize> {
    let numbered = typed.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
    numbered.filter(|at| *at < labels.len()).or_else(|| labels.iter().position(|it| it.eq_ignore_ascii_case(typed)))
}

fn ask(question: &str) -> Result<String> {
    loop {
        output::to_stderr(&format!("{question}: "), false);
        let line = keyboard::line().ok_or_else(|| Error::failed("The input ended. Nothing was saved."))?;
        if !line.trim().is_empty() {
            return Ok(line.trim().into());
        }
    }
}

fn key(of: &str) -> Result<Option<String>> {
    Ok(Some(base::terminal::read_key(of)?).filter(|key| !key.trim().is_empty()))
}
