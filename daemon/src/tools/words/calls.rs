//! The words for a call of each tool, from its arguments.

use std::collections::HashSet;
use std::path::Path;

use harness_api::{CallKind, CallWords};
use serde_json::Value;

use super::given::Given;
use super::{Expected, WordedCall, text};
use crate::tools::edit::Edit;
use crate::tools::glob::Glob;
use crate::tools::grep::Grep;
use crate::tools::plan::Plan;
use crate::tools::read::Read;
use crate::tools::shell::{Bash, Job};
use crate::tools::web::{Fetch, Search};
use crate::tools::write::Write;
use crate::tools::{ApplyPatch, AskUser, GenerateImage, ProposePlan, SpawnWorker, Tool, mcp};

/// A verb's forms for a call that is asked for, that runs, and that is done.
type Verb<'a> = [&'a str; 3];

const LIST: Verb = ["List", "Listing", "Listed"];
const SEARCH: Verb = ["Search", "Searching", "Searched"];
const EDIT: Verb = ["Edit", "Editing", "Edited"];
const MCP_SEARCH: &str = mcp::FINDERS[0];
const MCP_CALL: &str = mcp::FINDERS[1];
const PATCH_HEADERS: [&str; 4] = ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];

pub fn call(tool: &str, arguments: &Value, cwd: &Path) -> WordedCall {
    let given = &Given::new(arguments);
    let path = || text::path(&given.text("path"), cwd);
    match tool {
        Read::NAME => line(CallKind::Read, ["Read", "Reading", "Read"]).about(path()),
        Edit::NAME => line(CallKind::Edit, EDIT).about(path()),
        Write::NAME => line(CallKind::Edit, ["Write", "Writing", "Edited"]).about(path()),
        ApplyPatch::NAME => line(CallKind::Edit, EDIT).about(patched_files(given, cwd)),
        Grep::NAME => grep(given, cwd),
        Glob::NAME => search(line(CallKind::Search, LIST), text::FILES, given, cwd),
        Bash::NAME => line(CallKind::Command, ["Run", "Running", "Ran"])
            .about_code(text::command(&given.text("command")))
            .inside(&given.text("workdir"), cwd)
            .expecting(Expected::Command { has_terminal: given.is_true("terminal") }),
        Job::NAME => job(given),
        Plan::NAME => line(CallKind::Plan, ["Update", "Updating", "Updated"]).then("the plan"),
        AskUser::NAME => questions(given),
        ProposePlan::NAME => proposal(&given.text("plan")),
        Fetch::NAME => line(CallKind::Web, ["Fetch", "Fetching", "Fetched"])
            .about(text::exact(&given.text("url")))
            .expecting(if given.is_positive("offset") { Expected::Remark("a later part") } else { Expected::Output }),
        Search::NAME => line(CallKind::Web, SEARCH)
            .then("the web for")
            .about(text::prose(&given.text("query")))
            .expecting(Expected::Count(text::RESULTS)),
        GenerateImage::NAME => line(CallKind::Image, ["Make", "Making", "Made"]).about(path()),
        SpawnWorker::NAME => line(CallKind::Worker, ["Worker:"; 3]).about(text::prose(&given.text("task"))),
        MCP_SEARCH => {
            let query = text::prose(&given.text("query"));
            let sought = if query.is_empty() { "their names".into() } else { query };
            line(CallKind::Mcp, SEARCH).then("the tools for").about(sought)
        }
        // It is shown as the tool that it names.
        MCP_CALL if !given.text("tool").is_empty() => {
            remote(&given.text("tool"), &Given::new(given.field("arguments")))
        }
        _ if tool == MCP_CALL || tool.starts_with("mcp__") => remote(tool, given),
        _ => line(CallKind::Other, [text::tool_name(tool).as_str(); 3]).about(text::prose(given.first_text())),
    }
}

fn grep(given: &Given, cwd: &Path) -> WordedCall {
    if given.is_choice("output", "files") {
        let verb = line(CallKind::Search, ["Look", "Looking", "Looked"]).then("for files with");
        search(verb, text::FILES, given, cwd)
    } else if given.is_choice("output", "count") {
        search(line(CallKind::Search, ["Count", "Counting", "Counted"]), text::MATCHES, given, cwd)
    } else {
        search(line(CallKind::Search, SEARCH).then("for"), text::MATCHES, given, cwd)
    }
}

