//! Words a failed request for people: what happened, in the server's own words where it had any, and the next step.

use base::advice;
use harness_api::{ErrorCode, Failure};
use model_wire::refusal::{Cause, Kind};
use model_wire::stream::{MAX_CALLS, MAX_REPLY_BYTES};
use provider_core::{Api, Preset, Profile};

use super::exchange::{AttemptError, Routed};
use super::retry;
use crate::io::egress::{self, Redactor};

/// What happened, in a sentence.
pub fn cause(error: &AttemptError, profile: &Profile) -> String {
    let host = if profile.finds_router() { "horonrouter".into() } else { egress::host(&profile.base_url) };
    let mut sentence = match error {
        AttemptError::Transport(error) => error.to_string(),
        AttemptError::NoRouter => "The router is not running".into(),
        AttemptError::Refused(refusal, _) if refusal.words.is_empty() => format!("{host} answered {}", refusal.status),
        AttemptError::Refused(refusal, _) => {
            format!("{host} answered {}: {}", refusal.status, refusal.words.trim_start_matches("horonrouter: "))
        }
        AttemptError::Broken(cause) => format!("The reply from {host} is incomplete: {cause}"),
        AttemptError::NotAReply(start) => {
            format!("{host} answered, but not as a {} endpoint does: {start}", profile.api.name())
        }
        AttemptError::Silent(limit) => format!("{host} sent nothing new for {} seconds", limit.as_secs()),
        AttemptError::TooLarge => {
            format!("The reply from {host} passed the limit of {} MiB or {MAX_CALLS} calls", MAX_REPLY_BYTES >> 20)
        }
    };
    if !sentence.ends_with(['.', '!', '?', '…']) {
        sentence.push('.');
    }
    if let AttemptError::Refused(_, Routed { sent_to, .. }) = error
        && !sent_to.is_empty()
    {
        let accounts: Vec<String> = sent_to.iter().map(|to| format!("{} ({})", to.account, to.host)).collect();
        sentence += &format!(" It had sent the request on to {}.", accounts.join(", then "));
    }
    sentence
}

/// The endpoint has said that the model wants requests in another format.
pub fn other_format(error: &AttemptError, profile: &Profile, api: Api) -> Failure {
    let next = match refuser(error) {
        None => advice::USE_FORMAT.with(&[api.name(), &profile.name]),
        Some(account) => format!("Set api = \"{}\" under [accounts.{account}] in router.toml.", api.name()),
    };
    Failure::new(ErrorCode::WrongPath, format!("{} {next}", cause(error, profile)))
}

pub fn failure(error: &AttemptError, profile: &Profile) -> Failure {
    use egress::Error;
    let code = match error {
        _ if error.lacks_account_key() => ErrorCode::Auth,
        AttemptError::Transport(Error::Ledger(_)) => ErrorCode::Storage,
        AttemptError::Transport(Error::Connect { .. } | Error::Setup(_))
        | AttemptError::NoRouter
        | AttemptError::Silent(_) => ErrorCode::Unreachable,
        AttemptError::Transport(Error::Redirect { .. }) | AttemptError::NotAReply(_) => ErrorCode::WrongPath,
        AttemptError::Transport(_) | AttemptError::Broken(_) | AttemptError::TooLarge => ErrorCode::Provider,
        AttemptError::Refused(refusal, _) => retry::code(refusal.kind(), refusal.status, refusal.wait),
    };
    let next = router_advice(code, error, profile).unwrap_or_else(|| advice(code, error, profile));
    Failure::new(code, format!("{} {next}", cause(error, profile)).trim_end())
}

