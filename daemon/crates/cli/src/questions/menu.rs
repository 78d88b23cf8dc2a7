//! One step of a question: its choices, and which of them a typed line names.

use harness_api::Mode;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Allow,
    /// Approves a plan.
    AllowIn(Mode),
    Always,
    Deny,
    /// Opens a plan or a form's fields.
    Edit,
    /// One of the model's or the server's choices, by its position.
    Pick(usize),
    Set(bool),
    Skip,
}

pub struct Choice {
    /// What can be typed for it. The first is shown.
    pub keys: Vec<String>,
    pub label: String,
    pub action: Action,
}

#[derive(Default)]
pub struct Menu {
    pub heading: String,
    /// The server's words on a field.
    pub detail: Option<String>,
    pub choices: Vec<Choice>,
    /// Whether several numbered choices can hold at once.
    pub multiple: bool,
    /// What the person's own words are taken for, if they are taken.
    pub words: Option<String>,
    /// What a bare Enter gives.
    pub usual: Option<Reply>,
    /// Whether what is typed must not be shown.
    pub is_secret: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reply {
    pub actions: Vec<Action>,
    pub words: String,
}

impl Choice {
    pub fn new(keys: &[&str], label: impl Into<String>, action: Action) -> Self {
        Self { keys: keys.iter().map(|key| key.to_string()).collect(), label: label.into(), action }
    }

    pub fn numbered<'a>(labels: impl IntoIterator<Item = &'a String>) -> Vec<Self> {
        let choice = |(at, label): (usize, &String)| Self::new(&[&(at + 1).to_string()], label, Action::Pick(at));
        labels.into_iter().enumerate().map(choice).collect()
    }

    pub fn key(&self) -> &str {
        self.keys.first().map_or("", String::as_str)
    }

    pub fn is_numbered(&self) -> bool {
        matches!(self.action, Action::Pick(_))
    }
}

impl Reply {
    pub fn of(action: Action) -> Self {
        Self { actions: vec![action], words: String::new() }
    }

    /// The positions of the numbered choices in it.
    pub fn picks(&self) -> impl Iterator<Item = usize> {
        self.actions.iter().filter_map(|action| if let Action::Pick(at) = action { Some(*at) } else { None })
    }
}

impl Menu {
    /// A line is a choice's key, or numbers of choices, or else the person's own words.
    pub fn read(&self, line: &str) -> Reply {
        let line = line.trim();
        let has_key = |choice: &&Choice| choice.keys.iter().any(|key| key.eq_ignore_ascii_case(line));
        if let Some(choice) = self.choices.iter().find(has_key) {
            return Reply::of(choice.action);
        }
        match self.numbers(line) {
            Some(actions) => Reply { actions, words: String::new() },
            None => Reply { actions: Vec::new(), words: line.into() },
        }
    }

    fn numbers(&self, line: &str) -> Option<Vec<Action>> {
        let mut actions = Vec::new();
        for word in line.split([',', ' ']).filter(|word| !word.is_empty()) {
            let action = Action::Pick(word.trim_end_matches('.').parse::<usize>().ok()?.checked_sub(1)?);
            self.choices.iter().find(|choice| choice.action == action)?;
            if !actions.contains(&action) {
                actions.push(action);
            }
        }
        Some(actions).filter(|actions| !actions.is_empty())
    }
}
