//! Starting, steering and stopping turns, and answering their questions.

use base64::prelude::{BASE64_STANDARD, Engine};
use harness_api::{
    Accepted, AnswerApproval, Cancel, Compact, Delivery, EditQueued, Empty, ErrorCode, Failure, ImageData, Prompt,
    Resume, TurnOptions, WithdrawQueued, limits,
};
use session_store::record::{Answer, Decision, TurnStatus};

use super::confinement::{require_may_allow, require_may_direct};
use super::{Caller, Scope};
use crate::boundary::permissions;
use crate::engine::session::{Message, TurnRequest};
use crate::host::wire;
use crate::io::failure::invalid;
use crate::io::files;

const ID_BYTES: usize = 200;

pub async fn prompt(caller: &Caller, params: Prompt) -> Result<Accepted, Failure> {
    if params.id.is_empty() || params.id.len() > ID_BYTES {
        return Err(invalid(format!("A prompt needs an id of 1 to {ID_BYTES} bytes.")));
    }
    if params.images.is_empty() || !params.text.is_empty() {
        check_text(&params.text)?;
    }
    let images = params.images.iter().map(image).collect::<Result<_, _>>()?;
    let message = Message { id: params.id, text: params.text, images, steer: steers(params.delivery)? };
    let request = turn_request(caller, params.options)?;
    let session = caller.root_session(&params.session)?;
    if let Err(refusal) = require_may_direct(caller, &session) {
        // A device that is only asking again must not be told that its prompt was not taken.
        return session.earlier_prompt(&message.id).await?.map(|after| Accepted { after }).ok_or(refusal);
    }
    if !params.files.is_empty() {
        let boundary = session.client_boundary(&caller.env)?;
        for file in params.files {
            if let Some(reason) = boundary.withholds(&session.created.cwd.join(&file)) {
                return Err(invalid(format!("{file} cannot be attached. {reason}")));
            }
        }
    }
    Ok(Accepted { after: session.prompt(message, request).await? })
}

pub async fn resume(caller: &Caller, params: Resume) -> Result<Accepted, Failure> {
    let request = turn_request(caller, params.options)?;
    let session = caller.root_session(&params.session)?;
    require_may_direct(caller, &session)?;
    Ok(Accepted { after: session.resume(request).await? })
}

pub async fn compact(caller: &Caller, params: Compact) -> Result<Accepted, Failure> {
    let request = TurnRequest { compact: true, ..turn_request(caller, TurnOptions::default())? };
    Ok(Accepted { after: caller.root_session(&params.session)?.resume(request).await? })
}

pub async fn cancel(caller: &Caller, params: Cancel) -> Result<Empty, Failure> {
    caller.session(&params.session)?.stop_turn(TurnStatus::Cancelled, params.prompt.as_ref()).await;
    Ok(Empty {})
}

pub async fn edit_queued(caller: &Caller, params: EditQueued) -> Result<Empty, Failure> {
    params.text.as_deref().map(check_text).transpose()?;
    let steer = params.delivery.map(steers).transpose()?;
    let session = caller.session(&params.session)?;
    require_may_direct(caller, &session)?;
    session.edit_queued(&params.id, params.text, steer, &caller.env).await?;
    Ok(Empty {})
}

pub async fn withdraw_queued(caller: &Caller, params: WithdrawQueued) -> Result<Empty, Failure> {
    caller.session(&params.session)?.withdraw(&params.id).await.map(|()| Empty {})
}

pub async fn answer(caller: &Caller, params: AnswerApproval) -> Result<Empty, Failure> {
    let decision = wire::stored_decision(params.decision)?;
    let session = caller.session(&params.session)?;
    let question = session.open_question(&params.approval)?;
    match decision {
        Decision::Always => caller.require(Scope::Administer, "save a rule")?,
        Decision::Allow => require_may_allow(caller, &session, &question.topic)?,
        _ => {}
    }
    let message = match params.message.filter(|message| decision == Decision::Deny && !message.trim().is_empty()) {
        Some(message) => {
            require_may_direct(caller, &session)?;
            Some(session.masker(&caller.env)?.mask(&message).text)
        }
        None => None,
    };
    session.answer(&params.approval, Answer::Approval { decision, message }).await.map(|()| Empty {})
}

fn steers(delivery: Delivery) -> Result<bool, Failure> {
    match delivery {
        Delivery::Queue | Delivery::Steer => Ok(delivery == Delivery::Steer),
        _ => Err(wire::not_among(&[Delivery::Queue, Delivery::Steer])),
    }
}

fn turn_request(caller: &Caller, options: TurnOptions) -> Result<TurnRequest, Failure> {
    if !options.allow.is_empty() || !options.mcp_servers.is_empty() {
        caller.require(Scope::Administer, "bring rules or MCP servers")?;
    }
    permissions::check_rules(&options.allow)?;
    if options.max_steps == Some(0) {
        return Err(invalid("max_steps must be at least 1."));
    }
    if options.max_cost.is_some_and(|usd| !base::config::is_cost_limit(usd)) {
        return Err(invalid("max_cost must be above 0, in dollars."));
    }
    if options.max_cost.zip(caller.config().ok().and_then(|it| it.max_turn_cost)).is_some_and(|(own, most)| own > most)
    {
        caller.require(Scope::Administer, "raise the limit on a turn's cost")?;
    }
    Ok(TurnRequest { env: caller.env.clone(), options, compact: false })
}

fn check_text(text: &str) -> Result<(), Failure> {
    if text.len() > limits::MESSAGE_BYTES {
        let most = limits::MESSAGE_BYTES >> 20;
        let message = format!("A message may have {most} MiB. Save the text to a file and name that instead.");
        return Err(Failure::new(ErrorCode::TooLarge, message));
    }
    if text.trim().is_empty() { Err(invalid("The message is empty.")) } else { Ok(()) }
}

fn image(image: &ImageData) -> Result<(Vec<u8>, &'static str), Failure> {
    if image.data.len() > limits::IMAGE_BYTES.div_ceil(3) * 4 {
        let message = format!("An image may have {} MiB. Scale it down.", limits::IMAGE_BYTES >> 20);
        return Err(Failure::new(ErrorCode::TooLarge, message));
    }
    let bytes =
        BASE64_STANDARD.decode(&image.data).map_err(|error| invalid(format!("An image is not base64: {error}")))?;
    let kind = files::image::media_type(&bytes).ok_or_else(|| invalid("An image must be a PNG, JPEG, GIF or WebP."))?;
    Ok((bytes, kind))
}
