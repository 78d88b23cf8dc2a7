//! `/jobs`: the session's background commands, and what can be done with each.

use harness_api::{Job, OpenPort, SessionId, StopJob};

use super::{Context, item, session_or_say, text};
use crate::draw::{self, Line, style};
use crate::input::Picker;
use crate::{Result, computer, jobs};

const MOST_LISTED: usize = 20;
const OUTPUT_LINES: usize = 40;
const OUTPUT_BYTES: usize = 8000;

#[derive(Clone, Copy)]
enum Action {
    Output,
    Open(u16),
    Stop,
}

pub async fn manage(context: &Context) -> Result {
    let Some(session) = session_or_say(context, "There are no jobs") else { return Ok(()) };
    let mut all = jobs::list(&context.client, &session).await?;
    if all.is_empty() {
        context.ui.say("This session has no jobs. A job is a command that the agent leaves running.");
        return Ok(());
    }
    all.sort_by_key(|job| std::cmp::Reverse((job.running, job.id)));
    context.ui.print(listing(&all, context.ui.width()));
    let offered: Vec<(&Job, Action)> = all.iter().flat_map(|job| actions(job).map(move |it| (job, it))).collect();
    let rows = offered.iter().enumerate().map(|(at, (job, action))| item(at, label(job, *action), &job.command));
    let picked = context.ui.pick(Picker::new("Do something with one?", rows.collect())).await;
    match picked.and_then(|at| offered.get(at.parse::<usize>().ok()?)) {
        Some((job, action)) => perform(context, session, job.id, *action).await,
        None => Ok(()),
    }
}

fn listing(all: &[Job], width: usize) -> Vec<Line> {
    let mut lines = Vec::new();
    for job in all.iter().take(MOST_LISTED) {
        lines.push(Line::new(&format!("Job {} ", job.id), style::STRONG).with(&job.command, style::PLAIN).cut(width));
        let ports = jobs::ports(job).map(|ports| format!(", listens on {ports}")).unwrap_or_default();
        let facts = format!("{}, started {}{ports}", jobs::state(job), text::age(job.started));
        lines.extend(draw::paragraph(Line::new("  ", style::PLAIN), &facts, style::DIM, width));
    }
    lines.extend(
        (all.len() > MOST_LISTED).then(|| Line::new(&format!("and {} more", all.len() - MOST_LISTED), style::DIM)),
    );
    lines
}

fn actions(job: &Job) -> impl Iterator<Item = Action> {
    let ports = job.ports.iter().map(|port| Action::Open(port.port));
    [Action::Output].into_iter().chain(ports).chain(job.running.then_some(Action::Stop))
}

fn label(job: &Job, action: Action) -> String {
    match action {
        Action::Output => format!("Output of job {}", job.id),
        Action::Open(port) => format!("Open port {port} of job {}", job.id),
        Action::Stop => format!("Stop job {}", job.id),
    }
}

async fn perform(context: &Context, session: SessionId, id: u32, action: Action) -> Result {
    match action {
        Action::Output => {
            let job = jobs::find(&context.client, &session, id).await?;
            context.ui.print(output(&session, &job));
        }
        Action::Open(port) => {
            let opened = context.client.call(OpenPort { session, port }).await?;
            let mut lines = text::plain(&format!("Port {port} is open until job {id} ends:"), context.ui.width());
            lines.push(Line::new(&opened.url, style::CODE));
            lines.extend(jobs::way_from_here(&opened)?.map(|way| Line::new(&way, style::DIM)));
            context.ui.print(lines);
        }
        Action::Stop => {
            context.client.call(StopJob { session, job: id }).await?;
            context.ui.say(&format!("Job {id} has ended."));
        }
    }
    Ok(())
}

fn output(session: &SessionId, job: &Job) -> Vec<Line> {
    if job.output.trim().is_empty() {
        return vec![Line::new(&format!("Job {} has printed nothing.", job.id), style::PLAIN)];
    }
    let end = base::text::end(&job.output, OUTPUT_BYTES);
    let mut lines = draw::lines(end, style::PLAIN);
    let is_cut = lines.len() > OUTPUT_LINES || end.len() < job.output.len() || job.omitted_bytes > 0;
    lines.drain(..lines.len().saturating_sub(OUTPUT_LINES));
    let heading = if is_cut { "The end of the output" } else { "The output" };
    lines.insert(0, Line::new(&format!("{heading} of job {}", job.id), style::STRONG));
    let more = format!("For more: {} jobs output {session} {}", computer::program(), job.id);
    lines.extend(is_cut.then(|| Line::new(&more, style::DIM)));
    lines
}
