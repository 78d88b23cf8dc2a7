//! A question about a conversation that stays out of it.

use harness_api::*;

use super::Caller;

pub async fn ask(_: &Caller, _: AskSideQuestion) -> Result<SideAnswer, Failure> {
    Err(Failure::new(ErrorCode::MethodNotFound, "Not built yet."))
}
