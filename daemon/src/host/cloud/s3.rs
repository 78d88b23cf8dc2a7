//! An S3-compatible bucket as the destination. Each request is signed with the client's keys and leaves through
//! `egress`, which keeps only name, size and hash of an upload.

use std::ops::Range;
use std::time::Duration;

use bytes::Bytes;
use harness_api::{ErrorCode, Failure};
use rusty_s3::actions::ListObjectsV2;
use rusty_s3::{Credentials, S3Action};
use url::Url;

use super::Sizes;
use super::settings::Location;
use crate::io::egress::{self, Body, Egress, Method, Request, Response, StatusCode, header};
use crate::io::environment::Environment;

const SIGNATURE_LIFE: Duration = Duration::from_secs(15 * 60);
/// The waits before the attempts after the first.
const RETRIES: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(2)];
const ANSWER_BYTES: usize = 16 << 20;
/// A request gets a minute, and for its body the time that this many bytes a second would take.
const SLOWEST_UPLOAD: u64 = 20_000;

pub struct Bucket {
    place: Location,
    credentials: Credentials,
    egress: Egress,
    env: Environment,
}

impl Bucket {
    pub fn new(place: Location, egress: &Egress, env: &Environment) -> Result<Self, Failure> {
        let variable = |name| {
            let message = || format!("{name} is not set, so nothing was sent. The bucket's keys come from there.");
            env.get(name).map(str::trim).ok_or_else(|| Failure::new(ErrorCode::Auth, message()))
        };
        let key = variable("AWS_ACCESS_KEY_ID")?;
        let secret = variable("AWS_SECRET_ACCESS_KEY")?;
        let credentials = match variable("AWS_SESSION_TOKEN") {
            Ok(token) => Credentials::new_with_token(key, secret, token),
            Err(_) => Credentials::new(key, secret),
        };
        Ok(Self { place, credentials, egress: egress.clone(), env: env.clone() })
    }

    pub async fn list(&self) -> Result<Sizes, Failure> {
        let Location { bucket, prefix } = &self.place;
        let mut sizes = Sizes::new();
        let mut token = None::<String>;
        loop {
            let mut action = bucket.list_objects_v2(Some(&self.credentials));
            action.with_prefix(prefix);
            if let Some(token) = &token {
                action.with_continuation_token(token);
            }
            let answer = self.send(|| self.request(Method::GET, action.sign(SIGNATURE_LIFE)), 0).await?;
            let page = ListObjectsV2::parse_response(&String::from_utf8_lossy(&answer)).map_err(|error| {
                let message = format!("{} does not answer as an S3 bucket: {error}", bucket.base_url());
                Failure::new(ErrorCode::WrongPath, message)
            })?;
            for object in page.contents {
                sizes.extend(object.key.strip_prefix(prefix).map(str::to_owned).zip(object.size));
            }
            match page.next_continuation_token {
                Some(next) if !next.is_empty() && Some(&next) != token.as_ref() => token = Some(next),
                _ => return Ok(sizes),
            }
        }
    }

    pub async fn read(&self, name: &str, range: Range<u64>) -> Result<Vec<u8>, Failure> {
        let key = format!("{}{name}", self.place.prefix);
        let action = self.place.bucket.get_object(Some(&self.credentials), &key);
        let wanted = header::HeaderValue::try_from(format!("bytes={}-{}", range.start, range.end - 1)).ok();
        let request = || Request {
            headers: wanted.iter().map(|wanted| (header::RANGE, wanted.clone())).collect(),
            ..self.request(Method::GET, action.sign(SIGNATURE_LIFE))
        };
        self.send(request, 0).await
    }

    pub async fn write(&self, name: &str, content: Bytes) -> Result<(), Failure> {
        let key = format!("{}{name}", self.place.prefix);
        let action = self.place.bucket.put_object(Some(&self.credentials), &key);
        let request = || {
            let mut request = self.request(Method::PUT, action.sign(SIGNATURE_LIFE));
            request.headers.insert(header::CONTENT_LENGTH, content.len().into());
            request.sources.files.push(format!("sessions/{name}").into());
            Request { body: Body::Upload(content.clone()), ..request }
        };
        self.send(request, content.len() as u64).await.map(drop)
    }

    /// A redirect is not followed: it would take the sessions to a host that nobody chose.
    fn request(&self, method: Method, url: Url) -> Request {
        Request { follow_redirects: false, ..Request::new("sync", method, url, self.env.clone()) }
    }

    async fn send(&self, request: impl Fn() -> Request, size: u64) -> Result<Vec<u8>, Failure> {
        let limit = Duration::from_secs(60 + size / SLOWEST_UPLOAD);
        let mut waits = RETRIES.into_iter();
        loop {
            let Ok(answer) = tokio::time::timeout(limit, self.exchange(request())).await else {
                let message = format!("{} did not answer in time.", self.place.bucket.base_url());
                return Err(Failure::new(ErrorCode::Unreachable, message));
            };
            let is_transient = match &answer {
                Ok((response, _)) => {
                    response.status().is_server_error() || response.status() == StatusCode::TOO_MANY_REQUESTS
                }
                other => matches!(other, Err(egress::Error::Broken { .. })),
            };
            let Some(wait) = waits.next().filter(|_| is_transient) else {
                let (response, body) = answer?;
                return if response.status().is_success() { Ok(body) } else { Err(self.refusal(&response, &body)) };
            };
            tokio::time::sleep(wait).await;
        }
    }

    async fn exchange(&self, request: Request) -> Result<(Response, Vec<u8>), egress::Error> {
        let mut response = self.egress.send(request).await?;
        response.bytes(ANSWER_BYTES).await.map(|body| (response, body))
    }

    fn refusal(&self, response: &Response, body: &[u8]) -> Failure {
        let status = response.status();
        let said = response.redactor().text(&String::from_utf8_lossy(body));
        let element = |name| Some(said.split_once(&format!("<{name}>"))?.1.split_once('<')?.0);
        let words = ["Code", "Message"].into_iter().filter_map(element).collect::<Vec<_>>().join(": ");
        let (code, advice) = match status.as_u16() {
            401 | 403 => (ErrorCode::Auth, "Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and what they may do."),
            404 => (ErrorCode::NotFound, "Check the endpoint, and that the bucket exists."),
            300..=400 => (ErrorCode::WrongPath, "Check the endpoint and the region."),
            _ => (ErrorCode::Provider, "The next sync goes on from here."),
        };
        let words = if words.is_empty() { words } else { format!(" ({words:.300})") };
        Failure::new(code, format!("{} answered {status}{words}. {advice}", self.place.bucket.base_url()))
    }
}
