//! Turns the bytes of a Unix terminal into keys and pastes, however they are split among reads. The library says what a
//! key's sequence means; this finds where each ends, and keeps a paste from being taken for keys.

use std::time::Duration;

use crossterm::event::{KeyCode, KeyEvent, KeyEventKind, KeyModifiers};

use super::Input;

const ESC: u8 = 0x1b;
const PASTE_START: &[u8] = b"\x1b[200~";
const PASTE_END: &[u8] = b"\x1b[201~";
/// The silence that ends a key's sequence, a paste without marks, and a paste whose end mark is lost.
const AFTER_KEY: Duration = Duration::from_millis(30);
const AFTER_UNMARKED: Duration = Duration::from_millis(200);
const AFTER_UNENDED: Duration = Duration::from_secs(10);
/// Nobody types this many bytes at once. A script may type one line, which is taken as keys unless it is very long.
const TYPED_LINES: usize = 200;
const TYPED_LINE: usize = 1000;

#[derive(Default)]
pub struct Decoder {
    held: Vec<u8>,
    /// The silence after which the held bytes are to be looked at again.
    patience: Option<Duration>,
}

/// What some bytes begin with.
enum Piece {
    /// Its length, and nothing if it has no meaning.
    Whole(usize, Option<Input>),
    /// That depends on what comes within this time.
    Open(Duration),
}

impl Decoder {
    pub fn push(&mut self, bytes: &[u8]) -> Vec<Input> {
        let is_esc_over = self.held == [ESC] && !matches!(bytes, [b'[' | b'O', ..]);
        let mut inputs = if is_esc_over { self.decode(AFTER_KEY) } else { Vec::new() };
        self.held.extend(bytes);
        // A large paste is not searched again for each read.
        if self.patience > Some(AFTER_KEY) && !self.held.ends_with(PASTE_END) {
            self.patience = Some(AFTER_UNMARKED);
        } else {
            inputs.extend(self.decode(Duration::ZERO));
        }
        inputs
    }

    pub fn patience(&self) -> Option<Duration> {
        self.patience
    }

    /// What is whole, given that nothing has come for so long.
    pub fn decode(&mut self, silence: Duration) -> Vec<Input> {
        let mut inputs = Vec::new();
        let mut at = 0;
        self.patience = None;
        while at < self.held.len() && self.patience.is_none() {
            let rest = &self.held[at..];
            match marked(rest, silence).or_else(|| unmarked(rest, silence)).unwrap_or_else(|| key(rest, silence)) {
                Piece::Whole(length, input) => {
                    at += length;
                    inputs.extend(input);
                }
                Piece::Open(patience) => self.patience = Some(patience),
            }
        }
        self.held = self.held.split_off(at);
        inputs
    }
}

fn marked(bytes: &[u8], silence: Duration) -> Option<Piece> {
    let body = bytes.strip_prefix(PASTE_START)?;
    let Some(first_end) = find(body, PASTE_END) else {
        return Some(if silence < AFTER_UNENDED { Piece::Open(AFTER_UNENDED) } else { paste(bytes.len(), body) });
    };
    if first_end + PASTE_END.len() < body.len() && silence < AFTER_KEY {
        return Some(Piece::Open(AFTER_KEY));
    }
    // Some terminals pass on an end mark that is in the pasted text, and what follows it is no keys.
    let own = &body[..find(&body[first_end..], PASTE_START).map_or(body.len(), |next| first_end + next)];
    let end = own.windows(PASTE_END.len()).rposition(|part| part == PASTE_END).unwrap_or(first_end);
    Some(paste(PASTE_START.len() + end + PASTE_END.len(), &body[..end]))
}

/// Taken for keys, each line of it would be sent as a message.
fn unmarked(bytes: &[u8], silence: Duration) -> Option<Piece> {
    let is_text = |byte: &u8| !byte.is_ascii_control() || b"\t\r\n".contains(byte);
    if !bytes.get(..TYPED_LINES)?.iter().all(is_text) {
        return None;
    }
    if silence < AFTER_UNMARKED {
        return Some(Piece::Open(AFTER_UNMARKED));
    }
    let line = bytes.strip_suffix(b"\r").unwrap_or(bytes);
    if line.contains(&b'\r') || line.contains(&b'\n') {
        return Some(paste(bytes.len(), bytes));
    }
    (line.len() > TYPED_LINE).then(|| paste(line.len(), line))
}

fn paste(length: usize, text: &[u8]) -> Piece {
    Piece::Whole(length, Some(Input::paste(&String::from_utf8_lossy(text))))
}

