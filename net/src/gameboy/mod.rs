//! The Game Boy link cable.
