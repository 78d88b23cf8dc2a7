//! Tells names that look secret from those that do not, and values that can be masked anywhere from plain words.

const SECRET_WORDS: &[&str] =
    &["KEY", "KEYS", "PASS", "PW", "PWD", "PAT", "SALT", "PEPPER", "AUTH", "AUTHORIZATION", "CREDS", "MNEMONIC"];
/// These count at the end of a longer word too, as in `PGPASSWORD`.
const SECRET_ENDINGS: &[&str] = &[
    "PASSWORD",
    "PASSWD",
    "PASSPHRASE",
    "SECRET",
    "SECRETS",
    "TOKEN",
    "APIKEY",
    "ACCESSKEY",
    "SECRETKEY",
    "PRIVATEKEY",
    "CREDENTIAL",
    "CREDENTIALS",
    "DBPASS",
];
/// A name that ends so says something about a secret without holding it.
const ABOUT: &[&str] = &[
    "FILE",
    "PATH",
    "DIR",
    "SOCK",
    "URL",
    "URI",
    "ENDPOINT",
    "HOST",
    "PORT",
    "DOMAIN",
    "ID",
    "NAME",
    "USER",
    "USERNAME",
    "EMAIL",
    "TYPE",
    "MODE",
    "METHOD",
    "PROVIDER",
    "ALGORITHM",
    "HEADER",
    "PREFIX",
    "LENGTH",
    "SIZE",
    "LIMIT",
    "COUNT",
    "ROUNDS",
    "TTL",
    "EXPIRY",
    "EXPIRES",
    "EXPIRATION",
    "LIFETIME",
    "TIMEOUT",
    "IN",
    "SECONDS",
    "MINUTES",
    "HOURS",
    "DAYS",
    "ENABLED",
    "REQUIRED",
    "VERSION",
    "REGION",
    "ISSUER",
    "AUDIENCE",
    "SCOPE",
    "COMMAND",
    "ENV",
];

pub fn is_secret_name(name: &str) -> bool {
    let words = words(name);
    let has = |wanted: &str| words.iter().any(|word| word == wanted);
    if name == "PWD" || name.starts_with("GIT_CONFIG_KEY") || (has("KEY") && (has("PUBLIC") || has("PUBLISHABLE"))) {
        return false;
    }
    let secret =
        |word: &String| SECRET_WORDS.contains(&&**word) || SECRET_ENDINGS.iter().any(|end| word.ends_with(end));
    words.iter().any(secret) && words.last().is_some_and(|last| !ABOUT.contains(&&**last))
}

/// The words of a name in any of the usual spellings, in capitals.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::with_capacity(name.len());
    let mut after_small = false;
    for c in name.chars() {
        if after_small && c.is_ascii_uppercase() {
            spaced.push(' ');
        }
        after_small = c.is_ascii_lowercase();
        spaced.push(if c.is_ascii_alphabetic() { c.to_ascii_uppercase() } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

/// Whether a value only marks the place of a secret, or points to one: a hint, a reference, a switch or a path.
pub fn is_stand_in(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let between = |open: &str, close: &str| value.starts_with(open) && value.ends_with(close);
    let variable = |name: &str| name.bytes().all(|b| b.is_ascii_uppercase() || b == b'_' || b.is_ascii_digit());
    let path = ["/", "./", "../", "~/"].iter().any(|start| value.starts_with(start))
        && (value.contains('.') || value == lower || value.starts_with("/Users/"));
    let hint =
        ["your-", "your_", "your "].iter().any(|start| lower.contains(start)) && !lower.contains(char::is_numeric);
    lower.chars().all(|c| "x*.-_…#? ".contains(c))
        || ["true", "false", "null", "none", "yes", "no", "on", "off", "0", "1", "todo"].contains(&&*lower)
        || [("${", "}"), ("$(", ")"), ("{", "}"), ("<", ">"), ("[", "]"), ("%", "%")]
            .iter()
            .any(|(open, close)| between(open, close) && !value.contains("\":"))
        || value.strip_prefix('$').is_some_and(variable)
        || value.ends_with("...")
        || lower.ends_with("xxxx")
        || path
        || hint
}

/// Whether a value could well stand in ordinary code or prose, where masking it would mangle them.
pub fn is_plain(value: &str) -> bool {
    if value.bytes().all(|b| b.is_ascii_digit()) {
        return value.len() < 10;
    }
    value.len() < 6 || (value.len() < 24 && value.split(['-', '_', '.', ' ']).all(is_word))
}

fn is_word(word: &str) -> bool {
    let one_case = word.bytes().all(|b| b.is_ascii_uppercase()) || word.bytes().skip(1).all(|b| b.is_ascii_lowercase());
    let speakable = word.split(|c| "aeiouyAEIOUY".contains(c)).all(|consonants| consonants.len() < 6);
    word.len() <= 14 && word.bytes().all(|b| b.is_ascii_alphabetic()) && one_case && speakable
}
