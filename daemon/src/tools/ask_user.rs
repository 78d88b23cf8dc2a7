//! `ask_user`: puts a few questions to the person, and waits for the answers.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use session_store::record::{Answer, Answered, Topic, UserQuestion, View};

use super::{Context, Output, Prepared, Tool, ToolError};

const MOST_QUESTIONS: usize = 4;
const MOST_CHOICES: usize = 9;
const LONGEST_QUESTION: usize = 4000;
const LONGEST_CHOICE: usize = 500;
const DECIDE: &str = "Decide for yourself, and say in your answer what you assumed.";

pub struct AskUser;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    questions: Vec<Item>,
}

#[derive(Deserialize, JsonSchema)]
struct Item {
    question: String,
    #[serde(default)]
    choices: Vec<String>,
    #[serde(default)]
    multiple: bool,
}

impl Tool for AskUser {
    type Input = Input;
    const NAME: &'static str = "ask_user";
    const DESCRIPTION: &'static str = "Ask up to 4 questions that only the user can settle.";
    /// The calls that follow it wait for the answers.
    const CHANGES_NOTHING: bool = false;

    fn prepare(&self, Input { questions }: Input, context: Arc<Context>) -> Result<Prepared, ToolError> {
        if !(1..=MOST_QUESTIONS).contains(&questions.len()) {
            return Err(ToolError::new(format!("Ask 1 to {MOST_QUESTIONS} questions, not {}.", questions.len())));
        }
        let questions = questions.into_iter().map(|item| question(item, &context)).collect::<Result<Vec<_>, _>>()?;
        let topic = Topic::Questions { questions: questions.clone() };
        let unasked = Output::error(format!("Nobody can answer here. {DECIDE}"));
        Ok(Prepared::asking(topic, unasked, move |answer| result(questions, answer)))
    }
}

fn question(Item { question, choices, multiple }: Item, context: &Context) -> Result<UserQuestion, ToolError> {
    let fits = |text: &String, most| !text.trim().is_empty() && text.len() <= most;
    if !fits(&question, LONGEST_QUESTION)
        || choices.len() > MOST_CHOICES
        || !choices.iter().all(|choice| fits(choice, LONGEST_CHOICE))
    {
        return Err(ToolError::new(format!(
            "A question has 1 to {LONGEST_QUESTION} bytes, and at most {MOST_CHOICES} choices of 1 to {LONGEST_CHOICE}."
        )));
    }
    let mut distinct = Vec::new();
    for choice in choices.iter().map(|choice| context.masker.mask(choice.trim()).text) {
        if !distinct.contains(&choice) {
            distinct.push(choice);
        }
    }
    Ok(UserQuestion { text: context.masker.mask(question.trim()).text, choices: distinct, multiple })
}

fn result(questions: Vec<UserQuestion>, answer: Answer) -> Output {
    let given = match answer {
        Answer::Questions { answers } => answers,
        Answer::Approval { message: Some(words), .. } => {
            return Output::text(format!("The user passed over the questions, and says: {words}"));
        }
        _ => return Output::text(format!("The user did not answer. {DECIDE}")),
    };
    let pair = |(question, answer): (UserQuestion, Vec<String>)| Answered { question: question.text, answer };
    let answers: Vec<Answered> = questions.into_iter().zip(given).map(pair).collect();
    let lines: Vec<String> = answers.iter().map(Answered::to_string).collect();
    Output {
        view: Some(View::Answers { answers }),
        ..Output::text(format!("The user answered.\n{}", lines.join("\n")))
    }
}
