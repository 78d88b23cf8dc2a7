use serde_json::json;

use super::*;
use crate::Piece;

const HERMES: &str = r#"<tool_call>{"name": "read", "arguments": {"path": "a"}}</tool_call>"#;

fn saying(text: &str) -> Reply {
    Reply { text: text.into(), ..Reply::default() }
}

fn recovered(text: &str) -> Result<Reply, Garbled> {
    let mut reply = saying(text);
    separate_reasoning(&mut reply);
    recover(&mut reply, &[json!({"function": {"name": "read"}})]).map(|()| reply)
}

/// In each, `@` stands for the arguments as JSON.
const FAMILIES: [&str; 19] = [
    "<tool_call>\n{\"name\": \"read\", \"arguments\": @}\n</tool_call>",
    "<tool_call>{\"name\": \"read\", \"arguments\": @}",
    "<tool_call>read\n<arg_key>path</arg_key>\n<arg_value>a</arg_value>\n</tool_call>",
    "<tool_call>\n<function=read>\n<parameter=path>\na\n</parameter>\n</function>\n</tool_call>",
    "<function=read>@</function>",
    "<function_calls>\n<invoke name=\"read\">\n<parameter name=\"path\">a</parameter>\n</invoke>\n</function_calls>",
    "<minimax:tool_call><invoke name=\"read\"><parameter name=\"path\">a</parameter></invoke></minimax:tool_call>",
    "<｜DSML｜tool_calls>\n<｜DSML｜invoke name=\"read\">\n<｜DSML｜parameter name=\"path\" string=\"true\">a\
     </｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜tool_calls>",
    "[TOOL_CALLS][{\"name\": \"read\", \"arguments\": @}]",
    "[TOOL_CALLS]read[ARGS]@",
    "[TOOL_CALLS]read@",
    "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>read\n```json\n@\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
    "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>read<｜tool▁sep｜>@<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
    "<|tool_calls_section_begin|><|tool_call_begin|>functions.read:0<|tool_call_argument_begin|>@<|tool_call_end|>\
     <|tool_calls_section_end|>",
    "<|start|>assistant<|channel|>commentary to=functions.read <|constrain|>json<|message|>@<|call|>",
    "<|start|>assistant to=functions.read<|channel|>commentary json<|message|>@",
    "<|channel|>commentary to=functions.read<|message|>@",
    "<|python_tag|>{\"type\": \"function\", \"name\": \"read\", \"parameters\": @}<|eom_id|>",
    "<|START_ACTION|>[{\"tool_name\": \"read\", \"parameters\": @}]<|END_ACTION|>",
];

