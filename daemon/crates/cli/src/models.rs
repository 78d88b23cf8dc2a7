//! `models`: what a provider offers, and a model on this computer.

use std::io::IsTerminal;
use std::path::Path;
use std::time::Duration;

use agent_sdk::Client;
use clap::{Args, Subcommand};
use harness_api::{DownloadModel, EditConfig, GetConfig, GetLocal, ListModels, Model, ProfileDraft, TestProvider};

use super::config::edit;
use super::output::{self, Error};
use super::questions::approve::confirm;
use super::{Result, computer, connect, cost, folder};

const PROFILE: &str = "local";
const LOOK: Duration = Duration::from_millis(200);

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Models {
    #[command(subcommand)]
    command: Option<Command>,
    /// A profile in config.toml [default: default_provider]
    #[arg(long, value_name = "NAME")]
    provider_profile: Option<String>,
    /// Also those that hold no conversation, such as models for images, speech and embeddings
    #[arg(long)]
    all: bool,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Run a model on this computer, as the profile `local`
    Local {
        /// A GGUF file, or OWNER/REPOSITORY[:QUANT] on Hugging Face [default: one that fits the memory]
        model: Option<String>,
        /// Download the suggested model without asking
        #[arg(long, short)]
        yes: bool,
    },
}

impl Models {
    pub async fn perform(self, json: bool) -> Result {
        let client = connect().await?;
        if let Some(Command::Local { model, yes }) = self.command {
            return local(&client, model, yes).await;
        }
        let models =
            client.call(ListModels { profile: self.provider_profile, all: self.all, draft: None }).await?.models;
        let heading = ["model", "window", "input/mtok", "cached/mtok", "output/mtok"];
        if json { output::json(&models) } else { output::table(heading, models.iter().map(row)) }
    }
}

fn row(model: &Model) -> [String; 5] {
    let unknown = || "unknown".to_owned();
    let window = model.context_window.map_or_else(unknown, |window| window.to_string());
    let [input, cached, output] = match model.price {
        Some(price) => [price.input, price.cached, price.output].map(base::money::price),
        None => [(); 3].map(|()| unknown()),
    };
    [model.id.clone(), window, input, cached, output]
}

/// `200,000 tokens · $3.00 in, $15.00 out`, as far as that is known. Prices are for a million tokens.
pub fn facts(model: &Model) -> String {
    let window = model.context_window.map(|window| format!("{} tokens", cost::count(window)));
    let price =
        model.price.map(|it| format!("{} in, {} out", base::money::price(it.input), base::money::price(it.output)));
    window.into_iter().chain(price).collect::<Vec<_>>().join(" · ")
}

async fn local(client: &Client, model: Option<String>, yes: bool) -> Result {
    let machine = client.call(GetLocal {}).await?;
    if let Some(problem) = machine.problem {
        return Err(Error::failed(problem));
    }
    let config = client.call(GetConfig {}).await?;
    let old = config.profiles.iter().find(|profile| profile.name == PROFILE);
    if old.is_some_and(|old| old.local_model.is_none()) {
        return Err(Error::failed(format!(
            "{} already has another profile named {PROFILE}. Rename it first.",
            config.path
        )));
    }
    let model = match model {
        Some(file) if is_file(&file) => folder(Some(Path::new(&file)))?,
        Some(name) => name,
        None => {
            let memory = gigabytes(machine.memory_bytes);
            let size = gigabytes(machine.suggested_bytes);
            note!("With {memory} of memory, a good choice is {} (about {size}).", machine.suggested);
            if !yes && !confirm("Download it from Hugging Face?")? {
                return Err(Error::failed("Nothing was downloaded. Name a model, or pass --yes."));
            }
            machine.suggested
        }
    };
    download(client, &model).await?;
    // The profile that was the default by being the only one stays so.
    let default = config.default_provider.as_deref().unwrap_or(PROFILE);
    let mut edits =
        vec![edit(&["provider", "default_provider"], default), edit(&["providers", PROFILE, "local_model"], model)];
    edits.extend(old.is_none().then(|| edit(&["providers", PROFILE, "context_window"], machine.context_window)));
    let draft = Some(ProfileDraft { edits: edits.clone(), key: None });
    note!("Loading the model …");
    let tested = client.call(TestProvider { profile: Some(PROFILE.into()), model: None, draft }).await?;
    tested.warnings.iter().for_each(|warning| note!("! {warning}"));
    client.call(EditConfig { edits }).await?;
    let choice = if default == PROFILE { String::new() } else { format!(" --provider-profile {PROFILE}") };
    say!("The model answers. Try: {} run{choice} \"explain this project\"", computer::program())
}

/// A host's disk cannot be looked at from here, so there the name decides.
fn is_file(model: &str) -> bool {
    if computer::host().is_some() { model.to_lowercase().ends_with(".gguf") } else { Path::new(model).is_file() }
}

async fn download(client: &Client, model: &str) -> Result {
    let is_terminal = std::io::stderr().is_terminal();
    let mut shown = None;
    loop {
        let progress = client.call(DownloadModel { model: model.into() }).await?;
        if let Some(percent) = (progress.done_bytes * 100).checked_div(progress.total_bytes) {
            let step = Some(if is_terminal { percent } else { percent / 10 });
            let line = format!("Downloading: {percent}% of {}", gigabytes(progress.total_bytes));
            match std::mem::replace(&mut shown, step) {
                before if before == step => {}
                Some(_) if is_terminal => eprintln!("\x1b[1A{line}"),
                _ => note!("{line}"),
            }
        }
        if progress.ready {
            return Ok(());
        }
        tokio::time::sleep(LOOK).await;
    }
}

fn gigabytes(bytes: u64) -> String {
    format!("{:.1} GB", bytes as f64 / 1e9)
}
