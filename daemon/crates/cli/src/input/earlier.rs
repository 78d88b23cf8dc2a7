//! The messages that the daemon has of a session and of its folder's latest ones, the newest first, a page at a time.

use std::collections::VecDeque;

use agent_sdk::Client;
use harness_api::{ErrorCode, EventBody, GetHistory, ListSessions, SessionId};

use super::draft::Draft;
use crate::Result;

const SESSIONS: u32 = 20;
/// Of one session, so that a very long one does not hold up the others.
const PAGES: usize = 10;

/// Where files, commands and earlier messages come from.
#[derive(Clone)]
pub struct Source {
    pub client: Client,
    pub cwd: String,
    pub session: Option<SessionId>,
}

/// A place in those messages.
pub struct Earlier {
    source: Source,
    /// Those still to be read. None until they have been listed.
    sessions: Option<VecDeque<SessionId>>,
    /// How far the first of them has been read.
    before: Option<u64>,
    pages: usize,
}

pub struct Page {
    pub messages: Vec<Draft>,
    pub next: Option<Earlier>,
}

impl Earlier {
    pub fn new(source: Source) -> Self {
        Self { source, sessions: None, before: None, pages: 0 }
    }

    /// It may have no message, and yet not be the last.
    pub async fn page(mut self) -> Result<Page> {
        let mut sessions = match self.sessions.take() {
            Some(sessions) => sessions,
            None => self.list().await?,
        };
        let Some(session) = sessions.front().cloned() else { return Ok(Page { messages: Vec::new(), next: None }) };
        let page = match self.source.client.call(GetHistory { session, before: self.before, limit: None }).await {
            Err(error) if error.code() == Some(ErrorCode::NotFound) => Default::default(),
            page => page?,
        };
        self.pages += 1;
        self.before = page.before.filter(|_| self.pages < PAGES);
        if self.before.is_none() {
            sessions.pop_front();
            self.pages = 0;
        }
        let messages = page.events.iter().rev().filter_map(|event| match &event.body {
            EventBody::UserMessage { text, expanded, .. } => Some(recalled(text, expanded.as_deref())),
            _ => None,
        });
        Ok(Page { messages: messages.collect(), next: Some(Self { sessions: Some(sessions), ..self }) })
    }

    async fn list(&self) -> Result<VecDeque<SessionId>> {
        let Source { client, cwd, session } = &self.source;
        let latest = ListSessions { cwd: Some(cwd.clone()), limit: Some(SESSIONS), ..Default::default() };
        let others = client.call(latest).await?.sessions.into_iter().map(|info| info.id);
        Ok(session.iter().cloned().chain(others.filter(|id| Some(id) != session.as_ref())).collect())
    }
}

/// Part of the text may have been pasted or piped in, so it names a command or a resource only if it did before.
pub fn recalled(text: &str, expanded: Option<&str>) -> Draft {
    let Some(expanded) = expanded else { return Draft::recalled(text, |_| false).without_command() };
    Draft::recalled(text, |mention| expanded.matches(&mention.uri).count() > text.matches(&mention.uri).count())
}
