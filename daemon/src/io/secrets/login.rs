//! Finds credentials that their place gives away, with no name beside them: in URLs, database addresses, `.pgpass`
//! and the short flags of well-known programs.

use std::ops::Range;

use bstr::ByteSlice;

use super::char_stats::CharStats;
use super::cursor::{Cursor, is_quote};
use super::harmless;
use super::judge::{self, Setting};
use super::literal::{self, Name};
use super::name::{self, Kind};
use super::scan::{Basis, Scan};

const LONGEST_LOGIN: usize = 300;
/// The programs whose flag takes a password, or a user and a password.
const FLAGS: &[(&str, &[&str])] = &[
    (" -p", &["mysql", "mariadb", "sshpass", " login", "mongo"]),
    (" -a", &["redis-cli"]),
    (" -u", &["curl"]),
    (" --user", &["curl"]),
];

/// Reads what follows `://`.
pub fn url(cursor: &mut Cursor<'_>) {
    let start = cursor.at;
    let is_part = |b: u8| b > b' ' && !is_quote(b) && !b"<>\\".contains(&b);
    cursor.skip(1024, |b| is_part(b) && !matches!(b, b'/' | b'?' | b'#'));
    let authority = cursor.str(start..cursor.at);
    // People paste passwords in unescaped, so one may go on past a slash where a port should be, or past a `#`.
    let after_colon = authority.split_once(':').map(|(_, rest)| rest);
    let is_no_port = |rest: &str| {
        rest.is_empty() || !rest.trim_end_matches([')', ']', ',', ';', '.']).bytes().all(|b| b.is_ascii_digit())
    };
    let goes_on =
        if authority.contains('@') { cursor.peek() == Some(b'#') } else { after_colon.is_some_and(is_no_port) };
    if goes_on && !authority.starts_with('[') {
        cursor.skip(128, |b| is_part(b) && b != b',');
    }
    let Some((login, host)) = cursor.str(start..cursor.at).rsplit_once('@') else { return };
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    // In compact data, a URL can be followed by an address with nothing that a URL forbids between them.
    let not_a_login = user.contains([',', '(', ')', '[', ';', '|'])
        || password.contains(['{', '}', '[', ']']) && !CharStats::of(password).is_opaque();
    if not_a_login || host.is_empty() || password.contains("://") {
        return;
    }
    let has_password = !is_example(user, password, host);
    if has_password {
        let at = start + user.len() + 1;
        cursor.mark(at..at + password.len(), "url-password", Basis::Context);
    }
    if judge::is_secret(user, Kind::Key, Setting::Literal) && !(has_password && judge::is_random(password)) {
        cursor.mark(start..start + user.len(), "url-token", Basis::Context);
    }
}

/// Whether a login only shows where a password goes.
fn is_example(user: &str, password: &str, host: &str) -> bool {
    const WORDS: &[&str] = &["pwd", "bar", "baz", "x-oauth-basic"];
    let made_up_host = host.contains("example") || !host.contains('.') && host.starts_with("host");
    password.len() < 3
        || password == user
        || harmless::is_stand_in(password)
        || (harmless::is_example(password) && !judge::is_random(password))
        || (password.starts_with(['$', '%']) && judge::is_plain(&password[1..]))
        || name::is_among(password, WORDS)
        || (made_up_host && judge::is_plain(password))
}

/// The password in a value that is one URL. People paste them in unescaped, so it runs to the last `@`.
pub fn password_of(value: &str) -> Option<&str> {
    let (login, _) = value.split_once("://")?.1.rsplit_once('@')?;
    let (user, password) = login.split_once(':')?;
    let port = password.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok());
    (!user.contains('/') && !port && !password.contains([' ', '\n', '{']) && !password.contains("://"))
        .then_some(password)
}

