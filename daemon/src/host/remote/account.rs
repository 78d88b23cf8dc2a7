//! Signing in and out. The session's token is in the keychain, or where there is none in the saved file.

use std::sync::Arc;

use harness_api::{ErrorCode, Failure, PendingLogin};
use secrecy::{ExposeSecret, SecretString};
use tokio_util::task::AbortOnDropHandle;

use super::deployment::{self, Deployment, Grant};
use super::saved::{Account, Saved, Session};
use super::{Remote, own_name, signed_out};
use crate::io::credentials::keychain;
use crate::io::environment::Environment;
use crate::io::failure::cannot;
use crate::io::files;
use crate::io::threads::on_own_thread;

pub struct Attempt {
    pub shown: PendingLogin,
    _waiting: AbortOnDropHandle<Result<(), Failure>>,
}

impl Remote {
    /// Returns once there is a code to show.
    pub async fn login(self: &Arc<Self>, url: &str, env: &Environment) -> Result<(), Failure> {
        let url = deployment::origin(url)?;
        if let Some(saved) = self.saved_if_any()?.filter(|saved| saved.account.session != Session::Nowhere) {
            // A session that has ended without this computer hearing of it is not in the way.
            if !self.whoami(env).await.is_err_and(|failure| failure.code == ErrorCode::Auth) {
                let Account { email, url, .. } = &saved.account;
                let message = format!("This computer is signed in at {url} as {email}. Sign out first.");
                return Err(Failure::new(ErrorCode::Conflict, message));
            }
        }
        let deployment = Deployment::discover(&self.services.egress, &url, env).await?;
        let grant = deployment.begin_grant().await?;
        let expires = session_store::now() + u64::from(grant.expires_in) * 1000;
        let shown =
            PendingLogin { page: grant.page().to_string(), code: grant.user_code.clone(), expires, error: None };
        let waiting = tokio::spawn(on_own_thread(self.clone().finish_login(deployment, grant)));
        self.note(|live| live.login = Some(Attempt { shown, _waiting: AbortOnDropHandle::new(waiting) }));
        Ok(())
    }

    async fn finish_login(self: Arc<Self>, deployment: Deployment, grant: Grant) {
        let _awake = self.services.lifecycle.stay_awake();
        let signed_in = async { self.keep(&deployment, deployment.await_grant(&grant).await?).await };
        match signed_in.await {
            Ok(()) => {
                self.restart().await;
                self.note(|live| live.login = None);
            }
            Err(failure) => {
                self.note(|live| live.login.iter_mut().for_each(|it| it.shown.error = Some(failure.clone())))
            }
        }
    }

    async fn keep(&self, deployment: &Deployment, token: SecretString) -> Result<(), Failure> {
        let person = deployment.person(&token).await?;
        let account =
            Account { url: deployment.url.clone(), id: person.sub, email: person.email, session: Session::Keychain };
        let mut saved = match self.saved_if_any()? {
            Some(before) if before.account.url == account.url && before.account.id == account.id => {
                let mut same = Arc::unwrap_or_clone(before);
                same.account = account;
                same
            }
            _ => Saved::new(account, own_name()),
        };
        if let Err(cause) = keychain::set(&entry(&saved), Some(token.clone())).await {
            tracing::info!(cause, "the account's token goes into a file");
            saved.account.session = Session::File { token: token.expose_secret().into() };
        }
        saved.write(&self.file)?;
        self.put_in_force(&mut self.saved.lock(), Some(saved));
        self.live.lock().token = Some(token);
        Ok(())
    }

    pub fn cancel_login(&self) {
        self.note(|live| live.login = None);
    }

    /// Gives the reason if the deployment could not be told.
    pub async fn logout(self: &Arc<Self>, env: &Environment) -> Result<Option<String>, Failure> {
        self.cancel_login();
        let Some(saved) = self.saved_if_any()? else { return Ok(None) };
        let token = self.token().await;
        // The computer is closed first, whatever becomes of the requests.
        self.forget_all()?;
        self.cut_outdated_visits();
        self.stop().await;
        self.note(|live| (live.token, live.offer) = (None, None));
        forget_token(&saved).await;
        let told = async {
            let token = token?;
            let deployment = Deployment::discover(&self.services.egress, &saved.account.url, env).await?;
            let unregistered = deployment.unregister(&token, saved.id()).await;
            deployment.revoke(&token).await.and(unregistered)
        };
        Ok(told.await.err().filter(|failure| failure.code != ErrorCode::Auth).map(|failure| failure.message))
    }

    fn forget_all(&self) -> Result<(), Failure> {
        let mut saved = self.saved.lock();
        files::if_present(std::fs::remove_file(&self.file)).map_err(|error| cannot("remove", &self.file, error))?;
        self.put_in_force(&mut saved, None);
        Ok(())
    }

    /// Asks the deployment, and notes a changed address.
    pub async fn whoami(&self, env: &Environment) -> Result<(), Failure> {
        let token = self.token().await?;
        let deployment = Deployment::discover(&self.services.egress, &self.saved()?.account.url, env).await?;
        let person = self.unless_ended(deployment.person(&token).await).await?;
        self.change(|saved| saved.account.email = person.email)
    }

    pub(super) async fn token(&self) -> Result<SecretString, Failure> {
        let saved = self.saved()?;
        if let Some(token) = self.live.lock().token.clone() {
            return Ok(token);
        }
        let token = match &saved.account.session {
            Session::File { token } => Some(token.as_str().into()),
            Session::Keychain => keychain::get(&entry(&saved)).await.map_err(|cause| {
                Failure::new(ErrorCode::Keychain, format!("{cause}. It holds the account's token, so unlock it."))
            })?,
            Session::Nowhere => None,
        };
        let token: SecretString = self.unless_ended(token.ok_or_else(signed_out)).await?;
        self.live.lock().token = Some(token.clone());
        Ok(token)
    }

    /// Passes on the answer to a request with the session. If that has ended, its token is forgotten.
    pub(super) async fn unless_ended<T>(&self, answer: Result<T, Failure>) -> Result<T, Failure> {
        if !answer.as_ref().is_err_and(|failure| failure.code == ErrorCode::Auth) {
            return answer;
        }
        let saved = self.saved()?;
        self.change(|saved| saved.account.session = Session::Nowhere)?;
        self.live.lock().token = None;
        forget_token(&saved).await;
        Err(saved.account.ended())
    }
}

impl Account {
    pub(super) fn ended(&self) -> Failure {
        let url = self.url.origin().ascii_serialization();
        Failure::new(
            ErrorCode::Auth,
            format!("This computer was signed out. {}", base::advice::SIGN_IN_AGAIN.with(&[&url])),
        )
    }
}

/// Each home has an entry of its own. No profile's name has a colon.
fn entry(saved: &Saved) -> String {
    format!("account:{}", saved.id())
}

async fn forget_token(saved: &Saved) {
    if saved.account.session == Session::Keychain
        && let Err(cause) = keychain::set(&entry(saved), None).await
    {
        tracing::warn!(cause, "the account's token stays in the keychain");
    }
}
