//! Choosing a provider, its key and a model at a terminal: for `setup`, and for a conversation that has no model.
//! Nothing is saved until a test request has passed.

mod candidate;
mod flow;
mod person;
mod providers;

use agent_sdk::Client;
use harness_api::{FindSetups, FoundSetup, GetConfig, ImportStatus, PreviewImport, RunImport, Settings};

use self::candidate::Candidate;
use self::flow::Flow;
use self::person::{Person, picker};
use super::conversation::Ui;
use super::draw::{self, Line, style};
use super::output::{Error, Exit};
use super::{Result, computer, connect, import, keyboard};
use crate::input::item;

pub async fn perform() -> Result {
    if !keyboard::is_there(false) {
        let advice = "setup asks questions, so it needs a terminal. A script can write config.toml and use auth set.";
        return Err(Error::new(Exit::Usage, advice));
    }
    let client = connect().await?;
    let saved = Flow::new(&client, Person::AtPrompts).run(None).await?;
    let saved = saved.ok_or_else(|| Error::failed("The input ended. Nothing was saved."))?;
    say!("{saved} answers, and is the default. Try: {} run \"explain this project\"", computer::program())
}

/// In a conversation whose `settings` lead to no model, for the reason in `lack`. It says whether the person went
/// through with it. What the flags have got wrong is no matter for a set-up, and stays an error.
pub async fn guide(client: &Client, ui: &Ui, settings: &Settings, lack: &agent_sdk::Error) -> Result<bool> {
    ui.hold_editor(true);
    let is_done = ask_what_lacks(client, ui, settings, lack).await;
    ui.hold_editor(false);
    is_done
}

async fn ask_what_lacks(client: &Client, ui: &Ui, settings: &Settings, lack: &agent_sdk::Error) -> Result<bool> {
    let config = client.call(GetConfig {}).await?;
    if let Some(error) = &config.error {
        return Err(Error::failed(format!("{error} Mend {}, and start again.", config.path)));
    }
    let meant = settings.profile.as_ref().or(config.default_provider.as_ref());
    let profile =
        meant.and_then(|name| config.profiles.iter().find(|it| it.name == *name || it.former_names.contains(name)));
    if settings.base_url.is_some() || settings.profile.is_some() && profile.is_none() {
        return Err(lack.clone().into());
    }
    let mut importable = Vec::new();
    match (profile, meant) {
        (Some(profile), _) if profile.default_model.is_some() || settings.model.is_some() => {
            return Err(lack.clone().into());
        }
        (Some(profile), _) => ui.say(&format!("The provider {} has no model yet. Choose one to begin.", profile.name)),
        (None, Some(name)) => ui.say(&format!("The config has no provider {name}, which it names as the default.")),
        (None, None) if !config.profiles.is_empty() => ui.say("None of your providers is the default yet."),
        (None, None) => {
            // The set-up does without them if they cannot be looked for.
            importable = client.call(FindSetups {}).await.map(|found| found.setups).unwrap_or_default();
            ui.print(greeting(&importable, ui.width()));
        }
    }
    let mut flow = Flow::new(client, Person::InConversation(ui));
    flow.model = settings.model.clone();
    flow.becomes_default = settings.profile.is_none();
    let Some(saved) = flow.run(profile.map(Candidate::of_profile)).await? else {
        ui.say(&format!("Nothing was saved. To come back to this, start {} again.", computer::program()));
        return Ok(false);
    };
    let said = format!("{saved} answers, and is saved. /model chooses another.");
    ui.print(draw::paragraph(Line::new("✓ ", style::GOOD), &said, style::PLAIN, ui.width()));
    if let Err(error) = offer_import(client, ui, importable).await {
        ui.complain(&error.message);
    }
    Ok(true)
}

fn greeting(importable: &[FoundSetup], width: usize) -> Vec<Line> {
    let welcome = "Welcome. To begin, choose the model that Horon works with.";
    let mut notes = vec![
        "Your messages, and what the agent reads, go to the provider that you choose. Nothing is saved until it has \
         answered a test."
            .to_owned(),
        format!("Without an account, `{} models local` runs a model on the computer itself.", computer::program()),
    ];
    notes.extend(importable.iter().map(|found| format!("Found: your set-up of {}, to bring along next.", found.title)));
    let paragraph = |text: &str, style| draw::paragraph(Line::default(), text, style, width);
    [paragraph(welcome, style::PLAIN), paragraph(&notes.join("\n"), style::DIM)].concat()
}

/// Hooks and servers will run programs, so each import is listed and agreed to first.
async fn offer_import(client: &Client, ui: &Ui, mut found: Vec<FoundSetup>) -> Result {
    let print = |lines: Vec<String>| ui.print(draw::lines(lines.join("\n").trim_end(), style::PLAIN));
    while !found.is_empty() {
        let later = item("", "Not now", format!("{} import does it at any time", computer::program()));
        let each = found.iter().map(|it| item(&it.agent, &it.title, "see what would be copied"));
        let agents = picker("Bring another agent's set-up along?", [later].into_iter().chain(each).collect());
        let Some(agent) = ui.pick(agents).await.filter(|agent| !agent.is_empty()) else { break };
        found.retain(|it| it.agent != agent);
        let items = client.call(PreviewImport { agent: agent.clone() }).await?.items;
        let listed = import::listing("To copy", &items, ImportStatus::New, true);
        let has_new = !listed.is_empty();
        print([listed, vec![import::totals(&items, ImportStatus::New, "to copy")]].concat());
        let choices = vec![item("", "No", ""), item("copy", "Copy", "")];
        let question = picker("Copy this? The other agent's files stay as they are.", choices);
        if has_new && ui.pick(question).await.is_some_and(|choice| choice == "copy") {
            let items = client.call(RunImport { agent }).await?.items;
            let left_out = import::listing("Left out", &items, ImportStatus::LeftOut, true);
            print([left_out, vec![import::totals(&items, ImportStatus::Copied, "copied")]].concat());
        }
    }
    Ok(())
}
