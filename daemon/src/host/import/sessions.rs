//! Copies another agent's latest sessions into Horon's store, one at a time. A repeat finds the earlier copies by what
//! their first records say, and replaces one only if its original has changed and it has not been used here.

mod masking;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use base::policy::{Project, real_path};
use base::text::printable_line;
use base64::prelude::{BASE64_STANDARD, Engine};
use harness_api::{Failure, ImportItem, ImportKind, ImportStatus};
use import::sessions::{Conversation, Listed, Listing, Source};
use session_store::record::{Body, Created, Image, Imported, Record, View};
use session_store::{FORMAT, Summary};

use super::progress::Progress;
use crate::engine::services::Notice;
use crate::engine::session::Sessions;
use crate::io::decoder;
use crate::io::failure::storage;

const MOST_SESSIONS: usize = 50;
const TITLE_CHARS: usize = 120;

struct Import<'a> {
    sessions: &'a Arc<Sessions>,
    /// The other agent's name.
    from: &'static str,
    write: bool,
}

/// Blocks, and must not run beside another import. Whatever fails is an item.
pub async fn import(sessions: &Arc<Sessions>, progress: &mut Progress<'_>, source: &Source) -> Vec<ImportItem> {
    let import = Import { sessions, from: source.agent.title(), write: progress.writes };
    let listing = source.list();
    let unreadable = |(path, error): &(std::path::PathBuf, _)| left_out("Sessions", path, cannot_read(error));
    let mut items: Vec<_> = listing.unreadable.iter().map(unreadable).collect();
    match import.latest(source, &listing, progress).await {
        Ok(more) => items.extend(more),
        Err(failure) => items.push(left_out("Sessions", source.folder(), failure.message)),
    }
    items
}

