use super::*;
use crate::draw::style::{ACCENT, CODE, DIM, PLAIN, STRONG};

const ROOM: Size = Size { columns: 40, rows: 20 };
/// Lines of source are put together from these.
const MARKS: &[&str] = &[
    "",
    "",
    "",
    "\n",
    "\n",
    "- ",
    "* ",
    "1. ",
    "> ",
    "  ",
    "   ",
    "    ",
    "\t",
    "# ",
    "```\n",
    "~~~~\n",
    "---\n",
    "- [x] ",
    "| a | b |\n|-|-:|\n| ",
    "| ",
    "<p>",
    "<!--",
    "-->",
    "[a]: ",
    "===\n",
];
const INLINE: &[&str] = &[
    " ",
    " ",
    " ",
    " ",
    "**",
    "*",
    "_",
    "`",
    "~~",
    "[",
    "](",
    "][a]",
    ")",
    "![",
    "\\",
    " | ",
    "<b>",
    "<br>",
    "&amp;",
    "日本。",
    "e\u{301}",
    "👍",
    "\x1b[2J",
    "\r",
    "\t",
];

fn texts(lines: &[Line]) -> Vec<String> {
    lines.iter().map(Line::text).collect()
}

fn shown(source: &str, width: usize) -> String {
    texts(&render(source, width)).join("\n")
}

/// What one parse of all the text gives.
fn at_once(source: &str, width: usize) -> Vec<Line> {
    Stream { source: source.into(), ..Stream::default() }.finish(width)
}

/// What is final and what is live after this much of a reply.
fn streamed(source: &str) -> (Vec<String>, Vec<String>) {
    let mut stream = Stream::default();
    let done = stream.push(source, ROOM.columns);
    (texts(&done), texts(&stream.live(ROOM)))
}

/// A text, and how many numbered words such as `w7w` it has.
fn random_source(random: &mut fastrand::Rng) -> (String, usize) {
    let mut source = String::new();
    let mut words = 0;
    for _ in 0..random.usize(1..12) {
        (0..random.usize(..3)).for_each(|_| source.push_str(MARKS[random.usize(..MARKS.len())]));
        for _ in 0..if random.u8(..8) == 0 { 90 } else { random.usize(..5) } {
            source.push_str(&format!("w{words}w{}", INLINE[random.usize(..INLINE.len())]));
            source.push_str(INLINE[random.usize(..INLINE.len())]);
            words += 1;
        }
        source.push_str(if random.bool() { "\n" } else { "\r\n" });
    }
    (source, words)
}

#[test]
fn prose_wraps_between_words_and_a_newline_begins_a_row() {
    assert_eq!(
        shown("\n\none two three\\\nfour\r\n\n\n\nfive &amp; \\*six\n\n", 9),
        "one two\nthree\nfour\n\nfive &\n*six"
    );
    assert_eq!(shown("日本語の文章です。次", 8), "日本語の\n文章で\nす。次");
}

#[test]
fn emphasis_is_styled_and_what_a_terminal_may_not_show_keeps_its_marks() {
    let expected = Line::new("a ", STRONG).with("b", STRONG.italic()).with(" ", PLAIN).with("`", DIM).with("c", CODE);
    assert_eq!(render("**a _b_** `c`", 40), [expected.with("`", DIM)]);
    assert_eq!(render("**a\nb**", 40), [Line::new("a", STRONG), Line::new("b", STRONG)]);
    assert_eq!(shown("`a\nb` c <i\nd>", 40), "`a b` c <i\nd>");
    assert_eq!(shown("~~gone~~ 2 * 3 a_b_c ~/x", 40), "~~gone~~ 2 * 3 a_b_c ~/x");
}

#[test]
fn headings_stand_apart() {
    let lines = render("# One #\ntext\n## C#\n\nThree\n---\n\n***\n#4", 40);
    assert_eq!(texts(&lines), ["One", "text", "", "C#", "", "Three", "", "────────", "#4"]);
    assert_eq!(lines[0], Line::new("One", STRONG.underline()));
    assert_eq!(lines[5], Line::new("Three", STRONG));
}

#[test]
fn lists_and_quotes_nest_with_hanging_indents() {
    let list = "1. one two three four five\n   * in\n\t- [x] done\n1. two\nlazy\n\n   more\n7. seven\n-";
    let expected = "1. one two three\n   four five\n   - in\n   - [x] done\n2. two\n   lazy\n\n   more\n7. seven\n-";
    assert_eq!(shown(list, 18), expected);
    assert_eq!(shown("> a\n>\n> - b c d e", 9), "│ a\n│\n│ - b c d\n│   e");
    assert_eq!(shown("It was in\n1999. Then\n\n42.", 40), "It was in\n1999. Then\n\n42.");
}

