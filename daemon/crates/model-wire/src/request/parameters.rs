//! Decides a request's parameters, which are all its fields but the tools, the system prompt and the messages.

use serde_json::{Map, Value, json};

use crate::effort::{self, MEDIUM, NONE};
use crate::{Api, Dialect, Quirk};

/// The Messages format must name an output limit. This one is for a model whose own is unknown.
pub const USUAL_OUTPUT: u64 = 32_000;
const MOST_OUTPUT: u64 = 128_000;
const LEAST_OUTPUT: u64 = 4096;
const LEAST_BUDGET: u64 = 1024;
/// What each format calls the output limit.
pub const OUTPUT_FIELDS: [&str; 3] = ["max_tokens", "max_completion_tokens", "max_output_tokens"];

/// What is known of a model before its endpoint has refused anything.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Abilities {
    /// None if they are unknown, and empty for a model that does not reason.
    pub efforts: Option<Vec<String>>,
    /// Whether it thinks on a budget of tokens, in the Messages format.
    pub by_budget: bool,
    /// Whether it takes a level of effort besides that budget.
    pub takes_both: bool,
    pub max_output: Option<u64>,
}

pub struct Options<'a> {
    pub model: &'a str,
    pub abilities: &'a Abilities,
    /// The person's own fields, which override Horon's.
    pub extra: &'a Map<String, Value>,
    /// The level that the person chose.
    pub effort: Option<&'a str>,
    /// Whether a model that can reason should do so, and show it, although no level is chosen.
    pub reasons: bool,
    /// Set while the endpoint would refuse to begin thinking in the middle of a turn.
    pub thinking_paused: bool,
    pub has_tools: bool,
    /// The tokens that the window has left for the reply.
    pub room: u64,
    /// The same for all requests of one conversation.
    pub cache_key: Option<&'a str>,
}

#[derive(Clone, Debug, Default)]
pub struct Parameters {
    pub fields: Map<String, Value>,
    /// The level of effort that they ask for.
    pub effort: Option<String>,
    /// The quirks by which a field was left out.
    pub omitted: Vec<Quirk>,
}

impl Parameters {
    /// Whether so many tokens reach the output limit of a Responses request. llama.cpp calls such a reply complete.
    pub fn is_used_up_by(&self, output: u64) -> bool {
        self.fields.get("max_output_tokens").and_then(Value::as_u64).is_some_and(|limit| output >= limit)
    }
}

/// In chat nothing optional is sent unasked, except the request for usage.
pub fn parameters(options: &Options<'_>, dialect: &Dialect) -> Parameters {
    let mut all = Map::from_iter([("model".into(), options.model.into()), ("stream".into(), true.into())]);
    let wants_key = dialect.has(&Quirk::CacheKey) && !dialect.has(&Quirk::NoCacheKey);
    all.extend(options.cache_key.filter(|_| wants_key).map(|key| ("prompt_cache_key".into(), key.into())));
    let effort = match dialect.api {
        Api::Chat => chat(&mut all, options, dialect),
        Api::Responses => responses(&mut all, options, dialect),
        Api::Messages => messages(&mut all, options, dialect),
    };
    all.retain(|name, _| match (name.as_str(), dialect.api) {
        ("messages" | "tools", _) | ("input" | "instructions", Api::Responses) | ("system", Api::Messages) => false,
        ("tool_choice" | "parallel_tool_calls", _) if !options.has_tools => false,
        _ => true,
    });
    let mut omitted = Vec::new();
    for quirk in &dialect.quirks {
        if let Quirk::Omit { name, value } = quirk
            && all.get(name) == Some(value)
        {
            all.shift_remove(name);
            omitted.push(quirk.clone());
        }
    }
    if all.get("stream") != Some(&Value::Bool(true)) {
        all.shift_remove("stream_options");
    }
    Parameters { fields: all, effort: effort.map(str::to_owned), omitted }
}

fn chat<'a>(all: &mut Map<String, Value>, options: &Options<'a>, dialect: &'a Dialect) -> Option<&'a str> {
    all.insert("stream_options".into(), json!({"include_usage": true}));
    all.extend(options.extra.clone());
    let forced = (options.has_tools && dialect.has(&Quirk::ToolsWithoutReasoning)).then_some(NONE);
    let effort = forced.or(options.effort.map(|wanted| level(wanted, options, dialect)));
    all.extend(effort.map(|effort| ("reasoning_effort".into(), effort.into())));
    if dialect.has(&Quirk::MaxCompletionTokens)
        && let Some(limit) = all.shift_remove("max_tokens")
    {
        all.entry("max_completion_tokens").or_insert(limit);
    }
    effort
}

