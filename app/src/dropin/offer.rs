//! What we bring to the room, given the emulator that is connected, and who sits where.

use farcouch_dropin::protocol::Library;
use farcouch_net::room::{MAX_MEMBERS, Member};
use farcouch_net::{MemberId, Offer, Roster, Round, Step, Term, wire};
use farcouch_rollback::{MAX_SEATS, Seat};

use super::{Plug, Setup};

const LIBRARY: &str = "netplay library";

/// How far our set-up is.
pub struct Standing {
    pub offer: Offer,
    pub checklist: Vec<Step>,
    /// The room's game, as an index into the emulator's list.
    pub game: Option<usize>,
}

pub fn standing(setup: &Setup, plug: Option<&Plug>, roster: &Roster, me: MemberId) -> Standing {
    let is_host = me == MemberId::HOST;
    let title = title(setup, roster, me);
    let Some(plug) = plug else {
        let lacks = Some("an emulator".into());
        let step = "Start netplay in an emulator that has Farcouch's ggponet or kailleraclient";
        let spectating = !is_host && setup.part().watching;
        let offer = Offer { game: title, lacks, spectating, ..Offer::default() };
        return Standing { offer, checklist: vec![Step::Todo(step.into())], game: None };
    };
    let hello = &plug.hello;
    let is_ggponet = hello.library == Library::Ggponet;
    let game = hello.games.iter().position(|game| *game == title);
    let game = game.or((hello.games.len() == 1).then_some(0));
    let name = game.map(|game| hello.games[game].clone());

    let hosts_seat = wished_seat(roster.host()).filter(|_| !is_host);
    let spectating = is_ggponet && !is_host && (hello.watching || setup.part().watching);
    let is_left_out = roster.round.as_ref().is_some_and(|round| !round.players.contains(&me));
    let would_watch = spectating || (is_ggponet && is_left_out);
    let (lacks, step) = match &name {
        None if is_host => (
            Some("a game".into()),
            Step::Todo(format!("Choose one of your emulator's {} games", hello.games.len())),
        ),
        None if title.is_empty() => (None, Step::Todo("Wait for the host to choose a game".into())),
        None => {
            (Some(title.clone()), Step::Failed(format!("{title} is not in your emulator's list")))
        }
        Some(_) if is_host && hello.watching => (
            Some("an emulator that plays".into()),
            Step::Failed("The host must play. Start your emulator as a player".into()),
        ),
        Some(_) if hosts_seat.is_some() && hosts_seat == hello.seat => (
            Some("a seat of their own".into()),
            Step::Failed("The host has that side. Start your emulator as the other player".into()),
        ),
        Some(_) if would_watch && needs_trust(setup, roster) => (
            Some("trust in the host".into()),
            Step::Todo("To watch, agree to load this host's state (--trust-host)".into()),
        ),
        Some(name) => (None, Step::Done(format!("The game is {name}"))),
    };
    let terms = [
        (LIBRARY, Some(hello.library.name().into())),
        ("emulator", hello.emulator.clone()),
        ("game", name.clone()),
    ];
    let offer = Offer {
        game: name.unwrap_or_default(),
        // Without states nobody can join a game that has begun, so Kaillera has no spectators.
        seats: if is_ggponet { MAX_MEMBERS } else { MAX_SEATS },
        players: if is_ggponet { 2 } else { MAX_SEATS },
        spectating,
        terms: terms
            .into_iter()
            .filter_map(|(name, value)| Some(Term::new(name, value?)))
            .collect(),
        preparing: game.is_none(),
        lacks,
        details: wire::encode(&hello.seat).into(),
        ..Offer::default()
    };
    let connected = format!("{} is connected through {}", plug.name(), hello.library.name());
    Standing { offer, checklist: vec![Step::Done(connected), step], game }
}

/// The game that the room is for, as far as is known without an emulator.
pub fn title(setup: &Setup, roster: &Roster, me: MemberId) -> String {
    match me {
        MemberId::HOST => setup.choices().title,
        _ => roster.offer().map(|offer| offer.game.clone()).unwrap_or_default(),
    }
}

/// Anyone can list a room, and a crafted state could take over the emulator that loads it.
pub fn needs_trust(setup: &Setup, roster: &Roster) -> bool {
    roster.listed && !setup.part().trusts_host
}

pub fn uses_kaillera(roster: &Roster) -> bool {
    roster.offer().and_then(|offer| offer.term(LIBRARY)) == Some(Library::Kaillera.name())
}

/// The seat that `member`'s emulator was started for.
pub fn wished_seat(member: &Member) -> Option<Seat> {
    wire::decode(&member.offer.as_ref()?.details)?
}

/// The players in seat order: the room's, unless two have asked to change sides.
pub fn seating(roster: &Roster, round: &Round) -> Vec<MemberId> {
    let wish = |id| roster.member(id).and_then(wished_seat);
    match round.players[..] {
        [first, second] if wish(first) == Some(Seat(1)) || wish(second) == Some(Seat(0)) => {
            vec![second, first]
        }
        _ => round.players.iter().copied().take(MAX_SEATS.into()).collect(),
    }
}
