//! Turns the Kerberos library's errors into a cause and a remedy.

use evenkeel_mover::{ClusterError, ErrorKind};

use crate::text::mentions;

/// Where our Kerberos credentials come from.
#[derive(Clone, Debug, PartialEq)]
pub enum Credentials {
    TicketCache { principal: Option<String> },
    Keytab { principal: String, path: String },
}

pub struct Diagnosis {
    pub error: ClusterError,
    /// The ticket has gone, and we have no means to get another.
    pub login_is_gone: bool,
}

impl Credentials {
    /// `text` is what the library or the server at `peer` said.
    pub fn diagnose(&self, peer: &str, text: &str) -> Diagnosis {
        if let Some(error) = fault_elsewhere(peer, text) {
            return Diagnosis { error, login_is_gone: false };
        }
        // The library keeps quiet about a failed renewal, and goes on with the old ticket.
        if let Self::Keytab { path, .. } = self
            && text.contains("expired")
        {
            let message = format!(
                "The Kerberos ticket could not be renewed. Check that the KDC is up, and {path} current."
            );
            return Diagnosis {
                error: ClusterError::new(ErrorKind::Unreachable, message),
                login_is_gone: false,
            };
        }
        let own_fault = self.own_fault(text);
        let login_is_gone = own_fault.is_some() && matches!(self, Self::TicketCache { .. });
        let message = own_fault.unwrap_or_else(|| {
            format!(
                "The Kerberos login to {peer} failed: {text}. Check krb5.conf, the clocks, and that \
                 dfs.namenode.kerberos.principal and dfs.datanode.kerberos.principal match the cluster's."
            )
        });
        Diagnosis { error: ClusterError::new(ErrorKind::Denied, message), login_is_gone }
    }

    fn own_fault(&self, text: &str) -> Option<String> {
        let absent = mentions(
            text,
            &[
                "No credentials",
                "No Kerberos credentials",
                "in cache collection",
                "no suitable keys",
                "ey table",
            ],
        );
        Some(match self {
            Self::TicketCache { .. } if text.contains("expired") => {
                "The Kerberos ticket has expired. Run kinit again, or log in from a keytab.".to_owned()
            }
            Self::TicketCache { principal } if absent => format!(
                "There is no Kerberos ticket for {}. Run kinit, or log in from a keytab.",
                principal.as_deref().unwrap_or("this user")
            ),
            Self::Keytab { principal, .. } if text.contains("not found in Kerberos database") => {
                format!("The KDC does not know {principal}. Check the principal's name and realm.")
            }
            Self::Keytab { principal, path }
                if mentions(text, &["Preauthentication failed", "Password incorrect", "integrity check"]) =>
            {
                format!("The KDC rejects the key for {principal} in {path}. Export the keytab again.")
            }
            Self::Keytab { principal, path } if absent => format!(
                "{path} has no key for {principal}. `klist -k {path}` lists the principals that it has."
            ),
            _ => return None,
        })
    }
}

fn fault_elsewhere(peer: &str, text: &str) -> Option<ClusterError> {
    let (kind, message) = if mentions(text, &["Clock skew", "not yet valid"]) {
        (
            ErrorKind::Denied,
            format!(
                "The clocks of this machine, the KDC and {peer} are too far apart. Synchronise them with NTP."
            ),
        )
    } else if text.contains("load libgssapi") {
        (
            ErrorKind::Configuration,
            "Kerberos needs libgssapi_krb5.so.2, which is missing. Install libgssapi-krb5-2 or krb5-libs."
                .into(),
        )
    } else if mentions(
        text,
        &["Cannot contact any KDC", "Cannot find KDC", "Cannot resolve", "default realm"],
    ) {
        (
            ErrorKind::Unreachable,
            format!("No KDC answers: {text}. Check krb5.conf, and that the KDC is running."),
        )
    } else if text.contains("Server ") && text.contains("not found in Kerberos database") {
        (
            ErrorKind::Configuration,
            format!(
                "The KDC does not know the principal that we expect of {peer}: {text}. Correct \
                 dfs.namenode.kerberos.principal or dfs.datanode.kerberos.principal."
            ),
        )
    } else if text.contains("No supported security layer") {
        (
            ErrorKind::Configuration,
            format!(
                "{peer} offers no level that our hadoop.rpc.protection allows. Set it as the cluster does."
            ),
        )
    } else if text.contains("SIMPLE authentication is disabled") {
        (
            ErrorKind::Configuration,
            format!(
                "Our configuration asks for Kerberos, and {peer} does not offer it. Check the address, or \
                 use that cluster's own configuration."
            ),
        )
    } else {
        return None;
    };
    Some(ClusterError::new(kind, message))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn skewed_clocks_and_a_silent_kdc_do_not_end_the_login() {
        let credentials = Credentials::TicketCache { principal: None };
        let skew = credentials.diagnose("nn:8020", "Unspecified GSS failure: Clock skew too great");
        assert!(skew.error.message.contains("NTP") && !skew.login_is_gone);
        let silent = credentials.diagnose("nn:8020", "Cannot contact any KDC for realm 'A'");
        assert!(silent.error.kind == ErrorKind::Unreachable && !silent.login_is_gone);
        assert!(credentials.diagnose("nn:8020", "Ticket expired").login_is_gone);
    }
}
