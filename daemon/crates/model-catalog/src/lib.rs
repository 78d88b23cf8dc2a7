//! What is known of public models: their windows, abilities and prices.
//!
//! `npm run catalog` writes the files in `data/`. They are embedded as plain text and never parsed as a whole: a lookup
//! reads the short list of providers, and then only the rows of those that it needs.

mod abilities;
mod known;
pub mod listing;
mod names;
mod prices;
mod provider;
mod tariff;
#[cfg(test)]
mod tests;

use provider_core::Profile;

pub use known::{Known, cost};
use provider::Provider;
pub use tariff::{Tariff, Tokens};

/// What the catalogue says of one model. Each `None` means that it does not know.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entry {
    /// The most tokens of input.
    pub window: Option<u64>,
    pub max_output: Option<u64>,
    /// False for speech, embeddings, images, moderation, plain completions and the like.
    pub converses: Option<bool>,
    /// Whether it takes images as input.
    pub images: Option<bool>,
    pub reasoning: Option<Reasoning>,
    pub tariff: Option<Tariff>,
    /// The host is unknown, so this is what the model's maker offers. A gateway may charge or allow something else.
    pub by_name_only: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reasoning {
    /// The levels that the model is not known to lack, the least first. Empty for a model that does not reason.
    pub efforts: Vec<String>,
    /// Whether it is a Claude model whose thinking is set by a budget of tokens, and cannot be adaptive.
    pub by_budget: bool,
}

/// Looks a model up at the provider that the profile's preset names, else at the one that its address belongs to.
pub fn find(profile: &Profile, model: &str) -> Option<Entry> {
    if profile.local_model.is_some() || profile.has_local_preset() {
        return None;
    }
    let name = model.trim().to_lowercase();
    let provider = profile.preset.and_then(Provider::of_preset).or_else(|| Provider::at(profile.base_url.as_str()));
    match provider {
        Some(provider) => at_provider(provider, &name),
        None => by_name(&name).map(|entry| Entry { by_name_only: true, ..entry }),
    }
}

fn at_provider(provider: Provider, name: &str) -> Option<Entry> {
    let name = names::without_collection(provider.id, name);
    let priced = prices::find(provider, name);
    let own = abilities::find(provider, name);
    let Some((id, priced)) = priced else {
        return own.or_else(|| makers_abilities(name));
    };
    let (able, window) = match own {
        Some(own) => {
            let window = own.window.or(priced.window);
            (own, window)
        }
        None => {
            // These describe a near relative, or the same model elsewhere, so the smaller window is the safe one.
            let near = abilities::find(provider, id).or_else(|| makers_abilities(name)).unwrap_or_default();
            let window = near.window.into_iter().chain(priced.window).min();
            (near, window)
        }
    };
    Some(Entry { window, converses: able.converses.or(priced.converses), tariff: priced.tariff, ..able })
}

fn makers_abilities(name: &str) -> Option<Entry> {
    let (maker, bare) = names::maker(name)?;
    abilities::find(Provider::named(maker)?, &bare)
}

fn by_name(name: &str) -> Option<Entry> {
    let (maker, bare) = names::maker(name)?;
    // Gateways copy OpenRouter's aliases, such as `~anthropic/claude-sonnet-latest`, which no maker knows.
    let alias = || name.contains('/').then(|| at_provider(Provider::named("openrouter")?, name))?;
    at_provider(Provider::named(maker)?, &bare).or_else(alias)
}
