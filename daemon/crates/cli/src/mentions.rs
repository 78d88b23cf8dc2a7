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
    placed(typed).map(|(_, mention)| mention).collect()
}

/// The same, each with the offset of its `@`.
pub fn placed(typed: &str) -> impl Iterator<Item = (usize, ResourceMention)> {
    let begins_word = |at: &usize| {
        typed[..*at].trim_end_matches(['(', '[', '"', '\'']).chars().next_back().is_none_or(char::is_whitespace)
    };
    let starts = typed.match_indices('@').map(|(at, _)| at).filter(begins_word);
    starts.filter_map(|at| Some((at, mention(&typed[at + 1..])?)))
}

/// How a path or a resource's address is written in a message.
pub fn written(address: &str) -> String {
    let is_cut_short = address.contains(':') && without_punctuation(address) != address;
    if is_cut_short || address.contains(char::is_whitespace) {
        format!("@\"{address}\"")
    } else {
        format!("@{address}")
    }
}

/// An address in quotes may have spaces, and is taken as it is.
fn mention(text: &str) -> Option<ResourceMention> {
    let (server, uri) = match text.strip_prefix('"') {
        Some(rest) => rest.split_once('"').filter(|(address, _)| !address.contains('\n'))?.0.split_once(':')?,
        None => {
            let (server, uri) = text.split(char::is_whitespace).next()?.split_once(':')?;
            (server, without_punctuation(uri))
        }
    };
    (!uri.is_empty()).then(|| ResourceMention { server: server.into(), uri: uri.into() })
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

    #[test]
    fn an_address_is_read_as_it_was_written() {
        for uri in ["x://1", "file:///my notes.md", "x://why?", "x://f(2)"] {
            let found = candidates(&format!("See {}.", written(&format!("a:{uri}"))));
            assert_eq!(found, [ResourceMention { server: "a".into(), uri: uri.into() }]);
        }
    }
}
