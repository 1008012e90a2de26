//! What a room of sixteen costs its host, which is the real `farcouch-cli`.

use std::fs;
use std::time::Duration;

use anyhow::{Context, Result};
use farcouch_net::Invite;
use farcouch_net::clock::FRAME;
use farcouch_net::psp::PortNumbers;
use futures_util::future::join_all;
use sysinfo::{Pid, ProcessesToUpdate, System};
use tokio::time::{Instant, sleep_until};

use crate::emulator::Doors;
use crate::game::Game;
use crate::member::Member;
use crate::player::Player;

const MEMBERS: usize = 16;

/// Plays `game` on a clean link, and says what that took.
pub async fn cost(game: Game) -> Result<String> {
    let folder = tempfile::tempdir()?;
    // Without a file of its own, the host would follow the port offset of this computer's PPSSPP.
    fs::write(folder.path().join("ppsspp.ini"), "")?;
    let mut host = Player::start(&["host", "psp", "--ppsspp", &folder.path().to_string_lossy()]);
    let invite: Invite = host.invite().parse()?;

    let mut guests = Vec::new();
    for _ in 1..MEMBERS {
        guests.push(Member::join(invite.clone()).await?);
    }
    let hosts_doors = Doors::Loopback(PortNumbers::PPSSPP);
    let doors = [&hosts_doors].into_iter().chain(guests.iter().map(|guest| &guest.doors));
    let (start, span) = (Instant::now() + Duration::from_secs(3), FRAME * game.frames);
    let play = |(seat, doors)| {
        game.play_in_room(doors, seat, MEMBERS, start + FRAME * seat as u32 / MEMBERS as u32)
    };
    let (records, before, after) = tokio::join!(
        join_all(doors.enumerate().map(play)),
        usage_at(&host, start),
        usage_at(&host, start + span),
    );

    let ((cpu_before, _), (cpu_after, memory)) = (before?, after?);
    let core = (cpu_after - cpu_before).div_duration_f64(span) * 100.0;
    let arrived =
        records[0].received.len() as f64 * 100.0 / (game.frames as usize * (MEMBERS - 1)) as f64;
    Ok(format!(
        "{core:.1}% of a core and {:.0} MB, with {arrived:.2}% of the buffers handed over",
        memory as f64 / 1e6
    ))
}

/// Processor time so far, and resident bytes.
async fn usage_at(host: &Player, at: Instant) -> Result<(Duration, u64)> {
    sleep_until(at).await;
    let (mut system, pid) = (System::new()?, Pid::from_u32(host.process.id()));
    system.refresh_processes(ProcessesToUpdate::Some(&[pid]), false);
    let process = system.process(pid).context("the host has ended")?;
    Ok((Duration::from_millis(process.accumulated_cpu_time()), process.memory()))
}
