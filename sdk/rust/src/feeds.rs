//! What the daemon tells without being asked. A feed reads only when it is polled, and carries on where it was after a
//! reload or a crash. After a deliberate stop it fails with [`Error::Stopped`].

use harness_api::{Change, Event, EventBody, SessionId, SessionState, Subscribe, Watch, rpc};
use serde::de::DeserializeOwned;

use crate::cursor::Cursor;
use crate::{Client, Error, Line};

pub struct Subscription {
    client: Client,
    state: SessionState,
    cursor: Cursor,
    line: Option<Line>,
}

impl Subscription {
    pub(crate) async fn start(client: Client, session: SessionId, after: Option<u64>) -> Result<Self, Error> {
        let (state, line) = client.call_on_line(&Subscribe { session, after }).await?;
        Ok(Self { client, cursor: Cursor::new(after.unwrap_or(state.info.last_seq)), state, line: Some(line) })
    }

    /// The session as it was when the subscription began.
    pub fn state(&self) -> &SessionState {
        &self.state
    }

    /// Dropping the future loses nothing.
    pub async fn next(&mut self) -> Result<Event, Error> {
        loop {
            if self.line.is_none() {
                let again = Subscribe { session: self.state.info.id.clone(), after: Some(self.cursor.seq()) };
                self.line = Some(self.client.call_on_line(&again).await?.1);
            }
            if let Some(event) =
                next_notification(&mut self.line, rpc::EVENT).await?.and_then(|event| self.cursor.advance(event))
            {
                let EventBody::SubscriptionEnded { error } = event.body else { return Ok(event) };
                self.line = None;
                return Err(error.into());
            }
        }
    }
}

pub struct Changes {
    client: Client,
    line: Option<Line>,
}

impl Changes {
    pub(crate) async fn start(client: Client) -> Result<Self, Error> {
        let line = Some(client.call_on_line(&Watch {}).await?.1);
        Ok(Self { client, line })
    }

    /// After a reconnect this gives [`Change::Sessions`], as changes may have been missed.
    pub async fn next(&mut self) -> Result<Change, Error> {
        loop {
            if self.line.is_none() {
                *self = Self::start(self.client.clone()).await?;
                return Ok(Change::Sessions);
            }
            if let Some(change) = next_notification(&mut self.line, rpc::CHANGE).await? {
                return Ok(change);
            }
        }
    }
}

/// The next message, if it is this notification. A line that has ended is taken away.
async fn next_notification<T: DeserializeOwned>(line: &mut Option<Line>, method: &str) -> Result<Option<T>, Error> {
    let Some(open) = line else { return Ok(None) };
    match open.message().await {
        Ok(message) => {
            let params = message.params.filter(|_| message.method.as_deref() == Some(method));
            Ok(params.map(|params| serde_json::from_str(params.get())).transpose()?)
        }
        Err(error) => {
            *line = None;
            if error.is_transient() { Ok(None) } else { Err(error) }
        }
    }
}
