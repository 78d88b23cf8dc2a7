use std::time::Duration;

use harness_api::Locations;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream};

use super::*;
use crate::host::daemon::Daemon;

struct Client {
    stream: BufReader<DuplexStream>,
    _closing: tokio::sync::watch::Sender<Option<Closing>>,
}

impl Client {
    fn connect(home: &std::path::Path, scope: Scope) -> Self {
        let locations = Locations::find(|name| (name == "HORON_AGENT_HOME").then(|| home.display().to_string()));
        let local = Caller::local(Daemon::new(locations.unwrap(), Duration::ZERO));
        let (near, far) = tokio::io::duplex(4096);
        let (closing, closed) = tokio::sync::watch::channel(None);
        tokio::spawn(serve(Caller { identity: "phone".into(), scope, ..local }, far, closed));
        Self { stream: BufReader::new(near), _closing: closing }
    }

    async fn call(&mut self, method: &str, params: Value) -> Value {
        let line = format!("{}\n", json!({ "id": 1, "method": method, "params": params }));
        self.stream.write_all(line.as_bytes()).await.unwrap();
        let mut answer = String::new();
        self.stream.read_line(&mut answer).await.unwrap();
        serde_json::from_str(&answer).unwrap()
    }

    async fn is_refused(&mut self, method: &str, params: Value) -> bool {
        let answer = self.call(method, params).await;
        answer["error"]["message"].as_str().is_some_and(|text| text.starts_with("The caller \"phone\" may not"))
    }
}

#[tokio::test]
async fn a_caller_who_may_work_cannot_widen_what_the_agent_may_do() {
    let home = tempfile::tempdir().unwrap();
    let cwd = home.path();
    let mut client = Client::connect(cwd, Scope::Work);
    assert!(client.is_refused("hello", json!({ "protocol": 1, "client": "test", "env": { "PATH": "/x" } })).await);
    assert!(client.is_refused("hello", json!({ "protocol": 1, "client": "test", "binary": "/x" })).await);
    client.call("hello", json!({ "protocol": 1, "client": "test" })).await;
    let session = client.call("session.create", json!({ "cwd": cwd })).await["result"]["id"].take();
    assert!(session.is_string());
    for (method, params) in [
        ("config.edit", json!({ "edits": [] })),
        ("rules.add", json!({ "cwd": cwd, "rule": "full" })),
        ("trust.set", json!({ "cwd": cwd })),
        ("tools.offer", json!({ "session": session, "tools": [] })),
        ("provider.models", json!({ "draft": {} })),
        ("session.create", json!({ "cwd": cwd, "settings": { "mode": "full" } })),
        ("session.update", json!({ "session": session, "settings": { "base_url": "http://a.test" } })),
        ("session.prompt", json!({ "session": session, "id": "1", "text": "go", "options": { "allow": ["full"] } })),
    ] {
        assert!(client.is_refused(method, params).await, "{method}");
    }
}

#[tokio::test]
async fn a_caller_who_may_read_changes_nothing() {
    let home = tempfile::tempdir().unwrap();
    let mut client = Client::connect(home.path(), Scope::Read);
    client.call("hello", json!({ "protocol": 1, "client": "test" })).await;
    assert!(client.is_refused("session.create", json!({ "cwd": home.path() })).await);
    assert_eq!(client.call("session.list", json!({})).await["result"]["sessions"], json!([]));
}
