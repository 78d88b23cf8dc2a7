//! Waits for a call's worker and makes a result of its log. The wait holds up no reload, and needs nothing but the two
//! logs, so a successor takes it up where it was.

use std::sync::Arc;
use std::time::Duration;

use harness_api::Failure;
use session_store::record::{Body, Record, Reply, ToolStatus, TurnEnd, TurnStatus};

use crate::engine::session::Session;
use crate::host::wire;
use crate::io::failure::{blocking, storage};
use crate::tools::Output;

/// Enough for an answer that came in several pieces, and the turn's end.
const LAST_RECORDS: usize = 24;
const MOST_FILES_NAMED: usize = 50;

/// Also gives how long the worker took.
pub async fn outcome(parent: &Arc<Session>, worker: String) -> (Output, Duration) {
    let parent = parent.clone();
    let waited = async {
        let worker = blocking(move || parent.worker(&worker)).await?;
        worker.turn_ended().await;
        blocking(move || {
            let summary = worker.glance()?.summary;
            let last = worker.daemon.store.page(&worker.id, None, LAST_RECORDS).map_err(storage)?.records;
            Ok((report(&last), Duration::from_millis(summary.updated_at.saturating_sub(summary.created_at))))
        })
        .await
    };
    waited.await.unwrap_or_else(|failure: Failure| {
        let text = format!("The worker's answer is lost. {failure}");
        (Output { status: ToolStatus::Error, ..Output::text(text) }, Duration::ZERO)
    })
}

fn report(records: &[Record]) -> Output {
    let unended = TurnEnd { status: TurnStatus::Interrupted, ..TurnEnd::default() };
    let (mut end, mut answer, mut continued) = (&unended, String::new(), false);
    for record in records {
        match &record.body {
            Body::TurnEnded(ended) => end = ended,
            Body::Assistant(Reply { text, cut, .. }) => {
                if !std::mem::replace(&mut continued, *cut) {
                    answer.clear();
                }
                answer.push_str(text);
            }
            _ => {}
        }
    }
    let trouble = match end.status {
        TurnStatus::Completed => None,
        TurnStatus::Cancelled => Some("The user stopped the worker. Do not start it again unasked.".into()),
        TurnStatus::Limit => Some("The worker reached the limit on steps before it had finished.".into()),
        TurnStatus::Interrupted => Some("The worker was interrupted before it had finished.".into()),
        TurnStatus::Failed => Some(format!("The worker failed. {}", end.error.clone().unwrap_or_default().message)),
    };
    let answer = match (answer.trim(), &trouble) {
        ("", None) => Some("The worker ended without an answer.".into()),
        ("", Some(_)) => None,
        (answer, None) => Some(answer.into()),
        (answer, Some(_)) => Some(format!("Its last words: {answer}")),
    };
    let list =
        |heading: &str, items: &[String]| (!items.is_empty()).then(|| format!("{heading}\n- {}", items.join("\n- ")));
    let (named, rest) = end.changed_files.split_at(end.changed_files.len().min(MOST_FILES_NAMED));
    let mut changed = wire::paths(named);
    changed.extend((!rest.is_empty()).then(|| format!("{} more", rest.len())));
    let changed = list("Files that the worker changed:", &changed);
    let refused = list("What the worker was refused:", &end.refusals);
    let status = if trouble.is_some() { ToolStatus::Error } else { ToolStatus::Ok };
    let parts: Vec<String> = [trouble, answer, changed, refused].into_iter().flatten().collect();
    Output { status, ..Output::text(parts.join("\n\n")) }
}
