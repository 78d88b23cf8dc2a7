//! What holds for a session now, as a pure fold over its records.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::record::{
    Body, ContextUse, Created, PlanStep, Prompt, Question, Record, Settings, ToolResult, TurnStatus, Usage, View,
};
use crate::{Routing, SessionId};

const PREVIEW_CHARS: usize = 120;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub id: SessionId,
    /// All defaults if the first record is lost.
    pub created: Created,
    pub created_at: u64,
    /// Tagging, archiving and hooks do not count, so that tidying up reorders no list.
    pub updated_at: u64,
    /// The start of the first message, on one line.
    pub preview: String,
    pub tags: BTreeMap<String, String>,
    pub archived: bool,
    pub settings: Settings,
    pub routing: Routing,
    pub last_seq: u64,
    /// The seq of a `TurnStarted` that has no end yet.
    pub open_turn: Option<u64>,
    /// `None` during a turn.
    pub last_turn: Option<TurnStatus>,
    /// Each with whether it steers.
    pub queue: Vec<(Prompt, bool)>,
    /// Those that are open.
    pub questions: Vec<Question>,
    pub plan: Vec<PlanStep>,
    /// The sum over all replies, workers and side requests. What a rewind takes back was still spent.
    pub usage: Usage,
    pub context: Option<ContextUse>,
}

impl Summary {
    pub(crate) fn new(id: SessionId) -> Self {
        Self {
            id,
            created: Created::default(),
            created_at: 0,
            updated_at: 0,
            preview: String::new(),
            tags: BTreeMap::new(),
            archived: false,
            settings: Settings::default(),
            routing: Routing::default(),
            last_seq: 0,
            open_turn: None,
            last_turn: None,
            queue: Vec::new(),
            questions: Vec::new(),
            plan: Vec::new(),
            usage: Usage::default(),
            context: None,
        }
    }

    /// Whether its project is in one of the folders, if there is such a list.
    pub(crate) fn is_within(&self, folders: Option<&[std::path::PathBuf]>) -> bool {
        folders.is_none_or(|folders| folders.iter().any(|folder| self.created.project.starts_with(folder)))
    }

    /// Takes in the next record as it was appended. After a `Rewound`, the conversation must be folded anew.
    pub(crate) fn apply(&mut self, record: &Record) {
        self.last_seq = self.last_seq.max(record.seq);
        if self.created_at == 0 {
            self.created_at = record.time;
        }
        if !matches!(record.body, Body::Tagged { .. } | Body::Archived { .. } | Body::HookRan(_)) {
            self.updated_at = self.updated_at.max(record.time);
        }
        self.usage += record.body.usage().unwrap_or_default();
        self.routing.apply(&record.body, &self.settings);
        match &record.body {
            Body::Created(created) => self.created = created.clone(),
            Body::Configured(settings) => self.settings = settings.clone(),
            Body::Tagged { name, value: Some(value) } => drop(self.tags.insert(name.clone(), value.clone())),
            Body::Tagged { name, value: None } => drop(self.tags.remove(name)),
            Body::Archived { archived } => self.archived = *archived,
            Body::Queued { prompt, steer } => match self.queue.iter_mut().find(|(held, _)| held.id == prompt.id) {
                Some(place) => *place = (prompt.clone(), *steer),
                None => self.queue.push((prompt.clone(), *steer)),
            },
            Body::Withdrawn { id } | Body::User(Prompt { id, .. }) => self.queue.retain(|(held, _)| held.id != *id),
            Body::TurnStarted { .. } => self.open_turn = Some(record.seq),
            Body::QuestionAsked(question) => {
                self.questions.retain(|open| open.id != question.id);
                self.questions.push(question.clone());
            }
            Body::QuestionAnswered { id, .. } => self.questions.retain(|open| open.id != *id),
            Body::TurnEnded(_) | Body::Rewound { .. } => {
                self.open_turn = None;
                self.questions.retain(|open| open.call.is_none());
            }
            _ => {}
        }
        self.apply_conversation(&record.body);
    }

    /// The part of the fold that a rewind takes back.
    pub(crate) fn apply_conversation(&mut self, body: &Body) {
        match body {
            Body::User(prompt) if self.preview.is_empty() => {
                let start = &prompt.text[..prompt.text.floor_char_boundary(4 * PREVIEW_CHARS)];
                self.preview = base::text::one_line(start).chars().take(PREVIEW_CHARS).collect();
            }
            Body::TurnStarted { .. } => self.last_turn = None,
            Body::TurnEnded(end) => self.last_turn = Some(end.status),
            Body::Assistant(reply) => self.context = reply.context.or(self.context),
            // An imported one names no window.
            Body::Compacted(compaction) => self.context = Some(compaction.context).filter(|it| it.window > 0),
            Body::ToolFinished(ToolResult { view: Some(View::Plan { steps }), .. }) => self.plan = steps.clone(),
            _ => {}
        }
    }

    pub(crate) fn forget_conversation(&mut self) {
        self.preview.clear();
        self.last_turn = None;
        self.context = None;
        self.plan.clear();
    }
}
