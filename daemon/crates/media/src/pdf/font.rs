//! What a font's codes mean, and how wide they are.

use std::collections::HashMap;

use bstr::ByteSlice;
use lopdf::{Dictionary, Document, Encoding, Object, dictionary};

use super::MOST_EXPANDED;

const UNKNOWN: &str = "\u{fffd}";

pub struct Font<'a> {
    codes: Codes<'a>,
    /// In ems.
    widths: HashMap<u32, f64>,
    usual_width: f64,
}

enum Codes<'a> {
    /// The text of each byte.
    Single(Vec<String>),
    /// None if the file does not say what they mean.
    Double(Option<Encoding<'a>>),
    /// Those of an East Asian encoding.
    Legacy(&'static encoding_rs::Encoding),
}

pub struct Glyph {
    pub text: String,
    /// In ems.
    pub width: f64,
    /// Word spacing applies to it.
    pub is_space: bool,
}

impl<'a> Font<'a> {
    pub fn new(font: &'a Dictionary, document: &'a Document) -> Self {
        let get = |from: &'a Dictionary, key: &[u8]| from.get_deref(key, document).ok();
        let list = |from, key: &[u8]| get(from, key).map_or_else(Vec::new, |it| items(it, document));
        if let Some(inner) = list(font, b"DescendantFonts").first().and_then(|inner| inner.as_dict().ok()) {
            let usual_width = get(inner, b"DW").and_then(number).unwrap_or(1000.0) / 1000.0;
            return Self { codes: double(font, document), widths: ranges(&list(inner, b"W"), document), usual_width };
        }
        let unit = list(font, b"FontMatrix").first().and_then(|it| number(it)).unwrap_or(0.001);
        let first = get(font, b"FirstChar").and_then(number).unwrap_or(0.0).min(255.0) as u32;
        let widths = (first..).zip(list(font, b"Widths")).filter_map(|(code, it)| Some((code, number(it)? * unit)));
        // The fourteen standard fonts may come without widths.
        let is_fixed =
            get(font, b"BaseFont").and_then(|it| it.as_name().ok()).is_some_and(|it| it.starts_with(b"Courier"));
        let usual_width = if is_fixed { 0.6 } else { 0.5 };
        Self { codes: Codes::Single(single(font, document)), widths: widths.collect(), usual_width }
    }

    pub fn glyphs(&self, bytes: &[u8]) -> Vec<Glyph> {
        let glyph = |code: u32, text: String, is_space| Glyph {
            text,
            width: self.widths.get(&code).copied().unwrap_or(self.usual_width),
            is_space,
        };
        match &self.codes {
            Codes::Single(texts) => {
                bytes.iter().map(|it| glyph((*it).into(), texts[usize::from(*it)].clone(), *it == b' ')).collect()
            }
            Codes::Double(encoding) => {
                let text = |pair: &[u8]| encoding.as_ref()?.bytes_to_string(pair).ok();
                let pairs = bytes.as_chunks::<2>().0.iter();
                pairs
                    .map(|it| glyph(u16::from_be_bytes(*it).into(), text(it).unwrap_or(UNKNOWN.into()), false))
                    .collect()
            }
            Codes::Legacy(encoding) => {
                let glyph =
                    |c: char| Glyph { text: c.into(), width: if c.is_ascii() { 0.5 } else { 1.0 }, is_space: false };
                encoding.decode_without_bom_handling(bytes).0.chars().map(glyph).collect()
            }
        }
    }
}

pub fn number(object: &Object) -> Option<f64> {
    object.as_float().ok().map(f64::from)
}

fn items<'a>(array: &'a Object, document: &'a Document) -> Vec<&'a Object> {
    array.as_array().into_iter().flatten().filter_map(|item| Some(document.dereference(item).ok()?.1)).collect()
}

/// A composite font's widths, which are runs of `first [width…]` or `first last width`.
fn ranges(mut rest: &[&Object], document: &Document) -> HashMap<u32, f64> {
    let code = |object: &Object| number(object).unwrap_or(0.0).min(u16::MAX.into()) as u32;
    let width = |object: &Object| number(object).unwrap_or(0.0) / 1000.0;
    let mut widths = HashMap::new();
    loop {
        rest = match rest {
            [first, list @ Object::Array(_), after @ ..] => {
                widths.extend((code(first)..).zip(items(list, document).into_iter().map(width)));
                after
            }
            [first, last, all, after @ ..] => {
                widths.extend((code(first)..=code(last)).map(|code| (code, width(all))));
                after
            }
            _ => return widths,
        }
    }
}

fn double<'a>(font: &'a Dictionary, document: &'a Document) -> Codes<'a> {
    use encoding_rs::{BIG5, EUC_KR, GBK, SHIFT_JIS, UTF_16BE};
    let name = font.get_deref(b"Encoding", document).and_then(Object::as_name).unwrap_or_default();
    let named =
        [("UCS2", UTF_16BE), ("UTF16", UTF_16BE), ("RKSJ", SHIFT_JIS), ("GB", GBK), ("B5", BIG5), ("KSC", EUC_KR)];
    if let Some((_, encoding)) = named.iter().find(|(part, _)| name.contains_str(part)) {
        return Codes::Legacy(encoding);
    }
    let encoding = font.get_font_encoding_with_limit(document, MOST_EXPANDED).ok();
    Codes::Double(encoding.filter(|encoding| matches!(encoding, Encoding::UnicodeMapEncoding(_))))
}

fn single(font: &Dictionary, document: &Document) -> Vec<String> {
    let encoding = font.get_font_encoding_with_limit(document, MOST_EXPANDED).ok();
    let text = |code: u8| encoding.as_ref()?.bytes_to_string(&[code]).ok();
    let mut texts: Vec<String> = (0..=u8::MAX).map(|code| text(code).unwrap_or_default()).collect();
    // The library gives up on all of a font's names if it does not know one, and does not look into the font's program.
    if !matches!(encoding, Some(Encoding::UnicodeMapEncoding(_) | Encoding::Differences(_))) {
        for (code, name) in glyph_names(font, document).unwrap_or_default() {
            if let Some(text) = meaning(&name, document) {
                texts[usize::from(code)] = text;
            }
        }
    }
    texts
}

fn glyph_names(font: &Dictionary, document: &Document) -> lopdf::Result<Vec<(u8, String)>> {
    let Ok(encoding) = font.get_deref(b"Encoding", document) else {
        let program = font.get_deref(b"FontDescriptor", document)?.as_dict()?.get_deref(b"FontFile", document)?;
        let program = program.as_stream()?.get_plain_content_with_limit(MOST_EXPANDED)?;
        // Its clear part has a `dup 12 /fi put` for each code.
        let clear = program[..program.find("eexec").unwrap_or(0)].to_str_lossy();
        let entry = |text: &str| {
            let (code, name) = text.split_once('/')?;
            Some((code.trim().parse().ok()?, name.split_whitespace().next()?.to_owned()))
        };
        return Ok(clear.split("dup ").filter_map(entry).collect());
    };
    let mut names = Vec::new();
    let mut code = 0;
    for item in items(encoding.as_dict()?.get_deref(b"Differences", document)?, document) {
        match item.as_name() {
            Ok(name) => {
                names.extend(u8::try_from(code).ok().map(|code| (code, name.to_str_lossy().into_owned())));
                code += 1;
            }
            Err(_) => code = item.as_i64()?.min(256),
        }
    }
    Ok(names)
}

/// The text of a glyph's name, such as `eacute`, `uni0410`, `f_i` or `a.sc`.
fn meaning(name: &str, document: &Document) -> Option<String> {
    let part = |name: &str| {
        let hex = name.strip_prefix("uni").or(name.strip_prefix('u')).filter(|hex| hex.len() >= 4);
        hex.and_then(|hex| char::from_u32(u32::from_str_radix(hex, 16).ok()?)).map(String::from).or_else(|| {
            // The library's list of names can be reached only through a font.
            let font = dictionary! { "Type" => "Font", "Encoding" => dictionary! { "Differences" => vec![0.into(), name.into()] } };
            font.get_font_encoding(document).ok()?.bytes_to_string(&[0]).ok().filter(|text| !text.is_empty())
        })
    };
    name.split('.').next()?.split('_').map(part).collect()
}