fn key(bytes: &[u8], silence: Duration) -> Piece {
    let length = match key_length(bytes) {
        Some(length) => length,
        None if silence < AFTER_KEY => return Piece::Open(AFTER_KEY),
        None if bytes.starts_with(&[ESC, ESC]) => 1,
        None => bytes.len(),
    };
    Piece::Whole(length, meaning(&bytes[..length]).map(Input::Key))
}

/// None if more may belong to it.
fn key_length(bytes: &[u8]) -> Option<usize> {
    match bytes {
        [] | [ESC] | [ESC, ESC] | [ESC, b'O'] => None,
        [ESC, b'O', ..] => Some(3),
        [ESC, b'[', b'[', _, ..] => Some(4),
        [ESC, b'[', rest @ ..] => {
            let parameters = rest.iter().position(|byte| !matches!(byte, b' '..=b'?'))?;
            Some(2 + parameters + usize::from(rest[parameters].is_ascii_graphic()))
        }
        // The terminal's late answer to another program, such as the person's editor.
        [ESC, b']' | b'P', b'0'..=b'?', ..] => {
            bytes.iter().position(|byte| *byte == 7).or_else(|| Some(find(bytes, b"\x1b\\")? + 1)).map(|last| last + 1)
        }
        [ESC, ESC, next, ..] if !b"[O".contains(next) || bytes[1..].starts_with(PASTE_START) => Some(1),
        [ESC, rest @ ..] => Some(1 + key_length(rest)?),
        [first, rest @ ..] => {
            let wanted = first.leading_ones().saturating_sub(1) as usize;
            let found = rest.iter().take(wanted).take_while(|byte| byte.leading_ones() == 1).count();
            (found == wanted || found < rest.len()).then_some(1 + found)
        }
    }
}

fn meaning(sequence: &[u8]) -> Option<KeyEvent> {
    match sequence {
        // Some terminals send Alt with an arrow so.
        [ESC, ESC, ..] => return meaning(&sequence[1..]).map(|key| KeyEvent::new(key.code, KeyModifiers::ALT)),
        // Answers, and reports of the mouse, for which nothing here asks.
        [ESC, b']' | b'P', _, ..] | [ESC, b'[', .., b'M' | b'm'] => return None,
        _ => {}
    }
    let terminput::Event::Key(key) = terminput::Event::parse_from(sequence).ok()?? else { return None };
    let key = terminput_crossterm::to_crossterm_key(key);
    let code = match key.code {
        KeyCode::Char(own)
            if !own.is_ascii() && key.modifiers.intersects(KeyModifiers::CONTROL | KeyModifiers::ALT) =>
        {
            KeyCode::Char(latin_key(sequence).unwrap_or(own))
        }
        code => code,
    };
    (key.kind != KeyEventKind::Release).then(|| match (code, key.modifiers) {
        // Without the kitty protocol these are the same bytes, and fingers are used to that.
        (KeyCode::Char('['), KeyModifiers::CONTROL) => KeyCode::Esc.into(),
        (KeyCode::Char('m'), KeyModifiers::CONTROL) => KeyCode::Enter.into(),
        (KeyCode::Char('i'), KeyModifiers::CONTROL) => KeyCode::Tab.into(),
        (code, modifiers) => KeyEvent::new(code, modifiers),
    })
}

/// The kitty protocol also names a key by its place on a US keyboard, so that Ctrl-C is there in a Russian layout too.
fn latin_key(sequence: &[u8]) -> Option<char> {
    let codes = str::from_utf8(sequence).ok()?.split(';').next()?;
    char::from_u32(codes.split(':').nth(2)?.parse().ok()?)
}

