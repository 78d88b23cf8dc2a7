//! Asks a profile's image model for a picture: `/images/generations`, or `/images/edits` when it starts from others.

use std::path::PathBuf;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use bytes::Bytes;
use harness_api::{ErrorCode, Failure};
use model_catalog::Tokens;
use provider_core::{Choice, Profile};
use serde_json::{Map, Value};
use session_store::record::Sources;
use url::Url;

use super::exchange::{AttemptError, readable, refusal};
use super::{Clock, Model, explain};
use crate::io::egress::header::{CONTENT_TYPE, HeaderValue};
use crate::io::egress::{self, Body, Method, Request};

const TIME_LIMIT: Duration = Duration::from_secs(10 * 60);
const LARGEST_ANSWER: usize = 64 << 20;

pub struct Original {
    pub path: PathBuf,
    pub media_type: &'static str,
    pub bytes: Bytes,
}

pub enum Picture {
    Bytes(Vec<u8>),
    At(Url),
}

impl Model {
    /// The model that makes this profile's pictures, if it has one.
    pub fn image_model(&self) -> Option<Self> {
        self.profile().roles.image.as_deref().map(|name| self.renamed(Some(name)))
    }

    /// It is tried once only, as each try may be paid for.
    pub async fn picture(&self, prompt: &str, originals: Vec<Original>) -> Result<Picture, Failure> {
        self.require_budget()?;
        let Self { providers, choice: Choice { profile, model }, env, session, .. } = self;
        let mut fields = profile.image_body.clone();
        fields.extend([("model".into(), model.as_str().into()), ("prompt".into(), prompt.into())]);
        let (route, content_type, body) = if originals.is_empty() {
            ("images/generations", "application/json".into(), Value::from(fields).to_string().into_bytes().into())
        } else {
            let boundary = format!("horon-{:032x}", fastrand::u128(..));
            ("images/edits", format!("multipart/form-data; boundary={boundary}"), form(&boundary, &fields, &originals))
        };
        let files = originals.into_iter().map(|original| original.path).collect();
        let mut request = Request {
            session: session.clone(),
            headers: providers.headers(profile, env).await?,
            body,
            sources: Sources { files, secrets: crate::io::secrets::names_in(prompt) },
            ..Request::new("image", Method::POST, profile.url(route), env.clone())
        };
        request.headers.extend(HeaderValue::try_from(content_type).map(|value| (CONTENT_TYPE, value)));
        let answer = Clock::default().within(TIME_LIMIT, self.exchange(request, profile)).await;
        answer.unwrap_or_else(|| Err(failure(&AttemptError::Silent(TIME_LIMIT), profile)))
    }

    async fn exchange(&self, request: Request, profile: &Profile) -> Result<Picture, Failure> {
        let request =
            self.providers.addressed(profile, request).ok_or_else(|| failure(&AttemptError::NoRouter, profile))?;
        let asked = request.url.clone();
        let mut response = self.providers.egress.send(request).await?;
        if !response.status().is_success() {
            return Err(failure(&refusal(response).await, profile));
        }
        let body = response.bytes(LARGEST_ANSWER).await?;
        let answer: Value = serde_json::from_slice(&body).unwrap_or_default();
        let picture = picture_in(&answer, &asked);
        if picture.is_some() {
            self.spend("image", self.price(tokens_in(&answer["usage"]), answer["usage"]["cost"].as_f64()));
        }
        picture.ok_or_else(|| {
            let start = readable(&String::from_utf8_lossy(&body[..body.len().min(4096)]), response.redactor());
            Failure::new(ErrorCode::Provider, format!("{} answered without an image: {start}", egress::host(&asked)))
        })
    }
}

fn failure(error: &AttemptError, profile: &Profile) -> Failure {
    Failure::new(ErrorCode::Provider, explain::cause(error, profile))
}

fn tokens_in(usage: &Value) -> Tokens {
    let count = |place: &str| usage.pointer(place).and_then(model_wire::number);
    let input = count("/input_tokens").unwrap_or(0);
    let output = count("/output_tokens").unwrap_or(0);
    let image_input = count("/input_tokens_details/image_tokens").unwrap_or(0).min(input);
    let image_output = count("/output_tokens_details/image_tokens").unwrap_or(output).min(output);
    Tokens { input, image_input, output, image_output, ..Tokens::default() }
}

fn picture_in(answer: &Value, asked: &Url) -> Option<Picture> {
    let field = |name: &str| answer["data"][0][name].as_str().filter(|text| !text.is_empty());
    let inline = field("b64_json").or(field("url").filter(|url| url.starts_with("data:")));
    let Some(inline) = inline else { return asked.join(field("url")?).ok().map(Picture::At) };
    let digits = inline.rsplit(',').next()?.bytes().filter(|byte| !byte.is_ascii_whitespace() && *byte != b'=');
    BASE64_STANDARD_NO_PAD.decode(digits.collect::<Vec<_>>()).ok().map(Picture::Bytes)
}

/// Written here and not by the HTTP client, so that the ledger has the very bytes. No file's name is sent.
fn form(boundary: &str, fields: &Map<String, Value>, originals: &[Original]) -> Body {
    let opening = format!("--{boundary}\r\nContent-Disposition: form-data; name=");
    let mut parts: Vec<Bytes> = Vec::new();
    for (name, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
        let name = name.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A");
        let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        parts.push(format!("{opening}\"{name}\"\r\n\r\n{value}\r\n").into());
    }
    let name = if originals.len() == 1 { "image" } else { "image[]" };
    for (number, Original { media_type, bytes, .. }) in (1..).zip(originals) {
        let file = format!("{number}.{}", media_type.trim_start_matches("image/"));
        let head = format!("{opening}\"{name}\"; filename=\"{file}\"\r\nContent-Type: {media_type}\r\n\r\n");
        parts.extend([head.into(), bytes.clone(), "\r\n".into()]);
    }
    parts.push(format!("--{boundary}--\r\n").into());
    Body::Parts(parts)
}
