//! Works out from a timeline what undo, redo, a rewind and a restore would each take back, and what is in effect.

use std::collections::{HashMap, HashSet};

use super::point::{Action, Header};

pub struct UndoStack<'a> {
    points: &'a [Header],
    /// The two stacks of undo and redo, each with its next point last.
    done: Vec<&'a Header>,
    undone: Vec<&'a Header>,
}

impl<'a> UndoStack<'a> {
    pub fn of(points: &'a [Header]) -> Self {
        let mut done = Vec::<&Header>::new();
        let mut undone = Vec::new();
        let shift = |ids: &[u64], from: &mut Vec<&'a Header>, to: &mut Vec<&'a Header>| {
            let moved: Vec<_> = from.extract_if(.., |point| ids.contains(&point.id)).collect();
            to.extend(moved.into_iter().rev());
        };
        for point in points {
            match &point.action {
                Action::Unattributed => {}
                Action::Undo { of } => shift(of, &mut done, &mut undone),
                Action::Redo { of } => shift(of, &mut undone, &mut done),
                Action::Edit | Action::Command | Action::Restore { .. } | Action::Damaged => {
                    done.push(point);
                    undone.clear();
                }
            }
        }
        Self { points, done, undone }
    }

    /// Oldest first, as are all lists here.
    pub fn next_undo(&self) -> Vec<&'a Header> {
        top(&self.done)
    }

    /// What undo would take back if nothing had come after this point. None if it is not in effect.
    pub fn undo_only(&self, id: u64) -> Option<Vec<&'a Header>> {
        let at = self.done.iter().position(|point| point.id == id)?;
        (at + 1 == self.done.len() || self.in_effect().contains(&id)).then(|| top(&self.done[..=at]))
    }

    pub fn next_redo(&self) -> Vec<&'a Header> {
        top(&self.undone)
    }

    /// What a rewind to the seq `from` undoes. A restore to an earlier point has taken back all before it already.
    pub fn since(&self, from: u64) -> Vec<&'a Header> {
        let goes_further = |point: &&Header| match point.action {
            Action::Restore { to } => self.points.iter().any(|it| it.id == to && it.origin.seq < from),
            _ => false,
        };
        let start = self.done.iter().rposition(goes_further).map_or(0, |at| at + 1);
        self.done[start..].iter().filter(|point| point.origin.seq >= from).copied().collect()
    }

    /// What going back to before this point takes back. What others may have done is left, unless the point is such.
    pub fn back_to(&self, target: &Header) -> Vec<&'a Header> {
        self.points.iter().filter(|point| is_taken_back(point, target)).collect()
    }

    /// The points whose changes are in the files now, as far as the timeline knows.
    pub fn in_effect(&self) -> HashSet<u64> {
        let mut found = HashSet::new();
        let mut decided = HashMap::new();
        let mut restored_to: Option<&Header> = None;
        for point in self.points.iter().rev() {
            if restored_to.is_some_and(|target| is_taken_back(point, target)) {
                continue;
            }
            if let Action::Undo { of } | Action::Redo { of } = &point.action {
                for id in of {
                    decided.entry(*id).or_insert(matches!(point.action, Action::Redo { .. }));
                }
            }
            if *decided.entry(point.id).or_insert(true) {
                found.insert(point.id);
                if let Action::Restore { to } = point.action {
                    restored_to = self.points.iter().find(|target| target.id >= to);
                }
            }
        }
        found
    }
}

fn is_taken_back(point: &Header, target: &Header) -> bool {
    point.id >= target.id && (point.action != Action::Unattributed || target.action == Action::Unattributed)
}

/// The stack's next point, with the other parts of its call. A command has several if a scan came in between.
fn top<'a>(stack: &[&'a Header]) -> Vec<&'a Header> {
    let Some(next) = stack.last() else { return Vec::new() };
    let is_part =
        |point: &&&Header| point.id == next.id || next.origin.call.is_some() && point.origin.call == next.origin.call;
    let mut parts: Vec<&Header> = stack.iter().rev().take_while(is_part).copied().collect();
    parts.sort_by_key(|point| point.id);
    parts
}

#[cfg(test)]
mod tests {
    use super::super::point::Origin;
    use super::*;

    fn timeline(actions: Vec<Action>) -> Vec<Header> {
        let header = |(action, id)| Header::new(id, action, Origin { seq: id * 10, ..Origin::default() }, &[], &[]);
        actions.into_iter().zip(1..).map(header).collect()
    }

    fn ids(points: Vec<&Header>) -> Vec<u64> {
        points.iter().map(|point| point.id).collect()
    }

    #[test]
    fn calls_that_were_undone_together_are_redone_oldest_first() {
        let points = timeline(vec![Action::Edit, Action::Command, Action::Edit, Action::Undo { of: vec![2, 3] }]);
        let stack = UndoStack::of(&points);
        assert_eq!((ids(stack.next_undo()), ids(stack.next_redo())), (vec![1], vec![2]));
    }

    #[test]
    fn going_back_to_before_an_undone_point_puts_the_earlier_ones_in_effect_again() {
        let undo = |id| Action::Undo { of: vec![id] };
        let mut actions = vec![Action::Edit, Action::Edit, undo(2), undo(1), Action::Restore { to: 2 }];
        assert_eq!(UndoStack::of(&timeline(actions.clone())).in_effect(), HashSet::from([1, 5]));
        actions.push(undo(5));
        assert!(UndoStack::of(&timeline(actions)).in_effect().is_disjoint(&HashSet::from([1, 2, 5])));
    }

    #[test]
    fn a_rewind_does_not_undo_a_restore_that_went_further_back() {
        let points = timeline(vec![Action::Edit, Action::Edit, Action::Restore { to: 1 }, Action::Command]);
        assert_eq!(ids(UndoStack::of(&points).since(15)), [4]);
        assert_eq!(ids(UndoStack::of(&points).since(5)), [1, 2, 3, 4]);
    }
}
