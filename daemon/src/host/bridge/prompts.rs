//! Starting, steering and stopping turns.

use std::time::Duration;

use base::catalog;
use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::future::try_join_all;
use harness_api::{
    Accepted, Cancel, Compact, Delivery, EditQueued, Empty, ErrorCode, Failure, ImageData, Prompt, Resume, TurnOptions,
    WithdrawQueued, limits,
};
use session_store::record::TurnStatus;

use super::confinement::require_may_direct;
use super::{Caller, Scope, mcp_input};
use crate::boundary::permissions;
use crate::engine::session::{Message, QueueEdit, Session, TurnRequest};
use crate::engine::turn::OutputSchema;
use crate::host::wire;
use crate::io::failure::invalid;
use crate::io::{decoder, files};
use crate::workspace::find;

const ID_BYTES: usize = 200;

const LONGEST_HOLD_MS: u32 = 300_000;

pub async fn prompt(caller: &Caller, params: Prompt) -> Result<Accepted, Failure> {
    if params.id.is_empty() || params.id.len() > ID_BYTES {
        return Err(invalid(format!("A prompt needs an id of 1 to {ID_BYTES} bytes.")));
    }
    if params.images.is_empty() || !params.text.is_empty() {
        check_text(&params.text)?;
    }
    let images: Vec<_> = params.images.iter().map(image).collect::<Result<_, _>>()?;
    let mut text = params.text;
    let attached = match params.typed {
        Some(typed) if text.starts_with(&typed) => text.split_off(typed.len()),
        Some(_) => return Err(invalid("A prompt's text must begin with what is given as typed.")),
        None => String::new(),
    };
    let mut message = Message { id: params.id, text, steer: steers(params.delivery)?, ..Message::default() };
    if message.steer && params.options.output_schema.is_some() {
        return Err(invalid("A prompt with an output_schema needs a turn of its own, so it cannot steer."));
    }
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
    if catalog::invocation(&message.text).is_some() || !params.resources.is_empty() {
        // A prompt that is only sent again counts as it did, whatever has become of its command since.
        if let Some(after) = session.earlier_prompt(&message.id).await? {
            return Ok(Accepted { after });
        }
        expand(caller, &session, &mut message)?;
    }
    let unusable = |cause| invalid(format!("An image cannot be attached: {cause}."));
    let fitted = try_join_all(images.iter().map(|bytes| decoder::fit_image(bytes))).await.map_err(unusable)?;
    message.images = fitted.into_iter().map(|image| (image.bytes, image.media_type)).collect();
    mcp_input::expand(caller, &session, &request.options, &params.resources, &mut message).await?;
    message.expanded.iter_mut().chain([&mut message.text]).for_each(|text| *text += &attached);
    Ok(Accepted { after: session.prompt(message, request).await? })
}

pub async fn resume(caller: &Caller, params: Resume) -> Result<Accepted, Failure> {
    let request = turn_request(caller, params.options)?;
    let session = caller.root_session(&params.session)?;
    require_may_direct(caller, &session)?;
    Ok(Accepted { after: session.resume(request, params.keep_queue).await? })
}

pub async fn compact(caller: &Caller, params: Compact) -> Result<Accepted, Failure> {
    let request = TurnRequest { compact: true, ..turn_request(caller, TurnOptions::default())? };
    Ok(Accepted { after: caller.root_session(&params.session)?.resume(request, true).await? })
}

pub async fn cancel(caller: &Caller, params: Cancel) -> Result<Empty, Failure> {
    caller.session(&params.session)?.stop_turn(TurnStatus::Cancelled, params.prompt.as_ref()).await;
    Ok(Empty {})
}

pub async fn edit_queued(caller: &Caller, params: EditQueued) -> Result<Empty, Failure> {
    params.text.as_deref().map(check_text).transpose()?;
    let steer = params.delivery.map(steers).transpose()?;
    if params.hold_ms.is_some_and(|span| span > LONGEST_HOLD_MS) {
        return Err(invalid(format!("A hold may last {LONGEST_HOLD_MS} ms. Send it again to keep it.")));
    }
    let hold = params.hold_ms.map(|span| Duration::from_millis(span.into()));
    let session = caller.session(&params.session)?;
    require_may_direct(caller, &session)?;
    let mut rewritten = params.text.map(|text| Message { text, ..Message::default() });
    if let Some(message) = &mut rewritten {
        expand(caller, &session, message)?;
        mcp_input::expand(caller, &session, &TurnOptions::default(), &params.resources, message).await?;
    }
    session.edit_queued(&params.id, QueueEdit { rewritten, steer, hold }, &caller.env).await?;
    Ok(Empty {})
}

pub async fn withdraw_queued(caller: &Caller, params: WithdrawQueued) -> Result<Empty, Failure> {
    caller.session(&params.session)?.withdraw(&params.id).await.map(|()| Empty {})
}

/// Adds what the message's `/name` stands for, if that is a command or a skill.
fn expand(caller: &Caller, session: &Session, message: &mut Message) -> Result<(), Failure> {
    if catalog::invocation(&message.text).is_none() {
        return Ok(());
    }
    let config = caller.config()?;
    let boundary = session.client_boundary(&caller.env)?;
    let places = boundary.places(&caller.services.locations.home, &config, None);
    let packages = || find::packages(places.root(), places.cwd, &caller.env);
    let expansion = catalog::expand(&places, &message.text, session.id.as_str(), packages, limits::MESSAGE_BYTES);
    if let Some(catalog::Expansion { text, files }) = expansion.map_err(invalid)? {
        message.expanded = Some(text);
        message.files = files;
    }
    Ok(())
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
    options.output_schema.as_ref().map(OutputSchema::new).transpose()?;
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

pub(super) fn check_text(text: &str) -> Result<(), Failure> {
    if text.len() > limits::MESSAGE_BYTES {
        let most = limits::MESSAGE_BYTES >> 20;
        let message = format!("A message may have {most} MiB. Save the text to a file and name that instead.");
        return Err(Failure::new(ErrorCode::TooLarge, message));
    }
    if text.trim().is_empty() { Err(invalid("The message is empty.")) } else { Ok(()) }
}

pub(super) fn image(image: &ImageData) -> Result<Vec<u8>, Failure> {
    if image.data.len() > limits::IMAGE_BYTES.div_ceil(3) * 4 {
        let message = format!("An image may have {} MiB. Scale it down.", limits::IMAGE_BYTES >> 20);
        return Err(Failure::new(ErrorCode::TooLarge, message));
    }
    let bytes =
        BASE64_STANDARD.decode(&image.data).map_err(|error| invalid(format!("An image is not base64: {error}")))?;
    files::image::media_type(&bytes).ok_or_else(|| invalid("An image must be a PNG, JPEG, GIF or WebP."))?;
    Ok(bytes)
}
