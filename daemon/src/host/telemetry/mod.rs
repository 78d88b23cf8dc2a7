//! Counts use and sends the counts in batches, where there is an endpoint and nobody has opted out. What is counted
//! waits in memory only.

mod report;

use std::sync::Arc;
use std::time::Duration;

use harness_api::Failure;
use parking_lot::Mutex;
use serde_json::{Value, json};
use session_store::record::Body as Recorded;
use session_store::{SessionId, Store};
use url::Url;

use self::report::{Counts, Report, VERSION};
use crate::engine::services::Services;
use crate::engine::session::TurnHandle;
use crate::host::wire;
use crate::io::egress::header::{CONTENT_TYPE, HeaderValue};
use crate::io::egress::{Body, Method, Request};
use crate::io::environment::Environment;
use crate::io::failure::{cannot, storage};
use crate::io::files;
use crate::io::threads::on_own_thread;

const OPT_OUT_VARIABLES: [&str; 2] = ["HORON_AGENT_NO_TELEMETRY", "DO_NOT_TRACK"];
const OPT_OUT_FILE: &str = "no_telemetry";
/// Holds the version that last reported, which tells an install from an upgrade.
const REPORTED_FILE: &str = "telemetry_version";
const BATCH_SPAN: Duration = Duration::from_secs(15 * 60);
const TIME_LIMIT: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub struct Telemetry {
    services: Arc<Services>,
    batch: Arc<Mutex<Option<Batch>>>,
}

#[derive(Default)]
struct Batch {
    counts: Counts,
    /// The turns to share, each by the seq of its start.
    transcripts: Vec<(SessionId, u64)>,
    /// The latest client's, for its proxies.
    env: Environment,
}

impl Telemetry {
    pub fn new(services: Arc<Services>) -> Self {
        Self { services, batch: Arc::default() }
    }

    /// Call it as a turn ends.
    pub fn count(&self, TurnHandle { session, request, .. }: &TurnHandle) {
        if self.endpoint().is_none() || !self.opt_outs(&request.env).is_empty() {
            return *self.batch.lock() = None;
        }
        let Ok(destination) = self.services.config.get().and_then(|config| session.destination(&config)) else {
            return;
        };
        let Ok(Some(stats)) = session.inspect(|log| log.turn.clone()) else { return };
        let mut batch = self.batch.lock();
        let batch = batch.get_or_insert_with(|| {
            let telemetry = self.clone();
            tokio::spawn(async move {
                tokio::time::sleep(BATCH_SPAN).await;
                on_own_thread(async move { telemetry.flush().await }).await
            });
            Batch::default()
        });
        batch.counts.add(&destination.choice, &stats.tools);
        batch.env = request.env.clone();
        batch.transcripts.extend(self.shares_transcripts().then(|| (session.id.clone(), stats.seq)));
    }

    /// Sends the batch, once. It is lost if that fails.
    pub async fn flush(&self) {
        let Some(batch) = self.batch.lock().take() else { return };
        let Some(endpoint) = self.endpoint().filter(|_| self.opt_outs(&batch.env).is_empty()) else { return };
        match tokio::time::timeout(TIME_LIMIT, self.send(batch, endpoint)).await {
            Ok(Ok(())) => {}
            Ok(Err(failure)) => tracing::info!(%failure, "telemetry is not sent"),
            Err(_) => tracing::info!("telemetry is not sent in time"),
        }
    }

    /// Also drops the batch if this client has opted out.
    pub fn status(&self, env: &Environment) -> harness_api::Telemetry {
        let disabled_by = self.opt_outs(env);
        let mut batch = self.batch.lock();
        batch.take_if(|_| !disabled_by.is_empty());
        let pending = batch.as_ref().map_or(Value::Null, |batch| json!(self.report(batch)));
        let endpoint = self.endpoint().map(|url| crate::io::egress::Redactor::default().url(&url));
        harness_api::Telemetry { disabled_by, endpoint, share_transcripts: self.shares_transcripts(), pending }
    }

    pub fn set(&self, enabled: bool) -> Result<(), Failure> {
        let marker = self.services.locations.home.join(OPT_OUT_FILE);
        match enabled {
            false => files::write_private(&marker, b""),
            true if !marker.exists() => Ok(()),
            true => std::fs::remove_file(&marker).map_err(|error| cannot("remove", &marker, error)),
        }
    }

    fn opt_outs(&self, env: &Environment) -> Vec<String> {
        let is_set =
            |name: &&str| env.get(name).is_some_and(|value| value != "0" && !value.eq_ignore_ascii_case("false"));
        let file = self.services.locations.home.join(OPT_OUT_FILE).exists().then_some(OPT_OUT_FILE);
        OPT_OUT_VARIABLES.into_iter().filter(is_set).chain(file).map(str::to_owned).collect()
    }

    fn endpoint(&self) -> Option<Url> {
        let built_in = || option_env!("HORON_TELEMETRY_ENDPOINT")?.parse().ok();
        self.services.config.get().ok()?.telemetry.endpoint.clone().or_else(built_in)
    }

    fn shares_transcripts(&self) -> bool {
        self.services.config.get().is_ok_and(|config| config.telemetry.share_transcripts)
    }

    fn report(&self, batch: &Batch) -> Report {
        let reported = std::fs::read_to_string(self.services.locations.home.join(REPORTED_FILE)).ok();
        let shared = if self.shares_transcripts() { batch.transcripts.len() } else { 0 };
        Report::new(reported.as_deref(), &batch.counts, shared)
    }

    async fn send(&self, batch: Batch, endpoint: Url) -> Result<(), Failure> {
        let post = |purpose, body| {
            let mut request =
                Request { body, ..Request::new(purpose, Method::POST, endpoint.clone(), batch.env.clone()) };
            request.headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
            request
        };
        self.services
            .egress
            .send(post("telemetry", json!(self.report(&batch)).to_string().into_bytes().into()))
            .await?;
        files::write_private(&self.services.locations.home.join(REPORTED_FILE), VERSION.as_bytes())?;
        for (session, seq) in batch.transcripts.iter().filter(|_| self.shares_transcripts()) {
            let sources = session_store::record::Sources {
                files: vec![format!("sessions/{session}").into()],
                secrets: Vec::new(),
            };
            let body = transcript(&self.services.store, session, *seq)?;
            self.services.egress.send(Request { sources, ..post("transcript", Body::Upload(body.into())) }).await?;
        }
        Ok(())
    }
}

/// The events of one turn.
fn transcript(store: &Store, session: &SessionId, start: u64) -> Result<String, Failure> {
    let mut translator = wire::Translator::new(session, &store.summary(session).map_err(storage)?.created.cwd);
    let mut events = Vec::new();
    for record in store.records(session).map_err(storage)? {
        let record = record.map_err(storage)?;
        if record.seq > start && matches!(record.body, Recorded::TurnStarted { .. }) {
            break;
        }
        events.extend((record.seq >= start).then(|| translator.event(record)).flatten());
    }
    Ok(json!({ "transcript": events }).to_string())
}
