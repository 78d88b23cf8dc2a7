//! A question to the person in one line. The question's subject says exactly what would happen.

use std::path::Path;

use harness_api::{Access, FileChange, Subject};
use url::{Position, Url};

use super::text;
use crate::tools::shell::Job;
use crate::tools::{GenerateImage, Search, Tool};

pub fn question(tool: &str, subject: &Subject) -> String {
    match subject {
        Subject::Command { access, .. } => match (tool, access) {
            (Job::NAME, Access::Sandbox) => "Type this into a job?",
            (Job::NAME, Access::Network) => "Type this into a job that has the whole network?",
            (Job::NAME, _) => "Type this into a job outside the sandbox?",
            (_, Access::Sandbox) => "Run this command?",
            (_, Access::Network) => "Run this command with the whole network?",
            _ => "Run this command outside the sandbox?",
        }
        .into(),
        Subject::Read { path } => format!("Read {}?", file_name(path)),
        Subject::Write { diff } => {
            let verb = match diff.change {
                FileChange::Added => "Create",
                FileChange::Deleted => "Delete",
                _ => "Change",
            };
            format!("{verb} {}?", file_name(&diff.path))
        }
        Subject::Fetch { url } => format!("Fetch from {}?", site(url).as_deref().unwrap_or("this address")),
        Subject::Host { host, port, registries, .. } => {
            let others = if registries.is_empty() { "" } else { " and the other package registries" };
            format!("Connect to {}:{port}{others}?", text::exact(host))
        }
        Subject::Questions { questions } if questions.len() == 1 => "The model has a question".into(),
        Subject::Questions { questions } => format!("The model has {} questions", questions.len()),
        Subject::Plan { .. } => "Approve this plan?".into(),
        Subject::Form { server, .. } => format!("The MCP server {} asks", text::name(server)),
        Subject::Link { server, .. } => format!("The MCP server {} asks you to open a page", text::name(server)),
        _ if tool == Search::NAME => "Search the web?".into(),
        _ if tool == GenerateImage::NAME => "Have an image made?".into(),
        _ => format!("Use {}?", text::tool_name(tool)),
    }
}

fn file_name(path: &str) -> String {
    text::exact(Path::new(path).file_name().and_then(|name| name.to_str()).unwrap_or(path))
}

/// The host and the port, without a user's name that could pass for them.
fn site(url: &str) -> Option<String> {
    let url = Url::parse(url).ok().filter(Url::has_host)?;
    Some(text::exact(&url[Position::BeforeHost..Position::AfterPort]))
}
