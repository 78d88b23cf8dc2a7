//! Finds a request's credentials and keeps them out of its recorded URL and of whatever the server says back.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::percent_decode_str;
use secrecy::{ExposeSecret, SecretString};
use url::Url;

use super::clients::proxy_for;
use crate::environment::Environment;
use crate::secret_name::is_credential_name;
use reqwest::header::HeaderMap;

const HIDDEN: &str = "[redacted]";
/// Anything shorter is a dummy, and would be found in every sentence.
const SHORTEST: usize = 4;
/// This much of a credential's start gives it away, as when a server echoes it cut short.
const TELLING: usize = 12;

#[derive(Clone, Default)]
pub struct Redactor {
    /// Longest first, so that one which contains another goes whole.
    credentials: Vec<SecretString>,
}

impl Redactor {
    pub fn of(url: &Url, headers: &HeaderMap, env: &Environment) -> Self {
        let mut found: Vec<String> = Vec::new();
        for (_, value) in
            headers.iter().filter(|(name, value)| value.is_sensitive() || is_credential_name(name.as_str()))
        {
            let value = String::from_utf8_lossy(value.as_bytes());
            found.push(value.split_once(' ').map_or(&*value, |(_scheme, token)| token).to_owned());
        }
        found.extend(
            url.query_pairs().filter(|(name, _)| is_credential_name(name)).map(|(_, value)| value.into_owned()),
        );
        let proxy = proxy_for(url, env).and_then(|(_, proxy)| Url::parse(proxy).ok());
        for url in proxy.iter().chain([url]) {
            if let Some(password) = url.password() {
                let [user, password] =
                    [url.username(), password].map(|part| percent_decode_str(part).decode_utf8_lossy());
                found.extend([BASE64_STANDARD.encode(format!("{user}:{password}")), password.into_owned()]);
            }
        }
        Self::hiding(found)
    }

    /// For the values whose names suggest a credential.
    pub fn of_named<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        let token = |(_, value): (_, &str)| value.split_once(' ').map_or(value, |(_scheme, token)| token).to_owned();
        // Settings have such names too (PROJECT_KEY, SSH_KEY), and their words and paths occur in ordinary text.
        let is_plain = |value: &str| value.chars().all(char::is_alphabetic) || std::path::Path::new(value).has_root();
        let secret = pairs.filter(|(name, value)| is_credential_name(name) && value.len() >= 8 && !is_plain(value));
        Self::hiding(secret.map(token).collect())
    }

    pub fn and(mut self, more: &Self) -> Self {
        self.credentials.extend_from_slice(&more.credentials);
        self.credentials.sort_by_key(|credential| std::cmp::Reverse(credential.expose_secret().len()));
        self
    }

    pub fn is_empty(&self) -> bool {
        self.credentials.is_empty()
    }

    pub fn hiding(mut found: Vec<String>) -> Self {
        found.retain(|credential| credential.len() >= SHORTEST);
        let encoded = found.iter().map(|plain| url::form_urlencoded::byte_serialize(plain.as_bytes()).collect());
        let mut found: Vec<String> = encoded.chain(found.iter().cloned()).collect();
        found.sort_by_key(|credential| std::cmp::Reverse(credential.len()));
        found.dedup();
        Self { credentials: found.into_iter().map(SecretString::from).collect() }
    }

    pub fn text(&self, text: &str) -> String {
        self.credentials.iter().fold(text.to_owned(), |text, credential| hide(&text, credential.expose_secret()))
    }

    /// The URL as it may be shown. Its host stays, even where a dummy key happens to spell it.
    pub fn url(&self, url: &Url) -> String {
        let mut shown = format!("{}://{}{}", url.scheme(), super::host(url), self.text(url.path()));
        for (position, pair) in url.query().into_iter().flat_map(|query| query.split('&')).enumerate() {
            shown.push(if position == 0 { '?' } else { '&' });
            shown += &match pair.split_once('=') {
                Some((name, _)) if is_credential_name(name) => format!("{name}={HIDDEN}"),
                _ => self.text(pair),
            };
        }
        shown
    }

    pub fn finds_any(&self, text: &str) -> bool {
        self.credentials.iter().any(|credential| text.contains(credential.expose_secret()))
    }
}

/// Whether a URL has a password, or a key in its query.
pub fn holds_credential(url: &Url) -> bool {
    url.password().is_some() || url.query_pairs().any(|(name, _)| is_credential_name(&name))
}

fn hide(mut text: &str, credential: &str) -> String {
    let start = &credential[..credential.ceil_char_boundary(TELLING)];
    let mut shown = String::new();
    while let Some(at) = text.find(start) {
        let same = text[at..].chars().zip(credential.chars()).take_while(|(said, own)| said == own);
        shown.extend([&text[..at], HIDDEN]);
        text = &text[at + same.map(|(said, _)| said.len_utf8()).sum::<usize>()..];
    }
    shown + text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn redactor(url: &str, headers: &[(&'static str, &str)]) -> Redactor {
        let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
        Redactor::of(&url.parse().unwrap(), &headers, &Environment::default())
    }

    #[test]
    fn an_echoed_key_is_hidden_whole_cut_or_encoded() {
        let redactor =
            redactor("http://a.test/", &[("authorization", "Bearer sk/0123456789abcdef"), ("x-team", "blue")]);
        let said = "blue: sk/0123456789abcdef, sk/0123456789ab... or sk%2F0123456789abcdef";
        assert_eq!(redactor.text(said), "blue: [redacted], [redacted]... or [redacted]");
    }

    #[test]
    fn a_setting_with_a_secret_name_is_left_in_text() {
        let named = [("PROJECT_KEY", "platform"), ("SSH_KEY", "/home/me/.ssh/id"), ("API_KEY", "abcd1234")];
        let said = Redactor::of_named(named.into_iter()).text("platform /home/me/.ssh/config abcd1234");
        assert_eq!(said, "platform /home/me/.ssh/config [redacted]");
    }

    #[test]
    fn a_url_keeps_its_data_and_loses_its_credentials() {
        let url = "https://me:p%40ssword@a.test:8/v1?q=rust+lang&api_key=abc&pwd=x&X-Amz-Signature=f00d#part";
        let redactor = redactor(url, &[]);
        let shown = "https://a.test:8/v1?q=rust+lang&api_key=[redacted]&pwd=[redacted]&X-Amz-Signature=[redacted]";
        assert_eq!(redactor.url(&url.parse().unwrap()), shown);
        assert_eq!(redactor.text("bad p@ssword"), "bad [redacted]");
    }
}