fn search(verb: WordedCall, found: text::Noun, given: &Given, cwd: &Path) -> WordedCall {
    verb.about_code(text::exact(&given.text("pattern")))
        .inside(&given.text("path"), cwd)
        .expecting(Expected::Count(found))
}

fn patched_files(given: &Given, cwd: &Path) -> String {
    let input = given.text("input");
    let patch = given.whole().as_str().unwrap_or(&input);
    let named = |line| PATCH_HEADERS.iter().find_map(|header| str::strip_prefix(line, header));
    let paths: HashSet<&str> = patch.lines().filter_map(named).map(str::trim).collect();
    match paths.iter().next() {
        None => "by a patch".into(),
        Some(only) if paths.len() == 1 => text::path(only, cwd),
        Some(_) => text::FILES.count(paths.len() as u64),
    }
}

fn job(given: &Given) -> WordedCall {
    let id = text::name(&given.text("id"));
    if id.is_empty() {
        return line(CallKind::Job, LIST).then("the jobs");
    }
    let input = given.text("input");
    let until = given.text("until");
    let stops = given.is_true("stop");
    let wait = || line(CallKind::Job, ["Wait", "Waiting", "Waited"]).then(&format!("for job {id}"));
    if !input.is_empty() {
        line(CallKind::Job, ["Type", "Typing", "Typed"])
            .then(&format!("into job {id}:"))
            .about_code(text::keys(&input))
            .expecting(if stops { Expected::Remark("then stopped it") } else { Expected::Output })
    } else if stops {
        line(CallKind::Job, ["Stop", "Stopping", "Stopped"]).then(&format!("job {id}"))
    } else if !until.is_empty() {
        wait().then("to print").about_code(text::keys(&until))
    } else if given.is_positive("wait") {
        wait()
    } else {
        line(CallKind::Job, ["Check", "Checking", "Checked"]).then(&format!("on job {id}"))
    }
}

fn questions(given: &Given) -> WordedCall {
    let count = Given::new(given.field("questions")).whole().as_array().map_or(1, Vec::len);
    let subject = if count > 1 { format!("{count} questions") } else { "a question".into() };
    line(CallKind::Question, ["Ask", "Asking", "Asked"]).about(subject).expecting(Expected::Answers)
}

/// A plan goes by the heading that it starts with.
fn proposal(plan: &str) -> WordedCall {
    let first = plan.trim_start().lines().next().unwrap_or_default();
    let heading = first.strip_prefix('#').and_then(|rest| rest.trim_start_matches('#').strip_prefix(' '));
    let title = text::prose(heading.unwrap_or_default()).replace(['*', '`'], "");
    let verb = if title.is_empty() { "A plan" } else { "Plan:" };
    line(CallKind::Proposal, [verb; 3]).about(title).expecting(Expected::Approval)
}

fn remote(tool: &str, given: &Given) -> WordedCall {
    line(CallKind::Mcp, ["Call", "Calling", "Called"])
        .then(&text::tool_name(tool))
        .about(text::prose(given.first_text()))
}

fn line(kind: CallKind, verb: Verb) -> WordedCall {
    let [asked, doing, done] = verb.map(String::from);
    WordedCall { words: CallWords { kind, asked, doing, done, ..CallWords::default() }, expected: Expected::Output }
}

impl WordedCall {
    /// Adds words to each form of the verb.
    fn then(mut self, words: &str) -> Self {
        for verb in [&mut self.words.asked, &mut self.words.doing, &mut self.words.done] {
            verb.extend([" ", words]);
        }
        self
    }

    fn about(mut self, subject: String) -> Self {
        self.words.subject = subject;
        self
    }

    fn about_code(mut self, subject: String) -> Self {
        self.words.literal = true;
        self.about(subject)
    }

    fn inside(mut self, folder: &str, cwd: &Path) -> Self {
        let folder = text::path(folder, cwd);
        if !matches!(folder.as_str(), "" | "." | "./") {
            self.words.place = format!("in {folder}");
        }
        self
    }

    fn expecting(self, expected: Expected) -> Self {
        Self { expected, ..self }
    }
}
