use encoding_rs::{SHIFT_JIS, WINDOWS_1251};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::*;

fn edited(bytes: &[u8], old: &str, new: &str) -> Result<Vec<u8>, Unwritable> {
    let document = Document::decode(bytes).unwrap();
    let start = document.text().find(old).unwrap();
    document.splice(&[(start..start + old.len(), new.to_owned())])
}

#[test]
fn the_text_has_no_mark_and_plain_line_ends() {
    let files: [&[u8]; 5] =
        [b"a\nb\n", b"\xef\xbb\xbfa\r\nb\r\n", b"a\rb\r", b"\xff\xfea\0\r\0\n\0b\0\n\0", b"\xfe\xff\0a\0\n\0b\0\n"];
    for bytes in files {
        assert_eq!(Document::decode(bytes).unwrap().text(), "a\nb\n", "{bytes:?}");
    }
}

#[test]
fn a_binary_file_is_no_document() {
    assert!(Document::decode(b"\x7fELF\x02\0\0").is_none());
    assert!(Document::decode(b"\xff\xfe\0\0a\0\0\0").is_none());
}

#[test]
fn new_lines_end_like_the_line_that_they_join() {
    assert_eq!(edited(b"a\r\nb\nc", "a", "a\nx").unwrap(), b"a\r\nx\r\nb\nc");
    assert_eq!(edited(b"a\r\nb\nc", "b", "b\nx").unwrap(), b"a\r\nb\nx\nc");
    assert_eq!(edited(b"a\r\nb", "b", "b\nx").unwrap(), b"a\r\nb\r\nx");
    assert_eq!(edited(b"a\rb\r", "a", "a\nx").unwrap(), b"a\rx\rb\r");
}

#[test]
fn lines_that_a_rewrite_keeps_keep_their_bytes() {
    assert_eq!(edited(b"a\r\nb\nc\r\nd\n", "a\nb\nc\nd\n", "A\nb\nc\nD\n").unwrap(), b"A\r\nb\nc\r\nD\n");
}

#[test]
fn an_older_encoding_is_read_and_written_as_itself() {
    let cases = [
        (WINDOWS_1252, "Le café est déjà prêt à côté.\n", "café", "thé"),
        (WINDOWS_1251, "Привет, это обычный русский текст.\n", "обычный", "новый"),
        (SHIFT_JIS, "これは日本語のテキストです。表示します。\n", "テキスト", "文章"),
    ];
    for (encoding, text, old, new) in cases {
        assert_eq!(edited(&encoding.encode(text).0, old, new).unwrap(), *encoding.encode(&text.replace(old, new)).0);
    }
}

#[test]
fn nothing_lossy_is_written() {
    assert_eq!(edited(b"caf\xe9 au lait", "lait", "\u{2713}"), Err(Unwritable::Character("windows-1252", '\u{2713}')));
    let stray = ["née née ".as_bytes(), b"\xff end"].concat();
    assert_eq!(edited(&stray, "\u{fffd} end", "\u{fffd} fin").unwrap(), ["née née ".as_bytes(), b"\xff fin"].concat());
    assert_eq!(edited(&stray, "end", "\u{fffd}"), Err(Unwritable::Damage));
}

/// A file as its byte order mark and its characters, each with the bytes that it has there.
type Spelled = (Vec<u8>, Vec<(&'static str, Vec<u8>)>);

fn spelled() -> impl Strategy<Value = Spelled> {
    let characters =
        prop::collection::vec(select(&["a", "b", " ", "é", "語", "🙂", "\n", "\r\n", "\u{fffd}"][..]), 0..40);
    (0..5, characters).prop_map(|(form, characters)| {
        let bytes = |character: &str| match form {
            2 if character == "\u{fffd}" => vec![0xff],
            3 => character.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            4 => character.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => character.as_bytes().to_vec(),
        };
        let mark = if form == 0 { Vec::new() } else { bytes("\u{feff}") };
        (mark, characters.into_iter().map(|character| (character.trim_start_matches('\r'), bytes(character))).collect())
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn an_edit_leaves_all_other_bytes_alone((mark, characters) in spelled(), cuts: [Index; 4], new in ["[ab é🙂\n]{0,6}", "[ab\n]{0,6}"]) {
        let bytes = |part: Range<usize>| characters[part].iter().flat_map(|(_, bytes)| bytes.clone()).collect::<Vec<u8>>();
        let text = |part: Range<usize>| characters[part].iter().map(|(text, _)| *text).collect::<String>();
        let (end, offset) = (characters.len(), |at: usize| text(0..at).len());
        let mut cuts = cuts.map(|cut| cut.index(end + 1));
        cuts.sort();
        let [a, b, c, d] = cuts;

        let file = [mark.clone(), bytes(0..end)].concat();
        let changes = [(offset(a)..offset(b), new[0].clone()), (offset(c)..offset(d), new[1].clone())];
        let after = Document::decode(&file).unwrap().splice(&changes).unwrap();

        let inner = after.strip_prefix(&[mark, bytes(0..a)].concat()[..]).and_then(|rest| rest.strip_suffix(&bytes(d..end)[..]));
        prop_assert!(inner.is_some_and(|inner| bstr::ByteSlice::contains_str(inner, bytes(b..c))), "{after:?}");
        let expected = [text(0..a), new[0].clone(), text(b..c), new[1].clone(), text(d..end)].concat();
        prop_assert_eq!(Document::decode(&after).unwrap().text().to_owned(), expected);
    }

    #[test]
    fn an_insertion_into_any_bytes_only_adds_to_them(
        file in prop::collection::vec(prop_oneof![1..=u8::MAX, select(&b"a\r\n\xff\xfe\xd8"[..])], 0..30),
        mark in select(vec![&b""[..], b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"]),
        at: Index,
    ) {
        let file = [mark, &file].concat();
        let document = Document::decode(&file).unwrap();
        let at = document.text().floor_char_boundary(at.index(document.text().len() + 1));
        let after = document.splice(&[(at..at, "#".to_owned())]).unwrap();
        let added = after.len() - file.len();
        prop_assert!(matches!(added, 1 | 2));
        prop_assert!((0..=file.len()).any(|cut| after[..cut] == file[..cut] && after[cut + added..] == file[cut..]));
    }
}
