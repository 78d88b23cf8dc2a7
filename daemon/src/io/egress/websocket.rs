//! A WebSocket of the daemon's own. It takes the same way as a command's connection, through any proxy of the person's.

use tokio_rustls::client::TlsStream;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_util::either::Either;
use url::Url;

use super::connection::{Recorded, Route, Target};
use super::{CONNECT_LIMIT, Egress, Error, host, not_connected, upstream};
use crate::io::environment::Environment;
use crate::io::relay::Stream;

const MESSAGE_BYTES: usize = 1 << 20;

pub type WebSocket = WebSocketStream<Either<Stream, Box<TlsStream<Stream>>>>;

impl Egress {
    /// `url` has the scheme `http` or `https`. Nothing is opened without its entry in the ledger.
    pub async fn websocket(&self, url: &Url, env: &Environment, recorded: &Recorded) -> Result<WebSocket, Error> {
        let failed = |cause: String| not_connected(host(url), cause);
        let place = url.host().zip(url.port_or_known_default()).ok_or_else(|| failed("it has no host".into()))?;
        let target = Target { host: place.0.to_owned(), port: place.1 };
        let stream = Route::find(target, false, env, None).await?.open(env, recorded).await?;
        if let Either::Left(socket) = &stream {
            // This fails only on a connection that is closed.
            socket.set_nodelay(true).ok();
        }
        let handshake = async {
            let stream = match url.scheme() {
                "https" => Either::Right(upstream::encrypt(stream, &place.0.to_string(), env).await?),
                _ => Either::Left(stream),
            };
            let config =
                WebSocketConfig::default().max_message_size(Some(MESSAGE_BYTES)).max_frame_size(Some(MESSAGE_BYTES));
            let address = url.as_str().replacen("http", "ws", 1);
            let opened = tokio_tungstenite::client_async_with_config(address, stream, Some(config)).await;
            opened.map(|(socket, _)| socket).map_err(std::io::Error::other)
        };
        let opened =
            tokio::time::timeout(CONNECT_LIMIT, handshake).await.map_err(|_| failed("no answer in time".into()))?;
        opened.map_err(|error| failed(error.to_string()))
    }
}
