//! What a composer sends and remembers, without a daemon.

use harness_api::limits;

use super::{keys, rows};
use crate::draw::Size;
use crate::input::{Builtin, Composed, Composer, Message, earlier};
use crate::screen::Input;

const ROOM: Size = Size { columns: 40, rows: 10 };

fn composer() -> Composer {
    let builtin = |name, arguments| Builtin { name, arguments, about: "Does it" };
    Composer::new(vec![builtin("model", "[MODEL]"), builtin("mode", "[MODE]"), builtin("rename", "TITLE")])
}

/// What the last key gave.
fn press(composer: &mut Composer, script: &str) -> Composed {
    keys(script).iter().fold(Composed::Taken, |_, input| composer.take(input))
}

fn paste(composer: &mut Composer, text: &str) {
    composer.take(&Input::Paste(text.into()));
}

fn sent(composer: &mut Composer) -> Message {
    let Composed::Send(message) = press(composer, "<Enter>") else { panic!("{} was not sent", composer.text()) };
    message
}

fn uris(message: &Message) -> Vec<String> {
    message.content().resources.into_iter().map(|mention| mention.uri).collect()
}

#[test]
fn each_key_has_its_outcome() {
    for (script, wanted) in [
        (" a <Enter>", "send  a "),
        ("a\\<Enter>b<Enter>", "send a\nb"),
        ("a<C-s>", "steer a"),
        ("a<C-Enter>", "steer a"),
        ("a<C-g>", "edit a"),
        ("a<C-x><C-e>", "edit a"),
        (" <Enter>", "taken  "),
        ("<C-s>", "taken "),
        ("ab<Home><C-d>", "taken b"),
        ("a<C-c>", "taken "),
        ("<C-c>", "passed "),
        ("<C-d>", "passed "),
        ("a<Esc>", "passed a"),
        ("a<C-o>", "passed a"),
        ("a<BackTab>", "passed a"),
        ("/m<Esc>", "taken /m"),
        ("/m<Esc>o<Esc>", "passed /mo"),
        ("/usr/bin<Esc>", "passed /usr/bin"),
        ("/mode<Enter>", "send /mode"),
        ("/mod<Enter>", "send /mod"),
        ("/mod<Down><Enter>", "send /mode"),
        ("/r<Down><Enter>", "taken /rename "),
        ("/m<Esc><Tab>", "taken /model "),
        ("me@m<Tab>", "taken me@m\t"),
    ] {
        let mut composer = composer();
        let outcome = match press(&mut composer, script) {
            Composed::Taken => format!("taken {}", composer.text()),
            Composed::Passed => format!("passed {}", composer.text()),
            Composed::Send(message) => format!("send {}", message.text),
            Composed::Steer(message) => format!("steer {}", message.text),
            Composed::Edit(text) => format!("edit {text}"),
        };
        assert_eq!(outcome, wanted, "{script}");
    }
}

#[test]
fn a_command_shows_its_arguments() {
    let mut composer = composer();
    press(&mut composer, "/mode<Tab>");
    assert_eq!(rows(&composer.view("", ROOM)), ["› /mode |[MODE]"]);
}

#[test]
fn history_keeps_the_draft_and_what_is_done_to_an_entry() {
    let mut composer = composer();
    let mut after = |script| {
        press(&mut composer, script);
        composer.text()
    };
    assert_eq!(after("one<Enter>two<C-j>lines<Enter>cleared<C-c>draft<C-j>end<Up>"), "draft\nend");
    assert_eq!(after("<Up>"), "cleared");
    assert_eq!(after("<Up><Up>"), "one");
    assert_eq!(after("!<Down><Down><Down>"), "draft\nend");
    assert_eq!(after("<Up><Up><Up><Up>"), "one!");
    assert_eq!(after("<Down><Enter><Up>"), "two\nlines");
    assert_eq!(after("<Up>"), "draft\nend");
    assert_eq!(after("<Up>"), "one!");
    assert_eq!(after("<C-r>clr<Enter>"), "cleared");
    assert_eq!(after("<C-r>one<Esc>"), "cleared");
}

#[test]
fn only_a_typed_at_sign_names_a_resource() {
    let mut composer = composer();
    press(&mut composer, "@a:typed ");
    paste(&mut composer, "@a:pasted ");
    paste(&mut composer, &"@a:folded\n".repeat(50));
    press(&mut composer, " @a:");
    paste(&mut composer, "address");
    press(&mut composer, "<C-u><C-y>");
    let message = sent(&mut composer);
    assert_eq!(uris(&message), ["typed", "address"]);

    press(&mut composer, "<Up>");
    assert_eq!(uris(&sent(&mut composer)), ["typed", "address"]);
    composer.give_back(Message::of(message.text.clone()));
    composer.set_text(&format!("@a:edited {}", message.text));
    assert!(rows(&composer.view("", ROOM)).concat().contains("[Pasted: 50 lines]"));
    assert_eq!(uris(&sent(&mut composer)), ["edited", "typed", "address"]);
}

#[test]
fn a_message_of_the_daemon_names_only_what_it_did_before() {
    let text = "/x @a:read @a:piped";
    let plain = Message::written(earlier::recalled(text, None));
    assert_eq!((plain.command(), uris(&plain).len(), &*plain.text), (None, 0, text));
    let expanded = Message::written(earlier::recalled(text, Some(&format!("{text} <resource uri=\"read\">"))));
    assert_eq!((expanded.command(), uris(&expanded)), (Some(text), vec!["read".into()]));
}

#[test]
fn only_a_typed_slash_begins_a_command() {
    let mut composer = composer();
    for pasted in ["/mode", "\n /mode", &"/mode\n".repeat(50)] {
        paste(&mut composer, pasted);
        composer.set_text(&format!("{pasted} edited"));
        let message = sent(&mut composer);
        assert_eq!((message.command(), message.content().typed.as_deref()), (None, Some("")));
    }
    for (pasted, typed) in [("a\n".repeat(50), None), ("@.env\n".repeat(50), Some("/review"))] {
        press(&mut composer, "/review ");
        paste(&mut composer, &pasted);
        let message = sent(&mut composer);
        assert_eq!(message.command().unwrap(), format!("/review {pasted}"));
        assert_eq!(message.content().typed.as_deref(), typed);
    }
}

#[test]
fn what_is_not_sent_stays() {
    let mut composer = composer();
    press(&mut composer, "first");
    let message = sent(&mut composer);
    press(&mut composer, "next<Left>");
    composer.give_back(message);
    assert_eq!(rows(&composer.view("", ROOM)), ["› first", "", "  nex|t"]);

    composer.set_text(&"x".repeat(limits::MESSAGE_BYTES + 1));
    assert!(matches!(press(&mut composer, "<Enter>"), Composed::Taken));
    assert!(rows(&composer.view("", ROOM))[1].starts_with("! It was not sent."));
    assert_eq!(composer.text().len(), limits::MESSAGE_BYTES + 1);
}
