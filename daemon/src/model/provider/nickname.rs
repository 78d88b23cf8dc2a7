//! Finds the model that an agent type means by `sonnet`, `opus` or `haiku`, among those that an endpoint has.

use std::cmp::Reverse;

use provider_core::{ModelSpec, Profile, Profiles};
use session_store::SessionId;

use super::Providers;
use crate::io::environment::Environment;

/// Each nickname with the word that the ids of its family have.
const NICKNAMES: [(&str, &str); 4] = [("sonnet", "sonnet"), ("opus", "opus"), ("opusplan", "opus"), ("haiku", "haiku")];

/// What a session would use if its agent type named no model.
pub struct Usual<'a> {
    pub profiles: &'a Profiles,
    pub profile: &'a Profile,
    pub model: Option<&'a str>,
}

impl Providers {
    /// The model to use for an agent type that asks for `wanted`, or None for the usual one. Only a nickname is looked up.
    pub async fn fitting_model(
        &self,
        wanted: String,
        Usual { profiles, profile, model }: Usual<'_>,
        env: &Environment,
        session: Option<SessionId>,
    ) -> Option<String> {
        let nickname = wanted.to_lowercase();
        let found = NICKNAMES.iter().find(|(known, _)| *known == nickname.trim_end_matches("[1m]"));
        let Some((_, family)) = found else { return Some(wanted) };
        // The person's own choice within the family counts for more than the newest.
        let id = match model.filter(|model| is_of(family, model)) {
            Some(model) => model.to_owned(),
            None => {
                let ids = self.model_ids(profile, env, session).await;
                ids.iter().find(|id| **id == wanted).or_else(|| newest(family, &ids))?.clone()
            }
        };
        // An id with a colon, such as a router's, must not be taken for another profile's model.
        let is_ambiguous =
            profiles.without_prefix(ModelSpec { model: Some(&id), ..ModelSpec::default() }).profile.is_some();
        Some(if is_ambiguous { format!("{}:{id}", profile.name) } else { id })
    }
}

/// Other makers' models are named after these families too.
fn is_of(family: &str, id: &str) -> bool {
    let id = id.to_lowercase();
    let name = id.rsplit(['/', ':']).find(|part| part.contains(family)).unwrap_or_default();
    let mut words = name.split(|character: char| !character.is_alphabetic());
    words.clone().any(|word| word == family)
        && (words.any(|word| word == "claude") || name.starts_with(family))
        && !name.contains("distill")
}

/// Of equal versions the shortest id is the plain one, without a date or a variant.
fn newest<'a>(family: &str, ids: &'a [String]) -> Option<&'a String> {
    let version = |id: &str| -> Vec<u32> {
        let start = id.to_lowercase().find("claude").and_then(|at| id.get(at..)).unwrap_or(id);
        let numbers = start.split(|character: char| !character.is_ascii_digit()).filter(|number| !number.is_empty());
        numbers.take_while(|number| number.len() <= 2).take(2).filter_map(|number| number.parse().ok()).collect()
    };
    ids.iter().filter(|id| is_of(family, id)).max_by_key(|id| (version(id), Reverse(id.len())))
}
