//! Where an endpoint's list of models is, and how it reads: each says different things in its own words.

use model_wire::effort::LEVELS;
use model_wire::number;
use provider_core::{Api, Auth, Price, Profile};
use serde_json::Value;
use url::Url;

use crate::Reasoning;

/// What the server is running with comes before what the model could do.
const WINDOW_PLACES: [&str; 8] = [
    "/meta/n_ctx",
    "/loaded_context_length",
    "/max_model_len",
    "/context_length",
    "/context_window",
    "/max_context_length",
    "/max_input_tokens",
    "/inputTokenLimit",
];
const OUTPUT_PLACES: [&str; 3] = ["/max_tokens", "/max_completion_tokens", "/top_provider/max_completion_tokens"];
/// The last version of Azure's API in which a resource's own key may list its deployments.
const DEPLOYMENTS_VERSION: &str = "api-version=2023-03-15-preview";
pub const MAX_BYTES: usize = 32 << 20;
const MOST_PAGES: usize = 20;
/// No model costs this many dollars for one token.
const MOST_FOR_A_TOKEN: f64 = 0.002;
/// Words in the names of models for other work, for an endpoint that lists nothing but names.
const OTHER_WORK: [&str; 19] = [
    "embed",
    "embedding",
    "embeddings",
    "rerank",
    "reranker",
    "whisper",
    "tts",
    "transcribe",
    "audio",
    "realtime",
    "moderation",
    "ocr",
    "image",
    "imagen",
    "dall",
    "sora",
    "veo",
    "davinci",
    "babbage",
];

/// Each `None` means that the endpoint does not say.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Listed {
    pub id: String,
    /// For a deployment, the model behind it.
    pub base_model: Option<String>,
    pub owner: Option<String>,
    pub window: Option<u64>,
    pub max_output: Option<u64>,
    pub converses: Option<bool>,
    pub images: Option<bool>,
    pub reasoning: Option<Reasoning>,
    /// Whether it takes a level of effort, however it thinks.
    pub takes_effort: bool,
    pub price: Option<Price>,
}

impl Listed {
    /// A name also means its dated form, and Ollama's latest.
    pub fn is_named(&self, model: &str) -> bool {
        let is_date = |rest: &str| rest.len() == 9 && rest.starts_with("-20") && rest[1..].parse::<u32>().is_ok();
        let id = self.id.strip_prefix("models/").filter(|_| !model.starts_with("models/")).unwrap_or(&self.id);
        id.strip_prefix(model).is_some_and(|rest| matches!(rest, "" | ":latest") || is_date(rest))
    }

    /// By the endpoint's word, else by its name and by the catalogue's.
    pub fn converses(&self, catalogued: Option<bool>) -> bool {
        let name = self.base_model.as_ref().unwrap_or(&self.id).to_lowercase();
        let mut words = name.split(|character: char| !character.is_alphabetic());
        self.converses.unwrap_or_else(|| catalogued != Some(false) && !words.any(|word| OTHER_WORK.contains(&word)))
    }
}

/// A list as it is being read, page by page.
pub struct Pages {
    first: Url,
    /// The page to ask for, or None once the list is whole.
    pub next: Option<Url>,
    pub models: Vec<Listed>,
    count: usize,
}

impl Pages {
    pub fn of(profile: &Profile) -> Self {
        let mut first = profile.url("models");
        // Azure's list of models is all that could be deployed.
        if let Some((start, _)) = profile.base_url.path().split_once("/openai").filter(|_| is_azure(profile)) {
            first.set_path(&format!("{start}/openai/deployments"));
            first.set_query(Some(DEPLOYMENTS_VERSION));
        }
        Self { next: Some(first.clone()), first, models: Vec::new(), count: 0 }
    }

    /// Takes in the page that was asked for. None if it is no list.
    pub fn add(&mut self, document: &Value) -> Option<()> {
        let page = parse(document)?;
        let is_repeat = page.first().is_some_and(|first| self.models.iter().any(|one| one.id == first.id));
        self.models.extend(page.into_iter().filter(|_| !is_repeat));
        self.count += 1;
        let goes_on = document["has_more"] == true && !is_repeat && self.count < MOST_PAGES;
        self.next = document["last_id"].as_str().filter(|_| goes_on).map(|last_id| {
            let mut url = self.first.clone();
            url.query_pairs_mut().append_pair("limit", "1000").append_pair("after_id", last_id);
            url
        });
        Some(())
    }
}

pub fn is_azure(profile: &Profile) -> bool {
    profile.is_at("azure", "openai.azure.com")
}

/// The profile whose headers its list takes. Anthropic's takes only those of its own format, even where chat takes others.
pub fn asking_profile(profile: &Profile) -> Profile {
    let mut profile = profile.clone();
    if profile.is_in("anthropic.com") {
        profile.api = Api::Messages;
        profile.auth = Auth::Header("x-api-key".into());
    }
    profile
}

