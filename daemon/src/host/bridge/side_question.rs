//! A question about a conversation that stays out of it.

use std::sync::Arc;

use harness_api::{
    AskSideQuestion, CancelSideQuestion, Empty, ErrorCode, Failure, PartialSideAnswer, PeekSideAnswer, SideAnswer,
    limits,
};

use super::Caller;
use crate::engine::side_question;
use crate::io::failure::invalid;

const ID_BYTES: usize = 100;

pub async fn ask(caller: &Caller, params: AskSideQuestion) -> Result<SideAnswer, Failure> {
    let AskSideQuestion { session, question, earlier, id } = params;
    let earlier_bytes: usize = earlier.iter().map(|exchange| exchange.question.len() + exchange.answer.len()).sum();
    if question.len() + earlier_bytes > limits::MESSAGE_BYTES {
        let most = limits::MESSAGE_BYTES >> 20;
        let message = format!("A side question may have {most} MiB, with those before it. Shorten it.");
        return Err(Failure::new(ErrorCode::TooLarge, message));
    }
    if question.trim().is_empty() {
        return Err(invalid("The question is empty."));
    }
    let session = caller.root_session(&session)?;
    let asking = |so_far| side_question::ask(&session, &caller.env, &earlier, &question, so_far);
    let Some(id) = id else { return asking(Arc::default()).await };
    let answered = caller.side_questions.run((session.id.clone(), checked(id)?), asking).await;
    answered.unwrap_or(Ok(SideAnswer::default()))
}

pub async fn peek(caller: &Caller, params: PeekSideAnswer) -> Result<PartialSideAnswer, Failure> {
    Ok(PartialSideAnswer { text: caller.side_questions.so_far(&(caller.session_id(&params.session)?, params.id)) })
}

pub async fn cancel(caller: &Caller, params: CancelSideQuestion) -> Result<Empty, Failure> {
    caller.side_questions.cancel(&(caller.session_id(&params.session)?, checked(params.id)?));
    Ok(Empty {})
}

fn checked(id: String) -> Result<String, Failure> {
    if id.len() > ID_BYTES { Err(invalid(format!("A side question's id may have {ID_BYTES} bytes."))) } else { Ok(id) }
}
