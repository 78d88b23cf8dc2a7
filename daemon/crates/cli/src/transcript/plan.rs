//! The model's list of steps.

use harness_api::{PlanStep, StepStatus};

use super::printer::row;
use crate::draw::style::{self, Style};
use crate::draw::{self, Line, Size};

const MOST_ROWS: usize = 8;

pub fn is_done(steps: &[PlanStep]) -> bool {
    steps.iter().all(|step| step.status == StepStatus::Done)
}

/// All of it, for the scrollback.
pub fn lines(steps: &[PlanStep], width: usize) -> Vec<Line> {
    [vec![heading(steps)], self::steps(steps, width)].concat()
}

pub fn steps(steps: &[PlanStep], width: usize) -> Vec<Line> {
    steps.iter().flat_map(|step| draw::paragraph(marker(step), &step.text, text_style(step), width)).collect()
}

/// The steps around the current one that fit. A single row has the count and that step.
pub fn rows(steps: &[PlanStep], room: Size) -> Vec<Line> {
    let find = |status: StepStatus| steps.iter().position(|step| step.status == status);
    let current = find(StepStatus::Active).or_else(|| find(StepStatus::Pending));
    let fitting = match room.rows.min(MOST_ROWS) {
        0 => return Vec::new(),
        1 => {
            let text = current.map(|at| format!(": {}", steps[at].text)).unwrap_or_default();
            return vec![row(heading(steps), &text, style::PLAIN, room.columns)];
        }
        rows => (rows - 1).min(steps.len()),
    };
    let first = current.unwrap_or(steps.len()).saturating_sub(usize::from(fitting > 2)).min(steps.len() - fitting);
    let shown = steps[first..first + fitting].iter();
    let rows = shown.map(|step| row(marker(step), &step.text, text_style(step), room.columns));
    std::iter::once(heading(steps)).chain(rows).collect()
}

fn heading(steps: &[PlanStep]) -> Line {
    let done = steps.iter().filter(|step| step.status == StepStatus::Done).count();
    Line::new("Plan", style::STRONG).with(&format!(" · {done} of {} done", steps.len()), style::DIM)
}

fn marker(step: &PlanStep) -> Line {
    match step.status {
        StepStatus::Done => Line::new("  ✓ ", style::GOOD),
        StepStatus::Active => Line::new("  → ", style::ACCENT),
        _ => Line::new("  ○ ", style::DIM),
    }
}

fn text_style(step: &PlanStep) -> Style {
    if step.status == StepStatus::Done { style::DIM } else { style::PLAIN }
}
