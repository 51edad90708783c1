//! End-to-end tests of wavec.
