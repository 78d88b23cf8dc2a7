//! Keeps a request's images within what endpoints take. The oldest go, and half of them at once, so that the cached
//! prefix is broken once in ten images and not at each.

use super::history::{Entry, Kind};

/// Past this many, some endpoints refuse a request or ask for smaller images. Each image's bytes are bounded too.
const MOST: usize = 20;
const NOTE: &str = "\n[An image was removed here to make room for newer ones. Read it again if you still need it.]";

/// Replaces images by a note if there are too many, and says whether it did. The sizes of the entries are then stale.
pub fn drop_oldest(entries: &mut [Entry]) -> bool {
    let latest_reply = entries.iter().rposition(|entry| entry.step().is_some()).unwrap_or(0);
    let mut holders = Vec::new();
    for (position, entry) in entries.iter_mut().enumerate() {
        // What the model has not seen yet goes only if it must.
        let keep = if position < latest_reply { MOST / 2 } else { MOST };
        match &mut entry.kind {
            Kind::Message(message) => holders.push((keep, &mut message.images, &mut message.text)),
            Kind::Step(step) => {
                holders.extend(step.results.iter_mut().flatten().map(|it| (keep, &mut it.images, &mut it.text)));
            }
        }
    }
    let mut count: usize = holders.iter().map(|(_, images, _)| images.len()).sum();
    if count <= MOST {
        return false;
    }
    for (keep, images, text) in holders {
        let dropped = count.saturating_sub(keep).min(images.len());
        if dropped > 0 {
            images.drain(..dropped);
            text.push_str(NOTE);
            count -= dropped;
        }
    }
    true
}
