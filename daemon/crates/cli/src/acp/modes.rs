//! The permission modes, as an editor's mode menu shows them.

use agent_client_protocol::Result;
use agent_client_protocol::v1::schema as acp;
use harness_api::{ErrorCode, Mode};
use serde_json::json;

use super::errors::error;

const MODES: [(Mode, &str, &str); 5] = [
    (Mode::ReadOnly, "Read only", "Reads, and changes nothing"),
    (Mode::Plan, "Plan", "Reads, then proposes a plan for you to approve"),
    (Mode::Ask, "Ask", "Asks before each edit and command"),
    (Mode::Workspace, "Workspace", "Works freely inside the project, in a sandbox"),
    (Mode::Full, "Full access", "Never asks, and has no sandbox"),
];

pub fn id(mode: Mode) -> acp::SessionModeId {
    acp::SessionModeId::new(json!(mode).as_str().unwrap_or_default())
}

pub fn parse(id: &acp::SessionModeId) -> Result<Mode> {
    serde_json::from_value(json!(id))
        .map_err(|cause| error(ErrorCode::InvalidParams, format!("There is no such mode: {cause}.")))
}

pub fn state(current: Mode) -> acp::SessionModeState {
    let all = MODES.map(|(mode, name, description)| acp::SessionMode::new(id(mode), name).description(description));
    acp::SessionModeState::new(id(current), all.into())
}

pub fn picker(current: Mode) -> acp::SessionConfigOption {
    let choice =
        |(mode, name, description)| acp::SessionConfigSelectOption::new(id(mode).0, name).description(description);
    let picker = acp::SessionConfigOption::select("mode", "Mode", id(current).0, Vec::from(MODES.map(choice)));
    picker.category(acp::SessionConfigOptionCategory::Mode)
}
