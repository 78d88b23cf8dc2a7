//! Reads what a router says in its answer: where it sent the request on to, and who answered. Any endpoint can send
//! these headers, so they are taken as short lines of text and nothing more.

use base::router::{ACCOUNT_HEADER, MODEL_HEADER, SENT_TO_HEADER};
use model_wire::refusal::readable;
use percent_encoding::percent_decode;
use session_store::ledger::Onward;
use session_store::record::AnsweredBy;

use super::header::HeaderMap;
use super::{Redactor, StatusCode};

const MOST_ACCOUNTS: usize = 64;

/// Who gets a request, as far as that says whether it may go on from there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Recipient {
    Router,
    /// It may turn out to be a router.
    Provider,
    /// Its word on where a request went is not taken.
    Other,
}

/// Empty if a router answered by itself. None if the answer is not a router's, or does not say.
pub fn sent_to(
    recipient: Recipient,
    status: StatusCode,
    headers: &HeaderMap,
    redactor: &Redactor,
) -> Option<Vec<Onward>> {
    if recipient == Recipient::Other {
        return None;
    }
    let Some(header) = headers.get(SENT_TO_HEADER) else {
        // A server's error may come from a proxy in front of the router, which has sent the request on meanwhile.
        return (recipient == Recipient::Router && !status.is_server_error()).then(Vec::new);
    };
    let list = redactor.text(&String::from_utf8_lossy(header.as_bytes()));
    let items = list.split(',').filter(|item| !item.trim().is_empty()).take(MOST_ACCOUNTS);
    let onward = items.map(|item| {
        let (account, host) = item.split_once('=').unwrap_or((item, "an unnamed host"));
        Onward { account: readable(account), host: readable(host) }
    });
    Some(onward.collect())
}

pub fn answered_by(headers: &HeaderMap, redactor: &Redactor) -> Option<AnsweredBy> {
    let text = |name: &str| {
        let decoded = percent_decode(headers.get(name)?.as_bytes()).decode_utf8_lossy();
        Some(readable(&redactor.text(&decoded))).filter(|text| !text.is_empty())
    };
    Some(AnsweredBy { account: text(ACCOUNT_HEADER)?, model: text(MODEL_HEADER) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_routers_own_answer_says_that_a_request_went_no_further() {
        let without_header = |recipient, status| sent_to(recipient, status, &HeaderMap::new(), &Redactor::default());
        assert_eq!(without_header(Recipient::Router, StatusCode::PAYMENT_REQUIRED), Some(Vec::new()));
        assert_eq!(without_header(Recipient::Router, StatusCode::GATEWAY_TIMEOUT), None);
        assert_eq!(without_header(Recipient::Provider, StatusCode::OK), None);
    }
}
