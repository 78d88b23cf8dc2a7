//! The methods of `cloud sessions`.

use harness_api::{Cloud, CloudSynced, ConfigureCloud, Failure, GetCloud, SyncCloud};

use super::Caller;
use crate::host::cloud;

pub async fn status(caller: &Caller, _: GetCloud) -> Result<Cloud, Failure> {
    cloud::status(&caller.services.locations.home, &caller.services.store)
}

pub async fn configure(caller: &Caller, params: ConfigureCloud) -> Result<Cloud, Failure> {
    let home = &caller.services.locations.home;
    match (&params.destination, params.dry_run) {
        (destination, false) => cloud::configure(home, destination.as_ref())?,
        (Some(destination), true) => cloud::test(home, destination, &caller.services.egress, &caller.env).await?,
        (None, true) => {}
    }
    status(caller, GetCloud {}).await
}

pub async fn sync(caller: &Caller, _: SyncCloud) -> Result<CloudSynced, Failure> {
    cloud::sync(&caller.services.locations.home, &caller.services.store, &caller.services.egress, &caller.env).await
}
