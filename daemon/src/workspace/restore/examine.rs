//! Reads one file or link, says what it is, and keeps its content.

use std::fs;
use std::io::{self, Read};
use std::path::Path;

use bstr::ByteVec;

use super::coverage::LARGEST_FILE;
use super::disk::{self, Kind, Stat};
use super::git::{self, Index};
use super::node::{Node, Reason, same};
use super::objects::Objects;
use super::tree::Leaf;
use crate::io::files;
use crate::workspace::content_id::ContentId;

const ATTEMPTS: u32 = 3;
/// An index is covered however many files it lists.
const LARGEST_INDEX: u64 = 1 << 30;

/// `known` is what was at the path before. None if nothing is there any more.
pub fn examine(path: &Path, mut stat: Stat, in_git: bool, known: Option<Leaf>, objects: &Objects) -> Option<Leaf> {
    if let Some(object) = in_git.then(|| as_object(path, &stat, known, objects)).flatten() {
        return Some(object);
    }
    let is_index = in_git && git::is_index(path);
    for _ in 0..ATTEMPTS {
        if stat.size > if is_index { LARGEST_INDEX } else { LARGEST_FILE } {
            return Some(skipped(Reason::TooLarge, &stat));
        }
        let now = disk::now();
        let content = match files::if_present(read(path, &stat)) {
            Ok(content) => content?,
            Err(_) => return Some(skipped(Reason::Unreadable, &stat)),
        };
        let node = describe(path, &stat, &content, is_index);
        let before = std::mem::replace(&mut stat, disk::stat(path).ok()?);
        if before != stat {
            continue;
        }
        let stamp = stat.settled_stamp(now);
        return Some(match known {
            // An index whose times alone have changed is not worth another copy.
            Some(known) if known.is_kept && same(Some(known.node), Some(node)) => Leaf { stamp, ..known },
            _ => Leaf { stamp, node, is_kept: node.content().is_some_and(|id| objects.keep(id, &content)) },
        });
    }
    Some(Leaf { stamp: 0, ..skipped(Reason::Changing, &stat) })
}

pub fn skipped(reason: Reason, stat: &Stat) -> Leaf {
    Leaf { stamp: stat.stamp(), node: Node::Skipped(reason), is_kept: true }
}

/// None if it is not one of git's objects, or no longer the one that its name promises.
fn as_object(path: &Path, stat: &Stat, known: Option<Leaf>, objects: &Objects) -> Option<Leaf> {
    let name = git::object_name(path).filter(|_| stat.kind == Kind::File && stat.size > 0)?;
    let size = objects.link(path, &name, stat.size);
    let is_genuine = match known {
        Some(Leaf { node: Node::Object { size }, .. }) if size != stat.size => false,
        Some(known) if known.is_kept => is_alike(path, &objects.path(&name)).unwrap_or(false),
        _ => true,
    };
    let node = Node::Object { size: size.unwrap_or(stat.size) };
    is_genuine.then(|| Leaf { stamp: stat.identity(), node, is_kept: size.is_some() })
}

fn is_alike(one: &Path, other: &Path) -> io::Result<bool> {
    let sum = |path: &Path| {
        let mut file = flate2::CrcReader::new(files::open(path)?);
        io::copy(&mut file, &mut io::sink()).map(|size| (size, file.crc().sum()))
    };
    Ok(disk::stat(one)?.identity() == disk::stat(other)?.identity() || sum(one)? == sum(other)?)
}

fn read(path: &Path, stat: &Stat) -> io::Result<Vec<u8>> {
    if stat.kind == Kind::Link {
        return Ok(Vec::from_path_lossy(&fs::read_link(path)?).into_owned());
    }
    let mut content = Vec::with_capacity(stat.size as usize + 1);
    files::open_seen(path)?.0.take(stat.size).read_to_end(&mut content)?;
    Ok(content)
}

fn describe(path: &Path, stat: &Stat, content: &[u8], is_index: bool) -> Node {
    let id = ContentId::of(content);
    let mode = stat.mode;
    match is_index.then(|| Index::read(path)).flatten() {
        _ if stat.kind == Kind::Link => Node::Link { id },
        Some(index) => Node::Index { id, mode, staged: index.staged() },
        None => Node::File { id, mode },
    }
}
