//! Puts the advice in Horon's own messages into the window's words, for the callers that are the window. What a tool,
//! a model or a request says is never touched.

use base::advice::{Place, for_window};
use harness_api::{AuthStatus, Event, EventBody, Failure, HookOutcome, Hooks, ImportReport, McpServers, Remote};

/// How Horon's own pages name themselves in `hello`.
const WINDOWS: [&str; 2] = ["horon-desktop", "horon-phone"];

/// Where a caller shows what it is told.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Wording {
    #[default]
    Terminal,
    Window,
}

/// An answer or an event that has messages of Horon's in it.
pub trait Worded {
    const PLACE: Place = Place::Elsewhere;

    fn messages(&mut self) -> Vec<&mut String>;
}

impl Wording {
    pub fn of_client(name: &str) -> Self {
        if WINDOWS.contains(&name) { Self::Window } else { Self::Terminal }
    }

    pub fn apply<T: Worded>(self, mut value: T) -> T {
        if self == Self::Window {
            value.messages().into_iter().for_each(|message| *message = for_window(message, T::PLACE));
        }
        value
    }
}

impl Worded for Failure {
    fn messages(&mut self) -> Vec<&mut String> {
        vec![&mut self.message]
    }
}

impl Worded for Event {
    const PLACE: Place = Place::Conversation;

    fn messages(&mut self) -> Vec<&mut String> {
        match &mut self.body {
            EventBody::TurnEnded { error: Some(error), .. } => error.messages(),
            EventBody::Warning { text } => vec![text],
            EventBody::HookRan { run } if run.outcome != HookOutcome::Passed => vec![&mut run.output],
            _ => Vec::new(),
        }
    }
}

impl Worded for AuthStatus {
    fn messages(&mut self) -> Vec<&mut String> {
        self.profiles.iter_mut().flat_map(|status| &mut status.problem).flat_map(Failure::messages).collect()
    }
}

impl Worded for McpServers {
    fn messages(&mut self) -> Vec<&mut String> {
        self.servers.iter_mut().flat_map(|server| &mut server.error).collect()
    }
}

impl Worded for Hooks {
    fn messages(&mut self) -> Vec<&mut String> {
        self.left_out.iter_mut().map(|hook| &mut hook.reason).collect()
    }
}

impl Worded for ImportReport {
    fn messages(&mut self) -> Vec<&mut String> {
        self.items.iter_mut().map(|item| &mut item.detail).collect()
    }
}

impl Worded for Remote {
    fn messages(&mut self) -> Vec<&mut String> {
        let of_login = self.login.iter_mut().flat_map(|login| &mut login.error);
        self.problem.iter_mut().chain(of_login).flat_map(Failure::messages).collect()
    }
}
