//! `cloud sessions`: copies of the sessions in a bucket or a folder.

use std::path::PathBuf;

use clap::{ArgGroup, Args, Subcommand};
use harness_api::{Cloud, CloudAmount, CloudDestination, ConfigureCloud, GetCloud, SyncCloud};

use super::output::{self, Error};
use super::{Result, computer, connect, folder};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Copy sessions to an S3-compatible bucket or a folder, only when asked
    #[command(subcommand)]
    Sessions(Sessions),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Sessions {
    /// Choose where to. Nothing is sent
    Configure(Configure),
    /// Show where to, and how much is not there yet
    Status,
    /// Copy what is new
    Sync,
}

#[derive(Args)]
#[command(group = ArgGroup::new("destination").required(true).args(["folder", "bucket", "off"]))]
pub struct Configure {
    /// A folder
    #[arg(long)]
    folder: Option<PathBuf>,
    /// A bucket. Its keys are AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY
    #[arg(long)]
    bucket: Option<String>,
    /// The bucket's server [default: Amazon's]
    #[arg(long, value_name = "URL", conflicts_with_all = ["folder", "off"])]
    endpoint: Option<String>,
    /// The bucket's region [default: us-east-1]
    #[arg(long, conflicts_with_all = ["folder", "off"])]
    region: Option<String>,
    /// A folder in the bucket
    #[arg(long, conflicts_with_all = ["folder", "off"])]
    prefix: Option<String>,
    /// Forget the destination
    #[arg(long)]
    off: bool,
}

impl Command {
    pub async fn perform(self, json: bool) -> Result {
        let Self::Sessions(command) = self;
        let client = connect().await?;
        let cloud = match command {
            Sessions::Status => client.call(GetCloud {}).await?,
            Sessions::Configure(configure) => {
                client.call(ConfigureCloud { destination: configure.destination()?, dry_run: false }).await?
            }
            Sessions::Sync => {
                let synced = client.call(SyncCloud {}).await?;
                if json { output::json(&synced) } else { say!("Copied {}.", amount(synced.copied)) }?;
                return if synced.problems.is_empty() {
                    Ok(())
                } else {
                    Err(Error::failed(synced.problems.join("\n")))
                };
            }
        };
        if json { output::json(&cloud) } else { say!("{}", summary(cloud)) }
    }
}

impl Configure {
    fn destination(self) -> Result<Option<CloudDestination>> {
        let Self { endpoint, region, prefix, .. } = self;
        let path = self.folder.map(|path| folder(Some(&path))).transpose()?;
        let bucket = self.bucket.map(|bucket| CloudDestination::S3 { bucket, endpoint, region, prefix });
        Ok(path.map(|path| CloudDestination::Folder { path }).or(bucket))
    }
}

fn summary(cloud: Cloud) -> String {
    let place = match cloud.destination {
        Some(CloudDestination::Folder { path }) => path,
        Some(CloudDestination::S3 { bucket, endpoint, .. }) => {
            format!("the bucket {bucket} at {}", endpoint.as_deref().unwrap_or("Amazon S3"))
        }
        _ => {
            return format!(
                "No destination is set, so nothing is copied. See `{} cloud sessions configure`.",
                computer::program()
            );
        }
    };
    let last = cloud.last_sync.map_or_else(|| "never".into(), output::time);
    format!("Sessions go to {place} when you run `sync`.\nLast sync: {last}. Not there yet: {}.", amount(cloud.pending))
}

fn amount(CloudAmount { sessions, files, bytes }: CloudAmount) -> String {
    format!("{files} files of {sessions} sessions, {bytes} bytes")
}
