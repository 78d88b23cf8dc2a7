//! The list of models, in a form that the clients of OpenAI, Anthropic and OpenRouter all read.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use hyper::StatusCode;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::accounts::{Account, Model};
use crate::config::Client;
use crate::failure::{Response, json_response};
use crate::state::Setup;

/// One slow account must not keep a client from the others' models.
const PATIENCE: Duration = Duration::from_secs(3);

pub async fn list(setup: &Setup, client: &Client) -> Response {
    let serves = |account: &&Arc<Account>| account.config.serves(&client.name);
    let accounts = Vec::from_iter(setup.accounts.values().filter(serves));
    let lists = join_all(accounts.iter().map(|account| account.listed(PATIENCE))).await;
    let routes = &setup.config.routes;
    let mut entries = Vec::new();
    for route in routes.names() {
        let targets = routes.targets(route, &setup.config.accounts).into_iter().flatten();
        let models = targets.filter_map(|it| Some(setup.accounts.get(&it.account).filter(serves)?.model(&it.model)));
        entries.extend(entry(route, &Vec::from_iter(models)));
    }
    for (account, listed) in accounts.into_iter().zip(lists) {
        let name = &account.config.name;
        let profile = &account.config.profile;
        let own = profile.prices.keys().chain(&profile.default_model).map(String::as_str);
        let named = BTreeSet::from_iter(own.chain(routes.models_of(name)));
        let others = listed.iter().map(|listed| listed.id.as_str()).filter(|id| !named.contains(id));
        for id in named.iter().copied().chain(others) {
            let model = Some(account.model(id)).filter(|model| model.known.converses || named.contains(id));
            entries.extend(entry(&format!("{name}:{id}"), model.as_slice()));
        }
    }
    json_response(StatusCode::OK, json!({"object": "list", "data": entries, "has_more": false}).to_string())
}

/// A route has the smallest of its models' windows, since a conversation may move to any, and the price of its first.
fn entry(id: &str, models: &[Arc<Model>]) -> Option<Value> {
    let first = &models.first()?.known;
    let mut entry = json!({"id": id, "object": "model", "type": "model", "display_name": id, "created": 0, "owned_by": "horonrouter"});
    if let Some(window) = models.iter().filter_map(|model| model.window).min() {
        entry["context_length"] = window.into();
    }
    if let Some(sees) = first.images {
        entry["input_modalities"] = if sees { json!(["text", "image"]) } else { json!(["text"]) };
    }
    if let Some(price) = first.tariff.as_ref().map(|tariff| tariff.base(Timestamp::now())) {
        let rates = [
            ("prompt", Some(price.input)),
            ("completion", Some(price.output)),
            ("input_cache_read", price.cached),
            ("input_cache_write", price.cache_write),
        ];
        // Dollars for one token, as text.
        let rate = |usd: f64| ((usd * 1e9).round() / 1e15).to_string();
        entry["pricing"] = rates.into_iter().filter_map(|(name, usd)| Some((name, rate(usd?)))).collect();
    }
    Some(entry)
}
