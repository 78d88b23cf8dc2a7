//! Shows the ledger: what was sent, and any one request exactly.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use harness_api::{
    Connection, EgressEntry, EgressPage, EgressRequest, Failure, GetEgress, HostTotal, ListEgress, Onward, OnwardTotal,
    SessionId,
};
use session_store::ledger::{self, Entry, Ledger};

use super::{Caller, page_size};
use crate::io::failure::storage;

const DAEMONS_LEDGER: &str = "daemon";
const CUT_OFF: &str = "The daemon ended while it was open.";

pub async fn list(caller: &Caller, params: ListEgress) -> Result<EgressPage, Failure> {
    let page = ledger(caller, params.session)?.page(params.before, page_size(params.limit, 200)).map_err(storage)?;
    Ok(EgressPage {
        entries: page.entries.into_iter().map(|it| entry(caller, it)).collect(),
        before: page.before,
        hosts: page.hosts.into_iter().map(host_total).collect(),
    })
}

pub async fn get(caller: &Caller, params: GetEgress) -> Result<EgressRequest, Failure> {
    let sent = ledger(caller, params.session)?.get(params.id).map_err(storage)?;
    let (body, base64) = match sent.body.map(String::from_utf8).transpose() {
        Ok(text) => (text, false),
        Err(binary) => (Some(BASE64_STANDARD.encode(binary.as_bytes())), true),
    };
    let new_start = sent.new.start;
    let new_end = sent.new.end;
    Ok(EgressRequest { entry: entry(caller, sent.entry), body, base64, sha256: sent.sha256, new_start, new_end })
}

fn ledger(caller: &Caller, session: Option<SessionId>) -> Result<Ledger, Failure> {
    let session = session.filter(|id| id.0 != DAEMONS_LEDGER).map(|id| caller.session_id(&id)).transpose()?;
    Ok(caller.services.store.ledger(session.as_ref()))
}

fn host_total(total: ledger::HostTotal) -> HostTotal {
    let ledger::HostTotal { host, requests, unsent, bytes, router, sent_to } = total;
    let onward = |ledger::OnwardTotal { to, requests }| OnwardTotal { account: to.account, host: to.host, requests };
    HostTotal { host, requests, unsent, bytes, router, sent_to: sent_to.into_iter().map(onward).collect() }
}

fn entry(caller: &Caller, entry: Entry) -> EgressEntry {
    let Entry { id, time, purpose, method, url, host, bytes, files, secrets, connection, router, sent_to, unsent } =
        entry;
    let connection = connection.map(|ledger::Connection { command, received, failure }| {
        let was_cut_off = received.is_none() && time < caller.services.began;
        Connection { command, received, failure: failure.or(was_cut_off.then(|| CUT_OFF.into())) }
    });
    let masked = secrets.len() as u64;
    let onward = |ledger::Onward { account, host }| Onward { account, host };
    let sent_to = sent_to.map(|all| all.into_iter().map(onward).collect());
    EgressEntry {
        id,
        time,
        purpose,
        method,
        url,
        host,
        bytes,
        unsent,
        files,
        masked,
        secrets,
        connection,
        router,
        sent_to,
    }
}
