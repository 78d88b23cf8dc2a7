//! Sends a sign-in's requests through the door to the network. The server chooses their addresses, so each is judged
//! first: it must be encrypted, and lie no closer to this computer than the server itself does.

use std::net::IpAddr;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use oauth2::{HttpRequest, HttpResponse};
use url::{Host, Url, form_urlencoded};

use super::stored::{Grant, Tokens};
use crate::io::egress::address::{is_private, is_this_computer, resolve};
use crate::io::egress::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue};
use crate::io::egress::{self, Body, Egress, Method, Redactor, Request};
use crate::io::environment::Environment;

const PURPOSE: &str = "mcp_sign_in";
const TIME_LIMIT: Duration = Duration::from_secs(30);
const ANSWER_BYTES: usize = 1 << 20;
const FORM: &str = "application/x-www-form-urlencoded";
const SECRET_FIELDS: [&str; 5] = ["code", "code_verifier", "refresh_token", "token", "client_secret"];

#[derive(Clone)]
pub struct Endpoints {
    pub egress: Egress,
    pub server: Url,
    /// The server's, which a gateway in front of it may want for its metadata too. No other origin gets them.
    pub headers: HeaderMap,
    pub hidden: Redactor,
    pub env: Environment,
    /// Where the person has said that its issuer is described. Addresses may lie as near as this too.
    pub metadata: Option<Url>,
}

/// From far to near.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Eq, Ord)]
enum Distance {
    Internet,
    PrivateNetwork,
    ThisComputer,
}

impl Endpoints {
    /// The ledger keeps only the size and hash of a form, and an answer that refuses one does not quote its secrets.
    pub async fn send(&self, outgoing: HttpRequest, follow_redirects: bool) -> Result<HttpResponse, String> {
        let (head, body) = outgoing.into_parts();
        let url: Url = head.uri.to_string().parse().map_err(|_| "the server names an address that is no URL")?;
        let mut request = Request::new(PURPOSE, head.method, url, self.env.clone());
        if request.url.origin() == self.server.origin() {
            request.headers = self.headers.clone();
        }
        request.headers.extend(head.headers);
        request.follow_redirects = follow_redirects;
        request.hidden = self.hidden.clone();
        if request.headers.get(CONTENT_TYPE).is_some_and(|kind| kind == FORM) {
            let secrets = form_urlencoded::parse(&body).filter(|(name, _)| SECRET_FIELDS.contains(&&**name));
            let secrets = secrets.map(|(_, value)| value.into_owned()).chain(basic_secret(&request.headers));
            let secrets = Redactor::hiding(secrets.collect());
            request.hidden = request.hidden.and(&secrets);
            request.body = Body::Upload(body.into());
        } else if !body.is_empty() {
            request.body = body.into();
        }
        let late = format!("{} did not answer within {} s", egress::host(&request.url), TIME_LIMIT.as_secs());
        tokio::time::timeout(TIME_LIMIT, self.exchange(request)).await.map_err(|_| late)?
    }

    pub async fn get(&self, url: &str) -> Result<HttpResponse, String> {
        let request = oauth2::http::Request::get(url).header(ACCEPT, "application/json").body(Vec::new());
        self.send(request.map_err(|error| error.to_string())?, true).await
    }

    /// Posts a form to one of a grant's endpoints, as its client.
    pub async fn post(
        &self,
        url: &Url,
        grant: &Grant,
        client_secret: Option<&str>,
        fields: &[(&str, &str)],
    ) -> Result<HttpResponse, String> {
        let mut fields = fields.to_vec();
        let mut request = oauth2::http::Request::builder().method(Method::POST).uri(url.as_str());
        match client_secret {
            Some(secret) if !grant.posts_secret => {
                let encoded = |text: &str| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
                let pair = BASE64_STANDARD.encode(format!("{}:{}", encoded(&grant.client_id), encoded(secret)));
                request = request.header(AUTHORIZATION, format!("Basic {pair}"));
            }
            _ => {
                fields.push(("client_id", &grant.client_id));
                fields.extend(client_secret.map(|secret| ("client_secret", secret)));
            }
        }
        let body = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        let request = request.header(CONTENT_TYPE, FORM).header(ACCEPT, HeaderValue::from_static("application/json"));
        self.send(request.body(body.into()).map_err(|error| error.to_string())?, false).await
    }

