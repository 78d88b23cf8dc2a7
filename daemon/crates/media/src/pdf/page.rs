//! Follows a page's drawing as far as it places text. A PDF holds no spaces or lines, only positions, so those are
//! worked out from the gaps. The order is the file's own, which is nearly always that of reading.

use std::collections::{HashMap, HashSet};
use std::io::{self, Read};
use std::rc::Rc;

use bstr::ByteSlice;
use lopdf::content::{Content, Operation};
use lopdf::{Dictionary, Document, Object, ObjectId, Stream};
use unicode_normalization::UnicodeNormalization;

use super::font::{Font, number};
use super::{MOST_EXPANDED, Page, explain, too_large};

/// Forms are parts that a page or another form draws by name.
const DEEPEST_FORM: usize = 16;
/// What drawing a form takes of the page's limit at least, so that forms which multiply each other soon reach it.
const FORM_COST: usize = 4 << 10;
const MOST_TEXT: usize = 1 << 20;
/// Gaps in ems: the least between two words, two lines, and two paragraphs.
const WORD_GAP: f64 = 0.15;
const LINE_GAP: f64 = 0.6;
const PARAGRAPH_GAP: f64 = 1.9;

/// `[a b c d e f]`, as the format writes a transformation.
#[derive(Clone, Copy)]
struct Matrix([f64; 6]);

impl Default for Matrix {
    fn default() -> Self {
        Self::shift(0.0, 0.0)
    }
}

impl Matrix {
    fn shift(x: f64, y: f64) -> Self {
        Self([1.0, 0.0, 0.0, 1.0, x, y])
    }

    fn then(self, Self([g, h, i, j, k, l]): Self) -> Self {
        let Self([a, b, c, d, e, f]) = self;
        Self([a * g + b * i, a * h + b * j, c * g + d * i, c * h + d * j, e * g + f * i + k, e * h + f * j + l])
    }
}

#[derive(Clone, Default)]
struct State<'a> {
    to_page: Matrix,
    /// Where the current line began, and where the next glyph goes.
    line: Matrix,
    pen: Matrix,
    font: Option<Rc<Font<'a>>>,
    size: f64,
    leading: f64,
    letter_spacing: f64,
    word_spacing: f64,
    /// By how much text is wider than its font has it.
    stretch: f64,
}

impl State<'_> {
    fn start_line(&mut self, at: Matrix) {
        self.line = at;
        self.pen = at;
    }

    fn next_line(&mut self, x: f64, y: f64) {
        self.start_line(Matrix::shift(x, y).then(self.line));
    }

    fn advance(&mut self, by: f64) {
        self.pen = Matrix::shift(by * (1.0 + self.stretch), 0.0).then(self.pen);
    }
}

pub struct Reader<'a> {
    document: &'a Document,
    fonts: HashMap<*const Dictionary, Rc<Font<'a>>>,
    /// The forms that were found to hold no text, such as a plot's markers.
    wordless: HashSet<*const Dictionary>,
    text: String,
    /// Where the latest glyph ended on the page, and its size there.
    end: ([f64; 2], f64),
    expanded: usize,
    /// Whether something that the page draws with is missing or corrupt.
    is_damaged: bool,
}

impl<'a> Reader<'a> {
    pub fn new(document: &'a Document) -> Self {
        Self {
            document,
            fonts: HashMap::new(),
            wordless: HashSet::new(),
            text: String::new(),
            end: Default::default(),
            expanded: 0,
            is_damaged: false,
        }
    }

