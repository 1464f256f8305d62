//! The variants that a case is measuring. One that turns out unsupported or wrong leaves, and the others go on.

use indexmap::IndexMap;

use crate::player::Player;
use crate::{Error, ErrorKind, Result};

#[derive(Default)]
pub(super) struct Lineup {
    /// By name: the baseline, the others, and the control.
    pub players: IndexMap<String, Player>,
    /// Those that have left since this was last emptied, and why. The reference may be among them.
    pub dropped: Vec<(String, Error)>,
}

impl Lineup {
    pub fn names(&self) -> Vec<String> {
        self.players.keys().cloned().collect()
    }

    /// Passes on what `name` did. If that failed in a way that concerns `name` alone, it leaves.
    pub fn unless_dropped<T>(&mut self, name: &str, outcome: Result<T>) -> Result<Option<T>> {
        match outcome {
            Err(error) if matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::WrongImage) => {
                self.players.shift_remove(name);
                self.dropped.push((name.to_owned(), error));
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    /// Does `work` with one variant, unless it has left or leaves now.
    pub fn draw<T>(&mut self, name: &str, work: impl FnOnce(&mut Player) -> Result<T>) -> Result<Option<T>> {
        let Some(outcome) = self.players.get_mut(name).map(work) else { return Ok(None) };
        self.unless_dropped(name, outcome).map_err(|error| error.context(format!("drawing `{name}`")))
    }

    /// Does `work` with each in turn, and returns the results of those that stay.
    pub fn draw_each<T>(
        &mut self,
        mut work: impl FnMut(&mut Player) -> Result<T>,
    ) -> Result<IndexMap<String, T>> {
        let mut results = IndexMap::new();
        for name in self.names() {
            results.extend(self.draw(&name, &mut work)?.map(|result| (name, result)));
        }
        Ok(results)
    }
}
