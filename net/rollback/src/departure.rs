//! Agreeing on a leaver's last frame.
//!
//! Those who stay have each received a different amount of the leaver's input, and any of them may
//! have settled frames on it. So each stops listening to the leaver and tells the others all that
//! it has, and the longest account stands. If someone else leaves meanwhile, the telling starts
//! again for both, so an account that reached only some of the players never counts.

use std::collections::BTreeMap;

use crate::track::{HISTORY, Track};
use crate::wire::Message;
use crate::{Frame, Seat, Seats};

pub(crate) struct Departures {
    gone: Seats,
    accounts: Vec<Account>,
}

/// What one player has said about leavers.
#[derive(Clone, Default)]
struct Account {
    inputs: BTreeMap<(Seat, Frame), Box<[u8]>>,
    complete_for: Seats,
}

impl Departures {
    pub fn new(seats: u8) -> Self {
        Self { gone: Seats::default(), accounts: vec![Account::default(); seats.into()] }
    }

    pub fn gone(&self) -> Seats {
        self.gone
    }

    /// Notes a leaver, and returns our account for the others.
    pub fn handle_leaver<'a>(&mut self, leaver: Seat, tracks: &'a [Track]) -> Vec<Message<'a>> {
        self.gone.insert(leaver);
        let hearsay = self.gone.iter().flat_map(|seat| {
            let tail = tracks[seat.index()].tail();
            tail.map(move |(frame, input)| Message::Hearsay { seat, frame, input })
        });
        hearsay.chain([Message::Told(self.gone)]).collect()
    }

    /// Keeps `input` if it could extend `track`, which is `seat`'s.
    pub fn handle_hearsay(
        &mut self,
        from: Seat,
        seat: Seat,
        frame: Frame,
        input: &[u8],
        track: &Track,
    ) {
        let inputs = &mut self.accounts[from.index()].inputs;
        inputs.retain(|&(about, at), _| about != seat || at >= track.end());
        if (track.end()..track.end() + HISTORY).contains(&frame) {
            inputs.insert((seat, frame), input.into());
        }
    }

    pub fn handle_told(&mut self, from: Seat, leavers: Seats) {
        self.accounts[from.index()].complete_for = leavers;
    }

    /// Completes and closes the leavers' tracks, once all of `peers` have given their accounts.
    pub fn conclude(&self, peers: Seats, tracks: &mut [Track]) {
        let accounts = || peers.iter().map(|peer| &self.accounts[peer.index()]);
        if accounts().any(|account| account.complete_for != self.gone) {
            return;
        }
        for seat in self.gone.iter() {
            let track = &mut tracks[seat.index()];
            while let Some(frame) = track.awaited() {
                match accounts().find_map(|account| account.inputs.get(&(seat, frame))) {
                    Some(input) => track.push(input.clone()),
                    None => track.close(),
                }
            }
        }
    }
}
