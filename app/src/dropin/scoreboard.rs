//! The scores that a game reports.

use std::collections::BTreeMap;

use farcouch_dropin::protocol::Score;
use farcouch_rollback::Seat;

/// The longest name of a character, in bytes.
const MAX_CHARACTER: usize = 64;

/// How the players of a round stand.
#[derive(Clone, Debug, Default)]
pub struct Scoreboard {
    /// Their names, in seat order.
    pub players: Vec<String>,
    /// Whom they play as.
    pub characters: BTreeMap<Seat, String>,
    /// Their scores.
    pub points: BTreeMap<Seat, i32>,
    /// Who won the last bout.
    pub winner: Option<Seat>,
    announced: Option<String>,
}

impl Scoreboard {
    pub(super) fn new(players: Vec<String>) -> Self {
        Self { players, ..Self::default() }
    }

    /// Gives a sentence when a bout has ended. A frame that is run again says it all again, in vain.
    pub(super) fn apply(&mut self, score: Score) -> Option<String> {
        match score {
            Score::Starting => *self = Self::new(std::mem::take(&mut self.players)),
            Score::Character(seat, mut name) => {
                name.truncate(name.floor_char_boundary(MAX_CHARACTER));
                self.characters.insert(seat, name);
            }
            Score::Points(seat, points) => drop(self.points.insert(seat, points)),
            Score::Winner(seat) => self.winner = Some(seat),
            Score::Finished => {
                let result = self.result()?;
                let is_news = self.announced.replace(result.clone()).as_ref() != Some(&result);
                return is_news.then_some(result);
            }
        }
        None
    }

    fn result(&self) -> Option<String> {
        let winner = self.winner?;
        let name = self.players.get(winner.index())?;
        let character = self.characters.get(&winner).map(|name| format!(" as {name}"));
        let others = self.points.iter().filter(|&(&seat, _)| seat != winner);
        let best_other = others.map(|(_, points)| points).max();
        let score = self.points.get(&winner).zip(best_other);
        let score = score.map(|(own, other)| format!(", {own} to {other}"));
        Some(format!("{name} wins{}{}.", character.unwrap_or_default(), score.unwrap_or_default()))
    }
}