fn families() -> impl Iterator<Item = String> {
    FAMILIES.iter().map(|markup| markup.replace('@', r#"{"path": "a"}"#))
}

#[test]
fn markup_at_the_end_becomes_calls() {
    let expected = Call { name: "read".into(), arguments: r#"{"path":"a"}"#.into(), ..Call::default() };
    for markup in families() {
        for (text, left, count) in [
            (markup.clone(), "", 1),
            (format!("Look.{markup}\n"), "Look.", 1),
            (format!("A `<tool_call>` follows.\n\n{markup}\n{markup}"), "A `<tool_call>` follows.", 2),
        ] {
            assert_eq!(recovered(&text), Ok(Reply { calls: vec![expected.clone(); count], ..saying(left) }), "{text}");
        }
    }
    assert_eq!(recovered(r#"{"name": "read", "parameters": {"path": "a"}}"#).unwrap().calls, [expected]);
    assert_eq!(recovered(&HERMES.replace("read", "other")).unwrap().calls[0].name, "other");
}

#[test]
fn writing_about_markup_stays_text() {
    let quoted = families().flat_map(|markup| {
        [format!("It is:\n````\n{markup}\n````"), format!("~~~xml\n{markup}"), format!("Write {markup} to call it.")]
    });
    let others = [
        format!("{HERMES} is the form."),
        format!("The form is `{HERMES}`"),
        format!("The form:\n\n    {HERMES}"),
        format!("The log says:\n> {HERMES}"),
        format!("For example:\n{}\nThat is all.", HERMES.replace("read", "weather")),
        "<tool_call> opens a call, and [TOOL_CALLS] does so for Mistral.".into(),
        "Calls begin with <tool_call>".into(),
        "The parser now drops </think> and all before it.".into(),
        "It ends at `</think>`\n\nThat is all.".into(),
        "```\nhm\n</think>\n```".into(),
        "So <think>a</think> is reasoning.".into(),
        format!("An example:\n\n1. ```xml\n   {HERMES}\n   ```"),
        format!("- - ~~~\n{HERMES}"),
        format!("The log has {}", HERMES.replace("read", "weather")),
        "I added a parser for **<function=name>** blocks. All tests pass.".into(),
        "I added a parser for <tool_call></tool_call>".into(),
        "These:\n\n- <tool_call>\n1. <function=name>".into(),
        r#"我添加了对<tool_call>{"name": ...}格式的解析。"#.into(),
        "The state:\n<invoke type=\"scxml\">\n<param name=\"a\"/>\n</invoke>".into(),
        r#"It calls text.split("</think>") and keeps the rest."#.into(),
        r#"It prints "Hm.</think>So." and 'Hm.</think>So.'"#.into(),
        "It's given 'Hm, it's so.</think>So' to split.".into(),
        "It handles **</think>** too.".into(),
        "The tag is: </think>\n\nAll tests pass.".into(),
        "The tags:\n\n1. </think>\n2. [/THINK]".into(),
        "It drops a tag, e.g. </think>\n\nDone.".into(),
        "The pattern is .*?</think>\nDone.".into(),
        "I fixed it. </think> is now dropped.".into(),
        "现在会删除</think>标签。".into(),
        r#"{"name": "read"}"#.into(),
        r#"{"name": "Sam", "arguments": {}}"#.into(),
        "[]".into(),
    ];
    for text in quoted.chain(others) {
        assert_eq!(recovered(&text), Ok(saying(&text)), "{text}");
    }
}

#[test]
fn a_call_that_is_broken_or_in_doubt_is_neither_run_nor_an_answer() {
    for text in [
        "<tool_call>",
        "Look.\n<tool_call>{\"name\": \"read\", \"arguments\": {\"path\": \"a",
        "Look.<tool_call>{'name': 'read'}</tool_call>",
        "<tool_call>read\n<arg_key>path</arg_key>\n<arg_value>a</arg_value>",
        "<function=read>\n<parameter=path>\na\n</function>",
        "<|python_tag|>read.call(path=\"a\")",
        "<|tool_call_start|>[read(path=\"a\")]<|tool_call_end|>",
        "<|tool_call>call:read{path:a}<tool_call|>",
        "a\n</parameter>\n</function>\n</tool_call>",
        &format!("{HERMES}\nThe file says hello."),
        &format!("{HERMES}<tool_call>{{"),
        &format!("Look.\n{}", HERMES.replace("read", "other")),
    ] {
        assert_eq!(recovered(text), Err(Garbled), "{text}");
    }
}

#[test]
fn a_call_that_prose_leads_up_to_runs_only_if_it_changes_nothing() {
    let tools = ["read", "bash"].map(|name| json!({"function": {"name": name}}));
    let runs = |before: &str, name: &str| {
        let mut reply = saying(&format!("{before}{}", HERMES.replace("read", name)));
        recover(&mut reply, &tools).map(|()| reply.calls.len())
    };
    for before in ["The file:\n", "The file:", "Let me show it:\n", "An attacker could send\n\n"] {
        assert_eq!([runs(before, "read"), runs(before, "bash")], [Ok(1), Err(Garbled)], "{before}");
    }
    for before in ["The log line was: ", "Send, e.g. ", "1. "] {
        assert_eq!([runs(before, "read"), runs(before, "bash")], [Err(Garbled), Err(Garbled)], "{before}");
    }
    for before in ["", "I'll run `ls`.\n", "Let me look:\n", "我来运行。", "```\nls\n```\n"] {
        assert_eq!(runs(before, "bash"), Ok(1), "{before}");
    }
}

#[test]
fn markup_that_the_output_limit_cut_is_dropped() {
    let mut reply = Reply { cut: true, ..saying(&format!("Look.\n{}", &HERMES[..30])) };
    recover(&mut reply, &[json!({})]).unwrap();
    assert_eq!(reply, Reply { cut: true, ..saying("Look.") });
}

#[test]
fn reasoning_is_known_by_the_mark_that_ends_it() {
    for text in [
        "Hm.\n</think>\n\nSo.",
        "Hm.</think>So.",
        "Hm. </think> So.",
        "[THINK]Hm.[/THINK]So.",
        "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>So.<|return|>",
    ] {
        assert_eq!(recovered(text), Ok(Reply { reasoning: "Hm.".into(), ..saying("So.") }), "{text}");
    }
    let mut cut = Reply { cut: true, ..saying("[THINK]Hm") };
    separate_reasoning(&mut cut);
    assert_eq!((&*cut.reasoning, &*cut.text), ("Hm", ""));
    let weighed = recovered(&format!("Perhaps\n{HERMES}\n</think>\nNo need.")).unwrap();
    assert_eq!((&*weighed.text, weighed.calls.len()), ("No need.", 0));
}

/// The reasoning and the text that a client holds at the end, and all the text that it was ever sent.
fn previewed(text: &str, size: usize, expects_reasoning: bool) -> [String; 3] {
    let [mut reasoning, mut answer, mut ever] = [const { String::new() }; 3];
    let mut preview = Preview::new(expects_reasoning);
    for piece in text.chars().collect::<Vec<_>>().chunks(size).map(String::from_iter) {
        preview.push(Piece::Text(&piece), &mut |shown| match shown {
            Shown::Restart => answer.clear(),
            Shown::Piece(Piece::Text(text)) => [&mut answer, &mut ever].into_iter().for_each(|all| *all += text),
            Shown::Piece(Piece::Reasoning(text)) => reasoning += text,
            Shown::Piece(_) => {}
        });
    }
    answer += preview.rest(&recovered(text).unwrap().text);
    [reasoning, answer, ever]
}

#[test]
fn a_preview_shows_no_markup_however_the_text_is_split() {
    for size in 1..12 {
        for markup in families() {
            assert_eq!(previewed(&format!("Look.{markup}"), size, false), ["", "Look.", "Look."], "{markup}");
        }
        assert_eq!(previewed("Hm.</think>\n\nSo a < b.", size, false)[..2], ["Hm.", "So a < b."]);
        assert_eq!(previewed("Hm.</think>\n\nSo.", size, true), ["Hm.", "So.", "So."]);
        assert_eq!(previewed("So.", size, true)[1], "So.");
        for text in ["Use `<tool_call>` here.", "Drop </think> there.", "Done. </think> is dropped.", "A <"] {
            assert_eq!(previewed(text, size, false)[1], text);
        }
    }
}