fn responses<'a>(all: &mut Map<String, Value>, options: &Options<'a>, dialect: &'a Dialect) -> Option<&'a str> {
    let can_reason = options.abilities.efforts.as_ref().map(|levels| !levels.is_empty());
    let may_reason = options.reasons && can_reason != Some(false);
    all.insert("store".into(), false.into());
    if may_reason {
        all.insert("include".into(), json!(["reasoning.encrypted_content"]));
    }
    let chosen = extend_translated(all, options, "max_output_tokens");
    // Several models that can reason do not unless they are asked to.
    let usual = (may_reason && can_reason.is_some() && !is_given(all, "reasoning", "effort")).then_some(MEDIUM);
    let effort = chosen.or(usual).map(|wanted| level(wanted, options, dialect));
    if let Some(effort) = effort {
        set(all, "reasoning", "effort", effort.into());
    }
    if may_reason && effort != Some(NONE) && !dialect.has(&Quirk::NoSummary) && !is_given(all, "reasoning", "summary") {
        set(all, "reasoning", "summary", "auto".into());
    }
    effort
}

fn messages<'a>(all: &mut Map<String, Value>, options: &Options<'a>, dialect: &'a Dialect) -> Option<&'a str> {
    let Abilities { efforts, by_budget, takes_both, .. } = options.abilities;
    all.insert("max_tokens".into(), output_limit(options, dialect).into());
    let chosen = extend_translated(all, options, "max_tokens");
    let learned = dialect.quirks.iter().rfind(|quirk| matches!(quirk, Quirk::ThinkingBudget | Quirk::AdaptiveThinking));
    let by_budget = learned.map_or(*by_budget, |quirk| *quirk == Quirk::ThinkingBudget);
    let takes_level = !by_budget || *takes_both;
    // A Claude model that nothing is known of is newer than the catalogue.
    let can_reason = efforts.as_ref().map_or(options.model.contains("claude"), |levels| !levels.is_empty());
    let effort = chosen.map(|wanted| if takes_level { level(wanted, options, dialect) } else { wanted });
    let thinking = match effort {
        Some(NONE) => Some(json!({"type": "disabled"})),
        None if !(options.reasons && can_reason) => None,
        _ if by_budget => {
            let most = all["max_tokens"].as_u64().unwrap_or_default() / 2;
            let budget = effort::budget(effort.unwrap_or(MEDIUM)).min(most);
            (budget >= LEAST_BUDGET).then(|| json!({"type": "enabled", "budget_tokens": budget}))
        }
        _ => Some(json!({"type": "adaptive", "display": "summarized"})),
    };
    if let Some(thinking) = thinking {
        all.entry("thinking").or_insert(thinking);
    }
    if options.thinking_paused {
        all.insert("thinking".into(), json!({"type": "disabled"}));
        return effort;
    }
    if let Some(effort) = effort.filter(|effort| takes_level && *effort != NONE) {
        set(all, "output_config", "effort", if effort == "minimal" { "low" } else { effort }.into());
    }
    effort
}

/// It is halved until it fits, and so seldom differs from that of the request before.
fn output_limit(options: &Options<'_>, dialect: &Dialect) -> u64 {
    let learned = dialect.quirks.iter().filter_map(|quirk| match quirk {
        Quirk::OutputLimit(tokens) => Some(*tokens),
        _ => None,
    });
    let mut limit = learned.fold(options.abilities.max_output.unwrap_or(USUAL_OUTPUT).min(MOST_OUTPUT), u64::min);
    while limit > options.room && limit / 2 >= LEAST_OUTPUT {
        limit /= 2;
    }
    limit
}

/// Adds the person's fields. Those in chat's words for the output limit and the effort keep their meaning. It gives the
/// chosen effort, for the caller to place.
fn extend_translated<'a>(all: &mut Map<String, Value>, options: &Options<'a>, output_field: &str) -> Option<&'a str> {
    for (name, value) in options.extra.iter().filter(|(name, _)| *name != "reasoning_effort") {
        all.insert(if OUTPUT_FIELDS.contains(&name.as_str()) { output_field } else { name }.into(), value.clone());
    }
    let can_reason = options.abilities.efforts.as_ref().is_none_or(|levels| !levels.is_empty());
    options.effort.filter(|_| can_reason).or_else(|| options.extra.get("reasoning_effort")?.as_str())
}

fn level<'a>(wanted: &'a str, options: &Options<'a>, dialect: &'a Dialect) -> &'a str {
    dialect.efforts(options.abilities).map_or(wanted, |levels| effort::nearest(wanted, levels))
}

fn is_given(all: &Map<String, Value>, table: &str, field: &str) -> bool {
    all.get(table).is_some_and(|table| table.get(field).is_some())
}

fn set(all: &mut Map<String, Value>, table: &str, field: &str, value: Value) {
    if let Value::Object(table) = all.entry(table).or_insert(json!({})) {
        table.insert(field.into(), value);
    }
}
