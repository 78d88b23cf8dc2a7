//! Makes an image one that every endpoint takes: upright, still, and small enough. One that already is keeps its bytes.

use std::io::Cursor;

use bstr::ByteSlice;
use image::codecs::gif::GifDecoder;
use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngEncoder;
use image::imageops::{self, FilterType};
use image::metadata::Orientation;
use image::{AnimationDecoder, DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Rgb, RgbImage};

/// Endpoints scale a longer side down themselves, or refuse it.
const LONGEST_SIDE: u32 = 2000;
/// A request's twenty images then take 20 MB in base64.
const MOST_BYTES: usize = 750_000;
const MOST_PIXELS: u64 = 100_000_000;
/// An image so many times as high as wide is a page, which is better cut into columns than shrunk to a strip.
const PAGE_SHAPE: u32 = 3;
const GUTTER: u32 = 8;
const GREY: Rgb<u8> = Rgb([128; 3]);

/// Gives its bytes, and says what it was and what was done to it.
pub fn fit(bytes: &[u8]) -> Result<(Vec<u8>, String), String> {
    let format = image::guess_format(bytes).map_err(explain)?;
    let mut decoder = ImageReader::with_format(Cursor::new(bytes), format).into_decoder().map_err(explain)?;
    let (width, height) = decoder.dimensions();
    if u64::from(width) * u64::from(height) > MOST_PIXELS || decoder.total_bytes() > 4 * MOST_PIXELS {
        return Err(format!("its {width}×{height} pixels are over the limit of {} million", MOST_PIXELS / 1_000_000));
    }
    if width == 0 || height == 0 || is_cut_short(bytes, format) {
        return Err("it is damaged: it ends before its picture does".into());
    }
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let is_small = width.max(height) <= LONGEST_SIDE && bytes.len() <= MOST_BYTES;
    if is_small && orientation == Orientation::NoTransforms && !is_animated(bytes, format).map_err(explain)? {
        return Ok((bytes.to_vec(), format!("{width}×{height}")));
    }
    let (picture, note) = arrange(DynamicImage::from_decoder(decoder).map_err(explain)?, orientation);
    let (bytes, (width, height)) = encode(picture, format != ImageFormat::Jpeg).map_err(explain)?;
    Ok((bytes, format!("{note}, shown at {width}×{height}")))
}

fn explain(error: ImageError) -> String {
    match error {
        ImageError::Limits(_) => format!("it is over the limit of {} million pixels", MOST_PIXELS / 1_000_000),
        error => format!("it is damaged ({:.200})", error.to_string().trim()),
    }
}

/// It decodes the image to find out, and so notices damage.
fn is_animated(bytes: &[u8], format: ImageFormat) -> Result<bool, ImageError> {
    if format != ImageFormat::Gif {
        return image::load_from_memory_with_format(bytes, format).map(|_| false);
    }
    // A GIF need not have a palette, but the library reads no frame of such a one.
    Ok(GifDecoder::new(Cursor::new(bytes))?.into_frames().take(2).filter(Result::is_ok).count() == 2)
}

/// The decoders of these two formats fill in what is missing.
fn is_cut_short(bytes: &[u8], format: ImageFormat) -> bool {
    match format {
        ImageFormat::Gif => bytes.rfind(b"\0;").is_none_or(|end| bytes[end + 2..].iter().any(|byte| *byte > b' ')),
        ImageFormat::Jpeg => {
            // The segments before the picture are passed over, as a thumbnail in one has an end marker of its own.
            let mut at = 2;
            while let Some(&[0xff, 0xc0..=0xd7 | 0xdb..=0xfe, high, low]) = bytes.get(at..at + 4) {
                at += 2 + usize::from(u16::from_be_bytes([high, low]));
            }
            bytes.get(at..).is_none_or(|picture| !picture.contains_str(b"\xff\xd9"))
        }
        _ => false,
    }
}

