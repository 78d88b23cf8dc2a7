use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;
use crate::io::files::Document;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fate {
    Stays,
    Goes,
    IsReplaced,
    IsFollowed,
}

fn encode(text: &str, encoding: &str) -> Vec<u8> {
    match encoding {
        "utf-8" => text.into(),
        "marked" => format!("\u{feff}{text}").into(),
        _ => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// The model copies the context carelessly, and the file mixes its line endings. Only the new lines' ends are free.
    #[test]
    fn a_patch_changes_only_its_own_bytes(
        lines in prop::collection::vec((
            "[a\"é“’– ]{0,4}",
            select(&["\n", "\r\n", " \n", "\t\r\n"][..]),
            select(&[Fate::Stays, Fate::Stays, Fate::Stays, Fate::Goes, Fate::IsReplaced, Fate::IsFollowed][..]),
        ), 1..14),
        encoding in select(&["utf-8", "marked", "utf-16"][..]),
        context in 0..4_usize,
    ) {
        prop_assume!(lines.iter().any(|line| line.2 != Fate::Stays));
        let (mut before, mut patch, mut expected) = (String::new(), String::new(), Vec::new());
        for (number, (words, end, fate)) in lines.iter().enumerate() {
            let line = format!("{number}:{words}{end}");
            let typed = line.trim_end().replace('“', "\"").replace('’', "'").replace('–', "-");
            let near = &lines[number.saturating_sub(context)..lines.len().min(number + context + 1)];
            before += &line;
            match fate {
                Fate::Goes | Fate::IsReplaced => patch += &format!("-{typed}\n"),
                _ if near.iter().any(|line| line.2 != Fate::Stays) => patch += &format!(" {typed}\n"),
                _ => patch += "@@\n",
            }
            if matches!(fate, Fate::Stays | Fate::IsFollowed) {
                expected.push(regex::escape(&line));
            }
            if matches!(fate, Fate::IsReplaced | Fate::IsFollowed) {
                patch += "+new\n";
                expected.push("new\r?\n".into());
            }
        }
        let patch = format!("*** Begin Patch\n*** Update File: f\n{patch}*** End Patch");
        let Action::Update { hunks, .. } = &parse(&patch).unwrap()[0].action else { panic!("an update") };
        let bytes = encode(&before, encoding);
        let document = Document::decode(&bytes).unwrap();
        let after = document.splice(&replacements(document.text(), hunks, false).unwrap()).unwrap();
        let text = encoding_rs::UTF_8.decode(&after).0;
        prop_assert_eq!(&encode(&text, encoding), &after);
        prop_assert!(regex::Regex::new(&format!("^{}$", expected.concat())).unwrap().is_match(&text), "{:?}", text);
    }

    #[test]
    fn any_patch_is_refused_or_gives_parts_that_are_in_order(
        text in "[aé \n]{0,12}",
        lines in prop::collection::vec("@@( a| é)?|[-+ ][aé ]{0,2}|\\*\\*\\* End of File|", 1..8),
        is_strict: bool,
    ) {
        let patch = format!("*** Begin Patch\n*** Update File: f\n{}\n*** End Patch", lines.join("\n"));
        if let Ok([Section { action: Action::Update { hunks, .. }, .. }]) = parse(&patch).as_deref() {
            let mut end = 0;
            for (part, _) in replacements(&text, hunks, is_strict).unwrap_or_default() {
                prop_assert!(end <= part.start && text.get(part.clone()).is_some());
                end = part.end;
            }
        }
    }
}
