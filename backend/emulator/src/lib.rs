//! A strict emulator for AMD GPU code objects.
