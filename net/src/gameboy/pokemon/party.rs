//! A whole party that has passed every check, and the patch lists that travel with one.

use super::check::{self, Defect};
use super::format::{COUNT, END, FILLER, Format, Part, PatchList};
use super::stand_in;

/// A checked party. Bytes that no game looks at are the stand-in's, so equal parties compare equal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Party {
    pub format: Format,
    bytes: Vec<u8>,
}

/// What has come out of one console so far in an exchange, as it travels and unchecked.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    pub bytes: Vec<u8>,
    record_patches: Option<Vec<u8>>,
    mail_patches: Option<Vec<u8>>,
}

impl Reading {
    pub fn patches(&self, list: PatchList) -> Option<&[u8]> {
        match list {
            PatchList::Records => self.record_patches.as_deref(),
            PatchList::Mail => self.mail_patches.as_deref(),
        }
    }

    /// The first list to arrive stands, since it may already have been fed.
    pub fn set_patches(&mut self, list: PatchList, offsets: Vec<u8>) {
        match list {
            PatchList::Records => self.record_patches.get_or_insert(offsets),
            PatchList::Mail => self.mail_patches.get_or_insert(offsets),
        };
    }

    /// The party, once all of it has been read.
    pub fn party(&self, format: Format) -> Option<Result<Party, Defect>> {
        let wire = self.bytes.get(..format.len())?;
        let records = self.patches(PatchList::Records)?;
        let mail = if format.has_mail() { Some(self.patches(PatchList::Mail)?) } else { None };
        Some(Party::check(format, wire, records, mail))
    }
}

impl Party {
    fn check(
        format: Format,
        wire: &[u8],
        records: &[u8],
        mail: Option<&[u8]>,
    ) -> Result<Self, Defect> {
        let mut bytes = Vec::with_capacity(wire.len());
        for &byte in wire {
            let unused = check::is_unused(format, &bytes);
            bytes.push(if unused {
                stand_in::next(format, &bytes)
            } else {
                check::admit(format, &bytes, byte)?
            });
        }
        restore(format, &mut bytes, PatchList::Records, records)?;
        if let Some(mail) = mail {
            restore(format, &mut bytes, PatchList::Mail, mail)?;
        }
        Ok(Self { format, bytes })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn count(&self) -> usize {
        usize::from(self.bytes[COUNT])
    }

    pub fn part(&self, part: Part, slot: usize) -> &[u8] {
        &self.bytes[self.format.span(part, slot)]
    }

    /// A copy in which `change` has been applied to the record of each Pokémon.
    pub fn with_records(&self, mut change: impl FnMut(usize, &mut [u8])) -> Self {
        let mut party = self.clone();
        for slot in 0..self.count() {
            change(slot, &mut party.bytes[self.format.span(Part::Record, slot)]);
        }
        party
    }
}

/// Puts back each [`FILLER`] that travelled as [`END`].
pub fn restore(
    format: Format,
    bytes: &mut [u8],
    list: PatchList,
    offsets: &[u8],
) -> Result<(), Defect> {
    let stretches = format.patched(list);
    let runs: Vec<&[u8]> = offsets.split(|&offset| offset == END).collect();
    if runs.len() != stretches.len() + 1 || runs.last().is_some_and(|rest| !rest.is_empty()) {
        return Err(Defect::Patches);
    }
    for (run, stretch) in runs.into_iter().zip(stretches) {
        for &offset in run {
            let index =
                stretch.clone().nth(usize::from(offset).wrapping_sub(1)).ok_or(Defect::Patches)?;
            match bytes[index] {
                _ if check::is_unused(format, &bytes[..index]) => {}
                END | FILLER => bytes[index] = FILLER,
                _ => return Err(Defect::Patches),
            }
        }
    }
    Ok(())
}

/// The list that a console needs to restore `bytes`. It is built here, so no peer's list is ever fed.
pub fn patch_list(format: Format, bytes: &[u8], list: PatchList) -> Vec<u8> {
    let run = |stretch| {
        let stretch: &[u8] = &bytes[stretch];
        stretch
            .iter()
            .zip(1..=u8::MAX)
            .filter(|&(&byte, _)| byte == FILLER)
            .map(|(_, offset)| offset)
            .chain([END])
    };
    format.patched(list).into_iter().flat_map(run).collect()
}
