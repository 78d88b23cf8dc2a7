//! What a remote's URL says: its host, its path, and the credentials that must not be shown.

use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::Regex;
use url::Url;

use crate::io::egress::{self, Redactor};

/// A user's name this long is taken for a token.
const SHORTEST_TOKEN: usize = 16;

static USER_INFO: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"://[^/\s]*@").expect("the pattern is valid"));

pub struct Address {
    /// The URL as git has it, which is never shown.
    pub written: String,
    /// The URL without credentials.
    pub shown: String,
    /// With its port, if it names one. None for a folder.
    pub host: Option<String>,
    pub path: String,
    pub is_ssh: bool,
    credentials: Redactor,
}

impl Address {
    pub fn parse(text: &str) -> Self {
        let folder = Self {
            written: text.to_owned(),
            shown: text.to_owned(),
            host: None,
            path: text.to_owned(),
            is_ssh: false,
            credentials: Redactor::default(),
        };
        let Some((scheme, rest)) = text.split_once("://") else {
            // Git reads `host:path` as SSH, unless a slash comes first or the host is a drive's letter.
            let Some((login, path)) = text.split_once(':').filter(|(login, _)| login.len() > 1 && !login.contains('/'))
            else {
                return folder;
            };
            let host = login.rsplit('@').next().map(str::to_lowercase);
            return Self { host, path: path.to_owned(), is_ssh: true, ..folder };
        };
        // A remote helper's name may come first, as in `hg::https://…`.
        let protocol = scheme.rsplit("::").next().unwrap_or(scheme);
        let Ok(url) = Url::parse(&format!("{protocol}://{rest}")) else {
            let (secret, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
            let host = rest.split('/').next().map(str::to_lowercase);
            let credentials = Redactor::hiding(secret.split(':').map(str::to_owned).collect());
            return Self { shown: format!("{scheme}://{rest}"), host, path: String::new(), credentials, ..folder };
        };
        let host = url.has_host().then(|| egress::host(&url).to_lowercase());
        Self {
            shown: format!("{scheme}://{}{}", host.as_deref().unwrap_or_default(), url.path()),
            host,
            path: url.path().to_owned(),
            is_ssh: protocol.contains("ssh"),
            credentials: credentials(&url),
            ..folder
        }
    }

    /// The host as the ledger names it.
    pub fn ledger_host(&self) -> String {
        self.host.clone().unwrap_or_else(|| "localhost".into())
    }

    /// What git or a hook has printed, without this address's credentials or those in any other URL.
    pub fn redact(&self, text: &str) -> String {
        self.credentials.text(&USER_INFO.replace_all(text, "://"))
    }
}

fn credentials(url: &Url) -> Redactor {
    let token = Some(url.username()).filter(|name| name.len() >= SHORTEST_TOKEN);
    let written = token.into_iter().chain(url.password()).chain(url.query());
    let spellings =
        written.flat_map(|text| [text.to_owned(), percent_decode_str(text).decode_utf8_lossy().into_owned()]);
    Redactor::hiding(spellings.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_gives_its_host_and_no_credential() {
        for (url, shown, host) in [
            ("https://me:s3cret@A.test/o/r.git", "https://a.test/o/r.git", Some("a.test")),
            ("https://token@a.test:8443/o/r?key=s3cret", "https://a.test:8443/o/r", Some("a.test:8443")),
            ("https://me:s3/cret@a.test/o/r", "https://a.test/o/r", Some("a.test")),
            ("hg::https://me:s3cret@a.test/r", "hg::https://a.test/r", Some("a.test")),
            ("ssh://git@a.test:22/o/r", "ssh://a.test:22/o/r", Some("a.test:22")),
            ("git@a.test:o/r.git", "git@a.test:o/r.git", Some("a.test")),
            ("file:///srv/r.git", "file:///srv/r.git", None),
            ("../a:b.git", "../a:b.git", None),
            (r"C:\r.git", r"C:\r.git", None),
        ] {
            let address = Address::parse(url);
            assert_eq!((address.shown.as_str(), address.host.as_deref()), (shown, host), "{url}");
        }
    }
}
