//! A session's past: reading it, searching it and going back in it.

use base64::prelude::{BASE64_STANDARD, Engine};
use harness_api::{
    Blob, Empty, Failure, ForkSession, GetBlob, GetHistory, HistoryPage, RewindSession, SearchHit, SearchHits,
    SearchSessions, SessionInfo,
};

use super::{Caller, page_size, sessions};
use crate::engine::session::Rewind;
use crate::host::daemon::News;
use crate::host::wire;
use crate::io::failure::{blocking, invalid, storage};

const QUERY_BYTES: usize = 1000;

pub async fn page(caller: &Caller, params: GetHistory) -> Result<HistoryPage, Failure> {
    let session = caller.recovered(&params.session).await?;
    blocking(move || {
        let page =
            session.daemon.store.page(&session.id, params.before, page_size(params.limit, 200)).map_err(storage)?;
        let events = page.records.into_iter().filter_map(|record| wire::event(&session.id, record)).collect();
        Ok(HistoryPage { events, before: page.before, last_seq: page.last_seq })
    })
    .await
}

pub async fn search(caller: &Caller, params: SearchSessions) -> Result<SearchHits, Failure> {
    if params.query.trim().is_empty() || params.query.len() > QUERY_BYTES {
        return Err(invalid(format!("Search for a text of 1 to {QUERY_BYTES} bytes.")));
    }
    let daemon = caller.daemon.clone();
    blocking(move || {
        let found = daemon.store.search(&params.query, page_size(params.limit, 50)).map_err(storage)?;
        let hits = found.into_iter().map(|hit| {
            Ok(SearchHit { session: sessions::describe(&daemon, hit.summary)?, seq: hit.seq, excerpt: hit.excerpt })
        });
        Ok(SearchHits { hits: hits.collect::<Result<_, Failure>>()? })
    })
    .await
}

pub async fn blob(caller: &Caller, params: GetBlob) -> Result<Blob, Failure> {
    let blobs = caller.daemon.store.blobs(&caller.session_id(&params.session)?);
    blocking(move || Ok(Blob { data: BASE64_STANDARD.encode(blobs.get(&params.blob).map_err(storage)?) })).await
}

pub async fn fork(caller: &Caller, params: ForkSession) -> Result<SessionInfo, Failure> {
    let source = caller.recovered(&params.session).await?;
    let copy = blocking(move || {
        let (daemon, id) = (&source.daemon, &source.id);
        daemon.sessions.open(&daemon.store.fork(id, params.before).map_err(storage)?)
    })
    .await?;
    copy.recover().await?;
    caller.daemon.announce(News::Session(copy.id.clone()));
    Ok(wire::info(copy.glance()?))
}

pub async fn rewind(caller: &Caller, params: RewindSession) -> Result<Empty, Failure> {
    let session = caller.root_session(&params.session).await?;
    if params.undo_edits {
        session.require_worktree()?;
    }
    let rewind = Rewind { before: params.before, undoes_changes: params.undo_edits, stops_turn: params.stop };
    session.rewind(rewind).await.map(|()| Empty {})
}
