//! `undo`, `redo` and `restore`, and the words for a restore point.

use agent_sdk::Client;
use clap::Args;
use harness_api::{ListPoints, Point, PointKind, Points, Redo, Restore, Restored, SessionId, Undo};

use super::latest::{self, Meant};
use super::output::{self, Error, Exit};
use super::{Result, computer, connect};

#[derive(Args)]
pub struct UndoArgs {
    #[arg(help = latest::HELP)]
    session: Option<String>,
    /// Go ahead although the files were changed since
    #[arg(long)]
    force: bool,
}

#[derive(Args)]
pub struct RestoreArgs {
    #[arg(help = latest::HELP)]
    session: Option<String>,
    /// Go back to how the files were just before this point. Left out, the points are listed
    point: Option<u64>,
    /// Go ahead although the files were changed since
    #[arg(long)]
    force: bool,
}

impl UndoArgs {
    pub async fn undo(self, json: bool) -> Result {
        let client = connect().await?;
        let session = latest::or_named(&client, self.session).await?;
        report(&client.call(Undo { session, force: self.force, point: None }).await?, "Restored", json)
    }

    pub async fn redo(self, json: bool) -> Result {
        let client = connect().await?;
        let session = latest::or_named(&client, self.session).await?;
        report(&client.call(Redo { session, force: self.force }).await?, "Redid the change to", json)
    }
}

impl RestoreArgs {
    pub async fn perform(self, json: bool) -> Result {
        let Self { session, point, force } = self;
        let lone_number = session.as_ref().filter(|_| point.is_none()).and_then(|word| word.parse::<u64>().ok());
        if force && point.or(lone_number).is_none() {
            return Err(Error::new(Exit::Usage, "--force needs a POINT to go back to."));
        }
        let client = connect().await?;
        let restore = match (session, point, lone_number) {
            (Some(named), Some(point), _) => Restore { session: SessionId(named), point, force },
            (Some(word), None, Some(point)) => match latest::meant_by(&client, &word).await? {
                Meant::One(session) => return list_by_number(&client, session, &word, force, json).await,
                Meant::None | Meant::Several => {
                    Restore { session: latest::announced(&client, false).await?, point, force }
                }
            },
            (named, ..) => {
                let session = latest::or_named(&client, named).await?;
                return list(&client.call(ListPoints { session }).await?, json);
            }
        };
        report(&client.call(restore).await?, "Restored", json)
    }
}

/// A number that names a session means that session, as any other start of an id does.
async fn list_by_number(client: &Client, session: SessionId, number: &str, force: bool, json: bool) -> Result {
    let program = computer::program();
    let other = format!("If you meant point {number}, name its session too: {program} restore SESSION {number}");
    if force {
        return Err(Error::new(Exit::Usage, format!("{number} is the start of the session {session}. {other}")));
    }
    note!("These are the points of the session {session}. {other}");
    list(&client.call(ListPoints { session }).await?, json)
}

fn report(restored: &Restored, verb: &str, json: bool) -> Result {
    if json {
        return output::json(restored);
    }
    for path in &restored.paths {
        say!("{verb} {path}{}", if restored.overwritten.contains(path) { ", overwriting a later change" } else { "" })?;
    }
    if let Some(more) = restored.unlisted {
        say!("{verb} {more} more files")?;
    }
    let mut in_git = restored.overwritten.iter().filter(|path| !restored.paths.contains(path));
    in_git.try_for_each(|path| say!("Overwrote a later change to {path}"))?;
    notes(restored).for_each(|sentence| note!("{sentence}"));
    Ok(())
}

/// What a restore did not do.
pub fn notes(restored: &Restored) -> impl Iterator<Item = String> {
    let idle = restored.paths.is_empty().then(|| "No file had to change.".to_owned());
    idle.into_iter().chain(restored.not_covered.iter().map(|sentence| format!("Not restored: {sentence}")))
}

fn list(points: &Points, json: bool) -> Result {
    if json {
        return output::json(points);
    }
    if points.points.is_empty() {
        note!("This session has no restore points.");
    } else {
        output::table(["point", "time", "changed", "by"], points.points.iter().map(row))?;
    }
    for point in &points.points {
        point.not_covered.iter().for_each(|sentence| note!("Point {} cannot bring back {sentence}", point.id));
    }
    points.not_covered.iter().for_each(|sentence| note!("Not covered: {sentence}"));
    Ok(())
}

fn row(point: &Point) -> [String; 4] {
    let by = if point.undone { format!("{} (taken back)", cause(point)) } else { cause(point) };
    [point.id.to_string(), output::time(point.time), changed(point), by]
}

/// `edit (upload.rs)`, `cargo fmt (31 files)`.
pub fn title(point: &Point) -> String {
    match changed(point).as_str() {
        "" => cause(point),
        changed => format!("{} ({changed})", cause(point)),
    }
}

fn changed(point: &Point) -> String {
    let name = |path: &String| path.rsplit(['/', '\\']).next().unwrap_or(path).to_owned();
    let files = match point.files {
        0 => None,
        1 | 2 => Some(point.paths.iter().map(name).collect::<Vec<_>>().join(", ")),
        count => Some(format!("{count} files")),
    };
    let git = (!point.git.is_empty()).then(|| format!("git: {}", point.git.join(", ")));
    files.into_iter().chain(git).collect::<Vec<_>>().join("; ")
}

/// What made the point.
pub fn cause(point: &Point) -> String {
    let label: String = point.label.lines().next().unwrap_or_default().chars().take(60).collect();
    match point.kind {
        PointKind::Unattributed => format!("anybody, during {label}"),
        PointKind::Restore => format!("going back to {}", point.target.unwrap_or_default()),
        PointKind::Forced => "a forced undo or redo".into(),
        PointKind::Damaged => "(damaged)".into(),
        _ => label,
    }
}
