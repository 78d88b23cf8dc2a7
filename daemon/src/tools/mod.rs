//! The tools that the model can call, and the way from a call as the model wrote it to one that is ready to run.

mod arguments;
mod ask_user;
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
mod names;
mod own_arguments;
mod patch;
mod place;
mod plan;
pub mod plugins;
mod propose_plan;
mod read;
mod shell;
mod tool;
mod walk;
mod web;
pub mod words;
mod worker;
mod write;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use model_wire::schema;
use parking_lot::Mutex;
use serde_json::{Value, json};
use session_store::record::Call;

pub use ask_user::AskUser;
pub use cap::{cap, cap_to};
pub use context::{Asker, Connecting, Context, Engine, Network};
pub use image::GenerateImage;
pub use patch::ApplyPatch;
pub use propose_plan::ProposePlan;
pub use shell::test_result;
pub use tool::{Asking, Output, Prepared, Tool, ToolError};
pub use web::Search;
pub use worker::{SpawnWorker, WorkerTask};

use crate::boundary::Effect;

/// A tool with its input type erased, so that those known only at run time fit beside the built-in ones.
pub trait AnyTool: Send + Sync {
    fn spec(&self) -> Spec<'_>;
    /// `arguments` have been made to fit the schema.
    fn prepare(&self, arguments: Value, context: Arc<Context>) -> Result<Prepared, ToolError>;
    fn as_remote(&self) -> Option<&mcp::Remote> {
        None
    }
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
    /// Whether Horon itself reads the arguments. It then refuses those that it does not know; another's tool is given them.
    pub is_own: bool,
}

impl<'a> Spec<'a> {
    /// A listed tool that may change things. An outside tool's own word on that would be only a hint.
    fn new(name: &'a str, description: &'a str, schema: &'a Value) -> Self {
        Self { name, description, schema, changes_nothing: false, is_listed: true, is_own: false }
    }
}

struct Typed<T> {
    schema: OnceLock<Arc<Value>>,
    tool: T,
}

impl<T: Tool> AnyTool for Typed<T> {
    fn spec(&self) -> Spec<'_> {
        let schema = self.schema.get_or_init(|| own_schema(T::NAME, || schemars::schema_for!(T::Input)));
        Spec { changes_nothing: T::CHANGES_NOTHING, is_own: true, ..Spec::new(T::NAME, T::DESCRIPTION, schema) }
    }

    fn prepare(&self, arguments: Value, context: Arc<Context>) -> Result<Prepared, ToolError> {
        let input = serde_json::from_value(arguments)
            .map_err(|error| ToolError::new(format!("Wrong arguments for {}: {error}.", T::NAME)))?;
        self.tool.prepare(input, context)
    }
}

/// Some tools are made anew for each step, so their schemas are kept here.
fn own_schema(name: &'static str, derive: fn() -> schemars::Schema) -> Arc<Value> {
    static SCHEMAS: Mutex<BTreeMap<&str, Arc<Value>>> = Mutex::new(BTreeMap::new());
    let make = || {
        let mut schema = schema::minimal(derive().as_value());
        // Every tool takes a reason, but the first request has room to say so only where most approvals come from.
        if name == shell::Bash::NAME {
            schema["properties"]["reason"] = json!({ "type": "string", "description": "Shown if the user is asked" });
        }
        Arc::new(schema)
    };
    SCHEMAS.lock().entry(name).or_insert_with(make).clone()
}

pub fn typed<T: Tool + 'static>(tool: T) -> Arc<dyn AnyTool> {
    Arc::new(Typed { schema: OnceLock::new(), tool })
}

struct Unlisted(Arc<dyn AnyTool>);

impl AnyTool for Unlisted {
    fn spec(&self) -> Spec<'_> {
        Spec { is_listed: false, ..self.0.spec() }
    }

    fn prepare(&self, arguments: Value, context: Arc<Context>) -> Result<Prepared, ToolError> {
        self.0.prepare(arguments, context)
    }
}

/// A tool that is not listed can still be called, as by a model that was told of it earlier.
pub fn listed_if(is_listed: bool, tool: Arc<dyn AnyTool>) -> Arc<dyn AnyTool> {
    if is_listed { tool } else { Arc::new(Unlisted(tool)) }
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

    /// Lists only one of `edit` and `apply_patch`: a client's, or else the one that suits the model. The other can still
    /// be called, as the history may show it in use by another model.
    pub fn list_one_editor(&mut self, model: &str, is_clients: impl Fn(&str) -> bool) {
        let mut editors = [edit::Edit::NAME, ApplyPatch::NAME];
        editors.sort_by_key(|name| (is_clients(name), (*name == ApplyPatch::NAME) == ApplyPatch::suits(model)));
        let [spare, chosen] = editors;
        if self.names().any(|name| name == chosen) && !is_clients(spare) {
            for tool in self.tools.iter_mut().filter(|tool| tool.spec().name == spare) {
                *tool = Arc::new(Unlisted(tool.clone()));
            }
        }
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&str) -> bool) {
        self.tools.retain(|tool| keep(tool.spec().name));
    }

    pub fn iter(&self) -> impl Iterator<Item = Spec<'_>> {
        self.tools.iter().map(|tool| tool.spec())
    }

    /// The tools of MCP servers.
    pub fn remotes(&self) -> impl Iterator<Item = &mcp::Remote> {
        self.tools.iter().filter_map(|tool| tool.as_remote())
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

    /// Corrects a call's name and JSON where only one thing can have been meant. It is done before the call is recorded,
    /// so that rules, clients and the next request all see the same call.
    pub fn mend(&self, call: &mut Call) {
        if let Some(name) = names::meant(&call.name, self.names().collect()) {
            call.name = name.into();
        }
        if let Some(arguments) = arguments::escape_raw(&call.arguments) {
            call.arguments = arguments;
        }
    }

    /// The reason that a call gives for itself. To another's tool, such a field may mean anything.
    pub fn reason(&self, call: &Call) -> Option<String> {
        self.find(&call.name)
            .ok()
            .filter(|tool| tool.spec().is_own)
            .and_then(|_| own_arguments::reason(&call.arguments))
    }

    /// A call's arguments as its tool gets them.
    pub fn arguments(&self, call: &Call) -> Result<Value, ToolError> {
        let Spec { name, schema, is_own, .. } = self.find(&call.name)?.spec();
        let parse = if is_own { own_arguments::parse } else { arguments::parse };
        parse(&call.arguments, schema)
            .map_err(|complaint| ToolError::new(format!("Wrong arguments for {name}: {complaint}.")))
    }

    pub fn prepare(&self, call: &Call, context: Arc<Context>) -> Result<Prepared, ToolError> {
        let prepared = self.find(&call.name)?.prepare(self.arguments(call)?, context.clone())?;
        if let Effect::Command { command, cwd, .. } = &prepared.effect {
            // A command would write the placeholder itself, perhaps over the only copy of the secret.
            if let Some(mark) = crate::io::secrets::first_placeholder(command) {
                return Err(ToolError::new(format!(
                    "Not run: a command would get {mark} as it is, not the secret. Use edit or write to put it in a \
                     file, or have the command read it from its file or variable."
                )));
            }
            context.masker.notice_command(cwd, command);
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
