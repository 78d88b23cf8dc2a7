use Cause::*;
use serde_json::json;

use super::*;

fn now() -> Timestamp {
    "2026-01-01T00:00:00Z".parse().unwrap()
}

fn refusal(status: u16, body: &str) -> Refusal {
    Refusal::new(status, &HeaderMap::new(), body.as_bytes(), now(), &str::to_owned)
}

fn saying(status: u16, message: &str) -> Refusal {
    refusal(status, &json!({"error": {"message": message}}).to_string())
}

fn recorded(name: &str) -> Refusal {
    let path = format!("{}/../../../tests/fixtures/llama-cpp/error-{name}.http", env!("CARGO_MANIFEST_DIR"));
    let whole = std::fs::read_to_string(path).unwrap();
    refusal(whole[9..12].parse().unwrap(), &whole[whole.find('{').unwrap()..])
}

#[test]
fn recorded_llama_cpp_errors_are_classified() {
    let kinds = ["503-loading", "bad-key", "context-overflow", "bad-history-args"].map(|name| recorded(name).kind());
    assert_eq!(kinds, [Kind::Busy, Kind::Final(Auth), Kind::Final(ContextOverflow), Kind::Transient]);
    assert_eq!(recorded("context-overflow").window, Some(4096));
}

#[test]
fn the_servers_words_are_found_in_any_envelope() {
    for body in [
        r#"{"error": {"message": "it broke", "type": "x"}}"#,
        r#"{"error": "it broke"}"#,
        r#"[{"error": {"code": 400, "message": "it broke", "status": "X"}}]"#,
        r#"{"object": "error", "message": "it broke"}"#,
        r#"{"detail": [{"msg": "it broke", "input": "insufficient_quota"}]}"#,
        r#"{"error": {"metadata": {"raw": "{\"error\": {\"message\": \"it broke\"}}"}}}"#,
        "<html><title>it broke</title><body>…</body></html>",
        "it\n\u{1b}broke\n",
    ] {
        let refusal = refusal(400, body);
        assert_eq!((&*refusal.words, refusal.kind()), ("it broke", Kind::Final(Provider)), "{body}");
    }
    assert!(refusal(500, &"é".repeat(9000)).words.len() < 700);
}

#[test]
fn an_overflow_is_known_by_its_words_and_gives_its_window() {
    for (status, message, window) in [
        (400, "This model's maximum context length is 32768 tokens. However, you requested 40000.", Some(32_768)),
        (500, "prompt is too long: 210000 tokens > 200000 maximum", Some(200_000)),
        (400, "input length and max_tokens exceed context limit: 190000 + 20000 > 200000", Some(200_000)),
        (400, "The input token count (9) exceeds the maximum number of tokens allowed (131072).", Some(131_072)),
        (400, "Prompt contains 40000 tokens, too large for model with 32000 maximum context length", Some(32_000)),
        (200, "the model is loaded with context length of only 4,096 tokens", Some(4096)),
        (400, "Your input exceeds the context window of this model.", None),
        (413, "", None),
        (400, "<400> InternalError.Algo.InvalidParameter: Range of input length should be [1, 30720]", Some(30_720)),
        (400, "Input length (60210) exceeds model's maximum context length (32768).", Some(32_768)),
        (400, "Input length (9000 tokens) exceeds the maximum allowed length (8186 tokens).", Some(8186)),
        (400, "Input length 140000 exceeds the maximum allowed input length of 131040 tokens.", Some(131_040)),
        (400, "Prompt length (9000) exceeds maximum input length (8192).", Some(8192)),
        (400, "prompt token count of 130000 exceeds the limit of 128000", Some(128_000)),
        (400, "length of prompt_tokens (40000) must be less than max_seq_len (32768).", Some(32_768)),
        (422, "Input validation error: `inputs` must have less than 4096 tokens. Given: 5000", Some(4096)),
        (400, "too many tokens: total number of tokens in the prompt cannot exceed 4081", Some(4081)),
        (413, "The tokens (30000) exceeded this model context window limit (24000).", Some(24_000)),
        (400, "Prompt exceeds max length", None),
        (400, "invalid params, context window exceeds limit (2013)", None),
        (400, "total message size 10176584 exceeds limit 2097152", None),
        (413, "The body is over the limit of 1048576 bytes", None),
    ] {
        let refusal = saying(status, message);
        assert_eq!((refusal.kind(), refusal.window), (Kind::Final(ContextOverflow), window), "{message}");
    }
}

