//! Other programs' words, made fit for a one-line message.

const MAX_CHARS: usize = 400;

/// The first line only, which leaves a Java stack trace behind.
pub fn one_line(text: &str) -> String {
    let first = text.trim_start().lines().next().unwrap_or_default();
    let printable: String = first.chars().filter(|char| !char.is_control()).take(MAX_CHARS).collect();
    printable.trim_end_matches([' ', '.']).to_owned()
}

pub fn mentions(text: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| text.contains(phrase))
}

/// `host:port`, with an IPv6 address in brackets.
pub fn host_and_port(host: &str, port: u32) -> String {
    if host.contains(':') && !host.starts_with('[') {
        format!("[{host}]:{port}")
    } else {
        format!("{host}:{port}")
    }
}

/// The host of `host:port`.
pub fn host_of(address: &str) -> &str {
    address.rsplit_once(':').map_or(address, |(host, _)| host)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stack_trace_and_control_characters_are_left_behind() {
        assert_eq!(one_line("No \u{1b}lease.\0\n\tat org.apache.Foo(Foo.java:1)"), "No lease");
    }
}
