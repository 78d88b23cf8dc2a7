//! Answers each of an editor's requests, and holds the sessions that the editor has open.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use agent_client_protocol::Result;
use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::{Responder, schema as acp};
use agent_sdk::{Client, Launcher};
use harness_api::{
    Activity, CreateSession, DeleteSession, ErrorCode, Folder, GetSession, ListSessions, McpServer, SessionId,
    SessionInfo, Settings, UpdateSession,
};
use parking_lot::Mutex;
use tokio::sync::OnceCell;

use super::conversation::Conversation;
use super::errors::{complain, error, refusal, unusable};
use super::menus::Menus;
use super::pickers::{self, Pickers};
use super::relay::{Relay, Shows};
use super::{Editor, folder, input, login, modes, session_id};
use crate::computer;
use crate::folders::AddedFolders;

pub struct Agent {
    launcher: Launcher,
    /// From `--add-dir`, for every session that the editor opens.
    added: AddedFolders,
    /// Made by the first request that needs it, so that the editor can show why there is no daemon.
    client: OnceCell<Client>,
    pickers: OnceCell<Arc<Pickers>>,
    shows: Mutex<Shows>,
    open: Mutex<HashMap<acp::SessionId, Arc<Conversation>>>,
    /// Those that it made and has not prompted.
    created: Mutex<Vec<acp::SessionId>>,
}

impl Agent {
    pub fn new(launcher: Launcher, added: AddedFolders) -> Self {
        Self {
            launcher: launcher.client_name(concat!("acp ", env!("CARGO_PKG_VERSION"))),
            added,
            client: OnceCell::new(),
            pickers: OnceCell::new(),
            shows: Mutex::default(),
            open: Mutex::default(),
            created: Mutex::default(),
        }
    }

    /// Cleans up once the editor has gone.
    pub async fn finish(&self) {
        // Nobody is left to relay to, and a relay would take the deletions below for failures.
        self.open.lock().drain().for_each(|(_, conversation)| conversation.stop_relaying());
        let created = self.created.lock().clone();
        for id in created {
            self.discard_if_unused(&id).await;
        }
    }

    pub fn initialize(&self, request: &acp::InitializeRequest) -> acp::InitializeResponse {
        let notices = request.client_capabilities.session.as_ref().is_some_and(|session| session.notices.is_some());
        let forms = request.client_capabilities.elicitation.as_ref().is_some_and(|kinds| kinds.form.is_some());
        *self.shows.lock() = Shows { notices, forms };
        let sessions = acp::SessionCapabilities::new()
            .list(acp::SessionListCapabilities::new())
            .additional_directories(acp::SessionAdditionalDirectoriesCapabilities::new())
            .close(acp::SessionCloseCapabilities::new());
        let capabilities = acp::AgentCapabilities::new()
            .load_session(true)
            .prompt_capabilities(acp::PromptCapabilities::new().image(true).embedded_context(true))
            .mcp_capabilities(acp::McpCapabilities::new().http(true))
            .session_capabilities(sessions);
        acp::InitializeResponse::new(ProtocolVersion::V1)
            .agent_capabilities(capabilities)
            .auth_methods(login::methods(&request.client_capabilities))
            .agent_info(acp::Implementation::new("horon-agent", env!("CARGO_PKG_VERSION")).title("Horon"))
    }

    pub async fn authenticate(&self, request: acp::AuthenticateRequest) -> Result<acp::AuthenticateResponse> {
        login::authenticate(&self.client().await?, &request.method_id).await?;
        Ok(acp::AuthenticateResponse::new())
    }

    pub async fn create(&self, request: acp::NewSessionRequest, editor: Editor) -> Result<acp::NewSessionResponse> {
        let servers = input::mcp_servers(request.mcp_servers)?;
        let client = self.client().await?;
        login::require_provider(&client).await?;
        let folders = self.folders(&[], &request.additional_directories)?;
        let settings = Settings { folders: Some(folders).filter(|folders| !folders.is_empty()), ..Settings::default() };
        let create = CreateSession { cwd: folder(&request.cwd)?, settings, ..CreateSession::default() };
        let id = acp::SessionId::new(client.call(create).await.map_err(refusal)?.id.0);
        self.created.lock().push(id.clone());
        let shows = *self.shows.lock();
        let relay = Relay::start(client, editor.clone(), id.clone(), shows).await?;
        let modes = modes::state(relay.mode());
        Ok(acp::NewSessionResponse::new(id).modes(modes).config_options(self.open(relay, editor, servers).await?))
    }

    pub async fn load(&self, request: acp::LoadSessionRequest, editor: Editor) -> Result<acp::LoadSessionResponse> {
        let id = request.session_id;
        let servers = input::mcp_servers(request.mcp_servers)?;
        self.set_folders(session_id(&id), &request.additional_directories).await?;
        let earlier = self.open.lock().remove(&id);
        if let Some(earlier) = earlier {
            earlier.stop_relaying();
        }
        let shows = *self.shows.lock();
        let mut relay = Relay::start(self.client().await?, editor.clone(), id, shows).await?;
        relay.replay().await?;
        let modes = modes::state(relay.mode());
        Ok(acp::LoadSessionResponse::new().modes(modes).config_options(self.open(relay, editor, servers).await?))
    }

