//! `/undo`, `/redo` and `/restore`. Each acts on the point that it has named, also if the agent goes on meanwhile.

use harness_api::{ErrorCode, ListPoints, Point, PointKind, Points, Redo, Restore, Restored, SessionId, Undo};

use super::diff::Changes;
use super::text::{self, without_folder};
use super::{Context, confirm, item, refusal, session_or_say};
use crate::Result;
use crate::cost::counted;
use crate::draw::{Line, style};
use crate::input::Picker;
use crate::output::Error;
use crate::restore::{notes, title};
use crate::transcript::complaint;

const MOST_LISTED: usize = 20;
const KEPT: &str = "No file was touched.";

#[derive(Clone, Copy)]
enum Action {
    Undo,
    Redo,
    GoBack,
}

pub async fn undo(context: &Context) -> Result {
    step(context, Action::Undo, "There is nothing to undo").await
}

pub async fn redo(context: &Context) -> Result {
    step(context, Action::Redo, "There is nothing to redo").await
}

async fn step(context: &Context, action: Action, nothing: &str) -> Result {
    let Some(session) = session_or_say(context, nothing) else { return Ok(()) };
    let points = list(context, &session).await?;
    let next = if matches!(action, Action::Undo) { points.undo } else { points.redo };
    match points.points.iter().find(|point| Some(point.id) == next) {
        Some(point) => perform(context, &session, action, point, &points).await,
        None => {
            context.ui.say(&format!("{nothing}."));
            Ok(())
        }
    }
}

pub async fn go_back(context: &Context, named: &str) -> Result {
    if !named.is_empty() && named.parse::<u64>().is_err() {
        return Err(refusal("/restore takes a point's number, or nothing to list them."));
    }
    let Some(session) = session_or_say(context, "There is nothing to go back to") else { return Ok(()) };
    let points = list(context, &session).await?;
    if points.points.is_empty() {
        context.ui.say("This session has no restore points. Each change to the files makes one.");
        return Ok(());
    }
    let row = |point: &Point| {
        let undone = if point.undone { "taken back · " } else { "" };
        item(point.id, title(point), format!("{undone}point {} · {}", point.id, text::age(point.time)))
    };
    let rows = points.points.iter().rev().map(row).collect();
    let id = match named {
        "" => context.ui.pick(Picker::new("Go back to before which change?", rows)).await,
        named => Some(named.into()),
    };
    let Some(id) = id else {
        context.ui.say(KEPT);
        return Ok(());
    };
    // The agent may have gone on while the list was open.
    let points = list(context, &session).await?;
    let missing = || Error::failed(format!("There is no point {id}. /restore lists them."));
    let target = points.points.iter().find(|point| Ok(point.id) == id.parse()).ok_or_else(missing)?;
    if agrees(context, &session, target, &points).await {
        perform(context, &session, Action::GoBack, target, &points).await
    } else {
        context.ui.say(KEPT);
        Ok(())
    }
}

/// Shows what going back takes along, and asks.
async fn agrees(context: &Context, session: &SessionId, target: &Point, points: &Points) -> bool {
    let taken = taken_back(&points.points, target);
    context.ui.print(preview(context, target, &taken, points));
    let mut answers = vec![item("no", "No, keep the files", ""), item("yes", "Yes, go back", "/undo reverses it")];
    answers.extend(taken.iter().any(|point| point.files > 0).then(|| item("diffs", "Show the diffs first", "")));
    loop {
        match context.ui.pick(Picker::new("Go back?", answers.clone())).await.as_deref() {
            Some("diffs") => {
                let changes = Changes::of_points(context, session, &taken, None).await;
                context.ui.print(changes.lines("Going back takes back changes to", context));
                answers.pop();
            }
            answer => return answer == Some("yes"),
        }
    }
}

/// The changes in effect from the target on. Those that may be somebody else's stay, unless the target is one.
fn taken_back<'a>(points: &'a [Point], target: &Point) -> Vec<&'a Point> {
    let is_own = |point: &Point| point.kind != PointKind::Unattributed;
    points.iter().filter(|point| point.id >= target.id && !point.undone && (is_own(point) || !is_own(target))).collect()
}

