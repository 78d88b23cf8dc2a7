//! Showing and switching telemetry.

use harness_api::{Failure, GetTelemetry, SetTelemetry, Telemetry};

use super::Caller;

pub async fn get(caller: &Caller, _: GetTelemetry) -> Result<Telemetry, Failure> {
    Ok(caller.telemetry.status(&caller.env))
}

pub async fn set(caller: &Caller, params: SetTelemetry) -> Result<Telemetry, Failure> {
    caller.telemetry.set(params.enabled)?;
    get(caller, GetTelemetry {}).await
}
