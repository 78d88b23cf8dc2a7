//! `remote`: publishing this computer, and pairing it with devices and with other computers.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::time::Duration;

use agent_sdk::Client;
use clap::Subcommand;
use harness_api::{
    AllowDevice, GetGitStatus, GetRemote, JoinComputer, LeaveComputer, OfferPairing, PairedDevice, Publish, Remote,
    RevokeDevice, ShareProject, Unpublish,
};

use super::computer::program;
use super::output::{self, Error};
use super::{Result, connect, folder};

/// A camera finds a QR code by the light squares around it.
const MARGIN: usize = 2;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Let paired devices reach this computer, and share the projects of these folders
    Publish {
        /// If nothing is shared yet, the current folder's repository by default
        folders: Vec<PathBuf>,
        /// What your other devices call this computer
        #[arg(long)]
        name: Option<String>,
    },
    /// Show a one-time QR code and link with which a device pairs
    Pair,
    /// Show whether this computer is published, and what it shares
    Status,
    /// List the paired devices
    Devices,
    /// End a device's pairing and its connection
    Revoke {
        /// Its name or id
        device: String,
    },
    /// Let a device reach every project, change the set-up and grant full access
    Allow {
        /// Its name or id
        device: String,
    },
    /// Keep a device to working in the shared projects, as it is after pairing
    Restrict {
        /// Its name or id
        device: String,
    },
    /// Let paired devices see a project's sessions
    Share { folder: Option<PathBuf> },
    /// Hide a project's sessions from paired devices
    Unshare { folder: Option<PathBuf> },
    /// End the publishing. Pairings are kept
    Off,
    /// Pair with another computer, so that this one's window shows its sessions
    Join {
        /// From `remote pair` on that computer
        link: String,
    },
    /// Forget a computer that this one has joined
    Leave {
        /// Its name or id
        computer: String,
    },
}

impl Command {
    pub async fn perform(self, json: bool) -> Result {
        let client = connect().await?;
        let shows_devices =
            matches!(self, Self::Devices | Self::Revoke { .. } | Self::Allow { .. } | Self::Restrict { .. });
        let remote = match self {
            Self::Publish { folders, name } => publish(&client, folders, name).await?,
            Self::Pair => return pair(&client, json).await,
            Self::Status | Self::Devices => client.call(GetRemote {}).await?,
            Self::Revoke { device } => client.call(RevokeDevice { device }).await?,
            Self::Allow { device } => client.call(AllowDevice { device, administer: true }).await?,
            Self::Restrict { device } => client.call(AllowDevice { device, administer: false }).await?,
            Self::Share { folder: named } => {
                client.call(ShareProject { cwd: folder(named.as_deref())?, shared: true }).await?
            }
            Self::Unshare { folder: named } => {
                client.call(ShareProject { cwd: folder(named.as_deref())?, shared: false }).await?
            }
            Self::Off => client.call(Unpublish {}).await?,
            Self::Join { link } => {
                let joined = client.call(JoinComputer { link }).await?;
                return if json { output::json(&joined) } else { say!("Paired with {}.", joined.name) };
            }
            Self::Leave { computer } => client.call(LeaveComputer { computer }).await?,
        };
        match (json, shows_devices) {
            (true, true) => output::json(&remote.devices),
            (true, false) => output::json(&remote),
            (false, true) if remote.devices.is_empty() => say!("No device is paired."),
            (false, true) => output::table(
                ["id", "name", "platform", "paired", "rights", "now"],
                remote.devices.into_iter().map(row),
            ),
            (false, false) => say!("{}", summary(&remote)),
        }
    }
}

async fn publish(client: &Client, folders: Vec<PathBuf>, name: Option<String>) -> Result<Remote> {
    for named in &folders {
        client.call(ShareProject { cwd: folder(Some(named))?, shared: true }).await?;
    }
    let remote = client.call(Publish { name }).await?;
    if !remote.projects.is_empty() {
        return Ok(remote);
    }
    let cwd = folder(None)?;
    if !client.call(GetGitStatus { cwd: cwd.clone() }).await.is_ok_and(|git| git.root.is_some()) {
        return Ok(remote);
    }
    // A repository that holds the whole home is refused, and the summary then says how to share a project.
    Ok(client.call(ShareProject { cwd, shared: true }).await.unwrap_or(remote))
}