/// The next step, if that is at the router and not in Horon's profile.
fn router_advice(code: ErrorCode, error: &AttemptError, profile: &Profile) -> Option<String> {
    let account = refuser(error).unwrap_or_default();
    let is_providers = !account.is_empty();
    Some(match code {
        _ if matches!(error, AttemptError::NoRouter) => "Start it with `horonrouter serve`, and try again.".into(),
        ErrorCode::Unreachable if profile.finds_router() => "`horonrouter status` says how the router is doing.".into(),
        ErrorCode::Auth if is_providers => format!(
            "The key is that of the router's account, not Horon's. Replace it where the router finds it, or with \
             `horonrouter accounts add {account}`."
        ),
        ErrorCode::Auth if profile.finds_router() || error.lacks_account_key() => {
            "`horonrouter accounts list` shows the router's accounts.".into()
        }
        ErrorCode::WrongPath if is_providers => {
            format!("Check base_url and api under [accounts.{account}] in router.toml.")
        }
        ErrorCode::WrongPath if profile.finds_router() => advice::ROUTER_TAKES_CHAT.with(&[&profile.name]),
        ErrorCode::Quota if is_providers => {
            format!("Add credit to the router's account {account}, or another account to the route, then continue.")
        }
        ErrorCode::Quota if profile.is_router() => "`horonrouter usage` shows what was spent.".into(),
        _ => return None,
    })
}

/// The router's account whose provider refused. Its name goes into a command for the person to run, so one that no
/// router would give is left out.
fn refuser(error: &AttemptError) -> Option<&str> {
    let AttemptError::Refused(_, Routed { refuser: Some(name), .. }) = error else { return None };
    Some(if base::router::is_plain(name) { name } else { "NAME" })
}

fn advice(code: ErrorCode, error: &AttemptError, profile: &Profile) -> String {
    use egress::Error;
    let name = &profile.name;
    let base_url = Redactor::default().url(&profile.base_url);
    match (code, error) {
        (_, AttemptError::Transport(Error::Ledger(_) | Error::Setup(_))) => String::new(),
        (ErrorCode::Unreachable, _) if egress::is_loopback(&profile.base_url) => {
            let preset = profile.preset.and_then(Preset::named).filter(|preset| preset.base_url == base_url);
            let other = preset.and_then(|preset| preset.other_url);
            let moved = other.map(|url| format!(" Newer versions listen at {url}.")).unwrap_or_default();
            advice::CHECK_SERVER.with(&[name]) + &moved
        }
        (ErrorCode::Unreachable, _) => advice::CHECK_NETWORK.with(&[name]),
        (ErrorCode::WrongPath, _) if profile.api != Api::Chat => format!(
            "{} If this one has no /{} route, {}",
            advice::CHECK_PATH.with(&[&base_url]),
            profile.api.route(),
            advice::USE_CHAT.with(&[name])
        ),
        (ErrorCode::WrongPath, _) => advice::CHECK_PATH.with(&[&base_url]),
        (ErrorCode::Auth, _) => match &profile.api_key_env {
            Some(variable) => advice::CHECK_VARIABLE.with(&[variable, name]),
            None => advice::CHECK_KEY.with(&[name, name]),
        },
        (ErrorCode::UnknownModel, _) if model_catalog::listing::is_azure(profile) => {
            "On Azure, the model is the name that you gave its deployment.".into()
        }
        (ErrorCode::UnknownModel, _) => advice::LIST_MODELS.text().into(),
        (ErrorCode::NoToolSupport, _) => {
            "Horon needs tool calls: turn them on in the server, or choose another model.".into()
        }
        (ErrorCode::Quota, AttemptError::Refused(refusal, _)) if refusal.wait.is_some() => {
            "This quota is for the day, or the account's plan has none for the model. Continue when it is renewed, \
             raise it, or choose another model."
                .into()
        }
        (ErrorCode::Quota, _) => "Add credit to the account or choose another profile, then continue.".into(),
        (ErrorCode::ContextOverflow, _) => "Send less at once, or use a model with a larger window.".into(),
        (_, AttemptError::Refused(refusal, _)) if refusal.kind() == Kind::Final(Cause::OverRate) => {
            "This one request is more than the account may use in a minute, so waiting does not help. Raise the \
             account's rate limit, or choose another model."
                .into()
        }
        (ErrorCode::RateLimited, AttemptError::Refused(refusal, _)) => {
            let minutes = refusal.wait.map_or(1, |wait| wait.as_secs().div_ceil(60).max(1));
            advice::CONTINUE_LATER.with(&[&minutes.to_string()])
        }
        _ => advice::CONTINUE.text().into(),
    }
}
