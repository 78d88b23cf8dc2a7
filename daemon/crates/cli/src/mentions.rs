//! Finds the MCP resources that a person has named as `@server:uri`. Only typed words are to be searched: text that was
//! piped in or attached must not be able to have anything read.

use agent_sdk::Client;
use harness_api::{GetSession, ListMcpServers, Prompt, ResourceMention};

/// Leaves the resources whose server the prompt's session has. Any other such word, as `@types/node:20`, is only text.
pub async fn keep_known(client: &Client, mut prompt: Prompt) -> Result<Prompt, agent_sdk::Error> {
    if !prompt.resources.is_empty() {
        let cwd = client.call(GetSession { session: prompt.session.clone() }).await?.info.cwd;
        let servers = client.call(ListMcpServers { cwd: Some(cwd), ..Default::default() }).await?.servers;
        let brought = &prompt.options.mcp_servers;
        prompt
            .resources
            .retain(|it| brought.contains_key(&it.server) || servers.iter().any(|known| known.name == it.server));
    }
    Ok(prompt)
}

/// All the words that have the form of a mention.
pub fn candidates(typed: &str) -> Vec<ResourceMention> {
    let mention = |word: &str| {
        let (server, uri) = word.trim_start_matches(['(', '[', '"', '\'']).strip_prefix('@')?.split_once(':')?;
        let uri = without_punctuation(uri);
        (!uri.is_empty()).then(|| ResourceMention { server: server.into(), uri: uri.into() })
    };
    typed.split_whitespace().filter_map(mention).collect()
}

/// A bracket at the end belongs to the address only if that opened it.
fn without_punctuation(mut uri: &str) -> &str {
    loop {
        let is_stray =
            |open: char, close: char| uri.ends_with(close) && uri.matches(close).count() > uri.matches(open).count();
        if !(uri.ends_with(['.', ',', ';', ':', '!', '?', '"', '\'']) || is_stray('(', ')') || is_stray('[', ']')) {
            return uri;
        }
        uri = &uri[..uri.len() - 1];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mention_is_a_word_without_the_punctuation_around_it() {
        let found = candidates("See (@a:x://1), @b:x://f(2). Not me@c:x, `@d:x` or @e: this");
        let found: Vec<_> = found.iter().map(|it| (&*it.server, &*it.uri)).collect();
        assert_eq!(found, [("a", "x://1"), ("b", "x://f(2)")]);
    }
}
