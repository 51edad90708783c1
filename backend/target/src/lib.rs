//! The generated hardware tables and the typed API over them.
