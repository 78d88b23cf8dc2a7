//! Keeps a folder's list of files while somebody searches there, and for a minute afterwards.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::file_list::{FileList, Root};
use crate::io::idle::Users;
use crate::io::memory;

const KEPT_FOR: Duration = Duration::from_secs(60);

static LISTS: Mutex<BTreeMap<Root, Arc<Kept>>> = Mutex::new(BTreeMap::new());

#[derive(Default)]
struct Kept {
    list: Mutex<FileList>,
    users: Users,
}

/// Gives `read` the folder's list, brought up to date.
pub fn with_list<T>(root: &Root, read: impl FnOnce(&FileList) -> T) -> T {
    let keep_new = |root: &Root| {
        let kept = Arc::<Kept>::default();
        tokio::spawn(drop_when_unused(root.clone(), kept.clone()));
        kept
    };
    let kept = LISTS.lock().entry(root.clone()).or_insert_with_key(keep_new).clone();
    let _in_use = kept.users.add();
    let mut list = kept.list.lock();
    list.update(root);
    read(&list)
}

async fn drop_when_unused(root: Root, kept: Arc<Kept>) {
    kept.users.none_for(KEPT_FOR).await;
    LISTS.lock().remove(&root);
    tokio::task::spawn_blocking(move || {
        drop(kept);
        memory::give_back();
    });
}
