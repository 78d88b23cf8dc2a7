//! Which sessions are at work, folded from the daemon's changes, and which of those changes are news to the person.

use agent_sdk::api::{Activity, Approval, SessionId, SessionInfo, Subject, TurnStatus};

const NAME_CHARACTERS: usize = 48;

#[derive(Clone, Debug, PartialEq)]
pub struct Active {
    pub id: SessionId,
    /// One short line.
    pub name: String,
    /// Whether a question is open. A job can ask one while no turn runs.
    pub waiting: bool,
    in_turn: bool,
}

#[derive(Debug, PartialEq)]
pub struct News {
    pub session: SessionId,
    pub name: String,
    pub text: &'static str,
    /// The MCP server that asks, if one does.
    pub server: Option<String>,
}

/// The text of news that a question is open.
pub const ASKS: &str = "Needs your answer";

/// The running and waiting sessions, in the order in which they started.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ActiveSessions(Vec<Active>);

impl ActiveSessions {
    pub fn sessions(&self) -> &[Active] {
        &self.0
    }

    pub fn update(&mut self, session: &SessionInfo) -> Option<News> {
        if session.parent.is_some() {
            return None;
        }
        let now = Active {
            id: session.id.clone(),
            name: name(session),
            waiting: session.questions > 0 || session.activity == Activity::Waiting,
            in_turn: session.activity != Activity::Idle,
        };
        let place = self.0.iter().position(|active| active.id == session.id);
        let before = place.map(|place| &self.0[place]);
        let text = if now.waiting && !before.is_some_and(|before| before.waiting) {
            Some(ASKS)
        } else if !now.in_turn && before.is_some_and(|before| before.in_turn) {
            session.last_turn.and_then(ending)
        } else {
            None
        };
        match (place, now.waiting || now.in_turn) {
            (Some(place), true) => self.0[place] = now,
            (Some(_), false) => self.remove(&session.id),
            (None, true) => self.0.push(now),
            (None, false) => {}
        }
        text.map(|text| News { session: session.id.clone(), name: name(session), text, server: None })
    }

    /// Catches up with a fresh listing.
    pub fn replace(&mut self, sessions: &[SessionInfo]) -> Vec<News> {
        self.0.retain(|active| sessions.iter().any(|session| session.id == active.id));
        sessions.iter().rev().filter_map(|session| self.update(session)).collect()
    }

    pub fn remove(&mut self, id: &SessionId) {
        self.0.retain(|active| active.id != *id);
    }
}

fn ending(status: TurnStatus) -> Option<&'static str> {
    match status {
        TurnStatus::Completed => Some("Finished"),
        TurnStatus::Failed => Some("Failed"),
        TurnStatus::Limit => Some("Stopped at its limit"),
        TurnStatus::Interrupted => Some("Interrupted"),
        _ => None,
    }
}

/// The MCP server whose question is shown first.
pub fn asking_server(approvals: &[Approval]) -> Option<String> {
    match &approvals.first()?.subject {
        Subject::Form { server, .. } | Subject::Link { server, .. } => Some(short_line(server)),
        _ => None,
    }
}

fn name(session: &SessionInfo) -> String {
    let line = short_line(session.title.as_deref().unwrap_or(&session.preview));
    if line.is_empty() { "Untitled session".into() } else { line }
}

fn short_line(text: &str) -> String {
    let words: Vec<_> = text.split_whitespace().collect();
    let line = words.join(" ").replace(char::is_control, "");
    match line.char_indices().nth(NAME_CHARACTERS) {
        Some((end, _)) => format!("{}…", line[..end].trim_end()),
        None => line,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn session(id: &str, activity: Activity, last_turn: Option<TurnStatus>) -> SessionInfo {
        SessionInfo { id: SessionId(id.into()), preview: id.into(), activity, last_turn, ..Default::default() }
    }

    #[test]
    fn asking_and_finishing_are_news_once() {
        let mut active = ActiveSessions::default();
        let mut step = |activity, last_turn| active.update(&session("a", activity, last_turn)).map(|news| news.text);
        assert_eq!(step(Activity::Running, None), None);
        assert_eq!(step(Activity::Waiting, None), Some("Needs your answer"));
        assert_eq!(step(Activity::Waiting, None), None);
        assert_eq!(step(Activity::Idle, Some(TurnStatus::Completed)), Some("Finished"));
        assert_eq!(step(Activity::Idle, Some(TurnStatus::Completed)), None);
    }

    #[test]
    fn a_jobs_question_waits_between_turns_and_its_answer_ends_no_turn() {
        let mut active = ActiveSessions::default();
        let mut step = |activity, questions| {
            let last_turn = (activity == Activity::Idle).then_some(TurnStatus::Completed);
            let news = active.update(&SessionInfo { questions, ..session("a", activity, last_turn) });
            (news.map(|news| news.text), active.sessions().first().map(|session| session.waiting))
        };
        assert_eq!(step(Activity::Idle, 1), (Some("Needs your answer"), Some(true)));
        assert_eq!(step(Activity::Idle, 2), (None, Some(true)));
        assert_eq!(step(Activity::Waiting, 2), (None, Some(true)));
        assert_eq!(step(Activity::Idle, 1), (Some("Finished"), Some(true)));
        assert_eq!(step(Activity::Idle, 0), (None, None));
    }

    #[test]
    fn a_stop_by_the_person_and_a_worker_are_no_news() {
        let mut active = ActiveSessions::default();
        active.update(&session("a", Activity::Running, None));
        assert_eq!(active.update(&session("a", Activity::Idle, Some(TurnStatus::Cancelled))), None);
        let worker = SessionInfo { parent: Some(SessionId("a".into())), ..session("w", Activity::Waiting, None) };
        assert_eq!(active.update(&worker), None);
        assert_eq!(active.sessions(), []);
    }

    #[test]
    fn a_listing_tells_what_ended_meanwhile_and_drops_what_is_gone() {
        let mut active = ActiveSessions::default();
        active.replace(&[session("a", Activity::Running, None), session("b", Activity::Running, None)]);
        let news = active.replace(&[session("a", Activity::Idle, Some(TurnStatus::Interrupted))]);
        assert_eq!(news.iter().map(|news| news.text).collect::<Vec<_>>(), ["Interrupted"]);
        assert_eq!(active.sessions(), []);
    }

    #[test]
    fn a_name_is_one_short_line() {
        assert_eq!(name(&session("two\n  li\0nes", Activity::Idle, None)), "two lines");
        assert_eq!(name(&session(&"ğ".repeat(99), Activity::Idle, None)), format!("{}…", "ğ".repeat(48)));
    }
}