/// Gives the picture upright and within the longest side, and says what it was.
fn arrange(picture: DynamicImage, orientation: Orientation) -> (RgbImage, String) {
    use Orientation::{Rotate90, Rotate90FlipH, Rotate270, Rotate270FlipH};
    let stored = (picture.width(), picture.height());
    let is_sideways = matches!(orientation, Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH);
    let (width, height) = if is_sideways { (stored.1, stored.0) } else { stored };
    let scale_for = |columns: u32| {
        let across = f64::from(LONGEST_SIDE - (columns - 1) * GUTTER) / f64::from(columns) / f64::from(width);
        across.min(f64::from(LONGEST_SIDE * columns) / f64::from(height)).min(1.0)
    };
    let most_columns = if height / PAGE_SHAPE >= width { 16 } else { 1 };
    let columns = (1..=most_columns).rev().max_by(|a, b| scale_for(*a).total_cmp(&scale_for(*b))).unwrap_or(1);
    let mut picture = scaled(picture, scale_for(columns));
    picture.apply_orientation(orientation);
    let picture = opaque(picture);
    if columns == 1 {
        return (picture, format!("{width}×{height}"));
    }
    let step = picture.width() + GUTTER;
    let part = picture.height().div_ceil(columns);
    let mut sheet = RgbImage::from_pixel(columns * step - GUTTER, part, GREY);
    for column in 0..columns {
        imageops::replace(&mut sheet, &picture, (column * step).into(), -i64::from(column * part));
    }
    (sheet, format!("{width}×{height}, cut into {columns} columns that read from left to right"))
}

fn scaled(picture: DynamicImage, scale: f64) -> DynamicImage {
    let [width, height] =
        [picture.width(), picture.height()].map(|side| ((f64::from(side) * scale + 1e-6) as u32).max(1));
    match scale {
        1.0.. => picture,
        0.5.. => picture.resize_exact(width, height, FilterType::Triangle),
        // Averaging is as good from here on, and needs no copy in floating point.
        _ => picture.thumbnail_exact(width, height),
    }
}

/// Lays what is transparent on white, or on black if the picture itself is nearly white.
fn opaque(picture: DynamicImage) -> RgbImage {
    if !picture.color().has_alpha() {
        return picture.into_rgb8();
    }
    let picture = picture.into_rgba8();
    let is_light =
        picture.as_chunks::<4>().0.iter().all(|[color @ .., alpha]| *alpha < 128 || color.iter().all(|it| *it > 200));
    let background = if is_light { 0 } else { 255 };
    let mut flat = RgbImage::new(picture.width(), picture.height());
    for (to, [color @ .., alpha]) in flat.as_chunks_mut::<3>().0.iter_mut().zip(picture.as_chunks::<4>().0) {
        let share = u16::from(*alpha);
        *to = if share == 255 {
            *color
        } else {
            color.map(|it| ((u16::from(it) * share + background * (255 - share)) / 255) as u8)
        };
    }
    flat
}

/// The best encoding that is small enough, and the size that it has.
fn encode(picture: RgbImage, is_lossless: bool) -> Result<(Vec<u8>, (u32, u32)), ImageError> {
    let mut picture = DynamicImage::from(picture);
    let mut bytes = Vec::new();
    if is_lossless {
        picture.write_with_encoder(PngEncoder::new(&mut bytes))?;
        if bytes.len() <= MOST_BYTES {
            return Ok((bytes, (picture.width(), picture.height())));
        }
    }
    let mut quality = 85;
    loop {
        bytes.clear();
        JpegEncoder::new_with_quality(&mut bytes, quality).encode_image(&picture)?;
        if bytes.len() <= MOST_BYTES {
            return Ok((bytes, (picture.width(), picture.height())));
        }
        // The lower quality alone saves about a third.
        let expected = if quality == 85 { 0.65 } else { 1.1 } * bytes.len() as f64;
        picture = scaled(picture, (MOST_BYTES as f64 / expected).sqrt());
        quality = 65;
    }
}
