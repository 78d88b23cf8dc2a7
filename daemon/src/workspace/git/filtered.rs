//! Makes up for the filters that Horon's git does not run. Git distrusts a file that was written in the same second as the
//! index, and compares its content. Without the filter that always differs, so the times decide here, to the nanosecond.

use std::collections::{HashMap, HashSet};

use bstr::ByteSlice;
use gix_hash::{Kind, ObjectId};
use gix_index::entry::Stat;
use harness_api::Failure;

use super::Repository;
use super::command::joined;

impl Repository {
    /// Those of the paths whose filter git would have run.
    pub(super) async fn filtered<'a>(
        &self,
        paths: impl IntoIterator<Item = &'a [u8]>,
    ) -> Result<HashSet<Vec<u8>>, Failure> {
        let paths = joined(paths);
        if paths.is_empty() || !self.git.skips_any_filter() {
            return Ok(HashSet::new());
        }
        let filters = self.git.attributes(&["filter"], &paths).await?.into_iter();
        Ok(filters.filter(|filter| self.git.skips_filter(&filter.value)).map(|filter| filter.path).collect())
    }

    /// Those of the files that have not been written since git noted them, each with what is staged for it.
    pub(super) async fn untouched(&self, paths: Vec<Vec<u8>>) -> Result<HashMap<Vec<u8>, ObjectId>, Failure> {
        if paths.is_empty() {
            return Ok(HashMap::new());
        }
        let file = self.git_folder().await?.join("index");
        let read = |hash| gix_index::File::at(&file, hash, true, Default::default()).ok();
        let Some(index) = [Kind::Sha1, Kind::Sha256].into_iter().find_map(read) else { return Ok(HashMap::new()) };
        let staged_if_untouched = |path: Vec<u8>| {
            let staged = index.entry_by_path(path.as_bstr())?;
            let found = Stat::from_fs(&gix_index::fs::Metadata::from_path_no_follow(&self.path(&path)).ok()?).ok()?;
            // Once git has found such a difference, it writes the size as zero.
            let has_its_size = [0, found.size].contains(&staged.stat.size);
            let has_its_times = (staged.stat.mtime, staged.stat.ctime) == (found.mtime, found.ctime);
            (has_its_size && has_its_times).then_some((path, staged.id))
        };
        Ok(paths.into_iter().filter_map(staged_if_untouched).collect())
    }
}
