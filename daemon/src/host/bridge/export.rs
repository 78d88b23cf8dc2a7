//! A whole session as one document: JSON for programs, Markdown for people, ATIF for evaluations.

use base::text::one_line;
use harness_api::{
    Event, EventBody, ExportFormat, ExportSession, Failure, FileDiff, SessionInfo, Text, ToolView, TurnStatus,
};
use serde_json::json;
use session_store::record::Imported;

use super::{Caller, atif};
use crate::host::wire;
use crate::io::failure::storage;

pub async fn export(caller: &Caller, params: ExportSession) -> Result<Text, Failure> {
    let session = caller.recovered(&params.session).await?;
    let info = wire::info(session.status()?);
    let store = &session.services.store;
    let events = || -> Result<Vec<Event>, Failure> {
        let records = store.records(&session.id).map_err(storage)?;
        let mut translator = wire::Translator::new(&session.id, &session.created.cwd);
        let events = records.filter_map(|record| record.map(|record| translator.event(record)).transpose());
        events.collect::<Result<_, _>>().map_err(storage)
    };
    let text = match params.format {
        ExportFormat::Json => format!("{:#}\n", json!({ "session": info, "events": events()? })),
        ExportFormat::Markdown => markdown(&info, &events()?, session.created.imported.as_deref()),
        ExportFormat::Atif => format!("{:#}\n", atif::trajectory(store, &session.id, env!("CARGO_PKG_VERSION"))?),
    };
    Ok(Text { text })
}

fn markdown(info: &SessionInfo, events: &[Event], imported: Option<&Imported>) -> String {
    let title = one_line(info.title.as_deref().unwrap_or(&info.preview));
    let mut blocks = vec![format!("# {title}"), format!("Session {} in {}", info.id, one_line(&info.cwd))];
    let mut answering = false;
    for event in events {
        match &event.body {
            EventBody::UserMessage { text, images, .. } => {
                answering = false;
                blocks.extend(["## You".into(), text.clone()]);
                blocks.extend(images.iter().map(|image| format!("*An image ({}).*", image.media_type)));
            }
            EventBody::AssistantMessage { text, calls, .. } => {
                if !std::mem::replace(&mut answering, true) {
                    let other = imported.filter(|imported| event.seq.is_some_and(|seq| seq <= imported.last_seq));
                    blocks.push(format!("## {}", other.map_or("Horon", |other| &other.from)));
                }
                blocks.push(text.clone());
                for call in calls {
                    blocks.push(format!("**{}**", one_line(&call.name)));
                    blocks.push(fenced("json", &format!("{:#}", call.arguments)));
                }
            }
            EventBody::ToolFinished { output, view, .. } => blocks.push(match view {
                Some(ToolView::Edit { diff }) => fenced("diff", diff.patch.as_deref().unwrap_or(output)),
                Some(ToolView::Patch { diffs }) => {
                    let named = |it: &FileDiff| format!("+++ {}\n{}", it.path, it.patch.as_deref().unwrap_or_default());
                    fenced("diff", &diffs.iter().map(named).collect::<String>())
                }
                _ => fenced("text", output),
            }),
            EventBody::TurnEnded { status, error: Some(error), .. } => {
                let how = if *status == TurnStatus::Limit { "Stopped" } else { "Failed" };
                blocks.push(format!("> {how}: {}", one_line(&error.message)))
            }
            EventBody::TurnEnded { status, .. } if *status != TurnStatus::Completed => {
                blocks.push("> The turn was stopped before it was done.".into());
            }
            EventBody::Compacted { .. } => blocks.push("> The conversation was compacted here.".into()),
            EventBody::Warning { text } => blocks.push(format!("> {}", one_line(text))),
            _ => {}
        }
    }
    blocks.retain(|block| !block.trim().is_empty());
    blocks.join("\n\n") + "\n"
}

/// A code block that nothing in `text` can close.
fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end_matches('\n'))
}