    /// Tells the issuer that tokens are of no more use. They are forgotten here whatever it answers.
    pub async fn revoke(&self, grant: &Grant, tokens: &Tokens, client_secret: Option<&str>) {
        let Some(url) = &grant.revocation_endpoint else { return };
        let kinds = [("refresh_token", &tokens.refresh), ("access_token", &tokens.access)];
        let Some((kind, token)) = kinds.into_iter().find_map(|(kind, token)| Some((kind, token.as_ref()?))) else {
            return;
        };
        let answer = self.post(url, grant, client_secret, &[("token", token), ("token_type_hint", kind)]).await;
        if !answer.is_ok_and(|answer| answer.status().is_success()) {
            tracing::warn!("an MCP server's tokens are forgotten, but their issuer did not revoke them");
        }
    }

    /// Judges an address for the browser, which may be on another network and looks its name up itself.
    pub async fn check_page(&self, url: &Url) -> Result<(), String> {
        self.check(url, &[]).await
    }

    async fn exchange(&self, mut request: Request) -> Result<HttpResponse, String> {
        let mut response = loop {
            self.check(&request.url, &[]).await?;
            let found = resolve(&request.url, &self.env).await;
            let addresses = found.map_err(|error| format!("{} was not found: {error}", egress::host(&request.url)))?;
            self.check(&request.url, &addresses).await?;
            request.addresses = Some(addresses);
            if let Some(response) = self.egress.hop(&mut request).await.map_err(|error| error.to_string())? {
                break response;
            }
        };
        let mut body = response.bytes(ANSWER_BYTES).await.map_err(|error| error.to_string())?;
        let has_error = serde_json::from_slice::<serde_json::Value>(&body).is_ok_and(|it| it["error"].is_string());
        if has_error || !response.status().is_success() {
            body = response.redactor().text(&String::from_utf8_lossy(&body)).into();
        }
        let mut answer = HttpResponse::new(body);
        *answer.status_mut() = response.status();
        *answer.headers_mut() = response.headers().clone();
        Ok(answer)
    }

    async fn check(&self, url: &Url, addresses: &[IpAddr]) -> Result<(), String> {
        let is_near = distance(url, addresses) > Distance::Internet;
        let mut refusal = Ok(());
        for named in self.metadata.iter().chain([&self.server]) {
            let own = if is_near { resolve(named, &self.env).await.unwrap_or_default() } else { Vec::new() };
            let Some(objection) = objection((named, &own), (url, addresses)) else { return Ok(()) };
            refusal = Err(format!("the server names {:.200}, which {objection}", self.hidden.url(url)));
        }
        refusal
    }
}

/// A client's secret as it was before it went into the header.
fn basic_secret(headers: &HeaderMap) -> Option<String> {
    let pair = BASE64_STANDARD.decode(headers.get(AUTHORIZATION)?.as_bytes().strip_prefix(b"Basic ")?).ok()?;
    let encoded = pair.splitn(2, |byte| *byte == b':').nth(1)?;
    Some(form_urlencoded::parse(encoded).next()?.0.into_owned())
}

/// Each URL comes with the addresses behind its name.
fn objection((server, own): (&Url, &[IpAddr]), (url, addresses): (&Url, &[IpAddr])) -> Option<&'static str> {
    let is_local = |url| distance(url, &[]) == Distance::ThisComputer;
    // A server could list a private address beside its real one.
    let allowed = own.iter().map(|address| distance(server, &[*address])).min().unwrap_or(distance(server, &[]));
    match distance(url, addresses) {
        _ if !matches!(url.scheme(), "http" | "https") => Some("is no web address"),
        Distance::ThisComputer if allowed < Distance::ThisComputer => Some("is on this computer"),
        Distance::PrivateNetwork if allowed < Distance::PrivateNetwork => Some("is on a private network"),
        _ if url.scheme() == "http" && !(is_local(url) && is_local(server)) => Some("is not encrypted"),
        _ => None,
    }
}