impl Import<'_> {
    async fn latest(
        &self,
        source: &Source,
        listing: &Listing,
        progress: &mut Progress<'_>,
    ) -> Result<Vec<ImportItem>, Failure> {
        let mut earlier = if listing.sessions.is_empty() { HashMap::new() } else { self.earlier_copies()? };
        let mut unread = listing.sessions.iter();
        let mut items = Vec::new();
        while items.len() < MOST_SESSIONS
            && let Some(listed) = unread.next()
        {
            let copies = earlier.remove(&listed.id).unwrap_or_default();
            let item = match listed.read() {
                Ok(None) => continue,
                Ok(Some(conversation)) => self.session(listed, conversation, &copies, progress).await,
                Err(error) => Ok(left_out(&listed.id, &listed.file, cannot_read(&error))),
            };
            items.push(item.unwrap_or_else(|failure| left_out(&listed.id, &listed.file, failure.message)));
        }
        let older = unread.filter(|listed| !earlier.contains_key(&listed.id)).count();
        let limit = format!("Only the {MOST_SESSIONS} that were used last are copied.");
        let archived = format!("Take one out of the archive in {} to import it.", self.from);
        for (count, kind, detail) in [(older, "older", limit), (listing.archived, "archived", archived)] {
            let name = format!("{count} {kind} session{}", if count == 1 { "" } else { "s" });
            items.extend((count > 0).then(|| left_out(&name, source.folder(), detail)));
        }
        Ok(items)
    }

    /// By their originals' ids. A crash while one was being replaced leaves two.
    fn earlier_copies(&self) -> Result<HashMap<String, Vec<Summary>>, Failure> {
        let store = &self.sessions.services.store;
        let mut copies: HashMap<_, Vec<_>> = HashMap::new();
        for summary in store.ids().map_err(storage)?.iter().filter_map(|id| store.summary(id).ok()) {
            if let Some(imported) = summary.created.imported.as_ref().filter(|imported| imported.from == self.from) {
                copies.entry(imported.session.clone()).or_default().push(summary);
            }
        }
        Ok(copies)
    }

    async fn session(
        &self,
        listed: &Listed,
        mut conversation: Conversation,
        copies: &[Summary],
        progress: &mut Progress<'_>,
    ) -> Result<ImportItem, Failure> {
        let last = conversation.records.last().map(|last| (last.time, last.seq));
        let (until, last_seq) = last.unwrap_or_default();
        let imported = Imported { from: self.from.into(), session: listed.id.clone(), until, last_seq };
        let (current, stale): (Vec<_>, Vec<_>) =
            copies.iter().partition(|copy| copy.created.imported.as_deref() == Some(&imported));
        let (unused, used): (Vec<_>, Vec<_>) = stale.into_iter().partition(|copy| self.is_unused(copy));
        if let Some(copy) = current.first() {
            self.remove(&unused).await?;
            let detail = format!("It is the session {}.", copy.id);
            return Ok(item(name_of(copy), &listed.file, ImportStatus::Present, detail));
        }
        if let Some(copy) = used.first() {
            let detail = format!(
                "It has gone on both in {} and here, so the session {} stays as it is. To have both, fork that one, \
                 delete it and import again.",
                self.from, copy.id
            );
            return Ok(left_out(name_of(copy), &listed.file, detail));
        }
        let cwd = real_path(&conversation.cwd);
        let project = Project::find(&cwd);
        let masker = progress.masker(&project.root, &cwd)?;
        masking::learn(&mut conversation, &masker, &cwd);
        let as_name = |text: &str| format!("{:.TITLE_CHARS$}", printable_line(&masker.mask(text).text));
        conversation.title = conversation.title.as_deref().map(as_name);
        let name = conversation.title.clone().unwrap_or_else(|| as_name(first_words(&conversation.records)));
        let key = format!("session {} {}", self.from, listed.id);
        let version = format!("{until} {last_seq}");
        if copies.is_empty() && progress.earlier(&key) == Some(&version) {
            let detail =
                "You deleted it after an earlier import. To have it again, delete imported.json in Horon's home.";
            return Ok(left_out(&name, &listed.file, detail.into()));
        }
        let mut detail = vec![format!("It is listed under {}.", cwd.display())];
        if !cwd.is_dir() {
            detail.push("That folder is gone, so it can be read and searched, but not continued.".into());
        }
        detail.extend(unused.first().map(|_| "It has changed, and replaces the earlier copy.".into()));
        detail.extend(conversation.losses.clone());
        if !self.write {
            return Ok(item(&name, &listed.file, ImportStatus::New, detail.join(" ")));
        }
        let imported = Some(Box::new(imported));
        let created = Created { format: FORMAT, cwd, project: project.main, imported, ..Created::default() };
        masking::mask(&mut conversation, &masker);
        let images = attach_images(&mut conversation).await;
        let records = self.log(created, conversation, unused.first().copied());
        let services = &self.sessions.services;
        let id = services.store.import(&records, &images).map_err(storage)?;
        services.announce(Notice::Session(id));
        detail.extend(progress.note(&key, &version).err().map(|failure| failure.message));
        detail.extend(self.remove(&unused).await.err().map(|failure| format!("The earlier copy stays too. {failure}")));
        Ok(item(&name, &listed.file, ImportStatus::Copied, detail.join(" ")))
    }

    /// Whether nothing has been done to a copy but naming and archiving, which its successor takes over.
    fn is_unused(&self, copy: &Summary) -> bool {
        let Some(imported) = &copy.created.imported else { return false };
        let Ok(records) = self.sessions.services.store.records(&copy.id) else { return false };
        // The note to the model follows the conversation. What a rewind has taken back is missing from the count.
        let is_copied = |record: &Record| {
            record.seq <= imported.last_seq + 1 || matches!(record.body, Body::Tagged { .. } | Body::Archived { .. })
        };
        records.flatten().filter(is_copied).count() as u64 == copy.last_seq
    }

    async fn remove(&self, copies: &[&Summary]) -> Result<(), Failure> {
        for copy in copies.iter().filter(|_| self.write) {
            self.sessions.delete_unchanged(&copy.id, copy.last_seq).await?;
        }
        Ok(())
    }

    /// The whole log of a copy.
    fn log(&self, created: Created, conversation: Conversation, replaced: Option<&Summary>) -> Vec<Record> {
        let Conversation { title, records, losses, .. } = conversation;
        let from = self.from;
        let notice = [format!("Imported from {from}. What it changed there cannot be undone here.")];
        let opening = [Body::Created(created), Body::Warning { text: [&notice[..], &losses].concat().join(" ") }];
        let note = format!(
            "The conversation so far took place in {from}, another program. Call only the tools that you have now. Its \
             jobs and sub-agents are gone, and files may have changed since."
        );
        let mut tags = replaced.map(|copy| copy.tags.clone()).unwrap_or_default();
        if let Some(title) = title {
            tags.entry("title".into()).or_insert(title);
        }
        let tags = tags.into_iter().map(|(name, value)| Body::Tagged { name, value: Some(value) });
        let archived = replaced.filter(|copy| copy.archived).map(|_| Body::Archived { archived: true });
        let closing = [Body::Note { text: note }].into_iter().chain(tags).chain(archived);

        let (first, last) = records.first().zip(records.last()).map(|(a, b)| (a.time, b.time)).unwrap_or_default();
        let opening: [_; Conversation::FIRST_SEQ as usize - 1] = opening.map(|body| (first, body));
        let middle = records.into_iter().map(|record| (record.time, record.body));
        let timed = opening.into_iter().chain(middle).chain(closing.map(|body| (last, body)));
        // A wrong clock must not keep it at the top of the list.
        let now = session_store::now();
        timed.zip(1..).map(|((time, body), seq)| Record { seq, time: time.min(now), body }).collect()
    }
}

