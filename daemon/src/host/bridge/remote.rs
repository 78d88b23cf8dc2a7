//! The methods of the account, of publishing and of pairing.

use std::path::PathBuf;

use base::policy::Project;
use harness_api::{
    Account, AllowDevice, CancelLogin, Empty, ErrorCode, Failure, GetRemote, GetRights, JoinComputer, LeaveComputer,
    LoggedOut, Login, Logout, OfferPairing, PairedComputer, Pairing, Publish, Remote, RevokeDevice, Rights, SetPush,
    ShareProject, Unpair, Unpublish, WhoAmI,
};

use super::{Caller, Scope, sessions};
use crate::host::remote::Visitor;
use crate::io::failure::invalid;

pub async fn get(caller: &Caller, _: GetRemote) -> Result<Remote, Failure> {
    Ok(caller.wording.apply(caller.remote.describe()?))
}

pub async fn login(caller: &Caller, params: Login) -> Result<Remote, Failure> {
    caller.remote.login(&params.url, &caller.env).await?;
    caller.remote.describe()
}

pub async fn cancel_login(caller: &Caller, _: CancelLogin) -> Result<Remote, Failure> {
    caller.remote.cancel_login();
    caller.remote.describe()
}

pub async fn logout(caller: &Caller, _: Logout) -> Result<LoggedOut, Failure> {
    Ok(LoggedOut { problem: caller.remote.logout(&caller.env).await? })
}

pub async fn whoami(caller: &Caller, _: WhoAmI) -> Result<Account, Failure> {
    caller.remote.whoami(&caller.env).await?;
    caller.remote.describe()?.account.ok_or_else(|| Failure::new(ErrorCode::Auth, "Nobody is signed in."))
}

pub async fn publish(caller: &Caller, params: Publish) -> Result<Remote, Failure> {
    caller.remote.publish(params.name.as_deref(), &caller.env).await?;
    caller.remote.describe()
}

pub async fn unpublish(caller: &Caller, _: Unpublish) -> Result<Remote, Failure> {
    caller.remote.unpublish(&caller.env).await?;
    caller.remote.describe()
}

pub async fn share(caller: &Caller, ShareProject { cwd, shared }: ShareProject) -> Result<Remote, Failure> {
    let now = caller.remote.describe()?.projects;
    // A shared folder may have gone, or have become part of another project.
    let project: PathBuf =
        if !shared && now.contains(&cwd) { cwd.into() } else { Project::find(&sessions::folder(&cwd)?).main };
    let name = project.display();
    if shared {
        let homes = caller.env.user_home().into_iter().chain([caller.services.locations.home.as_path()]);
        if homes.map(base::policy::real_path).any(|home| home.starts_with(&project)) {
            return Err(invalid(format!("{name} holds your home or Horon's, so it cannot be shared. Name a project.")));
        }
    } else if !now.iter().any(|other| project == *other) {
        let message = match now.iter().find(|other| project.starts_with(other)) {
            Some(around) => format!("{name} is shared as a part of {around}. Stop sharing that instead."),
            None => format!("{name} is not shared."),
        };
        return Err(Failure::new(ErrorCode::NotFound, message));
    }
    caller.remote.share(project, shared)?;
    caller.remote.describe()
}

pub async fn pair(caller: &Caller, _: OfferPairing) -> Result<Pairing, Failure> {
    caller.remote.offer_pairing().await
}

pub async fn revoke(caller: &Caller, params: RevokeDevice) -> Result<Remote, Failure> {
    caller.remote.revoke(caller.remote.find_device(&params.device)?)?;
    caller.remote.describe()
}

pub async fn allow(caller: &Caller, params: AllowDevice) -> Result<Remote, Failure> {
    caller.remote.allow(caller.remote.find_device(&params.device)?, params.administer)?;
    caller.remote.describe()
}

pub async fn join(caller: &Caller, params: JoinComputer) -> Result<PairedComputer, Failure> {
    caller.remote.join(&params.link).await
}

pub async fn leave(caller: &Caller, params: LeaveComputer) -> Result<Remote, Failure> {
    caller.remote.leave(&params.computer)?;
    caller.remote.describe()
}

pub async fn rights(caller: &Caller, _: GetRights) -> Result<Rights, Failure> {
    // A damaged file must not take the window's own rights with it. No device gets this far with one.
    let Remote { name, projects, devices, .. } = caller.remote.describe().unwrap_or_default();
    let device = caller.device.as_ref().map(|device| device.id.to_string());
    let push = devices.iter().any(|paired| Some(&paired.id) == device.as_ref() && paired.push);
    Ok(Rights { computer: name, device, administer: caller.scope == Scope::Administer, projects, push })
}

pub async fn set_push(caller: &Caller, params: SetPush) -> Result<Empty, Failure> {
    caller.remote.set_push(device(caller)?.id, params.subscription).map(|()| Empty {})
}

pub async fn unpair(caller: &Caller, _: Unpair) -> Result<Empty, Failure> {
    caller.remote.revoke(device(caller)?.id).map(|()| Empty {})
}

fn device(caller: &Caller) -> Result<&Visitor, Failure> {
    caller
        .device
        .as_deref()
        .ok_or_else(|| Failure::new(ErrorCode::InvalidRequest, "Only a paired device can call this."))
}
