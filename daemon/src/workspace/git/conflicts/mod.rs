//! Merges into a working tree, and the conflicts that git leaves there, whoever began them.

mod abort;
mod files;
mod markers;
mod progress;
mod resolve;
mod series;
mod start;

use harness_api::{Conflicts, Failure};

pub(super) use self::files::load_unlinked;
pub(super) use self::progress::in_the_middle;
use super::Repository;

/// The most files of each kind in a listing.
const MOST_LISTED: usize = 200;

impl Repository {
    pub async fn conflicts(&self) -> Result<Conflicts, Failure> {
        let (operation, unmerged) = tokio::try_join!(self.operation(), self.unmerged())?;
        if operation.is_none() && unmerged.is_empty() {
            return Ok(Conflicts::default());
        }
        let [ours, theirs] = self.sides(operation).await?;
        let listed = &unmerged[..unmerged.len().min(MOST_LISTED)];
        let mut resolved = self.resolved().await?;
        resolved.retain(|file| unmerged.iter().all(|other| other.path != file.path));
        Ok(Conflicts {
            operation,
            ours,
            theirs,
            files: self.describe_conflicts(listed).await?,
            unlisted: (unmerged.len() - listed.len()) as u64,
            resolved: resolved.iter().take(MOST_LISTED).map(|file| self.describe_resolved(file)).collect(),
            needs_terminal: None,
            abort: match operation {
                Some(operation) => Some(self.abort_plan(operation).await?.into()),
                None => None,
            },
        })
    }
}
