//! `login`, `logout` and `whoami`: the optional account, through which paired devices find this computer.

use clap::Subcommand;
use harness_api::{Account, GetRemote, Login, Logout, PendingLogin, WhoAmI};

use super::output::{self, Error};
use super::{Result, connect};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Sign in at a deployment of Horon's services, for reaching this computer from a phone
    Login {
        /// The deployment's address. There is no default one
        url: String,
    },
    /// Sign out, end the publishing and forget every pairing
    Logout,
    /// Show who is signed in
    Whoami,
}

impl Command {
    pub async fn perform(self, json: bool) -> Result {
        let client = connect().await?;
        let account = match self {
            Self::Whoami => client.call(WhoAmI {}).await?,
            Self::Login { url } => login(&client, url).await?,
            Self::Logout => return logout(&client, json).await,
        };
        if json {
            return output::json(&account);
        }
        let place = account.token_file.map_or("the keychain".into(), |file| format!("{file}, as there is no keychain"));
        say!("Signed in at {} as {}.\nThe token is in {place}.", account.url, account.email)
    }
}

async fn login(client: &agent_sdk::Client, url: String) -> Result<Account> {
    let mut changes = client.watch().await?;
    let mut remote = client.call(Login { url }).await?;
    let own = remote.login.clone().unwrap_or_default();
    note!("Open {}\nand approve the sign-in if that page shows the code {}.", own.page, own.code);
    loop {
        match remote.login {
            Some(PendingLogin { error: Some(failure), .. }) => return Err(failure.into()),
            Some(waiting) if waiting.code == own.code => drop(changes.next().await?),
            _ => return remote.account.ok_or_else(|| Error::failed("This sign-in was given up. Begin it again.")),
        }
        remote = client.call(GetRemote {}).await?;
    }
}

async fn logout(client: &agent_sdk::Client, json: bool) -> Result {
    let before = client.call(GetRemote {}).await?;
    let out = client.call(Logout {}).await?;
    match (&out.problem, before.account) {
        _ if json => output::json(&out),
        (Some(problem), Some(Account { url, .. })) => {
            say!("Signed out here, but the deployment was not told: {problem}\nEnd the session at {url}/dashboard.")
        }
        // With a problem, it had been signed out from elsewhere, and still had its pairings.
        (_, None) if before.problem.is_none() => say!("Nobody is signed in."),
        _ => say!("Signed out."),
    }
}
