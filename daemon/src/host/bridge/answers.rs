//! Answers to questions of every kind. A part that does not fit its question is refused, never dropped.

use harness_api::{AnswerApproval, Empty, ErrorCode, Failure};
use session_store::record::{Answer, Decision, Mode, Topic};

use super::confinement::{require_may_allow, require_may_direct};
use super::{Caller, Scope};
use crate::engine::session::Session;
use crate::host::wire;
use crate::io::failure::invalid;
use crate::tools::mcp::form::{self, Values};

/// All of an answer has to fit in a tool's result.
const ANSWER_BYTES: usize = 40_000;
const DENIAL: Answer = Answer::Approval { decision: Decision::Deny, message: None };

pub async fn answer(caller: &Caller, params: AnswerApproval) -> Result<Empty, Failure> {
    let decision = wire::stored_decision(params.decision)?;
    let session = caller.session(&params.session)?;
    let topic = session.open_question(&params.approval)?.topic;
    check_parts(&params, decision, &topic)?;
    let answer = match (&topic, decision) {
        _ if params.dismissed => Answer::Dismissed,
        (_, Decision::Deny) => {
            let message = params.message.as_ref().filter(is_given);
            Answer::Approval { decision, message: message.map(|it| words(caller, &session, it)).transpose()? }
        }
        (Topic::Questions { .. }, _) => to_questions(caller, &session, &params.answers.unwrap_or_default())?,
        (Topic::Plan { plan, mode }, _) => to_plan(caller, &session, &params, plan, *mode)?,
        (Topic::Form { schema, .. }, _) => {
            require_may_direct(caller, &session)?;
            let is_bare = params.values.is_none();
            match form::fill(schema, params.values.unwrap_or_default()) {
                Ok(values) => {
                    let stored = Answer::Form { values: form::masked(schema, &values, &session.masker(&caller.env)?) };
                    let answering = session.answer_masked(&params.approval, stored, Answer::Form { values });
                    return answering.await.map(|()| Empty {});
                }
                // A client that allows whatever it is asked would leave the form open for ever.
                Err(_) if is_bare => DENIAL,
                Err(complaints) => return Err(invalid(complaints)),
            }
        }
        (Topic::Link { .. }, _) => Answer::Form { values: Values::new() },
        (_, Decision::Always) => {
            caller.require(Scope::Administer, "save a rule")?;
            Answer::Approval { decision, message: None }
        }
        (_, Decision::Allow) => {
            require_may_allow(caller, &session, &topic)?;
            Answer::Approval { decision, message: None }
        }
    };
    session.answer(&params.approval, answer).await.map(|()| Empty {})
}

/// To answer none of the questions is to deny them.
fn to_questions(caller: &Caller, session: &Session, given: &[Vec<String>]) -> Result<Answer, Failure> {
    let each = |answer: &Vec<String>| answer.iter().filter(is_given).map(|it| words(caller, session, it)).collect();
    let answers: Vec<Vec<String>> = given.iter().map(each).collect::<Result<_, _>>()?;
    Ok(if answers.iter().all(Vec::is_empty) { DENIAL } else { Answer::Questions { answers } })
}

/// Approves the `proposed` plan, which was to go on in the mode `next`.
fn to_plan(
    caller: &Caller,
    session: &Session,
    params: &AnswerApproval,
    proposed: &str,
    next: Mode,
) -> Result<Answer, Failure> {
    // The person may have left plan mode by hand while the plan was open.
    let usual = Some(session.root_settings()?.mode).filter(|now| *now != Mode::Plan).unwrap_or(next);
    let chosen = params.mode.map(wire::stored_mode).transpose()?;
    match chosen {
        Some(Mode::Plan | Mode::ReadOnly) => return Err(invalid("A plan goes on in the mode ask, workspace or full.")),
        Some(Mode::Full) => caller.require(Scope::Administer, "choose the full mode")?,
        Some(Mode::Ask | Mode::Workspace) | None => {}
    }
    require_may_direct(caller, session)?;
    let plan = params.plan.as_ref().map(|plan| words(caller, session, &plan.replace("\r\n", "\n"))).transpose()?;
    Ok(Answer::Plan { plan: plan.filter(|plan| plan != proposed), mode: chosen.unwrap_or(usual) })
}

/// The person's words reach the model, so they need the same right and the same masking as a prompt.
fn words(caller: &Caller, session: &Session, text: &str) -> Result<String, Failure> {
    require_may_direct(caller, session)?;
    Ok(session.masker(&caller.env)?.mask(text.trim()).text)
}

fn is_given(text: &&String) -> bool {
    !text.trim().is_empty()
}

fn check_parts(params: &AnswerApproval, decision: Decision, topic: &Topic) -> Result<(), Failure> {
    let AnswerApproval { answers, plan, mode, values, dismissed, .. } = params;
    let texts = answers.iter().flatten().flatten().chain(plan).map(String::len);
    let fields = values.iter().flatten().map(|(_, value)| value.to_string().len());
    if texts.chain(fields).sum::<usize>() > ANSWER_BYTES {
        let message =
            format!("An answer may have {ANSWER_BYTES} bytes. Save the text to a file and name that instead.");
        return Err(Failure::new(ErrorCode::TooLarge, message));
    }
    let allowed = Some(topic).filter(|_| decision != Decision::Deny);
    match (answers, allowed) {
        (Some(answers), Some(Topic::Questions { questions })) if answers.len() != questions.len() => {
            return Err(invalid(format!("`answers` needs one list for each question, so {}.", questions.len())));
        }
        (None, _) | (_, Some(Topic::Questions { .. })) => {}
        _ => return Err(invalid("`answers` goes only with `allow`, for the subject `questions`.")),
    }
    if (plan.is_some() || mode.is_some()) && !matches!(allowed, Some(Topic::Plan { .. })) {
        return Err(invalid("`plan` and `mode` go only with `allow`, for the subject `plan`."));
    }
    if values.is_some() && !matches!(allowed, Some(Topic::Form { .. })) {
        return Err(invalid("`values` goes only with `allow`, for the subject `form`."));
    }
    if *dismissed && (allowed.is_some() || !matches!(topic, Topic::Form { .. } | Topic::Link { .. })) {
        return Err(invalid("`dismissed` goes only with `deny`, for the subjects `form` and `link`."));
    }
    if plan.as_ref().is_some_and(|plan| plan.trim().is_empty()) {
        return Err(invalid("The edited plan is empty. To turn the plan down, deny it."));
    }
    Ok(())
}
