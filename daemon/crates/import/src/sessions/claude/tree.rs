//! The first pass over a session's file: which of its rows lead to the last one, and its title.

use std::collections::{HashMap, HashSet};
use std::io;

use serde::Deserialize;
use serde_json::Value;

use crate::sessions::invalid;
use crate::sessions::lines::Lines;

/// It bounds the memory of the first pass.
const MOST_ROWS: usize = 500_000;

/// What the first pass needs of a row.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Head {
    #[serde(rename = "type")]
    kind: String,
    uuid: Option<String>,
    parent_uuid: Option<String>,
    /// What came before a compaction, which has no parent.
    logical_parent_uuid: Option<String>,
    is_sidechain: bool,
    message: Option<MessageId>,
    #[serde(rename = "sourceToolAssistantUUID")]
    call_row: Option<String>,
    tool_use_result: Option<serde::de::IgnoredAny>,
    custom_title: Option<String>,
    ai_title: Option<String>,
    summary: Option<Value>,
    leaf_uuid: Option<String>,
    explicit: bool,
}

#[derive(Deserialize)]
struct MessageId {
    id: Option<String>,
}

struct Row {
    line: usize,
    parent: Option<String>,
    /// The id of the reply that it is a block of.
    reply: Option<String>,
    is_result: bool,
}

#[derive(Default)]
pub struct Tree {
    rows: Vec<Row>,
    by_uuid: HashMap<String, usize>,
    leaf: Option<usize>,
    custom_title: Option<String>,
    ai_title: Option<String>,
    /// Earlier versions' titles, each with a row of its session. That need not be this file's.
    summaries: Vec<(String, String)>,
}

impl Tree {
    pub fn read(lines: &mut Lines) -> io::Result<Self> {
        let mut tree = Self::default();
        while let Some(head) = lines.next()? {
            tree.add(head, lines.number);
            if tree.rows.len() + tree.summaries.len() > MOST_ROWS {
                return Err(invalid(format!("it has more than {MOST_ROWS} records")));
            }
        }
        Ok(tree)
    }

    fn add(&mut self, head: Head, line: usize) {
        self.custom_title = head.custom_title.or(self.custom_title.take());
        self.ai_title = head.ai_title.or(self.ai_title.take());
        match (head.leaf_uuid, head.summary) {
            (Some(leaf), Some(Value::String(title))) => self.summaries.push((leaf, title)),
            (Some(leaf), _) if head.explicit => self.leaf = self.by_uuid.get(&leaf).copied().or(self.leaf),
            _ => {}
        }
        let Some(uuid) = head.uuid.filter(|uuid| !head.is_sidechain && !self.by_uuid.contains_key(uuid)) else {
            return;
        };
        if matches!(&*head.kind, "user" | "assistant") {
            self.leaf = Some(self.rows.len());
        }
        self.by_uuid.insert(uuid, self.rows.len());
        self.rows.push(Row {
            line,
            parent: head.parent_uuid.or(head.logical_parent_uuid),
            reply: head.message.and_then(|message| message.id),
            is_result: head.call_row.is_some() || head.tool_use_result.is_some(),
        });
    }

    /// The numbers of the lines that count. Calls that ran side by side and their results lie beside the branch.
    pub fn branch(&self) -> HashSet<usize> {
        let mut lines = HashSet::new();
        let mut replies = HashSet::new();
        let mut next = self.leaf;
        while let Some(index) = next.filter(|index| lines.insert(self.rows[*index].line)) {
            let row = &self.rows[index];
            replies.extend(&row.reply);
            // Where a parent is lost, the row before is the best guess.
            next = row.parent.as_ref().and_then(|parent| self.by_uuid.get(parent).copied().or(index.checked_sub(1)));
        }
        for row in &self.rows {
            let parent = row.parent.as_ref().and_then(|parent| self.by_uuid.get(parent));
            let follows = parent.is_some_and(|parent| lines.contains(&self.rows[*parent].line));
            if follows && (row.is_result || row.reply.as_ref().is_some_and(|reply| replies.contains(reply))) {
                lines.insert(row.line);
            }
        }
        lines
    }

    pub fn title(self) -> String {
        let summary = self.summaries.into_iter().rfind(|(leaf, _)| self.by_uuid.contains_key(leaf));
        self.custom_title.or(self.ai_title).or(summary.map(|(_, title)| title)).unwrap_or_default()
    }
}
