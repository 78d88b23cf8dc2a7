//! Reads what an endpoint reports of tokens and cost. Repeated reports are running totals, and a zero says nothing.

use serde_json::Value;

use crate::json::list;
use crate::{Usage, number};

const CACHED: [&str; 5] = [
    "/prompt_tokens_details/cached_tokens",
    "/input_tokens_details/cached_tokens",
    "/prompt_cache_hit_tokens",
    "/cache_read_input_tokens",
    "/cached_tokens",
];
const CACHE_WRITE: [&str; 3] = [
    "/prompt_tokens_details/cache_write_tokens",
    "/input_tokens_details/cache_write_tokens",
    "/cache_creation_input_tokens",
];
const REASONING: [&str; 3] = [
    "/completion_tokens_details/reasoning_tokens",
    "/output_tokens_details/reasoning_tokens",
    "/output_tokens_details/thinking_tokens",
];
const TICKS_IN_A_DOLLAR: f64 = 1e10;

pub fn note(usage: &mut Usage, report: &Value) {
    if !report.is_object() {
        return;
    }
    let count = |places: &[&str]| {
        places.iter().filter_map(|place| number(report.pointer(place)?)).find(|tokens| (1..1 << 32).contains(tokens))
    };
    usage.input = count(&["/prompt_tokens", "/input_tokens"]).unwrap_or(usage.input);
    usage.output = count(&["/completion_tokens", "/output_tokens"]).unwrap_or(usage.output);
    usage.reasoning = count(&REASONING).unwrap_or(usage.reasoning);
    usage.cached = count(&CACHED).unwrap_or(usage.cached);
    usage.tells_cached |= CACHED.iter().any(|place| report.pointer(place).is_some_and(Value::is_number));
    usage.cache_write = count(&CACHE_WRITE).unwrap_or(usage.cache_write);
    usage.cache_write_1h = count(&["/cache_creation/ephemeral_1h_input_tokens"]).unwrap_or(usage.cache_write_1h);
    // Anthropic leaves a compaction of its own out of the totals, although it charges for it.
    for compaction in list(&report["iterations"]).filter(|iteration| iteration["type"] == "compaction") {
        let mut own = Usage::default();
        note(&mut own, compaction);
        usage.input += own.input;
        usage.output += own.output;
        usage.cached += own.cached;
        usage.cache_write += own.cache_write;
    }
    // Some endpoints leave the reasoning out of the output, although they charge for it. Their total has it.
    if let (Some(input), Some(total)) = (count(&["/prompt_tokens"]), count(&["/total_tokens"])) {
        usage.output = usage.output.max(total.saturating_sub(input));
    }
    usage.cost_usd = charged(report).or(usage.cost_usd);
}

fn charged(report: &Value) -> Option<f64> {
    let dollars = |place: &str| report.pointer(place)?.as_f64().filter(|usd| *usd >= 0.0);
    // With the person's own key behind a gateway, the gateway's fee and the provider's bill are reported apart.
    let upstream = dollars("/cost_details/upstream_inference_cost").filter(|_| report["is_byok"] == true);
    let ticks = || dollars("/cost_in_usd_ticks").map(|ticks| ticks / TICKS_IN_A_DOLLAR);
    let own = dollars("/cost").or_else(|| dollars("/cost/total_cost")).or_else(ticks)?;
    Some(own + upstream.unwrap_or_default()).filter(|usd| *usd > 0.0)
}
