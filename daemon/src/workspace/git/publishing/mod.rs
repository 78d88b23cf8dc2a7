//! Pushes a branch with the person's own `git`, and reaches its pull request through their `gh`. Each use of the
//! network is in the session's ledger before it begins, and no credential in a remote's URL is recorded or shown.

mod address;
mod checks;
mod gh;
mod github;
mod lfs;
mod log;
mod proposal;
mod push;
mod route;
mod upstream;

pub use self::proposal::Proposal;
use super::Repository;
use super::own::OwnGit;
use crate::io::egress::ProgramLedger;
use crate::io::secrets::Masker;

/// A session's repository, with all that is needed to publish its branch.
pub struct Publisher {
    pub repository: Repository,
    pub git: OwnGit,
    pub ledger: ProgramLedger,
    pub masker: Masker,
}

/// The text without escape sequences and control characters, but for tabs and line breaks.
fn plain(text: &str) -> String {
    let stripped = anstream::adapter::strip_str(text).to_string();
    stripped.replace(|c: char| c.is_control() && c != '\t' && c != '\n', "")
}

/// The first `most` bytes, with a sign if there were more.
fn shortened(text: &str, most: usize) -> String {
    if text.len() <= most { text.to_owned() } else { format!("{}…", &text[..text.floor_char_boundary(most)]) }
}
