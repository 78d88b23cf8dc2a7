//! What clients ask of sign-ins: to begin one, to end it with the address that the browser came back to, and to sign out.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use base::policy::Project;
use harness_api::{ErrorCode, Failure};
use url::Url;

use super::SignIn;
use super::account::Account;
use super::endpoints::Endpoints;
use super::flow::{Flow, parameter};
use crate::io::egress::is_loopback;
use crate::io::failure::invalid;
use crate::tools::mcp::server::Server;
use crate::tools::mcp::{Inputs, Pool, defined, definitions};

/// Longer than any client waits for the browser.
const PENDING: Duration = Duration::from_secs(15 * 60);
/// How long a call waits for the server to say what it wants, or to list its tools.
const CHECKING: Duration = Duration::from_secs(15);

pub struct Pending {
    flow: Flow,
    sign_in: Arc<SignIn>,
    folder: Option<PathBuf>,
    began: Instant,
}

/// Gives the page for the browser.
pub async fn login(
    pool: &Pool,
    inputs: &Inputs<'_>,
    name: &str,
    folder: Option<&Path>,
    redirect_uri: &str,
) -> Result<Url, Failure> {
    let redirect = Url::parse(redirect_uri).ok().filter(|url| url.scheme() == "http" && is_loopback(url));
    let redirect = redirect.ok_or_else(|| invalid("The redirect_uri must be an http address on loopback."))?;
    let server = match find(pool, inputs, name, folder) {
        Err(absent) if absent.code == ErrorCode::NotFound => asking(pool, name).ok_or(absent)?,
        found => found?,
    };
    let Some(sign_in) = server.launch.sign_in.clone() else {
        let cause = "only a server with a url has one, and only without a bearer_token_env or an Authorization header";
        return Err(invalid(format!("The MCP server {name} has no sign-in: {cause}.")));
    };
    if sign_in.endpoints.server.scheme() == "http" && !is_loopback(&sign_in.endpoints.server) {
        return Err(invalid(format!("The MCP server {name} would get its token unencrypted. Give it an https url.")));
    }
    if let Some(port) = sign_in.settings.callback_port.filter(|port| redirect.port_or_known_default() != Some(*port)) {
        let advice = "If another program has that port, end it and try again.";
        return Err(invalid(format!(
            "The sign-in to {name} must end on port {port}, its oauth.callback_port. {advice}"
        )));
    }
    if sign_in.account.demand().is_none() {
        // Its refusal says where to sign in, and for which scopes.
        tokio::time::timeout(CHECKING, server.check()).await.ok();
    }
    let flow = Flow::begin(&sign_in, redirect_uri).await?;
    if let Some(port) = redirect.port().filter(|_| sign_in.settings.callback_port.is_none()) {
        pool.accounts.folder.keep_port(port)?;
    }
    let page = flow.page.clone();
    let mut pending = pool.accounts.pending.lock();
    pending.retain(|_, earlier| earlier.began.elapsed() < PENDING);
    let waiting = Pending { flow, sign_in, folder: folder.map(Into::into), began: Instant::now() };
    pending.insert(parameter(&page, "state").unwrap_or_default(), waiting);
    Ok(page)
}

/// Returns once the server has listed its tools with the new token, or has failed to.
pub async fn authorize(pool: &Pool, inputs: &Inputs<'_>, callback: &str) -> Result<(), Failure> {
    let callback = Url::parse(callback.trim());
    let callback = callback.map_err(|_| invalid("The callback is no URL."))?;
    let waiting = parameter(&callback, "state").and_then(|state| pool.accounts.pending.lock().remove(&state));
    let Some(Pending { flow, sign_in, folder, .. }) = waiting.filter(|it| it.began.elapsed() < PENDING) else {
        let message = "No sign-in waits for this address. It may have ended, or Horon has restarted. Sign in again.";
        return Err(Failure::new(ErrorCode::NotFound, message));
    };
    let (grant, tokens) = flow.finish(&callback).await?;
    sign_in.account.replace(grant, tokens).await?;
    restart(pool, inputs, &sign_in.account, folder.as_deref()).await;
    Ok(())
}

/// For a server that is no longer defined, or cannot be resolved, it forgets every sign-in under that name.
pub async fn logout(pool: &Pool, inputs: &Inputs<'_>, name: &str, folder: Option<&Path>) -> Result<(), Failure> {
    let found = find(pool, inputs, name, folder).map(|server| server.launch.sign_in.clone());
    if let Ok(Some(sign_in)) = &found {
        if let Some((grant, tokens)) = sign_in.account.remove().await? {
            sign_in.endpoints.revoke(&grant, &tokens, sign_in.secret_for(&grant, &tokens)).await;
            restart(pool, inputs, &sign_in.account, folder).await;
        }
        return Ok(());
    }
    let ids = pool.accounts.folder.ids_of(name);
    for id in &ids {
        let account = pool.accounts.account(name, id);
        if let Some((grant, tokens)) = account.remove().await?
            && let Ok(server) = tokens.resource.parse()
        {
            let egress = pool.shared.egress.clone();
            let env = inputs.env.clone();
            let endpoints = Endpoints {
                egress,
                server,
                headers: Default::default(),
                hidden: Default::default(),
                env,
                metadata: None,
            };
            endpoints.revoke(&grant, &tokens, tokens.client_secret.as_deref()).await;
        }
        retire(pool, &account);
    }
    if ids.is_empty() { found.map(drop) } else { Ok(()) }
}

fn find(pool: &Pool, inputs: &Inputs<'_>, name: &str, folder: Option<&Path>) -> Result<Arc<Server>, Failure> {
    let Inputs { config, permissions, env } = inputs;
    let all = match folder {
        Some(folder) => defined(config, permissions, &Project::find(folder))?,
        None => definitions::of_config(config, None),
    };
    let absent = || format!("There is no MCP server named {name} here. One of a project needs that project's trust.");
    let definition = all.get(name).ok_or_else(|| Failure::new(ErrorCode::NotFound, absent()))?;
    let context = pool.launch_context(config, env, folder);
    let unusable = |cause| Failure::new(ErrorCode::Config, format!("The MCP server {name} cannot be used: {cause}."));
    pool.server(name, definition, &context).map_err(unusable)
}

/// The one server of this name that has asked for a sign-in. It may be an editor's, which no file defines.
fn asking(pool: &Pool, name: &str) -> Option<Arc<Server>> {
    let servers = pool.servers.lock();
    let all = servers.values().filter_map(|it| Some((&it.server, &it.server.launch.sign_in.as_ref()?.account)));
    let mut asking = all.filter(|(_, account)| account.name == name && account.demand().is_some());
    let (server, account) = asking.next()?;
    asking.all(|(_, other)| Arc::ptr_eq(account, other)).then(|| server.clone())
}

/// Connects anew as whoever is signed in now, so that the server's status and tools are true at once.
async fn restart(pool: &Pool, inputs: &Inputs<'_>, account: &Arc<Account>, folder: Option<&Path>) {
    retire(pool, account);
    if let Ok(server) = find(pool, inputs, &account.name, folder) {
        tokio::time::timeout(CHECKING, server.check()).await.ok();
    }
}

fn retire(pool: &Pool, account: &Arc<Account>) {
    let is_its = |server: &Server| server.launch.sign_in.as_ref().is_some_and(|it| Arc::ptr_eq(&it.account, account));
    let mut servers = pool.servers.lock();
    servers.extract_if(|_, member| is_its(&member.server)).for_each(|(_, member)| member.server.retire());
}
