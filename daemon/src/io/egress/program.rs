//! The way out for the person's own `git` and `gh`, which connect by themselves. What one is told to send is in the
//! ledger before it starts.

use session_store::SessionId;
use session_store::ledger::{self, Ledger};

use super::{Egress, Error};

/// The ledger of the session for which such a program is run. Its methods block.
pub struct ProgramLedger(Ledger);

/// A line in that ledger.
pub struct ProgramEntry<'a> {
    ledger: &'a Ledger,
    id: u64,
    host: String,
    bytes: u64,
}

impl Egress {
    pub fn for_programs(&self, session: &SessionId) -> ProgramLedger {
        ProgramLedger(self.store.ledger(Some(session)))
    }
}

impl ProgramLedger {
    /// If this fails, the program must not be started.
    pub fn record(&self, request: ledger::Request, body: &str) -> Result<ProgramEntry<'_>, Error> {
        self.enter(request, ledger::Payload::Parts(&[body.as_bytes()]), body.len() as u64)
    }

    /// The same where the bytes are the program's own making, and `description` says what they will hold.
    pub fn describe(&self, request: ledger::Request, description: &str) -> Result<ProgramEntry<'_>, Error> {
        self.enter(request, ledger::Payload::Description(description), 0)
    }

    fn enter(
        &self,
        request: ledger::Request,
        payload: ledger::Payload<'_>,
        bytes: u64,
    ) -> Result<ProgramEntry<'_>, Error> {
        let host = request.host.clone();
        let id = self.0.record(request, payload).map_err(|error| Error::Ledger(error.to_string()))?;
        Ok(ProgramEntry { ledger: &self.0, id, host, bytes })
    }
}

impl ProgramEntry<'_> {
    /// Notes that nothing left after all. If that fails, the entry still counts as sent.
    pub fn take_back(&self, cause: &str) {
        let unsent =
            ledger::Unsent { unsent: self.id, host: self.host.clone(), bytes: self.bytes, cause: cause.into() };
        if let Err(error) = self.ledger.take_back(&unsent) {
            tracing::warn!(%error, "what a program never sent still counts as sent");
        }
    }
}
