//! The requests to an account service: finding its endpoints, the device grant (RFC 8628), and what a session can ask.

use std::time::Duration;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use harness_api::{ErrorCode, Failure};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use url::{Url, form_urlencoded};

use super::sealing::DeviceId;
use crate::io::egress::{self, Body, Egress, Method, Request, StatusCode, header};
use crate::io::environment::Environment;
use crate::io::failure::invalid;

const CLIENT_ID: &str = "horon";
const ANSWER_BYTES: usize = 64 << 10;
const ANSWER_LIMIT: Duration = Duration::from_secs(20);
const USUAL_INTERVAL: u64 = 5;

#[derive(Clone)]
pub struct Deployment {
    pub url: Url,
    pub env: Environment,
    metadata: Metadata,
    egress: Egress,
}

#[derive(Clone, Deserialize)]
struct Metadata {
    issuer: Url,
    device_authorization_endpoint: Url,
    token_endpoint: Url,
    revocation_endpoint: Url,
    userinfo_endpoint: Url,
    horon_relay: Option<Url>,
    horon_relay_token_endpoint: Url,
    horon_app: Url,
}

#[derive(Deserialize)]
pub struct Grant {
    device_code: String,
    pub user_code: String,
    verification_uri: Url,
    verification_uri_complete: Option<Url>,
    pub expires_in: u32,
    interval: Option<u64>,
}

#[derive(Deserialize)]
pub struct Person {
    pub sub: String,
    pub email: String,
}

#[derive(Deserialize)]
pub struct RelayToken {
    pub token: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ErrorBody {
    error: String,
    #[serde(alias = "message")]
    error_description: String,
}

struct Answer {
    url: Url,
    status: StatusCode,
    body: Vec<u8>,
}

/// The origin of an address as a person types or pastes it.
pub fn origin(typed: &str) -> Result<Url, Failure> {
    let typed = typed.trim();
    let whole = if typed.contains("://") { typed.to_owned() } else { format!("https://{typed}") };
    let url = Url::parse(&whole).and_then(|url| url.join("/"));
    let url =
        url.map_err(|_| invalid("That is not the address of a deployment. It looks like https://horon.example.com."))?;
    if egress::holds_credential(&url) || !url.username().is_empty() {
        return Err(invalid("Give the deployment's address without a user or a password."));
    }
    require_secure(&url).map(|()| url)
}

fn require_secure(url: &Url) -> Result<(), Failure> {
    if url.scheme() == "https" || url.scheme() == "http" && egress::is_loopback(url) {
        return Ok(());
    }
    Err(invalid(format!("{} must be reached over https, as the account's token goes there.", egress::host(url))))
}

impl Deployment {
    /// `url` is an [`origin`].
    pub async fn discover(egress: &Egress, url: &Url, env: &Environment) -> Result<Self, Failure> {
        let mut place = url.clone();
        place.set_path("/.well-known/oauth-authorization-server");
        let answer = send(egress, Request::new("account", Method::GET, place, env.clone())).await?;
        let not_one = |cause| Failure::new(ErrorCode::WrongPath, format!("{url} is not a Horon deployment: {cause}."));
        if answer.status == StatusCode::NOT_FOUND {
            return Err(not_one("it has no sign-in metadata".into()));
        }
        let metadata: Metadata = answer.read()?;
        let own = [
            &metadata.issuer,
            &metadata.device_authorization_endpoint,
            &metadata.token_endpoint,
            &metadata.revocation_endpoint,
            &metadata.userinfo_endpoint,
            &metadata.horon_relay_token_endpoint,
            &metadata.horon_app,
        ];
        if let Some(other) = own.iter().find(|it| it.origin() != url.origin()) {
            return Err(not_one(format!("it names {} as its own address", other.origin().ascii_serialization())));
        }
        metadata.horon_relay.iter().try_for_each(require_secure)?;
        Ok(Self { url: url.clone(), env: env.clone(), metadata, egress: egress.clone() })
    }

    /// The phone's page.
    pub fn app(&self) -> &Url {
        &self.metadata.horon_app
    }

    /// The address of something at the relay.
    pub fn relay(&self, path: &str) -> Result<Url, Failure> {
        let missing = || Failure::new(ErrorCode::Config, format!("The deployment at {} has no relay.", self.url));
        let mut url = self.metadata.horon_relay.clone().ok_or_else(missing)?;
        url.set_path(&format!("{}/{path}", url.path().trim_end_matches('/')));
        Ok(url)
    }

    pub async fn begin_grant(&self) -> Result<Grant, Failure> {
        let grant: Grant = self.post(&self.metadata.device_authorization_endpoint, &[]).await?.read()?;
        if grant.page().origin() != self.url.origin() {
            return Err(Failure::new(
                ErrorCode::WrongPath,
                format!("{} wants its approval on another site.", self.url),
            ));
        }
        Ok(grant)
    }