    pub fn read(&mut self, page: ObjectId) -> Page {
        self.text.clear();
        self.expanded = 0;
        let document = self.document;
        let is_sound = |id: &ObjectId| document.get_object(*id).and_then(Object::as_stream).is_ok_and(is_intact);
        self.is_damaged = !document.get_page_contents(page).iter().all(is_sound);
        let (own, inherited) = document.get_page_resources(page).unwrap_or_default();
        let resources = own.or_else(|| document.get_dictionary(*inherited.first()?).ok());
        let content = document.get_page_content_with_limit(page, MOST_EXPANDED).map_err(explain);
        if let Err(cause) = content.and_then(|content| self.draw(&content, resources, State::default(), 0)) {
            return Page::Unreadable(cause);
        }
        for annotation in document.get_page_annotations(page).unwrap_or_default() {
            let text = |key: &[u8]| lopdf::decode_text_string(annotation.get_deref(key, document).ok()?).ok();
            if let Some((name, value)) = text(b"T").zip(text(b"V").or_else(|| text(b"Contents"))) {
                self.text += &format!("\n[{name}: {value}]");
            }
        }
        let text = self.text.trim();
        match text.matches(char::REPLACEMENT_CHARACTER).count() {
            _ if text.is_empty() && self.is_damaged => {
                Page::Unreadable("it is damaged (a page's content is corrupt or missing)".into())
            }
            _ if text.is_empty() => Page::NoText,
            unknown if 2 * unknown > text.chars().count() => {
                Page::Unreadable("its fonts do not say which letters they draw".into())
            }
            _ if self.is_damaged => Page::Text(format!("{text}\n[This page is damaged, so text may be missing.]")),
            _ => Page::Text(text.to_owned()),
        }
    }

    fn draw(
        &mut self,
        content: &[u8],
        resources: Option<&'a Dictionary>,
        mut state: State<'a>,
        depth: usize,
    ) -> Result<(), String> {
        self.expanded += content.len().max(FORM_COST);
        if self.expanded > MOST_EXPANDED || depth > DEEPEST_FORM {
            return Err(too_large());
        }
        if !may_have_text(content) {
            return Ok(());
        }
        let mut saved = Vec::new();
        for Operation { operator, operands } in Content::decode(content).map_err(explain)?.operations {
            let numbers: Vec<f64> = operands.iter().filter_map(number).collect();
            let named = |kind: &[u8]| {
                let all = resources?.get_deref(kind, self.document).ok()?.as_dict().ok()?;
                all.get_deref(operands.first()?.as_name().ok()?, self.document).ok()
            };
            match (operator.as_str(), &numbers[..]) {
                ("q", _) => saved.push(state.clone()),
                ("Q", _) => state = saved.pop().unwrap_or(state),
                ("cm", &[a, b, c, d, e, f]) => state.to_page = Matrix([a, b, c, d, e, f]).then(state.to_page),
                ("BT", _) => state.start_line(Matrix::default()),
                ("Tm", &[a, b, c, d, e, f]) => state.start_line(Matrix([a, b, c, d, e, f])),
                ("Td", &[x, y]) => state.next_line(x, y),
                ("TD", &[x, y]) => {
                    state.leading = -y;
                    state.next_line(x, y);
                }
                ("TL", &[leading]) => state.leading = leading,
                ("Tc", &[spacing]) => state.letter_spacing = spacing,
                ("Tw", &[spacing]) => state.word_spacing = spacing,
                ("Tz", &[percent]) => state.stretch = percent / 100.0 - 1.0,
                ("Tf", &[size]) => {
                    state.font = named(b"Font").and_then(|font| font.as_dict().ok()).map(|font| self.font(font));
                    state.size = size;
                }
                ("Tj" | "TJ", _) => self.show(&operands, &mut state),
                ("T*" | "'" | "\"", _) => {
                    if let [words, letters] = numbers[..] {
                        state.word_spacing = words;
                        state.letter_spacing = letters;
                    }
                    state.next_line(0.0, -state.leading);
                    self.show(&operands[numbers.len()..], &mut state);
                }
                ("Do", _) => match named(b"XObject") {
                    Some(form) => self.form(form, resources, &state, depth)?,
                    None => self.is_damaged = true,
                },
                _ => {}
            }
            if self.text.len() > MOST_TEXT {
                return Err(format!("its text is over the limit of {} MiB for a page", MOST_TEXT >> 20));
            }
        }
        Ok(())
    }

