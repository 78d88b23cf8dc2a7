//! A session's files, for clients that do not read the disk.

use harness_api::{
    ErrorCode, Failure, FileBody, FileContent, FileEntries, FileLocations, ListFiles, LocateFiles, ReadFile,
};

use super::{Caller, PAGE_MOST};
use crate::engine::session::Session;
use crate::host::wire;
use crate::workspace::browse::Browser;

pub async fn list(caller: &Caller, params: ListFiles) -> Result<FileEntries, Failure> {
    let session = caller.session(&params.session)?;
    let browser = browser(caller, &session)?;
    params.path.map_or_else(|| Ok(browser.roots()), |path| browser.list(&path))
}

pub async fn read(caller: &Caller, params: ReadFile) -> Result<FileContent, Failure> {
    let session = caller.session(&params.session)?;
    // The person's own view needs no masker, so it works with a broken config too.
    let masker = match session.masker(&caller.env) {
        Err(failure) if caller.device.is_some() => return Err(failure),
        masker => masker.ok(),
    };
    let file = browser(caller, &session)?.read(&params.path, masker.as_ref())?;
    let is_known = params.known.as_ref() == Some(&file.version);
    Ok(if is_known { FileContent { content: FileBody::Unchanged, ..file } } else { file })
}

pub async fn locate(caller: &Caller, params: LocateFiles) -> Result<FileLocations, Failure> {
    if params.paths.len() > PAGE_MOST as usize {
        return Err(Failure::new(ErrorCode::TooLarge, format!("Name at most {PAGE_MOST} paths at once.")));
    }
    let session = caller.session(&params.session)?;
    let files = browser(caller, &session)?.locate(&params.paths, params.search);
    Ok(FileLocations { files: files.iter().map(|file| file.as_deref().map(wire::path)).collect() })
}

/// A paired device is kept to what is shared, and to what the model could show it unasked.
fn browser(caller: &Caller, session: &Session) -> Result<Browser, Failure> {
    session.require_folder()?;
    let added = session.root_settings()?.folders.into_iter().map(|folder| folder.path);
    Ok(Browser {
        cwd: session.created.cwd.clone(),
        project: session.project(),
        added: added.filter(|folder| caller.may_see(folder)).collect(),
        env: caller.env.clone(),
        boundary: caller.device.as_ref().map(|_| session.client_boundary(&caller.env)).transpose()?,
    })
}
