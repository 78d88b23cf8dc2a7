//! The steps from a choice of provider to a saved profile. After a failure the person goes back to the step at fault,
//! and all else stays as they gave it.

mod key;

use agent_sdk::Client;
use harness_api::{
    DiscoverProviders, ErrorCode, GetConfig, ListModels, ListPresets, Model, ProfileDraft, SaveProvider, TestProvider,
};

use super::candidate::{self, Candidate, Origin};
use super::person::{Person, Question};
use super::providers::{self, Offer};
use crate::Result;
use crate::config::edit;
use crate::input::item;
use crate::output::Error;

pub struct Flow<'a> {
    client: &'a Client,
    person: Person<'a>,
    /// The one that was named or chosen last.
    pub model: Option<String>,
    pub becomes_default: bool,
    /// Whether the provider is open to choice.
    has_others: bool,
    listed: Vec<Model>,
}

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Address,
    Name,
    /// Asks for a key only if there is none.
    Key,
    OtherKey,
    List,
    Model,
    Test,
    Saved,
    OtherProvider,
}

impl<'a> Flow<'a> {
    pub fn new(client: &'a Client, person: Person<'a>) -> Self {
        Self { client, person, model: None, becomes_default: true, has_others: true, listed: Vec::new() }
    }

    /// Gives `profile:model` once that is saved, or None if the person has left. With `given` it sets up that one.
    pub async fn run(mut self, given: Option<Candidate>) -> Result<Option<String>> {
        if let Some(candidate) = given {
            self.has_others = false;
            return self.complete(candidate).await;
        }
        let named = self.model.clone();
        while let Some(candidate) = self.choose_provider().await? {
            self.model.clone_from(&named);
            match self.complete(candidate).await? {
                None if self.person.can_go_back() => {}
                ended => return Ok(ended),
            }
        }
        Ok(None)
    }

    async fn choose_provider(&self) -> Result<Option<Candidate>> {
        let profiles = self.client.call(GetConfig {}).await?.profiles;
        let presets = self.client.call(ListPresets {}).await?.presets;
        let mut running = Vec::new();
        loop {
            let question = Question { prompt: "Provider", title: "Choose a provider" };
            match self.person.choose(question, providers::offers(&profiles, &presets, &running)).await {
                None => return Ok(None),
                Some(Offer::Provider(candidate)) => return Ok(Some(*candidate)),
                Some(Offer::Search) => running = self.client.call(DiscoverProviders {}).await?.presets,
            }
            if running.iter().all(|preset| preset.router) {
                self.person
                    .tell("None answered at its usual address. Start one and look again, or name another endpoint.");
            }
        }
    }

    async fn complete(&mut self, mut candidate: Candidate) -> Result<Option<String>> {
        let mut step = if candidate.present_address().is_empty() { Step::Address } else { Step::Key };
        if let (None, Origin::Saved(profile)) = (&self.model, &candidate.origin) {
            self.model.clone_from(&profile.default_model);
        }
        loop {
            let next = match step {
                Step::Address => self.ask_address(&mut candidate).await,
                Step::Name => self.ask_name(&mut candidate).await?,
                Step::Key => self.find_key(&mut candidate).await?,
                Step::OtherKey => self.ask_key(&mut candidate).await?,
                Step::List => self.list(&candidate).await,
                Step::Model => self.choose_model().await,
                Step::Test => self.test_and_save(&candidate).await?,
                Step::Saved => return Ok(self.model.as_ref().map(|model| format!("{}:{model}", candidate.name))),
                Step::OtherProvider => None,
            };
            let Some(next) = next else { return Ok(None) };
            step = next;
        }
    }

    async fn ask_address(&self, candidate: &mut Candidate) -> Option<Step> {
        let example = match &candidate.origin {
            Origin::Preset(preset) => &preset.base_url,
            _ => "http://localhost:8080/v1",
        };
        let is_first = candidate.present_address().is_empty();
        let fault = |address: &str| candidate::address_fault(address).map(String::from);
        let address = self.ask(&format!("Address, such as {example}"), candidate.present_address(), fault).await?;
        if candidate::is_exposed(&address) {
            self.person.warn("With http://, your key and your code cross the network unencrypted.");
        }
        // A saved address is shown without its credentials, so one that is unchanged is not written back.
        if address != candidate.present_address() {
            candidate.address = Some(address);
        }
        Some(match is_first {
            true if candidate.name.is_empty() => Step::Name,
            true => Step::Key,
            false => Step::List,
        })
    }

