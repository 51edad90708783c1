//! Keeps the description's names and strings as text, in Markdown and in C.

use std::fmt::Write;

use serde_json::{Value, json};

fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// A span of code, which is safe in a table's cell.
pub fn code(text: &str) -> String {
    // A backslash before a bar would undo the bar's escape, in some renderers.
    let text = one_line(text).replace("\\|", "\\ |").replace('|', "\\|");
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, margin) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    if text.is_empty() { text } else { format!("{fence}{margin}{text}{margin}{fence}") }
}

/// One line of Markdown whose only markup is the code that `text` has between backticks.
pub fn prose(text: &str) -> String {
    let text = one_line(text);
    let pieces: Vec<&str> = text.split('`').collect();
    if pieces.len().is_multiple_of(2) || text.contains("``") {
        return plain(&text, true);
    }
    let piece = |(index, piece): (usize, &str)| match index % 2 {
        0 => plain(piece, index == 0),
        _ => code(piece),
    };
    pieces.into_iter().enumerate().map(piece).collect()
}

fn plain(text: &str, starts_line: bool) -> String {
    let mut escaped = String::new();
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let is_markup = match c {
            '\\' | '`' | '*' | '[' | ']' | '<' | '>' | '&' | '|' | '#' | '~' | '$' => true,
            '_' => {
                !before.ends_with(char::is_alphanumeric)
                    || !after.starts_with(char::is_alphanumeric)
            }
            '-' | '+' | '=' => starts_line && at == 0,
            '.' | ')' => starts_line && at > 0 && before.bytes().all(|it| it.is_ascii_digit()),
            _ => false,
        };
        escaped.extend(is_markup.then_some('\\').into_iter().chain([c]));
    }
    escaped
}

/// A relative address.
pub fn link(path: &str) -> String {
    path.bytes().fold(String::new(), |mut link, byte| {
        match byte.is_ascii_alphanumeric() || b"/._-".contains(&byte) {
            true => link.push(byte.into()),
            false => _ = write!(link, "%{byte:02X}"),
        }
        link
    })
}

/// The paragraphs of a comment. An indented line is an item of a list.
pub fn paragraphs(comment: &str) -> Vec<Value> {
    let lines: Vec<&str> = comment.lines().collect();
    let is_item = |line: &str| line.starts_with(' ');
    let runs = lines.chunk_by(|a, b| !a.is_empty() && !b.is_empty() && is_item(a) == is_item(b));
    let paragraph = |run: &[&str]| match is_item(run[0]) {
        true => {
            let items = run.iter().map(|line| line.trim().replacen("  ", ": ", 1));
            json!({ "text": "", "items": items.collect::<Value>() })
        }
        false => json!({ "text": run.join(" "), "items": [] }),
    };
    runs.filter(|run| !run[0].is_empty()).map(paragraph).collect()
}

/// The first sentence of a comment.
pub fn summary(comment: &str) -> String {
    let text = one_line(comment);
    text.split_inclusive(". ").next().unwrap_or_default().trim_end().to_owned()
}

pub fn c_name(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_").to_ascii_uppercase()
}

/// A string literal. A question mark could start a trigraph.
pub fn c_string(text: &str) -> String {
    let inside = text.bytes().fold(String::new(), |mut inside, byte| {
        match (b' '..=b'~').contains(&byte) && !b"\"\\?".contains(&byte) {
            true => inside.push(byte.into()),
            false => _ = write!(inside, "\\{byte:03o}"),
        }
        inside
    });
    format!("\"{inside}\"")
}

/// What neither ends a comment, nor starts another, nor is a trigraph.
pub fn c_comment(text: &str) -> String {
    let mut comment = String::new();
    for c in one_line(text).chars().map(|c| if c.is_ascii() { c } else { '?' }) {
        let pairs = [('*', '/'), ('/', '*'), ('?', '?')];
        let needs_gap = pairs.iter().any(|&(first, next)| comment.ends_with(first) && c == next);
        comment.extend(needs_gap.then_some(' ').into_iter().chain([c]));
    }
    comment
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_keeps_code_and_escapes_all_other_markup() {
        assert_eq!(
            prose("Waits for `s_nop | x`,\nas v_add does."),
            r"Waits for `s_nop \| x`, as v_add does."
        );
        assert_eq!(prose("# <b>_a_</b> [x](y) `"), r"\# \<b\>\_a\_\</b\> \[x\](y) \`");
        assert_eq!([prose("- a-b"), prose("12. c.")], [r"\- a-b", r"12\. c."]);
    }

    #[test]
    fn code_outlasts_the_backticks_in_it() {
        assert_eq!(code("a`b\n|"), r"`` a`b \| ``");
        assert_eq!(code(""), "");
    }

    #[test]
    fn c_text_stays_within_its_delimiters() {
        assert_eq!(c_string("a\"\\\n??/é"), r#""a\042\134\012\077\077/\303\251""#);
        assert_eq!(c_comment("a */*/ b\n??/"), "a * / * / b ? ?/");
    }
}
