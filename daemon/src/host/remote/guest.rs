//! This computer as another one's device: pairing with it, and opening a channel to it for a local client.

use std::sync::Arc;

use harness_api::{ErrorCode, Failure, PairedComputer};
use tokio::io::DuplexStream;
use tokio::time::timeout;

use super::Remote;
use super::channel::{self, Channel, HANDSHAKE_LIMIT};
use super::frame::{Kind, Reason};
use super::link::{Exchange, Peer};
use super::pairing::{self, Introduction, Invitation};
use super::saved::{Computer, short_name};
use super::sealing::{self, DeviceId};
use crate::io::failure::invalid;

impl Remote {
    pub async fn join(self: &Arc<Self>, link: &str) -> Result<PairedComputer, Failure> {
        let Invitation { app, computer: key, secret } = Invitation::parse(link)?;
        let saved = self.saved()?;
        if app.origin() != saved.account.url.origin() {
            let theirs = app.origin().ascii_serialization();
            let own = &saved.account.url;
            return Err(invalid(format!("That link is for {theirs}, and this computer is signed in at {own}.")));
        }
        if key == saved.private_key.public {
            return Err(invalid("That link is this computer's own. Use it on the other one."));
        }
        let _guest = self.guests.add();
        let (mut exchange, peer) = self.reach(key.id(), "That link's computer").await?;
        let name = short_name(&peer.name);
        let introduction = Introduction { name: saved.name.clone(), platform: std::env::consts::OS.into() };
        let asking = async {
            let text = serde_json::to_vec(&introduction).map_err(|_| Reason::Broken)?;
            let (sealed, _) = saved.private_key.seal(&key, pairing::purpose(&secret), &text)?;
            exchange.sender.send(Kind::Pair, [saved.private_key.public.bytes(), sealed].concat()).await?;
            exchange.receiver.expect(Kind::Close).await
        };
        match timeout(HANDSHAKE_LIMIT, asking).await {
            Ok(Err(Reason::Paired)) => {}
            Ok(Err(reason)) => return Err(refusal(reason, &name)),
            _ => return Err(refusal(Reason::Done, &name)),
        }
        let joined = PairedComputer { id: key.id().to_string(), name: name.clone() };
        self.change(|saved| {
            saved.computers.retain(|computer| computer.key != key);
            saved.computers.push(Computer { key, name });
        })?;
        Ok(joined)
    }

    pub fn leave(&self, named: &str) -> Result<(), Failure> {
        let gone = self.saved()?.find_computer(named)?;
        self.change(|saved| saved.computers.retain(|computer| computer.key != gone.key))
    }

    /// Gives a stream on which the other computer's API answers.
    pub async fn attach(self: &Arc<Self>, named: &str) -> Result<DuplexStream, Failure> {
        let saved = self.saved()?;
        let Computer { key, name } = saved.find_computer(named)?;
        let guest = self.guests.add();
        let (mut exchange, _) = self.reach(key.id(), &name).await?;
        let opening = timeout(HANDSHAKE_LIMIT, Channel::open(&mut exchange, &saved.private_key, &key));
        let channel = opening.await.unwrap_or(Err(Reason::Done)).map_err(|reason| refusal(reason, &name))?;
        let (near, far) = channel::stream();
        let link = exchange.sender.link.clone();
        let egress = self.services.egress.clone();
        link.channels.spawn(async move {
            let _guest = guest;
            channel.run(exchange, near, &egress, &name, std::future::pending()).await;
        });
        Ok(far)
    }

    async fn reach(self: &Arc<Self>, computer: DeviceId, name: &str) -> Result<(Exchange, Peer), Failure> {
        let link = self.link().await?;
        let Some(peer) = link.peer(computer) else {
            let message = format!("{name} is not published under this account, {}.", self.saved()?.account.email);
            return Err(Failure::new(ErrorCode::NotFound, message));
        };
        if peer.connection.is_none() {
            return Err(Failure::new(ErrorCode::Asleep, format!("{name} is asleep or offline.")));
        }
        Ok((link.exchange(computer, sealing::random()?), peer))
    }
}

fn refusal(reason: Reason, name: &str) -> Failure {
    let (code, message) = match reason {
        Reason::BadCode => {
            (ErrorCode::Forbidden, format!("That link was used or has expired. Make a new one on {name}."))
        }
        Reason::Unpaired => (ErrorCode::Forbidden, format!("This computer was revoked on {name}. Pair it again.")),
        Reason::Off => (ErrorCode::Unreachable, format!("{name} is not published.")),
        Reason::Busy => (ErrorCode::Busy, format!("{name} cannot take a connection now. Try again in a moment.")),
        Reason::Broken => (ErrorCode::Unreachable, format!("A message to or from {name} was altered on the way.")),
        Reason::Done | Reason::Paired => (ErrorCode::Unreachable, format!("{name} did not answer.")),
    };
    Failure::new(code, message)
}
