//! What a picker lists and answers.

use futures_util::FutureExt;

use super::{keys, rows};
use crate::draw::Size;
use crate::input::{Item, Picked, Picker};
use crate::output::Error;
use crate::screen::Input;

const ROOM: Size = Size { columns: 40, rows: 7 };

fn item(label: &str, detail: &str) -> Item {
    Item { value: label.into(), label: label.into(), detail: detail.into() }
}

fn models() -> Picker {
    Picker::new("Model", vec![item("gpt-5-mini", "small"), item("gpt-5", "large"), item("sonnet", "medium")])
}

fn press(picker: &mut Picker, script: &str) -> Option<String> {
    keys(script).iter().find_map(|input| picker.take(input)).map(|picked| match picked {
        Picked::Value(value) => value,
        Picked::Nothing => "(nothing)".into(),
    })
}

#[test]
fn enter_takes_the_best_match() {
    for (mut picker, script, wanted) in [
        (models(), "<Enter>", Some("gpt-5-mini")),
        (models(), "<Up><Enter>", Some("sonnet")),
        (models(), "gpt-5<Enter>", Some("gpt-5")),
        (models(), "snt<Enter>", Some("sonnet")),
        (models(), "LARGE<Enter>", Some("gpt-5")),
        (models(), "zzz<Enter>", None),
        (models(), "g<C-c>", Some("(nothing)")),
        (models().starting_at("sonnet").with_free_text(), "<Enter>", Some("sonnet")),
        (models().with_free_text(), "son<Enter>", Some("sonnet")),
        (models().with_free_text(), "son<Down><Enter>", Some("son")),
        (models().with_free_text(), "zzz<Enter>", Some("zzz")),
        (Picker::new("Name", vec![]).with_free_text(), "<Enter>", Some("")),
        (Picker::new("Name", vec![]).with_text("a"), "<C-j><Tab>b<Enter>", Some("ab")),
    ] {
        assert_eq!(press(&mut picker, script).as_deref(), wanted, "{script}");
    }
}

#[test]
fn thousands_of_items_scroll_at_a_steady_height() {
    let items = (0..5000).map(|at| item(&format!("session {at} with a very long title"), "2 hours ago, in ~/work"));
    let mut picker = Picker::new("Resume", items.collect());
    picker.view(ROOM);
    press(&mut picker, "<PageDown><Down>");
    let shown = rows(&picker.view(ROOM));
    assert_eq!(shown[..2], ["Resume", "› |Type to search. Esc cancels"]);
    assert_eq!(shown[5..], ["▸ session 5 with a very lo…  2 hours ag…", "  ↑ 2 more  ↓ 4,994 more"]);
    press(&mut picker, "4999x9");
    assert_eq!(rows(&picker.view(ROOM))[2..], ["  Nothing matches.", "", "", "", ""]);
    for rows in 1..8 {
        assert!(picker.view(Size { columns: 5, rows }).lines.len() <= rows);
    }
}

#[test]
fn a_narrow_list_tells_folders_apart() {
    let items =
        ["daemon/crates/cli/src/input/", "daemon/crates/cli/src/input/tests/"].map(|it| item("composer.rs", it));
    let shown = rows(&Picker::new("File", items.into()).view(ROOM));
    assert_eq!(shown[2..], ["▸ composer.rs  …/crates/cli/src/input/", "  composer.rs  …/cli/src/input/tests/"]);
}

#[test]
fn a_secret_is_never_drawn() {
    let mut picker = Picker::new("Key", vec![]).secret();
    picker.take(&Input::Paste("sk-1\n".into()));
    assert_eq!(rows(&picker.view(ROOM)), ["Key", "› ••••|"]);
    assert_eq!(press(&mut picker, "<Enter>").unwrap(), "sk-1");
}

#[tokio::test]
async fn what_a_search_finds_comes_after_the_chosen_row() {
    let search = |query: String| match query.as_str() {
        "gpt" => async { Ok(vec![item("found", ""), item("gpt-5", "")]) }.boxed_local(),
        _ => async move { Err(Error::failed(format!("No {query}."))) }.boxed_local(),
    };
    let mut picker = models().searching(Box::new(search));
    press(&mut picker, "gpt<Down>");
    picker.changed().await;
    assert_eq!(rows(&picker.view(ROOM))[2..], ["  gpt-5-mini  small", "▸ gpt-5       large", "  found", "", ""]);
    press(&mut picker, "x");
    assert_eq!(rows(&picker.view(ROOM))[2], "  Searching…");
    picker.changed().await;
    assert_eq!(rows(&picker.view(ROOM))[2], "! No gptx.");
}
