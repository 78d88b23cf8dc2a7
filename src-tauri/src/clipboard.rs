//! The system's clipboard. WebKitGTK gives a page no pasted images, so they are fetched here.

use base64::prelude::{BASE64_STANDARD, Engine};
use tauri::AppHandle;
use tauri::image::Image;
use tauri_plugin_clipboard_manager::ClipboardExt;

#[tauri::command(async)]
pub fn copy_text(app: AppHandle, text: String) -> Result<(), String> {
    app.clipboard().write_text(text).map_err(|error| {
        crate::report("could not copy", Err::<(), _>(error));
        "Nothing was copied, as the system's clipboard did not take it. Try again, or select the text and copy it."
            .into()
    })
}

/// A PNG in base64. Not on the main thread, which must be free to answer when the clipboard is the window's own.
#[tauri::command(async)]
pub fn clipboard_image(app: AppHandle) -> Result<Option<String>, String> {
    // The plugin reports a clipboard without an image as an error like any other.
    let Ok(image) = app.clipboard().read_image() else { return Ok(None) };
    let png = encode(&image).map_err(|error| format!("Could not read the clipboard's image: {error}"))?;
    Ok(Some(BASE64_STANDARD.encode(png)))
}

fn encode(image: &Image) -> Result<Vec<u8>, png::EncodingError> {
    let mut png = Vec::new();
    let mut encoder = png::Encoder::new(&mut png, image.width(), image.height());
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(image.rgba())?;
    writer.finish()?;
    Ok(png)
}
