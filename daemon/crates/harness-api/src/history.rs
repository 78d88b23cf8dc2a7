//! A session's past: reading it, following it, searching it and going back in it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Event, SessionId, SessionInfo};

/// Reads stored events from the end backwards, without those that a rewind took back.
/// A page never parts a tool call from its result, so it may pass `limit`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GetHistory {
    pub session: SessionId,
    /// The `before` of the page after this one; left out, the latest page.
    pub before: Option<u64>,
    /// 200 by default, 1,000 at most.
    pub limit: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HistoryPage {
    /// Oldest first.
    pub events: Vec<Event>,
    /// Pass this to get the older page; null at the start of the session.
    pub before: Option<u64>,
    /// Subscribe after this to miss nothing since the latest page.
    pub last_seq: u64,
}

/// Asks for `event` notifications: after the result come the stored events past `after`, then the reply and the
/// command output in flight, then all that happens. Subscribing again replaces the connection's earlier subscription.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Subscribe {
    pub session: SessionId,
    /// Left out, nothing stored is replayed.
    pub after: Option<u64>,
}

/// Ends this connection's subscription to a session.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Unsubscribe {
    pub session: SessionId,
}

/// Finds text in the titles, messages and tool results of all sessions, ignoring case.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SearchSessions {
    pub query: String,
    /// 50 by default, 1,000 at most.
    pub limit: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SearchHits {
    /// One for each session that matches, the latest updated first.
    pub hits: Vec<SearchHit>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SearchHit {
    pub session: SessionInfo,
    pub seq: u64,
    pub excerpt: String,
}

/// Gives a whole conversation as Markdown, as JSON, or as a trajectory in ATIF.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ExportSession {
    pub session: SessionId,
    #[serde(default)]
    pub format: ExportFormat,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ExportFormat {
    #[default]
    Markdown,
    Json,
    Atif,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Text {
    pub text: String,
}

/// Reads an image that an event names.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GetBlob {
    pub session: SessionId,
    pub blob: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Blob {
    /// Base64.
    pub data: String,
}

/// Copies a session into a new one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ForkSession {
    pub session: SessionId,
    /// The `seq` of a `user_message`: the copy ends just before it. Left out, all is copied.
    pub before: Option<u64>,
    /// Add "(fork)" to the copy's title, with a number if that is taken.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub retitle: bool,
}

/// Takes back a message and all after it. The log keeps them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RewindSession {
    pub session: SessionId,
    /// The `seq` of a `user_message`.
    pub before: u64,
    /// Also take back what file tools and commands have changed since. If that cannot be done, nothing is changed.
    #[serde(default)]
    pub undo_edits: bool,
    /// Stop a running turn in place of failing with `busy`, unless the rewind is seen to fail for another reason.
    #[serde(default)]
    pub stop: bool,
}
