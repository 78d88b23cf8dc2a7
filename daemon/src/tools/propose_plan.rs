//! `propose_plan`: the way out of plan mode. The person approves the plan, edits it or sends it back.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use session_store::record::{Answer, Mode, Topic, View};

use super::{Context, Output, Prepared, Tool, ToolError};

const LONGEST_PLAN: usize = 32_000;

#[derive(Default)]
pub struct ProposePlan {
    /// The mode that the work goes on in, unless the person chooses another.
    pub next_mode: Mode,
}

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    plan: String,
}

impl Tool for ProposePlan {
    type Input = Input;
    const NAME: &'static str = "propose_plan";
    const DESCRIPTION: &'static str = "Ask the user to approve a plan, in Markdown.";
    /// The calls that follow it run in the mode that it leads to.
    const CHANGES_NOTHING: bool = false;

    fn prepare(&self, Input { plan }: Input, context: Arc<Context>) -> Result<Prepared, ToolError> {
        if plan.trim().is_empty() || plan.len() > LONGEST_PLAN {
            return Err(ToolError::new(format!("A plan has 1 to {LONGEST_PLAN} bytes.")));
        }
        let plan = context.masker.mask(plan.trim()).text;
        let unasked = Output::error(match context.boundary.is_planning() {
            true => "Nobody can approve a plan here. Give it as your answer.",
            false => "The session is not in plan mode, so a plan needs no approval.",
        });
        let topic = Topic::Plan { plan: plan.clone(), mode: self.next_mode };
        Ok(Prepared::asking(topic, unasked, move |answer| result(plan, answer)))
    }
}

fn result(proposed: String, answer: Answer) -> Output {
    let (edited, mode) = match answer {
        Answer::Plan { plan, mode } => (plan, mode),
        Answer::Approval { message: Some(words), .. } => {
            return Output::text(format!("The user did not approve the plan. Propose it again with this: {words}"));
        }
        _ => return Output::text("The user did not approve the plan. End your turn, and wait for what they want."),
    };
    let text = match &edited {
        Some(plan) => format!("The user changed the plan and approved it. Carry out this version:\n\n{plan}"),
        None => "The user approved the plan. Carry it out.".into(),
    };
    let view = View::ApprovedPlan { edited: edited.is_some(), plan: edited.unwrap_or(proposed), mode };
    Output { view: Some(view), ..Output::text(text) }
}
