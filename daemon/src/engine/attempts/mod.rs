//! Attempts at one prompt: sessions that start from the same files, each in a worktree. Their tags make them a group, so
//! there is nothing else to store, and a group is whatever is left of it.

pub mod check;
pub mod discard;
pub mod keep;
pub mod progress;

use std::collections::BTreeMap;
use std::sync::Arc;

use harness_api::{ErrorCode, Failure};
use session_store::Summary;
use session_store::record::{Body, Created, Settings};

use super::session::{Changes, Session, Sessions};
use super::worktrees::{self, Opened};
use crate::io::environment::Environment;
use crate::io::failure::invalid;
use crate::workspace::git::worktree::Start;
use crate::workspace::git::{Worktree, change_lock};

/// The tags that name the group, and give a place in it such as `2/3`.
const GROUP: &str = "attempts";
const PLACE: &str = "attempt";
/// On an attempt, it names the session that goes on from it and the restore point there. On that session, it is the place.
const KEPT: &str = "kept";

/// Makes a session for each opening, or none. `created` is about the folder that they start from.
pub async fn open(
    sessions: &Arc<Sessions>,
    created: &Created,
    openings: Vec<Vec<Body>>,
    with_changes: bool,
    env: &Environment,
) -> Result<Vec<Opened>, Failure> {
    let changing = change_lock(&created.project).lock_owned().await;
    let start = Start::of(&created.cwd, with_changes, env, &sessions.services.locations.home).await?;
    let group = hex::encode(fastrand::u64(..).to_be_bytes());
    let total = openings.len();
    let mut opened = Vec::new();
    for (index, mut opening) in openings.into_iter().enumerate() {
        let tags = [(GROUP, group.clone()), (PLACE, format!("{}/{total}", index + 1))];
        opening.extend(tags.map(|(name, value)| Body::Tagged { name: name.into(), value: Some(value) }));
        match worktrees::open(sessions, &start, created.clone(), opening).await {
            Ok(one) => opened.push(one),
            Err(failure) => {
                drop(changing);
                return Err(abandon(sessions, opened, failure).await);
            }
        }
    }
    Ok(opened)
}

/// Takes back all that [`open`] has made, and gives back why.
pub async fn abandon(sessions: &Arc<Sessions>, opened: Vec<Opened>, mut cause: Failure) -> Failure {
    for one in opened {
        cause = one.abandon(sessions, cause).await;
    }
    cause
}

/// All the attempts of the group that a session is in or goes on from, in their order.
pub fn group(sessions: &Sessions, session: &Session) -> Result<Vec<Summary>, Failure> {
    let own = session.status()?.summary;
    let name = own.tags.get(GROUP).filter(|_| own.created.worktree.is_some() || own.tags.contains_key(KEPT));
    let name = name.ok_or_else(|| invalid("This session is not one of several attempts."))?;
    let mut group: Vec<Summary> = worktrees::users(sessions, |_| true)?.into_values().flatten().collect();
    group.retain(|other| other.tags.get(GROUP) == Some(name) && other.created.project == own.created.project);
    group.retain(|other| other.tags.contains_key(PLACE));
    group.sort_by(|one, other| one.tags.get(PLACE).cmp(&other.tags.get(PLACE)));
    Ok(group)
}

/// None once it has been removed.
pub async fn worktree(sessions: &Sessions, attempt: &Created, env: &Environment) -> Result<Option<Worktree>, Failure> {
    match Worktree::of(attempt, env, &sessions.services.locations.home).await {
        Err(failure) if failure.code == ErrorCode::NotFound => Ok(None),
        found => found.map(Some),
    }
}

async fn archive(sessions: &Arc<Sessions>, attempt: &Summary) -> Result<(), Failure> {
    let settings = |now: &Settings| Ok(now.clone());
    let changes = Changes { settings, names_provider: false, tags: BTreeMap::new(), archived: Some(true) };
    sessions.open(&attempt.id)?.update(changes).await
}

/// Such as "attempt 2".
fn name(attempt: &Summary) -> String {
    let place = attempt.tags.get(PLACE).and_then(|place| place.split('/').next());
    place.map_or_else(|| "an attempt".into(), |number| format!("attempt {number}"))
}
