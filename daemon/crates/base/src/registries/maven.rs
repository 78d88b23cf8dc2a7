//! Reads Maven's `settings.xml` and `pom.xml`.

use std::ops::Range;

use url::Url;
use xmlparser::{ElementEnd, Token, Tokenizer};

use super::tools::Named;

const DEEPEST: usize = 64;

#[derive(Default)]
pub struct Element<'a> {
    pub name: &'a str,
    /// Where its start tag is in the file.
    pub tag: Range<usize>,
    pub text: String,
    pub children: Vec<Element<'a>>,
}

impl<'a> Element<'a> {
    /// The root, unless the text is not well formed.
    pub fn parse(text: &'a str) -> Option<Self> {
        let mut open: Vec<Self> = vec![Self::default()];
        let shift = text.len() - text.trim_start().len();
        for token in Tokenizer::from(&text[shift..]) {
            match token.ok()? {
                Token::ElementStart { .. } if open.len() > DEEPEST => return None,
                Token::ElementStart { local, span, .. } => {
                    open.push(Self { name: local.as_str(), tag: span.start() + shift..0, ..Self::default() });
                }
                Token::ElementEnd { end: ElementEnd::Open, span } => open.last_mut()?.tag.end = span.end() + shift,
                Token::ElementEnd { end, .. } => {
                    let mut element = open.pop()?;
                    if matches!(end, ElementEnd::Close(_, name) if name.as_str() != element.name) {
                        return None;
                    }
                    element.text = element.text.trim().to_owned();
                    open.last_mut()?.children.push(element);
                }
                Token::Text { text } if !text.trim().is_empty() => open.last_mut()?.text.push_str(&unescaped(&text)),
                Token::Cdata { text, .. } => open.last_mut()?.text.push_str(&text),
                _ => {}
            }
        }
        open.pop().filter(|_| open.is_empty())?.children.pop()
    }

    fn all(&self, name: &str) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(move |child| child.name == name)
    }

    /// The elements in a list, such as each `mirror` in `mirrors`.
    fn items(&self, list: &str) -> impl Iterator<Item = &Self> {
        self.all(list).flat_map(|list| &list.children)
    }

    fn value(&self, name: &str) -> Option<&str> {
        self.all(name).next().map(|child| child.text.as_str()).filter(|text| !text.is_empty())
    }
}

fn unescaped(text: &str) -> String {
    let mut pieces = text.split('&');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once(';').and_then(|(name, rest)| Some((entity(name)?, rest))) {
            Some((character, rest)) => plain.extend([character].into_iter().chain(rest.chars())),
            None => plain.extend(["&", piece]),
        }
    }
    plain
}

fn entity(name: &str) -> Option<char> {
    match name {
        "amp" => Some('&'),
        "lt" => Some('<'),
        "gt" => Some('>'),
        "quot" => Some('"'),
        "apos" => Some('\''),
        _ if let Some(digits) = name.strip_prefix("#x") => char::from_u32(u32::from_str_radix(digits, 16).ok()?),
        _ => char::from_u32(name.strip_prefix('#')?.parse().ok()?),
    }
}

/// The mirrors, the repositories of the file and of its profiles, and the active proxies.
pub fn named_in(text: &str) -> Named {
    let has_any = ["<mirror>", "epository>", "<proxy>"].iter().any(|sign| text.contains(sign));
    let Some(root) = has_any.then(|| Element::parse(text)).flatten() else { return Named::default() };
    let mut named = Named::default();
    for holder in [&root].into_iter().chain(root.items("profiles")) {
        let listed = ["mirrors", "repositories", "pluginRepositories"].into_iter().flat_map(|list| holder.items(list));
        for url in listed.filter(|it| it.value("blocked") != Some("true")).filter_map(|it| it.value("url")) {
            let property = |(name, rest): (&str, &str)| {
                let mut properties = holder.all("properties").chain(root.all("properties"));
                Some(format!("{}{rest}", properties.find_map(|it| it.value(name)).filter(|it| it.len() < 2048)?))
            };
            let filled = url.strip_prefix("${").and_then(|open| open.split_once('}')).and_then(property);
            named.registries.push(filled.unwrap_or_else(|| url.to_owned()));
        }
    }
    named.proxies.extend(root.items("proxies").filter(|it| it.value("active") != Some("false")).filter_map(proxy));
    named
}

/// Its `protocol` says which addresses it is for. Maven speaks plain HTTP to the proxy itself.
fn proxy(element: &Element<'_>) -> Option<String> {
    // Only Maven can read a password in braces, which is encrypted.
    let password = element.value("password").filter(|it| !it.starts_with('{'));
    proxy_address(element.value("host")?, element.value("port").unwrap_or("8080"), element.value("username"), password)
}

/// A proxy from its parts, as Java's tools keep them.
pub fn proxy_address(host: &str, port: &str, user: Option<&str>, password: Option<&str>) -> Option<String> {
    // A variable must stay readable until it is filled in.
    let encoded = |part: &str| match Url::parse("http://host") {
        Ok(mut url) if !part.starts_with("${") => {
            url.set_username(&part.replace('%', "%25").replace('$', "%24")).ok().map(|()| url.username().to_owned())
        }
        _ => Some(part.to_owned()),
    };
    Some(match user.zip(password) {
        Some((user, password)) => format!("http://{}:{}@{host}:{port}", encoded(user)?, encoded(password)?),
        None => format!("http://{host}:{port}"),
    })
}
