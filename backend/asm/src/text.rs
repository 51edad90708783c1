//! From a file's bytes to its text.

use std::borrow::Cow;

use crate::Diagnostic;

/// The starts of files that are given by mistake, each with its cause.
const OTHER_FILES: [(&[u8], &str); 3] = [
    (b"\x7fELF", "this is an ELF object, not text; `wavec objdump` shows one"),
    (b"\xff\xfe", "the text is UTF-16; save it as UTF-8"),
    (b"\xfe\xff", "the text is UTF-16; save it as UTF-8"),
];

/// The one fault of a file that is plainly something else, and would have one on every line.
pub(crate) fn other_file(bytes: &[u8]) -> Option<Diagnostic> {
    let (_, cause) = OTHER_FILES.iter().find(|it| bytes.starts_with(it.0))?;
    Some(Diagnostic { line: 1, column: 1, cause: (*cause).into() })
}

/// Without a byte-order mark, and with a line feed at each line's end. As in LLVM a carriage return alone ends a line,
/// or a comment would swallow the instructions after it.
pub(crate) fn text_of(bytes: &[u8]) -> Cow<'_, str> {
    let text = String::from_utf8_lossy(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes));
    match text.contains('\r') {
        true => text.replace("\r\n", "\n").replace('\r', "\n").into(),
        false => text,
    }
}