/// Fits each image as a prompt's is fitted, names it in its record, and gives the blobs.
async fn attach_images(conversation: &mut Conversation) -> Vec<Vec<u8>> {
    const LEFT_OUT: &str = "\n[An image that could not be read was left out here.]";
    let mut blobs = Vec::new();
    for (index, encoded) in std::mem::take(&mut conversation.images) {
        let fitted = decoder::fit_image(&BASE64_STANDARD.decode(encoded).unwrap_or_default()).await.ok();
        let image =
            fitted.as_ref().map(|it| Image { blob: base::files::sha256(&it.bytes), media_type: it.media_type.into() });
        blobs.extend(fitted.map(|fitted| fitted.bytes));
        match (&mut conversation.records[index].body, image) {
            (Body::User(prompt), Some(image)) => prompt.images.push(image),
            (Body::User(prompt), None) => {
                prompt.expanded.iter_mut().chain([&mut prompt.text]).for_each(|it| *it += LEFT_OUT)
            }
            (Body::ToolFinished(result), Some(image)) => {
                let path = result.sources.files.first().cloned().unwrap_or_else(|| "image".into());
                result.view.get_or_insert(View::Image { path, image: image.clone() });
                result.images.push(image);
            }
            (Body::ToolFinished(result), None) => result.output += LEFT_OUT,
            _ => {}
        }
    }
    blobs
}

fn first_words(records: &[Record]) -> &str {
    let first = records.iter().find_map(|record| match &record.body {
        Body::User(prompt) if !prompt.text.trim().is_empty() => Some(&*prompt.text),
        _ => None,
    });
    first.unwrap_or("Untitled")
}

fn name_of(copy: &Summary) -> &str {
    copy.tags.get("title").unwrap_or(&copy.preview)
}

fn cannot_read(error: &std::io::Error) -> String {
    format!("It cannot be read: {error}.")
}

fn left_out(name: &str, from: &Path, detail: String) -> ImportItem {
    item(name, from, ImportStatus::LeftOut, detail)
}

fn item(name: &str, from: &Path, status: ImportStatus, detail: String) -> ImportItem {
    ImportItem { kind: ImportKind::Session, name: name.into(), from: from.to_string_lossy().into(), status, detail }
}
