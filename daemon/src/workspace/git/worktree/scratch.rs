//! Compares and merges working trees as they are, committed or not. Git gets an index and an object store that are thrown
//! away afterwards, so the repository gains nothing: no ref, and no copy of an untracked file for the agent to find.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use harness_api::Failure;
use tempfile::TempDir;

use super::super::Repository;
use super::super::command::{conflict, fields, joined};
use super::super::differences::Difference;
use super::super::merge_tree::{MERGE_TREE, MergedTree};
use crate::io::failure::cannot;
use crate::io::files::private_folder;

const VARIABLES: [(&str, &str); 7] = [
    ("GIT_AUTHOR_NAME", "Horon"),
    ("GIT_AUTHOR_EMAIL", "horon@localhost"),
    ("GIT_COMMITTER_NAME", "Horon"),
    ("GIT_COMMITTER_EMAIL", "horon@localhost"),
    // The other half of a split index would be written into the repository.
    ("GIT_CONFIG_COUNT", "1"),
    ("GIT_CONFIG_KEY_0", "core.splitIndex"),
    ("GIT_CONFIG_VALUE_0", "false"),
];

pub struct Scratch {
    pub folder: TempDir,
    /// It reads the repository's objects, and writes new ones to the folder.
    pub repository: Repository,
}

/// A working tree's files at one moment.
pub struct Snapshot {
    pub tree: String,
    /// Its index is a copy that holds `tree`.
    pub checkout: Repository,
}

impl Scratch {
    /// `more` is another folder of objects to read.
    pub async fn new(origin: &Repository, home: &Path, more: Option<&Path>) -> Result<Self, Failure> {
        let shared = origin.git.text(&["rev-parse", "--path-format=absolute", "--git-path", "objects"]).await?;
        let others = more.map(|more| format!("{}\n", more.display())).unwrap_or_default();
        // What a crash leaves among the spools is tidied up with them.
        let cache = home.join("cache").join("spool");
        let make = || -> io::Result<TempDir> {
            private_folder(&cache)?;
            let folder = tempfile::Builder::new().prefix("git-").tempdir_in(&cache)?;
            fs::create_dir_all(folder.path().join("objects/info"))?;
            fs::write(folder.path().join("objects/info/alternates"), format!("{shared}\n{others}"))?;
            Ok(folder)
        };
        let folder = make().map_err(|error| cannot("write in", &cache, error))?;
        let repository = diverted(origin, folder.path()).0;
        Ok(Self { folder, repository })
    }

    /// What is staged in a working tree.
    pub async fn staged(&self, tree: &Repository) -> Result<String, Failure> {
        self.with_index_of(tree).await?.git.text(&["write-tree"]).await
    }

