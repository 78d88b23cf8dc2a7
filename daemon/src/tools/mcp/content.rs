//! Turns a call's result into what the model gets: text, and the images that models can see.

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

pub async fn output(result: &Value, blobs: &Blobs) -> Output {
    let mut lines = Vec::new();
    let mut images = Vec::new();
    let mut texts = Vec::new();
    for block in result["content"].as_array().into_iter().flatten() {
        let block = block.get("resource").unwrap_or(block);
        let field = |name: &str| block[name].as_str();
        let kind = field("mimeType").unwrap_or("data");
        lines.push(match (field("text"), field("data").or(field("blob")), field("uri")) {
            (Some(text), _, Some(uri)) => format!("[{uri}]\n{text}"),
            (Some(text), ..) => {
                texts.push(text);
                text.to_owned()
            }
            (_, Some(data), _) => match image(data, images.len(), blobs).await {
                Ok((image, note)) => {
                    images.push(image);
                    format!("[image {}] ({note})", images.len())
                }
                Err(cause) => format!("[{kind:.80} left out: {cause}]"),
            },
            (_, _, Some(uri)) => format!("[{}]({uri})", field("name").unwrap_or("link")),
            _ => format!("[content of an unknown kind: {:.200}]", block.to_string()),
        });
    }
    lines.extend(result.get("structuredContent").filter(|value| !is_repeated(value, &texts)).map(Value::to_string));
    let text = if lines.is_empty() { "(no output)".into() } else { lines.join("\n") };
    let status = if result["isError"] == true { ToolStatus::Error } else { ToolStatus::Ok };
    let view = images.first().map(|image| View::Image { path: Default::default(), image: image.clone() });
    Output { status, view, images, ..Output::text(text) }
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

/// Stores the image as endpoints take it, and says what was done to it.
async fn image(data: &str, before: usize, blobs: &Blobs) -> Result<(Image, String), String> {
    let bytes = BASE64_STANDARD.decode(data.replace(['\r', '\n'], "")).map_err(|_| "it is not base64")?;
    media_type(&bytes).ok_or("only PNG, JPEG, GIF and WebP images can be shown")?;
    if bytes.len() > IMAGE_BYTES || before >= MOST_IMAGES {
        return Err(format!("a result may have {MOST_IMAGES} images of {} MiB", IMAGE_BYTES >> 20));
    }
    let Fitted { bytes, media_type, note } = decoder::fit_image(&bytes).await?;
    Ok((Image { blob: blobs.put(&bytes).map_err(|error| error.to_string())?, media_type: media_type.into() }, note))
}
