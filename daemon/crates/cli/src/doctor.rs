//! `doctor`: checks what a turn needs, and says how to mend what is wrong. It sends nothing unless asked to.

mod git;
mod setup;

use std::path::Path;

use agent_sdk::Client;
use clap::Args;
use harness_api::{Config, GetAuthStatus, GetConfig, GetDaemonInfo, GetTelemetry, TestProvider};
use serde::Serialize;

use super::output::{self, Error};
use super::{Result, auth, connect, telemetry};

#[derive(Args)]
pub struct Doctor {
    /// Also send one small request to the default model
    #[arg(long)]
    online: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Grade {
    Ok,
    /// Nothing is wrong, and the person may want to know.
    Note,
    Warning,
    Failed,
}

#[derive(Default, Serialize)]
struct Checks(Vec<Check>);

#[derive(Serialize)]
struct Check {
    name: &'static str,
    status: Grade,
    detail: String,
    /// The file that was left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<String>,
    /// The shell commands that mend it.
    steps: Vec<String>,
}

impl Doctor {
    /// The same command, for another computer to run.
    pub fn words(&self) -> &[&str] {
        if self.online { &["doctor", "--online"] } else { &["doctor"] }
    }

    pub async fn perform(self, json: bool) -> Result {
        let mut checks = Checks::default();
        if let Err(error) = async { checks.all(&connect().await?, self.online).await }.await {
            checks.add("daemon", Grade::Failed, Err(error.message));
        }
        if json { output::json(&checks) } else { checks.print() }?;
        if checks.0.iter().any(|check| check.status == Grade::Failed) { Err(Error::failed("")) } else { Ok(()) }
    }
}

impl Checks {
    async fn all(&mut self, client: &Client, online: bool) -> Result {
        let info = client.call(GetDaemonInfo {}).await?;
        self.add("daemon", Grade::Failed, Ok(format!("Horon {}, with its logs in {}", info.version, info.logs)));
        let writable =
            tempfile::tempfile_in(&info.home).and_then(|mut file| std::io::Write::write_all(&mut file, b"test"));
        self.add(
            "home",
            Grade::Failed,
            writable.map(|()| info.home.clone()).map_err(|error| format!("{}: {error}", info.home)),
        );
        let config = client.call(GetConfig {}).await?;
        self.add("config", Grade::Failed, config.error.clone().map_or(Ok(config.path.clone()), Err));
        config.warnings.iter().for_each(|warning| self.add("config", Grade::Warning, Err(warning.clone())));
        self.add("model", Grade::Failed, model(&config));
        for status in client.call(GetAuthStatus::default()).await.map(|all| all.profiles).unwrap_or_default() {
            let detail = format!("{}: {}", status.profile, auth::source(&status));
            let grade =
                if Some(&status.profile) == config.default_provider.as_ref() { Grade::Failed } else { Grade::Warning };
            self.add("key", grade, if status.problem.is_some() { Err(detail) } else { Ok(detail) });
        }
        if online {
            self.endpoint(client).await;
        }
        match info.sandbox_problem {
            Some(problem) => {
                let detail = format!("Commands ask instead: {problem}.");
                self.0.push(Check {
                    name: "sandbox",
                    status: Grade::Warning,
                    detail,
                    path: None,
                    steps: info.sandbox_steps,
                });
            }
            None => self.add("sandbox", Grade::Warning, Ok("works".into())),
        }
        self.add("git", Grade::Warning, git::check(Path::new(&info.home)).await);
        self.add("telemetry", Grade::Warning, Ok(telemetry::summary(&client.call(GetTelemetry {}).await?)));
        self.setup(client).await;
        Ok(())
    }

    fn print(&self) -> Result {
        let rows = self.0.iter().filter(|check| check.path.is_none());
        let rows = rows.map(|check| [output::name(&check.status), check.name.into(), check.detail.clone()]);
        output::table(["", "check", ""], rows)?;
        self.print_left_out()?;
        for check in self.0.iter().filter(|check| !check.steps.is_empty()) {
            say!("\nTo make the {} work, run:\n  {}", check.name, check.steps.join("\n  "))?;
        }
        Ok(())
    }

    async fn endpoint(&mut self, client: &Client) {
        match client.call(TestProvider::default()).await {
            Ok(tested) => {
                self.add("endpoint", Grade::Failed, Ok("answers, and takes tools".into()));
                tested.warnings.into_iter().for_each(|warning| self.add("endpoint", Grade::Warning, Err(warning)));
            }
            Err(error) => self.add("endpoint", Grade::Failed, Err(error.to_string())),
        }
    }

    /// `grade` is how bad it is if the result is an error.
    fn add(&mut self, name: &'static str, grade: Grade, result: std::result::Result<String, String>) {
        let status = if result.is_ok() { Grade::Ok } else { grade };
        self.0.push(Check {
            name,
            status,
            detail: result.unwrap_or_else(|problem| problem),
            path: None,
            steps: Vec::new(),
        });
    }
}

fn model(config: &Config) -> std::result::Result<String, String> {
    let profile = config.profiles.iter().find(|profile| Some(&profile.name) == config.default_provider.as_ref());
    let profile =
        profile.ok_or("No provider is chosen. Run `horon-agent setup`, or name a profile in default_provider.")?;
    let model = profile
        .default_model
        .as_ref()
        .ok_or_else(|| format!("Set default_model under [providers.{}].", profile.name))?;
    let place = if profile.router { "through the router".into() } else { format!("at {}", profile.base_url) };
    Ok(format!("{model} {place}, with api = \"{}\"", profile.api))
}
