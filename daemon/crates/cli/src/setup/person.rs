//! How the set-up talks to the person: by plain prompts, or through a conversation's lists. An answer is None if they
//! have turned away, with Esc or by ending the input.

use base::advice::{self, Place};
use harness_api::Model;

use super::candidate::looks_like_key;
use crate::conversation::Ui;
use crate::draw::{self, Line, style};
use crate::input::{Item, Picker, item};
use crate::{Result, keyboard, models, output};

const MOST_MODELS_SHOWN: usize = 20;

#[derive(Clone, Copy)]
pub enum Person<'a> {
    AtPrompts,
    InConversation(&'a Ui),
}

/// A question in its words for a prompt, and for a list.
pub struct Question<'a> {
    pub prompt: &'a str,
    pub title: &'a str,
}

/// It shows what is typed, and so takes no key that is pasted a question too early or too late.
pub fn picker(title: &str, items: Vec<Item>) -> Picker {
    Picker::new(title, items)
        .refusing(|pasted| looks_like_key(pasted).then_some("That looks like a key. Paste it when it is asked for."))
}

impl Person<'_> {
    /// At prompts a failure ends the set-up, whose exit code an editor waits for.
    pub fn can_go_back(self) -> bool {
        matches!(self, Self::InConversation(_))
    }

    pub fn tell(self, text: &str) {
        match self {
            Self::AtPrompts => note!("{text}"),
            Self::InConversation(ui) => ui.say(text),
        }
    }

    /// What is being waited for.
    pub fn tell_progress(self, text: &str) {
        match self {
            Self::AtPrompts => note!("{text}"),
            Self::InConversation(ui) => ui.print(draw::paragraph(Line::default(), text, style::DIM, ui.width())),
        }
    }

    /// In a conversation the remedies are at hand, as in the window, so it names no file and no other command.
    pub fn warn(self, text: &str) {
        match self {
            Self::AtPrompts => note!("! {text}"),
            Self::InConversation(ui) => ui.complain(&advice::for_window(text, Place::Elsewhere)),
        }
    }

    pub async fn choose<T>(self, question: Question<'_>, choices: Vec<(T, Item)>) -> Option<T> {
        let (mut values, items): (Vec<T>, Vec<Item>) = choices.into_iter().unzip();
        let at = match self {
            Self::AtPrompts => choose_at_prompt(question.prompt, &items)?,
            Self::InConversation(ui) => {
                let numbered = items.into_iter().enumerate().map(|(at, it)| Item { value: at.to_string(), ..it });
                ui.pick(picker(question.title, numbered.collect())).await?.parse().ok()?
            }
        };
        Some(values.swap_remove(at))
    }

    /// The answer is never empty. In a conversation it begins as `earlier`.
    pub async fn ask(self, question: &str, earlier: &str) -> Option<String> {
        match self {
            Self::AtPrompts => ask(question),
            Self::InConversation(ui) => ui.pick(picker(question, Vec::new()).with_text(earlier)).await,
        }
    }

    /// It is not shown, and may be empty.
    pub async fn ask_key(self, of: &str) -> Result<Option<String>> {
        let key = match self {
            Self::AtPrompts => Some(base::terminal::read_key(of)?),
            Self::InConversation(ui) => ui.pick(Picker::new(&format!("Key for {of}"), Vec::new()).secret()).await,
        };
        Ok(key.map(|key| key.trim().into()))
    }

    /// A name that the list lacks can be given too, as not every endpoint lists all that it has.
    pub async fn choose_model(self, all: &[Model], earlier: Option<&str>) -> Option<String> {
        let Self::InConversation(ui) = self else {
            return choose_model_at_prompt(&all.iter().map(|model| model.id.clone()).collect::<Vec<_>>());
        };
        if all.is_empty() {
            return self.ask("There is no list of models. Type the name of one", earlier.unwrap_or("")).await;
        }
        let items = all.iter().map(|model| item(&model.id, &model.id, models::facts(model))).collect();
        let picker = picker("Choose a model", items).with_free_text();
        let picker = match earlier {
            Some(name) if all.iter().all(|model| model.id != name) => picker.with_text(name),
            _ => picker.starting_at(earlier.unwrap_or("")),
        };
        ui.pick(picker).await
    }
}

fn choose_at_prompt(prompt: &str, items: &[Item]) -> Option<usize> {
    let labels: Vec<String> = items.iter().map(|item| item.label.clone()).collect();
    let whole = |Item { label, detail, .. }: &Item| {
        if detail.is_empty() { label.clone() } else { format!("{label} ({detail})") }
    };
    list(&items.iter().map(whole).collect::<Vec<_>>());
    loop {
        match position(&ask(prompt)?, &labels) {
            Some(chosen) => return Some(chosen),
            None => note!("Type a number from 1 to {}.", labels.len()),
        }
    }
}

/// A part of a name narrows the list.
fn choose_model_at_prompt(all: &[String]) -> Option<String> {
    let mut matching = all.to_vec();
    loop {
        let shown = &matching[..matching.len().min(MOST_MODELS_SHOWN)];
        list(shown);
        if matching.len() > shown.len() {
            note!("     and {} more. Type a part of a name to see those.", matching.len() - shown.len());
        }
        let typed = ask("Model")?;
        if let Some(chosen) = position(&typed, shown) {
            return Some(shown[chosen].clone());
        }
        matching = all.iter().filter(|id| id.to_lowercase().contains(&typed.to_lowercase())).cloned().collect();
        if matching.is_empty() || matching.contains(&typed) {
            return Some(typed);
        }
        // It may be a whole name too, so it is offered after those that it is a part of.
        matching.insert(matching.len().min(MOST_MODELS_SHOWN - 1), typed);
    }
}

fn list(labels: &[String]) {
    labels.iter().zip(1..).for_each(|(label, number)| note!("{number:>3}. {label}"));
}

/// Of the label that was typed, or whose number was.
fn position(typed: &str, labels: &[String]) -> Option<usize> {
    let numbered = typed.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
    numbered.filter(|at| *at < labels.len()).or_else(|| labels.iter().position(|it| it.eq_ignore_ascii_case(typed)))
}

fn ask(question: &str) -> Option<String> {
    loop {
        output::to_stderr(&format!("{question}: "), false);
        let line = keyboard::line()?;
        if !line.trim().is_empty() {
            return Some(line.trim().into());
        }
    }
}
