//! One connection through the proxy, from its request to its last byte.

use std::pin::pin;
use std::time::Duration;

use futures_util::FutureExt;
use tokio::io::{AsyncWriteExt, Interest};
use tokio_util::either::Either;

use super::request::{Protocol, Refusal, Request};
use super::{Proxy, Wanted, http};
use crate::io::egress::{self, Route, Target, address};
use crate::io::relay::{self, Counter, Socket, Stream};

/// How long what a command sent last may take to leave once the command has gone.
const LAST_BYTES: Duration = Duration::from_secs(1);

impl Proxy {
    pub(super) async fn serve(&self, mut client: Socket, target: Option<Target>) {
        let request = match target {
            Some(target) => Request::direct(target),
            None => match self.ended.run_until_cancelled(Request::read(&mut client)).await {
                Some(Ok(Some(request))) => request,
                Some(Err((protocol, refusal))) => return self.refuse(client, &protocol, refusal).await,
                None | Some(Ok(None)) => return,
            },
        };
        if let Some(server) = self.own_server(&request).await {
            return self.carry(client, Either::Left(server), request, None, [&Counter::default(); 2]).await;
        }
        let route = match self.permitted_route(&client, &request).await {
            Ok(Some(route)) => route,
            Ok(None) => return,
            Err(refusal) => return self.refuse(client, &request.protocol, refusal).await,
        };
        let recorded = match self.exit.record(&route, request.protocol.name()).await {
            Ok(recorded) => recorded,
            Err(error) => return self.refuse(client, &request.protocol, unreachable(&error)).await,
        };
        match self.ended.run_until_cancelled(self.exit.open(&route, &recorded)).await {
            Some(Ok(server)) => {
                self.carry(client, server, request, route.proxy_headers(), [&recorded.sent, &recorded.received]).await;
                recorded.close(None).await;
            }
            Some(Err(error)) => {
                recorded.close(Some(error.to_string())).await;
                self.refuse(client, &request.protocol, unreachable(&error)).await;
            }
            None => recorded.close(Some("The command ended before the host answered.".into())).await,
        }
    }

    /// Some programs send even `localhost` to their proxy. Reaching the session's own server leaves no sandbox.
    async fn own_server(&self, Request { target, protocol, .. }: &Request) -> Option<Socket> {
        let is_local = address::is_this_computer(&target.host) && !matches!(protocol, Protocol::Direct);
        if is_local { self.inside.dial(target.port).await } else { None }
    }

    /// None if the command or the client has gone meanwhile.
    async fn permitted_route(&self, client: &Socket, request: &Request) -> Result<Option<Route>, Refusal> {
        let Request { target, protocol, .. } = request;
        self.count(target).map_err(Refusal::Forbidden)?;
        let Some(process) = self.ended.run_until_cancelled(self.process.wait()).await else { return Ok(None) };
        let wanted = Wanted {
            target: target.clone(),
            private: address::is_private(&target.host).then(|| target.host.clone()),
            origin: process.zip(client.peer_addr().ok().map(|peer| peer.port())),
        };
        self.gate.permit(wanted.clone(), &self.ended).await.map_err(Refusal::Forbidden)?;
        let routing = self.exit.route(target.clone(), matches!(protocol, Protocol::Http(_)));
        let Some(route) = self.ended.run_until_cancelled(routing).await else { return Ok(None) };
        let route = route.map_err(|error| unreachable(&error))?;
        for place in route.addresses.iter().filter_map(address::private_address).filter(|_| wanted.private.is_none()) {
            let wanted = Wanted { private: Some(place), ..wanted.clone() };
            self.gate.permit(wanted, &self.ended).await.map_err(Refusal::Forbidden)?;
        }
        // A client that has given up on its request may have sent it again, and it must not take effect twice.
        let readiness = client.ready(Interest::READABLE).now_or_never().and_then(Result::ok);
        let has_left = readiness.is_some_and(|ready| ready.is_read_closed()) && !matches!(protocol, Protocol::Direct);
        Ok((!has_left).then_some(route))
    }

    async fn refuse(&self, client: Socket, protocol: &Protocol, refusal: Refusal) {
        self.notes.add(refusal.text());
        self.ended.run_until_cancelled(protocol.refuse(client, &refusal)).await;
    }

    /// A connection that breaks is closed at the other end too, which is all that its owners need to know.
    async fn carry(
        &self,
        client: Socket,
        server: Stream,
        Request { protocol, early, .. }: Request,
        proxy_headers: Option<Vec<u8>>,
        [sent, received]: [&Counter; 2],
    ) {
        let (mut from_client, mut to_client) = relay::split(Either::Left(client));
        let (mut from_server, mut to_server) = relay::split(server);
        let mut upload = pin!(async {
            let head = if let Protocol::Http(head) = &protocol { head.write(proxy_headers) } else { Vec::new() };
            sent.add(head.len() + early.len());
            to_server.write_all(&[head, early].concat()).await?;
            to_server.flush().await?;
            relay::pump(&mut from_client, &mut to_server, sent).await
        });
        let mut download = pin!(async {
            to_client.write_all(protocol.success()).await?;
            if let Protocol::Http(_) = protocol {
                http::pass_response_head(&mut from_server, &mut to_client, received).await?;
            }
            relay::pump(&mut from_server, &mut to_client, received).await
        });
        let both = async {
            tokio::select! {
                // A server may answer and close without reading all, so its answer is awaited in any case.
                _ = &mut upload => drop(self.ended.run_until_cancelled(download).await),
                downloaded = &mut download => if downloaded.is_ok() {
                    upload.await.ok();
                },
            }
        };
        let overdue = async {
            self.ended.cancelled().await;
            tokio::time::sleep(LAST_BYTES).await;
        };
        tokio::select! {
            () = both => {}
            () = overdue => {}
        }
    }
}

fn unreachable(error: &egress::Error) -> Refusal {
    Refusal::Unreachable(format!("{}.", error.to_string().trim_end_matches('.')))
}
