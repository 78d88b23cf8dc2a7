//! Adds personal instructions to the end of the home's own. A later import replaces them only while they are as it left
//! them.

use harness_api::Failure;
use import::setup::Found;

use super::progress::Progress;
use crate::io::files;

const CHANGED: &str = "You changed or removed its copy after an earlier import, so that stays as it is.";

pub fn copy(progress: &mut Progress<'_>, all: &[Found<String>]) -> Result<(), Failure> {
    // While this file has any text, AGENTS.md is not read.
    let overriding = progress.home.join("AGENTS.override.md");
    let is_overridden = base::text::read_leniently(&overriding).is_some_and(|text| !text.trim().is_empty());
    let file = if is_overridden { overriding } else { progress.home.join("AGENTS.md") };
    let saved = match base::text::read(&file) {
        Ok(saved) => saved.unwrap_or_default(),
        Err(error) => {
            let reason = format!("{} cannot be read: {error}.", file.display());
            all.iter().for_each(|found| progress.leave_out(&found.label, &reason));
            return Ok(());
        }
    };
    let mut text = saved.replace("\r\n", "\n");
    // The home's file may import the other agent's.
    let expanded = progress.env.user_home().and_then(|user| base::catalog::with_imports(&file, user).ok()?);
    let expanded = expanded.unwrap_or_default().text;
    for Found { label, value } in all {
        let key = format!("instructions {} {}", label.name, label.from.display());
        let earlier = progress.earlier(&key);
        let is_shortened = earlier.is_some_and(|earlier| earlier != value && position(&text, earlier).is_some());
        let is_linked = base::policy::real_path(&file) == base::policy::real_path(&label.from);
        let is_there = position(&text, value).or(position(&expanded, value)).is_some();
        if is_linked || is_there && !is_shortened {
            progress.present(label);
            continue;
        }
        let (changed, place) = match earlier.map(|earlier| (position(&text, earlier), earlier.len())) {
            Some((Some(at), length)) => {
                ([&text[..at], value, &text[at + length..]].concat(), "In place of its earlier copy in")
            }
            Some((None, _)) => {
                progress.leave_out(label, CHANGED);
                continue;
            }
            None if text.trim().is_empty() => (format!("{value}\n"), "To"),
            None => (format!("{}\n\n{value}\n", text.trim_end_matches('\n')), "To the end of"),
        };
        let too_large =
            (changed.len() as u64 > base::text::LARGEST).then(|| format!("{} would pass 1 MiB.", file.display()));
        match too_large.or_else(|| progress.objection_to_place(&file, progress.has_secret(value))) {
            Some(reason) => progress.leave_out(label, reason),
            None => {
                progress.add(label, format!("{place} {}.", file.display()), &key, value);
                text = changed;
            }
        }
    }
    let text = if saved.contains("\r\n") { text.replace('\n', "\r\n") } else { text };
    progress.write(|| files::write_private(&file, text.as_bytes()))
}

/// Where a text stands in another as whole lines.
fn position(text: &str, part: &str) -> Option<usize> {
    format!("\n{text}\n").find(&format!("\n{part}\n"))
}
