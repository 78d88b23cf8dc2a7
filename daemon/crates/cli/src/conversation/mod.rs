//! `horon` and `horon resume`: a conversation at the terminal. It is a client like the window, and holds nothing of the
//! session itself.

mod app;
mod commands;
mod context;
mod steps;

use std::path::PathBuf;

use agent_sdk::Client;
use clap::Args;
use harness_api::{self as api, Delivery};
use tokio::sync::mpsc;

use self::app::App;
use self::context::Context;
pub use self::context::Ui;
use self::steps::{Step, Steps};
use crate::draw::{Line, style};
use crate::input::Message;
use crate::screen::{self, Screen};
use crate::settings::Settings;
use crate::{Result, computer, connect, folder, folders, keyboard, latest};

#[derive(Args)]
#[command(next_help_heading = "Options of a conversation")]
pub struct Open {
    /// At a terminal, the first message of a conversation. Several words are joined
    #[arg(help_heading = "Arguments")]
    pub prompt: Vec<String>,
    /// Go on in this folder's latest session
    #[arg(long = "continue", short = 'c')]
    latest: bool,
    /// The agent type of a new session, as `agents` lists them
    #[arg(long, value_name = "TYPE", conflicts_with = "latest")]
    agent: Option<String>,
    #[command(flatten)]
    place: Place,
}

#[derive(Args)]
pub struct Resume {
    /// A session's id, or words to search for [default: a list to pick from]
    session: Vec<String>,
    #[command(flatten)]
    place: Place,
}

#[derive(Args)]
struct Place {
    /// The folder to work in [default: the current one]
    #[arg(long, value_name = "FOLDER")]
    cwd: Option<PathBuf>,
    #[command(flatten)]
    settings: Settings,
}

enum Beginning {
    New {
        agent: Option<String>,
    },
    Latest,
    /// An id, or what to search the list for.
    Chosen(String),
}

/// Whether there is a terminal to hold a conversation at.
pub fn is_possible() -> bool {
    screen::can_draw() && keyboard::is_there(false)
}

impl Open {
    pub async fn perform(self) -> Result {
        let beginning = if self.latest { Beginning::Latest } else { Beginning::New { agent: self.agent } };
        converse(self.place, beginning, self.prompt.join(" ").trim()).await
    }
}

impl Resume {
    pub async fn perform(self) -> Result {
        converse(self.place, Beginning::Chosen(self.session.join(" ")), "").await
    }
}

async fn converse(place: Place, beginning: Beginning, prompt: &str) -> Result {
    // On this computer the first frame does not wait for the daemon. `ssh` may need the terminal for a password.
    let connected = match computer::host() {
        Some(_) => Some(connect().await?),
        None => None,
    };
    let cwd = folder(place.cwd.as_deref())?;
    let settings = place.settings.for_daemon()?;
    let (ui, mut requests) = mpsc::unbounded_channel();
    let (mut asked, steps) = Steps::channel();
    let mut screen = Screen::open().await?;
    if matches!(beginning, Beginning::New { .. }) {
        screen.print([heading(&cwd)]);
    }
    if !prompt.is_empty() {
        asked.ask(Step::Submit(Message::of(prompt.into()), Delivery::Queue));
    }
    let mut app = App::new(screen, asked, settings.clone());
    app.draw()?;
    let work = async {
        let client = match connected {
            Some(client) => client,
            None => connect().await?,
        };
        if let Some(context) = begin(client, cwd, settings, beginning, Ui(ui)).await? {
            if context.session.is_none() && prompt.is_empty() {
                commands::remind_of_trust(&context).await;
            }
            steps::perform_all(context, steps).await;
        }
        Ok(())
    };
    let ended = tokio::select! {
        biased;
        ended = app.run(&mut requests) => ended,
        ended = work => ended,
    };
    app.close(&mut requests);
    ended
}

/// None if the person would rather not begin.
async fn begin(
    client: Client,
    cwd: String,
    mut settings: api::Settings,
    beginning: Beginning,
    ui: Ui,
) -> Result<Option<Context>> {
    let agent = match &beginning {
        Beginning::New { agent } => agent.clone(),
        _ => None,
    };
    let mut context = Context::new(client.clone(), cwd.clone(), settings.clone(), agent, ui);
    match beginning {
        Beginning::New { .. } => return Ok(context.ensure_model().await?.then_some(context)),
        Beginning::Latest => context.open(latest::in_folder(&client, cwd).await?).await?,
        Beginning::Chosen(words) => {
            if !commands::resume(&mut context, &words).await? {
                return Ok(None);
            }
        }
    }
    if settings != api::Settings::default() {
        let before = context.settings().await?.folders.unwrap_or_default();
        settings.folders = settings.folders.map(|added| folders::joined(before, added));
        context.change(settings).await?;
    }
    Ok(Some(context))
}

fn heading(cwd: &str) -> Line {
    Line::new("Horon", style::STRONG).with(&format!(" in {}", computer::shown_folder(cwd)), style::DIM)
}