    /// Takes all that git does not ignore, less repositories inside this one. Ignored files that stand where `incoming`
    /// puts a file are taken too: git would overwrite them unasked, and now they conflict.
    pub async fn snapshot(&self, tree: &Repository, incoming: &[Difference]) -> Result<Snapshot, Failure> {
        let checkout = self.with_index_of(tree).await?;
        let mut entries = tree.uncommitted().await?;
        entries.retain(|entry| !entry.path.ends_with(b"/"));
        let (gone, present): (Vec<_>, Vec<_>) = entries.iter().partition(|entry| entry.state.is_deleted_on_disk());
        let in_the_way = in_the_way(tree, incoming).await?;
        let gone = joined(gone.iter().map(|entry| &entry.path[..]));
        let present = joined(present.iter().map(|entry| &entry.path).chain(&in_the_way).map(Vec::as_slice));
        checkout.remove_from_index(&gone).await?;
        checkout.git.bytes(&["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], &present).await?;
        Ok(Snapshot { tree: checkout.git.text(&["write-tree"]).await?, checkout })
    }

    async fn with_index_of(&self, tree: &Repository) -> Result<Repository, Failure> {
        let (checkout, copy) = diverted(tree, self.folder.path());
        let index = tree.git_folder().await?.join("index");
        // By the index's own time git tells which files may have changed within the same tick.
        let copied = index.metadata().and_then(|found| {
            fs::copy(&index, &copy)?;
            File::options().write(true).open(&copy)?.set_modified(found.modified()?)
        });
        match copied {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(cannot("copy", &index, error)),
            _ => Ok(checkout),
        }
    }

    pub async fn differences(&self, from: &str, to: &str) -> Result<Vec<Difference>, Failure> {
        self.repository.differences(from, to).await
    }

    /// The tree with these changes made.
    pub async fn amended(&self, tree: &str, changes: &[Difference]) -> Result<String, Failure> {
        let index = self.holding(&self.repository, tree).await?;
        stage(&index, changes).await?;
        index.git.text(&["write-tree"]).await
    }

    /// A working tree with a new index that holds `tree`.
    pub async fn holding(&self, checkout: &Repository, tree: &str) -> Result<Repository, Failure> {
        let index = diverted(checkout, self.folder.path()).0;
        index.git.text(&["read-tree", tree]).await.map(|_| index)
    }

    /// Each argument is a tree or a commit.
    pub async fn merge(&self, base: &str, ours: &str, theirs: &str) -> Result<MergedTree, Failure> {
        let base = self.commit(base, None).await?;
        self.merge_commits(&self.commit(ours, Some(&base)).await?, &self.commit(theirs, Some(&base)).await?).await
    }

    pub async fn merge_commits(&self, ours: &str, theirs: &str) -> Result<MergedTree, Failure> {
        MergedTree::read(self.repository.git.run(&[&MERGE_TREE[..], &[ours, theirs]].concat(), b"").await?)
    }

    pub async fn commit(&self, tree: &str, parent: Option<&str>) -> Result<String, Failure> {
        let tree = format!("{tree}^{{tree}}");
        let mut arguments = vec!["commit-tree", "--no-gpg-sign", "-m", "Snapshot", &tree];
        arguments.extend(parent.iter().flat_map(|parent| ["-p", parent]));
        self.repository.git.text(&arguments).await
    }
}

impl Snapshot {
    /// Changes the files to those of another tree, and leaves the real index alone. If a file that has to change is no
    /// longer as in the snapshot, none is touched.
    pub async fn turn_into(&self, tree: &str) -> Result<(), Failure> {
        refresh(&self.checkout).await?;
        let ran = self.checkout.git.run(&["read-tree", "-m", "-u", &self.tree, tree], b"").await?;
        if ran.code == Some(0) {
            return Ok(());
        }
        let root = self.checkout.root.display();
        Err(conflict(format!("The files in {root} could not be updated. Git says: {}", ran.complaint)))
    }
}

/// Puts the new side of each change into the index, and touches no file.
pub async fn stage(tree: &Repository, changes: &[Difference]) -> Result<(), Failure> {
    let entry = |Difference { path, after, .. }: &Difference| {
        [format!("{} {}\t", after.mode, after.object).as_bytes(), path, b"\0"].concat()
    };
    let entries: Vec<u8> = changes.iter().flat_map(entry).collect();
    tree.git.bytes(&["update-index", "-z", "--index-info"], &entries).await.map(drop)
}

/// Has the index note which files are as it has them. Git exits with 1 if some are not.
pub async fn refresh(tree: &Repository) -> Result<(), Failure> {
    tree.git.query(&["update-index", "-q", "--ignore-submodules", "--refresh"]).await.map(drop)
}

/// The same working tree with the folder's object store and a new index, and where that index is.
fn diverted(tree: &Repository, folder: &Path) -> (Repository, PathBuf) {
    let index = folder.join(format!("index-{}", fastrand::u64(..)));
    let objects = folder.join("objects");
    let places = [("GIT_INDEX_FILE", index.to_string_lossy()), ("GIT_OBJECT_DIRECTORY", objects.to_string_lossy())];
    let places = places.iter().map(|(name, path)| (*name, &**path));
    let mut diverted = tree.clone();
    diverted.git.env = tree.git.env.iter().chain(VARIABLES).chain(places).collect();
    (diverted, index)
}

/// The files at, above or below the paths that `incoming` adds.
async fn in_the_way(tree: &Repository, incoming: &[Difference]) -> Result<Vec<Vec<u8>>, Failure> {
    let mut found = Vec::new();
    for Difference { path, .. } in incoming.iter().filter(|change| !change.before.exists()) {
        let is_folder = |path: &[u8]| tree.path(path).symlink_metadata().map(|found| found.is_dir()).ok();
        let mut steps = path.find_iter("/").map(|end| &path[..end]).chain([&path[..]]);
        match steps.find(|step| is_folder(step) != Some(true)) {
            Some(step) => found.extend(is_folder(step).map(|_| step.to_vec())),
            None => {
                let folder = format!(":(literal){}/", path.to_str_lossy());
                let inside = tree.git.bytes(&["ls-files", "-z", "--others", "--", &folder], b"").await?;
                found.extend(fields(&inside).map(<[u8]>::to_vec));
            }
        }
    }
    Ok(found)
}
