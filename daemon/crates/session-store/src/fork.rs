//! Copies a session into a new one. Lines keep their bytes, so their seqs, to which compactions refer, and their
//! kinds, known or not.

use std::collections::HashSet;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::error::At;
use crate::history::next_shown;
use crate::reader::Entry;
use crate::record::{Answer, Body, Created, Mode, Record, Settings, TurnEnd, TurnStatus};
use crate::state::State;
use crate::store::LOG;
use crate::{Blobs, Error, FORMAT, Result, SessionId, Store, codec, disk};

/// These make a session one of several attempts at a prompt, which its copy is not.
const OWN_TAGS: [&str; 3] = ["attempts", "attempt", "kept"];

/// Where a copy ends.
struct Cut {
    /// The first seq that is left out.
    at: u64,
    mid_turn: bool,
}

/// What a copy does not take from its original.
struct Changes {
    cwd: PathBuf,
    worktree: Option<String>,
    settings: Settings,
    more: Vec<Body>,
}

impl Store {
    /// The copy has the conversation up to the message with the seq `before`, and the present settings, provider and
    /// tags. It has no queue and no ledger, and is not archived.
    pub fn fork(&self, id: &SessionId, before: Option<u64>) -> Result<SessionId> {
        let state = self.state(id)?;
        state.check_format()?;
        let cut = self.cut(&state, before)?;
        let present = || Ok(state.fold.summary.settings.clone());
        let settings = before.map_or_else(present, |seq| self.settings_before(id, seq))?;
        let Created { cwd, worktree, .. } = state.fold.summary.created.clone();
        self.build_copy(&state, &cut, Changes { cwd, worktree, settings, more: Vec::new() })
    }

    /// A copy of the whole conversation that works in another folder of the project, and ends with the records `more`.
    pub fn fork_into(
        &self,
        id: &SessionId,
        cwd: &Path,
        worktree: Option<String>,
        more: Vec<Body>,
    ) -> Result<SessionId> {
        let state = self.state(id)?;
        state.check_format()?;
        let settings = state.fold.summary.settings.clone();
        self.build_copy(&state, &self.cut(&state, None)?, Changes { cwd: cwd.into(), worktree, settings, more })
    }

    fn build_copy(&self, state: &State, cut: &Cut, changes: Changes) -> Result<SessionId> {
        let copy = SessionId::random();
        self.build(&copy, |folder, blobs| self.copy(state, cut, changes, folder, blobs))?;
        Ok(copy)
    }

    /// The settings for going back to the message with the seq `before`. They are the present ones, unless that message was
    /// sent in plan mode and a plan's approval, which is now taken back, has ended that.
    pub fn settings_before(&self, id: &SessionId, before: u64) -> Result<Settings> {
        let state = self.state(id)?;
        let mut settings = state.fold.summary.settings.clone();
        let mut reader = state.reader(self)?;
        let mut was_planning = false;
        while let Some(Entry { line, .. }) = next_shown(&mut reader, &state)? {
            match line.body {
                Body::TurnStarted { mode, .. } if line.seq < before => was_planning = mode == Mode::Plan,
                Body::QuestionAnswered { answer: Some(Answer::Plan { .. }), .. } if line.seq < before => {
                    was_planning = false
                }
                Body::QuestionAnswered { answer: Some(Answer::Plan { .. }), .. } if was_planning => {
                    settings.mode = Mode::Plan
                }
                _ if line.seq >= before && !was_planning => break,
                _ => {}
            }
        }
        Ok(settings)
    }

    fn cut(&self, state: &State, before: Option<u64>) -> Result<Cut> {
        let mut reader = state.reader(self)?;
        // The start of the turn that is open, and whether it has a message yet.
        let mut turn = None;
        while let Some(Entry { line, .. }) = next_shown(&mut reader, state)? {
            match (line.body, turn) {
                (Body::User(_), Some((start, false))) if before == Some(line.seq) => {
                    return Ok(Cut { at: start, mid_turn: false });
                }
                (Body::User(_), _) if before == Some(line.seq) => {
                    return Ok(Cut { at: line.seq, mid_turn: turn.is_some() });
                }
                (Body::TurnStarted { .. }, _) => turn = Some((line.seq, false)),
                (Body::User(_) | Body::Assistant(_), Some((start, _))) => turn = Some((start, true)),
                (Body::TurnEnded(_), _) => turn = None,
                _ => {}
            }
        }
        match before {
            Some(seq) => Err(Error::Invalid(format!("{seq} is not the seq of one of the person's messages"))),
            None => Ok(Cut { at: state.fold.summary.last_seq + 1, mid_turn: turn.is_some() }),
        }
    }

    fn copy(&self, state: &State, cut: &Cut, changes: Changes, folder: &Path, blobs: &Blobs) -> Result<()> {
        let Changes { cwd, worktree, settings, more } = changes;
        let summary = &state.fold.summary;
        let path = folder.join(LOG);
        let mut out = BufWriter::new(disk::open_to_write(&path, true).at("create", &path)?);
        let mut write = |bytes: &[u8]| out.write_all(bytes).at("write", &path);
        let encode = |seq, body| {
            let mut line = Vec::new();
            codec::encode(&Record { seq, time: disk::now(), body }, blobs, &mut line).map(|()| line)
        };
        let Created { project, agent, .. } = summary.created.clone();
        let forked_from = Some(summary.id.to_string());
        write(&encode(
            1,
            Body::Created(Created { format: FORMAT, cwd, project, worktree, forked_from, agent, ..Created::default() }),
        )?)?;

        let mut named = HashSet::new();
        let mut reader = state.reader(self)?;
        while let Some(Entry { line, raw }) = next_shown(&mut reader, state)? {
            match line.body {
                _ if line.seq >= cut.at || line.seq == 1 => {}
                Body::Routed(_) | Body::Tagged { .. } | Body::Archived { .. } => {}
                Body::Created(_) | Body::Queued { .. } | Body::Withdrawn { .. } => {}
                warning if raw.is_empty() => write(&encode(line.seq, warning)?)?,
                _ => {
                    write(&raw)?;
                    write(b"\n")?;
                    // Whatever kind a record is, it names a blob by a string of 64 digits.
                    named.extend(raw.split(|byte| *byte == b'"').filter(|part| part.len() == 64).map(<[u8]>::to_vec));
                }
            }
        }
        let end =
            cut.mid_turn.then(|| Body::TurnEnded(TurnEnd { status: TurnStatus::Cancelled, ..TurnEnd::default() }));
        let tags = summary.tags.clone().into_iter().filter(|(name, _)| !OWN_TAGS.contains(&name.as_str()));
        let tags = tags.map(|(name, value)| Body::Tagged { name, value: Some(value) });
        let route = summary.routing.route.clone().filter(|_| summary.routing.recorded).map(Body::Routed);
        let closing = end.into_iter().chain([Body::Configured(settings)]).chain(route).chain(tags).chain(more);
        for (seq, body) in (cut.at.max(2)..).zip(closing) {
            write(&encode(seq, body)?)?;
        }
        out.flush().at("write", &path)?;
        self.copy_blobs(&summary.id, state.source, folder, blobs, |name| named.contains(name.as_bytes()))
    }
}