#[test]
fn the_words_decide_before_the_status() {
    for (status, message, kind) in [
        (429, "You exceeded your current quota, please check your plan.", Kind::Final(Quota)),
        (429, "You exceeded your current quota. Please retry in 21.5s.", Kind::Busy),
        (429, "Rate limit reached. Upgrade at the billing page.", Kind::Busy),
        (429, "Too many tokens", Kind::Busy),
        (400, "Too many tokens, please wait before trying again.", Kind::Busy),
        (400, "Your credit balance is too low.", Kind::Final(Quota)),
        (400, "API key not valid. Please pass a valid API key.", Kind::Final(Auth)),
        (403, "Your input was flagged.", Kind::Final(Provider)),
        (404, "model 'x' not found", Kind::Final(UnknownModel)),
        (404, "404 page not found", Kind::Final(WrongPath)),
        (200, "Unexpected endpoint or method. (POST /chat/completions)", Kind::Final(WrongPath)),
        (500, "tools param requires --jinja flag", Kind::Final(NoToolSupport)),
        (200, "Overloaded", Kind::Busy),
        (200, "upstream fell over", Kind::Transient),
        (502, "", Kind::Transient),
        (413, "Request too large for m on tokens per minute (TPM): Limit 6000, Requested 9000", Kind::Final(OverRate)),
        (429, "Rate limit reached on tokens per minute (TPM): Limit 6000, Used 5000, Requested 2000", Kind::Busy),
        (429, "Quota exceeded for metric: requests, limit: 0, model: m. Please retry in 9s.", Kind::Final(Quota)),
        (429, "Quota exceeded for metric: requests, limit: 0\nPlease retry in 9s.", Kind::Final(Quota)),
        (429, "Quota exceeded for metric: requests, limit: 10, model: m. Please retry in 9s.", Kind::Busy),
        (400, "The supported API model names are a or b, but you passed c.", Kind::Final(UnknownModel)),
        (404, "The API deployment for this resource does not exist.", Kind::Final(UnknownModel)),
        (404, "Item with id 'rs_1' not found. Items are not persisted when `store` is false.", Kind::Final(Provider)),
        (403, "The request signature does not match.", Kind::Final(Auth)),
    ] {
        assert_eq!(saying(status, message).kind(), kind, "{message}");
    }
    assert_eq!(refusal(200, r#"{"error": {"code": 401, "message": "no"}}"#).kind(), Kind::Final(Auth));
}

#[test]
fn a_wait_is_read_from_headers_or_words() {
    let wait = |name: &'static str, value: &str| {
        header_wait(&HeaderMap::from_iter([(name.parse().unwrap(), value.parse().unwrap())]), now())
    };
    assert_eq!(wait("retry-after", "1.5"), Some(Duration::from_millis(1500)));
    assert_eq!(wait("retry-after-ms", "250"), Some(Duration::from_millis(250)));
    assert!(wait("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT").unwrap() > Duration::from_secs(86_400));
    assert_eq!(wait("retry-after", "Sat, 01 Jan 2000 00:00:00 GMT"), Some(Duration::ZERO));
    assert_eq!([wait("retry-after", "soon"), wait("retry-after", "NaN")], [None, None]);
    assert_eq!(saying(429, "Please try again in 1m2.5s. Thanks").wait, Some(Duration::from_millis(62_500)));
    assert_eq!(saying(429, "Please retry after 7 seconds.").wait, Some(Duration::from_secs(7)));
}

#[test]
fn a_quota_for_the_day_is_spent_although_a_delay_is_named() {
    let kind = |quota: &str| {
        let details = json!([{"violations": [{"quotaId": quota}]}, {"retryDelay": "20s"}]);
        refusal(
            429,
            &json!([{"error": {"message": "You exceeded your current quota.", "details": details}}]).to_string(),
        )
    };
    assert_eq!(kind("GenerateRequestsPerDayPerProjectPerModel").kind(), Kind::Final(Quota));
    assert_eq!(kind("GenerateRequestsPerMinutePerProjectPerModel").kind(), Kind::Busy);
}

#[test]
fn advice_to_use_another_route_names_its_format() {
    for (status, message, api, other) in [
        (
            404,
            "This model is only supported in v1/responses, not v1/chat/completions.",
            Api::Chat,
            Some(Api::Responses),
        ),
        (400, "Use the Chat Completions API for this model.", Api::Responses, Some(Api::Chat)),
        (400, "This model must use /v1/messages.", Api::Chat, Some(Api::Messages)),
        (400, "Unsupported in /v1/chat/completions.", Api::Chat, None),
        (502, "Only got a timeout from upstream/v1/messages", Api::Chat, None),
    ] {
        assert_eq!(saying(status, message).other_api(api), other, "{message}");
    }
}
