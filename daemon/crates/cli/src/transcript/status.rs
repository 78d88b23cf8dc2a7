//! What holds for the session now, and the status line that shows it.

use harness_api::{
    Approval, ContextUse, Event, EventBody, Folder, Mode, PlanStep, QueuedPrompt, SessionState, Settings, ToolView,
    Usage,
};

use super::format::SEPARATOR;
use super::printer::INDENT;
use crate::draw::{Line, style};
use crate::{cost, output};

/// A model's name is cut to no less than this before the context and the cost go.
const LEAST_MODEL_WIDTH: usize = 12;

#[derive(Default)]
pub struct Status {
    /// None until there is a session.
    pub settings: Option<Settings>,
    pub turn: Option<TurnSettings>,
    pub queue: Vec<QueuedPrompt>,
    pub questions: Vec<Approval>,
    pub plan: Vec<PlanStep>,
    pub context: Option<ContextUse>,
    usage: Usage,
    /// The `seq` up to which `usage` has everything.
    counted: u64,
}

/// What the latest turn began with.
pub struct TurnSettings {
    pub model: String,
    /// It holds if the session's settings name none.
    mode: Mode,
}

impl Status {
    pub fn of(state: &SessionState, turn: Option<TurnSettings>) -> Self {
        let SessionState { info, queue, approvals, plan, usage, context } = state.clone();
        let counted = info.last_seq;
        Self { settings: Some(info.settings), turn, queue, questions: approvals, plan, context, usage, counted }
    }

    pub fn note(&mut self, event: &Event) {
        match &event.body {
            EventBody::TurnStarted { model, mode, .. } => {
                self.turn = Some(TurnSettings { model: model.clone(), mode: *mode })
            }
            EventBody::SettingsChanged { settings } => self.settings = Some(settings.clone()),
            EventBody::AssistantMessage { usage, context, .. } => {
                self.spend(event, usage);
                self.context = context.or(self.context);
            }
            EventBody::Spent { usage, .. } => self.spend(event, usage),
            EventBody::Compacted { context, .. } => self.context = Some(*context),
            EventBody::ToolFinished { view: Some(ToolView::Plan { steps }), .. } => self.plan.clone_from(steps),
            EventBody::ApprovalRequested { approval } => self.questions.push(approval.clone()),
            EventBody::ApprovalResolved { approval, .. } => self.questions.retain(|open| open.id != *approval),
            // One that belongs to no call can outlast the turn.
            EventBody::TurnEnded { .. } => self.questions.retain(|open| open.call.is_empty()),
            EventBody::PromptQueued { prompt } => match self.queue.iter_mut().find(|queued| queued.id == prompt.id) {
                Some(queued) => *queued = prompt.clone(),
                None => self.queue.push(prompt.clone()),
            },
            EventBody::UserMessage { id, .. } | EventBody::PromptWithdrawn { id } => {
                self.queue.retain(|queued| queued.id != *id);
            }
            _ => {}
        }
    }

    fn spend(&mut self, event: &Event, usage: &Usage) {
        if event.seq > Some(self.counted) {
            self.usage = cost::sum(&self.usage, usage);
        }
    }

    /// Where it is too wide, the words get shorter, then the model's name, and then parts go. The mode stays.
    pub fn line(&self, model: &str, before_session: &Settings, width: usize) -> Line {
        let settings = self.settings.as_ref().unwrap_or(before_session);
        let mode = settings.mode.or(self.turn.as_ref().map(|turn| turn.mode)).unwrap_or_default();
        let effort = settings.effort.as_deref().filter(|effort| !effort.is_empty() && !model.is_empty());
        let with_effort = effort.map_or_else(|| model.to_owned(), |effort| format!("{model} ({effort})"));
        let share = self.context.filter(|context| context.window > 0).map(|context| {
            let percent = (u128::from(context.tokens) * 100).div_ceil(context.window.into());
            format!("{}{percent}%", if context.guessed { "~" } else { "" })
        });
        let share = share.unwrap_or_default();
        let context = if share.is_empty() { String::new() } else { format!("{share} of context") };
        let (spent, short_spent) = match self.usage.cost_usd {
            _ if !cost::is_used(&self.usage) => (String::new(), String::new()),
            None if self.usage.known_cost_usd <= 0.0 => ("cost unknown".into(), "$?".into()),
            _ => (cost::of(&self.usage), cost::of(&self.usage).replace("at least ", "≥")),
        };
        let line = |model: &str, rest: &[&str]| {
            let mut line = Line::new(INDENT, style::PLAIN);
            if !model.is_empty() {
                line = line.with(model, style::DIM).with(SEPARATOR, style::DIM);
            }
            line.push(&output::name(&mode), mode_style(mode));
            for part in rest.iter().filter(|part| !part.is_empty()) {
                line = line.with(SEPARATOR, style::DIM).with(part, style::DIM);
            }
            line
        };
        let base_name = model.rsplit('/').next().unwrap_or(model);
        let squeezed = |rest: &[&str]| {
            let room = width.saturating_sub(line("", rest).width() + SEPARATOR.chars().count());
            line(&Line::new(base_name, style::DIM).cut(room.max(LEAST_MODEL_WIDTH)).text(), rest)
        };
        let choices = [
            line(&with_effort, &[&context, &spent]),
            line(&with_effort, &[&share, &spent]),
            line(&with_effort, &[&share, &short_spent]),
            squeezed(&[&share, &short_spent]),
            squeezed(&[&short_spent]),
            squeezed(&[]),
        ];
        choices.into_iter().find(|line| line.width() <= width).unwrap_or_else(|| line("", &[]).cut(width))
    }
}

fn mode_style(mode: Mode) -> style::Style {
    match mode {
        Mode::Workspace => style::DIM,
        Mode::Full => style::BAD,
        _ => style::PLAIN,
    }
}

/// What differs, as in "Mode: plan · Effort: high". Empty if nothing does.
pub fn describe_change(before: &Settings, after: &Settings) -> String {
    let folder = |folder: &Folder| format!("{}{}", folder.path, if folder.read_only { " (read-only)" } else { "" });
    let named = |settings: &Settings| {
        let text = |value: &Option<String>| value.clone().filter(|it| !it.is_empty()).unwrap_or("the default".into());
        let folders: Vec<String> = settings.folders.iter().flatten().map(folder).collect();
        [
            ("Provider", text(&settings.profile.clone().filter(|it| !it.is_empty()).or(settings.base_url.clone()))),
            ("Model", text(&settings.model)),
            ("Effort", text(&settings.effort)),
            ("Mode", output::name(&settings.mode.unwrap_or_default())),
            ("Added folders", if folders.is_empty() { "none".into() } else { folders.join(", ") }),
        ]
    };
    let changed = named(after).into_iter().zip(named(before)).filter(|(after, before)| after != before);
    changed.map(|((name, value), _)| format!("{name}: {value}")).collect::<Vec<_>>().join(SEPARATOR)
}
