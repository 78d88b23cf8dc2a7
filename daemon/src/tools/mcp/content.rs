//! Turns a call's result into what the model gets: text, and the images that models can see.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use harness_api::limits::IMAGE_BYTES;
use serde_json::Value;
use session_store::Blobs;
use session_store::record::{Image, ToolStatus, View};

use crate::io::files::image::media_type;
use crate::tools::Output;

const MOST_IMAGES: usize = 8;

pub fn output(result: &Value, blobs: &Blobs) -> Output {
    let (mut lines, mut images, mut has_text) = (Vec::new(), Vec::new(), false);
    for block in result["content"].as_array().into_iter().flatten() {
        let block = block.get("resource").unwrap_or(block);
        let field = |name: &str| block[name].as_str();
        let kind = field("mimeType").unwrap_or("data");
        lines.push(match (field("text"), field("data").or(field("blob")), field("uri")) {
            (Some(text), _, Some(uri)) => format!("[{uri}]\n{text}"),
            (Some(text), ..) => {
                has_text = true;
                text.to_owned()
            }
            (_, Some(data), _) => match image(data, images.len(), blobs) {
                Ok(image) => {
                    images.push(image);
                    format!("[image {}]", images.len())
                }
                Err(cause) => format!("[{kind:.80} left out: {cause}]"),
            },
            (_, _, Some(uri)) => format!("[{}]({uri})", field("name").unwrap_or("link")),
            _ => format!("[content of an unknown kind: {:.200}]", block.to_string()),
        });
    }
    // Servers repeat structured content as text, or else give it alone.
    lines.extend(result.get("structuredContent").filter(|value| !has_text && !value.is_null()).map(Value::to_string));
    let text = if lines.is_empty() { "(no output)".into() } else { lines.join("\n") };
    let status = if result["isError"] == true { ToolStatus::Error } else { ToolStatus::Ok };
    let view = images.first().map(|image| View::Image { path: Default::default(), image: image.clone() });
    Output { status, view, images, ..Output::text(text) }
}

fn image(data: &str, before: usize, blobs: &Blobs) -> Result<Image, String> {
    let bytes = BASE64_STANDARD.decode(data.replace(['\r', '\n'], "")).map_err(|_| "it is not base64")?;
    let media_type = media_type(&bytes).ok_or("only PNG, JPEG, GIF and WebP images can be shown")?.into();
    if bytes.len() > IMAGE_BYTES || before >= MOST_IMAGES {
        return Err(format!("a result may have {MOST_IMAGES} images of {} MiB", IMAGE_BYTES >> 20));
    }
    Ok(Image { blob: blobs.put(&bytes).map_err(|error| error.to_string())?, media_type })
}