/// Reads the signature that makes a URL a credential.
pub fn url_signature(cursor: &mut Cursor<'_>) {
    let before = cursor.behind(cursor.start, 20).trim_end_with(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_');
    let is_field = matches!(before.last(), Some(b'?' | b'&' | b';' | b'\\')) || before.ends_with(b", ");
    // What a key from AWS's manuals has signed opens nothing.
    if is_field && !cursor.line_before(cursor.start).contains_str("EXAMPLE%2F") {
        let value = literal::word(cursor);
        literal::check(
            cursor,
            &Name { text: "signature", kind: Kind::Key, start: cursor.start },
            value,
            Setting::Literal,
        );
    }
}

/// Reads back from the `@tcp(` in `user:password@tcp(host)/database`.
pub fn go_dsn(cursor: &mut Cursor<'_>) {
    let behind = cursor.behind(cursor.start, LONGEST_LOGIN);
    let length = behind.iter().rev().take_while(|b| **b > b' ' && !is_quote(**b)).count();
    let login = cursor.str(cursor.start - length..cursor.start);
    if let Some((user, password)) = login.rsplit_once(':')
        && !is_example(user, password, "")
        && !password.contains('{')
    {
        cursor.mark(cursor.start - password.len()..cursor.start, "password", Basis::Context);
    }
}

/// Reads the rest of `jdbc:oracle:thin:user/password@host`.
pub fn oracle_dsn(cursor: &mut Cursor<'_>) {
    if cursor.skip(128, |b| b.is_ascii_alphanumeric() || b == b'_') > 0 && cursor.take("/") {
        let value = cursor.read_until(|b| b <= b' ' || b == b'@');
        password(cursor, value);
    }
}

/// Reads the rest of `IDENTIFIED BY 'password'`.
pub fn sql_user(cursor: &mut Cursor<'_>) {
    let words = cursor.at;
    cursor.skip(48, |b| b.is_ascii_alphanumeric() || b == b'_' || b == b' ');
    let is_password = cursor.text[words..cursor.at].to_ascii_lowercase().ends_with(b"by ");
    if let Some(value) = literal::quoted(cursor).filter(|_| is_password) {
        password(cursor, value);
    }
}

pub fn short_flag(cursor: &mut Cursor<'_>) {
    let flag = cursor.str(cursor.start..cursor.at);
    let behind = cursor.behind(cursor.start, LONGEST_LOGIN);
    // The command may have begun on an earlier line that ends in a backslash.
    let line_break = behind.rfind_iter("\n").find(|at| !behind[..*at].trim_end().ends_with(b"\\"));
    let command = &behind[line_break.unwrap_or(0)..];
    let programs = FLAGS.iter().filter(|(known, _)| *known == flag).flat_map(|(_, programs)| *programs);
    if !programs.into_iter().any(|program| command.contains_str(program)) {
        return;
    }
    cursor.skip(1, |b| b == b' ' || b == b'=');
    let mut value = literal::quoted(cursor).unwrap_or_else(|| literal::word(cursor));
    let text = cursor.str(value.clone());
    if flag.contains('u') {
        let Some((user, rest)) = text.split_once(':') else { return };
        // Some services take their key as the user, with no password.
        value = if rest.is_empty() { value.start..value.end - 1 } else { value.start + user.len() + 1..value.end };
    } else if !text.contains(|c: char| c.is_ascii_alphabetic()) {
        return;
    }
    password(cursor, value);
}

fn password(cursor: &mut Cursor<'_>, value: Range<usize>) {
    literal::check(
        cursor,
        &Name { text: "password", kind: Kind::Password, start: cursor.start },
        value,
        Setting::Literal,
    );
}

/// Finds the lines of a `.pgpass`, `host:port:database:user:password`, by their port.
pub fn search(scan: &mut Scan<'_>) {
    let text = scan.text;
    let from = scan.from;
    for colon in text[from..].find_iter(":").map(|at| from + at) {
        if let [b'*', b':', ..] | [b'0'..=b'9', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9', ..] = text[colon + 1..] {
            scan.run(colon..colon + 1, pgpass);
        }
    }
}

fn pgpass(cursor: &mut Cursor<'_>) {
    let is_part = |b: u8| b.is_ascii_alphanumeric() || b"*_-.@".contains(&b);
    if !cursor.before(1).is_some_and(is_part) || !(cursor.take("*") || cursor.skip(5, |b| b.is_ascii_digit()) >= 4) {
        return;
    }
    let start = cursor.at;
    let has_fields = (0..2).all(|_| cursor.take(":") && cursor.skip(64, is_part) > 0) && cursor.take(":");
    // An IPv6 address has as many colons.
    if has_fields && !cursor.text[start..cursor.at].iter().all(|b| b.is_ascii_hexdigit() || *b == b':') {
        let value = literal::word(cursor);
        cursor.skip_blanks();
        if cursor.at_line_end() || cursor.take_quote().is_some() {
            password(cursor, value);
        }
    }
}

/// Where the text ends in what may prove to be one of these logins.
pub fn begun(text: &[u8]) -> Option<usize> {
    let start = text.len() - text.iter().rev().take(LONGEST_LOGIN).take_while(|b| **b > b' ').count();
    text[start..].find_byte(b':').map(|colon| start + colon)
}
