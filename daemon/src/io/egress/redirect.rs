//! Decides what a redirect may take along, and where it may not lead.

use session_store::record::Sources;
use url::Url;

use super::header::{ACCEPT, ACCEPT_ENCODING, CONTENT_TYPE, HeaderMap, LOCATION, RANGE};
use super::{Body, Error, Method, Redactor, Request, StatusCode, is_loopback};

const MAX_REDIRECTS: usize = 10;

/// Turns `request` into the next hop. False if the answer is not a redirect.
pub fn follow(
    request: &mut Request,
    status: StatusCode,
    answer: &HeaderMap,
    redactor: &Redactor,
) -> Result<bool, Error> {
    let (301..=303 | 307 | 308, Some(location)) = (status.as_u16(), answer.get(LOCATION)) else {
        return Ok(false);
    };
    let from = &request.url;
    let refuse = |problem: String| Error::Redirect { url: redactor.url(from), problem };
    if request.redirects == MAX_REDIRECTS {
        return Err(refuse(format!("more than {MAX_REDIRECTS} times")));
    }
    let to = from.join(&String::from_utf8_lossy(location.as_bytes()));
    let to = to.map_err(|error| refuse(format!("to something that is no URL: {error}")))?;
    let trusted = is_same_site(from, &to);
    let objection = if request.addresses.is_some() {
        None
    } else if from.scheme() == "https" && to.scheme() != "https" {
        Some("is not encrypted")
    } else if is_loopback(&to) && !is_loopback(from) {
        Some("is on this computer")
    } else if !trusted && redactor.finds_any(&to[url::Position::BeforePath..]) {
        Some("would get the key")
    } else {
        None
    };
    if let Some(objection) = objection {
        return Err(refuse(format!("to {}, which {objection}. It was not followed.", redactor.url(&to))));
    }

    // Within one origin a 301 or 302 means that the API has moved. To another it is likely a login page.
    let keeps_body = matches!(status.as_u16(), 307 | 308) || (trusted && status != StatusCode::SEE_OTHER);
    if !keeps_body {
        request.method = Method::GET;
        request.body = Body::Parts(Vec::new());
        request.sources = Sources::default();
        request.headers.remove(CONTENT_TYPE);
    }
    if !trusted {
        let harmless = [ACCEPT, ACCEPT_ENCODING, CONTENT_TYPE, RANGE]
            .map(|name| request.headers.remove(&name).map(|value| (name, value)));
        request.headers = harmless.into_iter().flatten().collect();
    }
    request.url = to;
    request.redirects += 1;
    Ok(true)
}

/// Whether the second URL has the first one's origin, or is that origin encrypted.
pub fn is_same_site(from: &Url, to: &Url) -> bool {
    let is_upgrade = to.scheme() == "https" && from.host() == to.host() && from.port().or(to.port()).is_none();
    is_upgrade || from.origin() == to.origin()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::io::environment::Environment;

    fn hop(from: &str, status: u16, to: &str) -> Result<Request, Error> {
        let mut request = Request::new("turn", Method::POST, from.parse().unwrap(), Environment::default());
        request.headers.insert("x-api-key", "the-key".parse().unwrap());
        request.headers.insert(RANGE, "bytes=5-".parse().unwrap());
        request.body = b"words".to_vec().into();
        let redactor = Redactor::of(&request.url, &request.headers, &request.env);
        let answer = HeaderMap::from_iter([(LOCATION, to.parse().unwrap())]);
        assert!(follow(&mut request, StatusCode::from_u16(status).unwrap(), &answer, &redactor)?);
        Ok(request)
    }

    #[test]
    fn only_the_same_origin_gets_the_headers() {
        for (to, kept) in
            [("/v2", true), ("https://a.test/v1", true), ("http://a.test:81/", false), ("http://b.test/", false)]
        {
            assert_eq!(hop("http://a.test/v1", 307, to).unwrap().headers.contains_key("x-api-key"), kept, "{to}");
        }
    }

    #[test]
    fn a_download_resumes_at_another_host() {
        assert_eq!(hop("https://hub.test/file", 302, "https://cdn.test/file").unwrap().headers[RANGE], "bytes=5-");
    }

    #[test]
    fn a_login_page_does_not_get_the_body() {
        let request = hop("http://a.test/v1", 302, "http://login.test/").unwrap();
        assert!(request.method == Method::GET && matches!(request.body, Body::Parts(parts) if parts.is_empty()));
        assert_eq!(hop("http://a.test/v1", 301, "/v2").unwrap().method, Method::POST);
    }

    #[test]
    fn some_places_are_refused() {
        for to in ["http://a.test/", "https://localhost/", "https://b.test/?k=the-key"] {
            let message = hop("https://a.test/", 307, to).err().unwrap().to_string();
            assert!(message.contains("not followed") && !message.contains("the-key"), "{message}");
        }
    }
}
