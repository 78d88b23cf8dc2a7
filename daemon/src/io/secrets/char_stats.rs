//! Measures how much of a value is words, which tells what a program drew at random from what a person wrote.

/// For each letter, the letters that commonly follow it in the English of source code.
#[rustfmt::skip]
const FOLLOWERS: [&str; 26] = [
    "bcdfgiklmnprstuvwxy", "aceijlorstuy", "acehiklorstuy", "acdegilorsuy", "abcdefgilmnopqrstuvwxy", "aefilorstuy",
    "aeghilnorsu", "aeiortu", "abcdefgklmnoprstvxz", "aeosu", "aeis", "adefilopstuvy", "abeimopsu",
    "acdefgiklmnoprstuvy", "abcdefgiklmnoprstuvwx", "aehiloprstu", "u", "acdefgiklmnoprstuvwy", "acdefhiklmopstuwy",
    "acdefhilmoprstuy", "abcdefgilmnprst", "aeio", "aehinors", "aceipt", "eilmnops", "aei",
];
/// The marks that names, paths and encoded bytes are made of, beside letters and digits.
const JOINERS: &[u8] = b"-_./+= ";

#[derive(Default)]
pub struct CharStats {
    pub letters: usize,
    pub digits: usize,
    /// The most digits in a row, leaving out sizes such as the one in `sha256`.
    pub longest_number: usize,
    pub words: usize,
    /// The letters and digits that are in no word.
    pub noise: usize,
    /// How many different marks there are, other than joiners.
    pub symbols: u32,
    /// Whether some unbroken run of letters and digits is long and mostly noise.
    has_random_run: bool,
    /// How often a number, a word or a row of capitals directly follows another.
    turns: usize,
    has_both_cases: bool,
}

impl CharStats {
    pub fn of(value: &str) -> Self {
        let mut stats = Self::default();
        for run in value.as_bytes().split(|b| !b.is_ascii_alphanumeric()) {
            stats.add(run);
        }
        let symbols = value.bytes().filter(|b| b.is_ascii_punctuation() && !JOINERS.contains(b));
        stats.symbols = symbols.fold(0u128, |seen, b| seen | 1 << b).count_ones();
        stats.has_both_cases =
            value.bytes().any(|b| b.is_ascii_uppercase()) && value.bytes().any(|b| b.is_ascii_lowercase());
        stats
    }

    /// Whether it has a random run, or is random as a whole though marks cut it into short runs, as in a UUID.
    pub fn is_random(&self) -> bool {
        self.has_random_run || self.length() >= 16 && self.turns >= 5 && self.noise * 2 >= self.length()
    }

    /// Whether it is letters, digits and symbols in no order, as a password manager makes them.
    pub fn is_jumble(&self) -> bool {
        let is_mixed = self.letters >= 4 && (self.digits > 0 || self.has_both_cases) && self.length() >= 9;
        // Many symbols leave few letters side by side, and so few turns.
        self.symbols >= 1 && is_mixed && self.disorder() >= 5 && self.noise * 2 >= self.length()
    }

    /// Whether it is so plainly random that a few bytes of syntax in it are chance.
    pub fn is_opaque(&self) -> bool {
        let is_noise = self.disorder() >= 7 && self.noise * 5 >= self.length() * 3;
        (self.is_random() || self.is_jumble()) && (is_noise || self.disorder() >= 12)
    }

    fn disorder(&self) -> usize {
        self.turns + self.symbols as usize
    }

    fn length(&self) -> usize {
        self.letters + self.digits
    }

    fn add(&mut self, run: &[u8]) {
        let mut noise = 0;
        let mut pieces = 0;
        let mut rest = run;
        while !rest.is_empty() {
            let piece;
            (piece, rest) = rest.split_at(first_piece(rest));
            pieces += 1;
            if piece[0].is_ascii_digit() {
                self.digits += piece.len();
                let is_size = matches!(piece, b"8" | b"16" | b"32" | b"64" | b"128" | b"256" | b"384" | b"512");
                self.longest_number = self.longest_number.max(if is_size { 0 } else { piece.len() });
            } else {
                self.letters += piece.len();
            }
            if is_word(piece) {
                self.words += 1;
            } else {
                noise += piece.len();
            }
        }
        self.noise += noise;
        self.turns += pieces.max(1) - 1;
        let is_mixed = pieces >= 4
            || pieces == 3 && run.len() >= 12 && noise == run.len()
            || run.len() >= 14 && run.iter().any(u8::is_ascii_alphabetic);
        let is_choppy = run.len() >= 16 && pieces * 10 >= run.len() * 3 && noise * 3 >= run.len();
        let is_repeated = run.iter().all(|b| *b == run[0]);
        self.has_random_run |=
            run.len() >= 8 && is_mixed && !is_repeated && (noise * 2 >= run.len() || noise >= 20 || is_choppy);
    }
}

/// The length of the number, the word or the capitals that a run begins with.
fn first_piece(run: &[u8]) -> usize {
    let count = |from: usize, fit: fn(&u8) -> bool| run[from..].iter().take_while(|b| fit(b)).count();
    match (count(0, u8::is_ascii_digit), count(0, u8::is_ascii_uppercase)) {
        (0, capitals @ (0 | 1)) => capitals + count(capitals, u8::is_ascii_lowercase),
        (0, capitals) => capitals - usize::from(run.get(capitals).is_some_and(u8::is_ascii_lowercase)),
        (digits, _) => digits,
    }
}

fn is_word(piece: &[u8]) -> bool {
    let is_rare = |pair: &&[u8]| {
        let followers = FOLLOWERS[usize::from(pair[0].to_ascii_lowercase() - b'a')];
        !followers.as_bytes().contains(&pair[1].to_ascii_lowercase())
    };
    piece.len() >= 3
        && piece.iter().any(|b| b"aeiouy".contains(&b.to_ascii_lowercase()))
        && !piece.iter().all(u8::is_ascii_hexdigit)
        && piece.windows(2).filter(is_rare).count() <= piece.len() / 6
}
