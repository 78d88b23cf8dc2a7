//! The account, and the devices and computers that are paired through its relay.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Failure;

/// Shows the account, the publishing and the pairings. Nothing is sent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GetRemote {}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Remote {
    /// Null while nobody is signed in.
    pub account: Option<Account>,
    /// The sign-in that waits for its approval in a browser, or that has failed.
    pub login: Option<PendingLogin>,
    /// What the account's other devices call this computer.
    pub name: String,
    /// Whether paired devices can reach this computer.
    pub published: bool,
    /// Whether the connection to the relay is open.
    pub online: bool,
    /// Why it is not, while it should be.
    pub problem: Option<Failure>,
    /// The folders whose sessions paired devices can see.
    pub projects: Vec<String>,
    /// The devices that may reach this computer.
    pub devices: Vec<PairedDevice>,
    /// The computers that this one may reach.
    pub computers: Vec<PairedComputer>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Account {
    /// The address of the deployment.
    pub url: String,
    pub email: String,
    /// The owner-only file that holds the token, or null if the keychain does.
    pub token_file: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PendingLogin {
    /// The page on which to approve it.
    pub page: String,
    /// The code that this page must show.
    pub code: String,
    pub expires: u64,
    /// Why it ended without an account. Null while it waits.
    pub error: Option<Failure>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PairedDevice {
    pub id: String,
    /// The device's own words: show them as text.
    pub name: String,
    pub platform: String,
    pub paired: u64,
    /// Whether it has a connection to this computer now.
    pub connected: bool,
    /// Whether it may reach every project, change the set-up and grant full access.
    pub administer: bool,
    /// Whether it gets notifications.
    pub push: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PairedComputer {
    pub id: String,
    /// The computer's own words: show them as text.
    pub name: String,
}

/// Begins to sign in. The daemon waits for the approval, and tells of its end with the change `remote`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Login {
    /// The address of the deployment. It needs https, unless it is on this computer.
    pub url: String,
}

/// Gives up the sign-in that waits.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CancelLogin {}

/// Signs out, ends the publishing and forgets every pairing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Logout {}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LoggedOut {
    /// Why the deployment could not be told. The token is gone from this computer all the same.
    pub problem: Option<String>,
}

/// Asks the deployment who is signed in. Fails with `auth` if nobody is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct WhoAmI {}

/// Registers this computer at the account's relay, and keeps a connection to it until `remote.off`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Publish {
    /// In place of the computer's own name.
    pub name: Option<String>,
}

/// Ends the publishing. The pairings and the shared folders are kept.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Unpublish {}

/// Lets paired devices see the sessions of a folder's project and of those below it, or ends that.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ShareProject {
    pub cwd: String,
    pub shared: bool,
}

/// Makes a link with which one device can pair, and withdraws the one before.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OfferPairing {}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Pairing {
    /// It holds a secret.
    pub link: String,
    /// The link as a QR code without its margin: a row each, with `1` for a dark square and `0` for a light one.
    pub qr: Vec<String>,
    pub expires: u64,
}

/// Ends a device's pairing and its connection.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RevokeDevice {
    /// Its id, a prefix of that, or its name.
    pub device: String,
}

/// Gives a device the rights of the person at the computer, or takes them back.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AllowDevice {
    /// Its id, a prefix of that, or its name.
    pub device: String,
    pub administer: bool,
}

/// Pairs this computer, as a device, with the one that made the link.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct JoinComputer {
    pub link: String,
}

/// Forgets a computer that this one has joined.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LeaveComputer {
    /// Its id, a prefix of that, or its name.
    pub computer: String,
}

/// Turns this connection into one to a joined computer. After the result, every line goes there, beginning with `hello`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AttachComputer {
    /// Its id, a prefix of that, or its name.
    pub computer: String,
}

/// Says what the caller may do on this computer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GetRights {}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Rights {
    /// The computer's name.
    pub computer: String,
    /// The caller's id as a paired device, or null if it came through the local socket.
    pub device: Option<String>,
    /// Whether it may reach every project, change the set-up and grant full access.
    pub administer: bool,
    /// The folders that are shared with paired devices.
    pub projects: Vec<String>,
    /// Whether it gets notifications.
    pub push: bool,
}

/// Has the calling device told of questions and ended turns by Web Push, or with null ends that.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SetPush {
    pub subscription: Option<PushSubscription>,
}

/// The keys are in base64url.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PushSubscription {
    pub endpoint: String,
    pub p256dh: String,
    pub auth: String,
    /// The private P-256 key whose public half is the subscription's `applicationServerKey`. The device makes it, as a
    /// browser keeps one subscription for all computers.
    pub vapid_key: String,
}

/// Ends the calling device's own pairing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Unpair {}