    async fn ask_name(&self, candidate: &mut Candidate) -> Result<Option<Step>> {
        let profiles = self.client.call(GetConfig {}).await?.profiles;
        let fault = |name: &str| candidate::name_fault(name, &profiles);
        let Some(name) = self.ask("A name for it", "", fault).await else { return Ok(None) };
        candidate.name = name;
        Ok(Some(Step::Key))
    }

    /// Until the answer has no fault.
    async fn ask(&self, question: &str, earlier: &str, fault: impl Fn(&str) -> Option<String>) -> Option<String> {
        let mut answer = earlier.to_owned();
        loop {
            answer = self.person.ask(question, &answer).await?;
            let Some(fault) = fault(&answer) else { return Some(answer) };
            self.person.tell(&fault);
        }
    }

    async fn list(&mut self, candidate: &Candidate) -> Option<Step> {
        if self.person.can_go_back() {
            self.person
                .tell_progress(&format!("Asking {} for its models …", providers::site(candidate.present_address())));
        }
        let listing = ListModels { profile: Some(candidate.name.clone()), draft: Some(candidate.draft()), all: false };
        let listed = self.client.call(listing).await;
        self.listed = listed.as_ref().map(|listed| listed.models.clone()).unwrap_or_default();
        let Err(error) = listed else { return Some(Step::Model) };
        self.person.warn(&error.to_string());
        match self.person.can_go_back() && step_at_fault(&error).is_some_and(|step| step != Step::Model) {
            true => self.remedy(candidate, &error, Step::List).await,
            false => Some(Step::Model),
        }
    }

    async fn choose_model(&mut self) -> Option<Step> {
        self.model = Some(self.person.choose_model(&self.listed, self.model.as_deref()).await?);
        Some(Step::Test)
    }

    async fn test_and_save(&self, candidate: &Candidate) -> Result<Option<Step>> {
        let name = candidate.name.as_str();
        let model = self.model.clone().unwrap_or_default();
        let mut draft = candidate.draft();
        draft.edits.push(edit(&["providers", name, "default_model"], model.as_str()));
        draft.edits.extend(self.becomes_default.then(|| edit(&["provider", "default_provider"], name)));
        self.person.tell_progress(&format!("Testing {model} …"));
        match self.try_and_save(name, model, draft).await {
            Ok(()) => Ok(Some(Step::Saved)),
            Err(error) if self.person.can_go_back() => {
                self.person.warn(&error.to_string());
                Ok(self.remedy(candidate, &error, Step::Test).await)
            }
            Err(error) => Err(Error::failed(format!("{error} Nothing was saved."))),
        }
    }

    async fn try_and_save(
        &self,
        name: &str,
        model: String,
        draft: ProfileDraft,
    ) -> std::result::Result<(), agent_sdk::Error> {
        let test = TestProvider { profile: Some(name.into()), model: Some(model), draft: Some(draft.clone()) };
        self.client.call(test).await?.warnings.iter().for_each(|warning| self.person.warn(warning));
        self.client.call(SaveProvider { profile: name.into(), draft, rename: None, dry_run: false }).await.map(drop)
    }

    /// The likely one comes first.
    async fn remedy(&self, candidate: &Candidate, error: &agent_sdk::Error, failed: Step) -> Option<Step> {
        let model = if failed == Step::List { "Go on without a list of models" } else { "Choose another model" };
        let mut steps = vec![(failed, "Try again"), (Step::OtherKey, "Change the key")];
        steps.extend(candidate.has_own_address().then_some((Step::Address, "Change the address")));
        steps.push((Step::Model, model));
        steps.extend(self.has_others.then_some((Step::OtherProvider, "Choose another provider")));
        steps.sort_by_key(|(step, _)| Some(*step) != step_at_fault(error));
        let choices = steps.into_iter().map(|(step, label)| (step, item("", label, ""))).collect();
        self.person.choose(Question { prompt: "Next", title: "Nothing is saved yet. What now?" }, choices).await
    }
}

fn step_at_fault(error: &agent_sdk::Error) -> Option<Step> {
    match error.code()? {
        ErrorCode::Auth | ErrorCode::Keychain | ErrorCode::InvalidParams => Some(Step::OtherKey),
        ErrorCode::Unreachable | ErrorCode::WrongPath | ErrorCode::Config => Some(Step::Address),
        ErrorCode::UnknownModel | ErrorCode::NoToolSupport => Some(Step::Model),
        _ => None,
    }
}
