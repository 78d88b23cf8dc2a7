use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::*;

fn replaced(text: &str, old: &str, new: &str, all: bool) -> Result<String, Miss> {
    let mut result = text.to_owned();
    for (part, new) in replacements(text, old, new, all, |_| true)?.into_iter().rev() {
        result.replace_range(part, &new);
    }
    Ok(result)
}

#[test]
fn an_exact_match_wins_over_a_loose_one() {
    assert_eq!(replaced("a  = 1\na = 1\n", "a = 1", "a = $0", false).unwrap(), "a  = 1\na = $0\n");
}

#[test]
fn several_matches_are_ambiguous_unless_all_are_meant() {
    assert_eq!(replaced("é é", "é", "e", false), Err(Miss::Ambiguous(vec![0, 3])));
    assert_eq!(replaced("aaa", "aa", "b", false), Err(Miss::Ambiguous(vec![0, 1])));
    assert_eq!(replaced("aaaaa", "aa", "b", true).unwrap(), "bba");
    assert_eq!(replaced("a  b\na\tb\n", "a b", "c", true), Err(Miss::Ambiguous(vec![0, 5])));
}

#[test]
fn empty_text_matches_only_an_empty_file() {
    for all in [false, true] {
        assert_eq!(replaced("", "", "new", all).unwrap(), "new");
        assert_eq!(replaced("a", "", "new", all), Err(Miss::Absent(None)));
    }
}

#[test]
fn a_match_that_is_not_allowed_does_not_count() {
    assert_eq!(replacements("ab ab", "ab", "c", false, |part| part.start > 0), Ok(vec![(3..5, "c".to_owned())]));
}

#[test]
fn a_match_that_differs_in_whitespace_is_indented_as_the_file_is() {
    let cases = [
        (
            "\tif a {\n\t\tb\n\t}\n",
            "    if a {\n        b\n    }",
            "    if a {\n        if c {\n            b\n        }\n    }",
            "\tif a {\n\t\tif c {\n\t\t\tb\n\t\t}\n\t}\n",
        ),
        ("    if a:\n        b\n", "if a:\n  b\n", "if a:\n  b\n  c\nd\n", "    if a:\n        b\n        c\n    d\n"),
        ("    a\n    b\n", "\ta\n\tb", "\ta\n\t\tc\n\tb", "    a\n        c\n    b\n"),
        ("    a  \n    b\n", "a\n    b", "x\n    b\n    c", "    x\n    b\n    c\n"),
        ("        a\n", "    a", "    a\n    b", "        a\n        b\n"),
        ("a  \n \nb\n", "a\n\nb", "a\n\nc", "a  \n \nc\n"),
        ("a = 1", "\na = 1\n", "\na = 2\n", "a = 2"),
        ("x\n  a  = 1\ny\n", "a = 1\n", "", "x\ny\n"),
    ];
    for (text, old, new, expected) in cases {
        assert_eq!(replaced(text, old, new, false).as_deref(), Ok(expected), "{old:?} in {text:?}");
    }
}

#[test]
fn lines_that_nest_differently_are_no_match() {
    let text = "if a:\n    b\nc\n";
    assert_eq!(replaced(text, "if a:\n    b\n    c", "if a:\n    d", false), Err(Miss::Absent(Some(0..13))));
}

#[test]
fn a_miss_points_at_the_nearest_lines() {
    let text = format!("{0}let total = price * count;\n{0}", "other\n".repeat(20));
    let Err(Miss::Absent(Some(near))) = replaced(&text, "let total = cost * count;", "", false) else {
        panic!("a hint")
    };
    assert_eq!(&text[near], "other\nother\nlet total = price * count;\nother\nother\n");
    assert_eq!(replaced(&text, "nothing alike", "", false), Err(Miss::Absent(None)));
    assert_eq!(replaced("", "a", "b", false), Err(Miss::Absent(None)));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn only_whitespace_is_ever_guessed(text in "[aé \t\n]{0,20}", old in "[aé \t\n]{1,6}", new in "[bé \t\n]{0,8}", all: bool) {
        let mut end = 0;
        for (part, put) in replacements(&text, &old, &new, all, |_| true).unwrap_or_default() {
            prop_assert!(end <= part.start);
            end = part.end;
            prop_assert!(text[part].split_whitespace().eq(old.split_whitespace()));
            prop_assert!(put.split_whitespace().eq(new.split_whitespace()));
        }
    }

    #[test]
    fn a_block_in_another_indentation_is_edited_in_the_files_own(
        steps in prop::collection::vec(0..3_usize, 0..6),
        theirs in select(&["\t", "  ", "    "][..]),
        ours in select(&["\t", "  ", "    "][..]),
        after: Index,
    ) {
        let mut lines = vec![(1, "first".to_owned()), (2, "second".to_owned())];
        for step in steps {
            lines.push(((lines[lines.len() - 1].0 + step - 1).max(1), format!("line {}", lines.len())));
        }
        let (mut longer, after) = (lines.clone(), after.index(lines.len()));
        longer.insert(after + 1, (lines[after].0 + 1, "added".to_owned()));
        let spell = |lines: &[(usize, String)], unit: &str| {
            lines.iter().map(|(depth, text)| format!("{}{text}\n", unit.repeat(*depth))).collect::<String>()
        };
        let result = replaced(&spell(&lines, theirs), &spell(&lines, ours), &spell(&longer, ours), false);
        prop_assert_eq!(result, Ok(spell(&longer, theirs)));
    }
}
