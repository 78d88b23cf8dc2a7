//! `undo`, `redo` and `restore`.

use clap::Args;
use harness_api::{ListPoints, Point, PointKind, Points, Redo, Restore, Restored, SessionId, Undo};

use super::{Result, connect, output};

#[derive(Args)]
pub struct UndoArgs {
    session: String,
    /// Go ahead although the files were changed since
    #[arg(long)]
    force: bool,
}

#[derive(Args)]
pub struct RestoreArgs {
    session: String,
    /// Go back to how the files were just before this point. Left out, the points are listed
    point: Option<u64>,
    /// Go ahead although the files were changed since
    #[arg(long, requires = "point")]
    force: bool,
}

impl UndoArgs {
    pub async fn undo(self, json: bool) -> Result {
        let undo = Undo { session: SessionId(self.session), force: self.force, point: None };
        report(&connect().await?.call(undo).await?, "Restored", json)
    }

    pub async fn redo(self, json: bool) -> Result {
        let redo = Redo { session: SessionId(self.session), force: self.force };
        report(&connect().await?.call(redo).await?, "Redid the change to", json)
    }
}

impl RestoreArgs {
    pub async fn perform(self, json: bool) -> Result {
        let (client, session) = (connect().await?, SessionId(self.session));
        match self.point {
            Some(point) => report(&client.call(Restore { session, point, force: self.force }).await?, "Restored", json),
            None => list(&client.call(ListPoints { session }).await?, json),
        }
    }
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
    if restored.paths.is_empty() {
        note!("No file had to change.");
    }
    restored.not_covered.iter().for_each(|sentence| note!("Not restored: {sentence}"));
    Ok(())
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
    let name = |path: &String| path.rsplit(['/', '\\']).next().unwrap_or(path).to_owned();
    let files = match point.files {
        0 => None,
        1 | 2 => Some(point.paths.iter().map(name).collect::<Vec<_>>().join(", ")),
        count => Some(format!("{count} files")),
    };
    let git = (!point.git.is_empty()).then(|| format!("git: {}", point.git.join(", ")));
    let label: String = point.label.lines().next().unwrap_or_default().chars().take(60).collect();
    let by = match point.kind {
        PointKind::Unattributed => format!("anybody, during {label}"),
        PointKind::Restore => format!("going back to {}", point.target.unwrap_or_default()),
        PointKind::Forced => "a forced undo or redo".into(),
        PointKind::Damaged => "(damaged)".into(),
        _ => label,
    };
    let changed = files.into_iter().chain(git).collect::<Vec<_>>().join("; ");
    [
        point.id.to_string(),
        output::time(point.time),
        changed,
        if point.undone { format!("{by} (taken back)") } else { by },
    ]
}