/// The nearest place that the URL may lead to.
fn distance(url: &Url, addresses: &[IpAddr]) -> Distance {
    let found = addresses.iter().map(|address| match *address {
        IpAddr::V4(address) => Host::Ipv4(address),
        IpAddr::V6(address) => Host::Ipv6(address),
    });
    let of_host = |host: Host| match host {
        _ if is_this_computer(&host) => Distance::ThisComputer,
        _ if is_private(&host) => Distance::PrivateNetwork,
        _ => Distance::Internet,
    };
    found.chain(url.host().map(|host| host.to_owned())).map(of_host).max().unwrap_or(Distance::Internet)
}

#[cfg(test)]
mod tests {
    use session_store::Store;

    use super::*;

    /// Each is a URL and then its addresses.
    fn judged(server: &str, named: &str) -> Option<&'static str> {
        let read = |text: &str| -> (Url, Vec<IpAddr>) {
            let mut words = text.split(' ');
            (words.next().unwrap().parse().unwrap(), words.map(|word| word.parse().unwrap()).collect())
        };
        let server = read(server);
        let named = read(named);
        objection((&server.0, &server.1), (&named.0, &named.1))
    }

    #[test]
    fn a_server_cannot_name_a_place_that_is_nearer_than_itself() {
        let hosted = "https://mcp.test 203.0.113.1";
        for (server, named, cause) in [
            (hosted, "https://localhost/token", "is on this computer"),
            (hosted, "https://id.test 203.0.113.2 127.0.0.1", "is on this computer"),
            (hosted, "https://[::ffff:10.0.0.1]/", "is on a private network"),
            (hosted, "https://id.test 192.168.0.1", "is on a private network"),
            ("https://mcp.test 203.0.113.1 10.0.0.1", "https://id.test 10.0.0.2", "is on a private network"),
            ("https://mcp.test", "https://10.0.0.2", "is on a private network"),
            ("https://mcp.test 10.0.0.1", "https://127.0.0.1", "is on this computer"),
            ("https://mcp.test 127.0.0.1", "http://127.0.0.1", "is not encrypted"),
            (hosted, "http://id.test 203.0.113.2", "is not encrypted"),
            ("http://localhost", "http://10.0.0.2", "is not encrypted"),
            (hosted, "file:///bin/sh", "is no web address"),
        ] {
            assert_eq!(judged(server, named), Some(cause), "{server} names {named}");
        }
    }

    /// The hosted server is only compared with. Every request is for the listener.
    #[tokio::test]
    async fn nothing_reaches_this_computer_for_a_hosted_server_unless_the_person_has_named_it() {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path();
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let own = listener.local_addr().unwrap();
        let mut endpoints = Endpoints {
            egress: Egress::new(Store::new(home)),
            server: "https://203.0.113.1/mcp".parse().unwrap(),
            headers: HeaderMap::new(),
            hidden: Redactor::default(),
            env: Environment::default(),
            metadata: None,
        };
        let outcome = async |endpoints: &Endpoints, url: String| {
            tokio::select! {
                biased;
                _ = listener.accept() => "reached".to_owned(),
                answer = endpoints.get(&url) => answer.unwrap_err(),
            }
        };
        for url in [format!("https://{own}/"), format!("http://{own}/"), format!("https://localhost:{}/", own.port())] {
            assert!(outcome(&endpoints, url).await.ends_with("is on this computer"));
        }
        endpoints.metadata = format!("http://{own}/").parse().ok();
        assert_eq!(outcome(&endpoints, format!("http://{own}/token")).await, "reached");
    }

    #[test]
    fn it_can_name_its_neighbours_and_the_internet() {
        for (server, named) in [
            ("https://mcp.test 203.0.113.1", "https://id.test 203.0.113.2"),
            ("https://mcp.test 10.0.0.1", "https://id.test 10.0.0.2"),
            ("http://localhost:1", "http://127.0.0.1:2"),
            ("http://localhost:1", "https://id.test 203.0.113.2"),
        ] {
            assert_eq!(judged(server, named), None, "{server} names {named}");
        }
    }
}
