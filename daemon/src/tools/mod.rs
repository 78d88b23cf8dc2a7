//! The tools that the model can call, and the way from a call as the model wrote it to one that is ready to run.

mod arguments;
mod cap;
mod change;
pub mod client;
mod context;
mod edit;
mod glob;
mod grep;
mod image;
mod listing;
pub mod mcp;
mod place;
mod plan;
pub mod plugins;
mod read;
mod shell;
mod tool;
mod walk;
mod web;
mod worker;
mod write;

use std::sync::{Arc, OnceLock};

use model_wire::schema;
use serde_json::{Value, json};
use session_store::record::Call;

pub use cap::cap;
pub use context::{Connecting, Context, Engine, Network};
pub use image::GenerateImage;
pub use tool::{Output, Prepared, Tool, ToolError};
pub use web::Search;
pub use worker::{SpawnWorker, WorkerTask};

use crate::boundary::Effect;

/// A tool with its input type erased, so that those known only at run time fit beside the built-in ones.
pub trait AnyTool: Send + Sync {
    fn spec(&self) -> Spec<'_>;
    /// `arguments` have been made to fit the schema.
    fn prepare(&self, arguments: Value, context: Arc<Context>) -> Result<Prepared, ToolError>;
}

/// What the model and the pipeline know of a tool.
#[derive(Clone, Copy)]
pub struct Spec<'a> {
    pub name: &'a str,
    pub description: &'a str,
    pub schema: &'a Value,
    pub changes_nothing: bool,
    /// Whether requests tell the model of it. It can be called either way.
    pub is_listed: bool,
}

impl<'a> Spec<'a> {
    /// A listed tool that may change things. An outside tool's own word on that would be only a hint.
    fn new(name: &'a str, description: &'a str, schema: &'a Value) -> Self {
        Self { name, description, schema, changes_nothing: false, is_listed: true }
    }
}

struct Typed<T> {
    schema: OnceLock<Value>,
    tool: T,
}

impl<T: Tool> AnyTool for Typed<T> {
    fn spec(&self) -> Spec<'_> {
        let schema = self.schema.get_or_init(|| schema::minimal(schemars::schema_for!(T::Input).as_value()));
        Spec { changes_nothing: T::CHANGES_NOTHING, ..Spec::new(T::NAME, T::DESCRIPTION, schema) }
    }

    fn prepare(&self, arguments: Value, context: Arc<Context>) -> Result<Prepared, ToolError> {
        let input = serde_json::from_value(arguments)
            .map_err(|error| ToolError::new(format!("Wrong arguments for {}: {error}.", T::NAME)))?;
        self.tool.prepare(input, context)
    }
}

pub fn typed<T: Tool + 'static>(tool: T) -> Arc<dyn AnyTool> {
    Arc::new(Typed { schema: OnceLock::new(), tool })
}

#[derive(Clone)]
pub struct Toolbox {
    tools: Vec<Arc<dyn AnyTool>>,
}

impl Toolbox {
    pub fn built_in() -> Self {
        let tools = vec![
            typed(read::Read),
            typed(write::Write),
            typed(edit::Edit),
            typed(shell::Bash),
            typed(shell::Job),
            typed(grep::Grep),
            typed(glob::Glob),
            typed(plan::Plan),
            typed(web::Fetch),
            typed(Search::default()),
            typed(SpawnWorker),
        ];
        Self { tools }
    }

    pub fn extend(&mut self, tools: impl IntoIterator<Item = Arc<dyn AnyTool>>) {
        self.tools.extend(tools);
    }

    /// Puts a tool in the place of its namesake.
    pub fn replace(&mut self, tool: Arc<dyn AnyTool>) {
        self.tools.iter_mut().filter(|old| old.spec().name == tool.spec().name).for_each(|old| *old = tool.clone());
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&str) -> bool) {
        self.tools.retain(|tool| keep(tool.spec().name));
    }

    pub fn iter(&self) -> impl Iterator<Item = Spec<'_>> {
        self.tools.iter().map(|tool| tool.spec())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.iter().map(|tool| tool.name)
    }

    /// A request's `tools`.
    pub fn specs(&self) -> Vec<Value> {
        let spec = |tool: Spec<'_>| {
            let function = json!({ "name": tool.name, "description": tool.description, "parameters": tool.schema });
            json!({ "type": "function", "function": function })
        };
        self.iter().filter(|tool| tool.is_listed).map(spec).collect()
    }

    pub fn listed(&self) -> impl Iterator<Item = &str> {
        self.iter().filter(|tool| tool.is_listed).map(|tool| tool.name)
    }

    /// A call of an unknown tool only fails, so it changes nothing.
    pub fn changes_nothing(&self, name: &str) -> bool {
        self.find(name).map_or(true, |tool| tool.spec().changes_nothing)
    }

    pub fn prepare(&self, call: &Call, context: Arc<Context>) -> Result<Prepared, ToolError> {
        let tool = self.find(&call.name)?;
        let arguments = arguments::parse(&call.arguments, tool.spec().schema)
            .map_err(|complaint| ToolError::new(format!("Wrong arguments for {}: {complaint}.", tool.spec().name)))?;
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
        self.tools.iter().map(Arc::as_ref).find(|tool| tool.spec().name == name).ok_or_else(|| {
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
