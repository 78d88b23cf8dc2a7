//! The step that finds a provider's key, or asks for one.

use harness_api::{ErrorCode, GetAuthStatus, KeySource, SaveProvider};

use super::{Flow, Step};
use crate::input::item;
use crate::setup::candidate::{self, Candidate, Key, Origin};
use crate::setup::person::Question;
use crate::{Result, auth, computer};

#[derive(Clone, Copy)]
enum Source {
    Paste,
    Variable,
    Command,
    Needless,
    OtherProvider,
}

impl Flow<'_> {
    pub(super) async fn find_key(&self, candidate: &mut Candidate) -> Result<Option<Step>> {
        match &candidate.origin {
            Origin::Saved(profile) => {
                let statuses = self.client.call(GetAuthStatus { profile: Some(profile.name.clone()) }).await?.profiles;
                match statuses.iter().find(|status| status.profile == profile.name) {
                    // In a conversation a stored key is replaced once the provider has refused it.
                    Some(status) if status.source == KeySource::Keychain && !self.person.can_go_back() => {
                        let key = self.person.ask_key(&format!("{} (Enter keeps it)", profile.name)).await?;
                        candidate.key = key.filter(|key| !key.is_empty()).map_or(Key::Usual, Key::Pasted);
                    }
                    Some(status) if status.source != KeySource::Missing => {
                        self.person.tell_progress(&format!("Key: {}.", auth::source(status)));
                    }
                    _ => return self.ask_key(candidate).await,
                }
            }
            _ if let Some(variable) = candidate.exported() => {
                self.person.tell_progress(&format!("The key is taken from {variable}."));
            }
            Origin::Preset(preset) if preset.api_key_env.is_none() => {}
            _ => return self.ask_key(candidate).await,
        }
        Ok(Some(Step::List))
    }

    /// Whether a pasted key could be kept is found out before it is asked for.
    pub(super) async fn ask_key(&self, candidate: &mut Candidate) -> Result<Option<Step>> {
        let is_optional = matches!(candidate.origin, Origin::Address) && candidate.key == Key::Usual;
        let obstacle = self.obstacle_to_pasting(candidate).await;
        let goes_straight = obstacle.is_none() || is_optional && !self.person.can_go_back();
        if goes_straight && matches!(candidate.key, Key::Usual | Key::Pasted(_) | Key::Needless) {
            let hint = match is_optional {
                true => " (Enter if it needs none)",
                false if self.person.can_go_back() => " (Enter for other ways to give it)",
                false => "",
            };
            let Some(key) = self.person.ask_key(&format!("{}{hint}", candidate.label())).await? else {
                return Ok(None);
            };
            if key.is_empty() && is_optional || !key.is_empty() && obstacle.is_none() {
                candidate.key = if key.is_empty() { Key::Needless } else { Key::Pasted(key) };
                return Ok(Some(Step::List));
            }
        }
        obstacle.iter().for_each(|obstacle| self.person.tell(obstacle));
        let is_hidden = candidate.exported().is_some();
        let offered = [
            (obstacle.is_none(), Source::Paste, "Paste it", "it is kept in the system's keychain"),
            (true, Source::Variable, "From a variable", "one that is exported already"),
            (!is_hidden, Source::Command, "From a command", "such as a password manager's"),
            (candidate.variable().is_none(), Source::Needless, "It needs no key", ""),
            (self.has_others && self.person.can_go_back(), Source::OtherProvider, "Choose another provider", ""),
        ];
        let choices = offered
            .into_iter()
            .filter(|(is_offered, ..)| *is_offered)
            .map(|(_, source, label, detail)| (source, item("", label, detail)));
        let title = format!("Where does the key for {} come from?", candidate.label());
        let key = match self.person.choose(Question { prompt: "The key", title: &title }, choices.collect()).await {
            Some(source) => self.key_from(source, candidate).await?,
            None => None,
        };
        let Some(key) = key else { return Ok(None) };
        candidate.key = key;
        Ok(Some(Step::List))
    }

    async fn key_from(&self, source: Source, candidate: &Candidate) -> Result<Option<Key>> {
        let earlier = match (&candidate.key, source) {
            (Key::Variable(earlier), Source::Variable) | (Key::Command(earlier), Source::Command) => earlier.as_str(),
            _ => "",
        };
        Ok(match source {
            Source::Paste => {
                self.person.ask_key(candidate.label()).await?.filter(|key| !key.is_empty()).map(Key::Pasted)
            }
            Source::Variable => {
                let fault = |name: &str| candidate::variable_fault(name.trim_start_matches('$')).map(String::from);
                let name = self.ask("The variable's name", earlier, fault).await;
                name.map(|name| Key::Variable(name.trim_start_matches('$').into()))
            }
            Source::Command => {
                let fault = |text: &str| {
                    candidate::looks_like_key(text).then(|| "Give a command, and not the key itself.".into())
                };
                self.ask("A command that prints the key, such as pass show llm", earlier, fault).await.map(Key::Command)
            }
            Source::Needless => Some(Key::Needless),
            Source::OtherProvider => None,
        })
    }

    /// Why a pasted key would be of no use, and what to do.
    async fn obstacle_to_pasting(&self, candidate: &Candidate) -> Option<String> {
        let program = computer::program();
        let there = computer::host().map(|host| format!(" on {host}")).unwrap_or_default();
        if let Some(variable) = candidate.exported() {
            let advice = format!("Correct it{there} and start {program} again, or name another variable.");
            return Some(format!("The key in {variable} goes before any other. {advice}"));
        }
        let draft = Candidate { key: Key::Pasted("unsaved".into()), ..candidate.clone() }.draft();
        let rehearsal = SaveProvider { profile: candidate.name.clone(), draft, rename: None, dry_run: true };
        match self.client.call(rehearsal).await {
            Err(error) if error.code() == Some(ErrorCode::Keychain) => {
                let variable = candidate.variable().unwrap_or("MY_API_KEY");
                Some(format!(
                    "No keychain can be reached{there}, as is usual over SSH, or it is locked. Horon keeps no key in a \
                     file, so take it from a command that prints it, or from a variable. For that, put this line in \
                     your shell's profile{there}, and start {program} again in a new shell:\n  export {variable}=your-key"
                ))
            }
            // Any other fault shows again at the next step, where it can be mended.
            _ => None,
        }
    }
}
