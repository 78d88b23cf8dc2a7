//! Fetches a model's files from Hugging Face. A download goes on where it broke off, and counts only once its hash fits.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use harness_api::{Download, ErrorCode, Failure};
use parking_lot::Mutex;
use url::Url;

use super::source::{COMPLETE, Hub, Listed};
use crate::io::egress::header::{AUTHORIZATION, HeaderMap, HeaderValue, LINK, RANGE};
use crate::io::egress::{Egress, Method, Request, Response, StatusCode};
use crate::io::environment::Environment;
use crate::io::failure::{cannot, invalid};
use crate::io::files;
use crate::io::threads::on_own_thread;

const HUB: &str = "https://huggingface.co";
/// A download pauses once nobody has asked for its progress for this long.
const UNWATCHED: Duration = Duration::from_secs(10);
const SILENCE: Duration = Duration::from_secs(60);
const LISTING_BYTES: usize = 8 << 20;
const LISTING_PAGES: usize = 50;

pub struct Transfer {
    hub: Hub,
    folder: PathBuf,
    egress: Egress,
    env: Environment,
    state: Mutex<State>,
}

struct State {
    progress: Result<Download, Failure>,
    asked: Instant,
    /// The download is complete, or was paused because nobody asked for its progress any more.
    stopped: bool,
}

impl Transfer {
    pub fn start(hub: Hub, folder: PathBuf, egress: Egress, env: Environment) -> Arc<Self> {
        let state = Mutex::new(State { progress: Ok(Download::default()), asked: Instant::now(), stopped: false });
        let transfer = Arc::new(Self { hub, folder, egress, env, state });
        let running = transfer.clone();
        tokio::spawn(on_own_thread(async move {
            match running.run().await {
                Ok(()) => running.state.lock().stopped = true,
                Err(failure) => running.state.lock().progress = Err(failure),
            }
        }));
        transfer
    }

    pub fn progress(&self) -> Result<Download, Failure> {
        let mut state = self.state.lock();
        state.asked = Instant::now();
        state.progress.clone()
    }

    pub fn has_stopped(&self) -> bool {
        self.state.lock().stopped
    }

    async fn run(&self) -> Result<(), Failure> {
        let parts = self.hub.choose(self.list().await?)?;
        let total_bytes = parts.iter().map(|part| part.size).sum();
        self.state.lock().progress = Ok(Download { total_bytes, ..Download::default() });
        files::private_folder(&self.folder).map_err(|error| cannot("write", &self.folder, error))?;
        let name = |part: &Listed| part.path.rsplit('/').next().unwrap_or_default().to_owned();
        for part in &parts {
            if !self.fetch(part, &self.folder.join(name(part))).await? {
                return Ok(());
            }
        }
        files::write_private(&self.folder.join(COMPLETE), parts.first().map(name).unwrap_or_default().as_bytes())
    }

    async fn list(&self) -> Result<Vec<Listed>, Failure> {
        let Hub { owner, repository, .. } = &self.hub;
        let unreadable =
            |error| Failure::new(ErrorCode::Provider, format!("The hub's list of files cannot be read: {error}."));
        let mut files = Vec::new();
        let mut query = "recursive=true".to_owned();
        for _ in 0..LISTING_PAGES {
            let mut page = self.get(&format!("api/models/{owner}/{repository}/tree/main?{query}"), 0).await?;
            let listed: Vec<Listed> = serde_json::from_slice(&page.bytes(LISTING_BYTES).await?).map_err(unreadable)?;
            files.extend(listed);
            match next_query(page.headers()) {
                Some(next) => query = next.to_owned(),
                None => return Ok(files),
            }
        }
        let endless = format!(
            "{owner}/{repository} lists more than {LISTING_PAGES} pages of files. Download the model yourself, and name its file."
        );
        Err(Failure::new(ErrorCode::TooLarge, endless))
    }

