//! `jobs`: the commands that a session runs in the background.

use std::num::NonZeroU16;

use agent_sdk::Client;
use clap::Subcommand;
use harness_api::{Job, JobPort, ListJobs, OpenPort, OpenedPort, SessionId, StopJob};

use super::latest::{self, Numbered};
use super::output::{self, Error};
use super::{Result, computer, connect};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List a session's jobs and the ports that they listen on
    List {
        #[arg(help = latest::HELP)]
        session: Option<String>,
    },
    /// Print the end of what a job has printed
    #[command(override_usage = "horon-agent jobs output [OPTIONS] [SESSION] <JOB>")]
    Output {
        #[arg(help = latest::HELP)]
        session: Option<String>,
        /// The job's number
        job: Option<u32>,
    },
    /// End a job and all that it started
    #[command(override_usage = "horon-agent jobs stop [OPTIONS] [SESSION] <JOB>")]
    Stop {
        #[arg(help = latest::HELP)]
        session: Option<String>,
        /// The job's number
        job: Option<u32>,
    },
    /// Forward a job's port to this computer's loopback until the job ends, and print its address
    #[command(override_usage = "horon-agent jobs open [OPTIONS] [SESSION] <PORT>")]
    Open {
        #[arg(help = latest::HELP)]
        session: Option<String>,
        /// A port that a job listens on
        port: Option<NonZeroU16>,
    },
}

impl Command {
    pub async fn perform(self, json: bool) -> Result {
        match self {
            Self::List { session } => {
                let client = connect().await?;
                let jobs = list(&client, &latest::or_named(&client, session).await?).await?;
                let heading = ["id", "started", "state", "ports", "command"];
                if json { output::json(&jobs) } else { output::table(heading, jobs.iter().map(row)) }
            }
            Self::Output { session, job } => {
                let Numbered { session, number } = Numbered::read(session, job, "JOB")?;
                let client = connect().await?;
                let found = find(&client, &latest::or_named(&client, session).await?, number).await?;
                if json { output::json(&found) } else { output::text(&found.output) }
            }
            Self::Stop { session, job } => {
                let Numbered { session, number } = Numbered::read(session, job, "JOB")?;
                let client = connect().await?;
                let session = latest::or_named(&client, session).await?;
                Ok(client.call(StopJob { session, job: number }).await.map(drop)?)
            }
            Self::Open { session, port } => {
                let Numbered { session, number } = Numbered::read(session, port, "PORT")?;
                let client = connect().await?;
                let session = latest::or_named(&client, session).await?;
                let opened = client.call(OpenPort { session, port: number.get() }).await?;
                way_from_here(&opened)?.iter().for_each(|way| note!("{way}"));
                if json { output::json(&opened) } else { say!("{}", opened.url) }
            }
        }
    }
}

pub async fn list(client: &Client, session: &SessionId) -> Result<Vec<Job>> {
    Ok(client.call(ListJobs { session: session.clone() }).await?.jobs)
}

pub async fn find(client: &Client, session: &SessionId, id: u32) -> Result<Job> {
    let missing = || Error::failed(format!("There is no job {id}. See: {} jobs list {session}", computer::program()));
    list(client, session).await?.into_iter().find(|job| job.id == id).ok_or_else(missing)
}

/// How to reach a port that was opened on another computer.
pub fn way_from_here(opened: &OpenedPort) -> Result<Option<String>> {
    let way = |(host, port)| {
        format!("That address is on {host}. To reach it from here: ssh -N -L {port}:127.0.0.1:{port} {host}")
    };
    Ok(computer::host().zip(url::Url::parse(&opened.url)?.port()).map(way))
}

fn row(job: &Job) -> [String; 5] {
    let ports = ports(job).unwrap_or_else(|| "-".into());
    [job.id.to_string(), output::time(job.started), state(job), ports, job.command.clone()]
}

pub fn state(job: &Job) -> String {
    match (job.running, job.exit_code) {
        (true, _) => "running".into(),
        (false, Some(code)) => format!("exit {code}"),
        (false, None) => "stopped".into(),
    }
}

pub fn ports(job: &Job) -> Option<String> {
    (!job.ports.is_empty()).then(|| job.ports.iter().map(port).collect::<Vec<_>>().join(", "))
}

fn port(JobPort { port, url }: &JobPort) -> String {
    url.as_ref().map_or_else(|| port.to_string(), |url| format!("{port} at {url}"))
}
