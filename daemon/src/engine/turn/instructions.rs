//! Gives the model the instruction files of folders below its own, each once, when it has worked on a file in them.

use std::collections::BTreeSet;
use std::path::Path;

use base::prompt::{Prompt, instructions_in};
use harness_api::Failure;
use session_store::record::{Body, Sources};

use super::step::Step;
use crate::boundary::Effect;
use crate::boundary::permissions::Verdict;

impl Step {
    /// It looks only at the folders that the latest calls touched.
    pub fn give_instructions(&self) -> Result<(), Failure> {
        let Self { turn, boundary, .. } = self;
        let session = &turn.session;
        let touched = session.inspect(|log| log.touched.clone())?;
        let cwd = &session.created.cwd;
        if touched.iter().all(|folder| cwd.starts_with(folder)) {
            return Ok(());
        }
        let project = &boundary.paths().project.root;
        // Those from the root down to the session's folder are in the system prompt.
        let is_nested = |folder: &&Path| folder.starts_with(project) && !cwd.starts_with(folder);
        let folders: BTreeSet<&Path> = touched.iter().flat_map(|it| it.ancestors().take_while(is_nested)).collect();
        let mut prompt = Prompt::default();
        let mut considered = Vec::new();
        for (folder, file) in folders.into_iter().filter_map(|it| Some((it, instructions_in(it)?))) {
            if session.inspect(|log| log.instructed.contains_key(&file))? {
                continue;
            }
            let path = base::policy::resolve(folder, &file);
            if !path.starts_with(project) || boundary.judge(&Effect::Read { path }) == Verdict::Allow {
                prompt.add_instructions(folder, Some(project), &|file| boundary.withholds(file));
            }
            considered.push(file);
        }
        if considered.is_empty() {
            return Ok(());
        }
        for text in prompt.warnings {
            turn.warn(text)?;
        }
        considered.retain(|file| !prompt.files.contains(file));
        let masked = turn.masker.mask(prompt.text.trim_start());
        let sources = Sources { files: prompt.files, secrets: masked.secrets };
        turn.record(Body::Instructions { text: masked.text, sources, left_out: considered })
    }
}