fn preview(context: &Context, target: &Point, taken: &[&Point], points: &Points) -> Vec<Line> {
    let width = context.ui.width();
    let opening = match taken.len() {
        0 => format!("Point {} and all after it are taken back already.", target.id),
        count => {
            format!("Going back to before point {} takes back {}:", target.id, counted(count, "change"))
        }
    };
    let mut lines = text::plain(&opening, width);
    let titles: Vec<String> = taken.iter().rev().map(|point| title(point)).collect();
    lines.extend(text::listed(&titles, MOST_LISTED, width));
    let mut notes = Vec::new();
    if points.points.iter().any(|point| point.id < target.id && point.undone) {
        notes.push("An earlier change that was undone after that point comes back.".into());
    }
    let lost = taken.iter().flat_map(|point| &point.not_covered).take(MOST_LISTED);
    notes.extend(lost.map(|sentence| without_folder(&context.cwd, &format!("It cannot bring back {sentence}"))));
    notes.push("The conversation stays, and so does your work on other files.".into());
    lines.extend(text::aside(&notes.join("\n"), width));
    lines
}

/// `shown` is the timeline that the person has decided on.
async fn perform(context: &Context, session: &SessionId, action: Action, point: &Point, shown: &Points) -> Result {
    let width = context.ui.width();
    let attempt = async |force: bool| -> Result<std::result::Result<Restored, agent_sdk::Error>> {
        let session = session.clone();
        let is_pinned = matches!(action, Action::Undo);
        if !is_pinned && list(context, &session).await?.points != shown.points {
            return Err(Error::failed(format!("The session has changed more meanwhile. {KEPT} Try again.")));
        }
        Ok(match action {
            Action::Undo => context.client.call(Undo { session, force, point: Some(point.id) }).await,
            Action::Redo => context.client.call(Redo { session, force }).await,
            Action::GoBack => context.client.call(Restore { session, force, point: point.id }).await,
        })
    };
    let restored = match attempt(false).await? {
        Err(error) if let Some(question) = forcing(&error) => {
            let refused = without_folder(&context.cwd, &error.to_string());
            let overwritten =
                "If you go ahead, later changes to those files are overwritten. /restore can bring them back.";
            context.ui.print([complaint(&refused, width), text::aside(overwritten, width)].concat());
            if !confirm(context, question, "keep the files", "overwrite them").await {
                context.ui.say(KEPT);
                return Ok(());
            }
            attempt(true).await??
        }
        done => done?,
    };
    let heading = match action {
        Action::Undo => "Took back: ",
        Action::Redo => "Made again: ",
        Action::GoBack => "Went back to before: ",
    };
    let mut lines = Vec::new();
    // The transcript names the files that were restored, but nothing else.
    if restored.paths.is_empty() || !point.git.is_empty() {
        lines = Line::new(heading, style::PLAIN).with(&title(point), style::STRONG).wrap(width, &Line::default());
    }
    let overwritten = |path: &String| format!("Overwrote a later change to {}", without_folder(&context.cwd, path));
    lines.extend(text::listed(&restored.overwritten.iter().map(overwritten).collect::<Vec<_>>(), MOST_LISTED, width));
    lines.extend(notes(&restored).flat_map(|note| text::indented(&without_folder(&context.cwd, &note), width)));
    if !lines.is_empty() {
        context.ui.print(lines);
    }
    Ok(())
}

/// The question to ask, if force would get past this refusal. Of a damaged store the daemon says so in its last sentence.
fn forcing(error: &agent_sdk::Error) -> Option<&'static str> {
    match error.code()? {
        ErrorCode::Conflict => Some("Overwrite the later changes?"),
        ErrorCode::Storage if error.to_string().contains(". Force ") => Some("Restore only a part?"),
        _ => None,
    }
}

async fn list(context: &Context, session: &SessionId) -> Result<Points> {
    Ok(context.client.call(ListPoints { session: session.clone() }).await?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn going_back_passes_by_what_is_undone_or_somebody_elses() {
        let kinds = [PointKind::Edit, PointKind::Unattributed, PointKind::Command, PointKind::Edit];
        let point = |(id, kind)| Point {
            id,
            kind,
            undone: id == 4,
            time: 0,
            turn: 0,
            call: None,
            label: String::new(),
            target: None,
            paths: Vec::new(),
            files: 0,
            git: Vec::new(),
            not_covered: Vec::new(),
        };
        let points: Vec<Point> = (1..).zip(kinds).map(point).collect();
        let taken = |at: usize| taken_back(&points, &points[at]).iter().map(|point| point.id).collect::<Vec<_>>();
        assert_eq!([0, 1, 3].map(taken), [vec![1, 3], vec![2, 3], vec![]]);
    }
}
