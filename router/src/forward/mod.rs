//! Tries the accounts of a request's route until one answers.

mod adaptations;
mod answer;
mod attempt;
mod content_log;
mod error;
mod limit;
mod meter;
mod passthrough;
mod quote;
mod stream;
mod whole;
mod writer;

use base::router::{ACCOUNT_HEADER, MODEL_HEADER, SENT_TO_HEADER};
use hyper::StatusCode;
use hyper::header::HeaderValue;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use self::attempt::Attempts;
use self::error::AttemptError;
use crate::config::Target;
use crate::digest::{self, Digest};
use crate::failure::{Failure, Response};
use crate::request::{Operation, Request};
use crate::state::{Router, Setup};

const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'%');

pub async fn forward(router: &Router, setup: &Setup, request: Request) -> Response {
    let Some(mut targets) = setup.config.routes.targets(&request.model, &setup.config.accounts) else {
        return unknown_model(setup, &request.model).response();
    };
    let has_choice = targets.len() > 1;
    let name = request.previous_response.as_ref().map_or(&request.conversation[..], String::as_bytes);
    let conversation = pin_key(&request.client.name, &request.model, name);
    let pinned = if has_choice && !request.is_new { router.records.noted(&conversation) } else { None };
    let own = put_in_order(&mut targets, pinned.as_deref(), setup, &request);
    // A count of tokens says nothing of an account, or of where a conversation is.
    let is_reply = request.operation != Operation::CountTokens;
    let mut errors = Vec::new();
    let mut sent_to = Vec::new();
    for (position, target) in targets.iter().enumerate() {
        let account = &setup.accounts[&target.account];
        let has_next = position + 1 < targets.len();
        let logs_content = setup.config.log_content;
        let mut attempts = Attempts {
            router,
            request: &request,
            account,
            target,
            has_choice,
            has_next,
            logs_content,
            has_sent: false,
        };
        let outcome = attempts.run().await;
        sent_to.extend(attempts.has_sent.then(|| format!("{}={}", target.account, account.config.host())));
        match outcome {
            Ok(response) => {
                if is_reply {
                    account.rests.wake(&target.model);
                }
                if is_reply && has_choice {
                    router.records.note(&conversation, &target.to_string());
                }
                return with_route_headers(response, Some(target), &sent_to);
            }
            // What a spare refuses, as one with a smaller window, may be fine for the conversation's own account.
            Err(error) if error.is_about_request() && *target == own => {
                return with_route_headers(error.response(), Some(target), &sent_to);
            }
            Err(error) => {
                if is_reply {
                    error.rest(&account.rests, &target.model);
                }
                errors.push((target, error));
            }
        }
    }
    let (target, error) = AttemptError::most_useful(errors);
    with_route_headers(error.response(), target, &sent_to)
}

/// Puts the conversation's own target first, and those that rest last. Gives the own one: the one that the conversation
/// is `pinned` to, else the route's first.
fn put_in_order(targets: &mut Vec<Target>, pinned: Option<&str>, setup: &Setup, request: &Request) -> Target {
    let pinned = pinned.and_then(|pinned| targets.iter().find(|target| target.to_string() == pinned)).cloned();
    // No other account has the stored response that the request goes on from.
    if let (Some(pinned), Some(_)) = (&pinned, &request.previous_response) {
        *targets = vec![pinned.clone()];
    }
    let own = pinned.unwrap_or_else(|| targets[0].clone());
    targets.sort_by_key(|target| (setup.accounts[&target.account].rests.is_resting(&target.model), *target != own));
    own
}

/// Stands for a conversation of one client on one route.
fn pin_key(client: &str, route: &str, conversation: &[u8]) -> Digest {
    digest::of_parts(&[client.as_bytes(), route.as_bytes(), conversation])
}

/// Adds who answered, and where the request went.
fn with_route_headers(mut response: Response, target: Option<&Target>, sent_to: &[String]) -> Response {
    let headers = [
        (ACCOUNT_HEADER, target.map(|target| target.account.clone())),
        (MODEL_HEADER, target.map(|target| utf8_percent_encode(&target.model, ESCAPED).to_string())),
        (SENT_TO_HEADER, Some(sent_to.join(", ")).filter(|list| !list.is_empty())),
    ];
    for (name, value) in headers {
        if let Some(Ok(value)) = value.map(HeaderValue::try_from) {
            response.headers_mut().insert(name, value);
        }
    }
    response
}

fn unknown_model(setup: &Setup, model: &str) -> Failure {
    let routes = base::text::some_of(setup.config.routes.names(), 10);
    let next = match (base::text::some_of(setup.accounts.keys(), 10), routes.is_empty()) {
        (accounts, _) if accounts.is_empty() => "There is no account yet: run `horonrouter accounts add`.".into(),
        (accounts, true) => format!("Write ACCOUNT:MODEL, with one of the accounts {accounts}."),
        (accounts, false) => format!("Name a route ({routes}), or write ACCOUNT:MODEL with an account ({accounts})."),
    };
    Failure::new(StatusCode::NOT_FOUND, "model_not_found", format!("No route is named \"{model}\". {next}"))
}