#[test]
fn an_address_is_shown_and_never_broken() {
    let address = "https://example.com/a_b_c/日本語/long?x=1";
    assert_eq!(shown(&format!("- See [it]({address}) now"), 20), format!("- See it\n  ({address})\n  now"));
    assert_eq!(
        shown("<http://a.b> [`a.rs`](a.rs) ![cat](c.png \"Tom\")", 60),
        "http://a.b `a.rs` Image: cat (c.png) \"Tom\""
    );
    assert_eq!(shown("[a][1]\n\n[1]: http://a.b", 40), "[a][1]\n\n[1]: http://a.b");
    let defined = "[1]: http://a.b\n[1]: http://c.d\n[a][1] [1]\n\n- [2]: e\n- f\n\n[3]: g";
    assert_eq!(shown(defined, 40), defined);
}

#[test]
fn html_and_control_characters_are_text() {
    assert_eq!(shown("<div>\n  *a*\n</div>\n\nVec<T><br>b", 40), "<div>\n  *a*\n</div>\n\nVec<T>\nb");
    assert_eq!(shown("a\x1b[2J\rb &#27; `c\rd`", 40), "a\\u{1b}[2J\\rb \\u{1b} `c\\rd`");
}

#[test]
fn code_is_whole_and_at_the_left_edge_wherever_it_is() {
    let code = "let a = *b * c; // wider than the terminal\n\n    - d";
    let lines =
        render(&format!("1. Run:\n   ```rust,ignore\n   {}\n   ```\n   Done", code.replace("\n ", "\n    ")), 12);
    assert_eq!(texts(&lines).join("\n"), format!("1. Run:\n```rust,ignore\n{code}\n```\n   Done"));
    assert_eq!(lines[2].spans().next(), Some(("let", ACCENT)));
    assert_eq!(shown("a\n\n    b\n\n      c\n\nd", 40), "a\n\n```\nb\n\n  c\n```\n\nd");
    assert_eq!(shown("````\n```\n````\n> ~~~\n> open", 40), "````\n```\n````\n│\n~~~\nopen\n~~~");
}

#[test]
fn a_table_is_aligned_then_wrapped_then_turned_into_records() {
    let source = "Sizes:\n| Name | n | Note |\n|--|--:|--|\n| 日本 | 1 | some words that go on |\n\
        | `a\\|b` | 200 | c \\| d | e |\n\nEnd";
    let aligned = "Name     n  Note\n─────  ───  ─────────────────────\n\
        日本     1  some words that go on\n`a|b`  200  c | d | e";
    assert_eq!(shown(source, 40), format!("Sizes:\n\n{aligned}\n\nEnd"));
    assert!(shown(source, 25).contains("\n日本     1  some words\n            that go on\n\n`a|b`  200  c | d | e\n"));
    let records = "Name: 日本\nn: 1\nNote: some words\n  that go on\n\nName: `a|b`\nn: 200\nNote: c | d | e";
    assert_eq!(shown(source, 20), format!("Sizes:\n\n{records}\n\nEnd"));
}

#[test]
fn code_lists_tables_and_long_paragraphs_become_final_before_they_end() {
    assert_eq!(streamed("- a\n  ```\n  b\n  c"), (vec!["- a".into(), "```".into(), "b".into()], vec!["c".into()]));
    assert_eq!(streamed("- a\n- b\n- c"), (vec!["- a".into()], vec!["- b".into(), "- c".into()]));
    let (done, live) = streamed(&format!("|a|\n|-|\n{}|b", "|row|\n".repeat(100)));
    assert_eq!((done.len(), live), (102, vec!["b".into()]));
    let (done, live) = streamed(&"1\n".repeat(100));
    assert_eq!((done.len(), live.len()), (91, 9));
    for words in ["some **bold words** and `a b` ", "日本語の文章です。", "an *unclosed one "] {
        let source = words.repeat(200);
        let (done, live) = streamed(&source);
        assert!(done.len() > 50 && live.len() < ROOM.rows, "{words}: {live:?}");
    }
}

#[test]
fn a_paragraph_that_is_drawn_in_pieces_looks_as_if_it_were_drawn_whole() {
    let source = "Some **bold words** and `a b c`, [a link](http://a.b) - 1. # _or so_. ".repeat(40);
    assert_eq!(render(&source, 37), at_once(&source, 37));
}

