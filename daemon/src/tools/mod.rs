//! The tools that the model can call, and the way from a call as the model wrote it to one that is ready to run.

pub mod arguments;
mod cap;
mod change;
mod edit;
mod glob;
mod grep;
mod image;
mod listing;
pub mod mcp;
mod offered;
mod permit;
mod place;
mod plan;
pub mod plugins;
mod read;
mod schema;
mod shell;
mod tool;
mod walk;
mod web;
mod worker;
mod write;

use std::marker::PhantomData;
use std::sync::{Arc, OnceLock};

use serde_json::{Value, json};
use session_store::record::Call;

pub use cap::cap;
pub use image::GenerateImage;
pub use permit::Grants;
pub use tool::{Context, Output, Prepared, Tool, ToolError};
pub use worker::SpawnWorker;

use crate::boundary::Effect;

/// A tool with its input type erased, so that those known only at run time fit beside the built-in ones.
pub trait AnyTool: Send + Sync {
    fn name(&self) -> &str;
    fn description(&self) -> &str;
    fn schema(&self) -> &Value;
    fn changes_nothing(&self) -> bool;
    /// Whether requests tell the model of it. It can be called either way.
    fn is_listed(&self) -> bool {
        true
    }
    /// `arguments` have been made to fit the schema.
    fn prepare(&self, arguments: Value, context: Arc<Context>) -> Result<Prepared, ToolError>;
}

struct Typed<T> {
    schema: OnceLock<Value>,
    tool: PhantomData<fn() -> T>,
}

impl<T: Tool> AnyTool for Typed<T> {
    fn name(&self) -> &str {
        T::NAME
    }

    fn description(&self) -> &str {
        T::DESCRIPTION
    }

    fn schema(&self) -> &Value {
        self.schema.get_or_init(schema::of::<T::Input>)
    }

    fn changes_nothing(&self) -> bool {
        T::CHANGES_NOTHING
    }

    fn prepare(&self, arguments: Value, context: Arc<Context>) -> Result<Prepared, ToolError> {
        let input = serde_json::from_value(arguments)
            .map_err(|error| ToolError::new(format!("Wrong arguments for {}: {error}.", T::NAME)))?;
        T::prepare(input, context)
    }
}

pub fn typed<T: Tool + 'static>() -> Arc<dyn AnyTool> {
    Arc::new(Typed::<T> { schema: OnceLock::new(), tool: PhantomData })
}

#[derive(Clone)]
pub struct Toolbox {
    tools: Vec<Arc<dyn AnyTool>>,
}

impl Toolbox {
    pub fn built_in() -> Self {
        let tools = vec![
            typed::<read::Read>(),
            typed::<write::Write>(),
            typed::<edit::Edit>(),
            typed::<shell::Bash>(),
            typed::<shell::Job>(),
            typed::<grep::Grep>(),
            typed::<glob::Glob>(),
            typed::<plan::Plan>(),
            typed::<web::Fetch>(),
            typed::<web::Search>(),
            typed::<SpawnWorker>(),
        ];
        Self { tools }
    }

    pub fn add(&mut self, tool: Arc<dyn AnyTool>) {
        self.tools.push(tool);
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&str) -> bool) {
        self.tools.retain(|tool| keep(tool.name()));
    }

    pub fn iter(&self) -> impl Iterator<Item = &dyn AnyTool> {
        self.tools.iter().map(Arc::as_ref)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.iter().map(AnyTool::name)
    }

    /// A request's `tools`.
    pub fn specs(&self) -> Vec<Value> {
        let spec = |tool: &Arc<dyn AnyTool>| {
            let function =
                json!({ "name": tool.name(), "description": tool.description(), "parameters": tool.schema() });
            json!({ "type": "function", "function": function })
        };
        self.tools.iter().filter(|tool| tool.is_listed()).map(spec).collect()
    }

    pub fn listed(&self) -> impl Iterator<Item = &str> {
        self.tools.iter().filter(|tool| tool.is_listed()).map(|tool| tool.name())
    }

    /// A call of an unknown tool only fails, so it changes nothing.
    pub fn changes_nothing(&self, name: &str) -> bool {
        self.find(name).map_or(true, AnyTool::changes_nothing)
    }

    pub fn prepare(&self, call: &Call, context: Arc<Context>) -> Result<Prepared, ToolError> {
        let tool = self.find(&call.name)?;
        let arguments = arguments::parse(&call.arguments, tool.schema())
            .map_err(|complaint| ToolError::new(format!("Wrong arguments for {}: {complaint}.", tool.name())))?;
        let prepared = tool.prepare(arguments, context.clone())?;
        if let Effect::Command { command, .. } = &prepared.effect {
            // A command would write the placeholder itself, perhaps over the only copy of the secret.
            if let Some(mark) = crate::io::secrets::first_placeholder(command) {
                return Err(ToolError::new(format!(
                    "Not run: a command would get {mark} as it is, not the secret. Use edit or write to put it in a \
                     file, or have the command read it from its file or variable."
                )));
            }
            context.masker.notice_command(command);
        }
        Ok(prepared)
    }

    fn find(&self, name: &str) -> Result<&dyn AnyTool, ToolError> {
        self.tools.iter().map(Arc::as_ref).find(|tool| tool.name() == name).ok_or_else(|| {
            let names: Vec<&str> = self.listed().collect();
            ToolError::new(format!("There is no tool named {name:?}. The tools are: {}.", names.join(", ")))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_built_in_tools_fit_their_share_of_the_first_request() {
        let specs = Value::from(Toolbox::built_in().specs()).to_string();
        assert!(specs.len() <= 3980, "{} bytes: {specs}", specs.len());
        for needless in ["$schema", "$ref", "\"title\"", "\"format\"", "null", "anyOf", "oneOf"] {
            assert!(!specs.contains(needless), "{needless} in {specs}");
        }
    }

    #[test]
    fn an_unknown_tool_is_answered_with_those_that_exist() {
        let error = Toolbox::built_in().find("open").err().unwrap();
        assert!(error.0.starts_with("There is no tool named \"open\". The tools are: read, write, edit, bash"));
    }
}
