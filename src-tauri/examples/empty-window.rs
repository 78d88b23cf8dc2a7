//! A Tauri window of Horon's size with one word in it and nothing behind it: the benchmark's baseline.

use std::borrow::Cow;

use tauri::utils::assets::{AssetKey, AssetsIter, CspHash};

struct OneWord;

impl tauri::Assets<tauri::Wry> for OneWord {
    fn get(&self, _key: &AssetKey) -> Option<Cow<'_, [u8]>> {
        Some(Cow::Borrowed(b"<!doctype html><p>Empty</p>"))
    }

    fn iter(&self) -> Box<AssetsIter<'_>> {
        Box::new(std::iter::empty())
    }

    fn csp_hashes(&self, _page: &AssetKey) -> Box<dyn Iterator<Item = CspHash<'_>> + '_> {
        Box::new(std::iter::empty())
    }
}

fn main() -> tauri::Result<()> {
    let mut context = tauri::generate_context!(assets = OneWord);
    context.config_mut().app.windows.iter_mut().for_each(|window| window.create = true);
    tauri::Builder::default().run(context)
}