fn find(bytes: &[u8], wanted: &[u8]) -> Option<usize> {
    bytes.windows(wanted.len()).position(|part| part == wanted)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The reads follow each other at once, and silence follows them.
    fn decoded<'a>(reads: impl IntoIterator<Item = &'a [u8]>) -> Vec<Input> {
        let mut decoder = Decoder::default();
        let mut inputs: Vec<Input> = reads.into_iter().flat_map(|read| decoder.push(read)).collect();
        while let Some(patience) = decoder.patience() {
            inputs.extend(decoder.decode(patience));
        }
        assert_eq!(decoder.held, b"");
        inputs
    }

    fn held(modifiers: KeyModifiers, code: KeyCode) -> Input {
        Input::Key(KeyEvent::new(code, modifiers))
    }

    fn plain(code: KeyCode) -> Input {
        Input::Key(code.into())
    }

    #[test]
    fn a_key_means_the_same_in_one_read_and_byte_by_byte() {
        let control = |letter| held(KeyModifiers::CONTROL, KeyCode::Char(letter));
        for (sequence, key) in [
            ("\x1b", plain(KeyCode::Esc)),
            ("\x1b[A", plain(KeyCode::Up)),
            ("\x1bOH", plain(KeyCode::Home)),
            ("\x1b[Z", held(KeyModifiers::SHIFT, KeyCode::BackTab)),
            ("日", plain(KeyCode::Char('日'))),
            ("\n", control('j')),
            ("\x1b[27u", plain(KeyCode::Esc)),
            ("\x1b[91;5u", plain(KeyCode::Esc)),
            ("\x1b[99;5u", control('c')),
            ("\x1b[122;133u", control('z')),
            ("\x1b[1089::99;5u", control('c')),
            ("\x1b[45:95;6u", control('_')),
            ("\x1b[9;2u", held(KeyModifiers::SHIFT, KeyCode::BackTab)),
            ("\x1b[13;2u", held(KeyModifiers::SHIFT, KeyCode::Enter)),
            ("\x1b[13;5u", held(KeyModifiers::CONTROL, KeyCode::Enter)),
            ("\x1b[57414u", plain(KeyCode::Enter)),
        ] {
            assert_eq!(decoded([sequence.as_bytes()]), std::slice::from_ref(&key), "{sequence:?}");
            assert_eq!(decoded(sequence.as_bytes().chunks(1)), [key], "{sequence:?}");
        }
    }

    #[test]
    fn esc_is_alt_only_within_a_read() {
        assert_eq!(decoded([&b"\x1bb"[..]]), [held(KeyModifiers::ALT, KeyCode::Char('b'))]);
        assert_eq!(decoded([&b"\x1b\x1b[D"[..]]), [held(KeyModifiers::ALT, KeyCode::Left)]);
        assert_eq!(decoded(b"\x1bb".chunks(1)), [plain(KeyCode::Esc), plain(KeyCode::Char('b'))]);
        assert_eq!(decoded([&b"\x1b\x1b"[..]]), [plain(KeyCode::Esc), plain(KeyCode::Esc)]);
    }

    #[test]
    fn what_is_no_key_takes_none_with_it() {
        let noise: [&[u8]; 6] =
            [b"\xff", b"\xe6\x97", b"\x1b[?62;4c", b"\x1b]11;rgb:0/0/0\x07", b"\x1bP>|x\x1b\\", b"\x1b[1;"];
        for noise in noise {
            assert_eq!(decoded([&[noise, b"\r"].concat()[..]]), [plain(KeyCode::Enter)], "{noise:?}");
        }
    }

    #[test]
    fn nothing_in_a_paste_is_a_key() {
        let sent = b"\x1b[200~a\r\n\xff\0\x1b[201~\r/new\r\x1b[201~\r\x1b[200~b\x1b[201~";
        let first = Input::Paste("a\n\u{fffd}\0\x1b[201~\n/new\n".into());
        assert_eq!(decoded([&sent[..]]), [first, plain(KeyCode::Enter), Input::Paste("b".into())]);
        assert_eq!(decoded(b"\x1b[200~a\r\x1b[201~".chunks(1)), [Input::Paste("a\n".into())]);
        assert_eq!(decoded([&b"\x1b[200~unended\r"[..]]), [Input::Paste("unended\n".into())]);
    }

    #[test]
    fn a_paste_without_marks_is_one_paste_and_a_typed_line_is_keys() {
        let lines = "a line of a log\r".repeat(10_000);
        assert_eq!(decoded(lines.as_bytes().chunks(1022)), [Input::Paste(lines.replace('\r', "\n"))]);
        let long = "x".repeat(5000);
        assert_eq!(decoded(format!("{long}\r").as_bytes().chunks(1022)), [Input::Paste(long), plain(KeyCode::Enter)]);
        assert_eq!(decoded([format!("{}\r", "x".repeat(300)).as_bytes()]).len(), 301);
    }

    #[test]
    fn any_bytes_come_to_an_end() {
        let mut random = fastrand::Rng::with_seed(21);
        let alphabet = b"\x1b\x1b\x1b[[[O]P0012;;:<?~uMR\r\x07\\\xe6\x97\xff";
        for _ in 0..5000 {
            let bytes: Vec<u8> = (0..random.usize(..16)).map(|_| alphabet[random.usize(..alphabet.len())]).collect();
            decoded(bytes.chunks(random.usize(1..16)));
        }
    }
}
