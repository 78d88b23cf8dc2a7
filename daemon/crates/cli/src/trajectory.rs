//! Prints a session as an ATIF trajectory, and saves the images that it refers to.

use std::path::Path;

use agent_sdk::Client;
use base64::prelude::{BASE64_STANDARD, Engine};
use harness_api::{ExportFormat, ExportSession, GetBlob, SessionId};
use serde_json::Value;

use super::output::Error;
use super::{Result, output};

/// Without a folder for them, the images are referred to where the daemon keeps them.
pub async fn export(client: &Client, session: SessionId, images: Option<&Path>) -> Result {
    let text = client.call(ExportSession { session, format: ExportFormat::Atif }).await?.text;
    let Some(folder) = images else { return output::text(&text) };
    let mut trajectory: Value = serde_json::from_str(&text)?;
    for (session, source) in image_sources(&mut trajectory) {
        let blob =
            source["path"].as_str().and_then(|path| path.rsplit(['/', '\\']).next()).unwrap_or_default().to_owned();
        let kind = source["media_type"].as_str().and_then(|kind| kind.rsplit(['/', '\\']).next()).unwrap_or_default();
        let path = folder.join(format!("{blob}.{kind}"));
        let bytes = BASE64_STANDARD.decode(client.call(GetBlob { session, blob }).await?.data)?;
        let saved = std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&path, bytes));
        saved.map_err(|error| Error::failed(format!("Cannot write {}: {error}.", path.display())))?;
        source["path"] = path.to_string_lossy().into();
    }
    output::text(&format!("{trajectory:#}\n"))
}

/// Those of the workers too, each with the session that has the image.
fn image_sources(trajectory: &mut Value) -> Vec<(SessionId, &mut Value)> {
    let session = SessionId(trajectory["session_id"].as_str().unwrap_or_default().into());
    let mut sources = Vec::new();
    for (name, value) in fields(trajectory) {
        match name.as_str() {
            "subagent_trajectories" => sources.extend(items(value).flat_map(image_sources)),
            "steps" => {
                let parts = items(value).flat_map(contents).flat_map(items);
                sources.extend(parts.filter_map(|part| part.get_mut("source")).map(|source| (session.clone(), source)));
            }
            _ => {}
        }
    }
    sources
}

/// A step's message, and what its calls gave.
fn contents(step: &mut Value) -> Vec<&mut Value> {
    let of_field = fields(step).flat_map(|(name, value)| match name.as_str() {
        "message" => vec![value],
        "observation" => items(&mut value["results"]).filter_map(|result| result.get_mut("content")).collect(),
        _ => Vec::new(),
    });
    of_field.collect()
}

fn fields(object: &mut Value) -> impl Iterator<Item = (&String, &mut Value)> {
    object.as_object_mut().into_iter().flatten()
}

fn items(list: &mut Value) -> impl Iterator<Item = &mut Value> {
    list.as_array_mut().into_iter().flatten()
}
