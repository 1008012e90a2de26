//! Runs a game from its profile.

use std::convert::Infallible;

use super::bout::{Bout, Message, Restart};
use super::relay::Rules;
use crate::gameboy::profile::{Profile, Relay, Step};
use crate::gameboy::status::Phase;

pub async fn play(bout: &mut Bout<'_>, profile: &Profile) -> Result<Infallible, Restart> {
    bout.station.report.phase(Phase::Connecting, "Bring the game to where it waits for a link");
    for step in &profile.setup {
        match *step {
            Step::Send { byte, until } => {
                bout.send_until(byte, profile.gap, |reply| {
                    until.is_none_or(|until| until == reply)
                })
                .await?;
            }
            Step::Ready(ref text) => {
                bout.choose(text, 0x00..=0xFE, Some(profile.idle)).await?;
            }
        }
    }
    let all_but_idle: Vec<[u8; 2]> =
        (0..=u8::MAX).filter(|&byte| byte != profile.idle).map(|byte| [byte; 2]).collect();
    let events = match profile.relay {
        Relay::Lockstep => return lockstep(bout, profile).await,
        Relay::Latest => &profile.events,
        Relay::Stream => &all_but_idle,
    };
    let (gap, idle, state) = (profile.gap, profile.idle, &profile.state);
    bout.relay(&Rules { gap, idle, state, events, escape: None, endings: None, title: None })
        .await?;
    unreachable!("a round with no endings does not end")
}

async fn lockstep(bout: &mut Bout<'_>, profile: &Profile) -> Result<Infallible, Restart> {
    bout.station.report.phase(Phase::Playing, "Play");
    let mut theirs = profile.idle;
    loop {
        let mine = bout.send(theirs, profile.gap).await?;
        bout.watch(mine != 0xFF);
        bout.tell(Message::Event(mine));
        theirs = loop {
            if let Message::Event(byte) = bout.next_message().await? {
                break byte;
            }
        };
    }
}
