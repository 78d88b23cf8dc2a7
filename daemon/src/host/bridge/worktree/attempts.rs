//! Attempts at one prompt: starting, comparing, checking and keeping them.

use std::path::Path;

use futures_util::future::{join_all, try_join_all};
use harness_api::{
    Attempt, AttemptCheck, AttemptLosses, Attempts, CheckAttempt, CreateSession, ErrorCode, Failure, GetAttemptLosses,
    GetAttempts, KeepAttempt, Kept, Prompt, StartAttempts,
};
use session_store::Summary;
use session_store::record::Created;

use crate::engine::attempts::progress::Progress;
use crate::engine::attempts::{self, check, discard, keep};
use crate::engine::session::Session;
use crate::engine::worktrees::{self, Opened};
use crate::host::bridge::{Caller, Scope, prompts, sessions};
use crate::host::wire;
use crate::io::failure::invalid;
use crate::workspace::git::Worktree;
use crate::workspace::overview::test_command;

const MOST_ATTEMPTS: usize = 6;
const COMMAND_BYTES: usize = 4096;
const REPLY_CHARACTERS: usize = 8000;

pub async fn start_attempts(caller: &Caller, params: StartAttempts) -> Result<Attempts, Failure> {
    let StartAttempts { cwd, attempts: all_settings, with_changes, text, images, files, resources, options } = params;
    if !(2..=MOST_ATTEMPTS).contains(&all_settings.len()) {
        return Err(invalid(format!("Ask for 2 to {MOST_ATTEMPTS} attempts.")));
    }
    // What is plainly unfit is refused before any worktree is made.
    if images.is_empty() || !text.is_empty() {
        prompts::check_text(&text)?;
    }
    images.iter().try_for_each(|image| prompts::image(image).map(drop))?;
    let prompt = Prompt { id: "attempt".into(), text, images, files, resources, options, ..Prompt::default() };
    let mut created = Created::default();
    let mut openings = Vec::new();
    for settings in all_settings {
        let opening;
        (created, opening) =
            sessions::prepare(caller, CreateSession { cwd: cwd.clone(), settings, ..CreateSession::default() }).await?;
        openings.push(opening);
    }
    let opened = attempts::open(&caller.sessions, &created, openings, with_changes, &caller.env).await?;
    match begin(caller, &opened, &prompt).await {
        Ok(first) => compare(caller, first).await,
        Err(failure) => Err(attempts::abandon(&caller.sessions, opened, failure).await),
    }
}

/// No model hears of the prompt until every attempt is ready for it. Gives the first attempt.
async fn begin<'a>(caller: &Caller, opened: &'a [Opened], prompt: &Prompt) -> Result<&'a Session, Failure> {
    let config = caller.config()?;
    for (index, Opened { session, .. }) in opened.iter().enumerate() {
        let named = |failure: Failure| Failure { message: format!("Attempt {}: {failure}", index + 1), ..failure };
        session.destination(&config).map_err(named)?;
    }
    let set_ups = opened.iter().map(|one| one.set_up(&caller.env, caller.scope == Scope::Administer));
    join_all(set_ups).await.into_iter().collect::<Result<(), Failure>>()?;
    for Opened { session, .. } in opened {
        prompts::prompt(caller, Prompt { session: wire::id(&session.id), ..prompt.clone() }).await?;
    }
    opened.first().map(|first| &*first.session).ok_or_else(|| invalid("There is no attempt."))
}

pub async fn attempts(caller: &Caller, params: GetAttempts) -> Result<Attempts, Failure> {
    compare(caller, &*caller.session(&params.session)?).await
}

async fn compare(caller: &Caller, session: &Session) -> Result<Attempts, Failure> {
    let group = attempts::group(&caller.sessions, session)?;
    let attempts = try_join_all(group.iter().map(|summary| describe(caller, summary))).await?;
    let present = attempts.iter().find_map(|attempt| Some((&attempt.session.cwd, attempt.folder.as_ref()?)));
    let test_command = present.and_then(|(cwd, root)| test_command(Path::new(cwd), Path::new(root)));
    Ok(Attempts { attempts, test_command })
}

async fn describe(caller: &Caller, summary: &Summary) -> Result<Attempt, Failure> {
    let session = caller.recovered(&wire::id(&summary.id)).await?;
    let status = session.status()?;
    let mut progress = Progress::of(&caller.services.store, &session.id)?;
    progress.note_jobs(&session.workspace.jobs);
    let cut = if progress.reply.chars().count() > REPLY_CHARACTERS { " …" } else { "" };
    let mut attempt = Attempt {
        duration_ms: progress.duration(status.running.then(session_store::now)),
        usage: wire::usage(status.summary.usage),
        reply: format!("{:.REPLY_CHARACTERS$}{cut}", progress.reply),
        kept: keep::standing(&caller.sessions, summary),
        model: progress.model,
        error: progress.error,
        session: wire::info(status),
        ..Attempt::default()
    };
    let read = async {
        let worktree = attempts::worktree(&caller.sessions, &session.created, &caller.env).await?;
        let Some(worktree) = worktree else { return Ok(None) };
        attempt.folder = worktree.root.as_deref().map(wire::path);
        let work = worktree.work().await?;
        attempt.files = work.diffs().await?.into_iter().map(wire::diff).collect();
        Ok::<_, Failure>(Some((worktree, work)))
    };
    let present = read.await.unwrap_or_else(|failure| {
        attempt.problem = Some(failure.message);
        None
    });
    attempt.check = check::latest(&session, progress.check, present.as_ref().map(|(worktree, work)| (worktree, work)));
    Ok(attempt)
}

pub async fn check_attempt(caller: &Caller, params: CheckAttempt) -> Result<AttemptCheck, Failure> {
    if params.command.len() > COMMAND_BYTES {
        let message = format!("A check's command may have {COMMAND_BYTES} bytes. Put it in a script.");
        return Err(Failure::new(ErrorCode::TooLarge, message));
    }
    if params.command.trim().is_empty() || params.command.contains('\0') {
        return Err(invalid("Give the command that checks the project, such as `npm test`."));
    }
    let session = caller.root_session(&params.session)?;
    let worktree = Worktree::of(&session.created, &caller.env, &caller.services.locations.home).await?;
    worktrees::require_idle(&caller.sessions, &worktree)?;
    check::run(&session, &worktree, params.command.trim(), &caller.env).await
}

pub async fn attempt_losses(caller: &Caller, params: GetAttemptLosses) -> Result<AttemptLosses, Failure> {
    discard::losses(&caller.sessions, &*caller.session(&params.session)?, &caller.env).await
}

pub async fn keep_attempt(caller: &Caller, params: KeepAttempt) -> Result<Kept, Failure> {
    let session = caller.recovered(&params.session).await?;
    let Some(shown) = params.discard else {
        return keep::keep(&caller.sessions, &session, &caller.person()?, params.force).await;
    };
    Ok(Kept { warnings: discard::discard(&caller.sessions, &session, &shown, &caller.env).await?, ..Kept::default() })
}
