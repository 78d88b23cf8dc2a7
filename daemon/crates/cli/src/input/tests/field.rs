//! What keys and pastes do to a field, and how it is drawn.

use harness_api::limits;

use super::{keys, rows};
use crate::draw::{Line, Size, style};
use crate::input::Field;
use crate::screen::Input;

fn press(field: &mut Field, script: &str) {
    keys(script).iter().for_each(|input| field.take(input));
}

fn drawn(field: &mut Field, columns: usize, height: usize) -> Vec<String> {
    rows(&field.view(Line::new("> ", style::PLAIN), "Say", Size { columns, rows: height }))
}

#[test]
fn keys_do_what_they_do_in_a_shell() {
    for (script, wanted) in [
        ("abc<C-a>x<C-e>y<C-b><C-b><C-f>", "xabc|y"),
        ("one two<M-b><C-u>", "|two"),
        ("one two<Home><M-f><C-k>", "one|"),
        ("see src/main.rs <C-w>", "see |"),
        ("see src/main.rs<M-Backspace>", "see src/main.|"),
        ("one two three<C-Left><M-Left><M-d>", "one | three"),
        ("a b c<C-w><C-w><C-a><C-y>", "b c|a"),
        ("a b c<Home><M-d><M-d><End><Backspace><C-y>", " a b|"),
        ("abc<C-h><Left><C-d><Home><Delete>x", "x|"),
        ("teh<C-t>", "the|"),
        ("a<S-Enter>b<M-Enter>c<C-j>d<C-Home>", "|a/b/c/d"),
        ("a<C-j>b<C-u><C-u>", "a|"),
        ("a<C-j>b<Up><C-k>", "a|b"),
        ("long<C-j>a<C-j>line<Up><Up>", "long|/a/line"),
        ("one two<C-_>", "one |"),
        ("one two<C-u><C-7>", "one two|"),
        ("one two<C-_><C-_><M-_>", "one |"),
        ("<C-M-@><C-M-ł><C-M-x><M-x><C-q><Enter><Esc>", "@ł|"),
        ("e\u{301}👨‍👩‍👧🇩🇪日<Left><Backspace><Left><Backspace><Delete>", "|日"),
        ("a\u{200b}\u{200b}b<Left><Left><Backspace><Delete>", "a|b"),
    ] {
        let mut field = Field::default();
        press(&mut field, script);
        press(&mut field, "|");
        assert_eq!(field.text().replace('\n', "/").trim_end(), wanted, "{script}");
    }
}

#[test]
fn text_wraps_between_words_and_scrolls_with_a_count() {
    let mut field = Field::default();
    assert_eq!(drawn(&mut field, 24, 4), ["> |Say"]);
    press(&mut field, "one two three 日本語のテキスト");
    assert_eq!(drawn(&mut field, 10, 9), ["> one two", "  three", "  日本語", "  のテキ", "  スト|"]);
    press(&mut field, "<Up><Up><Up>");
    assert_eq!(drawn(&mut field, 10, 9)[1], "  thre|e");

    field.set_text("1\n2\n3\n4\n5\n6");
    assert_eq!(drawn(&mut field, 24, 3), ["> 5", "  6|", "  ↑ 4 more"]);
    press(&mut field, "<Up><Up>");
    assert_eq!(drawn(&mut field, 24, 3), ["> 4|", "  5", "  ↑ 3 more  ↓ 1 more"]);
    assert_eq!(drawn(&mut field, 24, 1), ["… 4|"]);
}

#[test]
fn control_characters_are_shown_inert_and_kept() {
    let pasted = "a\x1b[2J\tb\r\u{202e}\u{100000}\r";
    let mut field = Field::default();
    field.take(&Input::Paste(pasted.into()));
    press(&mut field, "<Home><Right><Right>");
    assert_eq!(drawn(&mut field, 60, 4), ["> a\\u{1b}|[2J    b\\r\\u{202e}\u{100000}\\r"]);
    assert_eq!(field.text(), pasted);
}

#[test]
fn a_large_paste_is_one_character() {
    let lines = "line\n".repeat(1204);
    let line = "é".repeat(1 << 20);
    let mut field = Field::default();
    field.take(&Input::Paste(lines.clone()));
    field.take(&Input::Paste(line.clone()));
    press(&mut field, "<Left> and ");
    assert_eq!(drawn(&mut field, 40, 4), ["> [Pasted: 1,204 lines] and", "  |[Pasted: 1,048,576 characters]"]);
    press(&mut field, "<C-k><Home><C-y><Delete>");
    assert!(field.text() == format!("{line} and "));
    press(&mut field, "<C-_>");
    assert!(field.text() == format!("{line}{lines} and "));
}

#[test]
fn a_paste_past_the_limit_is_refused_and_the_text_stays() {
    let mut field = Field::default();
    press(&mut field, "keep");
    field.take(&Input::Paste("x".repeat(limits::MESSAGE_BYTES)));
    assert_eq!(drawn(&mut field, 50, 4)[..2], ["> keep|", "! Nothing was pasted. A message may have 8 MiB."]);
    press(&mut field, "!");
    assert_eq!(drawn(&mut field, 50, 4), ["> keep!|"]);
}

#[test]
fn a_line_may_be_longer_than_the_library_can_jump() {
    let mut field = Field::default();
    field.set_text(&"x".repeat(1 << 16));
    press(&mut field, "abc<Left><Backspace>");
    assert!(field.text().ends_with("xac"));
}

#[test]
fn any_keys_leave_a_view_that_fits_and_can_all_be_undone() {
    let moves = "<Left><Right><Up><Down><Home><End><M-b><M-f><Backspace><Delete><C-w><C-u><C-k><C-y><C-t><C-_><M-_>";
    let mut inputs = keys(&format!("{moves}<C-j><Tab>ab  @日\u{301}\u{200d}👍🇩"));
    inputs.extend(["a word\nor\ttwo\x07\r", &"x\n".repeat(20)].map(|text| Input::Paste(text.into())));
    let mut random = fastrand::Rng::with_seed(21);
    for _ in 0..60 {
        let mut field = Field::default();
        for _ in 0..80 {
            field.take(&inputs[random.usize(..inputs.len())]);
            let room = Size { columns: random.usize(1..30), rows: random.usize(1..6) };
            let view = field.view(Line::new("> ", style::PLAIN), "Say", room);
            let cursor = view.cursor.unwrap();
            assert!(view.lines.len() <= room.rows && view.lines.iter().all(|line| line.width() <= room.columns));
            assert!(cursor.row < view.lines.len() && cursor.column < room.columns);
        }
        let whole = drawn(&mut field, 30, 1000).concat();
        assert!(!whole.contains('…'), "{whole}");
        press(&mut field, &"<C-_>".repeat(80));
        assert_eq!(field.text(), "");
    }
}
