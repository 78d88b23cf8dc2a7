//! Turns a call's result, a prompt or a resource into what the model gets: text, and the images that models can see.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use harness_api::limits::IMAGE_BYTES;
use serde_json::Value;
use session_store::Blobs;
use session_store::record::{Image, ToolStatus, View};

use crate::io::decoder::{self, Fitted};
use crate::io::files::image::media_type;
use crate::tools::Output;

const MOST_IMAGES: usize = 8;

#[derive(Default)]
pub struct Content {
    pub text: String,
    pub images: Vec<Fitted>,
    /// Whether there is more in it than notes on what is left out.
    pub is_usable: bool,
}

impl Content {
    /// A prompt becomes one message of the person's, so where it has the model speak too, each part names its speaker.
    pub async fn of_prompt(result: &Value) -> Self {
        let mut content = Self::default();
        let has_replies = items(&result["messages"]).any(|message| message["role"] == "assistant");
        for message in items(&result["messages"]) {
            if !content.text.is_empty() {
                content.text.push('\n');
            }
            if has_replies {
                content.add_line(if message["role"] == "assistant" { "Assistant:" } else { "User:" });
            }
            content.add(&message["content"]).await;
        }
        content
    }

    pub async fn of_resource(result: &Value) -> Self {
        let mut content = Self::default();
        let is_alone = items(&result["contents"]).count() == 1;
        for part in items(&result["contents"]) {
            content.add_headed(part, part["uri"].as_str().filter(|_| !is_alone)).await;
        }
        content
    }

    /// Its text, for a message that has so many images ahead of these.
    pub fn text_after(&self, images: usize) -> String {
        let renumber = |text: String, own| text.replace(&image_label(own), &image_label(images + own));
        (1..=self.images.len()).rev().fold(self.text.clone(), renumber)
    }

    async fn add(&mut self, block: &Value) {
        let block = block.get("resource").unwrap_or(block);
        self.add_headed(block, block["uri"].as_str()).await;
    }

    async fn add_headed(&mut self, block: &Value, heading: Option<&str>) {
        let field = |name: &str| block[name].as_str();
        let headed = |text: &str| heading.map_or_else(|| text.to_owned(), |uri| format!("[{uri}]\n{text}"));
        let line = match (field("text"), field("data").or(field("blob")), field("uri")) {
            (Some(text), ..) => Ok(headed(text)),
            (_, Some(data), _) => {
                let line = self.decode(data, field("blob").is_some(), headed).await;
                line.map_err(|cause| format!("[{:.80} left out: {cause}]", field("mimeType").unwrap_or("data")))
            }
            (_, _, Some(uri)) => Ok(format!("[{}]({uri})", field("name").unwrap_or("link"))),
            _ => Err(format!("[content of an unknown kind: {:.200}]", block.to_string())),
        };
        self.is_usable |= line.is_ok();
        self.add_line(&line.unwrap_or_else(|note| note));
    }

    /// Servers also send text as a resource's blob.
    async fn decode(
        &mut self,
        data: &str,
        may_be_text: bool,
        headed: impl Fn(&str) -> String,
    ) -> Result<String, String> {
        let bytes = BASE64_STANDARD.decode(data.replace(['\r', '\n'], "")).map_err(|_| "it is not base64")?;
        let is_text = |text: &&str| may_be_text && !text.contains('\0') && !text.starts_with("%PDF-");
        if let Some(text) = str::from_utf8(&bytes).ok().filter(is_text) {
            return Ok(headed(text));
        }
        let image = image(&bytes, self.images.len()).await?;
        let line = format!("{} ({})", image_label(self.images.len() + 1), image.note);
        self.images.push(image);
        Ok(line)
    }

    fn add_line(&mut self, line: &str) {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
        self.text.push_str(line);
    }
}

/// Of a tool's call, or of the reading of a resource.
pub async fn output(result: &Value, blobs: &Blobs) -> Output {
    let mut content = Content::of_resource(result).await;
    for block in items(&result["content"]) {
        content.add(block).await;
    }
    let texts: Vec<&str> = items(&result["content"]).filter_map(|block| block["text"].as_str()).collect();
    if let Some(structured) = result.get("structuredContent").filter(|value| !is_repeated(value, &texts)) {
        content.add_line(&structured.to_string());
    }
    let mut images = Vec::new();
    for Fitted { bytes, media_type, .. } in std::mem::take(&mut content.images) {
        match blobs.put(&bytes) {
            Ok(blob) => images.push(Image { blob, media_type: media_type.into() }),
            Err(error) => content.add_line(&format!("[an image is left out: {error}]")),
        }
    }
    let text = if content.text.is_empty() { "(no output)".into() } else { content.text };
    let status = if result["isError"] == true { ToolStatus::Error } else { ToolStatus::Ok };
    let view = images.first().map(|image| View::Image { path: Default::default(), image: image.clone() });
    Output { status, view, images, ..Output::text(text) }
}

fn image_label(number: usize) -> String {
    format!("[image {number}]")
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Whether the texts say all that the structured content does. Servers repeat it as JSON, and their frameworks wrap a
/// plain result in an object with one key.
fn is_repeated(structured: &Value, texts: &[&str]) -> bool {
    let says = |text: &str, value: &Value| {
        let json = text.find(['{', '[']).zip(text.rfind(['}', ']'])).and_then(|(start, end)| text.get(start..=end));
        let parses = |text: &str| serde_json::from_str::<Value>(text).is_ok_and(|parsed| parsed == *value);
        value == text || parses(text) || json.is_some_and(parses)
    };
    let is_said = |value: &Value| {
        let one_by_one = |items: &Vec<Value>| {
            !items.is_empty() && items.len() == texts.len() && texts.iter().zip(items).all(|(text, it)| says(text, it))
        };
        texts.iter().any(|text| says(text, value)) || value.as_array().is_some_and(one_by_one)
    };
    let wrapped = structured.as_object().filter(|fields| fields.len() == 1).and_then(|fields| fields.values().next());
    structured.is_null() || is_said(structured) || wrapped.is_some_and(is_said)
}

/// The image as endpoints take it.
async fn image(bytes: &[u8], before: usize) -> Result<Fitted, String> {
    media_type(bytes).ok_or("only PNG, JPEG, GIF and WebP images can be shown")?;
    if bytes.len() > IMAGE_BYTES || before >= MOST_IMAGES {
        return Err(format!("a result may have {MOST_IMAGES} images of {} MiB", IMAGE_BYTES >> 20));
    }
    decoder::fit_image(bytes).await
}
