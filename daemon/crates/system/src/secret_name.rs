//! Tells names that look secret from those that do not, wherever they stand: in a text, a variable, a header or a URL.

/// How strongly a name says that its value is secret. The weaker it is, the more the value itself has to show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// Code calls many things a key, so only a long random value counts.
    Key,
    /// A program issued the value.
    Token,
    /// A person may have chosen the value.
    Password,
    /// The value may be several words.
    Phrase,
}

/// Every secret-looking name has one of these in it, in small letters, capitalised or in capitals.
pub const STEMS: &[&str] = &[
    "pass", "pwd", "secret", "token", "key", "auth", "cred", "salt", "pepper", "cookie", "mnemonic", "bearer",
    "session",
];
const SECRET_WORDS: &[&str] =
    &["key", "keys", "pass", "pw", "pwd", "pat", "salt", "pepper", "auth", "authorization", "creds", "mnemonic"];
#[rustfmt::skip]
const PASSWORD_WORDS: &[&str] = &[
    "pass", "pw", "pwd", "passwords", "passwort", "passcode", "masterauth", "storepass", "keypass", "bindpw", "rootpw",
    "psk", "authtok",
];
const TOKEN_WORDS: &[&str] = &["auth", "oauth", "authorization", "bearer", "creds", "pat", "tokens", "cookie"];
/// These count at the end of a longer word too, as in `PGPASSWORD`.
const ENDINGS: &[(Kind, &[&str])] = &[
    (Kind::Phrase, &["passphrase", "mnemonic"]),
    (Kind::Password, &["password", "passwd", "secret", "secrets", "secretkey", "dbpass", "sshpass", "requirepass"]),
    (Kind::Token, &["token", "apikey", "accesskey", "privatekey", "credential", "credentials"]),
];
/// After one of these, a key is a credential.
#[rustfmt::skip]
const KEY_PURPOSES: &[&str] = &[
    "api", "private", "access", "account", "signing", "encryption", "master", "license", "licence", "app", "auth",
    "shared", "subscription", "client", "service", "admin", "jwt", "hmac", "webhook", "deploy",
];
/// With one of these in its name, a key or a token is no secret.
const PUBLIC: &[&str] = &["public", "publishable", "pub", "pubkey", "publickey"];
/// After one of these, a key is no secret.
const OPEN_KEYS: &[&str] = &["cache", "idempotency", "partition", "sort", "row", "object", "gpg", "site", "host"];
/// After one of these, a token or a secret only names something.
const HANDLES: &[&str] = &["page", "next", "continuation", "pagination", "existing"];
/// A name that ends so says something about a secret without holding it.
#[rustfmt::skip]
const ABOUT: &[&str] = &[
    "file", "path", "dir", "sock", "url", "uri", "endpoint", "host", "port", "domain", "id", "name", "user", "username",
    "email", "type", "mode", "method", "provider", "algorithm", "header", "prefix", "length", "size", "limit", "count",
    "rounds", "ttl", "expiry", "expires", "expiration", "lifetime", "timeout", "in", "seconds", "minutes", "hours",
    "days", "enabled", "required", "version", "region", "issuer", "audience", "scope", "command", "env",
];
/// The same, but a variable of such a name is still kept from other programs.
#[rustfmt::skip]
const DERIVED: &[&str] = &[
    "hash", "digest", "sha", "shasum", "checksum", "integrity", "fingerprint", "thumbprint", "address", "arn", "ref",
    "reference", "rev", "commit", "uuid", "guid", "oid", "ids", "tenant", "regex", "pattern", "chars", "alphabet",
    "secure",
];
/// These may follow the secret word without weakening it.
#[rustfmt::skip]
const VARIANTS: &[&str] = &[
    "value", "data", "base", "b", "hex", "v", "prod", "production", "staging", "dev", "live", "old", "new",
];

/// Whether a variable of this name may hold a secret, whatever its value.
pub fn is_secret_name(name: &str) -> bool {
    let has = |wanted: &[&str]| words(name).any(|word| is_among(word, wanted));
    if name == "PWD" || name.starts_with("GIT_CONFIG_KEY") || (has(&["key"]) && has(&["public", "publishable"])) {
        return false;
    }
    let is_secret = |word| is_among(word, SECRET_WORDS) || kind_by_ending(word).is_some();
    words(name).any(is_secret) && words(name).last().is_some_and(|last| !is_among(last, ABOUT))
}

