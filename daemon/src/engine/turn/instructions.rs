//! Gives the model what belongs to the files that it has worked on, each once: the instructions and skills of their
//! folders, and the rules that name them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use base::catalog::{self, Instructions, LeftOut, Places, SKILL_FILE, Severity};
use base::prompt;
use harness_api::Failure;
use session_store::record::{Body, Sources};

use super::step::Step;

impl Step {
    /// It looks only at the files that the latest calls touched, and the folders above them.
    pub fn give_instructions(&self) -> Result<(), Failure> {
        let Self { turn, boundary, .. } = self;
        let session = &turn.session;
        let project = &boundary.paths().project.root;
        let touched: Vec<PathBuf> =
            session.inspect(|log| log.touched.iter().filter(|file| file.starts_with(project)).cloned().collect())?;
        if touched.is_empty() {
            return Ok(());
        }
        // Those from the root down to the session's folder are in the system prompt.
        let is_nested = |folder: &&Path| !session.created.cwd.starts_with(folder);
        let packages: BTreeSet<&Path> =
            touched.iter().flat_map(|it| it.ancestors().skip(1).take_while(is_nested)).collect();
        // Of a skill, the system prompt has only the description.
        let is_settled = |file: &Path| {
            let is_told = |told: &[PathBuf]| !file.ends_with(SKILL_FILE) && told.iter().any(|it| it == file);
            session.inspect(|log| log.instructed.contains_key(file) || is_told(&log.told_files)).unwrap_or(true)
        };
        let places = self.places();
        let mut given = Instructions::new(&places, self.model.known_window(), &is_settled);
        given.add_standing_rules_for(&touched);
        packages.iter().for_each(|package| given.add_package(package, &touched));
        for package in packages.into_iter().filter(|package| !is_settled(package)) {
            self.add_skills(&mut given, &places, package)?;
        }

        let Instructions { text, files, mut considered, left_out, .. } = given;
        // Whoever denies a folder's own file knows it, but may not know what else imports a denied one.
        let is_news = |it: &&LeftOut| match it.severity {
            Severity::Fault => true,
            Severity::Denied => !considered.contains(&it.path) && !it.path.ends_with(SKILL_FILE),
            Severity::Note => false,
        };
        for cause in left_out.iter().filter(is_news) {
            session.warn_once(cause.to_string())?;
        }
        if considered.is_empty() {
            return Ok(());
        }
        considered.retain(|file| !files.contains(file));
        let masked = turn.masker.mask(text.trim_start());
        let sources = Sources { files, secrets: masked.secrets };
        turn.record(Body::Instructions { text: masked.text, sources, left_out: considered })
    }

    /// Lists a package's skills in the room that the earlier lists have left. The package's folder is then among what
    /// has been considered, which is how later steps know of it.
    fn add_skills(&self, given: &mut Instructions<'_>, places: &Places<'_>, package: &Path) -> Result<(), Failure> {
        let found = catalog::package_skills(places, package);
        given.left_out.extend(found.left_out);
        if found.items.is_empty() || !self.reader().can_read {
            return Ok(());
        }
        let whole = catalog::room_for_lists(self.model.known_window());
        let settled: Vec<PathBuf> = self.turn.session.inspect(|log| log.instructed.keys().cloned().collect())?;
        let earlier = settled.iter().chain(&given.considered).filter(|path| path.is_dir());
        let taken =
            earlier.map(|other| catalog::lists(&catalog::package_skills(places, other).items, &[], whole).text.len());
        let room = whole.saturating_sub(taken.sum::<usize>() + prompt::lists(places, self.reader()).text.len());
        let lists = catalog::lists(&found.items, &[], room);
        given.text += &lists.text;
        given.files.extend(lists.files);
        given.considered.push(package.into());
        Ok(())
    }
}
