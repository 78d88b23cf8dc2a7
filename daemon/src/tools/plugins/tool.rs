//! A plugin's tool, as the pipeline sees it.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::host::Host;
use super::library::ExchangeError;
use crate::boundary::Effect;
use crate::tools::{AnyTool, Context, Output, Prepared, Spec, ToolError};

/// Endpoints refuse longer ones.
const LONGEST_NAME: usize = 64;

/// A tool as the answer to `start` describes it.
#[derive(Deserialize)]
pub struct Offer {
    name: String,
    description: String,
    #[serde(default)]
    parameters: Map<String, Value>,
}

#[derive(Deserialize)]
struct Answer {
    text: String,
}

pub struct PluginTool {
    host: Host,
    name: String,
    own_name: String,
    description: String,
    schema: Value,
}

impl PluginTool {
    pub fn new(host: &Host, Offer { name: own_name, description, mut parameters }: Offer) -> Result<Self, String> {
        let name = format!("{}{}__{own_name}", super::PREFIX, host.name);
        let fits = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
        if own_name.is_empty() || name.len() > LONGEST_NAME || !name.chars().all(fits) {
            return Err(format!(
                "offers {name:?}, but a tool's name is up to {LONGEST_NAME} letters, digits, _ and -."
            ));
        }
        if *parameters.entry("type").or_insert("object".into()) != "object" {
            return Err(format!("offers {own_name} with parameters whose type is not \"object\"."));
        }
        parameters.entry("properties").or_insert(json!({}));
        Ok(Self { host: host.clone(), name, own_name, description, schema: parameters.into() })
    }
}

impl AnyTool for PluginTool {
    fn spec(&self) -> Spec<'_> {
        Spec::new(&self.name, &self.description, &self.schema)
    }

    fn prepare(&self, arguments: Value, context: Arc<Context>) -> Result<Prepared, ToolError> {
        let host = self.host.clone();
        let cwd = context.cwd.to_string_lossy();
        let frame = json!({ "type": "call", "tool": self.own_name, "arguments": arguments, "cwd": cwd });
        let effect = Effect::Tool { name: self.name.clone(), arguments };
        let prepared = Prepared::cancellable(effect, context.cancel.clone(), async move {
            match host.exchange(frame).await {
                Ok(Answer { text }) => Ok(Output::text(text)),
                Err(ExchangeError::Broken(cause)) => Err(ToolError(format!("The plugin {} {cause}", host.name))),
                Err(ExchangeError::Answered(error)) => Err(ToolError(error)),
            }
        });
        Ok(prepared.without_denied_lines(context))
    }
}
