//! The router's way to providers. It obeys the proxies and certificates of its environment, and follows no redirect.

use std::path::PathBuf;

use anyhow::{anyhow, bail};
use bytes::{Bytes, BytesMut};
use hyper::Method;
use reqwest::RequestBuilder;
use system::environment::Environment;
use system::http::{Clients, Destination, root_cause};
use url::Url;

use super::oauth::Refresher;

pub struct Egress {
    pub home: PathBuf,
    pub env: Environment,
    pub refresher: Refresher,
    clients: Clients,
}

impl Egress {
    pub fn new(home: PathBuf, env: Environment) -> Self {
        Self { home, env, refresher: Refresher::default(), clients: Clients::default() }
    }

    pub async fn request(&self, method: Method, url: Url) -> anyhow::Result<RequestBuilder> {
        let client = self.clients.get(Destination { url: &url, env: &self.env, addresses: None, socket: None }).await;
        Ok(client.map_err(anyhow::Error::msg)?.request(method, url))
    }

    /// Sends a request whose answer is small, and gives all of that.
    pub async fn fetch(request: RequestBuilder, limit: usize) -> anyhow::Result<hyper::Response<Bytes>> {
        let failed = |error: reqwest::Error| anyhow!(root_cause(&error.without_url()));
        let mut answer = request.send().await.map_err(failed)?;
        let mut body = BytesMut::new();
        while let Some(bytes) = answer.chunk().await.map_err(failed)? {
            body.extend_from_slice(&bytes);
            if body.len() > limit {
                bail!("the answer is larger than {limit} bytes");
            }
        }
        Ok(hyper::Response::from(answer).map(|_| body.freeze()))
    }
}
