//! Showing and switching telemetry.

use harness_api::{Failure, GetTelemetry, SetTelemetry, Telemetry};

use super::Caller;
use crate::io::failure::blocking;

pub async fn get(caller: &Caller, _: GetTelemetry) -> Result<Telemetry, Failure> {
    Ok(caller.daemon.telemetry.status(&caller.env))
}

pub async fn set(caller: &Caller, params: SetTelemetry) -> Result<Telemetry, Failure> {
    let daemon = caller.daemon.clone();
    blocking(move || daemon.telemetry.set(params.enabled)).await?;
    get(caller, GetTelemetry {}).await
}