    /// Says whether the file is complete.
    async fn fetch(&self, part: &Listed, path: &Path) -> Result<bool, Failure> {
        let failed = |error| cannot("write", path, error);
        let mut file = files::private_file().append(true).open(path).map_err(failed)?;
        let mut have = file.metadata().map_err(failed)?.len();
        if have < part.size {
            let mut response = self
                .get(&format!("{}/{}/resolve/main/{}", self.hub.owner, self.hub.repository, part.path), have)
                .await?;
            if response.status() != StatusCode::PARTIAL_CONTENT {
                file.set_len(0).map_err(failed)?;
                have = 0;
            }
            self.advance(have);
            while have < part.size {
                let chunk = tokio::time::timeout(SILENCE, response.chunk()).await.ok().and_then(|chunk| chunk.ok()?);
                let broken = "The download broke off. Start it again, and it goes on from there.";
                let chunk = chunk.ok_or_else(|| Failure::new(ErrorCode::Unreachable, broken))?;
                file.write_all(&chunk).map_err(failed)?;
                have += chunk.len() as u64;
                if !self.advance(chunk.len() as u64) {
                    return Ok(false);
                }
            }
        } else {
            self.advance(have);
        }
        file.sync_all().map_err(failed)?;
        drop(file);
        if let Some(large) = &part.lfs
            && files::sha256_of_file(path).map_err(failed)? != large.oid
        {
            std::fs::remove_file(path).map_err(failed)?;
            let damaged = "The download does not have the hash that the hub lists, and is removed. Start it again.";
            return Err(Failure::new(ErrorCode::Provider, damaged));
        }
        Ok(true)
    }

    /// Counts bytes that have arrived, and says whether a client still follows the progress.
    fn advance(&self, bytes: u64) -> bool {
        let mut state = self.state.lock();
        if let Ok(progress) = &mut state.progress {
            progress.done_bytes += bytes;
        }
        state.asked.elapsed() < UNWATCHED
    }

    async fn get(&self, route: &str, from: u64) -> Result<Response, Failure> {
        let hub = self.env.get("HF_ENDPOINT").unwrap_or(HUB).trim_end_matches('/');
        let url = Url::parse(&format!("{hub}/{route}"))
            .map_err(|error| invalid(format!("HF_ENDPOINT is not a URL: {error}.")))?;
        let mut request = Request::new("download", Method::GET, url, self.env.clone());
        let header = |value: String| HeaderValue::try_from(value).map_err(|_| invalid("HF_TOKEN is not a token."));
        if let Some(token) = self.env.get("HF_TOKEN") {
            request.headers.insert(AUTHORIZATION, header(format!("Bearer {}", token.trim()))?);
        }
        if from > 0 {
            request.headers.insert(RANGE, header(format!("bytes={from}-"))?);
        }
        let silent = |_| Failure::new(ErrorCode::Unreachable, "The hub does not answer.");
        let response = tokio::time::timeout(SILENCE, self.egress.send(request)).await.map_err(silent)??;
        let (status, Hub { owner, repository, .. }) = (response.status(), &self.hub);
        match status.as_u16() {
            200..300 => Ok(response),
            401 | 403 | 404 => Err(Failure::new(
                ErrorCode::UnknownModel,
                format!(
                    "The hub answered {status} for {owner}/{repository}. Check the name; a gated model needs HF_TOKEN."
                ),
            )),
            _ => Err(Failure::new(ErrorCode::Provider, format!("The hub answered {status}. Try again later."))),
        }
    }
}

/// The query of the link to the next page. Its address is not used, because a mirror passes on the hub's own, and the
/// token is only for the address that the person chose.
fn next_query(headers: &HeaderMap) -> Option<&str> {
    let links = headers.get_all(LINK).iter().filter_map(|value| value.to_str().ok()).flat_map(|value| value.split('<'));
    let is_next = |parameter: &str| matches!(parameter.trim(), "rel=\"next\"" | "rel=next");
    let (target, _) =
        links.filter_map(|link| link.split_once('>')).find(|(_, rest)| rest.split([';', ',']).any(is_next))?;
    target.split_once('?').map(|(_, query)| query)
}