    /// Asks until the person has decided or the code has expired, and gives the session.
    pub async fn await_grant(&self, grant: &Grant) -> Result<SecretString, Failure> {
        #[derive(Deserialize)]
        struct Granted {
            access_token: String,
        }
        let form =
            [("grant_type", "urn:ietf:params:oauth:grant-type:device_code"), ("device_code", &grant.device_code)];
        let deadline = tokio::time::Instant::now() + Duration::from_secs(grant.expires_in.into());
        let mut interval = grant.interval.unwrap_or(USUAL_INTERVAL).clamp(1, 60);
        while tokio::time::Instant::now() < deadline {
            tokio::time::sleep(Duration::from_secs(interval)).await;
            let answer = match self.post(&self.metadata.token_endpoint, &form).await {
                Err(failure) if failure.code == ErrorCode::Unreachable => continue,
                answer => answer?,
            };
            match answer.error_body().error.as_str() {
                "authorization_pending" => {}
                "expired_token" => break,
                "access_denied" => return Err(Failure::new(ErrorCode::Auth, "The sign-in was denied in the browser.")),
                "slow_down" => interval += USUAL_INTERVAL,
                _ if answer.status == StatusCode::TOO_MANY_REQUESTS || answer.status.is_server_error() => {
                    interval += USUAL_INTERVAL
                }
                _ => return answer.read().map(|Granted { access_token }| access_token.into()),
            }
        }
        Err(Failure::new(ErrorCode::Auth, "The code has expired. Sign in again."))
    }

    /// Fails with `auth` only if the session has ended, as does [`Self::relay_token`].
    pub async fn person(&self, session: &SecretString) -> Result<Person, Failure> {
        self.with_token(Method::GET, &self.metadata.userinfo_endpoint, session.expose_secret()).await?.read()
    }

    pub async fn relay_token(&self, session: &SecretString) -> Result<RelayToken, Failure> {
        self.with_token(Method::GET, &self.metadata.horon_relay_token_endpoint, session.expose_secret()).await?.read()
    }

    pub async fn revoke(&self, session: &SecretString) -> Result<(), Failure> {
        self.post(&self.metadata.revocation_endpoint, &[("token", session.expose_secret())]).await?.check()
    }

    /// Takes a device out of the relay's registry, with the messages that wait for it.
    pub async fn unregister(&self, session: &SecretString, device: DeviceId) -> Result<(), Failure> {
        let Ok(url) = self.relay(&format!("v1/devices/{device}")) else { return Ok(()) };
        let answer = self.with_token(Method::DELETE, &url, &self.relay_token(session).await?.token).await?;
        if answer.status == StatusCode::NOT_FOUND { Ok(()) } else { answer.check() }
    }

    async fn post(&self, url: &Url, fields: &[(&str, &str)]) -> Result<Answer, Failure> {
        let form = form_urlencoded::Serializer::new(String::new())
            .append_pair("client_id", CLIENT_ID)
            .extend_pairs(fields)
            .finish();
        let mut request = Request::new("account", Method::POST, url.clone(), self.env.clone());
        let kind = header::HeaderValue::from_static("application/x-www-form-urlencoded");
        request.headers.insert(header::CONTENT_TYPE, kind);
        // The fields are credentials, of which the ledger may keep only a hash.
        request.body = if fields.is_empty() { form.into_bytes().into() } else { Body::Upload(form.into()) };
        send(&self.egress, request).await
    }

    async fn with_token(&self, method: Method, url: &Url, token: &str) -> Result<Answer, Failure> {
        let mut request = Request::new("account", method, url.clone(), self.env.clone());
        let bearer = format!("Bearer {token}").parse().map_err(|_| invalid("The account's token is damaged."))?;
        request.headers.insert(header::AUTHORIZATION, bearer);
        send(&self.egress, request).await
    }
}

async fn send(egress: &Egress, mut request: Request) -> Result<Answer, Failure> {
    request.follow_redirects = false;
    // The account's page names each sign-in by this.
    let agent = format!("horon/{} ({})", env!("CARGO_PKG_VERSION"), std::env::consts::OS);
    request.headers.extend(agent.parse().map(|agent| (header::USER_AGENT, agent)));
    let url = request.url.clone();
    let late = Failure::new(ErrorCode::Unreachable, format!("{} did not answer in time.", egress::host(&url)));
    let exchange = async {
        let mut response = egress.send(request).await?;
        Ok(Answer { url, status: response.status(), body: response.bytes(ANSWER_BYTES).await? })
    };
    tokio::time::timeout(ANSWER_LIMIT, exchange).await.map_err(|_| late)?
}

impl Answer {
    fn error_body(&self) -> ErrorBody {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    fn check(&self) -> Result<(), Failure> {
        let code = match self.status {
            status if status.is_success() => return Ok(()),
            StatusCode::UNAUTHORIZED => ErrorCode::Auth,
            StatusCode::TOO_MANY_REQUESTS => ErrorCode::RateLimited,
            _ => ErrorCode::Unreachable,
        };
        let said = self.error_body().error_description;
        let message = format!("{} answered {}. {said:.200}", egress::host(&self.url), self.status);
        Err(Failure::new(code, message.trim_end()))
    }

    fn read<T: DeserializeOwned>(&self) -> Result<T, Failure> {
        self.check()?;
        serde_json::from_slice(&self.body).map_err(|_| {
            Failure::new(ErrorCode::WrongPath, format!("{} does not answer as a Horon deployment does.", self.url))
        })
    }
}

impl Grant {
    pub fn page(&self) -> &Url {
        self.verification_uri_complete.as_ref().unwrap_or(&self.verification_uri)
    }
}

impl RelayToken {
    /// It is measured between the token's own two times, as this computer's clock may be wrong.
    pub fn lifetime(&self) -> Option<Duration> {
        #[derive(Deserialize)]
        struct Claims {
            iat: u32,
            exp: u32,
        }
        let claims = BASE64_URL_SAFE_NO_PAD.decode(self.token.split('.').nth(1)?).ok()?;
        let Claims { iat, exp } = serde_json::from_slice(&claims).ok()?;
        Some(Duration::from_secs(exp.checked_sub(iat)?.into()))
    }
}
