//! `generate_image`: has the profile's image model make a picture, and saves it through the journal.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use harness_api::limits::IMAGE_BYTES;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use session_store::record::{FileChange, FileDiff, Image, Seen, Sources, View};

use super::place::Place;
use super::web::{Download, Permitted, Reached};
use super::{Context, Output, Prepared, Tool, ToolError, change};
use crate::boundary::Effect;
use crate::io::files;
use crate::model::provider::{Model, Original, Picture};
use crate::workspace::journal::FileWrite;

const MOST_ORIGINALS: usize = 16;
const LARGEST: usize = 48 << 20;
const DOWNLOAD_LIMIT: Duration = Duration::from_secs(120);

/// It holds the profile's image model.
pub struct GenerateImage(pub Model);

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    prompt: String,
    /// Where to save it
    path: String,
    /// Files to edit or combine
    images: Option<Vec<String>>,
}

struct ImageCall {
    model: Model,
    prompt: String,
    place: Place,
    diff: FileDiff,
    before: Option<Vec<u8>>,
    originals: Vec<Place>,
    context: Arc<Context>,
}

enum Obtained {
    Picture(Vec<u8>),
    /// It may not be fetched from where the endpoint left it.
    Refused(Output),
}

impl Tool for GenerateImage {
    type Input = Input;
    const NAME: &'static str = "generate_image";
    const DESCRIPTION: &'static str = "Make an image from a prompt.";
    const CHANGES_NOTHING: bool = false;

    fn prepare(&self, Input { prompt, path, images }: Input, context: Arc<Context>) -> Result<Prepared, ToolError> {
        let prompt = context.masker.mask(prompt.trim()).text;
        let images = images.unwrap_or_default();
        if prompt.is_empty() {
            return Err(ToolError::new("`prompt` must describe the image."));
        }
        if images.len() > MOST_ORIGINALS {
            return Err(ToolError::new(format!("`images` may name at most {MOST_ORIGINALS} files.")));
        }
        if media_type_by_name(Path::new(&path)).is_none() {
            return Err(ToolError::new("`path` must name a .png, .jpg, .webp or .gif file."));
        }
        let (place, _) = change::destination(&path, &context)?;
        let originals = images.iter().map(|path| Place::new(path, &context)).collect::<Result<Vec<_>, _>>()?;
        let before = replaced(&place, &originals, &context)?;
        let change = FileChange::between(before.is_some(), true);
        let diff = FileDiff { path: place.real.clone(), change, ..FileDiff::default() };
        let arguments = json!({ "prompt": prompt, "path": path, "images": images });
        let effects = originals.iter().map(Place::reading).chain([
            Effect::Tool { name: Self::NAME.into(), arguments },
            Effect::Write { diff: diff.clone(), moved_secrets: Vec::new() },
        ]);
        let effect = Effect::All(effects.collect());
        let cancel = context.cancel.clone();
        let call = ImageCall { model: self.0.clone(), prompt, place, diff, before, originals, context };
        let run = async move {
            // Once the picture is there it is saved, so that the result never disagrees with the disk.
            match cancel.run_until_cancelled(call.obtain()).await.transpose()? {
                Some(Obtained::Picture(bytes)) => call.save(bytes),
                Some(Obtained::Refused(refusal)) => Ok(refusal),
                None => Ok(Output::interrupted()),
            }
        };
        Ok(Prepared::new(effect, run))
    }
}

/// What the file holds now. The model must have seen it, or be giving it as an image to start from.
fn replaced(place: &Place, originals: &[Place], context: &Context) -> Result<Option<Vec<u8>>, ToolError> {
    if originals.iter().any(|original| original.real == place.real) && place.is_open(context) {
        return files::load(&place.real, IMAGE_BYTES as u64).map_err(|error| place.failed("change", &error));
    }
    change::current(place, context)
}

impl ImageCall {
    async fn obtain(&self) -> Result<Obtained, ToolError> {
        let Self { model, prompt, context, .. } = self;
        let originals = self.originals.iter().map(load).collect::<Result<_, _>>()?;
        let url = match model.picture(prompt, originals).await? {
            Picture::Bytes(bytes) => return Ok(Obtained::Picture(bytes)),
            Picture::At(url) => url,
        };
        let download = Download {
            context,
            purpose: "image",
            accept: "image/*",
            largest: LARGEST,
            time_limit: DOWNLOAD_LIMIT,
            permitted: Permitted::Endpoint(&model.profile().base_url),
        };
        let cause = match download.get(url, Sources::default()).await? {
            Reached::Refused(refusal) => return Ok(Obtained::Refused(refusal)),
            Reached::Resource(found) if found.cut => format!("it is over {} MiB", LARGEST >> 20),
            Reached::Resource(found) if found.status.is_success() => return Ok(Obtained::Picture(found.body)),
            Reached::Resource(found) => format!("{} answered {}", crate::io::egress::host(&found.url), found.status),
        };
        Err(ToolError::new(format!("The image was made but could not be fetched: {cause}.")))
    }

    fn save(&self, bytes: Vec<u8>) -> Result<Output, ToolError> {
        let Self { place, before, context, .. } = self;
        let media_type = files::image::media_type(&bytes)
            .ok_or_else(|| ToolError::new("The endpoint's answer is no PNG, JPEG, WebP or GIF. Nothing was saved."))?;
        place.confirm()?;
        let blob = context.workspace.blobs.put(&bytes).map_err(|error| ToolError::new(error.to_string()))?;
        let mut text = format!("Saved {place} ({media_type}, {} bytes).", bytes.len());
        if media_type_by_name(&place.real) != Some(media_type) {
            text += " Its name says another format: rename or convert it.";
        }
        let seen = Seen { path: place.real.clone(), sha256: files::sha256(&bytes), sketch: Vec::new() };
        let change =
            FileWrite { diff: self.diff.clone(), before: before.clone(), after: Some(bytes), permissions: None };
        let conflict = |_| ToolError::new(format!("{place} is not as you last saw it, so it was kept."));
        context.write("generate_image", vec![change], conflict)?;
        context.workspace.read_set.note(&seen);
        let view = View::Image { path: place.real.clone(), image: Image { blob, media_type: media_type.into() } };
        Ok(Output { view: Some(view), seen: vec![seen], ..Output::text(text) })
    }
}

fn load(place: &Place) -> Result<Original, ToolError> {
    place.confirm()?;
    let bytes = files::load(&place.real, IMAGE_BYTES as u64);
    let bytes = bytes.and_then(|bytes| bytes.ok_or(std::io::ErrorKind::NotFound.into()));
    let bytes = bytes.map_err(|error| place.failed("read", &error))?;
    let media_type = files::image::media_type(&bytes)
        .ok_or_else(|| ToolError::new(format!("{place} is no PNG, JPEG, WebP or GIF. Nothing was sent.")))?;
    Ok(Original { path: place.real.clone(), media_type, bytes: bytes.into() })
}

fn media_type_by_name(path: &Path) -> Option<&'static str> {
    match path.extension()?.to_ascii_lowercase().to_str()? {
        "png" => Some("image/png"),
        "jpg" | "jpeg" => Some("image/jpeg"),
        "webp" => Some("image/webp"),
        "gif" => Some("image/gif"),
        _ => None,
    }
}
