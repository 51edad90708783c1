//! What AMD GPUs and their ABIs are: the TOML description, its schema and its validation.