/// None for a document that is no list.
pub fn parse(document: &Value) -> Option<Vec<Listed>> {
    let Some(listed) = [&document["data"], &document["models"], document].into_iter().find_map(Value::as_array) else {
        return (document["object"] == "list").then(Vec::new);
    };
    Some(listed.iter().filter_map(entry).collect())
}

fn entry(entry: &Value) -> Option<Listed> {
    let id = [&entry["id"], &entry["name"], entry].into_iter().find_map(Value::as_str)?;
    let count =
        |places: &[&str]| places.iter().filter_map(|place| number(entry.pointer(place)?)).find(|count| *count > 0);
    let has = |side: &str, kind: &str| {
        let kinds = entry[side].as_array().or(entry["architecture"][side].as_array())?;
        Some(kinds.iter().any(|listed| listed == kind))
    };
    let capabilities = &entry["capabilities"];
    let sees = capabilities["vision"].as_bool().or(capabilities["image_input"]["supported"].as_bool());
    Some(Listed {
        id: id.to_owned(),
        base_model: entry["model"].as_str().filter(|_| entry["object"] == "deployment").map(str::to_owned),
        owner: entry["owned_by"].as_str().map(str::to_owned),
        window: count(&WINDOW_PLACES),
        max_output: count(&OUTPUT_PLACES),
        converses: capabilities["completion_chat"].as_bool().or_else(|| has("output_modalities", "text")),
        images: sees.or_else(|| has("input_modalities", "image")),
        reasoning: reasoning(capabilities),
        takes_effort: capabilities["effort"]["supported"] == true,
        price: price(&entry["pricing"]),
    })
}

fn reasoning(capabilities: &Value) -> Option<Reasoning> {
    let thinking = &capabilities["thinking"];
    let effort = &capabilities["effort"];
    if !thinking["supported"].as_bool()? {
        return Some(Reasoning::default());
    }
    let by_budget = thinking["types"]["adaptive"]["supported"] != true;
    let has = |level: &&str| match *level {
        "none" => thinking["types"]["disabled"]["supported"] != false,
        _ if effort["supported"] != true => true,
        // The list has not always had an entry for this level, although models had the level.
        "xhigh" if !by_budget => effort["xhigh"]["supported"] != false,
        _ => effort[*level]["supported"] == true,
    };
    Some(Reasoning { efforts: LEVELS.into_iter().filter(has).map(String::from).collect(), by_budget })
}

/// The list has dollars for one token or for a million, and a negative amount for a price that varies.
fn price(pricing: &Value) -> Option<Price> {
    let listed = |field: &str| pricing[field].as_f64().or_else(|| pricing[field].as_str()?.parse().ok());
    let tokens = if listed("prompt")?.max(listed("completion")?) > MOST_FOR_A_TOKEN { 1e6 } else { 1.0 };
    let per_million =
        |field: &str| Some((listed(field)? / tokens * 1e12).round() / 1e6).filter(|usd| usd.is_finite() && *usd >= 0.0);
    Some(Price {
        input: per_million("prompt")?,
        cached: per_million("input_cache_read"),
        cache_write: per_million("input_cache_write"),
        output: per_million("completion")?,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const LLAMA_CPP: &str = include_str!("../../../../tests/fixtures/llama-cpp/models.http");

    #[test]
    fn the_window_in_use_wins_over_the_trained_one() {
        let document = serde_json::from_str(&LLAMA_CPP[LLAMA_CPP.find('{').unwrap()..]).unwrap();
        let [smol] = &parse(&document).unwrap()[..] else { panic!("one model") };
        assert_eq!((&*smol.id, smol.window), ("smol", Some(4096)));
    }

    #[test]
    fn listings_come_in_several_shapes() {
        let bare = parse(&json!([{"id": "a", "context_length": "8192"}, {"name": "b"}, 7])).unwrap();
        assert_eq!(bare.iter().map(|model| model.window).collect::<Vec<_>>(), [Some(8192), None]);
        assert_eq!(parse(&json!({"object": "list", "data": null})), Some(vec![]));
        assert_eq!(parse(&json!({"status": "ok"})), None);
    }

    #[test]
    fn a_listed_price_is_for_one_token_or_a_million_and_may_be_none() {
        let listed = price(&json!({"prompt": "0.000003", "completion": "0.000015", "input_cache_read": "0.0000003"}));
        assert_eq!(listed, Some(Price { input: 3.0, cached: Some(0.3), cache_write: None, output: 15.0 }));
        assert_eq!(price(&json!({"prompt": 3, "completion": 15, "input_cache_read": 0.3})), listed);
        assert_eq!(price(&json!({"prompt": "-1", "completion": "-1"})), None);
    }

    #[test]
    fn a_name_means_its_dated_form_but_no_other_model() {
        let is_named = |id: &str| Listed { id: id.into(), ..Listed::default() }.is_named("big-4");
        assert!(["big-4", "big-4-20260101", "big-4:latest", "models/big-4"].into_iter().all(is_named));
        assert!(!["big-4-5", "big-4-5-20260101", "big-4:8b", "big"].into_iter().any(is_named));
    }
}
