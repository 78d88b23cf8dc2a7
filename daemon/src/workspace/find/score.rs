//! Scores paths against a fuzzy query, by the rules of fzf and nucleo. Their matchers start afresh for each path. This one
//! reads from left to right and can be copied half way, so a folder's path is read once for all the files in it.

use nucleo_matcher::chars::{normalize, to_lower_case};
use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use unicode_normalization::char::is_combining_mark;

const MATCH: i32 = 16;
/// A gap between two matches costs this for its first character, and 1 for each further one.
const GAP: i32 = 3;
const AFTER_SLASH: i32 = 9;
const AT_BOUNDARY: i32 = 8;
/// For a capital after a small letter, and for the first digit of a number.
const AT_HUMP: i32 = 5;
const IN_A_RUN: i32 = 4;

/// Each of its words must occur in a path, as letters in their order. Case and accents in the path do not matter.
pub struct Query {
    /// The letters of all the words.
    letters: Vec<Letter>,
    /// The position of each word's last letter.
    word_ends: Vec<usize>,
    /// For each ASCII character, its class and the letters that it matches.
    ascii: Vec<(Class, Vec<usize>)>,
    /// For each byte, the letters that it may match.
    by_byte: [LetterSet; 256],
}

/// Some of a query's letters, with a bit for each. Beyond the 64th they share bits.
#[derive(Clone, Copy)]
pub struct LetterSet(u64);

impl LetterSet {
    fn of(positions: impl Iterator<Item = usize>) -> Self {
        Self(positions.fold(0, |bits, at| bits | 1 << (at % 64)))
    }

    pub fn covers(self, other: Self) -> bool {
        other.0 & !self.0 == 0
    }
}

struct Letter {
    character: char,
    begins_word: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Slash,
    Separator,
    Small,
    Capital,
    Caseless,
    Digit,
}

/// How a query fares with the text that has been read so far.
pub struct Progress<'a> {
    query: &'a Query,
    /// There is one for each letter.
    matches: Vec<Match>,
    column: i32,
    previous: Class,
}

/// A letter's latest match, together with those of the letters before it in its word. All are 0 until there is one.
#[derive(Clone, Copy, Default)]
struct Match {
    column: i32,
    score: i32,
    /// The bonus that the next letter gets for following at once.
    run_bonus: i32,
    /// The greatest sum of score and column among the earlier matches, from which a gap's cost follows.
    earlier: i32,
    best_score: i32,
}

impl Query {
    pub fn new(text: &str) -> Self {
        let mut letters = Vec::new();
        let mut word_ends = Vec::new();
        for word in Pattern::new(text, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy).atoms {
            let letter = |(at, character)| Letter { character, begins_word: at == 0 };
            letters.extend(word.needle_text().chars().enumerate().map(letter));
            word_ends.extend(letters.len().checked_sub(1));
        }
        let describe = |character| (Class::of(character), matched_by(character, &letters));
        let ascii: Vec<_> = ('\0'..='\x7f').map(describe).collect();
        let by_byte = std::array::from_fn(|byte| match ascii.get(byte) {
            Some((_, matched)) => LetterSet::of(matched.iter().copied()),
            None => LetterSet(u64::MAX),
        });
        Self { letters, word_ends, ascii, by_byte }
    }

    /// The letters that may occur in a text, in any order. This is far quicker to find than a score.
    pub fn letters_in(&self, text: &str) -> LetterSet {
        let mut bits = 0;
        for byte in text.as_bytes() {
            bits |= self.by_byte[usize::from(*byte)].0;
        }
        LetterSet(bits)
    }

    pub fn start(&self) -> Progress<'_> {
        Progress { query: self, matches: vec![Match::default(); self.letters.len()], column: 0, previous: Class::Slash }
    }
}

/// The later letters come first, so that one character never stands for two letters of a word.
fn matched_by(character: char, letters: &[Letter]) -> Vec<usize> {
    let forms = [to_lower_case(character), to_lower_case(normalize(character))];
    (0..letters.len()).rev().filter(|at| forms.contains(&letters[*at].character)).collect()
}

impl Class {
    fn of(character: char) -> Self {
        match character {
            '/' => Self::Slash,
            _ if character.is_lowercase() => Self::Small,
            _ if character.is_uppercase() => Self::Capital,
            _ if character.is_numeric() => Self::Digit,
            _ if character.is_alphabetic() => Self::Caseless,
            _ => Self::Separator,
        }
    }

    fn bonus_after(self, previous: Self) -> i32 {
        match (previous, self) {
            (_, Self::Slash) | (Self::Digit, Self::Digit) => 0,
            (_, Self::Separator) | (Self::Separator, _) => AT_BOUNDARY,
            (Self::Slash, _) => AFTER_SLASH,
            (Self::Small, Self::Capital) | (_, Self::Digit) => AT_HUMP,
            _ => 0,
        }
    }
}

