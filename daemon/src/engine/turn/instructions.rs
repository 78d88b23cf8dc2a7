//! Gives the model the instruction files of folders below its own, each once, when it has worked on a file in them.

use std::collections::BTreeSet;
use std::path::Path;

use base::prompt::{Prompt, instructions_in};
use harness_api::Failure;
use session_store::record::{Body, Sources};

use super::step::Step;
use crate::boundary::Effect;
use crate::boundary::permissions::Verdict;
use crate::io::failure::blocking;

impl Step<'_> {
    /// It looks only at the folders that the latest calls touched.
    pub async fn give_instructions(&self) -> Result<(), Failure> {
        let (session, masker, boundary) = (self.turn.session.clone(), self.turn.masker.clone(), self.boundary.clone());
        let touched = session.recall(|memory| memory.touched.clone())?;
        let cwd = session.created.cwd.clone();
        if touched.iter().all(|folder| cwd.starts_with(folder)) {
            return Ok(());
        }
        blocking(move || {
            let project = &boundary.sandbox().1.paths.project.root;
            // Those from the root down to the session's folder are in the system prompt.
            let is_nested = |folder: &&Path| folder.starts_with(project) && !cwd.starts_with(folder);
            let folders: BTreeSet<&Path> = touched.iter().flat_map(|it| it.ancestors().take_while(is_nested)).collect();
            let (mut prompt, mut considered) = (Prompt::default(), Vec::new());
            for (folder, file) in folders.into_iter().filter_map(|it| Some((it, instructions_in(it)?))) {
                if session.recall(|memory| memory.instructed.contains_key(&file))? {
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
                session.record(Body::Warning { text })?;
            }
            considered.retain(|file| !prompt.files.contains(file));
            let masked = masker.mask(prompt.text.trim_start());
            let sources = Sources { files: prompt.files, secrets: masked.secrets };
            session.record(Body::Instructions { text: masked.text, sources, left_out: considered })
        })
        .await
    }
}
