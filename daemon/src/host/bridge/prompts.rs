//! Starting, steering and stopping turns, and answering their questions.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use harness_api::{
    Accepted, AnswerApproval, Cancel, Compact, Delivery, EditQueued, Empty, ErrorCode, Failure, ImageData, Prompt,
    Resume, TurnOptions, WithdrawQueued, limits,
};
use session_store::record::TurnStatus;

use super::Caller;
use crate::boundary::permissions;
use crate::engine::session::{Brief, Message, Session};
use crate::host::wire;
use crate::io::environment::Environment;
use crate::io::failure::{blocking, invalid};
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
    let message = Message { id: params.id, text: params.text, images, steer: params.delivery == Delivery::Steer };
    let brief = brief(caller, params.options)?;
    let session = caller.root_session(&params.session).await?;
    check_attached(session.clone(), params.files, caller.env.clone()).await?;
    Ok(Accepted { after: session.prompt(message, brief).await? })
}

async fn check_attached(session: Arc<Session>, files: Vec<String>, env: Environment) -> Result<(), Failure> {
    if files.is_empty() {
        return Ok(());
    }
    blocking(move || {
        let boundary = session.daemon.permissions.boundary_for_client(&session, &env)?;
        let withheld = files.iter().find_map(|file| Some((file, boundary.withholds(&session.created.cwd.join(file))?)));
        withheld.map_or(Ok(()), |(file, reason)| Err(invalid(format!("{file} cannot be attached. {reason}"))))
    })
    .await
}

pub async fn resume(caller: &Caller, params: Resume) -> Result<Accepted, Failure> {
    let brief = brief(caller, params.options)?;
    Ok(Accepted { after: caller.root_session(&params.session).await?.resume(brief).await? })
}

pub async fn compact(caller: &Caller, params: Compact) -> Result<Accepted, Failure> {
    let brief = Brief { compact: true, ..brief(caller, TurnOptions::default())? };
    Ok(Accepted { after: caller.root_session(&params.session).await?.resume(brief).await? })
}

pub async fn cancel(caller: &Caller, params: Cancel) -> Result<Empty, Failure> {
    caller.session(&params.session).await?.stop_turn_with(params.prompt.as_ref(), TurnStatus::Cancelled).await;
    Ok(Empty {})
}

pub async fn edit_queued(caller: &Caller, params: EditQueued) -> Result<Empty, Failure> {
    params.text.as_deref().map(check_text).transpose()?;
    let steer = params.delivery.map(|delivery| delivery == Delivery::Steer);
    caller.session(&params.session).await?.edit_queued(&params.id, params.text, steer, &caller.env).await?;
    Ok(Empty {})
}

pub async fn withdraw_queued(caller: &Caller, params: WithdrawQueued) -> Result<Empty, Failure> {
    caller.session(&params.session).await?.withdraw(&params.id).await.map(|()| Empty {})
}

pub async fn answer(caller: &Caller, params: AnswerApproval) -> Result<Empty, Failure> {
    let decision = wire::stored_decision(params.decision);
    caller.session(&params.session).await?.answer(&params.approval, decision, params.message).await.map(|()| Empty {})
}

fn brief(caller: &Caller, options: TurnOptions) -> Result<Brief, Failure> {
    permissions::check_rules(&options.allow)?;
    if options.max_steps == Some(0) {
        return Err(invalid("max_steps must be at least 1."));
    }
    Ok(Brief { env: caller.env.clone(), options, compact: false })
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
