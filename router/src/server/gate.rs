//! Decides who is calling. Every caller needs a token, and no web page is one.

use hyper::header::{AUTHORIZATION, HOST, ORIGIN};
use hyper::{HeaderMap, StatusCode};
use system::http::is_loopback;
use url::Url;

use crate::config::Client;
use crate::failure::Failure;
use crate::state::Setup;

pub fn admit<'a>(setup: &'a Setup, headers: &HeaderMap) -> Result<&'a Client, Failure> {
    let forbidden = |message: &str| Err(Failure::new(StatusCode::FORBIDDEN, "forbidden", message));
    if headers.contains_key(ORIGIN) || headers.get("sec-fetch-site").is_some_and(|site| site != "none") {
        return forbidden("Requests from web pages are refused.");
    }
    // A page whose own name has been pointed at this computer counts as the same site.
    let is_local = |host: &[u8]| {
        Url::parse(&format!("http://{}", String::from_utf8_lossy(host))).is_ok_and(|url| is_loopback(&url))
    };
    if !setup.config.allow_remote && !headers.get_all(HOST).iter().all(|host| is_local(host.as_bytes())) {
        return forbidden("The request's Host is not loopback. To reach the router by another name, set allow_remote.");
    }
    let bearer = headers.get(AUTHORIZATION).and_then(|value| {
        let (scheme, token) = value.as_bytes().split_at_checked("Bearer ".len())?;
        scheme.eq_ignore_ascii_case(b"Bearer ").then_some(token)
    });
    let given = bearer.into_iter().chain(headers.get("x-api-key").map(|value| value.as_bytes()));
    let mut tokens = given.map(<[u8]>::trim_ascii).filter(|token| !token.is_empty()).peekable();
    let cause =
        if tokens.peek().is_some() { "The token is not that of any client" } else { "The request has no token" };
    tokens.find_map(|token| setup.client(token)).ok_or_else(|| {
        let message = format!("{cause}. Make one with `horonrouter clients add NAME`, and give it as the API key.");
        Failure::new(StatusCode::UNAUTHORIZED, "invalid_api_key", message)
    })
}
