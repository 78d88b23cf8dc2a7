//! A tool that is a function in a client's own process.

use std::sync::Arc;

use harness_api::ToolRequest;
use serde_json::Value;
use session_store::record::OfferedTool;

use super::{AnyTool, Context, Output, Prepared, ToolError};
use crate::boundary::Effect;

impl AnyTool for OfferedTool {
    fn name(&self) -> &str {
        &self.name
    }

    fn description(&self) -> &str {
        &self.description
    }

    fn schema(&self) -> &Value {
        &self.parameters
    }

    fn changes_nothing(&self) -> bool {
        false
    }

    fn prepare(&self, arguments: Value, context: Arc<Context>) -> Result<Prepared, ToolError> {
        let name = self.name.clone();
        let effect = Effect::Tool { name: name.clone(), arguments: arguments.clone() };
        let own = context.clone();
        let run = async move {
            let root = context.session.root();
            let request =
                ToolRequest { session: crate::host::wire::id(&root.id), call: context.call.clone(), name, arguments };
            match context.cancel.run_until_cancelled(root.runner.run(request)).await {
                Some(answer) => answer.map(Output::text).map_err(ToolError),
                None => Ok(Output::interrupted()),
            }
        };
        Ok(Prepared { effect, run: Box::pin(run) }.without_denied_lines(own))
    }
}
