//! `cloud_sessions.json`. A destination is checked alike whether a client gave it or a person wrote the file.

use std::fs;
use std::path::Path;

use harness_api::{CloudDestination, ErrorCode, Failure};
use rusty_s3::{Bucket, UrlStyle};
use serde_json::{Map, Value};
use url::Url;

use crate::io::failure::{cannot, invalid};
use crate::io::files;

const FILE: &str = "cloud_sessions.json";

/// Where in which bucket the sessions go.
pub struct Location {
    pub bucket: Bucket,
    /// Ends in `sessions/`.
    pub prefix: String,
}

pub fn configure(home: &Path, destination: Option<&CloudDestination>) -> Result<(), Failure> {
    let file = home.join(FILE);
    let Some(destination) = destination else {
        return files::if_present(fs::remove_file(&file)).map(drop).map_err(|error| cannot("remove", &file, error));
    };
    check(home, destination)?;
    if let CloudDestination::Folder { path } = destination {
        super::make_folders(Path::new(path))?;
    }
    let mut fields = fields(destination);
    fields.retain(|_, value| !value.is_null());
    files::write_private(&file, format!("{:#}\n", Value::Object(fields)).as_bytes())
}

pub fn load(home: &Path) -> Result<Option<CloudDestination>, Failure> {
    let file = home.join(FILE);
    let read = files::if_present(fs::read(&file)).map_err(|error| cannot("read", &file, error))?;
    let Some(bytes) = read else { return Ok(None) };
    let unusable = |why: String| Failure::new(ErrorCode::Config, format!("{} cannot be used: {why}", file.display()));
    let destination = parse(&encoding_rs::UTF_8.decode(&bytes).0).map_err(unusable)?;
    check(home, &destination).map_err(|failure| unusable(failure.message))?;
    Ok(Some(destination))
}

pub fn require(home: &Path) -> Result<CloudDestination, Failure> {
    let message = format!("No destination is set, so nothing was sent. {}", base::advice::SET_DESTINATION.text());
    load(home)?.ok_or_else(|| Failure::new(ErrorCode::Config, message))
}

/// A misspelt key is an error: without its `endpoint`, an upload would go to Amazon.
fn parse(text: &str) -> Result<CloudDestination, String> {
    let written: Map<String, Value> = serde_json::from_str(text).map_err(|error| error.to_string())?;
    let destination = serde_json::from_value(written.clone().into()).map_err(|error| error.to_string())?;
    let known = fields(&destination);
    match written.keys().find(|key| !known.contains_key(*key)) {
        Some(key) if destination != CloudDestination::Unknown => Err(format!("it has the unknown key `{key}`.")),
        _ => Ok(destination),
    }
}

fn fields(destination: &CloudDestination) -> Map<String, Value> {
    serde_json::to_value(destination).and_then(serde_json::from_value).unwrap_or_default()
}

pub fn check(home: &Path, destination: &CloudDestination) -> Result<(), Failure> {
    let CloudDestination::Folder { path } = destination else { return place(destination).map(drop) };
    if !Path::new(path).is_absolute() {
        return Err(invalid(format!("The folder {path:?} is not an absolute path.")));
    }
    let real = |path: &Path| path.ancestors().find_map(|part| part.canonicalize().ok());
    if real(Path::new(path)).zip(home.canonicalize().ok()).is_some_and(|(path, home)| path.starts_with(home)) {
        return Err(invalid(format!("The folder {path} is inside Horon's own home. Choose one outside it.")));
    }
    Ok(())
}

pub fn place(destination: &CloudDestination) -> Result<Location, Failure> {
    let CloudDestination::S3 { bucket, endpoint, region, prefix } = destination else {
        return Err(invalid("The destination's `kind` must be `s3` or `folder`."));
    };
    let region = region.as_deref().unwrap_or("us-east-1");
    for (what, name, extra) in [("bucket", bucket.as_str(), "-._"), ("region", region, "-_")] {
        let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || extra.contains(c));
        if !plain || !name.starts_with(|c: char| c.is_ascii_alphanumeric()) {
            return Err(invalid(format!("{name:?} is not the name of a {what}.")));
        }
    }
    let folders: Vec<_> = prefix.iter().flat_map(|prefix| prefix.split('/')).filter(|part| !part.is_empty()).collect();
    if folders.iter().any(|folder| matches!(*folder, "." | "..")) {
        return Err(invalid("The prefix cannot hold `.` or `..` as a folder."));
    }
    let (url, style) = match endpoint {
        Some(endpoint) => (format!("{}/", endpoint.trim().trim_end_matches('/')), UrlStyle::Path),
        // Amazon's certificate does not cover a name with dots.
        None if bucket.contains('.') => (format!("https://s3.{region}.amazonaws.com"), UrlStyle::Path),
        None => (format!("https://s3.{region}.amazonaws.com"), UrlStyle::VirtualHost),
    };
    // The message leaves the URL out, as it may hold a key.
    let unusable = || invalid("The endpoint must be an http:// or https:// URL, without a password or a query.");
    let plain = |url: &Url| url.username().is_empty() && url.password().is_none() && url.query().is_none();
    let url = Url::parse(&url).ok().filter(plain).ok_or_else(unusable)?;
    let bucket = Bucket::new(url, style, bucket.clone(), region.to_owned()).map_err(|_| unusable())?;
    let prefix = folders.iter().chain(&["sessions"]).map(|folder| format!("{folder}/")).collect();
    Ok(Location { bucket, prefix })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(json: &str) -> Result<String, String> {
        let Location { bucket, prefix } = place(&parse(json)?).map_err(|failure| failure.message)?;
        Ok(bucket.object_url(&prefix).into())
    }

    #[test]
    fn a_destination_gives_the_address_that_its_service_expects() {
        for (fields, expected) in [
            (r#""bucket":"b","region":"eu-west-1""#, "https://b.s3.eu-west-1.amazonaws.com/sessions/"),
            (r#""bucket":"b.c""#, "https://s3.us-east-1.amazonaws.com/b.c/sessions/"),
            (r#""bucket":"b","endpoint":"http://s.test:9","prefix":"/x//y/""#, "http://s.test:9/b/x/y/sessions/"),
            (r#""bucket":"b","endpoint":"https://s.test/storage/s3""#, "https://s.test/storage/s3/b/sessions/"),
        ] {
            assert_eq!(address(&format!(r#"{{"kind":"s3",{fields}}}"#)).as_deref(), Ok(expected));
        }
    }

    #[test]
    fn a_destination_that_could_send_sessions_elsewhere_is_refused() {
        for (fields, cause) in [
            (r#""bucket":"b","endpiont":"http://s.test""#, "unknown key `endpiont`"),
            (r#""bucket":"other.test/b""#, "not the name of a bucket"),
            (r#""bucket":"b","region":"other.test/""#, "not the name of a region"),
            (r#""bucket":"b","prefix":"../c""#, "`..`"),
            (r#""bucket":"b","endpoint":"s.test:9000""#, "http://"),
            (r#""bucket":"b","endpoint":"""#, "http://"),
            (r#""bucket":"b","endpoint":"https://me:secret@s.test""#, "without a password"),
        ] {
            let refusal = address(&format!(r#"{{"kind":"s3",{fields}}}"#)).unwrap_err();
            assert!(refusal.contains(cause), "{fields}: {refusal}");
        }
    }
}