#[test]
fn half_written_marks_do_not_move_the_text() {
    let source = "## The **plan**\n\nA **bold `and` more** word, and `co**de`.\n\n\
        - [x] done\n\n10. ten\n\n```sh\nls\n```\n\n> end\n";
    let whole = shown(source, ROOM.columns);
    for end in 0..source.len() {
        let (done, live) = streamed(&source[..end]);
        let so_far = [done, live].concat().join("\n");
        // A word that grows may still go to the next row.
        let flat = |text: &str| text.replace('\n', " ");
        assert!(flat(&whole).starts_with(flat(so_far.trim_end_matches(['`', ' ', '\n'])).as_str()), "{so_far:?}");
    }
}

#[test]
fn any_chunks_give_the_same_lines_and_no_word_is_lost() {
    let mut random = fastrand::Rng::with_seed(21);
    for _ in 0..150 {
        let (source, words) = random_source(&mut random);
        let size = Size { columns: random.usize(2..60), rows: random.usize(1..9) };
        let mut stream = Stream::default();
        let mut lines = Vec::new();
        let mut rest = source.as_str();
        while !rest.is_empty() {
            let (chunk, after) = rest.split_at(rest.ceil_char_boundary(random.usize(..40)));
            lines.extend(stream.push(chunk, size.columns));
            let live = stream.live(size);
            assert!(live.len() <= size.rows && live.iter().all(|row| row.width() <= size.columns), "{source:?}");
            rest = after;
        }
        lines.extend(stream.finish(size.columns));
        assert_eq!(lines, render(&source, size.columns), "{source:?}");
        let text = texts(&lines).join("\n");
        assert_eq!((0..words).find(|word| !text.contains(&format!("w{word}w"))), None, "{source:?}\n{text}");
    }
}

#[test]
fn a_stream_finds_the_blocks_that_one_parse_finds() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..1000 {
        // The parser takes an underlined task's box into the heading, which comes too late for a stream.
        let mut mark = || MARKS[random.usize(..MARKS.len())].trim_end_matches("[x] ");
        let source: String = (0..12).map(|line| format!("{}{}*w{line}* a\n", mark(), mark())).collect();
        // A blank line that ends an unclosed block of code may or may not be repeated after it.
        let has_fence = source.contains("```") || source.contains("~~~");
        let rows = |lines: Vec<Line>| -> Vec<String> {
            texts(&lines).into_iter().filter(|row| !has_fence || !row.trim_matches([' ', '│']).is_empty()).collect()
        };
        assert_eq!(rows(render(&source, 80)), rows(at_once(&source, 80)), "{source:?}");
    }
}

#[test]
fn little_source_is_kept_however_long_a_block_is() {
    let cases =
        [("", "- a\n"), ("1. a\n   ```\n", "   b\n"), ("|a|\n|-|\n", "|b|\n"), ("> ", "a b "), ("<p>\n", "a\n")];
    for (start, repeated) in cases {
        let mut stream = Stream::default();
        stream.push(&format!("{start}{}", repeated.repeat(500)), 80);
        assert!(stream.source.len() < 700, "{start}{repeated}");
    }
}

#[test]
fn the_width_may_change_between_chunks() {
    let mut stream = Stream::default();
    let wide = stream.push(&"word ".repeat(100), 80);
    let narrow = [stream.push(&"word ".repeat(100), 20), stream.finish(20)].concat();
    assert!(wide.iter().all(|row| row.width() == 79) && narrow.iter().all(|row| row.width() <= 20));
    assert_eq!(texts(&[wide, narrow].concat()).join(" "), "word ".repeat(200).trim_end());
}

#[test]
fn huge_and_deeply_nested_texts_are_drawn_whole_and_little_is_previewed() {
    let cases =
        [("", "x", 1 << 20), ("```\n", "x", 1 << 20), ("", "> ", 10_000), ("", "- ", 10_000), ("", "*[`x ", 10_000)];
    for (start, repeated, times) in cases {
        let source = format!("{start}{}x", repeated.repeat(times));
        let mut stream = Stream::default();
        let mut lines = Vec::new();
        for chunk in source.as_bytes().chunks(source.len() / 20) {
            lines.extend(stream.push(str::from_utf8(chunk).unwrap(), 80));
            assert!(stream.preview(80).iter().map(Line::width).sum::<usize>() <= 2 * LONGEST_BLOCK, "{repeated}");
        }
        lines.extend(stream.finish(80));
        assert_eq!(texts(&lines).concat().matches('x').count(), source.matches('x').count(), "{repeated}");
    }
}
