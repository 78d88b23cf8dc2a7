//! `/model`: the models of all profiles as one list. A name that no provider lists is taken only after a question.

use std::time::Duration;

use futures_util::future::{LocalBoxFuture, Shared, join_all};
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use harness_api::{GetConfig, ListModels, Model, ModelChoice, Profile, Settings};
use tokio::time::{Instant, timeout, timeout_at};

use super::settings::{change, marked};
use super::{Context, confirm, item, refusal, text};
use crate::input::{Item, Picker};
use crate::{Result, models};

/// How long the list waits for the slowest provider. Typing finds the models of one that answers later.
const PATIENCE: Duration = Duration::from_millis(1500);

/// A provider's models, or why there is no list.
type Answer = Shared<LocalBoxFuture<'static, std::result::Result<Vec<Model>, String>>>;

#[derive(Clone)]
struct Listing {
    profile: Profile,
    answer: Answer,
}

#[derive(Clone)]
struct Offer {
    /// The session's own provider comes first.
    listings: Vec<Listing>,
    current: Option<ModelChoice>,
}

#[derive(Debug, PartialEq)]
struct Choice {
    /// None for an endpoint that is named by its URL alone.
    profile: Option<String>,
    id: String,
}

pub async fn choose(context: &mut Context, name: &str) -> Result {
    if name.contains(char::is_whitespace) {
        return Err(refusal("A model's name has no spaces."));
    }
    let offer = Offer::ask(context).await?;
    if offer.listings.is_empty() && offer.current.is_none() {
        return context.ensure_model().await.map(drop);
    }
    offer.wait(name).await;
    let Some(choice) = ask(context, &offer, name).await else {
        let stays = offer.current.map(|current| format!("The model stays {}.", current.model));
        context.ui.say(&stays.unwrap_or_else(|| "No model is chosen.".into()));
        return Ok(());
    };
    let at = choice.profile.as_ref().map(|profile| format!(", at {profile}")).unwrap_or_default();
    let is_same = offer.is_current(choice.profile.as_ref(), &choice.id);
    change(context, offer.settings(&choice), is_same, &format!("The model is {}{at}.", choice.id)).await?;
    let has_moved = context.session.is_some() && offer.current.is_none_or(|before| before.profile != choice.profile);
    if let Some(profile) = choice.profile.filter(|_| has_moved) {
        context.ui.say(&format!("With the next request, {profile} gets the whole conversation."));
    }
    Ok(())
}

async fn ask(context: &Context, offer: &Offer, name: &str) -> Option<Choice> {
    let named = offer.read(name);
    if offer.has(&named) {
        return Some(named);
    }
    let problems = offer.problems();
    if !problems.is_empty() {
        context.ui.print(text::aside(&problems.join("\n"), context.ui.width()));
    }
    let choice = if name.is_empty() || !offer.matching(name).is_empty() {
        offer.read(&context.ui.pick(offer.picker(name)).await?)
    } else {
        named
    };
    if offer.has(&choice) {
        return Some(choice);
    }
    if choice.id.is_empty() || choice.id.contains(char::is_whitespace) {
        return None;
    }
    let provider = choice.profile.as_deref().unwrap_or("This endpoint");
    context.ui.say(&format!("{provider} has not listed a model {}.", choice.id));
    confirm(context, "Use that name anyway?", "keep the model", "use it as typed").await.then_some(choice)
}

impl Listing {
    /// Those that it has listed so far, after any that only the config or the session names.
    fn models(&self, current: Option<&ModelChoice>) -> Vec<Model> {
        let mut models = self.answer.peek().and_then(|answer| answer.clone().ok()).unwrap_or_default();
        let in_use = current.filter(|current| current.profile.as_ref() == Some(&self.profile.name));
        for id in self.profile.default_model.iter().chain(in_use.map(|current| &current.model)) {
            let listed = models.iter().position(|model| model.id == *id).map(|at| models.remove(at));
            models.insert(0, listed.unwrap_or_else(|| Model { id: id.clone(), ..Model::default() }));
        }
        models
    }
}

impl Offer {
    async fn ask(context: &Context) -> Result<Self> {
        let config = context.client.call(GetConfig {}).await?;
        // A session whose provider is gone has none, and comes here to get one.
        let current = context.model().await.ok();
        let own = current.as_ref().map_or(config.default_provider, |current| current.profile.clone());
        let listing = |profile: Profile| {
            let client = context.client.clone();
            let query = ListModels { profile: Some(profile.name.clone()), ..ListModels::default() };
            let answer = async move { Ok(client.call(query).await.map_err(|error| error.to_string())?.models) };
            Listing { profile, answer: answer.boxed_local().shared() }
        };
        let mut listings: Vec<Listing> = config.profiles.into_iter().map(listing).collect();
        listings.sort_by_key(|listing| Some(&listing.profile.name) != own.as_ref());
        Ok(Self { listings, current })
    }

    /// Until all have answered, the name is known, or patience has run out.
    async fn wait(&self, name: &str) {
        let deadline = Instant::now() + PATIENCE;
        let mut open: FuturesUnordered<Answer> = self.listings.iter().map(|listing| listing.answer.clone()).collect();
        while !self.has(&self.read(name)) && matches!(timeout_at(deadline, open.next()).await, Ok(Some(_))) {}
    }

