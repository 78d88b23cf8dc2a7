//! The methods of `cloud sessions`.

use harness_api::{Cloud, CloudSynced, ConfigureCloud, Failure, GetCloud, SyncCloud};

use super::Caller;
use crate::host::cloud;
use crate::io::failure::blocking;

pub async fn status(caller: &Caller, _: GetCloud) -> Result<Cloud, Failure> {
    let daemon = caller.daemon.clone();
    blocking(move || cloud::status(&daemon.locations.home, &daemon.store)).await
}

pub async fn configure(caller: &Caller, params: ConfigureCloud) -> Result<Cloud, Failure> {
    let home = caller.daemon.locations.home.clone();
    blocking(move || cloud::configure(&home, params.destination.as_ref())).await?;
    status(caller, GetCloud {}).await
}

pub async fn sync(caller: &Caller, _: SyncCloud) -> Result<CloudSynced, Failure> {
    let daemon = &caller.daemon;
    cloud::sync(&daemon.locations.home, &daemon.store, &daemon.egress, &caller.env).await
}