/// The same for a header or a query parameter, which may also hold a signature or a cookie.
pub fn is_credential_name(name: &str) -> bool {
    let ends_with = |ending: &&str| without_ending(name, ending).is_some();
    is_secret_name(name) || ["key", "auth", "authorization", "signature", "sig", "cookie"].iter().any(ends_with)
}

/// What a name in a text says of the value beside it.
pub fn kind_of(name: &str) -> Option<Kind> {
    // What Vault calls a secret's ID is the secret.
    if is_among(name, &["secret_id", "secret-id"]) || name.ends_with("_SECRET_ID") {
        return Some(Kind::Key);
    }
    // The commonest ending in `ABOUT` is ruled out before the name is split.
    if name.ends_with("_id") {
        return None;
    }
    let mut found = None;
    let mut previous = "";
    let mut is_followed = false;
    for word in words(name) {
        if let Some(kind) = kind_of_word(word, previous) {
            found = found.filter(|_| !is_followed).max(Some(kind));
            is_followed = false;
        } else if found.is_some() && !is_among(word, VARIANTS) {
            is_followed = true;
        }
        previous = word;
    }
    let kind = found?;
    let is_public = kind < Kind::Password && words(name).any(|word| is_among(word, PUBLIC));
    if is_public || name.starts_with("GIT_CONFIG_KEY") {
        return None;
    }
    if !is_followed || is_capitals(name) && !is_about(name) {
        return Some(kind);
    }
    let is_file_or_host = name.rsplit_once('.').is_some_and(|(_, last)| last.len() <= 4);
    (!is_file_or_host && !is_about(name)).then_some(Kind::Key)
}

/// Whether the name is that of an identifier, a hash or a setting.
pub fn is_about(name: &str) -> bool {
    words(name).last().is_some_and(|last| is_among(last, ABOUT) || is_among(last, DERIVED))
}

/// Whether it is spelled like an environment variable. What `grep` puts before it with a hyphen does not count.
pub fn is_capitals(name: &str) -> bool {
    !name.bytes().rev().take_while(|b| *b != b'-').any(|b| b.is_ascii_lowercase())
}

fn kind_of_word(word: &str, previous: &str) -> Option<Kind> {
    if is_among(previous, HANDLES) && is_among(word, &["token", "secret", "key"]) && !is_capitals(word) {
        return None;
    }
    if is_among(word, PASSWORD_WORDS) {
        return Some(Kind::Password);
    }
    if is_among(word, TOKEN_WORDS) {
        return Some(Kind::Token);
    }
    if is_among(word, &["salt", "pepper", "session", "sessionid", "totp"]) {
        return Some(Kind::Key);
    }
    kind_by_ending(word).or_else(|| {
        let joined = ["key", "keys"].iter().find_map(|ending| without_ending(word, ending))?;
        let purpose = if joined.is_empty() { previous } else { joined };
        let kind = if is_among(purpose, KEY_PURPOSES) { Kind::Token } else { Kind::Key };
        (!is_among(purpose, OPEN_KEYS)).then_some(kind)
    })
}

pub fn without_ending<'a>(word: &'a str, ending: &str) -> Option<&'a str> {
    let (rest, end) = word.split_at_checked(word.len().checked_sub(ending.len())?)?;
    end.eq_ignore_ascii_case(ending).then_some(rest)
}

fn kind_by_ending(word: &str) -> Option<Kind> {
    let ends_with = |ending: &&str| without_ending(word, ending).is_some();
    ENDINGS.iter().find(|(_, ends)| ends.iter().any(ends_with)).map(|(kind, _)| *kind)
}

pub fn is_among(word: &str, words: &[&str]) -> bool {
    words.iter().any(|other| word.len() == other.len() && word.eq_ignore_ascii_case(other))
}

/// The words of a name in any of the usual spellings.
fn words(name: &str) -> impl Iterator<Item = &str> {
    let bytes = name.as_bytes();
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at + bytes[at..].iter().position(u8::is_ascii_alphabetic)?;
        let capitals = bytes[start..].iter().take_while(|b| b.is_ascii_uppercase()).count();
        let small = bytes[start + capitals..].iter().take_while(|b| b.is_ascii_lowercase()).count();
        // In `DBPass`, the last capital belongs to the next word.
        at = if capitals > 1 && small > 1 { start + capitals - 1 } else { start + capitals + small };
        Some(&name[start..at])
    })
}
