//! AMD GPU code objects: ELF, kernel descriptors and metadata.
