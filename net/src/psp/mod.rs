//! PSP ad hoc, through an unmodified PPSSPP.