    /// What a row's value or a typed name means. A bare name never moves the conversation to another provider.
    fn read(&self, name: &str) -> Choice {
        let first = || self.listings.first().map(|listing| listing.profile.name.clone());
        let own = self.current.as_ref().map_or_else(first, |current| current.profile.clone());
        let bare = Choice { profile: own, id: name.trim().into() };
        let parts = name.split_once('\n').or_else(|| name.trim().split_once(':').filter(|_| !self.has(&bare)));
        match parts.filter(|(profile, _)| self.listing(profile).is_some()) {
            Some((profile, id)) => Choice { profile: Some(profile.into()), id: id.into() },
            None => bare,
        }
    }

    fn listing(&self, profile: &str) -> Option<&Listing> {
        self.listings.iter().find(|listing| listing.profile.name == profile)
    }

    fn has(&self, choice: &Choice) -> bool {
        let listing = choice.profile.as_deref().and_then(|profile| self.listing(profile));
        let models = listing.map(|listing| listing.models(self.current.as_ref())).unwrap_or_default();
        self.is_current(choice.profile.as_ref(), &choice.id) || models.iter().any(|model| model.id == choice.id)
    }

    fn is_current(&self, profile: Option<&String>, id: &str) -> bool {
        self.current.as_ref().is_some_and(|current| current.profile.as_ref() == profile && current.model == id)
    }

    fn settings(&self, Choice { profile, id }: &Choice) -> Settings {
        let Some(profile) = profile else { return Settings { model: Some(id.clone()), ..Settings::default() } };
        // The daemon would read the start of such an id as another provider's name.
        let is_ambiguous = id.split_once(':').is_some_and(|(start, _)| self.listing(start).is_some());
        let model = Some(if is_ambiguous { format!("{profile}:{id}") } else { id.clone() });
        let is_own = self.current.as_ref().is_some_and(|current| current.profile.as_ref() == Some(profile));
        Settings {
            profile: (!is_own).then(|| profile.clone()),
            model,
            base_url: Some(String::new()),
            ..Settings::default()
        }
    }

    fn problems(&self) -> Vec<String> {
        let problem = |Listing { profile, answer }: &Listing| match answer.peek() {
            Some(Ok(_)) => None,
            Some(Err(cause)) => Some(format!("{} gave no list. {cause}", profile.name)),
            None => Some(format!("{} has not answered yet.", profile.name)),
        };
        self.listings.iter().filter_map(problem).collect()
    }

    /// A row's value has a line break after the profile, which no typed name has.
    fn rows(&self) -> Vec<Item> {
        let loose = self.current.iter().filter(|current| current.profile.is_none());
        let mut rows: Vec<Item> = loose.map(|current| item(&current.model, marked(&current.model, true), "")).collect();
        let is_alone = rows.is_empty() && self.listings.len() == 1;
        for listing in &self.listings {
            let profile = &listing.profile.name;
            rows.extend(listing.models(self.current.as_ref()).iter().map(|model| {
                let name = if is_alone { model.id.clone() } else { format!("{profile}:{}", model.id) };
                let label = marked(&name, self.is_current(Some(profile), &model.id));
                item(format!("{profile}\n{}", model.id), label, models::facts(model))
            }));
        }
        rows
    }

    fn matching(&self, name: &str) -> Vec<Item> {
        let name = name.trim().to_lowercase();
        self.rows().into_iter().filter(|row| row.label.to_lowercase().contains(&name)).collect()
    }

    fn picker(&self, name: &str) -> Picker {
        let picker = Picker::new("Which model?", self.rows()).with_free_text().with_text(name);
        if self.listings.iter().all(|listing| listing.answer.peek().is_some()) {
            return picker;
        }
        let offer = self.clone();
        picker.searching(Box::new(move |typed| {
            let offer = offer.clone();
            Box::pin(async move {
                timeout(PATIENCE, join_all(offer.listings.iter().map(|listing| listing.answer.clone()))).await.ok();
                Ok(offer.matching(&typed))
            })
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn offer() -> Offer {
        let listing = |name: &str, ids: &[&str]| {
            let models = ids.iter().map(|id| Model { id: (*id).into(), ..Model::default() }).collect();
            let answer: Answer = std::future::ready(Ok(models)).boxed_local().shared();
            answer.clone().now_or_never();
            Listing { profile: Profile { name: name.into(), ..Profile::default() }, answer }
        };
        let current = ModelChoice { profile: Some("home".into()), model: "small".into(), efforts: Vec::new() };
        Offer {
            listings: vec![listing("home", &["a", "work:b"]), listing("work", &["big", "b"])],
            current: Some(current),
        }
    }

    #[test]
    fn a_bare_name_stays_with_the_sessions_provider() {
        let offer = offer();
        let read = |name| {
            let choice = offer.read(name);
            format!("{} {} {}", choice.profile.as_deref().unwrap_or_default(), choice.id, offer.has(&choice))
        };
        assert_eq!(
            ["a", "small", "big", "x:8b"].map(read),
            ["home a true", "home small true", "home big false", "home x:8b false"]
        );
        assert_eq!(["work:big", "work:b", "work\nb"].map(read), ["work big true", "home work:b true", "work b true"]);
    }

    #[test]
    fn an_id_that_begins_like_a_profile_keeps_its_provider() {
        let offer = offer();
        assert_eq!(offer.settings(&offer.read("work:b")).model.as_deref(), Some("home:work:b"));
    }

    #[test]
    fn the_model_in_use_comes_first_and_is_marked() {
        let labels: Vec<String> = offer().rows().into_iter().map(|row| row.label).collect();
        assert_eq!(labels, ["home:small ✓", "home:a", "home:work:b", "work:big", "work:b"]);
    }
}
