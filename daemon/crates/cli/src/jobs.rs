//! `jobs`: the commands that a session runs in the background.

use agent_sdk::Client;
use clap::Subcommand;
use harness_api::{Job, JobPort, ListJobs, OpenPort, SessionId, StopJob};

use super::output::{self, Error};
use super::{Result, computer, connect};

#[derive(Subcommand)]
pub enum Command {
    /// List a session's jobs and the ports that they listen on
    List { session: String },
    /// Print the end of what a job has printed
    Output { session: String, job: u32 },
    /// End a job and all that it started
    Stop { session: String, job: u32 },
    /// Forward a job's port to this computer's loopback until the job ends, and print its address
    Open {
        session: String,
        #[arg(value_parser = clap::value_parser!(u16).range(1..))]
        port: u16,
    },
}

impl Command {
    pub async fn perform(self, json: bool) -> Result {
        let client = connect().await?;
        match self {
            Self::List { session } => {
                let jobs = list(&client, &session).await?;
                let heading = ["id", "started", "state", "ports", "command"];
                if json { output::json(&jobs) } else { output::table(heading, jobs.iter().map(row)) }
            }
            Self::Output { session, job } => {
                let missing = || {
                    Error::failed(format!("There is no job {job}. See: {} jobs list {session}", computer::program()))
                };
                let found = list(&client, &session).await?.into_iter().find(|it| it.id == job).ok_or_else(missing)?;
                if json { output::json(&found) } else { output::text(&found.output) }
            }
            Self::Stop { session, job } => {
                Ok(client.call(StopJob { session: SessionId(session), job }).await.map(drop)?)
            }
            Self::Open { session, port } => {
                let opened = client.call(OpenPort { session: SessionId(session), port }).await?;
                if let (Some(host), Some(port)) = (computer::host(), url::Url::parse(&opened.url)?.port()) {
                    note!("That address is on {host}. To reach it from here: ssh -N -L {port}:127.0.0.1:{port} {host}");
                }
                if json { output::json(&opened) } else { say!("{}", opened.url) }
            }
        }
    }
}

async fn list(client: &Client, session: &str) -> Result<Vec<Job>> {
    Ok(client.call(ListJobs { session: SessionId(session.to_owned()) }).await?.jobs)
}

fn row(job: &Job) -> [String; 5] {
    let state = match (job.running, job.exit_code) {
        (true, _) => "running".into(),
        (false, Some(code)) => format!("exit {code}"),
        (false, None) => "stopped".into(),
    };
    let ports: Vec<String> = job.ports.iter().map(port).collect();
    let ports = if ports.is_empty() { "-".into() } else { ports.join(", ") };
    [job.id.to_string(), output::time(job.started), state, ports, job.command.clone()]
}

fn port(JobPort { port, url }: &JobPort) -> String {
    url.as_ref().map_or_else(|| port.to_string(), |url| format!("{port} at {url}"))
}
