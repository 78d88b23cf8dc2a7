//! Finds the tool that a model means by a name that is not quite its own.

use super::arguments::plain;

/// What other agents call our tools, where the arguments are much the same.
const ALIASES: &[(&str, &str)] = &[
    ("readfile", "read"),
    ("writefile", "write"),
    ("editfile", "edit"),
    ("shell", "bash"),
    ("shellcommand", "bash"),
    ("runshellcommand", "bash"),
    ("webfetch", "fetch_url"),
    ("todowrite", "plan"),
    ("updateplan", "plan"),
    ("askuserquestion", "ask_user"),
    ("exitplanmode", "propose_plan"),
];
/// Chat templates put tools in a namespace.
const NAMESPACES: &[&str] = &["functions.", "functions/", "functions:", "default_api.", "default_api:", "tools."];

/// None if the name is right as it is, or could mean no tool or several.
pub fn meant<'a>(given: &str, tools: Vec<&'a str>) -> Option<&'a str> {
    if tools.contains(&given) {
        return None;
    }
    let name = without_leading_tokens(given);
    let name = NAMESPACES.iter().find_map(|namespace| name.strip_prefix(namespace)).unwrap_or(name);
    let name = name.split(['<', '[', '(', ':', '\n']).next()?.trim();
    let only = |is_meant: &dyn Fn(&str) -> bool| {
        let mut found = tools.iter().copied().filter(|tool| is_meant(tool));
        found.next().filter(|_| found.next().is_none())
    };
    let bare = plain(name);
    only(&|tool| tool == name)
        .or_else(|| only(&|tool| plain(tool) == bare))
        .or_else(|| only(&|tool| ALIASES.contains(&(&bare, tool))))
}

fn without_leading_tokens(name: &str) -> &str {
    let mut name = name.trim_start();
    while name.starts_with(['<', '['])
        && let Some((_, rest)) = name.split_once(['>', ']'])
    {
        name = rest.trim_start();
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_can_mean_one_tool_is_mended() {
        let find = |given| meant(given, vec!["read", "bash", "fetch_url", "Look", "LOOK"]);
        for given in
            ["Read", " read\n", "read<|channel|>commentary", "functions.read:0", "[TOOL_CALLS]read", "read_file"]
        {
            assert_eq!(find(given), Some("read"), "{given}");
        }
        assert_eq!((find("fetchUrl"), find("Look<|end|>")), (Some("fetch_url"), Some("Look")));
        for given in ["read", "look", "", "<|call|>", "read bash", "reader"] {
            assert_eq!(find(given), None, "{given}");
        }
    }
}
