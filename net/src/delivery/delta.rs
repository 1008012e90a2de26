//! A value coded as its differences from an earlier one: its length, then runs of new bytes.

use crate::wire;

/// Ending a run and starting another costs two bytes, so shorter gaps are cheaper to copy.
const SHORTEST_GAP: usize = 3;

/// Appends to `out` what turns `base` into `value`. A base that is too short counts as padded with zeros.
pub fn encode(base: &[u8], value: &[u8], out: &mut Vec<u8>) {
    let differs = |at: &usize| value[*at] != base.get(*at).copied().unwrap_or(0);
    out.extend(wire::encode(&value.len()));
    let mut done = 0;
    while let Some(start) = (done..value.len()).find(differs) {
        let mut end = start + 1;
        while let Some(next) = (end..value.len().min(end + SHORTEST_GAP)).find(differs) {
            end = next + 1;
        }
        out.extend(wire::encode(&(start - done, end - start)));
        out.extend(&value[start..end]);
        done = end;
    }
}

/// The value, or `None` if `coded` is malformed or describes more than `limit` bytes.
pub fn decode(base: &[u8], coded: &[u8], limit: usize) -> Option<Vec<u8>> {
    let (length, mut runs) = wire::split::<usize>(coded).filter(|(length, _)| *length <= limit)?;
    let mut value = base.to_vec();
    value.resize(length, 0);
    let mut rest = &mut value[..];
    while !runs.is_empty() {
        let ((skip, run), after) = wire::split::<(usize, &[u8])>(runs)?;
        let (target, tail) = rest.get_mut(skip..)?.split_at_mut_checked(run.len())?;
        target.copy_from_slice(run);
        (rest, runs) = (tail, after);
    }
    Some(value)
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    fn coded(base: &[u8], value: &[u8]) -> Vec<u8> {
        let mut out = Vec::new();
        encode(base, value, &mut out);
        out
    }

    #[test]
    fn any_value_comes_back_from_any_base_and_hardly_grows() {
        for seed in 0..500 {
            let mut rng = SmallRng::seed_from_u64(seed);
            let base: Vec<u8> = (0..rng.random_range(0..2000)).map(|_| rng.random()).collect();
            let mut value = base.clone();
            value.resize(rng.random_range(0..2000), 7);
            let share = rng.random();
            for byte in &mut value {
                if rng.random_bool(share) {
                    *byte = rng.random();
                }
            }
            let coded = coded(&base, &value);
            assert!(coded.len() <= value.len() + value.len() / 100 + 6, "seed {seed}");
            assert_eq!(decode(&base, &coded, 2000), Some(value), "seed {seed}");
        }
    }

    #[test]
    fn a_small_change_costs_little_more_than_itself() {
        let base = [9; 900];
        let mut value = base;
        value[400..450].fill(1);
        assert_eq!(coded(&base, &value).len(), 55);
    }

    #[test]
    fn runs_past_the_end_and_lengths_past_the_limit_are_refused() {
        assert_eq!(decode(&[], &[4, 3, 2, 1, 1], 100), None);
        assert_eq!(decode(&[], &[4, 9, 0], 100), None);
        assert_eq!(decode(&[], &[101], 100), None);
    }
}
