//! Finding another agent's set-up, and copying it.

use harness_api::{Failure, FindSetups, ImportReport, PreviewImport, RunImport, Setups};

use super::Caller;
use crate::host::import;

pub async fn find(caller: &Caller, _: FindSetups) -> Result<Setups, Failure> {
    Ok(Setups { setups: import::find(&caller.env) })
}

pub async fn preview(caller: &Caller, params: PreviewImport) -> Result<ImportReport, Failure> {
    Ok(caller.wording.apply(ImportReport { items: import::import(caller, &caller.env, &params.agent, false).await? }))
}

pub async fn run(caller: &Caller, params: RunImport) -> Result<ImportReport, Failure> {
    Ok(caller.wording.apply(ImportReport { items: import::import(caller, &caller.env, &params.agent, true).await? }))
}
