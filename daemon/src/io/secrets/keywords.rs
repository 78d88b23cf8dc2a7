//! The one search for the words that announce a secret. A rule runs only where one of them stands.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::name::STEMS;
use super::scan::{self, Scan};
use super::{kubernetes, login, named};

#[derive(Clone, Copy)]
enum Rule {
    Name,
    Signature,
    Flag,
    SqlUser,
    GoDsn,
    OracleDsn,
    Data,
}

const OTHERS: &[(Rule, &[&str])] = &[
    (Rule::Name, &["_pw", "_PW", "PW=", "_pat", "_PAT", "psk", "PSK=", "bindpw", "rootpw", "totp"]),
    (Rule::Signature, &["sig=", "ignature="]),
    (Rule::Flag, &[" -p", " -u", " -a", " --user"]),
    (Rule::SqlUser, &["IDENTIFIED ", "identified "]),
    (Rule::GoDsn, &["@tcp("]),
    (Rule::OracleDsn, &[":thin:"]),
    (Rule::Data, &["data:", "stringData", "data\":", "data\\\":"]),
];
/// No word is longer.
pub const LONGEST: usize = 16;

pub fn search(scan: &mut Scan<'_>) {
    // The library's vector search takes at most 64 patterns, and none that ignores case.
    static FINDER: LazyLock<(AhoCorasick, Vec<Rule>)> = LazyLock::new(|| {
        let cases = |stem: &&str| [stem.to_string(), stem[..1].to_uppercase() + &stem[1..], stem.to_uppercase()];
        let names = STEMS.iter().flat_map(cases).map(|stem| (stem, Rule::Name));
        let others = OTHERS.iter().flat_map(|(rule, words)| words.iter().map(|word| (word.to_string(), *rule)));
        let (words, rules): (Vec<_>, Vec<_>) = names.chain(others).unzip();
        (scan::finder(words), rules)
    });
    let (finder, rules) = &*FINDER;
    let known = scan.known;
    // A word is no secret itself, so a stream has let the start of one go.
    scan.each(finder, scan.from.saturating_sub(LONGEST), |pattern, cursor| match rules[pattern] {
        Rule::Name => named::after_stem(cursor, known),
        Rule::Signature => login::url_signature(cursor),
        Rule::Flag => login::short_flag(cursor),
        Rule::SqlUser => login::sql_user(cursor),
        Rule::GoDsn => login::go_dsn(cursor),
        Rule::OracleDsn => login::oracle_dsn(cursor),
        Rule::Data => kubernetes::data(cursor),
    });
}
