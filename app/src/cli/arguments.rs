//! The command line's arguments.

use std::net::IpAddr;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};
use farcouch_net::Kind;
use farcouch_net::room::{MAX_DELAY, MAX_MEMBERS};

use super::{demo, input, lobby, reach};
use crate::{dropin, gameboy, psp, rollback};

/// Farcouch without a window
#[derive(Debug, Parser)]
#[command(name = "farcouch-cli", version, after_help = input::HELP)]
pub struct Arguments {
    #[command(subcommand)]
    pub action: Action,
    /// Keep settings, identity, logs and replays here
    #[arg(long, global = true, value_name = "DIR")]
    pub data_dir: Option<PathBuf>,
    /// Print events as JSON lines
    #[arg(long, global = true)]
    pub json: bool,
    /// Contact only the other players, and the hub if one is named: no router, STUN or DHT
    #[arg(long, global = true)]
    pub lan: bool,
}

#[derive(Debug, Subcommand)]
pub enum Action {
    /// Open a room and print its invite
    Host(Host),
    /// Join a room. The kind and the game come from its host
    Join(Join),
    /// Play the built-in arena against bots, over a simulated link
    Demo(demo::Options),
    /// Enter a hub's lobby: its public rooms, its chat and challenges
    Lobby(lobby::Options),
    /// Say what stands between this computer and other players
    Check(reach::Options),
    /// List the rooms on this LAN
    Nearby(Search),
    #[command(flatten)]
    Psp(psp::Tool),
    #[command(flatten)]
    GameBoy(gameboy::Tool),
    #[command(flatten)]
    Rollback(rollback::Tool),
}

#[derive(Debug, Args)]
#[command(after_help = input::HELP)]
pub struct Host {
    /// What the room plays
    pub kind: KindName,
    /// Start once this many members are ready
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = value_parser!(u8).range(1..=i64::from(MAX_MEMBERS)))]
    pub players: u8,
    /// List the room on the LAN. Those who find it there need your /admit
    #[arg(long)]
    pub list: bool,
    /// List the room on the hub, for anyone to join
    #[arg(long)]
    pub public: bool,
    /// Invite this user of the hub's lobby
    #[arg(long, value_name = "NAME", conflicts_with = "public")]
    pub challenge: Option<String>,
    /// Let no more than this many in
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=i64::from(MAX_MEMBERS)))]
    pub seats: Option<u8>,
    #[command(flatten)]
    pub player: Player,
}

#[derive(Debug, Args)]
#[command(after_help = input::HELP)]
pub struct Join {
    /// The host's invite, in as many pieces as your chat program made of it, or a room code
    #[arg(required = true)]
    pub invite: Vec<String>,
    #[command(flatten)]
    pub player: Player,
}

#[derive(Debug, Args)]
pub struct Player {
    /// Shown to the others
    #[arg(long)]
    pub name: Option<String>,
    /// The frame delay to ask for, 0 to 8. The room uses the highest
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(..=i64::from(MAX_DELAY)))]
    pub delay: Option<u8>,
    /// Be ready as soon as the set-up allows, and again whenever someone joins
    #[arg(long)]
    pub ready: bool,
    /// The room's password: the one to ask for, or to give
    #[arg(long)]
    pub password: Option<String>,
    #[command(flatten)]
    pub network: reach::Options,
    #[command(flatten, next_help_heading = "PSP")]
    pub psp: psp::Options,
    #[command(flatten, next_help_heading = "Game Boy")]
    pub gameboy: gameboy::Options,
    #[command(flatten, next_help_heading = "Rollback")]
    pub rollback: rollback::Options,
    #[command(flatten, next_help_heading = "Own emulator")]
    pub dropin: dropin::Options,
}

#[derive(Debug, Args)]
pub struct Search {
    /// How long to look
    #[arg(long, value_name = "N", default_value_t = 2)]
    pub seconds: u16,
    /// Look only on the network of this address of ours
    #[arg(long, value_name = "IP")]
    pub listen: Option<IpAddr>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum KindName {
    Psp,
    Gameboy,
    Rollback,
    Emulator,
}

impl From<KindName> for Kind {
    fn from(name: KindName) -> Self {
        match name {
            KindName::Psp => Self::Psp,
            KindName::Gameboy => Self::GameBoy,
            KindName::Rollback => Self::Rollback,
            KindName::Emulator => Self::DropIn,
        }
    }
}
