use super::*;

fn parse(text: &str) -> Result<Config, ConfigError> {
    Config::parse(text, &mut || Ok(base::config::Config::parse("[providers.groq]").unwrap().profiles))
}

#[test]
fn a_name_means_a_route_then_an_account_then_the_longest_pattern() {
    let config = parse(
        "[accounts.a]\npreset = 'groq'\ndefault_model = 'usual'\n[accounts.b]\nprofile = 'groq'\n\
         [routes]\ncoder = ['a', 'b:big:8b']\n'*' = ['a:*']\n'big-*' = ['b:*']",
    );
    let config = config.unwrap();
    let targets =
        |name| Vec::from_iter(config.routes.targets(name, &config.accounts).unwrap().iter().map(Target::to_string));
    assert_eq!(targets("coder"), ["a:usual", "b:big:8b"]);
    assert_eq!(targets("b:x/y:free"), ["b:x/y:free"]);
    assert_eq!(targets("big-2"), ["b:big-2"]);
    assert_eq!(targets("llama:8b"), ["a:llama:8b"]);
}

#[test]
fn a_mistake_is_named_with_its_line() {
    for (text, line, cause) in [
        ("[clients.a]\ntoken_env = 'T'\ndaily_budget = 5", 3, "Did you mean daily_budget_usd?"),
        ("[accounts.groq]\n\nprices.m = { input = 1, output = 1, cahced = 0 }", 3, "Did you mean cached?"),
        ("\n[acounts.groq]", 2, "Did you mean accounts?"),
        ("[clients.a]\ntoken_env = 'T'\ndaily_budget_usd = -1", 1, "0 or more"),
        ("[clients.a]", 1, "has no token"),
        ("[clients.a]\ntoken_sha256 = 'hr_1'", 1, "64 hex digits"),
        ("\nlisten = '0.0.0.0:80'", 2, "allow_remote"),
        ("listen = 'localhost'", 1, "a port"),
        ("[accounts.'a:b']\npreset = 'groq'", 1, "letters"),
        ("[accounts.a]\nprofile = 'groq'\nbase_url = 'http://h'", 1, "own keys"),
        ("[accounts.a]\nprofile = 'none'", 1, "lacks"),
        ("[accounts.groq]\n[routes]\nr = ['grok:m']", 3, "\"grok\""),
        ("[accounts.groq]\n[routes]\nr = ['groq']", 3, "groq:MODEL"),
        ("[accounts.groq.oauth]\nauthorize_url = 'https://h'\ntoken_url = 'http://h'\nclient_id = 'c'", 1, "https"),
    ] {
        let error = parse(text).err().unwrap();
        assert!(error.line == line && error.cause.contains(cause), "{text}: {error}");
    }
}
