//! Tokens and dollars as people read and write them. An unknown cost never looks like a free one.

use base::money::dollars;
pub use base::numbers::count;
use harness_api::{AnsweredBy, ContextUse, Usage};

/// `$0.0042`, `at least $0.0042`, or `unknown`.
pub fn of(usage: &Usage) -> String {
    match usage.cost_usd {
        Some(usd) => dollars(usd),
        None if usage.known_cost_usd > 0.0 => format!("at least {}", dollars(usage.known_cost_usd)),
        None => "unknown".into(),
    }
}

/// `12,400 tokens in (90% cached), 300 out, cost $0.0042`.
pub fn summary(usage: &Usage) -> String {
    let cached = if usage.cached_tokens > 0 { format!(" ({} cached)", cached_share(usage)) } else { String::new() };
    format!("{} tokens in{cached}, {} out, cost {}", count(usage.input_tokens), count(usage.output_tokens), of(usage))
}

pub fn is_used(usage: &Usage) -> bool {
    usage.input_tokens > 0 || usage.output_tokens > 0 || usage.known_cost_usd > 0.0
}

/// The cost of the whole is known only if that of both parts is.
pub fn sum(before: &Usage, more: &Usage) -> Usage {
    Usage {
        input_tokens: before.input_tokens.saturating_add(more.input_tokens),
        cached_tokens: before.cached_tokens.saturating_add(more.cached_tokens),
        output_tokens: before.output_tokens.saturating_add(more.output_tokens),
        cost_usd: before.cost_usd.zip(more.cost_usd).map(|(before, more)| before + more),
        known_cost_usd: before.known_cost_usd + more.known_cost_usd,
    }
}

/// The router's account that gave a reply, and so was paid for it.
pub fn name_account(AnsweredBy { account, model }: &AnsweredBy) -> String {
    model.as_ref().map_or_else(|| account.clone(), |model| format!("{account} ({model})"))
}

pub fn context(context: &ContextUse) -> String {
    let guess = if context.guessed { " (a guess: set context_window in the profile)" } else { "" };
    format!("{} of {} tokens{guess}", count(context.tokens), count(context.window))
}

/// Rounded down, so that 100% means all.
pub fn cached_share(usage: &Usage) -> String {
    let percent = (u128::from(usage.cached_tokens) * 100).checked_div(usage.input_tokens.into());
    format!("{}%", percent.unwrap_or_default().min(100))
}

/// `1 file`, `1,200 more lines`.
pub fn counted(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(u64::MAX);
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

/// Reads the value of `--max-cost`.
pub fn limit(text: &str) -> Result<f64, String> {
    let number = text.trim().strip_prefix('$').unwrap_or(text.trim());
    if number.is_empty() {
        return Err("it is empty. A shell takes $5 for a variable, so write 5 or '$5'".into());
    }
    let usd = number.parse().ok().filter(|usd| base::config::is_cost_limit(*usd));
    usd.ok_or_else(|| "it must be a number of US dollars above zero, such as 5 or 0.25".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_cost_is_never_zero() {
        let unknown = Usage { input_tokens: 1_002_000, cached_tokens: 1_001_999, output_tokens: 7, ..Usage::default() };
        assert_eq!(summary(&unknown), "1,002,000 tokens in (99% cached), 7 out, cost unknown");
        assert_eq!(of(&Usage { known_cost_usd: 0.25, ..unknown }), "at least $0.25");
        assert_eq!(of(&Usage { cost_usd: Some(0.0), ..unknown }), "$0.00");
    }
}
