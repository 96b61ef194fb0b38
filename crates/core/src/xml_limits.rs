//! Refuses XML that would exhaust the parser, which recurses on elements and expands entities in memory.

/// The most text in a `/conf` page, or in one file and all that it includes.
pub const MAX_CONFIG_BYTES: usize = 16 << 20;
/// The deepest nesting of elements, and of includes.
pub const MAX_XML_DEPTH: usize = 32;
const MAX_ATTRIBUTES: usize = 64;
const MAX_ENTITIES: usize = 256;
/// The most references that the parser follows from one.
const ENTITY_FAN_OUT: usize = 256;

/// On failure, gives the byte offset and what is wrong there. Malformed XML is left to the parser.
pub fn check(text: &str) -> Result<(), (usize, String)> {
    let (mut at, mut depth, mut entities) = (0, 0_usize, 0);
    let mut references = None;
    let (mut longest_entity, mut fan_out) = (0_usize, 1);
    while let Some(start) = text[at..].find('<').map(|offset| at + offset) {
        let Some(Markup { text: markup, literals }) = Markup::at_start_of(&text[start..]) else { break };
        at = start + markup.len();
        if markup.starts_with("<!ENTITY") {
            entities += 1;
            longest_entity = longest_entity.max(markup.len());
            if markup.contains('&') {
                fan_out = ENTITY_FAN_OUT;
            }
            let references = *references.get_or_insert_with(|| text.matches('&').count());
            let most_bytes = longest_entity.saturating_mul(references).saturating_mul(fan_out);
            if entities > MAX_ENTITIES || most_bytes > MAX_CONFIG_BYTES || markup[1..].contains('<') {
                let cause = "XML entities are too many, too large or hold elements";
                return Err((start, format!("{cause}; use ${{...}} or xi:include instead")));
            }
        } else if markup.starts_with("</") {
            depth = depth.saturating_sub(1);
        } else if !(markup.starts_with("<!") || markup.starts_with("<?") || markup.ends_with("/>")) {
            depth += 1;
        }
        if depth > MAX_XML_DEPTH {
            return Err((start, format!("elements nest over {MAX_XML_DEPTH} deep; close the open ones")));
        }
        if literals > MAX_ATTRIBUTES {
            return Err((start, format!("an element has over {MAX_ATTRIBUTES} attributes; remove the rest")));
        }
    }
    Ok(())
}

/// A tag, comment or declaration, and the number of quoted strings in it.
struct Markup<'a> {
    text: &'a str,
    literals: usize,
}

impl<'a> Markup<'a> {
    fn at_start_of(text: &'a str) -> Option<Self> {
        const OPAQUE: [(&str, &str); 6] = [
            ("<!--", "-->"),
            ("<![CDATA[", "]]>"),
            ("<?", "?>"),
            ("<!ATTLIST", ">"),
            ("<!ELEMENT", ">"),
            ("<!NOTATION", ">"),
        ];
        if let Some((open, close)) = OPAQUE.iter().find(|(open, _)| text.starts_with(open)) {
            let length = open.len() + text[open.len()..].find(close)? + close.len();
            return Some(Self { text: &text[..length], literals: 0 });
        }
        let (mut at, mut literals) = (0, 0);
        loop {
            at += text[at..].find(['>', '[', '"', '\''])? + 1;
            match &text[at - 1..at] {
                ">" | "[" => return Some(Self { text: &text[..at], literals }),
                quote => at += text[at..].find(quote)? + 1,
            }
            literals += 1;
        }
    }
}
