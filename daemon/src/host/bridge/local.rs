//! Getting ready to run a model on this computer.

use harness_api::{Download, DownloadModel, Failure, GetLocal, Local};

use super::Caller;
use crate::model::local;

pub async fn get(caller: &Caller, _: GetLocal) -> Result<Local, Failure> {
    Ok(local::survey(&caller.env))
}

pub async fn download(caller: &Caller, params: DownloadModel) -> Result<Download, Failure> {
    caller.services.providers.local.download(&params.model, &caller.env)
}
