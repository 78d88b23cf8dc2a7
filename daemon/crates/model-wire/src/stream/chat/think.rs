//! Separates a leading `<think>` block from the text that follows it, as the text arrives. A tag later in the text is
//! only text.

use crate::Piece;

const TAGS: [(&str, &str); 2] = [("<think>", "</think>"), ("<thought>", "</thought>")];

#[derive(Default)]
pub struct Think {
    state: State,
    /// What may yet turn out to be a tag.
    held: String,
}

#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    Opening,
    Inside {
        closing: &'static str,
    },
    Closed,
    Text,
}

impl Think {
    pub fn push(&mut self, text: &str, sink: &mut dyn FnMut(Piece<'_>)) {
        self.held += text;
        if let State::Opening = self.state {
            let start = self.held.trim_start();
            if let Some((rest, closing)) = TAGS.iter().find_map(|(tag, end)| Some((start.strip_prefix(tag)?, *end))) {
                self.held = rest.to_owned();
                self.state = State::Inside { closing };
            } else if !TAGS.iter().any(|(tag, _)| tag.starts_with(start)) {
                self.state = State::Text;
            }
        }
        if let State::Inside { closing } = self.state {
            if let Some((thought, rest)) = self.held.split_once(closing) {
                sink(Piece::Reasoning(thought));
                self.held = rest.to_owned();
                self.state = State::Closed;
            } else {
                let partial = self.held.rfind('<').filter(|at| closing.starts_with(&self.held[*at..]));
                let rest = self.held.split_off(partial.unwrap_or(self.held.len()));
                sink(Piece::Reasoning(&std::mem::replace(&mut self.held, rest)));
            }
        }
        if let State::Closed = self.state {
            self.held = self.held.trim_start().to_owned();
            if !self.held.is_empty() {
                self.state = State::Text;
            }
        }
        if let State::Text = self.state {
            self.finish(sink);
        }
    }

    pub fn finish(&mut self, sink: &mut dyn FnMut(Piece<'_>)) {
        let held = std::mem::take(&mut self.held);
        sink(if let State::Inside { .. } = self.state { Piece::Reasoning(&held) } else { Piece::Text(&held) });
    }
}
