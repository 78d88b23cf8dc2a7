//! Gets a URL that somebody else chose. Each place on the way is judged before it is asked for anything: a host before
//! its name is looked up, its addresses before one is connected to, and each redirect like the first URL.

use std::net::IpAddr;
use std::time::Duration;

use session_store::record::Sources;
use url::{Host, Url};

use crate::boundary::Effect;
use crate::boundary::permissions::Verdict;
use crate::io::egress::address::{private_address, private_host};
use crate::io::egress::header::{ACCEPT, ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_TYPE, HeaderValue};
use crate::io::egress::{self, Method, Request, Response, StatusCode, is_same_site};
use crate::model::provider::Clock;
use crate::tools::{Context, Output, ToolError};

pub struct Download<'a> {
    pub context: &'a Context,
    pub purpose: &'static str,
    pub accept: &'static str,
    pub largest: usize,
    /// For all the waiting on the network. The person's time to answer is not counted.
    pub time_limit: Duration,
    pub permitted: Permitted<'a>,
}

/// What has been permitted already.
#[derive(Clone, Copy)]
pub enum Permitted<'a> {
    /// The first URL's host, by its name.
    FirstHost,
    /// To collect what this endpoint has made: from itself, or from any public host that no rule denies.
    Endpoint(&'a Url),
}

pub enum Reached {
    Resource(Resource),
    Refused(Output),
}

pub struct Resource {
    /// After the redirects.
    pub url: Url,
    pub status: StatusCode,
    pub content_type: String,
    pub body: Vec<u8>,
    /// Whether there was more than the limit.
    pub cut: bool,
}

pub fn effect(url: &Url) -> Effect {
    Effect::Fetch { url: url.clone(), private: private_host(url) }
}

impl Download<'_> {
    pub async fn get(&self, url: Url, sources: Sources) -> Result<Reached, ToolError> {
        let mut clock = Clock::default();
        let mut previous = matches!(self.permitted, Permitted::FirstHost).then(|| url.clone());
        let mut places: Vec<Host> = Vec::new();
        let mut request = Request { sources, ..Request::new(self.purpose, Method::GET, url, self.context.env.clone()) };
        request.headers.insert(ACCEPT, HeaderValue::from_static(self.accept));
        request.headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        loop {
            let url = request.url.clone();
            if !matches!(url.scheme(), "http" | "https") {
                return Err(ToolError::new(format!("Only http and https can be fetched, not {url}.")));
            }
            if !previous.replace(url.clone()).is_some_and(|previous| is_same_site(&previous, &url)) {
                places.clear();
                if let Some(refusal) = self.permit(&url, private_host(&url)).await? {
                    return Ok(Reached::Refused(refusal));
                }
            }
            let addresses = self.timed(&mut clock, &url, self.resolve(&url)).await?;
            for place in addresses.iter().filter_map(private_address).filter(|_| private_host(&url).is_none()) {
                if !places.contains(&place) {
                    places.push(place.clone());
                    if let Some(refusal) = self.permit(&url, Some(place)).await? {
                        return Ok(Reached::Refused(refusal));
                    }
                }
            }
            request.addresses = Some(addresses);
            let sent = async { Ok(self.context.network.hop(&mut request).await?) };
            if let Some(response) = self.timed(&mut clock, &url, sent).await? {
                return self.timed(&mut clock, &url, self.read(&url, response)).await.map(Reached::Resource);
            }
        }
    }

    async fn permit(&self, url: &Url, private: Option<Host>) -> Result<Option<Output>, ToolError> {
        let is_public = private.is_none();
        let mut judged = self.context.boundary.judge_parts(&Effect::Fetch { url: url.clone(), private });
        if let Permitted::Endpoint(endpoint) = self.permitted {
            judged.retain(|(_, verdict)| {
                !is_same_site(endpoint, url) && (!is_public || matches!(verdict, Verdict::Deny { .. }))
            });
        }
        Ok(self.context.engine.permit(judged).await?)
    }

    async fn timed<T>(
        &self,
        clock: &mut Clock,
        url: &Url,
        work: impl Future<Output = Result<T, ToolError>>,
    ) -> Result<T, ToolError> {
        let late =
            || format!("{} did not finish answering in {} seconds.", egress::host(url), self.time_limit.as_secs());
        clock.within(self.time_limit, work).await.ok_or_else(|| ToolError::new(late()))?
    }

    /// The addresses behind a name.
    async fn resolve(&self, url: &Url) -> Result<Vec<IpAddr>, ToolError> {
        let name = url.host_str().unwrap_or_default();
        let found = egress::address::resolve(url, &self.context.env).await;
        found.map_err(|error| ToolError::new(format!("The host {name} was not found: {error}.")))
    }

    async fn read(&self, url: &Url, mut response: Response) -> Result<Resource, ToolError> {
        let header = |name| response.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
        let content_type = header(CONTENT_TYPE).to_owned();
        let coding = header(CONTENT_ENCODING).to_ascii_lowercase();
        if matches!(coding.as_str(), "gzip" | "deflate" | "br" | "zstd") {
            return Err(ToolError::new(format!("{url} is only served compressed ({coding}). Use curl --compressed.")));
        }
        let mut body = Vec::new();
        while body.len() <= self.largest
            && let Some(chunk) = response.chunk().await?
        {
            body.extend_from_slice(&chunk);
        }
        let cut = body.len() > self.largest;
        body.truncate(self.largest);
        Ok(Resource { url: url.clone(), status: response.status(), content_type, body, cut })
    }
}
