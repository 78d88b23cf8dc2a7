//! Does with the Rust SDK what `driver.ts` in the folder above asks.

use std::panic::AssertUnwindSafe;
use std::time::Duration;

use agent_sdk::api::{
    Agent, Approval, CreateSession, Decision, EventBody, Folder, GetCatalog, GetDaemonInfo, Mode, Subject,
};
use agent_sdk::{Answer, Client, Error, Host, Launcher, Message, Session, Tool};
use futures_util::FutureExt;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};

#[derive(Deserialize, JsonSchema)]
struct Two {
    a: i64,
    b: i64,
}

#[derive(Deserialize, JsonSchema)]
struct Nothing {}

fn tools() -> [Tool; 3] {
    [
        Tool::new("add", "Adds.", async |Two { a, b }| Ok::<_, String>(json!({ "sum": a + b }))),
        Tool::new("fail", "Fails.", async |Nothing {}| Err::<(), _>("out of order")),
        Tool::new("hold", "Waits.", async |Nothing {}| Ok::<_, String>(hold().await)),
    ]
}

async fn hold() -> &'static str {
    println!("{}", json!({ "note": "holding" }));
    while !std::path::Path::new("release").exists() {
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    "released"
}

async fn refuse_to_answer(_: Approval) -> Decision {
    panic!("no answer")
}

#[derive(Default)]
struct Steps {
    client: Option<Client>,
    session: Option<Session>,
}

impl Steps {
    fn client(&self) -> &Client {
        self.client.as_ref().expect("a client")
    }

    fn session(&self) -> &Session {
        self.session.as_ref().expect("a session")
    }

    async fn create(&mut self, params: CreateSession) -> Result<Value, Error> {
        let session = self.client().create_session(params).await?.with_tools(tools()).await?;
        Ok(json!(self.session.insert(session).id()))
    }

    async fn take(&mut self, step: &Value) -> Result<Value, Error> {
        let text = |name: &str| step[name].as_str().unwrap_or_default();
        let message = Message::new(text("text"));
        Ok(match text("do") {
            "one_line" => json!(agent_sdk::run(text("text")).await?),
            "connect" => {
                let mut launcher = Launcher::from_env()?;
                if let Some(name) = step["host"].as_str() {
                    launcher = launcher.host(Host::new(name)?);
                }
                let client = if step["isolated"] == true { launcher.isolated()? } else { launcher }.connect().await?;
                json!(self.client.insert(client).call(GetDaemonInfo::default()).await?.home)
            }
            "create" => {
                let settings = serde_json::from_value(step.clone())?;
                self.create(CreateSession { settings, ..Default::default() }).await?
            }
            "variant" => {
                let cwd = std::env::current_dir().expect("a folder").display().to_string();
                let prompt = self.client().call(GetCatalog { cwd }).await?.prompt + "\nBe a pirate.";
                let agent = Agent { prompt: Some(prompt), tools: Some(vec!["read".into()]), ..Default::default() };
                self.create(CreateSession { agent, ..Default::default() }).await?
            }
            "open" => {
                let session = self.client().open_session(text("id")).await?;
                json!(self.session.insert(session).id())
            }
            "run" => {
                let image = step["image"].as_str().map(|path| std::fs::read(path).expect("an image"));
                json!(self.session().run(image.into_iter().fold(message, Message::image)).await?)
            }
            "timed" => {
                let span = std::time::Duration::from_secs_f64(text("seconds").parse().expect("seconds"));
                json!(self.session().run(message.timeout(span)).await?)
            }
            "planned" => {
                let message = message.questions().output_schema(step["schema"].clone());
                let message = message.approve(async |asked| match asked.subject {
                    Subject::Questions { .. } => Answer::answers([vec!["Redis"], vec!["a", "b"]]),
                    Subject::Form { .. } => Answer::values([("name", json!("Ada")), ("age", json!(36))]),
                    _ => Answer::plan(Some("Mine.".into()), Mode::Ask),
                });
                json!(self.session().run(message).await?)
            }
            "limited" => json!(self.session().run(message.max_cost(text("usd").parse().expect("dollars"))).await?),
            "prompt" => {
                let message = match text("approve") {
                    "allow" => message.approve(async |_| Decision::Allow),
                    "deny" => message.approve(async |asked| Answer::deny(format!("Do without {}.", asked.tool))),
                    "hold" => message.approve(|_| hold().map(|_| Decision::Allow)),
                    "raise" => message.approve(refuse_to_answer),
                    _ => message,
                };
                let mut turn = self.session().prompt(message).await?;
                println!("{}", json!({ "note": "accepted" }));
                if text("cancel_on") == "accepted" {
                    turn.cancel().await?;
                }
                while let Some(event) = turn.next().await? {
                    println!("{}", json!({ "event": event }));
                    if json!(event)["type"] == text("cancel_on") {
                        turn.cancel().await?;
                    }
                }
                json!(turn.finish().await?)
            }
            "follow" => {
                let mut events = self.session().events(Some(0)).await?;
                loop {
                    let event = events.next().await?;
                    println!("{}", json!({ "event": event }));
                    if matches!(event.body, EventBody::TurnEnded { .. }) {
                        break Value::Null;
                    }
                }
            }
            "allow_twice" => {
                let mut questions = self.session().questions().await?;
                println!("{}", json!({ "note": "holding" }));
                let question = questions.next().await?;
                let allow = || self.session().answer(&question.id, Decision::Allow);
                json!([question, allow().await?, allow().await?])
            }
            "set_folders" => {
                let folders: Vec<Folder> = serde_json::from_value(step["folders"].clone())?;
                json!(self.session().set_folders(folders).await?)
            }
            "jobs" => json!(self.session().jobs().await?),
            "stop_job" => json!(self.session().stop_job(serde_json::from_value(step["job"].clone())?).await?),
            "open_port" => json!(self.session().open_port(serde_json::from_value(step["port"].clone())?).await?),
            "history" => json!(self.session().history().await?),
            "undo" => json!(self.session().undo().await?),
            "redo" => json!(self.session().redo().await?),
            "restore" => {
                let first = self.session().points().await?.points[0].id;
                json!(self.session().restore(first, true).await?)
            }
            "close" => {
                *self = Self::default();
                Value::Null
            }
            other => panic!("no such step: {other}"),
        })
    }
}

#[tokio::main]
async fn main() -> std::io::Result<()> {
    let (mut steps, mut lines) = (Steps::default(), BufReader::new(tokio::io::stdin()).lines());
    while let Some(line) = lines.next_line().await? {
        let answer = match AssertUnwindSafe(steps.take(&serde_json::from_str(&line)?)).catch_unwind().await {
            Ok(Ok(result)) => json!({ "result": result }),
            Ok(Err(error)) => {
                let code = error.code().map_or(json!("unavailable"), |code| json!(code));
                json!({ "error": { "code": code, "message": error.to_string() } })
            }
            Err(panic) => json!({ "error": { "code": "own", "message": panic.downcast_ref::<&str>() } }),
        };
        println!("{answer}");
    }
    Ok(())
}
