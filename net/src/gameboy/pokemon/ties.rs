//! Settles speed ties in a Gen 1 battle between two consoles that both follow our clock.
//!
//! The game breaks a tie by who drives the clock, so two followers both think they go first. Showing each
//! console slightly different speeds for its opponent, with one side winning every tie, keeps them in step.

use super::format::Part;
use super::party::Party;

const SPEED: usize = 40;
const MAX_STAT: u32 = 999;
/// How far a shown speed may lie from the true one.
const MAX_SHIFT: u32 = 32;
/// The speed at each stat stage, in per cent. The unmodified one comes first.
const STAGES: [u32; 13] = [100, 25, 28, 33, 40, 50, 66, 150, 200, 250, 300, 350, 400];
/// The states to keep in order, as stages and divisors (4 is paralysis). The first that can be met is used.
const AMBITIONS: [(usize, &[u32]); 3] = [(STAGES.len(), &[1, 4]), (1, &[1, 4]), (1, &[1])];

/// Two parties as each is shown to the other's console.
#[derive(Clone, Debug)]
pub struct Settlement {
    pub mine: Party,
    pub theirs: Party,
}

/// The pairs of slots, ours first, that still tie on either console at unmodified speeds.
pub fn left(mine: &Party, theirs: &Party, shown: Option<&Settlement>) -> Vec<(usize, usize)> {
    let (my_shown, their_shown) =
        shown.map_or((mine, theirs), |shown| (&shown.mine, &shown.theirs));
    let pairs =
        (0..mine.count()).flat_map(|ours| (0..theirs.count()).map(move |other| (ours, other)));
    pairs
        .filter(|&(ours, other)| {
            speed(mine, ours) == speed(their_shown, other)
                || speed(my_shown, ours) == speed(theirs, other)
        })
        .collect()
}

/// Settles as many ties as can be; `None` if that is none. We win them if `favoured`, unless the other
/// way settles more. Both players compute this, one of them favoured, and get mirrored results.
pub fn settle(mine: &Party, theirs: &Party, favoured: bool) -> Option<Settlement> {
    let ties = left(mine, theirs, None).len();
    [favoured, !favoured]
        .map(|we_win| Settlement {
            mine: shifted(mine, theirs, we_win),
            theirs: shifted(theirs, mine, !we_win),
        })
        .into_iter()
        .map(|shown| (left(mine, theirs, Some(&shown)).len(), shown))
        .filter(|(left, _)| *left < ties)
        .min_by_key(|(left, _)| *left)
        .map(|(_, shown)| shown)
}

fn shifted(party: &Party, rivals: &Party, wins: bool) -> Party {
    let rivals: Vec<u32> = (0..rivals.count()).map(|slot| speed(rivals, slot)).collect();
    party.with_records(|slot, record| {
        if let Some(shown) = shown_speed(speed(party, slot), &rivals, wins) {
            record[SPEED..SPEED + 2].copy_from_slice(&(shown as u16).to_be_bytes());
        }
    })
}

/// The nearest speed that keeps every order against `rivals` and turns every tie into a win, or a loss.
fn shown_speed(actual: u32, rivals: &[u32], wins: bool) -> Option<u32> {
    AMBITIONS.into_iter().find_map(|(stages, divisors)| {
        let states = |speed: u32| {
            let staged =
                STAGES[..stages].iter().map(move |percent| (speed * percent / 100).min(MAX_STAT));
            staged.flat_map(|speed| divisors.iter().map(move |divisor| (speed / divisor).max(1)))
        };
        let others: Vec<u32> = rivals.iter().flat_map(|&rival| states(rival)).collect();
        let keeps_order = |shown: &u32| {
            states(actual).zip(states(*shown)).all(|(old, new)| {
                others.iter().all(|&other| {
                    if old > other || (old == other && wins) { new > other } else { new < other }
                })
            })
        };
        let nearby =
            (0..=MAX_SHIFT).flat_map(|shift| [actual + shift, actual.saturating_sub(shift)]);
        nearby.filter(|shown| (1..=MAX_STAT).contains(shown)).find(keeps_order)
    })
}

fn speed(party: &Party, slot: usize) -> u32 {
    let record = party.part(Part::Record, slot);
    u16::from_be_bytes([record[SPEED], record[SPEED + 1]]).into()
}
