//! A session's past: reading it, searching it and going back in it.

use std::collections::{BTreeMap, HashSet};

use base64::prelude::{BASE64_STANDARD, Engine};
use harness_api::{
    Blob, Empty, Failure, ForkSession, GetBlob, GetHistory, HistoryPage, RewindSession, SearchHit, SearchHits,
    SearchSessions, SessionInfo,
};
use session_store::Query;
use session_store::record::Settings;

use super::{Caller, confinement, page_size, sessions};
use crate::engine::services::Notice;
use crate::engine::session::{Changes, Rewind, Session};
use crate::host::wire;
use crate::io::failure::{invalid, storage};

const QUERY_BYTES: usize = 1000;
/// A title of this length has room for its suffix.
const STEM_CHARACTERS: usize = 1000;

pub async fn page(caller: &Caller, params: GetHistory) -> Result<HistoryPage, Failure> {
    let session = caller.recovered(&params.session).await?;
    let page =
        session.services.store.page(&session.id, params.before, page_size(params.limit, 200)).map_err(storage)?;
    let mut translator = wire::Translator::new(&session.id, &session.created.cwd);
    let events = page.records.into_iter().filter_map(|record| translator.event(record));
    let events = events.map(|event| caller.wording.apply(event)).collect();
    Ok(HistoryPage { events, before: page.before, last_seq: page.last_seq })
}

pub async fn search(caller: &Caller, params: SearchSessions) -> Result<SearchHits, Failure> {
    if params.query.trim().is_empty() || params.query.len() > QUERY_BYTES {
        return Err(invalid(format!("Search for a text of 1 to {QUERY_BYTES} bytes.")));
    }
    let found = caller
        .services
        .store
        .search(&params.query, caller.shared_projects(), page_size(params.limit, 50))
        .map_err(storage)?;
    let hits = found.into_iter().map(|hit| {
        Ok(SearchHit { session: sessions::describe(caller, hit.summary)?, seq: hit.seq, excerpt: hit.excerpt })
    });
    Ok(SearchHits { hits: hits.collect::<Result<_, Failure>>()? })
}

pub async fn blob(caller: &Caller, params: GetBlob) -> Result<Blob, Failure> {
    let blobs = caller.services.store.blobs(&caller.session_id(&params.session)?);
    Ok(Blob { data: BASE64_STANDARD.encode(blobs.get(&params.blob).map_err(storage)?) })
}

pub async fn fork(caller: &Caller, params: ForkSession) -> Result<SessionInfo, Failure> {
    let source = caller.recovered(&params.session).await?;
    let copy = caller.sessions.open(&caller.services.store.fork(&source.id, params.before).map_err(storage)?)?;
    copy.recover().await?;
    if params.retitle {
        tell_apart(caller, &source, &copy).await?;
    }
    caller.services.announce(Notice::Session(copy.id.clone()));
    Ok(wire::info(copy.status()?))
}

/// Titles a copy "Title (fork)", or "Title (fork 2)" and so on if that is taken.
async fn tell_apart(caller: &Caller, source: &Session, copy: &Session) -> Result<(), Failure> {
    let summary = source.status()?.summary;
    let original = summary.tags.get("title").unwrap_or(&summary.preview);
    let is_number = |rest: &str| rest.strip_suffix(')').is_some_and(|it| it.trim().chars().all(|c| c.is_ascii_digit()));
    let stem = original.rsplit_once(" (fork").filter(|(_, rest)| is_number(rest)).map_or(&**original, |(stem, _)| stem);
    if stem.is_empty() {
        return Ok(());
    }
    let stem: String = stem.chars().take(STEM_CHARACTERS).collect();
    let query = Query { cwd: Some(summary.created.cwd.clone()), limit: 1000, ..Query::default() };
    let (neighbours, _) = caller.services.store.list(&query).map_err(storage)?;
    let taken: HashSet<_> = neighbours.iter().filter_map(|it| it.tags.get("title")).chain([original]).collect();
    let numbered = (2..).map(|number| format!("{stem} (fork {number})"));
    let title = std::iter::once(format!("{stem} (fork)")).chain(numbered).find(|title| !taken.contains(title));
    let tags = BTreeMap::from([("title".into(), title)]);
    copy.update(Changes { settings: |now: &Settings| Ok(now.clone()), names_provider: false, tags, archived: None })
        .await
}

pub async fn rewind(caller: &Caller, params: RewindSession) -> Result<Empty, Failure> {
    let session = caller.root_session(&params.session)?;
    if params.undo_edits {
        session.require_worktree()?;
    }
    let within = confinement::boundary(caller, &session)?;
    let rewind = Rewind {
        within: within.as_deref(),
        before: params.before,
        undoes_changes: params.undo_edits,
        stops_turn: params.stop,
    };
    session.rewind(rewind).await.map(|()| Empty {})
}
