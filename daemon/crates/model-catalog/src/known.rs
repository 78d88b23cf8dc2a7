//! Joins what a profile, its endpoint's list and the catalogue say of a model, and believes them in that order.

use jiff::Timestamp;
use model_wire::request::Abilities;
use provider_core::{Api, Price, Profile};

use crate::listing::Listed;
use crate::{Reasoning, Tariff, Tokens};

#[derive(Clone, Debug)]
pub struct Known {
    /// The catalogue's alone, as a server may have loaded the model with another.
    pub window: Option<u64>,
    /// See [`crate::Entry::by_name_only`].
    pub by_name_only: bool,
    pub converses: bool,
    pub images: Option<bool>,
    pub abilities: Abilities,
    pub tariff: Option<Tariff>,
}

impl Known {
    pub fn of(profile: &Profile, model: &str, listed: &Listed) -> Self {
        let entry = crate::find(profile, listed.base_model.as_deref().unwrap_or(model)).unwrap_or_default();
        // In chat, a gateway may translate the levels that the model's maker lacks, and many endpoints take a level for
        // models that the catalogue knows none of.
        let is_sure =
            |reasoning: &Reasoning| profile.api != Api::Chat || !(entry.by_name_only || reasoning.efforts.is_empty());
        let reasoning = listed.reasoning.clone().or(entry.reasoning.filter(is_sure));
        // Ollama passes some models on to its makers' service, and its preset can be pointed there.
        let is_passed_on = model.ends_with("cloud") || profile.is_in("ollama.com");
        let is_free = profile.local_model.is_some() || (profile.has_local_preset() && !is_passed_on);
        let price = profile.prices.get(model).copied().or(listed.price).or(is_free.then(Price::default));
        Self {
            window: entry.window,
            by_name_only: entry.by_name_only,
            converses: listed.converses(entry.converses),
            images: listed.images.or(entry.images),
            abilities: Abilities {
                by_budget: reasoning.as_ref().is_some_and(|reasoning| reasoning.by_budget),
                efforts: reasoning.map(|reasoning| reasoning.efforts),
                takes_both: listed.takes_effort,
                max_output: listed.max_output.or(entry.max_output),
            },
            tariff: price.map(Tariff::flat).or(entry.tariff),
        }
    }
}

/// A request's cost in dollars. The profile's own price comes first, and then what the endpoint says that it `charged`.
pub fn cost(
    profile: &Profile,
    model: &str,
    tariff: Option<&Tariff>,
    tokens: &Tokens,
    charged: Option<f64>,
) -> Option<f64> {
    let computed = tariff.map(|tariff| tariff.cost(tokens, Timestamp::now()));
    if profile.prices.contains_key(model) { computed.or(charged) } else { charged.or(computed) }
}

impl From<model_wire::Usage> for Tokens {
    fn from(usage: model_wire::Usage) -> Self {
        let model_wire::Usage { input, cached, cache_write, cache_write_1h, output, .. } = usage;
        Self { input, cached, cache_write, cache_write_1h, output, ..Self::default() }
    }
}
