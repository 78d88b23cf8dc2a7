//! `/mode`, Shift-Tab and `/effort`.

use harness_api::{Mode, Settings};

use super::{Context, item, refusal};
use crate::input::Picker;
use crate::{Result, output};

const MODES: [(Mode, &str); 5] = [
    (Mode::ReadOnly, "Looks, and changes nothing"),
    (Mode::Plan, "Changes nothing until you approve its plan"),
    (Mode::Ask, "Asks before edits, and commands that do more than read"),
    (Mode::Workspace, "Free inside the project, asks for new hosts and to go beyond"),
    (Mode::Full, "No sandbox, and never asks"),
];

/// The effort that is left to the model.
const AUTO: &str = "auto";

pub async fn mode(context: &mut Context, named: &str) -> Result {
    let current = output::name(&context.settings().await?.mode.unwrap_or_default());
    let name = match named {
        "" => {
            let row = |(mode, about)| {
                let name = output::name(&mode);
                item(&name, marked(&name, name == current), about)
            };
            let picker = Picker::new("What may the agent do?", MODES.map(row).into()).starting_at(&current);
            let Some(picked) = context.ui.pick(picker).await else {
                context.ui.say(&format!("The mode stays {current}."));
                return Ok(());
            };
            picked
        }
        named => named.to_lowercase(),
    };
    let Some((mode, about)) = MODES.into_iter().find(|(mode, _)| output::name(mode) == name) else {
        let names = MODES.map(|(mode, _)| output::name(&mode)).join(", ");
        return Err(refusal(&format!("There is no such mode. The modes are {names}.")));
    };
    let settings = Settings { mode: Some(mode), ..Settings::default() };
    change(context, settings, name == current, &format!("The mode is {name}. {about}.")).await
}

/// For Shift-Tab. The status line shows the result.
pub async fn next_mode(context: &mut Context) -> Result {
    let mode = after(context.settings().await?.mode.unwrap_or_default());
    context.change(Settings { mode: Some(mode), ..Settings::default() }).await
}

/// Planning is one key from the default, and no number of them gives up the sandbox.
fn after(mode: Mode) -> Mode {
    match mode {
        Mode::Workspace => Mode::Plan,
        Mode::Plan => Mode::ReadOnly,
        Mode::Ask | Mode::Full => Mode::Workspace,
        _ => Mode::Ask,
    }
}

pub async fn effort(context: &mut Context, named: &str) -> Result {
    let choice = context.model().await?;
    let current = context.settings().await?.effort.filter(|level| !level.is_empty()).unwrap_or_else(|| AUTO.into());
    if choice.efforts.is_empty() && current == AUTO && !named.contains(char::is_whitespace) {
        context.ui.say(&format!("{} does not reason, so it has no effort to choose.", choice.model));
        return Ok(());
    }
    let mut levels = vec![(AUTO, "The model's usual level")];
    levels.extend(choice.efforts.iter().map(|level| (level.as_str(), "")));
    if levels.iter().all(|(level, _)| *level != current) {
        levels.push((&current, "Not one of this model's levels"));
    }
    let level = match named {
        "" => {
            let rows = levels.iter().map(|(level, about)| item(level, marked(level, *level == current), about));
            let picker = Picker::new("How hard should the model reason?", rows.collect()).starting_at(&current);
            let Some(picked) = context.ui.pick(picker).await else {
                context.ui.say(&format!("The effort stays {current}."));
                return Ok(());
            };
            picked
        }
        named => named.to_lowercase(),
    };
    if levels.iter().all(|(known, _)| *known != level) {
        let names: Vec<&str> = levels.iter().map(|(level, _)| *level).collect();
        return Err(refusal(&format!("{} has no such effort. It has {}.", choice.model, names.join(", "))));
    }
    let effort = Some(if level == AUTO { String::new() } else { level.clone() });
    change(context, Settings { effort, ..Settings::default() }, level == current, &format!("The effort is {level}."))
        .await
}

/// A session's transcript tells of a change by itself. `outcome` is said where there is no session, or no change.
pub async fn change(context: &mut Context, settings: Settings, is_same: bool, outcome: &str) -> Result {
    context.change(settings).await?;
    if is_same || context.session.is_none() {
        context.ui.say(outcome);
    }
    Ok(())
}

/// The label of a row that may be the one in force.
pub fn marked(label: &str, is_current: bool) -> String {
    if is_current { format!("{label} ✓") } else { label.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shift_tab_goes_round_all_modes_but_full() {
        let round: Vec<Mode> =
            std::iter::successors(Some(after(Mode::Full)), |mode| Some(after(*mode))).take(5).collect();
        assert_eq!(round, [Mode::Workspace, Mode::Plan, Mode::ReadOnly, Mode::Ask, Mode::Workspace]);
    }
}
