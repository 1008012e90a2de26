//! A game's state, as it is packed into a replay's keyframe.

/// The largest state that can be recorded or watched, in bytes.
pub const LIMIT: usize = 32 << 20;

/// Compresses a state.
pub fn pack(state: &[u8]) -> Vec<u8> {
    miniz_oxide::deflate::compress_to_vec_zlib(state, 1)
}

/// Undoes [`pack`], unless the bytes are damaged or hold more than [`LIMIT`].
pub fn unpack(packed: &[u8]) -> Option<Vec<u8>> {
    miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(packed, LIMIT).ok()
}
