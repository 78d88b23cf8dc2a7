//! What a session did to its files: seeing it, and taking it back.

use harness_api::{
    Edit, Edits, ErrorCode, Failure, GetPoint, ListEdits, ListPoints, Point, PointChanges, PointKind, Points, Redo,
    Restore, Restored, SessionId, Undo,
};

use super::{Caller, confinement};
use crate::engine::session::MOST_PATHS;
use crate::host::wire;
use crate::workspace::restore::{Action, Header, RestoreTo};

pub async fn undo(caller: &Caller, params: Undo) -> Result<Restored, Failure> {
    restore_to(caller, &params.session, params.point.map_or(RestoreTo::Undo, RestoreTo::UndoOnly), params.force).await
}

pub async fn redo(caller: &Caller, params: Redo) -> Result<Restored, Failure> {
    restore_to(caller, &params.session, RestoreTo::Redo, params.force).await
}

pub async fn restore(caller: &Caller, params: Restore) -> Result<Restored, Failure> {
    restore_to(caller, &params.session, RestoreTo::Point(params.point), params.force).await
}

async fn restore_to(caller: &Caller, session: &SessionId, to: RestoreTo, force: bool) -> Result<Restored, Failure> {
    let session = caller.root_session(session)?;
    session.require_worktree()?;
    let restored = session.restore(to, force, confinement::boundary(caller, &session)?.as_deref()).await?;
    let (listed, unlisted) = restored.paths.split_at(restored.paths.len().min(MOST_PATHS));
    Ok(Restored {
        paths: wire::paths(listed),
        overwritten: wire::paths(&restored.overwritten[..restored.overwritten.len().min(MOST_PATHS)]),
        unlisted: (!unlisted.is_empty()).then_some(unlisted.len() as u64),
        not_covered: restored.not_covered,
    })
}

pub async fn edits(caller: &Caller, params: ListEdits) -> Result<Edits, Failure> {
    let session = caller.session(&params.session)?;
    let points = &session.workspace.points;
    let undone = points.undone_calls();
    let unreadable = |error| Failure::new(ErrorCode::Storage, format!("The edit journal cannot be read: {error}."));
    let edits = points.journal.edits().map_err(unreadable)?.into_iter().map(|edit| Edit {
        files: edit.diffs.into_iter().map(wire::diff).collect(),
        undone: undone.contains(&edit.call),
        call: edit.call,
        turn: edit.turn,
    });
    Ok(Edits { edits: edits.collect() })
}

pub async fn points(caller: &Caller, params: ListPoints) -> Result<Points, Failure> {
    let session = caller.session(&params.session)?;
    let found = session.workspace.points.overview(&session.project().root);
    let points = found.points.into_iter().map(|(header, undone)| describe(header, undone)).collect();
    Ok(Points { points, undo: found.undo, redo: found.redo, not_covered: found.not_covered })
}

pub async fn point(caller: &Caller, params: GetPoint) -> Result<PointChanges, Failure> {
    let session = caller.session(&params.session)?;
    let diffs = session.workspace.points.diffs(params.point, &session.masker(&caller.env)?)?;
    Ok(PointChanges { files: diffs.into_iter().map(wire::diff).collect() })
}

fn describe(header: Header, undone: bool) -> Point {
    let (kind, target) = match header.action {
        Action::Edit => (PointKind::Edit, None),
        Action::Command => (PointKind::Command, None),
        Action::Unattributed => (PointKind::Unattributed, None),
        Action::Restore { to } => (PointKind::Restore, Some(to)),
        Action::Undo { .. } | Action::Redo { .. } => (PointKind::Forced, None),
        Action::Damaged => (PointKind::Damaged, None),
    };
    let Header { id, time, origin, paths, files, git, not_covered, .. } = header;
    Point {
        id,
        time,
        kind,
        turn: origin.turn,
        call: origin.call,
        label: origin.label,
        target,
        paths,
        files,
        git,
        undone,
        not_covered,
    }
}
