//! What a player pastes or types to get into a room.

use farcouch_net::client::Profile;
use farcouch_net::{Command, Fault, PasteError};

/// The command that joins by the invite in `text`, or by the room code that it is.
pub fn read_way_in(text: &str, profile: &Profile) -> Result<Command, PasteError> {
    let profile = profile.clone();
    match (text.parse::<farcouch_net::Invite>(), text.parse()) {
        (Err(error), Ok(code)) if error.fault == Fault::Foreign => {
            Ok(Command::JoinByCode { code, profile })
        }
        (invite, _) => Ok(Command::Join { invite: invite?, profile }),
    }
}
