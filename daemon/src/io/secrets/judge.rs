//! Tells values that look secret from words and from names in code.

use super::char_stats::CharStats;
use super::harmless::{is_example, is_other_data, is_stand_in};
use super::name::{self, Kind};

/// How sure it is that some text is the value of the name before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    /// It is data: in quotes, in an element, in a URL, or the rest of a line of config.
    Literal,
    /// It could also be a name in code.
    Bare,
    /// It only stands next to the name.
    Nearby,
}

const SHORTEST: usize = 6;
#[rustfmt::skip]
const PROSE: &[&str] = &["a", "an", "the", "is", "to", "of", "or", "and", "for", "not", "in", "your", "this", "be", "de"];

/// Whether a value is a secret, given what its name says and how it stands to that name.
pub fn is_secret(value: &str, kind: Kind, setting: Setting) -> bool {
    let shortest = match (kind, setting) {
        (Kind::Key, Setting::Bare | Setting::Nearby) => 16,
        (Kind::Key, _) | (_, Setting::Nearby) => 12,
        (Kind::Token, _) => 8,
        _ => SHORTEST,
    };
    if value.len() < shortest {
        return false;
    }
    let stats = CharStats::of(value);
    let is_data = setting == Setting::Literal;
    let looks_secret = if value.contains(' ') {
        is_data && is_phrase(value, kind, &stats)
    } else if is_issued(value, setting, &stats) || is_data && stats.is_jumble() {
        true
    } else if kind == Kind::Key || setting == Setting::Nearby {
        false
    } else if kind == Kind::Token {
        is_data && is_chosen_token(value, &stats) && !is_example(value)
    } else {
        is_password(value, setting, &stats) && !is_example(value)
    };
    looks_secret && !is_stand_in(value) && !is_other_data(value, &stats)
}

/// Whether a value is odd enough to be masked wherever it turns up again.
pub fn is_distinctive(value: &str) -> bool {
    let stats = CharStats::of(value);
    let is_made_up = value.len() >= 10 && stats.digits > 0 && stats.letters > 0 && !mentions_a_secret(value);
    stats.is_random() || stats.is_jumble() || is_made_up
}

/// Whether a program rather than a person made the value.
pub fn is_random(value: &str) -> bool {
    let stats = CharStats::of(value);
    value.len() >= 16 && (stats.is_random() || stats.is_jumble()) && !is_example(value)
}

/// Whether it is random, and of the characters that services make their keys of.
fn is_issued(value: &str, setting: Setting, stats: &CharStats) -> bool {
    // A name in code, such as `ID3D12DeviceChild`, can look random for a stretch.
    let may_be_a_name = setting != Setting::Literal && stats.words >= 2 && stats.noise < 10;
    let is_list = setting == Setting::Literal;
    let fits = |b: u8| b.is_ascii_alphanumeric() || b"-_./+=:~%|\\".contains(&b) || is_list && b == b',';
    stats.is_random() && !may_be_a_name && value.bytes().all(fits)
}

/// Parsers have tokens too, with names such as `heading1`, so this asks for more than a password has to show.
fn is_chosen_token(value: &str, stats: &CharStats) -> bool {
    let is_mixed = stats.letters >= 4 && value.len() >= 10;
    let is_numbered =
        stats.longest_number >= 3 || stats.longest_number > 0 && stats.digits >= 3 && !value.contains('%');
    is_mixed
        && (is_numbered || stats.digits > 0 && has_symbol(value) && !value.contains("%20"))
        && !value.contains(['(', '[', '{', '<', '"'])
}

/// Whether it has a symbol inside it, where neither a variable's sign nor punctuation would stand.
fn has_symbol(value: &str) -> bool {
    const SYMBOLS: [char; 8] = ['!', '@', '#', '$', '%', '^', '&', '*'];
    // A bundler tells two names apart with `$1`.
    value.trim_end_matches("$1").trim_end_matches("$2").trim_matches(SYMBOLS).contains(SYMBOLS)
}

fn is_password(value: &str, setting: Setting, stats: &CharStats) -> bool {
    if value.chars().filter(|c| !c.is_ascii()).count() > stats.letters {
        return false;
    }
    let has_symbol = has_symbol(value);
    if stats.digits == 0 || stats.longest_number == 0 && stats.words >= 2 && !has_symbol {
        return setting == Setting::Literal && (has_symbol && stats.letters >= 4 || is_long_words(value, stats));
    }
    if stats.letters == 0 {
        return setting == Setting::Literal && stats.digits == value.len();
    }
    let is_name = value.contains(['.', '/', ':']) && stats.words > 1 || mentions_a_secret(value);
    has_symbol
        || value.ends_with('!') && setting == Setting::Literal
        || stats.longest_number >= 3
        || setting == Setting::Literal && (!is_name || stats.digits >= 2)
        || !is_name && !value.contains(['_', '.']) && (stats.longest_number >= 2 || stats.digits >= 3)
}

/// Whether it is words that are strung together as a password, and not as a name in code.
fn is_long_words(value: &str, stats: &CharStats) -> bool {
    if !value.bytes().all(|b| b.is_ascii_alphabetic() || b == b'-') || value.starts_with('-') || value.len() < 15 {
        return false;
    }
    if value.bytes().all(|b| b.is_ascii_lowercase()) {
        return true;
    }
    match (value.contains('-'), mentions_a_secret(value)) {
        (true, true) => value.len() >= 24 && !value.bytes().any(|b| b.is_ascii_uppercase()),
        (true, false) => value.matches('-').count() >= 2,
        (false, mentions) => !mentions && stats.words >= 4,
    }
}

fn is_phrase(value: &str, kind: Kind, stats: &CharStats) -> bool {
    let words = || value.split(' ');
    if kind == Kind::Key || value.starts_with(' ') && value.ends_with(' ') {
        return false;
    }
    if value.len() >= 32 && words().count() * 10 <= value.len() && stats.is_jumble() && stats.symbols >= 8 {
        return true;
    }
    let is_prose = mentions_a_secret(value) || !value.is_ascii() || value.contains(['{', '<', '(', '=', ':', ',']);
    let is_small = value.bytes().all(|b| b.is_ascii_lowercase() || b == b' ');
    match kind {
        Kind::Phrase => !is_prose && words().count() >= 3 && (is_small || stats.digits > 0),
        Kind::Password if is_prose || words().any(|word| word.is_empty() || name::is_among(word, PROSE)) => false,
        Kind::Password => {
            let is_mixed = |word: &str| word.contains(char::is_numeric) && word.contains(char::is_lowercase);
            let is_word_list = is_small && stats.words >= 4 && stats.noise == 0 && value.len() <= 48;
            // Google shows its passwords for apps in four groups of four.
            let is_grouped = is_small && value.len() == 19 && words().all(|word| word.len() == 4);
            let is_numbered = words().count() <= 4 && stats.longest_number >= 2 && stats.symbols <= 1;
            is_word_list || is_grouped || words().any(is_mixed) || is_numbered && value.contains(char::is_lowercase)
        }
        Kind::Token | Kind::Key => false,
    }
}

fn mentions_a_secret(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    ["pass", "pwd", "secret", "token", "key", "cred", "auth"].iter().any(|word| lower.contains(word))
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