    fn font(&mut self, font: &'a Dictionary) -> Rc<Font<'a>> {
        self.fonts.entry(font).or_insert_with(|| Font::new(font, self.document).into()).clone()
    }

    fn form(
        &mut self,
        object: &'a Object,
        outer: Option<&'a Dictionary>,
        state: &State<'a>,
        depth: usize,
    ) -> Result<(), String> {
        let Ok(form) = object.as_stream() else { return Ok(()) };
        let get = |key: &[u8]| form.dict.get_deref(key, self.document);
        if get(b"Subtype").and_then(Object::as_name).ok() != Some(b"Form")
            || self.wordless.contains(&(&raw const form.dict))
        {
            return Ok(());
        }
        let content = form.get_plain_content_with_limit(MOST_EXPANDED).map_err(explain)?;
        if !is_intact(form) {
            self.is_damaged = true;
        } else if !may_have_text(&content) {
            self.wordless.insert(&form.dict);
        }
        let numbers: Vec<f64> =
            get(b"Matrix").and_then(Object::as_array).into_iter().flatten().filter_map(number).collect();
        let to_page = numbers.try_into().map(Matrix).unwrap_or_default().then(state.to_page);
        let resources = get(b"Resources").and_then(Object::as_dict).ok().or(outer);
        self.draw(&content, resources, State { to_page, ..state.clone() }, depth + 1)
    }

    /// Takes strings, and numbers that move the pen back.
    fn show(&mut self, items: &[Object], state: &mut State<'a>) {
        for item in items {
            match item {
                Object::Array(items) => self.show(items, state),
                Object::String(bytes, _) => {
                    self.is_damaged |= state.font.is_none() && !bytes.is_empty();
                    for glyph in state.font.as_ref().map(|font| font.glyphs(bytes)).unwrap_or_default() {
                        let start = state.pen.then(state.to_page);
                        state.advance(glyph.width * state.size);
                        self.put(&glyph.text, start, state);
                        state.advance(state.letter_spacing + if glyph.is_space { state.word_spacing } else { 0.0 });
                    }
                }
                other => state.advance(number(other).unwrap_or(0.0) / -1000.0 * state.size),
            }
        }
    }

    /// Adds a glyph that reaches from `start` to the pen.
    fn put(&mut self, glyph: &str, Matrix([a, b, c, d, x, y]): Matrix, state: &State<'_>) {
        let size = (state.size * c.hypot(d)).abs();
        let ([last_x, last_y], last_size) = self.end;
        let em = size.max(last_size) * a.hypot(b);
        let along = ((x - last_x) * a + (y - last_y) * b) / em;
        let across = (((y - last_y) * a - (x - last_x) * b) / em).abs();
        if across > LINE_GAP {
            self.text.truncate(self.text.trim_end().len());
            self.text += if across > PARAGRAPH_GAP { "\n\n" } else { "\n" };
        } else if !(-2.0..=WORD_GAP).contains(&along) && !self.text.ends_with([' ', '\n']) && glyph != " " {
            self.text.push(' ');
        }
        // A ligature becomes its letters.
        match glyph.contains(|c| ('\u{fb00}'..='\u{fb06}').contains(&c)) {
            true => self.text.extend(glyph.nfkc()),
            false => self.text.extend(glyph.chars().map(|c| if c.is_control() { ' ' } else { c })),
        }
        let Matrix([.., x, y]) = state.pen.then(state.to_page);
        self.end = ([x, y], size);
    }
}

/// The library passes over a stream that it cannot expand, or gives what it got of it, without a word.
fn is_intact(stream: &Stream) -> bool {
    /// More than any filters make of no content.
    const LONGEST_EMPTY: usize = 32;
    match stream.filters().unwrap_or_default()[..] {
        _ if stream.content.is_empty() => true,
        [] => true,
        [b"FlateDecode"] => {
            let expanded = flate2::read::ZlibDecoder::new(&stream.content[..]);
            io::copy(&mut expanded.take(MOST_EXPANDED as u64), &mut io::sink()).is_ok()
        }
        _ => stream
            .get_plain_content_with_limit(MOST_EXPANDED)
            .is_ok_and(|content| !content.is_empty() || stream.content.len() <= LONGEST_EMPTY),
    }
}

fn may_have_text(content: &[u8]) -> bool {
    content.contains_str("BT") || content.contains_str("Do")
}
