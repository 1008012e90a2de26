//! Farcouch.
