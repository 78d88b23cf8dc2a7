//! Tells the values that stay as they are, whatever their name: references, examples, hashes and other data.

use super::char_stats::CharStats;
use super::name;

/// A value that is no more than one of these and a `123` is everybody's default.
#[rustfmt::skip]
const DEFAULTS: &[&str] = &[
    "", "password", "passwd", "pass", "secret", "test", "testing", "admin", "root", "user", "abc", "foo", "foobar",
    "token", "mypassword", "mysecret", "testpass", "testpassword", "postgres", "guest",
];
#[rustfmt::skip]
const HINTS: &[&str] = &[
    "example", "sample", "dummy", "fake", "placeholder", "changeme", "change-me", "change_me", "change-this", "replace",
    "redacted", "xxxx", "****", "-here", "_here", "1234567", "abcdefg",
];
/// How hashes, and secrets that are encrypted or kept elsewhere, begin.
#[rustfmt::skip]
const OTHER_STARTS: &[&str] = &[
    "sha1-", "sha256-", "sha384-", "sha512-", "sha256:", "sha512:", "SHA256:", "h1:", "$2a$", "$2b$", "$2y$", "$argon2",
    "$5$", "$6$", "$y$", "$apr1$", "pbkdf2", "ENC[", "ENC(", "vault:", "arn:", "npm:", "file:", "env:", "ssh-", "pk_",
    "{SSHA}", "{bcrypt}", "{cipher}", "SCRAM-SHA-",
];
/// Parts of what another rule masks or has masked, of the keys in AWS's manuals, of alphabets and of patterns.
const OTHER_PARTS: &[&str] =
    &["://", "[secret:", "-----", "EXAMPLE", "DEFGHIJK", "defghijk", "0123456789", "[a-z", "[A-Z", "0-9]", "(?:"];
/// Parts of templates and format strings, which a generated password may have by chance.
const SYNTAX: &[&str] = &["${", "{{", "#{", "<%", "&#x", "%s", "%(", "$("];
const FILE_ENDINGS: &[&str] = &["pem", "key", "json", "txt", "p12", "yml", "yaml", "js", "ts", "html", "com"];

pub fn is_example(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let word = lower.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_counting = "1234567890".starts_with(&lower[word.len()..]);
    is_counting && DEFAULTS.contains(&word.trim_end_matches(['-', '_']))
        || HINTS.iter().any(|hint| lower.contains(hint))
}

/// Whether it is a template, a hash, a version, a date, a colour, a number in code, a file's name or an address.
pub fn is_other_data(value: &str, stats: &CharStats) -> bool {
    let is_colour = |digits: &str| digits.len() <= 8 && digits.bytes().all(|b| b.is_ascii_hexdigit());
    is_version(value, stats)
        || is_template(value, stats)
        || value.rsplit_once('.').is_some_and(|(_, ending)| name::is_among(ending, FILE_ENDINGS))
        || is_hex_number(value)
        || value.strip_prefix('#').is_some_and(is_colour)
        || OTHER_STARTS.iter().any(|start| value.starts_with(start))
        || OTHER_PARTS.iter().any(|part| value.contains(part))
}

/// A longer number may be a wallet's key.
fn is_hex_number(value: &str) -> bool {
    let Some(number) = value.strip_prefix("0x").or_else(|| value.strip_prefix("0X")) else { return false };
    let suffix = number.trim_start_matches(|c: char| c.is_ascii_hexdigit() || c == '_');
    number.len() - suffix.len() < 32 && suffix.bytes().take_while(u8::is_ascii_alphanumeric).count() <= 3
}

/// Whether it begins as `1.2` or `2024-01` does.
fn is_version(value: &str, stats: &CharStats) -> bool {
    let number = value.trim_start_matches(['^', '~', '>', '<', '=', 'v']);
    let rest = number.trim_start_matches(|c: char| c.is_ascii_digit());
    (1..=4).contains(&(number.len() - rest.len()))
        && match rest.as_bytes() {
            [b'.', b'0'..=b'9', ..] => stats.symbols <= 2,
            [b'-', b'0'..=b'9', ..] => stats.letters <= 2,
            _ => false,
        }
}

fn is_template(value: &str, stats: &CharStats) -> bool {
    let is_variable = value.starts_with(['$', '%', '@']) && stats.noise <= 3 && stats.symbols <= 1;
    let has_field = value.split_once('{').is_some_and(|(_, rest)| rest.contains('}'));
    let has_syntax = is_variable || has_field || SYNTAX.iter().any(|part| value.contains(part));
    let has_escape = ["\\x", "\\u", "\\d"].iter().any(|part| value.contains(part));
    has_syntax && !stats.is_opaque() || has_escape && !(stats.is_opaque() && stats.symbols >= 5)
}

/// Whether a value only marks the place of a secret, or points to one: a hint, a reference, a switch or a path.
pub fn is_stand_in(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let is_variable = |name: &str| name.bytes().all(|b| b.is_ascii_uppercase() || b == b'_' || b.is_ascii_digit());
    let is_hint = lower.contains("your")
        && ["your-", "your_", "your "].iter().any(|start| lower.contains(start))
        && !lower.contains(char::is_numeric);
    lower.chars().all(|c| "x*.-_…#? ".contains(c))
        || ["true", "false", "null", "none", "yes", "no", "on", "off", "0", "1", "todo"].contains(&&*lower)
        || is_bracketed(value)
        || value.strip_prefix('$').is_some_and(is_variable)
        || value.ends_with("...")
        || lower.ends_with("xxxx")
        || is_path(value)
        || is_hint
}

fn is_bracketed(value: &str) -> bool {
    let is_between = |(open, close): &(&str, &str)| value.starts_with(open) && value.ends_with(close);
    let is_reference = [("${", "}"), ("$(", ")"), ("[secret:", "]")].iter().any(is_between);
    // ODBC puts a real password in braces.
    let is_gap =
        [("{", "}"), ("<", ">"), ("[", "]"), ("%", "%")].iter().any(is_between) && !CharStats::of(value).is_opaque();
    (is_reference || is_gap) && !value.contains("\":")
}

/// Base64 may begin with a slash too, but hardly with a folder's name.
fn is_path(value: &str) -> bool {
    let Some(rest) = value.strip_prefix('/') else {
        let is_on_a_drive = matches!(value.as_bytes(), [b'A'..=b'Z', b':', b'\\', ..]);
        return is_on_a_drive || ["./", "../", "~/"].iter().any(|start| value.starts_with(start));
    };
    let folder = rest.split('/').next().unwrap_or(rest);
    let stats = CharStats::of(value);
    folder == "Users"
        || folder.len() >= 3 && folder.bytes().all(|b| b.is_ascii_lowercase())
        || !stats.is_random() && !stats.is_jumble()
}
