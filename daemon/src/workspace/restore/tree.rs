//! A project as the latest scan found it. It is kept on disk as well, so that what a command did before a crash can be
//! worked out, and a new daemon need not read every file again.

use std::io;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::disk;
use super::node::Node;

/// It is only a cache, so a file of another version is passed over.
const VERSION: u8 = 1;

#[derive(Default, Serialize, Deserialize)]
pub struct Tree {
    pub project: Folder,
    /// The git folder, where that is outside the project, as a worktree's is.
    pub git: Option<Folder>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Folder {
    /// For as long as the folder has this stamp, it has these entries. 0 has it listed again.
    pub stamp: u64,
    pub mode: u16,
    /// They are sorted by name.
    pub entries: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub name: Box<[u8]>,
    pub item: Item,
}

#[derive(Serialize, Deserialize)]
pub enum Item {
    /// The name was listed, and there is nothing to keep of it.
    Nothing,
    Leaf(Leaf),
    Folder(Box<Folder>),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Leaf {
    /// For as long as the file has this stamp, it is this node. 0 has it read again.
    pub stamp: u64,
    pub node: Node,
    /// False if there was no room for its content.
    pub is_kept: bool,
}

impl Item {
    pub fn node(&self) -> Option<Node> {
        match self {
            Self::Nothing => None,
            Self::Leaf(leaf) => Some(leaf.node),
            Self::Folder(folder) => Some(Node::Folder { mode: folder.mode }),
        }
    }
}

impl Folder {
    /// Calls `visit` for every leaf below, with its folder's path and its name.
    pub fn each_leaf(&mut self, path: &mut PathBuf, visit: &mut impl FnMut(&Path, &[u8], &mut Leaf)) {
        for entry in &mut self.entries {
            match &mut entry.item {
                Item::Nothing => {}
                Item::Leaf(leaf) => visit(path, &entry.name, leaf),
                Item::Folder(folder) => {
                    path.push(entry.name.to_path_lossy());
                    folder.each_leaf(path, visit);
                    path.pop();
                }
            }
        }
    }
}

impl Tree {
    /// None if the file is missing or damaged.
    pub fn load(file: &Path) -> Option<Self> {
        let bytes = std::fs::read(file).ok()?;
        let (body, sum) = bytes.split_last_chunk()?;
        let body = body.strip_prefix(&[VERSION]).filter(|_| checksum(body) == *sum)?;
        postcard::from_bytes(body).ok()
    }

    pub fn save(&self, file: &Path) -> io::Result<()> {
        let mut bytes = postcard::to_extend(self, vec![VERSION]).map_err(io::Error::other)?;
        bytes.extend(checksum(&bytes));
        disk::write_whole(file, &bytes)
    }
}

fn checksum(bytes: &[u8]) -> [u8; 4] {
    let mut sum = flate2::Crc::new();
    sum.update(bytes);
    sum.sum().to_le_bytes()
}
