//! Reads and writes single JSON-RPC messages.

use harness_api::rpc::ErrorObject;
use harness_api::{ErrorCode, Failure, limits};
use serde::Serialize;
use serde_json::{Value, json};

pub struct Request {
    /// None for a notification, which gets no answer.
    pub id: Option<Value>,
    pub method: String,
    pub params: Value,
}

/// Gives the request, or the line that refuses it.
pub fn parse(line: &[u8]) -> Result<Request, String> {
    let too_deep = || Failure::new(ErrorCode::TooLarge, format!("JSON may nest {} levels deep.", limits::JSON_DEPTH));
    let mut message: Value = serde_json::from_slice(line).map_err(|error| {
        let not_json = Failure::new(ErrorCode::ParseError, format!("This line is not JSON: {error}."));
        refusal(&Value::Null, if error.to_string().starts_with("recursion limit") { too_deep() } else { not_json })
    })?;
    let nested = depth(&message);
    let mut take = |name: &str| message.as_object_mut().and_then(|object| object.swap_remove(name));
    let id = take("id");
    let method = take("method");
    let params = take("params");
    let failure = match (method, &id) {
        _ if nested > limits::JSON_DEPTH => too_deep(),
        (Some(Value::String(method)), None | Some(Value::Null | Value::Number(_) | Value::String(_))) => {
            let params = params.filter(|params| !params.is_null()).unwrap_or_else(|| json!({}));
            return Ok(Request { id, method, params });
        }
        _ => Failure::new(ErrorCode::InvalidRequest, r#"Send one {"jsonrpc":"2.0","id":…,"method":…} object a line."#),
    };
    Err(refusal(&id.filter(|id| id.is_number() || id.is_string()).unwrap_or_default(), failure))
}

/// `result` is JSON already.
pub fn response(id: &Value, result: Result<String, Failure>) -> String {
    match result {
        Ok(result) => format!("{{\"jsonrpc\":\"2.0\",\"id\":{id},\"result\":{result}}}\n"),
        Err(failure) => refusal(id, failure),
    }
}

pub fn refusal(id: &Value, failure: Failure) -> String {
    format!("{}\n", json!({ "jsonrpc": "2.0", "id": id, "error": ErrorObject::from(failure) }))
}

pub fn notification(method: &str, params: &impl Serialize) -> Result<String, Failure> {
    Ok(format!("{{\"jsonrpc\":\"2.0\",\"method\":\"{method}\",\"params\":{}}}\n", encode(params)?))
}

pub fn encode(value: &impl Serialize) -> Result<String, Failure> {
    serde_json::to_string(value).map_err(|error| Failure::new(ErrorCode::Internal, error.to_string()))
}

pub fn decode<P: serde::de::DeserializeOwned>(params: Value) -> Result<P, Failure> {
    serde_path_to_error::deserialize(params)
        .map_err(|error| crate::io::failure::invalid(format!("Wrong parameters: {error}.")))
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(members) => 1 + members.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}
