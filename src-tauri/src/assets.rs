//! Where the page comes from. A release carries `web/dist` inside it. A debug build reads that folder (or the one in
//! `HORON_WEB_DIST`) at each load, so that a change to the page needs no Rust build.

#[cfg(not(debug_assertions))]
pub fn context() -> tauri::Context {
    tauri::generate_context!()
}

#[cfg(debug_assertions)]
pub fn context() -> tauri::Context {
    let built = concat!(env!("CARGO_MANIFEST_DIR"), "/web/dist");
    let folder = std::env::var_os("HORON_WEB_DIST").unwrap_or_else(|| built.into());
    tauri::generate_context!(assets = on_disk::Folder(folder.into()))
}

#[cfg(debug_assertions)]
mod on_disk {
    use std::borrow::Cow;
    use std::path::{Component, Path, PathBuf};

    use tauri::utils::assets::{AssetKey, AssetsIter, CspHash};

    pub struct Folder(pub PathBuf);

    impl tauri::Assets<tauri::Wry> for Folder {
        fn get(&self, key: &AssetKey) -> Option<Cow<'_, [u8]>> {
            let path = Path::new(key.as_ref().trim_start_matches('/'));
            let inside = path.components().all(|part| matches!(part, Component::Normal(_)));
            inside.then(|| std::fs::read(self.0.join(path)).ok()).flatten().map(Cow::Owned)
        }

        fn iter(&self) -> Box<AssetsIter<'_>> {
            Box::new(std::iter::empty())
        }

        fn csp_hashes(&self, _page: &AssetKey) -> Box<dyn Iterator<Item = CspHash<'_>> + '_> {
            Box::new(std::iter::empty())
        }
    }
}
