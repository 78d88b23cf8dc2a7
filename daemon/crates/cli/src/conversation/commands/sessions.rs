//! The commands about a session as a whole, and the list to pick another from.

use agent_sdk::Client;
use base::text::one_line;
use harness_api::{
    Activity, Compact, GetSession, ListSessions, Resume, SearchHit, SearchSessions, SessionId, SessionInfo, TurnStatus,
    UpdateSession,
};

use super::{Context, item, session_or_say, text};
use crate::conversation::context::turn_options;
use crate::input::{Item, Picker};
use crate::latest::{self, Meant};
use crate::output::Error;
use crate::{Result, computer, sessions};

/// How many of this folder's sessions, and of all, the list opens with. Typing searches the rest.
const LISTED: u32 = 200;
/// A word of up to this length, such as `ssh`, may well begin a session's id by chance.
const SHORT_WORD: usize = 3;

pub async fn begin(context: &mut Context) -> Result {
    let Some(left) = context.session.clone() else {
        context.ui.say("This conversation is new already.");
        return Ok(());
    };
    if context.may_leave_turn().await? {
        context.begin_afresh(context.settings().await?).await;
        let folder = computer::shown_folder(&context.cwd);
        context.ui.say(&format!("Your next message begins a new session in {folder}.\nTo come back: /resume {left}"));
    }
    Ok(())
}

/// Opens the session whose id begins so, or else the searchable list. It says whether a session was opened.
pub async fn resume(context: &mut Context, query: &str) -> Result<bool> {
    if let Meant::One(session) = latest::meant_by(&context.client, query).await?
        && (query.len() > SHORT_WORD || hits(&context.client, query).await?.iter().all(|hit| hit.session.id == session))
    {
        return open(context, session).await;
    }
    let list = |cwd| context.client.call(ListSessions { cwd, limit: Some(LISTED), ..ListSessions::default() });
    let (here, all) = tokio::try_join!(list(Some(context.cwd.clone())), list(None))?;
    if all.sessions.is_empty() && query.is_empty() {
        context.ui.say("There is no session to resume yet.");
        return Ok(false);
    }
    // The daemon knows the folder by its real path.
    let folder = here.sessions.first().map_or(&context.cwd, |session| &session.cwd).clone();
    let place = Place { folder, current: context.session.clone() };
    let others = all.sessions.iter().filter(|session| session.cwd != place.folder);
    let rows = here.sessions.iter().chain(others).map(|session| place.row(session)).collect();
    let title = if all.next.is_some() { "Which session? Type to find older ones" } else { "Which session?" };
    let client = context.client.clone();
    let search = move |words| Box::pin(search(client.clone(), place.clone(), words)) as _;
    match context.ui.pick(Picker::new(title, rows).searching(Box::new(search)).with_text(query)).await {
        Some(id) => open(context, SessionId(id)).await,
        None => Ok(false),
    }
}

async fn open(context: &mut Context, session: SessionId) -> Result<bool> {
    if context.session.as_ref() == Some(&session) {
        context.ui.say("You are in that session.");
        return Ok(false);
    }
    if !context.may_leave_turn().await? {
        return Ok(false);
    }
    context.open(session).await.map(|()| true)
}

async fn hits(client: &Client, words: &str) -> Result<Vec<SearchHit>> {
    let hits = client.call(SearchSessions { query: words.into(), limit: None }).await?.hits;
    Ok(hits.into_iter().filter(|hit| hit.session.parent.is_none()).collect())
}

/// The session whose id begins with the words, and those whose text has them.
async fn search(client: Client, place: Place, words: String) -> Result<Vec<Item>> {
    let by_id = client.call(GetSession { session: SessionId(words.clone()) }).await.ok().map(|state| {
        let row = place.row(&state.info);
        Item { detail: format!("{} · {}", row.value, row.detail), ..row }
    });
    let mut hits = hits(&client, &words).await?;
    hits.sort_by_key(|hit| hit.session.cwd != place.folder);
    let row = |SearchHit { session, excerpt, .. }: &SearchHit| {
        let row = place.row(session);
        let is_news = !row.label.contains(excerpt.trim());
        if is_news { Item { detail: format!("{} · {}", row.detail, one_line(excerpt)), ..row } } else { row }
    };
    Ok(by_id.into_iter().chain(hits.iter().map(row)).collect())
}