    /// Gives the pickers for the answer, which must follow without a wait.
    async fn open(
        &self,
        relay: Relay,
        editor: Editor,
        servers: BTreeMap<String, McpServer>,
    ) -> Result<Vec<acp::SessionConfigOption>> {
        let id = relay.id.clone();
        let pickers = self.pickers().await?;
        pickers.forget_empty_listings();
        let shown = pickers.of(&session_id(&id), pickers::BRIEFLY).await?;
        let menus = Menus { client: relay.client.clone(), editor, id: id.clone(), cwd: relay.cwd().into(), pickers };
        self.open.lock().insert(id, Arc::new(Conversation::new(relay, menus, shown.clone(), servers)));
        Ok(shown)
    }

    fn folders(&self, before: &[Folder], roots: &[PathBuf]) -> Result<Vec<Folder>> {
        input::folders(before, roots, &self.added.located().map_err(unusable)?)
    }

    async fn set_folders(&self, session: SessionId, roots: &[PathBuf]) -> Result<()> {
        let client = self.client().await?;
        let state = client.call(GetSession { session: session.clone() }).await.map_err(refusal)?;
        let before = state.info.settings.folders.unwrap_or_default();
        let folders = self.folders(&before, roots)?;
        if folders != before {
            let settings = Settings { folders: Some(folders), ..Settings::default() };
            client.call(UpdateSession { session, settings, ..UpdateSession::default() }).await.map_err(refusal)?;
        }
        Ok(())
    }

    pub async fn list(&self, request: acp::ListSessionsRequest) -> Result<acp::ListSessionsResponse> {
        let client = self.client().await?;
        let cwd = request.cwd.as_deref().map(folder).transpose()?;
        let page =
            client.call(ListSessions { cwd, cursor: request.cursor, ..Default::default() }).await.map_err(refusal)?;
        let sessions = page.sessions.into_iter().map(|info| {
            let updated = i64::try_from(info.updated).ok().and_then(|ms| jiff::Timestamp::from_millisecond(ms).ok());
            let roots = info.settings.folders.into_iter().flatten().map(|folder| folder.path.into());
            acp::SessionInfo::new(info.id.0, info.cwd)
                .additional_directories(roots.collect())
                .title(info.title.or(Some(info.preview)).filter(|title| !title.is_empty()))
                .updated_at(updated.map(|time| time.to_string()))
        });
        Ok(acp::ListSessionsResponse::new(sessions.collect()).next_cursor(page.next))
    }

    pub async fn set_mode(&self, request: acp::SetSessionModeRequest) -> Result<acp::SetSessionModeResponse> {
        self.conversation(&request.session_id)?.set_mode(modes::parse(&request.mode_id)?).await?;
        Ok(acp::SetSessionModeResponse::new())
    }

    pub async fn set_option(
        &self,
        request: acp::SetSessionConfigOptionRequest,
    ) -> Result<acp::SetSessionConfigOptionResponse> {
        self.conversation(&request.session_id)?;
        let session = session_id(&request.session_id);
        let pickers = self.pickers().await?;
        pickers.set(session.clone(), &request).await?;
        Ok(acp::SetSessionConfigOptionResponse::new(pickers.of(&session, pickers::BRIEFLY).await?))
    }

    pub async fn close(&self, request: acp::CloseSessionRequest) -> Result<acp::CloseSessionResponse> {
        self.conversation(&request.session_id)?.cancel_own_turns();
        self.open.lock().remove(&request.session_id);
        self.discard_if_unused(&request.session_id).await;
        Ok(acp::CloseSessionResponse::new())
    }

    /// Editors make a session whenever their panel opens, and those would fill the list.
    async fn discard_if_unused(&self, id: &acp::SessionId) {
        let Some(client) = self.client.get().filter(|_| self.created.lock().contains(id)) else { return };
        let Ok(state) = client.call(GetSession { session: session_id(id) }).await else { return };
        let SessionInfo { id: session, activity, last_turn, title, .. } = state.info;
        if (activity, last_turn, title) == (Activity::Idle, None, None)
            && let Err(error) = client.call(DeleteSession { session }).await
        {
            complain(&refusal(error));
        }
    }

    pub fn prompt(
        &self,
        request: acp::PromptRequest,
        responder: Responder<acp::PromptResponse>,
        editor: &Editor,
    ) -> Result<()> {
        self.created.lock().retain(|id| *id != request.session_id);
        let turn =
            self.conversation(&request.session_id).and_then(|open| Ok(open.prompt(input::prompt(request.prompt)?)));
        match turn {
            Ok(turn) => editor.spawn(async { responder.respond_with_result(turn.await.map(acp::PromptResponse::new)) }),
            Err(error) => responder.respond_with_error(error),
        }
    }

    pub async fn cancel(&self, id: &acp::SessionId) {
        // A notification has no answer to carry an error.
        if let Ok(conversation) = self.conversation(id)
            && let Err(error) = conversation.cancel().await
        {
            complain(&error);
        }
    }

    async fn client(&self) -> Result<Client> {
        self.client.get_or_try_init(|| computer::connect_with(self.launcher.clone())).await.cloned().map_err(refusal)
    }

    async fn pickers(&self) -> Result<Arc<Pickers>> {
        self.pickers.get_or_try_init(async || Ok(Arc::new(Pickers::new(self.client().await?)))).await.cloned()
    }

    fn conversation(&self, id: &acp::SessionId) -> Result<Arc<Conversation>> {
        let missing = || error(ErrorCode::NotFound, format!("The session {id} is not open: load it first."));
        self.open.lock().get(id).cloned().ok_or_else(missing)
    }
}
