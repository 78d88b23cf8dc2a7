//! `plan`: a checklist that the person sees. Each call replaces the whole list.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use session_store::record::{PlanStep, StepStatus, View};

use super::{Context, Output, Prepared, Tool, ToolError};
use crate::boundary::Effect;

const MOST_STEPS: usize = 100;
const LONGEST_STEP: usize = 1000;

pub struct Plan;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    steps: Vec<PlanItem>,
}

#[derive(Deserialize, JsonSchema)]
struct PlanItem {
    text: String,
    #[serde(default)]
    status: Status,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Status {
    #[default]
    Pending,
    Active,
    Done,
}

impl Tool for Plan {
    type Input = Input;
    const NAME: &'static str = "plan";
    const DESCRIPTION: &'static str = "Show your checklist for a long task. Send all steps.";
    const CHANGES_NOTHING: bool = true;

    fn prepare(&self, Input { steps }: Input, context: Arc<Context>) -> Result<Prepared, ToolError> {
        if steps.len() > MOST_STEPS || steps.iter().any(|step| step.text.len() > LONGEST_STEP) {
            return Err(ToolError::new(format!("A plan has at most {MOST_STEPS} steps of {LONGEST_STEP} bytes.")));
        }
        let step = |PlanItem { text, status }| {
            let status = match status {
                Status::Pending => StepStatus::Pending,
                Status::Active => StepStatus::Active,
                Status::Done => StepStatus::Done,
            };
            PlanStep { text: context.masker.mask(text.trim()).text, status }
        };
        let steps: Vec<PlanStep> = steps.into_iter().map(step).collect();
        let done = steps.iter().filter(|step| step.status == StepStatus::Done).count();
        let text = format!("Plan shown: {done} of {} steps done.", steps.len());
        let output = Output { view: Some(View::Plan { steps }), ..Output::text(text) };
        Ok(Prepared::new(Effect::None, async { Ok(output) }))
    }
}