/// At a terminal it waits, so that the person sees which device took the link.
async fn pair(client: &Client, json: bool) -> Result {
    let mut changes = client.watch().await?;
    let latest = client.call(GetRemote {}).await?.devices.iter().map(|device| device.paired).max();
    let pairing = client.call(OfferPairing {}).await?;
    if json {
        return output::json(&pairing);
    } else if !std::io::stdout().is_terminal() {
        return say!("{}", pairing.link);
    }
    output::raw(drawn(&pairing.qr).as_bytes())?;
    say!("\nScan this with the phone, or open the link on the other device:\n{}\n", pairing.link)?;
    say!("It works once, until {}. Waiting for a device…", output::time(pairing.expires))?;
    let paired = async {
        loop {
            changes.next().await?;
            let devices = client.call(GetRemote {}).await?.devices;
            if let Some(device) = devices.iter().find(|device| Some(device.paired) > latest) {
                return say!(
                    "Paired with {}. If that is not yours: {} remote revoke {:.8}",
                    device.name,
                    program(),
                    device.id
                );
            }
        }
    };
    let left = pairing.expires.saturating_add_signed(-jiff::Timestamp::now().as_millisecond());
    tokio::time::timeout(Duration::from_millis(left), paired)
        .await
        .map_err(|_| Error::failed("The link has expired."))?
}

/// Two rows a line, black on white whatever the terminal's colours.
fn drawn(qr: &[String]) -> String {
    let is_dark = |row: usize, column: usize| {
        let square = || qr.get(row.checked_sub(MARGIN)?)?.as_bytes().get(column.checked_sub(MARGIN)?);
        square() == Some(&b'1')
    };
    let size = qr.len() + 2 * MARGIN;
    let line = |row: usize| {
        let cell = |column| match (is_dark(row, column), is_dark(row + 1, column)) {
            (true, true) => '█',
            (true, false) => '▀',
            (false, true) => '▄',
            (false, false) => ' ',
        };
        format!("\x1b[38;5;16;48;5;231m{}\x1b[0m\n", String::from_iter((0..size).map(cell)))
    };
    (0..size).step_by(2).map(line).collect()
}

fn row(device: PairedDevice) -> [String; 6] {
    let rights = if device.administer { "all" } else { "shared projects" };
    let now = if device.connected { "connected" } else { "away" };
    [format!("{:.8}", device.id), device.name, device.platform, output::time(device.paired), rights.into(), now.into()]
}

fn summary(remote: &Remote) -> String {
    let Remote { name, problem, .. } = remote;
    let program = program();
    let Some(account) = &remote.account else {
        return problem
            .as_ref()
            .map_or(format!("Nobody is signed in. Sign in with `{program} login URL`."), ToString::to_string);
    };
    let state = match (remote.published, remote.online) {
        (true, true) => format!("{name} is published, and connected to the relay."),
        (true, false) => format!("{name} is published, and keeps trying to connect."),
        (false, _) => format!("{name} is not published."),
    };
    let mut lines = vec![format!("Signed in at {} as {}.", account.url, account.email), state];
    lines.extend(problem.iter().map(ToString::to_string));
    lines.extend(remote.projects.iter().map(|project| format!("Shared: {project}")));
    lines.extend(remote.computers.iter().map(|computer| format!("Joined: {} ({:.8})", computer.name, computer.id)));
    if remote.published && remote.projects.is_empty() {
        lines.push(format!("No project is shared. Share one with `{program} remote share FOLDER`."));
    }
    if remote.published && remote.devices.is_empty() {
        lines.push(format!("No device is paired. Pair one with `{program} remote pair`."));
    }
    lines.join("\n")
}