/// Where the list is looked at from.
#[derive(Clone)]
struct Place {
    folder: String,
    current: Option<SessionId>,
}

impl Place {
    fn row(&self, session: &SessionInfo) -> Item {
        let state = match session.activity {
            _ if session.questions > 0 => Some("has a question"),
            Activity::Idle => session.archived.then_some("archived"),
            _ => Some("running"),
        };
        let age = text::age(session.updated);
        let folder =
            if session.cwd == self.folder { "this folder".into() } else { computer::shown_folder(&session.cwd) };
        let facts: Vec<&str> = state.into_iter().chain([age.as_str(), folder.as_str()]).collect();
        let title = one_line(&sessions::title(session));
        let title = if title.is_empty() { "(no message)" } else { &title };
        let label = super::settings::marked(title, self.current.as_ref() == Some(&session.id));
        item(&session.id, label, facts.join(" · "))
    }
}

pub async fn rename(context: &Context, title: &str) -> Result {
    if context.session.is_none() && !title.is_empty() {
        return Err(Error::failed("There is no session to name yet: send a message first."));
    }
    let Some(session) = session_or_say(context, "There is no session to name") else { return Ok(()) };
    let title = match title {
        "" => {
            let old = context.client.call(GetSession { session: session.clone() }).await?.info.title;
            let picker = Picker::new("The session's title", Vec::new()).with_free_text();
            one_line(&context.ui.pick(picker.with_text(&old.unwrap_or_default())).await.unwrap_or_default())
        }
        title => title.into(),
    };
    if title.is_empty() {
        context.ui.say("The title stays.");
        return Ok(());
    }
    let tags = [("title".into(), Some(title.clone()))].into();
    context.client.call(UpdateSession { session, tags, ..UpdateSession::default() }).await?;
    context.ui.say(&format!("The title is now: {title}"));
    Ok(())
}

/// The turn that this starts shows how it goes.
pub async fn compact(context: &Context) -> Result {
    let Some(session) = session_or_say(context, "There is nothing to shorten") else { return Ok(()) };
    Ok(context.client.call(Compact { session }).await.map(drop)?)
}

/// The daemon would also carry on after a completed turn, and that costs a request for nothing.
pub async fn carry_on(context: &Context) -> Result {
    let Some(session) = session_or_say(context, "There is nothing to continue") else { return Ok(()) };
    let state = context.client.call(GetSession { session: session.clone() }).await?;
    if state.info.activity != Activity::Idle {
        context.ui.say("A turn is running already.");
    } else if state.queue.is_empty() && state.info.last_turn.is_none_or(|status| status == TurnStatus::Completed) {
        context.ui.say("There is nothing to continue: no turn is unfinished, and no message is queued.");
    } else {
        context.client.call(Resume { session, keep_queue: false, options: turn_options() }).await?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_says_first_what_needs_the_person() {
        let place = Place { folder: "/home/me/app".into(), current: None };
        let updated = jiff::Timestamp::now().as_millisecond() as u64 - 3 * 3_600_000;
        let session =
            SessionInfo { preview: "Fix\nit".into(), cwd: place.folder.clone(), updated, ..Default::default() };
        assert_eq!(place.row(&session), item("", "Fix it", "3 h ago · this folder"));
        let asking = SessionInfo { questions: 1, activity: Activity::Waiting, cwd: "/srv/lib".into(), ..session };
        assert_eq!(place.row(&asking).detail, "has a question · 3 h ago · /srv/lib");
    }
}
