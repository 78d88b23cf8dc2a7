//! Which profile and model a session's settings mean.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{PRESETS, Profile, parse_base_url};

/// The key for an endpoint that is named by its URL alone. No other provider's key may go there.
const LOOSE_KEY: &str = "HORON_AGENT_API_KEY";

#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    pub profile: Arc<Profile>,
    pub model: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profiles {
    pub by_name: BTreeMap<String, Arc<Profile>>,
    pub default_provider: Option<String>,
    pub default_model: Option<String>,
}

/// What the person asked for. What is left out comes from the config.
#[derive(Clone, Copy, Debug, Default)]
pub struct ModelSpec<'a> {
    pub profile: Option<&'a str>,
    pub model: Option<&'a str>,
    pub base_url: Option<&'a str>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ChoiceError {
    #[error("No provider is chosen.")]
    NoProfile,
    #[error("There is no profile \"{name}\".")]
    UnknownProfile { name: String, known: Vec<String> },
    /// With the profile's name.
    #[error("No model is chosen.")]
    NoModel(String),
    #[error("The base URL cannot be used: {0}.")]
    BaseUrl(String),
}

impl Profiles {
    pub fn choose(&self, spec: ModelSpec<'_>) -> Result<Choice, ChoiceError> {
        self.choose_exactly(self.without_prefix(spec))
    }

    /// The same, but the model is an id even if it begins with a profile's name.
    pub fn choose_exactly(&self, spec: ModelSpec<'_>) -> Result<Choice, ChoiceError> {
        let ModelSpec { profile: name, model, base_url } = spec;
        let profile = match base_url.map(parse_base_url).transpose().map_err(ChoiceError::BaseUrl)? {
            None => self.profile(name)?,
            Some(base_url) if name.is_some() => {
                Arc::new(Profile { base_url, local_model: None, ..Profile::clone(&*self.profile(name)?) })
            }
            Some(base_url) => {
                let loose = Profile::new("custom", base_url);
                Arc::new(Profile { api_key_env: Some(LOOSE_KEY.into()), uses_keychain: false, ..loose })
            }
        };
        let model = model.filter(|model| !model.is_empty()).or(self.default_model_of(&profile));
        let model = model.ok_or_else(|| ChoiceError::NoModel(profile.name.clone()))?.to_owned();
        Ok(Choice { profile, model })
    }

    /// Takes `profile:model` apart. A URL that was given for another profile, or for none, must not get this one's key.
    pub fn without_prefix<'a>(&self, spec: ModelSpec<'a>) -> ModelSpec<'a> {
        match spec.model.and_then(|model| model.split_once(':')).filter(|(name, _)| self.named(name).is_some()) {
            Some((name, model)) => ModelSpec {
                profile: Some(name),
                model: Some(model),
                base_url: spec.base_url.filter(|_| self.are_same(spec.profile, Some(name))),
            },
            None => spec,
        }
    }

    /// A router's `account:model` looks like `profile:model`. For a model that was named together with a router's
    /// profile, this gives the name that cannot be taken for another profile's, if it needs one.
    pub fn kept_at_router(&self, profile: Option<&str>, model: Option<&str>) -> Option<String> {
        let router = self.named(profile?).filter(|profile| profile.is_router())?;
        let mistaken = self.without_prefix(ModelSpec { model, ..ModelSpec::default() }).profile?;
        (!self.are_same(Some(mistaken), profile)).then_some(format!("{}:{}", router.name, model?))
    }

    /// The named profile, else the default one, else the only one.
    pub fn profile(&self, name: Option<&str>) -> Result<Arc<Profile>, ChoiceError> {
        let only = self.by_name.keys().next().filter(|_| self.by_name.len() == 1);
        let name =
            name.or(self.default_provider.as_ref().or(only).map(String::as_str)).ok_or(ChoiceError::NoProfile)?;
        let unknown =
            || ChoiceError::UnknownProfile { name: name.into(), known: self.by_name.keys().cloned().collect() };
        self.named(name).cloned().ok_or_else(unknown)
    }

    /// The profile that has this name, else the one that had it. Stored sessions go on naming it so.
    pub fn named(&self, name: &str) -> Option<&Arc<Profile>> {
        let had_it = |profile: &&Arc<Profile>| profile.former_names.iter().any(|former| former == name);
        self.by_name.get(name).or_else(|| self.by_name.values().find(had_it))
    }

    /// Whether two names mean one profile, or both are absent.
    pub fn are_same(&self, one: Option<&str>, other: Option<&str>) -> bool {
        let present = |name: &str| self.named(name).map_or(name, |profile| &profile.name).to_owned();
        one.map(present) == other.map(present)
    }

    pub fn default_model_of<'a>(&'a self, profile: &'a Profile) -> Option<&'a str> {
        profile.default_model.as_deref().or(self.default_model.as_deref())
    }

    /// The variables that hold providers' keys, whether or not that provider is in use.
    pub fn key_variables(&self) -> Vec<String> {
        let configured = self.by_name.values().filter_map(|profile| profile.api_key_env.as_deref());
        let known = PRESETS.iter().filter_map(|preset| preset.api_key_env);
        configured.chain(known).chain([LOOSE_KEY]).map(str::to_owned).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn profiles() -> Profiles {
        let profile = |name: &str, model: Option<&str>| {
            let bare = Profile::new(name, parse_base_url("http://h/v1").unwrap());
            let api_key_env = Some("KEY".into());
            (name.to_owned(), Arc::new(Profile { default_model: model.map(Into::into), api_key_env, ..bare }))
        };
        Profiles {
            by_name: [profile("work", Some("big")), profile("home", None)].into(),
            default_provider: Some("work".into()),
            default_model: Some("fallback".into()),
        }
    }

    #[test]
    fn flags_come_before_the_profile_and_the_profile_before_the_fallback() {
        for (profile, model, expected) in [
            (None, None, "work big"),
            (Some("home"), None, "home fallback"),
            (None, Some("other"), "work other"),
            (None, Some("home:a:b"), "home a:b"),
            (Some("home"), Some("llama3.1:8b"), "home llama3.1:8b"),
        ] {
            let choice = profiles().choose(ModelSpec { profile, model, base_url: None }).unwrap();
            assert_eq!(format!("{} {}", choice.profile.name, choice.model), expected);
        }
    }

    #[test]
    fn what_is_missing_is_named() {
        let bare = Profiles { default_model: None, ..profiles() };
        let error = |profile| bare.choose(ModelSpec { profile: Some(profile), ..ModelSpec::default() }).unwrap_err();
        assert_eq!(error("home"), ChoiceError::NoModel("home".into()));
        let known = vec!["home".into(), "work".into()];
        assert_eq!(error("wrok"), ChoiceError::UnknownProfile { name: "wrok".into(), known });
        assert_eq!(Profiles::default().choose(ModelSpec::default()), Err(ChoiceError::NoProfile));
    }

    #[test]
    fn a_loose_url_gets_no_profiles_key() {
        let spec = ModelSpec { model: Some("m"), base_url: Some("http://elsewhere/v1"), profile: None };
        let profile = profiles().choose(spec).unwrap().profile;
        assert_eq!((profile.api_key_env.as_deref(), profile.uses_keychain), (Some(LOOSE_KEY), false));
        for profile in [None, Some("work")] {
            let chosen = profiles().choose(ModelSpec { model: Some("home:m"), profile, ..spec }).unwrap();
            assert_eq!(chosen.profile.base_url.host_str(), Some("h"));
        }
    }
}