impl Progress<'_> {
    /// Goes back to where `from` stands, and reads `text` from there.
    pub fn read_after(&mut self, from: &Self, text: &str) -> &Self {
        self.matches.copy_from_slice(&from.matches);
        self.column = from.column;
        self.previous = from.previous;
        let query = self.query;
        // In a build for size, decoding each character would take as long as all the rest.
        let mut at = 0;
        while at < text.len() {
            match query.ascii.get(usize::from(text.as_bytes()[at])) {
                Some((class, letters)) => self.step(*class, letters),
                None => self.step_beyond_ascii(text.get(at..).and_then(|rest| rest.chars().next())),
            }
            at += 1;
        }
        self
    }

    /// The letters that have no match yet. Only a text that has them all can complete the query.
    pub fn missing(&self) -> LetterSet {
        LetterSet::of((0..self.matches.len()).filter(|at| self.matches[*at].column == 0))
    }

    /// None unless every word has occurred.
    pub fn score(&self) -> Option<i32> {
        self.query.word_ends.iter().map(|at| Some(self.matches[*at].best_score).filter(|score| *score > 0)).sum()
    }

    /// There is no character at the later bytes of one. An accent that is written apart belongs to the letter before it.
    fn step_beyond_ascii(&mut self, character: Option<char>) {
        if let Some(character) = character.filter(|it| !is_combining_mark(*it)) {
            self.step(Class::of(character), &matched_by(character, &self.query.letters));
        }
    }

    #[inline(always)]
    fn step(&mut self, class: Class, mut letters: &[usize]) {
        self.column += 1;
        while let &[at, ref others @ ..] = letters {
            letters = others;
            let (score, run_bonus) = if self.query.letters[at].begins_word {
                let bonus = class.bonus_after(self.previous);
                (2 * bonus, bonus)
            } else if self.matches[at - 1].column > 0 {
                self.matches[at - 1].extend(self.column, class.bonus_after(self.previous))
            } else {
                continue;
            };
            self.matches[at].replace(self.column, score + MATCH, run_bonus);
        }
        self.previous = class;
    }
}

impl Match {
    /// The score and the run's bonus with which the next letter matches at `column`.
    #[inline(always)]
    fn extend(&self, column: i32, bonus: i32) -> (i32, i32) {
        let after_gap = |reach: i32| (reach - column + 2 - GAP).max(0) + bonus;
        if self.column + 1 < column {
            return (after_gap(self.reach()), bonus);
        }
        let run_bonus = self.run_bonus.max(if bonus >= AT_BOUNDARY { bonus } else { IN_A_RUN });
        let in_run = self.score + run_bonus.max(bonus);
        if in_run > after_gap(self.earlier) { (in_run, run_bonus) } else { (after_gap(self.earlier), bonus) }
    }

    #[inline(always)]
    fn replace(&mut self, column: i32, score: i32, run_bonus: i32) {
        *self = Self { column, score, run_bonus, earlier: self.reach(), best_score: self.best_score.max(score) };
    }

    #[inline(always)]
    fn reach(&self) -> i32 {
        self.earlier.max(self.score + self.column)
    }
}

#[cfg(test)]
mod tests {
    use nucleo_matcher::{Config, Matcher, Utf32Str};
    use proptest::prelude::*;

    use super::*;

    fn score(query: &str, folder: &str, name: &str) -> Option<i32> {
        let query = Query::new(query);
        let mut in_folder = query.start();
        in_folder.read_after(&query.start(), folder);
        let score = query.start().read_after(&in_folder, name).score();
        score.filter(|_| query.letters_in(name).covers(in_folder.missing()))
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(2000))]

        /// The words have two letters or more, since for a single one nucleo stops at the first good match.
        #[test]
        fn scores_are_those_of_nucleo(
            query in "[abAB1./]{2,4}( [ab1_]{2,3})?",
            folder in "([abAB1_ x]{1,9}/){0,4}",
            name in "[abAB1._x]{1,12}",
        ) {
            let pattern = Pattern::new(&query, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy);
            let path = format!("{folder}{name}");
            let theirs = pattern.score(Utf32Str::Ascii(path.as_bytes()), &mut Matcher::new(Config::DEFAULT.match_paths()));
            prop_assert_eq!(score(&query, &folder, &name), theirs.map(u32::cast_signed));
        }
    }

    #[test]
    fn a_plain_letter_matches_one_with_an_accent_however_that_is_written() {
        let plain = score("uber", "src/", "uber.rs");
        assert!(plain.is_some());
        assert_eq!(score("uber", "src/", "Über.rs"), plain);
        assert_eq!(score("uber", "src/", "u\u{308}ber.rs"), plain);
        assert_eq!(score("Über", "src/", "über.rs"), plain);
        assert_eq!(score("über", "src/", "uber.rs"), None);
        assert!(score("文書", "文/", "書.md").is_some());
    }
}
